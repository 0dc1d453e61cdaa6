"""What is true now: finding the later turn that outdates an earlier one.

It is worked out when a scene is recalled, and never stored. So erasing the later scene makes the
earlier one current again, with nothing to repair.
"""

import re
from dataclasses import dataclass, replace

import numpy as np

from flashbulb.models.choice import Models
from flashbulb.recall import ranking, rereading
from flashbulb.recall.hit import Hit, each_once
from flashbulb.recall.index import THE_AGENT, Index
from flashbulb.recall.passages import nearest_part
from flashbulb.recall.query import Query
from flashbulb.recall.ranking import Mask
from flashbulb.recall.rereading import Change
from flashbulb.records import Vector
from flashbulb.stems import stems

LATEST = "it is the latest on this"
WORTH_CHECKING = 0.1
"""The confidence from which a hit is checked for a change."""

_CANDIDATES, _PROMISING = 5, 0.3
_SURE = 2.4  # high, since to call a true thing outdated is the worse mistake
_OF_THE_PAST = 2.0  # higher still: what happened stays so, whatever came after
_PAST = re.compile(r"\b(?:did|was|were|happened)\b(?!.*\b(?:say|tell|mention|put|leave)\b)")
_DENIAL = re.compile(r"(?i)\b(?:no|not|never|dont|cannot|\w+n['\u2019]t)\b")  # stems leave it out
_READERS_MOST, _READERS_USUAL = 2.5, -3.3
_ANSWERS_TOO = -1  # log odds
_MOST_STEPS, _MOST_READINGS = 4, 5000
_DOUBT_LEFT = 0.6


