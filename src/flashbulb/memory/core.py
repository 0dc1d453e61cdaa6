"""`SelectiveMemory`: each call checks its arguments, and hands them to one of its parts."""

import inspect
import logging
import os
import time
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from dataclasses import replace
from datetime import UTC, date, datetime, timedelta
from pathlib import Path
from types import TracebackType
from typing import IO, Any, Self

from flashbulb import cores
from flashbulb.capture.hearing.ears import Ears, Utterance
from flashbulb.capture.hearing.listener import Listener
from flashbulb.capture.moment import Moment, Picture
from flashbulb.capture.photos import turn_with_photos
from flashbulb.capture.snapshots import snapshot
from flashbulb.config import Config, load_config, with_model_defaults
from flashbulb.config.callables import by_position
from flashbulb.errors import (
    ConfigError,
    FlashbulbError,
    InputError,
    ModelError,
    ModelUnavailableError,
)
from flashbulb.ids import person_id, scene_ids
from flashbulb.limits import TEXT_CHARACTERS
from flashbulb.memory.components import Components
from flashbulb.memory.household import household_of, visits_of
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
from flashbulb.people.enrolment import Enrolment, LeftOut, Material
from flashbulb.pictures import ImageLike, is_picture, read_picture
from flashbulb.privacy.archive import Importer
from flashbulb.privacy.permissions import MEMORY_OFF
from flashbulb.recall.brief import brief, plans
from flashbulb.recall.filters import Filters, as_question, check_bounds
from flashbulb.records import (
    AGENT,
    DEFAULT_SOURCE,
    RATE,
    Affect,
    Brief,
    Consent,
    Day,
    Decision,
    Dropped,
    Event,
    Frame,
    Identity,
    Kind,
    Pixels,
    Plan,
    Profile,
    Receipt,
    Recollection,
    Scene,
    Screening,
    Sighting,
    Status,
    Terms,
    Transfer,
    Visit,
)
from flashbulb.selection.advice import useless_settings
from flashbulb.selection.base import EVERY_KIND, Policy, checked_policy, judges, reads
from flashbulb.sources.sound import Resampler, SoundFile, SoundLike
from flashbulb.store.base import Store
from flashbulb.store.choice import open_store
from flashbulb.store.lookup import no_such_scene, pinned, require
from flashbulb.text import counted, tidy
from flashbulb.times import before, span, to_utc

log = logging.getLogger(__name__)

_MOST_STREAMS = 64


