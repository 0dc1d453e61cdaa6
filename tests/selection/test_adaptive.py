import json
import random

import cv2
import pytest

from flashbulb import InputError
from flashbulb.config import Rules
from flashbulb.models.minilm import MiniLmEncoder
from flashbulb.records import EXPRESSIONS
from flashbulb.selection.adaptive import Adaptive
from flashbulb.selection.base import Signals
from flashbulb.selection.replay import replay
from helpers import COLOURS, at, colour_of, meet, moments, picture, show, three_colours, traces

NEWS = "My daughter is getting married in Lisbon next month."


def judged(signals, **rules):
    policy, habits, verdicts = Adaptive(Rules(**rules)), {}, []
    for number, given in enumerate(signals):
        given = {"label": "neutral", "intensity": 0.0, "at": at(3 * number), **given}
        verdicts.append(policy.judge(Signals(**given, habits=habits)))
        habits = verdicts[-1].habits
    return [verdict.keep for verdict in verdicts]


def joy(low, high, count=300):
    chance = random.Random(0)
    return [{"label": "joy", "intensity": chance.uniform(low, high)} for _ in range(count)]


def face(name, novelty=0.01):
    shares = dict.fromkeys(EXPRESSIONS, 0.01) | {name: 0.93}
    return {"kind": "frame", "expression": shares, "novelty": novelty}


def turn(memory, second, words, intensity=None):
    show(memory, second, second, COLOURS[second % 3])
    if intensity is None:
        return memory.hear(words, at=at(second))
    return memory.feel("joy", intensity, utterance=words, at=at(second))


@pytest.mark.parametrize("fraction", [0, 0.05, 0.2, 0.5, 0.9, 1])
@pytest.mark.parametrize(
    "turns",
    [
        joy(0.8, 1),
        joy(0.05, 0.2),
        joy(0.7, 0.7),
        sorted(joy(0, 1), key=lambda one: one["intensity"]),
        sorted(joy(0, 1), key=lambda one: -one["intensity"]),
    ],
    ids=["cheerful", "reserved", "constant", "rising", "falling"],
)
def test_everyone_gets_the_same_share(turns, fraction):
    assert sum(judged(turns, keep_fraction=fraction)) / 300 == pytest.approx(fraction, abs=0.03)


def test_a_short_visit_keeps_to_the_budget_too():
    assert judged([{"label": "joy", "intensity": 0.8}]) == [True]
    assert sum(judged(joy(0.5, 0.9, 20))) <= 6


def test_what_is_rare_for_them_counts_for_more():
    cheerful = joy(0.7, 0.9, 100)
    assert judged([*cheerful, {"label": "sadness", "intensity": 0.5}])[-1]
    assert judged([*cheerful, {"kind": "words", "disclosure": 0.55}])[-1]
    assert not judged([*cheerful, {"label": "joy", "intensity": 0.7}])[-1]
    assert judged([*joy(0.05, 0.2, 100), {"label": "joy", "intensity": 0.3}])[-1]


def test_a_face_or_a_view_alone_keeps_a_frame_and_then_fades():
    calm, rules = [face("neutral")] * 5, {"novelty_threshold": 0.1, "frames_per_hour": 1000}
    assert (
        judged([*calm, face("neutral", 0.12), face("happy")], **rules) == [False] * 5 + [True] * 2
    )
    for usual in (face("happy"), face("neutral", 0.3)):
        kept = judged([usual] * 60, **rules)
        assert kept[0] and not any(kept[15:])


def test_frames_have_a_cap_of_their_own():
    hours = ([face("neutral")] * 29 + [face("happy")]) * 80
    kept = [3 * number for number, keep in enumerate(judged(hours)) if keep]
    assert len(kept) == 8 and kept[4] - kept[0] >= 3600
    assert judged([*hours[:600], {"label": "joy", "intensity": 0.9}])[-1]


@pytest.mark.parametrize("preset", ["default", "nadine", "nadine-hybrid"])
def test_with_no_policy_named_words_go_to_adaptive(open_memory, store, preset):
    memory = meet(open_memory(preset))
    small_talk, news = turn(memory, 0, "Okay, thanks, zanzibar?"), turn(memory, 20, NEWS)
    show(memory, 21, 21)
    assert (small_talk.policy, small_talk.kept, news.policy) == ("adaptive", False, "adaptive")
    assert [(s.utterance, s.emotion_label) for s in moments(memory)] == [(NEWS, None)]
    assert "disclosure" in moments(memory)[0].reason
    assert "ask for a memory" in turn(memory, 40, "Do you remember my trip to Paris in May?").reason
    assert memory.feel("joy", 0.1, at=at(40)).policy != "adaptive"
    assert not traces(store, "zanzibar")


def test_a_named_policy_hears_for_itself(open_memory):
    memory = meet(open_memory(policy="pad_arousal"))
    assert not turn(memory, 0, NEWS).kept and turn(memory, 20, "Remember this!").kept
    with pytest.raises(InputError, match="empty"):
        memory.hear(" ")


