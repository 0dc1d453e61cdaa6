"""`SelectiveMemory`, with its calls for seeing, feeling, keeping and recalling."""

import inspect
import logging
import os
import time
from collections import Counter
from collections.abc import Callable, Iterable
from contextlib import suppress
from dataclasses import replace
from datetime import date, datetime
from types import TracebackType
from typing import Any, Self

from flashbulb import cores
from flashbulb.capture.moment import Moment, Picture
from flashbulb.capture.photos import turn_with_photos
from flashbulb.config import Config, load_config, with_model_defaults
from flashbulb.config.callables import by_position
from flashbulb.errors import (
    ConfigError,
    FlashbulbError,
    InputError,
    ModelError,
    ModelUnavailableError,
)
from flashbulb.ids import person_id
from flashbulb.limits import TEXT_CHARACTERS
from flashbulb.memory.components import Components
from flashbulb.memory.hearing import HearingCalls
from flashbulb.memory.household import household_of
from flashbulb.memory.people import PeopleCalls
from flashbulb.memory.privacy import PrivacyCalls
from flashbulb.models.base import (
    Captioner,
    Embedder,
    EmotionModel,
    FaceModel,
    Recogniser,
    SentenceEncoder,
    VoiceDetector,
)
from flashbulb.models.choice import Models, prepare
from flashbulb.pictures import ImageLike, is_picture, read_picture
from flashbulb.recall.brief import brief, plans
from flashbulb.recall.filters import Filters, as_question, check_bounds
from flashbulb.records import (
    AGENT,
    DEFAULT_SOURCE,
    Affect,
    Brief,
    Day,
    Decision,
    Event,
    Frame,
    Kind,
    Plan,
    Recollection,
    Scene,
    Sighting,
    Status,
)
from flashbulb.selection.advice import useless_settings
from flashbulb.selection.base import EVERY_KIND, Policy, checked_policy, judges, reads
from flashbulb.store.base import Store
from flashbulb.store.choice import open_store
from flashbulb.store.lookup import no_such_scene
from flashbulb.text import tidy
from flashbulb.times import before, to_utc

log = logging.getLogger(__name__)


