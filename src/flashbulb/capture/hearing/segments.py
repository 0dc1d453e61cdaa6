"""Cutting one stream of sound into utterances."""

from collections.abc import Callable
from dataclasses import dataclass, field
from datetime import datetime, timedelta

import numpy as np
from numpy.typing import ArrayLike

from flashbulb.errors import ModelError
from flashbulb.records import RATE, SLICE, Samples
from flashbulb.times import seconds_between

_SECONDS = SLICE / RATE
_BEGINS, _GOES_ON = 0.5, 0.35  # the detector's chance of a voice
# In slices.
_AT_ONCE = 8  # the detector takes little longer for these than for one
_MARGIN, _SHORTEST = 8, 4
_LONGEST, _CUT_WITHIN = 750, 250  # Whisper takes 30 s
_MOST_JUDGED = 64

_JITTER = 0.25  # seconds by which a time that comes with the sound may be off, within an utterance
_HELD_UP = 5.0  # seconds: a caller who waits for `listen` passes the next sound on late
_DRIFT = 0.01


@dataclass(frozen=True, eq=False)
class Speech:
    samples: Samples = field(repr=False)
    """With a margin on either side."""
    origin: datetime
    """The time of the first sample."""
    start: datetime
    end: datetime

    @property
    def seconds(self) -> float:
        return seconds_between(self.start, self.end)

    def at(self, share: float) -> datetime:
        return self.start + share * (self.end - self.start)


class Segments:
    def __init__(self, chances: Callable[[Samples], ArrayLike], pause: float) -> None:
        self._chances, self._pause = chances, round(pause / _SECONDS)
        self._origin: datetime | None = None
        self._held = np.zeros(0, np.float32)
        self._judged: list[float] = []  # of each slice that is held
        self._voiced: list[int] = []  # the slices of the utterance that is under way

    def feed(self, samples: Samples, at: datetime, *, timed: bool = True) -> list[Speech]:
        """`at` is the time of the first sample. Unless it is `timed`, that is by its arrival."""
        ended, held = [], len(self._held) / RATE
        late = seconds_between(self._origin, at) - held if self._origin else 0
        if abs(late) > _JITTER if timed else late > _HELD_UP:
            ended, held, late = self.flush(), 0, 0
        if not self._voiced:  # so that two clocks never drift apart
            # Sound that comes faster than it was spoken keeps its pauses.
            early = 0 if timed else max(0, -late - _DRIFT * len(samples) / RATE)
            self._origin = at + timedelta(seconds=early - held)
        for start in range(0, len(samples), _MOST_JUDGED * SLICE):
            self._held = np.concatenate([self._held, samples[start : start + _MOST_JUDGED * SLICE]])
            if len(self._held) // SLICE - len(self._judged) >= _AT_ONCE:
                ended += self._judge()
        return ended

    def flush(self) -> list[Speech]:
        """No more will follow on."""
        ended = self._judge()
        ended += self._cut(self._voiced)
        self.discard()
        return ended

    def discard(self) -> None:
        self._origin, self._held, self._judged, self._voiced = None, self._held[:0].copy(), [], []

    def _judge(self) -> list[Speech]:
        new = self._held[len(self._judged) * SLICE : len(self._held) // SLICE * SLICE]
        chances = np.ravel(self._chances(new)).tolist() if len(new) else []
        if len(chances) != len(new) // SLICE:
            raise ModelError(f"The voice detector must give one number for each {SLICE} samples.")
        ended = []
        for chance in chances:
            now, voiced = len(self._judged), self._voiced
            self._judged.append(chance)
            if chance >= (_GOES_ON if voiced else _BEGINS):
                voiced.append(now)
            if voiced and now - voiced[-1] >= self._pause:
                ended += self._cut(voiced)
                self._voiced = []
            elif voiced and now - voiced[0] >= _LONGEST:
                lull = min(range(now - _CUT_WITHIN, now), key=self._loudness_around)
                ended += self._cut([one for one in voiced if one < lull], stop=lull)
                self._voiced = [one for one in voiced if one >= lull]
                self._drop(lull)
        self._drop((self._voiced[0] if self._voiced else len(self._judged)) - _MARGIN)
        return ended

    def _loudness_around(self, number: int) -> float:
        return float(np.abs(self._held[(number - 2) * SLICE : (number + 2) * SLICE]).mean())

    def _cut(self, voiced: list[int], stop: int | None = None) -> list[Speech]:
        if sum(self._judged[one] >= _BEGINS for one in voiced) < _SHORTEST:
            return []
        first, last = max(0, voiced[0] - _MARGIN), voiced[-1] + 1
        samples = self._held[first * SLICE : (stop or last + _MARGIN) * SLICE].copy()
        return [Speech(samples, *map(self._time, (first, voiced[0], last)))]

    def _drop(self, slices: int) -> None:
        if slices > 0:
            self._origin, self._held = self._time(slices), self._held[slices * SLICE :]
            self._judged = self._judged[slices:]
            self._voiced = [one - slices for one in self._voiced]

    def _time(self, number: int) -> datetime:
        assert self._origin
        return self._origin + timedelta(seconds=number * _SECONDS)
