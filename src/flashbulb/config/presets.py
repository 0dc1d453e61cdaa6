"""The presets, and what a settings file of the Nadine robot implies."""

from collections.abc import Mapping
from typing import Any

Layer = dict[str, Any]

NADINE_EMBEDDER = "openai/clip-vit-base-patch32"

PRESETS: Mapping[str, Layer] = {
    "default": {},
    "companion": {"policy": "adaptive", "keep_talk": True, "visits": True, "keep_changes": True},
    "nadine": {
        "trigger": "interval",
        "frame": "current",
        "affect_lifetime": None,
        "affect_spent": "never",
        "first_meeting": "check",
        "scene_ids": "time",
        "guards": False,
        "words_alone": False,
    },
    "nadine-hybrid": {
        "policy": "intensity",
        "emotion_source": "user",
        "frame": "next",
        "affect_lifetime": None,
        "affect_spent": "evaluated",
        "first_meeting": "enrolment",
        "guards": False,
        "words_alone": False,
    },
}

# The values that Nadine's code falls back on, where they differ from the ones that it ships.
_OMITTED_BY_NADINE = {
    "arousal_threshold": 0.3,
    "memorability_check_interval": 2.0,
    "w_emotion": 0.5,
    "w_novelty": 0.5,
    "novelty_threshold": 0.3,
    "memorability_threshold": 0.5,
    "happy_boost_factor": 1.0,
}
# The rules that her files give for one of her models: that model, and the values that she ships.
FOR_HER_MODELS = {
    "novelty_threshold": ("CLIP", (0.45, 0.3)),
    "happy_boost_factor": ("OpenFace", (1.2, 1.0)),
}
# On the interval trigger, her hybrid build runs the loop of the older one.
_OLDER_LOOP = {key: PRESETS["nadine"][key] for key in ("frame", "affect_spent")}


def merge(*layers: Mapping[str, Any]) -> Layer:
    merged: Layer = {}
    for layer in layers:
        for key, value in layer.items():
            both_nested = isinstance(value, Mapping) and isinstance(merged.get(key), Mapping)
            merged[key] = merge(merged[key], value) if both_nested else value
    return merged


def with_preset(given: Mapping[str, Any], *, nadine_file: bool) -> Layer:
    """The given settings, laid over those of the preset that they name or imply."""
    rules = given.get("selective_memory", {})
    if not isinstance(rules, Mapping):
        return dict(given)  # for validation to refuse
    rules = dict(rules)
    policy = str(rules.get("policy", "")).strip().casefold()
    implied = "default"
    if nadine_file:
        hybrid = policy == "intensity" or "intensity_threshold" in rules
        implied = "nadine-hybrid" if hybrid else "nadine"
    preset = str(given.get("preset", implied)).strip().casefold()
    under = merge(PRESETS.get(preset, {}), _OMITTED_BY_NADINE if nadine_file else {})
    if preset == "nadine-hybrid":
        if str(rules.get("trigger", "")).strip().casefold() == "interval":
            under |= _OLDER_LOOP
        if policy == "pad_arousal":  # that build kept the older build's names
            rules["policy"] = "intensity"
        if "arousal_threshold" in rules:
            rules.setdefault("intensity_threshold", rules["arousal_threshold"])
    models = {"embedder": NADINE_EMBEDDER} if nadine_file and preset == "nadine" else {}
    return merge(
        {"selective_memory": under, "models": models},
        {**given, "preset": preset, "selective_memory": rules},
    )
