"""One session's files, read and checked whole before anything is stored."""

import logging
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from pathlib import Path

from flashbulb.config import Config
from flashbulb.errors import InputError
from flashbulb.ids import case_blind
from flashbulb.records import Pixels
from flashbulb.sources.bags import Bag
from flashbulb.sources.base import Recording
from flashbulb.sources.choice import open_recording
from flashbulb.sources.cues import Cue, listed
from flashbulb.sources.dates import Dated, guessed
from flashbulb.sources.decoding import turned
from flashbulb.sources.speakers import Speakers, names_in
from flashbulb.sources.stills import Stills
from flashbulb.sources.transcripts import SUFFIXES, read_cues
from flashbulb.sources.turns import Turn, addressed, as_sentences, merged, timed

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Files:
    recording: str | None = None
    transcripts: Sequence[Path] = ()
    affect: Sequence[Path] = ()
    speakers: Speakers = field(default_factory=Speakers)
    topic: str | None = None
    fps: float | None = None


class Session:
    def __init__(self, files: Files, config: Config) -> None:
        self._speakers, self._rotate = files.speakers, config.camera.rotate
        self.person = files.speakers.person
        source: str | None = files.recording
        transcripts = list(files.transcripts)
        if source and is_transcript(source):
            transcripts, source = [Path(source).expanduser(), *transcripts], None
        self.recording: Recording | None = None
        if source is not None:
            side, zone = config.limits.image_side, config.zone
            self.recording = open_recording(
                source, max_side=side, zone=zone, fps=files.fps, topic=files.topic
            )
        self.path = Path(source).expanduser() if source else [*transcripts, *files.affect][0]
        """The file or folder that stands for the session."""
        if isinstance(self.recording, Stills):
            self._written = self.recording.first
        else:
            self._written = self.path
        length = self.recording.duration if self.recording else None
        spoken = {str(p): read_cues(p, "words", config.zone, length) for p in transcripts}
        felt = {str(p): read_cues(p, "affect", config.zone, length) for p in files.affect}
        self.dated = self.recording.dated if self.recording else None
        if isinstance(bag := self.recording, Bag):
            spoken |= self._of_bag(bag)
            self.recording = bag if bag.camera else None
        every = [cue for cues in (*spoken.values(), *felt.values()) for cue in cues]
        self._speakers.check([*names_in(every), *(bag.text_topics if isinstance(bag, Bag) else ())])
        self._spoken, self._felt = (
            {file: self._speakers.assign(cues, file) for file, cues in group.items()}
            for group in (spoken, felt)
        )
        times = [time for cue in every for time in (cue.start, cue.end) if time is not None]
        self.duration = length or max(
            (t for t in times if not isinstance(t, datetime)), default=None
        )
        if not (source or self.duration) and (
            full := [t for t in times if isinstance(t, datetime)]
        ):
            self.dated = Dated(min(full), "its first row")
            self.duration = (max(full) - min(full)).total_seconds()

    @property
    def has_affect(self) -> bool:
        groups = *self._spoken.values(), *self._felt.values()
        return any(cue.affect and cue.affect.intensity for cues in groups for cue in cues)

    def guessed_date(self) -> Dated:
        # A transcript is written after the talk, whose turns must not lie in the future.
        before = 0 if self.recording else self.duration or 0
        return guessed(self._written, before=before, duration=self.duration)

    def frames(self) -> Iterator[tuple[float, Pixels]]:
        frames = self.recording.frames() if self.recording else ()
        return ((offset, turned(pixels, self._rotate)) for offset, pixels in frames)

    def turns(self, start: datetime) -> list[Turn]:
        spoken = [
            t for f, cues in self._spoken.items() for t in as_sentences(timed(cues, f, start))
        ]
        felt = [turn for file, cues in self._felt.items() for turn in timed(cues, file, start)]
        turns = addressed(merged(spoken, felt), self.person)
        _check_ids(turns, self.person)
        return turns

    def _of_bag(self, bag: Bag) -> dict[str, list[Cue]]:
        """Many a topic of text is no speech, so only those that are named are read."""
        named = {name.lstrip("/") for name in (*self._speakers.agents, *self._speakers.people)}
        topics = [topic for topic in bag.text_topics if topic.lstrip("/") in named]
        if others := [topic for topic in bag.text_topics if topic not in topics]:
            unused = (
                f"{self.path} has text that is not used, on {listed(others)}. "
                "Say whose it is, with --speaker TOPIC=ID and --agent TOPIC."
            )
            if not (topics or bag.camera):
                raise InputError(unused)
            log.info("%s", unused)
        return {str(self.path): bag.cues(topics)}


def is_transcript(source: str) -> bool:
    return (
        Path(source).suffix.casefold() in SUFFIXES
        and "://" not in source
        and not Path(source).is_dir()
    )


def _check_ids(turns: Sequence[Turn], person: str | None) -> None:
    spellings = {case_blind(person): person} if person else {}
    for turn in turns:
        if (
            turn.person
            and (first := spellings.setdefault(case_blind(turn.person), turn.person)) != turn.person
        ):
            raise InputError(
                f"{turn.file}, line {turn.row}: the person {turn.person!r} differs only in case "
                f"from {first!r}. Spell them alike, or give them distinct ids."
            )
