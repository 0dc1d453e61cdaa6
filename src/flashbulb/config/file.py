"""Reading a YAML settings file, remembering the line of every key."""

import re
from dataclasses import dataclass, field
from pathlib import Path

import yaml

from flashbulb.config.presets import Layer
from flashbulb.errors import ConfigError, InputError
from flashbulb.text import as_key, first_line, read_text

Key = tuple[str, ...]

_NULL = "tag:yaml.org,2002:null"
_MERGE = "tag:yaml.org,2002:merge"


@dataclass
class SettingsFile:
    path: Path
    values: Layer = field(default_factory=dict)
    lines: dict[Key, int] = field(default_factory=dict)
    is_nadine: bool = False


def read_settings(path: Path) -> SettingsFile:
    try:
        text = read_text(path)
    except InputError as error:
        raise ConfigError(str(error)) from error
    # YAML takes a pasted no-break space for part of a word, and forbids tabs.
    # A tab counts as one level of the file's own indentation.
    text = text.replace("\xa0", " ")
    text = text.expandtabs(min(map(len, re.findall(r"(?m)^ +(?=\w)", text)), default=2))
    file = SettingsFile(path)
    try:
        root = yaml.compose(text, yaml.SafeLoader)
        if root is None or root.tag == _NULL:
            return file
        if not isinstance(root, yaml.MappingNode):
            raise ConfigError(f"{path} holds no settings. Write lines such as `preset: default`.")
        file.values = _mapping(root, (), file)
    except yaml.MarkedYAMLError as error:
        line = error.problem_mark.line + 1 if error.problem_mark else 1
        raise ConfigError(
            f"{path}, line {line}: this is not valid YAML ({error.problem}). "
            "Check the indentation, colons and quotes there and on the line above."
        ) from error
    except (yaml.YAMLError, RecursionError) as error:
        raise ConfigError(
            f"{path} is not valid YAML ({first_line(error)}). Write plain `key: value` lines."
        ) from error
    if "perception" in file.values:
        _unwrap_nadine(file)
    return file


def _mapping(node: yaml.MappingNode, parent: Key, file: SettingsFile) -> Layer:
    values: Layer = {}
    own = [name for name, _ in node.value if name.tag != _MERGE]
    yaml.SafeLoader("").flatten_mapping(node)
    written: set[str] = set()
    for name_node, value_node in node.value:
        name = str(name_node.value)
        key = name if parent[-1:] == ("label_weights",) else as_key(name)
        line = name_node.start_mark.line + 1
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
    # Left as text for the schema to read: to YAML, `no` is false and `010` is eight.
    return None if node.tag == _NULL else re.sub(r"^[“‘](.*)[”’]$", r"\1", node.value)  # noqa: RUF001


def _unwrap_nadine(file: SettingsFile) -> None:
    """Lift the `perception:` block to the root. Root keys beside it stay, and win."""
    block = file.values.pop("perception") or {}
    if not isinstance(block, dict):
        line = file.lines["perception",]
        raise ConfigError(f"{file.path}, line {line}: indent the settings under `perception:`.")
    block.pop("yolo_face", None)  # Nadine's detector, which ours replaces
    file.values = block | file.values
    file.lines = {key[1:]: line for key, line in file.lines.items() if key[0] == "perception"} | {
        key: line for key, line in file.lines.items() if key[0] != "perception"
    }
    file.is_nadine = True
