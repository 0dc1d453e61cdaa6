"""A participant's sessions, with their marked moments and probe questions, read and checked."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import UTC, datetime, timedelta
from pathlib import Path

from flashbulb.config import Config, load_config
from flashbulb.errors import ConfigError, InputError
from flashbulb.limits import AFFECT_BYTES
from flashbulb.reading import read_text
from flashbulb.sources.affect import fields_of, text_in
from flashbulb.sources.cells import Times, is_gap
from flashbulb.sources.columns import columns, unit_in
from flashbulb.sources.cues import Cue, listed
from flashbulb.sources.session import Files, Session
from flashbulb.sources.speakers import Speakers, names_in
from flashbulb.sources.tables import read_rows
from flashbulb.sources.transcripts import read_cues
from flashbulb.sources.turns import Turn, timed
from flashbulb.study.manifest import Entry
from flashbulb.text import as_key, tidy
from flashbulb.times import parse_time, seconds_between

Span = tuple[float, float]
"""Seconds into a session."""

# A modification time would differ from copy to copy, and the result with it.
_NOMINAL = datetime(2025, 1, 6, 9, tzinfo=UTC)
_AFTER_THE_WORDS = 60.0  # seconds that a session with no recording may have gone on
_QUESTION = "question", "probe"


@dataclass(frozen=True)
class Probe:
    question: str
    span: Span | None
    answer: str | None
    """Words that the right scene holds. With neither this nor a span, silence is right."""


@dataclass(frozen=True)
class Material:
    name: str
    session: Session
    start: datetime
    origin: str
    """Of that time. Empty if it is made up."""
    turns: Sequence[Turn]
    marks: Sequence[Span]
    probes: Sequence[Probe]
    files: Sequence[Path]


def read_material(entries: Sequence[Entry], folder: Path, config: Config) -> list[Material]:
    """Of one participant, in order of time."""
    read: list[Material] = []
    for entry in entries:
        after = max(
            (one.start + timedelta(days=1, seconds=int(one.session.duration or 0)) for one in read),
            default=_NOMINAL,
        )
        try:
            read.append(_read(entry, folder, config, after))
        except (ConfigError, InputError) as error:
            raise InputError(f"Session {entry.session}: {error}") from None
    return sorted(read, key=lambda one: one.start)


def _read(entry: Entry, folder: Path, config: Config, nominal: datetime) -> Material:
    def paths(*names: str | None) -> list[Path]:
        return [folder / Path(name).expanduser() for name in names if name]

    person = entry.participant
    speakers = Speakers(person, entry.agent, dict.fromkeys(entry.speaker, person))
    recording = next(map(str, paths(entry.recording)), None)
    files = Files(
        recording, paths(*entry.transcript), paths(*entry.affect), speakers, entry.topic, entry.fps
    )
    session = Session(files, load_config(config, {"camera.rotate": entry.rotate}))
    start, origin = session.dated or (nominal, "")
    if entry.start:
        start, origin = parse_time(entry.start, config.zone), "the manifest"

    def spans(cues: list[Cue], path: Path) -> list[Span]:
        return [
            (seconds_between(start, t.at), seconds_between(start, t.until))
            for t in timed(cues, str(path), start)
        ]

    marks, probes = [], []
    for path in paths(entry.marks):
        cues = read_cues(path, "marks", config.zone, session.duration)
        marks = spans(_of_tier(path, cues, entry.marks_tier), path)
    for path in paths(entry.probes):
        for probe, cue in _probes(path, config):
            probes.append(replace(probe, span=spans([cue], path)[0]) if cue else probe)
    length = session.duration or 0
    last = length if session.recording else length + _AFTER_THE_WORDS
    for span in filter(None, [*marks, *(probe.span for probe in probes)]):
        if length and not (span[1] >= 0 and span[0] <= last):
            raise InputError(
                f"a mark or a probe lies at {span[0]:.0f} s, outside the {length:.0f} s of the "
                "session. Check its time and its unit, or give the session's `start`."
            )
    turns = [turn for turn in session.turns(start) if turn.person == person]
    every = paths(entry.recording, *entry.transcript, *entry.affect, entry.marks, entry.probes)
    return Material(entry.session, session, start, origin, turns, marks, probes, every)


def _of_tier(path: Path, cues: list[Cue], tier: str | None) -> list[Cue]:
    tiers = names_in(cues)
    if (tier and tier not in tiers) or (
        not tier and path.suffix.casefold() == ".eaf" and tiers[1:]
    ):
        raise InputError(f"{path} has the tiers {listed(tiers)}. Name one as `marks_tier`.")
    return [cue for cue in cues if tier in (None, cue.speaker)]


def _probes(path: Path, config: Config) -> list[tuple[Probe, Cue | None]]:
    def is_header(names: list[str]) -> bool:
        return any(as_key(name) in _QUESTION for name in names)

    probes, times = [], Times(config.zone, minutes=True)
    rows = read_rows(path, read_text(path, AFFECT_BYTES), is_header, "question,at,answer")
    names = rows[0].names if rows else ()
    start_column = next((one for one in columns(names) if one and one.field == "at"), None)
    unit = start_column.unit if start_column else None
    others = [as_key(name) for name in names if name and as_key(name) not in _QUESTION]
    if others and not (start_column or "answer" in others):
        raise InputError(
            f"{path} has no column `at` or `answer`, so silence would be right for every question. "
            "Head one of them so."
        )
    for row in rows:
        own = {as_key(name): value for name, value in row.cells if not is_gap(value, in_text=True)}
        asked = next((str(own[key]) for key in _QUESTION if key in own), "")
        if asked.casefold() in ("", "total"):  # a row of units, or of totals
            unit = unit or unit_in(str(fields_of(row.cells).get("at", "")))
            continue
        try:
            values = fields_of(row.cells)
            start, end = (
                times.read(values[f], unit or 1) if f in values else None for f in ("at", "end")
            )
            probe = Probe(tidy(asked, "question") or "", None, text_in(own, "answer"))
        except InputError as error:
            raise InputError(f"{path}, line {row.line}: {error}") from None
        probes.append((probe, None if start is None else Cue(row.line, start, end)))
    return probes
