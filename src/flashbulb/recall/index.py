"""The search index of one person: their scenes as rows, with vectors, words and times."""

import logging
import threading
from bisect import bisect_right
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from flashbulb.config import Config
from flashbulb.errors import InputError
from flashbulb.models.base import unit
from flashbulb.models.choice import Models
from flashbulb.models.minilm import MiniLmEncoder
from flashbulb.pictures import read_picture
from flashbulb.recall.column import Column, fingerprint
from flashbulb.recall.passages import passages, words_of
from flashbulb.recall.periods import told_periods
from flashbulb.recall.region_maker import RegionMaker, picture_key
from flashbulb.recall.regions import REGION, Packed
from flashbulb.recall.sittings import Sittings
from flashbulb.recall.traits import Trait, direction
from flashbulb.recall.word_index import WordIndex
from flashbulb.records import AGENT, DEFAULT_SOURCE, Scene, Vector
from flashbulb.stems import stems
from flashbulb.store.base import Store
from flashbulb.store.scenes import SceneReader
from flashbulb.text import sentences, words

log = logging.getLogger(__name__)

_FACTS = np.dtype(
    [
        ("at", "f8"),
        ("asking", "f4"),  # the share of the utterance that is questions
        ("told_length", "f4"),  # the log of the content words outside those
        ("own", "?"),  # it says "I" or "we"
        ("memorability", "f4"),
        ("meeting", "?"),
        ("speaker", "i4"),  # its place in `Index.speakers`
        ("only_asks", "?"),  # it has no picture, and its words are all questions
        ("kind", "U24"),
        ("feeling", "U24"),
    ]
)
_TOLD = np.dtype([("row", np.intp), ("start", "f8"), ("end", "f8")])
_OWN = frozenset(words("i i'm i've i'll i'd my me we we're we've our"))
THE_PERSON, THE_AGENT = 0, 1


def keys_of(scene: Scene, said: str | None) -> dict[str, list[str | None]]:
    """One for its picture, one for its caption, and one for each passage of its words."""
    return {
        "pictures": [picture_key(scene)],
        "captions": [_key(scene.description)],
        "utterances": [*map(_key, passages(said))],
    }


