"""The plainest wordings of what people ask of a memory. Each is matched in a lower-case clause."""

import re

from flashbulb.stems import ENGLISH_FUNCTION_WORDS, FUNCTION_WORDS, word_set

# What may stand before an order. After a subject, the same verb only tells of something.
_OPENS = (
    r"(?:^ ?(?:(?:so|just|now|oh|ok|okay|hey|actually|and|but|no) )*|\b(?:please|kindly) "
    r"|(?<!how )\b(?:can|could|would|will) you |\bi (?:want|need) you to )"
)
_NOT = rf"(?:{_OPENS}(?:don'?t|do not)|\b(?:don'?t|do not) want you to|\brather you didn'?t)"
_END = r"(?= (?:please|anywhere|ok|okay|but)\b|$)"
_STORE = r"(?:save|store|record|log|keep)"

STOPS = re.compile(
    rf"{_OPENS}stop (?:recording|remembering)(?: (?:now|please|me|us))*$"
    r"|\bi (?:don'?t|do not) want to be recorded\b|^arrête d'enregistrer$"
)
RESUMES = re.compile(rf"\bback on the record$|{_OPENS}(?:resume|start) recording(?: again)?$")
REFUSES = re.compile(
    # "Don't remember that" may as well lack its "I".
    rf"{_NOT} (?:{_STORE} (?:this|that|it)|remember this|write (?:this|that|it) down){_END}"
    rf"|(?:please (?:don'?t|do not)|(?:don'?t|do not) want you to) remember (?:this|that|it)\b"
    r"|\b(?:keep|leave) (?:this|that|it) out of your (?:memory|notes|records)\b"
    r"|\b(?:don'?t|do not) want (?:this|that|it) (?:saved|stored|recorded|remembered)\b"
    r"|(?:^|\b(?:this is|that's|that is) )off the record\b"
    # As a recogniser writes "Um, off the record".
    r"|^(?:(?:u[mh]+|erm?|i'm|am|we're|and|so|ok|okay|but) )?off? the record(?= (?:i|my|we)\b|$)"
    r"|\bne (?:retiens|garde|note) pas (?:ça|ceci|cela)\b|\bn'enregistre pas\b"
)
FORGETS_LAST = re.compile(
    rf"{_OPENS}(?:forget|erase|delete) (?:what i just (?:said|told you)|i said that){_END}"
    r"|^(?:oublie|efface) ce que je viens de (?:te )?dire\b"
)
TAKES_BACK = re.compile(rf"{_NOT} (?:{_STORE}|remember) that(?: please)?")
DISOWNS = re.compile(rf"{_OPENS}(?:forget|erase|delete) (?:all )?that(?: please| though)?")
FORGETS_TOPIC = re.compile(
    rf"{_OPENS}(?:forget|erase|delete) (?:what|that|everything) "
    r"(?:i (?:said|told you)|you know) about\b|^(?:oublie|efface) ce que (?:j'ai|je t'ai) dit\b"
)
FORGETS_THE_TALK = re.compile(
    rf"{_OPENS}(?:forget|erase|delete|wipe) (?:about )?(?:"
    r"(?:all of |everything (?:from|in) )?(?:this|our|the(?= whole| entire)|today's) "
    r"(?:whole |entire )?(?:conversation|chat|talk|discussion)(?: ever happened)?"
    r"|(?:that )?we (?:ever )?had this (?:conversation|chat|talk)"
    r"|(?:everything|all)(?: that)? (?:i|we)(?:'ve| have)? just "
    r"(?:said|told you|talked about|discussed)"
    rf"){_END}"
)
FORGETS_ALL_THAT = re.compile(rf"{_OPENS}(?:forget|erase|delete) all of (?:this|that){_END}")
REQUESTS = re.compile(
    rf"\b(?:don'?t|do not) let me forget\b|{_OPENS}remind me to\b|^rappelle moi de?\b"
    rf"|{_NOT} forget what i (?:just )?(?:said|told you)\b"
)
# "This is our third talk." The model takes it for "This is a private talk.", which it was taught.
_NTH = r"(?:\d+\w*|first|second|third|fourth|fifth|last|next|one|two|three|four|five|another)"
_PART = r"(?:talk|conversation|chat|session|interview|meeting|turn|part|sentence|message|line)s?"
COUNTS_THE_TALK = re.compile(
    rf"(?:this|that|it)(?: is| was|'s)(?= .*\b{_NTH}\b)"
    rf"(?: (?:{_NTH}|{_PART}|our|my|the|this|of|in|number|very|today|together|with you))+"
)
BACK = re.compile(r"\b(?:that|it)(?: please| for me)?$")

# A clause about themselves or others, which is no mere regret for having spoken.
TELLS = re.compile(
    r"^(?!(?:\w+ )?(?:that|this|it)\b)(?:(?:so|well|oh|and) )*(?:(?:i|we|he|she|they|my|our)\b"
    r"|\w+(?: \w+)?(?:'s| are| had| \w+(?:s|ed))(?= \w))(?!.*\b(?:that|you|sa(?:y|id)|tell|told"
    r"|spoke|talk|mention|mean|jok|kidd|mouth|tongue|god|goodness"
    r"|mistake|bad|mind|back|last (?!night|week)))"
)

# These are about the asking, and are nothing that is told.
_ASKING = word_set(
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
    "know clear whatever kindly knowing throw lot gone longer altogether"
)
OF_THE_COMMAND = (
    FUNCTION_WORDS
    | _ASKING
    | word_set("ça ceci cela oublie efface viens dire dit retiens garde enregistre")
)
# Most words of one or two letters are words of another language too.
ENGLISH = {word for word in ENGLISH_FUNCTION_WORDS | _ASKING if len(word) > 2} | {"it", "my", "at"}
