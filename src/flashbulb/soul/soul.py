"""`Soul`: takes perceptions in, one at a time, and keeps its schedule."""

import asyncio
import contextvars
import os
from collections.abc import Callable, Iterable, Mapping
from datetime import UTC, datetime
from pathlib import Path
from typing import TYPE_CHECKING, Self

from flashbulb.errors import ConfigError, InputError, SoulError
from flashbulb.models.base import SentenceEncoder
from flashbulb.models.minilm import MiniLmEncoder
from flashbulb.soul.events import SoulEvent
from flashbulb.soul.inbox import Arrival
from flashbulb.soul.memory import CORE_REGION, Memory
from flashbulb.soul.mind import Mind
from flashbulb.soul.perception import Perception
from flashbulb.soul.processes import (
    Course,
    Params,
    Process,
    Processor,
    arguments_for,
    default_processor,
)
from flashbulb.soul.scenes import scene_processor
from flashbulb.soul.scenes.storage import PersonStorage
from flashbulb.soul.step import running_step
from flashbulb.soul.turns import Turns
from flashbulb.soul.values import check_text, frozen_dict
from flashbulb.soul.working_memory import WorkingMemory

if TYPE_CHECKING:
    from flashbulb.memory import SelectiveMemory

_LONGEST_SLEEP = 30.0  # seconds: the loop's clock stops in a suspend, and the wall clock does not


