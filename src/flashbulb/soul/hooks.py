"""The hooks. Each works inside any processor, process or subprocess, plain or async."""

import asyncio
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, TypeVar, overload

from flashbulb.config.callables import misfit
from flashbulb.errors import SoulError
from flashbulb.soul.actions import Actions
from flashbulb.soul.buckets import Bucket
from flashbulb.soul.calls import Pending, call, within_limit
from flashbulb.soul.cells import SOUL, Cell
from flashbulb.soul.perception import Perception
from flashbulb.soul.processes import Process
from flashbulb.soul.schedule import ScheduledEvent
from flashbulb.soul.step import Step, current_step

_Value = TypeVar("_Value")


def use_actions() -> Actions:
    """What the soul can do: `speak`, `dispatch`, `log`, `schedule_event`, `expire`."""
    return Actions(current_step("use_actions"))


@overload
def use_soul_memory(key: str, initial: None = None) -> Cell[Any]: ...
@overload
def use_soul_memory(key: str, initial: _Value) -> Cell[_Value]: ...
def use_soul_memory(key: str, initial: object = None) -> Cell[Any]:
    """A JSON value, in `.current`, for the soul's life."""
    return _cell(current_step("use_soul_memory"), SOUL, key, initial)


@overload
def use_process_memory(key: str, initial: None = None) -> Cell[Any]: ...
@overload
def use_process_memory(key: str, initial: _Value) -> Cell[_Value]: ...
def use_process_memory(key: str, initial: object = None) -> Cell[Any]:
    """The same, until the process changes. The processor's own survives such changes."""
    step = current_step("use_process_memory")
    return _cell(step, step.scope, key, initial)


def _cell(step: Step, scope: str, key: str, initial: object) -> Cell[Any]:
    cells = step.turn.mind.cells
    cells.ensure(scope, key, initial)
    step.cells.add((scope, key))
    return Cell(cells, scope, key, step.check)


class ProcessManager:
    def __init__(self, step: Step) -> None:
        self._step = step

    @property
    def invocation_count(self) -> int:
        """How often the current process has run since it became so. It starts at 0."""
        return self._step.course.count

    @property
    def previous_process(self) -> Process | None:
        return self._step.course.previous

    @property
    def pending_scheduled_events(self) -> list[ScheduledEvent]:
        """Soonest first."""
        events = self._step.turn.mind.schedule.pending()
        return [event for event in events if event.perception is not self._step.turn.perception]

    def cancel_scheduled_event(self, event_id: str) -> bool:
        """False if there was no such event."""
        self._step.check()
        return self._step.turn.mind.schedule.remove(event_id)

    def wait(self, seconds: float) -> Pending[None]:
        return self._step.begin(asyncio.sleep(seconds), awaited=False)


def use_process_manager() -> ProcessManager:
    return ProcessManager(current_step("use_process_manager"))


@dataclass(frozen=True)
class Perceptions:
    invoking: Perception
    """The one that this turn is about."""
    _waiting: Callable[[], list[Perception]]

    @property
    def pending(self) -> list[Perception]:
        """Those that are waiting now, oldest first."""
        return self._waiting()


def use_perceptions() -> Perceptions:
    turn = current_step("use_perceptions").turn
    return Perceptions(turn.perception, turn.mind.inbox.perceptions)


def use_soul_store(bucket: str | None = None) -> Bucket:
    """This soul's own store, or a named bucket that souls share."""
    step = current_step("use_soul_store")
    mind = step.turn.mind
    if bucket is None:
        return Bucket(step, mind.database, f"soul:{mind.name}", mind.encoder)
    return Bucket(step, mind.shared, f"shared:{bucket}", mind.encoder)


def use_tool(name: str, *, timeout: float = 30.0) -> Callable[..., Pending[Any]]:
    """A function from `Soul(tools=...)`. Each call may take `timeout` seconds."""
    step = current_step("use_tool")
    tools = step.turn.mind.tools
    if name not in tools:
        known = ", ".join(tools) or "none"
        raise SoulError(f"There is no tool {name!r} (known: {known}). Add it to Soul(tools=...).")

    async def run(arguments: tuple[object, ...], keywords: dict[str, object]) -> Any:
        if fault := misfit(tools[name], (arguments, keywords)):
            raise SoulError(f"The tool {name} {fault}. Call it with what it takes.")
        task = asyncio.create_task(call(tools[name], *arguments, **keywords))
        return await within_limit(task, timeout, f"The tool {name}", "Raise use_tool(timeout=).")

    return lambda *arguments, **keywords: step.begin(run(arguments, keywords))
