"""How often `identify` is right, through the public interface.

    python benchmarks/face_quality.py DATA [--faces sface|dlib] [--rounds N]

DATA/faces holds a folder of four photos for each person. In each round, 50 people are enrolled from
three photos and asked about with the fourth, and every photo of everyone else is a stranger's.
Round 0 takes the first 50 people and their last photo; later rounds draw them at random. Some
photos are there twice, so recognition is also given without those whose copy was enrolled.
"""

import argparse
import logging
import random
import sys
import tempfile
from collections import Counter
from contextlib import suppress
from pathlib import Path

from flashbulb import InputError, SelectiveMemory

ENROLLED = 50


def one_round(folders: list[Path], held_out: int, faces: str) -> Counter[str]:
    tally: Counter[str] = Counter()
    with tempfile.TemporaryDirectory() as store, SelectiveMemory(store, faces=faces) as memory:
        asked, unseen = {}, set()
        for folder in folders[:ENROLLED]:
            photos = sorted(folder.iterdir())
            asked[folder.name] = photos.pop(held_out)
            if asked[folder.name].read_bytes() not in {photo.read_bytes() for photo in photos}:
                unseen.add(folder.name)
            with suppress(InputError):  # whoever cannot be enrolled counts as not recognised
                memory.enrol(folder.name, photos)
        for person, photo in asked.items():
            answer = memory.identify(photo).person
            tally["recognised" if answer == person else "mistaken" if answer else "unknown"] += 1
            tally["unseen"] += person in unseen
            tally["unseen recognised"] += person in unseen and answer == person
        for folder in folders[ENROLLED:]:
            for photo in folder.iterdir():
                tally["strangers"] += 1
                tally["accepted"] += memory.identify(photo).person is not None
    return tally


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--faces", default="sface")
    parser.add_argument("--rounds", type=int, default=4)
    arguments = parser.parse_args()
    logging.disable()
    folders = sorted((arguments.data / "faces").iterdir())
    total: Counter[str] = Counter()
    for number in range(arguments.rounds):
        total += one_round(folders, 3 - number % 4, arguments.faces)
        random.Random(number).shuffle(folders)
    asked = ENROLLED * arguments.rounds
    recognised, accepted = total["recognised"] / asked, total["accepted"] / total["strangers"]
    unseen = total["unseen recognised"] / total["unseen"]
    print(f"recognised          {recognised:.1%} of {asked} (SFace: at least 96%)")
    print(f"  without copies    {unseen:.1%} of {total['unseen']}")
    print(f"taken for another   {total['mistaken']} (none)")
    print(f"strangers accepted  {accepted:.2%} of {total['strangers']} (at most 0.5%)")
    missed = recognised < 0.96 or total["mistaken"] or accepted > 0.005
    sys.exit(int(bool(missed) and arguments.faces == "sface"))


if __name__ == "__main__":
    main()
