"""The default preset: the frame of the moment, first meetings and the guards."""

import itertools
import re

import numpy as np
import pytest
from PIL import Image, ImageFilter

from flashbulb import Config
from helpers import BLACK, at, colour_of, meet, moments, picture, seconds, show


def blurred(colour):
    large = Image.fromarray(picture(colour)).resize((640, 480), Image.Resampling.NEAREST)
    return np.asarray(large.filter(ImageFilter.GaussianBlur(12)))


def test_the_first_usable_sight_is_the_first_meeting(memory):
    memory.see(BLACK, person="Zoë", at=at(0))
    memory.see(blurred("green"), person="Zoë", at=at(1))
    show(memory, 2, 40, person="Zoë")
    (scene,) = memory.scenes("Zoë")
    assert (scene.scene_type, scene.memorability) == ("first_meeting", 1.0)
    assert (seconds(scene.at), scene.emotion_label) == (2, "neutral")
    assert scene.utterance is None  # nobody said it
    assert scene.metadata["user_message"] == "This is the first time we met, Zoë."


def test_a_first_meeting_is_stored_under_every_policy_and_once(open_memory):
    show(open_memory(policy="intensity"), 0, 1)
    later = open_memory()
    assert show(later, 100, 101) == []
    assert [scene.scene_type for scene in later.scenes("ada")] == ["first_meeting"]


def test_nothing_is_stored_for_nobody(memory, store):
    assert memory.see(picture(), at=at(0)).person is None
    decision = memory.feel("anger", 1, at=at(0))
    assert (decision.kept, decision.pending, decision.person) == (False, False, None)
    assert not store.exists()


def test_a_late_affect_stores_the_frame_of_its_moment(memory):
    show(meet(memory), 0, 5, "red")
    show(memory, 5.5, 20, "blue")
    scene = memory.feel("joy", 0.9, at=at(5)).scene
    assert (colour_of(scene.image_path), scene.scene_type) == ("red", "moment")
    assert (seconds(scene.at), seconds(scene.frame_at)) == (5, 5)


@pytest.mark.parametrize(("sharp_at", "expected"), [(4, "red"), (3.9, "blue")])
def test_the_best_frame_of_the_second_up_to_the_moment_wins(memory, sharp_at, expected):
    meet(memory).see(picture("red"), person="ada", at=at(sharp_at))
    memory.see(blurred("blue"), person="ada", at=at(5))
    memory.see(picture("green"), person="ada", at=at(5.1))
    assert colour_of(memory.feel("joy", 1, at=at(5)).scene.image_path) == expected


@pytest.mark.parametrize(("moment", "expected"), [(2, "red"), (5, "blue")])
def test_else_the_nearest_frame_does(memory, moment, expected):
    show(meet(memory), 0, 0, "red")
    show(memory, 6, 6, "blue")
    assert colour_of(memory.feel("joy", 1, at=at(moment)).scene.image_path) == expected


@pytest.mark.parametrize(("moment", "pending"), [(4, False), (4.001, True)])
def test_with_no_frame_within_four_seconds_the_decision_is_pending(memory, moment, pending):
    show(meet(memory), 0, 0)
    decision = memory.feel("joy", 1, at=at(moment))
    assert (decision.pending, decision.kept) == (pending, not pending)


@pytest.mark.parametrize(("next_frame", "kept"), [(10, True), (10.001, False)])
def test_a_pending_affect_takes_their_next_frame_for_ten_seconds(memory, next_frame, kept):
    assert meet(memory).feel("joy", 1, person="ada", at=at(0)).pending
    (decision,) = show(memory, next_frame, next_frame)
    assert (decision.kept, decision.pending) == (kept, False)
    assert ("expired" in decision.reason) != kept


def test_a_pending_affect_never_takes_the_frame_of_someone_else(memory):
    meet(meet(memory), "bo").feel("joy", 1, person="ada", at=at(0))
    assert show(memory, 0, 2, "blue", person="bo") == []
    (decision,) = show(memory, 3, 3, "red")
    assert colour_of(decision.scene.image_path) == "red"


def test_closing_settles_what_is_pending(memory):
    meet(memory).feel("joy", 1, person="ada", at=at(0))
    memory.close()
    assert "the frames ended" in memory.decisions("ada")[-1].reason


def test_a_black_moment_is_kept_at_once_but_never_captioned_or_matched(memory):
    meet(memory).see(BLACK, person="ada", at=at(0))
    assert memory.feel("fear", 1, utterance="The power failed", at=at(0)).kept
    memory.finish()
    (scene,) = moments(memory)
    assert (scene.description, scene.embedding_model) == (None, None)
    assert memory.recall("ada", "red") == []  # what the fake embedder would take black for
    assert memory.recall("ada", "the power failed")[0].scene == scene


@pytest.mark.parametrize("preset", ["default", "nadine", "nadine-hybrid"])
def test_suppress_storage_never_stores(open_memory, preset):
    memory = meet(open_memory(preset))
    show(memory, 0, 1)
    decision = memory.feel("anger", 1, utterance="Remember this!", suppress_storage=True, at=at(1))
    show(memory, 1.5, 20)
    assert (decision.kept, decision.pending) == (False, False)
    assert moments(memory) == []


