"""Tagging the words of a text, so that "the twenty-first of April" is "the 21th of month:4".

A number in figures is its own tag, one in words is `#3`, and a vague one `~3`. French words get
the tags of English ones. A word that has nothing to do with time is its own tag.
"""

import re
from bisect import bisect_right
from itertools import accumulate

from flashbulb.recall.periods.holidays import HOLIDAYS

_TOKEN = re.compile(
    r"\d{4}-\d\d-\d\d(?!\d)|\d\d?-\d\d?-\d{4}(?!\d)|\d\d?h(?:\d\d)?\b|\d+(?:[.,:/]\d+)+"
    r"|\d+(?:st|nd|rd|th|er|'?s)\b|(?<!\w)'\d\ds?\b|\d+|[ap]\.m\b\.?|'s\b"
    r"|(?:jan|feb|aug|sept?|oct|nov|dec)\.(?= \d)|(?:mrs?|ms|dr|st)\."
    r"|[^\W\d]+(?:'(?!s\b)[^\W\d]+)*|(?<![^\W\d])-|-(?![^\W\d])|[^\w\s'-]|\n",
    re.IGNORECASE,
)


def _numbered(form: str, *lines: str, start: int = 1, step: int = 1) -> dict[str, str]:
    return {
        name: form.format(start + step * n)
        for line in lines
        for n, names in enumerate(line.split())
        for name in names.split("|")
    }


def _named(form: str, **names: str) -> dict[str, str]:
    return {name: form.format(tag) for tag, line in names.items() for name in line.split("|")}


_TAGS = {
    **_numbered(
        "#{}",
        "one two three four five six seven eight nine ten eleven twelve thirteen fourteen "
        "fifteen sixteen seventeen eighteen nineteen",
        "un|une deux trois quatre cinq six sept huit neuf dix onze douze treize quatorze quinze",
    ),
    **_numbered("#{}", "twenty thirty forty fifty sixty seventy eighty ninety", start=20, step=10),
    **_numbered(
        "{}th",
        "first second third fourth fifth sixth seventh eighth ninth tenth eleventh twelfth "
        "thirteenth fourteenth fifteenth sixteenth seventeenth eighteenth nineteenth twentieth",
    ),
    "thirtieth": "30th",
    "two thousand": "#2000",
    **_numbered(
        "decade:{}",
        "twenties thirties forties fifties sixties seventies eighties nineties noughties",
        start=1920,
        step=10,
    ),
    **_numbered(
        "month:{}",
        "january february march april may june july august september october november december",
        "jan feb mar apr may jun jul aug sep|sept oct nov dec",
        "janvier février mars avril mai juin juillet août septembre octobre novembre décembre",
    ),
    **_numbered(
        "weekday:{}",
        "monday tuesday|tues wednesday|weds thursday|thurs friday|fri saturday sunday",
        "lundi mardi mercredi jeudi vendredi samedi dimanche",
        start=0,
    ),
    **_numbered(  # of the north
        "season:{}",
        "spring|springtime|printemps summer|summertime|l'été autumn|fall|l'automne "
        "winter|wintertime|hiver|l'hiver",
        start=3,
        step=3,
    ),
    "cet été": "season:6",
    **_numbered(
        "weekdays:{}", "mondays tuesdays wednesdays thursdays fridays saturdays sundays", start=0
    ),
    **_numbered("seasons:{}", "springs summers autumns winters", start=3, step=3),
    **{name: f"holiday:{n}" for n, row in enumerate(HOLIDAYS) for name in row[0].split("|")},
    **_named(
        "unit:{}",
        minute="minute|minutes|min|mins",
        hour="hour|hours|hr|hrs|heure|heures",
        day="day|days|jour|jours",
        week="week|weeks|wk|wks|semaine|semaines",
        fortnight="fortnight|fortnights",
        month="month|months|mois",
        year="year|years|yr|yrs|ans|année|années|l'an|l'année",
        decade="decade|decades",
    ),
    **_named(
        "hours:{}",
        morning="morning|matin",
        breakfast="breakfast|breakfast time",
        lunch="lunchtime|lunch time|lunch",
        afternoon="afternoon|après midi",
        tea="teatime|tea time|dinnertime|dinner time|suppertime",
        evening="evening|soir",
        night="night|nuit",
        bedtime="bedtime",
        small="early hours|small hours|wee hours",
    ),
    **_named("~{}", **{"2": "a couple of|a couple|couple of|couple"}),
    **_named("~{}", **{"3": "a few|few|quelques", "4": "several"}),
    **_named(
        "{}",
        yesterday="yesterday|hier",
        today="today|aujourd'hui",
        tomorrow="tomorrow|tmrw|demain",
        ereyesterday="avant hier",
        overmorrow="après demain",
        tonight="tonight|tonite",
        weekend="weekend|week end",
        noon="noon|midday|midi",
        midnight="midnight|minuit",
        oclock="o'clock|oclock",
        am="a.m|a.m.",
        pm="p.m|p.m.",
        this="ce|cet|cette",
        the="le|la",
        since="depuis|ever since",
        before="avant|prior to",
        after="après",
        until="till|til|up to|up until|jusqu'à|jusqu'au",
        to="through|thru|through to|au",
        between="entre",
        at="à",
        ilya="il y a",
        dernier="dernière|passé|passée|just gone",
        prochain="prochaine",
        last="this past|this last",
        coming="this coming|the coming|the upcoming|this upcoming",
    ),
    "en": "in",
    "dans": "in",
    "et": "and",
    "du": "from",
    "\u2013": "-",
}
# Some are other words too, so they count only after one that leads to a day.
_SHORT_DAYS = _numbered("weekday:{}", "mon tue wed thu|thur fri sat sun", start=0)
_TO_A_DAY = ("on", "next", "until")
_SINGLE: dict[str, str] = {}
_SEVERAL: dict[str, list[tuple[list[str], str]]] = {}
for _name in sorted(_TAGS, key=len, reverse=True):
    _first, *_rest = _TOKEN.findall(_name)
    if _rest:
        _SEVERAL.setdefault(_first, []).append((_rest, _TAGS[_name]))
    else:
        _SINGLE[_first] = _TAGS[_name]

