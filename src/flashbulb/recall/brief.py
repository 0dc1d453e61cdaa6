"""Choosing what a language model should know for one turn. `brief_text.py` words it."""

from dataclasses import dataclass, replace
from datetime import datetime, timedelta
from functools import partial

import numpy as np

from flashbulb.limits import QUESTION_READ
from flashbulb.recall import agenda, ranking, rereading, things, visits
from flashbulb.recall.brief_text import Entry, Section, background, written
from flashbulb.recall.changes import Changes
from flashbulb.recall.filters import Filters, telling_of
from flashbulb.recall.hit import Hit
from flashbulb.recall.index import GONE, THE_PERSON, Index
from flashbulb.recall.matching import as_read
from flashbulb.recall.passages import nearest_part
from flashbulb.recall.periods import Period
from flashbulb.recall.query import Query
from flashbulb.recall.question import Question, understand
from flashbulb.recall.ranking import Mask
from flashbulb.recall.search import BAR, Search
from flashbulb.recall.visits import Household
from flashbulb.records import CONVERSATION_GAP, Brief, Plan
from flashbulb.stems import stems
from flashbulb.text import last_question, words

# The confidence from which a scene is offered as a guess: with no clear answer, and beside one.
_PERHAPS, _PERHAPS_TOO, _CLEAR = 0.05, 0.1, 0.6
_MOST_HITS, _MOST_DIGESTED, _FEW = 5, 30, 3
_FACTS_READ, _BEARS_FROM = 10, 0.7
_SOON, _FOLLOWED_UP, _AHEAD = timedelta(days=7), timedelta(days=14), timedelta(days=366)
_OF_THEMSELVES = {"i", "my", "we", "our", "remember", "recall"}


def brief(
    search: Search, person: str, said: str | None, now: datetime, household: Household, tokens: int
) -> Brief:
    with search.index(person) as index:
        question = understand(said or "", now.astimezone(index.zone))
        turn = _Turn(search, index, household, said or "", question, now)
        entries = turn.answers()
        hits = tuple(entry.hit for entry in entries if entry.hit and entry.section != "perhaps")
        unanswered = bool(index.scenes) and turn.asks and not hits
        if index.scenes:
            sure = [entry for entry in entries if entry.section != "perhaps"]
            opening = turn.opening() if question.greeting or not said else []
            # In the order of their claim on the budget.
            entries = [*sure[:_FEW], *turn.standing(), *opening, *entries, *turn.coming()]
        entries = [entry for entry in entries if entry.scene.scene_type != GONE]
        hits = tuple(hit for hit in hits if hit.scene.scene_type != GONE)
        draft = entries, household.name_of(person), now.astimezone(index.zone), tokens
        whole = written(*draft, unanswered=unanswered)
        return replace(whole, hits=hits, background=partial(background, *draft))


def plans(search: Search, person: str, now: datetime, household: Household) -> list[Plan]:
    with search.index(person) as index:
        turn = _Turn(search, index, household, "", understand("", now), now)
        entries = turn.coming(_AHEAD, _MOST_DIGESTED) if index.scenes else []
    found = [
        Plan(e.scene, e.about.start, e.about.end) for e in entries if e.about and e.scene.utterance
    ]
    return sorted(found, key=lambda plan: (plan.end, plan.start))


