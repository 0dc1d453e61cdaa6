"""The real command with the real models, each call in a process of its own."""

import io
import json
import os
import re
import shutil
import signal
import subprocess
import sys
from contextlib import redirect_stdout
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

from flashbulb.demo.recording import photo_path, record
from flashbulb.demo.story import VISITS
from helpers import ROOT, absent, flashbulb, picture, python, write_video
from manual import fences

pytestmark = pytest.mark.usefixtures("real_models")


def answer(*arguments, **environment):
    result = flashbulb(*arguments, "--json", **environment)
    assert result.returncode == 0, result.stderr
    return json.loads(result.stdout)


def test_the_demo_answers_rightly_and_leaves_the_users_store_alone(any_face_model):
    questions = answer("demo")["questions"]
    heard = [[hit["scene"]["utterance"] for hit in asked["recalled"]] for asked in questions]
    assert heard[6][1:] in ([], ["Remember this, it is how I take it."])  # the same cup, earlier
    del heard[6][1:]
    assert heard == [
        ["And this is Chelsea. I will miss her so much while I am away."],
        ["Look at this! They picked me for the next mission!"],
        [],
        ["Look what my crew gave me for my retirement!"],
        ["I have moved. I live in Boston now.", "In Arlington, by the river."],
        ["For your stiff knee, try a short walk after lunch."],
        [None],
        [],
        [],
    ]
    left, top, width, height = questions[6]["recalled"][0]["box"]
    assert left < 0.1 < left + width < 0.25 and 0.7 < top < 0.86 < top + height
    assert "rocket" in questions[1]["recalled"][0]["scene"]["description"].lower()
    assert not Path(os.environ["FLASHBULB_STORE"]).exists()


def test_words_alone_need_no_picture_model():
    program = """
from flashbulb import SelectiveMemory
from flashbulb.models import cache, runtime

asked = []
for module, name in (runtime, "network_path"), (runtime, "fetch"), (cache, "prepare"):
    real = getattr(module, name)
    setattr(module, name, lambda what, real=real: asked.append(repr(what)) or real(what))
with SelectiveMemory(preset="companion") as memory:
    memory.say("Where do you live?", person="u")
    memory.hear("Leeds.", person="u")
    memory.feel("joy", 1, utterance="I got the job!", person="u")
    print(memory.recall("u", "Where do I live?")[0].scene.utterance, *asked)
"""
    said = python("-c", program).stdout.lower()
    assert said.startswith("leeds.") and "minilm" in said
    assert not any(name in said for name in ("siglip", "smolvlm", "opencv"))


def test_watching_real_footage_and_recalling_it(data, tmp_path):
    affect = tmp_path / "affect.csv"
    affect.write_text("at,label,intensity,utterance\n1.5,joy,0.9,I got the job!\n")
    video = data / "video/people/a_again.mkv"
    scenes = answer("watch", video, "--person", "ada", "--affect", affect)["scenes"]
    assert [scene["scene_type"] for scene in scenes] == ["first_meeting", "moment"]
    for scene in scenes:
        vectors = Path(scene["image_path"]).parent.with_name("embeddings")
        vector = np.load(vectors / f"{scene['id']}_embedding.npy")
        assert (vector.shape, np.linalg.norm(vector)) == ((768,), pytest.approx(1))
        assert len(scene["description"].split()) > 3
    hits = answer("recall", "ada", "Remember when I told you about my new job?")
    assert hits[0]["scene"]["id"] == scenes[1]["id"]
    assert answer("recall", "ada", "Do you remember the giraffe?") == []


def test_the_main_job_opens_no_connection(any_face_model, tmp_path):
    """By the system's own record, which covers native libraries too."""
    if not shutil.which("strace"):
        absent("strace")
    # One picture and one turn of words reach every model, and each further caption takes seconds.
    video, affect = record(replace(VISITS[0], turns=VISITS[0].turns[1:3]), tmp_path)
    person = VISITS[0].person

    def calls(*arguments):
        trace = [
            "strace",
            "-f",
            "--seccomp-bpf",
            "-e",
            "trace=socket,connect",
            "-o",
            tmp_path / "t",
        ]
        subprocess.run([*trace, sys.executable, *arguments], check=True, capture_output=True)
        return [line for line in (tmp_path / "t").read_text().splitlines() if "AF_INET" in line]

    assert calls("-c", "import socket; socket.socket()")
    assert calls("-m", "flashbulb", "enrol", person, photo_path(person)) == []
    assert calls("-m", "flashbulb", "watch", video, "--affect", affect, "--captions") == []
    assert calls("-m", "flashbulb", "recall", person, "Remember the rocket?") == []
    assert sum(bool(scene["description"]) for scene in answer("scenes", person)) > 1


def test_models_says_what_is_present():
    states = {row["name"]: row["state"] for row in answer("models", "--list", HF_HUB_OFFLINE=1)}
    assert [states[name] for name in ("siglip", "minilm", "smolvlm")] == ["ready"] * 3


@pytest.mark.skipif(os.name != "posix", reason="needs POSIX signals")
def test_a_stop_signal_keeps_what_was_stored(tmp_path):
    video = write_video(tmp_path / "a.mkv", [(n / 10, picture(seed=n)) for n in range(100)])
    affect = tmp_path / "affect.csv"
    affect.write_text(
        "at,label,intensity,utterance" + "".join(f"\n{n},joy,1,{n}" for n in range(9))
    )
    command = [sys.executable, "-m", "flashbulb", "watch", video, "--person", "ada"]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    with subprocess.Popen([*command, "--affect", affect], **pipes) as process:
        first = process.stdout.readline()
        process.send_signal(signal.SIGTERM)
        _, errors = process.communicate(timeout=120)
    assert errors.splitlines()[-1].startswith("Stopped.")
    assert answer("scenes", "ada")[0]["id"] in first


def test_the_tutorial_prints_what_it_shows(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Image.open(photo_path("cat")).convert("RGB").save("frame.jpg")
    page = ROOT / "docs/tutorial.md"
    steps = [*zip(fences(page, "python"), fences(page, "text"), strict=True)]

    def gist(text):
        """Without what differs with the day and the processor."""
        lines = (
            line
            for line in text.splitlines()
            if not re.search(r"\.jpg|caption:|Coming up|Saturday", line)
        )
        return [re.sub(r"\b[A-Z][a-z]{2} \d+ [A-Z][a-z]{2}\b|[\d.]*\d", "", line) for line in lines]

    for program, shown in steps:
        with redirect_stdout(io.StringIO()) as printed:
            exec(program, {})
        assert gist(printed.getvalue()) == gist(shown)
