"""Every setting, with its default, its range and what it does."""

import socket
from datetime import tzinfo
from typing import Annotated, Any, Literal, Self, get_args
from zoneinfo import ZoneInfo

import pydantic
import tzlocal
from pydantic import Field, PrivateAttr, field_validator, model_validator

from flashbulb.config.endpoints import CaptionEndpoint, ChatEndpoint, Serve, SpeechEndpoint
from flashbulb.config.faults import explain, suggest
from flashbulb.config.kinds import CHOICE, Fraction, Positive, Seconds, Section
from flashbulb.config.presets import Layer, with_preset
from flashbulb.config.privacy import Privacy, Retention, Study
from flashbulb.config.robot import Camera, Mqtt
from flashbulb.errors import ConfigError
from flashbulb.records import BROWSER, Expression

PolicyName = Literal["pad_arousal", "intensity", "vision", "adaptive", "timer", "random"]
POLICIES: tuple[str, ...] = get_args(PolicyName)

_LABEL_WEIGHTS = {
    **dict.fromkeys(["anger", "angry"], 0.85),
    **dict.fromkeys(["fear", "fearful"], 0.80),
    **dict.fromkeys(["surprise", "surprised"], 0.75),
    **dict.fromkeys(["joy", "happy"], 0.60),
    **dict.fromkeys(["disgust", "disgusted"], 0.55),
    **dict.fromkeys(["sadness", "sad"], 0.40),
    "goodbye": 0.30,
    "neutral": 0.10,
}
_EMOTION_THRESHOLDS: dict[Expression, float] = {
    "neutral": 1.0,
    "happy": 0.5,
    "sad": 0.7,
    "surprise": 0.7,
    "fear": 0.8,
    "disgust": 0.8,
    "anger": 0.7,
    "contempt": 0.7,
}


