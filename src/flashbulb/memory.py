"""`SelectiveMemory`: the rooms below, wired together. It holds no rules of its own."""

import logging
import os
from collections.abc import Callable, Iterable
from contextlib import suppress
from datetime import datetime, timedelta
from types import TracebackType
from typing import Self

from flashbulb.capture.backlog import Backlog
from flashbulb.capture.events import Events
from flashbulb.capture.flow import Capture
from flashbulb.capture.keeper import Keeper
from flashbulb.capture.sampler import Sampler
from flashbulb.capture.senses import Senses
from flashbulb.config import Config, load_config, with_model_defaults
from flashbulb.errors import FlashbulbError, InputError, ModelError
from flashbulb.ids import person_id
from flashbulb.models.base import Captioner, Embedder, EmotionModel, FaceModel, SentenceEncoder
from flashbulb.models.choice import Models, prepare
from flashbulb.people.enrolment import Enrolment, Material
from flashbulb.people.gallery import Gallery
from flashbulb.people.roster import Roster
from flashbulb.pictures import ImageLike, read_picture
from flashbulb.recall.filters import Filters, as_question, check_bounds
from flashbulb.recall.search import Search
from flashbulb.records import (
    DEFAULT_SOURCE,
    Affect,
    Decision,
    Event,
    Frame,
    Identity,
    Profile,
    Recollection,
    Scene,
    Sighting,
)
from flashbulb.selection.base import Policy
from flashbulb.selection.policies import built_in_policy, useless_settings
from flashbulb.store.base import Store
from flashbulb.store.choice import open_store
from flashbulb.store.decisions import DecisionLog
from flashbulb.store.scenes import SceneReader
from flashbulb.text import tidy
from flashbulb.times import to_utc

log = logging.getLogger(__name__)


