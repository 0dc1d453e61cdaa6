"""Store first, describe later."""

import shutil
import threading

import numpy as np
import pytest

from flashbulb.capture import backlog
from flashbulb.testing import FakeCaptioner, FakeEmbedder
from helpers import COLOURS, at, colour_of, picture


@pytest.fixture(autouse=True)
def _no_pauses(monkeypatch):
    monkeypatch.setattr(backlog, "_PAUSE", 0)


class Failing(FakeCaptioner):
    def __init__(self, failures):
        self.failures, self.calls = failures, 0

    def caption(self, image):
        self.calls += 1
        if self.calls <= self.failures:
            raise RuntimeError("out of memory")
        return super().caption(image)


class Gated(FakeCaptioner):
    def __init__(self):
        self.begun, self.go, self.order = threading.Event(), threading.Event(), []

    def caption(self, image):
        self.begun.set()
        assert self.go.wait(30)
        self.order.append(colour_of(image))
        return super().caption(image)


def descriptions(memory):
    return [scene.description for scene in memory.scenes("ada")]


def test_a_scene_is_durable_before_its_caption_and_the_newest_is_captioned_first(open_memory):
    captioner = Gated()
    memory = open_memory(captioner=captioner)
    for second, colour in enumerate(COLOURS):
        memory.keep("ada", picture(colour), at=at(second))
        assert captioner.begun.wait(30)
    assert descriptions(open_memory()) == [None] * 3
    captioner.go.set()
    progress = []
    memory.finish(lambda *state: progress.append(state))
    assert captioner.order == ["red", "blue", "green"]
    assert descriptions(memory) == [f"Something {colour}." for colour in COLOURS]
    assert progress[-1][0] == progress[-1][1] > 0


@pytest.mark.parametrize(("failures", "caption"), [(2, "Something red."), (99, None)])
def test_a_caption_gets_three_tries_and_a_failure_loses_no_scene(open_memory, failures, caption):
    captioner = Failing(failures)
    memory = open_memory(captioner=captioner)
    memory.keep("ada", picture())
    memory.close()
    assert (descriptions(memory), captioner.calls) == ([caption], 3)


def test_the_next_writer_adds_missing_captions_and_a_reader_does_not(open_memory):
    with open_memory(captions=False) as first:
        first.keep("ada", picture())
    with open_memory() as reader:
        assert reader.recall("ada", "red")
    assert descriptions(reader) == [None]
    with open_memory() as writer:
        writer.keep("bo", picture())
    assert descriptions(writer) == ["Something red."]


@pytest.mark.parametrize("answer", [lambda image: 1 / 0, lambda image: np.full(4, np.nan)])
def test_a_failing_embedder_loses_no_scene_and_a_later_run_adds_the_vector(open_memory, answer):
    broken = FakeEmbedder()
    broken.embed_image = answer
    with open_memory(embedder=broken) as first:
        assert first.keep("ada", picture()).embedding_model is None
    with open_memory() as second:
        second.keep("bo", picture())
    assert second.scenes("ada")[0].embedding_model == "fake-embedder"


def test_a_late_caption_does_not_bring_back_a_removed_person(open_memory, store):
    captioner = Gated()
    memory = open_memory(captioner=captioner)
    memory.keep("ada", picture())
    assert captioner.begun.wait(30)
    shutil.rmtree(store / "ada")
    captioner.go.set()
    memory.close()
    assert not (store / "ada").exists()


def test_an_interruption_does_not_wait_for_captions(open_memory):
    captioner = Gated()
    with pytest.raises(KeyboardInterrupt), open_memory(captioner=captioner) as memory:
        memory.keep("ada", picture())
        raise KeyboardInterrupt
    assert descriptions(memory) == [None]
    captioner.go.set()


def test_a_description_stands_in_for_the_caption(open_memory):
    with open_memory() as memory:
        memory.keep("ada", picture(), description="A kite.")
    assert descriptions(memory) == ["A kite."]
