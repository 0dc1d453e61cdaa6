"""The memory's events, as server-sent events."""

import asyncio
import json
from collections.abc import AsyncIterator
from contextlib import suppress

from sse_starlette import ServerSentEvent

from flashbulb.records import Event
from flashbulb.serve.http.bodies import Scene
from flashbulb.serve.shapes import as_json

_BEHIND = 1000  # events, before a slow client is cut off and has to connect again

_Queue = asyncio.Queue[str | None]


class Stream:
    def __init__(self) -> None:
        self._listeners: dict[_Queue, asyncio.AbstractEventLoop] = {}

    def hear(self, event: Event) -> None:
        if self._listeners:
            data = as_json(vars(event) | {"scene": event.scene and Scene.linked(event.scene)})
            self._tell(json.dumps(data))

    def close(self) -> None:
        self._tell(None)

    async def listen(self) -> AsyncIterator[ServerSentEvent]:
        queue: _Queue = asyncio.Queue()
        self._listeners[queue] = asyncio.get_running_loop()
        try:
            yield ServerSentEvent(retry=2000, sep="\n")
            while (text := await queue.get()) is not None:
                yield ServerSentEvent(text, sep="\n")
        finally:
            self._listeners.pop(queue, None)

    def _tell(self, text: str | None) -> None:
        for queue, loop in list(self._listeners.items()):
            if behind := queue.qsize() >= _BEHIND:
                self._listeners.pop(queue, None)
            with suppress(RuntimeError):  # the loop has closed
                loop.call_soon_threadsafe(queue.put_nowait, None if behind else text)
