"""What is new in a list of OpenAI-style messages, and where a brief goes in it."""

import base64
import hashlib
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any

from pydantic import BaseModel

from flashbulb.limits import MESSAGE_PICTURES, MESSAGES_AT_ONCE, QUESTION_READ
from flashbulb.models.answers import text_of
from flashbulb.sensitive import secrets_in
from flashbulb.text import last_question

_HISTORY_READ = 200  # messages that are searched for secrets


@dataclass(frozen=True)
class Said:
    key: bytes
    """The same when it is sent again, even if older history was dropped meanwhile."""
    context: bytes
    """The same for an edit of it. Empty for the user's first message in a chat."""
    name: object
    words: str = field(repr=False)
    urls: list[str] = field(repr=False)
    before: str | None = field(repr=False)
    """The words of the user's message before it, if there is one."""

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
    under_way: bool
    """Whether the model has begun on them already, as when it has called a tool."""
    talk: list[Any] = field(repr=False)

    @classmethod
    def of(cls, messages: Sequence[Any]) -> "Latest":
        # The OpenAI client takes its own objects for earlier replies, beside dicts.
        plain = (m.model_dump() if isinstance(m, BaseModel) else m for m in messages)
        talk = [m for m in plain if _role(m) not in (None, "system", "developer")]
        end = start = last_user(talk) + 1
        while start and _role(talk[start - 1]) == "user":
            start -= 1
        earlier = last_user(talk[:start])
        before = _words(talk[earlier]) if earlier >= 0 else None
        digest = hashlib.sha256(ascii([before, start and _words(talk[start - 1])]).encode())
        said = []
        for one in talk[start:end]:
            words, urls, context = _words(one), _urls(one.get("content")), digest.digest()
            digest.update(ascii([words, urls]).encode())
            if words or urls:
                context = b"" if before is None else context
                said.append(Said(digest.digest(), context, one.get("name"), words, urls, before))
                before = words
        return cls(said[-MESSAGES_AT_ONCE:], 0 < end < len(talk), talk[-_HISTORY_READ:])

    def secrets(self) -> list[str]:
        """In what the user has said, which the model can repeat for as long as the chat lasts."""
        texts = ["", *(_words(one)[:QUESTION_READ] for one in self.talk)]
        return [
            secret
            for one, earlier, words in zip(self.talk, texts, texts[1:], strict=False)
            if _role(one) == "user"
            for secret in secrets_in(words, last_question(earlier))
        ]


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


def _words(message: Any) -> str:
    return text_of(message.get("content")).strip()


def _role(message: Any) -> Any:
    return message.get("role") if isinstance(message, Mapping) else None


def _urls(content: Any) -> list[str]:
    """Only pictures that are in the message itself. No address is fetched for a client."""
    parts = (p for p in content if isinstance(p, Mapping)) if isinstance(content, list) else ()
    images = (part.get("image_url") for part in parts)
    urls = (image.get("url") if isinstance(image, Mapping) else image for image in images)
    inline = [url for url in urls if isinstance(url, str) and url.startswith("data:image/")]
    return inline[:MESSAGE_PICTURES]
