"""Every policy and preset side by side, on two sets of conversations.

    python benchmarks/selection_quality.py DATA [--check]

1. Which turns are kept, of those that were later asked about? Each goes to `hear`, with one fixed
   frame. With no policy named, `adaptive` judges them.
2. Acted turns with real times and emotion labels. Simulated: intensities of 0.5 to 0.9, appraisals
   that arrive 0.5 to 2.5 s after a turn, and frames, five a second, of one person throughout.

`--check` runs only the rows that have a target, and a third of the acted episodes.
"""

import csv
import json
import logging
import random
import sys
import tempfile
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from datetime import UTC, datetime, timedelta
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np

from flashbulb import Config, SelectiveMemory
from flashbulb.models.minilm import MiniLmEncoder
from flashbulb.testing import FakeEmbedder

BUDGET, FPS = 0.2, 5
EQUAL_STORAGE = 0.145
START = datetime(2025, 1, 1, tzinfo=UTC)
FRAME = np.random.default_rng(0).integers(0, 255, (6, 8, 3), np.uint8).repeat(8, 0).repeat(8, 1)
CHECK = "--check" in sys.argv


class Encoder(MiniLmEncoder):
    """Every row reads the same turns."""

    def __init__(self) -> None:
        super().__init__()
        self._one = cache(lambda text: MiniLmEncoder.encode(self, [text]))

    def encode(self, texts: Sequence[str]) -> np.ndarray:
        return np.vstack([self._one(text) for text in texts]) if texts else super().encode(texts)


ENCODER = Encoder()


@contextmanager
def opened(preset: str = "default", **rules: Any) -> Iterator[SelectiveMemory]:
    """The picture never changes, so its model plays no part. The person has been met."""
    config = Config(preset=preset, selective_memory={"frames_per_hour": 0, **rules})
    options = {"embedder": FakeEmbedder(), "sentence_encoder": ENCODER, "faces": "none"}
    with (
        tempfile.TemporaryDirectory() as store,
        SelectiveMemory(store, config=config, captions=False, **options) as memory,
    ):
        memory.keep("ada", FRAME, at=START.replace(year=2000))
        yield memory


def asked_later(conversation: list[dict[str, Any]], **rules: Any) -> Counter[str]:
    tally: Counter[str] = Counter()
    with opened(**rules) as memory:
        for turn in conversation:
            at = datetime.fromisoformat(turn["at"])
            memory.see(FRAME, person="ada", at=at)
            kept = memory.hear(turn["utterance"], at=at).kept
            tally.update(
                turns=1, kept=kept, asked=turn["asked_later"], both=kept and turn["asked_later"]
            )
        tally["stored"] = len(memory.scenes("ada")) - 1
    return tally


def by_words(data: Path) -> bool:
    conversations = json.loads((data / "dialogue/asked_later.json").read_text("utf-8"))
    print(f"{'words alone':28}  stored, of turns  kept, of those asked about (each conversation)")
    rows = {
        # What would hurt to lose comes on top of the quota, so less of that gives equal storage.
        "default, at equal storage": {"keep_fraction": EQUAL_STORAGE},
        "default": {},
        "adaptive's quota alone": {"keep_essentials": False},
        "random": {"policy": "random"},
        "timer": {"policy": "timer", "timer_period": 200},
        **{name: {"policy": name} for name in ("pad_arousal", "intensity", "vision")},
    }
    for name, rules in list(rows.items())[: 1 if CHECK else None]:
        tallies = [asked_later(conversation, **rules) for conversation in conversations]
        total = sum(tallies, Counter[str]())
        stored, found = total["stored"] / total["turns"], total["both"] / total["asked"]
        each = " ".join(f"{tally['both'] / tally['asked']:.0%}" for tally in tallies)
        print(f"{name:28}  {stored:16.1%}  {found:6.1%}  ({each})")
        if name == "default, at equal storage":
            reached = found >= 0.42 and stored <= BUDGET + 0.005
    return reached


