"""Words as memories: with no picture, from both sides, and outside the quota."""

import threading
import zipfile

import pytest

from flashbulb import InputError, as_messages
from flashbulb.errors import ModelUnavailableError
from flashbulb.models.minilm import MiniLmEncoder
from flashbulb.testing import FakeEmbedder, FakeSentenceEncoder
from helpers import BLACK, at, colour_of, configured, meet, moments, picture, show, traces

PEANUTS = "Remember this: I'm allergic to peanuts."
FALLEN = "I've fallen in the bathroom!"


class NoPictures:
    name = "none"

    def embed_image(self, *_):
        pytest.fail("a picture model was used")

    embed_text = prepare = caption = embed_image


@pytest.fixture
def real(open_memory, real_models):
    def open_real(preset=None, **rules):
        return open_memory(preset, sentence_encoder=MiniLmEncoder(), **rules)

    return open_real


def talk(memory, *lines, start=0):
    """A line that starts with > is the agent's. Gives what is stored."""
    for number, line in enumerate(lines):
        take = memory.say if line[0] == ">" else memory.hear
        take(line.lstrip(">"), person="ada", at=at(start + 20 * number))
    return [">" * bool(s.speaker) + s.utterance for s in memory.scenes("ada") if s.utterance]


def test_with_no_camera_words_are_kept_at_once_and_no_picture_model_is_touched(open_memory, store):
    memory = open_memory(embedder=NoPictures(), captioner=NoPictures())
    memory.prepare(pictures=False)
    decision = memory.hear(PEANUTS, person="u")
    assert (decision.kept, decision.pending) == (True, False)
    assert (decision.scene.has_picture, decision.scene.image_path) == (False, None)
    memory.finish()
    assert not memory.work()
    (hit,) = memory.recall("u", "What am I allergic to?")
    assert hit.scene == decision.scene and len(as_messages([hit])[0]["content"]) == 1
    assert memory.recall("u", picture()) == []
    assert not (store / "u/memorable_scenes").exists()  # Nadine's reader never meets it


@pytest.mark.parametrize("trigger", ["event", "interval"])
@pytest.mark.parametrize("second", [200, 100, 300], ids=["now", "long ago", "to come"])
def test_words_are_not_lost_for_want_of_a_frame(open_memory, trigger, second):
    memory = meet(open_memory(trigger=trigger), "gran")
    show(memory, 195, 200, person="bo")
    scene = memory.feel("fear", 1.0, utterance=FALLEN, person="gran", at=at(second)).scene
    assert (scene.utterance, scene.emotion_label, scene.has_picture) == (FALLEN, "fear", False)


@pytest.mark.parametrize(("delay", "pictured"), [(0.1, True), (10, True), (10.1, False)])
def test_their_next_frame_joins_the_words(memory, store, delay, pictured):
    said = memory.hear(PEANUTS, person="ada", at=at(0)).scene
    show(memory, delay, delay, "blue")
    memory.finish()
    scene, meeting = memory.scenes("ada")
    assert (scene.id, scene.has_picture, meeting.scene_type) == (said.id, pictured, "first_meeting")
    assert scene.description == ("Something blue." if pictured else None)
    assert ["metadata" in name for name in traces(store, "peanuts")] == [pictured]
    assert (
        memory.recall("ada", "When did we first meet?")[0].scene == (meeting, scene)[not pictured]
    )


def test_erased_words_get_no_picture(open_memory, store):
    memory = meet(open_memory())
    said = memory.hear(PEANUTS, person="ada", at=at(0)).scene
    open_memory().forget_scenes("ada", said.id)
    show(memory, 1, 1)
    assert traces(store, said.id) == []


@pytest.mark.parametrize("rules", [{"preset": "nadine-hybrid"}, {"policy": "timer"}])
def test_nadine_and_the_controls_store_no_words_alone(open_memory, rules):
    memory = open_memory(**rules)
    assert talk(memory, ">Any allergies?", PEANUTS, ">Noted.") == []


