"""Recollections as chat messages, for any agent loop."""

import json
import logging
from collections.abc import Iterable
from contextlib import suppress
from datetime import datetime
from typing import Any

from flashbulb.errors import InputError
from flashbulb.limits import PICTURE_BYTES
from flashbulb.pictures import data_url
from flashbulb.reading import check_file
from flashbulb.records import AGENT, Recollection, Scene

log = logging.getLogger(__name__)


def as_messages(hits: Iterable[Recollection], *, images: bool = True) -> list[Any]:
    """One OpenAI-style message for each recollection, marked as past.

    They have the role `user`, the only one in which chat APIs accept pictures. With
    `images=False` the content is plain text, for models that cannot see. They are dicts, typed
    loosely so that any client's own message types take them.
    """
    return [{"role": "user", "content": _content(hit.scene, images)} for hit in hits]


def _content(scene: Scene, images: bool) -> str | list[dict[str, Any]]:
    text = _describe(scene)
    if not images:
        return text
    return [{"type": "text", "text": text}, *picture_part(scene)]


def picture_part(scene: Scene) -> list[dict[str, Any]]:
    """One part of a message, or none where there is no picture to show."""
    if scene.has_picture and (path := scene.image_path):
        try:
            check_file(path, PICTURE_BYTES)
            url = data_url(path.read_bytes())
        except OSError as error:
            log.warning("%s goes without its picture: %s.", scene.id, error.strerror)
        except InputError as error:
            log.warning("%s goes without its picture. %s", scene.id, error)
        else:
            return [{"type": "image_url", "image_url": {"url": url}}]
    return []


def _describe(scene: Scene) -> str:
    at = scene.at
    with suppress(KeyError, TypeError, ValueError):  # the time of day where it happened
        at = datetime.fromisoformat(scene.metadata["timestamp"])
    lines = [
        f"[A memory of {scene.person} from {at:%A} {at.isoformat(' ', 'minutes')}. "
        "It is a past moment, not the present view.]"
    ]
    if scene.description:
        lines.append(f"Seen then: {scene.description}")
    if scene.scene_type == "first_meeting":
        lines.append("This was your first meeting.")
    if scene.utterance:
        who = {None: "They", AGENT: "You"}.get(scene.speaker) or _quoted(scene.speaker)
        lines.append(f"{who} said: {_quoted(scene.utterance)}")
    return "\n".join(lines)


def _quoted(text: str | None) -> str:
    return json.dumps(text, ensure_ascii=False)