class Rules(Section):
    """What is kept."""

    enabled: bool = True
    """False turns visual memory off: no capture, no recall, no scene model loaded."""
    policy: Annotated[PolicyName, CHOICE] = "pad_arousal"
    """How a moment is scored. Unless you name one, `adaptive` takes words that have no affect."""
    judge_frames: bool = False
    """With no policy named, let `adaptive` judge frames too. `watch` does when it has no affect."""
    keep_fraction: Fraction = 0.2
    """The share of a person's utterances and affect that `adaptive` and `random` keep."""
    frames_per_hour: Annotated[int, Field(ge=0, le=3600)] = 4
    """The most frames of a person that `adaptive` keeps by themselves. For `random`, the mean."""
    timer_period: Positive = 900.0
    """Seconds between two moments that `timer` keeps."""
    random_seed: int = 0
    """Another one makes `random` draw otherwise."""
    trigger: Annotated[Literal["event", "interval"], CHOICE] = "event"
    """Evaluate each affect once, or the latest affect on a timer."""
    emotion_source: Annotated[Literal["robot", "user"], CHOICE] = "robot"
    """Whose emotion is scored. An affect without the user's pair falls back on the robot's."""
    arousal_threshold: Fraction = 0.25
    """`pad_arousal` keeps a moment whose label weight times intensity reaches this."""
    label_weights: dict[str, Fraction] = _LABEL_WEIGHTS
    """The weight of each label under `pad_arousal`. Yours are added to the built-in ones."""
    unknown_label_weight: Fraction = 0.10
    """The weight of any other label."""
    intensity_threshold: Fraction = 0.5
    """`intensity` keeps a moment whose intensity reaches this."""
    memorability_check_interval: Seconds = 3.0
    """The least time between two evaluations of a person on the interval trigger."""
    cooldown: Seconds = 15.0
    """The interval trigger's pause after a store, and how long a repeat counts as one."""
    frame: Annotated[Literal["moment", "current", "next"], CHOICE] = "moment"
    """Store the frame of the moment itself, the one in view when deciding, or the next one."""
    frame_window: Seconds = 1.0
    """The moment's frame is the person's best in this long up to the moment."""
    frame_reach: Seconds = 4.0
    """With none there, it is their nearest within this long."""
    frame_history: Seconds = 60.0
    """How long thinned frames are held, and so how late an affect may arrive."""
    appraisal_delay: Seconds | None = None
    """How long before its arrival an untimed affect was felt. Unset: 1.5 over MQTT, else 0."""
    affect_lifetime: Seconds | None = 10.0
    """How long an affect waits for a frame or a check. `null` is for ever."""
    affect_spent: Annotated[Literal["stored", "evaluated", "never"], CHOICE] = "stored"
    """What uses up an affect on the interval trigger."""
    first_meeting: Annotated[Literal["sight", "check", "enrolment"], CHOICE] = "sight"
    """When a first meeting is stored: at first usable sight, first check, or face enrolment."""
    scene_ids: Annotated[Literal["content", "time"], CHOICE] = "content"
    """`content` makes a replay add nothing. `time` gives Nadine's ids."""
    guards: bool = True
    """Skip repeats, turns that ask for a memory, and affect with two possible owners."""
    keep_on_request: bool = True
    """Keep a moment whatever its score when someone says "remember this"."""
    words_alone: bool = True
    """Store words that are kept at once, with no picture if there is no frame of that person."""
    keep_essentials: bool = True
    """Keep allergies, medicines, appointments, where things are and what has changed, as words."""
    keep_talk: bool = False
    """Keep the words of both sides, small talk aside, and a picture of whatever is shown."""
    keep_changes: bool = False
    """Keep a picture when something in a still view is put down, moved or taken away."""
    changes_per_hour: Annotated[int, Field(ge=0, le=3600)] = 20
    """The most such pictures of a person in any hour."""
    repeat_window: Seconds = 1800.0
    """The same words again within this long are a repeat."""
    visits: bool = False
    """Record who was seen, where, and from when to when."""
    ambiguity_window: Seconds = 1.0
    """An affect that names nobody is ambiguous if a second person was seen this close to it."""
    absence: Seconds = 30.0
    """A person who is out of sight for this long has left."""
    w_emotion: Fraction = 0.8
    """The weight of the facial expression under `vision`."""
    w_novelty: Fraction = 0.2
    """The weight of the frame's novelty under `vision`."""
    memorability_threshold: Fraction = 0.4
    """`vision` keeps a moment whose weighted sum reaches this."""
    novelty_threshold: Fraction = 0.45
    """Novelty counts above this. Unless you set it, the embedder's own value is used."""
    emotion_thresholds: dict[Annotated[Expression, CHOICE], Fraction] = _EMOTION_THRESHOLDS
    """Each expression counts above its value. For those you do not set, the model's is used."""
    happy_boost_factor: Positive = 1.2
    """Multiplies the probability of happy. Unless you set it, the model's own value is used."""

    @field_validator("emotion_thresholds")
    @classmethod
    def _for_every_expression(cls, thresholds: dict[Expression, float]) -> dict[Expression, float]:
        return _EMOTION_THRESHOLDS | thresholds

    @field_validator("label_weights")
    @classmethod
    def _added_to_built_in(cls, weights: dict[str, float]) -> dict[str, float]:
        return _LABEL_WEIGHTS | {label.strip().casefold(): w for label, w in weights.items()}


class EmotionSampler(Section):
    """A log of facial expressions over time. It never affects what is stored."""

    enabled: bool = False
    """Log each person's facial expression."""
    interval: Positive = 1.5
    """Seconds between two samples of a person."""
    novelty: bool = False
    """Add the frame's novelty to each sample."""
    log: str | None = None
    """One file for everyone's samples. Unset, each person's go in their folder of the store."""
    log_mb: Positive = 50.0
    """The most that a person's samples take in the store. Past it, the older half is dropped."""


