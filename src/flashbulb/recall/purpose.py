"""The kinds of question that are told by their form. Text here is in lower case."""

import re
from typing import Literal

from flashbulb.recall.framing import TALK, names_nothing

_CONVERSE = r"(?:spoke|speak|spoken|talk|talked|chat|chatted)"
_MEETING = re.compile(
    r"\b(?:(?:we|you and i) first (?:met|meet)|first time (?:that )?we (?:ever )?met)\b"
    r"(?! (?!(?:in|at|on|and|last|each|i|what)\b)\w)"
    r"|\b(?:we (?:ever )?met|did we meet|did (?:i|you) meet (?:me|you)|(?:i|you) met (?:me|you))"
    r"(?: for the first time| before)?$"
    r"|\bfirst (?:met|meet|saw|see) (?:me|you|each other)\b"
    r"|\b(?:(?:the )?(?:very )?first (?:time|day) (?:that )?(?:you (?:ever )?saw me|i saw you"
    rf"|we saw each other|we (?:ever )?{_CONVERSE}|i {_CONVERSE} (?:to|with) you)"
    rf"|we (?:very )?first {_CONVERSE}|i first {_CONVERSE} (?:to|with) you"
    rf"|we {_CONVERSE} for the (?:very )?first time)(?=$|,| (?:what|i|you|did)\b)"
    r"|\bour (?:very )?first (?:ever )?"
    r"(?:meeting|encounter|day(?: together|$)|chat|conversation|talk)\b"
    r"|^(?:the )?first meeting$"
    r"|\bknown (?:each other|me)\b|\bnotre première rencontre\b|\bnous (?:sommes )?rencontrés\b"
)


# The first day of what, it does not say. With a verb of talking it is the first day of talk.
_FIRST_DAY = re.compile(
    r"\b(?:(?:the|that|your) (?:very )?first (?:day|time|night|evening|morning)|day one)"
    r"(?: (?:you (?:were here|came|arrived)|i (?:had|got) you))?(?=$|, what)"
)
_SAID = re.compile(
    rf"\b(?:what|anything)\b.*\b(?:(?:{TALK})\b(?! (?:me|us)\b.*\babout)|words\b|about\s*$)"
)


def asks_what_was_said(text: str) -> bool:
    return bool(_SAID.search(text))


def without_meeting(text: str) -> str | None:
    """The rest of a question that speaks of the first meeting."""
    rest, count = _MEETING.subn(" ", text)
    if not count and asks_what_was_said(text):
        rest, count = _FIRST_DAY.subn(" ", text)
        return rest if count and names_nothing(rest) else None
    return rest if count else None


_ROUND = r"(?: (?:(?:to|in) the (?:house|door|flat)|round|around|over|by|in|here|up|calling))"
_WHO = re.compile(
    r"\b(?:who|any ?one|any ?body|some ?one|some ?body)(?:'s| else| has| had| have| all| last)*"
    rf" (?:(?:been )?visit(?:ed|ing)?|(?:came|come|been){_ROUND}*"
    rf"|(?:was|were|(?:call|pop|drop|stop|look|turn|show|swing)\w*|swung){_ROUND}+"
    r"|(?:was )?(?:at|in) the (?:door|house|room|flat)|here|round"
    # The last word may have gone with the time: "who popped in Monday?"
    r"|(?:was(?: with (?:me|us))?|popped|dropped|stopped)$)"
    r"(?: (?:to|and) (?:see|visit)| for a visit)?(?: (?:me|us|you))?"
    r"(?: (?:while|when) (?:i|we) w\w+ (?:out|away|asleep|gone))?"
    r"|\bwho(?: else)? (?:did|have) you (?:see|seen|meet|met)\b|\byou seen? any(?: ?one|body)\b"
    r"|\b(?:any|many|my|the|which|what|have|had) (?:visitors?|callers?)(?: (?:came|come|called))?"
    r"|\bany (?:guests|company)\b|\bqui est (?:venu|passé)"
)
_SEEN = re.compile(
    r"\b(?:you (?:last )?(?:see|saw|seen|hear from|heard from) me|i (?:last )?(?:see|saw|seen) you"
    rf"|(?:we|you and i) (?:last )?(?:{_CONVERSE}|meet|met|(?:see|saw|seen) each other"
    r"|ha(?:ve|d) a (?:chat|talk|natter|conversation)|catch up|caught up)"
    rf"|(?:i|you) (?:last )?{_CONVERSE} (?:to|with) (?:you|me)"
    r"|i (?:was |been |last )*(?:here|around|in|round)|i (?:last )?visit(?:ed)? you"
    rf"|i (?:last )?(?:come|came|(?:pop|drop|stop)\w*){_ROUND}+|i been (?:away|gone)|was i$"
    r"|(?:my|our) last (?:visit|chat|talk|conversation))\b"
)
_WHEN_OR_WHETHER = re.compile(
    r"(?:^|, )(?:(?:so|and|well|now|hey) )*(?:did|didn't|have|haven't|has|was|wasn't|were)\b"
    r"|(?<!remember )(?<!recall )\bwhen\b|\bwhen (?:\w+ )+last\b"
    r"|\b(?:what (?:time|day)|which day|how (?:long|often|many))\b"
)
_AROUND_VISIT = re.compile(r"\b(?:last|long|often|many|times|since|while|today|around|here)\b")


