"""The figures of a comparison, and its tidy tables."""

from collections.abc import Iterator, Sequence
from typing import Any

from flashbulb.privacy.archive.tables import as_csv
from flashbulb.study.probing import best_threshold, is_right
from flashbulb.study.scoring import Estimate, estimate
from flashbulb.study.trial import AS_RUN, EQUAL, STORAGES, Trial

MEASURES = {
    "moments": "Moments stored",
    "pictures": "Pictures stored",
    "marks": "Marked moments kept",
    "probes": "Probes answered rightly",
}
SHARES = "marks", "probes"
COLUMNS = {
    "decisions": (
        *("policy", "participant", "session", "offset", "end", "file", "input_row", "kind"),
        *("speaker", "words", "label", "intensity", "score", "threshold", "kept"),
        *("kept_at_equal_storage", "picture", "marked", "by_policy", "reason"),
    ),
    "probes": (
        *("policy", "participant", "storage", "session", "question", "has_answer", "right"),
        *("score", "recalled_session", "recalled_offset", "recalled"),
    ),
    "scores": ("policy", "participant", "storage", "measure", "value"),
    "summary": (
        *("policy", "storage", "measure", "participants", "mean", "low", "high"),
        *("difference", "difference_low", "difference_high"),
    ),
}

_Key = tuple[str, str, str]
"""A policy, a storage and a measure."""


class Results:
    def __init__(self, trials: Sequence[Trial]) -> None:
        self.trials, self.policies = trials, list(trials[0].outcomes)
        self.thresholds = {
            (policy, storage): best_threshold(
                [a for trial in trials for a in trial.outcomes[policy].answers.get(storage, ())]
            )
            for policy in self.policies
            for storage in STORAGES
            if trials[0].outcomes[policy].recalls_as_nadine
        }
        self.scores: dict[_Key, dict[str, float]] = {}
        for trial in trials:
            for key, value in self._scores(trial):
                self.scores.setdefault(key, {})[trial.participant] = value
        self.measures = [m for m in MEASURES if any(key[2] == m for key in self.scores)]

    def estimate(self, policy: str, storage: str, measure: str) -> Estimate:
        values = list(self.scores[policy, storage, measure].values())
        return estimate(values, 0, 1) if measure in SHARES else estimate(values)

    def difference(self, policy: str, storage: str, measure: str) -> Estimate | None:
        """From the first policy, within each participant."""
        if policy == self.policies[0]:
            return None
        own, first = (self.scores[one, storage, measure] for one in (policy, self.policies[0]))
        bound = 1 if measure in SHARES else float("inf")
        return estimate([own[person] - first[person] for person in own], -bound, bound)

    def summary(self) -> list[dict[str, Any]]:
        rows = []
        for policy, storage, measure in self.scores:
            other = self.difference(policy, storage, measure) or (None, None, None)
            own = self.estimate(policy, storage, measure)
            values = policy, storage, measure, own.participants, *own[:3], *other[:3]
            rows.append(dict(zip(COLUMNS["summary"], map(_rounded, values), strict=True)))
        return rows

    def tables(self) -> dict[str, bytes]:
        scores = [
            dict(zip(COLUMNS["scores"], (policy, who, *what, _rounded(value)), strict=True))
            for (policy, *what), values in self.scores.items()
            for who, value in values.items()
        ]
        rows = {"decisions": self._decisions(), "probes": self._probes()}
        rows |= {"scores": iter(scores), "summary": iter(self.summary())}
        return {name: as_csv(COLUMNS[name], own) for name, own in rows.items()}

    def _scores(self, trial: Trial) -> Iterator[tuple[_Key, float]]:
        for policy, outcome in trial.outcomes.items():
            for storage, count in (AS_RUN, outcome.stored), (EQUAL, trial.storage):
                yield (policy, storage, "moments"), min(count, len(outcome.ranking))
                if storage == AS_RUN:
                    yield (policy, storage, "pictures"), sum(row.picture for row in outcome.rows)
                if outcome.marks:
                    yield (policy, storage, "marks"), outcome.marks_kept(count)
                if answers := outcome.answers.get(storage):
                    bar = self.thresholds.get((policy, storage), 0)
                    right = sum(is_right(answer, bar) for answer in answers)
                    yield (policy, storage, "probes"), right / len(answers)

    def _decisions(self) -> Iterator[dict[str, Any]]:
        for policy in self.policies:
            for trial in self.trials:
                outcome = trial.outcomes[policy]
                chosen = set(outcome.ranking[: trial.storage])
                marked = {number for rows in outcome.marks for number in rows}
                for number, row in enumerate(outcome.rows):
                    yield vars(row) | {
                        "policy": policy,
                        "participant": trial.participant,
                        "speaker": row.speaker or ("participant" if row.kind == "words" else None),
                        "kept_at_equal_storage": None if row.speaker else number in chosen,
                        "marked": number in marked if outcome.marks else None,
                    }

    def _probes(self) -> Iterator[dict[str, Any]]:
        for policy in self.policies:
            for trial in self.trials:
                for storage, answers in trial.outcomes[policy].answers.items():
                    bar = self.thresholds.get((policy, storage), 0)
                    known = {"policy": policy, "participant": trial.participant, "storage": storage}
                    yield from (
                        vars(one) | known | {"right": is_right(one, bar)} for one in answers
                    )


def _rounded(value: object) -> object:
    return round(value, 4) if isinstance(value, float) else value


def shown(figure: Estimate, measure: str, *, signed: bool = False) -> str:
    """Such as `54% (41 to 67)`."""
    scale, digits = (100, 0) if measure in SHARES else (1, 1)
    middle, *ends = (
        f"{round(scale * v, digits) + 0:{'+' * signed}.{digits}f}"
        for v in figure[:3]
        if v is not None
    )
    unit = "%" * (measure in SHARES and not signed)
    return middle + unit + (f" ({ends[0]} to {ends[1]})" if len({*ends}) > 1 else "")
