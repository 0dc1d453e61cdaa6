"""A comparison's manifest: its sessions, and the policies to run them under."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from difflib import get_close_matches
from pathlib import Path
from typing import Annotated, Any

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, ValidationError

from flashbulb.config import POLICIES, PRESETS, Config, Rules, load_config
from flashbulb.config.file import read_settings
from flashbulb.errors import ConfigError, InputError
from flashbulb.ids import case_blind, person_id
from flashbulb.limits import SETTINGS_BYTES
from flashbulb.reading import read_text
from flashbulb.sources.cells import is_gap
from flashbulb.sources.tables import read_rows
from flashbulb.text import as_key, nearest

_Several = Annotated[list[str], BeforeValidator(lambda v: [v] if isinstance(v, str) else v)]
_ALIASES = {"video": "recording", "bag": "recording", "person": "participant", "name": "session"}
_FOR_ALL = "agent", "speaker", "topic", "rotate", "marks_tier"
_FILES = {"recording", "transcript", "affect", "marks", "probes"}
_OWN = "sessions", "policies", "storage"


class Entry(BaseModel):
    """One session. Its files are named from the manifest's folder."""

    model_config = ConfigDict(extra="forbid", frozen=True)

    session: str
    participant: str
    recording: str | None = None
    transcript: _Several = []
    affect: _Several = []
    agent: _Several = []
    speaker: _Several = []
    """The participant's names in the transcript."""
    start: str | None = None
    topic: str | None = None
    rotate: int | None = None
    fps: Annotated[float, Field(gt=0, le=1000)] | None = None
    marks: str | None = None
    marks_tier: str | None = None
    probes: str | None = None


@dataclass(frozen=True)
class Arm:
    """A policy or a preset, with any rules of its own."""

    name: str
    flags: Mapping[str, Any]

    def settings(self, base: Config) -> Config:
        return load_config(base, self.flags)


@dataclass(frozen=True)
class Manifest:
    folder: Path
    entries: Sequence[Entry]
    arms: Sequence[Arm]
    storage: int | None
    """The moments of each participant at which policies are compared, if that is given."""


def read_manifest(path: Path, policies: Sequence[str], base: Config) -> Manifest:
    """YAML, or a table with a row for each session. `policies` take the place of its own."""
    values = (
        read_settings(path).values
        if path.suffix.casefold() in (".yaml", ".yml", ".json")
        else {"sessions": _rows(path)}
    )
    if unknown := sorted(values.keys() - {*_OWN, *_FOR_ALL}):
        raise InputError(f"{path}: {_not_known(unknown[0], [*_OWN, *_FOR_ALL])}")
    sessions, storage = values.get("sessions"), str(values.get("storage") or "")
    if not (sessions and isinstance(sessions, list)):
        raise InputError(
            f"{path} has no sessions. List them, each with a participant and its files."
        )
    if storage and not (storage.isdecimal() and len(storage) < 9 and int(storage)):
        raise InputError(f"{path}: storage is no count. Give the moments for each participant.")
    for_all = {key: values[key] for key in _FOR_ALL if values.get(key)}
    entries = [_entry(f"{path}, session {n}", one, for_all) for n, one in enumerate(sessions, 1)]
    named = policies or values.get("policies")
    if not (named and isinstance(named, list | tuple)):
        raise InputError(
            f"{path} lists no policies. Add `policies: [adaptive, random]`, or --policy."
        )
    arms = [_arm(one, base) for one in named]
    _check_distinct(path, "policy", [arm.name for arm in arms], "Give one a `name`.")
    _check_distinct(
        path,
        "session",
        [f"{e.session} of {e.participant}" for e in entries],
        "Give each a `session`.",
    )
    _check_distinct(
        path,
        "participant",
        list(dict.fromkeys(e.participant for e in entries)),
        "Spell them alike.",
    )
    return Manifest(path.parent, entries, arms, int(storage) if storage else None)


def _rows(path: Path) -> list[dict[str, Any]]:
    def key(name: str) -> str:
        return _ALIASES.get(as_key(name), as_key(name))

    text = read_text(path, SETTINGS_BYTES)
    rows = read_rows(
        path,
        text,
        lambda names: "participant" in map(key, names),
        "participant,recording,transcript",
    )
    # A lab's sheet has other columns too, such as age. A misspelt file's is not one of those.
    given = {key(name) for row in rows for name in row.names}
    for name in sorted(given - Entry.model_fields.keys()):
        if get_close_matches(name, sorted(_FILES - given), cutoff=0.8):
            raise InputError(f"{path}: {_not_known(name, sorted(_FILES))}")
    return [
        {
            key(n): v
            for n, v in row.cells
            if key(n) in Entry.model_fields and not is_gap(v, in_text=True)
        }
        for row in rows
    ]


def _entry(where: str, given: object, for_all: Mapping[str, Any]) -> Entry:
    if not isinstance(given, dict):
        raise InputError(f"{where}: write it as `participant: P01`, with its files below that.")
    values = dict(for_all)
    values.update({_ALIASES.get(str(k), str(k)): v for k, v in given.items() if v is not None})
    if unknown := sorted(values.keys() - Entry.model_fields.keys()):
        raise InputError(f"{where}: {_not_known(unknown[0], list(Entry.model_fields))}")
    file = values.get("recording") or values.get("transcript") or values.get("affect")
    if not file:
        raise InputError(f"{where} has no recording and no transcript. Name one.")
    stem = Path(str(file[0] if isinstance(file, list) else file)).with_suffix("").as_posix()
    try:
        entry = Entry.model_validate({"session": stem} | values)
        return entry.model_copy(update={"participant": person_id(entry.participant)})
    except ValidationError as error:
        fault = error.errors()[0]
        cause = (
            "write one name, or a list of them" if fault["type"] == "list_type" else fault["msg"]
        )
        raise InputError(f"{where}: {fault['loc'][0]}: {cause}.") from None
    except InputError as error:
        raise InputError(f"{where}: {error}") from None


def _arm(given: object, base: Config) -> Arm:
    values = dict(given) if isinstance(given, dict) else {"name": given}
    name = str(values.pop("name", None) or values.get("policy") or values.get("preset") or "")
    known = name.strip().casefold()
    if not {"policy", "preset"} & values.keys():
        if known not in (*POLICIES, *PRESETS):
            choices = ", ".join((*POLICIES, *PRESETS))
            raise InputError(f"There is no policy or preset {name[:60]!r}. Use one of {choices}.")
        values["preset" if known in PRESETS else "policy"] = known
    preset = str(values.pop("preset", "default")).casefold()
    if unknown := sorted(values.keys() - Rules.model_fields.keys()):
        raise InputError(f"The policy {name}: {_not_known(unknown[0], list(Rules.model_fields))}")
    if base.names_a_policy and "policy" not in values:
        raise ConfigError(
            f"The settings name a policy, which would overrule {name}'s. Take it out."
        )
    arm = Arm(name, {"preset": preset} | {f"selective_memory.{k}": v for k, v in values.items()})
    arm.settings(base)
    return arm


def _not_known(key: str, known: Sequence[str]) -> str:
    guess = nearest(key, known)
    return f"{key[:60]!r} is not known. " + (f"Did you mean {guess}?" if guess else "Take it out.")


def _check_distinct(path: Path, what: str, names: Sequence[str], fix: str) -> None:
    seen = set()
    for name in names:
        if case_blind(name) in seen:
            raise InputError(f"{path} has the {what} {name!r} twice. {fix}")
        seen.add(case_blind(name))
