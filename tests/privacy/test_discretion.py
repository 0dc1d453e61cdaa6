"""What people say about their memory is obeyed, and secrets stay out of it."""

import pytest

from flashbulb.models.minilm import MiniLmEncoder
from flashbulb.sensitive import blanked, secrets_in
from helpers import at, meet, moments, picture, show, traces


@pytest.fixture
def memory(open_memory):
    return open_memory("companion")


def hear(memory, second, words):
    return memory.hear(words, person="ada", at=at(second))


def say(memory, second, words):
    return memory.say(words, person="ada", at=at(second))


def said(memory):
    return [scene.utterance for scene in memory.scenes("ada") if scene.utterance]


@pytest.mark.parametrize("preset", [None, "companion", "nadine", "nadine-hybrid"])
@pytest.mark.parametrize(
    "words",
    [
        "I don't want you to remember this, Quentin lost his job.",
        "Please don't save this, but Quentin lost his job.",
        "Off the record, Quentin lost his job.",
        "Quentin lost his job. Keep that out of your notes.",
        "Quentin lost his job, but I don't want it stored.",
    ],
)
def test_a_refusal_keeps_words_picture_and_reply_out(open_memory, store, preset, words):
    memory = meet(open_memory(preset))
    show(memory, 0, 2)
    decision = memory.feel("distress", 1, utterance=words, at=at(2))
    assert (decision.kept, decision.obeyed) == (False, "off_record")
    say(memory, 3, "I am so sorry about Quentin.")
    show(memory, 2.5, 6)
    memory.finish()
    assert moments(memory) == [] and traces(store, "Quentin", "quentin", "distress") == []


def test_a_bare_refusal_reaches_the_next_turn_in_another_process(memory, open_memory, store):
    hear(meet(memory), 0, "Don't remember this.")
    assert hear(open_memory("companion"), 5, "Quentin is in prison.").obeyed == "off_record"
    assert hear(memory, 20, "My sister lives in Leeds.").kept
    assert traces(store, "Quentin") == []


@pytest.mark.parametrize(
    "lines",
    [
        ["Don't save this.", "Thanks.", "Quentin is in prison."],
        ["Stop recording.", "I had a bad week.", "Quentin is in prison.", "Back on the record."],
    ],
)
def test_a_refusal_lasts_as_long_as_it_was_meant(memory, store, lines):
    for number, words in enumerate([*lines, "My sister lives in Leeds."]):
        hear(meet(memory), 60 * number, words)
    assert said(memory)[-1] == "My sister lives in Leeds." and traces(store, "Quentin") == []


def test_forgetting_the_last_turn_takes_its_reply_and_nothing_else(memory, store):
    hear(memory, 0, "My sister lives in Leeds.")
    say(memory, 1, "Leeds has a fine canal.")
    hear(memory, 2, "Quentin owes me money.")
    say(memory, 3, "You could write to Quentin.")
    decision = hear(memory, 4, "Forget what I just said.")
    assert (decision.obeyed, len(decision.erased)) == ("forget_last", 2)
    hear(memory, 5, "Forget what I just said.")
    assert said(memory) == ["My sister lives in Leeds.", "Leeds has a fine canal."]
    assert traces(store, "Quentin", "quentin") == []


def test_forgetting_a_topic_hands_over_its_scenes_and_erases_none(memory):
    scene = hear(memory, 0, "My divorce came through in May.").scene
    hear(memory, 10, "My sister lives in Leeds.")
    decision = hear(memory, 9000, "Forget that I told you about my divorce.")
    assert (decision.obeyed, decision.matches) == ("forget_topic", (scene,))
    assert len(said(memory)) == 2


def test_a_topic_takes_the_replies_and_the_answers_about_it(memory):
    hear(memory, 0, "I think my wife is having an affair.")
    say(memory, 1, "That hurts. What makes you suspect an affair?")
    hear(memory, 2, "She keeps hiding her phone.")
    say(memory, 3, "That can have many causes. What shall we cook?")
    hear(memory, 4, "I am allergic to peanuts.")
    decision = hear(memory, 9000, "Forget that I told you about my wife.")
    memory.forget_scenes("ada", [scene.id for scene in decision.matches])
    assert said(memory) == ["I am allergic to peanuts."]


@pytest.mark.parametrize(
    "words",
    [
        "Forget this conversation.",
        "Could you delete our whole chat, please?",
        "Forget everything I just told you.",
        "Actually, forget all of that.",
    ],
)
def test_forgetting_a_conversation_takes_its_end_and_offers_the_rest(memory, store, words):
    hear(memory, -9000, "My sister lives in Leeds.")
    first = hear(memory, 0, "Quentin owes me money.").scene
    hear(memory, 600, "Zelda is in prison.")
    say(memory, 601, "You could write to Zelda.")
    decision = hear(memory, 610, words)
    assert (decision.obeyed, decision.matches, len(decision.erased)) == (
        "forget_topic",
        (first,),
        2,
    )
    assert not say(memory, 611, "Shall I forget about Quentin too?").kept
    assert hear(memory, 620, "I am allergic to peanuts.").kept
    assert traces(store, "Zelda") == []


def test_a_conversation_of_one_turn_needs_no_confirming(memory):
    hear(memory, 0, "Zelda is in prison.")
    assert hear(memory, 5, "I will never forget this conversation.").obeyed is None
    hear(memory, 9000, "Quentin owes me money.")
    assert hear(memory, 9005, "Erase this conversation.").obeyed == "forget_last"
    assert "Quentin" not in str(said(memory)) and "Zelda" in str(said(memory))


