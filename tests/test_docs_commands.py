"""The manual's commands run as they are written, against servers and files of the tests' own."""

import json
import re
import runpy
import shlex
import shutil
import subprocess
import sys
import threading
import time
import tomllib
from contextlib import ExitStack, contextmanager
from pathlib import Path
from types import SimpleNamespace

import pytest
from mcp import Client, StdioServerParameters
from PIL import Image

from faces import room
from flashbulb.cli import demo, listen, live, serve, worker
from flashbulb.cli.output import Stopped
from flashbulb.serve.http.token import token_file
from flashbulb.sources import feeds, microphone
from helpers import ROOT, absent, at, write_video
from manual import examples, fences
from robot import Broker
from servers import ScriptedChat, http_server
from voices import talk, write_sound

SETS_UP_A_SERVER = re.compile(r"sudo |micromamba |pg/bin/")
FACES = {"ada": "ada", "ada1": "ada", "ada2": "ada", "frame": "ada", "p01": "bo", "unknown": "cy"}


@contextmanager
def stop_soon():
    """Ctrl-C, half a second into a command that would run for ever."""
    stop = threading.Event()
    threading.Timer(0.5, stop.set).start()
    yield stop


def webcam(source, max_side):
    while True:
        time.sleep(0.05)
        yield lambda: room("ada")


@pytest.fixture
def folder(tmp_path, monkeypatch, memory):
    """With every file that the manual names, and a scene of ada's in the store."""
    monkeypatch.chdir(tmp_path)
    for name, face in (FACES | {"cat": "cy"}).items():
        Image.fromarray(room(face)).save(f"{name}.jpg")
    for name, face in ("visit", "ada"), ("session", "bo"):
        write_video(tmp_path / f"{name}.mp4", [(n / 10, room(face)) for n in range(30)])
    sound = talk("I am allergic to peanuts.", 1)
    write_sound(tmp_path / "turn.wav", sound)
    write_sound(tmp_path / "talk.mp4", sound, "aac", pictures=[room("ada")] * 25)
    (tmp_path / "feelings.csv").write_text(fences(ROOT / "docs/transcripts.md", "csv")[0])
    (tmp_path / "study.yaml").write_text(fences(ROOT / "docs/studies.md", "yaml")[-1])
    said = "1\n00:00:01,000 --> 00:00:02,000\nRobot: Well?\nAda: I got a cat.\n"
    (tmp_path / "visit.srt").write_text(said)
    (tmp_path / "config.yaml").write_text("perception:\nmodels:\n  embedder: siglip\n")
    memory.keep("ada", room("ada"), utterance="I got a new job!", at=at(0))
    memory.finish()
    return tmp_path


@pytest.fixture
def ours(request, folder, memory):
    """Gives a command with our servers, and our scene, in place of those that it names."""
    with ExitStack() as stack:

        def broker():
            stack.callback((started := Broker(folder).start()).stop)
            return f"127.0.0.1:{started.port}"

        def chat():
            server = stack.enter_context(http_server(ScriptedChat))
            server.requests, server.pause, server.answer = [], 0, lambda request: "Hello."
            return server.url

        makers = {
            "localhost:1883": broker,
            "http://localhost:11434/v1": chat,
            "localhost:8750": lambda: request.getfixturevalue("serve")().url,
            "postgresql://flashbulb@db.lab/flashbulb": lambda: request.getfixturevalue("database"),
            "scene_20250403_123003_ef1497": lambda: memory.scenes("ada")[0].id,
        }
        made = {}

        def replaced(word):
            for named, make in makers.items():
                if named in word:
                    made[named] = made.get(named) or make()
                    word = word.replace(named, made[named])
            assert not re.search(r"localhost|db\.lab", word), f"{word} is not a server of ours"
            return word

        yield lambda line: [replaced(word) for word in shlex.split(line, comments=True)]


def check_install(words):
    extras = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
    if words[0] == "make":
        assert re.search(rf"(?m)^{words[1]}:", (ROOT / "Makefile").read_text())
    else:
        assert re.fullmatch(r"\.\[(\w+)\]", words[2])[1] in extras["optional-dependencies"]


def curl(words):
    words = [word.replace("$TOKEN", token_file().read_text()) for word in words]
    if not shutil.which("curl"):
        absent("curl")
    command = [*words, "--silent", "--fail", "--noproxy", "*"]
    assert json.loads(subprocess.check_output(command))


@pytest.mark.parametrize("text", examples("sh"))
def test_commands(text, run, ours, request, monkeypatch):
    for module in (listen, live, serve, worker):
        monkeypatch.setattr(module, "stop_on_signal", stop_soon)
    monkeypatch.setattr("os.fsync", lambda handle: None)  # a comparison waits for thousands
    monkeypatch.setattr(feeds, "_webcam", webcam)
    no_devices = SimpleNamespace(query_devices=list)
    monkeypatch.setattr(microphone, "_library", lambda: no_devices)
    monkeypatch.setattr(microphone.Microphone, "_connect", lambda _: iter(()))
    monkeypatch.setattr(demo, "_tell", lambda *_: None)  # it needs real faces, and has its own test
    for line in text.splitlines():
        words = [] if SETS_UP_A_SERVER.match(line) else ours(line.removeprefix("export "))
        while words and re.match(r"\w+=", words[0]):
            monkeypatch.setenv(*words.pop(0).replace("$PWD", str(Path.cwd())).split("=", 1))
        if words[:1] == ["curl"]:
            curl(words)
        elif words[:1] == ["flashbulb"]:
            if words[1] == "doctor":
                request.getfixturevalue("real_models")
            if {"serve", "--serve"} & {*words}:
                words += ["--port", "0"]
            try:
                run(*words[1:], typed="y\n")
            except Stopped as stop:
                assert stop.status == 0
        elif words[:1] == ["python"]:
            runpy.run_path(str(ROOT / words[1]))["main"](Path(words[2]))
        elif words:
            check_install(words)


@pytest.mark.anyio
@pytest.mark.parametrize("text", examples("json"))
async def test_the_settings_for_an_mcp_client(text, folder, store):
    given = json.loads(text)["mcpServers"]["flashbulb"]["args"]
    given = [str(folder / "visit.mp4") if word == "0" else word for word in given]
    arguments = [str(ROOT / "tests/fake_flashbulb.py"), *given, "--store", str(store)]
    async with Client(StdioServerParameters(command=sys.executable, args=arguments)) as client:
        assert not (await client.call_tool("keep", {"utterance": "Look!"})).is_error
