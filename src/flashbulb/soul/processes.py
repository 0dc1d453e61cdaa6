"""What processors and processes are, and reading what they return."""

from collections.abc import Awaitable, Callable, Mapping
from dataclasses import dataclass, field, replace
from enum import Enum
from itertools import zip_longest
from typing import Any, Final, Literal, Protocol

from flashbulb.config.callables import Arguments, arrange
from flashbulb.errors import SoulError
from flashbulb.soul.memory import Memory
from flashbulb.soul.names import safe_name
from flashbulb.soul.perception import Perception, new_id
from flashbulb.soul.values import frozen_dict
from flashbulb.soul.working_memory import WorkingMemory


class _When(Enum):
    RUN_NOW = "now"


RUN_NOW: Final = _When.RUN_NOW
"""As the fourth item that a process returns: the next process handles this same perception."""

Params = Mapping[str, Any]
_Next = Callable[..., object] | None
_Switch = (
    WorkingMemory
    | tuple[WorkingMemory]
    | tuple[WorkingMemory, _Next]
    | tuple[WorkingMemory, _Next, Params | None]
)
_Done = _Switch | tuple[WorkingMemory, _Next, Params | None, _When]
Process = Callable[[WorkingMemory, Any], _Done | Awaitable[_Done]]
"""Takes working memory and params. Returns `wm`, `(wm, next)` or `(wm, next, params)`."""
_Processed = _Switch | Awaitable[_Switch | None] | None


class _ByName(Protocol):
    def __call__(
        self, *, perception: Perception, working_memory: WorkingMemory, current_process: Process
    ) -> _Processed: ...


Processor = Callable[[Perception, WorkingMemory, Process], _Processed] | _ByName
"""Returns None to drop the perception, or else as a process does."""

Role = Literal["processor", "process", "subprocess"]
_TAKES: Mapping[Role, tuple[str, ...]] = {
    "processor": ("perception", "working_memory", "current_process"),
    "process": ("working_memory", "params"),
    "subprocess": ("working_memory", "params"),
}


def arguments_for(function: object, role: Role, *values: object) -> Arguments:
    """With no values, it only checks that the function could take them."""
    return arrange(function, role, dict(zip_longest(_TAKES[role], values)))


@dataclass(frozen=True)
class Course:
    """The current process, and all that a switch resets."""

    process: Process
    params: Params = field(default_factory=dict)
    count: int = 0
    previous: Process | None = None
    scope: str = field(default_factory=new_id)
    """Names its process memory."""

    def then(self, process: Process | None, params: Params | None) -> "Course":
        if process is None or process == self.process:
            return self if params is None else replace(self, params=params)
        return Course(process, params or {}, previous=self.process)


@dataclass(frozen=True)
class Outcome:
    working_memory: WorkingMemory
    process: Process | None = None
    params: Params | None = None
    now: bool = False


def read_outcome(result: object, who: str, *, most_items: int) -> Outcome:
    items = [*result] if isinstance(result, tuple | list) else [result]
    wm, process, params, when = (*items, None, None, None, None)[:4]
    if (
        len(items) <= most_items
        and isinstance(wm, WorkingMemory)
        and (process is None or callable(process))
        and (params is None or isinstance(params, Mapping))
        and (when is None or (when is RUN_NOW and process is not None))
    ):
        checked = None if params is None else frozen_dict(params, f"What {who} gave as params")
        return Outcome(wm, process, checked, when is RUN_NOW)
    shape = ", ".join("None" if item is None else type(item).__name__ for item in items[:5])
    forms = "wm", "(wm, process)", "(wm, process, params)", "(wm, process, params, RUN_NOW)"
    raise SoulError(
        f"{who} returned ({shape}). Return {' or '.join(forms[:most_items])}, "
        "where wm is a WorkingMemory."
    )


def as_memory(perception: Perception, name: str | None = None) -> Memory:
    """The default wording: `NAME ACTION: "CONTENT"`. `name` overrules the perception's."""
    name = name or perception.name
    return Memory(
        role="assistant" if perception.internal else "user",
        content=f'{name or "Interlocutor"} {perception.action}: "{perception.content}"',
        name=safe_name(name) or None,
        metadata={**perception.metadata, "timestamp": perception.milliseconds},
        person=perception.person,
    )


async def default_processor(
    perception: Perception, working_memory: WorkingMemory, current_process: Process
) -> tuple[WorkingMemory, Process]:
    return working_memory.with_memory(as_memory(perception)), current_process
