"""How often `recall` is right, beside other rules on the same data and vectors.

    python benchmarks/recall_quality.py DATA [--check | --write] [--cache FILE]

An answer is right when the first result is the right scene, or when the result is empty and there
is none. The weights were fitted on three of the five people, so the other two have a row of their
own. Each other rule gets the threshold that suits it best on all the data.

--check leaves out the other rules and the harder variants. The run fails if the two unseen people
fall below recall_baseline.json, which --write sets.
"""

import argparse
import json
import sys
import tempfile
from collections import defaultdict
from pathlib import Path
from statistics import mean

import numpy as np
from recall_baselines import best_guesses
from recall_cases import KINDS, NOW, cases, keep, open_cache, open_memory, questions, read_histories
from recall_fit import read, reread, total_odds
from talks import FITTED

from flashbulb import SelectiveMemory
from flashbulb.recall import ranking
from flashbulb.recall.search import BAR

BASELINE = Path(__file__).with_name("recall_baseline.json")
SLACK = 1.5  # points, for another processor's rounding

Outcome = tuple[str, bool]


def percentages(outcomes: list[Outcome]) -> dict[str, float]:
    groups = {kind: [right for own, right in outcomes if own == kind] for kind in KINDS}
    groups["never"] = groups["never_seen"] + groups["never_said"]
    groups["all"] = [right for _, right in outcomes]
    return {name: round(100 * mean(group), 1) for name, group in groups.items() if group}


def print_row(name: str, outcomes: list[Outcome]) -> None:
    shares = percentages(outcomes)
    cells = (f"{shares[kind]:11.1f}" if kind in shares else " " * 11 for kind in (*KINDS, "all"))
    print(f"{name:34}{''.join(cells)}")


def ask(
    memory: SelectiveMemory, history: dict, ids: dict[str, str]
) -> list[tuple[str, bool, float | None]]:
    answers = []
    for asked in questions(history):
        hits = memory.recall(history["person"], asked.text, limit=1, now=NOW)
        right = ids[hits[0].scene.id] in asked.answers if hits else not asked.answers
        answers.append((asked.kind, right, hits[0].confidence if hits else None))
    return answers


def print_baselines(
    memory: SelectiveMemory, histories: list[dict], ids: list[dict[str, str]]
) -> None:
    guesses = defaultdict(list)
    for history, own in zip(histories, ids, strict=True):
        for name, scene, score in best_guesses(memory, history, own):
            guesses[name].append((scene, score))
    asked = [question for history in histories for question in questions(history)]
    for name, own in guesses.items():
        tried = (
            [
                (q.kind, scene in q.answers if score >= bar else not q.answers)
                for q, (scene, score) in zip(asked, own, strict=True)
            ]
            for _, bar in own
        )
        print_row(name, max(tried, key=lambda outcomes: sum(right for _, right in outcomes)))


def print_variants(memory: SelectiveMemory, data: Path, ids: list[dict[str, str]]) -> None:
    """Of the people whom nothing was fitted on."""
    weights, variants = ranking.shipped_weights(), defaultdict(list)
    for number in range(FITTED, len(ids)):
        for case in cases(memory, data, number, ids[number]):
            name, own = case.variant, read(reread(case, weights), weights)
            if name == "as given":
                name, own = "no reranker", case
            odds = total_odds(own, weights)
            sure = ranking.confidence(odds, odds.max(), weights).max() >= BAR
            right = case.right[odds.argmax()] if sure else not case.right.any()
            variants[name].append((case.kind, bool(right)))
    for name, outcomes in variants.items():
        print_row(f"  {name}", outcomes)


def print_calibration(answers: list[tuple[str, bool, float | None]]) -> None:
    stated = np.array([(sure, right) for _, right, sure in answers if sure is not None])
    for low, high in ((0, 0.7), (0.7, 0.9), (0.9, 1.01)):
        part = stated[(low <= stated[:, 0]) & (stated[:, 0] < high)]
        print(
            f"{len(part):4} results with a mean confidence of {part[:, 0].mean():.0%} "
            f"were {part[:, 1].mean():.0%} right"
        )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--check", action="store_true")
    parser.add_argument("--write", action="store_true")
    parser.add_argument("--cache", help="a file of your own, to keep the models' answers in")
    arguments = parser.parse_args()
    histories, photos = read_histories(arguments.data), arguments.data / "recall/photos"
    with (
        tempfile.TemporaryDirectory() as store,
        open_cache(arguments.cache) as cache,
        open_memory(Path(store), cache) as memory,
    ):
        ids = [
            keep(memory, h["person"], h["scenes"], lambda s: photos / s["photo"]) for h in histories
        ]
        print(f"{'% right':34}" + "".join(f"{kind:>11}" for kind in (*KINDS, "all")))
        if not arguments.check:
            print_baselines(memory, histories, ids)
        answers = [ask(memory, h, own) for h, own in zip(histories, ids, strict=True)]
        unseen = [answer for own in answers[FITTED:] for answer in own]
        print_row("flashbulb, all five people", [a[:2] for own in answers for a in own])
        print_row("flashbulb, the two unseen", [answer[:2] for answer in unseen])
        if not arguments.check:
            print_variants(memory, arguments.data, ids)
        print_calibration(unseen)
    shares = percentages([answer[:2] for answer in unseen])
    if arguments.write:
        BASELINE.write_text(json.dumps({name: shares[name] for name in ("all", "never")}) + "\n")
    baseline = json.loads(BASELINE.read_bytes())
    if fallen := [name for name, least in baseline.items() if shares[name] < least - SLACK]:
        sys.exit(f"Below the baseline of {baseline}: {', '.join(fallen)}.")


if __name__ == "__main__":
    main()
