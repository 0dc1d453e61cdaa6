"""Commands on a live source."""

import signal
import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager, nullcontext
from typing import TYPE_CHECKING

from flashbulb.capture.health import Health
from flashbulb.capture.hearing.listener import Listener
from flashbulb.capture.live import watch_live
from flashbulb.capture.newest import Newest
from flashbulb.capture.watch import Played
from flashbulb.cli.output import note
from flashbulb.cli.progress import finish_captions
from flashbulb.errors import FlashbulbError
from flashbulb.memory import SelectiveMemory
from flashbulb.records import Frame, Pixels, Sighting
from flashbulb.sources.feeds import Feed, open_feed
from flashbulb.sources.live import LiveSource
from flashbulb.sources.microphone import Microphone
from flashbulb.sources.turns import Turn

if TYPE_CHECKING:
    from flashbulb.serve.http import Server

_CURRENT = 2.0  # seconds for which a frame is the camera's view


def run_live(
    memory: SelectiveMemory,
    feed: Feed,
    person: str | None,
    turns: Sequence[Turn],
    server: "Server | None",
    listener: Listener | None = None,
    microphone: Microphone | None = None,
) -> tuple[Played, bool]:
    """What was played, and whether a signal ended it."""
    source = LiveSource(feed)
    ears = [part for part in (microphone, listener) if part]
    health = Health(
        source, memory.status, lambda: next((e.trouble for e in ears if e.trouble), None)
    )
    memory.subscribe(health.hear)
    listeners: list[Callable[[tuple[Frame, Sighting] | None], object]] = []
    with ExitStack() as stack:
        bridge = None
        if memory.config.mqtt.primary_host:
            from flashbulb.serve.mqtt.bridge import Bridge

            if person:
                note("With --person no face is tracked, so there is no look_at and no enrolment.")
            bridge = stack.enter_context(Bridge(memory, health))
            listeners.append(bridge.tick)
        if server:
            server.site.camera = health.camera
            server.site.broker = bridge.is_connected if bridge else None
            listeners.append(stack.enter_context(server).site.view.put)
            note(f"The page is at {server.shown}")
            if server.site.proxy:
                note(f"OpenAI clients get memory at {server.url}/v1, with the token as their key.")
        note(f"{feed.name} is being watched. Stop with Ctrl-C.")
        with (
            listener or nullcontext(),
            stop_on_signal() as stop,
            microphone or nullcontext(),
            source,
        ):
            played = watch_live(
                memory, source, health, stop, person=person, turns=turns, listeners=listeners
            )
        if not stop.is_set():
            finish_captions(memory)
    played.cut = source.cut
    return played, stop.is_set()


@contextmanager
def own_camera(
    memory: SelectiveMemory, camera: str, on_frame: Callable[[Frame], object]
) -> Iterator[Callable[[], Pixels | None]]:
    """A camera on a thread of its own, beside a conversation. Gives a function for its view."""
    feed = open_feed(camera, memory.config, loop=True)
    seen = threading.Event()
    newest = Newest[Pixels](_CURRENT)

    def watch() -> None:
        while not source.ended:
            taken = source.take(0.5)
            try:
                if taken:
                    newest.put(taken[1])
                    on_frame(Frame(taken[1], taken[0]))
            except FlashbulbError as error:
                note(f"Error: {error} The camera is off from here on.")
                return
            finally:
                if taken or source.trouble:
                    seen.set()

    watcher = threading.Thread(target=watch, daemon=True)
    with LiveSource(feed) as source:
        watcher.start()
        seen.wait(10)
        yield newest.get
    watcher.join()


@contextmanager
def stop_on_signal() -> Iterator[threading.Event]:
    """A flag in place of an exception, so that no write is cut short."""
    stop = threading.Event()
    numbers = signal.SIGINT, signal.SIGTERM
    before = [signal.signal(number, lambda *_: stop.set()) for number in numbers]
    try:
        yield stop
    finally:
        for number, handler in zip(numbers, before, strict=True):
            signal.signal(number, handler)