@pytest.mark.parametrize(
    ("given", "complaint"),
    [({}, "neither a picture nor words"), ({"image": BLACK, "speaker": "Bo"}, "has no words")],
)
def test_keep_needs_something(memory, given, complaint):
    with pytest.raises(InputError, match=complaint):
        memory.keep("ada", **given)


def test_the_agent_is_kept_only_beside_a_kept_turn(open_memory):
    memory = open_memory(keep_fraction=0)
    lines = ">Hello.", "Hi.", ">Any allergies?", PEANUTS, ">I will.", ">Anything else?", "No."
    assert talk(memory, *lines) == [">Any allergies?", PEANUTS, ">I will."]
    assert not memory.say("Still there?", person="ada", at=at(900)).kept


def test_a_reply_that_comes_before_the_appraisal_is_kept_with_it(memory):
    assert not meet(memory).say("Congratulations!", person="ada", at=at(2)).kept
    memory.feel("joy", 1, utterance="I got the job!", person="ada", at=at(0))
    assert [scene.speaker for scene in moments(memory)] == [None, "agent"]


def test_what_the_agent_said_before_an_erasure_is_not_stored_after_it(open_memory, store):
    memory = meet(open_memory())
    memory.say("How is zanzibar?", person="ada", at=at(0))
    open_memory().forget_scenes("ada", since=at(0))
    assert talk(memory, PEANUTS, start=5) == [PEANUTS]


def test_who_spoke_is_told_everywhere(memory, tmp_path, run):
    said = {None: "I take pills at night", "agent": "Take pills with food", "Dr <b>": "No pills"}
    for speaker, words in said.items():
        memory.keep("ada", utterance=words, speaker=speaker)

    def told(question):
        hits = memory.recall("ada", question, min_confidence=0)
        return sorted(m["content"].splitlines()[-1] for m in as_messages(hits, images=False))

    assert told("What did you tell me about pills?") == ['You said: "Take pills with food"']
    assert told("What did I tell you about pills?") == [
        '"Dr <b>" said: "No pills"',
        'They said: "I take pills at night"',
    ]
    assert len(told("Can you tell me about the pills?")) == 3
    assert 'agent: "Take pills' in run("scenes", "ada").stdout
    memory.export_archive(tmp_path / "ada.zip")
    with zipfile.ZipFile(tmp_path / "ada.zip") as archive:
        assert b"Dr &lt;b&gt;</bdi> said" in archive.read("index.html")
        assert b",agent\r\n" in archive.read("scenes.csv")


def test_a_companion_keeps_both_sides_but_small_talk(real):
    lines = [
        *(">Good morning!", "Morning, how are you?", ">Very well. How are you?", "Fine, thanks."),
        *(">Where do you live?", "Leeds.", ">Do you have a car?", "No.", ">Do you smoke?", "No."),
        *("My brother breeds pigeons.", ">That's nice.", ">Try soaking the beans overnight."),
    ]
    memory = real("companion")
    assert talk(memory, *lines) == [*lines[4:11], lines[12]]
    assert memory.recall("ada", "Where do I live?")[0].scene.utterance == "Leeds."


def test_another_process_knows_what_a_short_answer_answers(real):
    talk(real("companion"), ">Did you lock the back door?")
    assert talk(real("companion"), "Yes.", start=5)[-1] == "Yes."
    assert not real("companion").hear("Yes.", person="ada", at=at(3600)).kept


def test_a_question_that_was_asked_is_no_answer_to_the_next(real):
    memory = real("companion")
    assert talk(memory, "Where does my dentist live?")
    assert memory.recall("ada", "Where does my dentist live?") == []
    assert memory.recall("ada", "What did I ask you about my dentist?")


