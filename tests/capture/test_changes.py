"""Whose a thing that is put down is, and what keeps its picture out of the store."""

import numpy as np
import pytest
from PIL import Image

from faces import enrol, room
from flashbulb.pictures import read_picture
from helpers import at, configured, seconds, write_video

ADA, BO, CY = ("ada", 20, 50), ("bo", 120, 50), ("cy", 120, 50)


def view(*faces, things=()):
    """Things are black and white, since any colour would be a face."""
    image = room(*faces)
    for left in things:
        image[20:50, left : left + 30] = 10
        image[28:42, left + 8 : left + 22] = 240
    return image


def play(memory, first, last, *faces, things=(), **options):
    """A frame a second, both ends included. Gives the decisions about changes."""
    image = view(*faces, things=things)
    seen = [memory.see(image, at=at(t), **options) for t in range(first, last + 1)]
    return [d for sighting in seen for d in sighting.decisions if "put down" in d.reason]


def changes(memory, person="ada"):
    return [scene for scene in memory.scenes(person) if scene.scene_type == "change"]


def put_down(memory, start=0, **options):
    play(memory, start, start + 1, person="ada", **options)
    return play(memory, start + 2, start + 4, things=[300], person="ada", **options)


@pytest.fixture
def home(open_memory):
    return enrol(open_memory("companion"), "ada", "bo")


def test_the_scene_and_its_decision(open_memory, tmp_path):
    config = configured(models={"faces": "none"})
    memory = open_memory("companion", config=config, faces=None)
    (decision,) = put_down(memory)
    (scene,) = changes(memory)
    assert (decision.kept, decision.scene, seconds(scene.at)) == (True, scene, 4)
    assert (scene.utterance, scene.has_picture) == (None, True)
    assert scene.metadata["changed"] == [pytest.approx([0.75, 0.083, 0.075, 0.125], abs=0.02)]
    assert decision in memory.decisions("ada")

    memory.export_archive(tmp_path / "all.zip")
    other = open_memory(folder=tmp_path / "other")
    other.import_archive(tmp_path / "all.zip")
    assert changes(other)[0].metadata["changed"] == scene.metadata["changed"]


@pytest.mark.parametrize(
    ("preset", "rules"),
    [(None, {}), ("companion", {"keep_changes": False}), ("companion", {"policy": "timer"})],
)
def test_only_a_companion_keeps_it_and_no_control_of_a_study(open_memory, preset, rules):
    assert not put_down(open_memory(preset, **rules))


def test_it_is_hers_when_she_has_walked_out(home):
    play(home, 0, 2)
    play(home, 3, 5, ADA)
    play(home, 6, 6, ADA, things=[300])
    (decision,) = play(home, 7, 12, things=[300])
    assert (decision.person, decision.kept) == ("ada", True)


def test_it_is_hers_while_she_stays_and_her_sitting_and_leaving_are_no_change(home):
    play(home, 0, 1)
    assert not play(home, 2, 45, ADA)
    assert play(home, 46, 49, ADA, things=[300])
    assert not play(home, 50, 55, things=[300])
    assert len(changes(home)) == 1


@pytest.mark.parametrize("named", [None, "ada"])
def test_getting_up_is_no_change_if_she_was_there_from_the_start(home, named):
    play(home, 0, 3, ADA, person=named)
    assert not play(home, 4, 9, person=named)
    assert not play(home, 10, 15, ADA, person=named)


@pytest.mark.parametrize(
    ("faces", "why"),
    [
        ([ADA, BO], "more than one person"),
        ([ADA, CY], "more than one person"),
        ([CY], "not known"),
        ([], "nobody was seen"),
    ],
)
def test_whose_it_is_is_not_guessed(home, faces, why):
    play(home, 0, 2, *faces)
    (decision,) = play(home, 3, 6, *faces, things=[300])
    assert (decision.person, decision.kept, why in decision.reason) == (None, False, True)
    assert not changes(home) + changes(home, "bo")
    assert any(why in logged.reason for logged in home.decisions("ada")) == (ADA in faces)


def test_it_is_not_of_someone_who_had_left_or_came_only_later(home):
    play(home, 0, 0)
    play(home, 1, 3, BO)
    play(home, 4, 12)
    play(home, 13, 14, things=[300])
    (decision,) = play(home, 15, 17, ADA, things=[300])
    assert "nobody was seen" in decision.reason
    assert play(home, 18, 21, ADA)[0].person == "ada"


def test_what_changed_while_no_frames_came_is_not_of_whoever_is_seen_next(home):
    play(home, 0, 2)
    (decision,) = play(home, 3600, 3603, ADA, things=[300])
    assert "no frames came" in decision.reason


