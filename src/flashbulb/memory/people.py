"""The calls of `SelectiveMemory` that concern faces, and whose record is whose."""

from collections.abc import Iterable
from dataclasses import replace
from datetime import datetime

from flashbulb.errors import InputError
from flashbulb.ids import person_id
from flashbulb.memory.components import Components
from flashbulb.memory.household import visits_of
from flashbulb.people.enrolment import Enrolment, LeftOut, Material
from flashbulb.pictures import ImageLike, read_picture
from flashbulb.records import DEFAULT_SOURCE, Frame, Identity, Profile, Scene, Visit
from flashbulb.store.lookup import require
from flashbulb.text import tidy
from flashbulb.times import span, to_utc


class PeopleCalls:
    _parts: Components

    def people(self) -> list[str]:
        """The ids of everyone in the store."""
        return self._parts.store.people()

    def enrol(
        self,
        person: str,
        images: Material | Iterable[Material],
        *,
        name: str | None = None,
        force: bool = False,
        bgr: bool = False,
        left_out: LeftOut | None = None,
    ) -> Profile:
        """Learn a face from a picture, a folder or a video file of them, or from a list of such.

        One with no usable face, or several of like size, is left out with a warning; if all are,
        that is an error. So is a face that belongs to someone else, and one that is unlike their
        others is left out, unless `force` is set. `left_out` hears the name and the error of each.
        """
        parts, person, name = self._parts, person_id(person), tidy(name, "name")
        parts.check_open()
        parts.permissions.check_enrolment(person)
        first, *_ = Enrolment(parts.config, parts.gallery, bgr=bgr).enrol(
            person, images, force=force, left_out=left_out
        )
        if name:
            parts.roster.rename(person, name)
        parts.intake.enrolled(Frame(read_picture(first.picture), to_utc(None, parts.zone)), person)
        return self.profile(person)

    def identify(self, image: ImageLike, *, bgr: bool = False) -> Identity:
        """Whose the nearest face is. Its `person` is None for a stranger, or for no face."""
        pixels = read_picture(image, self._parts.config.limits.image_side, bgr=bgr)
        return self._parts.gallery.identify(pixels)

    def profile(self, person: str) -> Profile:
        """Their display name, consent and condition, and how many faces and scenes they have."""
        profile = self._parts.roster.profile(person_id(person))
        terms = self._parts.permissions.terms(profile.id)
        return replace(profile, consent=terms.consent, condition=terms.condition)

    def name_of(self, person: str) -> str:
        """Their display name, or their id if they have none."""
        return self._parts.roster.name_of(person_id(person))

    def active_person(
        self, *, at: datetime | None = None, source: str = DEFAULT_SOURCE
    ) -> str | None:
        """Whose a turn from that source would be, up to a minute ago. None unless it is certain."""
        return self._parts.pipeline.person_at(to_utc(at, self._parts.zone), str(source))

    def visits(
        self,
        person: str | None = None,
        *,
        since: datetime | None = None,
        until: datetime | None = None,
    ) -> list[Visit]:
        """Who was seen, where, and from when to when: one person's or everyone's, oldest first.

        They are recorded under the preset `companion`, and are withheld as recall is.
        """
        period = span(since, until, self._parts.zone)
        found = visits_of(self._parts, self.people() if person is None else [person_id(person)])
        return [v for v in found if period is None or (v.start <= period[1] and v.end >= period[0])]

    def rename(self, person: str, name: str) -> None:
        """Change the display name. An id never changes."""
        if not (given := tidy(name, "name")):
            raise InputError("The name is empty. Give one, or the id to go back to that.")
        self._parts.check_open()
        self._parts.roster.rename(person_id(person), given)

    def move_scene(self, person: str, scene_id: str, to: str) -> Scene:
        """File one scene under another person."""
        person, to = person_id(person), person_id(to)
        self._parts.check_open()
        self._parts.permissions.check_transfer(person, to)
        moved = self._parts.roster.move_scene(person, scene_id, to)
        self._parts.pipeline.review(person)
        return moved

    def merge(self, person: str, into: str) -> None:
        """Give all scenes, faces and logs of `person` to `into`, and remove the first id."""
        person, into = person_id(person), person_id(into)
        self._parts.check_open()
        self._parts.permissions.check_transfer(person, into, whole=True)
        require(self._parts.store, person, into)
        self._parts.permissions.join(person, into)
        self._parts.finish()  # or a camera that has them in view would bring the id back
        self._parts.roster.merge(person, into)
