"""A table of words, affect or marks, with a time in each row."""

import logging
import re
from collections.abc import Iterator, Mapping
from dataclasses import replace
from datetime import UTC, datetime, timedelta, tzinfo
from pathlib import Path
from statistics import median
from typing import Any, Literal

from flashbulb.errors import InputError
from flashbulb.limits import NAME_CHARACTERS
from flashbulb.records import Affect
from flashbulb.sources.affect import (
    NUMBERS,
    affect_of,
    fields_of,
    is_suppressed,
    person_in,
    text_in,
)
from flashbulb.sources.cells import SERIAL_DATES, Times, is_number, number
from flashbulb.sources.columns import KNOWN, column, columns, unit_in
from flashbulb.sources.cues import Cue, listed
from flashbulb.sources.tables import Row, read_rows
from flashbulb.text import as_key, counted, nearest, quoted

log = logging.getLogger(__name__)

Purpose = Literal["words", "affect", "marks"]
_Values = dict[str, Any]

_EXAMPLES = {
    "words": "start,end,speaker,text",
    "affect": "at,label,intensity,utterance",
    "marks": "start,end",
}
_NEEDED = {"words": ("at", "utterance"), "affect": ("at", "label", "intensity"), "marks": ("at",)}
_CALLED = {"at": "time", "utterance": "text"}
_TOTAL = re.compile(r"(?i)(?:grand |sub)?(?:total|sum|mean|average|avg|median|count|sd)s?\b.{0,20}")
_TIMES = "at", "end", "duration"
_UNKNOWN_TOLD = 20
_LONGEST_TURN = 200  # seconds, as a median
_NO_TIME = datetime.fromtimestamp(0, UTC)


def read_table(
    path: Path, text: str, purpose: Purpose, zone: tzinfo, duration: float | None
) -> list[Cue]:
    def is_header(names: list[str]) -> bool:
        fields = {one.field for one in map(column, names) if one}
        return len(fields) >= 2 or (purpose == "marks" and "at" in fields)

    rows = read_rows(path, text, is_header, _EXAMPLES[purpose])
    if not rows:
        return []
    rows = [_with_speaker(row) for row in rows] if purpose == "words" else rows
    units = _check_headings(path, rows, purpose)
    table = dict(_data(path, rows, units))
    times = _times(table, units, zone, duration)
    cues, lacking = [], []
    for line, values in table.items():
        try:
            cue = _cue(line, values, times, units) if "at" in values else None
        except InputError as error:
            raise InputError(f"{path}, line {line}: {error}") from None
        if cue and (cue.words or cue.affect or purpose == "marks"):
            cues.append(cue)
        elif purpose == "affect" or "utterance" in values:
            lacking.append(line)
    needs = "a time" if purpose != "affect" else "a time, and words or a label with an intensity"
    if lacking and not cues:
        raise InputError(f"{path}, line {lacking[0]}: no row is whole. Each needs {needs}.")
    if lacking:
        rows_left = f"{counted(len(lacking), 'row')} (line {listed(lacking)})"
        log.warning("%s: not used: %s. Each needs %s.", path, rows_left, needs)
    return cues


def _with_speaker(row: Row) -> Row:
    """In a transcript with no other column for it, `participant` says who speaks."""
    if any(one and one.field == "speaker" for one in columns(row.names)):
        return row
    return Row(row.line, [("who" if as_key(n) == "participant" else n, v) for n, v in row.cells])


def _check_headings(path: Path, rows: list[Row], purpose: Purpose) -> dict[str, float | None]:
    """Gives the fields that there are, each with the unit that its heading names."""
    layouts = dict.fromkeys(row.names for row in rows)
    units = {one.field: one.unit for names in layouts for one in reversed(columns(names)) if one}
    unknown = {name for names in layouts for name in names if name and not column(name)}
    for name in sorted(unknown)[:_UNKNOWN_TOLD]:
        guess = nearest(name[:NAME_CHARACTERS], KNOWN)
        hint = f" Did you mean {guess}?" if guess and KNOWN[guess][0] not in units else ""
        named = re.fullmatch(r"[\w.()\[\]-]{1,40}( \S{1,12})?", name, re.ASCII)  # and no sentence
        shown = repr(name) if named else f"named by {quoted(name)}"
        if purpose == "affect" or not {*_NEEDED[purpose], "speaker"} <= units.keys():
            log.warning("%s: the field %s is not known, and is ignored.%s", path, shown, hint)
    if missing := [field for field in _NEEDED[purpose] if field not in units]:
        other = " Words alone go to --transcript." * (purpose == "affect" and "utterance" in units)
        raise InputError(
            f"{path}, line {rows[0].line}: there is no {_CALLED.get(missing[0], missing[0])}. "
            f"Head the columns like `{_EXAMPLES[purpose]}`.{other}"
        )
    return units


