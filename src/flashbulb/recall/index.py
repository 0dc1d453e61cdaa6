"""The search index of one person: their scenes as rows, with vectors, words and times."""

import logging
import re
import threading
from collections.abc import Sequence
from dataclasses import replace
from datetime import tzinfo
from typing import Any

import numpy as np
from numpy.typing import NDArray

from flashbulb.errors import InputError
from flashbulb.models.base import unit
from flashbulb.models.choice import Models
from flashbulb.pictures import read_picture
from flashbulb.recall.column import Column, fingerprint
from flashbulb.recall.periods import told_periods
from flashbulb.recall.replies import words_of
from flashbulb.recall.word_index import WordIndex
from flashbulb.records import AGENT, Scene, Vector
from flashbulb.store.base import Store
from flashbulb.store.scenes import SceneReader
from flashbulb.text import sentences

log = logging.getLogger(__name__)

_FACTS = np.dtype(
    [
        ("at", "f8"),
        ("asking", "f4"),  # the share of the utterance that is questions
        ("memorability", "f4"),
        ("meeting", "?"),
        ("agent", "?"),
        ("only_asks", "?"),  # it has no picture, and its words are all questions
        ("kind", "U24"),
        ("feeling", "U24"),
    ]
)


def keys_of(scene: Scene, said: str | None) -> dict[str, str | None]:
    # An id can come back with another picture, so the key holds more than the id.
    picture = f"{scene.id} {scene.at} {scene.metadata.get('content_hash')}"
    return {
        "pictures": _key(picture if scene.has_picture else None),
        "captions": _key(scene.description),
        "utterances": _key(said),
    }


