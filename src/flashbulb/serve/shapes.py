"""Records as JSON: the same from the command line, HTTP, MCP and our own MQTT topics."""

from collections.abc import Callable, Mapping
from dataclasses import fields, is_dataclass
from datetime import datetime
from pathlib import Path
from typing import Any, Self

from pydantic import BaseModel
from pydantic_core import to_jsonable_python

from flashbulb import records


class Scene(BaseModel):
    id: str
    person: str
    at: datetime
    description: str | None
    utterance: str | None
    speaker: str | None
    has_picture: bool
    scene_type: str
    memorability: float | None
    emotion_label: str | None
    intensity: float | None
    reason: str | None
    source: str | None
    robot: str | None
    flaw: str | None
    frame_at: datetime | None

    @classmethod
    def of(cls, scene: records.Scene, **more: Any) -> Self:
        # Only those that are wanted: from a database, reading `image_path` fetches the picture.
        own = {name: getattr(scene, name) for name in cls.model_fields if hasattr(scene, name)}
        return cls(**own, **more)


class LocalScene(Scene):
    """For a program on this machine. The others are told no path."""

    image_path: Path | None
    embedding_model: str | None


class Decision(BaseModel):
    person: str | None
    at: datetime
    kept: bool
    pending: bool
    reason: str
    memorability: float
    threshold: float | None
    label: str | None
    intensity: float | None
    expression: dict[str, float] | None
    novelty: float | None
    disclosure: float | None
    policy: str | None
    by_policy: bool
    passed_over: bool
    said_by: str | None
    obeyed: records.Obeyed | None
    erased: list[str]
    matches: list[Scene]
    blanked: bool
    condition: str | None
    kind: records.Kind | None
    source: str
    settings_hash: str | None
    scene_id: str | None

    @classmethod
    def of(cls, decision: records.Decision, **more: Any) -> Self:
        values = {field.name: getattr(decision, field.name) for field in fields(decision)}
        values["matches"] = [Scene.of(scene) for scene in decision.matches]
        return cls(**values, scene_id=decision.scene.id if decision.scene else None, **more)


Shape = Callable[[records.Scene], Scene]
"""Gives a scene with the protocol's own way to its picture."""


def recollection(hit: records.Recollection, shape: Shape) -> dict[str, Any]:
    return {
        "scene": as_json(shape(hit.scene)),
        "confidence": round(hit.confidence, 3),
        "why": [*hit.why],
        "context": [as_json(shape(scene)) for scene in hit.context],
        "outdated_by": hit.outdated_by and as_json(shape(hit.outdated_by)),
        "box": hit.box and [*hit.box],
        "place": hit.place,
        "beside": hit.beside,
    }


def brief(found: records.Brief, shape: Shape) -> dict[str, Any]:
    scenes = [as_json(shape(scene)) for scene in found.scenes]
    return {"text": found.text, "messages": found.messages, "scenes": scenes}


def as_json(value: object) -> Any:
    """Plain values. A scene's record becomes a `LocalScene`, so pass others a `Scene` of it."""
    if isinstance(value, records.Recollection):
        return recollection(value, LocalScene.of)
    if isinstance(value, records.Brief):
        return brief(value, LocalScene.of)
    if isinstance(value, records.Scene):
        value = LocalScene.of(value)
    elif isinstance(value, records.Decision):
        value = Decision.of(value)
    elif is_dataclass(value):
        value = {field.name: getattr(value, field.name) for field in fields(value)}
    if isinstance(value, BaseModel):
        value = dict(value)
    if isinstance(value, Mapping):
        return {key: as_json(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [as_json(item) for item in value]
    if isinstance(value, datetime):
        return to_jsonable_python(value)
    return str(value) if isinstance(value, Path) else value
