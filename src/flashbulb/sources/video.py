"""Video files, through PyAV, on their own timestamps."""

import logging
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from datetime import UTC, datetime
from fractions import Fraction
from pathlib import Path
from typing import TYPE_CHECKING, Any, BinaryIO

import numpy as np

from flashbulb.cores import budget
from flashbulb.errors import InputError
from flashbulb.limits import FRAME_PIXELS, check_pixels
from flashbulb.reading import check_file, unreadable
from flashbulb.records import Pixels
from flashbulb.resizing import fit
from flashbulb.times import parse_time

if TYPE_CHECKING:
    from av import Packet, VideoFrame, VideoStream
    from av.container import InputContainer

log = logging.getLogger(__name__)

# These declare their length, so a shortfall means a cut. For others it is only an estimate.
_EXACT_FORMATS = {"matroska", "mov", "avi", "flv"}
_SHORTFALL = 0.3  # seconds
_ONE_THREAD = 1280 * 720  # pixels
_converters = threading.local()
BOUNDED = {"max_pixels": str(FRAME_PIXELS)}
"""For FFmpeg's decoders, which meet a size that changes, or that no header gives, before we do."""


class VideoFile:
    still = False

    def __init__(self, path: Path, *, max_side: int) -> None:
        self._path = path
        self._max_side = max_side
        with self._open() as (container, stream):
            self.start = creation_time(container.metadata) or datetime.fromtimestamp(
                path.stat().st_mtime, UTC
            )
            self.duration = _declared_length(container, stream)

    def frames(self) -> Iterator[tuple[float, Pixels]]:
        with self._open() as (container, stream):
            step = 1 / float(stream.guessed_rate or 25)
            shift: float | None = None
            offset = -step
            for frame in self._decode(container, stream):
                stamp: float | None = frame.time
                if stamp is None:  # a bare stream has no timestamps
                    offset += step
                else:
                    if shift is None or stamp + shift < offset:  # joined files start again
                        shift = offset + step - stamp
                    offset = stamp + shift
                yield round(offset, 6), upright(frame, stream.sample_aspect_ratio, self._max_side)

    def _decode(self, container: "InputContainer", stream: "VideoStream") -> Iterator["VideoFrame"]:
        import av

        stream.codec_context.thread_type = "AUTO"
        reached, decoded, damaged, cut = 0.0, 0, 0, False
        ends_whole = False
        try:
            # Sound too, because it may run on after the last frame and counts in the length.
            for packet in container.demux():
                stamp = packet.dts if packet.pts is None else packet.pts
                if stamp is not None and packet.time_base:
                    end = float((stamp + (packet.duration or 0)) * packet.time_base)
                    reached = max(reached, end)
                if packet.size and packet.pos is not None:
                    at_end = packet.pos + packet.size == container.size
                    ends_whole = at_end and not packet.is_corrupt
                if packet.stream is stream:
                    try:
                        frames = decode(stream, packet)
                    except av.FFmpegError:
                        damaged += 1
                        continue
                    decoded += len(frames)
                    yield from frames
        except (av.FFmpegError, OSError):
            cut = True
            with suppress(av.FFmpegError):
                yield from stream.decode(None)
        exact = _EXACT_FORMATS.intersection(container.format.name.split(","))
        short = exact and self.duration and reached < self.duration - _SHORTFALL
        length = f" of {self.duration:.1f} s" if self.duration else ""
        if short and ends_whole and decoded:
            # A failed copy ends anywhere. This is how its recorder left it, so there is no fix.
            log.warning("%s was stopped early: it holds %.1f s%s.", self._path, reached, length)
        elif cut or short or not decoded:
            raise InputError(
                f"{self._path} is truncated or damaged: it ends at {reached:.1f} s{length}. "
                "What was stored before that is kept. Copy the file again and watch it again."
            )
        if damaged:
            log.warning("%s: %d damaged frames were skipped.", self._path, damaged)

    @contextmanager
    def _open(self) -> Iterator[tuple["InputContainer", "VideoStream"]]:
        import av

        try:
            check_file(self._path)
            # Opened here, or FFmpeg would read a colon or a percent sign in the name as syntax.
            file = self._path.open("rb")
        except OSError as error:
            raise unreadable(self._path, error) from error
        with file:
            try:
                container = open_container(file, protocols="file")
            except (av.FFmpegError, OSError, ValueError) as error:
                raise InputError(
                    f"{self._path} is not a video, or is truncated before its index. "
                    "Check that it plays, and copy or export it again."
                ) from error
            with container:
                stream = container.streams.best("video")
                if not isinstance(stream, av.VideoStream) or container.format.name == "tty":
                    raise InputError(f"{self._path} holds no video. Name a video file.")
                bound(stream, str(self._path))
                yield container, stream


def open_container(file: BinaryIO, *, protocols: str) -> "InputContainer":
    """A playlist may name other files, and reaches only those `protocols`."""
    import av

    # Before PyAV 19, which has no such argument, a tag that is not UTF-8 was an error.
    old = int(av.__version__.partition(".")[0]) < 19
    lenient: dict[str, Any] = {"metadata_errors": "replace"} if old else {}
    options = {"protocol_whitelist": protocols} | BOUNDED
    container: InputContainer = av.open(file, "r", options=options, **lenient)
    return container


def bound(stream: "VideoStream", name: str) -> None:
    decoder = stream.codec_context
    if decoder is None:
        raise InputError(f"{name} is in a codec that FFmpeg cannot decode. Use H.264.")
    check_pixels(name, decoder.width, decoder.height, FRAME_PIXELS)
    decoder.options = decoder.options | BOUNDED
    # A second thread only costs on a small picture, and each holds whole frames, 4K or not.
    large = decoder.width * decoder.height > _ONE_THREAD
    decoder.thread_count = 2 if large and budget().heavy_threads is None else 1


def decode(stream: "VideoStream", packet: "Packet[Any]") -> list["VideoFrame"]:
    with budget().light:
        return stream.decode(packet)


def upright(frame: "VideoFrame", pixel_shape: Fraction | None, max_side: int) -> Pixels:
    width, height = fit(frame.width * float(pixel_shape or 1), frame.height, max_side)
    if not hasattr(_converters, "rgb"):
        from av.video.reformatter import VideoReformatter

        # A frame's own converter is set up anew each time, which takes longer than its work.
        _converters.rgb = VideoReformatter()
    with budget().light:
        rgb = _converters.rgb.reformat(
            frame, width, height, "rgb24", interpolation="AREA", threads=1
        )
    pixels = rgb.to_ndarray()
    # A phone stores what its sensor saw, with a note of how it was held.
    return np.asarray(np.rot90(pixels, round(frame.rotation / 90)), dtype=np.uint8)


def creation_time(tags: dict[str, str]) -> datetime | None:
    for key in ("com.apple.quicktime.creationdate", "creation_time"):
        with suppress(KeyError, InputError):
            at = parse_time(tags[key], UTC)
            if at.year > 1970:  # a recorder with no clock writes its epoch
                return at
    return None


def _declared_length(container: "InputContainer", stream: "VideoStream") -> float | None:
    if container.format.name == "avi" and stream.frames and stream.time_base:
        return float(stream.frames * stream.time_base)  # its duration is scaled to what is there
    return container.duration / 1e6 if container.duration else None
