"""`flashbulb mcp`: the memory as tools for an agent."""

from contextlib import nullcontext
from importlib.util import find_spec
from typing import Any

import click

from flashbulb.cli import options
from flashbulb.cli.live import own_camera
from flashbulb.errors import ConfigError, install_hint
from flashbulb.ids import person_id
from flashbulb.memory import SelectiveMemory


@click.command()
@click.option("--person", metavar="ID", help="Confine every tool to this person.")
@click.option("--allow-forget", is_flag=True, help="Offer the tools that erase and correct.")
@options.camera_option
@options.preset_option
@options.no_captions_option
@options.embedder_option
@options.store_option
@options.config_option
def mcp(
    person: str | None, allow_forget: bool, camera: str | None, no_captions: bool, **settings: Any
) -> None:
    """Be an MCP server on standard input and output, with tools to recall, list, keep and hear."""
    if find_spec("mcp") is None:
        raise ConfigError(f"The MCP library is missing. To get it, {install_hint('mcp')}.")
    from flashbulb.serve.mcp import Loading, mcp_server

    person = None if person is None else person_id(person)
    memory = SelectiveMemory(captions=not no_captions, **settings)
    loading = Loading(memory)
    loading.start(person=person, camera=bool(camera))
    with own_camera(memory, camera, lambda frame: None) if camera else nullcontext() as view:
        try:
            server = mcp_server(
                memory, person=person, may_erase=allow_forget, view=view, loading=loading
            )
            server.run("stdio")
        finally:
            memory.close(wait=False)  # a client does not wait long for its server to end
