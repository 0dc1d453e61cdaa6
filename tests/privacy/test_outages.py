"""Refusals and erasure on a database, also while it is away."""

from contextlib import contextmanager

import pytest

from database import rows_of
from flashbulb.errors import StoreAwayError
from flashbulb.soul import Perception, Soul
from flashbulb.soul.scenes import appraise_turn
from helpers import at, meet, picture, traces
from servers import until

LEEDS = "My sister lives in Leeds."


@pytest.fixture
def store(database):
    return database


@pytest.fixture
def memory(open_memory):
    return meet(open_memory("companion"))


@pytest.fixture
def outage(postgres, memory):
    @contextmanager
    def away():
        memory.finish()
        postgres.stop("fast")
        yield
        postgres.start()
        until(lambda: not memory.status().trouble)
        memory.finish()

    return away


@pytest.fixture
def written(database, tmp_path):
    return lambda text: bool(traces(tmp_path, text)) or text in rows_of(database)


def hear(memory, second, words, person="ada"):
    return memory.hear(words, person=person, at=at(second))


def said(memory, person="ada"):
    return [scene.utterance for scene in memory.scenes(person) if scene.utterance]


def test_refusals_are_obeyed_in_an_outage(memory, open_memory, outage, written, tmp_path):
    for person in ("ada", "bo", "cy"):
        hear(memory, 0, LEEDS, person)
    hear(memory, 10, "Quentin owes me money.", "bo")
    with outage():
        hear(memory, 10, "Quentin owes me money.")
        for person in ("ada", "bo"):  # her turn is in the spool, and his in the database
            memory.say("You could write to Quentin.", person=person, at=at(15))
            assert hear(memory, 20, "Forget what I just said.", person).obeyed == "forget_last"
        assert not [name for name in traces(tmp_path, "Quentin") if "/ada/" in name]
        topic = hear(memory, 1000, "Forget that I told you about my divorce.")
        assert (topic.obeyed, topic.kept) == ("forget_topic", False)
        hear(memory, 10, "Stop recording.", "cy")
        assert not hear(open_memory("companion"), 20, "Quentin is in prison.", "cy").kept
    assert not hear(open_memory("companion"), 30, "Quentin is out again.", "cy").kept
    assert [said(memory, person) for person in ("ada", "bo", "cy")] == [[LEEDS]] * 3
    assert not written("Quentin") and not written("divorce")


def test_what_is_replayed_in_an_outage_stays_erased(memory, outage, written):
    scenes = [hear(memory, n, f"Quentin owes me {n} pounds.").scene.id for n in (0, 500)]
    memory.forget_scenes("ada", scenes)
    with outage():
        hear(memory, 0, "Quentin owes me 0 pounds.")
        memory.keep("ada", utterance=LEEDS, at=at(500))
    assert said(memory) == [LEEDS] and not written("Quentin")
    assert [decision.at for decision in memory.decisions("ada")[1:]] == [at(500)]


@pytest.mark.anyio
async def test_a_soul_forgets_on_a_database_and_outlives_its_outage(
    memory, outage, written, tmp_path
):
    async def reply(working_memory, params):
        await appraise_turn()
        return working_memory.with_monologue(f"Re: {working_memory[-1].text}")

    async def talk(second, words):
        await soul.perceive(Perception("said", words, person="ada", timestamp=at(second)))
        return " ".join(one.text for one in soul.working_memory)

    async with Soul("N", reply, scenes=memory, state=tmp_path / "soul.db") as soul:
        await talk(0, LEEDS)
        await talk(10, "Quentin owes me money.")
        with outage():
            await soul.perceive(Perception("saw", image=picture(), person="ada", timestamp=at(20)))
            with pytest.raises(StoreAwayError):
                await talk(30, "Off the record, Quentin is in prison.")
        assert "Quentin" not in await talk(40, "Forget what I just said.")
        assert not written("Quentin") and said(memory) == [LEEDS]
        memory.forget_person("ada")
        assert "Leeds" not in await talk(50, "Hello again.") and not written("Leeds")


def test_they_can_take_a_turn_back_in_an_outage_without_consent(memory, outage):
    for person, consent in {"ada": "paused", "bo": "withdrawn", "cy": "withdrawn"}.items():
        hear(memory, 0, LEEDS, person)
        hear(memory, 10, "Quentin owes me money.", person)
        memory.set_consent(person, consent)
    with outage():
        assert hear(memory, 20, "Forget what I just said.").obeyed == "forget_last"
        for person in ("bo", "cy"):
            hear(memory, 20, "Zebedee is in prison.", person)
        assert hear(memory, 30, "Forget what I just said.", "bo").obeyed == "forget_last"
    assert hear(memory, 30, "Forget what I just said.", "cy").erased == ()
    assert [len(said(memory, person)) for person in ("ada", "bo", "cy")] == [1, 2, 2]
