"""Routes for the server itself: its state, the pause, and signing in."""

from importlib.metadata import version

from fastapi import APIRouter, Request, Response
from fastapi.responses import PlainTextResponse
from prometheus_client import CONTENT_TYPE_LATEST

from flashbulb.errors import StoreError
from flashbulb.privacy.terms import CONDITIONS
from flashbulb.serve.http.bodies import Camera, Pause, Status, Token
from flashbulb.serve.http.problems import Refusal
from flashbulb.serve.http.site import Here

router = APIRouter(tags=["Server"])

VERSION = version("flashbulb")


@router.get("/api/status")
def status(site: Here) -> Status:
    memory, state = site.memory, site.memory.status()
    return Status(
        version=VERSION,
        paused=memory.paused,
        policy=memory.config.selective_memory.policy,
        opt_in=bool(memory.config.privacy.opt_in),
        conditions=list(CONDITIONS),
        captions_waiting=state.unfinished,
        trouble=state.trouble,
        camera=Camera(**site.camera()) if site.camera else None,
        broker_connected=site.broker() if site.broker else None,
    )


@router.put("/api/pause")
def pause(site: Here, body: Pause) -> Status:
    site.memory.pause() if body.paused else site.memory.resume()
    return status(site)


@router.post("/api/session", status_code=204)
def sign_in(site: Here, body: Token, request: Request, response: Response) -> None:
    """Trade the token for a cookie, which a browser sends for pictures and events too."""
    if not site.access.is_token(body.token):
        raise Refusal(401, "That is not the token. Use the link that the server printed.", "token")
    site.access.sign_in(request, response)


@router.get("/healthz")
def healthz(site: Here) -> dict[str, str]:
    """503 while the store or the camera fails. It needs no token, so it gives no detail."""
    try:
        now = status(site)
    except StoreError:
        raise Refusal(503, "The store cannot be read. See /api/status.") from None
    if now.trouble or (now.camera and now.camera.trouble):
        raise Refusal(503, "The store or the camera fails. See /api/status.")
    return {"status": "ok"}


@router.get("/metrics", response_class=PlainTextResponse)
def metrics(site: Here) -> Response:
    return Response(site.metrics.text(), media_type=CONTENT_TYPE_LATEST)
