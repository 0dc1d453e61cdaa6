"""One memory: a chat message, with what a soul needs to know about it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal

from flashbulb.errors import InputError
from flashbulb.ids import person_id
from flashbulb.soul.names import safe_name
from flashbulb.soul.perception import new_id
from flashbulb.soul.values import check_text, frozen, frozen_dict, thawed

DEFAULT_REGION = "default"
CORE_REGION = "core"

_NO_PICTURE = "[A picture, which is not shown.]"


@dataclass(frozen=True)
class Memory:
    """Edit one with `dataclasses.replace`, which keeps its id."""

    role: Literal["system", "user", "assistant"]
    content: str | Sequence[Mapping[str, Any]] = field(hash=False)
    """Text, or parts as in OpenAI's chat messages: of type `text` or `image_url`."""
    name: str | None = None
    region: str | None = None
    metadata: Mapping[str, Any] = field(default_factory=dict, hash=False)
    person: str | None = None
    """Whom it concerns. It is saved with them, and goes when they are erased."""
    id: str = field(default_factory=new_id, compare=False)

    def __post_init__(self) -> None:
        if self.role not in ("system", "user", "assistant"):
            raise InputError(f"A memory's role is {self.role!r}. Use system, user or assistant.")
        for name in ("name", "region", "id"):
            check_text(getattr(self, name), f"A memory's {name}", optional=name != "id")
        content = self.content
        if not isinstance(content, str) and not (
            isinstance(content, list | tuple) and all(map(_is_part, content))
        ):
            raise InputError(
                'A memory\'s content must be text, or a list of {"type": "text", "text": ...} '
                'and {"type": "image_url", "image_url": {"url": ...}}.'
            )
        for name, value in {
            "content": frozen(content, "A memory's content"),
            "metadata": frozen_dict(self.metadata, "A memory's metadata"),
            "region": None if self.region in ("", DEFAULT_REGION) else self.region,
            "person": None if self.person is None else person_id(self.person),
        }.items():
            object.__setattr__(self, name, value)

    @property
    def text(self) -> str:
        """Its content, without pictures."""
        if isinstance(self.content, str):
            return self.content
        texts = [part["text"] for part in self.content if part["type"] == "text"]
        return "\n".join(texts) if texts or not self.content else _NO_PICTURE

    @property
    def pictures(self) -> int:
        parts = () if isinstance(self.content, str) else self.content
        return sum(part["type"] == "image_url" for part in parts)

    def to_message(self, *, images: bool = True) -> dict[str, Any]:
        content = thawed(self.content) if images and self.pictures else self.text
        name = safe_name(self.name)
        return {"role": self.role, "content": content} | ({"name": name} if name else {})


def _is_part(part: object) -> bool:
    match part:
        case {"type": "text", "text": str()} | {"type": "image_url", "image_url": {"url": str()}}:
            return True
    return False
