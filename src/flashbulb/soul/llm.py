"""Language-model steps over any OpenAI-compatible endpoint. They need no soul."""

import json
import logging
import re
import time
from collections.abc import AsyncIterator, Iterable
from contextlib import aclosing, suppress
from datetime import UTC, datetime
from typing import Any, Literal, TypeVar

import pydantic

from flashbulb.config import ChatEndpoint, Config, load_config
from flashbulb.errors import InputError, ModelError
from flashbulb.models.answers import Answer, without_thoughts
from flashbulb.models.chat import ChatClient, Messages
from flashbulb.models.endpoint import RefusedError
from flashbulb.records import Affect
from flashbulb.soul.actions import Actions
from flashbulb.soul.memory import Memory
from flashbulb.soul.perception import Perception
from flashbulb.soul.step import running_step
from flashbulb.soul.working_memory import WorkingMemory, estimate_tokens
from flashbulb.text import first_line

__all__ = ["LanguageModel"]

log = logging.getLogger(__name__)

_Answer = TypeVar("_Answer", bound=pydantic.BaseModel)

# A refusal may be of that one picture, and a server may be given another model.
_BLIND_FOR = 300.0  # seconds
_OF_PICTURES = re.compile("(?i)image|vision|multimodal")
_APPRAISE = (
    "You judge the emotion that a remark stirs in a warm listener. Small talk and plain questions "
    "are neutral. Intensity runs from 0, none, to 1, life-changing."
)


class _Appraisal(pydantic.BaseModel):
    label: Literal["neutral", "joy", "sadness", "surprise", "anger", "fear", "disgust", "goodbye"]
    intensity: float = pydantic.Field(ge=0, le=1)

    @pydantic.field_validator("label", mode="before")
    @classmethod
    def _as_known(cls, label: object) -> object:
        known = {"happy": "joy", "sad": "sadness", "angry": "anger", "surprised": "surprise"}
        return known.get(name := str(label).strip().casefold(), name)


class LanguageModel:
    """`LanguageModel("http://localhost:11434/v1", "gemma3:4b")`.

    Keywords are the settings under `chat_endpoint`, which may also be passed whole. Pictures go
    only to an endpoint on this machine, unless `allow_remote` is set. Any other gets captions.
    """

    def __init__(self, url: str | ChatEndpoint, model: str | None = None, **settings: Any) -> None:
        given = url.model_dump() if isinstance(url, ChatEndpoint) else {"url": url}
        given |= settings | ({"model": model} if model else {})
        flags = {f"chat_endpoint.{key}": value for key, value in given.items()}
        self._settings = own = load_config(Config(), flags).chat_endpoint
        self._client = ChatClient.of(own)
        self._sees = own.pictures and (own.is_local or own.allow_remote)
        self._blind_until = 0.0

    async def name(self) -> str:
        """The model in use. It fails if the server is not there, and warns if the model is not."""
        if doubt := await self._client.check():
            log.warning("%s", doubt)
        return await self._client.model()

    def stream(self, memories: Iterable[Memory]) -> AsyncIterator[str]:
        """The model's next words, piece by piece."""
        return self._stream(memories)

    async def reply(self, working_memory: WorkingMemory) -> WorkingMemory:
        """Working memory with the model's reply added. In a turn, it is spoken as it comes."""
        pieces = self._stream(working_memory)
        if step := running_step():
            text = await Actions(step).speak(pieces)
        else:
            text = "".join([piece async for piece in pieces])
        return working_memory.with_monologue(without_thoughts(text))

    async def ask(self, memories: Iterable[Memory], question: str, shape: type[_Answer]) -> _Answer:
        """An answer in the shape of a pydantic model. One that does not fit gets a second try."""
        schema = shape.model_json_schema()
        prompt = f"{question}\nAnswer with one JSON object of this schema: {json.dumps(schema)}"
        asked = _gathered(memories).with_memory(Memory("user", prompt))
        form = {"name": "answer", "schema": schema}
        options: dict[str, Any] = {"response_format": {"type": "json_schema", "json_schema": form}}
        for _ in range(2):
            try:
                answer = await self._whole(asked, **options)
            except RefusedError:  # not every server can hold a model to a schema
                answer = await self._whole(asked, **(options := {}))
            try:
                return shape.model_validate(_json_in(answer.text))
            except pydantic.ValidationError as error:
                if answer.finish == "length":
                    raise self._client.cut_off() from None
                first = error.errors()[0]
                fault = f"{'.'.join(map(str, first['loc'])) or 'the answer'}: {first['msg']}"
            again = Memory("user", f"That does not fit ({fault}). Give the JSON object alone.")
            asked = asked.with_monologue(answer.text).with_memory(again)
        raise ModelError(
            f"The model twice gave an answer that does not fit ({first_line(fault)}). "
            "Use a larger model, or a server that enforces JSON schemas, such as Ollama."
        )

    async def appraise(
        self, utterance: str | Perception | WorkingMemory, *, at: datetime | None = None
    ) -> Affect:
        """The emotion that an utterance stirs, with its time: `memory.feel(**vars(affect))`.

        Of a working memory, the last utterance is taken. Plain text is of the present, or `at`.
        """
        said = _as_perception(utterance)
        answer = await self.ask(
            [Memory("system", _APPRAISE)],
            f"The remark: {json.dumps(said.content, ensure_ascii=False)}",
            _Appraisal,
        )
        moment = at.astimezone(UTC) if at else said.timestamp
        return Affect(
            answer.label, answer.intensity, moment, said.person, said.content, source=said.source
        )

    async def _whole(self, memories: Iterable[Memory], **options: Any) -> Answer:
        *seeing, blind = self._requests(memories)
        for messages in seeing:
            with suppress(RefusedError):
                return await self._client.whole(messages, stream=True, temperature=0, **options)
        return await self._client.whole(blind, stream=True, temperature=0, **options)

    async def _stream(self, memories: Iterable[Memory]) -> AsyncIterator[str]:
        requests = self._requests(memories)
        for messages in requests:
            try:
                async with aclosing(self._client.stream(messages)) as pieces:
                    async for piece in pieces:
                        yield piece
                break
            except RefusedError as error:
                if messages is requests[-1]:
                    raise
                # Otherwise a 500 is the server's own trouble, which passes.
                of_pictures = error.status != 500 or bool(_OF_PICTURES.search(error.complaint))
        if messages is not requests[0] and of_pictures:
            log.info("The model takes no pictures, so it gets their captions.")
            self._blind_until = time.monotonic() + _BLIND_FOR

    def _requests(self, memories: Iterable[Memory]) -> list[Messages]:
        """With the pictures, if they may go, and then with their captions."""
        fitting = _fit(_gathered(memories), self._settings.context_tokens)
        sees = self._sees and time.monotonic() >= self._blind_until
        tries = [True, False] if sees and any(m.pictures for m in fitting) else [False]
        return [_in_turns(fitting.to_messages(images=images)) for images in tries]


