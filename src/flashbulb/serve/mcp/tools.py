"""What each tool does."""

import base64
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from datetime import datetime
from typing import Annotated, Any

from pydantic import BeforeValidator, Field

from flashbulb.errors import InputError
from flashbulb.ids import person_id
from flashbulb.limits import HTTP_UPLOAD_BYTES, check_bytes
from flashbulb.memory import SelectiveMemory
from flashbulb.recall.messages import as_messages
from flashbulb.records import Pixels
from flashbulb.serve.listing import Listing
from flashbulb.serve.mcp.loading import Loading
from flashbulb.serve.mcp.results import Content, as_text, with_pictures
from flashbulb.serve.shapes import Scene, recollection

_SOURCE = "mcp"

Person = Annotated[
    str, BeforeValidator(person_id), Field(description="Their id, as `list_people` gives it.")
]
Picture = Annotated[
    str | None,
    Field(description="A picture in base64, never a path. Default: the camera's, if any."),
]
Limit = Annotated[int, Field(ge=1, le=200)]
Offset = Annotated[int, Field(ge=0)]


class Tools:
    """Each docstring is what a model reads of that tool."""

    def __init__(
        self, memory: SelectiveMemory, view: Callable[[], Pixels | None] | None, loading: Loading
    ) -> None:
        self._memory = memory
        self._store = memory.store
        self._view = view
        self._loading = loading
        self._lock = threading.Lock()

    def brief(
        self,
        person: Person,
        words: Annotated[str | None, Field(description="What they just said, as said.")] = None,
        max_tokens: Annotated[int, Field(ge=1)] = 600,
        now: datetime | None = None,
    ) -> str:
        """What you should know of the person to answer them. Call it before each reply.

        Call it even when they ask nothing about the past: it gives the facts and preferences that
        bear on their words, such as a diet when they want a recipe, besides the moments that fit
        and what is coming up. As a conversation opens, call it with their greeting or no words,
        to learn when you last met and what to follow up. It has no pictures: `recall` has those.
        """
        self._loading.before_recall(person)
        found = self._memory.brief(person, words, now=now, max_tokens=max_tokens)
        return found.text or "Nothing that is remembered bears on this."

    def recall(
        self,
        person: Person,
        question: str,
        limit: Annotated[int, Field(ge=1, le=10)] = 3,
        now: datetime | None = None,
    ) -> Content:
        """Find the moments that fit a question, with their pictures, best first.

        Ask in the person's words: "the cake I showed you last week", "where are my keys?".
        Each has a `text` to read. One with `outdated_by` no longer holds: go by that later moment.
        """
        self._loading.before_recall(person)
        found = []
        for hit in self._memory.recall(person, question, limit=limit, now=now):
            (message,) = as_messages([hit], images=False)
            scene = hit.scene
            jpeg = self._store.image(scene.person, scene.id) if scene.has_picture else None
            found.append(({"text": message["content"]} | recollection(hit, Scene.of), jpeg))
        return with_pictures(found) or ["Nothing like that is remembered."]

    def list_people(self, limit: Limit = 100, offset: Offset = 0) -> str:
        """Everyone in the memory, with their id and their name."""
        people = self._memory.people()
        shown = [self._memory.profile(one) for one in people[offset : offset + limit]]
        return as_text({"total": len(people), "people": shown})

    def list_scenes(self, person: Person, limit: Limit = 20, offset: Offset = 0) -> str:
        """The moments that are kept, newest first, without their pictures."""
        # An agent must not get by listing what consent or a study keeps it from recalling.
        scenes = (
            []
            if self._memory.why_not_recalled(person)
            else Listing(self._memory, person, newest_first=True)
        )
        shown = [Scene.of(s) for s in scenes[offset : offset + limit]]
        return as_text({"total": len(scenes), "scenes": shown})

    def keep(
        self,
        person: Person,
        image: Picture = None,
        utterance: str | None = None,
        description: str | None = None,
        speaker: Annotated[str | None, Field(description="`agent`, or a third party.")] = None,
    ) -> str:
        """Keep words, a picture or both for certain. Name a speaker if it was not the person."""
        picture = self._picture(image)
        self._loading.before_storing(picture=picture is not None)
        scene = self._memory.keep(
            person, picture, utterance=utterance, speaker=speaker, description=description
        )
        return as_text(Scene.of(scene))

    def feel(
        self,
        person: Person,
        label: Annotated[str, Field(description="Such as joy, surprise, sadness, anger or fear.")],
        intensity: Annotated[float, Field(ge=0, le=1)],
        utterance: str | None = None,
        image: Picture = None,
    ) -> str:
        """Report the emotion of this moment. The memory decides whether to keep it, and why."""
        with self._shown(person, image) as whose:
            felt = self._memory.feel(label, intensity, utterance=utterance, **whose)
        return as_text(felt)

    def hear(self, person: Person, utterance: str, image: Picture = None) -> str:
        """Report what the person said. The memory decides whether it is worth keeping.

        If `obeyed` is set, confirm it to them. For `forget_topic`, ask which `matches` to erase.
        """
        with self._shown(person, image) as whose:
            heard = self._memory.hear(utterance, **whose)
        return as_text(heard)

    def say(self, person: Person, text: str) -> str:
        """Report what you said to the person. The memory decides whether it is worth keeping."""
        self._loading.before_storing(picture=False)
        return as_text(self._memory.say(text, person=person, source=_SOURCE))

    def list_visits(
        self,
        person: Person,
        since: datetime | None = None,
        until: datetime | None = None,
        limit: Limit = 20,
    ) -> str:
        """When and where the person was seen, newest first."""
        visits = self._memory.visits(person, since=since, until=until)[::-1]
        return as_text({"total": len(visits), "visits": visits[:limit]})

    def correct(self, person: Person, scene_id: str, utterance: str) -> str:
        """Replace a moment's misheard words, for good. For what has changed since, use `hear`."""
        self._loading.before_storing(picture=False)
        return as_text(Scene.of(self._memory.correct(person, scene_id, utterance)))

    def forget_scenes(self, person: Person, ids: list[str]) -> str:
        """Erase these moments for good. Do so only when the person asks for it."""
        return as_text(self._memory.forget_scenes(person, ids))

    def forget_person(self, person: Person) -> str:
        """Erase everything about the person, for good. Do so only when they ask for it."""
        return as_text(self._memory.forget_person(person))

    @contextmanager
    def _shown(self, person: str, image: str | None) -> Iterator[dict[str, Any]]:
        """One at a time, so that each turn gets its own picture."""
        whose: dict[str, Any] = {"person": person, "source": _SOURCE}
        with self._lock:
            picture = self._picture(image)
            self._loading.before_storing(picture=picture is not None)
            if picture is not None:
                self._memory.see(picture, still=True, **whose)
            yield whose

    def _picture(self, image: str | None) -> bytes | Pixels | None:
        if image is None:
            # Words need not wait for the models of a picture that nobody asked for.
            return self._view() if self._view and self._loading.can_see() else None
        check_bytes("The image", len(image) * 3 // 4, HTTP_UPLOAD_BYTES)
        try:
            return base64.b64decode("".join(image.rpartition(";base64,")[2].split()), validate=True)
        except ValueError:
            raise InputError("The image is not base64. Pass its bytes, and no path.") from None
