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
    assert "now erased" in brief
    brief = await chat(
        [{"type": "text", "text": "Off the record, I gamble."}, PHOTO], "You gamble?"
    )
    assert "kept out of your memory" in brief
    assert b"divorce" not in written(store) and b"gamble" not in written(store)
    assert not [*store.rglob("*.jpg")]


@pytest.mark.parametrize(
    ("answer", "erased"),
    [("Yes, please erase those records.", True), ("Yes, that's right.", True)]
    + [(words, False) for words in ("No.", "Yes, but not May", "Forget it.")],
)
async def test_a_topic_is_erased_when_they_confirm_it(chat, memory, store, answer, erased):
    await chat(VET)
    await chat(DIVORCE)
    brief = await chat("Forget that I told you about my divorce.", "Shall the divorce go?")
    assert DIVORCE in brief and "yes or no" in brief and (None, DIVORCE) in said(memory)
    note = await chat(answer, "So much for the divorce.")
    assert ("are erased" if erased else "nothing was erased") in note
    assert (b"divorce" not in written(store)) == erased
    await chat("Yes.")
    assert (None, VET) in said(memory) and ((None, DIVORCE) in said(memory)) != erased


async def send(conversation, *talk, reply=REPLY, person="ada"):
    """The user and the model speak by turns, and the user last."""
    roles = ("assistant" if (len(talk) - n) % 2 == 0 else "user" for n in range(len(talk)))
    messages = [{"role": role, "content": text} for role, text in zip(roles, talk, strict=True)]
    turn = await conversation.before(messages, person=person)
    await turn.after(reply)
    return turn.brief


FORGET, FORGET_IT = "Forget what I just said.", "Forget that I told you about my divorce."


@pytest.mark.parametrize("between", ["again", "a restart", "another chat", "an edit"])
async def test_what_is_taken_back_is_the_last_turn_of_that_chat(memory, store, between):
    conversation, sorry = Conversation(memory), "A divorce is hard, and I am sorry."
    await send(
        conversation,
        DIVORCE.replace("through", "throuh" if between == "an edit" else "through"),
        reply=sorry,
    )
    conversation = Conversation(memory) if between == "a restart" else conversation
    await send(conversation, VET if between == "another chat" else DIVORCE)
    await send(conversation, DIVORCE, sorry, FORGET)
    assert b"divorce" not in written(store)
    assert ((None, VET) in said(memory)) == (between == "another chat")


def test_words_that_were_said_again_are_taken_back_too(memory):
    for words in (DIVORCE, VET, DIVORCE, FORGET):
        memory.hear(words, person="ada")
    assert said(memory) == [(None, VET)]


async def test_an_old_request_that_is_sent_again_does_nothing_again(memory):
    conversation, talk = Conversation(memory), [DIVORCE, "Oh.", FORGET, "Done.", VET]
    for end in (1, 3, 5, 3):
        await send(conversation, *talk[:end])
    assert (None, VET) in said(memory)
    for _ in range(2):
        await send(conversation, [PHOTO])
    assert sum(scene.has_picture for scene in memory.scenes("ada")) == 1


@pytest.mark.parametrize("case", ["off the record", "erased", "in a row"])
async def test_a_late_reply_to_what_is_not_kept_is_not_kept(memory, store, case):
    conversation, words = (
        Conversation(memory),
        DIVORCE if case == "erased" else "Off the record, I gamble.",
    )
    slow = await conversation.before(
        [user(words)] + [user(VET)] * (case == "in a row"), person="ada"
    )
    if case == "erased":
        await send(conversation, FORGET)
    if case != "in a row":
        await send(conversation, VET)
    await slow.after("Lawyers and counsellors can help you.")
    assert b"lawyers" not in written(store)


async def test_a_message_stays_its_speakers(memory):
    conversation = Conversation(memory)
    for person in ("ada", "bo"):  # sent again, with another in view
        memory.finish()
        memory.see(picture(), person=person)
        await send(conversation, DIVORCE, person=None)
    await conversation.before([user(VET)], person="ada")  # it gets no reply
    await conversation.before([user(VET), user("I like plums.")], person="bo")
    await conversation.flush()
    assert said(memory, "bo")[1:] == [(None, "I like plums.")]


async def test_an_edit_replaces_a_turn_and_stays_off_the_record(memory):
    conversation = Conversation(memory)
    for words in ("I am allergic to peanuts.", "I am allergic to cashews."):
        await send(conversation, "Hello", "Hello!", words, reply=None)
    await send(conversation, "Don't remember this.", reply=None)
    for words in ("I am pregnnt.", "I am pregnant."):
        await send(conversation, "Don't remember this.", "Go on.", words)
    assert said(memory) == [(None, "I am allergic to cashews.")]


async def test_a_yes_counts_in_the_chat_that_asked_and_after_a_restart(memory):
    conversation, talk = Conversation(memory), [DIVORCE, "Oh.", FORGET_IT, "Sure?", "Yes."]
    await send(conversation, *talk[:1])
    await send(conversation, *talk[:3])
    await send(conversation, "OK")
    assert (None, DIVORCE) in said(memory)
    await send(Conversation(memory), *talk)
    assert (None, DIVORCE) not in said(memory)


async def test_a_secret_stays_blank_for_as_long_as_the_chat_holds_it(memory):
    talk = "My wifi password is purplemonkey77.", "Noted.", VET
    await send(Conversation(memory), *talk, reply="Then you typed purplemonkey77 in Leeds.")
    assert said(memory)[-1] == ("agent", "Then you typed [secret] in Leeds.")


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
    await chat(DIVORCE, None)
    assert said(memory) == [(None, VET), ("agent", REPLY), (None, DIVORCE)]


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
