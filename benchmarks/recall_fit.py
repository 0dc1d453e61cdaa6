"""Fit the ranker's weights, and write them into the package.

    python benchmarks/recall_fit.py DATA [--cache FILE]

A question's answer is one of its scenes, in proportion to their odds, or nothing, with odds of 1.
The weights make the true answers as likely as possible under that rule. They are fitted on three of
the five conversations and people of the data, on half of its cluttered pictures, and on
`histories/fit-*`. The rest is for reporting.
"""

import argparse
import json
import tempfile
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
import recall_cases
import talks
import thing_cases
from recall_cases import Asked, Case, case_of, keep, open_cache, open_memory, read_histories
from scipy.optimize import minimize

from flashbulb import SelectiveMemory
from flashbulb.recall import ranking
from flashbulb.recall.matching import SHORTLIST
from flashbulb.recall.question import understand

_PENALTY, _FALSE_SIGHTING = 0.5, 1.5
# Evidence for a scene can never count against it, whatever the data happens to say.
_FOR = ("cosine", "contrast", "caption", "words", "relevance", "tells", "dated")
_AGAINST = ("name_unknown", "untimely", "away", "other_speaker")


def every_case(memory: SelectiveMemory, data: Path) -> Iterator[Case]:
    for number, history in enumerate(read_histories(data)[: talks.FITTED]):
        photos = data / "recall/photos"
        ids = keep(memory, history["person"], history["scenes"], lambda s, p=photos: p / s["photo"])
        yield from recall_cases.cases(memory, data, number, ids)
    for talk in (talk for talk in talks.lives() if talk.fitted):
        names = talk.keep(memory)
        for q in talk.questions:
            if q.kind not in ("bears", "idle", "before") and understand(q.text, q.at).topic:
                # A stale turn is found too, and is then put after the one that outdates it.
                asked = Asked(q.kind, q.text, q.answers | q.stale)
                yield replace(
                    case_of(memory, talk.name, names, asked, q.at, "lives"), importance=1.5
                )
    for talk in (talk for talk in talks.locomo(data) + talks.chats() if talk.fitted):
        names = talk.keep(memory)
        for q in (q for q in talk.questions if q.answers and understand(q.text, q.at).topic):
            case = case_of(memory, talk.name, names, Asked(q.kind, q.text, q.answers), q.at, "talk")
            for row in np.flatnonzero(case.right):  # each is to be found, and not just one
                alone = ~case.right | (np.arange(len(case.right)) == row)
                evidence = replace(case.evidence, said=case.evidence.said & alone)
                yield replace(
                    case, evidence=evidence, importance=1 / case.right.sum(), answerable=True
                )


def fit(cases: Sequence[Case]) -> dict[str, dict[str, float]]:
    """First as for those who go without the reranker, since those weights make its shortlist."""
    plain = _fit_channels(cases, {})
    cases = [reread(case, plain) for case in cases]
    weights = plain | _fit_channels(cases, plain)
    cases = [read(case, weights) for case in cases]
    weights["reader"] = _fit_reader(cases, weights)
    weights["confidence"] = _fit_confidence([c for c in cases if not c.answerable], weights)
    return {part: {name: round(w, 3) for name, w in own.items()} for part, own in weights.items()}


def reread(case: Case, weights: ranking.Weights) -> Case:
    rows = ranking.best_rows(ranking.odds(case.evidence, weights)["utterance"], SHORTLIST)
    relevance = np.full((len(case.right), 2), np.nan, np.float32)
    relevance[rows] = case.reread(rows)
    return replace(case, evidence=replace(case.evidence, relevance=relevance))


def read(case: Case, weights: ranking.Weights) -> Case:
    """After `reread`."""
    rows = ranking.worth_reading(ranking.odds(case.evidence, weights)["reranked"], 1)
    answers = np.full(len(case.right), np.nan, np.float32)
    answers[rows] = case.read(rows)
    return replace(case, evidence=replace(case.evidence, answers=answers))


def total_odds(case: Case, weights: ranking.Weights) -> np.ndarray:
    return np.sum(list(ranking.odds(case.evidence, weights).values()), axis=0)


