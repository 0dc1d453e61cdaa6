"""Whose a turn is. In doubt, it is nobody's."""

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
    away: bool = False
    """Whether all the doubt is that they were out of view, with nobody else there."""

    @property
    def person(self) -> str | None:
        return next(iter(self.present), None)


def attribute(timeline: Timeline, turn: Moment, rules: Rules, *, strict: bool) -> Attribution:
    """Nadine's rules are not `strict`: they take the nearest face, or the last one."""
    if turn.person:
        return Attribution([turn.person])
    views = [camera.presence for camera in timeline.cameras.values()]
    if strict and len(views) > 1:  # whom one camera has lost is no rival to whom another sees
        views = [view for view in views if not view.is_empty(turn.at)] or views
    present = list(dict.fromkeys(who for view in views for who in view.around(turn.at)))
    if strict:
        present = list(
            dict.fromkeys(present + [w for view in views for w in view.company(turn.at)])
        )
    age = timeline.age(turn)
    undecided = any(view.undecided(turn.at) for view in views) and age < _PATIENCE
    if strict and len(present) > 1:
        doubt = f"ambiguous: it names nobody, and {len(present)} people were there around then"
        return Attribution(present, doubt, undecided)
    if not (person := next(iter(present), None)):
        there = "the nearest face was a stranger's" if present else "no known person was there"
        return Attribution(present, f"it names nobody, and {there}", undecided)
    found = {view.whereabouts(person, turn.at) for view in views} if strict else {"here"}
    if "here" in found:
        return Attribution(present, None, undecided)
    if "replaced" in found:
        return Attribution(present, "it names nobody, and someone else had come into view")
    hope = age < rules.frame_reach
    return Attribution(present, "it names nobody, and nobody was in view", hope, away=True)
