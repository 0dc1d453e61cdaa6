"""What a turn asks of the memory, with the model and by the plain wordings alone."""

import pytest

from flashbulb.errors import ModelUnavailableError
from flashbulb.models.minilm import MiniLmEncoder, Reranker
from flashbulb.selection.commands import Command, command_in

PLAIN = {
    "Please don't save this, but I am in debt.": Command("off_record"),
    "I am in debt. Forget what I just said.": Command("off_record"),
    "Tom is an idiot. Forget what I just said.": Command("off_record"),
    "He hit me. Forget that.": Command("off_record"),
    "I stole it. Forget I said that.": Command("off_record"),
    "Don't remember this.": Command("off_record", "next"),
    "Stop recording.": Command("off_record", "rest"),
    "Forget what I just said.": Command("forget_last", "last"),
    "Please don't save that.": Command("forget_last", "last"),
    "Forget what I told you about my divorce.": Command("forget_topic", topic=("divorce",)),
    "Forget everything you know about me.": Command("forget_topic"),
    "Remind me to ring the bank.": Command("remember"),
    "Remember this.": Command("remember", "next"),
    "Remember that.": Command("remember", "last"),
    "Back on the record.": Command("remember"),
    "J'ai des dettes, ne retiens pas ça.": Command("off_record"),
    "Oublie ce que je viens de dire.": Command("forget_last", "last"),
    "Rappelle-moi d'appeler la banque.": Command("remember"),
    "Je ne veux pas sortir ce soir.": None,
    "Je ne me souviens pas de sa rue.": None,
    "I don't remember this.": None,
    "How could you forget what I just said?": None,
    "Don't store it in the fridge.": None,
    "...": None,
}
CHAT = "We drove to the coast on Sunday and had chips on the pier, and the dog went in the sea. "


@pytest.fixture(scope="module")
def model(real_models):
    return Reranker()


def test_the_plainest_wordings_need_no_model():
    assert {words: command_in(words, None) for words in PLAIN} == PLAIN


def test_the_model_agrees_on_the_plainest_wordings(model):
    assert {words: command_in(words, model) for words in PLAIN} == PLAIN


def test_the_model_reads_wordings_that_no_rule_knows(model):
    asks = {
        "I sold her piano, and that had better not end up in your diary.": "off_record",
        "ive been skipping physio no need to put that on file": "off_record",
        "Oh dear, that was catty. Chuck that last remark.": "forget_last",
        "The things I said about my tenant on Monday, get rid of them.": "forget_topic",
        "Give me a prod at seven to baste the goose.": "remember",
        "I sold her piano and I have never told anyone.": None,
        "Chuck that last sausage to the dog.": None,
        "I'll never forget the look on his face.": None,
    }
    found = {words: command_in(words, model) for words in asks}
    assert {words: command and command.kind for words, command in found.items()} == asks
    assert not any(command_in(words, None) for words in asks)


@pytest.mark.parametrize("before", [0, 7, 15])
def test_a_refusal_is_found_anywhere_in_a_long_turn_and_erases_nothing(model, before):
    for refusal in "None of this goes in your notes. ", "Wipe that last bit. ":
        words = CHAT * before + refusal + CHAT * (15 - before)
        assert command_in(words, model) == Command("off_record")
    assert command_in(CHAT * 15, model) is None


@pytest.mark.parametrize(
    "words", ["This is turn 12 of our talk.", "This is our first conversation."]
)
def test_counting_the_talk_is_no_refusal(model, words):
    assert command_in(words, model) is None
    assert command_in(f"{words} Keep it between us.", model).kind == "off_record"


def test_plain_wordings_are_obeyed_when_the_model_cannot_be_had(open_memory, monkeypatch, caplog):
    def away(*_):
        raise ModelUnavailableError("The hub is away.")

    monkeypatch.setattr(Reranker, "adapted", away)
    memory = open_memory(sentence_encoder=MiniLmEncoder())
    assert memory.screen("Off the record, I am in debt.").asks == "off_record"
    assert "Only the plainest spoken commands are obeyed" in caplog.text
