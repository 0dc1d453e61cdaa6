"""Which person ids are allowed. The rules are the same everywhere, so that a store can move."""

import hashlib
import re
import unicodedata
from collections.abc import Iterable
from urllib.parse import unquote

from flashbulb.errors import InputError
from flashbulb.limits import PERSON_ID_BYTES

_NAME_BYTES = 255
_DEVICE = re.compile(r"(con|prn|aux|nul|com\d|lpt\d)(\..*)?", re.IGNORECASE)
_MARKS = re.compile(r'[<>:"|?*]')  # that Windows has in no name
_ESCAPED = re.compile(r"(.+)~[\da-f]{8}")


def person_id(person: object) -> str:
    """The id in one Unicode form, so that `Zoë` is the same person however it was typed."""
    if type(person) is int and abs(person) < 10**40:
        return str(person)
    if not isinstance(person, str):
        raise InputError(
            f"A person id cannot be {type(person).__name__}. Use text such as 'ada', or a number."
        )
    # Any more is too long in either form, and slow to normalise.
    name = unicodedata.normalize("NFC", person[: 4 * PERSON_ID_BYTES])
    if fault := _fault(name):
        raise InputError(
            f"The person id {person[:80]!r} {fault}. Use an ordinary name such as 'ada' or 'P 07'."
        )
    return name


def _fault(name: str) -> str | None:
    if not name.strip():
        return "is empty"
    if name in (".", "..") or "/" in name or "\\" in name:
        return "is a path, and could lead outside the store"
    if any(unicodedata.category(c) in ("Cc", "Cs", "Zl", "Zp") for c in name):
        return "holds a control character"
    if name != name.strip() or name[0] == "." or name[-1] == ".":
        return "starts or ends with a space or a dot"
    if len(name.encode()) > PERSON_ID_BYTES:
        return f"is longer than {PERSON_ID_BYTES} bytes"
    if len(folder_name(name).encode()) > _NAME_BYTES:
        return "holds too many marks to name a folder"
    return None


def folder_name(person: str) -> str:
    """The id itself, if every system allows that. Else `auth0|7` is `auth0%7C7~` and a hash."""
    if not (_MARKS.search(person) or _DEVICE.fullmatch(person) or person_of(person) != person):
        return person
    # The dots, since Windows takes `con.x` for a device too. The hash tells it from a plain id.
    escaped = re.sub(r'[<>:"|?*%.]', lambda mark: f"%{ord(mark[0]):02X}", person)
    return f"{escaped}~{_check(person)}"


def person_of(folder: str) -> str:
    found = _ESCAPED.fullmatch(folder)
    return unquote(found[1]) if found and folder.endswith(_check(unquote(found[1]))) else folder


def _check(person: str) -> str:
    return hashlib.sha256(person.encode(errors="replace")).hexdigest()[:8]


def case_blind(person: str) -> str:
    """Ids with the same key would share a folder on macOS or Windows."""
    return unicodedata.normalize("NFD", person.upper().casefold())


def case_clash(person: str, other: str) -> InputError:
    return InputError(
        f"The person id {person!r} differs only in case from {other!r}, who is in this store. "
        f"Use {other!r} for them, or a distinct id."
    )


def check_spellings(people: Iterable[str], in_store: Iterable[str]) -> None:
    held = {case_blind(one): one for one in in_store}
    for person in people:
        if (spelt := held.get(case_blind(person), person)) != person:
            raise case_clash(person, spelt)


def check_scene_id(scene_id: str) -> str:
    """A scene's id becomes part of a path, and must not be one."""
    if not isinstance(scene_id, str) or re.search(r"[/\\\0\ud800-\udfff]|^\.|^.:", scene_id):
        raise InputError(f"{scene_id!r} is no scene id. `flashbulb scenes` lists them.")
    return scene_id


def is_portable(name: str) -> bool:
    """Whether every system can hold it as the name of one file."""
    name = name.removeprefix(".")
    plain = person_of(name)
    return _fault(plain) is None and folder_name(plain) == name


def scene_ids(ids: str | Iterable[str]) -> list[str]:
    if not isinstance(ids, Iterable):
        raise InputError(f"Scene ids cannot be {type(ids).__name__}. Pass a list of strings.")
    return [check_scene_id(one) for one in ([ids] if isinstance(ids, str) else ids)]