class Faces(Section):
    """How faces decide who is there."""

    threshold: Fraction | None = None
    """The least cosine to an enrolled person. Unset, it is the face model's own."""
    margin: Fraction | None = None
    """The least lead over the next most similar person. Unset, it is the face model's own."""
    agreement: Annotated[int, Field(ge=1, le=100)] = 3
    """How many readings in a row must agree before a face in footage is somebody."""
    recheck: Seconds = 2.0
    """A tracked face is recognised again this often, even if nothing casts doubt on it."""
    min_size: Annotated[int, Field(ge=0)] = 40
    """A face of fewer pixels across decides nothing."""
    enrol_strangers: bool = False
    """Give each steady new face a generated id."""


class ModelChoice(Section):
    """Which models run."""

    embedder: str = "siglip"
    """`siglip`, or with the `torch` extra any CLIP or SigLIP checkpoint, by hub name or folder."""
    captioner: Annotated[Literal["smolvlm", "moondream2", "endpoint", "none"], CHOICE] = "smolvlm"
    """The model that writes captions. `moondream2` runs its makers' code, from the hub."""
    openface: str | None = None
    """A folder with OpenFace 3.0's weights, to read expressions with in place of our model."""
    sentences: Annotated[Literal["minilm", "multilingual"], CHOICE] = "minilm"
    """The model that matches questions to words: for English, or for some fifty languages."""
    rerank: bool = True
    """Reread the best utterances with two further models. It is for `minilm` alone."""
    regions: bool = True
    """Find the small things in each picture with a detector. It is for `siglip` alone."""
    faces: Annotated[Literal["auto", "sface", "dlib", "none"], CHOICE] = "auto"
    """The face model. `auto` is SFace if its files can be had, else dlib if it is installed."""


class Speech(Section):
    """How sound becomes turns."""

    recogniser: Annotated[Literal["whisper", "endpoint"], CHOICE] = "whisper"
    """Whisper base on this machine, or the server of `speech_endpoint`."""
    language: Annotated[str, Field(pattern="^[a-z]{2,3}$")] = "en"
    """The language that is spoken, such as `fr`."""
    microphone: str | None = None
    """Its name, or a part of that. Unset, it is the system's default."""
    pause: Annotated[float, Field(ge=0.3, le=5)] = 0.7
    """Seconds of silence that end an utterance."""
    lips: bool = True
    """Follow the mouths in view, to tell who speaks. `watch` does so only if it may hear sound."""


class Limits(Section):
    """Bounds on memory and disk."""

    image_side: Annotated[int, Field(ge=64, le=16384)] = 1280
    """Frames are scaled down on entry so that their longer side has at most this many pixels."""
    frame_buffer_mb: Positive = 128.0
    """The most that one source's recent frames take. Past it, older ones are thinned further."""
    decision_log_mb: Positive = 2.0
    """The most that one person's decision log takes. Past it, the older half is dropped."""
    spool_mb: Positive = 1000.0
    """The most that a robot holds back while its database is away. Past it, nothing is stored."""
    import_mb: Positive = 50_000.0
    """The most that an imported archive may expand to."""