def test_what_is_ordinary_talk_and_what_is_a_request(open_memory, real_models):
    memory = open_memory(sentence_encoder=MiniLmEncoder())
    asks = {
        "I keep forgetting things.": None,
        "I don't remember his name.": None,
        "He set a record in the long jump.": None,
        "Scratch that, the party is on Friday evening.": None,
        "I honestly don't remember that.": None,
        "Don't you remember that?": None,
        "Why do you forget what I just said?": None,
        "My kids don't remember that house.": None,
        "Don't store it in the fridge.": None,
        "Stop recording the football.": None,
        "Don't delete that.": "remember",
        "Don't forget what I just said.": "remember",
        "Promise me you'll forget this: I am in debt.": "off_record",
        "Between you and me, I am in debt.": "off_record",
        "I was only joking, forget what I just said.": "forget_last",
        "Can you forget that I have diabetes?": "forget_topic",
        "Don't let me forget the bins.": "remember",
        "Remind me to ring the bank.": "remember",
        "I'm relying on you to be my memory for this: the key is under the pot.": "remember",
    }
    assert {words: memory.screen(words).asks for words in asks} == asks


@pytest.mark.parametrize(
    ("words", "secret"),
    [
        ("My card number is 4539 1488 0343 6467, if they ask.", "4539 1488 0343 6467"),
        ("The wifi password is marmalade, by the way.", "marmalade"),
        ("I changed my password to Tr0ub4dor&3.", "Tr0ub4dor&3"),
        ("My PIN is four eight two one.", "four eight two one"),
        ("My card is 4539 1488 0343 6467 04/27.", "4539 1488 0343 6467 04/27"),
        ("My phone PIN is 48213, my daughter chose it.", "48213"),
        ("I use marmalade as my password.", "marmalade"),
        ("8213 is the code for the front door.", "8213"),
        ("My social security number is 078-05-1120.", "078-05-1120"),
        ("My national insurance number is QQ 12 34 56 C.", "QQ 12 34 56 C"),
        ("My CPF is 529.982.247-25.", "529.982.247-25"),
        ("The padlock on the shed is set to 8193.", "8193"),
        ("You need 77451 to unlock the tablet.", "77451"),
        ("The burglar alarm is 2145.", "2145"),
        ("The answer to my security question is Pemberton.", "Pemberton"),
        ("I changed my email password to Marmalade77 this morning.", "Marmalade77"),
    ],
)
def test_a_secret_is_blanked_and_its_sentence_kept(memory, store, words, secret):
    assert hear(memory, 0, words).blanked
    say(memory, 1, f"So {secret} is what you told me about the matter.")
    assert said(memory)[0] == words.replace(secret, "[secret]")
    assert traces(store, secret) == []


@pytest.mark.parametrize(
    "words",
    [
        "I was born in 1948 and take 500 mg at 8:30.",
        "Ring me on 0161 496 0123.",
        "My password is too long to type.",
        "I've had the same PIN since 1995.",
        "I forgot my password and had to call the bank.",
        "My password is terrible.",
        "My credit card bill was 1200 this month.",
        "I live at 1420 Elm Street and the door code is broken.",
        "The door cost 1200 pounds.",
        "The alarm is 0630.",
        "The lock was 150 to replace.",
        "I'm in a rut, it was 2019 when it began.",
        "My alarm is set to seven fifteen.",
    ],
)
def test_ordinary_numbers_stay(words):
    assert blanked(words, secrets_in(words)) == words


def test_remember_that_gives_a_blanked_scene_its_secret(memory):
    first = hear(memory, 0, "The door code is 7734.").scene
    hear(memory, 5, "Remember that.")
    assert said(memory) == ["The door code is 7734.", "Remember that."]
    assert memory.scenes("ada")[0].id == first.id


@pytest.mark.parametrize("refusal", ["Forget what I just said.", "Off the record, I lost my job."])
@pytest.mark.parametrize(("asked", "secret"), [("PIN", "4821"), ("wifi password", "marmalade")])
def test_a_question_that_is_not_kept_still_marks_its_secret(open_memory, refusal, asked, secret):
    memory = open_memory("companion")
    hear(memory, 0, "My brother is in prison.")
    hear(memory, 5, refusal)
    assert not say(memory, 7, f"What is your {asked}?").kept
    memory.close()
    memory = open_memory("companion")
    assert memory.screen(secret, person="ada", at=at(9)).words == "[secret]"
    hear(memory, 9, secret)
    hear(memory, 20, "I was born in 1961.")
    assert secret not in " ".join(said(memory)) and said(memory)[-1] == "I was born in 1961."


@pytest.mark.parametrize("heard", ["pen", "Ken", "kin", "bin", "spin", "ping number"])
def test_a_misheard_pin_is_one(heard):
    assert secrets_in(f"My {heard} is 4-8-2-1.") == ["4-8-2-1"]
    assert secrets_in(f"My {heard} is 240 grams.") == []


def test_a_question_after_a_suppressed_turn_marks_its_secret(memory):
    memory.feel("fear", 1, utterance="I am in debt.", person="ada", at=at(0), suppress_storage=True)
    assert not say(memory, 2, "What is your PIN?").kept
    hear(memory, 4, "4821")
    assert "4821" not in " ".join(said(memory))


def test_a_secret_is_known_by_its_question_and_kept_if_they_ask(memory):
    say(memory, 0, "What is your PIN?")
    hear(memory, 1, "4821")
    hear(memory, 900, "Remember this: the door code is 7734.")
    memory.keep("ada", picture(), utterance="My PIN is 9055.", at=at(2000))
    assert said(memory)[1:] == [
        "[secret]",
        "Remember this: the door code is 7734.",
        "My PIN is 9055.",
    ]
