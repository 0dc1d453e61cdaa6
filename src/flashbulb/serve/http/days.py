"""Routes for a person's life by the calendar: their days, and what is coming up."""

from collections import Counter, defaultdict
from datetime import date, datetime

from fastapi import APIRouter
from pydantic import BaseModel, Field

from flashbulb import records
from flashbulb.serve.http.bodies import Scene, Time
from flashbulb.serve.http.parameters import AnyPerson, KnownPerson, Order, Paging, moment
from flashbulb.serve.http.site import Here
from flashbulb.store.base import DECISION_LOG
from flashbulb.times import time_of

router = APIRouter(prefix="/api/people/{id}", tags=["Days"])


class Day(BaseModel):
    day: date = Field(description="In the zone that `/api/status` names.")
    scenes: int
    decisions: int
    visits: list[records.Visit] = Field(description="Those that began on it.")


class Plan(BaseModel):
    scene: Scene = Field(description="In which they told of it.")
    start: datetime
    end: datetime


@router.get("/days")
def days(
    site: Here,
    person: KnownPerson,
    page: Paging,
    order: Order = "oldest",
    since: Time | None = None,
    until: Time | None = None,
) -> list[Day]:
    """Those of which anything is held."""
    memory, zone = site.memory, site.memory.config.zone
    first, last = (
        (at.astimezone(zone).date() if (at := moment(site, text, field)) else open_end)
        for text, field, open_end in ((since, "since", date.min), (until, "until", date.max))
    )
    if memory.terms(person).withdrawn:
        return [*page([])]
    scenes, visits = Counter({d.date: d.scenes for d in memory.days(person)}), defaultdict(list)
    logged = filter(None, map(time_of, memory.store.log(person, DECISION_LOG)))
    decisions = Counter(at.astimezone(zone).date() for at in logged)
    for visit in memory.visits(person):
        visits[visit.start.astimezone(zone).date()].append(visit)
    held = (day for day in {*scenes, *decisions, *visits} if first <= day <= last)
    return [
        Day(day=day, scenes=scenes[day], decisions=decisions[day], visits=visits[day])
        for day in page(sorted(held, reverse=order == "newest"))
    ]


@router.get("/plans")
def plans(site: Here, person: AnyPerson, now: Time | None = None) -> list[Plan]:
    """What they have said is coming up, the soonest first."""
    with site.heavy:
        found = site.memory.plans(person, now=moment(site, now, "now"))
    return [Plan(scene=Scene.linked(plan.scene), start=plan.start, end=plan.end) for plan in found]
