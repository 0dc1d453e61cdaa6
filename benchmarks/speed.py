"""flashbulb against the plain pipeline of `baseline.py`, in one sitting.

    python benchmarks/speed.py DATA [--seconds N]

It needs psutil and the `reference` extra. Both watch the same recording with the same
appraisals, and must store the same moments. It exits with 1 if a Must is missed.
"""

import argparse
import json
import shutil
import sys
import tempfile
import time
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import baseline
import footage
import numpy as np
from costs import FLASHBULB, Cost, apart, middle, of_call, of_command
from PIL import Image, ImageOps

from flashbulb import SelectiveMemory
from flashbulb.models import smolvlm
from flashbulb.models.catalogue import SIGLIP, SMOLVLM
from flashbulb.models.siglip import SiglipEmbedder
from flashbulb.pictures import read_picture

BASELINE = sys.executable, baseline.__file__
A_THING, WORDS = "Do you remember my black hoodie?", "What did I say about our talk?"
EMBEDDED, CAPTIONED, LEAST_COSINE = 60, 10, 0.99

Pair = tuple[Cost, Cost]


def record(data: Path, folder: Path, seconds: int) -> None:
    footage.record(folder / "video.mp4", footage.person(data), seconds)
    footage.appraise(folder / "affect.csv", seconds)


def watch(data: Path, folder: Path) -> tuple[Cost, Cost, Cost, Cost]:
    """The baseline, the sampled baseline, flashbulb, and flashbulb with every caption."""
    video, affect, clip = folder / "video.mp4", folder / "affect.csv", footage.clips(data)[0]
    flags = "--faces", "sface", "--store"
    of_command(*FLASHBULB, "models", *flags, folder / "store")
    of_command(*FLASHBULB, "enrol", "a", clip, *flags, folder / "store")
    shutil.copytree(folder / "store", folder / "lazy")
    of_command(*BASELINE, "enrol", folder / "plain", clip)
    shutil.copytree(folder / "plain", folder / "sampled")
    watching = *FLASHBULB, "watch", video, "--affect", affect, *flags
    ours = of_command(*watching, folder / "lazy")
    sampled = of_command(*BASELINE, "watch", folder / "sampled", video, affect, "--sampled")
    eager = of_command(*watching, folder / "store", "--captions")
    plain = of_command(*BASELINE, "watch", folder / "plain", video, affect)
    scenes = SelectiveMemory(folder / "store").scenes("a")
    if [s.id for s in SelectiveMemory(folder / "lazy").scenes("a")] != [s.id for s in scenes]:
        sys.exit("flashbulb stored other moments with captions than without.")
    said = sorted("" if s.scene_type == "first_meeting" else s.utterance for s in scenes)
    for name in ("plain", "sampled"):
        records = (json.loads(file.read_bytes()) for file in folder.glob(f"{name}/scenes/*.json"))
        if sorted(record["utterance"] or "" for record in records) != said:
            sys.exit(f"flashbulb and the {name} baseline did not store the same moments.")
    if not all(scene.description and scene.embedding_model for scene in scenes):
        sys.exit("flashbulb left a scene without its caption or its vector.")
    print(f"Each stored the same {len(scenes)} moments.")
    return plain, sampled, ours, eager


def recall(folder: Path, question: str) -> Pair:
    theirs = *BASELINE, "recall", folder / "plain", question
    ours = *FLASHBULB, "recall", "a", question, "--store", folder / "store"
    rounds = [(of_command(*theirs), of_command(*ours)) for _ in range(5)]
    return middle(one for one, _ in rounds), middle(other for _, other in rounds)


def by_turns(
    theirs: Callable[[Any], object], ours: Callable[[Any], object], inputs: Sequence
) -> Pair:
    """The mean for one input. They take turns, so that a busy machine slows both."""
    costs = []
    for one in (inputs[0], *inputs):
        for call in (theirs, ours):
            costs.append(of_call(call, one))
            time.sleep(0.1)  # or one side's threads would still be spinning on the other's time
    return Cost(*np.mean(costs[2::2], axis=0)), Cost(*np.mean(costs[3::2], axis=0))


def models(data: Path) -> tuple[Pair, Pair, float]:
    photos = sorted(data.glob("recall/photos/*"))[:EMBEDDED]
    frames = [
        np.array(ImageOps.fit(Image.fromarray(read_picture(p)), footage.SIZE)) for p in photos
    ]
    embedders = baseline.Embedder().embed_image, SiglipEmbedder().embed_image
    captioners = baseline.Captioner().caption, smolvlm.SmolVlmCaptioner().caption
    cosine = min(float(embedders[0](frame) @ embedders[1](frame)) for frame in frames)
    return by_turns(*embedders, frames[:30]), by_turns(*captioners, frames[:CAPTIONED]), cosine


def row(name: str, pair: Pair, by: str, must: float | None, goal: float | None) -> bool:
    theirs, ours = (getattr(cost, by) for cost in pair)
    ratio, unit = theirs / ours, {"cpu": "CPU s", "wall": "s", "peak_gb": "GB"}[by]
    verdict = "MISSED" if ratio < (must or 0) else "goal met" if goal and ratio >= goal else ""
    clock = f"; on the clock {pair[0].wall:.3g} s to {pair[1].wall:.3g} s" if by == "cpu" else ""
    print(
        f"{name:30} {theirs:9.3g} {ours:9.3g} {unit:5} {ratio:6.2f} {must or '':>5} {goal or '':>5}"
        f"  {verdict}{clock}"
    )
    return ratio >= (must or 0)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--seconds", type=int, default=180)
    arguments = parser.parse_args()
    for theirs, ours in ((baseline.SIGLIP, SIGLIP), (baseline.SMOLVLM, SMOLVLM)):
        assert theirs == (ours.tokenizer.repo, ours.tokenizer.revision)
    assert (baseline.PROMPT, baseline.MAX_TOKENS) == (smolvlm.PROMPT, smolvlm.MAX_TOKENS)
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        apart(record, arguments.data, folder, arguments.seconds)
        plain, sampled, watched, eager = watch(arguments.data, folder)
        thing, words = recall(folder, A_THING), recall(folder, WORDS)
    embedded, captioned, cosine = apart(models, arguments.data)
    print(f"{'':30} {'Baseline':>9} {'flashbulb':>9} {'':5} {'Ratio':>6} {'Must':>5} {'Goal':>5}")
    met = [
        row("The whole recording", (plain, watched), "cpu", 10, 20),
        row("  with every caption", (plain, eager), "cpu", None, None),
        row("The same, baseline sampled", (sampled, watched), "cpu", 2.5, 4),
        row("  with every caption", (sampled, eager), "cpu", None, None),
        row("Image embedding", embedded, "cpu", 2.2, 3),
        row("Caption", captioned, "cpu", 1.6, 3),
        row("Cold recall, of a thing", thing, "wall", 8, 12),
        row("Cold recall, of words", words, "wall", 8, 12),
        row("Peak memory", (plain, watched), "peak_gb", 3.5, 5),
        row("  with every caption", (plain, eager), "peak_gb", None, None),
    ]
    print(f"Worst cosine to fp32 on {EMBEDDED} photos: {cosine:.4f} (at least {LEAST_COSINE})")
    sys.exit(int(not all(met) or cosine < LEAST_COSINE))


if __name__ == "__main__":
    main()
