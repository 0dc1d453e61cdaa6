"""A live run of 20 minutes: are memory, threads and files flat, and does `look_at` keep flowing?

    python benchmarks/soak.py DATA [--minutes N]

It needs Mosquitto and psutil. `flashbulb watch` loops a clip of DATA/video/people at 30 frames a
second, with the real models, and is sent a strong affect every 10 s. The broker is restarted once;
gaps are not counted while it is away. The second quarter of the run is compared with the last.
"""

import argparse
import sys
import tempfile
import time
from contextlib import ExitStack
from pathlib import Path

import numpy as np
import psutil

from flashbulb import SelectiveMemory

sys.path.insert(0, str(Path(__file__).parent.parent / "tests"))
from robot import Broker, Dialogue, Watcher
from servers import until

EVERY = 10  # seconds


def soak(clip: Path, folder: Path, minutes: float, stack: ExitStack) -> bool:
    SelectiveMemory(folder / "store").enrol("ada", clip)
    broker = Broker(folder).start()
    stack.callback(broker.stop)
    dialogue = Dialogue(broker.port)
    stack.callback(dialogue.close)
    flags = "--loop", "--mqtt", f"127.0.0.1:{broker.port}", "--store", folder / "store"
    watcher = Watcher(folder / "log", clip, *flags, fakes=False)
    stack.callback(watcher.process.kill)
    dialogue.expect("memory/scene_stored", scene_type="first_meeting")
    process, samples, gaps, stored = psutil.Process(watcher.process.pid), [], [], []
    turns, last = round(minutes * 60 / EVERY), None
    for turn in range(turns):
        if turn == turns // 2:
            broker.stop()
            broker.start()
            watcher.logs("Connected", 2)
            until(lambda: dialogue.subscriptions == 2)
            dialogue.heard, last = [], None
        dialogue.say(
            "affect/state", {"label": "joy", "intensity": 0.9, "user_message": f"No. {turn}"}
        )
        time.sleep(EVERY)
        heard, dialogue.heard = dialogue.heard, []
        stored += [m.payload for m in heard if m.topic.endswith("scene_stored")]
        for message in (m for m in heard if m.topic.endswith("look_at")):
            gaps += [message.timestamp - last] if last else []
            last = message.timestamp
        samples.append((process.memory_info().rss / 1e6, process.num_threads(), process.num_fds()))
    cores = sum(process.cpu_times()[:2]) / (time.time() - process.create_time())
    status = watcher.stop()

    early, late = (np.median(np.array_split(np.array(samples), 4)[n], axis=0) for n in (1, 3))
    for name, before, after in zip(
        ("memory, MB", "threads", "open files"), early, late, strict=True
    ):
        print(f"{name:11} {before:6.0f} to {after:6.0f}: {after / before:.3f}")
    short = np.mean(np.array(gaps) < 0.2)
    print(f"look_at: {short:.2%} of {len(gaps)} gaps under 200 ms, the longest {max(gaps):.2f} s")
    captioned = sum(b'"description": ""' not in payload for payload in stored)
    print(
        f"{len(stored)} of {turns} moments announced, {captioned} with captions; {cores:.2f} cores"
    )
    flat = late[0] / early[0] < 1.03 and (late[1:] <= early[1:] + 1).all()
    return bool(flat and short >= 0.99 and captioned >= 0.9 * turns and status == 0)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--minutes", type=float, default=20)
    arguments = parser.parse_args()
    clip = arguments.data / "video/people/a_again.mkv"
    with ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        met = soak(clip, folder, arguments.minutes, stack)
    sys.exit(int(not met))


if __name__ == "__main__":
    main()
