"""Rows of named cells from JSON Lines or CSV, as spreadsheets and editors save them."""

import csv
import io
import json
import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import islice, zip_longest
from pathlib import Path
from typing import Any

from flashbulb.errors import InputError
from flashbulb.limits import AFFECT_ROWS, TEXT_CHARACTERS, TITLE_LINES
from flashbulb.reading import check_nesting

_DELIMITERS = ",;\t|"
_JSON_GAP = re.compile(r"(?:[\s,\[\]]+|(?:#|//).*)*")  # so an array of objects reads alike
_FIRST_OBJECT = re.compile(r"""^[ \t\xa0\[]*\{\s*["'}]""", re.MULTILINE)


@dataclass(frozen=True)
class Row:
    line: int
    cells: list[tuple[str, Any]]

    @property
    def names(self) -> tuple[str, ...]:
        return tuple(name for name, _ in self.cells)


def read_rows(
    path: Path, text: str, is_header: Callable[[list[str]], bool], example: str
) -> list[Row]:
    """The first line that `is_header` accepts names the columns. Lines above it are titles."""
    if not text.strip():
        return []
    rows = list(islice(_rows(path, text, is_header, example), AFFECT_ROWS + 1))
    if len(rows) > AFFECT_ROWS:
        raise InputError(f"{path} has more than {AFFECT_ROWS:,} rows. Split it.")
    if len({row.line for row in rows}) < len(rows):  # JSON on one line, in which they are counted
        return [Row(number, row.cells) for number, row in enumerate(rows, 1)]
    return rows


def _rows(
    path: Path, text: str, is_header: Callable[[list[str]], bool], example: str
) -> Iterator[Row]:
    first_object = _FIRST_OBJECT.search(text)
    lines = text.split("\n", TITLE_LINES + 1)  # the last may be all the rest
    above_json = text.count("\n", 0, first_object.end()) if first_object else len(lines)
    for index, line in enumerate(lines[: min(above_json, TITLE_LINES + 1)]):
        for delimiter in _DELIMITERS if len(line) <= TEXT_CHARACTERS else "":
            names = [name.strip().strip('"') for name in line.lstrip("# ").split(delimiter)]
            if is_header(names):
                return _table(path, names, lines[index + 1 :], index + 1, delimiter)
    if first_object:
        return _objects(path, text, first_object.start())
    raise InputError(
        f"{path}, line 1: no header row or JSON object was found. Start the table with `{example}`."
    )


def _objects(path: Path, text: str, position: int) -> Iterator[Row]:
    decoder = json.JSONDecoder()
    line, counted = 1, 0
    while (gap := _JSON_GAP.match(text, position)) and gap.end() < len(text):
        line += text.count("\n", counted, gap.end())
        counted = gap.end()
        try:
            check_nesting(text, gap.end())
            value, position = decoder.raw_decode(text, gap.end())
        except InputError as error:
            raise InputError(f"{path}, line {line}: {error}") from None
        except ValueError as error:
            cause = getattr(error, "msg", "too large")
            raise InputError(
                f"{path}, line {line}: this is not valid JSON ({cause}). "
                "Write one object to a line, with double quotes."
            ) from None
        if not isinstance(value, dict):
            raise InputError(
                f"{path}, line {line}: this is no object. Write one {{...}} to a line."
            )
        yield Row(line, list(value.items()))


def _is_comment(cells: list[str]) -> bool:
    """Not every `#`: a row may begin with a spreadsheet's `#REF!`, or with someone's hashtag."""
    return cells[0].startswith("# ") or (cells[0].startswith("#") and not any(cells[1:]))


def _table(
    path: Path, names: list[str], lines: list[str], header_line: int, delimiter: str
) -> Iterator[Row]:
    # Space after a closing quote, as typed by hand, would trip the strict reader.
    body = re.sub(rf'(?m)" +$|" +(?={re.escape(delimiter)})(?![^"\n]*")', '"', "\n".join(lines))
    # Strict, or a quote that is never closed would silently swallow the rows below it.
    reader = csv.reader(io.StringIO(body), delimiter=delimiter, skipinitialspace=True, strict=True)
    while True:
        line = header_line + reader.line_num + 1
        try:
            cells = [cell.strip() for cell in next(reader)]
        except StopIteration:
            return
        except csv.Error as error:
            if "field limit" in str(error):
                raise InputError(
                    f"{path}, line {line}: a cell has more than {TEXT_CHARACTERS:,} characters. "
                    "Shorten it, or close the quote that opens it."
                ) from None
            raise InputError(
                f"{path}, line {line}: the quotes do not pair up ({error}). "
                'Put the whole cell in "quotes", and double any quote inside it.'
            ) from None
        if not any(cells) or _is_comment(cells) or cells == names:
            continue
        if any(cells[len(names) :]):
            raise InputError(
                f"{path}, line {line}: there are {len(cells)} cells under {len(names)} headers. "
                f'Put text or numbers that hold {delimiter!r} in "quotes".'
            )
        yield Row(line, list(zip_longest(names, cells[: len(names)], fillvalue="")))
