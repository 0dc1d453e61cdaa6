"""What every request passes before it reaches a route: access, load and size."""

import asyncio
import logging
import time
from collections import Counter

import httpx
from starlette.datastructures import MutableHeaders
from starlette.formparsers import MultiPartParser
from starlette.requests import HTTPConnection
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from flashbulb.errors import InputError
from flashbulb.limits import (
    HTTP_BODY_SECONDS,
    HTTP_JSON_BYTES,
    HTTP_REQUESTS,
    HTTP_STREAMS,
    HTTP_UPLOAD_BYTES,
    MB,
)
from flashbulb.reading import check_nesting
from flashbulb.serve.http.problems import Refusal
from flashbulb.serve.http.site import Site
from flashbulb.text import first_line

log = logging.getLogger(__name__)

_OPEN = ("/", "/docs", "/openapi.json", "/healthz", "/api/session")  # none tells of anybody
_HELD_BYTES = 8 * HTTP_UPLOAD_BYTES  # of all bodies at once
_HEADERS = {
    "Cache-Control": "no-store",  # a browser's cache is out of erasure's reach
    "Content-Security-Policy": (
        "default-src 'self'; img-src 'self' blob: data:; media-src 'self' blob:; "
        "base-uri 'none'; form-action 'self'; frame-ancestors 'none'"
    ),
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "same-origin",
    "X-Accel-Buffering": "no",  # or nginx holds events and tokens back
    "X-Content-Type-Options": "nosniff",
}

# A body is in memory already. Left alone, Starlette would copy a large upload to a file on disk.
MultiPartParser.spool_max_size = HTTP_UPLOAD_BYTES


class Guard:
    def __init__(self, app: ASGIApp, site: Site) -> None:
        self._app = app
        self._site = site
        self._busy: Counter[str] = Counter()

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        began, taken = time.monotonic(), Counter[str]()

        async def respond(message: Message) -> None:
            if message["type"] == "http.response.start":
                MutableHeaders(scope=message).update(_HEADERS)
                route = getattr(scope.get("route"), "path", "other")  # a path would name a person
                self._site.metrics.request(route, message["status"], time.monotonic() - began)
            await send(message)

        try:
            try:
                request = HTTPConnection(scope)
                self._admit(request, taken)
                body = [await self._body(request, receive, taken)]
            except Refusal as refusal:
                return await refusal.response(scope["path"])(scope, receive, respond)

            async def receive_again() -> Message:
                return {"type": "http.request", "body": body.pop()} if body else await receive()

            await self._app(scope, receive_again, respond)
        except httpx.HTTPError as error:  # a response that is left open tells the client
            log.warning("The upstream broke off its answer (%s).", first_line(error))
        except asyncio.CancelledError:
            log.warning("A request was cut short, since the server is stopping.")
        finally:
            self._busy -= taken

    def _admit(self, request: HTTPConnection, taken: Counter[str]) -> None:
        path, access = request.scope["path"], self._site.access
        if complaint := access.foreign(request):
            raise Refusal(403, complaint, complaint.split()[1])
        if not (path in _OPEN or path.startswith("/static/") or access.admits(request)):
            fix = "Send `Authorization: Bearer TOKEN`, with the token that the server printed."
            raise Refusal(401, f"The token is missing or wrong. {fix}", "Authorization")
        if path == "/api/events":
            self._take(taken, "streams", 1, HTTP_STREAMS)
        elif path != "/healthz":
            self._take(taken, "requests", 1, HTTP_REQUESTS)

    async def _body(self, request: HTTPConnection, receive: Receive, taken: Counter[str]) -> bytes:
        upload = request.headers.get("content-type", "").casefold().startswith("multipart/")
        upload = upload and request.scope["path"].endswith(
            ("/frames", "/scenes", "/faces", "/sounds", "/identity", "/preview")
        )
        upload = upload or request.scope["path"] == "/v1/chat/completions"  # it holds pictures
        most = HTTP_UPLOAD_BYTES if upload else HTTP_JSON_BYTES
        too_large = Refusal(413, f"The body is over {most / MB:g} MB. Send a smaller one.", "body")
        if int(request.headers.get("content-length", 0)) > most:
            raise too_large
        body, more = bytearray(), True
        try:
            async with asyncio.timeout(HTTP_BODY_SECONDS):
                while more:
                    if (message := await receive())["type"] == "http.disconnect":
                        raise Refusal(400, "The body was cut short. Send it again.", "body")
                    body += (piece := message.get("body", b""))
                    more = message.get("more_body", False)
                    if len(body) > most:
                        raise too_large
                    self._take(taken, "bytes of uploads", len(piece), _HELD_BYTES)
            if not upload and body.count(b"[") + body.count(b"{") > 1:
                check_nesting(body.decode(errors="replace"))
        except TimeoutError:
            raise Refusal(408, "The body came too slowly. Send it again.", "body") from None
        except InputError as error:
            raise Refusal(400, str(error), "body") from None
        return bytes(body)

    def _take(self, taken: Counter[str], what: str, amount: int, most: int) -> None:
        if self._busy[what] + amount > most:
            raise Refusal(429, f"The server has too many {what} at once. Try again in a moment.")
        self._busy[what] += amount
        taken[what] += amount
