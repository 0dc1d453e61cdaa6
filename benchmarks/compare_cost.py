"""The CPU time of `flashbulb compare` with five policies, against one.

    python benchmarks/compare_cost.py DATA

Three minutes of one person at a webcam go with MELD's first turns and labels, one every 4 s, at
made-up intensities. It exits with 1 if five cost over 1.5 times one.
"""

import csv
import random
import sys
import tempfile
from itertools import islice
from pathlib import Path

import footage
from costs import FLASHBULB, of_command

SECONDS, EVERY, MOST = 180, 4, 1.5
POLICIES = "adaptive", "pad_arousal", "random", "nadine", "nadine-hybrid"


def write_session(data: Path, folder: Path) -> None:
    footage.record(folder / "video.mp4", footage.person(data), SECONDS)
    with (data / "dialogue/meld.csv").open(encoding="utf-8") as file:
        rows, chance = list(islice(csv.DictReader(file), SECONDS // EVERY)), random.Random(0)
    talk = [
        (EVERY * n, EVERY * n + 3, row["Utterance"], row["Emotion"], chance.randint(3, 9) / 10)
        for n, row in enumerate(rows)
    ]
    longest = sorted(talk, key=lambda turn: -len(turn[2]))[:8]
    for name, table in {
        "talk": [("start", "end", "text", "label", "intensity"), *talk],
        "marks": [("start", "end"), *(turn[:2] for turn in longest)],
        "probes": [("question", "at"), *((turn[2], turn[0] + 1) for turn in longest)],
    }.items():
        with (folder / f"{name}.csv").open("w", newline="", encoding="utf-8") as file:
            csv.writer(file).writerows(table)


def main(data: Path) -> bool:
    ratios = []
    with tempfile.TemporaryDirectory() as scratch:
        write_session(data, folder := Path(scratch))
        for scored in ("marks", "probes"):
            manifest = folder / f"{scored}-manifest.csv"
            manifest.write_text(
                f"participant,video,transcript,{scored}\na,video.mp4,talk.csv,{scored}.csv"
            )
            command = *FLASHBULB, "compare", manifest, "--store", folder / "store", "--out"
            one, five = (
                of_command(
                    *command,
                    folder / f"{scored}-{count}",
                    *(f"--policy={p}" for p in POLICIES[:count]),
                ).cpu
                for count in (1, 5)
            )
            ratios.append(five / one)
            print(f"with {scored}: one {one:.1f} s, five {five:.1f} s, {ratios[-1]:.2f} times")
    return max(ratios) <= MOST


if __name__ == "__main__" and not main(Path(sys.argv[1])):
    sys.exit("The target of a comparison's cost is missed.")
