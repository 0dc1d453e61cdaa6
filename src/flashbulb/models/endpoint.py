"""Requests to an OpenAI-compatible server, for captions, chat and speech alike."""

import asyncio
import logging
import re
from collections.abc import AsyncGenerator, Awaitable, Callable, Iterator
from concurrent.futures import CancelledError, Future, wait
from contextlib import aclosing, contextmanager, suppress
from dataclasses import dataclass, field
from datetime import UTC, datetime
from email.utils import parsedate_to_datetime
from typing import Any, TypeVar
from urllib.parse import urlsplit

import httpx
import tenacity
from anyio.from_thread import start_blocking_portal

from flashbulb.errors import InputError, ModelError, ModelUnavailableError
from flashbulb.limits import REPLY_BYTES
from flashbulb.reading import read_json
from flashbulb.text import first_line

log = logging.getLogger(__name__)

_Result = TypeVar("_Result")

_TRIES, _PAUSE = 3, 0.25  # the pause, in seconds, doubles
_SILENCE = 10.0  # seconds of waiting, before it is said what for
_PASSING = 408, 429, 500, 502, 503, 504
_OF_THE_REQUEST = 400, 413, 415, 422, 500, 501  # llama.cpp and Ollama refuse a picture with 500


class RefusedError(ModelError):
    """The server is there, and would not take this request."""

    complaint = ""
    """As it came. It may quote the request, so it must not be logged."""


@dataclass(eq=False)
class Endpoint:
    """It follows no redirect, which could carry a picture off this machine."""

    url: str
    section: str
    """The settings that errors name."""
    timeout: float
    key_variable: str
    key: str = field(repr=False)
    how_to_start: str = ""
    proxied: bool = False
    """Whether the environment's proxy is used."""

    def __post_init__(self) -> None:
        self.url, self.key = base_url(self.url), self.key.strip()
        self.name = f"The {self.section.replace('_', ' ')} at {urlsplit(self.url).netloc}"
        self._calls: set[Future[Any]] = set()
        self._told_of_wait = False

    async def pieces(
        self, method: str, route: str, private: str = "", **request: Any
    ) -> AsyncGenerator[bytes, None]:
        """The body as it comes. The time limit is for all of it, and for all tries.

        No word of `private` is in an error.
        """
        deadline = asyncio.get_running_loop().time() + self.timeout
        client = await asyncio.to_thread(http_client, self.url, self.key, proxied=self.proxied)

        async def send() -> httpx.Response:
            return await client.send(client.build_request(method, route, **request), stream=True)

        with self._explained():
            async with client:
                async with asyncio.timeout_at(deadline):
                    response: httpx.Response = await self._retrying()(_closed_unless_good, send)
                if not response.is_success:
                    raise self._refusal(response, private)
                body = response.aiter_bytes()
                while True:
                    # Not around the yield, where it would cancel whatever the caller is doing.
                    async with asyncio.timeout_at(deadline):
                        piece = await anext(body, None)
                    if piece is None:
                        return
                    yield piece

    async def json(self, method: str, route: str, **request: Any) -> Any:
        """None if the body is not JSON."""
        body = b""
        async with aclosing(self.pieces(method, route, **request)) as pieces:
            async for piece in pieces:
                if len(body := body + piece) > REPLY_BYTES:
                    return None
        with suppress(InputError):
            return read_json(body)
        return None

    def blocking(self, work: Callable[[], Awaitable[_Result]]) -> _Result:
        """For a caller that is not async, whether or not its thread runs an event loop."""
        with start_blocking_portal() as portal:
            self._calls.add(call := portal.start_task_soon(work))
            try:
                if not (wait([call], _SILENCE).done or self._told_of_wait):
                    self._told_of_wait = True
                    log.warning("%s is slow. It is given %g s to answer.", self.name, self.timeout)
                return call.result()
            except CancelledError:
                raise ModelUnavailableError(f"{self.name} was not waited for.") from None
            finally:
                self._calls.discard(call)

    def interrupt(self) -> None:
        """End the `blocking` calls of other threads."""
        for call in list(self._calls):
            call.cancel()

    def _retrying(self) -> tenacity.AsyncRetrying:
        def pause(state: tenacity.RetryCallState) -> float:
            asked = state.outcome and _retry_after(state.outcome.result())
            return float(asked or _PAUSE * 2 ** (state.attempt_number - 1))

        return tenacity.AsyncRetrying(
            retry=tenacity.retry_if_result(lambda response: response.status_code in _PASSING),
            wait=pause,
            # Half of the time is left for the answer.
            stop=tenacity.stop_after_attempt(_TRIES) | tenacity.stop_before_delay(self.timeout / 2),
            retry_error_callback=lambda state: state.outcome and state.outcome.result(),
        )

    def _refusal(self, response: httpx.Response, private: str) -> ModelError:
        status, section = response.status_code, self.section
        said = f"{self.name} answered {status} ({self.cause(response.text, private)})."
        fix = f"Check {section}.model, {self.key_variable}, and that {section}.url ends in /v1."
        if status in _OF_THE_REQUEST:
            refused = RefusedError(f"{said} {fix}")
            refused.status, refused.complaint = status, response.text
            return refused
        away = ModelUnavailableError(f"{said} {'Try again later.' if status in _PASSING else fix}")
        away.status, away.retry_after = status, _retry_after(response)
        return away

    def cause(self, complaint: Any, private: str) -> str:
        """What a server says is wrong, less every word of `private`, which it may quote."""
        with suppress(InputError):
            complaint = read_json(complaint) if isinstance(complaint, str) else complaint
        for key in (0, "error", "detail", "message"):  # in the order in which servers nest them
            with suppress(LookupError, TypeError):
                complaint = complaint if isinstance(complaint, str) else complaint[key]
        text = " ".join(str(complaint).replace(self.key or "\0", "...").split())
        text = re.sub(r"\\+(?:[uUx][0-9a-fA-F]+|[nrt])", " ", first_line(text or "no reason"))
        sent = private.casefold()
        return re.sub(r"\w+", lambda word: "_" if word[0].casefold() in sent else word[0], text)

    @contextmanager
    def _explained(self) -> Iterator[None]:
        section = self.section
        try:
            yield
        except TimeoutError:
            raise ModelUnavailableError(
                f"{self.name} did not finish within {self.timeout:g} s. "
                f"Raise {section}.timeout, or use a smaller model."
            ) from None
        except httpx.HTTPError as error:
            absent = isinstance(error, httpx.ConnectError | httpx.ProxyError)
            raise ModelUnavailableError(
                f"{self.name} {'cannot be reached' if absent else 'broke off'} "
                f"({self.cause(first_line(error), '')}). "
                + (self.how_to_start or f"Start the server, or correct {section}.url.")
            ) from None