def test_a_companion_keeps_a_fifth_of_the_pictures_and_what_is_shown(real):
    memory = meet(real("companion"))
    things = ["figs", "jazz", "chess", "trams", "opera", "rugby", "tulips", "curry", "maps", "owls"]
    lines = [f"My {who} likes {thing}." for who in ("son", "aunt", "boss") for thing in things]
    for number, words in enumerate([*lines, "Have a look at my new lamp."]):
        show(memory, 60 * number, 60 * number, "blue" if "lamp" in words else "red")
        assert memory.hear(words, at=at(60 * number)).kept
    *rest, lamp = moments(memory)
    assert 3 <= sum(scene.has_picture for scene in rest) <= 9
    assert colour_of(lamp.image_path) == "blue"


@pytest.mark.parametrize("how", ["hear", "feel"])
def test_what_would_hurt_to_lose_is_kept_outside_the_quota(real, how):
    memory = meet(real(keep_fraction=0))
    said = {
        "I'm allergic to penicillin.": True,
        "Prawns make my throat close up.": True,
        "I took my morning tablets.": True,
        "I have a job interview on Thursday.": True,
        "The deeds are in the biscuit tin.": True,
        "We don't live in Ghent any more.": True,
        "Do you remember my sister Mia? She had a baby boy yesterday!": True,
        "Do you remember my trip to Paris? It was lovely.": False,
        "It is raining.": False,
        "I quite like jazz.": False,
    }
    for number, words in enumerate(said):
        show(memory, 60 * number, 60 * number)
        when = at(60 * number)
        if how == "hear":
            memory.hear(words, at=when)
        else:
            memory.feel("neutral", 0.1, utterance=words, at=when)
    assert [(s.utterance, s.has_picture) for s in moments(memory)] == [
        (words, False) for words, kept in said.items() if kept
    ]


def test_a_short_answer_can_be_essential(real):
    lines = ">Is there any food that you are allergic to?", "Kiwi."
    assert talk(real(keep_fraction=0), *lines) == [*lines]


def test_retention_drops_what_would_hurt_to_lose_last(open_memory):
    memory = open_memory(keep_fraction=0)
    talk(memory, "I'm allergic to penicillin.")
    memory.feel("joy", 0.9, utterance="What a goal!", person="ada", at=at(60))
    (dropped,) = open_memory(config=configured(retention={"max_scenes": 1})).prune()
    assert dropped.scene.utterance == "What a goal!"


def test_with_no_sentence_model_an_affect_is_still_taken(open_memory, caplog):
    class Missing(MiniLmEncoder):
        def encode(self, sentences):
            raise ModelUnavailableError("no hub")

    memory = meet(open_memory(sentence_encoder=Missing()))
    assert memory.feel("neutral", 0, utterance="I'm allergic to nuts.", person="ada").kept
    assert "no hub" in caplog.text


def test_the_same_words_are_one_scene_until_much_later(open_memory):
    for minute in (*range(10), 24 * 60):
        memory = open_memory()  # as from the command line
        show(memory, 60 * minute, 60 * minute)
        memory.feel("joy", 0.9, utterance="I got the job!", at=at(60 * minute))
    assert [scene.at for scene in memory.scenes("ada") if scene.utterance] == [at(0), at(86400)]


def test_a_thing_that_is_put_back_is_no_repeat(memory):
    lines = [f"I put my keys in the {place}." for place in ("drawer", "bowl", "drawer")]
    assert talk(memory, *lines, lines[-1]) == lines


def test_a_replay_of_words_adds_nothing(open_memory):
    lines = [f"My {who} likes owls." for who in ("son", "aunt", "boss", "vet", "niece", "wife")]
    for _ in range(2):
        memory = open_memory("companion")
        for number, words in enumerate(lines):
            show(memory, 60 * number, 60 * number)
            memory.hear(words, at=at(60 * number))
        assert len(memory.scenes("ada")) == 1 + len(lines)


