"""The node's rules, which need no ROS: whose it is, aliases, expressions and stamps."""

from types import SimpleNamespace

import cv2
import numpy as np
import pytest

from flashbulb.serve.ros.aliases import Aliases
from flashbulb.serve.ros.expressions import Expressions
from flashbulb.serve.ros.faults import Faults
from flashbulb.serve.ros.inbound import Inbound
from flashbulb.serve.ros.people import SHARED_VOICE, People
from flashbulb.serve.ros.stamps import Arrival
from flashbulb.serve.ros.turns import Turns
from flashbulb.sources.ros_images import pixels_of
from helpers import at, colour_of, configured, picture, seconds

CAST = {
    "ada": {"anonymous": False, "face_id": "f1", "voice_id": "v1"},
    "bo": {"anonymous": False, "body_id": "b2"},
    "next_door": {"anonymous": False, "voice_id": "v3"},
    "guest": {"anonymous": True, "face_id": "f4", "voice_id": "v4"},
    "also_ada": {"anonymous": True, "voice_id": "v5", "alias": "ada"},
    "rival": {"anonymous": False, "voice_id": "v1"},
    "untold": {"face_id": "f6"},
    "room": {"anonymous": True, "voice_id": SHARED_VOICE},
}


def tracking(*ids):
    people = People(window=1)
    for person, subtopics in CAST.items():
        for name, value in subtopics.items():
            people.tell(person, name, value, at(0))
    people.track([*ids], at(0))
    return people


@pytest.mark.parametrize(
    ("tracked", "frame", "words"),
    [
        (["ada"], "ada", "ada"),
        (["bo"], "bo", "bo"),
        (["ada", "room"], "ada", "ada"),
        (["ada", "also_ada"], "ada", "ada"),
        (["ada", "next_door"], "ada", None),
        (["next_door"], None, "next_door"),
        (["ada", "bo"], None, None),
        (["ada", "guest"], None, None),
        (["ada", "never_heard_of"], None, None),
        (["guest"], None, None),
        (["untold"], None, None),
        ([], None, None),
    ],
)
def test_whose_a_frame_is_and_words_that_name_nobody(tracked, frame, words):
    people = tracking(*tracked)
    whose = people.around(at(5))
    assert (people.in_view(at(5)), whose.person, bool(whose.doubt)) == (frame, words, not words)


def test_a_face_that_is_nobodys_yet_is_company():
    people = tracking("ada")
    people.faces = ["f1", "f9"]
    assert people.in_view(at(5)) is people.around(at(5)).person is None


def test_a_moment_is_of_who_was_there_then():
    people = tracking("ada")
    people.track(["bo"], at(10))
    assert [people.around(at(t)).person for t in (8, 9.5, 10.5, 12)] == ["ada", None, None, "bo"]
    assert [people.in_view(at(t)) for t in (9, 10.5, 12)] == [None, None, "bo"]


@pytest.mark.parametrize(
    ("repeated", "published", "there"),
    [(True, True, None), (False, False, None), (False, True, "ada")],
)
def test_nobody_stays_once_the_lists_publisher_has_died(repeated, published, there):
    people = tracking("ada")
    if repeated:
        people.track(["ada"], at(1))
    people.check(at(5), published=published)
    assert people.around(at(7)).person == there


def test_a_voice_is_of_the_one_identified_person_it_is_matched_to():
    people = tracking("ada", "guest", "also_ada")
    assert [*map(people.speaker, ("v1", "v3", "v4", "v5"))] == ["ada", None, None, "ada"]
    assert tracking("ada", "rival").speaker("v1") is None
    assert not people.aliases()


def test_last_words_may_come_after_their_voice_has_gone():
    people = tracking("next_door")
    people.track_voices(["v3"], at(1))
    people.track_voices([], at(2))
    people.track([], at(2))
    assert people.speaker("v3") == "next_door"
    people.track_voices(["v3"], at(3))
    assert people.speaker("v3") is None


