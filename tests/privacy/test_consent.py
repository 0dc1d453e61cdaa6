import json

import numpy as np
import pytest

from faces import FACES, PatchFaces, enrol, film, room
from flashbulb import ConfigError, ConsentError, InputError, ModelError
from flashbulb.errors import ModelUnavailableError
from flashbulb.pictures import read_picture
from flashbulb.soul import Perception, Soul
from flashbulb.testing import FakeCaptioner, FakeEmbedder
from helpers import at, configured, files_of, meet, moments, picture, show, three_colours, traces

OPT_IN = {"privacy": {"opt_in": True}}
BOTH = ("ada", 20, 80), ("bo", 220, 100)


def shows(image, name):
    pixels = read_picture(image).astype(int)
    strongest = pixels.argmax(axis=2) == np.argmax(FACES[name])
    return ((np.ptp(pixels, axis=2) > 80) & strongest).sum() > 20


@pytest.mark.parametrize("preset", ["default", "nadine", "nadine-hybrid"])
def test_without_consent_nothing_is_written(open_memory, store, preset):
    sections = {"emotion_sampler": {"enabled": True}, "faces": {"enrol_strangers": True}}
    memory = open_memory(
        preset, config=configured(**OPT_IN, **sections, study={"log_recall": True})
    )
    show(memory, 0, 2)
    assert "not given consent" in memory.feel("joy", 1, utterance="Remember this", at=at(2)).reason
    show(memory, 3, 4)
    assert memory.recall("ada", "the kite") == []
    for call in (memory.keep, memory.enrol):
        with pytest.raises(ConsentError, match="opt_in"):
            call("ada", room("ada"))
    assert [path.name for path in store.iterdir()] == [".flashbulb"]
    film(memory, 10, 13, "cy")
    assert memory.people() == []


@pytest.mark.parametrize("state", ["paused", "withdrawn", "everyone"])
def test_a_pause_stores_nothing_then_or_later(open_memory, store, state):
    memory, office = meet(open_memory(captions=False)), open_memory(captions=False)
    show(memory, 0, 1)
    office.pause() if state == "everyone" else office.set_consent("ada", state)
    before = files_of(store)
    show(memory, 2, 4)
    assert state.replace("everyone", "paused") in memory.feel("joy", 1, at=at(3)).reason
    for call in (memory.keep, memory.enrol):
        with pytest.raises(ConsentError):
            call("ada", room("ada"))
    assert files_of(store) == before
    assert bool(memory.recall("ada", "something green")) == (state != "withdrawn")

    office.resume() if state == "everyone" else office.set_consent("ada", "granted")
    show(memory, 5, 6)
    assert not memory.feel("joy", 1, utterance="said in the pause", at=at(4)).kept
    assert memory.feel("joy", 1, at=at(6)).kept
    assert [scene.at for scene in moments(memory)] == [at(6)]


def test_consent_that_ends_during_the_embedding_counts(open_memory):
    class Slow(FakeEmbedder):
        def embed_image(self, image):
            open_memory().set_consent("ada", "withdrawn")
            return super().embed_image(image)

    memory = open_memory(embedder=Slow())
    assert [d.reason for d in show(memory, 0, 0)] == ["their consent is withdrawn"]
    assert memory.scenes("ada") == []


def test_one_who_withdrew_is_a_stranger_and_is_not_enrolled_anew(open_memory):
    memory = enrol(open_memory(config=configured(faces={"enrol_strangers": True})), "ada")
    memory.set_consent("ada", "withdrawn")
    assert {sighting.person for sighting in film(memory, 0, 4, "ada")} == {None}
    assert memory.identify(room("ada")).person is None
    assert memory.people() == ["ada"]


def test_a_damaged_record_of_consent_counts_as_no(memory, store):
    meet(memory).set_consent("ada", "withdrawn")
    (store / "ada/.flashbulb/consent.json").write_text('{"consent": "withdr')
    with pytest.raises(ConsentError, match="damaged"):
        memory.keep("ada", picture())
    assert memory.set_consent("ada", "granted").consent == "granted"


def test_another_id_is_no_way_round(memory):
    scene = memory.keep("bo", picture())
    meet(memory).set_consent("ada", "withdrawn")
    with pytest.raises(ConsentError):
        memory.move_scene("bo", scene.id, "ada")
    with pytest.raises(ConsentError):
        memory.merge("ada", "bo")


