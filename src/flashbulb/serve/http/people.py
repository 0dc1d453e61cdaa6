"""Routes for people: who they are, their faces, their consent, and their data as a whole."""

import re
import tempfile
from collections.abc import Iterator
from contextlib import suppress
from functools import cache
from typing import IO, Annotated, Literal

from anyascii import anyascii
from fastapi import APIRouter, File, Form, Query, UploadFile
from fastapi.responses import StreamingResponse

from flashbulb.errors import FaceInDoubtError, InputError, NotFoundError
from flashbulb.people.enrolment import Named
from flashbulb.records import Receipt
from flashbulb.serve.http.bodies import (
    Enrolled,
    LeftOut,
    Name,
    NewCondition,
    NewConsent,
    NewName,
    Profile,
)
from flashbulb.serve.http.parameters import AnyPerson, KnownPerson, Paging
from flashbulb.serve.http.problems import Refusal, blaming
from flashbulb.serve.http.site import Here, Site
from flashbulb.text import nearest

router = APIRouter(prefix="/api", tags=["People"])

_MOST_PHOTOS = 20


@router.get("/people")
def people(
    site: Here,
    page: Paging,
    q: Annotated[Name | None, Query(description="Part of an id or a name, in any case.")] = None,
    like: Annotated[Name | None, Query(description="Gives the one who may be meant.")] = None,
    order: Literal["id", "name"] = "id",
) -> list[Profile]:
    found, profiles, name_of = site.memory.people(), [], cache(site.memory.name_of)
    if q:
        part = _plain(q.strip())
        found = [p for p in found if part in _plain(p) or part in _plain(name_of(p))]
    if like:
        spellings = {_plain(text): p for p in found for text in (name_of(p), p)}
        found = [spellings[near]] if (near := nearest(_plain(like), spellings)) else []
    if order == "name":
        found = sorted(found, key=lambda p: _naturally(name_of(p)))
    for person in page(found):
        with suppress(NotFoundError):  # erased since the listing
            profiles.append(_described(site, person))
    return profiles


@router.get("/people/{id}")
def person(site: Here, person: KnownPerson) -> Profile:
    return _described(site, person)


@router.patch("/people/{id}")
def rename(site: Here, person: KnownPerson, body: NewName) -> Profile:
    with blaming("name"):
        site.memory.rename(person, body.name)
    return _described(site, person)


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
) -> Enrolled:
    """Learn their face from one or more photos. The person may be new.

    If no photo will do, that is an error. Its `field` is `force` where that would help.
    """
    photos = [
        Named(one.filename or f"Picture {number}", one.file.read())
        for number, one in enumerate(image, start=1)
    ]
    left_out: list[LeftOut] = []

    def note(file: str, error: InputError) -> None:
        doubt = error.finding if isinstance(error, FaceInDoubtError) else None
        left_out.append(LeftOut(name=file, reason=doubt or str(error), forcible=bool(doubt)))

    with site.heavy, blaming("image"):
        try:
            site.memory.enrol(person, photos, name=name, force=force, left_out=note)
        except FaceInDoubtError as error:
            raise Refusal(422, " ".join([error.finding, *_reasons(left_out)]), "force") from None
        except InputError as error:
            raise type(error)(" ".join([*_reasons(left_out), str(error)])) from None
    return Enrolled(**vars(_described(site, person)), left_out=left_out)


@router.put("/people/{id}/consent")
def consent(site: Here, person: AnyPerson, body: NewConsent) -> Profile:
    """Only `granted` can name someone who is new, or was erased."""
    with blaming("id"):
        site.memory.set_consent(person, body.consent)
        return _described(site, person)


@router.put("/people/{id}/condition")
def condition(site: Here, person: KnownPerson, body: NewCondition) -> Profile:
    site.memory.set_condition(person, body.condition)
    return _described(site, person)


def _described(site: Site, person: str) -> Profile:
    memory = site.memory
    return Profile(
        **vars(memory.profile(person)),
        not_stored=memory.why_not_stored(person),
        not_recalled=memory.why_not_recalled(person),
        revision=memory.terms(person).mark,
    )


def _reasons(left_out: list[LeftOut]) -> list[str]:
    return [one.reason for one in left_out]


def _plain(text: str) -> str:
    return (anyascii(text) or text).casefold()


def _naturally(name: str) -> list[str]:
    """So that P2 comes before P10."""
    return [part.zfill(40) if part.isdigit() else part for part in re.split(r"(\d+)", _plain(name))]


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
