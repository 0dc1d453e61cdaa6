"""`flashbulb serve`: the memory for browsers and programs."""

import threading
import webbrowser
from contextlib import suppress
from typing import Any

import click

from flashbulb.cli import options
from flashbulb.cli.live import stop_on_signal
from flashbulb.cli.output import Stopped, note
from flashbulb.config import as_companion, load_config
from flashbulb.memory import SelectiveMemory


@click.command()
@options.address_options
@options.upstream_option
@options.preset_option
@options.no_captions_option
@options.embedder_option
@options.faces_option
@options.store_option
@options.config_option
def serve(
    host: str | None,
    port: int | None,
    upstream: str | None,
    no_captions: bool,
    config: str | None,
    **settings: Any,
) -> None:
    """Serve the web page and the HTTP API. It prints a link that signs in."""
    loaded = load_config(config, options.address_flags(host, port) | {"serve.upstream": upstream})
    loaded = as_companion(loaded) if loaded.serve.upstream else loaded
    with SelectiveMemory(config=loaded, captions=not no_captions, **settings) as memory:
        serve_until_stopped(memory)
        raise Stopped(0)


def serve_until_stopped(memory: SelectiveMemory, *, opens_browser: bool = False) -> None:
    from flashbulb.serve.http import Server
    from flashbulb.serve.http.token import opener, token_file

    server = Server(memory)
    memory.prepare(pictures=False, recall=True)  # its clients may never send one
    memory.start()
    with stop_on_signal() as stop, server:
        note(f"The page is at {server.shown} and the API at {server.url}/docs. Stop with Ctrl-C.")
        if server.site.proxy:
            note(f"OpenAI clients get memory at {server.url}/v1, with the token as their key.")
        if server.site.access.is_own:
            note(f"Programs need the token, which is in {token_file()}.")
        if opens_browser:
            with suppress(OSError):  # the link has been printed
                address = opener(server.link)
                threading.Thread(target=webbrowser.open, args=(address,), daemon=True).start()
        while not stop.wait(0.5):  # with no timeout, Windows would not deliver Ctrl-C
            server.site.view.get()  # lets go of a frame that is no longer live
    memory.close(wait=False)  # a stop signal does not wait for captions
