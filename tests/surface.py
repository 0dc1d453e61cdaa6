"""The public surface as words. Run this to add what is new to surface.txt; it removes nothing."""

import dataclasses
import inspect
import re
from importlib import import_module
from pathlib import Path

import click
from fastapi import FastAPI

import flashbulb
from flashbulb import Config
from flashbulb.cli import cli
from flashbulb.config.faults import all_keys
from flashbulb.privacy.archive.tables import COLUMNS
from flashbulb.serve.http import control, days, decisions, people, scenes, senses
from flashbulb.serve.mcp import Tools

FILE = Path(__file__).with_suffix(".txt")
MODULES = "", ".backends", ".testing", ".soul", ".soul.scenes", ".soul.llm", ".integrations"
GIVEN_BY_HOOKS = "Actions", "Bucket", "Cell", "Pending"  # no program makes one


def signature(function):
    """Each name, with its place if it has one; and all that are needed, so that none is added."""
    given = [p for p in inspect.signature(function).parameters.values() if p.name != "self"]
    given = [p for p in given if p.kind not in (p.VAR_POSITIONAL, p.VAR_KEYWORD)]
    words = [p.name if p.kind is p.KEYWORD_ONLY else f"{n}:{p.name}" for n, p in enumerate(given)]
    return [*words, "needs=" + ",".join(p.name for p in given if p.default is p.empty)]


def of_class(name, kind):
    if kind is Config or issubclass(kind, Exception):
        yield name, [base.__name__ for base in kind.__mro__[1:] if issubclass(base, Exception)]
        return
    ours = [base for base in kind.__mro__ if base.__module__.startswith("flashbulb")]
    members = {key: value for base in ours for key, value in vars(base).items() if key[0] != "_"}
    if getattr(kind, "_is_protocol", False):
        yield name, ["needs=" + ",".join(sorted(members))]
    else:
        fields = (
            [f.name for f in dataclasses.fields(kind)] if dataclasses.is_dataclass(kind) else []
        )
        made = [] if kind.__name__ in GIVEN_BY_HOOKS else signature(kind)
        properties = [key for key, value in members.items() if not inspect.isfunction(value)]
        yield name, made + [f".{key}" for key in properties if key not in fields]
    for key, value in members.items():
        if inspect.isfunction(value):
            yield f"{name}.{key}", signature(value)


def python():
    for module in (import_module(f"flashbulb{suffix}") for suffix in MODULES):
        yield module.__name__, module.__all__
        for key in module.__all__:
            name, value = f"{module.__name__}.{key}", getattr(module, key)
            if inspect.isclass(value) and value.__module__.startswith("flashbulb"):
                yield from of_class(name, value)
            elif inspect.isfunction(value):
                yield name, signature(value)


def commands(command=cli, name="flashbulb"):
    words = [
        word
        for p in command.params
        for word in (*p.opts, *p.secondary_opts, *getattr(p.type, "choices", ()))
    ]
    needs = ",".join(p.name for p in command.params if p.required)
    yield f"command {name}", [*words, f"needs={needs}"]
    if isinstance(command, click.Group):
        for key in command.list_commands(None):
            yield from commands(command.get_command(None, key), f"{name} {key}")


def routes():
    app = FastAPI()
    for module in (people, scenes, days, decisions, senses, control):
        app.include_router(module.router)
    described = app.openapi()
    for path, methods in described["paths"].items():
        for method, route in methods.items():
            yield f"{method.upper()} {path}", [p["name"] for p in route.get("parameters", ())]
    bodies = {}
    for body in described["components"]["schemas"].values():  # FastAPI's versions differ in keys
        if "ValidationError" not in body["title"]:
            bodies.setdefault(f"body {body['title']}", []).extend(body.get("properties", ()))
    yield from bodies.items()


def variables():
    sources = (
        path.read_text("utf-8") for path in sorted(Path(flashbulb.__file__).parent.rglob("*.py"))
    )
    return [name for text in sources for name in re.findall(r'"((?:FLASHBULB|NADINE)_\w+)"', text)]


def present():
    settings = {}
    for *section, key in all_keys(Config):
        settings.setdefault(" ".join(["settings", *section]), []).append(key)
    tools = {f"tool {key}": signature(f) for key, f in vars(Tools).items() if key[0] != "_"}
    tables = {f"table {name}": columns for name, columns in COLUMNS.items()}
    rest = settings | {"environment": variables()} | tools | tables
    parts = *python(), *commands(), *routes(), *rest.items()
    return {name: list(dict.fromkeys(words)) for name, words in parts}


def listed():
    lines = (line.partition(" |") for line in FILE.read_text("utf-8").splitlines())
    return {name: words.split() for name, _, words in lines}


if __name__ == "__main__":
    old, new = listed(), present()
    joined = {name: dict.fromkeys(old.get(name, []) + new.get(name, [])) for name in old | new}
    FILE.write_text(
        "".join(" ".join([name, "|", *w]) + "\n" for name, w in joined.items()), "utf-8"
    )
