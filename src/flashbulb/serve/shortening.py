"""Cutting plain values down, for a receiver that takes only so much."""

from collections.abc import Callable, Mapping
from typing import Any

_FEWEST_CHARACTERS = 200  # no id is longer
_MOST = 2**17  # more than any text


def shortened(record: Mapping[str, Any], fits: Callable[[Mapping[str, Any]], bool]) -> Any:
    """The longest texts are cut first, and then the lists. None if no cut is enough."""
    if fits(record):
        return record
    lengths = [_MOST >> halvings for halvings in range(_MOST.bit_length())]
    cuts = [(n, None) for n in lengths if n > _FEWEST_CHARACTERS]
    for characters, items in cuts + [(_FEWEST_CHARACTERS, n) for n in (None, *lengths)]:
        if fits(cut := _cut(record, characters, items) | {"truncated": True}):
            return cut
    return None


def _cut(value: Any, characters: int, items: int | None) -> Any:
    if isinstance(value, Mapping):
        return {key: _cut(item, characters, items) for key, item in value.items()}
    if isinstance(value, list):
        return [_cut(item, characters, items) for item in value[:items]]
    if isinstance(value, str) and len(value) > characters:
        return value[:characters] + "…"
    return value
