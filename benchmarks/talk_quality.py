"""Recall and briefs with every turn of a conversation kept, on talks that nothing was fitted on.

    python benchmarks/talk_quality.py DATA [locomo chats lives cases] [--fitted] [--misses]

--fitted asks the talks that the weights were fitted on instead. Look at the misses of those only.
"""

import argparse
import json
import sys
import tempfile
from collections import defaultdict
from datetime import UTC, datetime
from pathlib import Path
from statistics import mean

import talks
from recall_cases import open_cache, open_memory

from flashbulb import SelectiveMemory

Scores = dict[str, list[float]]
LEAST = {"locomo": 0.8, "cases": 0.9}


def evidence_found(memory: SelectiveMemory, some: list[talks.Talk]) -> float:
    """The mean share of a question's evidence turns that are among the first ten."""
    scores: Scores = defaultdict(list)
    for talk in some:
        turn_of = talk.keep(memory)
        for asked in (question for question in talk.questions if question.answers):
            hits = memory.recall(talk.name, asked.text, now=asked.at, limit=10, min_confidence=0)
            found = asked.answers.intersection(turn_of.get(hit.scene.id) for hit in hits)
            for kind in (asked.kind, "all"):
                scores[kind].append(len(found) / len(asked.answers))
    return report("among the first ten", scores)


def first_hits(memory: SelectiveMemory, some: list[talks.Talk], misses: bool) -> float:
    first: Scores = defaultdict(list)
    briefed: Scores = defaultdict(list)
    for talk in some:
        turn_of, texts = talk.keep(memory), {turn.id: turn.text for turn in talk.turns}
        for asked in talk.questions:
            brief = memory.brief(talk.name, asked.text, now=asked.at)
            told = bool(asked.answers.intersection(turn_of[scene.id] for scene in brief.scenes))
            if asked.kind in ("bears", "idle"):  # no question, so only the brief is asked
                briefed[asked.kind].append(
                    told if asked.answers else "Keep in mind" not in brief.text
                )
                continue
            hits = memory.recall(talk.name, asked.text, now=asked.at)
            right = bool(hits) and turn_of.get(hits[0].scene.id) in asked.answers
            for kind in (asked.kind, "all"):
                first[kind].append(right if asked.answers else not hits)
                briefed[kind] += [told] * bool(asked.answers)
            if misses and not first["all"][-1]:
                got = [(hit.scene.utterance, round(hit.confidence, 2)) for hit in hits[:1]]
                print(asked.kind, asked.text, [texts.get(a) for a in asked.answers][:1], got)
    report("in the brief", briefed)
    return report("first, or rightly nothing", first)


def small_cases(memory: SelectiveMemory, data: Path, misses: bool) -> float:
    scores: Scores = defaultdict(list)
    now = datetime(2026, 6, 17, 12, tzinfo=UTC)
    for number, case in enumerate(json.loads((data / "cases/words.json").read_bytes())):
        person = f"case-{number}"
        if "hear" in case:
            right = memory.hear(case["hear"], person=person, at=now).kept == case["kept"]
        else:
            told = [
                memory.keep(person, utterance=text, at=datetime.fromisoformat(f"{at}Z"))
                for at, text in case["told"]
            ]
            hits = [told.index(hit.scene) for hit in memory.recall(person, case["ask"], now=now)]
            right = bool(set(hits[:1]) & set(case["first"])) if case["first"] else not hits
        scores["all"].append(right)
        if misses and not right:
            print(case.get("ask") or case["hear"])
    return report("right", scores)


def report(what: str, scores: Scores) -> float:
    kinds = sorted((kind for kind in scores if scores[kind]), key="all".__ne__)
    print(f"  {what}:", ", ".join(f"{k} {mean(scores[k]):.1%} of {len(scores[k])}" for k in kinds))
    return mean(scores["all"])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("sets", nargs="*", default=["locomo", "chats", "lives", "cases"])
    parser.add_argument("--fitted", action="store_true")
    parser.add_argument("--misses", action="store_true")
    parser.add_argument("--cache", help="a file of your own, to keep the models' answers in")
    given = parser.parse_args()

    def chosen(some: list[talks.Talk]) -> list[talks.Talk]:
        return [talk for talk in some if talk.fitted == given.fitted]

    with (
        tempfile.TemporaryDirectory() as store,
        open_cache(given.cache) as cache,
        open_memory(Path(store), cache) as memory,
    ):
        measures = {
            "locomo": lambda: evidence_found(memory, chosen(talks.locomo(given.data))),
            "chats": lambda: evidence_found(memory, chosen(talks.chats())),
            "lives": lambda: first_hits(memory, chosen(talks.lives()), given.misses),
            "cases": lambda: small_cases(memory, given.data, given.misses),
        }
        missed = []
        for name in given.sets:
            print(name)
            missed += [name] * (measures[name]() < LEAST.get(name, 0))
    sys.exit(f"Below the target: {', '.join(missed)}." if missed else 0)


if __name__ == "__main__":
    main()
