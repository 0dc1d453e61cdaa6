"""One affect, from the fields of a row or of a message."""

from collections.abc import Iterable, Mapping
from dataclasses import replace
from datetime import datetime, tzinfo
from typing import Any, SupportsFloat

from flashbulb.errors import InputError
from flashbulb.ids import person_id
from flashbulb.records import Affect
from flashbulb.sources.cells import full_time, is_gap, number
from flashbulb.sources.columns import column, columns
from flashbulb.text import quoted, tidy

NUMBERS = ("intensity", "user_intensity", "arousal")
_TRUTH = {
    **dict.fromkeys(["true", "yes", "y", "1", "1.0"], True),
    **dict.fromkeys(["false", "no", "n", "0", "0.0"], False),
}


def affect_from_json(record: object, moment: datetime, zone: tzinfo) -> Affect:
    """One affect as a message gives it. `moment` stands in where it has no `at`."""
    if not isinstance(record, Mapping):
        raise InputError('An affect is a JSON object, such as {"label": "joy", "intensity": 0.9}.')
    at = record.get("at")
    if at is not None and not isinstance(at, str | datetime):
        raise InputError("An affect's `at` is no time. Write it like 2025-04-03T14:30:00Z.")
    values = fields_of((str(k), v) for k, v in record.items() if _is_of_a_message(str(k)))
    for field in ("label", "intensity"):
        if field not in values:
            raise InputError(f"There is no {field}. An affect needs a label and an intensity.")
    affect = affect_of(values, full_time(str(at), zone) if at else moment)
    source = tidy(str(record.get("source") or ""), "source")
    return replace(affect, source=source or affect.source)


def affect_as_json(affect: Affect) -> dict[str, Any]:
    fields = vars(affect) | {"at": affect.at.isoformat()}
    return {name: value for name, value in fields.items() if value is not None}


def fields_of(named: Iterable[tuple[str, Any]]) -> dict[str, Any]:
    """The values that are there, by field."""
    cells = list(named)
    values: dict[str, Any] = {}
    for one, (_, value) in zip(columns(tuple(name for name, _ in cells)), cells, strict=True):
        if one is None or is_gap(value, in_text=one.field in ("label", "person", "utterance")):
            continue
        value = value.strip() if isinstance(value, str) else value
        first = values.setdefault(one.field, value)
        # ELAN exports its times in several notations.
        if first is not value and first != value and one.field not in ("at", "end"):
            raise InputError(f"{one.field} is given twice, with different values. Keep one.")
    return values


def affect_of(values: Mapping[str, Any], at: datetime) -> Affect:
    return Affect(
        label=tidy(values["label"], "label") or "",
        at=at,
        person=person_in(values),
        utterance=text_in(values, "utterance"),
        user_label=tidy(values.get("user_label"), "user_label"),
        suppress_storage=is_suppressed(values),
        **{name: _number_in(values, name) for name in NUMBERS},
    )


def is_suppressed(values: Mapping[str, Any]) -> bool:
    given = values.get("suppress_storage", False)
    if (truth := _TRUTH.get(str(given).casefold())) is None:
        raise InputError(f"suppress_storage is {quoted(given)}. Give true or false.")
    return truth


def text_in(values: Mapping[str, Any], field: str) -> str | None:
    value = values.get(field)
    return tidy(str(value) if type(value) is int else value, field)


def person_in(values: Mapping[str, Any]) -> str | None:
    value = values.get("person")
    try:
        return None if value is None else person_id(value)
    except InputError as error:
        if not isinstance(value, str):
            raise
        raise InputError(str(error).replace(repr(value[:80]), f"({quoted(value)})")) from None


def _number_in(values: Mapping[str, Any], name: str) -> Any:
    given = number(values.get(name))
    # `Affect` would quote it, and in a row that has slipped it is the utterance.
    if given is not None and not isinstance(given, SupportsFloat):
        scale = "" if name == "arousal" else " from 0 to 1"
        raise InputError(f"The {name} is {quoted(given)}. Give a number{scale}.")
    return given


def _is_of_a_message(key: str) -> bool:
    """Its `timestamp` is when it was sent, and its `text` may be anyone's."""
    one = column(key)
    return bool(
        one
        and one.field not in ("at", "end", "speaker")
        and not (one.field == "utterance" and one.rank)
    )
