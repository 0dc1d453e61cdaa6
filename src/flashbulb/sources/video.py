"""Video files, through PyAV, on their own timestamps."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import TYPE_CHECKING

from flashbulb.errors import InputError
from flashbulb.reading import check_file, unreadable
from flashbulb.records import Pixels
from flashbulb.sources.dates import tagged
from flashbulb.sources.decoding import Grab, Grabs, bound, decode, first_stamp, open_container

if TYPE_CHECKING:
    from av import VideoFrame, VideoStream
    from av.container import InputContainer

log = logging.getLogger(__name__)

# These declare their length, so a shortfall means a cut. For others it is only an estimate.
_EXACT_FORMATS = {"matroska", "mov", "avi", "flv"}
_SHORTFALL = 0.3  # seconds
_TS_PACKETS = 188, 192, 204  # bytes


class VideoFile:
    still = False

    def __init__(self, path: Path, *, max_side: int) -> None:
        self._path = path
        self._max_side = max_side
        with self._open() as (container, stream):
            self.dated = tagged(container.metadata)
            self.duration = _declared_length(container, stream)

    def frames(self) -> Iterator[tuple[float, Pixels]]:
        return ((offset, grab()) for offset, grab in self.grabs())

    def grabs(self) -> Iterator[tuple[float, Grab]]:
        with self._open() as (container, stream):
            grabs = Grabs(stream, self._max_side)
            step = 1 / float(stream.guessed_rate or 25)
            first = first_stamp(container)
            shift, offset = None if first is None else -first, -step
            for frame in self._decode(container, stream):
                stamp: float | None = frame.time
                if stamp is None:  # a bare stream has no timestamps
                    offset += step
                else:
                    # Joined files start again. The container's start is rounded.
                    first_one = offset < 0 and abs(stamp + (shift or 0)) < 1e-5
                    if shift is None or first_one or stamp + shift < offset:
                        shift = offset + step - stamp
                    offset = stamp + shift
                yield max(0.0, round(offset, 6)), grabs.of(frame)

    def _decode(self, container: "InputContainer", stream: "VideoStream") -> Iterator["VideoFrame"]:
        import av

        stream.codec_context.thread_type = "AUTO"
        reached, decoded, damaged, cut = 0.0, 0, 0, False
        ends_whole = ends_corrupt = False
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
                        damaged, ends_corrupt = damaged + 1, True
                        continue
                    decoded += len(frames)
                    ends_corrupt = any(f.is_corrupt for f in frames) if frames else ends_corrupt
                    yield from frames
        except (av.FFmpegError, OSError):
            cut = True
            with suppress(av.FFmpegError):
                yield from stream.decode(None)
        if container.format.name == "mpegts":  # which declares no length
            cut |= ends_corrupt or all((container.size or 0) % size for size in _TS_PACKETS)
        exact = _EXACT_FORMATS.intersection(container.format.name.split(","))
        short = exact and self.duration and reached < self.duration - _SHORTFALL
        length = f" of {self.duration:.1f} s" if short else ""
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


def _declared_length(container: "InputContainer", stream: "VideoStream") -> float | None:
    if container.format.name == "avi" and stream.frames and stream.time_base:
        return float(stream.frames * stream.time_base)  # its duration is scaled to what is there
    return container.duration / 1e6 if container.duration else None