class SelectiveMemory:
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
        person = _whom(person)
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
            person=_whom(person),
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

    def listen(
        self,
        audio: SoundLike,
        *,
        person: str | None = None,
        at: datetime | None = None,
        source: str = DEFAULT_SOURCE,
        rate: int = RATE,
        last: bool = False,
    ) -> list[Decision]:
        """Take in a sound file, as a path or bytes, or an array of samples as they come.

        It gives a decision for each utterance that has ended. With samples, one that is under way
        goes on in the next call, unless this is the `last`. `at` is when the sound began; by
        default it has just ended. Without `person`, the camera of that place tells who spoke.
        """
        person, source = _whom(person), str(source)
        start = None if at is None else to_utc(at, self._parts.zone)
        if isinstance(audio, str | bytes | os.PathLike):
            file = SoundFile(audio)
            self._parts.start_writing()
            return list(_play(self._parts.ears(person, source), file, start))
        self._parts.start_writing()
        ears, resampler = self._stream(person, source)
        with ears.lock:
            samples = resampler.of_array(audio, rate)
            began = start or datetime.now(UTC) - timedelta(seconds=len(samples) / RATE)
            ended = ears.catch(samples, began, timed=start is not None)
            return _written(ears, [*ended, *(ears.flush() if last else ())])

    def listener(self, *, person: str | None = None, source: str = DEFAULT_SOURCE) -> Listener:
        """`listen` in the background, for a `with` block. Its `put` never waits for a model."""
        self._parts.start_writing()
        person = _whom(person)
        return Listener(self._parts.ears(person, str(source)), self._parts.zone)

    def people(self) -> list[str]:
        """The ids of everyone in the store."""
        return self._parts.store.people()

    def enrol(
        self,
        person: str,
        images: Material | Iterable[Material],
        *,
        name: str | None = None,
        force: bool = False,
        bgr: bool = False,
        left_out: LeftOut | None = None,
    ) -> Profile:
        """Learn a face from a picture, a folder or a video file of them, or from a list of such.

        One with no usable face, or several of like size, is left out with a warning; if all are,
        that is an error. So is a face that belongs to someone else, and one that is unlike their
        others is left out, unless `force` is set. `left_out` hears the name and the error of each.
        """
        parts, person, name = self._parts, person_id(person), tidy(name, "name")
        parts.check_open()
        parts.permissions.check_enrolment(person)
        first, *_ = Enrolment(parts.config, parts.gallery, bgr=bgr).enrol(
            person, images, force=force, left_out=left_out
        )
        if name:
            parts.roster.rename(person, name)
        parts.intake.enrolled(Frame(read_picture(first.picture), to_utc(None, parts.zone)), person)
        return self.profile(person)

    def identify(self, image: ImageLike, *, bgr: bool = False) -> Identity:
        """Whose the nearest face is. Its `person` is None for a stranger, or for no face."""
        pixels = read_picture(image, self._parts.config.limits.image_side, bgr=bgr)
        return self._parts.gallery.identify(pixels)

    def profile(self, person: str) -> Profile:
        """Their display name, consent and condition, and how many faces and scenes they have."""
        profile = self._parts.roster.profile(person_id(person))
        terms = self._parts.permissions.terms(profile.id)
        return replace(profile, consent=terms.consent, condition=terms.condition)

    def name_of(self, person: str) -> str:
        """Their display name, or their id if they have none."""
        return self._parts.roster.name_of(person_id(person))

    def active_person(
        self, *, at: datetime | None = None, source: str = DEFAULT_SOURCE
    ) -> str | None:
        """Whose a turn from that source would be, up to a minute ago. None unless it is certain."""
        return self._parts.pipeline.person_at(to_utc(at, self._parts.zone), str(source))

    def visits(
        self,
        person: str | None = None,
        *,
        since: datetime | None = None,
        until: datetime | None = None,
    ) -> list[Visit]:
        """Who was seen, where, and from when to when: one person's or everyone's, oldest first.

        They are recorded under the preset `companion`, and are withheld as recall is.
        """
        period = span(since, until, self._parts.zone)
        found = visits_of(self._parts, self.people() if person is None else [person_id(person)])
        return [v for v in found if period is None or (v.start <= period[1] and v.end >= period[0])]

    def rename(self, person: str, name: str) -> None:
        """Change the display name. An id never changes."""
        if not (given := tidy(name, "name")):
            raise InputError("The name is empty. Give one, or the id to go back to that.")
        self._parts.check_open()
        self._parts.roster.rename(person_id(person), given)

    def move_scene(self, person: str, scene_id: str, to: str) -> Scene:
        """File one scene under another person."""
        person, to = person_id(person), person_id(to)
        self._parts.check_open()
        self._parts.permissions.check_transfer(person, to)
        moved = self._parts.roster.move_scene(person, scene_id, to)
        self._parts.pipeline.review(person)
        return moved

    def merge(self, person: str, into: str) -> None:
        """Give all scenes, faces and logs of `person` to `into`, and remove the first id."""
        person, into = person_id(person), person_id(into)
        self._parts.check_open()
        self._parts.permissions.check_transfer(person, into, whole=True)
        require(self._parts.store, person, into)
        self._parts.permissions.join(person, into)
        self._parts.finish()  # or a camera that has them in view would bring the id back
        self._parts.roster.merge(person, into)

    def forget_person(self, person: str, *, dry_run: bool = False) -> Receipt:
        """Erase their whole folder. They stay out until they are enrolled or given consent again.

        With `dry_run`, the receipt says what would go, and nothing does.
        """
        return self._parts.erased(self._parts.eraser.person(person_id(person), dry_run=dry_run))

    def forget_scenes(
        self,
        person: str,
        ids: str | Iterable[str] | None = None,
        *,
        since: datetime | None = None,
        until: datetime | None = None,
        dry_run: bool = False,
    ) -> Receipt:
        """Erase the scenes with these ids, or those of a time range with both ends included.

        What the logs say of those moments goes too, and so does whatever a soul holds that came
        from them or quotes them. Giving neither ids nor a time is an error, and an empty list
        erases nothing.
        """
        parts, period = self._parts, span(since, until, self._parts.zone)
        named = None if ids is None else scene_ids(ids)
        parts.log_visits()
        return self._parts.erased(
            parts.eraser.scenes(person_id(person), named, period, dry_run=dry_run)
        )

    def correct(self, person: str, scene_id: str, utterance: str) -> Scene:
        """Replace a scene's misheard words, and erase the old ones. Its id, time and picture stay.

        As with `keep`, it needs their consent, and the words are stored as they are given.
        """
        parts, person = self._parts, person_id(person)
        if not (words := tidy(utterance, "utterance")):
            raise InputError("The utterance is empty. Pass what was said, or use forget_scenes.")
        if not parts.config.selective_memory.enabled:
            raise ConfigError(f"Nothing was corrected: {MEMORY_OFF}. Turn it on to store words.")
        parts.check_open()
        parts.deliver()  # it may be in the spool
        parts.log_visits()
        scene = parts.corrector.correct(person, scene_id, words)
        parts.pipeline.review(person)
        return scene

    def terms(self, person: str) -> Terms:
        """Their `consent` and their `condition`, and whether they are `erased`."""
        return self._parts.permissions.terms(person_id(person))

    def why_not_stored(self, person: str) -> str | None:
        """In plain words, why nothing may be stored for them now. None if it may."""
        on = self._parts.config.selective_memory.enabled
        return self._parts.permissions.bar(person_id(person)) or (None if on else MEMORY_OFF)

    def why_not_recalled(self, person: str) -> str | None:
        """In plain words, why nothing is recalled for them. None if it is."""
        on = self._parts.config.selective_memory.enabled
        return self._parts.permissions.recall_bar(person_id(person)) if on else MEMORY_OFF

    def screen(
        self,
        words: str,
        *,
        person: str | None = None,
        speaker: str | None = None,
        at: datetime | None = None,
    ) -> Screening:
        """For a log of your own: the words as they may be written down. It changes nothing."""
        when, said = to_utc(at, self._parts.zone), tidy(words, "utterance") or ""
        return self._parts.discretion.screen(
            Moment(_whom(person), when, words=said, speaker=speaker)
        )

    def snapshot(self, image: ImageLike, *, person: str | None = None, bgr: bool = False) -> Pixels:
        """A view with `person` in it, masked so that it may be written outside the store."""
        pixels = read_picture(image, self._parts.config.limits.image_side, bgr=bgr)
        return snapshot(pixels, _whom(person), self._parts.permissions, self._parts.masking)

    def set_consent(self, person: str, consent: Consent) -> Terms:
        """`paused` stops storing. `withdrawn` stops recall and recognition too. Neither erases.

        Only `granted` can name someone who is new to the store, or who was erased.
        """
        parts = self._parts
        parts.check_open()
        parts.log_visits()
        terms = parts.permissions.set_consent(person_id(person), consent, to_utc(None, parts.zone))
        parts.pipeline.review(person_id(person))
        return terms

    def set_condition(self, person: str, condition: str | None) -> Terms:
        """For a study: a policy's name, `off` for no memory, or None for the settings' policy."""
        parts = self._parts
        parts.check_open()
        parts.log_visits()
        terms = parts.permissions.set_condition(
            person_id(person), condition, to_utc(None, parts.zone)
        )
        parts.pipeline.review(person_id(person))
        return terms

    @property
    def paused(self) -> bool:
        return self._parts.permissions.paused

    def pause(self) -> None:
        """Stop every process on this store from storing or enrolling anyone, until `resume`."""
        self._parts.log_visits()
        self._parts.permissions.set_paused(True)
        self._parts.pipeline.review()

    def resume(self) -> None:
        self._parts.permissions.set_paused(False)

    def pin(self, person: str, scene_id: str, *, pinned: bool = True) -> None:
        """Retention never drops a pinned scene. Erasure does."""
        self._parts.retention.pin(person_id(person), scene_id, pinned)

    def pinned(self, person: str) -> set[str]:
        """The ids of their pinned scenes."""
        return pinned(self._parts.store, person_id(person))

    def prune(
        self, person: str | None = None, *, now: datetime | None = None, dry_run: bool = False
    ) -> list[Dropped]:
        """Apply the `retention` settings to one person or to all. A run that stores does so too."""
        parts = self._parts
        return parts.retention.apply(_whom(person), to_utc(now, parts.zone), dry_run=dry_run)

    def export_archive(
        self,
        path: str | os.PathLike[str] | IO[bytes],
        person: str | None = None,
        *,
        tables_only: bool = False,
        overwrite: bool = False,
    ) -> Transfer:
        """Write one person or all as a zip file, with a page to browse and tables for analysis.

        With `tables_only` it holds no display name, no picture, and nobody without consent.
        """
        self._parts.log_visits()
        exporter = self._parts.exporter(tables_only=tables_only)
        if not isinstance(path, str | os.PathLike):
            return exporter.pour(path, _whom(person))
        return exporter.write(Path(path).expanduser(), _whom(person), overwrite=overwrite)

    def import_archive(self, path: str | os.PathLike[str]) -> Transfer:
        """Add what an export holds and this store lacks. Nothing here is replaced."""
        parts = self._parts
        parts.check_open()
        done = Importer(parts.config, parts.store, parts.permissions).read(Path(path).expanduser())
        if done.scenes and (due := self.prune(dry_run=True)):
            log.warning(
                "Retention will drop %s at the next run that stores. See `flashbulb prune "
                "--dry-run`, and pin them or raise the limits.",
                counted(len(due), "scene"),
            )
        return done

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
        person = _whom(person)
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

    def _stream(self, person: str | None, source: str) -> tuple[Ears, Resampler]:
        streams = self._parts.streams
        stream = streams.pop((person, source), None)
        stream = streams.setdefault(
            (person, source), stream or (self._parts.ears(person, source), Resampler())
        )
        self._end_streams(list(streams)[:-_MOST_STREAMS])
        return stream

    def _end_streams(self, keys: Iterable[tuple[str | None, str]]) -> None:
        for ears, _ in filter(None, (self._parts.streams.pop(key, None) for key in keys)):
            with ears.lock:
                _written(ears, ears.flush())


def _play(ears: Ears, file: SoundFile, start: datetime | None) -> Iterator[Decision]:
    began = start or datetime.now(UTC) - timedelta(seconds=file.duration or file.length())
    try:
        for offset, samples in file.pieces():
            at = began + timedelta(seconds=offset)
            yield from _written(ears, ears.catch(samples, at, timed=start is not None, live=False))
    except InputError:
        _written(ears, ears.flush())
        raise
    yield from _written(ears, ears.flush())


def _written(ears: Ears, utterances: list[Utterance]) -> list[Decision]:
    return list(filter(None, map(ears.write, utterances)))


def _whom(person: str | None) -> str | None:
    return None if person is None else person_id(person)
