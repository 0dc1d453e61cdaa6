"""Separating what a question is about from the way in which it is asked."""

import re

from flashbulb.text import words

_LEAD_IN = re.compile(
    r"^(?:(?:hey|hi|so|and|oh|ok|okay|please),? )*"
    r"(?:(?:(?:do|did|don't|can|could) )?(?:you )?(?:still )?(?:remember|recall)\b[:,]? ?"
    r"|(?:what|how) about |tell me about |remind me (?:of|about) |show me )?"
    r"(?:this: |(?:the|that) (?:time|day) (?:when |with |that )?|when (?=i |we ))?"
    r"(?:(?:what )?(?:did )?(?:i|we) (?:(?:told|tell|showed|show) you|saw|talked|said|say) "
    r"(?:about )?)?",
)
_TAIL = re.compile(r" (?:that )?(?:i|we) (?:(?:told|showed) you|saw|mentioned|talked)(?: about)?$")


def subject(question: str) -> str:
    """Empty when nothing is left. Around a subject, the asking costs a third of its match."""
    text = " ".join(question.casefold().replace("\u2019", "'").split()).rstrip("?!. ")
    text = _TAIL.sub("", _LEAD_IN.sub("", text))
    return text if words(text) else ""
