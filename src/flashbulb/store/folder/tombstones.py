"""Salted hashes of erased ids. Each is an empty file, so that a full disk can still erase."""

import secrets
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path

from flashbulb.store.files import read_bytes, remove, store_errors, touch, write_atomically
from flashbulb.store.folder.listing import entries
from flashbulb.store.folder.spares import Spares
from flashbulb.store.tombstones import is_name, names_of, salted, with_salts_of

_PENDING = ".pending"


class Tombstones:
    def __init__(self, folder: Path, spares: Spares) -> None:
        self._spares = spares
        self._folder = folder
        self._salt = folder / "salt"

    @property
    def ready(self) -> bool:
        return bool(self._salts())

    def prepare(self) -> None:
        if not self.ready:
            write_atomically(self._salt, secrets.token_hex(16).encode())

    def holds(self, person: str) -> bool:
        with store_errors("read", self._folder):
            return any(path.exists() for path in self._paths(person))

    def add(self, person: str) -> None:
        for path in self._paths(person)[:2]:
            self._spares.write(path, b"")

    def names(self) -> list[str]:
        return sorted(entry.name for entry in entries(self._folder) if is_name(entry.name))

    def add_names(self, names: Sequence[str]) -> None:
        write_atomically(self._salt, with_salts_of(names, self._salts()).encode())
        for name in names:
            touch(self._folder / name)

    def settle(self, person: str) -> None:
        """Their folder is gone. One that another program makes later is not ours to remove."""
        remove(self._paths(person)[0])

    def pending(self, folders: Callable[[], Iterable[str]]) -> list[str]:
        """The folders whose erasure was begun."""
        begun = {Path(entry) for entry in entries(self._folder) if entry.name.endswith(_PENDING)}
        found = {self._paths(name)[0]: name for name in folders()} if begun else {}
        for path in begun - found.keys():
            remove(path)
        return [name for path, name in found.items() if path in begun]

    def remove(self, person: str) -> None:
        for path in self._paths(person):
            remove(path)

    def _paths(self, person: str) -> list[Path]:
        """What is to be removed is one exact folder. Who stays out is any spelling of the id."""
        salts = self._salts()
        pending = salted(salts.partition(" ")[0].encode(), person) + _PENDING
        return [self._folder / name for name in (pending, *names_of(person, salts))]

    def _salts(self) -> str:
        return (read_bytes(self._salt) or b"").decode(errors="replace").strip()
