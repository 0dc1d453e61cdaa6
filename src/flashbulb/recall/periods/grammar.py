"""Reading the one part of a time that begins at a word."""

import re
from datetime import datetime

from flashbulb.recall.periods import altering, clock, fixed, recurring
from flashbulb.recall.periods.part import Part
from flashbulb.recall.periods.tense import Tense

# The earliest that matches is taken.
_RULES = [*altering.RULES, *fixed.RULES, *clock.RULES, *recurring.RULES]
# One pattern for all the rules finds where a part begins, and by which rule, in a single pass.
ANY_PART = re.compile(
    r"(?<![^ ])(?:"
    + "|".join("(" + re.sub(r"\(\?P<\w+>", "(?:", rule.pattern) + ")" for rule, _ in _RULES)
    + ")"
)


def read_part(line: str, offset: int, now: datetime, tense: Tense) -> tuple[Part, int] | None:
    """The part that begins at `offset` in a line of tags, and where it ends."""
    if (first := ANY_PART.match(line, offset)) is None:
        return None
    for pattern, reader in _RULES[(first.lastindex or 1) - 1 :]:
        if match := pattern.match(line, offset):
            found = {name: value for name, value in match.groupdict().items() if value}
            try:
                return reader(found, now, tense), match.end()
            except (ValueError, OverflowError):
                continue
    return None
