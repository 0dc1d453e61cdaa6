import os
import tempfile
import time
from types import SimpleNamespace

import pytest

from faces import PatchFaces, room
from flashbulb import SelectiveMemory, Status
from flashbulb.capture.health import Health
from flashbulb.sources.feeds import Feed, is_live
from flashbulb.sources.live import LiveSource
from flashbulb.testing import FakeEmbedder
from helpers import at, colour_of, meet, show, three_colours
from servers import until


def test_the_newest_frame_is_the_one_used():
    with LiveSource(
        Feed("Count", lambda: (lambda n=n: n for n in range(100)), finite=True)
    ) as source:
        until(source._stopped.is_set)
        assert (source.take(1)[1], source.take(0), source.ended) == (99, None, True)


def test_a_file_plays_as_a_camera_with_its_affect(run, tmp_path):
    (tmp_path / "affect.csv").write_text("at,label,intensity\n3,joy,1\n")
    began = time.time()
    flags = "--person", "ada", "--realtime", "--affect", tmp_path / "affect.csv", "--json"
    scenes = run("watch", three_colours(tmp_path / "a.mkv"), *flags).json["scenes"]
    assert [colour_of(scene["image_path"]) for scene in scenes] == ["red", "green"]
    assert all(scene["embedding_model"] and scene["description"] for scene in scenes)
    assert time.time() - began > 5.8


def test_a_live_first_meeting_waits_for_a_face(store):
    options = {"embedder": FakeEmbedder(), "faces": PatchFaces(), "captions": False}
    with SelectiveMemory(store, live=True, **options) as memory:
        for second, view in enumerate([room(), room(), room("ada")]):
            memory.see(view, person="ada", at=at(second))
    assert [scene.at for scene in memory.scenes("ada")] == [at(2)]


def test_a_stores_trouble_is_not_the_cameras():
    idle = SimpleNamespace(trouble=None, taken_at=None)
    health = Health(idle, lambda: Status("The database is away.", 0, None))
    assert (health.camera()["trouble"], health.report()["trouble"]) == (
        None,
        "The database is away.",
    )


def test_a_timer_that_scores_an_old_affect_again_is_no_sign_of_new_affect(open_memory, monkeypatch):
    memory = meet(open_memory("nadine"))
    camera = SimpleNamespace(trouble=None, taken_at=None)
    health = Health(camera, memory.status)
    memory.subscribe(health.hear)
    assert health.report()["affect_age"] is None
    memory.feel("neutral", 0.1, person="ada", at=at(0))
    now = time.monotonic
    monkeypatch.setattr(time, "monotonic", lambda: now() + 600)
    assert [decision.kind for decision in show(memory, 1, 4)] == ["affect", "affect"]
    assert health.report()["affect_age"] >= 600


@pytest.mark.skipif(not os.access("/dev/shm", os.W_OK), reason="only Linux has that folder")
def test_a_recording_in_shared_memory_is_no_camera():
    with tempfile.NamedTemporaryFile(dir="/dev/shm", suffix=".mp4") as file:
        assert (is_live(file.name), is_live("/dev/video9")) == (False, True)
