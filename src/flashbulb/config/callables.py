"""Handing arguments to a user's function, however its parameters are written."""

import inspect
from collections.abc import Callable, Mapping
from inspect import Parameter, Signature
from typing import Any

from flashbulb.errors import ConfigError

Arguments = tuple[tuple[object, ...], dict[str, object]]

_BY_POSITION = Parameter.POSITIONAL_ONLY, Parameter.POSITIONAL_OR_KEYWORD
_OPEN = Parameter.VAR_POSITIONAL, Parameter.VAR_KEYWORD
_SHORT = {"wm": "workingmemory", "process": "currentprocess"}


def name_of(function: object) -> str:
    named = getattr(function, "func", function)  # a partial has no name of its own
    return str(getattr(named, "__name__", type(named).__name__))


def arrange(function: object, role: str, values: Mapping[str, object]) -> Arguments:
    """A parameter that has a value's name gets that one. The others get the rest, in order."""
    wanted = f"({', '.join(values)})"
    if not callable(function):
        raise ConfigError(
            f"A {role} cannot be a {type(function).__name__}. Pass a function of {wanted}."
        )
    if not (signatures := _signatures(function)):
        return tuple(values.values()), {}
    for signature in signatures:
        if arguments := _bound(signature, values):
            return arguments
    raise ConfigError(
        f"The {role} {name_of(function)} takes {_shown(signatures[0])}. "
        f"Write it to take {wanted}, and give any other parameter a default."
    )


def by_position(function: Callable[..., Any], role: str, *names: str) -> Callable[..., Any]:
    """The function, for values in the order of `names`. One that cannot take them fails here."""
    arrange(function, role, dict.fromkeys(names))

    def call(*values: object) -> Any:
        arguments, keywords = arrange(function, role, dict(zip(names, values, strict=True)))
        return function(*arguments, **keywords)

    return call


def misfit(function: Callable[..., object], arguments: Arguments) -> str | None:
    """What the function takes, and why these are not that, if they are not."""
    for signature in _signatures(function)[-1:]:
        try:
            signature.bind(*arguments[0], **arguments[1])
        except TypeError as error:
            return f"takes {_shown(signature)}: {error}"
    return None


def _signatures(function: Callable[..., object]) -> list[Signature]:
    """Its own, after that of what it wraps if it is a decorator that takes anything."""
    try:
        own = inspect.signature(function, follow_wrapped=False)
        passes_on = all(one.kind in _OPEN for one in own.parameters.values())
        return [inspect.signature(function), own] if passes_on else [own]
    except (TypeError, ValueError):  # written in C
        return []


def _bound(signature: Signature, values: Mapping[str, object]) -> Arguments | None:
    parameters = signature.parameters.values()
    rest, given = {_plain(name): name for name in values}, dict[str, Any]()
    for short in ({}, _SHORT):
        for one in parameters:
            key = short.get(_plain(one.name), _plain(one.name))
            if one.kind not in _OPEN and key in rest:
                given[one.name] = values[rest.pop(key)]
    left = {name: values[name] for name in rest.values()}
    others = [one for one in parameters if one.kind in _BY_POSITION and one.name not in given]
    for one, name in zip(others, list(left), strict=False):
        given[one.name] = left.pop(name)
    for one in parameters:
        if one.kind is Parameter.VAR_POSITIONAL:
            given[one.name], left = tuple(left.values()), {}
        elif one.kind is Parameter.VAR_KEYWORD:
            given[one.name], left = left, {}
        elif one.name not in given and one.default is Parameter.empty:
            return None
    if left and others:  # it may leave a value out only if its names say which
        return None
    bound = inspect.BoundArguments(signature, given)
    return bound.args, bound.kwargs


def _plain(name: str) -> str:
    """`workingMemory`, as the Soul Engine spells it, and an unused `_params` count too."""
    return name.replace("_", "").casefold()


def _shown(signature: Signature) -> str:
    """Without defaults, which may be secrets."""
    bare = [
        one.replace(default=Parameter.empty, annotation=Parameter.empty)
        for one in signature.parameters.values()
    ]
    return str(Signature(bare))
