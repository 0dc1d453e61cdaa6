"""What the models make of a moment, for a policy to judge. No lock of a timeline is needed."""

import logging
import threading
from collections.abc import Sequence
from dataclasses import dataclass
from weakref import WeakKeyDictionary

import numpy as np
from numpy.typing import ArrayLike

from flashbulb.capture.moment import Moment, Picture
from flashbulb.capture.timeline import Camera
from flashbulb.capture.writer import SceneWriter
from flashbulb.config import Rules
from flashbulb.errors import ModelError
from flashbulb.models.choice import Models
from flashbulb.people.faces import expression_crop
from flashbulb.people.gallery import Gallery
from flashbulb.recall.search import Search
from flashbulb.records import EXPRESSIONS, Scene
from flashbulb.selection.affect import scored_pair
from flashbulb.selection.base import Policy, Signals, reads
from flashbulb.selection.commands import Command, command_in
from flashbulb.selection.disclosure import Disclosure
from flashbulb.selection.reading import Reader, Reading
from flashbulb.stems import stems
from flashbulb.store.failover import Failover
from flashbulb.text import first_line

log = logging.getLogger(__name__)

_VECTORS_HELD = 128
_COMPARED = 300  # of the person's latest scenes


@dataclass(eq=False)
class SignalReader:
    rules: Rules
    models: Models
    gallery: Gallery
    search: Search
    writer: SceneWriter
    store: Failover

    def __post_init__(self) -> None:
        self._reader = Reader(self.models.sentence_encoder.name, self._encode)
        self._vectors: dict[int, ArrayLike] = {}
        self._warned: set[str] = set()
        self._lock = threading.Lock()
        self._disclosure: Disclosure | None = None
        # Weak, so that no word of an erased scene stays here.
        self._stems: WeakKeyDictionary[Scene, frozenset[str]] = WeakKeyDictionary()

    def prepare(self) -> Disclosure:
        with self._lock:
            if self._disclosure is None:
                self._disclosure = Disclosure(self._encode)
                self.command("Remember this.")  # loads its model, or warns and goes without
            return self._disclosure

    def of(
        self,
        moment: Moment,
        policy: Policy,
        camera: Camera | None = None,
        *,
        disclosure: float | None = None,
    ) -> Signals:
        """Only those that the policy reads. A frame comes with its `camera`."""
        person, picture = moment.person, moment.picture
        expression = novelty = None
        if (
            disclosure is None
            and moment.words
            and not moment.speaker
            and reads(policy, "disclosure")
        ):
            disclosure = self._disclosed(moment, moment.words)
        if moment.kind == "frame" and person and picture and camera:
            if reads(policy, "expression"):
                expression = self.expression(person, picture)
            # A blurred or blank frame is far from every scene, and shows nothing new.
            if reads(policy, "novelty") and not (self.rules.guards and picture.quality.flaw):
                novelty = self.novelty(person, picture, camera)
        return Signals(
            *scored_pair(moment.affect, self.rules),
            moment.words,
            has_scenes=self.has_scenes(moment),
            expression=expression,
            novelty=novelty,
            disclosure=disclosure,
            kind=moment.kind,
            at=moment.at,
        )

    def has_scenes(self, moment: Moment) -> bool:
        """In a replay, Nadine's first check must find the store as it was then."""
        person, picture = moment.person, moment.picture
        by_check = self.rules.first_meeting == "check"
        if by_check and person and picture and self.store.met_at(person, picture.at):
            return False
        return person is None or self.store.has_scenes(person)

    def reading(self, words: str) -> Reading:
        try:
            return self._reader.read(words)
        except ModelError as error:  # a turn with an affect needs no model, and must not be lost
            self.warn_once("Turns are told apart by their wording alone", error)
            return Reader(None, self._encode).read(words)

    def command(self, words: str) -> Command | None:
        try:
            return command_in(words, self.models.command_reader)
        except ModelError as error:
            self.warn_once("Only the plainest spoken commands are obeyed", error)
            return command_in(words, None)

    def expression(self, person: str, picture: Picture) -> dict[str, float] | None:
        """The model's eight probabilities. None if their face cannot be read."""
        faces = [face for face in picture.faces if face.person == person]
        try:
            if not picture.faces:  # named by the caller, so the nearest face is theirs
                faces = self.gallery.find(picture.pixels, still=True)
            if not faces or faces[0].flaw:
                return None
            crop = expression_crop(picture.pixels, faces[0].detection)
            shares = np.asarray(self.models.emotions.probabilities(crop), np.float64).ravel()
            if len(shares) != 8 or not (shares.min() >= 0 and abs(shares.sum() - 1) < 0.02):
                raise ModelError("The emotion model must give 8 probabilities that sum to 1.")
        except Exception as error:  # whatever a back end raises, the other signals still count
            self.warn_once("Expressions are not read", error)
            return None
        return dict(zip(EXPRESSIONS, shares.tolist(), strict=True))

    def novelty(self, person: str, picture: Picture, camera: Camera) -> float | None:
        """The least 1 - cosine to that person's scenes. None for a black picture."""
        if picture.quality.flaw == "dark":
            return None
        # The same view is not embedded again. A scene that is stored gets its own vector.
        last = camera.measured
        earlier = last.picture if last and last.person == person else None
        if earlier and picture.quality.same_view(earlier.quality):
            picture = earlier
        camera.measured = Moment.seen(person, picture)
        try:
            return self.search.novelty(person, self.writer.vector(person, picture))
        except Exception as error:  # likewise
            self.warn_once("Novelty is not measured", error)
            return None

    def warn_once(self, consequence: str, error: Exception) -> None:
        if consequence not in self._warned:
            self._warned.add(consequence)
            log.warning("%s: %s.", consequence, first_line(error, 900))

    def _encode(self, sentences: Sequence[str]) -> ArrayLike:
        """Several rules read each sentence of a turn. They are held by hash, and not as words."""
        if len(self._vectors) > _VECTORS_HELD:
            self._vectors = {}
        held = self._vectors
        if new := [one for one in dict.fromkeys(sentences) if hash(one) not in held]:
            rows = np.reshape(self.models.sentence_encoder.encode(new), (len(new), -1))
            held.update(zip(map(hash, new), rows, strict=True))
        return np.array([held[hash(one)] for one in sentences])

    def _disclosed(self, turn: Moment, words: str) -> float:
        """What is new is judged by their stored scenes alone."""
        earlier = self.store.last(turn.person, _COMPARED, turn.at) if turn.person else ()
        kept = [self._stems_of(s) for s in earlier if s.utterance and not s.speaker]
        return round(self.prepare().of(words, set(stems(words)), kept), 5)

    def _stems_of(self, scene: Scene) -> frozenset[str]:
        if (found := self._stems.get(scene)) is None:
            found = self._stems[scene] = frozenset(stems(scene.utterance))
        return found
