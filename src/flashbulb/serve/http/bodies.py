"""The bodies of requests and responses."""

from datetime import datetime
from typing import Annotated, Any, Literal, Self
from urllib.parse import quote

from pydantic import AfterValidator, AliasChoices, BaseModel, BeforeValidator, ConfigDict, Field

from flashbulb import records
from flashbulb.ids import check_scene_id, person_id
from flashbulb.limits import NAME_CHARACTERS, TEXT_CHARACTERS, TIME_CHARACTERS
from flashbulb.privacy.terms import CONDITIONS
from flashbulb.records import DEFAULT_SOURCE, Consent, Kind, Standing
from flashbulb.serve import shapes

PersonId = Annotated[str, BeforeValidator(person_id), Field(examples=["ada"])]
SceneId = Annotated[str, Field(max_length=200), AfterValidator(check_scene_id)]
Name = Annotated[str, Field(max_length=NAME_CHARACTERS, pattern=r"\S")]
Words = Annotated[str, Field(max_length=TEXT_CHARACTERS)]
Time = Annotated[str, Field(max_length=TIME_CHARACTERS, examples=["2025-04-03T14:30:00Z"])]
Share = Annotated[float, Field(ge=0, le=1, strict=True)]


class _Asked(BaseModel):
    model_config = ConfigDict(extra="forbid", allow_inf_nan=False, use_attribute_docstrings=True)


class _Turn(_Asked):
    person: PersonId | None = Field(None, validation_alias=AliasChoices("person", "user_id"))
    """Without it, whoever was active at that source."""
    at: Time | None = None
    """The moment itself. Without it, now."""
    source: Name = DEFAULT_SOURCE


class Affect(_Turn):
    label: Annotated[Name, Field(examples=["joy"])]
    intensity: Share
    utterance: Words | None = Field(
        None, validation_alias=AliasChoices("utterance", "user_message")
    )
    arousal: float | None = None
    user_label: Name | None = None
    user_intensity: Share | None = None
    suppress_storage: bool = False


class Utterance(_Turn):
    utterance: Words = Field(
        validation_alias=AliasChoices("utterance", "user_message"), pattern=r"\S"
    )


class Reply(_Turn):
    text: Words = Field(validation_alias=AliasChoices("text", "utterance"), pattern=r"\S")


class NewName(_Asked):
    name: Name


class NewConsent(_Asked):
    consent: Consent


class NewCondition(_Asked):
    condition: Literal[CONDITIONS] | None  # type: ignore[valid-type]


class Correction(_Asked):
    utterance: Words = Field(pattern=r"\S")


class Destination(_Asked):
    to: PersonId


class Forgetting(_Asked):
    """Either ids, or one or both ends of a time range."""

    ids: list[SceneId] | None = None
    since: Time | None = None
    until: Time | None = None
    dry_run: bool = False


class Pause(_Asked):
    paused: bool


class Token(_Asked):
    token: Annotated[str, Field(max_length=NAME_CHARACTERS)]


class Scene(shapes.Scene):
    image_url: str | None
    """Null for words alone."""
    pinned: bool = False

    @classmethod
    def linked(cls, scene: records.Scene, **more: Any) -> Self:
        person, name = quote(scene.person, safe=""), quote(scene.id, safe="")
        url = f"/api/people/{person}/scenes/{name}/image"
        return cls.of(scene, image_url=url if scene.has_picture or scene.flaw else None, **more)


class Recollection(BaseModel):
    scene: Scene = Field(description="One of the type `visit` is not stored, and has no address.")
    confidence: float
    why: list[str]
    context: list[Scene] = Field(description="The turns just before and after it, oldest first.")
    outdated_by: Scene | None = Field(description="The later scene that changed what it tells.")
    box: tuple[float, float, float, float] | None = Field(
        description="The part of the picture that matched: x, y, width and height, as shares of it."
    )
    place: str | None = Field(description="Where the picture was taken, if that has a name.")
    beside: str | None = Field(description="What the thing in the box lies on or by.")


class Brief(BaseModel):
    text: str = Field(description="Empty when there is nothing to know.")
    messages: list[dict[str, str]] = Field(description="The text as OpenAI-style chat messages.")
    scenes: list[Scene] = Field(description="The stored scenes that it tells of.")


class Profile(BaseModel):
    id: str
    name: str
    faces: int
    scenes: int
    consent: Consent | None
    condition: str | None
    not_stored: str | None = Field(description="Why nothing is stored for them now, if so.")
    not_recalled: str | None = Field(description="Why nothing is recalled for them, if so.")
    revision: str = Field(description="It changes when anything of theirs is erased or corrected.")


class LeftOut(BaseModel):
    name: str = Field(description="The file's.")
    reason: str
    forcible: bool = Field(description="Whether `force` would enrol it.")


class Enrolled(Profile):
    left_out: list[LeftOut]


class Face(BaseModel):
    box: tuple[float, float, float, float]
    """Left, top, width and height, as shares of the picture."""
    person: str | None
    name: str | None
    confidence: float
    flaw: str | None


class Sighting(BaseModel):
    at: datetime
    source: str
    person: str | None
    name: str | None
    standing: Standing | None
    faces: list[Face]
    decisions: list[shapes.Decision]


class Camera(BaseModel):
    """Seconds since the last of each, or null for never."""

    frame_age: float | None
    affect_age: float | None
    write_age: float | None
    trouble: str | None


class Status(BaseModel):
    version: str
    paused: bool
    policy: str = Field(description="The setting.")
    policies: dict[Kind, str | None] = Field(description="What judges each kind, if anything.")
    timezone: str = Field(description="The zone of days, and of times that name none.")
    opt_in: bool
    conditions: list[str]
    captions_waiting: int
    trouble: str | None
    camera: Camera | None
    broker_connected: bool | None
