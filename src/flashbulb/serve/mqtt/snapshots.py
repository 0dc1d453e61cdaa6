"""Saving the current view where a message asks, if the settings allow that place."""

import io
import os
from collections.abc import Sequence
from pathlib import Path

from PIL import Image

from flashbulb.errors import InputError
from flashbulb.records import Pixels
from flashbulb.store.files import write_atomically

_FORMATS = {".jpg": "JPEG", ".jpeg": "JPEG", ".png": "PNG"}


def save_snapshot(image: Pixels, payload: bytes, folders: Sequence[str]) -> None:
    asked = Path(payload.decode(errors="replace").strip().strip('"')).absolute()
    if asked.suffix.casefold() not in _FORMATS or "\0" in str(asked):
        raise InputError("Only pictures are written. Send a path that ends in .jpg or .png.")
    for allowed in (Path(folder).expanduser().absolute() for folder in folders):
        for spelling in (allowed, allowed.resolve()):
            if asked.is_relative_to(spelling) and ".." not in asked.relative_to(spelling).parts:
                target = allowed.resolve() / asked.relative_to(spelling)
                if Path(os.path.realpath(target)) != target:
                    raise InputError("Links are not followed. Send a path with none in it.")
                buffer = io.BytesIO()
                Image.fromarray(image).save(buffer, _FORMATS[asked.suffix.casefold()], quality=90)
                return write_atomically(target, buffer.getvalue())
    raise InputError(f"That folder is not allowed. Add {asked.parent} to mqtt.snapshot_folders.")
