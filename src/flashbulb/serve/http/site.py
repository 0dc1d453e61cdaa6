"""What the routes share."""

import threading
from collections.abc import Callable
from typing import Annotated, Any

from fastapi import Depends, Request

from flashbulb.capture.newest import Newest
from flashbulb.memory import SelectiveMemory
from flashbulb.records import Event, Frame, Sighting
from flashbulb.serve.http.access import Access
from flashbulb.serve.http.metrics import Metrics
from flashbulb.serve.http.proxy import Proxy
from flashbulb.serve.http.recent import Recent
from flashbulb.serve.http.stream import Stream

_FRESH = 5.0  # seconds for which a frame is the live view
_AT_ONCE = 3  # a decoded photo can take a gigabyte, and the models share two cores


class Site:
    def __init__(self, memory: SelectiveMemory, access: Access) -> None:
        self.memory = memory
        self.access = access
        self.camera: Callable[[], dict[str, Any]] | None = None
        """The health of a live source, where there is one."""
        self.broker: Callable[[], bool] | None = None
        """Whether the broker is connected, where there is one."""
        self.proxy = Proxy(memory, access) if memory.config.serve.upstream else None
        self.stream = Stream()
        self.recent = Recent(memory)
        self.metrics = Metrics(memory, lambda: self.camera() if self.camera else {})
        self.heavy = threading.Semaphore(_AT_ONCE)
        self.listening = threading.Semaphore(_AT_ONCE)
        """Apart, so that no frame waits for a recogniser."""
        self.view = Newest[tuple[Frame, Sighting]](_FRESH)

    def hear(self, event: Event) -> None:
        if event.kind == "erased":
            self.view.clear()
        self.metrics.hear(event)
        self.recent.hear(event)
        self.stream.hear(event)


async def _site(request: Request) -> Site:
    site: Site = request.app.state.site
    return site


Here = Annotated[Site, Depends(_site)]
