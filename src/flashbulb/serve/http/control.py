"""Routes for the server itself: its state, the pause, and signing in."""

from datetime import datetime
from importlib.metadata import version

from fastapi import APIRouter, Request, Response
from fastapi.responses import PlainTextResponse
from prometheus_client import CONTENT_TYPE_LATEST

from flashbulb.errors import StoreError
from flashbulb.privacy.terms import CONDITIONS
from flashbulb.serve.http.bodies import Camera, Pause, Status, Token
from flashbulb.serve.http.problems import Refusal
from flashbulb.serve.http.site import Here
from flashbulb.times import zone_name

router = APIRouter(tags=["Server"])

VERSION = version("flashbulb")


@router.get("/api/status")
def status(site: Here) -> Status:
    memory, state = site.memory, site.memory.status()
    return Status(
        version=VERSION,
        paused=memory.paused,
        policy=memory.config.selective_memory.policy,
        policies=memory.policies(),
        timezone=zone_name(memory.config.zone),
        opt_in=bool(memory.config.privacy.opt_in),
        conditions=list(CONDITIONS),
        captions_waiting=state.unfinished,
        trouble=state.trouble,
        camera=Camera(**site.camera()) if site.camera else None,
        broker_connected=site.broker() if site.broker else None,
    )


@router.get("/api/status/last-scene")
def last_scene(site: Here) -> datetime | None:
    """The time of anyone's newest scene. Other processes' may take half a minute to count."""
    return site.recent.last_scene()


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


@router.delete("/api/session", status_code=204)
def sign_out(site: Here, response: Response) -> None:
    response.delete_cookie(site.access.cookie_name)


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
