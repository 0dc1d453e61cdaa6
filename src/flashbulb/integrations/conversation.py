"""The two steps that every integration takes."""

import asyncio
import threading
import time
from collections.abc import Callable, Sequence
from concurrent.futures import Future
from datetime import UTC, datetime
from typing import Any

from cachetools import LRUCache

from flashbulb.errors import InputError
from flashbulb.integrations import requests
from flashbulb.integrations.messages import Latest, Said, with_brief
from flashbulb.integrations.talker import CONFIRMED, UNCONFIRMED, Heard, Owners, Talker
from flashbulb.integrations.worker import Worker
from flashbulb.memory import SelectiveMemory
from flashbulb.pictures import ImageLike
from flashbulb.records import DEFAULT_SOURCE

_TALKERS = 256  # each has a thread, and is remembered only so as to store nothing twice
_BETWEEN_FRAMES = 0.2  # seconds


class Turn:
    """One call of the model."""

    def __init__(self, talker: Talker, worker: Worker, messages: Sequence[Any]) -> None:
        self.brief = ""
        """What the model should know. Empty if there is nothing, or the memory failed."""
        self._talker, self._worker, self._messages = talker, worker, list(messages)
        self._at = datetime.now(UTC)
        self._heard, self._latest = Heard(None, self._at), Latest.of(())
        self._unheard: list[Said] = []
        self._awaited = True

    @property
    def person(self) -> str | None:
        return self._heard.person

    @property
    def messages(self) -> list[Any]:
        """A copy of the messages, with the brief. Send these, and keep your own as the history."""
        return with_brief(self._messages, self.brief)

    async def after(self, reply: str | None) -> None:
        """Keep the model's reply."""
        await self._worker.wait_async(self._say(reply))

    def after_sync(self, reply: str | None) -> None:
        self._worker.wait(self._say(reply))

    def _open(self) -> None:
        """Settle whose turn it is, and what is new."""
        self._latest = Latest.of(self._messages)
        self._heard, self._unheard = self._talker.open(self._latest, self._at)

    def _obey(self, *, final: bool) -> str | None:
        """What they ask to have forgotten is done first, so that the model can say that it is."""
        talker, heard = self._talker, self._heard
        asks = [talker.asks(heard, said) for said in self._unheard]
        if not final and (erases := {"forget_last", CONFIRMED} & {*asks}):
            self.brief = requests.NOTES[asked := erases.pop()]  # they may yet say something else
            return asked
        if any(asks):
            self.brief = requests.NOT_DONE
            self._hear()
        self.brief = talker.note(heard)
        return heard.obeyed

    def _hear(self) -> None:
        while self._unheard:
            self._talker.hear(self._heard, self._unheard.pop(0), self._latest)

    def _say(self, reply: str | None) -> Future[None]:
        at = datetime.now(UTC)
        return self._worker.start(lambda: self._talker.say(self._heard, reply or "", at))


class Conversation:
    """Memory for chats in OpenAI-style messages, with any number of people.

    A fault of the memory is logged, and never raised.

    Args:
        memory: Open it with `preset="companion"` to keep the words of both sides.
        source: The name of the camera or the room, where there are several.
        max_tokens: The most that a brief may take.
        patience: The seconds for which a step waits for the memory, before it goes on without.
    """

    def __init__(
        self,
        memory: SelectiveMemory,
        *,
        source: str = DEFAULT_SOURCE,
        max_tokens: int = 600,
        patience: float = 10.0,
    ) -> None:
        if not isinstance(memory, SelectiveMemory):
            raise InputError('Pass a memory, such as SelectiveMemory(FOLDER, preset="companion").')
        self._memory, self._source = memory, source
        self._max_tokens, self._patience = max_tokens, patience
        self._talkers: LRUCache[str | None, tuple[Talker, Worker]] = LRUCache(_TALKERS)
        self._lock = threading.Lock()
        self._owners = Owners()
        self._eyes = Worker(patience)
        self._frame: tuple[float, Future[None]] | None = None

    async def before(
        self, messages: Sequence[Any], *, person: str | None = None, final: bool = True
    ) -> Turn:
        """Brief the model on the user's last message, and take that in if it is new.

        Without `person`, it is whoever the camera sees. With nobody, nothing is added or stored.
        Words that are not `final`, as of speech that may go on, wait for `hear`.
        """
        turn = self._turn(messages, person)
        try:
            await turn._worker.wait_async(self._brief(turn, final=final))
        finally:
            turn._awaited = False
        return turn

    def before_sync(self, messages: Sequence[Any], *, person: str | None = None) -> Turn:
        turn = self._turn(messages, person)
        turn._worker.wait(self._brief(turn, final=True))
        turn._awaited = False
        return turn

    def hear(self, messages: Sequence[Any], *, person: str | None = None) -> None:
        """Take in the user's last message, with no brief. It does not wait."""
        turn = self._turn(messages, person)
        turn._worker.start(turn._open)
        turn._worker.start(turn._hear)

    def say(self, text: str | None, *, person: str | None = None) -> None:
        """Keep what the agent said to that person, or to whom it last heard. It does not wait."""
        turn = self._turn((), person)
        turn._worker.start(turn._open)
        turn._say(text)

    def see(self, frame: Callable[[], ImageLike], *, person: str | None = None) -> None:
        """Offer a camera's frame, as a function that decodes it. Up to five a second are taken."""
        now, at, last = time.monotonic(), datetime.now(UTC), self._frame

        def see() -> None:
            self._memory.see(frame(), person=person, at=at, source=self._source, still=False)

        if last is None or (last[1].done() and now - last[0] >= _BETWEEN_FRAMES):
            self._frame = now, self._eyes.start(see)

    async def flush(self) -> None:
        """Wait until what `hear`, `say` and `see` were given is stored."""
        with self._lock:
            workers = [self._eyes, *(worker for _, worker in self._talkers.values())]
        await asyncio.gather(*(one.wait_async(one.start(lambda: None)) for one in workers))

    def _turn(self, messages: Sequence[Any], named: str | None) -> Turn:
        with self._lock:
            if named not in self._talkers:
                talker = Talker(self._memory, named, self._source, self._owners)
                self._talkers[named] = talker, Worker(self._patience)
            return Turn(*self._talkers[named], messages)

    def _brief(self, turn: Turn, *, final: bool) -> Future[None]:
        def brief() -> None:
            turn._open()
            obeyed, said = turn._obey(final=final), turn._latest.said
            # Nothing is recalled for words that ask to have it forgotten.
            if turn.person and turn._awaited and obeyed in (None, "off_record", UNCONFIRMED):
                words, most = said[-1].words if said else None, self._max_tokens
                found = self._memory.brief(turn.person, words, now=turn._at, max_tokens=most)
                turn.brief = "\n".join(filter(None, [found.text, turn.brief]))

        job = turn._worker.start(brief)
        if final:  # while the model works, and so also if it fails
            turn._worker.start(turn._hear)
        return job