def _data(
    path: Path, rows: list[Row], units: dict[str, float | None]
) -> Iterator[tuple[int, _Values]]:
    """Without a row of totals, or one of units, which go into `units`."""
    for row in rows:
        try:
            values = fields_of(row.cells)
        except InputError as error:
            raise InputError(f"{path}, line {row.line}: {error}") from None
        at = str(values.get("at", ""))
        timed = bool(re.search(r"\d", at))
        wordy = at and not (timed or at.startswith("#"))  # a spreadsheet's error is no unit
        counts = any(is_number(values.get(field)) for field in (*NUMBERS, "end"))
        if row is rows[0] and rows[1:] and wordy and not counts:
            units.update({f: u for f in _TIMES if (u := unit_in(str(values.get(f, ""))))})
            continue
        names = [
            at,
            values.get("label"),
            *([] if timed else [row.cells[0][1]] if row.cells else []),
        ]
        if not any(isinstance(name, str) and _TOTAL.fullmatch(name) for name in names):
            yield row.line, values


def _times(
    table: Mapping[int, _Values], units: dict[str, float | None], zone: tzinfo, most: float | None
) -> Times:
    cells = [(f, value) for row in table.values() for f, value in row.items() if is_number(value)]
    others = [str(v) for f, v in cells if f in NUMBERS and isinstance(v, str)]
    # A time such as 1,25 or 0,125 shows the mark too.
    sure = (
        str(v) for f, v in cells if f in _TIMES and not re.fullmatch(r"[1-9]\d{0,2}.\d{3}", str(v))
    )
    marks = frozenset(
        re.findall("[.,]", "".join(others)) or re.findall("[.,]", "".join(sure)) or "."
    )
    starts = [number(value) for field, value in cells if field == "at"]
    spans = [
        number(row["end"]) - number(row["at"])
        for row in table.values()
        if all(str(row.get(field)).isdecimal() for field in ("at", "end"))
    ]
    if not units["at"] and len(spans) == len(starts) > 0 and median(spans) > _LONGEST_TURN:
        units["at"] = 0.001 if "utterance" in units else None  # as in Whisper's own table
    first, last = min(starts, default=0), max(starts, default=0)
    in_range = SERIAL_DATES[0] <= first and last < min(SERIAL_DATES[1], first + 366)
    serial = in_range and not units["at"] and (most or 0) < first
    return Times(zone, marks, serial, minutes="end" in units)


def _cue(line: int, values: _Values, times: Times, units: Mapping[str, float | None]) -> Cue:
    def time_in(field: str, reading: Times = times) -> Any:
        return reading.read(values[field], units[field] or units["at"] or 1)

    start, end = time_in("at"), time_in("end") if "end" in values else None
    if end is None and "duration" in values:
        length = time_in("duration", replace(times, serial=False, minutes=True))
        if not isinstance(length, datetime):
            end = start + (timedelta(seconds=length) if isinstance(start, datetime) else length)
    if end is not None and isinstance(end, datetime) != isinstance(start, datetime):
        raise InputError("The start and the end are written in different ways. Write them alike.")
    affect = None
    if "label" in values and "intensity" in values:
        affect = affect_of(values, _NO_TIME)
    elif is_suppressed(values):
        affect = Affect("neutral", 0, _NO_TIME, suppress_storage=True)
    said = text_in(values, "utterance"), text_in(values, "speaker")
    return Cue(
        line, start, None if end is None else max(start, end), *said, person_in(values), affect
    )
