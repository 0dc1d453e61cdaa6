"""The frozen records that pass between the packages. Every time in them is in UTC."""

import math
from collections.abc import Callable, Collection, Mapping
from dataclasses import KW_ONLY, dataclass, field
from datetime import date, datetime
from pathlib import Path
from typing import Any, Literal, SupportsFloat, get_args

import numpy as np
from numpy.typing import NDArray

from flashbulb.errors import InputError

Pixels = NDArray[np.uint8]
"""A picture as height by width by RGB."""
Vector = NDArray[np.float32]
Samples = NDArray[np.float32]
"""Sound in one channel, at `RATE` samples a second, from -1 to 1."""
RATE, SLICE = 16_000, 512
"""A voice detector judges slices of that many samples."""
Box = tuple[float, float, float, float]
"""Left, top, width and height, as shares of a picture."""
Flaw = Literal["dark", "blank", "blurred"]

Standing = Literal["known", "stranger", "disputed", "unread"]
"""The last two are undecided: with readings that do not yet agree, and with none."""

Kind = Literal["affect", "words", "frame"]
"""What a policy is asked about. The first two are turns."""
Obeyed = Literal["remember", "off_record", "forget_last", "forget_topic"]
REFUSALS: tuple[Obeyed, ...] = ("off_record", "forget_last", "forget_topic")
Consent = Literal["granted", "paused", "withdrawn"]

DEFAULT_SOURCE = "default"
BROWSER = "browser"
"""Each source named `browser:...` is one view of the page, which shares its room with no other."""
AGENT = "agent"
"""The `speaker` of the agent's own words."""
CHANGE = "change"
"""The `scene_type` of a picture of something that was put down, moved or taken away."""
CONVERSATION_GAP = 300.0
"""Seconds of silence after which a turn no longer follows on from the one before."""
JUST_NOW = 3600.0
"""Seconds up to which a turn is what they have "just" said."""
_FIRST_TIME = "first time we met"
Expression = Literal["neutral", "happy", "sad", "surprise", "fear", "disgust", "anger", "contempt"]
EXPRESSIONS: tuple[Expression, ...] = get_args(Expression)


@dataclass(frozen=True, eq=False)
class Frame:
    image: Pixels = field(repr=False)
    at: datetime
    source: str = DEFAULT_SOURCE
    derived: dict[str, Any] = field(default_factory=dict, init=False, repr=False)
    """What is worked out from the pixels alone, for all who are given this frame."""


@dataclass(frozen=True)
class Affect:
    """One appraisal. `label` and `intensity` are the agent's, the `user_` pair the person's."""

    label: str
    intensity: float
    at: datetime
    """The moment that was appraised, not the arrival of the appraisal."""
    person: str | None = None
    utterance: str | None = None
    arousal: float | None = None
    user_label: str | None = None
    user_intensity: float | None = None
    suppress_storage: bool = False
    source: str = DEFAULT_SOURCE

    def __post_init__(self) -> None:
        if not self.label:
            raise InputError("The label is empty. Name an emotion, such as 'joy' or 'neutral'.")
        if not isinstance(self.suppress_storage, bool | np.bool_):
            raise InputError(f"suppress_storage is {self.suppress_storage!r}. Give true or false.")
        for name in ("intensity", "user_intensity", "arousal"):
            value = getattr(self, name)
            if value is not None or name == "intensity":
                object.__setattr__(self, name, _number(name, value))


def _number(name: str, value: object) -> float:
    numeric = isinstance(value, SupportsFloat) and not isinstance(value, bool | np.ndarray)
    try:
        number = float(value) if numeric else math.nan  # type: ignore[arg-type]
    except OverflowError:
        number = math.inf
    if name == "arousal":  # only recorded, and emotion systems differ in its range
        if not math.isfinite(number):
            raise InputError(f"The arousal is {number:g}. Give a number, or leave it out.")
    elif not 0 <= number <= 1:
        guess = f" (if that is a percentage, {number / 100:g})" if 2 <= number <= 100 else ""
        shown = f"{number:g}" if numeric else repr(value)
        raise InputError(f"The {name} is {shown}. Give a number from 0 to 1{guess}.")
    return number


@dataclass(frozen=True)
class Scene:
    """A stored moment, as it was when read: its caption may arrive later."""

    id: str
    person: str
    at: datetime
    image_path: Path | None = field(repr=False, compare=False)
    """A readable JPEG, or None for words alone. From a database, it is fetched when first read."""
    _: KW_ONLY
    description: str | None = None
    utterance: str | None = None
    speaker: str | None = None
    """Who said it: None for the person, `"agent"`, or a third party's name."""
    scene_type: str = "moment"
    memorability: float | None = None
    emotion_label: str | None = None
    intensity: float | None = None
    reason: str | None = None
    frame_at: datetime | None = None
    source: str | None = None
    embedding_model: str | None = None
    flaw: str | None = None
    """Why the picture is poor, if it is: `dark`, `blank` or `blurred`."""
    robot: str | None = None
    metadata: Mapping[str, Any] = field(default_factory=dict, repr=False, compare=False)
    """The whole stored record."""

    @property
    def has_picture(self) -> bool:
        """False for words alone, and for a nearly black picture, about which models only invent."""
        return vars(self)["image_path"] is not None and self.flaw != "dark"


