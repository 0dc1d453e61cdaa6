"""Times of the clock: "at 3 pm", "ten past two", "between 8 and 12"."""

from datetime import datetime

from flashbulb.recall.periods.part import Found, Part, Rules, Size
from flashbulb.recall.periods.spans import (
    DAY,
    HOUR,
    Period,
    hull,
    midnight,
)
from flashbulb.recall.periods.tense import Tense

RULES = Rules()


def _clock_pattern(n: str) -> str:
    return (
        rf"(?:(?:(?:a )?(?P<lead{n}>half|quarter|#?(?:5|10|20|25)) (?:unit:minute )?"
        rf"(?P<way{n}>past|to) |(?P<half{n}>half) )?"
        rf"(?:#?(?P<hour{n}>[01]?\d|2[0-4])(?:[:.](?P<minute{n}>[0-5]\d)(?P<full{n}>h)?"
        rf"| #(?P<said{n}>[1-5]\d))?|(?P<noon{n}>noon|midnight)) "
        rf"(?P<oclock{n}>oclock )?(?:(?P<m{n}>am|pm) )?(?:ish )?)"
    )


def _readings(found: Found, n: str) -> list[float]:
    """The hours of the day that it may mean."""
    hour = float(found.get(f"hour{n}") or (12 if found[f"noon{n}"] == "noon" else 24))
    lead = found.get(f"lead{n}") or found.get(f"half{n}") or "0"
    minutes = {"half": 30, "quarter": 15}.get(lead) or int(lead.lstrip("#"))
    minutes *= -1 if found.get(f"way{n}") == "to" else 1
    minutes += int(found.get(f"minute{n}") or found.get(f"said{n}", "0"))
    if hour > 12 or found.get(f"hour{n}", "0")[0] == "0" or f"full{n}" in found:
        starts = [hour]
    elif f"m{n}" in found:
        starts = [hour % 12 + 12 * (found[f"m{n}"] == "pm")]
    else:
        starts = [hour % 12, hour % 12 + 12]
    return [start + minutes / 60 for start in starts]


_NO_DATE = r"(?!month:|unit:|(?:(?:and|to|-) \d+(?:th)? )(?:of )?month:)"


@RULES.reads(
    rf"(?:between|from) {_clock_pattern('')}(?:and|to|until|-) {_clock_pattern('2')}{_NO_DATE}",
    rf"(?P<at>at|around|about|by|before|after|until|since|for) ABOUT {_clock_pattern('')}"
    rf"(?:(?:-|until) {_clock_pattern('2')})?{_NO_DATE}",
    rf"(?=(?:\S+ ){{0,3}}(?:am|pm|oclock|past|noon|midnight) |\d\d?:\d\d|half #|(?:a )?quarter )"
    rf"{_clock_pattern('')}(?:(?:-|to|until) {_clock_pattern('2')})?{_NO_DATE}",
)
def _clock(found: Found, now: datetime, tense: Tense) -> Part:
    firsts = _readings(found, "")
    lasts = _readings(found, "2") if "hour2" in found or "noon2" in found else []
    if lasts and len(firsts) > len(lasts):  # "from 2 to 4 pm"
        firsts = [max((hour for hour in firsts if hour < lasts[0]), default=firsts[-1])]
    marks = ("way", "half", "minute", "noon", "oclock", "m")
    weak = not any(mark + n in found for mark in marks for n in ("", "2"))
    if weak and found.get("at", "at") in ("for", "since", "until", "about", ""):
        raise ValueError("it is a number")

    def narrow(period: Period) -> Period:
        day = midnight(period.start)
        times = [day + (hour + extra) * HOUR for hour in firsts for extra in (0, 24)]
        if period.length < DAY:
            times = [min(times, key=lambda at: abs(at - period.middle))]
        else:  # "at three" is in the afternoon, but "at eight" may be either
            times = [at for at in times[::2] if 6 <= at.hour < 23] or times[:1]
        if lasts:
            ends = (day + (hour + extra) * HOUR for hour in lasts for extra in (0, 24))
            return Period(times[0], min(at for at in ends if at > times[0]))
        near = hull(Period(at - HOUR, at + HOUR) for at in times)
        if found.get("at") in ("before", "until"):
            return Period(min(period.start, near.start), times[-1])
        if found.get("at") in ("after", "since"):
            return Period(times[0], max(period.end, near.end))
        return near

    return Part("clock", Size.CLOCK, narrow, "day", weak=weak)
