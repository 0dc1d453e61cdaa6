"""Every setting, with its default, its range and what it does."""

import ipaddress
import re
from datetime import tzinfo
from typing import Annotated, Any, Literal, Self
from urllib.parse import urlsplit
from zoneinfo import ZoneInfo

import pydantic
import tzlocal
from pydantic import BeforeValidator, Field, PrivateAttr, field_validator, model_validator

from flashbulb.config.presets import Layer, with_preset


def _decimal_comma(value: object) -> object:
    if isinstance(value, bool):
        raise ValueError("Input should be a number")
    if not isinstance(value, str):
        return value
    if re.fullmatch(r"[1-9]\d{0,2},\d{3}", value.strip()):
        raise ValueError("The comma could mark decimals or thousands: write a point, or no mark")
    return value.replace(",", ".")


def _folded(value: object) -> object:
    return value.strip().casefold() if isinstance(value, str) else value


_NUMBER, _CHOICE = BeforeValidator(_decimal_comma), BeforeValidator(_folded)
Fraction = Annotated[float, Field(ge=0, le=1), _NUMBER]
Seconds = Annotated[float, Field(ge=0, le=1e7), _NUMBER]
Positive = Annotated[float, Field(gt=0, le=1e6), _NUMBER]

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


class Section(pydantic.BaseModel):
    model_config = pydantic.ConfigDict(
        extra="forbid", frozen=True, allow_inf_nan=False, use_attribute_docstrings=True
    )


class Rules(Section):
    """What is kept."""

    enabled: bool = True
    """False turns visual memory off: no capture, no recall, no scene model loaded."""
    policy: Annotated[Literal["pad_arousal", "intensity"], _CHOICE] = "pad_arousal"
    """How an affect is scored."""
    trigger: Annotated[Literal["event", "interval"], _CHOICE] = "event"
    """Evaluate each affect once, or the latest affect on a timer."""
    emotion_source: Annotated[Literal["robot", "user"], _CHOICE] = "robot"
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
    frame: Annotated[Literal["moment", "current", "next"], _CHOICE] = "moment"
    """Store the frame of the moment itself, the one in view when deciding, or the next one."""
    frame_window: Seconds = 1.0
    """The moment's frame is the person's best in this long up to the moment."""
    frame_reach: Seconds = 4.0
    """With none there, it is their nearest within this long."""
    frame_history: Seconds = 60.0
    """How long thinned frames are held, and so how late an affect may arrive."""
    appraisal_delay: Seconds | None = None
    """How long before its arrival an affect with no time was felt. Unset, it is 0."""
    affect_lifetime: Seconds | None = 10.0
    """How long an affect waits for a frame or a check. `null` is for ever."""
    affect_spent: Annotated[Literal["stored", "evaluated", "never"], _CHOICE] = "stored"
    """What uses up an affect on the interval trigger."""
    first_meeting: Annotated[Literal["sight", "check", "enrolment"], _CHOICE] = "sight"
    """When a first meeting is stored: at first usable sight, first check, or face enrolment."""
    scene_ids: Annotated[Literal["content", "time"], _CHOICE] = "content"
    """`content` makes a replay add nothing. `time` gives Nadine's ids."""
    guards: bool = True
    """Skip repeats, turns that ask for a memory, and affect with two possible owners."""
    keep_on_request: bool = True
    """Keep a moment whatever its score when someone says "remember this"."""
    ambiguity_window: Seconds = 1.0
    """An affect that names nobody is ambiguous if a second person was seen this close to it."""
    absence: Seconds = 30.0
    """A person who is out of sight for this long has left."""
    w_emotion: Fraction = 0.8
    """Accepted for Nadine's `vision` policy, which is not built in."""
    w_novelty: Fraction = 0.2
    """Likewise."""
    novelty_threshold: Fraction = 0.45
    """Likewise."""
    memorability_threshold: Fraction = 0.4
    """Likewise."""
    happy_boost_factor: Positive = 1.2
    """Likewise."""

    @field_validator("label_weights")
    @classmethod
    def _added_to_built_in(cls, weights: dict[str, float]) -> dict[str, float]:
        return _LABEL_WEIGHTS | {label.strip().casefold(): w for label, w in weights.items()}


