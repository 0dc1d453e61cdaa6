"""The cores that a live `flashbulb watch` takes, and whether the `threads` setting caps them.

    python benchmarks/live_cpu.py DATA [--seconds N] [--against COMMIT]

It needs psutil and git. A recording is looped at its own speed, with one face enrolled and met
already, by this code and by that of an earlier commit. The count starts once the models are loaded.
The cap is measured on a recording that is played as fast as it decodes, with a moment every 3 s.
"""

import argparse
import io
import os
import shutil
import subprocess
import sys
import tarfile
import tempfile
import time
from pathlib import Path
from unittest.mock import patch

import footage
import psutil
from costs import FLASHBULB, of_command

ROOT, MOST_SHARE = Path(__file__).parent.parent, 0.5
VIEWS = (
    ("A person", "person", True),
    ("A person, no affect", "person", False),
    ("An empty room", "empty", True),
    ("A noisy room", "noisy", True),
)
LOOP, WARM_UP = 20, 6  # seconds
OVER = 1.05  # a start-up runs before the settings are read


def live(seconds: int, *arguments: object) -> float:
    command = list(map(str, (*FLASHBULB, "watch", "--loop", *arguments)))
    with psutil.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE) as process:
        try:
            if not any(b"is being watched" in line for line in process.stderr):
                sys.exit(f"This failed: {' '.join(command)}")
            time.sleep(WARM_UP)
            before = sum(process.cpu_times()[:2])
            time.sleep(seconds)
            if process.poll() is not None:
                sys.exit(f"This ended early: {' '.join(command)}")
            return (sum(process.cpu_times()[:2]) - before) / seconds
        finally:
            process.kill()


def copy_of(store: Path) -> Path:
    return shutil.copytree(store, Path(tempfile.mkdtemp(dir=store.parent), "store"))


def source_of(commit: str, folder: Path) -> Path:
    command = "git", "archive", commit, "src"
    packed = subprocess.run(command, cwd=ROOT, check=True, capture_output=True).stdout
    with tarfile.open(fileobj=io.BytesIO(packed)) as archive:
        archive.extractall(folder / "earlier", filter="data")
    return folder / "earlier/src"


def views(data: Path, folder: Path, store: Path, seconds: int) -> dict[str, float]:
    calm, found = folder / "calm.csv", {}
    of_command(*FLASHBULB, "enrol", "a", footage.clips(data)[0], "--store", store)
    of_command(*FLASHBULB, "watch", folder / "person.mp4", "--affect", calm, "--store", store)
    of_command(*FLASHBULB, "worker", "--once", "--store", store)
    for name, view, has_affect in VIEWS:
        flags = ["--affect", calm] * has_affect
        found[name] = live(seconds, folder / f"{view}.mp4", "--store", copy_of(store), *flags)
    return found


def measure(data: Path, folder: Path, seconds: int, against: str) -> bool:
    store, busy, met = folder / "store", folder / "busy.csv", True
    footage.record(folder / "person.mp4", footage.person(data), LOOP)
    footage.record(folder / "empty.mp4", footage.empty_room(data), LOOP)
    # At its usual quality, the encoder smooths most of the noise away.
    footage.record(folder / "noisy.mp4", footage.empty_room(data), LOOP, crf=17)
    footage.appraise(folder / "calm.csv", seconds + 2 * WARM_UP, strong=False)
    with patch.dict(os.environ, PYTHONPATH=str(source_of(against, folder))):
        earlier = views(data, folder, folder / "earlier/store", seconds)
    print(f"{'Cores':22}{against:>9}{'now':>9}  Share, at most {MOST_SHARE}")
    for name, cores in views(data, folder, store, seconds).items():
        print(f"{name:22}{earlier[name]:9.3f}{cores:9.3f}  {cores / earlier[name]:.2f}")
        met &= cores <= MOST_SHARE * earlier[name]
    rows = (f"{at},joy,0.9,Turn {at}\n" for at in range(1, LOOP, 3))
    busy.write_text("at,label,intensity,utterance\n" + "".join(rows))
    for threads in ("null", 1, 2):
        (settings := folder / "settings.yaml").write_text(f"threads: {threads}\n")
        flags = ["--affect", busy, "--store", copy_of(store), "--config", settings, "--captions"]
        cost = of_command(*FLASHBULB, "watch", folder / "person.mp4", *flags)
        print(f"threads: {threads:<4} {cost.cpu / cost.wall:.2f} cores for {cost.wall:.1f} s")
        met &= isinstance(threads, str) or cost.cpu / cost.wall <= OVER * threads
    return met


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--seconds", type=int, default=2 * LOOP)
    parser.add_argument("--against", default="9f09894")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        met = measure(arguments.data, Path(folder), arguments.seconds, arguments.against)
    sys.exit(int(not met))


if __name__ == "__main__":
    main()