def base_url(url: str) -> str:
    """People often give the address of a route."""
    return re.sub(r"/(chat/completions|audio/transcriptions)$", "", url.rstrip("/"))


def http_client(url: str, key: str, *, proxied: bool) -> httpx.AsyncClient:
    """It has no time limit of its own."""
    if not (key.isascii() and key.isprintable()):
        raise ModelUnavailableError(
            f"The key for {urlsplit(url).netloc} holds a character that no key has. Copy it again."
        )
    return httpx.AsyncClient(
        base_url=url,
        headers={"User-Agent": "flashbulb"} | ({"Authorization": f"Bearer {key}"} if key else {}),
        timeout=None,
        limits=httpx.Limits(max_connections=None),
        verify=httpx.create_ssl_context(),  # which reads SSL_CERT_FILE, proxied or not
        trust_env=proxied,
    )


async def _closed_unless_good(send: Callable[[], Awaitable[httpx.Response]]) -> httpx.Response:
    """A complaint is read at once, up to a limit."""
    if (response := await send()).is_success:
        return response
    body = b""
    async with aclosing(response):
        async for piece in response.aiter_bytes():
            if len(body := body + piece) > REPLY_BYTES:
                break
    asked = {"Retry-After": response.headers.get("Retry-After", "")}
    return httpx.Response(response.status_code, headers=asked, content=body)


def _retry_after(response: httpx.Response) -> float | None:
    """It may be seconds, or a date."""
    asked = response.headers["Retry-After"]
    if re.fullmatch(r"[0-9]{1,9}(\.[0-9]+)?", asked):
        return float(asked)
    with suppress(ValueError, TypeError):
        return max(0.0, (parsedate_to_datetime(asked) - datetime.now(UTC)).total_seconds())
    return None