@pytest.mark.parametrize(
    ("label", "utterance", "gap", "kept"),
    [
        ("joy", "I got the job!", 14.999, False),
        ("JOY", "i got the job", 1, False),
        ("joy", None, 1, False),
        ("joy", "I got the job!", 16, False),
        ("joy", None, 15, True),
        ("joy", "And a raise!", 0, True),
        ("surprise", "I got the job!", 0, True),
    ],
)
def test_repeats(memory, label, utterance, gap, kept):
    show(meet(memory), 0, 16)
    memory.feel("joy", 0.9, utterance="I got the job!", at=at(0))
    decision = memory.feel(label, 0.9, utterance=utterance, at=at(gap))
    assert (decision.kept, "repeat" in decision.reason) == (kept, not kept)
    assert len(moments(memory)) == 1 + kept


def test_a_question_about_a_memory_does_not_become_one(memory):
    show(meet(memory), 0, 1)
    decision = memory.feel("joy", 1, utterance="Remember my Paris trip?", at=at(1))
    assert not decision.kept
    assert "ask for a memory" in decision.reason


def test_remember_this_is_always_kept(memory):
    show(meet(memory), 0, 2)
    for moment in (1, 2):
        assert memory.feel("neutral", 0, utterance="Remember this.", at=at(moment)).kept


def test_an_affect_belongs_to_whoever_was_active_at_its_moment(memory):
    show(meet(meet(memory), "bo"), 0, 5, "red")
    show(memory, 5.5, 10, "blue", person="bo")
    scene = memory.feel("joy", 1, at=at(3)).scene
    assert (scene.person, colour_of(scene.image_path)) == ("ada", "red")


def test_at_a_change_of_person_an_unnamed_affect_is_ambiguous(memory):
    show(meet(meet(memory), "bo"), 0, 5)
    show(memory, 5.5, 10, person="bo")
    decision = memory.feel("joy", 1, at=at(5.2))
    assert (decision.kept, decision.person) == (False, None)
    assert "ambiguous" in memory.decisions("ada")[-1].reason
    assert "ambiguous" in memory.decisions("bo")[-1].reason
    assert memory.feel("joy", 1, person="bo", at=at(5.2)).scene.person == "bo"


@pytest.mark.parametrize(("age", "kept"), [(60, True), (60.01, False)])
def test_frames_are_held_for_a_minute(memory, age, kept):
    show(meet(memory), 0, 70, step=1)
    decision = memory.feel("joy", 1, at=at(70 - age))
    assert (decision.kept, "too old" in decision.reason) == (kept, not kept)


def test_arrival_order_is_irrelevant(open_memory, tmp_path):
    outcomes = set()
    for number, order in enumerate(itertools.permutations([(1, "joy"), (3, "fear"), (5, "sad")])):
        memory = meet(open_memory(folder=tmp_path / str(number)))
        for start, colour in ((0, "red"), (2, "green"), (4, "blue")):
            show(memory, start, start + 1.5, colour)
        for moment, label in order:
            memory.feel(label, 1, at=at(moment))
        outcomes.add(tuple((s.id, colour_of(s.image_path)) for s in moments(memory)))
    (outcome,) = outcomes
    assert [colour for _, colour in outcome] == ["red", "green", "blue"]


@pytest.mark.parametrize(("gone", "active"), [(29.9, "ada"), (30, None)])
def test_looking_away_is_not_leaving(memory, gone, active):
    show(meet(memory), 0, 0)
    assert memory.see(BLACK, at=at(gone)).person == active


def test_who_is_active_is_tracked_per_source(memory):
    show(meet(meet(memory), "bo"), 0, 1, "red", source="lobby")
    show(memory, 0, 1, "blue", person="bo", source="lab")
    scene = memory.feel("joy", 1, at=at(1), source="lobby").scene
    assert (scene.person, scene.source, colour_of(scene.image_path)) == ("ada", "lobby", "red")


def test_a_replay_adds_nothing(open_memory):
    for _ in range(2):
        memory = open_memory()
        show(memory, 0, 2)
        memory.feel("joy", 1, at=at(2))
        memory.close()
    first, moment = memory.scenes("ada")
    assert re.fullmatch(r"scene_20250403_123000_[0-9a-f]{6}", first.id)
    assert re.fullmatch(r"scene_20250403_123002_[0-9a-f]{6}", moment.id)


def test_an_affect_with_no_time_is_dated_back_by_the_appraisal_delay(open_memory):
    memory = meet(open_memory(appraisal_delay=1.5))
    memory.see(picture(), person="ada")
    scene = memory.feel("joy", 1, person="ada").scene
    assert scene.at < scene.frame_at


def test_the_frame_buffer_keeps_to_its_cap_and_still_covers_the_minute(open_memory):
    memory = meet(open_memory(config=Config(limits={"frame_buffer_mb": 0.3})))
    show(memory, 0, 59, step=0.2)
    assert memory._parts.places.of("default").frames.bytes <= 300_000
    assert abs(seconds(memory.feel("joy", 1, at=at(10)).scene.frame_at) - 10) < 2


def test_a_frame_is_copied_on_entry(memory):
    buffer = picture("red")
    meet(memory).see(buffer, person="ada", at=at(0))
    buffer[:] = picture("blue")
    assert colour_of(memory.feel("joy", 1, at=at(0)).scene.image_path) == "red"