@pytest.mark.parametrize(("asked", "stored"), [(False, []), (True, ["ada"])])
def test_the_shared_voice_and_an_anonymous_id(memory, asked, stored):
    people, faults, nobodys = tracking("ada", "room"), Faults(), []
    inbound = Inbound(aliases := Aliases(memory, faults), faults)
    turns = Turns(memory, people, aliases, inbound, faults, nobodys.append, None, asked)
    people.tell("guest", "anonymous", None, at(1))  # their topics are gone
    turns.spoken(SHARED_VOICE, "I am allergic to nuts.", at(5))
    turns.written("heard", '{"text": "I am allergic to fish.", "person": "guest"}')
    inbound.start()
    inbound.stop()
    assert memory.people() == stored and len(nobodys) == 2 - asked


def aliased(memory, *pairs):
    aliases = Aliases(memory, Faults())
    for pair in pairs:
        aliases.note(*pair)
    aliases.settle()
    return aliases


def test_an_alias_is_a_merge_that_the_next_run_knows_of(memory):
    memory.keep("a", utterance="I live in Leeds.")
    aliases = aliased(memory, ("a", "b"), ("b", "c"), ("c", "a"), ("unmet", "c"))
    assert memory.people() == ["c"] and len(memory.scenes("c")) == 1
    assert {aliases.resolve(one) for one in ("a", "b", "c", "unmet")} == {"c"}
    (again := aliased(memory)).load()
    assert again.resolve("a") == "c"


@pytest.mark.parametrize("barred", ["old", "new"])
@pytest.mark.parametrize("refusal", ["paused", "withdrawn", "erased"])
def test_what_bars_one_id_bars_both_until_they_can_be_merged(memory, caplog, barred, refusal):
    for person in ("old", "new"):
        memory.keep(person, utterance=f"I am {person}.")
    if refusal == "erased":
        memory.forget_person(barred)
    else:
        memory.set_consent(barred, refusal)
    before = memory.people()
    aliases = aliased(memory, ("old", "new"))
    assert aliases.resolve("old") == aliases.resolve("new") == barred
    assert memory.people() == before and "is not merged yet" in caplog.text
    memory.set_consent(barred, "granted")
    aliases.settle()
    assert memory.people() == ["new"] and aliases.resolve("old") == "new"


def test_consent_does_not_pass_to_an_id_that_has_none(open_memory):
    memory = open_memory(config=configured(privacy={"opt_in": True}))
    memory.set_consent("old", "granted")
    assert aliased(memory, ("old", "new")).resolve("old") == "new"
    assert memory.people() == ["old"]
    assert aliased(memory, ("unmet", "old")).resolve("unmet") == "old"


def test_an_expression_counts_once_it_is_held_and_once_in_a_minute():
    shown = [("happy", 0, 0.5), ("tired", 1, 5), ("scared", 5, 9), ("sad", 10, 15)]
    shown += [("angry", 70, 200)]
    expressions, counted = Expressions(), []
    for label, first, last in shown:
        message = SimpleNamespace(expression=label, valence=0.0, arousal=0.0, confidence=0.9)
        times = np.arange(first, last + 0.1, 0.5)
        counted += filter(None, (expressions.read("ada", message, at(t)) for t in times))
    assert [(one.label, seconds(one.at)) for one in counted] == [("fear", 6), ("anger", 71)]


@pytest.mark.parametrize(
    ("stamp", "moment", "warns"), [(98, -2, False), (0, 0, False), (101, 0, False), (7, 0, True)]
)
def test_a_stamp_gives_only_an_age(caplog, stamp, moment, warns):
    header = SimpleNamespace(stamp=SimpleNamespace(sec=stamp, nanosec=0))
    found = Arrival(at(0), 100.0).moment(SimpleNamespace(header=header), Faults())
    assert (seconds(found), "use_sim_time" in caplog.text) == (moment, warns)


@pytest.mark.parametrize(("encoding", "order"), [("nv12", 1), ("nv21", -1)])
def test_planar_pictures(encoding, order):
    planes = cv2.cvtColor(picture("red"), cv2.COLOR_RGB2YUV_I420)
    data = planes[:96].tobytes() + planes[96:].reshape(2, -1)[::order].T.tobytes()
    message = SimpleNamespace(encoding=encoding, height=96, width=128, is_bigendian=0, data=data)
    pixels = pixels_of(message, 1280)
    assert pixels.shape == (96, 128, 3) and colour_of(pixels) == "red"
