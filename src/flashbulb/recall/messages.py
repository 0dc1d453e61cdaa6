"""Recollections as chat messages, for any agent loop."""

import json
import logging
import re
from collections.abc import Iterable
from contextlib import suppress
from datetime import datetime
from typing import Any

from flashbulb.errors import InputError
from flashbulb.limits import PICTURE_BYTES
from flashbulb.pictures import data_url
from flashbulb.reading import check_file
from flashbulb.recall.passages import is_short_reply
from flashbulb.records import AGENT, Recollection, Scene
from flashbulb.text import last_question

log = logging.getLogger(__name__)

_TAG = re.compile(r"<(?=[|\uff5c/<]|s>|\w+_\w+>)|\[(?=/?[A-Z_]{3,}\])")


def as_messages(hits: Iterable[Recollection], *, images: bool = True) -> list[Any]:
    """One OpenAI-style message for each recollection, marked as past.

    They have the role `user`, the only one in which chat APIs accept pictures. With
    `images=False` the content is plain text, for models that cannot see. They are dicts, typed
    loosely so that any client's own message types take them.
    """
    return [{"role": "user", "content": _content(hit, images)} for hit in hits]


def _content(hit: Recollection, images: bool) -> str | list[dict[str, Any]]:
    text = _describe(hit)
    if not images:
        return text
    return [{"type": "text", "text": text}, *picture_part(hit.scene)]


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


def _describe(hit: Recollection) -> str:
    scene, at = hit.scene, hit.scene.at
    with suppress(KeyError, TypeError, ValueError):  # the time of day where it happened
        at = datetime.fromisoformat(scene.metadata["timestamp"])
    lines = [
        f"[A memory of {scene.person} from {at:%A} {at.isoformat(' ', 'minutes')}. "
        "It is a past moment, not the present view.]"
    ]
    if scene.description:
        lines.append(f"Seen then: {scene.description}")
    if hit.box:
        lines.append(f"You saw {where_seen(hit)}.")
    if scene.scene_type == "first_meeting":
        lines.append("This was your first meeting.")
    if scene.utterance:
        before = [other for other in hit.context[:1] if other.at <= scene.at and other.speaker]
        if (
            before
            and is_short_reply(scene.utterance)
            and (asked := last_question(before[0].utterance))
        ):
            lines.append(f"{speaker_of(before[0])} asked: {as_data(asked)}")
        lines.append(f"{speaker_of(scene)} said: {as_data(scene.utterance)}")
    if (newer := hit.outdated_by) and hit.box:
        gone = newer.at.astimezone(at.tzinfo).isoformat(" ", "minutes")
        lines.append(f"This is outdated. It was no longer there at {gone}.")
    elif newer:
        lines.append(
            f"This is outdated. {speaker_of(newer)} later said: {as_data(newer.utterance)}"
        )
    return "\n".join(lines)


def where_seen(hit: Recollection) -> str:
    """For one with a `box`."""
    left, top, width, height = hit.box or (0, 0, 1, 1)
    row, column = (min(int(3 * middle), 2) for middle in (top + height / 2, left + width / 2))
    part = f"{('top', '', 'bottom')[row]} {('left', '', 'right')[column]}".strip() or "middle"
    where = hit.beside and f"by the {hit.beside}", hit.place and f"at {as_data(hit.place)}"
    return f"what is asked about {', '.join([*filter(None, where), f'in the {part} of the view'])}"


def speaker_of(scene: Scene, *, capital: bool = True) -> str:
    word = {None: "they", AGENT: "you"}.get(scene.speaker)
    return as_data(scene.speaker) if word is None else word.capitalize() if capital else word


def as_data(text: str | None) -> str:
    """On one line, in quotes that it cannot close, and with no tag of a chat template."""
    quoted = json.dumps(" ".join((text or "").split()), ensure_ascii=False)
    return _TAG.sub(lambda match: f"\\u{ord(match[0]):04x}", quoted)
