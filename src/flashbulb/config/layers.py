"""Stacking the file, the environment and the flags, and saying which of them is at fault."""

import logging
import os
import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from flashbulb.config.faults import explain, subsection, suggest
from flashbulb.config.file import Key, read_settings
from flashbulb.config.kinds import Section
from flashbulb.config.presets import FOR_HER_MODELS, Layer, merge
from flashbulb.config.schema import Config, Rules
from flashbulb.errors import ConfigError
from flashbulb.text import as_key

log = logging.getLogger(__name__)

ENVIRONMENT = {
    "FLASHBULB_STORE": "store",
    "FLASHBULB_ROBOT": "robot",
    "NADINE_ENABLE_VISUAL_MEMORY": "selective_memory.enabled",
    "NADINE_STORAGE_TRIGGER": "selective_memory.trigger",
    "NADINE_STORAGE_EMOTION_SOURCE": "selective_memory.emotion_source",
    "NADINE_ENABLE_FER_SAMPLING": "emotion_sampler.enabled",
    "NADINE_FER_INTERVAL": "emotion_sampler.interval",
    "NADINE_FER_NOVELTY": "emotion_sampler.novelty",
    "NADINE_FER_LOG": "emotion_sampler.log",
}


def load_config(
    config: Config | str | os.PathLike[str] | None = None, flags: Mapping[str, Any] | None = None
) -> Config:
    """`config`, then the environment, then `flags`: dotted keys, of which None is not given."""
    if config is None:
        config = os.environ.get("FLASHBULB_CONFIG", "").strip() or None
    origins: dict[Key, str] = {}
    flags = {key: value for key, value in (flags or {}).items() if value is not None}
    if isinstance(config, Config):
        flags = config._flags | flags  # or the environment would win over them this time
        given, nadine_file, hers = config._given, config._nadine_file, config._her_rules
    elif isinstance(config, str | os.PathLike):
        file = read_settings(_expanded(config, ""))
        origins = {key: f"{file.path}, line {line}: " for key, line in file.lines.items()}
        nadine_file, hers = file.is_nadine, file.her_rules
        given = _known(file.values, Config, (), origins, nadine_file)
        if isinstance(store := given.get("store"), str) and not re.match(r"[\w+]{2,}:", store):
            # Beside the file, so that a command finds the same store from any folder.
            given["store"] = str(file.path.parent / _expanded(store, origins["store",]))
    elif config is None:
        given, nadine_file, hers = {}, False, frozenset()
    else:
        raise ConfigError("`config` must be a path or a Config. For a dict, pass Config(**values).")

    overrides = [
        *((key, os.environ.get(n, "").strip() or None, f"{n}: ") for n, key in ENVIRONMENT.items()),
        *((key, value, "") for key, value in flags.items()),
    ]
    for dotted, value, origin in overrides:
        if value is not None:
            key = tuple(dotted.split("."))
            given = merge(given, _nested(key, value))
            origins[key] = origin
    try:
        loaded = Config.model_validate(given, context={"nadine_file": nadine_file})
    except ValidationError as error:
        raise ConfigError(explain(error.errors()[0], origins)) from None
    loaded._flags = dict(flags)
    loaded._her_rules = frozenset(rule for rule in hers if f"selective_memory.{rule}" not in flags)
    return loaded


def as_companion(config: Config) -> Config:
    """For a conversation: the preset `companion`, unless the user's settings name or imply one."""
    chosen = "preset" in config._given or config._nadine_file
    return config if chosen else load_config(config, {"preset": "companion"})


def without(config: Config, section: str) -> Config:
    """With that section at its defaults, also once it is loaded again."""
    bare = config.model_copy()
    bare._given = {name: value for name, value in config._given.items() if name != section}
    return load_config(bare)


def with_model_defaults(config: Config, defaults: Mapping[str, Any]) -> Config:
    """The settings with the models' own defaults laid under the rules that the user set."""
    rules, given = config.selective_memory, config.given_rules()
    values = rules.model_dump()
    for key, default in defaults.items():
        if isinstance(default, Mapping):
            named = {as_key(name) for name in given.get(key, ())}
            values[key] |= {name: value for name, value in default.items() if name not in named}
        elif key not in given or _is_for_her_model(config, key, default):
            values[key] = default
    try:
        return config.model_copy(update={"selective_memory": Rules(**values)})
    except ValidationError as error:
        raise ConfigError(f"A model's own {explain(error.errors()[0], {})}") from None


def _is_for_her_model(config: Config, key: str, default: float) -> bool:
    """Whether a value only came with Nadine's file, while another model runs in place of hers."""
    value = getattr(config.selective_memory, key)
    if key not in config._her_rules or key not in FOR_HER_MODELS or value == default:
        return False
    model, shipped = FOR_HER_MODELS[key]
    if value in shipped:
        log.info("%s is %g, since Nadine's %g is for %s.", key, default, value, model)
        return True
    log.warning(
        "%s is %g, and the model in use has %g. If yours was chosen for %s, remove it. "
        "If not, move it to a `selective_memory:` block beside `perception:`.",
        *(key, value, default, model),
    )
    return False


def _expanded(path: str | os.PathLike[str], origin: str) -> Path:
    try:
        return Path(path).expanduser()
    except RuntimeError:
        raise ConfigError(
            f"{origin}{os.fspath(path)[:80]!r} names no user's home. For yours, start with ~/."
        ) from None


def _nested(key: Key, value: object) -> Layer:
    return {key[0]: _nested(key[1:], value) if key[1:] else value}


def _known(
    values: Layer, section: type[Section], parent: Key, origins: dict[Key, str], lenient: bool
) -> Layer:
    """The values whose keys exist. Others are an error, or a warning if `lenient`."""
    known: Layer = {}
    for name, value in values.items():
        key = (*parent, name)
        if name not in section.model_fields:
            message = (
                f"{origins.get(key, '')}{'.'.join(key)} is not a setting. {suggest(Config, key)}"
            )
            if not lenient:
                raise ConfigError(message)
            log.warning("%s It is ignored.", message)
        elif (inner := subsection(section, name)) and isinstance(value, dict | None):
            known[name] = _known(value or {}, inner, key, origins, lenient)
        else:
            known[name] = value
    return known