def visit(text: str) -> Literal["who", "seen"] | None:
    """Only where nothing else is named: "who came to my wedding?" is about the wedding."""

    def is_all(pattern: re.Pattern[str]) -> bool:
        rest, count = pattern.subn(" ", text, count=1)
        if not count or re.search(rf"\b(?:about|where|(?!tell me)(?:{TALK}))\b", rest):
            return False
        return names_nothing(_AROUND_VISIT.sub(" ", rest))

    if is_all(_WHO):
        return "who"
    asks_what = re.search(r"\bwhat (?!time|day)", text)
    return "seen" if _WHEN_OR_WHETHER.search(text) and not asks_what and is_all(_SEEN) else None


_OVERVIEW = re.compile(
    r"\b(?:about|of|on) (?:me|us|myself|my life)\b|\b(?:remember|know) me\b|\bwho (?:am i|i am)\b"
    r"|\b(?:what|everything|all|things?|something)\b.* you(?:'ve| have| can| still| actually)*"
    r" (?:remember|recall|know|learn(?:ed|t)|picked up|gathered|stored|saved|kept|noted)\b"
    r"|\b(?:what|everything|all|things)\b.*(?:\bhave (?:i|we)|\b(?:i|we)(?:'ve| have))"
    rf"(?: ever| been)? (?:{TALK}|covered)\b"
    r"|\b(?:remember|recall|know) anything(?: at all)?$"
    r"|\b(?:so far|your memor(?:y|ies)|describe me|our (?:chats|conversations|talks))\b"
)
_SURE_OVERVIEW = re.compile(
    r"\b(?:what (?:else )?have you (?!said|told)\w+(?: out| up)? about me(?: so far)?"
    r"|(?:kind|sort) of person (?:am i|i am)|que sais-tu de moi|de quoi te souviens-tu)$"
)
_NOT_OVERVIEW = re.compile(
    r"\b(?:just|recently|lately|earlier|plans?|planned|coming|next|think|like"
    r"|photos?|pictures?|appointments?|it|this)\b"
)


def is_overview(text: str) -> bool:
    """Whether it asks what is remembered at all."""
    if _SURE_OVERVIEW.search(text):
        return True
    return bool(_OVERVIEW.search(text)) and not _NOT_OVERVIEW.search(text) and names_nothing(text)


_OF_LATE = re.compile(
    r"\b(?:did|have|was|were|been|happened)\b.*\b(?:just|recently|lately|earlier|the other day)\b"
    rf"|\bwhat\b.*\b(?:(?:did|was|were|have) (?:i|we|you)|(?:i|we|you) (?:was|were))"
    rf"(?: been)? (?:{TALK}|up to|suggest|recommend|advise)\b"
    r"|\bwe l(?:eave|eft) off\b"
    r"|\bbeen (?:happening|going on)\b|\bwhat (?:i|you) (?:just )?(?:said|told)\b"
)


def is_of_late(text: str) -> bool:
    """Whether, if it names no subject and no time, it asks for the latest."""
    return bool(_OF_LATE.search(text))


_ADVISING = r"(?:recommend|suggest|advis|promis|explain|warn)(?:e|ed|ing)?"
_TOLD = re.compile(
    rf"\b(?:did|didn't) (i|you)(?: (?!have\b)\w+| have to)? (?:{TALK}|{_ADVISING})\b"
    rf"|\b(?:was|were|(?:have|had|haven't)(?= \w+ been)) (i|you)(?: \w+)? (?=\w+ing\b|on about)"
    rf"(?:{TALK}|{_ADVISING})\b"
    r"|(?<!would )(?<!could )(?<!should )(?<!if )(?<!was )(?<!were )"
    r"\b(i|you)(?:'ve|'d| had| have| once| just| ever| already| first| last)*"
    rf"(?: (?:was|were)(?= \w+ing\b))? (?:{TALK}|{_ADVISING})(?<=[dg])\b"
    r"|\b(?:was|were|remember|recall|of) (your) (?:advice|suggestion|recommendation|tip|answer)"
)
# Both take part in these, and what was shown may have been named by either.
_SHARED = re.compile(r" (?:show|shar|discuss|convers|speak|spoke)\w*$")


