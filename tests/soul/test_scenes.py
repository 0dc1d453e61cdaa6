import asyncio
import shutil
import threading
from pathlib import Path

import pytest

from faces import enrol, film, room
from flashbulb import SelectiveMemory
from flashbulb.demo.recording import photo_path
from flashbulb.recall import ranking
from flashbulb.soul import Memory, Perception, Soul, SoulError, use_actions
from flashbulb.soul.scenes import processor
from flashbulb.testing import FakeEmbedder
from helpers import at, meet, moments, picture
from souls import listen, say

pytestmark = pytest.mark.anyio

JOY = {"label": "joy", "intensity": 0.9}


async def reply(working_memory, params):
    last = working_memory[-1].text
    summary = Memory("system", f"Summary: {last}")
    return working_memory.with_monologue(f"Re: {last}").with_region("summary", summary)


def everything(soul):
    return "\n".join(memory.text for memory in soul.working_memory)


def recalled(soul):
    return list(soul.working_memory.with_only_regions("recalled"))


def on_disk(folder):
    return b"".join(path.read_bytes() for path in folder.rglob("*") if path.is_file())


async def test_frames_and_affect_go_to_the_selective_memory_and_not_to_working_memory(memory):
    soul = Soul("N", reply, scenes=meet(memory))
    await soul.perceive(Perception("saw", image=picture("blue"), person="ada", timestamp=at(0)))
    await soul.perceive(Perception("felt", affect=JOY, timestamp=at(0.5)))
    assert len(soul.working_memory) == 0
    assert [scene.emotion_label for scene in moments(memory)] == ["joy"]


async def test_speech_is_worded_with_the_known_name_and_recalls_into_one_region(memory):
    memory.enrol("p07", room("ada"), name="Ada L.")
    scene = memory.keep("p07", picture("blue"), utterance="I got the job!", at=at(0))
    soul = Soul("N", listen, scenes=memory, persona="You are N.")
    await soul.perceive(Perception("saw", image=room("ada")))
    await say(soul, "Remember the job?", "Remember the job?")
    assert [m.region for m in soul.working_memory] == ["core", "recalled", None, None]
    last, (past,) = soul.working_memory[-1], recalled(soul)
    assert (last.content, last.name, last.person) == (
        'Ada L. said: "Remember the job?"',
        "Ada_L",
        "p07",
    )
    assert (past.metadata["scene_id"], past.pictures) == (scene.id, 1)
    assert all(
        part in past.text for part in ("2025-04-03", "I got the job!", "not the present view")
    )
    await say(soul, "Do you remember Paris?")
    assert ["no memory" in memory.text for memory in recalled(soul)] == [True]
    await say(soul, "Fine.")
    assert recalled(soul) == []


async def test_a_turn_stores_its_words_and_does_not_recall_itself(memory):
    soul = Soul("N", listen, scenes=meet(memory))
    await say(soul, "I got the job!", person="ada", image=picture(), affect=JOY)
    assert recalled(soul) == []
    await say(soul, "Remember this, please.", person="ada")
    assert [scene.utterance for scene in moments(memory)] == [
        "I got the job!",
        "Remember this, please.",
    ]


@pytest.mark.parametrize("preset", ["default", "nadine-hybrid"])
async def test_a_turn_that_asks_for_a_memory_stores_none(open_memory, preset):
    memory = meet(open_memory(preset))
    soul = Soul("N", listen, scenes=memory)
    await say(soul, "Remember my Paris trip?", person="ada", image=picture(), affect=JOY)
    await soul.perceive(Perception("felt", affect={"label": "fear", "intensity": 1}))
    await soul.perceive(Perception("saw", image=picture(), person="ada"))
    assert moments(memory) == []


@pytest.mark.parametrize("durable", [False, True])
@pytest.mark.parametrize(("first", "second"), [("ada", "bo"), ("ada", None), (None, "bo")])
async def test_nothing_of_the_last_person_reaches_the_model(
    memory, tmp_path, durable, first, second
):
    memory.keep("ada", picture(), utterance="my secret kite")
    state = tmp_path / "s" if durable else None
    soul = Soul("N", reply, scenes=memory, persona="You are N.", state=state)
    await say(soul, "About my secret kite", person=first)
    assert everything(soul).count("secret") == (4 if first else 3)
    await say(soul, "What about the kite", person=second)
    assert "secret" not in everything(soul)
    assert soul.working_memory[0].text == "You are N."
    await say(soul, "I am back", person=first)
    assert "What about" not in everything(soul)
    assert ('Re: ada said: "About my secret kite"' in everything(soul)) == bool(first)


async def test_a_stranger_in_front_of_the_camera_is_not_the_last_known_person(memory):
    soul = Soul("N", reply, scenes=enrol(memory, "ada"))
    for second, face, words in ((0, "ada", "my secret"), (5, "cy", "hello")):
        await say(soul, words, image=room(face), timestamp=at(second))
    assert "secret" not in everything(soul)
    assert 'Interlocutor said: "hello"' in everything(soul)


async def plan(working_memory, params):
    use_actions().schedule_event(Perception("remembered", "the secret"), after=999)
    return await reply(working_memory, params)


async def test_a_persons_memories_are_saved_with_them_and_without_pictures(memory, store, tmp_path):
    memory.keep("zebedee", picture(), utterance="my secret kite")
    options = {"scenes": memory, "state": tmp_path / "soul" / "s"}
    async with Soul("N", plan, **options) as soul:
        await say(soul, "About my secret kite", person="zebedee")
    assert not any(mark in on_disk(tmp_path / "soul") for mark in (b"secret", b"zebedee"))
    theirs = on_disk(store / "zebedee/.flashbulb/souls")
    assert b"secret" in theirs
    assert b"base64" not in theirs
    assert Soul("N", plan, **options).working_memory == soul.working_memory
    with pytest.raises(SoulError, match="same scenes"):
        Soul("N", plan, state=options["state"])
    memory.finish()
    shutil.rmtree(store / "zebedee")
    assert len(Soul("N", plan, **options).working_memory) == 0


