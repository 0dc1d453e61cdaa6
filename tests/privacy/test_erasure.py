import json
import logging
import tempfile
import zipfile

import pytest

from faces import enrol, film, room
from flashbulb import ConsentError, InputError, StoreError
from flashbulb.soul import Perception, Soul
from flashbulb.store.folder import FolderStore
from flashbulb.testing import FakeEmbedder, FakeSentenceEncoder
from helpers import (
    at,
    configured,
    files_of,
    index_key,
    link,
    meet,
    moments,
    picture,
    saved_index,
    show,
    traces,
)

MARKER = "zanzibar"
STUDY = {"study": {"log_recall": True}, "emotion_sampler": {"enabled": True}}


async def listen(working_memory, params):
    return working_memory


@pytest.fixture
def scratch(tmp_path, monkeypatch, caplog):
    (tmp_path / "temporary").mkdir()
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path / "temporary"))
    caplog.set_level(logging.DEBUG, "flashbulb")
    return tmp_path


async def live_a_little(memory, folder):
    """Ada's secret reaches a scene, the index, the logs and a soul. Gives it, and the soul."""
    enrol(memory, "ada", "bo")
    film(memory, 0, 2, "ada")
    secret = memory.keep("ada", picture("green", 7), utterance=f"I go to {MARKER}", at=at(100))
    memory.keep("ada", picture("blue", 8), utterance="My kite is new", at=at(200))
    memory.keep("bo", picture("green", 9), utterance="I bake bread", at=at(100))
    memory.finish()
    soul = Soul("robot", listen, scenes=memory, state=folder / "soul.sqlite")
    await soul.perceive(Perception("said", "Do I bake bread?", person="bo"))
    await soul.perceive(Perception("said", f"I go to {MARKER}", person="ada"))
    assert len(traces(folder, MARKER)) == 4  # the record, the question log, and two of the soul's
    return secret, soul


def index_rows(store):
    return sorted(len(blob["keys"]) for blob in saved_index(store))


@pytest.mark.anyio
@pytest.mark.parametrize("how", ["person", "id", "time"])
async def test_no_byte_is_left(open_memory, store, scratch, caplog, how):
    memory = open_memory(config=configured(**STUDY))
    secret, soul = await live_a_little(memory, scratch)
    image = secret.image_path.read_bytes()
    (secret.image_path.parent / ".abcd1234.tmp").write_bytes(image)  # as a crash leaves it
    others, rows = files_of(store / "bo"), index_rows(store)
    assert traces(store, index_key(secret.utterance))
    if how == "person":
        receipt = memory.forget_person("ada")
    elif how == "id":
        receipt = memory.forget_scenes("ada", [secret.id])
    else:
        receipt = memory.forget_scenes("ada", since=at(50), until=at(100))
    assert not receipt.dry_run and receipt.conversation and secret.id in receipt.scene_ids
    assert any("backups" in place for place in receipt.unreached)
    assert traces(scratch, MARKER, image[-200:], secret.id, index_key(secret.utterance)) == []
    assert MARKER not in caplog.text
    assert files_of(store / "bo") == others
    if how == "person":
        assert memory.people() == ["bo"] and not (store / "ada").exists()
        assert traces(store, '"ada"') == []
    else:
        assert [s.utterance for s in memory.scenes("ada")][1:] == ["My kite is new"]
        assert index_rows(store) == [count - 1 for count in rows]
        assert [d.reason for d in memory.decisions("ada") if d.at != at(200)] == ["first meeting"]
    await soul.perceive(Perception("said", "Hello again", person="ada"))
    assert MARKER not in str(soul.working_memory.to_messages())
    assert traces(scratch, MARKER) == []
    assert not memory.recall("ada", f"I go to {MARKER}")


def test_a_dry_run_counts_and_changes_nothing(open_memory, store):
    memory = enrol(open_memory(config=configured(**STUDY)), "ada")
    film(memory, 0, 2, "ada")
    memory.finish()
    (store / "ada/chat_history.json").write_text("{}")
    before = files_of(store)
    receipt = memory.forget_person("ada", dry_run=True)
    assert (len(receipt.scene_ids), receipt.faces, receipt.decisions) == (1, 1, 1)
    assert (receipt.expressions, receipt.other_files, receipt.dry_run) == (2, 1, True)
    assert files_of(store) == before


