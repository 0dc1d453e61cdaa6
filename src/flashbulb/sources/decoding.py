"""From FFmpeg's packets to the pixels that a player shows, within the limits."""

import threading
from collections.abc import Callable
from fractions import Fraction
from typing import TYPE_CHECKING, Any, BinaryIO

import numpy as np
from PIL import Image

from flashbulb.colours import is_srgb, to_srgb
from flashbulb.cores import budget
from flashbulb.errors import InputError
from flashbulb.limits import FRAME_PIXELS, check_pixels
from flashbulb.records import Pixels
from flashbulb.resizing import fit

if TYPE_CHECKING:
    from av import Packet, VideoFrame, VideoStream
    from av.container import InputContainer

Grab = Callable[[], Pixels]

BOUNDED = {"max_pixels": str(FRAME_PIXELS)}
"""For FFmpeg's decoders, which meet a size that changes, or that no header gives, before we do."""

_ONE_THREAD = 1280 * 720  # pixels
# Matrices by their numbers in ITU-T H.273. FFmpeg's scaler refuses the later ones, so they are
# read by the nearest that it knows.
_YCGCO, _BT2020 = (8, 16, 17), 9
_converters = threading.local()


def open_container(file: BinaryIO, *, protocols: str) -> "InputContainer":
    """A playlist may name other files, and reaches only those `protocols`."""
    import av

    # Before PyAV 19, which has no such argument, a tag that is not UTF-8 was an error.
    old = int(av.__version__.partition(".")[0]) < 19
    lenient: dict[str, Any] = {"metadata_errors": "replace"} if old else {}
    options = {"protocol_whitelist": protocols} | BOUNDED
    container: InputContainer = av.open(file, "r", options=options, **lenient)
    return container


def first_stamp(container: "InputContainer") -> float | None:
    """The time from which a player counts: that of the sound or the picture, whichever is first."""
    return None if container.start_time is None else container.start_time / 1e6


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


class Grabs:
    """Frames that are converted only if they are used.

    While they go unused, those that no other frame depends on are not even decoded.
    """

    def __init__(self, stream: "VideoStream", max_side: int) -> None:
        self._stream, self._max_side = stream, max_side
        self._given = self._used = self._in_a_row = 0

    def of(self, frame: "VideoFrame") -> Grab:
        number = self._given = self._given + 1
        # The one before may still be waiting to be taken.
        wanted = self._used >= number - 2 and self._in_a_row >= min(2, self._used)
        skips = not wanted and frame.time is not None
        self._stream.codec_context.skip_frame = "NONREF" if skips else "DEFAULT"
        shape = self._stream.sample_aspect_ratio  # now, since a frame may outlive its connection

        def grab() -> Pixels:
            self._in_a_row = self._in_a_row + 1 if self._used == number - 1 else 1
            self._used = number
            return as_shown(frame, shape, self._max_side)

        return grab


def as_shown(frame: "VideoFrame", pixel_shape: Fraction | None, max_side: int) -> Pixels:
    import av

    size = fit(frame.width * float(pixel_shape or 1), frame.height, max_side)
    tags = frame.color_trc, frame.color_primaries
    with budget().light:
        try:
            pixels = _rgb(frame, size)
        except av.FFmpegError as error:
            raise InputError(
                f"Frames in the pixel format {frame.format.name} cannot be read. Export as H.264."
            ) from error
        if not is_srgb(*tags):
            pixels = np.asarray(to_srgb(Image.fromarray(pixels), *tags))
    return _upright(pixels, frame)


def turned(pixels: Pixels, degrees: int) -> Pixels:
    """Clockwise."""
    return np.rot90(pixels, -degrees // 90)


def _rgb(frame: "VideoFrame", size: tuple[int, int]) -> Pixels:
    if not hasattr(_converters, "rgb"):
        from av.video.reformatter import VideoReformatter

        # A frame's own converter is set up anew each time, which takes longer than its work.
        _converters.rgb = VideoReformatter()

    def scaled(layout: str, **options: object) -> Pixels:
        made = _converters.rgb.reformat(
            frame, *size, layout, interpolation="AREA", threads=1, **options
        )
        return np.asarray(made.to_ndarray())

    matrix = frame.colorspace
    if matrix in _YCGCO or matrix > _BT2020:
        frame.colorspace = _BT2020
    if matrix not in _YCGCO:
        return scaled("rgb24")
    luma, *chroma = scaled("yuv444p", dst_color_range="JPEG").astype(np.int16)
    green, orange = (plane - 128 for plane in chroma)
    rgb = np.dstack([luma - green + orange, luma + green, luma - green - orange])
    return np.asarray(rgb.clip(0, 255), np.uint8)


def _upright(pixels: Pixels, frame: "VideoFrame") -> Pixels:
    """A phone stores what its sensor saw, with a matrix that turns or mirrors it."""
    from av.sidedata.sidedata import SideDataContainer

    # Not `frame.side_data`, which makes a cycle that holds each frame until the next collection.
    matrix = SideDataContainer(frame).get("DISPLAYMATRIX")  # type: ignore[call-arg]
    if matrix is None:
        return pixels
    across, down = np.frombuffer(bytes(matrix), np.int32).reshape(3, 3)[:2, :2].T.astype(float)
    if abs(across[1]) > abs(across[0]):
        pixels, across, down = pixels.swapaxes(0, 1), across[::-1], down[::-1]
    return pixels[:: -1 if down[1] < 0 else 1, :: -1 if across[0] < 0 else 1]
