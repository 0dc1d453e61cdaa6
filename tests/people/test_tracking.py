import pytest

from faces import PatchFaces, enrol, film, room
from flashbulb import Config
from helpers import at, seconds


@pytest.fixture
def model():
    return PatchFaces()


@pytest.fixture
def memory(open_memory, model):
    return enrol(open_memory(faces=model), "ada", "bo")


def active(sightings):
    return [sighting.person for sighting in sightings]


def owners(memory):
    memory.finish()
    scenes = [scene for person in memory.people() for scene in memory.scenes(person)]
    return [(s.person, seconds(s.at)) for s in scenes if s.scene_type == "moment"]


def test_identity_needs_three_frames_that_agree(memory):
    assert active(film(memory, 0, 0.5, "ada")) == [None, None, "ada", "ada", "ada"]
    assert [scene.scene_type for scene in memory.scenes("ada")] == ["first_meeting"]


def test_one_frame_of_someone_else_is_neither_theirs_nor_the_active_persons(memory):
    film(memory, 0, 1, "ada")
    (odd,) = film(memory, 1, 1.1, "bo")
    assert (odd.person, odd.faces[0].person) == ("ada", None)
    assert film(memory, 1.1, 2, "ada")[-1].faces[0].person == "ada"
    assert memory.scenes("bo") == []


