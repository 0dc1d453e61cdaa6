"""Finding half-written and damaged scenes, and setting them aside. Nothing is deleted."""

import re
from collections.abc import Iterator
from contextlib import nullcontext, suppress
from dataclasses import dataclass
from datetime import UTC, datetime, tzinfo

from flashbulb.errors import InputError, StoreError
from flashbulb.pictures import read_picture
from flashbulb.store.base import ASIDE, DRAFT, Store, is_words_alone
from flashbulb.store.scenes import SceneReader


@dataclass(frozen=True)
class Damage:
    name: str
    fault: str


def find_damage(store: Store, scenes: SceneReader, person: str, *, repair: bool) -> list[Damage]:
    """A missing or damaged vector is none, since it is made again from the picture."""
    suspects = [damage.name for damage in _damage(store, scenes, person, None)]
    if not suspects:
        return []
    # Again under the lock, since a scene that is being written looks half-written too.
    with store.lock(person) if repair or _can_lock(store, person) else nullcontext():
        found = list(_damage(store, scenes, person, suspects))
        for damage in found if repair else ():
            store.set_aside(person, damage.name)
    return found


def _can_lock(store: Store, person: str) -> bool:
    try:
        with store.lock(person):
            return True
    except StoreError:
        return False


def _damage(
    store: Store, scenes: SceneReader, person: str, among: list[str] | None
) -> Iterator[Damage]:
    for name in store.strays(person):
        unfinished = "a file that was never finished"
        yield Damage(name, unfinished if name.startswith(DRAFT) else "half-written, with no record")
    for name in store.changes(person).written:
        if (among is None or name in among) and (fault := _fault(store, scenes, person, name)):
            yield Damage(name, fault)


def _fault(store: Store, scenes: SceneReader, person: str, scene_id: str) -> str | None:
    if (scene := scenes.one(person, scene_id)) is None:
        return "its record is damaged"
    if is_words_alone(scene.metadata):
        return None
    try:
        if (image := store.image(person, scene_id)) is None:
            return "its picture is missing"
        read_picture(image, 64)
    except (InputError, StoreError):
        return "its picture is damaged"
    return None


def set_aside_id(blob: str) -> str | None:
    if blob.startswith(f"{ASIDE}/{DRAFT}"):
        return DRAFT
    found = re.fullmatch(rf"{ASIDE}/(.+?)(?:_metadata\.json|_embedding\.npy|\.jpg)(?:\.\d+)?", blob)
    return found[1] if found else None


def time_in(scene_id: str, zone: tzinfo) -> datetime | None:
    """For a scene with no readable record. Our ids are in UTC, and Nadine's in local time."""
    if found := re.match(r"scene_(\d{8})_(\d{6})(_)?", scene_id):
        with suppress(ValueError):
            at = datetime.fromisoformat(f"{found[1]}T{found[2]}")
            return at.replace(tzinfo=UTC if found[3] else zone)
    return None
