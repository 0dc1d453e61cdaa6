"""The application: the routes, the page, and the guard around them."""

import mimetypes
from importlib.resources import files
from pathlib import Path
from typing import Any

from fastapi import Depends, FastAPI, Request, Response
from fastapi.responses import FileResponse, RedirectResponse
from fastapi.security import HTTPBearer
from fastapi.staticfiles import StaticFiles
from starlette.types import ASGIApp

from flashbulb.serve.http import control, days, decisions, people, scenes, senses
from flashbulb.serve.http.guard import Guard
from flashbulb.serve.http.problems import Problem, explain_errors
from flashbulb.serve.http.site import Site

_PAGE = Path(__file__).with_name("page")
_NO_TELEMETRY: Any = dict.fromkeys(("tracing", "metrics", "logs", "auto_configure"), False)


def application(site: Site) -> ASGIApp:
    app = FastAPI(
        title="flashbulb",
        version=control.VERSION,
        description="Lists are paged: the headers `X-Total-Count` and `Link` lead to the rest.",
        docs_url=None,  # the usual pages load their scripts from another site
        redoc_url=None,
        telemetry=_NO_TELEMETRY,
        responses={code: {"model": Problem} for code in ("4XX", 503)},
        # The guard checks the token. This puts a box for it on the OpenAPI page.
        dependencies=[Depends(HTTPBearer(auto_error=False))],
    )
    app.state.site = site
    explain_errors(app)
    for routes in (people, scenes, days, decisions, senses, control):
        app.include_router(routes.router)
    if site.proxy:
        app.include_router(site.proxy.router)

    @app.get("/", include_in_schema=False)
    def page(request: Request, token: str | None = None) -> Response:
        if token is None:
            return FileResponse(_PAGE / "index.html")
        response = RedirectResponse("/", 303)  # so that the token leaves the address bar
        if site.access.is_token(token):
            site.access.sign_in(request, response)
        return response

    @app.get("/docs", include_in_schema=False)
    def docs() -> FileResponse:
        return FileResponse(_PAGE / "docs.html")

    mimetypes.add_type("text/javascript", ".js")  # Windows may know it as plain text
    app.mount("/static/swagger", StaticFiles(directory=str(files("fastapi_offline") / "static")))
    app.mount("/static", StaticFiles(directory=_PAGE))
    return Guard(app, site)
