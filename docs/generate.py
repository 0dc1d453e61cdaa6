"""Write commands.md and settings.md from the code. A test checks that they are current."""

import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import click

from flashbulb.cli import cli
from flashbulb.config import Config
from flashbulb.config.layers import ENVIRONMENT

MARK = "<!-- Below this line, docs/generate.py writes the page. -->\n"


def commands(command: click.Command = cli, parent: click.Context | None = None) -> Iterator[str]:
    context = click.Context(
        command, parent, command.name, terminal_width=100, **command.context_settings
    )
    if parent:
        yield f"\n## {context.command_path}\n\n```text\n{command.get_help(context)}\n```\n"
    if isinstance(command, click.Group):
        for name in command.list_commands(context):
            yield from commands(command.get_command(context, name), context)


def settings() -> Iterator[str]:
    schema = Config.model_json_schema()
    sections = {
        name: schema["$defs"][field["$ref"].rpartition("/")[2]]
        for name, field in schema["properties"].items()
        if "$ref" in field
    }
    top = {name: field for name, field in schema["properties"].items() if name not in sections}
    yield from _table("## Top level", "", top)
    for name, section in sections.items():
        yield from _table(f"## `{name}`\n\n{section['description']}", name, section["properties"])


def _table(heading: str, section: str, fields: dict[str, Any]) -> Iterator[str]:
    variables = {key: name for name, key in ENVIRONMENT.items()}
    yield f"\n{heading}\n\n| Key | Default | Meaning |\n|---|---|---|\n"
    for key, field in fields.items():
        default = field.get("default")
        shown = "built in" if isinstance(default, dict) else f"`{json.dumps(default)}`"
        meaning = " ".join(field["description"].split())
        choices = [c for option in field.get("anyOf", [field]) for c in option.get("enum", [])]
        if choices:
            meaning += " One of " + ", ".join(f"`{choice}`" for choice in choices) + "."
        if variable := variables.get(f"{section}.{key}".lstrip(".")):
            meaning += f" Environment: `{variable}`."
        yield f"| `{key}` | {shown.replace(chr(34), '')} | {meaning} |\n"


def pages() -> dict[Path, str]:
    bodies = {"commands.md": commands(), "settings.md": settings()}
    paths = {Path(__file__).with_name(name): body for name, body in bodies.items()}
    return {
        path: path.read_text("utf-8").partition(MARK)[0] + MARK + "".join(body)
        for path, body in paths.items()
    }


if __name__ == "__main__":
    for page, text in pages().items():
        page.write_text(text, "utf-8")
