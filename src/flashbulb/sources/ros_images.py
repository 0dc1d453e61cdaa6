"""The pixels of a ROS `Image` or `CompressedImage`, with no ROS."""

from typing import Any

import numpy as np

from flashbulb.errors import InputError
from flashbulb.limits import FRAME_PIXELS, check_pixels
from flashbulb.pictures import read_picture
from flashbulb.records import Pixels

# Each with its channels, and OpenCV's conversion. It names a mosaic by its second row.
_ENCODINGS = {
    "rgb": (3, None),
    "rgba": (4, "RGBA2RGB"),
    "bgr": (3, "BGR2RGB"),
    "bgra": (4, "BGRA2RGB"),
    "mono": (1, None),
    "8uc1": (1, None),
    "8uc3": (3, "BGR2RGB"),
    "8uc4": (4, "BGRA2RGB"),
    **dict.fromkeys(["yuv422", "uyvy"], (2, "YUV2RGB_UYVY")),
    **dict.fromkeys(["yuv422_yuy2", "yuyv"], (2, "YUV2RGB_YUY2")),
    "nv12": (1, "YUV2RGB_NV12"),
    "nv21": (1, "YUV2RGB_NV21"),
    "bayer_rggb": (1, "BayerBG2RGB"),
    "bayer_bggr": (1, "BayerRG2RGB"),
    "bayer_gbrg": (1, "BayerGR2RGB"),
    "bayer_grbg": (1, "BayerGB2RGB"),
}


def pixels_of(message: Any, max_side: int) -> Pixels:
    if not hasattr(message, "encoding"):
        return read_picture(bytes(message.data), max_side)
    import cv2

    encoding, height, width = message.encoding.casefold(), message.height, message.width
    layout = encoding.removesuffix("8").removesuffix("16")
    if layout not in _ENCODINGS:
        raise InputError(
            f"Pictures encoded as {encoding[:40]!r} cannot be read. Use a colour camera's topic."
        )
    check_pixels("The picture", width, height, FRAME_PIXELS)
    channels, conversion = _ENCODINGS[layout]
    if layout.startswith("nv"):  # the colours lie below the picture, in half as many rows
        height += height // 2
    wide = ">u2" if message.is_bigendian else "<u2"
    kind = np.dtype(wide if encoding.endswith("16") else "u1")
    try:
        rows = np.frombuffer(message.data, np.uint8).reshape(height, -1)  # each may be padded
        values = rows[:, : width * channels * kind.itemsize].copy().view(kind)
        image: Any = values.reshape(height, width, channels).astype(kind.newbyteorder("="))
        if conversion:
            image = cv2.cvtColor(image, getattr(cv2, f"COLOR_{conversion}"))
    except (ValueError, cv2.error):
        raise InputError("A picture's data is not of the size that it states.") from None
    return read_picture(image, max_side)