class Config(Section):
    """All settings. `Config(preset="nadine", selective_memory={"cooldown": 5})` makes some."""

    preset: Literal["default", "companion", "nadine", "nadine-hybrid"] = "default"
    """The rules to start from."""
    store: str | None = Field(default=None, repr=False)
    """A folder, or a `postgresql://` URL. Unset, it is in the user's data folder."""
    robot: Annotated[str, Field(min_length=1, max_length=200)] | None = None
    """The name that this machine's scenes record. Unset, it is the host's."""
    timezone: str | None = None
    """The zone of times that name none, such as `Europe/Zurich`. Unset, it is the system's."""
    threads: Annotated[int, Field(ge=1, le=1024)] | None = None
    """The most cores that the process's libraries use together. Unset, each takes what it likes."""
    places: dict[str, list[str]] = Field(default={})
    """Which sources share a room, as `kitchen: [camera, microphone]`. With one camera, all do."""
    selective_memory: Rules = Rules()
    faces: Faces = Faces()
    emotion_sampler: EmotionSampler = EmotionSampler()
    models: ModelChoice = ModelChoice()
    caption_endpoint: CaptionEndpoint = CaptionEndpoint()
    speech: Speech = Speech()
    speech_endpoint: SpeechEndpoint = SpeechEndpoint()
    chat_endpoint: ChatEndpoint = ChatEndpoint()
    camera: Camera = Camera()
    mqtt: Mqtt = Mqtt()
    serve: Serve = Serve()
    privacy: Privacy = Privacy()
    study: Study = Study()
    retention: Retention = Retention()
    limits: Limits = Limits()

    # What was said, apart from what a preset filled in, so that another preset can go under it.
    _given: Layer = PrivateAttr(default_factory=dict)
    _flags: Layer = PrivateAttr(default_factory=dict)
    _nadine_file: bool = PrivateAttr(default=False)
    _her_rules: frozenset[str] = PrivateAttr(default=frozenset())  # those under `perception:`

    def __init__(self, /, **settings: Any) -> None:
        try:
            super().__init__(**settings)
        except pydantic.ValidationError as error:
            first = error.errors()[0]
            if first["type"] != "extra_forbidden":
                raise ConfigError(explain(first, {})) from None
            key = tuple(map(str, first["loc"]))
            raise ConfigError(f"{'.'.join(key)} is not a setting. {suggest(Config, key)}") from None

    # Or pydantic would validate by way of this method, and lose the context on the way.
    __init__.__pydantic_base_init__ = True  # type: ignore[attr-defined]

    @model_validator(mode="wrap")
    @classmethod
    def _apply_preset(
        cls,
        data: Any,
        validate: pydantic.ModelWrapValidatorHandler[Self],
        info: pydantic.ValidationInfo,
    ) -> Self:
        if not isinstance(data, dict):
            return validate(data)
        given = {
            key: value.model_dump(exclude_unset=True) if isinstance(value, Section) else value
            for key, value in data.items()
        }
        nadine_file = bool(info.context and info.context.get("nadine_file"))
        config = validate(with_preset(given, nadine_file=nadine_file))
        config._given, config._nadine_file = given, nadine_file
        return config

    @field_validator("timezone")
    @classmethod
    def _known_zone(cls, name: str | None) -> str | None:
        try:
            return name and ZoneInfo(name).key
        except (LookupError, ValueError, OSError):
            raise ValueError("Input should be a zone name such as Europe/Zurich") from None

    @field_validator("places")
    @classmethod
    def _each_in_one(cls, places: dict[str, list[str]]) -> dict[str, list[str]]:
        sources = [source for place, own in places.items() for source in {place, *own}]
        if twice := next((source for source in sources if sources.count(source) > 1), None):
            raise ValueError(f"Input should have {twice[:80]!r} in one place only")
        return places

    @property
    def names_a_policy(self) -> bool:
        return "policy" in self.given_rules()

    @property
    def names_a_captioner(self) -> bool:
        return "captioner" in self._given.get("models", {})

    def given_rules(self) -> Layer:
        """The rules that the user set, as against those that a default or a preset filled in."""
        return dict(self._given.get("selective_memory", {}))

    def deciding(self) -> dict[str, Any]:
        """The settings that bear on what is kept, without those that name a place."""
        sections = {"preset", "selective_memory", "faces", "models", "privacy"}
        return self.model_dump(mode="json", include=sections, exclude={"models": {"captioner"}})

    @property
    def robot_name(self) -> str:
        return self.robot or socket.gethostname()

    def place_of(self, source: str) -> str:
        source = BROWSER if source.startswith(f"{BROWSER}:") else source
        return next((place for place, own in self.places.items() if source in own), source)

    @property
    def zone(self) -> tzinfo:
        if self.timezone:
            return ZoneInfo(self.timezone)
        try:
            return tzlocal.get_localzone()
        except (LookupError, ValueError):  # TZ holds a rule such as "CET-1", not a zone's name
            from dateutil import tz

            return tz.tzlocal()
