"""The interface that every store offers."""

import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import AbstractContextManager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Protocol, runtime_checkable

from flashbulb.records import Vector

Record = dict[str, Any]

FORMAT = 2
"""The newest that is read. A store stays at 1 until it gets what format 1 cannot hold."""

WORDS_ALONE: Record = {"has_picture": False}
"""Marks the record of a scene that has no picture."""

FOREIGN = "foreign/"
"""Starts the name of a blob that is another program's file. It is never rewritten."""

WRITER = "flashbulb"
"""Marks our scenes, as their `written_by`. Other programs' records are never rewritten."""

CORRECTED_AT = "corrected_at"
"""Marks the record of a scene whose words were replaced."""

STORED_AT = "stored_at"
"""Marks the record of a scene that arrived old. The age limit counts from then."""

LOGS = "decisions", "expressions", "recalls", "consent", "visits"
DECISION_LOG, EXPRESSION_LOG, RECALL_LOG, CONSENT_LOG, VISIT_LOG = LOGS
ASIDE, FACES, INDEX, PINS, SOULS = "aside", "faces", "index", "pins", "souls"
"""The folders of a person's blobs."""
TERMS = "consent.json"
PAUSED = "paused"
MASK_STRANGERS = "modes/mask-strangers"
UNDER_WAY = "erasing"
GAPS = "gaps.json"
ERASED = "erased.json"
OFF_RECORD = "off-record.json"
LAST_TURN = "last-turn.json"
UNDATED = "undated.json"
FORMER_IDS = "former-ids.json"
REFUSALS = "refusals"
"""A folder of empty blobs that stand in for a change of consent which a full disk cannot take."""
DERIVED = INDEX, UNDER_WAY, GAPS, OFF_RECORD, LAST_TURN, REFUSALS
"""The blobs and folders that mean nothing in another store."""
DRAFT = "draft-"
"""Starts the name of a stray that a crash left unfinished, and that could be of any scene."""


@dataclass(frozen=True)
class Changes:
    written: Sequence[str]
    removed: Sequence[str]
    cursor: object
    """Opaque. Pass it as `since` to get what changes after this."""


