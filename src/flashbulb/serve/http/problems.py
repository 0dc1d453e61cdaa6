"""Errors as responses."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass

from fastapi import FastAPI, Request
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse
from pydantic import BaseModel
from starlette.exceptions import HTTPException

from flashbulb.errors import (
    ConfigError,
    ConsentError,
    FlashbulbError,
    InputError,
    NotFoundError,
    StoreAwayError,
)

log = logging.getLogger(__name__)

_STATUS = {NotFoundError: 404, InputError: 422, ConsentError: 409, ConfigError: 409}
_HEADERS = {
    401: {"WWW-Authenticate": "Bearer"},
    429: {"Retry-After": "1"},
    503: {"Retry-After": "5"},
}


class Problem(BaseModel):
    error: str
    """The cause and the fix."""
    field: str | None = None
    """The parameter, field or header that is at fault."""


@dataclass
class Refusal(Exception):
    status: int
    error: str
    field: str | None = None

    def response(self, path: str) -> JSONResponse:
        # A name that a client sent may hold half of an emoji.
        error, field = (t and t.encode(errors="replace").decode() for t in (self.error, self.field))
        body: object = {"error": error, "field": field}
        if path.startswith("/v1/"):  # as OpenAI's clients expect it
            body = {"error": {"message": error, "type": "flashbulb", "param": field, "code": None}}
        return JSONResponse(body, self.status, _HEADERS.get(self.status))


@contextmanager
def blaming(field: str) -> Iterator[None]:
    """Name the field for what the library refuses."""
    try:
        yield
    except InputError as error:
        raise Refusal(_status(error), str(error), field) from error


def explain_errors(app: FastAPI) -> None:
    async def explain(request: Request, error: Exception) -> JSONResponse:
        response = _as_refusal(error).response(request.scope["path"])
        response.headers.update(getattr(error, "headers", None) or {})
        return response

    for kind in (Refusal, FlashbulbError, RequestValidationError, HTTPException):
        app.add_exception_handler(kind, explain)


def _as_refusal(error: Exception) -> Refusal:
    if isinstance(error, Refusal):
        return error
    if isinstance(error, RequestValidationError):
        first = error.errors()[0]
        field = next((part for part in reversed(first["loc"]) if isinstance(part, str)), "body")
        blank = first.get("ctx", {}).get("pattern") == r"\S"
        cause = "It is empty. Type something." if blank else first["msg"]
        return Refusal(422, f"{field}: {cause.removeprefix('Value error, ')}", field)
    if isinstance(error, HTTPException):
        field = "body" if error.status_code == 400 else "path"
        return Refusal(error.status_code, f"{error.detail.rstrip('.')}. See /docs.", field)
    # The operator must hear of a store or a model that fails. An outage is told by the store.
    if (status := _status(error)) == 503 and not isinstance(error, StoreAwayError):
        log.warning("%s", error)
    return Refusal(status, str(error))


def _status(error: Exception) -> int:
    return next((status for kind, status in _STATUS.items() if isinstance(error, kind)), 503)
