"""Records and vectors as bytes. What is damaged reads as None."""

import io
import math

import numpy as np

from flashbulb.errors import InputError
from flashbulb.limits import RECORD_BYTES, VECTOR_BYTES
from flashbulb.reading import read_json
from flashbulb.records import Vector
from flashbulb.store.base import Record


def as_record(data: bytes | None, max_bytes: int | None = RECORD_BYTES) -> Record | None:
    if not data or (max_bytes is not None and len(data) > max_bytes):
        return None
    try:
        value = read_json(data)
    except InputError:
        return None
    return value if isinstance(value, dict) else None


def as_vector(data: bytes | None) -> Vector | None:
    if not data or len(data) > VECTOR_BYTES:
        return None
    npy, file = np.lib.format, io.BytesIO(data)
    try:
        old = npy.read_magic(file) == (1, 0)
        shape, _, kind = (npy.read_array_header_1_0 if old else npy.read_array_header_2_0)(file)
        # The header alone decides how much memory is taken.
        if kind.kind not in "fiu" or math.prod(shape) * kind.itemsize > len(data):
            return None
        array = npy.read_array(io.BytesIO(data), allow_pickle=False)
        with np.errstate(over="raise"):
            return np.asarray(array, dtype=np.float32).ravel()
    except Exception:  # missing or damaged in any way, it can be made again from its picture
        return None


def vector_bytes(vector: Vector) -> bytes:
    buffer = io.BytesIO()
    np.save(buffer, vector)
    return buffer.getvalue()
