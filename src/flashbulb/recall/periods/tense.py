"""The tense of the clause around a word, from its auxiliaries and the forms of its verbs."""

import re
from dataclasses import dataclass
from itertools import pairwise
from typing import Literal

from flashbulb.recall.periods.words import Words

Tense = Literal["past", "present", "future"] | None
"""The present is that of timetables and habits. "I am going" is the future."""


def _set(text: str) -> frozenset[str]:
    return frozenset(text.split())


STOPS = frozenset(".!?\n")
_BREAKS = STOPS | _set(
    ", ; : \u2014 ( ) … but and because cos though although whereas while then mais"
)
_SUBJECTS = _set("i we you he she they it who")
# After these a new verb may follow with no subject pronoun before it.
_JOINING = _set("what when where which who how why that if whether so")
_OPENERS = _JOINING | _set(
    "remember recall know think thought reckon hope heard hear say says said tell told"
)
_DETERMINERS = _set("a an the my our your his their some any to very so too")
_ADVERBS = _set(
    "not never just already also only even really actually still ever both all finally always "
    "usually often sometimes then now last first once again"
)
_NOT_VERBS = _ADVERBS | _set("on in at to for about with of from and the a this next")
_BETWEEN = _SUBJECTS | _ADVERBS | _set("anyone anybody someone somebody anything there")
_IRREGULAR = _set(
    "ate became began bent bit blew bore bought broke brought built burnt came caught chose cut "
    "dealt drank dreamt drew drove dug fed fell felt flew forgave forgot fought found froze gave "
    "got grew heard held hid hit hung hurt kept knew laid learnt led left lent lit lost made "
    "meant met paid put quit ran rang read rode rose said sang sank sat saw sent set shook shot "
    "shut slept sold spent spoke stole stood stuck swam swept taught thought threw told took tore "
    "understood went woke won wore wrote"
)
_PARTICIPLES = _set(
    "been begun born broken chosen come done drawn driven eaten fallen flown forgotten given gone "
    "grown had known run seen shown spoken stolen sung taken thrown woken worn written"
)
_NOT_PAST = _set(
    "need feed speed seed weed bleed breed indeed succeed proceed shed hundred fred ahmed alfred "
    "mohammed mildred wicked naked sacred"
)
_PAST = _set(
    "was were wasn't weren't did didn't had hadn't couldn't wasnt didnt était étais j'étais "
    "c'était avait avais j'ai t'ai l'ai qu'ai qu'as ai avons avez ont dit fait"
)
_FUTURE = _set(
    "will won't shall gonna wanna wont must should might sera serai vais allons vont irai"
)
_BE = _set("am is are isn't aren't i'm we're you're they're 's im whats")
_HAVE = _set("have has haven't hasn't i've we've you've they've ive havent")
_DO = _set("do does don't doesn't can can't")
_WOULD = _set("would i'd we'd you'd he'd she'd they'd")
_AUXILIARIES = _PAST | _FUTURE | _BE | _HAVE | _DO | _WOULD
_INTENDING = _set(
    "going due meant supposed planning planned plan hoping hope want wants intend need needs"
)
_ARRANGING = _set(
    "book booked rebooked arranged rearranged scheduled rescheduled planned set fixed invited "
    "ordered reserved postponed delayed put pushed moved changed switched shifted brought "
    "swapped bumped shoved pencilled penciled confirmed "
    "appointment tickets ticket down due date slot signed entered forward plans"
)
_MOVING = _set(
    "rescheduled postponed put pushed moved changed switched shifted brought swapped bumped shoved"
)
_BOOKING = _set("booked rebooked scheduled reserved tickets")
_PLANNING = re.compile(
    r"\b(?:decided|offered|agreed|promised|arranged|invited|volunteered|settled on|said yes|slot"
    r"|asked (?:me|us) (?:to|round|over|out)|(?:squeezed|fitted|fit) \w+ in|took(?= ?$))\b"
    r"|^got (?:an?|the|my) "
)
_REPORTING = _set("say said tell told mention mentioned")
_HABITUAL = _set("always usually normally often sometimes generally typically every each chaque")
_NOUNS_IN_ING = ("thing", "morning", "evening", "spring", "during")
_FRENCH = ("é", "ée", "és", "ées", "venu", "venue", "parti", "partie")  # participles
_REACH = 40  # words either way, so that text with no stops takes no longer


@dataclass(frozen=True)
class Clause:
    tense: Tense
    words: list[str]
    habitual: bool
    arranges: bool
    """Whether it fixes a date: "I booked it for Friday" is past, but its Friday is not."""
    is_perfect: bool
    """Whether it is in the present perfect, which English does not use with a day gone by."""
    moves: bool
    """Whether it changes a date."""
    books: bool
    """Whether any date in it is likelier that of what was booked than that of the booking."""
    may_plan: bool
    """Whether its past verb may leave the thing still to come: "she offered to drive me"."""


def is_past_form(word: str) -> bool:
    return word in _IRREGULAR or (word.endswith("ed") and len(word) > 3 and word not in _NOT_PAST)


def is_verb(word: str) -> bool:
    """Whether its form alone shows it to be one."""
    return is_past_form(word) or word.endswith("'ll") or word in _AUXILIARIES


