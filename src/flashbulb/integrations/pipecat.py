"""Memory for a Pipecat pipeline: put `MemoryProcessor(memory)` just before the LLM service."""

import io
from typing import Any

from PIL import Image

from flashbulb.errors import needs_extra
from flashbulb.integrations import Conversation
from flashbulb.integrations.messages import with_brief
from flashbulb.memory import SelectiveMemory

with needs_extra("pipecat"):
    from pipecat.frames.frames import (
        Frame,
        InputImageRawFrame,
        LLMContextAssistantTurnFrame,
        LLMContextFrame,
        LLMContextUserTurnFrame,
        StartFrame,
    )
    from pipecat.processors.aggregators.llm_context import LLMContext
    from pipecat.processors.frame_processor import FrameDirection, FrameProcessor

__all__ = ["MemoryProcessor"]

_SEEN = "flashbulb"


class MemoryProcessor(FrameProcessor):
    """Without `person`, faces in the camera's frames decide.

    Other keywords are those of `Conversation`. The brief never enters the shared context.
    """

    def __init__(self, memory: SelectiveMemory, person: str | None = None, **options: Any) -> None:
        super().__init__()
        self.person = person
        self._conversation = Conversation(memory, **options)
        self._before_guess: list[Any] | None = None

    async def process_frame(self, frame: Frame, direction: FrameDirection) -> None:
        await super().process_frame(frame, direction)
        conversation, person = self._conversation, self.person
        if isinstance(frame, StartFrame) and self.next:
            self.next.add_event_handler("on_before_process_frame", self._after_a_tool)
        elif isinstance(frame, LLMContextFrame) and direction == FrameDirection.DOWNSTREAM:
            await self._brief(frame)
        elif isinstance(frame, LLMContextUserTurnFrame) and not frame.speculation:
            # If the guess at their words was right, no other context follows.
            if (history := self._before_guess) is not None:
                conversation.hear(
                    [*history, {"role": "user", "content": frame.text}], person=person
                )
            self._before_guess = None
        elif isinstance(frame, LLMContextAssistantTurnFrame):  # as far as it was spoken
            conversation.say(frame.text, person=person)
        elif isinstance(frame, InputImageRawFrame) and frame.transport_source != "screenVideo":
            conversation.see(lambda: _picture(frame), person=person)
        await self.push_frame(frame, direction)

    async def cleanup(self) -> None:
        await self._conversation.flush()
        await super().cleanup()  # type: ignore[no-untyped-call]

    async def _after_a_tool(self, model: FrameProcessor, frame: Frame) -> None:
        """The context then comes to the model from its other side."""
        if isinstance(frame, LLMContextFrame) and _SEEN not in frame.metadata:
            await self._brief(frame)

    async def _brief(self, frame: LLMContextFrame) -> None:
        shared, final = frame.context, not frame.speculation
        frame.metadata[_SEEN] = True
        self._before_guess = None if final else shared.messages[:-1]
        turn = await self._conversation.before(shared.messages, person=self.person, final=final)
        if turn.brief:
            frame.context = _Briefed(shared, turn.brief)


class _Briefed(LLMContext):
    """The shared context itself, since tools change it, but with the brief when it is read."""

    __slots__ = ("_brief",)

    def __init__(self, shared: LLMContext, brief: str) -> None:
        self.__dict__, self._brief = shared.__dict__, brief

    def get_messages(self, *arguments: Any, **keywords: Any) -> list[Any]:
        return with_brief(super().get_messages(*arguments, **keywords), self._brief)


def _picture(frame: InputImageRawFrame) -> Image.Image:
    if (kind := frame.format or "RGB") in ("RGB", "RGBA", "L"):
        return Image.frombytes(kind, frame.size, frame.image)
    return Image.open(io.BytesIO(frame.image))
