"""The watch loop: a session's frames, sound and turns, in order of time, as fast as they decode."""

import logging
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from typing import Protocol

from flashbulb.config import Config, Rules
from flashbulb.errors import InputError
from flashbulb.records import Decision, Pixels, Sighting
from flashbulb.sources.cues import listed
from flashbulb.sources.session import Session
from flashbulb.sources.sound import Piece, SoundFile, interleaved
from flashbulb.sources.turns import Turn
from flashbulb.text import counted
from flashbulb.times import seconds_between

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
    def hear(self) -> Callable[..., Decision]: ...

    @property
    def say(self) -> Callable[..., Decision]: ...

    @property
    def listen(self) -> Callable[..., list[Decision]]: ...


@dataclass
class Played:
    frames: int = 0
    turns: int = 0
    seconds: float = 0.0
    outside: list[Turn] = field(default_factory=list)
    """The turns whose times are not in the recording."""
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


def give(memory: Viewer, turn: Turn) -> Decision:
    whose = {"person": turn.person, "at": turn.at}
    if turn.speaker:
        return memory.say(turn.words, **whose)
    affect = turn.affect
    if affect and not turn.words:
        return memory.feel(**vars(affect))
    # `neutral,0` is how a table says that there are only words.
    felt = affect and (affect.intensity or affect.user_intensity or affect.suppress_storage)
    if not felt and memory.config.selective_memory.words_alone:
        return memory.hear(turn.words, **whose, until=turn.until)
    # Nadine knows words only as part of an affect.
    given = (
        vars(affect) if affect else {"label": "neutral", "intensity": 0, "utterance": turn.words}
    )
    return memory.feel(**given | whose, until=turn.until)


class Player:
    """Gives one memory each frame, and around it the turns that are due."""

    def __init__(
        self,
        memory: Viewer,
        session: Session,
        start: datetime,
        turns: Sequence[Turn],
        giver: Callable[[Viewer, Turn], object] = give,
    ) -> None:
        self._memory, self._session, self._start, self._give = memory, session, start, giver
        early = [turn for turn in turns if session.recording and turn.at < start]
        self.played = Played(outside=early)
        self._waiting = deque(turns[len(early) :])
        self._lag = _lag(memory.config.selective_memory)
        self._step = 0.0

    def take(self, offset: float, item: Pixels | Piece) -> None:
        played, session = self.played, self._session
        if isinstance(item, Piece):
            self._memory.listen(item.samples, person=session.person, at=self._at(item.offset))
            return
        at, still = self._at(offset), session.recording and session.recording.still
        if played.frames:  # before the first frame, nobody is there to have felt anything
            self.give_until(at - self._lag)
        played.count(self._memory.see(item, person=session.person, at=at, still=still))
        self.give_until(at)
        self._step, played.seconds = offset - played.seconds, offset

    def give_until(self, limit: datetime) -> None:
        while self._waiting and self._waiting[0].at <= limit:
            self._give(self._memory, self._waiting.popleft())
            self.played.turns += 1

    def end(self, cut: InputError | None) -> Played:
        played = self.played
        whole = 0.0 if cut else self._session.duration or 0.0
        # The last frame is on show for a while too.
        played.cut, played.seconds = cut, max(played.seconds + min(self._step, 1.0), whole)
        if played.frames:
            self.give_until(self._at(round(played.seconds, 3)))
        played.outside += self._waiting
        return played

    def _at(self, offset: float) -> datetime:
        return self._start + timedelta(seconds=offset)


def play(
    players: Sequence[Player],
    session: Session,
    start: datetime,
    turns: Sequence[Turn],
    progress: Callable[[float], object],
    sound: SoundFile | None = None,
) -> Played:
    """The session is decoded once, for all the players."""
    cuts: list[InputError] = []
    for offset, item in _until_a_cut(interleaved(session.frames(), sound), cuts):
        for player in players:
            player.take(offset, item)
        progress(offset)
    for turn in () if session.recording else turns:
        for player in players:
            player.give_until(turn.at)
        progress(seconds_between(start, turn.at))
    played, *_ = [player.end(next(iter(cuts), None)) for player in players]
    for file in dict.fromkeys(turn.file for turn in played.outside):
        rows = sorted(turn.row for turn in played.outside if turn.file == file)
        log.warning(
            "Not used, being outside the %.1f s of the recording: %s (line %s) of %s. "
            "Check the times, or set the recording's with --start.",
            played.seconds,
            counted(len(rows), "row"),
            listed(rows),
            file,
        )
    return played


def _until_a_cut(
    items: Iterator[tuple[float, Pixels | Piece]], cuts: list[InputError]
) -> Iterator[tuple[float, Pixels | Piece]]:
    try:
        yield from items
    except InputError as error:
        cuts.append(error)


def _lag(rules: Rules) -> timedelta:
    """An affect is passed on before a frame if it is at least this much older, else after it."""
    if rules.trigger == "interval":
        return timedelta(0)
    # The frame nearest to a moment may be the one just after it.
    return timedelta(seconds=rules.frame_reach if rules.frame == "moment" else 0, microseconds=1)