_OF_TIME = re.compile(
    r"\w+:\w+|\d+th|\w*yesterday|today|\w+morrow|tonight|weekend|noon|midnight|oclock"
)
# Every phrase has a figure or one of these, so most turns are passed over at once.
_SIGNS = frozenset(
    max(re.findall(r"\w+", name), key=len) for name, tag in _TAGS.items() if _OF_TIME.fullmatch(tag)
) | {"pm", "half", "quarter", "past", "ago", *_SHORT_DAYS, "nineteen", "twenty", "thousand"}
_WORD = re.compile(r"\w+")
_SPELLED = "|".join(name for name, tag in _TAGS.items() if tag[0] == "#")
_FIGURE = re.compile(rf"\d|\b(?:at|about|in|by|il y a) (?:{_SPELLED})\b")
_FIGURES = (
    (re.compile(r"0?(\d\d?)(?:st|nd|rd|th|er)"), r"\1th"),
    (re.compile(r"((?:19|20)\d0)'?s"), r"decade:\1"),
    (re.compile(r"'?([2-9]0)'?s"), r"decade:19\1"),
    (re.compile(r"(\d\d?)h(\d\d)"), r"\1:\2h"),
    (re.compile(r"(\d\d?)h"), r"\1:00h"),
)


def may_tell_time(text: str) -> bool:
    text = text.lower()
    return not _SIGNS.isdisjoint(_WORD.findall(text)) or bool(_FIGURE.search(text))


class Words:
    """`texts`, `tags` and `spans` have an entry for each word. `line` is the tags, each with a
    space after it, for patterns to match."""

    def __init__(self, text: str, start: int, stop: int) -> None:
        found = list(_TOKEN.finditer(text, start, stop))
        plain = [match[0].lower() for match in found]
        self.texts: list[str] = []
        self.tags: list[str] = []
        self.spans: list[tuple[int, int]] = []
        index = 0
        while index < len(plain):
            tag, end = _tag(plain, index)
            if tag in _SHORT_DAYS and index:
                leads = _TO_A_DAY + (("last", "this") if found[index][0].istitle() else ())
                if plain[index - 1] in leads or plain[end : end + 1] == ["night"]:
                    tag = _SHORT_DAYS[tag]
            self.tags.append(tag)
            self.texts.append(plain[index] if end == index + 1 else " ".join(plain[index:end]))
            self.spans.append((found[index].start(), found[end - 1].end()))
            index = end
        self.line = " ".join([*self.tags, ""])
        self.offsets = [0, *accumulate(len(tag) + 1 for tag in self.tags)]

    def index(self, offset: int) -> int:
        """The word at a place in `line`."""
        return bisect_right(self.offsets, offset) - 1

    def tag(self, index: int) -> str:
        return self.tags[index] if 0 <= index < len(self.tags) else ""

    def word(self, index: int) -> str:
        return self.texts[index] if 0 <= index < len(self.texts) else ""


def _tag(plain: list[str], index: int) -> tuple[str, int]:
    """The tag of what begins at `index`, and where that ends."""
    word, end = plain[index], index + 1
    tag = _SINGLE.get(word)
    for rest, longer in _SEVERAL.get(word, ()):
        if plain[end : end + len(rest)] == rest:
            tag, end = longer, end + len(rest)
            break
    if tag is None:
        if word[0].isdigit() or word[0] == "'":
            for pattern, form in _FIGURES:
                if match := pattern.fullmatch(word):
                    return match.expand(form), end
        return _SINGLE.get(word[:-1], word) if word[-1] == "." else word, end
    if word == "sept" and plain[end : end + 1] in (["jours"], ["semaines"], ["mois"], ["ans"]):
        return "#7", end
    return _number(int(tag[1:]), plain, end) if tag[0] == "#" else (tag, end)


def _number(value: int, plain: list[str], end: int) -> tuple[str, int]:
    """Joins "twenty one", "twenty first" and "nineteen seventy four"."""
    after = end + (value == 2000 and plain[end : end + 1] == ["and"])
    tag = _SINGLE.get(plain[after], "") if after < len(plain) else ""
    if value in (20, 30) and re.fullmatch(r"\dth", tag):
        return f"{value + int(tag[0])}th", end + 1
    if tag[:1] == "#":
        more = int(tag[1:])
        if value in range(20, 100, 10) and more < 10:
            return f"#{value + more}", end + 1
        if value == 2000 or (value in (19, 20) and more >= 10):
            ones = _SINGLE.get(plain[after + 1], "") if after + 1 < len(plain) else ""
            if more >= 20 and re.fullmatch(r"#\d", ones):
                more, after = more + int(ones[1]), after + 1
            return str((1900 if value == 19 else 2000) + more), after + 1
    return "2000" if value == 2000 else f"#{value}", end