@pytest.mark.parametrize("durable", [False, True])
async def test_a_turn_first_drops_the_memories_of_anyone_erased(memory, store, tmp_path, durable):
    soul = Soul("N", reply, scenes=meet(memory), state=tmp_path / "s" if durable else None)
    await say(soul, "my old secret", person="ada")
    await say(soul, "hello", person="bo")
    await say(soul, "my new secret", person="ada")
    memory.finish()
    shutil.rmtree(store / "ada")
    meet(memory)  # someone comes back under the same id
    await say(soul, "hello", person="ada")
    assert "secret" not in everything(soul)
    assert b"secret" not in on_disk(tmp_path)


async def test_model_work_does_not_block_the_event_loop(open_memory):
    loop, threads = asyncio.get_running_loop(), set()

    class Watched(FakeEmbedder):
        def embed_text(self, text):
            threads.add(threading.current_thread())
            asyncio.run_coroutine_threadsafe(asyncio.sleep(0), loop).result(10)
            return super().embed_text(text)

    soul = Soul("N", listen, scenes=open_memory(embedder=Watched()))
    await say(soul, "the red thing", person="ada", image=picture())
    assert threads
    assert threading.current_thread() not in threads


async def test_with_real_models_a_scene_of_one_run_is_recalled_in_the_next(real_models, tmp_path):
    async def run(*perceptions):
        with SelectiveMemory(tmp_path / "store", captions=False) as scenes:
            async with Soul("N", listen, scenes=scenes, state=tmp_path / "s") as soul:
                for perception in perceptions:
                    await soul.perceive(perception)
        return soul

    await run(
        Perception("saw", image=photo_path("astronaut"), person="ada", timestamp=at(0)),
        Perception(
            "said", "Look!", image=photo_path("cat"), affect=JOY, person="ada", timestamp=at(9)
        ),
    )
    soul = await run(Perception("said", "Do you remember the cat I showed you?", person="ada"))
    (past,) = recalled(soul)
    assert ('They said: "Look!"' in past.text, past.pictures) == (True, 1)
    assert [memory.text for memory in soul.working_memory][1] == 'ada said: "Look!"'
    assert list(
        Path(tmp_path / "store/ada/memorable_scenes/images").glob(past.metadata["scene_id"] + "*")
    )


@pytest.mark.parametrize("spoken", [10.15, 10.9])
async def test_a_face_that_has_only_just_come_is_told_nothing_of_the_last_person(memory, spoken):
    soul = Soul("N", reply, scenes=enrol(memory, "ada"))
    film(memory, 0, 5, "ada")
    await say(soul, "my secret", timestamp=at(4))
    film(memory, 5, 10)
    film(memory, 10, spoken, "nearly ada")
    await say(soul, "hello", timestamp=at(spoken))
    assert "secret" not in everything(soul)


async def test_a_strangers_words_do_not_wait_for_the_next_stranger(memory):
    soul = Soul("N", reply, scenes=memory)
    for second, words, remains in ((0, "my secret", True), (60, "yes", True), (600, "hi", False)):
        await say(soul, words, timestamp=at(second))
        assert ("secret" in everything(soul)) == remains


async def test_a_cleared_conversation_stays_cleared(memory):
    async def obey(working_memory, params):
        return working_memory[:0] if "wipe" in working_memory[-1].text else working_memory

    soul = Soul("N", obey, scenes=memory)
    for person, words in (("ada", "my secret"), ("bo", "hi"), ("ada", "wipe it"), ("ada", "hi")):
        await say(soul, words, person=person)
    assert "secret" not in everything(soul)


async def test_a_reminder_waits_while_someone_else_is_there(memory, monkeypatch):
    monkeypatch.setattr(processor, "_PUT_OFF", 0.05)
    reminded = asyncio.Event()

    async def remind(working_memory, params):
        if working_memory[-1].text.endswith('"remind me"'):
            use_actions().schedule_event(Perception("thought", "her pills"), after=0.2)
        if "pills" in working_memory[-1].text:
            reminded.set()
        return working_memory

    async with Soul("N", remind, scenes=memory) as soul:
        soul.submit(Perception("said", "remind me", person="ada"))
        await say(soul, "hi", person="bo")
        await asyncio.sleep(0.5)
        assert not reminded.is_set()
        await say(soul, "I am back", person="ada")
        await asyncio.wait_for(reminded.wait(), 10)


async def test_the_frame_of_a_question_is_no_memory(memory):
    soul = Soul("N", listen, scenes=memory)
    await say(soul, "Do you remember the first time we met?", person="ada", image=picture())
    assert memory.scenes("ada") == []


async def test_news_needs_a_surer_match_than_a_question(memory, monkeypatch):
    monkeypatch.setattr(ranking, "confidence", lambda odds, *_: 0 * odds + 0.7)
    memory.keep("ada", picture(), utterance="I got the job!", at=at(0))
    soul = Soul("N", listen, scenes=memory)
    for words, count in ("I got the job!", 0), ("I got the job, remember?", 1), ("The job.", 1):
        await soul.perceive(Perception("said", words, person="ada"))
        assert len([m for m in recalled(soul) if "scene_id" in m.metadata]) == count, words
