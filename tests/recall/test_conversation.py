"""Recall among turns of talk: context, long turns, plans and visits."""

from datetime import timedelta

import pytest

from flashbulb import as_messages
from flashbulb.recall.passages import passages
from helpers import picture
from life import NOW, ago, said, tell


@pytest.fixture
def memory(open_memory):
    return open_memory(preset="companion", captions=False)


def test_a_hit_brings_the_turns_beside_it_and_none_of_another_talk(memory):
    _, question, reply, thanks, alone = tell(
        memory,
        (9, "Nice weather."),
        (9, "Which instrument do you play?", "agent"),
        (9, "The oboe."),
        (9, "Lovely.", "agent"),
        (8, "The chimney leaks."),
    )
    (hit,) = memory.recall("ada", "Which instrument do I play?", now=NOW)
    assert (hit.scene, hit.context) == (reply, (question, thanks))
    assert (
        'You asked: "Which instrument do you play?"'
        in as_messages([hit], images=False)[0]["content"]
    )
    (hit,) = memory.recall("ada", "the chimney leaks", now=NOW)
    assert (hit.scene, hit.context) == (alone, ())


@pytest.mark.parametrize("stop", [".", ""])
def test_a_fact_is_found_at_the_end_of_a_speech(memory, stop):
    filler = " ".join(f"Then train{n} was late and nobody{n} knew why{stop}" for n in range(50))
    speech, _ = tell(
        memory, (3, f"{filler} My passport is in the piano{stop}"), (2, "A gate broke.")
    )
    assert said(memory, "Where is my passport?") == [speech.utterance]


@pytest.mark.parametrize("length", [1, 30, 31, 42, 43, 49, 50, 51, 70, 71, 333])
def test_passages_lose_no_word(length):
    spoken = [f"w{number}" for number in range(length)]
    parts = [part.split() for part in passages(" ".join(spoken))]
    assert {word for part in parts for word in part} == set(spoken)
    assert max(map(len, parts)) <= 42


def test_erasing_a_speech_leaves_none_of_its_vectors(memory, store):
    speech, _ = tell(memory, (3, " ".join(f"word{n}" for n in range(90))), (2, "A gate broke."))
    assert said(memory, "the gate broke")
    size = sum(file.stat().st_size for file in store.glob("ada/.flashbulb/index/*"))
    memory.forget_scenes("ada", [speech.id])
    assert sum(file.stat().st_size for file in store.glob("ada/.flashbulb/index/*")) < size / 4


def test_a_named_speaker_comes_first_and_is_no_filter(memory):
    bo, cy = tell(memory, (5, "I keep bees.", "Bo"), (4, "I keep bees.", "Cy"))
    for name, expected in ("Bo", [bo, cy]), ("Cy", [cy, bo]):
        hits = memory.recall("ada", f"Does {name} keep bees?", now=NOW, min_confidence=0)
        assert [hit.scene for hit in hits] == expected


PLANS = (
    (20, "The sweep is coming on Thursday."),
    (3, "The vet is on Friday."),
    (2, "We fly to Oslo in October."),
    (1, "The dentist is on Thursday."),
    (1, "Last Thursday I painted the shed."),
    (1, "This year I want to learn to swim."),
)


@pytest.mark.parametrize(
    ("question", "days_later", "expected"),
    [
        ("What have I got on on Thursday?", 0, [3]),
        ("Am I doing anything tomorrow?", 0, [3]),
        ("What is coming up?", 0, [3, 1, 2]),
        ("What is coming up?", 2, [1, 2, 5]),
        ("What have I got on on Thursday?", 2, []),
        ("Anything planned for Saturday?", 0, []),
        ("What did I do last Thursday?", 0, [4]),
    ],
)
def test_a_plan_answers_for_its_day_until_that_is_past(memory, question, days_later, expected):
    tell(memory, *PLANS)
    found = said(memory, question, now=NOW + timedelta(days=days_later))
    assert found == [PLANS[number][1] for number in expected]


@pytest.mark.parametrize(
    ("words", "question"),
    [
        ("June sent me a parcel.", "Do you remember the parcel from June?"),
        ("My graduation is in November.", "What did I say about my graduation in November?"),
        ("I burnt the Sunday lunch.", "Remember the Sunday lunch I burnt?"),
    ],
)
def test_a_date_word_in_the_subject_is_no_filter(memory, words, question):
    tell(memory, (1, words), (65, "A gate broke."))
    assert said(memory, question) == [words]


def visit(memory, person, days, minutes=0, source="default"):
    for second in range(0, 130, 10):
        at = ago(days, minutes + second / 60)
        memory.see(picture(), person=person, at=at, source=source)
    memory.finish()


def test_who_visited_is_answered_from_visits(memory):
    visit(memory, "ada", 3)
    visit(memory, "cy", 2)
    visit(memory, "bo", 1, 60)
    visit(memory, "dee", 1, 90, source="another home")
    visit(memory, "eve", 1, 120)
    memory.set_consent("eve", "withdrawn")
    memory.rename("bo", "Bo Berg")
    tell(memory, (1, "My divorce came through."))
    (hit,) = memory.recall("ada", "Who visited yesterday?", now=NOW)
    assert (hit.scene.scene_type, hit.scene.at) == ("visit", ago(1, 60))
    assert hit.scene.description.startswith("Bo Berg was here from ")
    brief = memory.brief("ada", "Did anyone come round yesterday?", now=NOW)
    assert ("Bo Berg" in brief.text, "divorce" in brief.text, brief.scenes) == (True, False, ())
    assert memory.recall("ada", "Who visited last month?", now=NOW) == []


def test_a_visitor_whom_they_told_of_counts(memory):
    turns = (3, "Cy came round."), (1, "I visited the clinic."), (0.1, "Bo dropped by yesterday.")
    tell(memory, *turns)
    assert said(memory, "Who visited yesterday?") == ["Bo dropped by yesterday."]


def test_the_last_meeting_is_not_the_present_one(memory):
    visit(memory, "ada", 6)
    tell(memory, (2, "My divorce came through."))
    visit(memory, "ada", 0, -3)
    hits = memory.recall("ada", "When did you last see me?", now=NOW)
    assert [(hit.scene.at, hit.scene.utterance) for hit in hits] == [(ago(2), None), (ago(6), None)]