def _fit_channels(cases: Sequence[Case], fixed: ranking.Weights) -> dict[str, dict[str, float]]:
    names = [(c, name) for c, (own, _) in ranking.terms(cases[0].evidence).items() for name in own]
    blocks, owners, rights = [], [], []
    for number, case in enumerate(cases):
        for channel, (own, present) in ranking.terms(case.evidence).items():
            block = np.zeros((int(present.sum()), len(names)), np.float32)
            for name, value in own.items():
                block[:, names.index((channel, name))] = np.broadcast_to(value, present.shape)[
                    present
                ]
            blocks.append(block)
            owners.append(np.full(len(block), number))
            rights.append(case.right[present])
    values, owner, right = map(np.concatenate, (blocks, owners, rights))
    scale = np.array(
        [(column[column != 0].std() if column.any() else 0) or 1 for column in values.T]
    )
    values /= scale
    importance = np.array([case.importance for case in cases])
    unanswered = np.array([not case.right.any() for case in cases])
    silence = np.array([1e-30 if case.answerable else 1 for case in cases])

    def loss(w: np.ndarray) -> tuple[float, np.ndarray]:
        odds = np.exp((values @ w.astype(np.float32)).clip(-60, 30), dtype=float)
        every = silence + np.bincount(owner, odds, len(cases))
        # A little is added for the answers that nothing could find, lest they rule the fit.
        true = unanswered + np.bincount(owner, odds * right, len(cases)) + 0.001 * every
        pull = importance[owner] * odds * (1 / every[owner] - (right + 0.001) / true[owner])
        cost = importance @ np.log(every / true) + penalty @ w**2
        return cost, pull.astype(np.float32) @ values + 2 * penalty * w

    penalty = np.array([0.01 if name == "bias" else _PENALTY for _, name in names])
    bounds = [
        (fixed[c][name] * size,) * 2
        if c in fixed
        else (0 if name.endswith(_FOR) else None, 0 if name in _AGAINST else None)
        for (c, name), size in zip(names, scale, strict=True)
    ]
    start = np.array([{"bias": -8.0, "cosine": 1.0}.get(name, 0.0) for _, name in names])
    options = {"maxiter": 300}
    best = minimize(loss, start, jac=True, bounds=bounds, method="L-BFGS-B", options=options).x
    weights: dict[str, dict[str, float]] = {}
    for (channel, name), value in zip(names, best / scale, strict=True):
        weights.setdefault(channel, {})[name] = float(value)
    return weights


def _fit_reader(cases: Sequence[Case], weights: ranking.Weights) -> dict[str, float]:
    """It changes the odds of the turns that it read, while all else stays."""
    parts = []
    for case in (case for case in cases if not np.isnan(case.evidence.answers).all()):
        answers, right = case.evidence.answers, case.right
        channels = ranking.odds(replace(case.evidence, answers=None), weights)
        own, was_read = channels["reranked"], ~np.isnan(answers)
        rest = np.sum(list(channels.values()), axis=0, dtype=float) - own * was_read
        values = np.stack([np.ones(was_read.sum()), np.log(own[was_read]), answers[was_read]], 1)
        fixed = rest.sum() + (not case.answerable), rest @ right + (not right.any())
        parts.append((values, right[was_read], *fixed, case.importance))

    def loss(w: np.ndarray) -> float:
        cost = 0.0
        for values, right, every, true, importance in parts:
            odds = np.exp(values @ w)
            cost -= importance * np.log((true + odds @ right) / (every + odds.sum()) + 0.001)
        return cost

    return dict(zip(("bias", "odds", "answers"), minimize(loss, [0, 1, 0]).x.tolist(), strict=True))


def _fit_confidence(cases: Sequence[Case], weights: ranking.Weights) -> dict[str, float]:
    rows = []
    for case in cases:
        importance, odds = case.importance, total_odds(case, weights)
        for row in ranking.best_rows(np.where(odds > 0.02, odds, 0), 3):
            rows.append(
                (1, np.log(odds[row]), np.log(odds[row] / odds.max()), case.right[row], importance)
            )
    table = np.array(rows, float)

    def loss(w: np.ndarray) -> float:
        logits = table[:, :3] @ w
        return table[:, 4] @ (np.logaddexp(0, logits) - table[:, 3] * logits)

    return dict(zip(("bias", "odds", "gap"), minimize(loss, np.zeros(3)).x.tolist(), strict=True))


def fit_regions(spots: Sequence[tuple[dict[str, float], bool]]) -> dict[str, float]:
    values = np.array([[*own.values()] for own, _ in spots])
    right, scale = np.array([is_it for _, is_it in spots]), np.append(1, values[:, 1:].std(axis=0))
    # To send someone after a thing that was never there is the worse mistake.
    importance = np.where(right, 1, _FALSE_SIGHTING)

    def loss(w: np.ndarray) -> float:
        logits = values / scale @ w
        return importance @ (np.logaddexp(0, logits) - right * logits) + _PENALTY * w[1:] @ w[1:]

    best = minimize(loss, np.zeros(len(scale))).x / scale
    return dict(zip(spots[0][0], best.round(3).tolist(), strict=True))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--cache", help="a file of your own, to keep the models' answers in")
    given = parser.parse_args()
    with (
        tempfile.TemporaryDirectory() as store,
        open_cache(given.cache) as cache,
        open_memory(Path(store), cache) as memory,
    ):
        weights = fit(list(every_case(memory, given.data)))
        weights["regions"] = fit_regions(list(thing_cases.spots(memory, given.data)))
    ranking.WEIGHTS_FILE.write_text(json.dumps(weights, indent=2) + "\n")


if __name__ == "__main__":
    main()
