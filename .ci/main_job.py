"""The main job with the real models, by a flashbulb that is installed with no extras.

Run it in an empty folder, with that environment's Python: python main_job.py CHECKOUT
"""

import json
import re
import subprocess
import sys
import sysconfig
import urllib.request
from importlib.util import find_spec
from pathlib import Path

import av
import numpy as np
from PIL import Image, ImageDraw

import flashbulb

COMMAND = Path(sysconfig.get_path("scripts"), "flashbulb")


def run(*arguments: str) -> subprocess.CompletedProcess[str]:
    return subprocess.run([COMMAND, *arguments, "--store", "store"], capture_output=True, text=True)


def answer(*arguments: str):
    done = run(*arguments, "--json")
    assert done.returncode == 0, done.stderr
    return json.loads(done.stdout)


def files_in(package: Path) -> set[Path]:
    found = (path.relative_to(package) for path in package.rglob("*") if path.is_file())
    return {path for path in found if "__pycache__" not in path.parts}


def check_the_package(checkout: Path) -> None:
    installed = Path(flashbulb.__file__).parent
    assert installed.is_relative_to(sys.prefix), installed
    assert files_in(installed) == files_in(checkout / "src/flashbulb")
    assert not any(map(find_spec, ("torch", "dlib", "openai", "mcp", "psycopg", "skimage")))


def record() -> None:
    """Two seconds of a blue square, and two of a red circle."""
    with av.open("visit.mp4", "w") as container:
        stream = container.add_stream("mpeg4", rate=10)
        codec = stream.codec_context
        codec.width, codec.height, codec.bit_rate = 320, 240, 2_000_000
        for index in range(40):
            picture = Image.new("RGB", (320, 240), "white")
            if index < 20:
                ImageDraw.Draw(picture).rectangle((90, 50, 230, 190), "blue")
            else:
                ImageDraw.Draw(picture).ellipse((90, 50, 230, 190), "red")
            container.mux(stream.encode(av.VideoFrame.from_ndarray(np.asarray(picture))))
        container.mux(stream.encode())
    Path("feelings.csv").write_text("at,label,intensity,utterance\n3.5,joy,0.9,I got the job!\n")


def check_watch_and_recall() -> None:
    scenes = answer("watch", "visit.mp4", "--person", "ada", "--affect", "feelings.csv")["scenes"]
    assert [scene["scene_type"] for scene in scenes] == ["first_meeting", "moment"], scenes
    assert "red" in scenes[1]["description"].lower(), scenes
    for question in ("Remember when I told you about the job?", "Remember the red circle?"):
        assert [hit["scene"]["id"] for hit in answer("recall", "ada", question)] == [
            scenes[1]["id"]
        ], question
    assert answer("recall", "ada", "Do you remember the giraffe?") == []


def check_the_page() -> None:
    serve = [COMMAND, "serve", "--port", "0", "--store", "store"]
    handlers = urllib.request.ProxyHandler({}), urllib.request.HTTPCookieProcessor()
    fetch = urllib.request.build_opener(*handlers).open
    with subprocess.Popen(serve, stderr=subprocess.PIPE, text=True) as server:
        try:
            link = next(filter(None, (re.search(r"http://\S+", line) for line in server.stderr)))[0]
            url = link.partition("/?")[0]
            fetch(link).read()  # which signs in
            for page in ("/", "/docs"):
                parts = re.findall(r'"/?(static/[^"]+)"', fetch(url + page).read().decode())
                assert parts and all(fetch(f"{url}/{part}").read() for part in parts), page
            assert [person["id"] for person in json.load(fetch(f"{url}/api/people"))] == ["ada"]
        finally:
            server.terminate()


def check_a_missing_extra() -> None:
    """Its error must give a command that works for the way that flashbulb was installed."""
    command = re.search(r'pip install "([^"]+)"', run("mcp").stderr)
    plan = [sys.executable, "-m", "pip", "install", "--dry-run", command[1]]
    assert " mcp-" in subprocess.run(plan, capture_output=True, text=True, check=True).stdout


if __name__ == "__main__":
    check_the_package(Path(sys.argv[1]))
    record()
    check_watch_and_recall()
    check_the_page()
    check_a_missing_extra()
