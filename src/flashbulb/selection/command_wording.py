"""The wordings of what people ask of a memory. Each is matched in one clause, in lower case."""

import re

from flashbulb.stems import FUNCTION_WORDS, word_set

# What may stand before an order. After a subject, the same verb only tells of something.
_OPENS = (
    r"(?:^(?:(?:so|just|now|then|oh|ok|okay|hey|actually|and|but|no) )*|\b(?:please"
    r"|kindly) (?:just )?"
    r"|\b(?:you to|you'll|you can|you must|you should|let's|(?<!how )(?:can|could|would|will) you) "
    r"(?:please |just )*)"
)
_LEAD = rf"(?:{_OPENS}|\b(?:so|actually) )"
_NOT_THEIRS = r"(?<!\bi )(?<!\bwe )(?<!\bthey )(?<!\bi just )(?<!\bi really )(?<!\byou )"
_NOT = (
    rf"(?:(?:{_OPENS}|{_NOT_THEIRS}\b(?!(?:don't|dont|do not) remember))"
    r"(?:don't|dont|do not|^never|no need to|let's not)(?: ever| you dare| you go| go)?"
    r"|\b(?:don't|dont|do not|wouldn't) (?:want|need|like) you(?: to)?"
    r"|\bnot something i (?:want|need) you to|\brather you (?:didn't|did not|not)"
    r"|\b(?:could|can|would|will) you (?:please )?not|\byou (?:not to|to not)"
    r"|\bif you didn't|hate for you to"
    r"|\byou (?:must not|mustn't|needn't|are not to|don't (?:have|need) to)|\byou're not to)"
)
_IT = (
    r"(?:(?:any|all) of )?(?:this|that|it|what (?:i|i'm|i've|follows|comes)[\w' ]*?)(?: one| bit)?"
)
_END = r"(?= (?:please|anywhere|though|ok|okay|either|but|will you|or)\b|$)"
_PLACE = (
    r"(?:(?:your|any) (?:\w+ )?(?:memory|memories|records?|logs?|notes?|files?|diary|database)"
    r"|the (?:records?|logs?|notes|database)|my (?:file|records?|notes)|memory|record\b)"
)
_STORED = r"(?:kept|saved|stored|recorded|remembered|logged|noted|written (?:down|anywhere))"

_STOPS = (
    rf"{_OPENS}(?:stop|quit|pause) (?:recording|logging|remembering)"
    r"(?: (?:now|please|me|us|this|for|a|the (?:moment|conversation)|bit|while|minute|second))*$"
    r"|\bi (?:don't|do not) want to be recorded\b"
)

