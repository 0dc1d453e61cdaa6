"""The kinds of value that settings take."""

import re
from typing import Annotated

import pydantic
from pydantic import BeforeValidator, Field


def _decimal_comma(value: object) -> object:
    if isinstance(value, bool):
        raise ValueError("Input should be a number")
    if not isinstance(value, str):
        return value
    if re.fullmatch(r"[1-9]\d{0,2},\d{3}", value.strip()):
        raise ValueError("The comma could mark decimals or thousands: write a point, or no mark")
    return value.replace(",", ".")


def _folded(value: object) -> object:
    return value.strip().casefold() if isinstance(value, str) else value


_NUMBER, CHOICE = BeforeValidator(_decimal_comma), BeforeValidator(_folded)
Fraction = Annotated[float, Field(ge=0, le=1), _NUMBER]
Seconds = Annotated[float, Field(ge=0, le=1e7), _NUMBER]
Size = Annotated[float, Field(ge=0, le=1e12), _NUMBER]
Positive = Annotated[float, Field(gt=0, le=1e6), _NUMBER]


class Section(pydantic.BaseModel):
    model_config = pydantic.ConfigDict(
        extra="forbid",
        frozen=True,
        allow_inf_nan=False,
        use_attribute_docstrings=True,
        defer_build=True,
    )
