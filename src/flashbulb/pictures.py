"""Any picture that a caller has, as the RGB pixels that a viewer would show; and back to JPEG."""

import base64
import io
import os
import re
import struct
import threading
import warnings
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageCms, ImageOps, UnidentifiedImageError
from PIL.JpegImagePlugin import JpegImageFile

from flashbulb.colours import is_srgb, to_srgb
from flashbulb.errors import InputError, install_hint
from flashbulb.limits import JPEG_PIXELS, PICTURE_BYTES, PICTURE_PIXELS, check_bytes, check_pixels
from flashbulb.reading import check_file, unreadable
from flashbulb.records import Pixels
from flashbulb.resizing import fit
from flashbulb.text import first_line

ImageLike = str | os.PathLike[str] | bytes | Image.Image | NDArray[Any]

# Pillow can open more, but some of its readers start other programs.
_FORMATS = ("JPEG", "PNG", "WEBP", "AVIF", "GIF", "TIFF", "BMP", "PPM", "JPEG2000")
_HEIC_BRANDS = (b"heic", b"heix", b"hevc", b"heim", b"heis", b"mif1", b"msf1")
_COLOUR_TAGS = re.compile(rb"(?s)colrnclx\0(.)\0(.)|\0\0\0\x04cICP(.)(.)")  # AVIF's and PNG's
_warnings_lock = threading.Lock()


def is_picture(value: object) -> bool:
    """Whether it is of a type that `read_picture` takes, and not a collection of such."""
    if isinstance(value, np.ndarray):
        return value.ndim < 4
    return isinstance(value, str | os.PathLike | bytes | bytearray | memoryview | Image.Image)