def withheld(scene: Scene) -> Scene:
    """Enough to erase it by, and nothing of what was said, seen or felt."""
    return Scene(scene.id, scene.person, scene.at, None, scene_type=scene.scene_type)


def greeting(name: str) -> str:
    return f"This is the {_FIRST_TIME}, {name}."


def is_greeting(words: object) -> bool:
    return _FIRST_TIME in str(words)


def _image_path(scene: Scene) -> Path | None:
    place: Path | Callable[[], Path] | None = vars(scene)["image_path"]
    return place() if callable(place) else place


# Listing a person's scenes must not fetch all their pictures, so the field may hold a function.
Scene.image_path = property(_image_path, lambda scene, place: vars(scene).update(image_path=place))  # type: ignore[assignment]


@dataclass(frozen=True)
class Decision:
    """The outcome of one evaluation. A pending one is followed by a final one."""

    person: str | None
    at: datetime
    kept: bool
    reason: str
    _: KW_ONLY
    pending: bool = False
    memorability: float = 0.0
    threshold: float | None = None
    label: str | None = None
    intensity: float | None = None
    policy: str | None = None
    source: str = DEFAULT_SOURCE
    scene: Scene | None = None
    expression: Mapping[str, float] | None = field(default=None, repr=False, compare=False)
    novelty: float | None = None
    disclosure: float | None = None
    kind: Kind | None = None
    """This and the three above are what the policy was given."""
    by_policy: bool = False
    """Whether the policy had the last word, and not a guard, a request or a first meeting."""
    passed_over: bool = False
    """Whether the policy let it go, and its words were kept all the same, with no picture."""
    said_by: Literal["person", "agent"] | None = None
    """Whose words it is about, if any."""
    obeyed: Obeyed | None = None
    """What they asked of the memory, for the agent to confirm."""
    erased: tuple[str, ...] = ()
    """For `forget_last`: the ids of the scenes that are gone."""
    matches: tuple[Scene, ...] = ()
    """For `forget_topic`: the scenes that may be meant. Nothing is erased until the agent does."""
    blanked: bool = False
    """Whether a secret in the words was blanked."""
    condition: str | None = None
    """Theirs in a study, when it was made."""
    settings_hash: str | None = None
    """A hash of the settings under which it was made."""
    heard: str | None = field(default=None, repr=False, compare=False)
    """From `listen` alone: the words as they were recognised, secrets and all. It is not stored."""


@dataclass(frozen=True)
class Screening:
    """What may be written down of some words."""

    words: str | None
    """With any secret blanked, or None if they are off the record."""
    asks: Obeyed | None = None
    """What they ask of the memory."""
    secrets: tuple[str, ...] = field(default=(), repr=False)
    """What was blanked."""


@dataclass(frozen=True)
class Detection:
    """Where a face is, in pixels of the picture that it was found in."""

    box: tuple[float, float, float, float]
    """Left, top, width and height."""
    points: tuple[tuple[float, float], ...] = ()
    """The eye on the picture's left, the other eye, the nose, and then any others. May be empty."""

    @property
    def centre(self) -> tuple[float, float]:
        left, top, width, height = self.box
        return left + width / 2, top + height / 2

    @property
    def size(self) -> float:
        return math.sqrt(self.box[2] * self.box[3])

    def moved(self, scale: float, right: float = 0.0, down: float = 0.0) -> "Detection":
        """The same face in a picture that was scaled, and then shifted."""
        left, top, width, height = (float(value * scale) for value in self.box)
        points = tuple((float(x * scale + right), float(y * scale + down)) for x, y in self.points)
        return Detection((left + right, top + down, width, height), points)


@dataclass(frozen=True)
class Identity:
    person: str | None = None
    """None for a stranger, for a face that is too poor to tell, and for no face."""
    confidence: float = 0.0
    """That this is the enrolled person whom it is most like. It is 0.5 at the threshold."""
    similarity: float | None = None
    """The face model's cosine to that person."""
    reason: str = ""
    """Why there is no `person`, in plain words."""
    withheld: bool = False
    """The face is that of someone who has withdrawn their consent."""


@dataclass(frozen=True)
class Face:
    detection: Detection
    identity: Identity = Identity()
    flaw: str | None = None
    """Why it decides nothing, if so: `small`, `cut off`, `side-on` or `blurred`."""

    @property
    def person(self) -> str | None:
        return self.identity.person


@dataclass(frozen=True)
class Profile:
    id: str
    name: str
    faces: int
    scenes: int
    consent: Consent | None = None
    condition: str | None = None
    """In a study: the policy that is theirs, or `off`."""


