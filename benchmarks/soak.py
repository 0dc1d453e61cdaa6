"""An hour with a camera, sound and questions: what grows, what stalls, and what is lost?

    python benchmarks/soak.py DATA [--minutes N]

It needs Mosquitto, psutil and the `voice` extra. `flashbulb watch --listen --serve` loops the
recording of `visit.py` under `companion`, with the real models. It is asked for a brief every 10 s
and sent a strong affect every 30 s. The broker is restarted once; gaps are not counted while it is
away. The second quarter of the run is compared with the last.
"""

import argparse
import os
import re
import secrets
import sys
import tempfile
import time
from contextlib import ExitStack
from itertools import cycle
from pathlib import Path

import httpx
import numpy as np
import psutil
import talks
import visit
from costs import apart

from flashbulb import SelectiveMemory

sys.path.insert(0, str(Path(__file__).parent.parent / "tests"))
from robot import Broker, Dialogue, Watcher
from servers import until

EVERY, FELT_EVERY, LOOP = 10, 3, 300  # seconds, rounds of those, and seconds


def start(data: Path, folder: Path, stack: ExitStack) -> tuple[Broker, Dialogue, Watcher]:
    apart(visit.record, data, video := folder / "visit.mkv", LOOP)
    SelectiveMemory(folder / "store").enrol("ada", data / visit.HEAD)
    broker = Broker(folder).start()
    stack.callback(broker.stop)
    dialogue = Dialogue(broker.port)
    stack.callback(dialogue.close)
    flags = "--loop", "--listen", "--preset", "companion", "--store", folder / "store"
    links = "--mqtt", f"127.0.0.1:{broker.port}", "--serve", "--port", 0
    watcher = Watcher(folder / "log", video, *flags, *links, fakes=False)
    stack.callback(watcher.process.kill)
    watcher.logs("is being watched")
    return broker, dialogue, watcher


def soak(data: Path, folder: Path, minutes: float, stack: ExitStack) -> bool:
    token = os.environ["FLASHBULB_TOKEN"] = secrets.token_hex(16)
    broker, dialogue, watcher = start(data, folder, stack)
    url = re.search(r"is at (http://[\d.:]+)", watcher.log)[1] + "/api/people/ada/brief"
    headers = {"Authorization": f"Bearer {token}"}
    client = stack.enter_context(httpx.Client(headers=headers, trust_env=False, timeout=60))
    questions = cycle(q.text for talk in talks.lives() if talk.fitted for q in talk.questions)
    process, samples, gaps, waits = psutil.Process(watcher.process.pid), [], [], []
    rounds, last, began = round(minutes * 60 / EVERY), None, time.monotonic()
    for number in range(rounds):
        if number == rounds // 2 + 1:
            broker.stop()
            broker.start()
            watcher.logs("Connected", 2)
            until(lambda: dialogue.subscriptions == 2)
            dialogue.heard, last = [], None
        if number % FELT_EVERY == 0:
            felt = {"label": "joy", "intensity": 0.9, "user_message": f"I won prize {number}!"}
            dialogue.say("affect/state", felt | {"user_id": "ada"})
        answer = client.get(url, params={"q": next(questions)}).raise_for_status()
        waits.append(answer.elapsed.total_seconds())
        time.sleep(max(0, began + (number + 1) * EVERY - time.monotonic()))
        heard, dialogue.heard = dialogue.heard, []
        for message in (m for m in heard if m.topic.endswith("look_at")):
            gaps += [message.timestamp - last] if last else []
            last = message.timestamp
        samples.append((process.memory_info().rss / 1e6, process.num_threads(), process.num_fds()))
    cores = sum(process.cpu_times()[:2]) / (time.time() - process.create_time())
    status = watcher.stop()

    early, late = (np.median(np.array_split(np.array(samples), 4)[n], axis=0) for n in (1, 3))
    names = "memory, MB", "threads", "open files"
    for name, before, after in zip(names, early, late, strict=True):
        print(f"{name:11} {before:6.0f} to {after:6.0f}: {after / before:.3f}")
    short = np.mean(np.array(gaps) < 0.2)
    print(f"look_at: {short:.2%} of {len(gaps)} gaps under 200 ms, the longest {max(gaps):.2f} s")
    print(f"{len(waits)} briefs: median {np.median(waits):.2f} s, the longest {max(waits):.2f} s")
    whole = is_whole(SelectiveMemory(folder / "store"), rounds)
    print(f"{cores:.2f} cores; its warnings:", *re.findall("(?m)^.*Warning.*$", watcher.log)[:9])
    flat = late[0] / early[0] < 1.03 and (late[1:] <= early[1:] + 1).all()
    return bool(flat and short >= 0.99 and whole and status == 0)


def is_whole(memory: SelectiveMemory, rounds: int) -> bool:
    scenes, felt = memory.scenes("ada"), len(range(0, rounds, FELT_EVERY))
    moments = sum((scene.utterance or "").startswith("I won prize") for scene in scenes)
    decided = [one for one in memory.decisions("ada") if one.kind == "words"]
    spoken, pictures = rounds * EVERY // visit.TURN, [s for s in scenes if s.has_picture]
    print(
        f"{moments} of {felt} affects stored; {len(decided)} utterances heard of {spoken} spoken, "
        f"{sum(one.kept for one in decided)} kept; {len(pictures)} pictures, "
        f"{sum(bool(scene.description) for scene in pictures)} captioned"
    )
    return moments == felt and len(decided) >= 0.98 * spoken


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--minutes", type=float, default=60)
    arguments = parser.parse_args()
    with ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        met = soak(arguments.data, folder, arguments.minutes, stack)
    sys.exit(int(not met))


if __name__ == "__main__":
    main()
