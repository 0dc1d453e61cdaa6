"""Whoever may not be stored can still have things forgotten, and no preview tells their words."""

import pytest

from flashbulb import Config
from helpers import at, files_of, picture, traces

BARS = ["paused", "withdrawn", "store", "off"]


@pytest.fixture
def memory(open_memory):
    memory = open_memory("companion")
    hear(memory, 0, "My sister lives in Leeds.")
    hear(memory, 10, "Quentin owes me money.")
    memory.say("You could write to Quentin.", person="ada", at=at(11))
    return memory


def hear(memory, second, words, person="ada"):
    return memory.hear(words, person=person, at=at(second))


def bar(memory, how):
    if how == "store":
        memory.pause()
    elif how == "off":
        memory.set_condition("ada", "off")
    else:
        memory.set_consent("ada", how)


@pytest.mark.parametrize("how", BARS)
def test_their_last_turn_is_erased_and_asking_twice_takes_no_more(memory, open_memory, store, how):
    bar(memory, how)
    decision = hear(memory, 20, "Forget what I just said.")
    assert (decision.obeyed, len(decision.erased)) == ("forget_last", 2)
    assert hear(open_memory("companion"), 30, "Forget what I just said.").erased == ()
    assert [scene.utterance for scene in memory.scenes("ada")] == ["My sister lives in Leeds."]
    assert traces(store, "Quentin", "quentin") == []


@pytest.mark.parametrize("resumed", [False, True])
@pytest.mark.parametrize("how", BARS)
def test_no_stored_turn_goes_in_place_of_one_that_was_not(memory, open_memory, store, how, resumed):
    bar(memory, how)
    hear(memory, 20, "Zebedee is in prison.")
    if resumed:
        memory.resume()
        memory.set_consent("ada", "granted")
        memory.set_condition("ada", None)
    decision = hear(open_memory("companion"), 30, "Forget what I just said.")
    assert (decision.obeyed, decision.erased) == ("forget_last", ())
    assert len(memory.scenes("ada")) == 3 and traces(store, "Zebedee") == []


def test_a_turn_after_the_pause_can_be_taken_back(memory):
    memory.pause()
    hear(memory, 20, "Zebedee is in prison.")
    memory.resume()
    scene = hear(memory, 100, "My brother has sold his boat.").scene
    assert hear(memory, 110, "Forget what I just said.").erased == (scene.id,)


def test_a_late_appraisal_of_the_stored_turn_is_no_new_turn(memory):
    memory.pause()
    memory.feel("anger", 1, utterance="Quentin owes me money.", person="ada", at=at(12))
    assert len(hear(memory, 20, "Forget what I just said.").erased) == 2


def test_a_pause_notes_neither_when_nor_how_often_they_spoke(memory, store):
    memory.pause()
    hear(memory, 20, "Zebedee is in prison.")
    memory.finish()
    before = files_of(store)
    hear(memory, 30, "He gets out in May.")
    hear(memory, 40, "Forget what I just said.", "newcomer")
    assert files_of(store) == before
    assert traces(store, str(at(20).timestamp()), at(20).isoformat()) == []


@pytest.mark.parametrize("how", BARS)
def test_a_topic_gives_its_scenes_with_words_only_if_they_are_recalled(memory, how):
    bar(memory, how)
    decision = hear(memory, 9000, "Forget what I told you about my sister.")
    (match,) = decision.matches
    assert (decision.obeyed, match.id) == ("forget_topic", memory.scenes("ada")[0].id)
    assert ("Leeds" in repr(vars(match))) == (how in ("paused", "store"))
    assert memory.forget_scenes("ada", [match.id]).scene_ids == (match.id,)


def test_the_erased_and_those_who_never_consented_leave_no_trace(memory, open_memory, store):
    memory.forget_person("ada")
    strict = open_memory(config=Config(privacy={"opt_in": True}))
    for person in ("ada", "bo"):
        for words in ("Forget what I just said.", "Forget what I told you about my sister."):
            assert not hear(strict, 20, words, person).matches
    assert strict.people() == []


def test_no_preview_tells_a_withdrawn_persons_words(serve, run, tmp_path):
    api = serve()
    scene = api.memory.keep("ada", picture(), utterance="zanzibar", description="a kite", at=at(0))
    (limit := tmp_path / "s.yaml").write_text("retention:\n  max_age_days: 30\n")
    assert "zanzibar" in run("forget", "ada", "--dry-run").output
    api.memory.set_consent("ada", "withdrawn")
    topic = "Forget what I told you about zanzibar."
    shown = [
        run("forget", "ada", "--scene", scene.id, "--dry-run").output,
        run("forget", "ada", "--since", "2025-01-01", "--dry-run").output,
        run("forget", "ada", typed="n\n", status=1).output,
        run("prune", "--dry-run", "--json", "--config", limit).output,
        run("hear", "ada", topic).output,
        run("hear", "ada", topic, "--json").output,
        api.post("/api/utterances", json={"person": "ada", "utterance": topic}).text,
        api.delete(f"/api/people/ada/scenes/{scene.id}", params={"dry_run": True}).text,
        run("prune", "--json", "--config", limit).output,
    ]
    for text in shown:
        assert scene.id in text and not any(s in text for s in ("zanzibar", "kite", ".jpg")), text