@pytest.mark.parametrize("model", ["embedder", "sentence_encoder"])
def test_no_model_holds_up_another_source(open_memory, model):
    inside, done = threading.Event(), threading.Event()

    class Slow(FakeEmbedder, FakeSentenceEncoder):
        def slowly(self):
            if threading.current_thread() is microphone:
                inside.set()
                assert done.wait(30)

        def embed_image(self, image):
            self.slowly()
            return super().embed_image(image)

        def encode(self, sentences):
            self.slowly()
            return super().encode(sentences)

    microphone = threading.Thread(target=lambda: memory.hear(PEANUTS, at=at(1), source="mic"))
    memory = meet(open_memory(captions=False, **{model: Slow()}))
    show(memory, 0, 1)
    microphone.start()
    assert inside.wait(30)
    show(memory, 2, 3)
    assert not moments(memory)
    done.set()
    microphone.join()
    assert [scene.has_picture for scene in moments(memory)] == [True]


def test_the_commands(run):
    assert run("hear", "auth0|7", PEANUTS, "--json").json["kept"]
    assert "kept" in run("say", "auth0|7", "I will.").stdout
    assert run("keep", "auth0|7", "--utterance", "Hi", "--speaker", "Bo", "--json").json[0]["id"]
    assert "Give an IMAGE" in run("keep", "ada", status=2).stderr
    assert "frames ended" in run("hear", "bo", PEANUTS, "--preset", "nadine").stdout
    assert "peanuts" in run("recall", "auth0|7", "allergic to peanuts").stdout
    assert "It holds 3 scenes" in run("doctor", status=None).stdout


def test_over_http(serve):
    api = serve(preset="companion")
    assert api.post("/api/replies", json={"text": "Where do you live?", "person": 42}).json()[
        "kept"
    ]
    assert api.post("/api/utterances", json={"utterance": "Leeds.", "person": "42"}).json()["kept"]
    kept = api.post("/api/people/42/scenes", data={"utterance": "Hi", "speaker": "Bo"}).json()
    assert (kept["speaker"], kept["has_picture"], kept["image_url"]) == ("Bo", False, None)
    assert "no picture" in api.get(f"/api/people/42/scenes/{kept['id']}/image").json()["error"]
    assert api.post("/api/people/42/scenes", data={"speaker": "Bo"}).json()["field"] == "utterance"
    assert api.get("/api/people/42/recall?q=Leeds").json()[0]["scene"]["utterance"] == "Leeds."
    show(api.memory, 0, 5, person="slack:U1")
    assert [visit["person"] for visit in api.get("/api/visits?since=2025-04-03").json()] == [
        "slack:U1"
    ]


@pytest.mark.parametrize("damage", [b"", b"{", b"\xff no id"])
def test_a_damaged_line_hides_nothing_and_is_not_lost(memory, store, run, damage):
    first, *_ = (memory.keep("ada", utterance=f"word{n}x", at=at(9 * n)) for n in range(3))
    (file,) = store.glob("ada/.flashbulb/words/*")
    lines = file.read_bytes().splitlines()
    torn = damage + b" word2x" if damage else lines[2][:-20]
    file.write_bytes(b"\xef\xbb\xbf" + b"\r\n".join([*lines[:2], torn]))
    memory.keep("ada", utterance="word3x", at=at(99))
    memory.forget_scenes("ada", first.id)
    assert [scene.utterance for scene in memory.scenes("ada")] == ["word1x", "word3x"]
    assert "record is damaged" in run("doctor", "--repair", status=None).stdout
    assert ["aside" in name for name in traces(store, "word2x", "word0x")] == [True]
    memory.forget_scenes("ada", since=at(-86400))
    assert traces(store, "word1x", "word2x", "word3x") == []


def test_a_new_photo_that_comes_with_words_is_kept_and_the_usual_view_is_not(open_memory):
    memory = meet(open_memory("companion", keep_fraction=0))
    lines = "My niece is Ana.", "It was four pounds.", "Ana is six.", "Bo knitted it.", "Ana swims."
    for number, colour in enumerate(["red", "blue", "red", "green", "red"]):
        memory.see(picture(colour), person="ada", at=at(20 * number))
        memory.hear(lines[number], at=at(20 * number + 0.5))
    assert [scene.has_picture for scene in moments(memory)] == [True, True, False, True, False]
