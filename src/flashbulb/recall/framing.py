"""Peeling the conversation off a question: "any memory of the kite, by chance?" is "the kite"."""

import re
from itertools import pairwise

from flashbulb.stems import FUNCTION_WORDS, word_set
from flashbulb.text import words

# Any form of a verb of talking.
TALK = (
    r"(?:tell|say|talk|speak|chat|natter|mention|discuss|ask|show|gossip|babbl|rambl|witter"
    r"|blether|blather|chatter|prattl|jabber|convers|confid)(?:e|t?ed|t?ing|n)?"
    r"|(?:rabbit|waffl|yakk|yapp|dron|shar)(?:ed|ing)|share|told|said|spoken?"
    r"|(?:bring|bringing|brought) up"
    r"|(?:go|going|went|bang|banging|banged|harping) on(?= (?:to \w+ )?about)|on(?= about)"
)

# They say that a memory is being asked for, and not what of.
_CUES = word_set(
    "remember remembered remembers recall recollect recollection memory memories remind reminded "
    "forget forgot forgotten think thinking know wondering wonder curious show showed shown "
    "showing see saw seen seeing tell told telling say said mention mentioned talk talked talking "
    "ask asked recommend recommended suggest suggested advise advised advice "
    "discuss discussed chatted spoke happen happened familiar noticed hey hi hello oh ok okay um "
    "uh please still ever maybe perhaps actually anyway quickly sorry yeah yes let's let try "
    "trying need want earlier ago ages recently together possibly exactly there's"
)
# They frame in "the day we" and "a photo of", and are the subject in "my wedding day".
_EITHER = word_set(
    "picture pictures photo photos image scene moment moments time day occasion find search bring "
    "pull mind chance stored saved kept came come go back sound sounds question idea held brought "
    "pointed spotted watched look looked looking buddy robot way like right well quick"
)
_IDIOMS = re.compile(
    r"\b(?:rings? (?:a|any) bells?|(?:look|looked|looking|search|pointed) (?:at|for))\b"
    r"|^(?:hey|hi|hello|ok|okay) \w+, |^\w+, (?=(?:do|can|could|remember|what)\b)"
    r"|, (?:my )?(?:love|dear|pet|mate|darling)$"
    r"|^(?:(?:go on|come on|right|now|well|so)(?: then)?, )+|\b(?:so far|these days|nowadays)\b"
)
# Some are English too ("son", "LA", "ton"), so they count only in a French question.
_FRENCH = word_set(
    "à au aux avec c'est ce cette dans de des du elle en est et il j'ai je l'ai la le les ma "
    "mes moi mon ne nous ou où par pas pour qu'est quand que quel quelle qui quoi sa se ses son "
    "sur t'ai t'en ta te tes toi ton tu un une vous qu'on qu'as qu'ai ai as avons fait s'est "
    "fais faisons prévu "
    "passé souviens souvenez rappelles rappelez rappelle montré parlé dit raconté fois jour"
)
_ENGLISH = (FUNCTION_WORDS - _FRENCH) | word_set(
    "as where's who's when's whereabouts whats im ive u you've you'd we'd what've what'd whatever"
)
# They name no subject, though with one they are part of it: "my plans", "my plans for the shed".
_GENERAL_NOUNS = word_set(
    "day days week weekend life news stuff things latest conversation conversations chat chats "
    "talks topic topics subject subjects summary recap rundown overview digest highlights facts "
    "fact details information info plan plans diary calendar schedule agenda appointment "
    "appointments engagements commitments event events happenings future horizon cards mind plate "
    "memory memories bit bits little few couple main big key brief short quick time moment chance "
    "photo photos picture pictures image scene way next pipeline docket itinerary gist"
)
_GENERAL = _GENERAL_NOUNS | word_set(
    "happens happening going gone go went done getting gotten new everything else lately far "
    "around onto two three four five ten interesting special important exciting nice notable "
    "particular cover covered summarise summarize through like words learned learnt gathered "
    "picked heard noted anyone planned planning lined coming upcoming ahead booked scheduled "
    "arranged organised organized pencilled busy free due supposed meant store forward soon "
    "anywhere somewhere expect expecting looks hold holds shall i'll we'll there'll gonna how's "
    "clear forgetting nothing"
)
# They ask for an answer, as in "run me through it", unless the person is the one who did them.
_REQUESTS = word_set("give run list sum catch fill describe")
_GENERAL_PHRASES = re.compile(
    r"^how (?:did|have) \w+ spen[dt]\b|\b(?:t(?:ook|akes?|aking) place|we touch(?:ed)?|to report"
    r"|(?:walk|take) me|ready for|on (?:deck|tap)|tied up|end(?:ed)? up(?= \w+ing)|i've a feeling"
    r"|(?:in|on) the books?(?! \w)|(?<=what's )the story|anything (?:good|fun)|l(?:eave|eft) off)\b"
    r"|^name\b"
)
_TALKING = re.compile(rf"\b(?<!the )(?<!my )(?<!\ba )(?:{TALK})\b")
_TALKING_ABOUT = re.compile(rf"\b(?=\w+ing |on )(?:{TALK})(?: on| away)?(?= about \w)")
# Whatever verb stands here is one of talking, unless it is one of the few that are not.
_ABOUT_NOTHING = re.compile(
    r"\b(?:i|we|you) (?:\w+ )?(?!dream|worr|argu|read|writ|wrote|l[yi]|cr[yi]|laugh"
    r"|car[ei]|fret|f[io]u?ght)\w+(?:ing|ed)?(?: (?:on|away|your \w+))?"
    r"(?: (?:to|with|at) (?:you|me))? about$|\bi \w+ you (?:with|in|in on|on|of)$"
)
_FRAMING = _CUES | _EITHER
_OWNING = word_set("my our his her their mon ma mes")
_ARTICLES = word_set("a an the some") | _OWNING
_ASKING = word_set("what what's where where's whereabouts who who's when's why how which")


