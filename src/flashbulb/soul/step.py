"""One call of a processor or a process: what hooks find, and what they leave to be finished."""

import asyncio
from collections.abc import Callable, Coroutine
from concurrent.futures import Future
from contextvars import ContextVar, copy_context
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Any, TypeVar

from flashbulb.config.callables import Arguments
from flashbulb.errors import SoulError
from flashbulb.records import Decision, Obeyed
from flashbulb.soul.calls import Pending, call, is_running, within_limit
from flashbulb.soul.events import SoulEvent
from flashbulb.soul.perception import Perception
from flashbulb.soul.processes import Course
from flashbulb.soul.schedule import ScheduledEvent

if TYPE_CHECKING:
    from flashbulb.soul.mind import Mind

_Result = TypeVar("_Result")

_current: ContextVar["Step | None"] = ContextVar("flashbulb_step", default=None)


@dataclass
class Turn:
    mind: "Mind"
    perception: Perception
    person: str | None
    """Whom it is with. A processor may find that out."""
    event: ScheduledEvent | None = None
    after_commit: list[Callable[[], object]] = field(default_factory=list)
    """What must happen only if the processor's working memory is taken."""
    asks: Obeyed | None = None
    """What its words ask of the memory."""
    takes_back: int | None = None
    """The time, in milliseconds, of the turn that it asks to be forgotten."""
    decision: Decision | None = None
    """How what it asks was obeyed."""

    @property
    def refuses(self) -> bool:
        return self.asks not in (None, "remember")


@dataclass
class Step:
    turn: Turn
    course: Course
    scope: str
    """Of its process memory."""
    cells: set[tuple[str, str]] = field(default_factory=set)
    task: asyncio.Task[Any] | None = None
    _work: list[tuple[Pending[Any], bool]] = field(default_factory=list)
    _loop: asyncio.AbstractEventLoop = field(default_factory=asyncio.get_running_loop)
    _over: bool = False

    async def run(self, who: str, function: Callable[..., object], arguments: Arguments) -> object:
        context = copy_context()
        context.run(_current.set, self)
        self.task = asyncio.create_task(self._whole(function, arguments), context=context)
        try:
            limit = self.turn.mind.timeout
            return await within_limit(self.task, limit, who, "Mend it, or raise Soul(timeout=).")
        except Exception as error:
            error.add_note(f"{who} was handling a perception of action {self._action!r}.")
            raise
        finally:
            self._over = True
            for work, _ in self._work:
                work.cancel()
            for cell in self.cells:
                self.turn.mind.cells.flush(*cell)

    def check(self) -> None:
        """A function that ran past its limit, or a task that it left, may act no more."""
        if self._over:
            raise SoulError("This was used outside a turn: its own has ended. Call the hook again.")

    def begin(
        self, work: Coroutine[Any, Any, _Result], *, awaited: bool = True
    ) -> Pending[_Result]:
        """Start on the soul's loop, from any thread. The step waits for what is `awaited`."""
        try:
            self.check()
        except SoulError:
            work.close()
            raise
        pending = self.pending(asyncio.run_coroutine_threadsafe(work, self._loop))
        self._work.append((pending, awaited))
        return pending

    def pending(self, future: Future[_Result]) -> Pending[_Result]:
        return Pending(future, self._loop)

    def on_loop(self, function: Callable[[], object]) -> None:
        self.check()
        if is_running(self._loop):
            function()
        else:
            self._loop.call_soon_threadsafe(function)

    def tell(self, event: SoulEvent) -> None:
        told = replace(event, perception=self.turn.perception)
        self.on_loop(lambda: self.turn.mind.listeners.tell(told))

    @property
    def _action(self) -> str:
        return self.turn.perception.action

    async def _whole(self, function: Callable[..., object], arguments: Arguments) -> object:
        result = await call(function, *arguments[0], **arguments[1])
        for work, awaited in self._work:
            if awaited and not work.claimed:
                await work
        return result


def running_step() -> Step | None:
    step = _current.get()
    return None if step is None or step._over else step


def current_step(hook: str) -> Step:
    if (step := running_step()) is None:
        raise SoulError(f"{hook}() was called outside a turn. Call it in a processor or a process.")
    return step
