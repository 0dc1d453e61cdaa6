"""Small things that several packages ask of a store."""

from collections.abc import Iterable
from contextlib import suppress

from flashbulb.errors import InputError, NotFoundError, StoreError, UnknownPersonError
from flashbulb.store.base import PINS, Store, is_words_alone
from flashbulb.text import nearest

_PICTURES = (".jpg", ".jpeg", ".png")


def require(store: Store, *people: str) -> None:
    for person in people:
        if not store.has(person):
            guess = _meant(store, person)
            fix = f"Did you mean {guess!r}?" if guess else "Check the id, and the store."
            raise UnknownPersonError(f"There is no {person!r} in this store. {fix}")
    if len(set(people)) < len(people):
        raise InputError(f"Both people are {people[0]!r}. Name two different ones.")


def _meant(store: Store, typed: str) -> str | None:
    """The id that is nearest, or whose display name is."""
    people = store.people()
    if guess := nearest(typed, people):
        return guess
    with suppress(StoreError), store.hurried():
        names = {str(store.profile(one).get("user_name"))[:100]: one for one in people}
        return names.get(nearest(typed, names) or "")
    return None


def no_such_scene(person: str, scene_id: object) -> NotFoundError:
    return NotFoundError(
        f"{person!r} has no scene {scene_id!r}. `flashbulb scenes {person}` lists the ids."
    )


def crops_among(face_files: Iterable[str]) -> list[str]:
    return [name for name in face_files if name.casefold().endswith(_PICTURES)]


def crops_of(store: Store, person: str) -> list[str]:
    """Ours, and those that Nadine's perception layer left."""
    return crops_among(store.face_files(person).get(person, ()))


def has_pictures(store: Store, person: str) -> bool:
    """Whether they have been met face to face. A damaged record counts."""
    ids = store.changes(person).written if store.has_scenes(person) else ()
    start, step = 0, 1
    while some := ids[start : start + step]:
        records = store.records(person, some)
        if not all(is_words_alone(records.get(scene_id, {})) for scene_id in some):
            return True
        start, step = start + step, step * 8
    return False


def anyone_enrolled(store: Store) -> bool:
    return any(map(crops_among, store.face_files().values()))


def pinned(store: Store, person: str) -> set[str]:
    """A pin is a blob of its own, because another program's record is never rewritten."""
    return {name.partition("/")[2] for name in store.blobs(person, PINS)}
