"""Taking in scenes and log entries from elsewhere. Doing it twice adds nothing."""

import json
from collections import Counter
from collections.abc import Iterable
from itertools import count

from flashbulb.records import Vector
from flashbulb.store.base import Record, Store
from flashbulb.times import seconds_of


def copy_scene(
    store: Store,
    person: str,
    scene_id: str,
    record: Record,
    image: bytes | None,
    vector: Vector | None,
) -> tuple[str, bool]:
    """Add a scene from elsewhere, unless it is here. Gives its id here, and whether it is new."""
    new_id, numbers = scene_id, count(2)
    while (held := store.record(person, new_id)) is not None:  # another scene may have that id
        same = all(held.get(key) == record.get(key) for key in ("timestamp", "content_hash"))
        if same and (held.get("content_hash") or store.image(person, new_id) == image):
            return new_id, False
        new_id = f"{scene_id}_{next(numbers)}"
    renamed = {} if new_id == scene_id else {"scene_id": new_id}
    store.put_scene(person, new_id, record | renamed, image=image, vector=vector)
    return new_id, True


def add_entries(store: Store, person: str, name: str, entries: Iterable[Record]) -> None:
    """Add to a log those entries from elsewhere that it lacks, each at its time."""
    held, new = store.log(person, name), []
    seen = Counter(json.dumps(entry, sort_keys=True) for entry in held)
    for entry in entries:
        seen[key := json.dumps(entry, sort_keys=True)] -= 1
        new += [entry] if seen[key] < 0 else []
    if new:
        store.put_log(person, name, sorted([*held, *new], key=seconds_of) if held else new)
