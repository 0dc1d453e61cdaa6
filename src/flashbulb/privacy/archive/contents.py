"""An archive's entries, checked before anything is taken from it."""

import stat
import unicodedata
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from flashbulb.errors import InputError
from flashbulb.ids import is_portable
from flashbulb.limits import ARCHIVE_ENTRIES, ARCHIVE_ENTRY_BYTES, ARCHIVE_EXPANSION, MB
from flashbulb.privacy.archive.layout import MANIFEST
from flashbulb.reading import unreadable
from flashbulb.store.base import FORMAT
from flashbulb.store.codecs import as_record
from flashbulb.text import first_line

_SMALL_MB = 100  # up to this, any expansion is harmless
_LITTER = ("__MACOSX", ".DS_Store", "Thumbs.db", "desktop.ini")
_DAMAGE = zipfile.BadZipFile, zlib.error, EOFError, NotImplementedError, RuntimeError, ValueError


class Contents:
    """One that was unpacked and zipped again, inside a folder, reads like the first."""

    def __init__(self, archive: zipfile.ZipFile, path: Path, limit_mb: float) -> None:
        self._archive = archive
        self._path = path
        self._check_sizes(limit_mb)
        entries = {}
        for entry in archive.infolist():
            name = unicodedata.normalize("NFC", entry.orig_filename).replace("\\", "/")
            parts = name.removeprefix("./").split("/")
            if stat.S_ISLNK(entry.external_attr >> 16):
                raise self._refused(f"holds the link {entry.filename[:200]!r}")
            if not all(map(is_portable, parts if parts[-1] else parts[:-1])):
                raise self._refused(f"holds {entry.filename[:200]!r}, which could leave the store")
            if parts[-1] and not any(part in _LITTER or part.startswith("._") for part in parts):
                entries["/".join(parts)] = entry
        manifests = (name for name in entries if name.rpartition("/")[2] == MANIFEST)
        if (manifest := min(manifests, key=len, default=None)) is None:
            raise self._refused(f"has no {MANIFEST}")
        top = manifest.removesuffix(MANIFEST)
        self._entries = {n.removeprefix(top): e for n, e in entries.items() if n.startswith(top)}
        self.names = sorted(self._entries)
        self.manifest = as_record(self.read(MANIFEST), None) or {}
        if self.manifest.get("tables_only"):
            raise self._refused("holds tables only")
        if (version := self.manifest.get("format")) not in range(1, FORMAT + 1):
            raise InputError(
                f"{path} is in format {version!r}, which is not read here. Upgrade flashbulb."
            )
        if damaged := archive.testzip():
            raise InputError(f"{damaged[:200]!r} in {path} is damaged. Copy or export it again.")

    def read(self, name: str) -> bytes | None:
        if (entry := self._entries.get(name)) is None:
            return None
        with self._archive.open(entry) as file:
            return file.read(entry.file_size)  # no further, whatever the stream would expand to

    def _check_sizes(self, limit_mb: float) -> None:
        entries = self._archive.infolist()
        sizes = [entry.file_size / MB for entry in entries]
        if sum(sizes) > limit_mb:
            raise InputError(
                f"{self._path} expands to {sum(sizes):.0f} MB. "
                f"If that is meant, raise limits.import_mb from {limit_mb:g}."
            )
        room = max(_SMALL_MB, ARCHIVE_EXPANSION * self._path.stat().st_size / MB)
        if (
            len(sizes) > ARCHIVE_ENTRIES
            or sum(sizes) > room
            or max(sizes, default=0) > ARCHIVE_ENTRY_BYTES / MB
        ):
            raise self._refused("expands to far more than an export does")
        # The other methods unpack a whole block at once, whatever size is declared.
        if {entry.compress_type for entry in entries} - {zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED}:
            raise self._refused("is not packed with the usual deflate")

    def _refused(self, fault: str) -> InputError:
        return InputError(
            f"{self._path} {fault}, so nothing was imported. Use a whole `flashbulb export`."
        )


@contextmanager
def opened(path: Path, limit_mb: float) -> Iterator[Contents]:
    try:
        archive = zipfile.ZipFile(path, metadata_encoding="utf-8")
        try:
            contents = Contents(archive, path, limit_mb)
        except BaseException:
            archive.close()
            raise
    except InputError:
        raise
    except OSError as error:
        raise unreadable(path, error) from error
    except _DAMAGE as error:
        raise InputError(
            f"{path} is no zip file, or is damaged or locked ({first_line(error)}). "
            "Copy or export it again."
        ) from error
    with archive:
        yield contents
