"""What a call reads must not depend on how many days there are."""

import json

import pytest

from flashbulb import SelectiveMemory
from flashbulb.capture import signals
from flashbulb.store.scenes import SceneReader
from flashbulb.testing import FakeEmbedder, FakeSentenceEncoder
from helpers import at, configured, index_key, traces

DAY, DAYS, TURNS = 86_400, 30, 3
KITE = "My kite is stuck in the elm."


@pytest.fixture(params=["folder", "database"])
def place(request, store):
    return store if request.param == "folder" else request.getfixturevalue("database")


@pytest.fixture
def reopen(open_memory, place):
    def reopened():
        return open_memory(folder=place, config=configured(preset="companion"))

    with reopened() as memory:
        for day in range(DAYS):
            for turn in range(TURNS):
                memory.keep("ada", utterance=f"Row{day} of bed{turn}.", at=at(day * DAY + turn))
        memory.keep("ada", utterance=KITE, at=at(7 * DAY + 9))
        assert found(memory, "my kite") == [KITE]
    return reopened


@pytest.fixture
def days_read(monkeypatch):
    days, of = set(), SceneReader.of

    def noting(reader, person, scene_id, record):
        days.add(scene_id[6:14])
        return of(reader, person, scene_id, record)

    monkeypatch.setattr(SceneReader, "of", noting)
    return days


def found(memory, question):
    return [hit.scene.utterance for hit in memory.recall("ada", question, now=at(DAYS * DAY))]


def test_a_new_process_reads_only_the_days_that_matter(reopen, days_read, monkeypatch):
    monkeypatch.setattr(signals, "_COMPARED", TURNS)  # or it would be all of so short a history
    days_read.clear()
    memory = reopen()
    assert memory.profile("ada").scenes == TURNS * DAYS + 1 and len(memory.days("ada")) == DAYS
    assert not days_read
    assert memory.hear("My sister has a new puppy.", person="ada", at=at(DAYS * DAY)).kept
    (kite,) = memory.recall("ada", "my kite")
    memory.forget_scenes("ada", [kite.scene.id])
    assert found(memory, "my kite") == [] and found(memory, "the puppy")
    assert len(days_read) < DAYS / 3


def test_what_another_process_does_to_an_old_day_is_seen(reopen):
    asker, other = reopen(), reopen()
    (kite,) = asker.recall("ada", "my kite")
    other.correct("ada", kite.scene.id, "My drone is stuck in the elm.")
    other.keep("ada", utterance="The boiler was mended.", at=at(2 * DAY + 50))
    other.forget_scenes("ada", since=at(20 * DAY), until=at(20 * DAY + 9))
    assert found(asker, "my kite") == found(asker, "row20") == []
    assert found(asker, "drone") == ["My drone is stuck in the elm."]
    assert found(asker, "boiler") == ["The boiler was mended."]
    assert len(asker.days("ada")) == DAYS - 1


def test_a_reply_after_midnight_is_found_by_its_question_until_that_is_erased(open_memory, store):
    memory, midnight = (
        open_memory(),
        at(0).replace(hour=0, minute=0).timestamp() - at(0).timestamp(),
    )
    asked = "What is your dog called?"
    question = memory.keep("ada", utterance=asked, speaker="agent", at=at(midnight - 2))
    memory.keep("ada", utterance="Biscuit.", at=at(midnight + 2))
    assert "Biscuit." in found(memory, "my dog") and traces(store, index_key(f"{asked} Biscuit."))
    memory.forget_scenes("ada", [question.id])
    assert traces(store, index_key(f"{asked} Biscuit."), index_key(asked)) == []
    assert found(memory, "my dog") == [] and found(memory, "biscuit") == ["Biscuit."]


def test_a_day_that_is_edited_or_deleted_by_hand_is_followed(open_memory, store):
    with open_memory() as memory:
        for day, words in enumerate([KITE, "The boiler was mended.", "It rained."]):
            memory.keep("ada", utterance=words, at=at(day * DAY))
        assert found(memory, "kite") and traces(store, index_key(KITE))
    first, second, _ = sorted(store.glob("ada/**/*-*-*.jsonl"))
    first.unlink()
    second.write_text(second.read_text().replace("boiler", "gutter"))
    memory = open_memory()
    assert found(memory, "kite") == found(memory, "boiler") == [] and found(memory, "gutter")
    assert traces(store, index_key(KITE)) == []


def test_the_index_of_an_earlier_release_goes_with_the_first_erasure(open_memory, store):
    memory = open_memory()
    scene = memory.keep("ada", utterance=KITE, at=at(0))
    memory.store.put_blob("ada", "index/utterances-0123.0456.npz", json.dumps(KITE).encode())
    memory.forget_scenes("ada", [scene.id])
    assert traces(store, "kite") == []


def test_a_store_that_knows_nothing_of_days_works(open_memory):
    class Plain:
        def __getattr__(self, name):
            if name in ("days", "day"):
                raise AttributeError(name)
            return getattr(inner, name)

    inner = open_memory().store
    models = {"embedder": FakeEmbedder(), "sentence_encoder": FakeSentenceEncoder()}
    with SelectiveMemory(Plain(), captions=False, faces="none", **models) as memory:
        kite = memory.keep("ada", utterance=KITE, at=at(0))
        memory.keep("ada", utterance="It rained.", at=at(DAY))
        assert found(memory, "kite") == [KITE] and len(memory.days("ada")) == 2
        memory.forget_scenes("ada", [kite.id])
        assert found(memory, "kite") == [] and len(memory.days("ada")) == 1


def test_words_are_indexed_as_they_come_so_no_question_waits_for_them_all(open_memory):
    class Counting(FakeSentenceEncoder):
        def encode(self, sentences):
            encoded.extend(sentences)
            return super().encode(sentences)

    with open_memory() as memory:
        for number in range(150):
            memory.keep("ada", utterance=f"Row{number} was dug.", at=at(number * DAY / 30))
        memory.finish()
    encoded = []
    assert found(open_memory(sentence_encoder=Counting()), "row7") == ["Row7 was dug."]
    assert encoded and sum(text.startswith("Row") for text in encoded) < 60
