"""How much faster than it plays `watch` gets through 640 by 480 at 30 frames a second.

    python benchmarks/watch_speed.py DATA [--faces sface|dlib]

The recording is one person's clips from DATA/video/people, joined and repeated to two minutes.
Faces decide, and the policy is `vision`. The time is the whole command's, from the start of its
process to its last caption.
"""

import argparse
import subprocess
import sys
import tempfile
import time
from itertools import cycle, islice
from pathlib import Path

import av

from flashbulb.sources.video import VideoFile

SECONDS, FPS, LEAST_RATIO = 120, 30, 3


def record(path: Path, clips: list[Path]) -> None:
    images = (image for clip in cycle(clips) for _, image in VideoFile(clip, max_side=640).frames())
    with av.open(path, "w") as container:
        stream = container.add_stream("libx264", rate=FPS, options={"preset": "veryfast"})
        stream.width, stream.height = 640, 480
        for image in islice(images, SECONDS * FPS):
            container.mux(stream.encode(av.VideoFrame.from_ndarray(image)))
        container.mux(stream.encode())


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--faces", default="sface")
    arguments = parser.parse_args()
    first, *others = sorted(arguments.data.glob("video/people/a_*"))
    with tempfile.TemporaryDirectory() as folder:
        video = Path(folder, "recording.mp4")
        record(video, others)
        command = [sys.executable, "-m", "flashbulb"]
        flags = ["--store", f"{folder}/store", "--faces", arguments.faces]
        subprocess.run([*command, "models", *flags], check=True, capture_output=True)
        subprocess.run([*command, "enrol", "a", first, *flags], check=True)
        began = time.perf_counter()
        subprocess.run([*command, "watch", video, *flags], check=True)
        ratio = SECONDS / (time.perf_counter() - began)
    print(f"{ratio:.1f} times as fast as it plays (SFace: at least {LEAST_RATIO})")
    sys.exit(int(ratio < LEAST_RATIO and arguments.faces == "sface"))


if __name__ == "__main__":
    main()
