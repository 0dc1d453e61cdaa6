"""Memory for a Pydantic AI agent: `Agent(model, capabilities=[MemoryCapability(memory)])`."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

from flashbulb.errors import needs_extra
from flashbulb.integrations import Conversation
from flashbulb.integrations.messages import last_user, message
from flashbulb.memory import SelectiveMemory

with needs_extra("pydantic-ai"):
    from pydantic_ai import RunContext
    from pydantic_ai.capabilities import AbstractCapability, WrapModelRequestHandler
    from pydantic_ai.messages import (
        BinaryContent,
        ImageUrl,
        ModelMessage,
        ModelRequest,
        ModelResponse,
        TextContent,
        UserPromptPart,
    )
    from pydantic_ai.models import ModelRequestContext

__all__ = ["MemoryCapability"]


class MemoryCapability(AbstractCapability[Any]):
    """`person` is an id, or a function that gives one from the `RunContext`.

    Other keywords are those of `Conversation`. The brief never enters the message history.
    """

    def __init__(
        self,
        memory: SelectiveMemory,
        person: str | Callable[[RunContext[Any]], str | None] | None = None,
        **options: Any,
    ) -> None:
        super().__init__()
        self._conversation = Conversation(memory, **options)
        self._person = person if callable(person) else lambda context: person

    @classmethod
    def get_serialization_name(cls) -> None:
        """No spec file can hold an open memory."""

    async def wrap_model_request(
        self,
        ctx: RunContext[Any],
        *,
        request_context: ModelRequestContext,
        handler: WrapModelRequestHandler,
    ) -> ModelResponse:
        sent = list(request_context.messages)
        messages = [*map(_plain, sent)]
        turn = await self._conversation.before(messages, person=self._person(ctx))
        if turn.brief and sent:
            asked = sent[at := last_user(messages)]
            assert isinstance(asked, ModelRequest)
            parts = list(asked.parts)
            first = next((i for i, p in enumerate(parts) if isinstance(p, UserPromptPart)), None)
            if first is None:
                parts.append(UserPromptPart(turn.brief))
            else:
                parts[first] = _opened(parts[first], turn.brief)
            sent[at] = replace(asked, parts=parts)
        response = await handler(replace(request_context, messages=sent))
        await turn.after(response.text)
        return response


def _plain(given: ModelMessage) -> dict[str, Any]:
    if isinstance(given, ModelResponse):
        return message("assistant", given.text or "")
    prompts = [part.content for part in given.parts if isinstance(part, UserPromptPart)]
    # What a tool shows the model comes as a user's part too.
    if any(part.part_kind in ("tool-return", "retry-prompt") for part in given.parts):
        return message("tool", "")
    items = [item for one in prompts for item in ([one] if isinstance(one, str) else one)]
    texts = [i.content if isinstance(i, TextContent) else i for i in items]
    urls = [i.data_uri for i in items if isinstance(i, BinaryContent) and i.is_image]
    urls += [i.url for i in items if isinstance(i, ImageUrl)]
    words = "\n".join(text for text in texts if isinstance(text, str))
    return message("user" if prompts else "system", words, urls)


def _opened(part: Any, brief: str) -> Any:
    if isinstance(part.content, str):
        return replace(part, content=f"{brief}\n\n{part.content}")
    return replace(part, content=[brief, *part.content])
