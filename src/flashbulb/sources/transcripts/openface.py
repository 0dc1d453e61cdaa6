"""OpenFace's table of action units, as one affect for each expression that the face makes.

The units of each emotion are the prototypes of Ekman and Friesen's Facial Action Coding System.
"""

import csv
import re
from collections import Counter
from collections.abc import Iterator
from datetime import UTC, datetime
from itertools import groupby
from pathlib import Path
from typing import NamedTuple

from flashbulb.errors import InputError
from flashbulb.limits import AFFECT_ROWS, TEXT_CHARACTERS
from flashbulb.records import Affect
from flashbulb.sources.cues import Cue, listed

_PROTOTYPES = {
    "happy": (6, 12),
    "sad": (1, 4, 15),
    "surprise": (1, 2, 5, 26),
    "fear": (1, 2, 4, 5, 7, 20, 26),
    "anger": (4, 5, 7, 23),
    "disgust": (9, 10, 15),
}
_UNITS = {unit: f"au{unit:02}_r" for units in _PROTOTYPES.values() for unit in units}
_TRACE, _FULL = 0.5, 3.0  # on its scale of 0 to 5, on which talking stays under 1
_LEAST, _SHORTEST = 0.3, 0.3  # of the full intensity; seconds
_CONFIDENT = 0.75
_ONE_FACE = 0.9  # of the rows


class _Reading(NamedTuple):
    line: int
    face: str
    at: float
    label: str | None
    intensity: float


def is_its_table(path: Path) -> bool:
    """By its first line, since the whole is often past the limit of other tables."""
    try:
        if not path.is_file():
            return False
        with path.open("rb") as file:
            head = file.readline(TEXT_CHARACTERS).lower()
    except OSError:
        return False
    return all(name in head for name in (b"timestamp", b"confidence", b"success"))


def read_expressions(path: Path) -> list[Cue]:
    readings = list(_readings(path))
    faces = Counter(one.face for one in readings)
    face, rows = faces.most_common(1)[0] if faces else ("", 0)
    if rows < _ONE_FACE * len(readings):
        raise InputError(
            f"{path} follows several faces (face_id {listed(sorted(faces))}). "
            "Keep the rows of the participant's."
        )
    cues = []
    for label, run in groupby((r for r in readings if r.face == face), key=lambda r: r.label):
        shown = list(run)
        if label and shown[-1].at - shown[0].at >= _SHORTEST:
            peak = max(shown, key=lambda one: one.intensity)
            level, no_time = round(peak.intensity, 2), datetime.fromtimestamp(0, UTC)
            affect = Affect(label, level, no_time, user_label=label, user_intensity=level)
            cues.append(Cue(peak.line, peak.at, affect=affect))
    return cues


def _readings(path: Path) -> Iterator[_Reading]:
    with path.open(encoding="utf-8-sig", errors="replace", newline="") as file:
        head = file.readline()
        delimiter = max(",;\t", key=head.count)
        names = [re.sub(r'[\s"]', "", name).casefold() for name in head.split(delimiter)]
        wanted = "timestamp", "confidence", "success", *_UNITS.values()
        if not {*wanted} <= {*names}:
            raise InputError(f"{path} has no action units. Run OpenFace with -aus.")
        places = {name: names.index(name) for name in wanted}
        face = names.index("face_id") if "face_id" in names else None
        reader = csv.reader(file, delimiter=delimiter, skipinitialspace=True)
        try:
            for cells in reader:
                if reader.line_num > AFFECT_ROWS:
                    raise InputError(f"{path} has more than {AFFECT_ROWS:,} rows. Split it.")
                if len(cells) < len(names) or not cells[places["timestamp"]].strip():
                    continue  # empty, or where OpenFace was stopped
                row = {name: _number(cells[place]) for name, place in places.items()}
                seen = row["success"] and row["confidence"] >= _CONFIDENT
                label, level = _expression(row) if seen else (None, 0.0)
                whose = "" if face is None else cells[face]
                yield _Reading(reader.line_num + 1, whose, row["timestamp"], label, level)
        except InputError:
            raise
        except (csv.Error, ValueError):
            raise InputError(
                f"{path}, line {reader.line_num + 1}: a cell is no number. Use OpenFace's own file."
            ) from None


def _number(cell: str) -> float:
    value = 0.0 if cell.strip().casefold() in ("", "na", "nan") else float(cell.replace(",", "."))
    if not abs(value) < 1e9:
        raise ValueError
    return value


def _expression(row: dict[str, float]) -> tuple[str | None, float]:
    """The strongest of those whose units nearly all show."""
    levels = {}
    for label, units in _PROTOTYPES.items():
        shown = [row[_UNITS[unit]] for unit in units]
        if sum(one >= _TRACE for one in shown) >= 0.75 * len(units):
            levels[label] = min(1.0, sum(shown) / len(units) / _FULL)
    best = max(levels, key=levels.__getitem__, default=None)
    return (best, levels[best]) if best and levels[best] >= _LEAST else (None, 0.0)
