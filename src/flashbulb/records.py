"""The frozen records that pass between the rooms. Every time in them is in UTC."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import datetime
from pathlib import Path
from typing import Any, Literal, SupportsFloat

import numpy as np
from numpy.typing import NDArray

from flashbulb.errors import InputError

Pixels = NDArray[np.uint8]
"""A picture as height by width by RGB."""
Vector = NDArray[np.float32]
Flaw = Literal["dark", "blank", "blurred"]

DEFAULT_SOURCE = "default"


@dataclass(frozen=True, eq=False)
class Frame:
    image: Pixels = field(repr=False)
    at: datetime
    source: str = DEFAULT_SOURCE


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
    number = float(value) if numeric else math.nan  # type: ignore[arg-type]
    if name == "arousal":  # only recorded, and emotion systems differ in its range
        if not math.isfinite(number):
            raise InputError(f"The arousal is {value!r}. Give a number, or leave it out.")
    elif not 0 <= number <= 1:
        guess = f" (if that is a percentage, {number / 100:g})" if 1 < number <= 100 else ""
        shown = f"{number:g}" if numeric else repr(value)
        raise InputError(f"The {name} is {shown}. Give a number from 0 to 1{guess}.")
    return number


@dataclass(frozen=True)
class Scene:
    """A stored moment, as it was when read: its caption may arrive later."""

    id: str
    person: str
    at: datetime
    image_path: Path
    description: str | None = None
    utterance: str | None = None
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
    metadata: Mapping[str, Any] = field(default_factory=dict, repr=False, compare=False)
    """The whole stored record."""

    @property
    def has_picture(self) -> bool:
        """False for a nearly black one, about which models only invent."""
        return self.flaw != "dark"


@dataclass(frozen=True)
class Decision:
    """The outcome of one evaluation. A pending one is followed by a final one."""

    person: str | None
    at: datetime
    kept: bool
    reason: str
    pending: bool = False
    memorability: float = 0.0
    threshold: float | None = None
    label: str | None = None
    intensity: float | None = None
    policy: str | None = None
    source: str = DEFAULT_SOURCE
    scene: Scene | None = None


@dataclass(frozen=True)
class Sighting:
    """What came of one frame."""

    person: str | None
    """Who is active at that source, even if they are not in this frame."""
    faces: tuple[object, ...] = ()
    """The faces found. Empty when the caller names the person."""
    decisions: tuple[Decision, ...] = ()


@dataclass(frozen=True)
class Recollection:
    scene: Scene
    confidence: float
    """From 0 to 1."""


@dataclass(frozen=True)
class Event:
    """What subscribers receive. `decision` or `scene` is set where the kind has one."""

    kind: Literal["arrived", "departed", "decided", "stored", "captioned"]
    person: str | None
    at: datetime
    source: str | None = None
    decision: Decision | None = None
    scene: Scene | None = None
