"""From the cues of a session's files to its turns, in order of time."""

import re
from bisect import bisect_right
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime, timedelta

from flashbulb.errors import InputError
from flashbulb.records import Affect
from flashbulb.sources.cues import Cue, Time
from flashbulb.text import tidy, words
from flashbulb.times import seconds_between, to_utc

_SOUND = re.compile(r"\[[^\[\]]*\]|^\([^()]*\)$|[♪♫]")  # [laughs], and (door closes)
_ENDED = re.compile(r"""[.!?…。！？]["'”’)]*$""")  # noqa: RUF001
_TRAILS_OFF = re.compile(r"(?:\.\.\.|…|--)$")
_UNFINISHED = re.compile(r"(?i)(?:,|\b(?:an?|the|my|our|and|or|but|to|of|in|on|at|with|from))$")
_PAUSE, _BREATH = 3.0, 1.0  # seconds within a sentence: where marks show its end, and where not
_LONGEST, _LONGEST_UNMARKED = 60.0, 15.0  # seconds
_APPRAISED_WITHIN = 2.0  # seconds after a turn's end


@dataclass(frozen=True)
class Turn:
    file: str
    row: int
    at: datetime
    until: datetime
    words: str | None = field(default=None, repr=False)
    speaker: str | None = None
    """None, or the agent."""
    person: str | None = None
    affect: Affect | None = field(default=None, repr=False)
    """With this turn's time, words and person."""

    def changed(self, **changes: object) -> "Turn":
        turn = replace(self, **changes)  # type: ignore[arg-type]
        own = turn.affect and replace(
            turn.affect, at=turn.at, utterance=turn.words, person=turn.person
        )
        return replace(turn, affect=own)


def timed(cues: Sequence[Cue], file: str, start: datetime) -> list[Turn]:
    def moment(time: Time, row: int) -> datetime:
        try:
            return (
                time if isinstance(time, datetime) else to_utc(start + timedelta(seconds=time), UTC)
            )
        except (OverflowError, InputError):
            raise InputError(
                f"{file}, line {row}: the time is past the year 9999. Check it, and --start."
            ) from None

    turns = (
        Turn(
            file,
            cue.row,
            moment(cue.start, cue.row),
            moment(cue.start if cue.end is None else cue.end, cue.row),
            cue.words,
            cue.speaker,
            cue.person,
            cue.affect,
        ).changed()
        for cue in cues
    )
    return sorted(turns, key=lambda turn: turn.at)


def as_sentences(cues: Sequence[Turn]) -> list[Turn]:
    """A transcript's words alone, and one turn for the cues that split a sentence."""
    spoken = [cue.changed(words=_spoken(cue)) for cue in cues]
    spoken = [cue for cue in spoken if cue.words or cue.affect]
    marked = sum(bool(re.search(r"[.!?。]", cue.words or "")) for cue in spoken) >= len(spoken) / 5
    turns: list[Turn] = []
    latest: dict[tuple[str | None, str | None], int] = {}
    for cue in spoken:
        place = latest.get(voice := (cue.speaker, cue.person))
        if place is not None and _goes_on(turns[place], cue, marked, place == len(turns) - 1):
            opening = _TRAILS_OFF.sub("", turns[place].words or "").rstrip()
            whole = f"{opening} {(cue.words or '').lstrip('.… ')}"
            turns[place] = replace(
                turns[place],
                words=tidy(whole, "utterance"),
                until=max(cue.until, turns[place].until),
            )
        else:
            latest[voice] = len(turns)
            turns.append(cue)
    return turns


def merged(spoken: Sequence[Turn], felt: Sequence[Turn]) -> list[Turn]:
    """Each turn of a person's with the strongest affect of its time. Other affect stands alone."""
    turns = sorted(spoken, key=lambda turn: turn.at)
    own = [place for place, turn in enumerate(turns) if not turn.speaker]
    starts, alone = [turns[place].at for place in own], []
    for one in sorted(felt, key=lambda one: -one.affect.intensity if one.affect else 0):
        found = bisect_right(starts, one.at)
        turn = turns[own[found - 1]] if found else None
        if turn and not one.speaker and _is_of(one, turn):
            turns[own[found - 1]] = turn.changed(
                affect=one.affect, person=turn.person or one.person
            )
        else:
            alone.append(one)
    # Those of one moment stay in their files' order.
    return sorted([*turns, *sorted(alone, key=lambda one: one.row)], key=lambda turn: turn.at)


def addressed(turns: Sequence[Turn], person: str | None) -> list[Turn]:
    """A turn that names nobody is `person`'s. The agent speaks to whoever has the floor."""
    turns = [t if t.speaker or t.person else t.changed(person=person) for t in turns]

    def floors(in_order: Sequence[Turn]) -> list[str | None]:
        last = None
        return [last := (t.words and not t.speaker and t.person) or last for t in in_order]

    for place, around in enumerate(zip(floors(turns), floors(turns[::-1])[::-1], strict=True)):
        people = set(filter(None, around)) or {person or ""}
        if turns[place].speaker and not turns[place].person and len(people) == 1:
            turns[place] = replace(turns[place], person=people.pop() or None)
    return turns


def _spoken(cue: Turn) -> str | None:
    try:
        return tidy(" ".join(_SOUND.sub(" ", cue.words or "").split()), "utterance")
    except InputError as error:
        raise InputError(f"{cue.file}, cue {cue.row}: {error}") from None


def _goes_on(turn: Turn, cue: Turn, marked: bool, uninterrupted: bool) -> bool:
    if turn.affect or cue.affect or not (turn.words and cue.words):
        return False
    if turn.until == turn.at or cue.row == turn.row:  # a log's messages; two voices in one cue
        return False
    pause, longest = (_PAUSE, _LONGEST) if marked else (_BREATH, _LONGEST_UNMARKED)
    if seconds_between(turn.until, cue.at) > pause:
        return False
    if seconds_between(turn.at, cue.until) > longest:
        return False
    small = cue.words[0].islower() or cue.words.startswith(("...", "…"))
    if _TRAILS_OFF.search(turn.words):
        return small
    if _ENDED.search(turn.words):
        return bool(re.search(r"\b(?:Mrs?|Ms|Dr|St)\.$", turn.words))
    return (marked and uninterrupted) or small or bool(_UNFINISHED.search(turn.words))


def _is_of(felt: Turn, turn: Turn) -> bool:
    same = not felt.words or words(felt.words) == words(turn.words or "")
    theirs = None in (felt.person, turn.person) or felt.person == turn.person
    soon = seconds_between(turn.until, felt.at) <= _APPRAISED_WITHIN
    return same and theirs and soon and turn.affect is None
