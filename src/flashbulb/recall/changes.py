"""What is true now: finding the later turn that outdates an earlier one.

It is worked out when a scene is recalled, and never stored. So erasing the later scene makes the
earlier one current again, with nothing to repair.
"""

from dataclasses import dataclass, replace

import numpy as np

from flashbulb.models.choice import Models
from flashbulb.recall import ranking, rereading
from flashbulb.recall.hit import Hit
from flashbulb.recall.index import THE_AGENT, Index
from flashbulb.recall.passages import nearest_part
from flashbulb.recall.query import Query
from flashbulb.recall.ranking import Mask
from flashbulb.recall.rereading import Change
from flashbulb.records import Vector
from flashbulb.stems import stems

LATEST = "it is the latest on this"

_CANDIDATES, _PROMISING = 5, 0.5
_SURE = 0.5  # log odds; to call a true thing outdated is the worse mistake
_MOST_STEPS, _MOST_READINGS = 4, 5000
_WORTH_CHECKING = 0.1  # a hit's confidence


@dataclass
class Changes:
    models: Models
    index: Index
    query: Query | None = None
    """What was asked, if anything. It shows which part of a turn matters."""

    def current_first(self, hits: list[Hit], mask: Mask, least: float) -> list[Hit]:
        """Each hit comes after what outdates it, where that answers too and `mask` allows it."""
        found: dict[int, Hit] = {}
        for hit in hits:
            chain = [hit]
            while hit.confidence >= _WORTH_CHECKING and len(chain) <= _MOST_STEPS:
                if (later := self.newer(chain[0].row)) is None:
                    break
                row, change = later
                chain[0] = replace(chain[0], outdated_by=row)
                if change.instead < 0 or not mask[row] or hit.confidence < least:
                    break
                chain.insert(0, Hit(row, hit.confidence, (LATEST,)))
            for one in chain:
                found.setdefault(one.row, one)
        return list(found.values())

    def earlier_first(self, hits: list[Hit], mask: Mask) -> list[Hit]:
        """For "Where did I live before?": what is outdated, ahead of what holds."""
        found: dict[int, Hit] = {}
        for hit in hits:
            if hit.confidence >= _WORTH_CHECKING:
                if later := self.newer(hit.row):
                    hit = replace(hit, outdated_by=later[0])
                elif (older := self._other(hit.row, later=False)) and mask[older[0]]:
                    why = ("it held before a change",)
                    found.setdefault(older[0], Hit(older[0], hit.confidence, why, hit.row))
            found.setdefault(hit.row, hit)
        return list(found.values())

    def marked(self, hits: list[Hit]) -> list[Hit]:
        return [replace(hit, outdated_by=(self.newer(hit.row) or [None])[0]) for hit in hits]

    def newer(self, row: int) -> tuple[int, Change] | None:
        return self._other(row, later=True)

    def _other(self, row: int, *, later: bool) -> tuple[int, Change] | None:
        index, facts = self.index, self.index.facts
        unreadable = self.models.reranker is None or (self.query and self.query.foreign)
        if unreadable or not index.said[row] or facts["speaker"][row] == THE_AGENT:
            return None
        gaps = facts["at"] - facts["at"][row]
        gaps[gaps == 0] = (np.arange(len(gaps)) - row)[gaps == 0]
        fits = (gaps > 0 if later else gaps < 0) & (facts["speaker"] == facts["speaker"][row])
        if not (fits := fits & ~facts["only_asks"]).any():
            return None
        text, vector = self._part(row, self.query.sentence if self.query else None)
        promise = self._promise(text, vector) + (0.06 * index.trait("changes").clip(-4, 3) * later)
        found = {}
        for other in ranking.best_rows(np.where(fits, promise - _PROMISING, 0), _CANDIDATES):
            pair = text, self._part(other, vector)[0]
            change = self._read(*(pair if later else pair[::-1]))
            if change and change.outdates >= _SURE and stems(pair[0]) != stems(pair[1]):
                found[int(other)] = change
        return max(found.items(), key=lambda one: one[1].outdates, default=None)

    def _promise(self, text: str, vector: Vector) -> Vector:
        """How likely each row is to be on the same subject. NaN where it has no words."""
        index = self.index
        alike = index.cosines("utterances", vector)
        asked = index.cosines("utterances", self.query.sentence) if self.query else alike
        return alike + asked + index.utterance_words.shares(set(stems(text)), len(alike))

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