class Index:
    """Each part is brought up to date when it is needed. The caller holds `lock`."""

    def __init__(
        self,
        store: Store,
        reader: SceneReader,
        models: Models,
        maker: RegionMaker,
        person: str,
        config: Config,
    ) -> None:
        self._reader = reader
        self._store = store
        self._models = models
        self._maker = maker
        self.person = person
        self.zone, self._config = config.zone, config
        self.lock = threading.Lock()
        self._listed: Sequence[Scene] = ()
        self._columns: dict[tuple[str, int], Column] = {}
        self._clear()

    def _clear(self) -> None:
        self.scenes: list[Scene] = []
        self.said: list[str | None] = []
        """The words by which each row is found."""
        self._speakers: dict[str | None, int] = {None: THE_PERSON, AGENT: THE_AGENT}
        self.caption_words, self.utterance_words = WordIndex(), WordIndex()
        self.question_words = WordIndex()
        """Of the sentences that ask something."""
        self.readings: dict[tuple[str, ...], Any] = {}
        """What a model made of some of these texts, for as long as they are all held."""
        self._places: dict[tuple[str, int], NDArray[np.intp]] = {}
        self._captioned: dict[int, set[int]] = {}  # rows to place again, by the vectors' size
        self._regions: Column | None = None
        self.region_places = np.zeros(0, np.intp)
        """Of each row's picture in what `regions` last gave, or -1."""
        self._rows: dict[str, int] = {}
        self._keys: dict[str, list[str | None]] = {"pictures": [], "captions": [], "utterances": []}
        self._starts: list[int] = []  # of each row's passages
        self._facts, self._told, self._dated = np.zeros(0, _FACTS), np.zeros(0, _TOLD), 0
        self._sittings = Sittings(self._facts["at"])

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
            for captioned in self._captioned.values():
                captioned.update(rows)
        else:
            self._clear()
            fresh = list(listed)
        for scene in fresh:
            self.said.append(words_of(scene, listed))
            self._starts.append(len(self._keys["utterances"]))
            for what, keys in keys_of(scene, self.said[-1]).items():
                self._keys[what] += keys
            self._rows[scene.id] = len(self.scenes)
            self.scenes.append(scene)

    @property
    def facts(self) -> NDArray[np.void]:
        """One record of `_FACTS` for each row. It brings the word indexes up to date too."""
        if new := list(enumerate(self.scenes[len(self._facts) :], len(self._facts))):
            for row, scene in new:
                self.caption_words.add(row, scene.description)
                self.utterance_words.add(row, self.said[row])
                self.question_words.add(row, _split(scene.utterance)[1])
            more = np.array([self._facts_of(scene) for _, scene in new], _FACTS)
            self._facts = np.concatenate([self._facts, more])
        return self._facts

    @property
    def speakers(self) -> dict[str | None, int]:
        return self._speakers if len(self.facts) else {}

    def has_heard(self, stem: str) -> bool:
        return bool(len(self.facts)) and stem in self.utterance_words

    def place_of(self, source: str | None) -> str | None:
        """None where nobody has named it."""
        place = self._config.place_of(source or DEFAULT_SOURCE)
        return None if place == DEFAULT_SOURCE else place

    def among(self, rows: NDArray[np.intp] | Sequence[int]) -> NDArray[np.bool_]:
        """For each row, whether it is one of these."""
        return np.isin(range(len(self.scenes)), rows)

    @property
    def sittings(self) -> Sittings:
        if len(self._sittings) != len(self.scenes):
            self._sittings = Sittings(self.facts["at"])
        return self._sittings

    @property
    def told(self) -> NDArray[np.void]:
        """A record of `_TOLD` for each time that a row tells of, as in "last week I ..."."""
        found = [
            (row, period.start.timestamp(), period.end.timestamp())
            for row, scene in enumerate(self.scenes[self._dated :], self._dated)
            for period in told_periods(
                _told_of(scene, self.said[row]), scene.at.astimezone(self.zone)
            )
        ]
        self._told, self._dated = np.append(self._told, np.array(found, _TOLD)), len(self.scenes)
        return self._told

    @property
    def has_pictures(self) -> bool:
        return any(self._keys["pictures"])

    def cosines(self, what: str, vector: Vector) -> Vector:
        """To each row's picture, its caption, or the nearest passage of its words. Else NaN."""
        matrix, places = self.vectors(what, vector.size)
        each = np.append(matrix @ vector, np.float32("nan"))[places]
        return np.fmax.reduceat(each, self._starts) if what == "utterances" else each

    def regions(self) -> Packed:
        """A row of them for each picture that has them. `region_places` says whose each is."""
        keys, maker = self._keys["pictures"], self._maker
        if self._models.detector is None or not self.has_pictures:
            return np.zeros(0, REGION)
        column = self._regions = self._regions or maker.column(self.person, self.scenes)
        if any(key and key not in column for key in keys):
            column.load(sum(map(bool, keys)))
        pairs = zip(keys, self.scenes, strict=True)
        lacking = {key: scene for key, scene in pairs if key and key not in column}
        if len(lacking) > maker.patience:  # the newest tell most of where things are now
            lacking = dict(sorted(lacking.items(), key=lambda item: item[1].at)[-2:])
            maker.fell_behind(self.person)
        ready = [key if key in column or key in lacking else None for key in keys]
        self.region_places = column.sync(ready, lambda key: maker.row(lacking[key]))
        return column.matrix.view(REGION)

    def regions_of(self, row: int) -> Packed:
        assert self._regions, "`regions` comes first"
        return np.asarray(self._regions.matrix[self.region_places[row]]).view(REGION)

    def passage_vectors(self, row: int, size: int) -> Vector:
        """One for each of `passages(said[row])`. The row must have words."""
        matrix, places = self.vectors("utterances", size)
        return matrix[places[slice(*[*self._starts[row : row + 2], None][:2])]]

    def trait(self, trait: Trait) -> Vector:
        """Its log odds for each row. 0 where the sentence model is not one that they know."""
        if self._models.sentence_encoder.name != MiniLmEncoder.name:
            return np.zeros(len(self.scenes), np.float32)
        weights, bias = direction(trait)
        return np.nan_to_num(self.cosines("utterances", weights) + np.float32(bias))

    def vectors(self, what: str, size: int) -> tuple[Vector, NDArray[np.intp]]:
        """A matrix, and the place in it of each of the keys."""
        model = self._models.embedder if what == "pictures" else self._models.sentence_encoder
        if (what, size) not in self._columns:
            self._columns[what, size] = Column(
                self._store, self.person, what, model.name, size, self._still_stored
            )
        column, keys = self._columns[what, size], self._keys[what]
        places = self._places.get((what, size))
        changed = self._captioned.setdefault(size, set()) if what == "captions" else set()
        due = [*changed, *range(0 if places is None else len(places), len(keys))]
        wanted = [keys[number] for number in due]
        numbers = dict(zip(wanted, due, strict=True))
        if places is None:
            places = column.sync(keys, lambda key: self._make(what, numbers[key], size))
        elif due:
            places = np.pad(places, (0, len(keys) - len(places)))
            places[due] = column.add(wanted, lambda key: self._make(what, numbers[key], size))
        self._places[what, size] = places
        changed.clear()
        return column.matrix, places

    def _still_stored(self) -> bool:
        listed = self._reader.all(self.person)
        if listed is self._listed:
            return bool(listed)
        stored = {(scene.id, scene.utterance) for scene in listed}  # words can be corrected
        return bool(listed) and stored.issuperset((s.id, s.utterance) for s in self.scenes)

    def _make(self, what: str, number: int, size: int) -> Vector | None:
        encode = self._models.sentence_encoder.encode
        if what == "utterances":
            row = bisect_right(self._starts, number) - 1
            return unit(encode([passages(self.said[row])[number - self._starts[row]]]))
        scene = self.scenes[number]
        if what == "captions":
            return unit(encode([scene.description or ""]))
        embedder = self._models.embedder
        if scene.embedding_model == embedder.name:
            stored = self._store.vector(self.person, scene.id)
            if stored is not None and stored.size == size and 0 < stored @ stored < 2:
                return unit(stored)
        try:
            return unit(embedder.embed_image(read_picture(scene.image_path or b"", 1280)))
        except InputError as error:
            log.warning("%s is matched by its words alone. %s", scene.id, error)
            return None

    def _facts_of(self, scene: Scene) -> tuple[Any, ...]:
        tells, asks = _split(scene.utterance)
        # "When I was upset" is about the person's own feeling, where that is known.
        feeling = str(scene.metadata.get("user_label") or scene.emotion_label or "")
        return (
            scene.at.timestamp(),
            len(asks) / max(1, len(tells) + len(asks)),
            np.log1p(min(len(stems(tells)), 30)),
            not _OWN.isdisjoint(words(tells)),
            scene.memorability or 0,
            scene.scene_type == "first_meeting",
            self._speakers.setdefault(scene.speaker, len(self._speakers)),
            bool(asks) and not (tells or scene.has_picture),
            scene.scene_type,
            feeling.casefold(),
        )


def _split(text: str | None) -> tuple[str, str]:
    """The sentences that tell, and those that ask."""
    every = sentences(text or "")
    tells, asks = ([s for s in every if s.endswith("?") == asking] for asking in (False, True))
    return " ".join(tells), " ".join(asks)


def _told_of(scene: Scene, said: str | None) -> str:
    """A reply takes its tense from the question. A question alone tells of nothing."""
    return (said or "") if _split(scene.utterance)[0] else ""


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
