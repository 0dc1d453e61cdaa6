"""Whose visits a person may be told of: those at the places where they themselves have been."""

from flashbulb.memory.components import Components
from flashbulb.recall.visits import Household
from flashbulb.records import Visit
from flashbulb.store.base import VISIT_LOG
from flashbulb.store.visits import visits_in


def visits_of(parts: Components, people: list[str]) -> list[Visit]:
    """Oldest first. They are withheld as recall is."""
    parts.log_visits()
    found = [
        visit
        for person in people
        if not parts.permissions.recall_bar(person)
        for visit in visits_in(person, parts.store.log(person, VISIT_LOG))
    ]
    return sorted(found, key=lambda visit: visit.start)


def household_of(parts: Components, person: str) -> Household:
    def others() -> list[Visit]:
        # One store may serve many homes, through many robots or through the sources of one.
        known = {(visit.robot, visit.place) for visit in visits_of(parts, [person])}
        for day in parts.scenes.catalogue(person).values():
            known |= {(robot, parts.config.place_of(source or "")) for robot, source in day.sources}
        everyone = visits_of(parts, [other for other in parts.store.people() if other != person])
        return [visit for visit in everyone if (visit.robot, visit.place) in known]

    return Household(lambda: visits_of(parts, [person]), others, parts.roster.name_of)
