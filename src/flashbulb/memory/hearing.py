"""The calls of `SelectiveMemory` that take sound."""

import os
from collections.abc import Iterable, Iterator
from datetime import UTC, datetime, timedelta

from flashbulb.capture.hearing.ears import Ears, Utterance
from flashbulb.capture.hearing.listener import Listener
from flashbulb.errors import InputError
from flashbulb.ids import person_id
from flashbulb.memory.components import Components
from flashbulb.records import DEFAULT_SOURCE, RATE, Decision
from flashbulb.sources.sound import Resampler, SoundFile, SoundLike
from flashbulb.times import to_utc

_MOST_STREAMS = 64


class HearingCalls:
    _parts: Components

    def listen(
        self,
        audio: SoundLike,
        *,
        person: str | None = None,
        at: datetime | None = None,
        source: str = DEFAULT_SOURCE,
        rate: int = RATE,
        last: bool = False,
    ) -> list[Decision]:
        """Take in a sound file, as a path or bytes, or an array of samples as they come.

        It gives a decision for each utterance that has ended. With samples, one that is under way
        goes on in the next call, unless this is the `last`. `at` is when the sound began; by
        default it has just ended. Without `person`, the camera of that place tells who spoke.
        """
        person, source = None if person is None else person_id(person), str(source)
        start = None if at is None else to_utc(at, self._parts.zone)
        if isinstance(audio, str | bytes | os.PathLike):
            file = SoundFile(audio)
            self._parts.start_writing()
            return list(_play(self._parts.ears(person, source), file, start))
        self._parts.start_writing()
        ears, resampler = self._stream(person, source)
        with ears.lock:
            samples = resampler.of_array(audio, rate)
            began = start or datetime.now(UTC) - timedelta(seconds=len(samples) / RATE)
            ended = ears.catch(samples, began, timed=start is not None)
            return _written(ears, [*ended, *(ears.flush() if last else ())])

    def listener(self, *, person: str | None = None, source: str = DEFAULT_SOURCE) -> Listener:
        """`listen` in the background, for a `with` block. Its `put` never waits for a model."""
        self._parts.start_writing()
        person = None if person is None else person_id(person)
        return Listener(self._parts.ears(person, str(source)), self._parts.zone)

    def _stream(self, person: str | None, source: str) -> tuple[Ears, Resampler]:
        streams = self._parts.streams
        stream = streams.pop((person, source), None)
        stream = streams.setdefault(
            (person, source), stream or (self._parts.ears(person, source), Resampler())
        )
        self._end_streams(list(streams)[:-_MOST_STREAMS])
        return stream

    def _end_streams(self, keys: Iterable[tuple[str | None, str]]) -> None:
        for ears, _ in filter(None, (self._parts.streams.pop(key, None) for key in keys)):
            with ears.lock:
                _written(ears, ears.flush())


def _play(ears: Ears, file: SoundFile, start: datetime | None) -> Iterator[Decision]:
    began = start or datetime.now(UTC) - timedelta(seconds=file.duration or file.length())
    try:
        for offset, samples in file.pieces():
            at = began + timedelta(seconds=offset)
            yield from _written(ears, ears.catch(samples, at, timed=start is not None, live=False))
    except InputError:
        _written(ears, ears.flush())
        raise
    yield from _written(ears, ears.flush())


def _written(ears: Ears, utterances: list[Utterance]) -> list[Decision]:
    return list(filter(None, map(ears.write, utterances)))