@runtime_checkable
class Store(Protocol):
    """Each write is atomic and durable, and failures are `StoreError`s.

    Whoever writes for a person holds their lock. Reading about a person who is not there gives
    nothing, and creates nothing.
    """

    @property
    def home(self) -> Path | None:
        """For a store on another machine: the folder on this one for its spool and its cache."""

    @property
    def trouble(self) -> str | None:
        """Why it is away. Profiles, terms, faces and tombstones then read as they last were."""

    def hurried(self) -> AbstractContextManager[object]:
        """For each frame: within it, those may be a second old, unless a lock is held."""

    def people(self) -> list[str]: ...

    def has(self, person: str) -> bool: ...

    def admit(self, person: str) -> None:
        """Enter a person if they are new, or refuse their id."""

    def lock(self, person: str, *, even_if_erased: bool = False) -> AbstractContextManager[object]:
        """Keep others from writing for this person, or raise `ErasedError` at their tombstone.

        A thread may take it again, and holds one person's at a time.
        """

    def profile(self, person: str) -> Record: ...

    def put_profile(self, person: str, profile: Record) -> None: ...

    def retire(self, person: str) -> bool:
        """Remove a person whose scenes and faces are gone. False if other programs' data stays."""

    def erased(self, person: str) -> bool: ...

    def bury(self, person: str) -> None:
        """Set their tombstone. They are among the `unpurged` until `purge` has ended."""

    def purge(self, person: str) -> list[str]:
        """Remove all that is held of them. Gives what is out of reach, in plain words."""

    def unpurged(self) -> list[str]: ...

    def unbury(self, person: str) -> None: ...

    def tombstones(self) -> list[str]:
        """Their names, each a salt and the salted hash of an id."""

    def add_tombstones(self, names: Sequence[str]) -> None:
        """Another store's. None of them is of a person who is here."""

    def unreached(self) -> list[str]:
        """What an erasure in this kind of store cannot reach, in plain words."""

    def has_scenes(self, person: str) -> bool: ...

    def changes(self, person: str, since: object = None) -> Changes:
        """The ids of scenes written and removed since a cursor; with none, all of them."""

    def record(self, person: str, scene_id: str) -> Record | None:
        """None if the scene is not there, or its record is damaged."""

    def records(self, person: str, ids: Sequence[str]) -> Mapping[str, Record]:
        """Those of them that can be read."""

    def image_path(self, person: str, scene_id: str) -> Path:
        """A store with a `home` fetches the picture to give this."""

    def image(self, person: str, scene_id: str) -> bytes | None: ...

    def vector(self, person: str, scene_id: str) -> Vector | None: ...

    def put_scene(
        self,
        person: str,
        scene_id: str,
        record: Record,
        *,
        image: bytes | None = None,
        vector: Vector | None = None,
    ) -> None:
        """Add a scene, or replace its record and the parts given. One of words has no parts."""

    def remove_scene(self, person: str, scene_id: str) -> None: ...

    def claim(self, seconds: float) -> tuple[str, str] | None:
        """The person and id of an unfinished scene, which is not given out again for so long."""

    def strays(self, person: str) -> list[str]:
        """Drafts, and the ids of scenes that have files and no record."""

    def set_aside(self, person: str, name: str) -> None:
        """Turn a scene or a stray into blobs in the folder `aside`, whose names start with its."""

    def blobs(self, person: str | None, folder: str) -> list[str]:
        """The names of the blobs directly in a folder, such as `faces/1.jpg` in `faces`.

        The blobs of None are the whole store's, and tell of nobody.
        """

    def all_blobs(self, person: str) -> list[str]:
        """In every folder, and other programs' files too."""

    def face_files(self, person: str | None = None) -> Mapping[str, Sequence[str]]:
        """For that person or for everyone: the blobs that may be face crops, ours and others'."""

    def blob(self, person: str | None, name: str) -> bytes | None: ...

    def put_blob(self, person: str | None, name: str, data: bytes) -> None: ...

    def remove_blob(self, person: str | None, name: str) -> None: ...

    def log(self, person: str, name: str) -> list[Record]:
        """Oldest first."""

    def append(self, person: str, name: str, record: Record, max_bytes: float) -> None:
        """Add to a log, dropping its oldest records to fit. A power cut may cost the newest."""

    def put_log(self, person: str, name: str, records: Sequence[Record]) -> None: ...

    def free_bytes(self) -> int | None:
        """None where the store cannot tell."""

    def close(self) -> None:
        """Let go of connections. A later call opens them again."""


def is_words_alone(record: Mapping[str, Any]) -> bool:
    return record.get("has_picture") is False


def needs_format_2(record: Mapping[str, Any]) -> bool:
    """Format 1 would take it for damage, or give its words to the wrong speaker."""
    return is_words_alone(record) or bool(record.get("speaker"))


def is_unfinished(record: Mapping[str, Any]) -> bool:
    """Whether it is a scene of ours that lacks its caption or its vector."""
    whole = record.get("description") and record.get("embedding_model")
    shows = record.get("flaw") != "dark" and not is_words_alone(record)
    return record.get("written_by") == WRITER and shows and not whole


def face_files_among(
    paths: Iterable[str], profile: Record, exists: Callable[[str], bool]
) -> list[str]:
    """The blob names of those files, by their paths in a person's folder, that may be crops."""
    found = [p for p in paths if "/" not in p or re.fullmatch(r"(?i)[^/]*face[^/]*/[^/]+", p)]
    # This path is that of the machine that wrote it, so its ending is looked for here.
    named = profile.get("face_image_path")
    for text in named if isinstance(named, list) else [named]:
        parts = [part for part in re.split(r"[\\/]", str(text or "")) if part not in ("", "..")]
        endings = ("/".join(parts[start:]) for start in range(len(parts)))
        with suppress(OSError, ValueError):
            found += [next(filter(exists, endings), "")]
    return sorted({n if n.startswith(f"{FACES}/") else FOREIGN + n for n in found if n})
