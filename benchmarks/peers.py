"""flashbulb beside other memories, with the same turns and the same questions.

    python benchmarks/peers.py DATA [--only NAME ...]

Every turn is kept, of talks that nothing was fitted on. LoCoMo and the chats give the share of a
question's evidence among the first ten results. A companion's answer is right when the first
result is, or when there is neither a result nor an answer. The peers cannot stay silent, so each
gets the threshold that suits it best on those very questions. mem0 and MemPalace come with the
`peers` extra.
"""

import argparse
import textwrap
from dataclasses import dataclass, field, replace
from importlib.metadata import version
from math import inf
from pathlib import Path
from statistics import mean
from time import process_time

import talks
from peer_systems import SYSTEMS, Flashbulb, Found, System

from flashbulb import cores

COMPANION = "Companion"
# It has a subject and a time, so that it calls for every index.
FIRST_QUESTION = "What did I say about the garden last week?"

Answers = list[tuple[talks.Question, Found]]


@dataclass
class Costs:
    """Seconds of CPU."""

    turns: list[float] = field(default_factory=list)
    questions: list[float] = field(default_factory=list)


def read_sets(data: Path) -> dict[str, list[talks.Talk]]:
    def held(some: list[talks.Talk], *, answerable: bool) -> list[talks.Talk]:
        def counts(asked: talks.Question) -> bool:
            return bool(asked.answers) if answerable else asked.kind not in ("bears", "idle")

        return [replace(t, questions=[*filter(counts, t.questions)]) for t in some if not t.fitted]

    return {
        "LoCoMo": held(talks.locomo(data), answerable=True),
        "Chats": held(talks.chats(), answerable=True),
        COMPANION: held(talks.companions(data) + talks.lives(), answerable=False),
    }


def answer(system: System, talk: talks.Talk, costs: Costs, *, may_be_silent: bool) -> Answers:
    ask = system.recall if may_be_silent and isinstance(system, Flashbulb) else system.search
    system.begin()
    start = process_time()
    for turn in talk.turns:
        system.add(turn)
    # What a first question costs beyond its repeat is indexing that was put off.
    system.search(FIRST_QUESTION, talk.turns[-1].at)
    indexed = process_time()
    system.search(FIRST_QUESTION, talk.turns[-1].at)
    spent = (indexed - start) - (process_time() - indexed)
    costs.turns += [spent / len(talk.turns)] * len(talk.turns)
    answers = []
    for asked in talk.questions:
        start = process_time()
        answers.append((asked, ask(asked.text, asked.at)))
        costs.questions.append(process_time() - start)
    return answers


def evidence_found(answers: Answers) -> float:
    return mean(len(q.answers & dict(found).keys()) / len(q.answers) for q, found in answers)


def first_hits(answers: Answers, threshold: float) -> float:
    return mean(
        found[0][0] in q.answers if found and found[0][1] >= threshold else not q.answers
        for q, found in answers
    )


def measure(system: System, sets: dict[str, list[talks.Talk]]) -> list[float]:
    """A percentage for each set, then the milliseconds of a turn and of a question."""
    warm_up = next(talk for talk in talks.lives() if talk.fitted)
    warm_up = replace(warm_up, turns=warm_up.turns[:40], questions=warm_up.questions[::4])
    answer(system, warm_up, Costs(), may_be_silent=False)
    shares, costs = [], Costs()
    for name, some in sets.items():
        silent = name == COMPANION
        answers = [a for talk in some for a in answer(system, talk, costs, may_be_silent=silent)]
        if not silent:
            shares.append(evidence_found(answers))
        elif isinstance(system, Flashbulb):
            shares.append(first_hits(answers, -inf))
        else:
            thresholds = {inf, *(found[0][1] for _, found in answers if found)}
            shares.append(max(first_hits(answers, threshold) for threshold in thresholds))
    return [*(100 * s for s in shares), 1000 * mean(costs.turns), 1000 * mean(costs.questions)]


def print_row(name: str, cells: list[str]) -> None:
    print(f"{name:12}{''.join(f'{cell:>14}' for cell in cells)}".rstrip(), flush=True)


def print_table(kinds: list[type[System]], sets: dict[str, list[talks.Talk]]) -> None:
    print_row("", [*sets, "CPU ms", "CPU ms"])
    print_row("", ["% in ten", "% in ten", "% right", "a turn", "a question"])
    print_row("Questions", [str(sum(len(t.questions) for t in some)) for some in sets.values()])
    notes = []
    for kind in kinds:
        if missing := kind.missing():
            print(f'{kind.name:12}skipped, for want of {missing[0]}: pip install ".[peers]"')
            continue
        with kind() as system:
            print_row(kind.name, [f"{figure:.1f}" for figure in measure(system, sets)])
        versions = ", ".join(f"{package} {version(package)}" for package in kind.packages)
        notes.append(f"{kind.name}{f' ({versions})' if versions else ''}: {kind.note}")
    print()
    for note in notes:
        print(textwrap.fill(note, 100, subsequent_indent="  "))


def main() -> None:
    named = {kind.name.lower(): kind for kind in SYSTEMS}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--only", nargs="+", action="extend", type=str.lower, choices=named)
    given = parser.parse_args()
    if not (talks.locomo(given.data) and talks.companions(given.data)):
        parser.error(f"{given.data} lacks conversations/locomo or conversations/companion.")
    cores.limit(1)  # threads that wait for each other would count as work
    print_table([named[name] for name in given.only or named], read_sets(given.data))


if __name__ == "__main__":
    main()
