"""A live `watch`, with a real Mosquitto and a stream on loopback. Tests play the dialogue."""

import gc
import json
import os
import subprocess
import sys
import time
from contextlib import ExitStack
from datetime import UTC, datetime

import psutil
import pytest

from faces import enrol, room
from flashbulb import Config, SelectiveMemory
from flashbulb.demo.recording import photo_path
from flashbulb.pictures import read_picture
from flashbulb.serve.mqtt.connection import Login, connect
from flashbulb.serve.mqtt.link import Link
from helpers import colour_of, link, traces
from robot import Broker, Dialogue, NetworkCamera, Watcher, Wire, installed
from servers import free_port, until

STATUS, STORED, DETECTED = "flashbulb/status", "memory/scene_stored", "graph/user_detected"
ENROL, AFFECT = "face_recognition/user_info", "affect/state"


class Robot:
    def __init__(self, stack, folder):
        self._stack, self.folder = stack, folder
        self.broker, self.camera = Broker(folder), NetworkCamera(room("ada"))
        stack.callback(self.broker.stop)
        stack.callback(self.camera.stop)

    def listen(self):
        self.broker.start()
        self.dialogue = Dialogue(self.broker.port)
        self._stack.callback(self.dialogue.close)
        return self.dialogue

    def watch(self, *flags, rules=None, fakes=True, **mqtt):
        mqtt = {"primary_host": "127.0.0.1", "port": self.broker.port} | mqtt
        settings = {"mqtt": mqtt, "selective_memory": {"appraisal_delay": 0} | (rules or {})}
        (self.folder / "config.yaml").write_text(json.dumps(settings))
        common = "--config", self.folder / "config.yaml", "--store", self.folder / "store"
        self.watcher = Watcher(self.folder / "log", self.camera.url, *common, *flags, fakes=fakes)
        self._stack.callback(self.watcher.process.wait)
        self._stack.callback(self.watcher.process.kill)
        return self.watcher

    def feel(self, words):
        self.dialogue.say(AFFECT, {"label": "joy", "intensity": 0.9, "user_message": words})
        return self.dialogue.expect(STORED, user_message=words)


@pytest.fixture
def robot(tmp_path):
    with ExitStack() as stack:
        yield Robot(stack, tmp_path)


@pytest.fixture
def known(open_memory):
    enrol(open_memory(), "ada")


@pytest.mark.skipif(os.name != "posix", reason="needs POSIX signals")
def test_a_visit_with_the_real_models(robot, real_models, any_face_model, tmp_path):
    dialogue, robot.camera.view = robot.listen(), read_picture(photo_path("astronaut"))
    robot.camera.start()
    watcher = robot.watch(fakes=False, snapshot_folders=[str(tmp_path / "views")])
    assert dialogue.expect(DETECTED, user_name="Unknown")["user_id"] is None

    dialogue.say(ENROL, {"user_name": "Eileen", "user_id": "u1"})
    assert dialogue.expect("graph/face_stored") == {
        "user_name": "Eileen",
        "user_id": "u1",
        "status": "face_stored",
    }
    assert dialogue.expect(DETECTED, user_id="u1", user_name="Eileen")["confidence"] > 90
    assert "Eileen" in dialogue.expect(STORED, scene_type="first_meeting")["user_message"]
    where = dialogue.expect("agent/control/look_at")
    assert (where["x"] < 0, where["y"] < 0, 0.4 < where["z"] < 1) == (True, True, True)

    stored = robot.feel("I got the job!")
    assert (stored["user_name"], stored["memorability"], stored["intensity"]) == (
        "Eileen",
        0.54,
        0.9,
    )
    assert len(stored["description"].split()) > 3
    assert list(tmp_path.glob(f"store/u1/memorable_scenes/embeddings/{stored['scene_id']}*"))

    dialogue.say("perception/capture_current_view", str(tmp_path / "views/now.jpg"))
    until((tmp_path / "views/now.jpg").exists)
    assert read_picture(tmp_path / "views/now.jpg").shape == (512, 512, 3)

    robot.camera.view = read_picture(photo_path("coffee"))
    assert dialogue.expect(DETECTED, user_name=None) == {
        "user_name": None,
        "user_id": None,
        "confidence": 0.0,
    }
    assert watcher.stop() == 0
    dialogue.expect(STATUS, online=False)
    assert "2 scenes kept for u1" in watcher.log


