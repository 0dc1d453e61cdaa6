"""An archive's CSV files."""

import csv
import io
import re
import unicodedata
from collections.abc import Iterable, Iterator, Mapping, Sequence
from datetime import datetime
from typing import Any

from flashbulb.records import EXPRESSIONS
from flashbulb.store.visits import visits_in
from flashbulb.times import time_of

COLUMNS: Mapping[str, Sequence[str]] = {
    "people": ("person", "name", "consent", "condition", "scenes"),
    "scenes": (
        *("person", "at", "local_time", "condition", "scene_id", "scene_type", "pinned"),
        *("utterance", "description", "memorability", "emotion_label", "intensity"),
        *("user_label", "user_intensity", "policy", "reason", "robot", "source", "image"),
        "speaker",
    ),
    "decisions": (
        *("person", "at", "condition", "kept", "pending", "memorability", "threshold"),
        *("emotion_label", "intensity", "kind", "disclosure", "novelty", "policy", "by_policy"),
        *("reason", "robot", "source", "scene_id", "settings_hash", "passed_over"),
        *("said_by", "obeyed", "blanked"),
    ),
    "recalls": ("person", "at", "condition", "question", "hits", "scene_id", "confidence"),
    "expressions": ("person", "at", "source", "emotion_label", *EXPRESSIONS, "novelty"),
    "consent": ("person", "at", "consent", "condition"),
    "visits": ("person", "place", "start", "end"),
}
_SIGNS = "=+-@"
# A spreadsheet that expects semicolons or tabs starts a new cell after one, quotes or no quotes.
_INNER_CELL = re.compile(r"""([;\t\r\n][\s"]*)(?=[=+@]|-[^\s-])""")


def rows_of(name: str, entries: Iterable[dict[str, Any]]) -> Iterator[Mapping[str, Any]]:
    """One flat row for each entry of a log, in the words of the other tables."""
    if name == "visits":
        yield from map(vars, visits_in("", entries))
        return
    terms: dict[str, Any] = {}
    for entry in entries:
        row = {**entry, "at": time_of(entry)}
        if name == "consent":  # an entry holds only what changed
            row = terms = terms | row
        elif name == "recalls":
            hits = entry.get("hits") or ()
            row |= {**next(iter(hits), {}), "hits": len(hits)}
        else:
            row |= entry.get("scores", {})
            row["emotion_label"] = entry.get("label") or entry.get("dominant_emotion")
        yield row


def as_csv(columns: Sequence[str], rows: Iterable[Mapping[str, Any]]) -> bytes:
    text = io.StringIO()
    writer = csv.writer(text)
    writer.writerow(columns)
    writer.writerows([_cell(row.get(column)) for column in columns] for row in rows)
    return text.getvalue().encode("utf-8-sig", "replace")  # without the mark, Excel misreads it


def _cell(value: object) -> object:
    if value is None or isinstance(value, int | float):
        return value
    if isinstance(value, datetime):  # one zone and one length, or pandas does not read the column
        return value.isoformat(timespec="microseconds")
    text = _INNER_CELL.sub(r"\1'", str(value).replace("\0", ""))
    first = unicodedata.normalize("NFKC", text.lstrip()[:1])
    return f"'{text}" if (first and first in _SIGNS) or text[:1] in ("\t", "\r") else text
