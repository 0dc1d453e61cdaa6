"""A `user_profiles` folder, as the Nadine robot's two builds and its dialogue layer leave it."""

import json

import numpy as np
import pytest
from PIL import Image

from faces import room
from flashbulb.config import load_config
from helpers import ROOT, picture

SCENES = {
    "scene_20240105_100000": (
        "red",
        (512,),
        {"scene_type": "first_meeting", "description": "A room."},
    ),
    "scene_20240106_100000": ("green", (1, 512), {"episode_context": "my new kite"}),
    "scene_20240107_100000_ab12cd": ("green", (768,), {"user_message": "I got the job"}),
    "scene_20240108_100000": ("blue", None, {"scene_type": "observation"}),
}


@pytest.mark.parametrize(
    ("crop", "named"),
    [
        ("crops/u1.jpg", "/home/robot/user_profiles/u1/crops/u1.jpg"),
        ("crops/u1.jpg", "C:\\profiles\\u1\\crops\\u1.jpg"),
        ("u1_face.png", "/gone.jpg"),
        ("face_images/0.JPG", None),
    ],
)
def test_it_loads_as_it_is_and_is_never_rewritten(open_memory, store, crop, named):
    folder = store / "u1"
    for part in (
        "crops",
        "face_images",
        *(f"memorable_scenes/{p}" for p in ("images", "embeddings", "metadata")),
    ):
        (folder / part).mkdir(parents=True)
    Image.fromarray(room("ada")[40:160, 140:260]).save(folder / crop)
    (folder / "user_info.json").write_text(
        json.dumps({"user_id": "u1", "user_name": "Zoë", "face_image_path": named})
    )
    for day, (name, (colour, shape, facts)) in enumerate(SCENES.items(), start=5):
        scenes = folder / "memorable_scenes"
        Image.fromarray(picture(colour)).save(scenes / f"images/{name}.jpg")
        record = {"timestamp": f"2024-01-0{day}T10:00:00.5", "image_path": "/gone/a.jpg"} | facts
        (scenes / f"metadata/{name}_metadata.json").write_text(json.dumps(record))
        if shape:
            np.save(scenes / f"embeddings/{name}_embedding.npy", np.ones(shape))
    theirs = {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}

    with open_memory("nadine") as memory:
        assert memory.see(room("ada")).person == "u1"
        questions = "When did we first meet?", "the kite", "the job", "the blue thing"
        assert [memory.recall("u1", question)[0].scene.id for question in questions] == list(SCENES)
        assert memory.profile("u1").faces == 1
    assert {path: path.read_bytes() for path in theirs} == theirs


def test_the_example_file_selects_her_three_models(caplog):
    config = load_config(ROOT / "examples/nadine/config.yaml")
    assert (config.preset, config.mqtt.port, caplog.messages) == ("nadine", 1883, [])
    models = config.models
    assert ("clip" in models.embedder, models.captioner, bool(models.openface)) == (
        True,
        "moondream2",
        True,
    )