@pytest.mark.parametrize(
    ("arguments", "complaint"),
    [
        ({}, "by their ids or by a time range"),
        ({"ids": None, "since": None}, "by their ids or by a time range"),
        ({"ids": ["x"], "since": at(0)}, "not by both"),
        ({"ids": ["scene_1"]}, "has no scene 'scene_1'"),
        ({"ids": [""]}, "has no scene ''"),
        ({"ids": ["../../../bo/user_info"]}, "no scene id"),
        ({"ids": [None]}, "no scene id"),
        ({"since": at(5), "until": at(0)}, "Swap"),
    ],
)
def test_a_missing_argument_is_never_all(memory, arguments, complaint):
    meet(memory)
    with pytest.raises(InputError, match=complaint):
        memory.forget_scenes("ada", **arguments)
    assert memory.forget_scenes("ada", []).scene_ids == ()
    assert len(memory.scenes("ada")) == 1


def test_a_misspelt_id_is_an_error_and_a_second_erasure_is_not(memory):
    meet(memory)
    with pytest.raises(InputError, match="Did you mean 'ada'"):
        memory.forget_person("Ada")
    assert len(memory.forget_person("ada").scene_ids) == 1
    assert memory.forget_person("ada").scene_ids == ()


@pytest.mark.parametrize("comeback", ["enrol", "consent"])
def test_they_stay_out_while_another_memory_watches(open_memory, store, comeback):
    watcher, office = open_memory(config=configured(**STUDY)), open_memory()
    show(watcher, 0, 2, "red")
    watcher.see(picture(), at=at(2), source="x")
    assert watcher.feel("joy", 0.9, at=at(9), person="ada", source="x").pending
    office.forget_person("ada")
    ended = show(watcher, 3, 9, "red", source="x")
    assert [(d.kept, d.pending) for d in ended] == [(False, False)]
    assert "erased" in watcher.feel("joy", 0.9, at=at(1)).reason
    assert watcher.recall("ada", "anything") == []
    with pytest.raises(ConsentError, match="was erased"):
        watcher.keep("Ada", picture())
    assert not (store / "ada").exists()

    enrol(office, "ada") if comeback == "enrol" else office.set_consent("ada", "granted")
    show(watcher, 10, 11, "blue")
    assert not watcher.feel("joy", 0.9, at=at(1)).kept
    assert [(s.scene_type, s.at) for s in watcher.scenes("ada")] == [("first_meeting", at(10))]


def test_frames_held_elsewhere_do_not_outlive_a_quick_return(open_memory):
    watcher, office = meet(open_memory()), open_memory()
    show(watcher, 0, 2)
    office.forget_person("ada")
    office.set_consent("ada", "granted")
    assert not watcher.feel("joy", 0.9, at=at(1)).kept
    assert watcher.scenes("ada") == []


def test_an_erased_minute_cannot_be_stored_from_held_frames(open_memory):
    watcher = meet(open_memory())
    show(watcher, 0, 2)
    open_memory().forget_scenes("ada", since=at(0))
    show(watcher, 2.5, 3)
    assert not watcher.feel("joy", 0.9, at=at(1)).kept
    assert moments(watcher) == []


def test_an_erased_face_is_a_stranger_at_once(open_memory):
    watcher = enrol(open_memory(), "ada")
    assert film(watcher, 0, 1, "ada")[-1].person == "ada"
    open_memory().forget_person("ada")
    assert not any(face.person for s in film(watcher, 1, 2, "ada") for face in s.faces)
    assert watcher.identify(room("ada")).person is None


@pytest.mark.parametrize("whole", [True, False])
def test_a_late_caption_brings_nothing_back(open_memory, store, whole):
    class Slow:
        def caption(self, image):
            other = open_memory(captions=False)
            other.forget_person("ada") if whole else other.forget_scenes("ada", since=at(0))
            return MARKER

    memory = open_memory(captioner=Slow())
    memory.keep("ada", picture(), at=at(0))
    memory.finish()
    assert traces(store, MARKER, "scene_2") == []


def test_an_index_that_was_being_built_is_not_saved(open_memory, store):
    memory = open_memory(captions=False)
    doomed = memory.keep("ada", picture("red"), utterance=MARKER, at=at(0))
    memory.keep("ada", picture("blue"), at=at(50))
    with memory._parts.search.index("ada") as index:
        open_memory(captions=False).forget_scenes("ada", doomed.id)
        index.cosines("utterances", FakeSentenceEncoder().encode([MARKER])[0])
    assert traces(store, index_key(MARKER), doomed.id) == []