STOPS = re.compile(_STOPS)
RESUMES = re.compile(
    rf"\bback on the record\b|{_OPENS}(?:resume|start) (?:recording|remembering)(?: again| now)*$"
    rf"|{_OPENS}(?:record|remember)(?: things)? again\b"
)
REFUSES = re.compile(
    rf"{_NOT} (?:remember|sav|stor|record|log|not|memori[sz]|retain)(?:e|ing|ging)? {_IT}{_END}"
    rf"|{_NOT} (?:remember|save|store|record|log) "
    r"(?:(?:this|any of|what i)\b(?! for later)|(?:that|it) (?:i|my|we|our|he|she)\b)"
    rf"|{_NOT} (?:keep|(?:hold|hang) on ?to)(?:ing)? {_IT}{_END}"
    rf"|{_NOT} (?:write|take|jot|note) {_IT} down\b(?! (?:there|here|on|to)\b)"
    rf"|{_NOT} (?:mak|keep|tak)(?:e|ing)? (?:a|any) (?:note|record)s? of\b"
    rf"|{_NOT} (?:put|add|keep|carry|write)(?: {_IT})? (?:in|into|to|on) (?:{_PLACE}|your head)"
    rf"|{_NOT} (?:remember|save|store|record|keep|note|log)$"
    rf"|\b(?:leave|keep|take|wipe|clear|strike|drop) (?:{_IT}|them) (?:out of|off|from) {_PLACE}"
    rf"|\b(?:don't|dont|do not) want {_IT} (?:to be |being )?(?:{_STORED}|(?:in|on) {_PLACE})"
    rf"|\b(?:this|that) (?:is not|isn't|shouldn't|mustn't|must not) "
    rf"(?:to )?(?:be )?{_STORED}{_END}"
    rf"|\bnot (?:one )?for (?:storing|saving|keeping|remembering|recording|{_PLACE})"
    r"|(?:^|\b(?:this|that|it|keep)(?:'s| is| was| this| it| that)?(?: \w+)? )off the record\b"
    rf"|^(?:\S+ ){{4,}}{_NOT_THEIRS}don'?t remember this$"  # from speech with no punctuation
    rf"|{_STOPS}|^(?:(?:just|strictly) between us|(?:just )?between (?:ourselves|you and me))$"
    rf"|{_OPENS}keep (?:this|that|it) to yourself\b"
    r"|\b(?:this|that|it)(?: one)? (?:stays|remains|is just|is strictly) between "
    r"(?:us|you and me)\b"
    rf"|{_LEAD}forget (?:this|all of this){_END}"
    r"|\bne (?:retiens|garde|note|enregistre) pas (?:ça|ceci|cela)\b|\bn'enregistre pas\b"
)
FORGETS = re.compile(
    rf"{_LEAD}"
    r"(?:forget|erase|delete|remove|wipe|scrub) (?:about )?"
    r"(?:(?:what|whatever|everything|anything|that|all) )?i(?:'ve| have)? (?:\w+ )?"
    r"(?:said|told|mentioned|did$)\b"
    rf"|{_OPENS}forget (?:about )?(?:my|our|that (?:i|i'm|my|we)|(?:all|everything) (?:you"
    rf"|about))\b"
    r"|\bplease forget (?:it|that)$"
    r"|^(?:please |actually )*(?:scrub|erase|delete|unhear|strike) that$"
    r"|^you (?:didn't|never) hear(?:d)? that$|\b(?:it|that) (?:removed|erased|deleted) from your\b"
    r"|^oublie ce que (?:je viens|j'ai|je t'ai)\b"
)
REQUESTS = re.compile(
    r"\b(?:don't|dont|do not|never) let me forget\b|\bbe my memory\b"
    rf"|{_OPENS}(?:don't|dont|do not|never)(?: ever)? (?:forget|delete|erase) (?:this|that"
    rf"|it|what)\b"
    r"|(?<!\bthey )(?<!\bthese )(?<!\bthose )\bremind me (?:to|that|at|on|in|about|when|tomorrow)\b"
)

# The model is believed only where the wording allows it.
CUE = re.compile(
    r"\b(?:rememb|remind|forg[eo]t|memor|record|sav(?:e|ing)|stor(?:e|ing)|keep|kept|not(?:e|ing)"
    r"|log|fil(?:e|ing)|writ|jot|delet|eras|wip|scra[pt]|strik|scrub|unhear|heard|between|privat"
    r"|confiden|secret|tuck|hang on|hold on|ears?\b|brain|data|mind|your head|diary|remove)"
)
DENIES = re.compile(
    r"n't\b|\b(?:not|no|none|nothing|never|dont|without|off|out|forg[eo]t(?:ten)?|eras\w+|delet\w+"
    r"|wip\w+|scrap|scratch|strike|scrub|drop|lose|bin|remove|clear|un(?:do|hear|say|\w+ed)|between"
    r"|private\w*|(?:our|a|top) secret"
    r"|confiden\w+|gone|amnesia|disappear\w*|pretend|throw|only|back|purge"
    r"|discard|disregard|ignore|cancel|rid|yourself|retract|skip|incognito|stop|pause"
    r"|un\w*(?:remember|save|log)|removed|nix|ditch|withdraw|redact|kill|nuke|flush|chuck|toss|dump"
    r"|expunge|destroy|obliterate|burn|cut|quit|cease|avoid|deaf|shut|miss|nowhere|nowt"
    r"|let(?: \w+)? go"
    r"|blank|vanish|erasure|strip|dinnae|nae|nuh|doh)\b"
)
TELLS = re.compile(
    r"^(?:(?:and|so|or|oh|well) )*(?:(?:i|we)\b(?!.*\b(?:you|your|this|that|it)\b)"
    r"|(?:he|she|they|there|these|those|my|our|no one|what i told you before)\b"
    r"(?!.*\b(?:your?|this|delet\w+|erased|record)\b))"
    r"|^(?:oh )?forget (?:about )?it$|forgive and forget|\bkeep it (?:down|up)\b"
    r"|\b(?!please|kindly|but|and|so|just)\w+ (?:don't|can't|never) rememb|^(?:don't|didn't"
    r"|did|do) you\b"
    r"|^(?:why|how)\b|\b(?:easy|me|starting|tend|seem) to forget\b|\btalk about\b|\bput it down\b"
)