class SelectiveMemory(HearingCalls, PeopleCalls, PrivacyCalls):
    """Decides which moments to keep for each person, keeps them, and recalls them.

    It is safe to call from several threads. Models load on first use. In every method a time is
    a `datetime`, the present by default, and a naive one is read in the configured zone.

    Args:
        store: A folder, a `postgresql://` URL, or a `Store` of your own. By default
            `FLASHBULB_STORE`, the setting, or the user's data folder.
        config: A settings file or a `Config`; by default `FLASHBULB_CONFIG`. The environment and
            these keywords override it.
        preset: `default`, `companion`, `nadine` or `nadine-hybrid`.
        policy: `pad_arousal`, `intensity`, `vision`, `adaptive`, `timer`, `random`, or a `Policy`.
        captions: False stores scenes with no caption. A later run with captions adds them.
        embedder: `siglip`, a checkpoint's name or folder, or an `Embedder` of your own.
        captioner: `smolvlm`, `moondream2`, `endpoint`, or a `Captioner` of your own.
        sentence_encoder: `minilm`, `multilingual`, or a `SentenceEncoder` of your own.
        faces: `auto`, `sface`, `dlib`, `none`, or a `FaceModel` of your own.
        emotions: An `EmotionModel` of your own, in place of the built-in one.
        recogniser: A `Recogniser` of your own, which turns speech into words.
        voice_detector: A `VoiceDetector` of your own, which tells speech from other sound.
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
        sentence_encoder: str | SentenceEncoder | None = None,
        faces: str | FaceModel | None = None,
        emotions: EmotionModel | None = None,
        recogniser: Recogniser | None = None,
        voice_detector: VoiceDetector | None = None,
        live: bool = False,
    ) -> None:
        captioner = captioner if captions else "none"
        choices = {
            "preset": preset,
            "selective_memory.policy": policy,
            "models.embedder": embedder,
            "models.captioner": captioner,
            "models.sentences": sentence_encoder,
            "models.faces": faces,
        }
        names = {key: choice for key, choice in choices.items() if isinstance(choice, str)}
        config = load_config(config, names)
        if config.threads:
            cores.limit(config.threads)
        models = self._models(
            config,
            embedder,
            captioner,
            sentence_encoder,
            faces,
            emotions,
            recogniser,
            voice_detector,
        )
        config = with_model_defaults(config, models.defaults())
        self._rules = config.selective_memory
        if policy is None or isinstance(policy, str):
            policy = None
            for note in useless_settings(self._rules):
                log.warning("%s", note)
        else:
            policy = checked_policy(policy)
            by_policy = judges(policy, "frame") and reads(policy, "expression")
            models.reads_expressions = by_policy or config.emotion_sampler.enabled
        opened = open_store(config.store if store is None else store)
        try:
            self._parts = Components(config, opened, models, policy, live=live)
        except BaseException:
            opened.close()
            raise
        self._warm = False

    @property
    def config(self) -> Config:
        """The settings in force, with the preset, the environment and the keywords applied."""
        return self._parts.config

    @property
    def captions(self) -> bool:
        """Whether scenes get captions."""
        return self._parts.models.captioner is not None

    @property
    def store(self) -> Store:
        """Where the scenes lie. It knows none of the rules, so write through the memory."""
        return self._parts.store

    @property
    def sentence_encoder(self) -> SentenceEncoder:
        return self._parts.models.sentence_encoder

    def status(self) -> Status:
        """How this process is doing."""
        parts, then = self._parts, self._parts.pipeline.turn_at
        return Status(parts.trouble(), len(parts.backlog), then and time.monotonic() - then)

    def policies(self, person: str | None = None) -> dict[Kind, str | None]:
        """The name of the policy that judges each kind of moment: theirs, or by default."""
        condition = None if person is None else self.terms(person).condition
        chosen = {kind: self._parts.selector.policy(condition, kind) for kind in EVERY_KIND}
        return {kind: one.name if judges(one, kind) else None for kind, one in chosen.items()}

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
        pixels = read_picture(image, self._parts.config.limits.image_side, bgr=bgr)
        self._parts.start_writing()
        if at is None:
            self._warm_up(faces=person is None)
        frame = Frame(pixels, to_utc(at, self._parts.zone), str(source))
        with self._parts.store.hurried():
            return self._parts.intake.see(frame, person, still, not suppress_storage)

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
        delay: float | None = None,
        until: datetime | None = None,
    ) -> Decision:
        """Take in one appraisal: the agent's emotion, with an intensity from 0 to 1.

        `at` is the moment that was appraised, and may be up to a minute ago. Without `person`,
        the affect belongs to whoever was active then. The `user_` pair is the person's own
        emotion. A turn with `suppress_storage` never stores. If `at` is only when the appraisal
        arrived, `delay` says about how many seconds earlier the moment was.
        `until` is as in `hear`.
        """
        if delay is None:
            delay = (self._rules.appraisal_delay or 0) if at is None else 0
        affect = Affect(
            label=tidy(label, "label") or "",
            intensity=intensity,
            at=before(to_utc(at, self._parts.zone), delay),
            person=None if person is None else person_id(person),
            utterance=tidy(utterance, "utterance"),
            arousal=arousal,
            user_label=tidy(user_label, "user_label"),
            user_intensity=user_intensity,
            suppress_storage=suppress_storage,
            source=str(source),
        )
        self._parts.start_writing()
        turn = Moment.felt(affect, estimated=bool(delay))
        return self._parts.pipeline.turn(replace(turn, until=self._time(until)))

    def hear(
        self,
        utterance: str,
        *,
        images: Iterable[ImageLike] = (),
        previous: str | None = None,
        person: str | None = None,
        at: datetime | None = None,
        source: str = DEFAULT_SOURCE,
        last_turn: datetime | None = None,
        until: datetime | None = None,
    ) -> Decision:
        """`feel`, for callers who have words and no emotion system. `at` is when they were said.

        Unless a policy is named, `adaptive` judges them by how much they disclose. Words that are
        kept are stored at once, with no picture if there is no frame of that person. If you do
        not pass on every turn, `last_turn` is the time that "Forget what I just said" means.
        If they may have several chats at once, `previous` is what they said before in this one.
        `until` is when they stopped speaking: a refusal keeps out the pictures up to then.
        `images` are photos that were sent with the words, or in place of them.
        """
        given: Iterable[Any] = [images] if is_picture(images) else images
        photos = [read_picture(one, self._parts.config.limits.image_side) for one in given]
        turn = replace(
            self._turn(utterance, None, person, at, source, bool(photos)),
            previous=tidy(previous and previous[:TEXT_CHARACTERS], "previous utterance"),
            last_turn=self._time(last_turn),
            until=self._time(until),
        )
        if pictures := [Picture(Frame(pixels, turn.at, turn.source)) for pixels in photos]:
            return turn_with_photos(self._parts.pipeline, turn, pictures)
        return self._parts.pipeline.turn(turn)

    def say(
        self,
        text: str,
        *,
        person: str | None = None,
        at: datetime | None = None,
        source: str = DEFAULT_SOURCE,
    ) -> Decision:
        """Take in what the agent said to that person, or to whoever is there.

        Outside the preset `companion`, it is stored only beside a turn of theirs that is kept.
        """
        return self._parts.pipeline.turn(self._turn(text, AGENT, person, at, source))

    def keep(
        self,
        person: str,
        image: ImageLike | None = None,
        *,
        utterance: str | None = None,
        speaker: str | None = None,
        description: str | None = None,
        at: datetime | None = None,
        bgr: bool = False,
    ) -> Scene:
        """Store a picture, words, or both, without asking a policy.

        The `speaker` is `"agent"` or a third party's name, if it was not the person. A
        `description` stands in for the caption.
        """
        person, speaker = person_id(person), tidy(speaker, "speaker")
        utterance, description = tidy(utterance, "utterance"), tidy(description, "description")
        if not utterance and (image is None or speaker):
            lacks = "There is neither a picture nor" if image is None else "The speaker has no"
            raise InputError(f"{lacks} words to keep. Pass an `utterance`.")
        speaker = AGENT if speaker and speaker.casefold() == AGENT else speaker
        when, picture = to_utc(at, self._parts.zone), None
        if image is not None:
            pixels = read_picture(image, self._parts.config.limits.image_side, bgr=bgr)
            picture = Picture(Frame(pixels, when))
        self._parts.start_writing()
        moment = Moment(person, when, words=utterance, speaker=speaker, picture=picture)
        return self._parts.pipeline.keep(moment, description)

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
        bgr: bool = False,
    ) -> list[Recollection]:
        """That person's scenes that fit the question, best first. Empty when none does.

        A string is always words; a photo is a `Path`, bytes, a PIL image or an array. Times in the
        words are read against `now`. By default a scene needs a confidence of 0.3;
        `min_confidence` sets another bar, higher or lower.
        """
        person = person_id(person)
        asked = as_question(question, self.config.limits.image_side, bgr=bgr)
        filters = Filters.of(since, until, emotion, scene_type, self._parts.zone)
        check_bounds(limit, min_confidence)
        now = to_utc(now, self._parts.zone)
        hits = []
        if self._rules.enabled and not self._parts.permissions.recall_bar(person):
            home = household_of(self._parts, person)
            # This very turn may be stored already, and is no memory.
            words = asked if isinstance(asked, str) else None
            own = self._parts.places.turns.scene_of(Moment(person, now, words=words))
            most = limit + bool(own)
            hits = self._parts.search.ask(person, asked, now, filters, most, min_confidence, home)
            hits = [hit for hit in hits if hit.scene.id != own][:limit]
        self._parts.recalls.add(person, asked, now, [(h.scene, h.confidence) for h in hits])
        return hits

    def brief(
        self,
        person: str,
        words: str | None = None,
        *,
        now: datetime | None = None,
        max_tokens: int = 600,
    ) -> Brief:
        """What a language model should know to answer their `words`, ready for its prompt.

        It holds the scenes that fit, standing facts that bear on the words, and what is coming up.
        For a greeting or no words, it says when they last met and what to follow up. Tokens are
        counted as three bytes each, which is on the safe side for common models.
        """
        parts, person, words = self._parts, person_id(person), tidy(words, "words")
        if not isinstance(max_tokens, int) or isinstance(max_tokens, bool) or max_tokens < 1:
            raise InputError(f"max_tokens is {max_tokens!r}. Give a whole number, 1 or more.")
        now, found = to_utc(now, parts.zone), Brief()
        if self._rules.enabled and not parts.permissions.recall_bar(person):
            found = brief(parts.search, person, words, now, household_of(parts, person), max_tokens)
        sure = {hit.scene: hit.confidence for hit in found.hits}
        parts.recalls.add(person, words, now, [(scene, sure.get(scene)) for scene in found.scenes])
        return found

    def plans(self, person: str, *, now: datetime | None = None) -> list[Plan]:
        """What they have said is coming up within a year, the soonest first."""
        parts, person = self._parts, person_id(person)
        if self.why_not_recalled(person):
            return []
        return plans(parts.search, person, to_utc(now, parts.zone), household_of(parts, person))

    def scenes(
        self,
        person: str,
        *,
        since: datetime | None = None,
        until: datetime | None = None,
        or_spooled: bool = False,
    ) -> list[Scene]:
        """That person's scenes, oldest first: all, or those of a time with both ends included.

        With `or_spooled`, a database that is away is no error: those that wait for it are given.
        """
        listing = self._parts.failover.scenes if or_spooled else self._parts.scenes.between
        return list(listing(person_id(person), self._time(since), self._time(until)))

    def days(self, person: str) -> list[Day]:
        """The dates on which they have scenes, oldest first."""
        scenes, pictures = Counter[str](), Counter[str]()
        for summary in self._parts.scenes.catalogue(person_id(person)).values():
            for day, counts in summary.dates.items():
                scenes[day] += counts[0]
                pictures[day] += counts[1]
        return [Day(date.fromisoformat(day), scenes[day], pictures[day]) for day in sorted(scenes)]

    def scene(self, person: str, scene_id: str) -> Scene:
        """One scene as it is now, or a `NotFoundError`."""
        if scene := self._parts.scenes.one(person_id(person), scene_id):
            return scene
        raise no_such_scene(person, scene_id)

    def decisions(self, person: str) -> list[Decision]:
        """That person's decision log, kept and skipped, in the order made. Its size is bounded."""
        return self._parts.decisions.read(person_id(person))

    def subscribe(self, callback: Callable[[Event], object]) -> Callable[[], None]:
        """Hear of decisions, stored and captioned scenes, arrivals and departures, in order.

        The callback may be called on a background thread, and should be quick. What it raises is
        logged. Call the returned function to unsubscribe.
        """
        if inspect.iscoroutinefunction(callback):
            raise ConfigError(
                "A subscriber is called on any thread, and is never awaited. Pass a plain "
                "function, which can hand the event on with loop.call_soon_threadsafe."
            )
        return self._parts.events.subscribe(by_position(callback, "subscriber", "event"))

    def prepare(
        self,
        *,
        faces: bool = False,
        pictures: bool = True,
        speech: bool = False,
        recall: bool = False,
    ) -> None:
        """Fetch and check the models now, so that a missing one fails here and not mid-run.

        A program that has only words passes `pictures=False`, one that listens `speech=True`, and
        one whose first question must be quick `recall=True`.
        A captioner that cannot load is only a warning: scenes are then stored without captions.
        """
        if faces or (pictures and self.config.privacy.masks):
            prepare(self._parts.models.faces)
        if self._rules.enabled and pictures:
            self._parts.models.prepare()
            self._warm = True
        if self._rules.enabled and (self._rules.policy == "adaptive" or speech or not pictures):
            self._parts.signals.prepare()
        if self._rules.enabled and recall:
            with self._parts.models.optional("reader"):
                prepare(self._parts.models.reader)
        if self._rules.enabled and speech:
            prepare(self._parts.models.voice_detector)
            prepare(self._parts.models.recogniser)

    def start(self) -> None:
        """Begin the background work now: missing captions, and retention. Any write does so too."""
        self._parts.start_writing()

    def captioned(self, scene: Scene) -> Scene:
        """The scene with its caption, which is made now if its picture lacks one."""
        return self._parts.backlog.caption_now(scene)

    def work(self, lease: float = 120.0) -> bool:
        """As a worker: make what one of anyone's scenes lacks. False if none lacks anything.

        After `lease` seconds, the job is given to another.
        """
        if failure := self._parts.models.captioner_failure:  # it would take jobs and do none
            raise ModelUnavailableError(failure)
        return self._parts.backlog.take_one(lease)

    def end(self, source: str) -> list[Decision]:
        """No more frames will come from that camera: settle what waits, and let its frames go."""
        with self._parts.events.delivered():
            return self._parts.pipeline.end(self._parts.places.take(str(source)))

    def finish(self, progress: Callable[[int, int], object] | None = None) -> None:
        """End a recording: settle pending affect, and wait for the captions.

        `progress` hears how many scenes are done, and of how many. The memory stays usable.
        """
        if self._parts.events.inside_callback:
            raise FlashbulbError("A subscriber cannot wait for captions. Use close(wait=False).")
        progress = progress and by_position(progress, "progress callback", "done", "total")
        self._end_streams(list(self._parts.streams))
        self._parts.finish()
        self._parts.deliver()
        self._parts.backlog.finish(progress)
        self._parts.retention.finish()

    def close(self, *, wait: bool = True) -> None:
        """`finish`, and stop. With `wait=False`, missing captions are left for the next run."""
        try:
            if wait:
                self.finish()
            else:
                self._parts.finish()
        finally:
            self._parts.stop()

    def __enter__(self) -> Self:
        return self

    def __exit__(
        self,
        kind: type[BaseException] | None,
        error: BaseException | None,
        traceback: TracebackType | None,
    ) -> None:
        self.close(wait=not isinstance(error, KeyboardInterrupt | SystemExit))

    def _turn(
        self,
        text: str,
        speaker: str | None,
        person: str | None,
        at: datetime | None,
        source: str,
        has_photos: bool = False,
    ) -> Moment:
        if not ((words := tidy(text, "utterance")) or has_photos):
            raise InputError(f"The utterance is empty. Pass what the {speaker or 'person'} said.")
        person = None if person is None else person_id(person)
        turn = Moment(person, to_utc(at, self._parts.zone), str(source), words, speaker=speaker)
        self._parts.start_writing()
        return turn

    def _models(self, config: Config, *given: Any) -> Models:
        """The memories of a comparison share theirs."""
        return Models(config, *given)

    def _time(self, at: datetime | None) -> datetime | None:
        return at and to_utc(at, self._parts.zone)

    def _warm_up(self, faces: bool) -> None:
        """Load before reading the clock, or a first download would part a frame from its affect."""
        if faces:
            with suppress(ModelError):  # said where it matters
                _ = self._parts.models.faces
        if self._rules.enabled and not self._warm:
            embedder, self._warm = self._parts.models.embedder, True
            try:
                prepare(embedder)
            except ModelError as error:
                log.warning("%s", error)
