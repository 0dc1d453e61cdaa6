import shutil
import socket

import numpy as np
import pytest
from PIL import Image, ImageOps

from flashbulb import InputError
from flashbulb.demo.recording import photo_path
from flashbulb.models.catalogue import SFACE_FILE, YUNET_FILE
from flashbulb.models.downloads import fetch
from flashbulb.pictures import read_picture
from flashbulb.sources.video import VideoFile
from helpers import at, flashbulb, meet, moments

PEOPLE = "astronaut", "admiral"


def other_view(name):
    photo = ImageOps.mirror(Image.open(photo_path(name)).convert("RGB"))
    return np.asarray(photo.rotate(8).resize((360, round(360 * photo.height / photo.width))))


def test_enrolling_and_identifying(open_memory, face_model):
    memory = open_memory(faces=face_model)
    memory.enrol("astronaut", photo_path("astronaut"))
    assert memory.identify(other_view("astronaut")).person == "astronaut"
    assert memory.identify(other_view("admiral")).person is None
    assert memory.identify(photo_path("coffee")).reason == "there is no face"
    assert memory.identify(np.zeros((1, 900, 3), np.uint8)).person is None
    twins = np.hstack([other_view("admiral")] * 2)
    with pytest.raises(InputError, match="2 faces of like size"):
        memory.enrol("admiral", twins)


def test_a_crop_that_the_face_fills(open_memory, face_model):
    memory = open_memory(faces=face_model)
    memory.enrol("admiral", read_picture(photo_path("admiral"))[110:330, 165:360])
    assert memory.identify(photo_path("admiral")).person == "admiral"


@pytest.mark.parametrize("order", [1, -1])
def test_a_change_of_face_model_keeps_everyone(open_memory, sface, dlib, order):
    before, after = (sface, dlib)[::order]
    for person in PEOPLE:
        open_memory(faces=before).enrol(person, photo_path(person))
    memory = open_memory(faces=after)
    assert tuple(memory.identify(other_view(person)).person for person in PEOPLE) == PEOPLE


def test_the_emotion_model_reads_either_detectors_crop(open_memory, face_model):
    memory = open_memory(faces=face_model, policy="vision")
    read = {}
    for person in PEOPLE:
        (decision,) = meet(memory, person).see(photo_path(person), person=person).decisions
        read[person] = max(decision.expression, key=decision.expression.get), decision.kept
    assert read == {"astronaut": ("happy", True), "admiral": ("neutral", False)}


def test_vision_keeps_a_moment_of_a_happy_face(open_memory, face_model, data):
    memory = meet(open_memory(faces=face_model, policy="vision", memorability_check_interval=0.2))
    for offset, image in VideoFile(data / "video/acted/happy.mp4", max_side=640).frames():
        memory.see(image, person="ada", at=at(offset))
    assert [scene.emotion_label for scene in moments(memory)] == ["happy"]


@pytest.fixture
def no_hub(tmp_path):
    """An environment with no face files, and no way to fetch them."""
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        yield {
            "HF_ENDPOINT": f"http://127.0.0.1:{closed.getsockname()[1]}",
            "HF_HUB_OFFLINE": 1,
            "HF_HUB_CACHE": tmp_path,
            "FLASHBULB_CACHE": tmp_path,
            "FLASHBULB_MODELS": tmp_path,
        }


def test_missing_face_files_give_the_three_fixes(no_hub):
    result = flashbulb("identify", photo_path("admiral"), "--faces", "sface", **no_hub)
    (line,) = [line for line in result.stderr.splitlines() if line.startswith("Error")]
    assert result.returncode == 1
    assert all(fix in line for fix in ("--person", '".[dlib]"', "FLASHBULB_MODELS"))


def test_face_files_that_fail_their_hash_are_not_loaded(no_hub, sface, tmp_path):
    shutil.copy(fetch(YUNET_FILE), tmp_path / YUNET_FILE.name)
    (tmp_path / SFACE_FILE.name).write_bytes(bytes(SFACE_FILE.size))
    result = flashbulb("identify", photo_path("admiral"), "--faces", "sface", **no_hub)
    assert "fails its hash check" in result.stderr
    assert "--person" in result.stderr


def test_the_default_falls_back_on_dlib_says_so_and_asks_the_hub_once(no_hub, dlib):
    first, second = (flashbulb("identify", photo_path("admiral"), **no_hub) for _ in range(2))
    assert (first.returncode, second.returncode) == (0, 0)
    assert "Cannot download" in first.stderr
    assert second.stderr.startswith("Faces are recognised with dlib")
