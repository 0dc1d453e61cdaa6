"""The enrolled faces: their crops, their vectors for the model in use, and matching."""

import hashlib
import logging
import math
import os
import re
import threading
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass
from typing import Protocol

import numpy as np

from flashbulb.config import Config
from flashbulb.errors import ErasedError, InputError, StoreAwayError, StoreError
from flashbulb.models.base import unit
from flashbulb.models.choice import Models
from flashbulb.people.faces import find_faces
from flashbulb.people.masks import every_face, masked
from flashbulb.pictures import encode_jpeg, read_picture
from flashbulb.records import Detection, Face, Identity, Pixels, Terms, Vector
from flashbulb.resizing import square
from flashbulb.store.base import FOREIGN, Store
from flashbulb.store.codecs import as_vector, vector_bytes
from flashbulb.store.lookup import crops_among, crops_of

log = logging.getLogger(__name__)

_CROP_SPAN = 2.2  # face sizes: room for any other detector to find it again
_CROP_SIDE = 320
_NOBODY = "it is like nobody who is enrolled"


@dataclass(frozen=True, eq=False)
class Reading:
    """One face, held against everyone who is enrolled."""

    vector: Vector
    identity: Identity
    closest: str | None
    """Whom it is most like, however little."""
    foreign: bool
    """Unlike everyone by a clear margin, and so no poor view of someone enrolled."""


class EnrolmentRules(Protocol):
    def admit_enrolment(self, person: str) -> None: ...

    def hides(self, person: str) -> bool: ...

    def refusal(self, terms: Terms) -> str | None: ...


