"""The emotion model on FER+'s validation split, and the `vision` policy on video.

    python benchmarks/expression_quality.py DATA [--faces sface|dlib] [--video]

A face is scored if its top emotion has more than half the votes, once single votes are zeroed.
`--video` also plays DATA/video/acted, neutral and people, for a person already met, checked every
0.2 s and with no cooldown, and counts the checks that would keep a moment.
"""

import argparse
import logging
import sys
import tempfile
import time
from collections import Counter
from datetime import UTC, datetime, timedelta
from pathlib import Path

import numpy as np
from PIL import Image

from flashbulb import Config, SelectiveMemory
from flashbulb.models.expressions import SIDE, Expressions
from flashbulb.records import EXPRESSIONS
from flashbulb.sources.video import VideoFile

START = datetime(2025, 1, 1, tzinfo=UTC)


def score_faces(folder: Path) -> bool:
    votes = np.loadtxt(folder / "valid.csv", delimiter=",", skiprows=1)
    votes[votes == 1] = 0
    sheet = np.asarray(Image.open(folder / "valid.jpg").convert("L"))
    faces = sheet.reshape(-1, SIDE, 100, SIDE).swapaxes(1, 2).reshape(-1, SIDE, SIDE)[: len(votes)]
    clear = votes[:, :8].max(axis=1) > votes.sum(axis=1) / 2
    truth = votes[clear].argmax(axis=1)
    crops = [np.dstack([np.pad(face, SIDE // 4, mode="edge")] * 3) for face in faces[clear]]
    model = Expressions()
    model.probabilities(crops[0])
    began = time.perf_counter()
    answers = np.array([model.probabilities(crop).argmax() for crop in crops])
    taken = (time.perf_counter() - began) / len(crops)

    recalls = []
    for index, name in enumerate(EXPRESSIONS):
        hits, real, said = (
            (truth == answers)[truth == index].sum(),
            truth == index,
            answers == index,
        )
        recalls.append(hits / real.sum())
        precision = hits / max(1, said.sum())
        print(
            f"{name:9} {real.sum():5} faces  recall {recalls[-1]:4.0%}  precision {precision:4.0%}"
        )
    accuracy = (truth == answers).mean()
    print(f"accuracy {accuracy:.1%} (at least 83%), mean recall {np.mean(recalls):.1%} (58%)")
    print(f"{taken * 1000:.2f} ms a face")
    return bool(accuracy >= 0.83 and np.mean(recalls) >= 0.58)


def score_video(file: Path, faces: str) -> Counter[str]:
    rules = {"policy": "vision", "memorability_check_interval": 0.2, "cooldown": 0}
    config = Config(selective_memory=rules)
    with (
        tempfile.TemporaryDirectory() as store,
        SelectiveMemory(store, config=config, faces=faces, captions=False) as memory,
    ):
        tally: Counter[str] = Counter()
        for offset, image in VideoFile(file, max_side=1280).frames():
            if not offset:
                memory.keep("ada", image, at=START - timedelta(days=1))
            at = START + timedelta(seconds=offset)
            for decision in memory.see(image, person="ada", at=at).decisions:
                tally["checks"] += 1
                tally["no face read"] += decision.expression is None
                tally[f"kept as {decision.label}"] += decision.kept
    return +tally


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--faces", default="sface")
    parser.add_argument("--video", action="store_true")
    arguments = parser.parse_args()
    logging.disable()
    met = score_faces(arguments.data / "ferplus")
    if arguments.video:
        video = arguments.data / "video"
        groups = {file.name: [file] for file in sorted(video.glob("acted/*"))}
        groups |= {name: sorted((video / name).iterdir()) for name in ("neutral", "people")}
        for name, files in groups.items():
            tally = sum((score_video(file, arguments.faces) for file in files), Counter())
            print(f"{name:10}", ", ".join(f"{count} {what}" for what, count in tally.items()))
    sys.exit(int(not met))


if __name__ == "__main__":
    main()
