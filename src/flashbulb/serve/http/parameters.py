"""What several routes read from a request."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Annotated, Literal, TypeVar
from urllib.parse import urlencode

from fastapi import Depends, Path, Query, Request, Response, UploadFile

from flashbulb.pictures import read_picture
from flashbulb.records import Pixels
from flashbulb.serve.http.bodies import PersonId
from flashbulb.serve.http.problems import blaming
from flashbulb.serve.http.site import Here, Site
from flashbulb.store.lookup import require
from flashbulb.times import TimeParser, parse_time

_Item = TypeVar("_Item")

Order = Literal["oldest", "newest"]
AnyPerson = Annotated[PersonId, Path(alias="id")]


def _known(person: AnyPerson, site: Here) -> str:
    with blaming("id"):
        require(site.memory.store, person)
    return person


KnownPerson = Annotated[str, Depends(_known)]


@dataclass
class _Paging:
    request: Request
    response: Response
    limit: Annotated[int, Query(ge=1, le=1000)] = 100
    offset: Annotated[int, Query(ge=0, le=10**9)] = 0

    def __call__(self, items: Sequence[_Item]) -> Sequence[_Item]:
        """One page. The headers give the total, and the address of the next page."""
        self.response.headers["X-Total-Count"] = str(len(items))
        if (end := self.offset + self.limit) < len(items):
            path = self.request.scope["raw_path"].decode("latin-1")
            query = urlencode({**self.request.query_params, "offset": end})
            self.response.headers["Link"] = f'<{path}?{query}>; rel="next"'
        return items[self.offset : end]


Paging = Annotated[_Paging, Depends()]


def moment(
    site: Site, text: str | None, field: str, parse: TimeParser = parse_time
) -> datetime | None:
    with blaming(field):
        return None if text is None else parse(text, site.memory.config.zone)


def pixels(site: Site, upload: UploadFile, field: str = "image") -> Pixels:
    """From its bytes alone: the name that it came with is never opened."""
    with blaming(field):
        return read_picture(upload.file.read(), site.memory.config.limits.image_side)
