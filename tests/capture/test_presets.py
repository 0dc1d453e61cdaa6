"""The interval trigger, and the two builds of the Nadine robot."""

import pytest

from faces import enrol, film
from flashbulb import ConfigError
from helpers import at, colour_of, meet, moments, picture, seconds, show


def times(scenes):
    return [seconds(scene.at) for scene in scenes]


def test_a_person_is_checked_at_once_and_then_every_interval(open_memory):
    decisions = show(meet(open_memory("nadine")), 0, 9.5)
    assert times(decisions) == [0, 3, 6, 9]
    assert not any(decision.kept for decision in decisions)


def test_nadine_stores_one_feeling_again_every_fifteen_seconds(open_memory):
    memory = meet(open_memory("nadine"))
    assert memory.feel("joy", 1, at=at(0)).pending
    show(memory, 0, 46)
    assert times(moments(memory)) == [0, 15, 30, 45]


def test_the_cooldown_is_over_at_exactly_fifteen_seconds(open_memory):
    memory = meet(open_memory("nadine"))
    memory.feel("joy", 1, at=at(0))
    for second in (0, 14.999, 15):
        show(memory, second, second)
    assert times(moments(memory)) == [0, 15]


def test_each_person_has_their_own_cooldown(open_memory):
    memory = meet(meet(open_memory("nadine")), "bo")
    memory.feel("joy", 1, at=at(0))
    show(memory, 0, 0)
    show(memory, 1, 1, person="bo")
    assert times(moments(memory) + moments(memory, "bo")) == [0, 1]


def test_nadine_scores_the_latest_affect_and_stores_the_current_frame(open_memory):
    memory = meet(open_memory("nadine"))
    show(memory, 0, 2, "red")
    memory.feel("anger", 1, at=at(1))
    memory.feel("joy", 1, at=at(2))
    show(memory, 2.5, 4, "blue")
    (scene,) = moments(memory)
    assert (scene.emotion_label, colour_of(scene.image_path)) == ("joy", "blue")


def test_nadine_meets_at_the_first_check_and_then_cools_down(open_memory):
    memory = open_memory("nadine")
    show(memory, 0, 0)
    memory.feel("joy", 1, at=at(0.1))
    show(memory, 0.5, 20)
    assert [(s.scene_type, seconds(s.at)) for s in memory.scenes("ada")] == [
        ("first_meeting", 0),
        ("moment", 15),
    ]


def test_nadine_has_first_meetings_under_pad_arousal_only(open_memory):
    memory = open_memory("nadine", policy="intensity")
    show(memory, 0, 5)
    assert memory.scenes("ada") == []


def test_nadine_ids_are_local_times_with_a_suffix_only_on_a_collision(open_memory):
    memory = open_memory("nadine")
    first, second = (memory.keep("ada", picture(), at=at(offset)) for offset in (0, 0.5))
    assert first.id == "scene_20250403_143000"
    assert second.id.startswith("scene_20250403_143000_")
    assert len(memory.scenes("ada")) == 2


def test_a_clock_that_steps_back_resets_the_timers(open_memory):
    memory = meet(open_memory("nadine"))
    for start in (3600, 0):
        show(memory, start, start)
        memory.feel("joy", 1, at=at(start))
        show(memory, start + 0.5, start + 4)
    assert times(moments(memory)) == [3, 3603]


def test_hybrid_stores_the_next_frame_with_the_person_once(open_memory):
    memory = meet(meet(open_memory("nadine-hybrid")), "bo")
    show(memory, 0, 1, "red")
    assert memory.feel("neutral", 0, user_label="neutral", user_intensity=0.5, at=at(1)).pending
    show(memory, 1.5, 2, "green", person="bo")
    show(memory, 20, 60, "blue")
    (scene,) = moments(memory)
    assert (colour_of(scene.image_path), scene.memorability) == ("blue", 0.5)


def test_hybrid_has_no_cooldown_and_no_guards(open_memory):
    memory = meet(open_memory("nadine-hybrid"))
    for second in range(3):
        show(memory, second, second)
        memory.feel("joy", 0.9, utterance="Remember Paris?", at=at(second))
    show(memory, 3, 3)
    assert times(moments(memory)) == [0, 1, 2]


def test_on_the_interval_hybrid_runs_her_older_loop(open_memory, monkeypatch):
    monkeypatch.setenv("NADINE_STORAGE_TRIGGER", "interval")
    memory = meet(open_memory("nadine-hybrid"))
    show(memory, 0, 1)
    memory.feel("neutral", 0, user_label="joy", user_intensity=0.9, utterance="I won!", at=at(1))
    show(memory, 1.5, 34)
    memory.feel("neutral", 0.1, at=at(34))
    show(memory, 34.5, 55)
    assert times(moments(memory)) == [3, 18, 33]


def test_hybrid_does_not_meet_by_sight(open_memory):
    assert show(open_memory("nadine-hybrid"), 0, 5) == []


def test_on_the_default_interval_trigger_an_affect_stores_once(open_memory):
    memory = meet(open_memory(trigger="interval", cooldown=1, guards=False))
    show(memory, 0, 1, "red")
    memory.feel("joy", 1, at=at(1))
    show(memory, 1.5, 40, "blue")
    assert [colour_of(scene.image_path) for scene in moments(memory)] == ["red"]


@pytest.mark.parametrize(("felt", "kept"), [(5, 1), (4.9, 0)])
def test_an_affect_that_waits_out_a_cooldown_expires_after_ten_seconds(open_memory, felt, kept):
    memory = open_memory(trigger="interval")
    show(memory, 0, 5)  # the first meeting starts a cooldown too
    memory.feel("joy", 1, at=at(felt))
    show(memory, 5.5, 30)
    assert len(memory.scenes("ada")) == 1 + kept


class Untouchable:
    name = "untouchable"

    def embed_image(self, *_):
        pytest.fail("a model was used")

    embed_text = prepare = embed_image


@pytest.mark.parametrize("preset", ["default", "nadine", "nadine-hybrid"])
def test_the_off_switch(open_memory, monkeypatch, preset):
    meet(open_memory()).close()
    monkeypatch.setenv("NADINE_ENABLE_VISUAL_MEMORY", "0")
    memory = open_memory(preset, embedder=Untouchable())
    memory.prepare()
    assert memory.see(picture(), person="ada").person == "ada"
    assert "off" in memory.feel("anger", 1).reason
    assert memory.recall("ada", "green") == []
    with pytest.raises(ConfigError, match="NADINE_ENABLE_VISUAL_MEMORY"):
        memory.keep("ada", picture())
    assert moments(memory) == []


def test_nadine_carries_a_feeling_over_to_the_next_person_but_not_the_words(open_memory):
    memory = meet(meet(open_memory("nadine")), "bo")
    show(memory, 0, 1)
    memory.feel("joy", 1, utterance="I won the cup!", at=at(1))
    show(memory, 1.5, 4)
    show(memory, 10, 12, person="bo")
    said = {person: [s.utterance for s in moments(memory, person)] for person in ("ada", "bo")}
    assert said == {"ada": ["I won the cup!"], "bo": [None]}


def test_nor_a_strangers_words(open_memory):
    memory = meet(enrol(open_memory("nadine"), "ada"))
    film(memory, 0, 3, "cy")
    memory.feel("joy", 1, utterance="My diagnosis", at=at(2))
    film(memory, 10, 12, "ada")
    assert [scene.utterance for scene in moments(memory)] == [None]
