"""What flashbulb, mem0 and MemPalace cost at 10,000 turns, with the same sentence model.

    python benchmarks/peer_scale.py DATA [--turns N]

The last turns are a conversation that nothing was fitted on, and its questions are asked. The rest
are other conversations, over and over. The peers come with the `peers` extra, and run as in
`peers.py`. What importing flashbulb costs is taken off their cold start and their memory.
"""

import argparse
import sys
import tempfile
from dataclasses import replace
from datetime import timedelta
from itertools import cycle, islice
from pathlib import Path
from statistics import median

import talks
from costs import Cost, apart, middle, of_call, of_command
from peer_systems import Flashbulb, Mem0, MemPalace
from peers import FIRST_QUESTION, evidence_found

from flashbulb import cores
from flashbulb.models.minilm import MiniLmEncoder

KINDS = {kind.name: kind for kind in (Mem0, MemPalace, Flashbulb)}
ADD, COLD, MEMORY, DISK = "Adding a turn, ms", "Cold start, s", "Peak memory, MB", "Disk, MB"
BRIEF, MOST_BRIEF = "A brief, in encodings", 10
COLD_START = """
import datetime, pathlib, sys
sys.path.insert(0, sys.argv[1])
import peer_systems
if sys.argv[2:]:
    system = getattr(peer_systems, sys.argv[2])(pathlib.Path(sys.argv[3]))
    system.begin()
    assert system.search(sys.argv[4], datetime.datetime.now(datetime.UTC))
"""


def history(data: Path, count: int) -> talks.Talk:
    *others, talk = talks.locomo(data)
    earlier = islice(cycle(t for other in others for t in other.turns), count - len(talk.turns))
    start = talk.turns[0].at - timedelta(minutes=5 * count)
    turns = [
        replace(turn, id=f"other-{number}", at=start + timedelta(minutes=5 * number))
        for number, turn in enumerate(earlier)
    ]
    asked = [question for question in talk.questions if question.answers]
    return replace(talk, turns=turns + talk.turns, questions=asked[::2])


def live(name: str, root: Path, talk: talks.Talk) -> dict[str, float]:
    def add() -> None:
        for turn in talk.turns:
            system.add(turn)
        system.search(FIRST_QUESTION, talk.turns[-1].at)  # for indexing that was put off

    def ask(question: talks.Question) -> None:
        answers.append((question, system.search(question.text, question.at)))

    cores.limit(1)
    with KINDS[name](root) as system:
        system.begin()
        answers, added = [], of_call(add)
        figures = {
            ADD: 1000 * added.wall / len(talk.turns),
            "An answer, ms": 1000 * median(of_call(ask, q).wall for q in talk.questions),
            "Evidence in ten, %": 100 * evidence_found(answers),
        }
        if isinstance(system, Flashbulb):
            encode = MiniLmEncoder().encode
            brief = median(of_call(system.brief, q.text, q.at).wall for q in talk.questions)
            encoding = median(of_call(encode, [q.text]).wall for q in talk.questions)
            figures |= {"A brief, ms": 1000 * brief, BRIEF: brief / encoding}
    return figures


def cold(*arguments: object) -> Cost:
    command = sys.executable, "-c", COLD_START, Path(__file__).parent, *arguments
    return middle(of_command(*command) for _ in range(3))


def our_imports() -> Cost:
    """Beyond Python and NumPy, which the peers need too."""
    bare = middle(of_command(sys.executable, "-c", "import numpy") for _ in range(3))
    return Cost(*(whole - part for whole, part in zip(cold(), bare, strict=True)))


def measure(name: str, talk: talks.Talk) -> dict[str, float]:
    with tempfile.TemporaryDirectory() as folder:
        figures, root = apart(live, name, Path(folder), talk), Path(folder)
        started = cold(KINDS[name].__name__, root, talk.questions[0].text)
        ours = Cost(0, 0) if KINDS[name] is Flashbulb else our_imports()
        disk = sum(512 * file.stat().st_blocks for file in root.glob("talk-*/**/*"))
    memory = 1000 * (started.peak_gb - ours.peak_gb)
    return figures | {COLD: started.wall - ours.wall, MEMORY: memory, DISK: disk / 1e6}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--turns", type=int, default=10_000)
    given = parser.parse_args()
    talk = history(given.data, given.turns)
    *peers, ours = columns = [measure(name, talk) for name in KINDS]
    print(f"{f'{len(talk.questions)} questions':24}" + "".join(f"{name:>11}" for name in KINDS))
    behind = [row for row in (ADD, COLD, MEMORY, DISK) if ours[row] >= min(p[row] for p in peers)]
    behind += [BRIEF] * (ours[BRIEF] > MOST_BRIEF)
    for row in ours:
        cells = "".join(f"{own[row]:11.1f}" if row in own else " " * 11 for own in columns)
        print(f"{row:24}{cells}{'  MISSED' * (row in behind)}")
    sys.exit(int(bool(behind)))


if __name__ == "__main__":
    main()
