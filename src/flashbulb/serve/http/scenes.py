"""Routes for one person's scenes and questions."""

from collections.abc import Sequence
from functools import partial
from typing import Annotated

from fastapi import APIRouter, File, Form, Query, Response, UploadFile

from flashbulb import records
from flashbulb.errors import InputError
from flashbulb.limits import URL_WORDS_CHARACTERS
from flashbulb.pictures import encode_jpeg, read_picture
from flashbulb.serve import shapes
from flashbulb.serve.http.bodies import (
    Brief,
    Correction,
    Destination,
    Forgetting,
    Name,
    Recollection,
    Scene,
    SceneId,
    Time,
    Words,
)
from flashbulb.serve.http.parameters import AnyPerson, KnownPerson, Order, Paging, moment, pixels
from flashbulb.serve.http.problems import Refusal, blaming
from flashbulb.serve.http.site import Here, Site
from flashbulb.serve.listing import Listing
from flashbulb.store.base import is_words_alone
from flashbulb.times import parse_end

router = APIRouter(prefix="/api/people/{id}", tags=["Scenes"])


class Jpeg(Response):
    media_type = "image/jpeg"


@router.get("/scenes")
def scenes(
    site: Here,
    person: KnownPerson,
    page: Paging,
    order: Order = "oldest",
    has_picture: bool | None = None,
    since: Time | None = None,
    until: Time | None = None,
) -> list[Scene]:
    start, end = moment(site, since, "since"), moment(site, until, "until", parse_end)
    found: Sequence[records.Scene] = []
    if not site.memory.terms(person).withdrawn:
        found = Listing(site.memory, person, has_picture, newest_first=order == "newest")
        if start or end:
            held = site.memory.scenes(person, since=start, until=end)
            held = [scene for scene in held if has_picture in (None, scene.has_picture)]
            found = held[::-1] if order == "newest" else held
    pins = site.memory.pinned(person)
    return [Scene.linked(scene, pinned=scene.id in pins) for scene in page(found)]


@router.post("/scenes", status_code=201)
def keep(
    site: Here,
    person: AnyPerson,
    image: Annotated[UploadFile | None, File()] = None,
    utterance: Annotated[Words | None, Form()] = None,
    speaker: Annotated[Name | None, Form(description="`agent`, or a third party.")] = None,
    description: Annotated[Words | None, Form()] = None,
    at: Annotated[Time | None, Form()] = None,
) -> Scene:
    """Store a picture, words, or both, without asking a policy. The person may be new."""
    if not (utterance or "").strip() and (image is None or speaker):
        raise Refusal(422, "There are no words to keep. Send an utterance.", "utterance")
    when = moment(site, at, "at")
    with site.heavy, blaming("id"):
        picture = None if image is None else pixels(site, image)
        kept = site.memory.keep(
            person, picture, utterance=utterance, speaker=speaker, description=description, at=when
        )
    return Scene.linked(kept)


@router.get("/scenes/{scene_id}")
def scene(site: Here, person: KnownPerson, scene_id: SceneId) -> Scene:
    with blaming("scene_id"):
        return _shown(site, site.memory.scene(person, scene_id))


@router.patch("/scenes/{scene_id}")
def correct(site: Here, person: KnownPerson, scene_id: SceneId, body: Correction) -> Scene:
    """Replace its misheard words. The old ones are erased."""
    with blaming("scene_id"):
        return _shown(site, site.memory.correct(person, scene_id, body.utterance))


@router.get("/scenes/{scene_id}/image", response_class=Jpeg)
def image(
    site: Here,
    person: KnownPerson,
    scene_id: SceneId,
    side: Annotated[int | None, Query(ge=16, le=4096, description="For a thumbnail.")] = None,
) -> Jpeg:
    _check_consent(site, person)
    with blaming("scene_id"):
        if is_words_alone(site.memory.scene(person, scene_id).metadata):
            raise Refusal(404, "This scene has words and no picture.", "scene_id")
    try:
        if jpeg := site.memory.store.image(person, scene_id):
            return Jpeg(encode_jpeg(read_picture(jpeg, side)) if side else jpeg)
    except InputError:
        pass
    raise Refusal(404, "Its picture is missing or damaged. Run `flashbulb doctor`.", "scene_id")


