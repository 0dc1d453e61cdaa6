"""Refusals, secrets, erasure, withdrawal and age, in what a soul holds."""

import asyncio
from datetime import timedelta

import pytest

from flashbulb.soul import Perception, Soul, use_actions
from flashbulb.soul.scenes import appraise_turn
from helpers import at, configured, meet, traces

pytestmark = pytest.mark.anyio


async def reply(working_memory, params):
    last = working_memory[-1].text
    if "Remind" in last or "later" in last:
        use_actions().schedule_event(Perception("recalls", last), after=3600)
    return working_memory.with_monologue(f"Re: {last}")


async def appraising(working_memory, params):
    await appraise_turn()
    return await reply(working_memory, params)


@pytest.fixture
def memory(open_memory):
    return meet(open_memory("companion"))


@pytest.fixture
async def soul(memory, tmp_path):
    souls = []

    def make(process=reply, scenes=memory):
        souls.append(Soul("N", process, scenes=scenes, state=tmp_path / "soul.db"))
        return souls[-1]

    yield make
    await asyncio.gather(*(one.close() for one in souls))


async def talk(soul, *lines, start=0, person="ada"):
    for number, line in enumerate(lines):
        when = at(start + 10 * number)
        await soul.perceive(Perception("said", line, person=person, timestamp=when))
    return held(soul)


def held(soul):
    return "\n".join(memory.text for memory in soul.working_memory)


@pytest.mark.parametrize("person", ["ada", None])
async def test_a_refusal_is_answered_and_never_written(soul, tmp_path, person):
    one = soul(appraising)
    during = await talk(one, "Off the record, Quentin comes later.", person=person)
    assert "Quentin" in during and "kept out of your memory" in during
    assert traces(tmp_path, "Quentin") == []
    assert "Quentin" not in await talk(one, "The roses are out.", start=10, person=person)


@pytest.mark.parametrize("process", [reply, appraising])
async def test_forgetting_the_last_turn(soul, memory, tmp_path, process):
    memory.hear("My sister lives in Leeds.", person="ada", at=at(-20))
    lines = "The roses are out.", "Quentin comes later.", "Forget what I just said."
    after = await talk(soul(process), *lines)
    assert "Quentin" not in after and after.count("roses") == 2
    assert traces(tmp_path, "Quentin") == []
    assert "My sister lives in Leeds." in [scene.utterance for scene in memory.scenes("ada")]


@pytest.mark.parametrize("person", ["ada", None])
async def test_a_secret_is_written_nowhere(soul, tmp_path, person):
    await talk(soul(appraising), "My PIN is 48213, for later.", "The roses.", person=person)
    assert traces(tmp_path, "48213") == [] and traces(tmp_path, "My PIN is [secret]")


async def test_erasing_a_scene_takes_only_what_came_from_it(soul, memory, tmp_path):
    one = soul(appraising)
    await talk(one, "Quentin owes me money.", "The roses are out.", "Remind me to buy stamps.")
    (scene,) = [scene for scene in memory.scenes("ada") if "Quentin" in (scene.utterance or "")]
    assert memory.forget_scenes("ada", [scene.id]).conversation
    assert traces(tmp_path, "Quentin") == []
    after = await talk(one, "It is raining.", start=100)
    assert "Quentin" not in after and "roses" in after and traces(tmp_path, "Quentin") == []
    assert any("schedule" in name for name in traces(tmp_path, "stamps"))


async def test_a_withdrawn_persons_conversation_waits_for_their_consent(soul, memory):
    first = soul()
    await talk(first, "The roses are out.")
    await first.close()
    memory.set_consent("ada", "withdrawn")
    second = soul()
    assert held(second) == "" and "roses" not in await talk(second, "Hello again.", start=50)
    await talk(second, "Good day.", start=60, person="bo")
    memory.set_consent("ada", "granted")
    back = await talk(second, "Here I am.", start=70)
    assert "roses" in back and "Hello again" not in back


async def test_the_age_limit_reaches_the_conversation(soul, open_memory, tmp_path):
    one = soul()
    await talk(one, "The roses are out.")
    await talk(one, "It is raining.", start=20 * 86400)
    limited = open_memory(config=configured(retention={"max_age_days": 10}))
    limited.prune(now=at(0) + timedelta(days=21))
    assert traces(tmp_path, "roses") == []
    after = await talk(one, "Hello.", start=21 * 86400)
    assert "roses" not in after and "raining" in after


@pytest.mark.parametrize("process", [reply, appraising])
@pytest.mark.parametrize("consent", ["paused", "withdrawn"])
async def test_the_last_turn_is_taken_back_without_consent(
    soul, memory, tmp_path, consent, process
):
    one = soul(process)
    await talk(one, "The roses are out.", "Quentin owes me money.")
    memory.set_consent("ada", consent)
    await talk(one, "Forget what I just said.", "Forget what I just said.", start=20)
    assert traces(tmp_path, "Quentin") == [] and traces(tmp_path, "roses")


@pytest.mark.parametrize("restarts", [False, True])
@pytest.mark.parametrize("consent", ["paused", "withdrawn"])
async def test_no_saved_turn_goes_in_place_of_an_unsaved(soul, memory, tmp_path, consent, restarts):
    one = soul()
    await talk(one, "The roses are out.")
    memory.set_consent("ada", consent)
    await talk(one, "Quentin owes me money.", start=10)
    if restarts:
        await one.close()
        one = soul()
    assert "Quentin" not in await talk(one, "Forget what I just said.", start=20)
    memory.set_consent("ada", "granted")
    assert "roses" in await talk(one, "Hello.", start=30)


async def test_a_withdrawn_persons_matches_come_without_words(soul, memory):
    scene = memory.keep("ada", utterance="My sister lives in Leeds.", at=at(-9000))
    memory.set_consent("ada", "withdrawn")
    assert "Leeds" not in await talk(one := soul(), "Forget what I told you about my sister.")
    assert scene.id in [held.metadata.get("scene_id") for held in one.working_memory]
