"""All that a soul holds, and the one way in which its working memory and course change."""

import asyncio
import logging
from collections.abc import Callable, Iterable, Mapping
from pathlib import Path
from typing import Any

from flashbulb.config.callables import name_of
from flashbulb.errors import ConfigError, SoulError
from flashbulb.models.base import SentenceEncoder
from flashbulb.soul.cells import Cells
from flashbulb.soul.database import Database
from flashbulb.soul.events import Listeners
from flashbulb.soul.inbox import Inbox
from flashbulb.soul.processes import Course, Process, arguments_for
from flashbulb.soul.schedule import Schedule
from flashbulb.soul.state import State, Storage
from flashbulb.soul.working_memory import WorkingMemory

log = logging.getLogger(__name__)

_SHARED_FILE = "shared-buckets.sqlite"
_SHARED_IN_MEMORY = Database(None)  # where souls with no file meet


class Mind:
    def __init__(
        self,
        name: str,
        first: Course,
        processes: Iterable[Process],
        *,
        path: Path | None,
        storage: Storage | None,
        encoder: SentenceEncoder,
        tools: Mapping[str, Callable[..., object]],
        timeout: float | None,
        queue_size: int,
    ) -> None:
        self.name = name
        self.storage = storage
        self.encoder = encoder
        self.tools = dict(tools)
        self.timeout = timeout
        self.inbox = Inbox(queue_size)
        self.listeners = Listeners()
        self.on_scheduled: Callable[[], None] = lambda: None
        self.database = Database(path)
        self.shared = Database(path.with_name(_SHARED_FILE)) if path else _SHARED_IN_MEMORY
        self._processes: dict[str, Process] = {}
        for process in (first.process, *processes):
            self.register(process, listed=True)

        self._state = State(self.database, name, storage)
        self.working_memory, head = self._state.load()
        self.folder = self._state.folder
        if storage:
            self.working_memory = storage.allowed(self.working_memory, self.folder)
        self.expired = self.expiring = bool(head.get("expired"))
        self.course = self._course(head) if "process" in head else first
        self.cells = Cells(self.database, name)
        self.cells.keep_only(self.course.scope)
        self.schedule = Schedule(self.database, name, storage, self.folder, self._find)
        self.save(self.working_memory, self.course)

    def register(self, process: Process, *, listed: bool = False) -> None:
        """Processes are saved by name, so with a state file each needs its own."""
        arguments_for(process, "process")
        name, saved = name_of(process), self.database.path is not None
        if saved and name not in self._processes and not listed:
            log.warning("Add %s to Soul(processes=[...]), or a restart cannot resume it.", name)
        if saved and self._processes.setdefault(name, process) != process:
            raise ConfigError(f"Two processes are named {name}. Give each a name of its own.")

    async def commit(self, working_memory: WorkingMemory, course: Course) -> None:
        """Saved first: if that fails, nothing has changed."""
        self.register(course.process)
        if self.database.path:
            await asyncio.to_thread(self.save, working_memory, course)
        self.working_memory, self.course = working_memory, course

    def save(self, working_memory: WorkingMemory, course: Course) -> None:
        head = {
            "process": name_of(course.process),
            "params": course.params,
            "count": course.count,
            "previous": course.previous and name_of(course.previous),
            "scope": course.scope,
            "expired": self.expired,
        }
        if self.database.path:
            self._state.save(working_memory, head)

    def _course(self, head: dict[str, Any]) -> Course:
        previous = self._processes.get(head["previous"])
        process = self._find(head["process"])
        return Course(process, head["params"], head["count"], previous, head["scope"])

    def _find(self, name: str) -> Process:
        if name not in self._processes:
            raise SoulError(
                f"{self.database.path} names the process {name}, which this soul does not know. "
                "Add it to Soul(processes=[...])."
            )
        return self._processes[name]