@pytest.mark.anyio
async def test_a_soul_writes_nothing_that_was_said_in_a_pause(memory, tmp_path):
    async def listen(working_memory, params):
        return working_memory

    soul = Soul("robot", listen, scenes=meet(memory), state=tmp_path / "soul.sqlite")
    for consent, words in ("granted", "one"), ("paused", "zanzibar"), ("granted", "quetzal"):
        memory.set_consent("ada", consent)
        await soul.perceive(Perception("said", words, person="ada"))
    assert "zanzibar" in str(soul.working_memory.to_messages())
    await soul.perceive(Perception("said", "hello", person="bo"))
    assert traces(tmp_path, "quetzal") and not traces(tmp_path, "zanzibar")


def test_other_faces_are_masked_before_any_model_or_file(open_memory, store):
    seen = []

    class Watched(FakeEmbedder, FakeCaptioner):
        def embed_image(self, image):
            seen.append(image)
            return super().embed_image(image)

        def caption(self, image):
            seen.append(image)
            return "A room."

    memory = open_memory(config=configured(**OPT_IN), embedder=Watched(), captioner=Watched())
    memory.set_consent("ada", "granted")
    memory.enrol("ada", room(("ada", 120, 100), ("bo", 225, 50)))
    film(memory, 0, 1, *BOTH)
    assert memory.feel("joy", 1, person="ada", at=at(0.9)).kept
    memory.keep("ada", room(*BOTH))
    memory.finish()
    pictures = [*seen, *store.rglob("*.jpg")]
    assert len(pictures) >= 6
    assert all(shows(image, "ada") and not shows(image, "bo") for image in pictures)


@pytest.mark.parametrize(
    ("faces", "left"),
    [([("ada", 20, 120), ("bo", 250, 50)], ["ada"]), ([("ada", 20, 80), ("bo", 250, 80)], [])],
)
def test_with_no_enrolled_face_only_a_clearly_nearest_one_is_spared(open_memory, faces, left):
    memory = open_memory(config=configured(privacy={"mask_others": True}))
    image = memory.keep("ada", room(*faces)).image_path
    assert [name for name in ("ada", "bo") if shows(image, name)] == left


def test_what_cannot_be_masked_is_not_stored(open_memory):
    class Broken(PatchFaces):
        def detect(self, image):
            raise ModelUnavailableError("no face model")

    config = configured(privacy={"mask_others": True})
    with pytest.raises(ConfigError, match="cannot be masked"):
        open_memory(config=config, faces="none")
    memory = open_memory(config=config, faces=Broken())
    with pytest.raises(ModelError):
        memory.keep("ada", room("ada"))
    assert memory.scenes("ada") == []


def test_real_bystanders_are_masked(open_memory, data, face_model):
    memory = open_memory(config=configured(privacy={"mask_others": True}), faces=face_model)
    photos = [sorted(folder.iterdir()) for folder in sorted((data / "faces").iterdir())[:4]]
    frame = np.full((720, 1280, 3), 90, np.uint8)
    for place, own in enumerate(photos):
        memory.enrol(f"p{place}", own[0])
        face = read_picture(own[0])
        frame[200 : 200 + face.shape[0], place * 300 : place * 300 + face.shape[1]] = face
    stored = read_picture(memory.keep("p1", frame).image_path)
    named = [memory.identify(stored[:, n * 300 : n * 300 + 300]).person for n in range(4)]
    assert named == [None, "p1", None, None]


def test_each_person_has_their_condition(open_memory, store):
    memory = open_memory(config=configured(study={"log_recall": True}))
    for person, condition in ("ada", None), ("bo", "intensity"), ("cy", "off"):
        meet(memory, person).set_condition(person, condition)
        show(memory, 0, 1, person=person, source=person)
    felt = [memory.feel("neutral", 0.9, at=at(1), source=person) for person in ("ada", "bo", "cy")]
    assert [(d.policy, d.kept) for d in felt] == [
        ("pad_arousal", False),
        ("intensity", True),
        (None, False),
    ]
    assert memory.recall("ada", "something green") and not memory.recall("cy", "something green")
    asked = {
        p: json.loads((store / p / ".flashbulb/recalls.jsonl").read_text()) for p in ("ada", "cy")
    }
    assert asked["ada"]["hits"][0]["scene_id"] == memory.scenes("ada")[0].id
    assert (asked["cy"]["question"], asked["cy"]["hits"]) == ("something green", [])
    with pytest.raises(InputError, match="pad_arousal"):
        memory.set_condition("ada", "control")


def test_logs_hold_no_words_unless_asked(run, store, tmp_path):
    (tmp_path / "a.csv").write_text("at,label,intensity,utterance\n3,joy,0.9,zanzibar\n")
    video = three_colours(tmp_path / "a.mp4")
    watched = run("watch", video, "--person", "ada", "--affect", tmp_path / "a.csv")
    run("recall", "ada", "zanzibar")
    assert "joy" in watched.output and "zanzibar" not in watched.output
    assert ["metadata" in name for name in traces(store, "zanzibar")] == [True]


