"""Who has been in one place while a change in its view was under way. Times are in seconds."""

from dataclasses import dataclass

from flashbulb.people.faces import BYSTANDING
from flashbulb.records import Sighting

_MOST = 8  # people; any more change no answer
_FOLLOWS_ON = 2.0  # a face that cannot be read is that of whoever was recognised this close to it
_SLOWEST = 300.0  # a face in two frames in a row was there in between, up to this far apart


@dataclass
class Stay:
    """Someone's latest, with no long absence."""

    first: float
    last: float


class Attendance:
    """`Presence` forgets within two minutes, and a thing can lie behind someone for an hour."""

    def __init__(self, absence: float) -> None:
        self._absence = absence
        self._stays: dict[str | None, Stay] = {}
        self._unread: dict[str, Stay] = {}
        self._recognised: dict[str, float] = {}
        self._latest: dict[str, float] = {}
        """These three by camera."""

    def note(self, seen: Sighting, source: str, at: float) -> None:
        since = min(at, seen.since.timestamp()) if seen.since else at
        faces = [face for face in seen.faces if face.flaw not in BYSTANDING]
        before, self._latest[source] = self._latest.get(source, at), at
        unbroken = at - before <= _SLOWEST or not seen.faces  # a caller's word needs no frames
        for person in seen.people:
            if unbroken and (stay := self._stays.get(person)) and stay.last >= before:
                self._extend(person, before, at)
            else:
                self._extend(person, since if person == seen.person else at, at)
        if seen.standing == "stranger" or (len(faces) > 1 and not all(f.person for f in faces)):
            self._extend(None, at, at)
        unread = self._unread.get(source)
        if unread and at - unread.last > _FOLLOWS_ON and not (seen.people and since <= unread.last):
            self._extend(None, unread.first, unread.last)  # they left unrecognised
            del self._unread[source]
        if seen.people:
            self._recognised[source] = at
            self._unread.pop(source, None)
        elif faces and at - self._recognised.get(source, -_FOLLOWS_ON - 1) <= _FOLLOWS_ON:
            self._recognised[source] = at
        elif faces:
            self._unread.setdefault(source, Stay(at, at)).last = at

    def since(self, start: float) -> dict[str | None, Stay]:
        """None is anyone who is not known."""
        stays = [*((None, stay) for stay in self._unread.values()), *self._stays.items()]
        return {who: stay for who, stay in stays if stay.last >= start}

    def people(self) -> list[str]:
        return list(filter(None, self._stays))

    def expire(self, before: float) -> None:
        self._stays = {who: stay for who, stay in self._stays.items() if stay.last >= before}

    def _extend(self, who: str | None, since: float, at: float) -> None:
        stay = self._stays.pop(who, None) or Stay(since, at)
        first = stay.first if since - stay.last < self._absence else since
        self._stays[who] = Stay(first, max(at, stay.last))
        if len(self._stays) > _MOST:
            del self._stays[next(iter(self._stays))]