def episodes(data: Path) -> list[list[dict[str, Any]]]:
    """Each episode's turns in order, with long gaps cut to 20 s."""
    chance, found = random.Random(0), defaultdict(list)
    with (data / "dialogue/meld.csv").open(encoding="utf-8") as file:
        for row in csv.DictReader(file):
            start, end = (
                sum(
                    float(part) * 60**n
                    for n, part in enumerate(row[key].replace(",", ".").split(":")[::-1])
                )
                for key in ("StartTime", "EndTime")
            )
            found[row["Season"], row["Episode"]].append(
                {"start": start, "end": end, "words": row["Utterance"], "label": row["Emotion"]}
                | {
                    "intensity": round(chance.uniform(0.5, 0.9), 6),
                    "delay": chance.uniform(0.5, 2.5),
                }
            )
    for turns in found.values():
        turns.sort(key=lambda turn: turn["start"])
        cut = last = 0.0
        for turn in turns:
            cut += max(0, turn["start"] - last - 20)
            last = max(last, turn["end"])
            turn["start"], turn["end"] = turn["start"] - cut, turn["end"] - cut
    return list(found.values())


def played(turns: list[dict[str, Any]], timed: bool, preset: str, **rules: Any) -> Counter[str]:
    def time(seconds: float) -> datetime:
        return START + timedelta(seconds=seconds)

    waiting = sorted(turns, key=lambda turn: turn["end"] + turn["delay"], reverse=True)
    with opened(preset, **rules) as memory:
        for step in range(int(FPS * (max(turn["end"] for turn in turns) + 6))):
            memory.see(FRAME, person="ada", at=time(step / FPS))
            while waiting and (arrival := waiting[-1]["end"] + waiting[-1]["delay"]) <= step / FPS:
                turn = waiting.pop()
                when = {"at": time(turn["end"])} if timed else {"at": time(arrival), "delay": 1.5}
                memory.feel(turn["label"], turn["intensity"], utterance=turn["words"], **when)
        memory.finish()
        scenes = [
            scene for scene in memory.scenes("ada")[1:] if scene.utterance and scene.has_picture
        ]
        weights = memory.config.selective_memory.label_weights
    by_intensity = {turn["intensity"]: turn for turn in turns}  # no two have the same
    stored = Counter(scene.intensity for scene in scenes)
    clear = [t for t in turns if weights[t["label"]] * t["intensity"] >= 0.25]
    tally = Counter(turns=len(turns), scenes=len(scenes), repeats=len(scenes) - len(stored))
    tally.update(clear=len(clear), kept=sum(turn["intensity"] in stored for turn in clear))
    for scene in scenes:
        turn = by_intensity[scene.intensity]
        tally["own frame"] += time(turn["start"]) <= scene.frame_at <= time(turn["end"])
    return tally


def by_affect(data: Path) -> bool:
    print(
        f"\n{'simulated appraisals':38}  stored  kept, of those that clear 0.25  repeats  own frame"
    )
    rows: dict[str, tuple[bool, str, dict[str, Any]]] = {
        "default": (False, "default", {}),
        "default, affect with its time": (True, "default", {}),
        "nadine": (False, "nadine", {}),
        "nadine-hybrid": (False, "nadine-hybrid", {}),
        # The thresholds that make each store about a fifth of the turns.
        "a fifth: pad_arousal": (False, "default", {"arousal_threshold": 0.51}),
        "a fifth: intensity": (
            False,
            "default",
            {"policy": "intensity", "intensity_threshold": 0.82},
        ),
        "a fifth: adaptive": (False, "default", {"policy": "adaptive"}),
        "a fifth: timer": (False, "default", {"policy": "timer", "timer_period": 20}),
        "a fifth: random": (False, "default", {"policy": "random"}),
        "a fifth: nadine": (False, "nadine", {"arousal_threshold": 0.42}),
        "a fifth: nadine-hybrid": (False, "nadine-hybrid", {"intensity_threshold": 0.82}),
    }
    reached, every = True, episodes(data)[:: 3 if CHECK else 1]
    for name, (timed, preset, rules) in list(rows.items())[: 2 if CHECK else None]:
        t = sum((played(turns, timed, preset, **rules) for turns in every), Counter[str]())
        kept, own = t["kept"] / t["clear"], t["own frame"] / t["scenes"]
        shares = f"{t['scenes'] / t['turns']:6.1%}  {kept:30.1%}  {t['repeats'] / t['scenes']:7.1%}"
        print(f"{name:38}  {shares}  {own:9.1%}")
        if name.startswith("default"):
            reached &= kept >= 0.95 and not t["repeats"] and own >= (0.95 if timed else 0.6)
    return reached


if __name__ == "__main__":
    logging.disable(logging.WARNING)
    folder = Path(sys.argv[1])
    if not all([by_words(folder), by_affect(folder)]):
        sys.exit("A target of selection is missed.")
