"""Chat completions, for captions and for conversation."""

import logging
import os
from collections.abc import AsyncGenerator
from contextlib import aclosing
from typing import Any, Self
from urllib.parse import urlsplit

from flashbulb.config import ChatEndpoint
from flashbulb.errors import ConfigError, ModelError, ModelUnavailableError
from flashbulb.models.answers import Answer, text_of
from flashbulb.models.endpoint import Endpoint, RefusedError

log = logging.getLogger(__name__)

Messages = list[dict[str, Any]]

HOW_TO_START = (
    "Start one, for example with `ollama serve` and `ollama pull gemma3:4b`, and then pass "
    "--endpoint http://localhost:11434/v1 (the setting chat_endpoint.url)."
)
_HOW_TO_PULL = "Fetch one, as with `ollama pull gemma3:4b`, or name another with --model."
_TO_THINK = 4000  # tokens, on top of those for the answer


class ChatClient:
    """It learns what its model needs from the server's answers, since names tell nothing."""

    def __init__(
        self, endpoint: Endpoint, model: str | None, max_tokens: int, *, private: bool = True
    ) -> None:
        self.endpoint = endpoint
        self._model, self._max_tokens = model, max_tokens
        self._private = private  # whether the words that are sent must stay out of errors
        self._refused: set[str] = set()
        self._thinks = False

    @classmethod
    def of(cls, settings: ChatEndpoint) -> Self:
        if settings.url is None:
            raise ConfigError(f"There is no language model to talk to. {HOW_TO_START}")
        endpoint = Endpoint(
            settings.url,
            "chat_endpoint",
            settings.timeout,
            "FLASHBULB_CHAT_KEY",
            key_for(settings.url, "FLASHBULB_CHAT_KEY"),
            HOW_TO_START,
            proxied=not settings.is_local,
        )
        return cls(endpoint, settings.model, settings.max_tokens)

    async def model(self) -> str:
        """The one that is set, else the first that the server lists."""
        if self._model is None:
            if not (listed := await self._listed()):
                raise ModelUnavailableError(f"{self.endpoint.name} has no model. {_HOW_TO_PULL}")
            self._model = listed[0]
        return self._model

    async def check(self) -> str | None:
        """Raises if the server is not there. Gives a warning if it does not list the model."""
        model = await self.model()
        try:
            listed = await self._listed()
        except ModelError as error:
            if not error.status:
                raise
            return str(error)  # a server that lists nothing may still answer
        if {model, f"{model}:latest"} & {*listed}:
            return None
        offered = ", ".join(listed[:10]) or "none"
        return f"{self.endpoint.name} does not list {model} (it has {offered}). {_HOW_TO_PULL}"

    async def stream(self, messages: Messages, **options: Any) -> AsyncGenerator[str, None]:
        """The answer, piece by piece. A refusal is an answer too, to be told to the person."""
        async with aclosing(self._tries(messages, options, stream=True)) as pieces:
            async for new, answer in pieces:  # noqa: B007
                for piece in new:
                    yield piece
        if answer.finish == "length":
            log.warning("%s", self.cut_off())

    async def whole(self, messages: Messages, *, stream: bool = False, **options: Any) -> Answer:
        """For a program to read, so a refusal is an error."""
        answers = [answer async for _, answer in self._tries(messages, options, stream=stream)]
        if answers[-1].refused:
            raise self.declined()
        return answers[-1]

    def cut_off(self) -> ModelError:
        name, section = self.endpoint.name, self.endpoint.section
        return ModelError(f"{name} was cut off at its longest answer. Raise {section}.max_tokens.")

    def declined(self) -> ModelError:
        name, section = self.endpoint.name, self.endpoint.section
        return ModelError(f"{name} declined to answer. If it often does, change {section}.model.")

    async def _listed(self) -> list[str]:
        listing = await self.endpoint.json("GET", "models")
        try:  # `data` is null from a new Ollama
            return [one["id"] for one in listing["data"] or () if "embed" not in one["id"]]
        except (LookupError, TypeError):
            return []

    async def _tries(
        self, messages: Messages, options: dict[str, Any], *, stream: bool
    ) -> AsyncGenerator[tuple[list[str], Answer], None]:
        """The request is made again only while the model has said nothing."""
        sent = " ".join(text_of(one.get("content")) for one in messages) if self._private else ""
        refused, thinks = set(self._refused), self._thinks
        while True:
            length = "max_completion_tokens" if "max_tokens" in refused else "max_tokens"
            request = {"model": await self.model(), "messages": messages, "stream": stream}
            request |= {length: self._max_tokens + _TO_THINK * thinks} | options
            request = {key: value for key, value in request.items() if key not in refused}
            answer = Answer()
            try:
                body = self.endpoint.pieces("POST", "chat/completions", sent, json=request)
                async with aclosing(body):
                    async for piece in body:
                        yield answer.feed(piece), answer
                yield answer.feed(b""), answer
            except RefusedError as error:
                named = {key for key in ("max_tokens", "temperature") if key in error.complaint}
                if not named & request.keys():
                    raise
                refused |= named
                continue
            self._refused = refused
            spent = answer.finish == "length" and (answer.thought or not answer.text)
            if spent and not thinks:
                self._thinks = thinks = True
                if not (stream and answer.text):
                    continue
            self._check(answer, sent)
            return

    def _check(self, answer: Answer, sent: str) -> None:
        name, section = self.endpoint.name, self.endpoint.section
        if answer.broke_off:
            cause = self.endpoint.cause(answer.error or "the connection ended", sent)
            raise ModelError(f"{name} broke off ({cause}). See the server's log.")
        if answer.finish == "content_filter":
            raise self.declined()
        if answer.finish == "length" and not answer.text:
            raise self.cut_off()
        if answer.garbled or not answer.text:
            raise ModelError(
                f"{name} gave no chat completion. "
                f"Check that {section}.url is an OpenAI-compatible base URL, ending in /v1."
            )


def key_for(url: str, variable: str) -> str:
    """OpenAI's own key goes to OpenAI alone."""
    theirs = urlsplit(url).hostname == "api.openai.com" and os.environ.get("OPENAI_API_KEY")
    return (os.environ.get(variable) or theirs or "").strip()
