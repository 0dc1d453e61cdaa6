"""The brief before the model and the turn kept after it, as every integration takes them."""

import asyncio
import threading

import pytest

from flashbulb.integrations import Conversation
from flashbulb.pictures import data_url, encode_jpeg
from helpers import picture
from servers import until
from upstream import CALL, REPLY, said

pytestmark = pytest.mark.anyio

VET, DIVORCE = "The vet is tomorrow.", "My divorce came through in May."
PHOTO = {"type": "image_url", "image_url": {"url": data_url(encode_jpeg(picture()))}}


@pytest.fixture
def memory(open_memory):
    return open_memory("companion")


@pytest.fixture
def chat(memory):
    """One turn of a chat that sends its whole history. Gives the brief."""
    conversation, history = Conversation(memory), []

    async def turn(content, reply=REPLY, person="ada"):
        history.append(user(content))
        begun = await conversation.before(history, person=person)
        await begun.after(reply)
        history.append({"role": "assistant", "content": reply})
        return begun.brief

    return turn


def user(content):
    return {"role": "user", "content": content}


def written(store):
    return b"".join(file.read_bytes() for file in store.rglob("*") if file.is_file()).lower()


async def test_a_refusal_is_obeyed_before_the_model_is_told_of_it(chat, store):
    await chat(DIVORCE, "A divorce is hard, and I am sorry.")
    brief = await chat("Forget what I just said.", "Your divorce is forgotten.")
    assert "None of those is in your memory" in brief
    brief = await chat(
        [{"type": "text", "text": "Off the record, I gamble."}, PHOTO], "You gamble?"
    )
    assert "kept out of your memory" in brief
    assert b"divorce" not in written(store) and b"gamble" not in written(store)
    assert not [*store.rglob("*.jpg")]


@pytest.mark.parametrize(
    ("answer", "erased"), [("Yes, please.", True), ("No.", False), ("Yes, but not May", False)]
)
async def test_a_topic_is_erased_when_they_confirm_it(chat, memory, store, answer, erased):
    await chat(VET)
    await chat(DIVORCE)
    brief = await chat("Forget that I told you about my divorce.", "Shall the divorce go?")
    assert DIVORCE in brief and "yes or no" in brief and (None, DIVORCE) in said(memory)
    assert ("are erased" in await chat(answer, "So much for the divorce.")) == erased
    assert (b"divorce" not in written(store)) == erased
    await chat("Yes.")
    assert (None, VET) in said(memory) and ((None, DIVORCE) in said(memory)) != erased


async def test_nobody_else_can_confirm_it(chat, memory):
    await chat(DIVORCE)
    memory.see(picture(), person="ada")
    await chat("Forget that I told you about my divorce.", person=None)
    memory.finish()
    memory.see(picture(), person="bo")
    assert DIVORCE not in await chat("Yes.", person=None)
    assert (None, DIVORCE) in said(memory)


async def test_an_erasure_that_failed_is_not_confirmed(chat, memory):
    await chat(DIVORCE)
    memory.hear = lambda *_, **__: 1 / 0
    assert "your memory failed" in await chat("Forget what I just said.", "Tell me again of May.")
    assert len(said(memory)) == 2


async def test_a_photo_alone_is_a_turn(chat, memory):
    await chat(VET)
    await chat([PHOTO], "What a fine red wall that is.")
    assert [scene.has_picture for scene in memory.scenes("ada")] == [False, False, True, False]
    await chat("Forget what I just said.")
    await chat("Don't remember this.")
    await chat([PHOTO], "What a fine red wall that is.")
    assert said(memory) == [(None, VET), ("agent", REPLY)]


async def test_nothing_is_kept_or_told_of_someone_who_has_withdrawn(chat, memory):
    await chat(VET)
    memory.set_consent("ada", "withdrawn")
    assert await chat([{"type": "text", "text": DIVORCE}, PHOTO, PHOTO]) == ""
    assert "vet" not in await chat("Forget that I told you about the vet.")
    assert len(said(memory)) == 2


async def test_history_from_before_is_not_stored_nor_are_thoughts(memory):
    history = [user(DIVORCE), {"role": "assistant", "content": "Oh."}]
    conversation = Conversation(memory)
    await (await conversation.before(history, person="ada")).after(None)
    turn = await conversation.before([*history, user(VET), user("I like plums.")], person="ada")
    await turn.after(f"<think>They are sad.</think>{REPLY}")
    assert set(said(memory)) == {(None, VET), (None, "I like plums."), ("agent", REPLY)}


async def test_a_reply_after_a_tool_is_for_the_one_who_asked(memory):
    conversation, asked = Conversation(memory), [user(VET)]
    memory.see(picture(), person="ada")
    await (await conversation.before(asked)).after(None)
    memory.finish()
    memory.see(picture(), person="bo")
    calls = [{"role": "assistant", "tool_calls": [CALL]}, {"role": "tool", "content": "Rain"}]
    await (await conversation.before(asked + calls)).after(REPLY)
    assert said(memory)[-1] == ("agent", REPLY) and len(said(memory, "bo")) == 1


async def test_a_guess_at_their_words_stores_and_erases_nothing(memory):
    memory.hear(VET, person="ada")
    conversation = Conversation(memory)
    for guess in (DIVORCE, "Forget what I just said."):
        await conversation.before([user(guess)], person="ada", final=False)
    await conversation.flush()
    assert said(memory) == [(None, VET)]


async def test_a_stuck_memory_holds_up_neither_the_loop_nor_others(memory):
    go, brief = threading.Event(), memory.brief
    memory.brief = lambda person, *a, **k: (
        (person != "ada" or go.wait(60)) and brief(person, *a, **k)
    )
    conversation = Conversation(memory, patience=60)
    stuck = asyncio.create_task(conversation.before([user(VET)], person="ada"))
    await (await conversation.before([user(VET)], person="bo")).after(REPLY)
    assert not stuck.done() and len(said(memory, "bo")) == 2
    hasty = Conversation(memory, patience=0.05)
    await (await hasty.before([user(DIVORCE)], person="ada")).after(REPLY)
    go.set()
    await stuck
    await asyncio.to_thread(until, lambda: len(said(memory)) == 3)
