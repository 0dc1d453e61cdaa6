"""Memory for a LiveKit agent: derive it from `MemoryAgent`, in place of `Agent`."""

from collections.abc import AsyncIterator, Callable
from typing import Any

from PIL import Image

from flashbulb.errors import needs_extra
from flashbulb.integrations import Conversation
from flashbulb.integrations.messages import last_user, message
from flashbulb.memory import SelectiveMemory

with needs_extra("livekit"):
    from livekit import rtc
    from livekit.agents import Agent, AgentSession, ConversationItemAddedEvent, ModelSettings, llm
    from livekit.agents.voice.io import VideoInput

__all__ = ["MemoryAgent"]


class MemoryAgent(Agent):
    """Without `person`, faces in the session's video decide. Other keywords are `Agent`'s.

    The brief never enters the chat's history. An `llm_node`, `on_enter` or `on_exit` of your own
    calls `super()`.
    """

    def __init__(
        self,
        memory: SelectiveMemory | Conversation,
        person: str | None = None,
        **options: Any,
    ) -> None:
        super().__init__(**options)
        self.person = person
        self._conversation = memory if isinstance(memory, Conversation) else Conversation(memory)
        self._listens_to: AgentSession[Any] | None = None

    async def on_enter(self) -> None:
        self._listen()

    async def on_exit(self) -> None:
        await self._conversation.flush()

    async def llm_node(
        self, chat_ctx: llm.ChatContext, tools: list[llm.Tool], model_settings: ModelSettings
    ) -> AsyncIterator[Any]:
        # The model may be started on a guess at their words, so only the session's word is final.
        missed, messages = self._listen(), [*map(_plain, chat_ctx.items)]
        turn = await self._conversation.before(messages, person=self.person, final=missed)
        briefed, at = chat_ctx.copy(), last_user(messages)
        if turn.brief and at < 0:
            briefed.add_message(role="user", content=turn.brief)
        elif turn.brief and (asked := briefed.items[at]).type == "message":
            briefed.items[at] = asked.model_copy(update={"content": [turn.brief, *asked.content]})
        async for chunk in Agent.default.llm_node(self, briefed, tools, model_settings):
            yield chunk

    def _listen(self) -> bool:
        """True if it had not been listening."""
        if (session := self.session) is self._listens_to:
            return False
        self._listens_to = session
        session.on("conversation_item_added", self._added)
        if session.input.video:
            session.input.video = _Tap(session.input.video, self._see)
        return True

    def _is_active(self) -> bool:
        return bool(self._listens_to and self._listens_to.current_agent is self)

    def _added(self, event: ConversationItemAddedEvent) -> None:
        if not (isinstance(item := event.item, llm.ChatMessage) and self._is_active()):
            return
        if item.role == "assistant":  # as far as it was spoken
            self._conversation.say(item.text_content, person=self.person)
        elif item.role == "user":
            earlier = (one for one in self.chat_ctx.items if one.created_at <= item.created_at)
            items = [*(one for one in earlier if one.id != item.id), item]
            self._conversation.hear([*map(_plain, items)], person=self.person)

    def _see(self, frame: rtc.VideoFrame) -> None:
        if self._is_active():
            self._conversation.see(lambda: _picture(frame), person=self.person)


class _Tap(VideoInput):
    def __init__(self, source: VideoInput, see: Callable[[rtc.VideoFrame], None]) -> None:
        super().__init__(label="flashbulb", source=source)
        self._see = see

    async def __anext__(self) -> rtc.VideoFrame:
        self._see(frame := await super().__anext__())
        return frame


def _plain(item: llm.ChatItem) -> dict[str, Any]:
    if item.type != "message":
        return message("tool" if item.type.startswith("function_call") else "system", "")
    images = (part.image for part in item.content if isinstance(part, llm.ImageContent))
    return message(item.role, item.text_content or "", [u for u in images if isinstance(u, str)])


def _picture(frame: rtc.VideoFrame) -> Image.Image:
    rgb = rtc.VideoBufferType.RGB24
    pixels = (frame if frame.type == rgb else frame.convert(rgb)).data
    return Image.frombytes("RGB", (frame.width, frame.height), bytes(pixels))
