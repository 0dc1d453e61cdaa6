"""Where each thing lies in one person's folder."""

import os
import re
import shutil
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from itertools import count
from pathlib import Path

from flashbulb.errors import StoreError
from flashbulb.ids import check_scene_id
from flashbulb.limits import RECORD_BYTES
from flashbulb.store.base import ASIDE, DRAFT, FACES, FOREIGN, LOGS, face_files_among
from flashbulb.store.codecs import as_record
from flashbulb.store.files import (
    make_folder,
    read_bytes,
    remove,
    store_errors,
    when_free,
    write_atomically,
)
from flashbulb.store.folder.listing import entries
from flashbulb.store.folder.logs import LogFiles
from flashbulb.store.folder.words import WordFiles

OURS = ".flashbulb"
SCENES = "memorable_scenes"
PROFILE = "user_info.json"
WORDS = f"{OURS}/words"
# The record first: it commits the scene, so it is the first to be removed.
PARTS = {"metadata": "_metadata.json", "embeddings": "_embedding.npy", "images": ".jpg"}

_DRAFT = re.compile(r"\.\w{8}\.tmp")
_JUNCTION = 0xA0000003  # Windows' tag for one; `Path.is_junction` needs Python 3.12


@dataclass(frozen=True)
class PersonFolder:
    path: Path

    @property
    def words(self) -> WordFiles:
        return WordFiles(self.path / WORDS)

    def part(self, kind: str, scene_id: str) -> Path:
        return self.path / f"{SCENES}/{kind}/{check_scene_id(scene_id)}{PARTS[kind]}"

    def blob(self, name: str) -> Path:
        if name.startswith(FOREIGN):
            return self.path / name.removeprefix(FOREIGN)
        shared = name.partition("/")[0] == FACES  # the one kind that other programs know
        return self.path / ("" if shared else OURS) / name

    def log(self, name: str) -> LogFiles:
        return LogFiles(*(self.path / OURS / f"{name}{half}.jsonl" for half in (".older", "")))

    def ids(self, kind: str) -> set[str]:
        names = (entry.name for entry in entries(self.path / SCENES / kind))
        return {name.removesuffix(PARTS[kind]) for name in names if name.endswith(PARTS[kind])}

    def all_blobs(self) -> list[str]:
        ids = self.ids("metadata")
        others = {f"{SCENES}/{kind}/{one}{end}" for one in ids for kind, end in PARTS.items()}
        others |= {f"{OURS}/{p.name}" for name in LOGS for p in vars(self.log(name)).values()}
        names = []
        for name, entry in _files(self.path, ""):
            top, _, rest = name.partition("/")
            words = name == f"{WORDS}/{entry.name}" and name.endswith(".jsonl")
            if not (words or name == PROFILE or name in others or _DRAFT.fullmatch(entry.name)):
                own = rest if top == OURS else name
                names.append(own if top in (OURS, FACES) and rest else FOREIGN + name)
        return sorted(names)

    def face_files(self) -> list[str]:
        top = entries(self.path)
        found = [entry.name for entry in top if entry.is_file() and entry.name != PROFILE]
        for entry in top:
            if entry.is_dir() and "face" in entry.name.casefold():
                found += [f"{entry.name}/{e.name}" for e in entries(Path(entry)) if e.is_file()]
        profile = None
        with suppress(StoreError):  # one unreadable file must not hide everyone's face
            profile = as_record(read_bytes(self.path / PROFILE, RECORD_BYTES))
        return face_files_among(found, profile or {}, lambda name: (self.path / name).is_file())

    def strays(self) -> list[str]:
        loose = (self.ids("images") | self.ids("embeddings")) - self.ids("metadata")
        return sorted([*loose, *self._drafts()])

    def set_aside(self, name: str) -> None:
        draft = self._drafts().get(name) if name.startswith(DRAFT) else None
        for path in [draft] if draft else [self.part(kind, name) for kind in PARTS]:
            if os.path.lexists(path):
                place = self._aside(name if draft else path.name)
                with store_errors("move", path):
                    make_folder(place.parent)
                    shutil.move(path, place)
        for line in self.words.lines([name]).values():
            write_atomically(self._aside(name + PARTS["metadata"]), line)
            self.words.remove(name)

    def remove(self) -> list[Path]:
        """Gives the places that links led to. There, only our own kinds of file are removed."""
        links = [path for path in (self.path, *self._walk()) if _is_link(path)]
        with store_errors("remove", self.path):
            beyond = [link.resolve() for link in links]
            if links:
                for kind in PARTS:
                    for scene_id in self.ids(kind):
                        remove(self.part(kind, scene_id))
                for path in (*self._walk(OURS), *self._walk(FACES), *self._drafts().values()):
                    if not path.is_dir():
                        remove(path)
                remove(self.path / PROFILE)
            if self.path in links:
                self.path.unlink()
            elif self.path.exists():
                when_free(shutil.rmtree, self.path)
        return [place for place in beyond if place.exists()]

    def _aside(self, name: str) -> Path:
        first = self.blob(f"{ASIDE}/{name}")
        places = (first.with_name(f"{first.name}.{n}") if n else first for n in count())
        return next(place for place in places if not os.path.lexists(place))

    def _drafts(self) -> dict[str, Path]:
        # A walk does not follow links, so these are looked into by themselves if they are such.
        parts = (self.path / SCENES / kind for kind in PARTS)
        tops = [self.path, *(part for part in parts if _is_link(part) or _is_link(part.parent))]
        found = (entry for top in tops for _, entry in _files(top, "") if entry.name[0] == ".")
        return {DRAFT + e.name[1:]: Path(e) for e in found if _DRAFT.fullmatch(e.name)}

    def _walk(self, top: str = "") -> Iterator[Path]:
        for parent, folders, files in os.walk(self.path / top):
            yield from (Path(parent, name) for name in (*folders, *files))


def _files(folder: Path | str, prefix: str) -> Iterator[tuple[str, os.DirEntry[str]]]:
    """Each with its name below the folder. A year has thousands, so it makes no `Path` of them."""
    with suppress(OSError), os.scandir(folder) as found:
        for entry in found:
            if entry.is_file(follow_symlinks=False):
                yield prefix + entry.name, entry
            elif entry.is_dir(follow_symlinks=False):
                yield from _files(entry.path, f"{prefix}{entry.name}/")


def _is_link(path: Path) -> bool:
    with suppress(OSError):
        return path.is_symlink() or getattr(path.lstat(), "st_reparse_tag", 0) == _JUNCTION
    return False