class SelectiveMemory:
    """Decides which moments to keep for each person, keeps them, and recalls them.

    It is safe to call from several threads. Models load on first use. In every method a time is
    a `datetime`, the present by default, and a naive one is read in the configured zone.

    Args:
        store: A folder. By default `FLASHBULB_STORE`, the setting, or the user's data folder.
        config: A settings file or a `Config`. The environment and these keywords override it.
        preset: `default`, `nadine` or `nadine-hybrid`.
        policy: `pad_arousal`, `intensity`, `vision`, or a `Policy` of your own.
        captions: False stores scenes with no caption. A later run with captions adds them.
        embedder: `siglip`, a checkpoint's name or folder, or an `Embedder` of your own.
        captioner: `smolvlm`, `moondream2`, `endpoint`, or a `Captioner` of your own.
        sentence_encoder: A `SentenceEncoder` of your own, in place of MiniLM.
        faces: `auto`, `sface`, `dlib`, `none`, or a `FaceModel` of your own.
        emotions: An `EmotionModel` of your own, in place of the built-in one.
        live: For a running camera. Vectors are made in the background, so that storing holds up
            no frame, and the first meeting of a named person waits for a face.
    """

    def __init__(
        self,
        store: str | os.PathLike[str] | Store | None = None,
        *,
        config: str | os.PathLike[str] | Config | None = None,
        preset: str | None = None,
        policy: str | Policy | None = None,
        captions: bool = True,
        embedder: str | Embedder | None = None,
        captioner: str | Captioner | None = None,
        sentence_encoder: SentenceEncoder | None = None,
        faces: str | FaceModel | None = None,
        emotions: EmotionModel | None = None,
        live: bool = False,
    ) -> None:
        captioner = captioner if captions else "none"
        choices = {
            "preset": preset,
            "selective_memory.policy": policy,
            "models.embedder": embedder,
            "models.captioner": captioner,
            "models.faces": faces,
        }
        names = {key: choice for key, choice in choices.items() if isinstance(choice, str)}
        config = load_config(config, names)
        self._models = models = Models(
            config, embedder, captioner, sentence_encoder, faces, emotions
        )
        self._config = config = with_model_defaults(config, models.defaults())
        self._rules = config.selective_memory
        self._zone = config.zone
        if policy is None or isinstance(policy, str):
            policy = built_in_policy(self._rules)
            for note in useless_settings(self._rules):
                log.warning("%s", note)
        self._store = store = open_store(config.store if store is None else store)
        self._scenes = scenes = SceneReader(store, self._zone)
        self._log = DecisionLog(store, scenes, int(config.limits.decision_log_mb * 1e6))
        self._events = Events()
        self._backlog = Backlog(store, scenes, models, self._events)
        self._search = Search(store, scenes, models, self._zone)
        self._gallery = Gallery(config, store, models)
        self._roster = Roster(config, store, scenes)
        keeper = Keeper(config, store, scenes, models, self._backlog, self._events, live=live)
        senses = Senses(config, models, self._gallery, keeper, self._search, live=live)
        self._capture = Capture(
            config,
            policy,
            keeper=keeper,
            senses=senses,
            sampler=Sampler(config, store, senses),
            roster=self._roster,
            log=self._log,
            events=self._events,
        )
        self._warm = self._closed = False

    @property
    def config(self) -> Config:
        """The settings in force, with the preset, the environment and the keywords applied."""
        return self._config

    @property
    def captions(self) -> bool:
        """Whether scenes get captions."""
        return self._models.captioner is not None

    def see(
        self,
        image: ImageLike,
        *,
        person: str | None = None,
        at: datetime | None = None,
        source: str = DEFAULT_SOURCE,
        bgr: bool = False,
        still: bool | None = None,
        suppress_storage: bool = False,
    ) -> Sighting:
        """Take in one frame: a path, bytes, a PIL image or an RGB array (`bgr` for OpenCV's).

        Without `person`, faces decide who it shows. In footage that takes several frames, and a
        `still` photo decides alone; by default the frames before it tell which this is. Each
        camera needs a `source` name of its own. A frame with `suppress_storage` is never stored.
        """
        person = None if person is None else person_id(person)
        pixels = read_picture(image, self._config.limits.image_side, bgr=bgr)
        self._start_writing()
        if at is None:
            self._warm_up(faces=person is None)
        return self._capture.see(
            Frame(pixels, to_utc(at, self._zone), str(source)), person, still, not suppress_storage
        )

    def feel(
        self,
        label: str,
        intensity: float,
        *,
        utterance: str | None = None,
        person: str | None = None,
        at: datetime | None = None,
        source: str = DEFAULT_SOURCE,
        arousal: float | None = None,
        user_label: str | None = None,
        user_intensity: float | None = None,
        suppress_storage: bool = False,
    ) -> Decision:
        """Take in one appraisal: the agent's emotion, with an intensity from 0 to 1.

        `at` is the moment that was appraised, and may be up to a minute ago. Without `person`,
        the affect belongs to whoever was active then. The `user_` pair is the person's own
        emotion. A turn with `suppress_storage` never stores.
        """
        delay = timedelta(seconds=(self._rules.appraisal_delay or 0) if at is None else 0)
        affect = Affect(
            label=tidy(label, "label") or "",
            intensity=intensity,
            at=to_utc(at, self._zone) - delay,
            person=None if person is None else person_id(person),
            utterance=tidy(utterance, "utterance"),
            arousal=arousal,
            user_label=tidy(user_label, "user_label"),
            user_intensity=user_intensity,
            suppress_storage=suppress_storage,
            source=str(source),
        )
        self._start_writing()
        return self._capture.feel(affect)

    def keep(
        self,
        person: str,
        image: ImageLike,
        *,
        utterance: str | None = None,
        description: str | None = None,
        at: datetime | None = None,
        bgr: bool = False,
    ) -> Scene:
        """Store a picture without asking a policy. A `description` stands in for the caption."""
        person = person_id(person)
        utterance, description = tidy(utterance, "utterance"), tidy(description, "description")
        pixels = read_picture(image, self._config.limits.image_side, bgr=bgr)
        frame = Frame(pixels, to_utc(at, self._zone))
        self._start_writing()
        return self._capture.keep(frame, person, utterance, description)

    def recall(
        self,
        person: str,
        question: str | ImageLike,
        *,
        limit: int = 3,
        now: datetime | None = None,
        since: datetime | None = None,
        until: datetime | None = None,
        emotion: str | None = None,
        scene_type: str | None = None,
        min_confidence: float | None = None,
    ) -> list[Recollection]:
        """That person's scenes that fit the question, best first. Empty when none does.

        A string is always words; a photo is a `Path`, bytes, a PIL image or an array. Times in the
        words are read against `now`. By default a scene must be likelier than there being none;
        `min_confidence` sets another bar, higher or lower.
        """
        person, asked = person_id(person), as_question(question, self._config.limits.image_side)
        filters = Filters.of(since, until, emotion, scene_type, self._zone)
        check_bounds(limit, min_confidence)
        now = to_utc(now, self._zone)
        if not self._rules.enabled:
            return []
        return self._search.ask(person, asked, now, filters, limit, min_confidence)

    def scenes(self, person: str) -> list[Scene]:
        """That person's scenes, oldest first."""
        return list(self._scenes.all(person_id(person)))

    def decisions(self, person: str) -> list[Decision]:
        """That person's decision log, kept and skipped, in the order made. Its size is bounded."""
        return self._log.read(person_id(person))

    def people(self) -> list[str]:
        """The ids of everyone in the store."""
        return self._store.people()

    def enrol(
        self,
        person: str,
        images: Material | Iterable[Material],
        *,
        name: str | None = None,
        force: bool = False,
    ) -> Profile:
        """Learn a face from a picture, a folder or a video file of them, or from a list of such.

        One with no usable face, or several of like size, is left out with a warning; if all are,
        that is an error. So is a face that belongs to someone else, unless `force` is set.
        """
        person, name = person_id(person), tidy(name, "name")
        self._check_open()
        first, *_ = Enrolment(self._config, self._gallery).enrol(person, images, force=force)
        if name:
            self._roster.rename(person, name)
        self._capture.enrolled(Frame(read_picture(first.picture), to_utc(None, self._zone)), person)
        return self._roster.profile(person)

    def identify(self, image: ImageLike, *, bgr: bool = False) -> Identity:
        """Whose the nearest face is. Its `person` is None for a stranger, or for no face."""
        return self._gallery.identify(read_picture(image, self._config.limits.image_side, bgr=bgr))

    def profile(self, person: str) -> Profile:
        """Their display name, and how many faces and scenes they have."""
        return self._roster.profile(person_id(person))

    def name_of(self, person: str) -> str:
        """Their display name, or their id if they have none."""
        return self._roster.name_of(person_id(person))

    def active_person(
        self, *, at: datetime | None = None, source: str = DEFAULT_SOURCE
    ) -> str | None:
        """Who was active at that source, up to a minute ago. None unless that is certain."""
        return self._capture.active(to_utc(at, self._zone), str(source))

    def rename(self, person: str, name: str) -> None:
        """Change the display name. An id never changes."""
        if not (given := tidy(name, "name")):
            raise InputError("The name is empty. Give one, or the id to go back to that.")
        self._check_open()
        self._roster.rename(person_id(person), given)

    def move_scene(self, person: str, scene_id: str, to: str) -> Scene:
        """File one scene under another person."""
        self._check_open()
        return self._roster.move_scene(person_id(person), scene_id, person_id(to))

    def merge(self, person: str, into: str) -> None:
        """Give all scenes, faces and decisions of `person` to `into`, and remove the first id."""
        self._check_open()
        self._capture.end()  # or a camera that has them in view would bring the id back
        self._roster.merge(person_id(person), person_id(into))

    def subscribe(self, callback: Callable[[Event], object]) -> Callable[[], None]:
        """Hear of decisions, stored and captioned scenes, arrivals and departures, in order.

        The callback may be called on a background thread, and should be quick. What it raises is
        logged. Call the returned function to unsubscribe.
        """
        return self._events.subscribe(callback)

    def prepare(self, *, faces: bool = False) -> None:
        """Fetch and check the models now, so that a missing one fails here and not mid-run."""
        if faces:
            prepare(self._models.faces)
        if self._rules.enabled:
            self._models.prepare()
            self._warm = True

    def finish(self, progress: Callable[[int, int], object] | None = None) -> None:
        """End a recording: settle pending affect, and wait for the captions.

        `progress` hears how many scenes are done, and of how many. The memory stays usable.
        """
        if self._events.inside_callback:
            raise FlashbulbError("A subscriber cannot wait for captions. Use close(wait=False).")
        self._capture.end()
        self._backlog.finish(progress)

    def close(self, *, wait: bool = True) -> None:
        """`finish`, and stop. With `wait=False`, missing captions are left for the next run."""
        try:
            if wait:
                self.finish()
            else:
                self._capture.end()
        finally:
            self._closed = True
            self._backlog.stop()

    def __enter__(self) -> Self:
        return self

    def __exit__(
        self,
        kind: type[BaseException] | None,
        error: BaseException | None,
        traceback: TracebackType | None,
    ) -> None:
        self.close(wait=not isinstance(error, KeyboardInterrupt | SystemExit))

    def _check_open(self) -> None:
        if self._closed:
            raise FlashbulbError("This memory is closed. Open a new SelectiveMemory to store more.")

    def _start_writing(self) -> None:
        self._check_open()
        if self._rules.enabled:
            self._backlog.resume()

    def _warm_up(self, faces: bool) -> None:
        """Load before reading the clock, or a first download would part a frame from its affect."""
        if faces:
            with suppress(ModelError):  # said where it matters
                _ = self._models.faces
        if self._rules.enabled and not self._warm:
            embedder, self._warm = self._models.embedder, True
            try:
                prepare(embedder)
            except ModelError as error:
                log.warning("%s", error)
