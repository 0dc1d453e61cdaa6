import json
import threading
import time
from datetime import UTC, datetime, timedelta
from types import SimpleNamespace

import pytest

from faces import room
from flashbulb import InputError
from flashbulb.backends import Detection
from flashbulb.capture import backlog
from flashbulb.records import Frame
from flashbulb.serve.mqtt import outbound
from flashbulb.serve.mqtt.bridge import Bridge
from flashbulb.serve.mqtt.inbound import Inbound
from flashbulb.serve.mqtt.requests import Requests
from flashbulb.sources.feeds import open_feed
from helpers import at, configured, picture


def test_look_at_is_in_metres_from_the_camera():
    # At 90 degrees the focal length is half the width, and a face of 33 pixels is 1.6 m away.
    face = Detection((420 - 16.5, 140 - 16.5, 33, 33))
    assert outbound.position(face, 640, 480, 90) == {"x": 0.5, "y": -0.5, "z": 1.6}


def test_a_flood_is_bounded_and_a_redelivery_is_ignored(caplog):
    inbound = Inbound({"affect/state": print}, 1000)
    for number, dup in [(0, False), (0, True), (0, False), *((n, False) for n in range(1, 999))]:
        payload = json.dumps({"n": number}).encode()
        inbound.receive("affect/state", SimpleNamespace(payload=payload, retain=False, dup=dup))
    assert [payload for _, payload, _ in inbound._waiting.queue][:3] == [b'{"n": 0}'] * 2 + [
        b'{"n": 1}'
    ]
    assert (inbound._waiting.qsize(), len(caplog.messages)) == (256, 2)


@pytest.mark.parametrize("fate", ["fails", "is late"])
def test_a_scene_is_announced_once_if_its_caption(open_memory, monkeypatch, fate):
    monkeypatch.setattr(backlog, "_PAUSE", 0)
    go, sent = threading.Event(), []
    captioner = SimpleNamespace(caption=lambda image: go.wait(30) and (fate == "is late") * "Late.")
    memory = open_memory(captioner=captioner)
    link = SimpleNamespace(publish=lambda topic, message, sure: sent.append(message["description"]))
    announcements = outbound.Announcements(memory, link)
    memory.subscribe(announcements.hear)
    memory.keep("ada", picture())
    announcements.tick()
    assert sent == []
    if fate == "is late":
        monkeypatch.setattr(outbound, "CAPTION_PATIENCE", 0)
        announcements.tick()
    go.set()
    memory.finish()
    assert sent == [""]


@pytest.mark.parametrize(
    "url",
    [
        "rtsp://me:hunter2@cam/1",
        "rtsp://me:hunter2@x/y@cam/1",
        "rtsp://me:a/hunter2@cam",
        "http://cam/user=me&pass=hunter2",
        "http://cam?p=a@hunter2",
    ],
)
def test_the_name_of_a_stream_holds_no_password(url):
    assert "hunter2" not in open_feed(url, configured()).name


@pytest.mark.parametrize("command", ["watch", "doctor"])
def test_a_mistyped_address_is_not_repeated(run, tmp_path, command):
    (tmp_path / "c.yaml").write_text("mqtt: {primary_host: 'mqtt://me:hunter2@127.0.0.1'}")
    for arguments in (["rtsp:/me:hunter2@127.0.0.1/x"], ["a.mp4", "--config", tmp_path / "c.yaml"]):
        assert "hunter2" not in run(command, *arguments, status=1).output


def test_what_is_stale_or_misdated_is_refused(memory):
    bridge, now = Bridge(memory, None), datetime.now(UTC)
    bridge._latest = time.monotonic(), Frame(room("cy"), now), memory.see(room("cy"))
    with pytest.raises(InputError, match="waited too long"):
        bridge._enrol(b'{"user_id": "dee"}', now - timedelta(seconds=8))
    with pytest.raises(InputError, match="clock"):
        bridge._feel(b'{"label": "joy", "intensity": 1, "at": "2020-01-01T00:00:00Z"}', now)
    assert memory.people() == []


@pytest.mark.parametrize(
    "who", [{"user_id": "ada"}, {"person": "ada"}, {"user_id": None, "person": "ada"}]
)
@pytest.mark.parametrize("name", ["recall", "perception"])
def test_a_request_is_answered_for_whom_it_names_and_not_for_who_is_there(memory, name, who):
    for person in ("ada", "bo"):
        memory.keep(person, picture(), utterance=f"My kite is called {person}kite.", at=at(0))
    memory.see(picture(), person="bo")
    sent = []
    link = SimpleNamespace(publish=lambda topic, response: sent.append(json.dumps(response)))
    asked = who | {
        "question": "Remember my kite?",
        "action": "said",
        "content": "Remember my kite?",
    }
    handle = Requests(memory, lambda: link).handlers()[f"flashbulb/{name}/request"]
    handle(json.dumps(asked).encode(), datetime.now(UTC))
    assert "adakite" in sent[0] and "bokite" not in sent[0]