def clause_at(words: Words, index: int) -> Clause:
    """A clause with no verb, such as "On Friday,", takes the tense of one beside it."""
    texts = words.texts
    low, high = max(0, index - _REACH), min(len(texts), index + _REACH)
    start, end = _edge(texts, index, low, -1), _edge(texts, index, high, 1)
    tense = _tense(texts[start:end], index - start)
    back, on = start, end
    while tense is None and back > low and texts[back - 1] not in STOPS:
        last, back = back - 1, _edge(texts, back - 1, low, -1)
        tense = _tense(texts[back:last], last - back)
    while tense is None and on < high and texts[on] not in STOPS:
        first, on = on + 1, _edge(texts, on + 1, high, 1)
        tense = _tense(texts[first:on], 0)
    own, before = texts[start:end], texts[start:index]
    # A date on its own after a comma completes what went before: "they gave me a date, 6 May".
    near = texts[back:index]
    used_to = "used" in own and own[own.index("used") + 1 :][:1] == ["to"] and tense == "past"
    return Clause(
        tense,
        own,
        used_to or (tense != "future" and not _HABITUAL.isdisjoint(own)),
        not _ARRANGING.isdisjoint(near),
        tense == "past" and not _HAVE.isdisjoint(near) and _PAST.isdisjoint(near),
        not _MOVING.isdisjoint(before),
        not _BOOKING.isdisjoint(near) or (back < start and not _ARRANGING.isdisjoint(near)),
        bool(_PLANNING.search(" ".join(before))) or (back < start and len(before) > 2),
    )


def _edge(texts: list[str], index: int, limit: int, step: int) -> int:
    while index != limit and texts[index - (step < 0)] not in _BREAKS:
        index += step
    return index


def _tense(clause: list[str], index: int) -> Tense:
    """That of the last verb before `index`, or else of the first after it."""
    tense: Tense = None
    expected, reported = True, False
    for n, word in enumerate(clause):
        if n >= index and tense:
            break
        before = clause[n - 1] if n else ""
        if before == "to":
            if n > 1 and clause[n - 2] in _INTENDING and tense != "past":
                tense = "future"
        elif found := _auxiliary(clause, n, tense):
            # "What did I say I was doing on Saturday?" is a plan, told earlier.
            planned = reported and word in ("was", "were") and _goes_on(clause, n)
            tense, expected = "future" if planned else found, False
        elif (expected and is_past_form(word) and before not in _DETERMINERS) or (
            word in ("done", "seen", "been") and _takes_verb(clause, n - 1)
        ):
            tense, expected = "past", False
        elif expected and _takes_verb(clause, n - 1) and word not in _NOT_VERBS and word.isalpha():
            tense, expected = "present", False
        if word in _OPENERS or _takes_verb(clause, n):
            expected = True
        if word in _REPORTING:
            reported = True
        if word in ("remember", "recall", "remind") and tense != "past" and before != "to":
            tense = None  # it says nothing of when the thing remembered is
    return tense


def _takes_verb(clause: list[str], n: int) -> bool:
    """Whether a pronoun begins a clause, and is no object, nor the "I" of "did I go"."""
    if n < 0 or clause[n] not in _SUBJECTS or (n and clause[n - 1] in _AUXILIARIES):
        return False
    return clause[n] not in ("you", "it") or n == 0 or clause[n - 1] in _JOINING


def _following(clause: list[str], n: int) -> str:
    rest = (word for word in clause[n + 1 : n + 5] if word not in _BETWEEN)
    return next(rest, "")


def _goes_on(clause: list[str], n: int) -> bool:
    """Whether a form of "be" has an "-ing" after it, perhaps beyond its subject."""
    return any(
        word.endswith("ing") and not word.endswith(_NOUNS_IN_ING) and before not in _DETERMINERS
        for before, word in pairwise(clause[n : n + 5])
    )


def _auxiliary(clause: list[str], n: int, so_far: Tense) -> Tense:
    word = clause[n]
    if word in _PAST:
        return "past"
    if word in ("suis", "sommes", "est", "sont", "a") and _following(clause, n).endswith(_FRENCH):
        return "past" if word != "a" or clause[n - 1] in ("il", "elle", "on") else None
    if word in _FUTURE or word.endswith("'ll"):
        return None if _following(clause, n) == "have" and "ll" not in word else "future"
    if word in _BE:
        following = _following(clause, n)
        if word == "'s":
            if following in ("been", "had", "gone", "happened", "come", "done"):
                return "past"
            owner = clause[n - 1] if n else ""
            if owner not in _SUBJECTS | _OPENERS | {"there", "let"} and not (
                following in ("on", "in", "at", "due", "next", "this", "off", "got")
                or (following.endswith("ing") and so_far is None)
            ):
                return None
        return "future" if _goes_on(clause, n) or following in ("off", "due") else "present"
    if word in _HAVE:
        if word == "have" and so_far and n and clause[n - 1] not in _SUBJECTS | _OPENERS:
            return None
        if word == "have" and n > 1 and clause[n - 2] in _PAST | _FUTURE:  # "did I have"
            return None
        following = _following(clause, n)
        # In a question the subject comes between: "has my sister phoned".
        inverted = (n == 0 or clause[0] in _JOINING) and not _takes_verb(clause, n - 1)
        verbs = [w for w in clause[n + 1 : n + 5] if inverted] or [following]
        done = "got" not in verbs and any(w in _PARTICIPLES or is_past_form(w) for w in verbs)
        return "past" if done else "present"
    if word in _WOULD:
        following = _following(clause, n)
        return "past" if following in _PARTICIPLES or is_past_form(following) else "future"
    if word in _DO and not (word == "do" and so_far):
        return "present"
    return None