def test_each_decision_names_its_settings(open_memory, store):
    for threshold in (0.2, 0.3, 0.2):
        open_memory(arousal_threshold=threshold).feel("joy", 0.1, person="ada")
    one, two, three = (decision.settings_hash for decision in open_memory().decisions("ada"))
    assert one == three != two
    explained = json.loads((store / f".flashbulb/settings/{two}.json").read_text())
    assert explained["selective_memory"]["arousal_threshold"] == 0.3


@pytest.mark.parametrize("whole", [True, False])
def test_the_whole_log_can_be_kept(open_memory, whole):
    config = configured(study={"full_log": whole}, limits={"decision_log_mb": 0.002})
    memory = meet(open_memory(config=config))
    for second in range(30):
        memory.feel("neutral", 0.1, person="ada", at=at(second))
    assert (len(memory.decisions("ada")) == 31) == whole


def test_the_commands(run):
    assert "There is no 'ada'" in run("consent", "ada", "withdrawn", status=1).stderr
    run("consent", "ada", "granted")
    run("condition", "ada", "off")
    assert "consent granted, condition off" in run("people").stdout
    assert run("condition", "ada", "--clear", "--json").json["condition"] is None
    run("pause")
    assert "flashbulb resume" in run("doctor", status=None).stdout
    run("resume")
    assert "paused" not in run("doctor", status=None).stdout


def test_the_store_remembers_its_modes(open_memory):
    open_memory(config=configured(**OPT_IN, study={"full_log": True})).set_consent("ada", "granted")
    plain = open_memory()
    assert plain.config.privacy.masks and plain.config.study.full_log
    with pytest.raises(ConsentError):
        plain.keep("bo", picture())
    open_memory(config=configured(privacy={"opt_in": False})).keep("bo", picture())
    assert not open_memory().config.privacy.opt_in


@pytest.mark.parametrize("how", ["withdrawn", "paused", "erased later"])
def test_nadines_timer_gives_their_words_to_nobody_else(open_memory, store, how):
    memory = enrol(open_memory("nadine"), "ada", "bo")
    if how != "erased later":
        memory.pause() if how == "paused" else memory.set_consent("ada", how)
    film(memory, 0, 2, *([] if how == "paused" else ["ada"]))
    memory.feel("joy", 0.95, utterance="zanzibar", at=at(1.9))
    memory.resume()
    film(memory, 2, 2.1, fps=10)
    if how == "erased later":
        open_memory().forget_person("ada")
    film(memory, 3, 9, "bo", fps=5)
    assert memory.scenes("bo") and not traces(store, "zanzibar")


def test_what_was_said_while_withdrawn_stays_out(memory):
    meet(enrol(memory, "ada")).set_consent("ada", "withdrawn")
    film(memory, 0, 5, "ada")
    memory.set_consent("ada", "granted")
    film(memory, 5, 8, "ada")
    assert not memory.feel("joy", 1, person="ada", at=at(4.5)).kept
    assert memory.feel("joy", 1, person="ada", at=at(7.9)).kept


def test_no_stranger_is_enrolled_from_the_frames_of_a_pause(open_memory):
    memory = open_memory(config=configured(faces={"enrol_strangers": True}))
    memory.pause()
    film(memory, 0, 3, "cy")
    memory.resume()
    film(memory, 3, 3.9, "cy")
    assert memory.people() == []
    film(memory, 3.9, 6, "cy")
    assert len(memory.people()) == 1


def test_a_merge_carries_the_terms_and_lifts_no_pause(memory, store):
    for person in ("ada", "guest"):
        meet(memory, person).set_consent(person, "paused")
    memory.set_condition("guest", "intensity")
    (store / "guest/chat.json").write_text("[]")
    (store / "guest/.flashbulb/aside").mkdir()
    (store / "guest/.flashbulb/aside/old.jpg").write_text("set aside")
    memory.merge("guest", "ada")
    assert (memory.terms("ada").condition, memory.terms("guest").consent) == ("intensity", "paused")
    assert traces(store, "set aside") == ["ada/.flashbulb/aside/old.jpg"]


def test_a_crop_holds_no_neighbours_face(memory, store):
    memory.enrol("ada", view := room(("ada", 120, 100), ("bo", 225, 50)))
    (crop,) = store.glob("ada/faces/*.jpg")
    assert shows(view, "bo") and shows(crop, "ada") and not shows(crop, "bo")
