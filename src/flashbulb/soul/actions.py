"""What a soul can do in a turn."""

import asyncio
from collections.abc import AsyncIterable, Iterable, Mapping
from concurrent.futures import Future
from dataclasses import replace
from datetime import UTC, datetime, timedelta
from typing import Any

from flashbulb.errors import InputError
from flashbulb.soul.calls import Pending, call
from flashbulb.soul.events import SoulEvent
from flashbulb.soul.perception import Perception, new_id
from flashbulb.soul.processes import Params, Process
from flashbulb.soul.schedule import ScheduledEvent
from flashbulb.soul.step import Step
from flashbulb.soul.values import check_text, frozen_dict


class Actions:
    def __init__(self, step: Step) -> None:
        self._step = step

    def speak(self, speech: str | AsyncIterable[str] | Iterable[str]) -> Pending[str]:
        """Say text, or a stream of it. Awaited or not, the turn lasts until it is said.

        It does not add to working memory: `with_monologue` does that.
        """
        if not isinstance(speech, str | AsyncIterable | Iterable):
            raise InputError(f"A {type(speech).__name__} cannot be spoken. Pass text, or a stream.")
        if not isinstance(speech, str):
            return self._step.begin(self._stream(speech))
        self._step.tell(SoulEvent("said", speech))
        done: Future[str] = Future()
        done.set_result(speech)
        return self._step.pending(done)

    def dispatch(
        self, action: str, content: str = "", metadata: Mapping[str, Any] | None = None
    ) -> None:
        """Ask the host to do something, such as `dispatch("waves")`."""
        check_text(action, "The action")
        check_text(content, "The action's content")
        self._step.tell(SoulEvent("action", content, action, frozen_dict(metadata, "Its metadata")))

    def log(self, *values: object) -> None:
        self._step.tell(SoulEvent("log", " ".join(map(str, values))))

    def schedule_event(
        self,
        perception: Perception,
        *,
        after: float | timedelta | None = None,
        at: datetime | None = None,
        process: Process | None = None,
        params: Params | None = None,
    ) -> str:
        """Perceive this `after` some seconds or `at` a time, as internal. Returns an id.

        A `process` handles that one turn in place of the current one.
        """
        if not isinstance(perception, Perception) or not (process is None or callable(process)):
            raise InputError("schedule_event takes a Perception, and a function as its process.")
        self._step.check()
        turn, when = self._step.turn, _when(after, at)
        own = replace(
            perception,
            internal=True,
            timestamp=when,
            name=perception.name or turn.mind.name,
            person=perception.person or turn.person,
        )
        if storage := turn.mind.storage:
            own = storage.claim_reminder(own, turn)
        checked = None if params is None else frozen_dict(params, "The event's params")
        event = ScheduledEvent(new_id(), when, own, process, checked)
        if process:
            turn.mind.register(process)
        turn.mind.schedule.add(event)
        self._step.on_loop(turn.mind.on_scheduled)
        return event.id

    def expire(self) -> None:
        """End the soul for good, once this turn is over."""
        self._step.check()
        self._step.turn.mind.expiring = True

    async def _stream(self, speech: AsyncIterable[str] | Iterable[str]) -> str:
        pieces: list[str] = []

        def say(piece: str) -> None:
            check_text(piece, "A piece of speech")
            pieces.append(piece)
            self._step.tell(SoulEvent("speaking", piece))

        if isinstance(speech, AsyncIterable):
            async for piece in speech:
                say(piece)
                await asyncio.sleep(0)  # a stream that never waits must not escape the time limit
        else:
            await call(lambda: [say(piece) for piece in speech])  # type: ignore[func-returns-value]
        self._step.tell(SoulEvent("said", "".join(pieces)))
        return "".join(pieces)


def _when(after: float | timedelta | None, at: datetime | None) -> datetime:
    seconds = after.total_seconds() if isinstance(after, timedelta) else after
    if isinstance(at, datetime) and after is None:
        return at.astimezone(UTC)
    if at is None and isinstance(seconds, int | float) and 0 <= seconds < 1e10:
        return datetime.now(UTC) + timedelta(seconds=seconds)
    raise InputError("Say when: either after=SECONDS, 0 or more, or at=DATETIME.")