def test_a_few_named_frames_before_and_after_are_enough(home):
    play(home, 0, 0, person="ada")
    assert play(home, 3600, 3602, things=[300], person="ada")[0].kept


@pytest.mark.parametrize(
    ("named", "apart", "kept"), [("ada", 3600, True), (None, 60, True), (None, 3600, False)]
)
def test_frames_may_be_far_apart(home, named, apart, kept):
    for n in range(5):
        home.see(view(ADA, things=[300] * (n > 2)), person=named, at=at(n * apart))
    assert len(changes(home)) == kept


def test_another_camera_of_the_place_may_have_seen_her(open_memory):
    memory = open_memory("companion", config=configured(places={"hall": ["door", "shelf"]}))
    for second in range(6):
        play(memory, second, second, person="ada", source="door")
        play(memory, second, second, things=[300] * (second > 1), source="shelf")
    assert [scene.source for scene in changes(memory)] == ["shelf"]


def test_the_cap_holds_across_a_restart_and_a_replay_adds_nothing(open_memory):
    def tidy(memory, start):
        lefts = [220, 280, 340]
        rounds = [
            play(memory, start + 4 * n, start + 4 * n + 3, things=lefts[:n], person="ada")
            for n in range(4)
        ]
        memory.close()
        return [decision.kept for decisions in rounds for decision in decisions]

    def opened():
        return open_memory("companion", changes_per_hour=2)

    assert tidy(opened(), 0) == tidy(opened(), 0) == [True, True, False]
    assert tidy(opened(), 1800) == [False] * 3
    assert len(changes(opened())) == 2
    assert "used up" in opened().decisions("ada")[-1].reason
    assert tidy(opened(), 3700) == [True, True, False]


def test_an_erased_change_is_not_stored_again_by_a_replay(home):
    home.forget_scenes("ada", [put_down(home)[0].scene.id])
    home.finish()
    put_down(home)
    assert not changes(home)


INTERRUPTIONS = {
    "pause": (lambda memory: memory.pause(), lambda memory: memory.resume()),
    "consent": (
        lambda memory: memory.set_consent("ada", "paused"),
        lambda memory: memory.set_consent("ada", "granted"),
    ),
    "off the record": (
        lambda memory: memory.hear("Don't remember this.", person="ada", at=at(1)),
        lambda memory: None,
    ),
}


@pytest.mark.parametrize("name", INTERRUPTIONS)
def test_what_is_put_down_while_nothing_may_be_stored_is_not_stored_later(home, name):
    begin, end = INTERRUPTIONS[name]
    play(home, 0, 1, person="ada")
    begin(home)
    play(home, 2, 5, things=[300], person="ada")
    end(home)
    play(home, 6, 12, things=[300], person="ada")
    assert not changes(home)
    assert play(home, 13, 16, person="ada")[0].kept


def test_frames_that_are_never_stored_lead_to_no_picture(home):
    play(home, 0, 1, person="ada")
    play(home, 2, 5, things=[300], person="ada", suppress_storage=True)
    assert not play(home, 6, 9, things=[300], person="ada")


def test_erasure_lets_go_of_the_room_as_it_was(home):
    play(home, 0, 1, ADA)
    play(home, 2, 2, ADA, things=[300])
    home.forget_person("ada")
    (timeline,) = home._parts.places.all()
    assert (timeline.people(), timeline.cameras["default"].view) == ([], None)
    assert not play(home, 3, 6, things=[300])


def test_a_bystander_is_masked(open_memory):
    memory = open_memory("companion", config=configured(privacy={"mask_others": True}))
    far_off = ("cy", 200, 24)
    play(enrol(memory, "ada"), 0, 1, ADA, far_off)
    (decision,) = play(memory, 2, 5, ADA, far_off, things=[300])
    stored = read_picture(decision.scene.image_path)
    assert np.ptp(stored[72, 212]) < 10 < 100 < np.ptp(stored[85, 45])


def test_a_photo_that_is_sent_in_does_not_disturb_the_camera(home):
    play(home, 0, 1, person="ada")
    home.see(np.rot90(view()), person="ada", at=at(2), still=True)
    assert play(home, 3, 5, things=[300], person="ada")[0].kept


@pytest.mark.parametrize("kind", ["video", "folder"])
def test_watch_notices_it(run, tmp_path, kind):
    frames = [(n / 10, view(things=[300] * (n >= 10))) for n in range(45)]
    if kind == "video":
        source = write_video(tmp_path / "room.mp4", frames)
    else:
        (source := tmp_path / "room").mkdir()
        for n, (_, image) in enumerate(frames[::10]):
            Image.fromarray(image).save(source / f"{n}.jpg")
    run("watch", source, "--person", "ada", "--preset", "companion")
    assert run("scenes", "ada").output.count("something changed") == 1
