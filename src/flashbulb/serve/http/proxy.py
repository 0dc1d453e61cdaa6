"""An OpenAI-compatible server in front of another, which gives each person's chat a memory."""

import asyncio
import json
import logging
from collections.abc import AsyncIterator, Iterable
from contextlib import suppress
from http.cookiejar import DefaultCookiePolicy
from typing import Any
from urllib.parse import quote, unquote, urlsplit

import anyio
import httpx
from fastapi import APIRouter, Request, Response
from fastapi.responses import StreamingResponse

from flashbulb.errors import InputError
from flashbulb.integrations import Conversation, Turn
from flashbulb.memory import SelectiveMemory
from flashbulb.models.answers import Answer
from flashbulb.models.chat import key_for
from flashbulb.models.endpoint import base_url, http_client
from flashbulb.reading import read_json
from flashbulb.serve.http.access import Access
from flashbulb.serve.http.problems import Refusal
from flashbulb.text import first_line

log = logging.getLogger(__name__)

_CONNECTING = 10.0  # seconds. How long an answer may take is for the client to say.
_OF_ONE_HOP = {
    *("connection", "keep-alive", "te", "trailer", "transfer-encoding", "upgrade", "expect"),
    *("content-length", "content-encoding", "accept-encoding", "host", "date", "server", "alt-svc"),
}
_OURS = {"authorization", "proxy-authorization", "cookie", "set-cookie", "origin", "referer"}
_OUR_PREFIXES = "x-flashbulb-", "x-forwarded-", "sec-", "access-control-"


class Proxy:
    def __init__(self, memory: SelectiveMemory, access: Access) -> None:
        settings = memory.config.serve
        url = base_url(settings.upstream or "")
        key = key_for(url, "FLASHBULB_UPSTREAM_KEY")
        self._client = http_client(url, key, proxied=not settings.upstream_is_local)
        self._client.timeout = httpx.Timeout(None, connect=_CONNECTING)
        self._client.cookies.jar.set_policy(DefaultCookiePolicy(allowed_domains=[]))
        self._name = f"The upstream at {urlsplit(url).netloc}"
        self._token = access.token
        self._conversation = Conversation(memory)
        self._warned = False
        self.router = APIRouter(prefix="/v1", include_in_schema=False)
        self.router.post("/chat/completions")(self._chat)
        self.router.get("/models")(self._models)
        self.router.get("/models/{name:path}")(self._models)

    async def close(self) -> None:
        if cut_short := asyncio.all_tasks() - {asyncio.current_task()}:
            await asyncio.wait(cut_short, timeout=1)  # they keep their replies as far as they came
        await self._conversation.flush()
        await self._client.aclose()

    async def _models(self, request: Request, name: str = "") -> Response:
        if {".", ".."} & {*name.split("/")}:  # it would lead to the upstream's other routes
            raise Refusal(404, "No model has that name. See /v1/models.", "model")
        return await self._forward(request, f"models/{quote(name)}" if name else "models", b"")

    async def _chat(self, request: Request) -> Response:
        body, turn = await request.body(), None
        fields = await asyncio.to_thread(_fields, body)
        if fields and request.headers.get("x-flashbulb-memory", "").casefold() != "off":
            person = _person(fields, request)
            turn = await self._conversation.before(fields["messages"], person=person)
            if not (turn.person or self._warned):
                self._warned = True
                log.warning(
                    "A chat names nobody, so it has no memory. Give a person's id as `user`."
                )
            if turn.brief:
                fields["messages"] = turn.messages
                body = (await asyncio.to_thread(json.dumps, fields)).encode()
        return await self._forward(request, "chat/completions", body, turn)

    async def _forward(
        self, request: Request, route: str, body: bytes, turn: Turn | None = None
    ) -> Response:
        query = [(k, v) for k, v in request.query_params.multi_items() if self._token not in k + v]
        headers = self._passed(request.headers.raw)
        sent = self._client.build_request(
            request.method, route, content=body, headers=headers, params=tuple(query)
        )
        response = await self._send(sent, request)
        if response.has_redirect_location:  # the client would follow it, with our token
            await response.aclose()
            raise Refusal(502, f"{self._name} redirects. Give --upstream its final address.")
        keeps = turn if turn and response.is_success else None
        relayed = StreamingResponse(_relay(response, keeps), response.status_code)
        relayed.raw_headers = self._passed(response.headers.raw)
        return relayed

    async def _send(self, sent: httpx.Request, request: Request) -> httpx.Response:
        """A client that leaves stops the model, even before it has said anything."""
        sending = asyncio.create_task(self._client.send(sent, stream=True))
        leaving = asyncio.ensure_future(_left(request))
        try:
            await asyncio.wait([sending, leaving], return_when=asyncio.FIRST_COMPLETED)
            if not sending.done():
                raise Refusal(499, "The client has left.")
            return sending.result()
        except httpx.HTTPError as error:
            fix = "Start it, or correct --upstream."
            raise Refusal(
                502, f"{self._name} gave no answer ({first_line(error)}). {fix}"
            ) from None
        finally:
            sending.cancel()
            leaving.cancel()

    def _passed(self, headers: Iterable[tuple[bytes, bytes]]) -> list[tuple[bytes, bytes]]:
        def passes(name: str, value: bytes) -> bool:
            ours = name in _OURS or name.startswith(_OUR_PREFIXES) or self._token.encode() in value
            return not (ours or name in _OF_ONE_HOP)

        return [(n.lower(), value) for n, value in headers if passes(n.decode().lower(), value)]


async def _relay(response: httpx.Response, turn: Turn | None) -> AsyncIterator[bytes]:
    """The bytes as they come. The reply is kept before its end is sent on, for the next request."""
    answer = Answer()
    try:
        async for piece in response.aiter_bytes():
            if turn and piece:
                answer.feed(piece)
                if answer.done:
                    kept, turn = turn, None
                    await kept.after(answer.text)
            yield piece
    finally:
        with anyio.CancelScope(shield=True):  # also when the client has left
            answer.feed(b"")
            await asyncio.gather(response.aclose(), *[turn.after(answer.text)] if turn else [])


async def _left(request: Request) -> None:
    while (await request.receive())["type"] != "http.disconnect":
        pass


def _fields(body: bytes) -> dict[str, Any] | None:
    """None for what is no chat. The upstream says what is wrong with it."""
    with suppress(InputError):
        fields = read_json(body)
        if isinstance(fields, dict) and isinstance(fields.get("messages"), list):
            return fields if fields["messages"] else None
    return None


def _person(fields: dict[str, Any], request: Request) -> str | None:
    if (user := fields.get("user")) not in (None, ""):
        if type(user) not in (str, int):
            raise Refusal(400, "`user` must be a person's id, as text.", "user")
        return str(user)
    named = request.headers.get("x-flashbulb-person", "")
    return unquote(named.encode("latin-1").decode(errors="replace")) or None
