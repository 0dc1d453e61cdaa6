"""Embed the names of ordinary things, by which regions are told from background.

    python training/names.py PHOTOS

It also fits the line between those names and `notions.txt`, which are never looked for. The usual
vector of a region is taken from the first forty pictures in that folder.
"""

import sys
from pathlib import Path

import numpy as np

from flashbulb.models.owlvit import Detector
from flashbulb.models.siglip import SiglipEmbedder
from flashbulb.pictures import read_picture
from flashbulb.recall.regions import NAMES_FILE, SLOTS


def listed(name: str) -> list[str]:
    return ", ".join(Path(__file__).with_name(name).read_text("utf-8").splitlines()[1:]).split(", ")


def dividing(things: np.ndarray, notions: np.ndarray) -> np.ndarray:
    """Weights and then a bias, which give about 1 for a thing and -1 for a notion."""
    both = np.pad(np.vstack([things, notions]), ((0, 0), (0, 1)), constant_values=1)
    wanted = np.repeat([1, -1], [len(things), len(notions)])
    return np.linalg.solve(both.T @ both + 0.3 * np.eye(both.shape[1]), both.T @ wanted)


if __name__ == "__main__":
    words, detector = listed("things.txt"), Detector()
    vectors, best = np.array([detector.embed_name(word) for word in words]), []
    for file in sorted(Path(sys.argv[1]).iterdir())[:40]:
        found = detector.regions(read_picture(file))
        best += [*found.vectors[np.argsort(-found.logits(vectors).max(axis=1))[:SLOTS]]]
    halves = {"vectors": vectors.astype(np.float16), "usual": np.mean(best, 0).astype(np.float16)}
    captions = [*map(SiglipEmbedder().embed_text, (f"a photo of {word}." for word in words))]
    halves["captions"] = np.array(captions, np.float16)
    notions = np.array([detector.embed_name(word) for word in listed("notions.txt")])
    halves["dividing"] = dividing(vectors, notions).astype(np.float16)
    np.savez_compressed(NAMES_FILE, words=words, **halves)
