"""Sound from a file or an array, as `Samples`, through PyAV."""

import heapq
import io
import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any, BinaryIO, NamedTuple, TypeVar

import numpy as np
from numpy.typing import NDArray

from flashbulb.errors import InputError
from flashbulb.reading import check_file, unreadable
from flashbulb.records import RATE, Samples
from flashbulb.sources.dates import guessed, tagged
from flashbulb.sources.decoding import first_stamp, open_container

if TYPE_CHECKING:
    from av import AudioFrame, AudioStream
    from av.container import InputContainer

SoundLike = str | os.PathLike[str] | bytes | NDArray[Any]

_Frame = TypeVar("_Frame")
_RATES = range(4_000, 384_001)
_MOST_CHANNELS = 64
_GAP = 0.1  # seconds by which a frame's time may differ from the count of samples before it


class Piece(NamedTuple):
    offset: float
    samples: Samples

    @property
    def end(self) -> float:
        return self.offset + len(self.samples) / RATE


class Resampler:
    """For one stream, since each piece goes on from the one before."""

    def __init__(self) -> None:
        self._rate = RATE
        self._resampler: Any = None

    def of_frame(self, frame: "AudioFrame") -> Samples:
        if frame.format.name.startswith("s64"):  # which PyAV cannot give as an array
            raise InputError("The sound has 64-bit whole numbers. Save it with 16 or 24 bits.")
        channels, values = frame.layout.nb_channels, frame.to_ndarray()
        columns = values.T if frame.format.is_planar else values.reshape(-1, channels)
        return self._resampled(_as_floats(columns).mean(axis=1), frame.sample_rate)

    def of_array(self, samples: NDArray[Any], rate: int) -> Samples:
        if not isinstance(samples, np.ndarray):
            fix = "Pass samples as a NumPy array, as from np.frombuffer(data, np.int16)."
            raise InputError(f"The sound is a {type(samples).__name__}. {fix}")
        if not isinstance(rate, int | np.integer) or rate not in _RATES:
            raise InputError(f"The rate is {rate!r}. Give the samples a second, such as 16000.")
        if samples.ndim == 2 and samples.size and min(samples.shape) <= _MOST_CHANNELS:
            samples = _as_floats(samples).mean(axis=int(np.argmin(samples.shape)))
        if samples.size and samples.ndim != 1:
            raise InputError(f"The sound has the shape {samples.shape}. Give samples by channels.")
        floats = _as_floats(samples.ravel())
        if not np.abs(floats).max(initial=0) <= 8:  # a mix may overshoot 1
            raise InputError(
                "The samples are NaN or too large. Give floats from -1 to 1, or int16."
            )
        return self._resampled(floats, int(rate))

    def _resampled(self, samples: Samples, rate: int) -> Samples:
        import av

        samples = np.nan_to_num(samples).clip(-1, 1)
        if rate == RATE or not len(samples):
            return samples
        if rate != self._rate:
            self._rate, self._resampler = rate, av.AudioResampler("flt", "mono", RATE)
        frame = av.AudioFrame.from_ndarray(samples[None], "flt", "mono")
        frame.sample_rate = rate
        pieces = [piece.to_ndarray()[0] for piece in self._resampler.resample(frame)]
        return np.concatenate([samples[:0], *pieces])


def _as_floats(samples: NDArray[Any]) -> Samples:
    kind, bits = samples.dtype.kind, 8 * samples.dtype.itemsize
    if kind == "f":
        return samples.astype(np.float32)
    if (kind, bits) not in (("u", 8), ("i", 16), ("i", 32)):
        raise InputError(f"The samples are of type {samples.dtype}. Give float32, or int16.")
    return np.asarray(samples / 2 ** (bits - 1) - (kind == "u"), np.float32)


class SoundFile:
    """Times are in seconds from the start of the file, as a player counts them."""

    def __init__(self, file: str | os.PathLike[str] | bytes) -> None:
        self._file = file if isinstance(file, bytes) else Path(file).expanduser()
        self.name = "The sound" if isinstance(self._file, bytes) else str(self._file)
        with self._open() as (container, _):
            dated = tagged(container.metadata)
            self.duration = container.duration / 1e6 if container.duration else None
        if not dated and isinstance(self._file, Path):
            dated = guessed(self._file, before=self.duration or 0)  # it is last written as it ends
        self.start = dated.start if dated else None

    def length(self, most: float = float("inf")) -> float:
        """By decoding it, since a header may lie, but no further than just past `most`."""
        end = 0.0
        for piece in self.pieces():
            if (end := piece.end) > most:
                break
        return end

    def pieces(self) -> Iterator[Piece]:
        """A cut raises `InputError` at the end."""
        import av

        resampler, end, decoded, cut = Resampler(), 0.0, False, False
        with self._open() as (container, stream):
            first = first_stamp(container)
            shift = None if first is None else -first
            try:
                for frame in (f for packet in container.demux(stream) for f in decode(packet)):
                    stamp: float | None = frame.time
                    if stamp is not None:
                        if shift is None or (decoded and stamp + shift < end - _GAP):
                            shift = end - stamp  # joined files start again
                        if not decoded or stamp + shift > end + _GAP:
                            end = stamp + shift
                    samples, decoded = resampler.of_frame(frame), True
                    yield Piece(end, samples)
                    end += len(samples) / RATE
            except (av.FFmpegError, OSError):
                cut = True
        if cut:
            raise InputError(
                f"{self.name} is truncated or damaged: it ends at {end:.1f} s. "
                "What was stored before that is kept. Copy the file again."
            )

    @contextmanager
    def _open(self) -> Iterator[tuple["InputContainer", "AudioStream"]]:
        import av

        if isinstance(self._file, bytes):
            file: BinaryIO = io.BytesIO(self._file)
        else:
            try:
                check_file(self._file)
                file = self._file.open("rb")
            except OSError as error:
                raise unreadable(self._file, error) from error
        with file:
            try:
                container = open_container(file, protocols="none")
            except (av.FFmpegError, OSError, ValueError) as error:
                raw = " Pass raw samples as an array." * isinstance(self._file, bytes)
                raise InputError(
                    f"{self.name} is not a sound file, or is truncated before its index. "
                    f"Check that it plays.{raw}"
                ) from error
            with container:
                stream = container.streams.best("audio")
                if not isinstance(stream, av.AudioStream) or stream.codec_context is None:
                    raise InputError(f"{self.name} holds no sound. Name a file that does.")
                yield container, stream


def decode(packet: Any) -> list["AudioFrame"]:
    import av

    try:
        return list(packet.decode())
    except av.InvalidDataError:  # it spoils a moment, and not the stream
        return []


def interleaved(
    frames: Iterator[tuple[float, _Frame]], file: SoundFile | None
) -> Iterator[tuple[float, _Frame | Piece]]:
    """In the order in which a camera and a microphone would give them."""
    pieces = ((piece.end, piece) for piece in file.pieces()) if file else ()
    return iter(heapq.merge(frames, pieces, key=lambda item: item[0]))


def has_sound(path: str) -> bool:
    try:
        return next(SoundFile(path).pieces(), None) is not None
    except InputError:
        return False