class Index:
    """Each part is brought up to date when it is needed. The caller holds `lock`."""

    def __init__(
        self, store: Store, reader: SceneReader, models: Models, person: str, zone: tzinfo
    ) -> None:
        self._reader = reader
        self._store = store
        self._models = models
        self._person = person
        self._zone = zone
        self.lock = threading.Lock()
        self.scenes: list[Scene] = []
        self.said: list[str | None] = []
        """The words by which each row is found."""
        self._listed: Sequence[Scene] = ()
        self._columns: dict[tuple[str, int], Column] = {}
        self._places: dict[tuple[str, int], NDArray[np.intp]] = {}
        self._unplaced: dict[tuple[str, int], set[int]] = {}
        self._rows: dict[str, int] = {}
        self._keys: dict[str, list[str | None]] = {"pictures": [], "captions": [], "utterances": []}
        self._facts = np.zeros(0, _FACTS)
        self._told = np.zeros((0, 2))
        self.caption_words, self.utterance_words = WordIndex(), WordIndex()

    def follow(self, listed: Sequence[Scene]) -> None:
        """New scenes get new rows. Rows move only when a scene is removed or reworded."""
        if listed is self._listed:
            return
        self._listed, fresh = listed, _not_among(listed, self.scenes)
        gone = {scene.id: scene for scene in _not_among(self.scenes, listed)}
        by_id = {scene.id: scene for scene in fresh}
        # A question can be stored after its answer, whose words then read otherwise.
        in_order = not any(s.speaker and self.scenes and s.at <= self.scenes[-1].at for s in fresh)
        if in_order and all(_only_gained(old, by_id.get(old.id)) for old in gone.values()):
            rows = [self._rows[scene_id] for scene_id in gone]
            for row in rows:
                old, self.scenes[row] = self.scenes[row], by_id.pop(self.scenes[row].id)
                self._keys["captions"][row] = _key(self.scenes[row].description)
                if row < len(self._facts) and not old.description:
                    self.caption_words.add(row, self.scenes[row].description)
            fresh = list(by_id.values())
            for unplaced in self._unplaced.values():
                unplaced.update(rows, range(len(self.scenes), len(self.scenes) + len(fresh)))
        else:
            self.scenes, self._rows, self._keys = [], {}, {what: [] for what in self._keys}
            self._facts, self._told, fresh = self._facts[:0], self._told[:0], list(listed)
            self.caption_words, self.utterance_words = WordIndex(), WordIndex()
            self._places, self._unplaced, self.said = {}, {}, []
        for scene in fresh:
            self.said.append(words_of(scene, listed))
            for what, key in keys_of(scene, self.said[-1]).items():
                self._keys[what].append(key)
            self._rows[scene.id] = len(self.scenes)
            self.scenes.append(scene)

    @property
    def facts(self) -> NDArray[np.void]:
        """One record of `_FACTS` for each row. It brings the word indexes up to date too."""
        if new := list(enumerate(self.scenes[len(self._facts) :], len(self._facts))):
            for row, scene in new:
                self.caption_words.add(row, scene.description)
                self.utterance_words.add(row, self.said[row])
            more = np.array([self._facts_of(scene) for _, scene in new], _FACTS)
            self._facts = np.concatenate([self._facts, more])
        return self._facts

    @property
    def told(self) -> NDArray[np.float64]:
        """For each row, the times from and until which "last week I ..." speaks of, or NaN."""
        if new := self.scenes[len(self._told) :]:
            self._told = np.concatenate([self._told, [self._told_of(scene) for scene in new]])
        return self._told

    @property
    def has_pictures(self) -> bool:
        return any(self._keys["pictures"])

    def cosines(self, what: str, vector: Vector) -> Vector:
        """To each row's picture, caption or utterance. NaN where it has none."""
        matrix, places = self.vectors(what, vector.size)
        return np.append(matrix @ vector, np.float32("nan"))[places]

    def vectors(self, what: str, size: int) -> tuple[Vector, NDArray[np.intp]]:
        """A matrix, and each row's place in it."""
        model = self._models.embedder if what == "pictures" else self._models.sentence_encoder
        if (what, size) not in self._columns:
            self._columns[what, size] = Column(
                self._store, self._person, what, model.name, size, self._still_stored
            )
        column = self._columns[what, size]
        if (what, size) not in self._places:
            scenes = dict(zip(self._keys[what], self.scenes, strict=True))
            self._places[what, size] = column.sync(
                self._keys[what], lambda key: self._make(what, scenes[key], size)
            )
        elif rows := sorted(self._unplaced[what, size]):
            keys, places = [self._keys[what][row] for row in rows], self._places[what, size]
            scenes = {key: self.scenes[row] for key, row in zip(keys, rows, strict=True)}
            places = np.pad(places, (0, len(self.scenes) - len(places)))
            places[rows] = column.add(keys, lambda key: self._make(what, scenes[key], size))
            self._places[what, size] = places
        self._unplaced[what, size] = set()
        return column.matrix, self._places[what, size]

    def _still_stored(self) -> bool:
        listed = self._reader.all(self._person)
        return bool(listed) and (
            listed is self._listed or {s.id for s in self.scenes} <= {s.id for s in listed}
        )

    def _make(self, what: str, scene: Scene, size: int) -> Vector | None:
        if what != "pictures":
            text = scene.description if what == "captions" else self.said[self._rows[scene.id]]
            return unit(self._models.sentence_encoder.encode([text or ""]))
        embedder = self._models.embedder
        if scene.embedding_model == embedder.name:
            stored = self._store.vector(self._person, scene.id)
            if stored is not None and stored.size == size and 0 < stored @ stored < 2:
                return unit(stored)
        try:
            return unit(embedder.embed_image(read_picture(scene.image_path or b"", 1280)))
        except InputError as error:
            log.warning("%s is matched by its words alone. %s", scene.id, error)
            return None

    def _told_of(self, scene: Scene) -> tuple[float, float]:
        told = told_periods(scene.utterance or "", scene.at.astimezone(self._zone))
        return (told[0].start.timestamp(), told[0].end.timestamp()) if told else (np.nan, np.nan)

    def _facts_of(self, scene: Scene) -> tuple[Any, ...]:
        text = (scene.utterance or "")[:2000].casefold()
        asking = sum(len(s) for s in re.findall(r"[^.!?]+[.!?]*", text) if s.endswith("?"))
        # "When I was upset" is about the person's own feeling, where that is known.
        feeling = str(scene.metadata.get("user_label") or scene.emotion_label or "")
        meeting = scene.scene_type == "first_meeting"
        head = scene.at.timestamp(), asking / max(1, len(text)), scene.memorability or 0
        only_asks = not scene.has_picture and all(s.endswith("?") for s in sentences(text) or ".")
        flags = meeting, scene.speaker == AGENT, only_asks
        return *head, *flags, scene.scene_type, feeling.casefold()


def _key(text: str | None) -> str | None:
    return fingerprint(text) if text else None


def _not_among(scenes: Sequence[Scene], others: Sequence[Scene]) -> list[Scene]:
    """By identity: the reader makes a new object only for a scene that was written."""
    own, theirs = (np.fromiter(map(id, some), np.uintp, len(some)) for some in (scenes, others))
    absent = np.isin(own, theirs, assume_unique=True, invert=True)
    return [scenes[place] for place in np.flatnonzero(absent).tolist()]


def _only_gained(old: Scene, new: Scene | None) -> bool:
    """Whether the change is no more than a caption or a vector that has arrived."""
    return (
        new is not None
        and old.has_picture == new.has_picture
        and old.description in (None, new.description)
        and old.metadata.get("content_hash") == new.metadata.get("content_hash")
        and replace(new, description=old.description, embedding_model=old.embedding_model) == old
    )