@dataclass
class _Turn:
    search: Search
    index: Index
    household: Household
    said: str
    question: Question
    now: datetime

    @property
    def asks(self) -> bool:
        """Whether it is a question about their own life, or about what they have spoken of."""
        if self.question.is_empty or not self.question.topic:
            return not self.question.is_empty
        asked = last_question(self.said[:QUESTION_READ]) or ""
        named = stems(" ".join(word for word in asked.split()[1:] if word[0].isupper()))
        known = any(map(self.index.has_heard, named + stems(" ".join(things.named(asked)[:1]))))
        return known or not _OF_THEMSELVES.isdisjoint(words(asked))

    def answers(self) -> list[Entry]:
        search, index, question = self.search, self.index, self.question
        seen = search.visits(index, question, self.now, self.household)
        seen = seen[: 1 if question.visit == "seen" and not question.period else _MOST_DIGESTED]
        digest = not (question.topic or question.order or question.visit)
        # This very turn may be stored already, and is no memory.
        filters = Filters(leave_out=frozenset(np.flatnonzero(self._is_this_turn()).tolist()))
        limit, least = _MOST_DIGESTED if digest else _MOST_HITS, _PERHAPS if self.asks else BAR
        hits = search.hits(index, self.said, question, self.now, filters, limit, least)
        if not digest:
            least = _PERHAPS_TOO if any(hit.confidence >= _CLEAR for hit in hits) else least
            guesses = [hit for hit in hits if least <= hit.confidence < BAR][:_FEW]
            hits = [hit for hit in hits if hit.confidence >= BAR or hit in guesses]
        section: Section = "coming" if question.ahead else "digest"
        return [Entry("recalled", one.scene, hit=one) for one in seen] + [
            self._entry(section if digest else "recalled" if h.confidence >= BAR else "perhaps", h)
            for h in hits
        ]

    def standing(self) -> list[Entry]:
        """Facts and preferences that bear on the words. With none, the plainest such facts."""
        index, models = self.index, self.search.models
        stands = index.trait("stands").clip(-4, 4)
        if not self.said:
            rows = ranking.best_rows(np.where(self._theirs(), stands, 0), _FEW).tolist()
            return self._current("standing", rows)
        if not self.question.topic or models.reranker is None:
            return []
        query = Query.of(self.said, self.question, index, models, pictures=False)
        if query.foreign:
            return []
        alike = index.cosines("utterances", query.sentence)
        promise = alike + 0.03 * stands + 0.1
        found = {}
        for row in ranking.best_rows(np.where(self._theirs(), promise, 0), _FACTS_READ).tolist():
            fit = rereading.fit(models, self.question.asked, as_read(index, query, row))
            # By itself, the adapter leans towards any fact that sounds like a need.
            if fit and (score := fit.bears + 6 * alike[row]) > _BEARS_FROM:
                found[row] = float(score)
        return self._current("standing", sorted(found, key=found.__getitem__, reverse=True)[:_FEW])

    def coming(self, within: timedelta = _SOON, most: int = 2 * _FEW) -> list[Entry]:
        soon = Period(self.now, self.now + within)
        rows = agenda.coming(self.index, self._theirs(), soon, self.now)[:most]
        return [entry for entry in self._current("coming", rows.tolist()) if not entry.outdated_by]

    def opening(self) -> list[Entry]:
        """When they last met, what they had planned for since then, and what they last told."""
        index, at = self.index, self.index.facts["at"]
        met = visits.meetings(index, self.household, None, self.now)[:1]
        before = self._theirs() & (at < self.now.timestamp() - CONVERSATION_GAP)
        if not before.any():
            return [Entry("met", one.scene) for one in met]
        last = np.flatnonzero(before)[at[before].argmax()]
        since = Period(max(index.scenes[last].at, self.now - _FOLLOWED_UP), self.now)
        over = index.among(index.told["row"][index.told["end"] <= self.now.timestamp()])
        planned = before & over & telling_of(index, since, planned=True)
        lately = before & index.among(index.sittings.of(last))
        lately &= (index.trait("tells") >= 0) & (at >= (self.now - _FOLLOWED_UP).timestamp())
        rows = agenda.most_telling(index, planned | lately, ahead_of_all=planned)[:_FEW]
        return [Entry("met", one.scene) for one in met] + self._current("follow", rows.tolist())

    def _theirs(self) -> Mask:
        facts = self.index.facts
        told = (facts["speaker"] == THE_PERSON) & (facts["told_length"] > 0)
        return np.asarray(told & ~self._is_this_turn())

    def _is_this_turn(self) -> Mask:
        recent = abs(self.index.facts["at"] - self.now.timestamp()) <= CONVERSATION_GAP
        for row in np.flatnonzero(recent).tolist():
            recent[row] = self.index.scenes[row].utterance == self.said
        return np.asarray(recent)

    def _current(self, section: Section, rows: list[int]) -> list[Entry]:
        hits = Changes(self.search.models, self.index).marked([Hit(row, 1.0) for row in rows])
        return [self._entry(section, hit) for hit in hits]

    def _entry(self, section: Section, hit: Hit) -> Entry:
        index, found = self.index, hit.recollection(self.index)
        entry = Entry(section, found.scene, outdated_by=found.outdated_by, hit=found)
        earlier = [scene for scene in found.context if scene.at <= found.scene.at]
        if (said := index.said[hit.row]) != found.scene.utterance and earlier:
            entry = replace(entry, answering=earlier[0])
        elif said and len(said) > 200:
            vector = self.search.models.sentence_encoder.encode([self.question.asked or said])
            asked = np.ravel(vector).astype(np.float32)
            part = nearest_part(said, index.passage_vectors(hit.row, asked.size) @ asked)
            entry = replace(entry, part=part)
        if section in ("coming", "follow", "standing"):  # these were chosen by their words
            entry = replace(entry, shows=False)
        if section in ("coming", "follow"):
            told = index.told[index.told["row"] == hit.row]
            told = told[
                told["end"] > (self.now if section == "coming" else found.scene.at).timestamp()
            ]
            if len(told):
                start, end = (datetime.fromtimestamp(t, index.zone) for t in min(told.tolist())[1:])
                entry = replace(entry, about=Period(start, end))
        return entry
