"""Twenty clients at once against `flashbulb serve`, with the real models.

    python benchmarks/http_load.py [--clients N] [--seconds N]

Each client is one person, who sends frames and affect, keeps, lists, asks, and fetches pictures.
Half of them share one source. Every picture and utterance carries its sender's number, and at the
end each stored scene is checked against its person.
"""

import argparse
import os
import random
import re
import secrets
import subprocess
import sys
import tempfile
import time
from collections import defaultdict
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import httpx
import numpy as np

from flashbulb.pictures import encode_jpeg, read_picture

seconds_for: dict[str, list[float]] = defaultdict(list)
errors: list[str] = []

TOKEN = secrets.token_urlsafe()
BEARER = {"Authorization": f"Bearer {TOKEN}"}


def frame(number: int, seed: int) -> dict[str, bytes]:
    blocks = np.random.default_rng(seed).integers(0, 255, (30, 40, 3), np.uint8)
    blocks[:4, :4] = 10 * number
    return {"image": encode_jpeg(blocks.repeat(16, 0).repeat(16, 1))}


def sender_of(jpeg: bytes) -> int:
    return round(read_picture(jpeg)[8:56, 8:56].mean() / 10)


def client(url: str, number: int, until: float) -> set[str]:
    """Gives the ids of the scenes that the server acknowledged."""
    top, chance, kept = f"/api/people/p{number}", random.Random(number), set()
    who = {"person": f"p{number}", "source": "shared" if number % 2 else f"robot{number}"}

    def call(what: str, method: str, path: str, **given: Any) -> Any:
        began = time.monotonic()
        response = http.request(method, path, **given)
        seconds_for[what].append(time.monotonic() - began)
        if response.is_error:
            errors.append(f"{what}: {response.status_code} {response.text}")
            return {}
        return response.content if what == "thumbnail" else response.json()

    with httpx.Client(base_url=url, timeout=120, trust_env=False, headers=BEARER) as http:
        while time.monotonic() < until:
            seed = chance.randrange(10**9)
            words = f"I am number {number}, and this is thing {seed}."
            call("frame", "POST", "/api/frames", files=frame(number, seed), data=who)
            affect = who | {"label": "joy", "intensity": chance.random(), "utterance": words}
            kept.add(call("affect", "POST", "/api/affect", json=affect).get("scene_id"))
            upload = {"files": frame(number, seed + 1), "data": {"utterance": words}}
            kept.add(call("keep", "POST", f"{top}/scenes", **upload).get("id"))
            scenes = call("list", "GET", f"{top}/scenes")
            hits = call("recall", "GET", f"{top}/recall", params={"q": words})
            if any(
                scene["person"] != who["person"] for scene in [*scenes, *(h["scene"] for h in hits)]
            ):
                errors.append(f"p{number} was shown another's scene")
            call("thumbnail", "GET", f"{chance.choice(scenes)['image_url']}?side=320")
    return kept - {None}


def audit(url: str, number: int, acknowledged: set[str]) -> int:
    with httpx.Client(base_url=url, timeout=120, trust_env=False, headers=BEARER) as http:
        scenes = http.get(f"/api/people/p{number}/scenes?limit=1000").json()
        errors.extend(f"{lost} is lost" for lost in acknowledged - {s["id"] for s in scenes})
        for scene in scenes:
            own_words = re.search(rf"number {number},|, p{number}\.", scene["utterance"])
            if not own_words or sender_of(http.get(scene["image_url"]).content) != number:
                errors.append(f"{scene['id']} is under the wrong person")
    return len(scenes)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--clients", type=int, default=20, choices=range(1, 26))
    parser.add_argument("--seconds", type=float, default=60)
    given = parser.parse_args()
    with tempfile.TemporaryDirectory() as store:
        command = [sys.executable, "-m", "flashbulb", "serve", "--port", "0", "--store", store]
        environment = os.environ | {"FLASHBULB_TOKEN": TOKEN}
        with subprocess.Popen(
            command, stderr=subprocess.PIPE, text=True, env=environment
        ) as server:
            try:
                url = next(m[0] for line in server.stderr if (m := re.search(r"http://\S+", line)))
                numbers, until = range(given.clients), time.monotonic() + given.seconds
                with ThreadPoolExecutor(given.clients) as pool:
                    kept = list(pool.map(lambda number: client(url, number, until), numbers))
                scenes = sum(audit(url, number, kept[number]) for number in numbers)
            finally:
                server.terminate()
    for what, times in seconds_for.items():
        median, worst = np.percentile(times, [50, 95])
        print(f"{what:10} {len(times):5} requests, median {median:.2f} s, 95% within {worst:.2f} s")
    print(f"{scenes} scenes, {len(errors)} errors", *errors[:10], sep="\n")
    sys.exit(bool(errors))


if __name__ == "__main__":
    main()