@pytest.mark.usefixtures("real_models")
def test_real_words(open_memory):
    memory = meet(open_memory(sentence_encoder=MiniLmEncoder(), keep_essentials=False))
    said = {
        "Hi there!": False,
        "My daughter is getting married.": True,
        "Could you close the window?": False,
        "As I said, my daughter is getting married.": False,
        "That is very kind of you.": False,
        "i had a scan and they found a lump": True,
    }
    assert {w: turn(memory, 60 * n, w).kept for n, w in enumerate(said)} == said


def test_it_goes_on_after_a_restart_and_a_replay_adds_nothing(open_memory, tmp_path):
    turns = [(20 * n, f"thing {n}", one["intensity"]) for n, one in enumerate(joy(0.1, 1, 40))]

    def played(folder, part):
        memory = open_memory(
            folder=tmp_path / folder, policy="adaptive", frames_per_hour=0, keep_essentials=False
        )
        made = [turn(memory, *one) for one in part]
        return [(d.kept, d.memorability, d.threshold) for d in made], memory.scenes("ada")

    whole, scenes = played("whole", turns)
    assert played("parts", turns[:17])[0] + played("parts", turns[17:])[0] == whole
    again, after = played("whole", turns)
    assert again == whole and [s.id for s in after] == [s.id for s in scenes]
    memory = open_memory(folder=tmp_path / "parts")
    logged = memory.decisions("ada")
    policies = dict.fromkeys(("affect", "words"), "adaptive")
    same, more = (
        [outcome.kept for outcome in replay(logged, Rules(keep_fraction=share), policies)]
        for share in (0.2, 0.5)
    )
    assert same == [decision.kept for decision in logged] and sum(more) > 1.8 * sum(same)


def test_a_turn_that_waits_for_its_frame_counts_once(open_memory, store):
    memory = meet(open_memory(policy="adaptive", frames_per_hour=0))
    assert memory.feel("joy", 1, person="ada", at=at(0)).pending
    habits = (store / "ada/.flashbulb/habits.json").read_text()
    assert [d.kept for d in show(memory, 5, 5) if d.kind == "affect"] == [True]
    after = (store / "ada/.flashbulb/habits.json").read_text()
    assert [len(json.loads(text)["adaptive"]["habits"]["scores"]) for text in (habits, after)] == [
        1,
        1,
    ]


@pytest.mark.parametrize(
    "text",
    ["", "[]", '{"adaptive": 1}', '{"adaptive": {"until": 1, "habits": {"scores": [null]}}}'],
)
def test_damaged_habits_start_anew(open_memory, store, text):
    memory = meet(open_memory())
    (store / "ada/.flashbulb/habits.json").write_text(text)
    assert turn(memory, 0, NEWS).kept


def test_watch_with_no_affect_keeps_a_new_view_once(run, tmp_path):
    (tmp_path / "s.yaml").write_text("selective_memory:\n  cooldown: 1\n")
    video = three_colours(tmp_path / "a.mp4")
    command = "watch", video, "--person", "ada", "--config", tmp_path / "s.yaml", "--json"
    first, second = run(*command).json["scenes"]
    assert ("novelty" in second["reason"], colour_of(second["image_path"])) == (True, "green")
    assert (first["scene_type"], run(*command).json["scenes"]) == ("first_meeting", [])


def test_the_timer_prefers_a_turn(open_memory):
    memory = meet(open_memory(policy="timer", timer_period=100))
    show(memory, 0, 90, step=3)
    assert [turn(memory, second, "hello").kept for second in (95, 110, 130)] == [False, True, False]
    show(memory, 131, 215, step=3)
    assert [(s.at, s.utterance) for s in moments(memory)] == [
        (at(0), None),
        (at(110), "hello"),
        (at(212), None),
    ]


def test_random_keeps_its_share_and_is_the_same_in_a_replay(open_memory, tmp_path):
    def drawn(folder, **rules):
        memory = meet(open_memory(folder=tmp_path / folder, policy="random", **rules))
        return [memory.hear("hi", person="ada", at=at(20 * n)).pending for n in range(200)]

    assert drawn("a") == drawn("b") != drawn("c", random_seed=1)
    assert 25 < sum(drawn("a")) < 55


def test_a_moment_that_is_worked_out_takes_an_earlier_frame(memory):
    meet(memory)
    show(memory, 0, 4.6, "red", step=0.2)
    show(memory, 4.8, 7, "blue", step=0.2)
    assert colour_of(memory.feel("joy", 1, at=at(6.5), delay=1.5).scene.image_path) == "red"
    assert colour_of(memory.feel("fear", 1, at=at(5)).scene.image_path) == "blue"


def test_a_replay_with_other_settings_is_judged_anew(open_memory):
    def kept(fraction):
        memory = meet(open_memory(keep_fraction=fraction))
        return sum(turn(memory, 20 * n, f"I saw thing {n}").kept for n in range(10))

    assert (kept(0.2) < 5, kept(1)) == (True, 10)


def test_a_photo_is_not_passed_over_for_a_sharper_one_before_it(memory):
    meet(memory).see(picture("red"), person="ada", at=at(0), still=True)
    memory.see(cv2.blur(picture("blue"), (5, 5)), person="ada", at=at(0.3), still=True)
    assert colour_of(memory.feel("joy", 1, at=at(0.3)).scene.image_path) == "blue"
