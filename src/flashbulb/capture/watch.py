"""The watch loop: a recording and its affect, played in order of time as fast as they decode."""

import logging
from collections import deque
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from typing import Protocol

from flashbulb.config import Config, Rules
from flashbulb.errors import InputError
from flashbulb.records import Decision, Sighting
from flashbulb.sources.affect import AffectRow
from flashbulb.sources.base import Recording
from flashbulb.sources.sound import Piece, SoundFile, interleaved
from flashbulb.text import counted

log = logging.getLogger(__name__)


class Viewer(Protocol):
    """What the loop needs of a `SelectiveMemory`."""

    @property
    def config(self) -> Config: ...

    @property
    def see(self) -> Callable[..., Sighting]: ...

    @property
    def feel(self) -> Callable[..., Decision]: ...

    @property
    def listen(self) -> Callable[..., list[Decision]]: ...


@dataclass
class Played:
    frames: int = 0
    seconds: float = 0.0
    outside: list[int] = field(default_factory=list)
    """The lines of the affect file whose times are not in the recording."""
    cut: InputError | None = None
    """Why the recording ended early, if it did."""
    saw_stranger: bool = False

    def count(self, sighting: Sighting) -> None:
        self.frames += 1
        if sighting.standing == "stranger" and not self.saw_stranger:
            self.saw_stranger = True
            log.info(
                "A face in view is not known, so nothing is kept for it. "
                "See `flashbulb enrol`, and --enrol-strangers."
            )


def play(
    memory: Viewer,
    recording: Recording,
    start: datetime,
    rows: Sequence[AffectRow],
    person: str | None,
    progress: Callable[[float], object] | None = None,
    sound: SoundFile | None = None,
) -> Played:
    played = Played(outside=[row.line for row in rows if row.affect.at < start])
    waiting = deque(row for row in rows if row.affect.at >= start)
    lag = _lag(memory.config.selective_memory)

    def feel_until(limit: datetime) -> None:
        while waiting and waiting[0].affect.at <= limit:
            memory.feel(**vars(waiting.popleft().affect))

    frames = interleaved(recording.frames(), sound)
    step = 0.0
    while True:
        try:
            offset, image = next(frames)
        except StopIteration:
            break
        except InputError as error:
            played.cut = error
            break
        if isinstance(image, Piece):
            memory.listen(image.samples, person=person, at=start + timedelta(seconds=image.offset))
            continue
        at = start + timedelta(seconds=offset)
        if played.frames:  # before the first frame, nobody is there to have felt anything
            feel_until(at - lag)
        played.count(memory.see(image, person=person, at=at, still=recording.still))
        feel_until(at)
        step = offset - played.seconds
        played.seconds = offset
        if progress:
            progress(offset)

    if played.frames:
        # The last frame is on show for a while too.
        whole = 0.0 if played.cut else recording.duration or 0.0
        played.seconds = max(played.seconds + min(step, 1.0), whole)
        feel_until(start + timedelta(seconds=round(played.seconds, 3)))
    played.outside = sorted(played.outside + [row.line for row in waiting])
    if played.outside:
        log.warning(
            "Not used, being outside the %.1f s of the recording: %s (line %s). "
            "Check the times, or set the recording's with --start.",
            played.seconds,
            counted(len(played.outside), "affect row"),
            ", ".join(map(str, played.outside[:10])) + (", ..." if played.outside[10:] else ""),
        )
    return played


def _lag(rules: Rules) -> timedelta:
    """An affect is passed on before a frame if it is at least this much older, else after it."""
    if rules.trigger == "interval":
        return timedelta(0)
    # The frame nearest to a moment may be the one just after it.
    return timedelta(seconds=rules.frame_reach if rules.frame == "moment" else 0, microseconds=1)
