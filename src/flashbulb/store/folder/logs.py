"""A bounded log as two files of JSON Lines, of which the older is dropped whole."""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from flashbulb.store.base import Record
from flashbulb.store.codecs import as_record
from flashbulb.store.files import (
    append_line,
    read_bytes,
    remove,
    store_errors,
    when_free,
)
from flashbulb.store.folder.spares import overwrite


@dataclass(frozen=True)
class LogFiles:
    older: Path
    newer: Path

    def read(self) -> list[Record]:
        halves = (read_bytes(path) or b"" for path in (self.older, self.newer))
        records = (as_record(line) for half in halves for line in half.splitlines())
        return [record for record in records if record is not None]

    def append(self, record: Record, max_bytes: float) -> None:
        line = _line(record)
        with store_errors("write", self.newer):
            if self.newer.exists() and self.newer.stat().st_size + len(line) > max_bytes / 2:
                when_free(self.newer.replace, self.older)
        append_line(self.newer, line.rstrip())

    def replace(self, records: Sequence[Record]) -> None:
        """A crash between the two steps repeats records, and loses none."""
        if records:
            overwrite(self.newer, b"".join(map(_line, records)))
        else:
            remove(self.newer)
        remove(self.older)


def _line(record: Record) -> bytes:
    return json.dumps(record).encode() + b"\n"