@router.put("/scenes/{scene_id}/pin")
def pin(site: Here, person: KnownPerson, scene_id: SceneId) -> Scene:
    return _pin(site, person, scene_id, True)


@router.delete("/scenes/{scene_id}/pin")
def unpin(site: Here, person: KnownPerson, scene_id: SceneId) -> Scene:
    return _pin(site, person, scene_id, False)


@router.post("/scenes/{scene_id}/move")
def move(site: Here, person: KnownPerson, scene_id: SceneId, body: Destination) -> Scene:
    with blaming("scene_id"):
        site.memory.scene(person, scene_id)
    with blaming("to"):
        return _shown(site, site.memory.move_scene(person, scene_id, body.to))


@router.delete("/scenes/{scene_id}")
def forget_scene(
    site: Here, person: KnownPerson, scene_id: SceneId, dry_run: bool = False
) -> records.Receipt:
    with blaming("scene_id"):
        return site.memory.forget_scenes(person, [scene_id], dry_run=dry_run)


@router.post("/forget")
def forget_scenes(site: Here, person: KnownPerson, body: Forgetting) -> records.Receipt:
    since = moment(site, body.since, "since")
    until = moment(site, body.until, "until", parse_end)
    with blaming("since" if body.ids is None and since else "ids"):
        return site.memory.forget_scenes(
            person, body.ids, since=since, until=until, dry_run=body.dry_run
        )


@router.get("/recall")
def recall(
    site: Here,
    person: AnyPerson,
    q: Annotated[Words, Query(description="The question.", examples=["Remember my kite?"])],
    limit: Annotated[int, Query(ge=1, le=100)] = 3,
    min_confidence: Annotated[float | None, Query(ge=0, le=1)] = None,
    now: Time | None = None,
    since: Time | None = None,
    until: Time | None = None,
    emotion: Name | None = None,
    scene_type: Name | None = None,
) -> list[Recollection]:
    """Best first, and empty when nothing fits, as for someone who is new."""
    with site.heavy, blaming("since" if q.strip() else "q"):
        hits = site.memory.recall(
            person,
            q,
            limit=limit,
            min_confidence=min_confidence,
            now=moment(site, now, "now"),
            since=moment(site, since, "since"),
            until=moment(site, until, "until", parse_end),
            emotion=emotion,
            scene_type=scene_type,
        )
    return [Recollection(**shapes.recollection(hit, partial(_shown, site))) for hit in hits]


@router.get("/brief")
def brief(
    site: Here,
    person: AnyPerson,
    q: Annotated[
        str | None,
        Query(max_length=URL_WORDS_CHARACTERS, description="What they said. None is a greeting."),
    ] = None,
    max_tokens: Annotated[int, Query(ge=1)] = 600,
    now: Time | None = None,
) -> Brief:
    """What a language model should know for this turn. Empty for someone who is new."""
    with site.heavy, blaming("q"):
        found = site.memory.brief(person, q, now=moment(site, now, "now"), max_tokens=max_tokens)
    return Brief(**shapes.brief(found, partial(_shown, site)))


def _pin(site: Site, person: str, scene_id: str, on: bool) -> Scene:
    _check_consent(site, person)
    with blaming("scene_id"):
        site.memory.pin(person, scene_id, pinned=on)
        return _shown(site, site.memory.scene(person, scene_id))


def _check_consent(site: Site, person: str) -> None:
    if site.memory.terms(person).withdrawn:
        raise Refusal(409, "They have withdrawn consent. Their export still holds this.", "id")


def _shown(site: Site, scene: records.Scene) -> Scene:
    _check_consent(site, scene.person)
    return Scene.linked(scene, pinned=scene.id in site.memory.pinned(scene.person))