MUSES = re.compile(
    r"^(?:(?:and|so|yeah|oh) )*(?:it|it's|its|that's|they|they're|the|a|an|such|let's|we)\b"
    r"(?!.*\b(?:you|let me|remind me)\b)|\bkeep (?:it )?(?:up|at|on|(?!remind)\w+ing)\b|"
    r"\b(?:(?<!set )(?<!me )a reminder|reminding me|made me|these (?:that )?remind"
    r"|to remind (?:you|me$)|memories"
    r"|keep (?:going|us)|i (?:won't|will never) forget"
    r"|memory for me|my mind off)\b(?! (?:for|at) )"
)
OF_MEMORY = re.compile(
    r"\b(?:said|say|told|tell\w*|mention\w*|hear\w*|spoken?|memory|remember\w*|your?|conversation"
    r"|between|forget|last|past|previous|just|follows|coming|words|books"
    r"|record\w*|notes|saying|confiden\w+|off the)\b"
)
UNDOES = re.compile(
    r"\b(?:forget|erase|delete|wipe|scrub|scratch|scrap|strike|un(?:hear|say|do)|bin"
    r"|pretend|last|just"
    r"|retract|heard|memory"
    r"|your|said|told|save|store|keep|record|log|remember)\b"
)
OF_TALK = re.compile(
    r"\b(?:said|say|told|tell|mention\w*|hear\w*|spoke|memory|record\w*|remember\w*|save\w*"
    r"|stor\w+|keep|note\w*|log\w*|last (?:bit|part|thing)|scrub|erase|delete)\b"
)
BACK = re.compile(
    r"\b(?:that|it)(?: (?:down|please|again|then|now|for me|one|will you|out|away))*$"
    r"|\bthat(?:'s| was| is)\b|\bi(?:'ve| have)? (?:\w+ )?(?:said|told|mentioned)\b"
    r"|\blast\b|\bheard\b"
)
CORRECTS = re.compile(r"(?:scratch|scrap|strike|forget|ignore|cancel|disregard|mind) that$")
AHEAD = re.compile(r"\b(?:next|about to|going to|gonna|follow\w*|comes)\b")
JUST = re.compile(
    r"\b(?:just|last (?:\w+ )?(?:bit|part|thing|sentences?|remark|minute)|(?:moment|second) ago)\b"
)
TOLD_ONCE = re.compile(
    r"\bi(?:'ve| have| did| once)? (?:(?:told|tell|gave|showed) you|mentioned)\b"
)
REGRETS = re.compile(
    r"^(?:oh )?(?:my god|god|ooh|oops|gosh|on second thoughts?"
    r"|that (?:\w+ )?(?:was|wasn't|came out)(?: \S+){1,4}|i (?:said too much|shouldn't have said.*)"
    r"|(?:\S+ ){0,3}(?:joking|kidding|joke|wrong(?: \w+)?|mistake|true|lied|mean (?:it|that)))$"
)

# These are about the asking, and are nothing that is told.
OF_THE_COMMAND = FUNCTION_WORDS | word_set(
    "remember remembered remembering remind forget forgot forgotten memory memories record records "
    "recorded recording save saved saving store stored storing keep keeping kept note notes noted "
    "log logs logged file files write written writing jot delete erase erased wipe wiped scratch "
    "scrap strike scrub remove "
    "removed deleted drop unhear hear heard said say saying tell telling told mention "
    "mentioned spoke ask asked want need like rather prefer please pretend never ever down off "
    "away back last bit part sentence remark moment second minute ago next follows following comes "
    "going gonna go make making let let's hang hold between private secret stays stay mind head "
    "oh ah um uh ok okay hey well actually wait sorry right look listen thanks thank yes dear love "
    "everything whole shouldn't mustn't wouldn't won't dont cant take put anywhere way stuff "
    "important thoughts clean rid strictly nothing must sure will you've earlier information "
    "know clear whatever kindly knowing throw ça ceci cela oublie viens dire dit retiens garde "
    "enregistre"
)
