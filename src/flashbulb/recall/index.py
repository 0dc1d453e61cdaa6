"""The search index: vectors derived from a person's scenes, one blob for each model.

It is a cache. Whatever is missing or damaged is made again, and whatever no scene needs is dropped.
"""

import hashlib
import io
import logging
from collections.abc import Callable, Sequence

import numpy as np

from flashbulb.errors import StoreError
from flashbulb.records import Vector
from flashbulb.store.base import Store

log = logging.getLogger(__name__)


def fingerprint(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()[:32]


def vectors(
    store: Store,
    person: str,
    space: str,
    keys: Sequence[str],
    make: Callable[[str], Vector | None],
) -> dict[str, Vector]:
    """The vector of each key in the named space. `make` gives one that is not held yet."""
    name = f"index/{fingerprint(space)}.npz"
    held = _load(store.blob(person, name))
    found = {}
    for key in dict.fromkeys(keys):
        vector = held[key] if key in held else make(key)
        if vector is not None:
            found[key] = vector
    if found.keys() != held.keys():
        buffer = io.BytesIO()
        np.savez(buffer, space=space, keys=list(found), vectors=np.array(list(found.values())))
        try:
            with store.lock(person):
                if person in store.people():  # their folder may have been removed meanwhile
                    store.put_blob(person, name, buffer.getvalue())
        except StoreError as error:  # a store that is read-only still answers, more slowly
            log.warning("The search index was not saved. %s", error)
    return found


def _load(data: bytes | None) -> dict[str, Vector]:
    try:
        with np.load(io.BytesIO(data or b""), allow_pickle=False) as archive:
            return dict(zip(archive["keys"].tolist(), archive["vectors"], strict=True))
    except Exception:  # missing, or damaged in any way
        return {}