@dataclass
class Changes:
    models: Models
    index: Index
    query: Query | None = None
    """What was asked, if anything. It shows which part of a turn matters."""

    def current_first(self, hits: list[Hit], mask: Mask, least: float) -> list[Hit]:
        """Each hit comes after what outdates it, where that answers too and `mask` allows it."""
        found: list[Hit] = []
        for hit in hits:
            chain = [hit]
            while _is_worth_checking(hit) and len(chain) <= _MOST_STEPS:
                if (later := self.newer(chain[0].row)) is None:
                    break
                row, change = later
                chain[0] = replace(chain[0], outdated_by=row)
                if change.instead < _ANSWERS_TOO or not mask[row] or hit.confidence < least:
                    break
                chain.insert(0, Hit(row, hit.confidence, (LATEST,)))
            found += chain
        return each_once(found)

    def earlier_first(self, hits: list[Hit], mask: Mask, least: float) -> list[Hit]:
        """For "Where did I live before?": what is outdated, ahead of what holds."""
        outdated = []
        for hit in filter(_is_worth_checking, hits):
            # That it did change bears the question out.
            sure, why = 1 - (1 - hit.confidence) * _DOUBT_LEFT, ("it held before a change",)
            if later := self.newer(hit.row):
                outdated.append(Hit(hit.row, sure, (*hit.why, *why), later[0]))
            elif (older := self._other(hit.row, later=False)) and mask[older[0]]:
                outdated.append(Hit(older[0], sure, why, hit.row))
        found = each_once(sorted(outdated + hits, key=lambda one: -one.confidence))
        return [hit for hit in found if hit.confidence >= least]

    def marked(self, hits: list[Hit]) -> list[Hit]:
        later = (self.newer(hit.row) if hit.by_words else None for hit in hits)
        return [replace(h, outdated_by=new and new[0]) for h, new in zip(hits, later, strict=True)]

    def newer(self, row: int) -> tuple[int, Change] | None:
        return self._other(row, later=True)

    def _other(self, row: int, *, later: bool) -> tuple[int, Change] | None:
        index, facts = self.index, self.index.facts
        unreadable = self.models.reranker is None or (self.query and self.query.foreign)
        if unreadable or not index.said[row] or facts["speaker"][row] == THE_AGENT:
            return None
        gaps = facts["at"] - facts["at"][row]
        ties = np.flatnonzero(gaps == 0)
        gaps[ties] = ties - row
        fits = (gaps > 0 if later else gaps < 0) & (facts["speaker"] == facts["speaker"][row])
        if self.query and row in self.query.shown:  # "It is ten" may be of another thing in view
            others = (index.trait("shows") > 0) & ~index.among([*self.query.shown])
            fits &= ~others
        if not (fits := fits & ~facts["only_asks"]).any():
            return None
        text, vector = self._part(row, self.query.sentence if self.query else None)
        support, promise = self._support(row, vector, later), self._promise(text, vector)
        if later:
            promise += 0.06 * index.trait("changes").clip(-4, 3)
        past = (
            self.query and not self.query.question.earlier and _PAST.search(self.query.as_speaker)
        )
        best, found = _SURE + _OF_THE_PAST * bool(past), None
        for other in ranking.best_rows(np.where(fits, promise - _PROMISING, 0), _CANDIDATES):
            pair = text, self._part(other, vector)[0]
            own, theirs = (set(stems(part)) for part in pair)
            denies = bool(_DENIAL.search(pair[0])) != bool(_DENIAL.search(pair[1]))
            newer = other if later else row
            # A short reply is about its question, so that must name the subject.
            is_reply = index.said[newer] != index.scenes[newer].utterance
            is_news = (denies or own != theirs) and not (is_reply and own.isdisjoint(theirs))
            change = self._read(*(pair if later else pair[::-1])) if is_news else None
            if change and (score := change.outdates + support[other]) > best - _READERS_MOST:
                score += self._answers(pair[1]) if later else 0
                if score > best:
                    best, found = score, (int(other), change)
        return found

    def _answers(self, newer: str) -> float:
        """What the reader adds: a turn that changes the answer mostly gives the new one."""
        query = self.query
        if not query or not query.question.asks_openly or query.question.earlier:
            return 0.0
        answers = rereading.answers(self.models, query.as_speaker, query.text, newer)
        return 0.0 if answers is None else min(0.4 * (answers - _READERS_USUAL), _READERS_MOST)

    def _support(self, row: int, vector: Vector, later: bool) -> Vector:
        """What is added to the adapter's log odds, since it is quick to see a change in any news.

        The two turns should be alike, and the newer one should sound like a change and fit the
        question nearly as well.
        """
        index = self.index
        news = index.trait("changes").clip(-5, 1)
        support: Vector = 5 * index.cosines("utterances", vector).clip(max=0.5)
        support += 0.5 * (news if later else news[row])
        if later and self.query:
            asked = index.cosines("utterances", self.query.sentence)
            support += 3 * np.minimum(asked - asked[row] + 0.1, 0)
        return support

    def _promise(self, text: str, vector: Vector) -> Vector:
        """How likely each row is to be on the same subject. NaN where it has no words."""
        index = self.index
        asked = self.query.sentence if self.query else vector
        shared = index.utterance_words.shares(set(stems(text)))
        return index.cosines("utterances", vector, asked) + shared

    def _part(self, row: int, near: Vector | None) -> tuple[str, Vector]:
        vectors = self.index.passage_vectors(row, rereading.SENTENCE_SIZE)
        cosines = vectors @ (vectors[0] if near is None else near)
        return nearest_part(self.index.said[row] or "", cosines), vectors[cosines.argmax()]

    def _read(self, old: str, new: str) -> Change | None:
        about = self.query.as_speaker if self.query and not self.query.question.earlier else ""
        known = self.index.readings
        if (about, old, new) not in known:
            if len(known) > _MOST_READINGS:
                known.clear()
            known[about, old, new] = rereading.change(self.models, about, old, new)
        change: Change | None = known[about, old, new]
        return change


def _is_worth_checking(hit: Hit) -> bool:
    return hit.by_words and hit.confidence >= WORTH_CHECKING
