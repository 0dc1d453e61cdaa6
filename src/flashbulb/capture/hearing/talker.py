"""Whose speech it is, by whose mouth moved with the sound. In doubt, it is nobody's."""

from dataclasses import dataclass, replace
from datetime import datetime, timedelta

import numpy as np

from flashbulb.capture.attribution import Attribution, attribute
from flashbulb.capture.hearing.mouths import Step
from flashbulb.capture.hearing.segments import Speech
from flashbulb.capture.moment import Moment
from flashbulb.capture.timeline import Timeline
from flashbulb.config import Rules
from flashbulb.records import RATE, Vector

_TICK, _SYLLABLE = 0.02, 0.04  # seconds: the grid, and half the span over which a change is taken
_LAGS = np.arange(-0.12, 0.07, _TICK)  # a camera's frames come later than a microphone's sound
_VOWELS = slice(25, 150)  # 500 to 3,000 Hz, whose loudness follows the jaw
_SEEN = 0.6  # of the time, for a mouth to be judged
_STILL, _TALKING = 0.03, 0.07  # face sizes a second
_IN_STEP, _LEAD = 0.55, 0.15  # correlations, over `_USUAL` seconds. Longer, chance gives less.
_USUAL, _PART = 1.5, 2.5


@dataclass(frozen=True)
class _Mouth:
    person: str | None
    seen: bool
    speed: float
    in_step: float


def whose(timeline: Timeline, speech: Speech, source: str, rules: Rules) -> Attribution:
    """The caller holds the timeline's lock."""
    times = [speech.at(share) for share in np.linspace(0, 1, 2 + int(speech.seconds))]
    found = [attribute(timeline, Moment(None, at, source), rules, strict=True) for at in times]
    present = list(dict.fromkeys(who for one in found for who in one.present))
    levels, cameras = _levels(speech), timeline.cameras.values()

    def judged(start: datetime, end: datetime) -> list[list[_Mouth]]:
        first, last = start.timestamp() - 0.1, end.timestamp() + 0.1
        views = (camera.mouths.between(first - 1, last + 1) for camera in cameras)
        origin = speech.origin.timestamp()
        return [[*filter(None, (_judge(s, first, last, levels, origin) for s in v))] for v in views]

    views = judged(speech.start, speech.end)
    if len(present) <= 1 and all(sum(m.seen for m in view) <= 1 for view in views):
        mouths, bar = [m for view in views for m in view], _bar(_IN_STEP, speech.seconds)
        if mouths and all(m.seen and _is_idle(m, bar) for m in mouths):
            return Attribution(
                present, "the only face in view was still, so the voice was another's"
            )
        # They may look away for a part of it.
        best = min(found, key=lambda one: bool(one.doubt))
        return replace(best, present=present or best.present)

    talkers = _talkers(views, speech.seconds)
    count = round(speech.seconds / _PART)
    for number in range(count if count > 1 else 0):  # one may answer the other with no pause
        part = judged(speech.at(number / count), speech.at((number + 1) / count))
        talkers += _talkers(part, _PART) if talkers else []
    people = {mouth.person for mouth in talkers}
    several = "several people were there, and"
    if len(people) != 1:
        cause = "more than one of them spoke" if people else "no mouth clearly moved with the sound"
        return Attribution(present, f"ambiguous: {several} {cause}")
    if (person := people.pop()) is None:
        return Attribution([None], f"{several} the one who spoke is not known")
    return Attribution([person])


def may_be_withheld(timeline: Timeline, speech: Speech) -> bool:
    """Whether someone who has withdrawn was in view."""
    start, end = speech.start - timedelta(seconds=1), speech.end
    views = (
        c.mouths.between(start.timestamp(), end.timestamp()) for c in timeline.cameras.values()
    )
    return any(step.withheld for view in views for steps in view for step in steps)


def _is_idle(mouth: _Mouth, bar: float) -> bool:
    return mouth.speed < _STILL or (mouth.speed < _TALKING and mouth.in_step < bar)


def _talkers(views: list[list[_Mouth]], seconds: float) -> list[_Mouth]:
    """For each camera that shows one clearly."""
    found = []
    for view in views:
        moving = sorted((m for m in view if m.seen and m.speed >= _STILL), key=lambda m: -m.in_step)
        if moving and moving[0].in_step >= _bar(_IN_STEP, seconds):
            best, *others = moving
            rivals = (other.in_step for other in others if other.speed > best.speed / 3)
            if best.in_step - max(rivals, default=0) >= _bar(_LEAD, seconds):
                found.append(best)
    return found


def _bar(usual: float, seconds: float) -> float:
    return float(usual * np.clip(_USUAL / seconds, 0.1, 3) ** 0.3)


def _levels(speech: Speech) -> Vector:
    """The loudness of the vowels, at each tick."""
    width = RATE // 20
    windows = np.lib.stride_tricks.sliding_window_view(np.pad(speech.samples, width // 2), width)
    spectrum = np.abs(np.fft.rfft(windows[:: round(_TICK * RATE)] * np.hanning(width)))
    return np.asarray((spectrum[:, _VOWELS] ** 2).sum(axis=1) ** 0.25, np.float32)


def _judge(
    steps: list[Step], start: float, end: float, levels: Vector, origin: float
) -> _Mouth | None:
    """`steps` reach further than that time, so that a face which is recognised later has a name."""
    if not (within := [step for step in steps if step.end > start and step.start < end]):
        return None
    named = {step.person for step in within if step.person} or {s.person for s in steps if s.person}
    person = named.pop() if len(named) == 1 else None
    covered = sum(step.end - step.start for step in within if not np.isnan(step.opening))
    if covered < _SEEN * (end - start):
        return _Mouth(person, False, 0, 0)
    grid = np.arange(max(start, within[0].end), min(end, within[-1].end), _TICK)
    opened = np.nancumsum([step.opening for step in steps])
    moves = _changes(grid, np.array([step.end for step in steps]), opened)
    ticks = origin + _TICK * np.arange(len(levels))
    in_step = max(_correlation(moves, _changes(grid + lag, ticks, levels)) for lag in _LAGS)
    return _Mouth(person, True, float(np.abs(moves).mean()), in_step)


def _changes(grid: np.ndarray, times: np.ndarray, values: np.ndarray) -> np.ndarray:
    after, before = (np.interp(grid + way * _SYLLABLE, times, values) for way in (1, -1))
    return np.asarray((after - before) / (2 * _SYLLABLE))


def _correlation(one: np.ndarray, other: np.ndarray) -> float:
    spread = float(one.std() * other.std())
    return float(((one - one.mean()) * other).mean() / spread) if spread else 0.0
