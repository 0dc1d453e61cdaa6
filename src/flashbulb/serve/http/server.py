"""Running the application on a thread of its own."""

import asyncio
import os
import socket
import threading
import time
from collections.abc import Callable
from typing import Self
from urllib.parse import urlencode

import uvicorn

from flashbulb.errors import ConfigError, FlashbulbError
from flashbulb.memory import SelectiveMemory
from flashbulb.serve.http.access import Access
from flashbulb.serve.http.app import application
from flashbulb.serve.http.site import Site

_FAREWELL = 5  # seconds for requests that are under way


class Server:
    """It takes its port at once, so that a busy one fails before a model or a camera is opened."""

    def __init__(self, memory: SelectiveMemory) -> None:
        settings = memory.config.serve
        access = Access(settings, os.environ.get("FLASHBULB_TOKEN", "").strip() or None)
        family = socket.AF_INET6 if ":" in settings.host else socket.AF_INET
        try:
            self._socket = socket.create_server((settings.host, settings.port), family=family)
        except (OSError, UnicodeError) as error:
            raise ConfigError(
                f"Cannot listen on {settings.host}, port {settings.port}: "
                f"{str(getattr(error, 'strerror', error)).partition(' (')[0]}. "
                "Choose another with --port or --host."
            ) from error
        # Connections inherit it. Without it, a response's second piece waits 40 ms for an ACK.
        self._socket.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        host = {"0.0.0.0": "127.0.0.1", "::": "::1"}.get(settings.host, settings.host)
        self.url = f"http://{f'[{host}]' if ':' in host else host}:{self._socket.getsockname()[1]}"
        self.link = f"{self.url}/?{urlencode({'token': access.token})}"
        """It signs a browser in."""
        # A secret that was chosen elsewhere stays out of logs.
        self.shown = self.link if access.is_own else self.url
        self.site = Site(memory, access)
        config = uvicorn.Config(
            application(self.site),
            access_log=False,  # an address holds a person's id, and their question
            log_config=None,
            log_level="error",
            lifespan="off",
            ws="none",
            proxy_headers=False,
            server_header=False,
            timeout_graceful_shutdown=_FAREWELL,
        )
        self._server = uvicorn.Server(config)
        self._thread = threading.Thread(
            target=lambda: asyncio.run(self._serve()), name="flashbulb-http", daemon=True
        )
        self._unsubscribe: Callable[[], None] = lambda: None

    async def _serve(self) -> None:
        await self._server.serve([self._socket])
        if self.site.proxy:
            await self.site.proxy.close()

    def __enter__(self) -> Self:
        self._unsubscribe = self.site.memory.subscribe(self.site.hear)
        self._thread.start()
        while not self._server.started:
            if not self._thread.is_alive():
                raise FlashbulbError("The web server did not start. See the error above.")
            time.sleep(0.01)
        return self

    def __exit__(self, *_: object) -> None:
        self._unsubscribe()
        self.site.stream.close()
        self._server.should_exit = True
        self._thread.join(3 * _FAREWELL + 1)  # the proxy then waits for its turns to be stored
        self._socket.close()