@dataclass(frozen=True)
class Terms:
    """On which a person is in the store."""

    consent: Consent | None = None
    condition: str | None = None
    erased: bool = False
    damaged: bool = False
    mark: str = field(default="", repr=False)
    """It changes with each erasure, which tells other processes to drop what they hold."""

    @property
    def withdrawn(self) -> bool:
        return self.consent == "withdrawn"


@dataclass(frozen=True)
class Receipt:
    """What was erased; or, in a `dry_run`, what would be."""

    person: str
    at: datetime
    whole_person: bool
    _: KW_ONLY
    dry_run: bool = True
    scene_ids: tuple[str, ...] = ()
    """Each goes with its picture, its vector and its index entries."""
    faces: int = 0
    decisions: int = 0
    expressions: int = 0
    recalls: int = 0
    visits: int = 0
    conversation: bool = False
    """Whether any of a soul's conversation with them goes, or of its reminders for them."""
    other_files: int = 0
    """Other programs' files in their folder."""
    unreached: tuple[str, ...] = ()
    """Where copies may remain, in plain words."""


@dataclass(frozen=True)
class Dropped:
    """A scene that retention removes."""

    scene: Scene
    reason: str


@dataclass(frozen=True)
class Visit:
    """A time for which a person was in view, with no long absence."""

    person: str
    place: str
    """Its name in the setting `places`, or else the camera's source."""
    start: datetime
    end: datetime
    robot: str | None = field(default=None, compare=False)


@dataclass(frozen=True)
class Sighting:
    """What came of one frame."""

    person: str | None
    """Who is active at that source, even if they are not in this frame."""
    faces: tuple[Face, ...] = ()
    """Nearest first, in the frame as scaled on entry. Empty when the caller names the person."""
    decisions: tuple[Decision, ...] = ()
    standing: Standing | None = None
    """Of the nearest face, which is `faces[0]`. None if no face is taking part."""
    since: datetime | None = None
    """From when the nearest face has been this same one."""
    enrolled: bool = False
    """Whether `person` was a stranger until this frame."""

    @property
    def people(self) -> list[str]:
        """`person`, and everyone else who is known in the frame."""
        named = [self.person, *(face.person for face in self.faces)]
        return list(dict.fromkeys(filter(None, named)))


@dataclass(frozen=True)
class Recollection:
    scene: Scene
    confidence: float
    """About how often a result like this one is the scene that was meant."""
    why: tuple[str, ...] = ()
    """What made it match, in plain words, the strongest first."""
    context: tuple[Scene, ...] = ()
    """The scenes just before and after it in the conversation, oldest first."""
    outdated_by: Scene | None = None
    """The later scene that changed what this one tells. With a `box`, it is the picture in which
    the thing was seen elsewhere, or seen to be gone."""
    box: Box | None = None
    """The part of the picture that matched."""
    place: str | None = None
    """Where the picture was taken: its name in the setting `places`, or else the camera's."""
    beside: str | None = None
    """What the thing in the box lies on or by, such as "sofa", where that is plain."""


@dataclass(frozen=True)
class Brief:
    """What a language model should know for one turn."""

    text: str = ""
    """Empty when there is nothing to know."""
    scenes: tuple[Scene, ...] = ()
    """The stored scenes that it tells of."""
    hits: tuple[Recollection, ...] = field(default=(), repr=False, compare=False)
    """The best that recall gives for the words, whether or not they fitted into the text."""
    background: Callable[[Collection[Scene], float], "Brief"] | None = field(
        default=None, repr=False, compare=False
    )
    """For a caller that shows some `hits` itself: given those scenes and a least confidence, it
    gives the rest, without any other scene that only matches the words."""

    @property
    def messages(self) -> list[Any]:
        """The text as OpenAI-style messages. Remembered words never get the system's role."""
        return [{"role": "user", "content": self.text}] if self.text else []


@dataclass(frozen=True)
class Day:
    date: date
    """In the configured zone."""
    scenes: int
    pictures: int


@dataclass(frozen=True)
class Plan:
    """Something that is still to come, between these times."""

    scene: Scene
    """In which they told of it."""
    start: datetime
    end: datetime


@dataclass(frozen=True)
class Event:
    """What subscribers receive. `decision` or `scene` is set where the kind has one."""

    kind: Literal[
        "arrived", "departed", "decided", "stored", "captioned", "caption_failed", "erased"
    ]
    person: str | None
    at: datetime
    source: str | None = None
    decision: Decision | None = None
    scene: Scene | None = None


@dataclass(frozen=True)
class Status:
    """How this process is doing."""

    trouble: str | None
    """Why scenes are not reaching the store, if so."""
    unfinished: int
    """Scenes that wait for a caption or a vector."""
    turn_age: float | None
    """Seconds since a turn last came in."""


@dataclass
class Transfer:
    """What an export wrote, or what an import added."""

    people: list[str] = field(default_factory=list)
    scenes: int = 0
    already_there: int = 0
    """Scenes of an archive that the store held before."""
    left_out: list[str] = field(default_factory=list)
    """In plain words, each with its reason."""