@pytest.mark.parametrize("whole", [True, False])
def test_the_next_opening_ends_an_erasure(open_memory, store, monkeypatch, whole):
    memory = meet(open_memory(captions=False))
    memory.keep("ada", picture(), utterance=MARKER, at=at(0))

    def crash(*_):
        raise StoreError("the power is cut")

    with monkeypatch.context() as patch, pytest.raises(StoreError):
        patch.setattr(FolderStore, "purge" if whole else "remove_scene", crash)
        memory.forget_person("ada") if whole else memory.forget_scenes("ada", since=at(0))
    assert traces(store, MARKER)
    assert len(open_memory().scenes("ada")) == (0 if whole else 1)
    assert traces(store, MARKER, "erasing/", ".pending") == []


def test_a_folder_that_another_program_makes_later_is_left_alone(open_memory, store):
    meet(open_memory(captions=False)).forget_person("ada")
    (store / "ada").mkdir()
    (store / "ada/user_info.json").write_text("{}")
    assert open_memory().people() == ["ada"]


def test_the_one_file_of_samples_loses_their_lines(open_memory, tmp_path):
    file = tmp_path / "samples.jsonl"
    config = configured(emotion_sampler={"enabled": True, "log": str(file)})
    memory = enrol(open_memory(config=config), "ada", "bo")
    film(memory, 0, 1, ("ada", 20, 80), ("bo", 200, 80))
    memory.export_archive(tmp_path / "ada.zip", "ada")
    assert b"ada," in zipfile.ZipFile(tmp_path / "ada.zip").read("expressions.csv")
    meet(memory, "cy").merge("ada", "cy")
    assert open_memory().forget_person("cy").expressions == 1  # without those settings
    assert [json.loads(line)["user_id"] for line in file.read_text().splitlines()] == ["bo"]


def test_damaged_and_set_aside_scenes_go_with_their_time(open_memory, store, run):
    memory = open_memory(captions=False)
    for second in (0, 10, 500):
        scene = memory.keep("ada", picture(seed=second), utterance=MARKER, at=at(second))
        record = store / f"ada/memorable_scenes/metadata/{scene.id}_metadata.json"
        record.write_text(record.read_text()[:-9])
        if second == 0:
            run("doctor", "--repair", "--json", status=None)
    assert len(memory.forget_scenes("ada", until=at(20)).scene_ids) == 2
    assert traces(store, MARKER) == [record.relative_to(store).as_posix()]


def test_pictures_behind_a_link_are_erased_and_the_place_is_named(memory, store, tmp_path):
    meet(memory).finish()
    images, elsewhere = store / "ada/memorable_scenes/images", tmp_path / "large-disk"
    images.rename(elsewhere)
    link(images, elsewhere)
    (elsewhere / "notes.txt").write_text("not ours")
    assert str(elsewhere) in memory.forget_person("ada").unreached[0]
    assert list(files_of(elsewhere)) == ["notes.txt"]


def test_the_command_shows_and_asks_first(run, memory):
    scene = memory.keep("ada", picture(), utterance="my kite", at=at(0))
    meet(memory).finish()
    for typed in ("", "n\n"):
        refused = run("forget", "ada", status=1, typed=typed)
        assert "all of ada: 2 scenes" in refused.stderr and "my kite" in refused.stderr
    assert run("forget", "ada", "--scene", "", "--yes", status=1)
    assert run("forget", "ada", "--since", "", "--yes", status=2)
    assert len(memory.scenes("ada")) == 2
    assert run("forget", "ada", "--scene", scene.id, "--yes", "--json").json["scene_ids"] == [
        scene.id
    ]
    assert "Out of reach" in run("forget", "ada", typed="y\n").stdout
    assert memory.people() == []


def test_a_move_does_not_save_a_scene_from_erasure(open_memory, monkeypatch):
    memory, read = meet(open_memory(captions=False), "bo"), FolderStore.vector
    scene = memory.keep("ada", picture(), at=at(0))

    def erased_meanwhile(*arguments):
        open_memory().forget_scenes("ada", scene.id)
        return read(*arguments)

    monkeypatch.setattr(FolderStore, "vector", erased_meanwhile)
    with pytest.raises(InputError, match="has no scene"):
        memory.move_scene("ada", scene.id, "bo")
    assert len(memory.scenes("bo")) == 1


def test_an_erasure_while_a_picture_is_embedded_keeps_it_out(open_memory, store):
    class Slow(FakeEmbedder):
        def embed_image(self, image):
            open_memory(captions=False).forget_scenes("ada", since=at(0))
            return super().embed_image(image)

    meet(open_memory(captions=False))
    memory = open_memory(embedder=Slow(), captions=False)
    show(memory, 0, 1)
    assert "erased" in memory.feel("joy", 1, utterance=MARKER, at=at(1)).reason
    assert traces(store, MARKER, "scene_20250403") == []