def test_a_closed_connection_leaves_no_socket_open(robot, request):
    robot.broker.start()
    login = Login(Config(mqtt={"port": robot.broker.port}).mqtt, None, "one", {}, 0)
    request.addfinalizer(gc.enable)
    gc.disable()  # in a long run, a full collection may be hours away
    before = psutil.Process().num_fds()
    for _ in range(10):
        connect(login, "127.0.0.1").close()
    assert psutil.Process().num_fds() < before + 10


def test_it_starts_with_nothing_up_and_outlives_restarts_and_a_stall(robot, known):
    watcher = robot.watch()
    watcher.logs("No broker")
    watcher.logs("gives no picture")
    dialogue = robot.listen()
    assert dialogue.expect(STATUS, online=True, frame_age=None)["trouble"]
    robot.camera.start()
    dialogue.expect(DETECTED, user_id="ada")
    robot.feel("one")

    robot.broker.stop()
    robot.camera.stop()
    watcher.logs("is gone")
    robot.broker.start()
    robot.camera.start()
    watcher.logs("Connected", 2)
    watcher.logs("is back", 2)
    until(lambda: dialogue.subscriptions == 2)
    robot.feel("two")

    robot.camera.view = None
    watcher.logs("has stalled")
    robot.camera.view = room("ada")
    watcher.logs("is back", 3)
    robot.feel("three")
    dialogue.heard.clear()
    status = dialogue.expect(STATUS, online=True)
    assert (status["frame_age"] < 2, status["affect_age"] < 30, status["write_age"] < 30) == (
        True,
    ) * 3
    assert "hunter2" not in watcher.log + str(status)
    watcher.process.kill()
    dialogue.expect(STATUS, online=False)  # the last will


def test_bad_messages_are_told_once_and_the_next_is_handled(robot, known, tmp_path):
    dialogue = robot.listen()
    dialogue.say(AFFECT, {"label": "anger", "intensity": 1, "user_id": "ada"}, retain=True)
    robot.camera.start()
    (tmp_path / "views").mkdir()
    link(tmp_path / "views/out", tmp_path)
    link(tmp_path / "views/link.jpg", tmp_path / "escaped.jpg")
    watcher = robot.watch("--no-captions", snapshot_folders=[str(tmp_path / "views")])
    dialogue.expect(STORED, scene_type="first_meeting", description="")
    timed = {"label": "fear", "intensity": 1, "user_message": "Remember this", "id": "m1"}
    for _ in range(3):
        for payload in (
            b"\xff{",
            b"[]",
            b" " * 300_000,
            {"label": "joy", "intensity": "high"},
            timed,
        ):
            dialogue.say(AFFECT, payload)
        dialogue.say(ENROL, {"user_id": ["x"]})
        dialogue.say("flashbulb/recall/request", {"user_id": "ada", "question": "red"})
        for path in (
            "escaped.jpg",
            "views/../escaped.jpg",
            "views/out/escaped.jpg",
            "views/link.jpg",
            "views/a.sh",
        ):
            dialogue.say("perception/capture_current_view", f"{tmp_path}/{path}")
    robot.feel("still here")
    for kind in (
        "retained",
        "not JSON",
        "no object",
        "too large",
        "intensity is a text of 4 characters",
        "handled already",
        "person id cannot be",
        "not allowed",
        "Links",
        "Only pictures",
    ):
        assert watcher.log.count(kind) == 1, kind
    assert not (tmp_path / "escaped.jpg").exists()
    assert not dialogue.on("flashbulb/recall/response")
    labels = [scene.emotion_label for scene in SelectiveMemory(tmp_path / "store").scenes("ada")]
    assert labels == ["neutral", "fear", "joy"]


def test_what_is_said_in_a_gap_is_kept_at_its_time_and_never_for_a_newcomer(
    robot, open_memory, tmp_path
):
    memory = enrol(open_memory(), "ada", "bo")
    dialogue, wire = robot.listen(), Wire(robot.broker.port).start()
    robot._stack.callback(wire.stop)
    robot.camera.start()
    watcher = robot.watch(port=wire.port)
    dialogue.expect(STORED, scene_type="first_meeting")
    dialogue.say("flashbulb/utterance", {"utterance": "Remember this: before the gap."})
    dialogue.expect(STORED, user_message="Remember this: before the gap.")
    wire.stop()
    watcher.logs("is gone")
    dialogue.say(AFFECT, {"label": "joy", "intensity": 0.9, "user_message": "I got the job!"})
    sent = datetime.now(UTC)
    wire.start()
    stored = dialogue.expect(STORED, user_id="ada", user_message="I got the job!")
    assert memory.scene("ada", stored["scene_id"]).at < sent

    wire.stop()
    watcher.logs("is gone", 2)
    robot.camera.view = room("bo")
    watcher.logs("bo is here")
    dialogue.say("flashbulb/utterance", {"utterance": "Remember this: whose is it?"})
    dialogue.say("flashbulb/utterance", {"utterance": "Remember this: mine.", "person": "bo"})
    wire.start()
    dialogue.expect(STORED, user_id="bo", user_message="Remember this: mine.")
    assert "cannot be told" in watcher.log and not traces(tmp_path / "store", "whose is it")


