"""What is kept of turns that no rule was fitted on, by their kind.

    python benchmarks/turn_quality.py

The turns of `turns.txt` are model-written and model-labelled. Each is the first that a person says,
an hour after the last, with a frame in view. The quota is 0, so only the rules can keep one.
"""

import sys
import tempfile
from collections import Counter
from datetime import UTC, datetime, timedelta
from pathlib import Path

import numpy as np

from flashbulb import Config, SelectiveMemory
from flashbulb.models.minilm import MiniLmEncoder
from flashbulb.testing import FakeEmbedder

FRAME = np.random.default_rng(0).integers(0, 255, (6, 8, 3), np.uint8).repeat(8, 0).repeat(8, 1)
ESSENTIAL = "allergy", "medicine", "appointment", "place", "change"
COMMANDS = {
    "refusal": "off_record",
    "retract": "forget_last",
    "erase": "forget_topic",
    "request": "remember",
    "lookalike": None,
}
MODELS = {"embedder": FakeEmbedder(), "sentence_encoder": MiniLmEncoder(), "faces": "none"}


def played(turns: list[list[str]], preset: str) -> Counter[tuple[str, str]]:
    tally: Counter[tuple[str, str]] = Counter()
    config = Config(preset=preset, selective_memory={"keep_fraction": 0})
    with (
        tempfile.TemporaryDirectory() as store,
        SelectiveMemory(store, config=config, captions=False, **MODELS) as memory,
    ):
        for number, (kind, words) in enumerate(turns):
            at = datetime(2026, 1, 1, tzinfo=UTC) + timedelta(hours=number)
            memory.see(FRAME, person="ada", at=at)
            decision = memory.hear(words, at=at)
            scene = decision.scene
            tally[kind, "right"] += decision.obeyed == COMMANDS.get(kind)
            tally[kind, "refused"] += decision.obeyed not in (None, "remember")
            tally[kind, "kept"] += scene is not None
            tally[kind, "picture"] += scene is not None and scene.has_picture
    return tally


def main(file: Path) -> bool:
    turns = [line.split(" ", 1) for line in file.read_text("utf-8").splitlines()[1:] if line]
    counts = Counter(kind for kind, _ in turns)
    default, companion = played(turns, "default"), played(turns, "companion")
    print(f"\n{'kind of turn':12}  turns  default keeps  companion keeps  with a picture")
    for kind in (*ESSENTIAL, "fact", "shown", "chat"):
        kept = default[kind, "kept"], companion[kind, "kept"], companion[kind, "picture"]
        print(f"{kind:12}  {counts[kind]:5}  {kept[0]:13}  {kept[1]:15}  {kept[2]:14}")
    print(f"\n{'kind of turn':12}  turns  read rightly  kept out")
    for kind in counts:
        right, refused = default[kind, "right"], default[kind, "refused"]
        print(f"{kind:12}  {counts[kind]:5}  {right:12}  {refused:8}")
    return sum(default[k, "kept"] for k in ESSENTIAL) >= 0.9 * sum(counts[k] for k in ESSENTIAL)


if __name__ == "__main__":
    if not main(Path(sys.argv[1]) if sys.argv[1:] else Path(__file__).with_name("turns.txt")):
        sys.exit("Less than 90% of what would hurt to lose is kept.")
