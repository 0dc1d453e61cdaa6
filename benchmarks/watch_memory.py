"""The peak memory of `flashbulb watch`, by size and length of recording. For Linux and macOS.

    python benchmarks/watch_memory.py

It needs the `demo` extra. The recordings pan over the demo's photos, with one strong affect every
20 s. The shorter ones are already longer than the minute of frames that is held.
"""

import sys
import tempfile
from pathlib import Path

import av
import numpy as np
from costs import FLASHBULB, apart, of_command
from PIL import Image

from flashbulb.demo.recording import PHOTOS, photo_path
from flashbulb.pictures import read_picture

FPS = 6
RECORDINGS = {
    "480p, 80 s": (640, 480, 80),
    "480p, 800 s": (640, 480, 800),
    "4K, 80 s": (3840, 2160, 80),
}
LIMIT_GB = {"captions": 2.5, "no captions": 1.0}


def record(path: Path, width: int, height: int, seconds: int) -> None:
    photos = [Image.fromarray(read_picture(photo_path(name))) for name in PHOTOS]
    wide = [np.asarray(photo.resize((width + 20 * FPS, height))) for photo in photos]
    with av.open(path, "w") as container:
        stream = container.add_stream("libx264", rate=FPS, options={"preset": "ultrafast"})
        stream.codec_context.width, stream.codec_context.height = width, height
        for index in range(seconds * FPS):
            shot, left = divmod(index, 20 * FPS)
            view = np.ascontiguousarray(wide[shot % len(wide)][:, left : left + width])
            container.mux(stream.encode(av.VideoFrame.from_ndarray(view)))
        container.mux(stream.encode())
    rows = (f"{second},joy,0.9\n" for second in range(10, seconds, 20))
    path.with_suffix(".csv").write_text("at,label,intensity\n" + "".join(rows))


def peak_gb(*arguments: object) -> float:
    return of_command(*FLASHBULB, *arguments).peak_gb


def main() -> None:
    peak_gb("models")  # building the graphs is not part of watching
    first: dict[str, float] = {}
    over = False
    for name, shape in RECORDINGS.items():
        with tempfile.TemporaryDirectory() as folder:
            video = Path(folder, "recording.mp4")
            apart(record, video, *shape)
            for mode, limit in LIMIT_GB.items():
                flags = ["--no-captions" if mode == "no captions" else "--captions"]
                flags += ["--affect", str(video.with_suffix(".csv")), "--store", f"{folder}/{mode}"]
                peak = peak_gb("watch", video, "--person", "ada", *flags)
                ratio = peak / first.setdefault(mode, peak)
                print(
                    f"{name:12} {mode:12} {peak:.2f} GB (under {limit:g}), {ratio:.2f} of the first"
                )
                over |= peak >= limit
    sys.exit(int(over))


if __name__ == "__main__":
    main()
