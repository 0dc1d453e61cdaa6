"""The public surface: bad arguments, subscribers and threads."""

import math
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime

import pytest

import flashbulb
from flashbulb import ConfigError, FlashbulbError, InputError, SelectiveMemory
from helpers import COLOURS, at, colour_of, meet, moments, picture, python, show


@pytest.mark.parametrize(
    ("fields", "message"),
    [
        ({"intensity": math.nan}, "intensity is nan.*from 0 to 1"),
        ({"intensity": math.inf}, "intensity is inf"),
        ({"intensity": 80}, r"percentage, 0\.8"),
        ({"intensity": -0.1}, "from 0 to 1"),
        ({"intensity": "high"}, "'high'"),
        ({"intensity": True}, "True"),
        ({"intensity": None}, "None"),
        ({"label": " "}, "label is empty"),
        ({"label": 3}, "label must be text"),
        ({"user_intensity": 2}, "user_intensity is 2"),
        ({"arousal": math.nan}, "arousal is nan"),
        ({"suppress_storage": "false"}, "true or false"),
        ({"at": 12.5}, "must be a datetime"),
        ({"person": "../x"}, "is a path"),
    ],
)
def test_a_bad_affect_names_its_fault_and_harms_nothing(memory, fields, message):
    show(meet(memory), 0, 0)
    good = {"label": "joy", "intensity": 1, "at": at(0)}
    with pytest.raises(InputError, match=message):
        memory.feel(**good | fields)
    assert memory.feel(**good).kept


def test_a_naive_time_is_read_in_the_configured_zone(memory):
    scene = memory.keep("ada", picture(), at=datetime(2025, 1, 10, 9))
    assert scene.at == datetime(2025, 1, 10, 8, tzinfo=UTC)
    assert scene.metadata["timestamp"] == "2025-01-10T09:00:00+01:00"


def test_the_example_that_opens_the_package_works_on_the_present_clock(memory):
    memory.see(picture(), person="ada")
    assert memory.feel("joy", 0.9, utterance="I got the job!").kept
    (hit,) = memory.recall("ada", "Remember when I told you about the job?")
    assert hit.scene.utterance == "I got the job!"


def test_subscribers_hear_everything_in_order(memory):
    heard = []
    unsubscribe = memory.subscribe(heard.append)
    show(memory, 0, 0)
    memory.finish()
    kinds = [event.kind for event in heard]
    assert [k for k in kinds if k != "captioned"] == ["arrived", "stored", "decided", "departed"]
    assert kinds.index("captioned") > kinds.index("stored")
    assert heard[kinds.index("captioned")].scene.description == "Something red."
    unsubscribe()
    show(memory, 1, 1, person="bo")
    assert len(heard) == 5


def test_a_subscriber_may_fail_or_call_back_in(memory, caplog):
    memory.subscribe(lambda event: 1 / 0)
    memory.subscribe(lambda event: event.kind == "arrived" and memory.feel("joy", 1, at=at(0)))
    show(meet(memory), 0, 0)
    assert len(moments(memory)) == 1
    assert "A subscriber failed" in caplog.text


def test_several_threads_file_every_scene_under_its_own_person(memory):
    def camera(colour):
        for second in range(10):
            show(memory, second, second, colour, person=colour, source=colour)
            memory.feel("joy", 1, utterance=f"turn {second}", at=at(second), source=colour)
            memory.recall(colour, colour)

    with ThreadPoolExecutor(3) as pool:
        list(pool.map(camera, COLOURS))
    for colour in COLOURS:
        assert [colour_of(scene.image_path) for scene in memory.scenes(colour)] == [colour] * 11


def test_a_closed_memory_reads_and_does_not_write(memory):
    meet(memory).close()
    assert len(memory.scenes("ada")) == 1
    with pytest.raises(FlashbulbError, match="closed"):
        memory.see(picture(), person="ada")


def test_an_object_that_is_no_back_end_is_refused(store):
    with pytest.raises(ConfigError, match="captioner is a dict, which has no `caption`"):
        SelectiveMemory(store, captioner={})


def test_the_public_names_exist_and_are_few():
    assert all(hasattr(flashbulb, name) for name in flashbulb.__all__)
    assert len(flashbulb.__all__) <= 28


def test_importing_opening_and_help_load_no_model_library():
    program = """
import os, sys, flashbulb, flashbulb.cli
flashbulb.SelectiveMemory().scenes("ada")
flashbulb.cli.cli(["--help"], standalone_mode=False)
heavy = "onnx onnxruntime torch transformers tokenizers huggingface_hub av cv2 dlib".split()
print([name for name in heavy if name in sys.modules], os.environ["ORT_DISABLE_TELEMETRY"])
"""
    result = python("-c", program, ORT_DISABLE_TELEMETRY=0)
    assert result.stdout.splitlines()[-1] == "[] 1", result.stderr
