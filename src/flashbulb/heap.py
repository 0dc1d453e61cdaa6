"""Returning freed memory to the system."""

import ctypes
import sys
from contextlib import suppress


def give_back_memory() -> None:
    """glibc keeps what was freed between blocks that are in use."""
    if sys.platform == "linux":
        with suppress(AttributeError):  # another C library
            ctypes.CDLL(None).malloc_trim(0)
