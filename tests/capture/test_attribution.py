"""Whose words they are, which sources share a room, and who was seen when."""

import numpy as np
import pytest
from PIL import Image

from faces import enrol, film, room
from flashbulb import Config, ConfigError
from flashbulb.pictures import read_picture
from helpers import at, configured, meet, picture, seconds, show, traces

WORDS = "Remember this: zanzibar."
FAR = ("cy", 20, 30)


@pytest.fixture
def memory(open_memory):
    return enrol(open_memory("companion"), "ada", "bo")


def owner(memory, second, **options):
    memory.hear(WORDS, at=at(second), **options)
    memory.finish()
    return next((p for p in memory.people() for s in memory.scenes(p) if s.utterance), None)


def spans(memory, *person, **period):
    found = memory.visits(*person, **period)
    return [(v.person, v.place, seconds(v.start), seconds(v.end)) for v in found]


@pytest.mark.parametrize(("other", "whose"), [(("bo", 240, 60), None), (("cy", 240, 60), None)])
def test_with_two_in_view_a_turn_is_nobodys(memory, other, whose):
    film(memory, 0, 2, ("ada", 20, 120), other)
    assert memory.active_person(at=at(1.9)) is None
    assert "ambiguous" in memory.feel("joy", 1, at=at(1.9)).reason
    assert owner(memory, 1.9) is whose


def test_a_face_far_behind_them_takes_nothing_away(memory):
    film(memory, 0, 2, ("ada", 200, 120), FAR)
    assert owner(memory, 1.9) == "ada"


@pytest.mark.parametrize("returns", [False, True])
@pytest.mark.parametrize(("view", "second"), [([FAR], 3), ([FAR], 20), ([], 20)])
def test_absence_is_not_presence(memory, view, second, returns):
    film(memory, 0, 2, "ada")
    film(memory, 2, second + 0.1, *view, fps=5)
    assert memory.active_person(at=at(second)) is None
    memory.hear(WORDS, at=at(second))
    film(memory, second + 1, second + 3, *["ada"] * returns)
    assert owner(memory, second) is None


@pytest.mark.parametrize(("second", "returns"), [(2.5, False), (4, True)])
def test_looking_away_is_not_leaving(memory, second, returns):
    film(memory, 0, 2, "ada")
    film(memory, 2, second + 0.1)
    assert memory.hear(WORDS, at=at(second)).pending == returns
    film(memory, second + 0.1, second + 2, *["ada"] * returns)
    assert [scene.utterance for scene in memory.scenes("ada")] == [None, WORDS]


def test_with_real_faces(open_memory, data, face_model):
    def view(*placed):
        canvas = Image.new("RGB", (960, 540), (120, 110, 100))
        for name, left, size in placed:
            face = Image.fromarray(read_picture(photos[name]))
            canvas.paste(face.resize((size, size)), (left, 100))
        return np.asarray(canvas)

    def play(first, last, *placed):
        for step in range(10 * first, 10 * last):
            memory.see(view(*placed), at=at(step / 10), still=False)
        return memory.hear(WORDS, at=at(last - 0.1), source="microphone")

    folders = sorted((data / "faces").iterdir())
    photos = {n: min(f.iterdir()) for n, f in zip(("ada", "bo", "cy"), folders, strict=False)}
    memory = open_memory(faces=face_model)
    for person in ("ada", "bo"):
        memory.enrol(person, photos[person])
    assert not play(0, 1, ("ada", 40, 300), ("bo", 600, 200)).kept
    assert play(1, 4, ("ada", 40, 300)).scene.person == "ada"
    assert not play(4, 9, ("cy", 600, 60)).kept and memory.active_person(at=at(8.9)) is None


def test_with_one_camera_every_source_shares_its_room(memory):
    film(memory, 0, 2, "ada")
    memory.see(picture(), person="bo", at=at(1), source="upload", still=True)
    assert memory.active_person(at=at(1.9), source="microphone") == "ada"
    assert memory.hear(WORDS, at=at(1.9), source="microphone").scene.has_picture


@pytest.mark.parametrize(
    ("places", "whose"),
    [
        ({}, None),
        ({"kitchen": ["left", "mic"]}, "ada"),
        ({"hall": ["right", "mic"]}, "bo"),
        ({"flat": ["left", "right", "mic"]}, None),
        ({"kitchen": ["left"]}, None),
    ],
)
def test_with_several_cameras_the_setting_says(open_memory, places, whose):
    memory = open_memory(config=configured(places=places))
    show(memory, 0, 2, source="left")
    show(memory, 0, 2, person="bo", source="right")
    assert owner(memory, 2, source="mic") == whose


def test_a_source_is_in_one_place():
    with pytest.raises(ConfigError, match="'mic' in one place only"):
        Config(places={"hall": ["mic"], "kitchen": ["mic"]})


def test_visits(memory, open_memory, run):
    film(memory, 0, 3, ("ada", 20, 100), ("bo", 240, 80))
    film(memory, 3, 20, fps=1)
    film(memory, 20, 22, "ada")
    film(memory, 100, 101, "ada")
    assert spans(memory, "ada") == [("ada", "default", 0.2, 21.9), ("ada", "default", 100.2, 100.9)]
    assert [span[0] for span in spans(open_memory(), since=at(2), until=at(50))] == ["ada", "bo"]
    assert "3 visits" in run("visits").stderr
    memory.set_consent("bo", "withdrawn")
    assert {span[0] for span in spans(memory)} == {"ada"}


def test_visits_are_the_companions_and_outlast_a_crash(open_memory):
    show(open_memory(), 0, 5)
    show(open_memory(config=configured(preset="companion", places={"hall": ["default"]})), 100, 145)
    assert spans(open_memory()) == [("ada", "hall", 100, 140)]


def test_visits_are_erased_with_their_time_and_their_person(memory, store):
    for second in range(0, 300, 10):
        memory.see(room("ada"), at=at(second), source="porch")
    assert memory.forget_scenes("ada", since=at(95), until=at(205)).visits == 1
    assert spans(memory) == [("ada", "porch", 0, 95), ("ada", "porch", 205, 290)]
    assert all(name.startswith("ada/") for name in traces(store, "porch"))
    memory.forget_person("ada")
    memory.finish()
    assert traces(store, "porch") == []


def test_no_visit_is_recorded_in_a_pause(memory):
    show(meet(memory), 0, 5)
    memory.pause()
    show(memory, 6, 60)
    memory.resume()
    show(memory, 61, 62)
    assert [span[2:] for span in spans(memory)] == [(0, 5), (61, 62)]