class EmotionSampler(Section):
    """Accepted for Nadine's facial emotion sampler, which is not built in."""

    enabled: bool = False
    """Log each person's facial expression."""
    interval: Positive = 1.5
    """Seconds between two samples of a person."""
    novelty: bool = False
    """Add the frame's novelty to each sample."""
    log: str | None = None
    """The file that samples go to."""


class ModelChoice(Section):
    """Which models run."""

    embedder: str = "siglip"
    """The model that embeds pictures."""
    captioner: Annotated[Literal["smolvlm", "endpoint", "none"], _CHOICE] = "smolvlm"
    """The model that writes captions. `endpoint` uses `caption_endpoint`."""


class CaptionEndpoint(Section):
    """An OpenAI-compatible server. Its key, if it needs one, goes in `FLASHBULB_CAPTION_KEY`."""

    url: str = "http://localhost:11434/v1"
    """The base URL. The default is Ollama's."""
    model: str = "moondream"
    """A model of that server which reads pictures."""
    prompt: str = "Write a short caption for this photo."
    """What the model is asked. The first sentence of its answer is kept."""
    max_tokens: Annotated[int, Field(gt=0)] = 80
    """The longest answer. Models that reason first need more."""
    timeout: Positive = 60.0
    """The time limit for one whole request, in seconds."""
    allow_remote: bool = False
    """Allow pictures to go to a server that is not on this machine."""

    @model_validator(mode="after")
    def _check_url(self) -> Self:
        url = urlsplit(self.url)
        if url.scheme not in ("http", "https") or not url.hostname or url.port == 0:
            raise ValueError("The url should look like http://localhost:11434/v1")
        if url.username or url.password or url.query:
            raise ValueError("The url takes no password or query: use FLASHBULB_CAPTION_KEY")
        if not self.allow_remote and not _is_loopback(url.hostname):
            raise ValueError(
                f"Pictures would leave this machine for {url.hostname}: "
                "to allow that, set caption_endpoint.allow_remote to true"
            )
        return self


def _is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"


class Limits(Section):
    """Bounds on memory and disk."""

    image_side: Annotated[int, Field(ge=64, le=16384)] = 1280
    """Frames are scaled down on entry so that their longer side has at most this many pixels."""
    frame_buffer_mb: Positive = 128.0
    """The most that one source's recent frames take. Past it, older ones are thinned further."""
    decision_log_mb: Positive = 2.0
    """The most that one person's decision log takes. Past it, the older half is dropped."""


class Config(Section):
    """All settings. `Config(preset="nadine", selective_memory={"cooldown": 5})` makes some."""

    preset: Literal["default", "nadine", "nadine-hybrid"] = "default"
    """The rules to start from."""
    store: str | None = None
    """The store's folder. Unset, it is in the user's data folder."""
    timezone: str | None = None
    """The zone of times that name none, such as `Europe/Zurich`. Unset, it is the system's."""
    selective_memory: Rules = Rules()
    emotion_sampler: EmotionSampler = EmotionSampler()
    models: ModelChoice = ModelChoice()
    caption_endpoint: CaptionEndpoint = CaptionEndpoint()
    limits: Limits = Limits()

    # What was said, apart from what a preset filled in, so that another preset can go under it.
    _given: Layer = PrivateAttr(default_factory=dict)
    _nadine_file: bool = PrivateAttr(default=False)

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

    @property
    def zone(self) -> tzinfo:
        if self.timezone:
            return ZoneInfo(self.timezone)
        try:
            return tzlocal.get_localzone()
        except (LookupError, ValueError):  # TZ holds a rule such as "CET-1", not a zone's name
            from dateutil import tz

            return tz.tzlocal()
