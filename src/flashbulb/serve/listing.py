"""A person's scenes for paging through: only the days of a page are read."""

from collections.abc import Sequence
from datetime import datetime, time
from itertools import accumulate
from typing import Any

from flashbulb.memory import SelectiveMemory
from flashbulb.records import Day, Scene


class Listing(Sequence[Scene]):
    def __init__(
        self,
        memory: SelectiveMemory,
        person: str,
        has_picture: bool | None = None,
        *,
        newest_first: bool = False,
    ) -> None:
        self._memory, self._person, self._has_picture = memory, person, has_picture
        self._step = -1 if newest_first else 1
        self._days = memory.days(person)[:: self._step]
        self._starts = [0, *accumulate(map(self._count, self._days))]

    def __len__(self) -> int:
        return self._starts[-1]

    def __getitem__(self, place: Any) -> Any:
        if not isinstance(place, slice):
            return self[place : place + 1 or None][0]
        start, stop, _ = place.indices(len(self))
        spans = zip(self._days, self._starts, self._starts[1:], strict=False)
        wanted = [
            (day.date, at) for day, at, end in spans if at < stop and start < end and at < end
        ]
        if not wanted:
            return []
        (first, skipped), zone = wanted[0], self._memory.config.zone
        since, until = sorted([first, wanted[-1][0]])
        scenes = self._memory.scenes(
            self._person,
            since=datetime.combine(since, time.min, zone),
            until=datetime.combine(until, time.max, zone),
        )
        fitting = [s for s in scenes[:: self._step] if self._has_picture in (None, s.has_picture)]
        return fitting[start - skipped : stop - skipped]

    def _count(self, day: Day) -> int:
        counts = {None: day.scenes, True: day.pictures, False: day.scenes - day.pictures}
        return counts[self._has_picture]
