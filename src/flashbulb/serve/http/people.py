"""Routes for people: who they are, their faces, their consent, and their data as a whole."""

import tempfile
from collections.abc import Iterator
from contextlib import suppress
from typing import IO, Annotated

from fastapi import APIRouter, File, Form, Query, UploadFile
from fastapi.responses import StreamingResponse

from flashbulb.errors import NotFoundError
from flashbulb.ids import case_blind
from flashbulb.records import Profile, Receipt
from flashbulb.serve.http.bodies import Name, NewCondition, NewConsent, NewName
from flashbulb.serve.http.parameters import AnyPerson, KnownPerson, Paging, pixels
from flashbulb.serve.http.problems import Refusal, blaming
from flashbulb.serve.http.site import Here, Site

router = APIRouter(prefix="/api", tags=["People"])

_MOST_PHOTOS = 20


@router.get("/people")
def people(
    site: Here,
    page: Paging,
    q: Annotated[Name | None, Query(description="Part of an id or a name, in any case.")] = None,
) -> list[Profile]:
    found, profiles = site.memory.people(), []
    if q:
        part, name_of = case_blind(q.strip()), site.memory.name_of
        found = [p for p in found if part in case_blind(p) or part in case_blind(name_of(p))]
    for person in page(found):
        with suppress(NotFoundError):  # erased since the listing
            profiles.append(site.memory.profile(person))
    return profiles


@router.get("/people/{id}")
def person(site: Here, person: KnownPerson) -> Profile:
    return site.memory.profile(person)


@router.patch("/people/{id}")
def rename(site: Here, person: KnownPerson, body: NewName) -> Profile:
    with blaming("name"):
        site.memory.rename(person, body.name)
    return site.memory.profile(person)


@router.delete("/people/{id}")
def forget_person(site: Here, person: AnyPerson, dry_run: bool = False) -> Receipt:
    """Erase all of them. With `dry_run`, say what would go."""
    with blaming("id"):
        return site.memory.forget_person(person, dry_run=dry_run)


@router.post("/people/{id}/faces")
def enrol(
    site: Here,
    person: AnyPerson,
    image: Annotated[list[UploadFile], File(max_length=_MOST_PHOTOS)],
    name: Annotated[Name | None, Form()] = None,
    force: Annotated[bool, Form()] = False,
) -> Profile:
    """Learn their face from one or more photos. The person may be new."""
    with site.heavy, blaming("image"):
        photos = [pixels(site, upload) for upload in image]
        return site.memory.enrol(person, photos, name=name, force=force)


@router.put("/people/{id}/consent")
def consent(site: Here, person: AnyPerson, body: NewConsent) -> Profile:
    """Only `granted` can name someone who is new, or was erased."""
    with blaming("id"):
        site.memory.set_consent(person, body.consent)
        return site.memory.profile(person)


@router.put("/people/{id}/condition")
def condition(site: Here, person: KnownPerson, body: NewCondition) -> Profile:
    site.memory.set_condition(person, body.condition)
    return site.memory.profile(person)


class _Zip(StreamingResponse):
    media_type = "application/zip"


@router.get("/people/{id}/export", response_class=_Zip)
def export_person(site: Here, person: KnownPerson) -> _Zip:
    return _export(site, person)


@router.get("/export", response_class=_Zip)
def export_everyone(site: Here, tables_only: bool = False) -> _Zip:
    return _export(site, None, tables_only=tables_only)


def _export(site: Site, person: str | None, *, tables_only: bool = False) -> _Zip:
    try:
        file = tempfile.TemporaryFile()  # noqa: SIM115  It has no name, so no crash leaves it behind.
        with site.heavy:
            site.memory.export_archive(file, person, tables_only=tables_only)
    except OSError as error:
        fix = "Make room in the temporary folder, or use `flashbulb export`."
        raise Refusal(503, f"The archive cannot be made: {error.strerror}. {fix}") from error
    headers = {"Content-Disposition": "attachment", "Content-Length": str(file.tell())}
    return _Zip(_pieces(file), headers=headers)


def _pieces(file: IO[bytes]) -> Iterator[bytes]:
    with file:
        file.seek(0)
        yield from iter(lambda: file.read(1 << 20), b"")
