"""What a vector is saved under: a hash of the text or the picture that it was made from."""

import hashlib
from collections.abc import Sequence

from flashbulb.recall.passages import passages
from flashbulb.records import Scene

NO_KEY = 0


def key_of(text: str | None) -> int:
    if not text:
        return NO_KEY
    return int.from_bytes(hashlib.sha256(text.encode(errors="replace")).digest()[:8], "little")


def picture_key(scene: Scene) -> int:
    """An id can come back with another picture, so the key holds more than the id."""
    picture = f"{scene.id} {scene.at} {scene.metadata.get('content_hash')}"
    return key_of(picture) if scene.has_picture else NO_KEY


def keys_of(scene: Scene, said: str | None) -> Sequence[int]:
    """One for its picture, one for its caption, and one for each passage of its words."""
    return picture_key(scene), key_of(scene.description), *map(key_of, passages(said))
