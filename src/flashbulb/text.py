"""Tidying, splitting and quoting people's words."""

import difflib
import re
import unicodedata
from collections.abc import Iterable

from flashbulb.errors import InputError
from flashbulb.limits import NAME_CHARACTERS, TEXT_CHARACTERS, check_length

_SENTENCE_END = re.compile(r"(?<!\b[A-Z])(?<!\b(?:Mr|Ms|Dr|St))(?<!\bMrs)[.!?](?=\s+[A-Z])")
_SENTENCE_GAP = re.compile(r"(?<=[.!?])(?<!\b(?:Mr|Ms|Dr|St)\.)(?<!\bMrs\.)(?<![ap]\.m\.)\s|\n")
_UNMARKED_QUESTION = re.compile(
    r"(?is)(?:(?:do|did|have|are|were|would|can|will) you|what|where|when|who|which|how)\b.*\w"
)
_NAMES = {"label", "user_label", "emotion", "name", "user_name", "scene type", "source", "speaker"}
_PILE = re.compile(r"([^\w\s]{32})[^\w\s]+")


def tidy(text: object, what: str) -> str | None:
    """A caller's text without surrounding space, or None where there is none."""
    if text is None:
        return None
    if not isinstance(text, str):
        raise InputError(f"The {what} must be text, not {type(text).__name__}. Pass a string.")
    check_length(f"The {what}", text, NAME_CHARACTERS if what in _NAMES else TEXT_CHARACTERS)
    # Half of an emoji, as JSON and terminals can deliver, could be neither stored nor encoded.
    return text.encode(errors="replace").decode().strip() or None


def quoted(value: object) -> str:
    """A wrong value, for a message that may be logged. Words are left out: someone said them."""
    if not isinstance(value, str):
        return f"a {type(value).__name__}"
    # Enough for a mistyped number or time, for NaN and for #REF!
    if len(value) <= 40 and value.isascii() and sum(map(str.isalpha, value)) <= 3:
        return repr(value)
    return f"a text of {counted(len(value), 'character')}"


def as_key(name: str) -> str:
    """A header or a setting's name, whatever its case and spacing."""
    return re.sub(r"[\s_-]+", "_", name.strip().casefold())


def words(text: str) -> list[str]:
    text = _PILE.sub(r"\1", text)  # normalising a pile of accents takes quadratic time
    return re.findall(
        r"\w+(?:'\w+)*", unicodedata.normalize("NFC", text).casefold().replace("\u2019", "'")
    )


def first_sentence(text: str) -> str:
    end = _SENTENCE_END.search(text)
    return text[: end.end()] if end else text


def sentences(text: str) -> list[str]:
    parts = (part.strip() for part in _SENTENCE_GAP.split(text))
    return [part for part in parts if part]


def last_question(text: str | None) -> str | None:
    return next((one for one in reversed(sentences(text or "")) if _is_question(one)), None)


def _is_question(sentence: str) -> bool:
    return sentence.endswith("?") or bool(_UNMARKED_QUESTION.fullmatch(sentence))


def first_line(cause: object, limit: int = 200) -> str:
    """Another library's message, cut to fit inside one of ours."""
    return str(cause).strip().partition("\n")[0][:limit].rstrip(".") or type(cause).__name__


def counted(number: int, noun: str) -> str:
    return f"{number} {noun}" + ("" if number == 1 else "s")


def counted_people(number: int) -> str:
    return "1 person" if number == 1 else f"{number} people"


def nearest(name: str, known: Iterable[str]) -> str | None:
    by_folded = {candidate.casefold(): candidate for candidate in known}
    matches = difflib.get_close_matches(name.casefold(), by_folded, n=1)
    return by_folded[matches[0]] if matches else None