def test_the_tracked_face_is_enrolled_at_most_three_times_and_no_other(robot, tmp_path):
    dialogue, robot.camera.view = robot.listen(), room(("ada", 20, 100), ("bo", 240, 90))
    robot.camera.start()
    watcher = robot.watch("--preset", "nadine-hybrid")
    dialogue.expect(DETECTED, user_name="Unknown")
    memory = SelectiveMemory(tmp_path / "store")
    dialogue.say(ENROL, {"user_name": "Bo", "user_id": 7})
    dialogue.expect(STORED, user_id="7", scene_type="first_meeting")
    robot.camera.view = room("cy")
    time.sleep(1.2)
    dialogue.say(ENROL, {"user_name": "Bo", "user_id": 7})
    watcher.logs("is unlike that of 7")
    for size in (70, 80, 90, 100):
        robot.camera.view = room(("bo", 240, size))
        time.sleep(1.1)
        for _ in range(2):
            dialogue.say(ENROL, {"user_name": f"Bo {size}", "user_id": 7})
    until(lambda: memory.name_of("7") == "Bo 100")
    assert (memory.profile("7").faces, len(dialogue.on("graph/face_stored"))) == (3, 3)


def test_requests_and_an_appraisal_that_comes_late(robot, known, tmp_path):
    dialogue = robot.listen()
    robot.camera.start()
    robot.watch(requests=True, rules={"appraisal_delay": None})
    dialogue.expect(STORED, scene_type="first_meeting")
    time.sleep(1.6)
    before = datetime.now(UTC)
    robot.feel("I got the job!")
    scene = SelectiveMemory(tmp_path / "store").scenes("ada")[1]
    assert (
        1.5
        <= (datetime.now(UTC) - scene.at).total_seconds()
        <= 1.5 + (datetime.now(UTC) - before).total_seconds() + 0.1
    )
    assert colour_of(scene.image_path) == "red"

    dialogue.say("flashbulb/recall/request", {"id": 1, "question": "Remember the job?"})
    (hit,) = dialogue.expect("flashbulb/recall/response", id=1, person="ada")["results"]
    assert (hit["scene"]["id"], hit["scene"]["image_path"]) == (scene.id, str(scene.image_path))
    dialogue.say("flashbulb/brief/request", {"id": 1, "words": "Remember the job?"})
    assert "the job!" in dialogue.expect("flashbulb/brief/response", id=1, person="ada")["text"]
    dialogue.say("flashbulb/recall/request", {"id": 2, "user_id": "../x", "question": "job"})
    assert "is a path" in dialogue.expect("flashbulb/recall/response", id=2)["error"]
    said = {"id": 3, "action": "said", "content": "Remember the job?", "internal": True}
    dialogue.say("flashbulb/perception/request", said)
    past, present = dialogue.expect("flashbulb/perception/response", id=3)["messages"]
    assert "I got the job!" in past["content"]
    assert (present["role"], present["content"]) == ("user", 'ada said: "Remember the job?"')


def test_words_of_someone_out_of_view_and_of_the_robot(robot, known, tmp_path):
    dialogue = robot.listen()
    robot.camera.start()
    robot.watch("--preset", "companion", requests=True)
    dialogue.expect(STORED, scene_type="first_meeting")
    dialogue.say("flashbulb/reply", {"text": "Where are you?", "person": 42})
    dialogue.say("flashbulb/utterance", {"utterance": "In the cellar.", "user_id": 42})
    assert dialogue.expect(STORED, user_id="42")["user_message"] == "In the cellar."
    request = {"id": 1, "person": "42", "utterance": "He is fine.", "speaker": "Bo"}
    dialogue.say("flashbulb/keep/request", request)
    assert dialogue.expect("flashbulb/keep/response", id=1)["scene"]["image_path"] is None
    scenes = SelectiveMemory(tmp_path / "store").scenes("42")
    assert [scene.speaker for scene in scenes] == ["agent", None, "Bo"]


