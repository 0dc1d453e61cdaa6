"""Whether frames and scenes land under the right person, across hard cuts.

    python benchmarks/tracking_quality.py DATA [--faces sface|dlib] [--rounds N]

DATA/video/people holds clips named PERSON_WORD. In each round everyone is enrolled from one clip,
and the other clips are played back to back in a random order, with a strong affect that names
nobody every 0.3 s. Every second round leaves one person unenrolled, as a stranger in the same room.
Then DATA/video/backs_and_empty_room.mp4 is played. Scenes get fake vectors, to save time.
"""

import argparse
import logging
import random
import sys
import tempfile
from collections import Counter
from datetime import UTC, datetime, timedelta
from pathlib import Path

from flashbulb import SelectiveMemory
from flashbulb.sources.video import VideoFile
from flashbulb.testing import FakeEmbedder

START = datetime(2025, 1, 1, tzinfo=UTC)
STEP = timedelta(seconds=1 / 30)


def play(memory: SelectiveMemory, clips: list[Path], start: datetime) -> Counter[str]:
    tally: Counter[str] = Counter()
    truth: dict[datetime, str] = {}
    at = due = start
    for clip in clips:
        begins, person = at + STEP, clip.name.partition("_")[0]
        known = person in memory.people()
        for offset, image in VideoFile(clip, max_side=1280).frames():
            at = begins + timedelta(seconds=offset)
            truth[at] = person
            named = {face.person for face in memory.see(image, at=at, still=False).faces} - {None}
            tally["frames of the enrolled"] += known
            tally["frames rightly named"] += person in named
            tally["frames wrongly named"] += bool(named - {person})
            if at >= due:
                due = at + timedelta(seconds=0.3)
                memory.feel("joy", 1, utterance=f"{at:%H %M %S %f}", at=at)
                tally["affects of the enrolled"] += known
    memory.finish()
    for person in memory.people():
        for scene in memory.scenes(person):
            if scene.at in truth:
                right = truth[scene.at] == truth[scene.frame_at or scene.at] == person
                tally["moments kept"] += right and scene.scene_type == "moment"
                tally["scenes misfiled"] += not right
    return tally


def one_round(folder: Path, number: int, faces: str) -> Counter[str]:
    clips = sorted((folder / "people").iterdir())
    random.Random(number).shuffle(clips)
    enrolling = {clip.name.partition("_")[0]: clip for clip in clips}
    if number % 2:
        del enrolling[sorted(enrolling)[number // 2 % len(enrolling)]]
    with (
        tempfile.TemporaryDirectory() as store,
        SelectiveMemory(store, faces=faces, embedder=FakeEmbedder(), captions=False) as memory,
    ):
        for person, clip in enrolling.items():
            memory.enrol(person, clip)
        tally = play(memory, [clip for clip in clips if clip not in enrolling.values()], START)
        if number == 0:
            backs = play(memory, [folder / "backs_and_empty_room.mp4"], START + timedelta(hours=1))
            tally["scenes from backs and an empty room"] = backs["scenes misfiled"]
    return tally


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--faces", default="sface")
    parser.add_argument("--rounds", type=int, default=6)
    arguments = parser.parse_args()
    logging.disable()
    total: Counter[str] = Counter()
    for number in range(arguments.rounds):
        total.update(one_round(arguments.data / "video", number, arguments.faces))
    for name, count in total.items():
        print(f"{name:36} {count}")
    wrong = total["scenes misfiled"] + total["scenes from backs and an empty room"]
    sys.exit(int(wrong > 0 or not total["moments kept"]))


if __name__ == "__main__":
    main()