def teller(text: str) -> Literal["agent", "person"] | None:
    """Whose words it asks for. "Can you tell me" and "would you say" ask for an answer now."""
    found = [match for match in _TOLD.finditer(text) if not _SHARED.search(match[0])]
    named = {next(filter(None, match.groups())) == "i" for match in found}
    return None if len(named) != 1 else "person" if named.pop() else "agent"


_CHANGED = (
    r"(?:mov|chang|switch|swapp|rearrang|reschedul|postpon|retir|upgrad|renam|replac|join|start"
    r"|stopp|marri|divorc|becam|left|quit|sold|gave up|went off|put|pushed|brought)\w*"
)
_CHANGE = re.compile(
    r"(?<!am )(?<!'m )(?<!get )(?<!got )(?<!getting )(?<!is )(?<!are )(?<!be )(?<!am i )"
    r"\bused to\b(?! \w+ing\b)|\b(?:previously|formerly|originally|initially|at first(?= ?$)"
    r"|to (?:begin|start) with|in the old days)\b|\b(?:previous|former)\b"
    r"|(?:(?<=my )|(?<=our )|(?<=his )|(?<=her )|(?<='s )|(?<=was the )|(?<=their ))"
    r"(?:old|original|earlier)\b(?! (?:friend|man|mate|pal|age|lady)s?\b)"
    r"|(?:^|(?<=the )|(?<=was ))original\b(?= \w)"
    r"|(?:(?<=was the )|(?<=were the )|(?<=was ))first(?= dates?\b(?! (?:with|like)))"
    r"|\bfirst(?= (?:want|plan|book|mean|intend|going to|supposed|due|set for|arrang|schedul))"
    r"|(?:(?<=my )|(?<=our ))last(?= (?:address|job|employer|boss|house|flat|apartment|home|car"
    r"|phone|number|doctor|gp|dentist|landlord|school)\b(?! (?:appointment|visit|call|bill|inter)))"
    rf"|\bbefore (?:[\w']+ ){{1,3}}?{_CHANGED}\b.*|\bbefore {_CHANGED}\b.*"
)
# "What did I use to clean the oven?" asks for a tool.
_USE_TO = re.compile(
    r"((?:^|\b(?:where|who|when|how)\b.*?)\bdid(?:n't)? (?:[\w']+ ){1,3})use to\b"
    r"|\buse to\b(?= (?:be|have|live|work|like|go|do|call|drive|drink|eat|take|play|own|wear)\b)"
)
# One word with no article after "before" is the name of what came next, or an hour of the day.
_HOURS = r"breakfast|lunch|dinner|tea|supper|bed|work|school|church|dark|dawn"
_BEFORE = re.compile(
    r"\bbefore(?:hand)?(?: (?:this|that) one"
    rf"| (?!{_HOURS}|\w+ing$)\w+)?$"
)
_BEFORE_THING = re.compile(
    r"\b(?:what|which|who|where|how)\b(?:(?: [\w']+){0,3} (?:did|was|were|had)| \w+ed"
    r"| (?:sold|cut|took|ran|taught|drove|made|brought|kept|gave))\b.*?"
    r"(?P<change> before (?:(?:the|this|that|these|those|my|our|his|her|their|dr|mrs?|ms)\.? "
    rf"(?:[\w'-]+ ){{0,2}}|(?!(?:i|we|he|she|they|it|you|\w+ing) )[\w'-]+ )(?!{_HOURS})[\w'-]+$"
    r"| earlier(?: on)?$)"
)
_STATE_BEFORE = re.compile(
    r"\b(?:live|living|work|working|drive|own|called|job|address|name|number|study)\b"
    r"(?: \w+){0,2} (before .+)"
)


def without_change(text: str) -> str | None:
    """The rest of a question that asks what was true before a change."""
    rest = _CHANGE.sub(" ", _USE_TO.sub(r"\1", text))
    # "Have I told you before?" and "have I been to Rome before?" ask whether ever.
    if not re.search(rf"^(?:have|has|had)|\bever\b|\b(?:{TALK})\b(?! (?:me|my)\b)", rest):
        if state := _STATE_BEFORE.search(rest):
            rest = rest[: state.start(1)]
        # "Where did I put it earlier?" asks for the latest place.
        if (thing := _BEFORE_THING.search(rest)) and not re.search(r"\b(?:put|leave)\b", rest):
            rest = rest[: thing.start("change")]
        rest = _BEFORE.sub("", rest)
    return None if rest == text else " ".join(rest.split())