def _gathered(memories: Iterable[Memory]) -> WorkingMemory:
    return memories if isinstance(memories, WorkingMemory) else WorkingMemory(memories)


def _fit(memories: WorkingMemory, budget: int) -> WorkingMemory:
    """Whatever the budget, the last memory stays: it is what is being answered."""
    if not memories:
        raise InputError("There is nothing for the model to answer. Add a memory first.")
    needed = [*memories.without_regions("default"), memories[-1]]
    return memories.within(max(budget, sum(map(estimate_tokens, needed))))


def _in_turns(messages: list[dict[str, Any]]) -> list[dict[str, Any]]:
    """Many chat templates want one system message, and then strict turns from the user on."""
    turns: list[dict[str, Any]] = []
    for message in messages:
        opening = all(turn["role"] == "system" for turn in turns)
        role = "user" if message["role"] == "system" and not opening else message["role"]
        if opening and role == "assistant":
            turns.append({"role": "user", "content": "[The conversation so far.]"})
        if turns and turns[-1]["role"] == role:
            turns[-1] = {"role": role, "content": _joined(turns[-1]["content"], message["content"])}
        else:
            turns.append(message | {"role": role})
    return turns


def _joined(*contents: str | list[Any]) -> str | list[Any]:
    if all(isinstance(content, str) for content in contents):
        return "\n\n".join(map(str, contents))
    lists = ([{"type": "text", "text": c}] if isinstance(c, str) else c for c in contents)
    return [part for parts in lists for part in parts]


def _json_in(text: str) -> object:
    """Models wrap it in a fence."""
    try:
        return json.JSONDecoder().raw_decode(text, text.index("{"))[0]
    except (ValueError, RecursionError):
        return None


def _as_perception(utterance: str | Perception | WorkingMemory) -> Perception:
    if isinstance(utterance, WorkingMemory):
        last = next((m for m in reversed(utterance) if m.role == "user" and not m.region), None)
        if last is None:
            raise InputError("Working memory holds no utterance to appraise. Perceive one first.")
        # The default wording is NAME ACTION: "CONTENT".
        quoted = last.text.partition(': "')[2] if last.text.endswith('"') else ""
        then = last.metadata.get("timestamp", datetime.now(UTC))
        words = quoted[:-1] or last.text
        return Perception("said", words, metadata=last.metadata, timestamp=then, person=last.person)
    return utterance if isinstance(utterance, Perception) else Perception("said", utterance)