def test_single_photos_decide_alone(memory):
    assert memory.see(room("ada")).person == "ada"
    assert memory.see(room("bo")[::-1] // 2 + 120).person == "bo"
    assert memory.see(room("cy"), still=True).person is None


def test_a_close_runner_up_leaves_the_face_unknown(memory):
    assert set(active(film(memory, 0, 3, "ada and bo"))) == {None}
    identity = memory.identify(room("ada and bo"))
    assert (identity.person, identity.reason) == (None, "it is like two enrolled people")
    assert identity.confidence < 0.5


def test_recognition_runs_now_and_then(memory, model):
    film(memory, 0, 1, "ada", fps=30)
    model.searches = model.readings = 0
    assert set(active(film(memory, 1, 11, "ada", fps=30))) == {"ada"}
    assert (model.searches, model.readings) == (20, 5)


def test_a_moving_face_keeps_its_track(memory, model):
    film(memory, 0, 1, ("ada", 20, 80))
    model.readings = 0
    for step in range(60):
        sighting = memory.see(room(("ada", 20 + 4 * step, 80)), at=at(1 + step / 30))
        assert sighting.faces[0].person == "ada"
    assert model.readings < 10


@pytest.mark.parametrize("cut", [1, 1 + 1 / 30, 1 + 4 / 30])
def test_no_frame_after_a_swap_in_the_same_place_goes_to_the_one_before(memory, cut):
    film(memory, 0, cut, "ada", fps=30)
    named = [sighting.faces[0].person for sighting in film(memory, cut, 2, "bo", fps=30)]
    assert set(named) == {None, "bo"}


@pytest.mark.parametrize("other", ["cy", "nearly ada"])
def test_what_is_felt_before_a_stranger_goes_to_nobody(memory, other):
    film(memory, 0, 2, "ada")
    for start in (2, 2.1, 3.5, 6):
        film(memory, start, start + 0.1, other)
        memory.feel("anger", 1, utterance=str(start), at=at(start))
        last = film(memory, start + 0.1, {2: 2.1, 2.1: 3.5, 3.5: 6, 6: 7}[start], other)
    assert last[-1].person is None
    assert owners(memory) == []


def test_a_face_that_leaves_before_it_is_decided_takes_its_affect_with_it(memory):
    film(memory, 0, 2, "ada")
    film(memory, 2, 3.5, "nearly ada")
    assert memory.feel("anger", 1, at=at(3.4)).pending
    film(memory, 3.5, 5)
    assert owners(memory) == []


def test_an_affect_waits_for_the_face_of_its_moment_to_be_recognised(memory):
    film(memory, 0, 0.1, "bo")
    assert memory.feel("joy", 1, at=at(0)).pending
    film(memory, 0.1, 1, "bo")
    assert owners(memory) == [("bo", 0)]


def test_a_late_affect_goes_to_whoever_was_active_when_it_was_felt(memory):
    film(memory, 0, 3, "ada")
    film(memory, 3, 6, "bo")
    assert memory.feel("joy", 1, at=at(1.5)).scene.person == "ada"
    assert "ambiguous" in memory.feel("fear", 1, at=at(3.3)).reason


def test_the_nearest_face_is_active_and_a_small_difference_does_not_take_the_floor(memory):
    assert film(memory, 0, 1, ("ada", 20, 100), ("bo", 240, 60))[-1].person == "ada"
    assert set(active(film(memory, 1, 2, ("ada", 20, 100), ("bo", 240, 110)))) == {"ada"}
    last = film(memory, 2, 3, ("ada", 20, 100), ("bo", 240, 150))[-1]
    assert (last.person, [face.person for face in last.faces]) == ("bo", ["bo", "ada"])


def test_a_named_affect_finds_someone_who_is_not_the_nearest(memory):
    film(memory, 0, 1, ("ada", 20, 100), ("bo", 240, 60))
    assert memory.feel("joy", 1, person="bo", at=at(0.9)).scene.person == "bo"


def test_nobody_is_in_two_places(memory):
    last = film(memory, 0, 1, ("ada", 20, 80), ("ada", 240, 80))[-1]
    assert [face.person for face in last.faces].count("ada") == 1


@pytest.mark.parametrize("flaw", ["small", "blurred", "side-on"])
def test_a_poor_face_decides_nothing(memory, model, flaw):
    film(memory, 0, 1, "ada")
    model.nose, model.readings = 0.9 if flaw == "side-on" else 0.5, 0
    image = room(("bo", 20, 30 if flaw == "small" else 80), smooth=flaw == "blurred")
    sightings = [memory.see(image, at=at(1 + index / 10)) for index in range(20)]
    assert {(s.faces[0].flaw, s.faces[0].person) for s in sightings} == {(flaw, None)}
    assert sightings[-1].person == (None if flaw == "small" else "ada")
    assert model.readings == 0
    memory.feel("joy", 1, at=at(2.5))
    assert owners(memory) == []
    assert memory.identify(image).reason == f"the nearest face is {flaw}"


def test_a_named_person_needs_no_face_model(memory, model):
    model.searches = 0
    assert memory.see(room("bo"), person="ada").person == "ada"
    assert model.searches == 0


def test_a_face_that_another_process_enrols_is_soon_known(memory, open_memory):
    assert film(memory, 0, 1, "cy")[-1].person is None
    enrol(open_memory(), "cy")
    assert film(memory, 1, 4, "cy")[-1].person == "cy"


def test_identity_works_with_visual_memory_off(open_memory):
    memory = enrol(open_memory(enabled=False), "ada")
    assert film(memory, 0, 1, "ada")[-1].person == "ada"
    assert memory.scenes("ada") == []


def test_strangers_are_enrolled_only_on_request_and_only_when_steady_and_new(memory, open_memory):
    film(memory, 0, 5, "cy")
    assert memory.people() == ["ada", "bo"]
    eager = open_memory(config=Config(faces={"enrol_strangers": True}))
    film(eager, 0, 0.6, "cy")
    film(eager, 0.6, 6, "nearly ada")
    assert eager.people() == ["ada", "bo"]
    guest = film(eager, 6, 9, "cy")[-1].person
    film(eager, 9, 10)
    assert film(eager, 60, 65, "cy")[-1].person == guest
    assert eager.people() == ["ada", "bo", guest]
    assert [scene.scene_type for scene in eager.scenes(guest)] == ["first_meeting"]


@pytest.mark.parametrize("frames", [31, 33, 35])
def test_another_process_withdraws_them_from_the_next_frame(memory, open_memory, frames):
    def named(frame):
        return memory.see(room("ada"), at=at(frame / 30), still=False).faces[0].person

    assert [named(frame) for frame in range(frames)][-1] == "ada"
    open_memory().set_consent("ada", "withdrawn")
    assert named(frames) is None
