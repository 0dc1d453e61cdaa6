"""Reading a YAML settings file, remembering the line of every key."""

import re
from dataclasses import dataclass, field
from pathlib import Path

import yaml

from flashbulb.config.presets import Layer, merge
from flashbulb.errors import ConfigError, InputError
from flashbulb.limits import SETTINGS_BYTES, SETTINGS_DEPTH, SETTINGS_VALUES
from flashbulb.reading import read_text
from flashbulb.text import as_key, first_line

Key = tuple[str, ...]

_NULL = "tag:yaml.org,2002:null"
_MERGE = "tag:yaml.org,2002:merge"
_UNFIT = re.compile(r"[\0\ud800-\udfff]")  # only an escape gives these, and no path can hold them
# YAML refuses these with no hint of the cause, or takes them for part of a word.
_PASTED = {
    r"^ *\t[ \t]*[^#\s]|^[ \w-]+:\t+[^#\s]": "there is a tab. Write spaces",
    r"^[ \w:-]*(?<!\w)\xa0": "there is a no-break space. Type the spaces again",
    r"^[ \w-]+: +[\u2018\u201c]": "the quotes are curly. Write straight ones, or none",
    r"^```": "that is a code fence. Remove it",
}


@dataclass
class SettingsFile:
    path: Path
    values: Layer = field(default_factory=dict)
    lines: dict[Key, int] = field(default_factory=dict)
    is_nadine: bool = False
    her_rules: frozenset[str] = frozenset()
    """The keys of `selective_memory` that stand under `perception:`, and not also beside it."""


def read_settings(path: Path) -> SettingsFile:
    try:
        text = read_text(path, SETTINGS_BYTES)
    except InputError as error:
        raise ConfigError(str(error)) from error
    file = SettingsFile(path)
    try:
        _check_marks(text, path)
        _check_size(text, path)
        root = yaml.compose(text, yaml.SafeLoader)
        if root is None or root.tag == _NULL:
            return file
        if not isinstance(root, yaml.MappingNode):
            raise ConfigError(f"{path} holds no settings. Write lines such as `preset: default`.")
        file.values = _mapping(root, (), file)
    except yaml.MarkedYAMLError as error:
        line = error.problem_mark.line + 1 if error.problem_mark else 1
        raise ConfigError(
            f"{path}, line {line}: this is not valid YAML ({first_line(error.problem)}). "
            "Check the indentation, colons and quotes there and on the line above."
        ) from error
    except ConfigError:
        raise
    except (yaml.YAMLError, ValueError, OverflowError) as error:  # such as from "\U99999999"
        raise ConfigError(
            f"{path} is not valid YAML ({first_line(error)}). Write plain `key: value` lines."
        ) from error
    if "perception" in file.values:
        _unwrap_nadine(file)
    return file


def _check_marks(text: str, path: Path) -> None:
    for pattern, fault in _PASTED.items():
        if found := re.search(f"(?m){pattern}", text):
            line = text.count("\n", 0, found.start()) + 1
            raise ConfigError(f"{path}, line {line}: {fault}.")


def _check_size(text: str, path: Path) -> None:
    """As if every alias were written out, since nine short lines can stand for a billion values."""
    anchors: dict[str | None, tuple[int, int]] = {}  # the values in each, and how deep they nest
    inside: list[tuple[str | None, int]] = []  # the anchor of each open block, and where it began
    depths = [0]  # how deep each nests so far, after that of the whole file
    total = 0
    for event in yaml.parse(text, yaml.SafeLoader):
        size = depth = 0
        if isinstance(event, yaml.CollectionStartEvent):
            anchors[event.anchor] = 0, SETTINGS_DEPTH  # an alias in here would hold itself
            inside.append((event.anchor, total))
            depths.append(0)
            size = 1
        elif isinstance(event, yaml.CollectionEndEvent):
            (anchor, began), depth = inside.pop(), depths.pop() + 1
            anchors[anchor] = total - began, depth
        elif isinstance(event, yaml.ScalarEvent):
            size = 1 + len(event.value) // 100
            anchors[event.anchor] = size, 0
        elif isinstance(event, yaml.AliasEvent):
            size, depth = anchors.get(event.anchor, (0, 0))
        total, depths[-1] = total + size, max(depths[-1], depth)
        if len(inside) + depth > SETTINGS_DEPTH:
            fault = f"nest more than {SETTINGS_DEPTH} deep"
        elif total > SETTINGS_VALUES:
            fault = f"hold more than {SETTINGS_VALUES:,} values"
        else:
            continue
        line = event.start_mark.line + 1 if event.start_mark else 1
        raise ConfigError(
            f"{path}, line {line}: the settings {fault}, counting what each "
            "alias stands for. Write plain `key: value` lines."
        )


def _mapping(node: yaml.MappingNode, parent: Key, file: SettingsFile) -> Layer:
    values: Layer = {}
    own = {name for name, _ in node.value if name.tag != _MERGE}
    yaml.SafeLoader("").flatten_mapping(node)
    written: set[str] = set()
    for name_node, value_node in node.value:
        name, line = name_node.value, name_node.start_mark.line + 1
        if not isinstance(name, str) or len(name) > 200 or _UNFIT.search(name) or "\n" in name:
            raise ConfigError(
                f"{file.path}, line {line}: this is no setting's name. Write `key: value`."
            )
        key = name if parent[-1:] == ("label_weights",) else as_key(name)
        if name_node in own:
            if key in written:
                raise ConfigError(
                    f"{file.path}, line {line}: {key} was already set on line "
                    f"{file.lines[*parent, key]}. Remove one of the two."
                )
            written.add(key)
        file.lines[*parent, key] = line
        values[key] = _value(value_node, (*parent, key), file)
    return values


def _value(node: yaml.Node, key: Key, file: SettingsFile) -> object:
    if isinstance(node, yaml.MappingNode):
        return _mapping(node, key, file)
    if isinstance(node, yaml.SequenceNode):
        return [_value(item, key, file) for item in node.value]
    if _UNFIT.search(node.value):
        raise ConfigError(
            f"{file.path}, line {node.start_mark.line + 1}: a backslash there gives no character. "
            "Put the value in 'single quotes'."
        )
    # Left as text for the schema to read: to YAML, `no` is false and `010` is eight.
    return None if node.tag == _NULL else node.value


def _unwrap_nadine(file: SettingsFile) -> None:
    """Lift the `perception:` block to the root. Each setting beside it stays, and wins."""
    block = file.values.pop("perception") or {}
    if not isinstance(block, dict):
        line = file.lines["perception",]
        raise ConfigError(f"{file.path}, line {line}: indent the settings under `perception:`.")
    block.pop("yolo_face", None)  # Nadine's detector, which ours replaces
    sections = {name for name, value in block.items() if isinstance(value, dict)}
    beside = {k: v for k, v in file.values.items() if v is not None or k not in sections}
    file.values = merge(block, beside)
    file.her_rules = frozenset(
        key[2]
        for key in file.lines
        if key[:-1] == ("perception", "selective_memory") and key[1:] not in file.lines
    )
    file.lines = {key[1:]: line for key, line in file.lines.items() if key[0] == "perception"} | {
        key: line for key, line in file.lines.items() if key[0] != "perception"
    }
    file.is_nadine = True