def names_nothing(text: str, *, dated: bool = False) -> bool:
    """Whether lower-case text has no subject. `dated` says that a time was taken out of it."""
    text = text.strip(" ,")
    if dated and not re.search(r"\b(?:was|were) \w+ (?:so )?\w+(?<!ing) about$", text):
        text = _ABOUT_NOTHING.sub(" ", text)
    if re.search(r"\babout the \w", text):
        return False
    text = _GENERAL_PHRASES.sub(" ", _IDIOMS.sub(" ", text))
    spoken = words(_TALKING.sub(" talk ", text))
    if {"where", "who"} & set(spoken) and {"go", "went", "going", "gone"} & set(spoken):
        return False  # "where did I go?" is about going somewhere
    grammar = _grammar(spoken)

    def is_empty(before: str, word: str) -> bool:
        if word in grammar or (word.isdigit() and len(word) == 1):
            return True
        if before in ("the", "my", "a"):  # a noun, so "the show" is no verb of talking
            return word in _GENERAL_NOUNS
        if before == "about":
            return word in ("life", "stuff", "everything", "lately", "recently", "earlier")
        if word in _REQUESTS or word in ("watched", "find", "brought", "held"):
            return before not in ("i", "we")
        return word in _FRAMING or word in _GENERAL

    return all(is_empty(*pair) for pair in pairwise(["", *spoken]))


def _grammar(spoken: list[str]) -> frozenset[str]:
    """The words that carry no subject, in the language of the question."""
    french, english = (sum(word in known for word in spoken) for known in (_FRENCH, _ENGLISH))
    return _ENGLISH | _FRENCH if french >= max(english, 1) + (english > 0) else _ENGLISH


def unframed(text: str) -> tuple[str, str]:
    """The topic of lower-case text, and the same from its question word on, where it has one."""
    text = _IDIOMS.sub(" ", text)
    text = _TALKING_ABOUT.sub("talking", text)
    tokens = list(re.finditer(r"\w+(?:'\w+)*", text))
    spoken = [token[0] for token in tokens]
    start, end, grammar = 0, len(spoken), _grammar(spoken)
    while start < end and _opens(spoken, start, grammar):
        start += 1
    while end > start + 1 and _closes(spoken, end - 1, grammar):
        end -= 1
    if start == end:
        return "", ""
    asking = [
        index
        for index, word in enumerate(spoken[:start])
        if (word in _ASKING or spoken[index : index + 2] == ["when", "did"])
        and "about" not in spoken[index:start]
    ]
    while start and spoken[start - 1] in _ARTICLES:
        start -= 1
    topic = text[tokens[start].start() : tokens[end - 1].end()]
    return topic, text[tokens[asking[-1]].start() :].strip() if asking else topic


def _opens(spoken: list[str], index: int, grammar: frozenset[str]) -> bool:
    word, following = spoken[index], next(iter(spoken[index + 1 :]), None)
    if _is_noun(spoken, index, grammar):
        return False
    if word in grammar or word not in _FRAMING:
        return word in grammar
    if word in _CUES or (following is None and word in ("time", "day", "moment")):
        return True
    frames = following in _FRAMING or following in grammar
    return frames and following not in ("in", "at", "on", "and", "for")


def _closes(spoken: list[str], index: int, grammar: frozenset[str]) -> bool:
    word = spoken[index]
    if _is_noun(spoken, index, grammar):
        return False
    if word in grammar or word not in _FRAMING:
        return word in grammar
    before = set(spoken[max(0, index - 3) : index])
    return word in _CUES or bool(before & word_set("i we you that it this does any"))


def _is_noun(spoken: list[str], index: int, grammar: frozenset[str]) -> bool:
    """Whether a word that mostly frames is the subject here: "my back", "the show", "Will"."""
    word, before = spoken[index], spoken[max(0, index - 2) : index]
    if word in ("will", "can") and index == len(spoken) - 1:
        return bool(before) and before[-1] in _ARTICLES | {"about", "remember", "is", "who's"}
    if word in ("show", "talk") and before and before[-1] not in ("i", "we", "you", "to"):
        return "which" in before[-1:] or not _ARTICLES.isdisjoint(before)
    return word not in grammar and bool(before) and before[-1] in _OWNING