class Gallery:
    """A person is the mean of their crops' vectors, which matches better than the best one."""

    def __init__(
        self, config: Config, store: Store, models: Models, permissions: EnrolmentRules
    ) -> None:
        self._settings = config.faces
        self._permissions = permissions
        self._store = store
        self._models = models
        self._lock = threading.Lock()
        self._held: dict[str, tuple[list[str], Vector | None]] = {}
        self._templates: dict[str, Vector] = {}

    @property
    def threshold(self) -> float:
        own = self._settings.threshold
        return self._models.faces.threshold if own is None else own

    @property
    def margin(self) -> float:
        own = self._settings.margin
        return self._models.faces.margin if own is None else own

    def __contains__(self, person: str) -> bool:
        known = person in self._templates and not self._permissions.hides(person)
        return known and self._is_listed(person)

    def takes_strangers(self) -> bool:
        return self._permissions.refusal(Terms()) is None

    def withdrawn(self) -> list[str]:
        """Enrolled or not, since either may come into view. It loads no model."""
        return sorted(filter(self._permissions.hides, self._store.face_files()))

    def refresh(self) -> None:
        """Notice faces that were enrolled, moved or removed, here or by another process."""
        with self._lock, suppress(StoreAwayError):  # then those who were known stay so
            listed = {who: crops_among(files) for who, files in self._store.face_files().items()}
            self._held = {
                person: self._held[person]
                if person in self._held and self._held[person][0] == crops
                else (crops, self._template(person, crops))
                for person, crops in listed.items()
            }
            self._templates = {p: mean for p, (_, mean) in self._held.items() if mean is not None}

    def find(self, image: Pixels, *, still: bool) -> list[Face]:
        return find_faces(self._models.faces, image, self._settings.min_size, still=still)

    def embed(self, image: Pixels, face: Detection) -> Vector:
        return unit(self._models.faces.embed(image, face))

    def similarities(self, vector: Vector) -> dict[str, float]:
        return {person: float(mean @ vector) for person, mean in self._templates.items()}

    def match(self, vector: Vector) -> Reading:
        ranked = self._ranked(vector)
        if ranked and not self._is_listed(ranked[0][0]):  # merged since the last refresh
            self.refresh()
            ranked = self._ranked(vector)
        if not ranked:
            return Reading(vector, Identity(reason="nobody is enrolled"), None, foreign=True)
        (closest, best), runner_up = ranked[0], ranked[1][1] if ranked[1:] else -math.inf
        # The odds are even at the threshold, and a close runner-up counts against them.
        spare = min(best - self.threshold, best - runner_up - self.margin)
        confidence = 0.5 + 0.5 * math.tanh(spare / (1.5 * self._models.faces.margin or 0.1))
        if spare >= 0 and self._permissions.hides(closest):
            # Still matched, or their face would be taken for a new person's, or for another's.
            return Reading(vector, Identity(reason=_NOBODY, withheld=True), None, foreign=False)
        if spare >= 0:
            return Reading(vector, Identity(closest, confidence, best), closest, foreign=False)
        torn = best >= self.threshold
        reason = "it is like two enrolled people" if torn else _NOBODY
        foreign = best < self.threshold - 2 * self.margin
        return Reading(vector, Identity(None, confidence, best, reason), closest, foreign)

    def identify(self, image: Pixels) -> Identity:
        faces = self.find(image, still=True)
        if not faces:
            return Identity(reason="there is no face")
        if faces[0].flaw:
            return Identity(reason=f"the nearest face is {faces[0].flaw}")
        self.refresh()
        return self.match(self.embed(image, faces[0].detection)).identity

    def has_face(self, person: str) -> bool:
        """Even if they have withdrawn."""
        return person in self._templates

    def mask_all_but(self, image: Pixels, *faces: Detection) -> Pixels:
        return masked(image, every_face(self._models.faces, image), faces)

    def crop(self, image: Pixels, face: Detection) -> bytes:
        image = self.mask_all_but(image, face)  # a crop may hold some of a neighbour's face
        return encode_jpeg(square(image, face.centre, _CROP_SPAN * face.size, _CROP_SIDE))

    def add(self, person: str, crops: Iterable[tuple[bytes, Vector]], *, asked: bool) -> None:
        """Only an enrolment that was `asked` for brings an erased person back."""
        with self._store.lock(person, even_if_erased=asked):
            self._permissions.admit_enrolment(person)
            for jpeg, vector in crops:
                name = f"faces/{hashlib.sha256(jpeg).hexdigest()[:16]}.jpg"
                self._store.put_blob(person, self._vector_name(name), vector_bytes(vector))
                self._store.put_blob(person, name, jpeg)
        self.refresh()

    def _ranked(self, vector: Vector) -> list[tuple[str, float]]:
        return sorted(self.similarities(vector).items(), key=lambda pair: -pair[1])

    def _is_listed(self, person: str) -> bool:
        return bool(crops_of(self._store, person))

    def _template(self, person: str, crops: list[str]) -> Vector | None:
        vectors = [vector for crop in crops if (vector := self._vector(person, crop)).size]
        if crops and not vectors:
            log.warning(
                "%s cannot be recognised: %s finds no face in their crops. Enrol them again.",
                person,
                self._models.faces.name,
            )
        return unit(np.mean(vectors, axis=0)) if vectors else None

    def _vector(self, person: str, crop: str) -> Vector:
        """Made now if this model has not seen the crop. Empty if it shows no face."""
        name = self._vector_name(crop)
        vector = as_vector(self._store.blob(person, name))
        if vector is not None and (not vector.size or abs(vector @ vector - 1) < 0.01):
            return vector
        vector = np.zeros(0, np.float32)
        try:
            image = read_picture(self._store.blob(person, crop) or b"", 1280)
        except InputError as error:
            log.warning("%s of %s is left out. %s", crop, person, error)
            return vector
        middle = image.shape[1] / 2, image.shape[0] / 2
        # Only the face in the middle is theirs: a crop may hold some of a neighbour's.
        for face in self.find(image, still=True):
            if math.dist(face.detection.centre, middle) < face.detection.size / 2:
                vector = self.embed(image, face.detection)
                break
        # A store that is read-only still recognises, and embeds again next time.
        with suppress(StoreError, ErasedError), self._store.lock(person):
            if self._store.blob(person, crop) is not None:
                self._store.put_blob(person, name, vector_bytes(vector))
        return vector

    def _vector_name(self, crop: str) -> str:
        model = re.sub(r"[^\w.-]", "_", self._models.faces.name)
        if crop.startswith(FOREIGN):  # what we add to another program's file goes in one of ours
            crop = f"faces/{hashlib.sha256(os.fsencode(crop)).hexdigest()[:16]}"
        return f"{crop}.{model}.npy"
