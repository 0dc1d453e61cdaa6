"""How often `recall` is right on a set of histories, through the public interface.

    python benchmarks/recall_quality.py DATA

DATA/recall holds `photos/` and `histories.json`: people, each with `scenes` (id, photo,
description, utterance, at) and `questions` (kind, text, answer). An answer is right when the first
result is the right scene, or when the result is empty and there is none.
"""

import argparse
import json
import tempfile
from collections import defaultdict
from datetime import datetime
from pathlib import Path
from statistics import mean

from flashbulb import SelectiveMemory


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    folder = parser.parse_args().data / "recall"
    right: dict[str, list[bool]] = defaultdict(list)
    with tempfile.TemporaryDirectory() as store, SelectiveMemory(store, captions=False) as memory:
        for history in json.loads((folder / "histories.json").read_bytes()):
            person, names = history["person"], {}
            for scene in history["scenes"]:
                kept = memory.keep(
                    person,
                    folder / "photos" / scene["photo"],
                    utterance=scene["utterance"],
                    description=scene["description"],
                    at=datetime.fromisoformat(scene["at"]),
                )
                names[kept.id] = scene["id"]
            for question in history["questions"]:
                hits = memory.recall(person, question["text"], limit=1)
                answer = names[hits[0].scene.id] if hits else None
                right[question["kind"]].append(answer == question["answer"])
    right["all"] = [outcome for outcomes in right.values() for outcome in outcomes]
    for kind, outcomes in right.items():
        print(f"{kind:11} {mean(outcomes):4.0%} of {len(outcomes)}")


if __name__ == "__main__":
    main()
