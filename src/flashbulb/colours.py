"""HDR and wide-gamut pictures as an ordinary screen shows them, by ITU-R BT.2100 and BT.2408.

Transfers and primaries go by their numbers in ITU-T H.273, which every format uses. FFmpeg can
convert them too, but takes seconds to set up and clips the highlights.
"""

from functools import cache

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageFilter

_Light = NDArray[np.float64]

_PQ, _HLG = 16, 18
_BT2020, _P3 = 9, 12
_TO_SRGB = {
    _BT2020: [[1.6605, -0.5876, -0.0728], [-0.1246, 1.1329, -0.0083], [-0.0182, -0.1006, 1.1187]],
    _P3: [[1.2249, -0.2249, 0], [-0.0421, 1.0421, 0], [-0.0196, -0.0786, 1.0983]],
}
_WHITE = 203  # candelas a square metre, of a sheet of paper
_KNEE = 0.7  # of that; brighter light is squeezed into what is left
_STEPS = 65


def is_srgb(transfer: int, primaries: int) -> bool:
    """Or so near to it that players show it as it is."""
    return transfer not in (_PQ, _HLG) and primaries not in _TO_SRGB


def to_srgb(image: Image.Image, transfer: int, primaries: int) -> Image.Image:
    if is_srgb(transfer, primaries):
        return image
    return image.convert("RGB").filter(_table(transfer, primaries))


@cache
def _table(transfer: int, primaries: int) -> ImageFilter.Color3DLUT:
    signal = np.indices([_STEPS] * 3).reshape(3, -1).T[:, ::-1] / (_STEPS - 1)
    light = {_PQ: _from_pq, _HLG: _from_hlg}.get(transfer, _from_srgb)(signal)
    light = (light @ np.transpose(_TO_SRGB.get(primaries, np.eye(3)))).clip(0)
    if transfer in (_PQ, _HLG):
        peak = light.max(axis=1, keepdims=True).clip(_KNEE)  # all channels alike, to keep the hue
        over = peak - _KNEE
        light *= (_KNEE + over / (1 + over / (1 - _KNEE))) / peak
    shown = np.where(light <= 0.0031308, 12.92 * light, 1.055 * light ** (1 / 2.4) - 0.055)
    return ImageFilter.Color3DLUT(_STEPS, shown.clip(0, 1).astype(np.float32).ravel().tolist())


def _from_srgb(signal: _Light) -> _Light:
    return np.where(signal <= 0.04045, signal / 12.92, ((signal + 0.055) / 1.055) ** 2.4)


def _from_pq(signal: _Light) -> _Light:
    root = signal ** (1 / 78.84375)
    share = ((root - 0.8359375).clip(0) / (18.8515625 - 18.6875 * root)) ** (1 / 0.1593017578125)
    return np.asarray(10_000 * share / _WHITE)


def _from_hlg(signal: _Light) -> _Light:
    bright = (np.exp((signal - 0.55991073) / 0.17883277) + 0.28466892) / 12
    scene = np.where(signal <= 0.5, signal**2 / 3, bright)
    luminance = scene @ [[0.2627], [0.6780], [0.0593]]
    return np.asarray(1_000 * scene * luminance**0.2 / _WHITE)
