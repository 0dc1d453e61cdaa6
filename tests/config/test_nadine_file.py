"""Which models a settings file of Nadine's needs, and which of its values hold for ours."""

import pytest

from flashbulb import ModelError, SelectiveMemory
from flashbulb.backends import Verdict
from flashbulb.config import load_config
from flashbulb.models.choice import Models
from flashbulb.testing import FakeCaptioner
from helpers import picture

VISION = """\
perception:
  mqtt: {primary_host: robot}
  selective_memory:
    policy: vision
    w_emotion: 0.8
    novelty_threshold: 0.45
    happy_boost_factor: 1.2
"""
NO_OPENFACE = "perception: {selective_memory: {policy: pad_arousal}}\nmodels: {openface: nowhere}\n"


@pytest.fixture
def load(tmp_path):
    def load_text(text, flags=None):
        (tmp_path / "config.yaml").write_text(text)
        return load_config(tmp_path / "config.yaml", flags)

    return load_text


@pytest.mark.parametrize(
    ("more", "flags", "novelty", "boost"),
    [
        ("models: {openface: weights}", {}, 0.45, 1.2),
        ("", {}, 0.45, 1.0),
        ("", {"models.embedder": "siglip"}, 0.1, 1.0),
        ("models: {embedder: siglip, openface: weights}", {}, 0.1, 1.2),
        ("selective_memory: {happy_boost_factor: 1.2}", {"models.embedder": "siglip"}, 0.1, 1.2),
        ("", {"selective_memory.happy_boost_factor": 1.2}, 0.45, 1.2),
    ],
)
def test_her_values_hold_for_her_models_alone(load, store, more, flags, novelty, boost):
    with SelectiveMemory(store, config=load(VISION + more, flags)) as memory:
        rules = memory.config.selective_memory
    assert (rules.novelty_threshold, rules.happy_boost_factor) == (novelty, boost)
    assert (rules.policy, rules.w_emotion) == ("vision", 0.8)


def test_a_value_that_she_does_not_ship_is_the_users(load, store, caplog):
    config = load(VISION.replace("0.45", "0.15"))
    with SelectiveMemory(store, config=config, embedder="siglip") as memory:
        assert memory.config.selective_memory.novelty_threshold == 0.15
    assert "If yours was chosen for CLIP, remove it" in caplog.text


@pytest.mark.parametrize(("beside", "port"), [("mqtt: {port: 1884}", 1884), ("mqtt:", None)])
def test_a_section_beside_hers_adds_to_it(load, beside, port):
    mqtt = load(VISION + beside).mqtt
    assert (mqtt.primary_host, mqtt.port) == ("robot", port)


def test_pad_arousal_needs_no_openface(load, open_memory):
    config = load(NO_OPENFACE)
    memory = open_memory(config=config)
    memory.prepare()
    assert memory.see(picture(), person="ada").decisions[0].kept
    assert list(Models(config).on_pytorch()) == ["embedder"]  # what the doctor loads


class ByFace:
    name, judges = "by face", ("frame",)

    def judge(self, signals):
        return Verdict(False, 0, "never")


@pytest.mark.parametrize(
    ("flags", "policy"),
    [({}, "vision"), ({}, "adaptive"), ({}, ByFace()), ({"emotion_sampler.enabled": True}, None)],
)
def test_whatever_reads_expressions_needs_it_at_the_start(
    load, open_memory, monkeypatch, flags, policy
):
    monkeypatch.setattr("flashbulb.models.pytorch.best_device", lambda: "cpu")
    with pytest.raises(ModelError, match="OpenFace cannot be loaded"):
        open_memory(config=load(NO_OPENFACE, flags), policy=policy).prepare()


class Unloadable(FakeCaptioner):
    def prepare(self):
        raise OSError("no weights")


def test_with_no_captioner_scenes_are_stored_and_described_later(open_memory, caplog):
    with open_memory("nadine", captioner=Unloadable()) as memory:
        memory.prepare()
        memory.see(picture(), person="ada")
        with pytest.raises(ModelError, match="no weights"):  # a worker has no other job
            memory.work()
    assert (memory.captions, [s.description for s in memory.scenes("ada")]) == (False, [None])
    assert caplog.text.count("no weights") == 1
    with open_memory("nadine") as later:
        later.start()
    assert later.scenes("ada")[0].description
