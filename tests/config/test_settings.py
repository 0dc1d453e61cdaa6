import sys

import pytest

from flashbulb import Config, ConfigError, ModelError, SelectiveMemory
from flashbulb.config import load_config

# The value that ships, and the one for a Nadine file that omits it.
TABLE = {
    "arousal_threshold": (0.25, 0.3),
    "intensity_threshold": (0.5, 0.5),
    "memorability_check_interval": (3.0, 2.0),
    "w_emotion": (0.8, 0.5),
    "w_novelty": (0.2, 0.5),
    "novelty_threshold": (0.45, 0.3),
    "memorability_threshold": (0.4, 0.5),
    "happy_boost_factor": (1.2, 1.0),
}
NADINE = """\
perception:
  mqtt: {primary_host: localhost, fallback_host: localhost, port: 1883, keepalive: 60}
  yolo_face: {model_path: weights/yolov8n-face.pt}
  selective_memory:
"""


@pytest.fixture
def load(tmp_path):
    def load_text(text, encoding="utf-8", **flags):
        file = tmp_path / "settings.yaml"
        file.write_bytes(text.encode(encoding))
        return load_config(file, flags)

    return load_text


@pytest.mark.parametrize("name", TABLE)
def test_shipped_values_and_those_that_a_nadine_file_omits(load, name):
    shipped, omitted = TABLE[name]
    for preset in ("default", "nadine", "nadine-hybrid"):
        assert getattr(Config(preset=preset).selective_memory, name) == shipped
    assert getattr(load(NADINE).selective_memory, name) == omitted


@pytest.mark.parametrize(
    ("preset", "expected"),
    [
        ("default", ("pad_arousal", "event", "robot")),
        ("nadine", ("pad_arousal", "interval", "robot")),
        ("nadine-hybrid", ("intensity", "event", "user")),
    ],
)
def test_presets(preset, expected):
    rules = Config(preset=preset).selective_memory
    assert (rules.policy, rules.trigger, rules.emotion_source) == expected


def test_under_hybrid_the_older_names_are_aliases():
    older = {"policy": "pad_arousal", "arousal_threshold": 0.7}
    rules = Config(preset="nadine-hybrid", selective_memory=older).selective_memory
    assert (rules.policy, rules.intensity_threshold) == ("intensity", 0.7)


@pytest.mark.parametrize(
    ("line", "preset"),
    [
        ("policy: pad_arousal", "nadine"),
        ("policy: intensity", "nadine-hybrid"),
        ("intensity_threshold: 0.6", "nadine-hybrid"),
    ],
)
def test_a_nadine_file_implies_its_preset(load, caplog, line, preset):
    assert load(f"{NADINE}    {line}").preset == preset
    assert not caplog.messages


def test_only_a_nadine_file_selects_clip(load, store, monkeypatch):
    assert Config(preset="nadine").models.embedder == "siglip"
    assert load(f"{NADINE}    policy: intensity").models.embedder == "siglip"
    config = load(NADINE)
    assert config.models.embedder == "openai/clip-vit-base-patch32"
    monkeypatch.setitem(sys.modules, "torch", None)
    with pytest.raises(ModelError, match=r"\[torch\].*--embedder siglip"):
        SelectiveMemory(store, config=config).prepare()
    other = SelectiveMemory(store, config=config, embedder="siglip").config
    assert (other.preset, other.models.embedder) == ("nadine", "siglip")


def test_later_layers_win(load, monkeypatch):
    def trigger(text, **flags):
        return load(text, **flags).selective_memory.trigger

    file = "preset: nadine\nselective_memory: {trigger: event}"
    assert trigger("") == "event"
    assert trigger("preset: nadine") == "interval"
    assert trigger(file) == "event"
    monkeypatch.setenv("NADINE_STORAGE_TRIGGER", "interval")
    assert trigger(file) == "interval"
    assert trigger(file, **{"selective_memory.trigger": "event"}) == "event"


