"""Finding the scenes that fit a question's subject, or a photo."""

from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from flashbulb.models.base import unit
from flashbulb.models.choice import Models
from flashbulb.recall import ranking, rereading, sightings, spotting, subjects
from flashbulb.recall.evidence import gather
from flashbulb.recall.filters import Filters, allowed, felt
from flashbulb.recall.hit import Hit
from flashbulb.recall.index import THE_AGENT, Index, code
from flashbulb.recall.passages import nearest_part
from flashbulb.recall.query import Query
from flashbulb.recall.question import Question
from flashbulb.recall.ranking import Evidence, Mask, Weights
from flashbulb.recall.reasons import reasons
from flashbulb.recall.scales import Scales
from flashbulb.recall.spotting import LOOKS, Odds, Spot, Spotter
from flashbulb.records import CHANGE, Pixels, Vector
from flashbulb.stems import stems
from flashbulb.text import last_question, words

SHORTLIST, _LONGEST_SHORTLIST = 12, 50
_UNLIKELY = 0.1  # of the odds: for a first meeting, another feeling, and another's words
_UNTIMELY = 0.1  # of the confidence: it may be told of then, but nothing says so
_SAME_THING = 0.1  # of the best odds: from here up, a scene counts as a time that it happened
_APT_CAPTION = 0.3  # its cosine
_ONLY_AS_A_WHOLE = 0.4  # of a picture's odds, since the thing would mostly be found in a region too
_TAKEN_FOR_GRANTED = 3  # of the odds: whoever asks where a thing is has had it
_NOT_REREAD = 1e-6  # of the odds, so that such a scene only fills a long list


