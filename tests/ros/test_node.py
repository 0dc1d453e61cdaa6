"""`flashbulb ros` and the rest of a robot, each in a process of its own, on real rclpy."""

import shlex
import signal
import sys
from datetime import UTC, datetime

import pytest

from faces import enrol, room
from helpers import ROOT, at, colour_of, picture, traces
from manual import fences
from servers import until

DECISIONS, SCENES = "/flashbulb/decisions", "/flashbulb/scenes"


def age_of(message):
    return (datetime.now(UTC) - datetime.fromisoformat(message["at"])).total_seconds()


def test_a_companion_as_the_manual_sets_it_up(graph, memory, tmp_path):
    enrol(memory, "ada")
    blocks = fences(ROOT / "docs/ros.md", "text")
    (tmp_path / "robot.yaml").write_text(next(b for b in blocks if "ros__parameters" in b))
    command = next(b for b in blocks if "--params-file" in b).replace("\\\n", "").splitlines()[0]
    robot = graph.robot()
    node = graph.node(*shlex.split(command)[3:], "-r", "__ns:=/r1", "-p", "reqests:=true")
    node.logs("Listening on /camera/image_raw, /asr/text, /tts/text, /r1/affect.")
    assert "reqests is no parameter of this node, and is ignored. Did you mean req" in node.log
    assert "hri_msgs is not installed" in node.log
    own = "/r1/flashbulb"
    decisions, scenes = f"{own}/decisions", f"{own}/scenes"
    answers = recalled, briefed = f"{own}/recall/response", f"{own}/brief/response"
    robot.do("listen", topics=[decisions, scenes, *answers])

    robot.show("/camera/image_raw", room("ada"), age=2)
    met = robot.expect(scenes, event="stored", person="ada", scene_type="first_meeting")
    assert age_of(met) >= 2 and "image_path" not in met
    assert robot.expect(scenes, event="captioned", id=met["id"])["description"]

    robot.write("/tts/text", "Where do you live?")
    robot.expect(scenes, speaker="agent", person="ada")
    robot.write("/asr/text", "I live in Leeds, by the canal.")
    robot.expect(scenes, utterance="I live in Leeds, by the canal.", person="ada")
    robot.write("/asr/text", '{"text": "My divorce')
    robot.write("/asr/text", "My PIN is 4821 at the bank.")
    robot.expect(decisions, blanked=True)
    robot.write("/r1/affect", {"label": "joy", "intensity": 0.9})
    robot.expect(decisions, label="joy", person="ada")
    robot.write("/asr/text", "Off the record, my divorce came through.")
    robot.expect(decisions, obeyed="off_record")

    robot.write(f"{own}/recall/request", {"id": 7, "question": "Do I live in Leeds?"})
    hit, *_ = robot.expect(recalled, id=7, person="ada")["results"]
    assert hit["scene"]["utterance"] == "I live in Leeds, by the canal."
    robot.write(f"{own}/brief/request", "Do I live in Leeds?")
    assert "canal" in robot.expect(briefed, person="ada")["text"]
    robot.write(f"{own}/brief/request", {"id": 8, "max_tokens": "many"})
    assert "whole number" in robot.expect(briefed, id=8)["error"]

    names = ["preset", "requests", "image_transport"]
    assert robot.do("get", node=own, names=names) == ["companion", True, "raw"]
    assert not robot.do("set", node=own, name="preset", value="default")
    robot.expect("/diagnostics", name=own, message="OK")

    robot.write("/asr/text", {"text": "I am allergic to nuts.", "person": "bo"})
    robot.expect(decisions, person="bo")
    assert node.end(signal.SIGINT) == 0 and "Traceback" not in node.log
    assert memory.scenes("bo")[0].utterance == "I am allergic to nuts."
    assert "A message on heard is skipped" in "".join(robot.heard)  # on /rosout
    assert not [word for word in ("divorce", " 4821 ") if word in "".join(robot.heard)]
    assert not traces(tmp_path, "divorce", " 4821 ")


def test_a_simulation_whose_graph_may_read_no_memories(graph, open_memory):
    memory = open_memory(captions=False)
    memory.keep("ada", picture("blue"), utterance="My divorce came through.", at=at(0))
    memory.keep("bo", utterance="Hello there.")
    memory.set_consent("bo", "withdrawn")
    memory.close()
    robot = graph.robot()
    node = graph.node(
        *shlex.split("--ros-args -p use_sim_time:=true -p image_transport:=compressed --"),
        *shlex.split("--person ada --ros-args -r image:=/eye -p selective_memory.cooldown:=0"),
    )
    robot.publish("/clock", "Clock", {"repeat": True}, clock=100)
    node.logs("Listening on /eye/compressed")
    robot.do("listen", topics=[DECISIONS, SCENES, "/flashbulb/recall/response"])
    robot.show("/eye/compressed", picture("red"), stamp=99)
    robot.write("/affect", {"label": "joy", "intensity": 0.9})
    scene = robot.expect(SCENES, event="captioned", emotion_label="joy")
    assert 0 < age_of(scene) < 60

    robot.write("/heard", "Forget that I told you about my divorce.")
    assert robot.expect(DECISIONS, obeyed="forget_topic")["matches"][0]["utterance"] is None
    robot.write("/flashbulb/recall/request", "My divorce?")
    assert "requests to true" in robot.expect("/flashbulb/recall/response")["error"]
    robot.write("/heard", {"text": "I am allergic to nuts.", "person": "bo"})
    robot.expect(DECISIONS, person=None, reason="nothing may be stored for this person")

    memory = open_memory()
    until(lambda: memory.scenes("ada")[0].description)
    assert node.end(signal.SIGTERM) == 0
    assert colour_of(memory.scene("ada", scene["id"]).image_path) == "red"
    assert not [word for word in ("divorce", "withdrawn") if word in "".join(robot.heard)]


