"""Which field each heading of a transcript or an affect table stands for."""

import re
from functools import lru_cache
from typing import NamedTuple

from flashbulb.sources.cells import UNITS
from flashbulb.text import as_key

# Where a table has several headings of one field, those of the first group that it has count.
_HEADINGS = {
    "at": (
        "at",
        "start start_time starts begin begin_time onset t_start tmin from",
        "time timestamp",
        "timecode offset date_time seconds",
    ),
    "end": ("end end_time ends t_end tmax", "stop stop_time finish to"),
    "duration": ("duration",),
    "label": ("label", "emotion emotion_label"),
    "utterance": (
        "utterance user_message",
        "text transcript transcription",
        "sentence speech words content message annotation dialogue",
    ),
    "speaker": ("speaker speaker_name", "speaker_id speaker_label", "role talker who tier name"),
    "person": ("person user_id",),
    **{
        name: (name,)
        for name in ("intensity", "user_intensity", "user_label", "arousal", "suppress_storage")
    },
}
KNOWN = {
    heading: (field, rank)
    for field, groups in _HEADINGS.items()
    for rank, group in enumerate(groups)
    for heading in group.split()
}
_BY_LETTERS = {heading.replace("_", ""): meaning for heading, meaning in KNOWN.items()}
_UNIT = re.compile(rf"(?i)[(\[](.*)[)\]]| - (.*)|[ _]({'|'.join(UNITS)})$")


class Column(NamedTuple):
    field: str
    rank: int
    unit: float | None
    """In seconds, if the heading names one."""


@lru_cache(maxsize=256)
def column(heading: str) -> Column | None:
    if len(heading) > 100:
        return None
    unit = _UNIT.search(heading)
    meaning = _BY_LETTERS.get(as_key(_UNIT.sub("", heading)).replace("_", ""))
    return Column(*meaning, unit_in("".join(unit.groups("")) if unit else "")) if meaning else None


def unit_in(text: str) -> float | None:
    return UNITS.get(text.strip("()[] ").casefold())


@lru_cache(maxsize=16)  # each row asks
def columns(headings: tuple[str, ...]) -> list[Column | None]:
    """None for one that is not known, or that yields to a better one."""
    found = [column(heading) for heading in headings]
    keys = [as_key(heading) for heading in headings]
    if "onset" in keys and "offset" in keys:
        found[keys.index("offset")] = Column("end", 0, None)
    best: dict[str, int] = {}
    for one in filter(None, found):
        best[one.field] = min(one.rank, best.get(one.field, one.rank))
    return [one if one and one.rank == best[one.field] else None for one in found]
