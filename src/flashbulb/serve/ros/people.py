"""Who is there, as the robot's REP-155 nodes tell it. In doubt, it is nobody."""

import threading
from collections import deque
from collections.abc import Iterable
from dataclasses import dataclass
from datetime import datetime

from flashbulb.times import seconds_between

SHARED_VOICE = "anonymous_speaker"
"""The voice under which a recogniser that tells no speakers apart publishes everyone's words."""

_HELD = 120.0  # seconds for which a stay, or a voice's owner, is known after its end
_PASSING = 1000  # anonymous ids
_SETTLING = 1.0  # seconds
_SILENCE = 3.0  # seconds, after which a list that used to be repeated is out of date


@dataclass
class Person:
    """As their subtopics say."""

    anonymous: bool | None = None
    """None until it is told."""
    face_id: str = ""
    body_id: str = ""
    voice_id: str = ""
    alias: str = ""


@dataclass(frozen=True)
class Whose:
    person: str | None = None
    doubt: str | None = None


@dataclass
class _Stay:
    who: str
    first: datetime
    last: datetime | None = None


class People:
    """A turn is ambiguous if someone else was there within `window` seconds of it."""

    def __init__(self, window: float) -> None:
        self._window = window
        self._changed = threading.Condition()
        self._people: dict[str, Person] = {}
        self._stays: list[_Stay] = []
        self._former_owners: dict[str, tuple[str, datetime]] = {}
        self._passing: deque[str] = deque(maxlen=_PASSING)
        self._listed_at: datetime | None = None
        self._repeats = False
        self.tracked: list[str] = []
        self.faces: list[str] = []
        self.voices: list[str] = []

    @property
    def told(self) -> bool:
        """Whether the robot tells who is there at all."""
        return self._listed_at is not None

    def of(self, person: str) -> Person:
        return self._people.get(person) or Person()

    def is_anonymous(self, person: str) -> bool:
        """Also once they have gone, as another node may still name them."""
        with self._changed:
            return person in self._passing

    def track(self, people: list[str], now: datetime) -> None:
        with self._changed:
            self._repeats |= self.told and people == self.tracked
            self._listed_at = now
            self._set_tracked(people, now)

    def track_voices(self, voices: list[str], now: datetime) -> None:
        """A voice's last words may come after it has gone from the list."""
        with self._changed:
            for voice in {*self.voices} - {*voices}:
                if owner := self.owner("voice_id", voice):
                    self._former_owners[voice] = owner, now
            self._former_owners = {
                voice: (owner, then)
                for voice, (owner, then) in self._former_owners.items()
                if voice not in voices and seconds_between(then, now) < _HELD
            }
            self.voices = voices

    def tell(self, person: str, subtopic: str, value: str | bool | None, now: datetime) -> None:
        with self._changed:
            setattr(self._people.setdefault(person, Person()), subtopic, value)
            if subtopic == "anonymous" and value and person not in self._passing:
                self._passing.append(person)
            elif subtopic == "anonymous" and value is False and person in self._passing:
                self._passing.remove(person)
            if self._people[person] == Person():
                del self._people[person]
            self._set_tracked(self.tracked, now)

    def check(self, now: datetime, *, published: bool) -> None:
        """If the list's publisher has died, those on it must not be there for ever."""
        with self._changed:
            silent = self._listed_at and seconds_between(self._listed_at, now) > _SILENCE
            if silent and (self._repeats or not published):
                self._set_tracked([], now)

    def in_view(self, at: datetime) -> str | None:
        """Whose a frame is: the one person with a face or a body, from a second after they came."""
        with self._changed:
            seen = [p for p in self.tracked if self.of(p).face_id or self.of(p).body_id]
            unread = [p for p in self.tracked if self.of(p).anonymous is None]
            if not seen or self._unowned_faces():
                return None
            there = {self._lasting(person) for person in (*seen, *unread)}
            # By then their subtopics have come, and any alias that bars them.
            since = (stay.first for stay in self._stays if stay.who in seen)
            came = any(seconds_between(first, at) >= _SETTLING for first in since)
            left = any(stay.last and stay.last > at for stay in self._stays)
            return there.pop() if len(there) == 1 and came and not left else None

    def around(self, at: datetime) -> Whose:
        """Whose a turn is that names nobody."""
        with self._changed:
            near = [
                stay.who
                for stay in self._stays
                if seconds_between(at, stay.first) <= self._window
                and seconds_between(stay.last or at, at) <= self._window
            ]
            there = {self._lasting(who) or f"/{who}" for who in near} | self._unowned_faces()
            if len(there) > 1:
                return Whose(doubt=f"ambiguous: {len(there)} people were there around then")
            if not there:
                return Whose(doubt="it names nobody, and no person was tracked")
            if person := self._lasting(near[0]) if near else None:
                return Whose(person)
            return Whose(doubt="it names nobody, and the person who was there is anonymous")

    def owner(self, subtopic: str, part: str) -> str | None:
        """The one identified person whom a face or a voice is matched to."""
        with self._changed:
            owners = {self._lasting(p) for p in self.tracked if vars(self.of(p))[subtopic] == part}
            return owners.pop() if len(owners) == 1 else None

    def speaker(self, voice: str, patience: float = 0.0) -> str | None:
        """A new voice often speaks before it is matched, so the match can be waited for."""

        def owner() -> str | None:
            former = self._former_owners.get(voice)
            return former[0] if former else self.owner("voice_id", voice)

        with self._changed:
            return self._changed.wait_for(owner, max(0.0, patience))

    def aliases(self) -> Iterable[tuple[str, str]]:
        """Between ids that last. Nothing is stored under the others, so there is none to merge."""
        with self._changed:
            return [
                (person, one.alias)
                for person, one in self._people.items()
                if one.anonymous is False and self.of(one.alias).anonymous is False
            ]

    def _lasting(self, person: str) -> str | None:
        """The last identified one in their chain of aliases."""
        chain = [person]
        while (alias := self.of(chain[-1]).alias) and alias not in chain:
            chain.append(alias)
        return next((one for one in reversed(chain) if self.of(one).anonymous is False), None)

    def _unowned_faces(self) -> set[str]:
        owned = {self.of(person).face_id for person in self.tracked}
        return {f"//{face}" for face in self.faces if face not in owned}

    def _set_tracked(self, people: list[str], now: datetime) -> None:
        self.tracked = people
        there = {person for person in people if not self._is_microphone(person)}
        for stay in self._stays:
            if stay.last is None and stay.who not in there:
                stay.last = now
        there -= {stay.who for stay in self._stays if stay.last is None}
        self._stays = [s for s in self._stays if seconds_between(s.last or now, now) < _HELD]
        self._stays += [_Stay(person, now) for person in there]
        self._changed.notify_all()

    def _is_microphone(self, person: str) -> bool:
        """The shared voice is always tracked, and so is the anonymous person made up for it."""
        return self.of(person) == Person(anonymous=True, voice_id=SHARED_VOICE)
