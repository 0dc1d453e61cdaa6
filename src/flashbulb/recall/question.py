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


_FUNCTION_WORDS = frozenset(
    words(
        "a about again all am an and any are as at be been but by can could did do does for from "
        "had has have he hello her hey hi him his how i i'm if in is it it's its me my no not of "
        "oh ok okay on or our please she so some thank thanks that the their them there they this "
        "to us was we were what what's when where which who why will with would yes you your"
    )
)


def content_words(text: str) -> set[str]:
    """The words that carry a subject, without a plural or possessive ending."""
    return {re.sub(r"'?s$", "", word) for word in words(text) if word not in _FUNCTION_WORDS}


def subject(question: str) -> str:
    """Empty when nothing is left. Around a subject, the asking costs a third of its match."""
    text = " ".join(question.casefold().replace("\u2019", "'").split()).rstrip("?!. ")
    text = _TAIL.sub("", _LEAD_IN.sub("", text))
    return text if content_words(text) else ""
