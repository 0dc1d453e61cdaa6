"""Memory for a LangChain agent: `create_agent(model, middleware=[MemoryMiddleware(memory)])`."""

from collections.abc import Awaitable, Callable
from typing import Any

from flashbulb.errors import needs_extra
from flashbulb.integrations import Conversation
from flashbulb.integrations.messages import last_user, message, opened_with
from flashbulb.memory import SelectiveMemory

with needs_extra("langchain"):
    from langchain.agents.middleware import AgentMiddleware, ModelRequest, ModelResponse
    from langchain_core.messages import AIMessage, BaseMessage, HumanMessage

__all__ = ["MemoryMiddleware"]


class MemoryMiddleware(AgentMiddleware):
    """`person` is an id, or a function that gives one from the run's `Runtime`.

    Other keywords are those of `Conversation`. The brief never enters the agent's state.
    """

    def __init__(
        self,
        memory: SelectiveMemory,
        person: str | Callable[[Any], str | None] | None = None,
        **options: Any,
    ) -> None:
        super().__init__()
        self._conversation = Conversation(memory, **options)
        self._person = person if callable(person) else lambda runtime: person

    def wrap_model_call(
        self, request: ModelRequest, handler: Callable[[ModelRequest], ModelResponse]
    ) -> ModelResponse:
        messages = [*map(_plain, request.messages)]
        turn = self._conversation.before_sync(messages, person=self._person(request.runtime))
        response = handler(_briefed(request, last_user(messages), turn.brief))
        turn.after_sync(_reply(response))
        return response

    async def awrap_model_call(
        self, request: ModelRequest, handler: Callable[[ModelRequest], Awaitable[ModelResponse]]
    ) -> ModelResponse:
        messages = [*map(_plain, request.messages)]
        turn = await self._conversation.before(messages, person=self._person(request.runtime))
        response = await handler(_briefed(request, last_user(messages), turn.brief))
        await turn.after(_reply(response))
        return response


def _plain(given: BaseMessage) -> dict[str, Any]:
    role = {"human": "user", "system": "system"}.get(given.type, "assistant")
    if given.additional_kwargs.get("lc_source") == "summarization":  # it is given the user's role
        role = "system"
    images: list[Any] = [block for block in given.content_blocks if block["type"] == "image"]
    urls = [one.get("url") or f"data:image/*;base64,{one.get('base64', '')}" for one in images]
    return message(role, str(given.text), urls)


def _briefed(request: ModelRequest, at: int, brief: str) -> ModelRequest:
    messages = list(request.messages)
    if brief and at < 0:
        messages.append(HumanMessage(brief))
    elif brief:
        content = opened_with(messages[at].content, brief)
        messages[at] = messages[at].model_copy(update={"content": content})
    return request.override(messages=messages)


def _reply(response: ModelResponse) -> str:
    return "\n".join(one.text for one in response.result if isinstance(one, AIMessage))
