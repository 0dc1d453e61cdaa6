"""What the rest of the robot is told: who is there, where to look, and what was stored."""

import math
import threading
import time

from flashbulb.errors import NotFoundError, StoreAwayError
from flashbulb.memory import SelectiveMemory
from flashbulb.records import Detection, Event, Frame, Scene, Sighting
from flashbulb.serve.mqtt.link import Link

REPEAT = 5.0
"""Seconds between two `user_detected`, and without a face before nobody is announced."""
CAPTION_PATIENCE = 30.0

_LOOK_EVERY = 0.045  # seconds: no neck follows faster
_FACE_METRES = 0.165  # the size of an adult's face, as the detectors box it

_Who = tuple[str | None, str | None]


def position(face: Detection, width: int, height: int, field_of_view: float) -> dict[str, float]:
    """In metres from the camera: x right, y down, z forward."""
    metres = _FACE_METRES / face.size  # in one pixel, at the face's distance
    focal = width / 2 / math.tan(math.radians(field_of_view) / 2)
    pixels = {"x": face.centre[0] - width / 2, "y": face.centre[1] - height / 2, "z": focal}
    return {axis: round(value * metres, 3) for axis, value in pixels.items()}


class Attention:
    def __init__(self, memory: SelectiveMemory, link: Link) -> None:
        self._memory = memory
        self._link = link
        self._who: _Who | None = None
        self._confidence = 0.0
        self._face_at = self._told_at = self._looked_at = time.monotonic()

    def tick(self, seen: tuple[Frame, Sighting] | None) -> None:
        now, who = time.monotonic(), self._who
        if seen and seen[1].standing:
            self._face_at, who = now, self._recognised(seen[1]) or who
            if seen[1].faces and now - self._looked_at >= _LOOK_EVERY:
                self._looked_at, (height, width) = now, seen[0].image.shape[:2]
                angle = self._memory.config.camera.field_of_view
                where = position(seen[1].faces[0].detection, width, height, angle)
                self._link.publish("agent/control/look_at", where)
        elif now - self._face_at >= REPEAT:
            who, self._confidence = (None, None), 0.0
        if who and (who != self._who or (who[0] and now - self._told_at >= REPEAT)):
            self._who, self._told_at = who, now
            name = self._memory.name_of(who[1]) if who[1] else who[0]
            message = {"user_name": name, "user_id": who[1], "confidence": self._confidence}
            self._link.publish("graph/user_detected", message)

    def _recognised(self, sighting: Sighting) -> _Who | None:
        if sighting.standing not in ("known", "stranger"):
            return None
        cosine = sighting.faces[0].identity.similarity if sighting.faces else 1.0
        self._confidence = 0.0 if cosine is None else round((cosine + 1) / 2 * 100, 1)
        return sighting.person or "Unknown", sighting.person


class Announcements:
    """Each stored scene is announced once: when its caption is written, has failed, or is late."""

    def __init__(self, memory: SelectiveMemory, link: Link) -> None:
        self._memory = memory
        self._link = link
        self._waiting: dict[tuple[str, str], tuple[float, Scene]] = {}
        self._lock = threading.Lock()

    def hear(self, event: Event) -> None:
        # Nadine's topic has no speaker, so other words would pass for the person's.
        if (scene := event.scene) is None or event.kind == "decided" or scene.speaker:
            return
        with self._lock:
            if event.kind != "stored":
                if self._waiting.pop((scene.person, scene.id), None):
                    self._announce(scene)
            elif self._memory.captions and scene.has_picture and not scene.description:
                self._waiting[scene.person, scene.id] = time.monotonic(), scene
            else:
                self._announce(scene)

    def tick(self, *, last: bool = False) -> None:
        with self._lock:
            for key, (since, scene) in list(self._waiting.items()):
                if last or time.monotonic() - since >= CAPTION_PATIENCE:
                    del self._waiting[key]
                    self._announce(scene)

    def _announce(self, scene: Scene) -> None:
        try:
            self._memory.scene(scene.person, scene.id)
        except NotFoundError:  # erased while its caption was awaited
            return
        except StoreAwayError:  # it is in the spool
            pass
        if self._memory.terms(scene.person).withdrawn:
            return
        message = {
            "user_id": scene.person,
            "user_name": self._memory.name_of(scene.person),
            "memorability": scene.memorability,
            "emotion_label": scene.emotion_label,
            "intensity": scene.intensity,
            "description": scene.description or "",
            "user_message": scene.metadata.get("user_message", ""),
            "scene_type": scene.scene_type,
            "scene_id": scene.id,
        }
        self._link.publish("memory/scene_stored", message, sure=True)
