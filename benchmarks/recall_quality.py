"""How often `recall` is right, beside other rules on the same data and vectors.

    python benchmarks/recall_quality.py DATA [--check | --write] [--cache FILE]

An answer is right when the first result is the right scene, or when the result is empty and there
is none. Each person is asked through `recall`, with weights fitted on the other four. Each other
rule gets the threshold that suits it best on all the data.

--check only asks with the shipped weights, and fails if they fall below recall_baseline.json.
--write also fits on everyone, and writes the shipped weights and that baseline.
"""

import argparse
import json
import shelve
import sys
import tempfile
from collections import defaultdict
from contextlib import nullcontext
from pathlib import Path
from statistics import mean

import numpy as np
from recall_baselines import best_guesses
from recall_cases import KINDS, NOW, cases, keep, open_memory, questions, read_histories
from recall_fit import fit, total_odds

from flashbulb import SelectiveMemory
from flashbulb.recall import ranking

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


def cross_validate(
    memory: SelectiveMemory, data: Path, ids: list[dict[str, str]], write: bool
) -> bool:
    histories, answers, variants = read_histories(data), [], defaultdict(list)
    every = [case for number, own in enumerate(ids) for case in cases(memory, data, number, own)]
    reranker = memory._parts.models.reranker
    for history, own in zip(histories, ids, strict=True):
        memory._parts.search.weights = weights = fit(
            [c for c in every if c.person != history["person"]]
        )
        answers += ask(memory, history, own)
        memory._parts.models.reranker = None
        variants["no reranker"] += [answer[:2] for answer in ask(memory, history, own)]
        memory._parts.models.reranker = reranker
        for case in every:
            if case.person == history["person"] and case.variant != "as given":
                odds = total_odds(case, weights)
                right = case.right[odds.argmax()] if odds.max() >= 1 else not case.right.any()
                variants[case.variant].append((case.kind, bool(right)))
    print_row("flashbulb, cross-validated", [answer[:2] for answer in answers])
    for name, outcomes in variants.items():
        print_row(f"  {name}", outcomes)
    stated = np.array([(sure, right) for _, right, sure in answers if sure is not None])
    for low, high in ((0, 0.6), (0.6, 0.8), (0.8, 0.9), (0.9, 1.01)):
        part = stated[(low <= stated[:, 0]) & (stated[:, 0] < high)]
        print(
            f"{len(part):4} results with a mean confidence of {part[:, 0].mean():.0%} "
            f"were {part[:, 1].mean():.0%} right"
        )
    memory._parts.search.weights = fit(every) if write else ranking.shipped_weights()
    shares = percentages([answer[:2] for answer in answers])
    return shares["all"] >= 80 and shares["never"] >= 85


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
        shelve.open(arguments.cache) if arguments.cache else nullcontext({}) as cache,
        open_memory(Path(store), cache) as memory,
    ):
        ids = [
            keep(memory, h["person"], h["scenes"], lambda s: photos / s["photo"]) for h in histories
        ]
        print(f"{'% right':34}" + "".join(f"{kind:>11}" for kind in (*KINDS, "all")))
        met = True
        if not arguments.check:
            print_baselines(memory, histories, ids)
            met = cross_validate(memory, arguments.data, ids, arguments.write)
        outcomes = [
            a[:2] for h, own in zip(histories, ids, strict=True) for a in ask(memory, h, own)
        ]
        print_row("shipped weights, fitted on this data", outcomes)
    shares = percentages(outcomes)
    if arguments.write:
        ranking.WEIGHTS_FILE.write_text(json.dumps(memory._parts.search.weights, indent=2) + "\n")
        BASELINE.write_text(json.dumps({name: shares[name] for name in ("all", "never")}) + "\n")
    baseline = json.loads(BASELINE.read_bytes())
    if fallen := [name for name, least in baseline.items() if shares[name] < least - SLACK]:
        sys.exit(f"Below the baseline of {baseline}: {', '.join(fallen)}.")
    sys.exit(0 if met else "The targets are 80% in all, and 85% of what never happened.")


if __name__ == "__main__":
    main()
