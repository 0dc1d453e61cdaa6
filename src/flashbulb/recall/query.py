"""A question, made ready to be matched against one person's index."""

import re
from dataclasses import dataclass
from typing import NamedTuple

from flashbulb.limits import QUESTION_READ
from flashbulb.models.base import unit
from flashbulb.models.choice import Models
from flashbulb.models.minilm import MiniLmEncoder
from flashbulb.recall import ranking, things
from flashbulb.recall.index import THE_AGENT, Index
from flashbulb.recall.question import Question
from flashbulb.recall.spotting import Spot, Spotter
from flashbulb.records import Box, Vector
from flashbulb.stems import stems, word_set
from flashbulb.text import words

_NAME = re.compile(r"(?<=\w )[A-Z][a-z]+|\b\d+\b")
_NOT_LATIN = re.compile(r"[^\W\d_a-zA-Z\u00c0-\u024f\u1e00-\u1eff]")
_ENGLISH = word_set(
    "the what what's where where's when when's who who's which how why did does is are my you "
    "your remember and of with about that this it for from have had at"
)
_IN_VIEW, _MOST_SHOWN = -2.0, 3  # log odds, and turns


class Shown(NamedTuple):
    """A turn whose picture has something that the question names, and that its words may not."""

    name: str
    cosine: float
    """To the question, of the words with that name."""
    box: Box

    def before(self, said: str) -> str:
        return f"This is my {self.name}. {said}"


@dataclass(frozen=True)
class Query:
    text: str
    question: Question
    sentence: Vector
    picture: Vector | None
    """None if there is no picture to match, so that the picture model is not even loaded."""
    stems: frozenset[str]
    names: frozenset[str]
    """The stems of its names and numbers, for which nothing like them will do."""
    speaker: int | None
    """The speaker whom it names, as in `Index.speakers`."""
    as_speaker: str
    """The question as that speaker would ask it."""
    foreign: bool
    """Whether the sentence model cannot read it, so that only shared words count."""
    fits: Vector | None
    """The detector's log odds for the question's `thing`, by row and region."""
    shown: dict[int, Shown]
    """By row."""

    @classmethod
    def of(
        cls, text: str, question: Question, index: Index, models: Models, *, pictures: bool = True
    ) -> "Query":
        text, topic = text[:QUESTION_READ], question.topic
        speaker, name = _speaker(index, question) or (None, "")
        asked = _in_the_first_person(question.asked, name) if name else question.asked
        wanted = frozenset(stems(topic)) - frozenset(stems(name))
        readable = pictures and index.has_pictures and not _is_mostly_not_latin(topic)
        sentence, foreign = unit(models.sentence_encoder.encode([asked])), _is_foreign(text, models)
        looks, thing = readable and not foreign, question.thing
        subject = thing if question.whereabouts else topic
        return cls(
            text,
            question,
            sentence,
            unit(models.embedder.embed_text(f"a photo of {subject}.")) if readable else None,
            wanted,
            wanted.intersection(stems(" ".join(_NAME.findall(text)))),
            speaker,
            asked,
            foreign,
            Spotter(index, models).by_name(thing) if looks and thing else None,
            _shown(index, models, asked, sentence) if looks and not thing else {},
        )


def _shown(index: Index, models: Models, asked: str, sentence: Vector) -> dict[int, Shown]:
    """ "He is fourteen" answers "How old is the cat?" if it was said of a cat in view."""
    found = {}
    for name in things.named(asked):
        if (logits := Spotter(index, models).by_name(name)) is not None:
            fits = logits.max(axis=1) + 0.3 * index.trait("shows").clip(-4, 3) - _IN_VIEW
            fits[index.facts["told_length"] == 0] = 0
            for row in ranking.best_rows(fits, _MOST_SHOWN).tolist():
                shown = Shown(name, 0.0, Spot(row, int(logits[row].argmax())).box(index))
                vector = unit(models.sentence_encoder.encode([shown.before(index.said[row] or "")]))
                found[row] = shown._replace(cosine=float(vector @ sentence))
    return found


def _speaker(index: Index, question: Question) -> tuple[int, str] | None:
    """The first who is named, provided that the question is about more than the name."""
    asked, found = f" {' '.join(words(question.asked))} ".replace("'s ", " "), []
    for speaker, number in index.speakers.items():
        name = " ".join(words(speaker or index.person))
        if number != THE_AGENT and (place := asked.find(f" {name} ")) >= 0:
            found.append((place, -number, name))
    if not found or not set(stems(question.topic)) - set(stems(min(found)[2])):
        return None
    return -min(found)[1], min(found)[2]


def _in_the_first_person(asked: str, name: str) -> str:
    asked = re.sub(rf"\b{re.escape(name)}\b('s)?", lambda m: "my" if m[1] else "i", asked)
    asked = re.sub(r"\b(?:his|her)\b(?= \w)", "my", asked)
    verbs = {"does": "do", "has": "have", "is": "am"}
    return re.sub(r"\b(does|has|is)(?= i\b)", lambda match: verbs[match[1]], asked)


def _is_foreign(text: str, models: Models) -> bool:
    """To an English model, all sentences of another language are alike."""
    encoder, spoken = models.sentence_encoder, words(text)
    if not isinstance(encoder, MiniLmEncoder) or encoder.name != MiniLmEncoder.name:
        return False
    if not _ENGLISH.isdisjoint(spoken):
        return False
    unknown = sum(not encoder.knows(word) for word in spoken)
    return _is_mostly_not_latin(text) or (len(spoken) >= 3 and unknown >= len(spoken) / 4)


def _is_mostly_not_latin(text: str) -> bool:
    return len(_NOT_LATIN.findall(text)) > sum(map(str.isalpha, text)) / 2