@pytest.mark.parametrize(
    ("name", "text", "section", "key", "value"),
    [
        ("NADINE_ENABLE_VISUAL_MEMORY", "0", "selective_memory", "enabled", False),
        ("NADINE_STORAGE_TRIGGER", " Interval", "selective_memory", "trigger", "interval"),
        ("NADINE_STORAGE_EMOTION_SOURCE", "USER", "selective_memory", "emotion_source", "user"),
        ("NADINE_ENABLE_FER_SAMPLING", "1", "emotion_sampler", "enabled", True),
        ("NADINE_FER_INTERVAL", "0,5", "emotion_sampler", "interval", 0.5),
        ("NADINE_FER_NOVELTY", "true", "emotion_sampler", "novelty", True),
        ("NADINE_FER_LOG", "fer.jsonl", "emotion_sampler", "log", "fer.jsonl"),
    ],
)
def test_environment(monkeypatch, name, text, section, key, value):
    monkeypatch.setenv(name, text)
    assert getattr(getattr(load_config(), section), key) == value


def test_a_bad_variable_is_named(monkeypatch):
    monkeypatch.setenv("NADINE_STORAGE_TRIGGER", "sometimes")
    with pytest.raises(ConfigError, match=r"NADINE_STORAGE_TRIGGER.*'event' or 'interval'"):
        load_config()


CLEAN = "selective_memory:\n  cooldown: 2.5\n  label_weights:\n    fierté: 0.7\n"


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        (CLEAN, "utf-8-sig"),
        (CLEAN, "utf-16"),
        (CLEAN, "cp1252"),
        (CLEAN.replace("\n", "\r\n\r\n"), "utf-8"),
        (CLEAN.replace(".", ","), "utf-8"),
        (CLEAN.replace("selective_memory", "Selective-Memory"), "utf-8"),
    ],
)
def test_a_file_as_people_save_it(load, text, encoding):
    rules = load(text, encoding).selective_memory
    assert (rules.cooldown, rules.label_weights["fierté"]) == (2.5, 0.7)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (CLEAN.replace("  ", "\t"), "line 2: there is a tab"),
        (CLEAN.replace(": 2.5", ":\t2.5"), "line 2: there is a tab"),
        (CLEAN.replace(" ", "\xa0"), "line 2: there is a no-break space"),
        ("robot: \u201clobby\u201d", "line 1: the quotes are curly"),
        (f"```yaml\n{CLEAN}```\n", "line 1: that is a code fence"),
    ],
)
def test_what_was_pasted_in_is_named(load, text, message):
    with pytest.raises(ConfigError, match=message):
        load(text)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("selective_memory:\n  cooldwn: 3", r"line 2.*Did you mean selective_memory\.cooldown"),
        ("cooldown: 3", r"line 1.*Did you mean selective_memory\.cooldown"),
        ("selective_memory:\n\n  arousal_threshold: 80", r"line 3.*less than or equal to 1"),
        ("selective_memory:\n  cooldown: .nan", "line 2"),
        ("selective_memory:\n  cooldown: 1,500", "line 2.*decimals or thousands"),
        ("preset: nadine\npreset: default", "line 2.*already set on line 1"),
        ("preset: [nadine", "not valid YAML"),
        ("just words", "holds no settings"),
        ("timezone: Mars/Olympus", "Europe/Zurich"),
    ],
)
def test_a_mistake_is_refused_with_its_line(load, text, message):
    with pytest.raises(ConfigError, match=message):
        load(text)


def test_in_a_nadine_file_an_unknown_key_only_warns(load, caplog):
    assert load(f"{NADINE}    colour: red").preset == "nadine"
    assert "line 5: selective_memory.colour is not a setting" in caplog.text


def test_a_store_in_a_file_is_beside_that_file(load, tmp_path, monkeypatch):
    monkeypatch.delenv("FLASHBULB_STORE")
    assert load("store: memory").store == str(tmp_path / "memory")


def test_a_flag_stays_above_the_environment_when_settings_are_passed_on(monkeypatch):
    monkeypatch.setenv("FLASHBULB_STORE", "from-the-environment")
    assert load_config(load_config(None, {"store": "from-the-flag"})).store == "from-the-flag"
