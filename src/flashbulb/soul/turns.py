"""The rules of a turn: the processor, then the process, and later the subprocesses."""

import asyncio
import logging
from collections.abc import Sequence
from dataclasses import replace

from flashbulb.config.callables import name_of
from flashbulb.errors import SoulError
from flashbulb.soul.cells import PROCESSOR
from flashbulb.soul.events import SoulEvent
from flashbulb.soul.mind import Mind
from flashbulb.soul.perception import Perception
from flashbulb.soul.processes import (
    Course,
    Outcome,
    Process,
    Processor,
    arguments_for,
    read_outcome,
)
from flashbulb.soul.schedule import ScheduledEvent
from flashbulb.soul.step import Step, Turn
from flashbulb.soul.values import thawed
from flashbulb.soul.working_memory import WorkingMemory, with_new_edited

log = logging.getLogger(__name__)

MOST_HOPS = 10


class Turns:
    def __init__(self, mind: Mind, processor: Processor, subprocesses: Sequence[Process]) -> None:
        self._mind = mind
        self._processor = processor
        self._subprocesses = subprocesses
        self._owed: Turn | None = None
        """The turn whose subprocesses have not begun."""
        self.background: asyncio.Task[None] | None = None
        self.lock = asyncio.Lock()
        """Held for a whole turn. A subprocess needs it to commit, so neither undoes the other."""

    async def take(self, perception: Perception, event: ScheduledEvent | None = None) -> None:
        mind = self._mind
        async with self.lock:
            try:
                await self._take(perception, event)
            finally:
                mind.cells.keep_only(mind.course.scope)

    def begin_subprocesses(self) -> None:
        """Waiting frames do not count, since a camera may never let the queue empty."""
        if self._owed and all(arrival.perception.is_frame for arrival in self._mind.inbox.arrivals):
            turn, self._owed = self._owed, None
            self.background = asyncio.create_task(self._in_background(turn))

    def cancel_subprocesses(self) -> None:
        if self.background:
            self.background.cancel()
        self._owed = self.background = None

    def report(self, error: Exception, perception: Perception, *, raised: bool) -> None:
        """Tell listeners. One that is not `raised` to any caller is logged too."""
        if not raised:
            log.error("%s failed in the background: %s", self._mind.name, error)
        self._mind.listeners.tell(
            SoulEvent("error", str(error), error=error, perception=perception)
        )

    async def _take(self, perception: Perception, event: ScheduledEvent | None) -> None:
        mind = self._mind
        turn = Turn(mind, perception, perception.person, event)
        await self._screen(turn)
        course = mind.course
        guest = None
        if event and event.process:
            course = guest = Course(event.process, event.params or {}, previous=course.process)

        who = f"The processor {name_of(self._processor)}"
        values = turn.perception, mind.working_memory, course.process
        arguments = arguments_for(self._processor, "processor", *values)
        result = await Step(turn, course, PROCESSOR).run(who, self._processor, arguments)
        if result is None:
            return
        outcome = read_outcome(result, who, most_items=3)
        self.cancel_subprocesses()
        self._owed = turn if self._subprocesses else None
        course = await self._commit(turn, outcome, course, guest)
        for finish in turn.after_commit:
            await asyncio.to_thread(finish)

        for hops in range(MOST_HOPS + 1):
            who = f"The process {name_of(course.process)}"
            given = arguments_for(
                course.process, "process", mind.working_memory, thawed(course.params)
            )
            result = await Step(turn, course, course.scope).run(who, course.process, given)
            outcome = read_outcome(result, who, most_items=4)
            if outcome.now and hops == MOST_HOPS:
                raise SoulError(
                    f"{who} asked for more than {MOST_HOPS} RUN_NOW hops in one turn. "
                    "Break the loop, or leave RUN_NOW out."
                )
            counted = replace(course, count=course.count + 1)
            course = await self._commit(turn, outcome, counted, guest)
            if not outcome.now:
                return

    async def _commit(
        self, turn: Turn, outcome: Outcome, course: Course, guest: Course | None
    ) -> Course:
        """Gives the course to run next. A scheduled `guest` never becomes the soul's own."""
        mind = self._mind
        as_guest = guest is not None and course.scope == guest.scope
        if as_guest and outcome.process not in (None, course.process):
            course, as_guest = mind.course, False
        course = course.then(outcome.process, outcome.params)
        await mind.commit(self._claimed(turn, outcome), mind.course if as_guest else course)
        if mind.storage and turn.person:
            await asyncio.to_thread(mind.storage.follow, turn.person)
        return course

    def _claimed(self, turn: Turn, outcome: Outcome) -> WorkingMemory:
        """A reply or a summary tells as much about a person as what they said."""
        if (storage := self._mind.storage) is None:
            return outcome.working_memory
        before, after = self._mind.working_memory, outcome.working_memory
        return with_new_edited(before, after, lambda memory: storage.claim(memory, turn, after))

    async def _screen(self, turn: Turn) -> None:
        mind = self._mind
        if mind.storage:
            rest = await asyncio.to_thread(mind.storage.screen, turn)
            if rest is not mind.working_memory:
                self.cancel_subprocesses()  # they would write it all back
                await mind.commit(rest, mind.course)

    async def _in_background(self, turn: Turn) -> None:
        mind = self._mind
        for subprocess in self._subprocesses:
            who, course = f"The subprocess {name_of(subprocess)}", mind.course
            try:
                values = mind.working_memory, thawed(course.params)
                arguments = arguments_for(subprocess, "subprocess", *values)
                result = await Step(turn, course, course.scope).run(who, subprocess, arguments)
                outcome = read_outcome(result, who, most_items=1)
                async with self.lock:
                    await mind.commit(self._claimed(turn, outcome), course)
            except Exception as error:  # the next one still runs
                self.report(error, turn.perception, raised=False)
