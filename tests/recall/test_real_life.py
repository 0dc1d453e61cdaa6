"""What only the real models can tell: changes, near misses, and facts that bear on a request."""

from itertools import count

import pytest

from flashbulb import Config, SelectiveMemory, as_messages
from life import NOW, said, tell

PEOPLE = count()
OTHER_TALK = (
    (50, "The boiler was serviced and the man left his torch."),
    (30, "My cousin has moved to Perth."),
    (3, "I finished the jigsaw at last."),
)


@pytest.fixture(scope="module")
def memory(real_models, tmp_path_factory):
    config = Config(timezone="UTC")
    with SelectiveMemory(tmp_path_factory.mktemp("store"), config=config) as memory:
        yield memory


@pytest.fixture
def person(memory):
    tell(memory, *OTHER_TALK, person=(name := f"person-{next(PEOPLE)}"))
    return name


@pytest.mark.parametrize(
    ("old", "new", "now", "before"),
    [
        (
            "I live in Berlin.",
            "Actually I moved to Lisbon.",
            "Where do I live?",
            "Where did I live before?",
        ),
        (
            "I work at Siemens.",
            "I left Siemens and joined Spotify.",
            "Where do I work?",
            "Where did I use to work?",
        ),
        (
            "I drive a Corsa.",
            "I traded the car in for a Leaf.",
            "What do I drive?",
            "What was my previous car?",
        ),
    ],
)
def test_the_newer_fact_comes_first_until_it_is_erased(memory, person, old, new, now, before):
    older, newer = tell(memory, (60, old), (10, new), person=person)
    hits = memory.recall(person, now, now=NOW)
    assert [(hit.scene, hit.outdated_by) for hit in hits] == [(newer, None), (older, newer)]
    assert "outdated" in as_messages(hits, images=False)[1]["content"]
    marked = [
        line for line in memory.brief(person, now, now=NOW).text.splitlines() if "OUTDATED" in line
    ]
    assert [old in line for line in marked] == [True]
    assert said(memory, before, person)[0] == old
    memory.forget_scenes(person, [newer.id])
    hits = memory.recall(person, now, now=NOW)
    assert [(hit.scene, hit.outdated_by) for hit in hits] == [(older, None)]


@pytest.mark.parametrize(
    ("fact", "later", "question"),
    [
        ("I live in Berlin.", "I spent the weekend in Lisbon.", "Where do I live?"),
        ("I work at Siemens.", "My wife has joined Spotify.", "Where do I work?"),
        ("I am allergic to nuts.", "My son is allergic to cats.", "What am I allergic to?"),
    ],
)
def test_later_talk_on_the_subject_outdates_nothing(memory, person, fact, later, question):
    scene, _ = tell(memory, (60, fact), (10, later), person=person)
    hit = memory.recall(person, question, now=NOW)[0]
    assert (hit.scene, hit.outdated_by) == (scene, None)


def test_the_same_words_with_a_not_outdate_a_fact(memory, person):
    fact = "I sing in a choir."
    old, new = tell(memory, (60, fact), (10, "I don't sing in a choir any more."), person=person)
    hits = memory.recall(person, "Where do I sing?", now=NOW)
    assert [(hit.scene, hit.outdated_by) for hit in hits] == [(new, None), (old, new)]


def test_a_plan_that_was_called_off_is_not_coming_up(memory, person):
    plan, off = tell(
        memory,
        (2, "I have a haircut on Friday."),
        (1, "I've cancelled the haircut."),
        person=person,
    )
    hits = memory.recall(person, "What have I got on on Friday?", now=NOW)
    assert [(hit.scene, hit.outdated_by) for hit in hits] == [(off, None), (plan, off)]
    assert "haircut" not in memory.brief(person, "Tell me a joke.", now=NOW).text


@pytest.mark.parametrize(
    ("words", "right", "near"),
    [
        (
            "My sister's dog is called Pip.",
            "What is my sister's dog called?",
            "What is my brother's dog called?",
        ),
        (
            "I went to the opera with Nils.",
            "Who did I go to the opera with?",
            "Remember the opera with Greta?",
        ),
        ("Моя сестра живёт в Твери.", "Где живёт моя сестра?", "Какая у меня машина?"),
        ("我的护照在抽屉里。", "我的护照在哪里?", "今天吃了什么?"),
        ("Meine Schwester wohnt in Kiel.", "Wo wohnt meine Schwester?", "Wie heißt mein Hund?"),
    ],
)
def test_a_near_miss_gives_nothing(memory, person, words, right, near):
    tell(memory, (10, words), person=person)
    assert (said(memory, right, person), said(memory, near, person)) == ([words], [])


def test_no_weak_hit_rides_along_with_a_good_one(memory, person):
    present, _ = tell(
        memory,
        (9, "I bought my mother a scarf for her birthday."),
        (8, "My mother's sister died last night."),
        person=person,
    )
    question = "What present did I get for my mother?"
    assert said(memory, question, person) == [present.utterance]
    assert "died" not in memory.brief(person, question, now=NOW).text


@pytest.mark.parametrize(
    ("fact", "request_"),
    [("I'm vegetarian.", "Give me a recipe"), ("I can't swim.", "Plan a day at the lake for me.")],
)
def test_a_standing_fact_is_in_the_brief_unasked(memory, person, fact, request_):
    (scene,) = tell(memory, (70, fact), person=person)
    assert memory.brief(person, request_, now=NOW).scenes == (scene,)
    assert memory.brief(person, "How do you spell necessary?", now=NOW).scenes == ()