class Soul:
    """An agent with a working memory and a current mental process.

    Args:
        name: It also names this soul's part of the state file.
        initial_process: The process of a new soul.
        initial_params: That process's params.
        perception_processor: Decides what each perception becomes. By default it is
            `default_processor`, or `scene_processor` if there are `scenes`.
        persona: A system memory in the region `core`.
        processes: The other processes, for a restart to find by name.
        subprocesses: Run in order after a turn, once the queue is empty.
        state: An SQLite file, through which the soul survives a restart.
        scenes: A selective memory. Whoever made it closes it.
        tools: Functions by name, for `use_tool`.
        sentence_encoder: For searching the soul's store, in place of MiniLM.
        timeout: Seconds for each call of the processor or a process. None is no limit.
        queue_size: How many perceptions may wait.
    """

    def __init__(
        self,
        name: str,
        initial_process: Process,
        *,
        initial_params: Params | None = None,
        perception_processor: Processor | None = None,
        persona: str | None = None,
        processes: Iterable[Process] = (),
        subprocesses: Iterable[Process] = (),
        state: str | os.PathLike[str] | None = None,
        scenes: "SelectiveMemory | None" = None,
        tools: Mapping[str, Callable[..., object]] | None = None,
        sentence_encoder: SentenceEncoder | None = None,
        timeout: float | None = 120.0,
        queue_size: int = 1000,
    ) -> None:
        check_text(name, "A soul's name")
        if not (timeout is None or timeout > 0) or queue_size < 1:
            raise ConfigError("A soul's timeout and queue_size must be above 0.")
        subprocesses, tools = tuple(subprocesses), _checked_tools(tools)
        if perception_processor is not None:
            arguments_for(perception_processor, "processor")
        for subprocess in subprocesses:
            arguments_for(subprocess, "subprocess")
        storage = None if scenes is None else PersonStorage(scenes, durable=state is not None)
        self._mind = mind = Mind(
            name,
            Course(initial_process, frozen_dict(initial_params, "initial_params")),
            processes,
            path=None if state is None else Path(state).expanduser(),
            storage=storage,
            encoder=sentence_encoder or (storage.encoder if storage else MiniLmEncoder()),
            tools=tools,
            timeout=timeout,
            queue_size=queue_size,
        )
        core = mind.working_memory.with_only_regions(CORE_REGION)
        if persona and persona not in [memory.content for memory in core]:
            own = Memory("system", persona, metadata={"persona": True})
            others = core.filter(lambda memory: not memory.metadata.get("persona"))
            mind.working_memory = mind.working_memory.with_region(CORE_REGION, own, *others)
        processor = perception_processor or (scene_processor if storage else default_processor)
        self._turns = Turns(mind, processor, subprocesses)
        mind.on_scheduled = self._keep_schedule
        self._loop: asyncio.AbstractEventLoop | None = None
        self._worker: asyncio.Task[None] | None = None
        self._timer: asyncio.TimerHandle | None = None
        self._fired: set[str] = set()
        self._closed = False

    @property
    def name(self) -> str:
        return self._mind.name

    @property
    def working_memory(self) -> WorkingMemory:
        return self._mind.working_memory

    @property
    def current_process(self) -> Process:
        return self._mind.course.process

    @property
    def expired(self) -> bool:
        return self._mind.expired

    async def perceive(self, perception: Perception) -> None:
        """Handle a perception. It returns when its turn ends, and raises what that turn raised."""
        step = running_step()
        if step and step.turn.mind is self._mind and step.task is asyncio.current_task():
            raise SoulError("A turn cannot wait for a later one. Use submit(), or schedule_event.")
        await asyncio.shield(self.submit(perception))  # a caller who gives up does not end the turn

    def submit(self, perception: Perception) -> asyncio.Future[None]:
        """Queue a perception without waiting. Call it on the event loop."""
        if not isinstance(perception, Perception):
            raise InputError(
                f"A soul cannot perceive a {type(perception).__name__}. "
                "Pass a Perception, or make one with Perception.from_json."
            )
        arrival = Arrival(perception, self._start().create_future())
        self._mind.inbox.put(arrival)
        self._wake()
        return arrival.done

    def subscribe(self, callback: Callable[[SoulEvent], object]) -> Callable[[], None]:
        """Hear what the soul says and does, and of errors. Returns a function that unsubscribes."""
        return self._mind.listeners.subscribe(callback)

    async def idle(self) -> None:
        """Wait until no perception is waiting and no subprocess is running."""
        while busy := [t for t in (self._worker, self._turns.background) if t and not t.done()]:
            await asyncio.wait(busy)

    async def close(self) -> None:
        """Finish the perceptions that are waiting, and stop. Scheduled ones stay saved."""
        self._closed = True
        if self._timer:
            self._timer.cancel()
        if self._worker and not self._worker.done():
            await asyncio.wait([self._worker])
        async with self._turns.lock:
            self._turns.cancel_subprocesses()
        self._mind.database.close()
        self._mind.shared.close()

    async def __aenter__(self) -> Self:
        """Scheduled events begin to fire here, or else with the first perception."""
        self._start()
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.close()

    def _start(self) -> asyncio.AbstractEventLoop:
        if self._closed or self.expired:
            state = "closed" if self._closed else "expired"
            raise SoulError(f"{self.name} is {state}, and perceives no more. Make a new Soul.")
        if (loop := asyncio.get_running_loop()) is not self._loop:
            if self._loop and self._loop.is_running():
                raise SoulError(f"{self.name} runs on another event loop. Perceive on that one.")
            self._loop, self._worker, self._turns.lock = loop, None, asyncio.Lock()
            self._mind.inbox.arrivals.clear()
            self._fired.clear()
            self._keep_schedule()
        return loop

    def _wake(self) -> None:
        if self._worker is None or self._worker.done():
            self._worker = asyncio.create_task(self._work(), context=contextvars.Context())

    async def _work(self) -> None:
        mind = self._mind
        while mind.inbox.arrivals:
            arrival = mind.inbox.arrivals.popleft()
            try:
                await self._handle(arrival)
            except Exception as error:  # later perceptions still run
                self._turns.report(error, arrival.perception, raised=arrival.event is None)
                arrival.settle(error)
            arrival.settle()
            if not self._closed:
                self._turns.begin_subprocesses()
            await asyncio.sleep(0)  # its caller goes on before the next turn changes anything

    async def _handle(self, arrival: Arrival) -> None:
        mind, event = self._mind, arrival.event
        await self._expire_if_asked()  # by a subprocess
        if mind.expired:
            raise SoulError(f"{self.name} expired before this perception's turn.")
        try:
            if event is None:
                await self._turns.take(arrival.perception)
            elif due := mind.schedule.current(event):
                await self._turns.take(due.perception, due)
        finally:
            task = asyncio.current_task()
            if event and task and not task.cancelling():
                mind.schedule.remove(event.id)
                self._fired.discard(event.id)
            await self._expire_if_asked()

    async def _expire_if_asked(self) -> None:
        mind = self._mind
        if mind.expiring and not mind.expired:
            async with self._turns.lock:
                mind.expired = True
                self._turns.cancel_subprocesses()
                for event in mind.schedule.pending():
                    mind.schedule.remove(event.id)
                await mind.commit(mind.working_memory, mind.course)
            mind.listeners.tell(SoulEvent("expired"))

    def _keep_schedule(self) -> None:
        """Queue what is due, and set a timer for the next."""
        if self._timer:
            self._timer.cancel()
        if self._closed or self._loop is None:
            return
        for event in self._mind.schedule.pending():
            if (wait := (event.when - datetime.now(UTC)).total_seconds()) > 0:
                self._timer = self._loop.call_later(min(wait, _LONGEST_SLEEP), self._keep_schedule)
                return
            if event.id not in self._fired:
                self._fired.add(event.id)
                self._mind.inbox.put(Arrival(event.perception, self._loop.create_future(), event))
                self._wake()


def _checked_tools(
    tools: Mapping[str, Callable[..., object]] | None,
) -> dict[str, Callable[..., object]]:
    try:
        named = dict(tools or {})
    except (TypeError, ValueError):
        raise ConfigError("A soul's tools need names. Pass {'name': function}.") from None
    for name, tool in named.items():
        if not callable(tool):
            raise ConfigError(f"The tool {name} is a {type(tool).__name__}. Pass a function.")
    return named
