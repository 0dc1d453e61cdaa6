"""Whose a turn is."""

from dataclasses import dataclass

from flashbulb.capture.moment import Moment
from flashbulb.capture.timeline import Timeline
from flashbulb.config import Rules

_PATIENCE = 3.0  # seconds that a turn waits for the nearest face to be recognised


@dataclass(frozen=True)
class Attribution:
    present: list[str | None]
    """Whoever it could belong to, the likeliest first. None is someone unknown."""
    doubt: str | None = None
    """Why it is nobody's, if so."""
    open: bool = False
    """Whether frames that are still to come may settle it."""

    @property
    def person(self) -> str | None:
        return next(iter(self.present), None)


def attribute(timeline: Timeline, turn: Moment, rules: Rules) -> Attribution:
    if turn.person:
        return Attribution([turn.person])
    present, doubt = timeline.around(turn.at), None
    if len(present) > 1 and rules.guards:
        doubt = f"ambiguous: it names nobody, and {len(present)} people were active around then"
    elif not (present and present[0]):
        there = "the nearest face was a stranger's" if present else "no known person was there"
        doubt = f"it names nobody, and {there}"
    undecided = any(camera.presence.undecided(turn.at) for camera in timeline.cameras.values())
    return Attribution(present, doubt, undecided and timeline.age(turn) < _PATIENCE)
