"""Embed the names of ordinary things, by which regions are told from background.

    python training/names.py PHOTOS

The usual vector of a region is taken from the first forty pictures in that folder.
"""

import sys
from pathlib import Path

import numpy as np

from flashbulb.models.owlvit import Detector
from flashbulb.models.siglip import SiglipEmbedder
from flashbulb.pictures import read_picture
from flashbulb.recall.regions import NAMES_FILE, SLOTS

if __name__ == "__main__":
    lines = Path(__file__).with_name("things.txt").read_text("utf-8").splitlines()[1:]
    words, detector = ", ".join(lines).split(", "), Detector()
    vectors, best = np.array([detector.embed_name(word) for word in words]), []
    for file in sorted(Path(sys.argv[1]).iterdir())[:40]:
        found = detector.regions(read_picture(file))
        best += [*found.vectors[np.argsort(-found.logits(vectors).max(axis=1))[:SLOTS]]]
    halves = {"vectors": vectors.astype(np.float16), "usual": np.mean(best, 0).astype(np.float16)}
    captions = [*map(SiglipEmbedder().embed_text, (f"a photo of {word}." for word in words))]
    halves["captions"] = np.array(captions, np.float16)
    np.savez_compressed(NAMES_FILE, words=words, **halves)
