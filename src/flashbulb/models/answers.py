"""Reading a chat completion, whole or streamed, as servers really send it."""

import re
from contextlib import suppress
from typing import Any

from flashbulb.errors import InputError
from flashbulb.limits import REPLY_BYTES
from flashbulb.reading import read_json

_OPENINGS = "<think>", "<thinking>", "[THINK]"
_THOUGHT_END = re.compile(r"</think(?:ing)?>|\[/THINK\]")
_BARE_END = re.compile(rf"(?<![ `\"'(])(?:{_THOUGHT_END.pattern})")  # and not one that is spoken of


class Answer:
    """Feed it a response's body. Of several choices, it follows the first."""

    def __init__(self) -> None:
        self.finish: str | None = None
        """Why the model stopped, such as `length`."""
        self.error: Any = None
        """What a server sent in place of the rest."""
        self.thought = self.refused = self.garbled = self.done = False
        self._unread, self._body = b"", bytearray()
        self._written, self._given = "", 0
        self._streamed = self._tells_finish = False

    @property
    def text(self) -> str:
        return without_thoughts(self._written)

    @property
    def broke_off(self) -> bool:
        return self.error is not None or (self._tells_finish and not (self.finish or self.done))

    def feed(self, piece: bytes) -> list[str]:
        """Gives the new words of each chunk, without the model's thoughts. `b""` ends the body."""
        if max(len(self._unread), len(self._body), len(self._written)) > REPLY_BYTES:
            self.garbled = True
            return []
        *lines, self._unread = (self._unread + (piece or b"\n")).replace(b"\r", b"\n").split(b"\n")
        new = []
        for line in lines:
            if line.startswith(b"data:"):
                self._streamed = True
                new.append(self._read(line[5:].strip()))
            elif not self._streamed:
                self._body += line
        if not (piece or self._streamed):
            new.append(self._read(bytes(self._body)))
        return [words for words in new if words]

    def _read(self, data: bytes) -> str:
        if data == b"[DONE]":
            self.done = True
        elif data:
            try:
                self._take(read_json(data))
            except (InputError, AttributeError, TypeError):
                self.garbled = True
        said = _aloud(self._written)
        self.thought |= self._written.lstrip().startswith(_OPENINGS)
        new, self._given = said[self._given :], len(said)
        return new

    def _take(self, chunk: Any) -> None:
        self.error = chunk.get("error") or self.error
        with suppress(LookupError, TypeError):
            self.thought |= bool(chunk["usage"]["completion_tokens_details"]["reasoning_tokens"])
        for choice in chunk.get("choices") or ():
            if not choice.get("index"):
                self._tells_finish |= self._streamed and "finish_reason" in choice
                self.finish = choice.get("finish_reason") or self.finish
                message = choice.get("delta") or choice.get("message") or {}
                self.thought |= bool(message.get("reasoning_content") or message.get("reasoning"))
                self.refused |= bool(message.get("refusal"))
                self._written += text_of(message.get("content"), "") + (
                    message.get("refusal") or ""
                )


def text_of(content: Any, gap: str = "\n") -> str:
    """A message's content is text, a list of parts, or None."""
    if not isinstance(content, list):
        return content if isinstance(content, str) else ""
    parts = ({"text": part} if isinstance(part, str) else part for part in content)
    texts = (
        part.get("text")
        for part in parts
        if isinstance(part, dict) and part.get("type", "text") in ("text", "output_text")
    )
    return gap.join(text for text in texts if isinstance(text, str))


def without_thoughts(written: str) -> str:
    """Some chat templates open the thought themselves, so that only its end is written."""
    return _BARE_END.split(_aloud(written))[-1].strip()


def _aloud(written: str) -> str:
    """Without the thought that it opens with. Empty while it may still turn out to be one."""
    text = written.lstrip()
    if text.startswith(_OPENINGS):
        end = _THOUGHT_END.search(text)
        return text[end.end() :].lstrip() if end else ""
    return "" if any(opening.startswith(text) for opening in _OPENINGS) else text