def test_the_robots_own_people(graph, memory, store):
    memory.keep("old_ada", utterance="I live in Leeds.", at=at(0))
    robot, node = graph.robot(), graph.node("--preset", "companion", "--faces", "none", hri=True)
    robot.tells("ada", anonymous=False, face_id="f1", voice_id="v1")
    robot.tells("old_ada", anonymous=False, alias="ada")
    robot.tells("guest", anonymous=True, face_id="f2", voice_id="v2")
    robot.tells("room", anonymous=True, voice_id="anonymous_speaker")
    robot.tracks("persons/known", "ada", "old_ada", "9 lives")
    robot.tracks("persons/tracked", "ada", "room")
    robot.tracks("voices/tracked", "v1", "anonymous_speaker")
    node.logs("REP-155's topics")
    robot.do("listen", topics=[DECISIONS, SCENES])
    node.logs("old_ada is an alias of ada, and was merged")
    node.logs("cannot be part of a topic's name")

    robot.show("/image", picture("red"))
    robot.expect(SCENES, person="ada", scene_type="first_meeting")
    robot.publish("/humans/voices/v1/speech", "LiveSpeech", incremental="I am a lurch")
    robot.publish("/humans/voices/v1/speech", "LiveSpeech", final="I am allergic to nuts.")
    robot.expect(SCENES, person="ada", utterance="I am allergic to nuts.")
    robot.write("/heard", {"text": "I have a cat called Tom.", "person": "old_ada"})
    robot.expect(SCENES, person="ada", utterance="I have a cat called Tom.")
    smile = {"expression": "happy", "confidence": 0.75}
    robot.publish("/humans/faces/f1/expression", "Expression", {"repeat": True}, **smile)
    robot.expect(DECISIONS, person="ada", label="happy", intensity=0.75)

    robot.publish("/humans/voices/anonymous_speaker/speech", "LiveSpeech", final="I keep ferrets.")
    robot.expect(DECISIONS, person=None, reason="its voice is matched to no identified person")
    robot.tracks("persons/tracked", "ada", "guest", "room")
    robot.publish("/humans/voices/v2/speech", "LiveSpeech", final="I keep ferrets too.")
    robot.expect(DECISIONS, person=None, reason="its voice is matched to no identified person")
    robot.write("/heard", "We both keep ferrets.")
    robot.expect(DECISIONS, person=None, reason="ambiguous: 2 people were there around then")

    assert node.end(signal.SIGINT) == 0 and "Traceback" not in node.log
    assert memory.people() == ["ada"] and memory.scenes("ada")[0].utterance == "I live in Leeds."
    assert not traces(store, "ferrets", "lurch")


def test_a_camera_that_gives_nothing_and_arguments_that_are_wrong(graph):
    robot, node = graph.robot(), graph.node()
    robot.do("offer", topic="/image")
    wrong = {
        "store:=postgresql://u:hunter2@127.0.0.1/x": "Put the URL in FLASHBULB_STORE",
        "privacy.optin:=true": "Did you mean privacy.opt_in?",
        "requests": "Check what follows --ros-args",
    }
    for refused, fix in [(graph.node("--ros-args", "-p", one), wrong[one]) for one in wrong]:
        assert refused.process.wait(60) == 1
        assert fix in refused.log and "hunter2" not in refused.log
    node.logs("No Image comes on /image. The graph has /image (Image).")
    until(lambda: robot.do("reliability", topic="/image") == ["RELIABLE"])


@pytest.mark.parametrize(
    ("source", "fix"),
    [
        ("raise ModuleNotFoundError(name='rclpy')", "source /opt/ros/DISTRO/setup.bash"),
        ("import rclpy._rclpy_pybind11", "-m venv --system-site-packages"),
    ],
)
def test_without_a_usable_rclpy_the_fix_is_named(run, tmp_path, monkeypatch, source, fix):
    (tmp_path / "rclpy.py").write_text(source)
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.delitem(sys.modules, "rclpy", raising=False)
    assert fix in run("ros", "--ros-args", "-r", "image:=/eye", status=1).output
