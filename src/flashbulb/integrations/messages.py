"""What is new in a list of OpenAI-style messages, and where a brief goes in it."""

import base64
import hashlib
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any

from pydantic import BaseModel

from flashbulb.limits import MESSAGE_PICTURES, MESSAGES_AT_ONCE
from flashbulb.models.answers import text_of


@dataclass(frozen=True)
class Said:
    key: bytes
    """The same when it is sent again, even if older history was dropped meanwhile."""
    words: str = field(repr=False)
    urls: list[str] = field(repr=False)

    def pictures(self) -> list[bytes]:
        found = []
        for url in self.urls:
            with suppress(ValueError):
                found.append(base64.b64decode(url.partition(",")[2]))
        return found


@dataclass(frozen=True)
class Latest:
    """The user's last messages, with no reply between them."""

    said: list[Said]
    opens: bool
    """Whether they are all that there is, so that nothing tells them from the same words later."""
    under_way: bool
    """Whether the model has begun on them already, as when it has called a tool."""

    @property
    def keys(self) -> set[bytes]:
        return {said.key for said in self.said}

    @classmethod
    def of(cls, messages: Sequence[Any]) -> "Latest":
        # The OpenAI client takes its own objects for earlier replies, beside dicts.
        plain = (m.model_dump() if isinstance(m, BaseModel) else m for m in messages)
        talk = [m for m in plain if _role(m) not in (None, "system", "developer")]
        end = start = last_user(talk) + 1
        while start and _role(talk[start - 1]) == "user":
            start -= 1
        digest = hashlib.sha256(ascii(start and text_of(talk[start - 1].get("content"))).encode())
        said = []
        for message in talk[start:end]:
            words, urls = text_of(content := message.get("content")).strip(), _urls(content)
            digest.update(ascii([words, urls]).encode())
            said += [Said(digest.digest(), words, urls)] if words or urls else []
        return cls(said[-MESSAGES_AT_ONCE:], not start, bool(end) and end < len(talk))


def message(role: str, text: str, urls: Sequence[str] = ()) -> dict[str, Any]:
    images = ({"type": "image_url", "image_url": {"url": url}} for url in urls)
    return {"role": role, "content": [{"type": "text", "text": text}, *images]}


def last_user(messages: Sequence[Any]) -> int:
    """Its index, or -1."""
    return max((i for i, message in enumerate(messages) if _role(message) == "user"), default=-1)


def with_brief(messages: Sequence[Any], brief: str) -> list[Any]:
    """It opens the user's last message.

    Many chat templates refuse two user messages in a row, and remembered words must not get the
    system's role. What comes before is unchanged, so that a server's cache of it holds.
    """
    changed, at = list(messages), last_user(messages)
    if brief and at < 0:  # the agent speaks first
        changed.append({"role": "user", "content": brief})
    elif brief:
        changed[at] = {**changed[at], "content": opened_with(changed[at].get("content"), brief)}
    return changed


def opened_with(content: Any, brief: str) -> str | list[Any]:
    if isinstance(content, list):
        return [{"type": "text", "text": f"{brief}\n\n"}, *content]
    return f"{brief}\n\n{content or ''}"


def _role(message: Any) -> Any:
    return message.get("role") if isinstance(message, Mapping) else None


def _urls(content: Any) -> list[str]:
    """Only pictures that are in the message itself. No address is fetched for a client."""
    parts = (p for p in content if isinstance(p, Mapping)) if isinstance(content, list) else ()
    images = (part.get("image_url") for part in parts)
    urls = (image.get("url") if isinstance(image, Mapping) else image for image in images)
    inline = [url for url in urls if isinstance(url, str) and url.startswith("data:image/")]
    return inline[:MESSAGE_PICTURES]