@pytest.mark.skipif(sys.platform != "linux", reason="needs a second loopback address")
def test_the_fallback_host_serves_until_the_primary_is_back(robot, known, tmp_path):
    (tmp_path / "primary").mkdir()
    primary = Broker(tmp_path / "primary")
    primary.port, primary.host = robot.broker.port, "127.0.0.2"
    robot.listen()
    robot.camera.start()
    watcher = robot.watch(primary_host=primary.host, fallback_host="127.0.0.1")
    robot.dialogue.expect(DETECTED, user_id="ada")
    try:
        primary.start()
        watcher.logs("Connected to the broker at 127.0.0.2")
    finally:
        primary.stop()


def test_user_password_and_tls(tmp_path, monkeypatch):
    key, certificate, users = (tmp_path / name for name in ("key.pem", "ca.pem", "users"))
    make = "req -x509 -newkey rsa:2048 -nodes -subj /CN=broker -addext subjectAltName=IP:127.0.0.1"
    for command in (
        [installed("openssl"), *make.split(), "-keyout", key, "-out", certificate],
        [installed("mosquitto_passwd"), "-b", "-c", users, "robot", "hunter2"],
    ):
        subprocess.run(command, check=True, capture_output=True)
    lines = f"certfile {certificate}", f"keyfile {key}", f"password_file {users}"
    broker = Broker(tmp_path, *lines).start()

    def check(password, **changes):
        monkeypatch.setenv("FLASHBULB_MQTT_PASSWORD", password)
        own = {"primary_host": "127.0.0.1", "port": broker.port, "username": "robot", "tls": True}
        mqtt = Config(mqtt=own | {"ca_file": str(certificate)} | changes).mqtt
        return Link(mqtt, [], print).check()

    try:
        assert check("hunter2") == "127.0.0.1"
        with pytest.raises(OSError, match="refused us"):
            check("wrong")
        with pytest.raises(OSError, match="certificate"):
            check("hunter2", ca_file=None)
    finally:
        broker.stop()


def test_doctor(run, robot, real_models):
    robot.broker.start()
    robot.camera.start()

    def states(*arguments, status):
        return {
            f["check"]: f["state"] for f in run("doctor", *arguments, "--json", status=status).json
        }

    well = states(robot.camera.url, "--mqtt", f"127.0.0.1:{robot.broker.port}", status=0)
    assert [well[check] for check in ("models", "camera", "broker")] == ["ok"] * 3
    robot.camera.stop()
    result = run("doctor", robot.camera.url, "--mqtt", f"127.0.0.1:{free_port()}", status=1)
    failed = [line.split()[1] for line in result.stdout.splitlines() if line.startswith("failed")]
    assert failed == ["camera", "broker"]
    assert "hunter2" not in result.output


def test_words_with_no_affect_and_a_second_robot_on_the_same_topics(robot, known, store):
    dialogue = robot.listen()
    robot.camera.start()
    watcher = robot.watch(requests=True)
    dialogue.expect(DETECTED, user_id="ada")
    dialogue.say("flashbulb/utterance", {"user_message": "Remember this: I moved to Basel."})
    dialogue.expect(STORED, user_id="ada", user_message="Remember this: I moved to Basel.")
    name = dialogue.expect(STATUS, online=True)["robot"]
    assert "ada is here" in watcher.log and "mqtt.prefix" not in watcher.log
    dialogue.say(STATUS, {"online": True, "client_id": "another", "robot": name})
    dialogue.say("flashbulb/utterance", {"user_message": "Remember this: either robot's."})
    watcher.logs("its own mqtt.prefix")
    dialogue.say("flashbulb/utterance", {"user_message": "Remember this: its.", "robot": "other"})
    dialogue.say(STATUS, {"online": False, "client_id": "another"})  # a crash: its robot goes on
    for whose in {}, {"robot": name}, {"person": "known only there"}:
        dialogue.say("flashbulb/utterance", {"utterance": "Remember this: either robot's."} | whose)
        dialogue.say("flashbulb/brief/request", whose)
    dialogue.say("flashbulb/utterance", {"user_message": "Remember this: mine.", "user_id": "ada"})
    dialogue.expect(STORED, user_id="ada", user_message="Remember this: mine.")
    assert not traces(store, "either robot's", "this: its")
    assert dialogue.on("flashbulb/brief/response") == []
    dialogue.say(STATUS, {"online": False, "client_id": "another", "left": True})
    robot.feel("Remember this: alone again.")
