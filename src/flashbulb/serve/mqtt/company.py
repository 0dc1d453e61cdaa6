"""Since when the same people have been in view."""

from datetime import UTC, datetime

from flashbulb.records import Frame, Sighting


class Company:
    """A face that is lost for a while, or not yet read, is no change."""

    def __init__(self) -> None:
        self._people: tuple[str | None, ...] = ()
        self.since = datetime.now(UTC)

    def tick(self, seen: tuple[Frame, Sighting] | None) -> None:
        if seen and (sighting := seen[1]).standing in ("known", "stranger"):
            people = sighting.person, *(face.person for face in sighting.faces if not face.flaw)
            if people != self._people:
                self._people, self.since = people, datetime.now(UTC)