def read_picture(image: ImageLike, max_side: int = 16384, *, bgr: bool = False) -> Pixels:
    """A copy of the picture: upright, 8-bit sRGB, and no larger than `max_side`."""
    if isinstance(image, np.ndarray):
        if image.ndim in (2, 3):
            check_pixels("The array", image.shape[1], image.shape[0], PICTURE_PIXELS)
        plain = image.dtype == np.uint8 and image.shape[2:] == (3,) and image.size
        if plain and max(image.shape[:2]) <= max_side:  # a camera's frame, thirty times a second
            return np.array(image[:, :, ::-1] if bgr else image, order="C")
        return _as_shown(_from_array(image, bgr), max_side)
    if isinstance(image, Image.Image):
        name = "The picture"
    elif isinstance(image, bytes | bytearray | memoryview):
        name = "The picture data"
    elif isinstance(image, str | os.PathLike):
        name = os.fspath(image)
    else:
        raise InputError(
            f"A picture cannot be {type(image).__name__}. "
            "Pass a path, bytes, a PIL image or an RGB array; if a camera gave None, skip it."
        )
    try:
        if isinstance(image, Image.Image):
            check_pixels(name, *image.size, PICTURE_PIXELS)
            return _as_shown(image, max_side)
        with open_picture(image, name) as opened:
            huge = opened.width * opened.height > PICTURE_PIXELS
            side = min(max_side, min(opened.size) // 2) if huge else max_side
            opened.draft(None, (side, side))  # JPEG can decode straight to a smaller size
            if opened.width * opened.height > (Image.MAX_IMAGE_PIXELS or PICTURE_PIXELS):
                with _our_limit_only(name):  # TIFF warns again as it decodes
                    opened.load()
            return _as_shown(opened, max_side, _colour_tags(opened, image))
    except InputError:
        raise
    except Exception as error:  # Pillow's decoders raise many types for damaged data
        raise InputError(
            f"{name} is truncated or damaged ({first_line(error)}). Copy or export it again."
        ) from error


def open_picture(file: str | os.PathLike[str] | bytes, name: str) -> Image.Image:
    """Read the header only. The caller closes the result."""
    source: Path | io.BytesIO
    if isinstance(file, str | os.PathLike):
        source = Path(file)
        try:
            check_file(source, PICTURE_BYTES)
            with source.open("rb") as stream:
                head = stream.read(12)
        except OSError as error:
            raise unreadable(source, error) from error
    else:
        check_bytes(name, memoryview(file).nbytes, PICTURE_BYTES)
        source, head = io.BytesIO(file), bytes(file[:12])
    formats: tuple[str, ...] = _FORMATS
    if head[4:8] == b"ftyp" and head[8:12] in _HEIC_BRANDS:
        try:
            from pillow_heif import register_heif_opener
        except ImportError:
            raise InputError(f"{name} is HEIC. To read it, {install_hint('heic')}.") from None
        register_heif_opener()
        formats += ("HEIF",)
    try:
        opened: Image.Image
        if head.startswith(b"\xff\xd8\xff"):  # `Image.open` would refuse a phone's 200 megapixels
            opened, most = JpegImageFile(source), JPEG_PIXELS
        else:
            with _our_limit_only(name):
                opened, most = Image.open(source, formats=formats), PICTURE_PIXELS
    except (UnidentifiedImageError, SyntaxError, struct.error):
        state = "not a picture, or is damaged" if head else "empty"
        raise InputError(
            f"{name} is {state}. Use a JPEG, PNG, WebP, AVIF, HEIC, GIF, TIFF or BMP file."
        ) from None
    try:
        check_pixels(name, *opened.size, most)
    except InputError:
        opened.close()
        raise
    return opened


@contextmanager
def _our_limit_only(name: str) -> Iterator[None]:
    """Pillow warns of sizes that we allow. Its own limit is the whole program's, so it stays."""
    # Two threads that overlap in `catch_warnings` would leave its filter behind.
    with _warnings_lock, warnings.catch_warnings():
        warnings.simplefilter("ignore", Image.DecompressionBombWarning)
        try:
            yield
        except Image.DecompressionBombError as error:
            raise InputError(f"{name} has too many pixels. Scale it down first.") from error


def encode_jpeg(image: Pixels) -> bytes:
    """Made from bare pixels, so no EXIF, GPS position or comment can come along."""
    buffer = io.BytesIO()
    Image.fromarray(image).save(buffer, "JPEG", quality=90)
    return buffer.getvalue()


def data_url(jpeg: bytes) -> str:
    return f"data:image/jpeg;base64,{base64.b64encode(jpeg).decode()}"


def _from_array(array: NDArray[Any], bgr: bool) -> Image.Image:
    if array.size == 0:
        raise InputError(f"The array is empty (shape {array.shape}). Skip frames that failed.")
    if array.ndim == 3 and array.shape[2] == 1:
        array = array[:, :, 0]
    if array.ndim != 2 and (array.ndim != 3 or array.shape[2] not in (3, 4)):
        raise InputError(
            f"An array of shape {array.shape} is not a picture. Pass (height, width, 3)."
        )
    if bgr and array.ndim == 3:
        array = array[:, :, [2, 1, 0, 3][: array.shape[2]]]
    return Image.fromarray(np.ascontiguousarray(_eight_bit(array)))


def _eight_bit(array: NDArray[Any]) -> Pixels:
    if array.dtype == np.uint8:
        return array
    if array.dtype.kind not in "buif":
        raise InputError(f"An array of {array.dtype} is not a picture. Pass uint8 values.")
    if not np.isfinite(array).all():
        raise InputError("The picture holds NaN or infinity. Pass uint8, or floats from 0 to 1.")
    low, peak = float(array.min()), float(array.max())
    # Sensors put 10 or 12 bits into 16 unscaled. Read as 16, such a picture would be black.
    # Resampling leaves floats a little outside their range.
    ranges = {"b": [1], "f": [1, 255]}.get(array.dtype.kind, [255, 1023, 4095, 65535])
    slack = 0.25 if array.dtype.kind == "f" else 0
    for white in ranges:
        if -slack * white <= low and peak <= (1 + slack) * white:
            scaled = array.astype(np.float32) * (255 / white)
            return np.asarray(np.rint(scaled.clip(0, 255)), dtype=np.uint8)
    raise InputError(
        f"The picture's values run from {low:g} to {peak:g}. Pass uint8, or floats from 0 to 1."
    )


def _colour_tags(opened: Image.Image, file: str | os.PathLike[str] | bytes) -> tuple[int, int]:
    """Its transfer and primaries, which Pillow leaves out. Zeros if it names none."""
    if tags := opened.info.get("nclx_profile"):
        return tags["transfer_characteristics"], tags["color_primaries"]
    if opened.format not in ("AVIF", "PNG"):
        return 0, 0
    with Path(file).open("rb") if isinstance(file, str | os.PathLike) else io.BytesIO(file) as data:
        tags = _COLOUR_TAGS.search(data.read(65536).partition(b"IDAT")[0].partition(b"mdat")[0])
    return (ord(tags[2] or tags[4]), ord(tags[1] or tags[3])) if tags else (0, 0)


def _as_shown(image: Image.Image, max_side: int, tags: tuple[int, int] = (0, 0)) -> Pixels:
    if 0 in image.size:
        raise InputError(f"The picture is empty (size {image.size}). Skip frames that failed.")
    image = ImageOps.exif_transpose(image)
    profile = image.info.get("icc_profile")
    if image.mode in ("I", "F") or image.mode.startswith("I;16"):
        image = Image.fromarray(_eight_bit(np.asarray(image)))
    if image.has_transparency_data:
        page = Image.new("RGBA", image.size, "white")
        image = Image.alpha_composite(page, image.convert("RGBA"))
    if image.mode not in ("RGB", "CMYK", "L"):
        image = image.convert("RGB")
    image = image.resize(fit(*image.size, max_side), Image.Resampling.BICUBIC)
    if not is_srgb(*tags):
        image = to_srgb(image, *tags)
    elif profile:
        with suppress(ImageCms.PyCMSError, OSError):  # viewers ignore a broken profile too
            srgb = ImageCms.createProfile("sRGB")
            converted = ImageCms.profileToProfile(
                image, io.BytesIO(profile), srgb, outputMode="RGB"
            )
            image = converted or image
    return np.asarray(image if image.mode == "RGB" else image.convert("RGB"))
