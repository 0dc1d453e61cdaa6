"""Routes for what comes in, and for the live view."""

from typing import Annotated, Any

from fastapi import APIRouter, File, Form, Query, UploadFile
from sse_starlette import EventSourceResponse

from flashbulb import records
from flashbulb.limits import HTTP_SOUND_SECONDS
from flashbulb.pictures import encode_jpeg
from flashbulb.records import DEFAULT_SOURCE, Frame
from flashbulb.resizing import shrink
from flashbulb.serve.http.bodies import (
    Affect,
    Face,
    Name,
    PersonId,
    Reply,
    Sighting,
    Time,
    Utterance,
)
from flashbulb.serve.http.parameters import Paging, moment, pixels
from flashbulb.serve.http.problems import Refusal, blaming
from flashbulb.serve.http.scenes import Jpeg
from flashbulb.serve.http.site import Here, Site
from flashbulb.serve.shapes import Decision
from flashbulb.sources.sound import SoundFile
from flashbulb.store.lookup import crops_of
from flashbulb.times import parse_end, to_utc

router = APIRouter(prefix="/api", tags=["Frames and affect"])


class Heard(Decision):
    heard: str | None


class _Events(EventSourceResponse):
    media_type = "text/event-stream"  # for the OpenAPI page


@router.post("/frames")
def see(
    site: Here,
    image: Annotated[UploadFile, File()],
    person: Annotated[PersonId | None, Form(description="Without it, faces decide.")] = None,
    at: Annotated[Time | None, Form()] = None,
    source: Annotated[Name, Form(description="Each camera needs its own.")] = DEFAULT_SOURCE,
    still: Annotated[bool | None, Form(description="True for a photo, not footage.")] = None,
) -> Sighting:
    if site.camera and source == DEFAULT_SOURCE:
        raise Refusal(409, "That source is the camera's. Name another.", "source")
    when = moment(site, at, "at")
    with site.heavy, blaming("person"):
        picture = pixels(site, image)
        sighting = site.memory.see(picture, person=person, at=when, source=source, still=still)
    seen = Frame(picture, to_utc(when, site.memory.config.zone), source), sighting
    if not site.camera:
        site.view.put(seen)
    return _described(site, *seen)


@router.delete("/sources/{name:path}", status_code=204)
def end(site: Here, name: Name) -> None:
    """No more frames will come from it. What waits for one is settled, and its frames go."""
    if site.camera and name == DEFAULT_SOURCE:
        raise Refusal(409, "That source is the camera's. Name another.", "name")
    site.memory.end(name)
    if (seen := site.view.get()) and seen[0].source == name:
        site.view.clear()


@router.post("/identity")
def identify(site: Here, image: Annotated[UploadFile, File()]) -> records.Identity:
    """Whose the nearest face is. Nothing is stored."""
    memory = site.memory
    with site.heavy:
        picture = pixels(site, image)
        if not any(crops_of(memory.store, person) for person in memory.people()):
            return records.Identity(reason="nobody is enrolled")  # with no wait for a face model
        return memory.identify(picture)


@router.post("/preview", response_class=Jpeg)
def preview(site: Here, image: Annotated[UploadFile, File()]) -> Jpeg:
    """The picture as a JPEG, for a browser that cannot show it. Nothing is stored."""
    with site.heavy:
        return Jpeg(encode_jpeg(pixels(site, image)))


@router.post("/affect")
def feel(site: Here, body: Affect) -> Decision:
    with blaming("person"):
        given: dict[str, Any] = vars(body) | {"at": moment(site, body.at, "at")}
        return Decision.of(site.memory.feel(**given))


@router.post("/utterances")
def hear(site: Here, body: Utterance) -> Decision:
    """For words that come with no affect."""
    at = moment(site, body.at, "at")
    with blaming("person"):
        heard = site.memory.hear(body.utterance, person=body.person, at=at, source=body.source)
    return Decision.of(heard)


@router.post("/sounds")
def listen(
    site: Here,
    audio: Annotated[UploadFile, File(description="A sound file in any common format.")],
    person: Annotated[PersonId | None, Form(description="Without it, the camera tells.")] = None,
    at: Annotated[Time | None, Form(description="When it began. Unset, it just ended.")] = None,
    source: Annotated[Name, Form()] = DEFAULT_SOURCE,
) -> list[Heard]:
    """A decision for each utterance in it."""
    when, content = moment(site, at, "at"), audio.file.read()
    with site.listening:
        with blaming("audio"):
            seconds = SoundFile(content).length(HTTP_SOUND_SECONDS)
        if seconds > HTTP_SOUND_SECONDS:
            fix = "Send it in parts, or use `flashbulb listen`."
            raise Refusal(413, f"The sound is over {HTTP_SOUND_SECONDS} s long. {fix}", "audio")
        with blaming("person"):
            decisions = site.memory.listen(content, person=person, at=when, source=source)
    return [Heard.of(decision) for decision in decisions]


@router.post("/replies")
def say(site: Here, body: Reply) -> Decision:
    """What the agent said to them."""
    at = moment(site, body.at, "at")
    with blaming("person"):
        said = site.memory.say(body.text, person=body.person, at=at, source=body.source)
    return Decision.of(said)


@router.get("/visits")
def visits(
    site: Here,
    page: Paging,
    person: PersonId | None = None,
    since: Time | None = None,
    until: Time | None = None,
) -> list[records.Visit]:
    """Who was seen, where, and from when to when, oldest first."""
    start, end = moment(site, since, "since"), moment(site, until, "until", parse_end)
    with blaming("since"):
        return list(page(site.memory.visits(person, since=start, until=end)))


@router.get("/live")
def live(site: Here) -> Sighting | None:
    """What came of the newest frame. Null if there has been none for 5 s."""
    return _described(site, *seen) if (seen := site.view.get()) else None


@router.get("/live/image", response_class=Jpeg)
def live_image(site: Here, side: Annotated[int, Query(ge=16, le=4096)] = 960) -> Jpeg:
    """The newest frame as the camera sees it, with nobody masked. It is not stored."""
    if (seen := site.view.get()) is None:
        raise Refusal(404, "There is no live picture. Run `flashbulb watch --serve`.", "path")
    return Jpeg(encode_jpeg(shrink(seen[0].image, side)[0]))


@router.get("/events", response_class=_Events)
async def events(site: Here) -> _Events:
    """This process's events, each as JSON with a `kind`."""
    return _Events(site.stream.listen(), sep="\n")


def _described(site: Site, frame: Frame, sighting: records.Sighting) -> Sighting:
    def name(person: str | None) -> str | None:
        return person and site.memory.name_of(person)

    height, width = frame.image.shape[:2]
    faces = []
    for face in sighting.faces:
        left, top, across, down = face.detection.box
        faces.append(
            Face(
                box=(left / width, top / height, across / width, down / height),
                person=face.person,
                name=name(face.person),
                confidence=face.identity.confidence,
                flaw=face.flaw,
            )
        )
    return Sighting(
        at=frame.at,
        source=frame.source,
        person=sighting.person,
        name=name(sighting.person),
        standing=sighting.standing,
        faces=faces,
        decisions=[Decision.of(decision) for decision in sighting.decisions],
    )
