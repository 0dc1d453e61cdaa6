"""Results within the megabyte that desktop clients accept."""

import json
from collections.abc import Sequence
from contextlib import suppress

from mcp.server.mcpserver import Image

from flashbulb.errors import InputError
from flashbulb.pictures import encode_jpeg, read_picture
from flashbulb.serve.shapes import as_json
from flashbulb.serve.shortening import shortened

Content = list[str | Image]

_ROOM = 950_000  # bytes; the rest is for what the protocol wraps around them
_SIDES = 1280, 1024, 800, 640, 480, 360, 256, 128


def as_text(value: object, room: int = _ROOM) -> str:
    """As JSON, which stays valid when it is cut."""
    return _json(shortened(as_json(value), lambda record: _size(_json(record)) <= room))


def within_limit(text: str) -> str:
    while (size := _size(text)) > _ROOM:
        text = text[: len(text) * _ROOM // size - 10] + "…"
    return text


def with_pictures(found: Sequence[tuple[object, bytes | None]]) -> Content:
    """Every result is there. The pictures share the room that the words leave."""
    jpegs = {place: jpeg for place, (_, jpeg) in enumerate(found) if jpeg}
    texts = [as_text(record, (_ROOM // 2 if jpegs else _ROOM) // len(found)) for record, _ in found]
    room, pictures = (_ROOM - sum(map(_size, texts))) * 3 // 4, {}  # in base64
    for done, place in enumerate(sorted(jpegs, key=lambda place: len(jpegs[place]))):
        if jpeg := _scaled(jpegs[place], room // (len(jpegs) - done)):
            pictures[place], room = Image(data=jpeg, format="jpeg"), room - len(jpeg)
    return [part for n, text in enumerate(texts) for part in (text, pictures.get(n)) if part]


def _scaled(jpeg: bytes, room: int) -> bytes | None:
    if len(jpeg) <= room:
        return jpeg
    with suppress(InputError):  # damaged, so that no client could show it either
        smaller = (encode_jpeg(read_picture(jpeg, side)) for side in _SIDES)
        return next((one for one in smaller if len(one) <= room), None)
    return None


def _json(value: object) -> str:
    return json.dumps(value, ensure_ascii=False)


def _size(text: str) -> int:
    """As a string in a message. Some clients count it with all but ASCII escaped."""
    return len(json.dumps(text))