@dataclass
class Matcher:
    models: Models
    scales: Scales
    weights: Weights

    def by_words(
        self, index: Index, query: Query, filters: Filters, now: float, limit: int, least: float
    ) -> list[Hit]:
        """Best first, or in order of time where that was asked for."""
        question = query.question
        evidence = gather(index, query, filters, self.scales, now)
        prior = _prior(index, query, filters)
        channels = self._channels(index, query, evidence, prior, limit)
        things = self._things(index, query, evidence.seen, limit)
        channels["regions"] = spotting.by_row(things, len(prior))
        channels["picture"] *= _ONLY_AS_A_WHOLE if things else 1
        spots = spotting.best_of_each_row(things)
        odds = np.sum(list(channels.values()), axis=0) * prior
        if numbers := set(filter(str.isdigit, query.names)):  # room 21 is not room 12
            for row in np.flatnonzero(odds > _UNLIKELY).tolist():
                own = set(filter(str.isdigit, stems(index.said[row])))
                odds[row] = _UNLIKELY if own and not own & numbers else odds[row]
        meetings = index.facts["meeting"]
        if not filters.scene_type and (odds[~meetings] >= 1).any():
            odds[meetings] = 0  # it shows the same view as the moments after it
        best = float(odds[evidence.timely].max(initial=0))
        sure = ranking.confidence(odds, odds if question.order else best, self.weights)
        sure[~evidence.timely] *= _UNTIMELY
        if question.whereabouts and things:
            seen = np.array(_TAKEN_FOR_GRANTED * max(things.values()))
            if (in_view := float(ranking.confidence(seen, seen, self.weights))) >= max(least, 0.1):
                views = sightings.views(Spotter(index, self.models), things, in_view, evidence.seen)
                told = channels.get("reranked", channels["utterance"]) * prior * evidence.timely
                sure = ranking.confidence(told, told.max(), self.weights)
                rows = ranking.best_rows(told * (sure >= least), limit)
                hits = (_hit(index, query, r, float(sure[r]), channels) for r in rows.tolist())
                return [*views, *hits]
        odds[sure < least] = 0
        if question.order:
            rows = np.flatnonzero((odds > 0) & (odds >= _SAME_THING * best))
            rows = in_time(index, rows, newest_first=question.order == "last")[:limit]
        else:
            rows = ranking.best_rows(odds, limit)
        return [
            _hit(index, query, row, float(sure[row]), channels, spots.get(row))
            for row in rows.tolist()
        ]

    def by_photo(
        self, index: Index, photo: Pixels, filters: Filters, limit: int, least: float
    ) -> list[Hit]:
        vector = unit(self.models.embedder.embed_image(photo))
        mask = allowed(index, filters, Question())
        whole = ranking.photo_odds(index.cosines("pictures", vector))
        things = Spotter(index, self.models).by_photo(photo, vector, mask)
        part, spots = spotting.by_row(things, len(mask)), spotting.best_of_each_row(things)
        odds, hits = (whole + part) * mask, []
        for row in ranking.best_rows(odds, limit).tolist():
            hit = Hit(row, float(odds[row] / (1 + odds[row])), ("the picture is like the photo",))
            if part[row] > whole[row]:
                why = ("a part of the picture is like the photo",)
                hit = sightings.boxed(index, spots[row], replace(hit, why=why))
            hits.append(hit)
        return [hit for hit in hits if hit.confidence >= least]

    def _things(self, index: Index, query: Query, allowed: Mask, limit: int) -> Odds:
        if query.fits is None or query.picture is None:
            return {}
        spotter, question = Spotter(index, self.models), query.question
        latest = LOOKS if question.whereabouts or question.order == "last" else 0
        spots = spotter.likeliest(query.fits, allowed, min(max(LOOKS, limit), 3 * LOOKS), latest)
        return spotter.odds(
            spots, query.fits, query.picture, self.weights, lost=question.whereabouts
        )

    def _channels(
        self, index: Index, query: Query, evidence: Evidence, prior: Vector, limit: int
    ) -> dict[str, Vector]:
        """The odds by channel. Each slower model reads only the best of what the last one read."""
        channels = ranking.odds(evidence, self.weights)
        rows = self.shortlist(index, query, channels["utterance"] * prior, limit)
        if (reread := self.reread(index, query, evidence, rows)) is evidence:
            return channels
        rows = ranking.worth_reading(ranking.odds(reread, self.weights)["reranked"] * prior, limit)
        read = replace(reread, answers=self.read(index, query, rows))
        rest = channels["utterance"].clip(max=1) * _NOT_REREAD
        return ranking.odds(read, self.weights) | {"utterance": rest}

    def shortlist(self, index: Index, query: Query, odds: Vector, limit: int) -> NDArray[np.intp]:
        """The scenes whose words are worth the reranker's time."""
        rows = ranking.best_rows(odds, min(max(SHORTLIST, 2 * limit), _LONGEST_SHORTLIST))
        rows = np.union1d(rows, np.array([row for row in query.shown if odds[row]], np.intp))
        if order := query.question.order:  # the first of many times need not be among the best
            alike = np.flatnonzero((odds > 0) & (odds >= _SAME_THING * odds.max()))
            ends = in_time(index, alike, newest_first=order == "last")
            rows = np.union1d(rows, ends[: SHORTLIST // 2])
        return rows

    def reread(
        self, index: Index, query: Query, evidence: Evidence, rows: NDArray[np.intp]
    ) -> Evidence:
        """With the reranker's score for those rows; or the same, where there is none to ask."""
        if query.foreign or not len(rows):
            return evidence
        relevance = np.full((len(index), 2), np.nan, np.float32)
        for row in rows.tolist():
            # "This was a present" is about what the picture shows. Most captions tell of the room.
            captioned = evidence.caption[row] >= _APT_CAPTION or evidence.caption_words[row] > 0
            turn = as_read(index, query, row, captioned=captioned)
            if (
                scores := rereading.relevance(self.models, _asked(index, query, row), turn)
            ) is None:
                return evidence
            relevance[row] = scores
        return replace(evidence, relevance=relevance)

    def read(self, index: Index, query: Query, rows: NDArray[np.intp]) -> Vector:
        """The reader's log odds for those rows, where it can be asked. Else NaN."""
        answers = np.full(len(index), np.nan, np.float32)
        for row in rows.tolist() if query.question.asks_openly else ():
            asked, turn = _asked(index, query, row), as_read(index, query, row)
            answers[row] = rereading.answers(self.models, asked, query.text, turn)
        return answers


def _asked(index: Index, query: Query, row: int) -> str:
    own = index.facts["speaker"][row] == query.speaker
    return query.as_speaker if own else query.question.asked


def as_read(index: Index, query: Query, row: int, *, captioned: bool = False) -> str:
    """A turn as the reranker gets it, after the question that it answers."""
    scene, said = index.scenes[row], index.said[row] or ""
    text = nearest_part(said, index.passage_vectors(row, query.sentence.size) @ query.sentence)
    before = index.sittings.beside(-1)[row]
    if said == scene.utterance and before >= 0 and index.scenes[before].speaker != scene.speaker:
        text = f"{(last_question(index.scenes[before].utterance) or '')[-200:]} {text}".strip()
    if shown := query.shown.get(row):
        return shown.before(text)
    return f"{text} ({scene.description[:200]})" if captioned and scene.description else text


def in_time(index: Index, rows: NDArray[np.intp], *, newest_first: bool) -> NDArray[np.intp]:
    ordered = rows[np.argsort(index.facts["at"][rows], kind="stable")]
    return ordered[::-1] if newest_first else ordered


def _prior(index: Index, query: Query, filters: Filters) -> Vector:
    facts, question = index.facts, query.question
    prior = np.ones(len(index), np.float32)
    if question.feeling:
        prior[~felt(index, question.feeling) & (facts["feeling"] != 0)] *= _UNLIKELY
    if question.teller is None:  # the agent mostly echoes them, and may be wrong
        prior[facts["speaker"] == THE_AGENT] *= _UNLIKELY
    if query.speaker is None and {"i", "my"} & set(words(question.asked)):
        # A guest's "I live in Paris" is not about them.
        prior[(facts["speaker"] > THE_AGENT) & facts["own"]] *= _UNLIKELY
    prior[subjects.of_another(index, query)] *= _UNLIKELY
    if question.shown and question.thing:  # and not merely in view
        prior *= np.exp(0.5 * index.trait("shows").clip(-1, 1))
        prior[facts["kind"] == code(CHANGE)] *= _UNLIKELY
    if not filters.scene_type:
        prior[facts["meeting"]] *= _UNLIKELY
    return prior


def _hit(
    index: Index,
    query: Query,
    row: int,
    sure: float,
    odds: dict[str, Vector],
    spot: Spot | None = None,
) -> Hit:
    own = {channel: float(values[row]) for channel, values in odds.items()}
    by_words = max(own, key=own.__getitem__) in ("utterance", "reranked")
    hit = Hit(row, sure, reasons(index.scenes[row], query.question, own), by_words=by_words)
    if shown := query.shown.get(row):
        return replace(hit, why=(*hit.why, f"the picture shows it ({shown.name})"), box=shown.box)
    is_there = own["regions"] >= min(1, sum(own.values()) / 10)
    return sightings.boxed(index, spot, hit) if spot and is_there else hit
