"""Talking to an OpenAI-compatible server through the official client."""

import asyncio
import os
import re
from collections.abc import AsyncGenerator, AsyncIterator, Sequence
from contextlib import asynccontextmanager
from typing import Any
from urllib.parse import urlsplit

from flashbulb.config import ChatEndpoint
from flashbulb.errors import ConfigError, ModelError, ModelUnavailableError, install_hint
from flashbulb.text import first_line

HOW_TO_START = (
    "Start one, for example with `ollama serve` and `ollama pull gemma3:4b`, and then pass "
    "--endpoint http://localhost:11434/v1 (the setting chat_endpoint.url)."
)
_HOW_TO_PULL = "Fetch one, as with `ollama pull gemma3:4b`, or name another with --model."
_HEADERS = "accept", "accept-encoding", "connection", "content-length", "content-type"


class RefusedError(ModelError):
    """The server is there, and would not take this request."""


class ChatClient:
    def __init__(self, settings: ChatEndpoint) -> None:
        if settings.url is None:
            raise ConfigError(f"There is no language model to talk to. {HOW_TO_START}")
        try:
            import openai
        except ImportError:
            raise ModelUnavailableError(
                f"The OpenAI client is missing. To get it, {install_hint('llm')}."
            ) from None
        self._openai = openai
        self._settings = settings
        self._url = settings.url.rstrip("/").removesuffix("/chat/completions")
        self._name = f"The endpoint at {urlsplit(self._url).netloc}"
        self._model = settings.model

    async def model(self) -> str:
        """The one that is set, else the first that the server lists."""
        if self._model is None:
            if not (listed := await self._listed()):
                raise ModelUnavailableError(f"{self._name} has no model. {_HOW_TO_PULL}")
            self._model = listed[0]
        return self._model

    async def check(self) -> str | None:
        """Raises if the server is not there. Gives a warning if it does not list the model."""
        model = await self.model()
        try:
            listed = await self._listed()
        except ModelUnavailableError:
            raise
        except ModelError as error:  # a server that lists nothing may still answer
            return str(error)
        if {model, f"{model}:latest"} & {*listed}:
            return None
        offered = ", ".join(listed[:10]) or "none"
        return f"{self._name} does not list {model} (it has {offered}). {_HOW_TO_PULL}"

    async def _listed(self) -> list[str]:
        async with self._connected() as client, asyncio.timeout(self._settings.timeout):
            models = (await client.models.list()).data or ()  # null from a new Ollama
            return [model.id for model in models if "embed" not in model.id]

    async def stream(
        self, messages: list[dict[str, Any]], **options: Any
    ) -> AsyncGenerator[str, None]:
        """The answer, piece by piece. The time limit is for the whole of it."""
        model, heard = await self.model(), False
        deadline = asyncio.get_running_loop().time() + self._settings.timeout
        async with self._connected(messages) as client:
            async with asyncio.timeout_at(deadline):
                chunks = await client.chat.completions.create(
                    model=model,
                    messages=messages,
                    stream=True,
                    **{self._length_key: self._settings.max_tokens},
                    **options,
                )
            async with chunks:
                while True:
                    # Not around the yield, where it would cancel whatever the caller is doing.
                    async with asyncio.timeout_at(deadline):
                        chunk = await anext(chunks, None)
                    if chunk is None:
                        break
                    if piece := chunk.choices and chunk.choices[0].delta.content:
                        heard = heard or bool(piece.strip())
                        yield piece
        if not heard:
            raise ModelError(
                f"{self._name} gave no answer. Check that it is an OpenAI-compatible base URL, "
                "ending in /v1; for a model that reasons first, raise chat_endpoint.max_tokens."
            )

    @property
    def _is_openai(self) -> bool:
        return urlsplit(self._url).hostname == "api.openai.com"

    @property
    def _length_key(self) -> str:
        return "max_completion_tokens" if self._is_openai else "max_tokens"

    @asynccontextmanager
    async def _connected(self, messages: Sequence[dict[str, Any]] = ()) -> AsyncIterator[Any]:
        """A client for one request, whose failures become ours."""
        openai, local = self._openai, self._settings.is_local
        # OpenAI's own key goes to OpenAI alone.
        key = os.environ.get("FLASHBULB_CHAT_KEY") or (
            self._is_openai and os.environ.get("OPENAI_API_KEY")
        )

        async def anonymise(request: Any) -> None:
            """The client describes this machine, and adds OpenAI's own settings, in headers."""
            for name in list(request.headers):
                if name.startswith("x-stainless-") or not (self._is_openai or name in _HEADERS):
                    del request.headers[name]
            if not self._is_openai:  # OPENAI_CUSTOM_HEADERS can replace these too
                request.headers.update(
                    {
                        "host": request.url.netloc.decode(),
                        "authorization": f"Bearer {key or 'none'}",
                        "user-agent": "flashbulb",
                    }
                )

        # A proxy or a redirect would carry a local request's pictures off this machine.
        http = await asyncio.to_thread(
            openai.DefaultAsyncHttpxClient,
            trust_env=not local,
            follow_redirects=False,
            event_hooks={"request": [anonymise]},
        )
        try:
            async with openai.AsyncOpenAI(
                base_url=self._url, api_key=key or "none", http_client=http, max_retries=0
            ) as client:
                yield client
        except (TimeoutError, openai.APITimeoutError):
            raise ModelUnavailableError(
                f"{self._name} did not finish within {self._settings.timeout:g} s. "
                "Raise chat_endpoint.timeout, or use a smaller model."
            ) from None
        except openai.APIConnectionError as error:
            raise ModelUnavailableError(
                f"{self._name} cannot be reached. {HOW_TO_START}"
            ) from error
        except openai.APIStatusError as error:
            kind = RefusedError if error.status_code in (400, 415, 422, 500, 501) else ModelError
            body = error.body or error
            cause = _without_echo(
                body.get("message", body) if isinstance(body, dict) else body, messages
            )
            raise kind(
                f"{self._name} answered {error.status_code} ({cause}). "
                "Check --model, FLASHBULB_CHAT_KEY, and that --endpoint ends in /v1."
            ) from None  # a logged traceback would show the whole complaint
        except Exception as error:  # the client does not check what it is sent
            raise ModelError(
                f"{self._name} broke off or answered nonsense ({_without_echo(error, messages)}). "
                "Check that it is an OpenAI-compatible base URL, ending in /v1."
            ) from None


def _without_echo(cause: object, messages: Sequence[dict[str, Any]]) -> str:
    """A server's complaint less every word that it was sent: it may quote them, and be logged."""
    contents = (message.get("content") or "" for message in messages)
    parts = (part for c in contents for part in ([{"text": c}] if isinstance(c, str) else c))
    sent = " ".join(part.get("text", "") for part in parts).casefold()
    text = re.sub(r"\\+(?:[uUx][0-9a-fA-F]+|[nrt])", " ", first_line(cause))
    return re.sub(r"\w+", lambda word: "_" if word[0].casefold() in sent else word[0], text)
