import errno
import json
import os
import shutil
import stat
import unicodedata
from datetime import UTC, datetime
from pathlib import Path

import numpy as np
import pytest

from flashbulb import Config, InputError, StoreError
from flashbulb.pictures import encode_jpeg
from helpers import at, meet, picture, show


def test_the_layout_and_the_record_of_a_scene(memory, store):
    show(meet(memory), 0, 0)
    scene = memory.feel("joy", 0.9, utterance="I got the job!", at=at(0.5)).scene
    memory.close()
    folder = store / "ada" / "memorable_scenes"
    record = json.loads((folder / "metadata" / f"{scene.id}_metadata.json").read_bytes())
    expected = {
        "scene_id": scene.id,
        "timestamp": "2025-04-03T14:30:00.500000+02:00",
        "frame_at": "2025-04-03T14:30:00+02:00",
        "image_path": str(folder / "images" / f"{scene.id}.jpg"),
        "memorability": 0.54,
        "description": "Something red.",
        "scene_type": "moment",
        "reason": "joy 0.60 x intensity 0.90 = 0.54 reaches the threshold of 0.25",
        "user_message": "I got the job!",
        "emotion_label": "joy",
        "intensity": 0.9,
        "embedding_model": "fake-embedder",
        "source": "default",
    }
    assert {key: record[key] for key in expected} == expected
    assert np.load(folder / "embeddings" / f"{scene.id}_embedding.npy").tolist() == [1, 0, 0, 0]
    profile = json.loads((store / "ada" / "user_info.json").read_bytes())
    assert profile == {"user_id": "ada", "user_name": "ada"}


def test_two_scenes_in_one_second_both_survive(memory):
    for colour in ("red", "blue"):
        memory.keep("ada", picture(colour), at=at(0))
    assert len({scene.image_path.read_bytes() for scene in memory.scenes("ada")}) == 2


@pytest.mark.parametrize("ending", [".jpg", ".npy", "_metadata.json"])
def test_a_write_that_fails_leaves_no_part_of_a_scene_visible(
    open_memory, store, monkeypatch, ending
):
    memory = meet(open_memory(captions=False))
    replace = Path.replace

    def full_disk(draft, target):
        if str(target).endswith(ending):
            raise OSError(28, "No space left on device")
        return replace(draft, target)

    with monkeypatch.context() as patch, pytest.raises(StoreError, match="No space left"):
        patch.setattr(Path, "replace", full_disk)
        memory.keep("ada", picture(), at=at(0))
    assert len(memory.scenes("ada")) == 1
    assert not list(store.rglob("*.tmp"))
    assert memory.keep("ada", picture(), at=at(0)) in memory.scenes("ada")


@pytest.mark.parametrize("person", ["Zoë", "李雷", "P 07", "o'brien", "100%"])
def test_any_ordinary_name_is_an_id(memory, store, person):
    scene = memory.keep(person, picture())
    assert scene.image_path.is_relative_to(store / person)
    assert memory.people() == [person]
    assert len(memory.scenes(unicodedata.normalize("NFD", person))) == 1


@pytest.mark.parametrize(
    "person", ["../x", "a/b", "a\\b", "..", "", " ada", ".flashbulb", "|" * 99, "a\0", "x" * 300]
)
def test_an_id_that_is_no_safe_folder_name_is_refused(memory, tmp_path, person):
    with pytest.raises(InputError, match="Use an ordinary name"):
        memory.keep(person, picture())
    assert not list(tmp_path.iterdir())


def test_ids_that_differ_only_in_case_are_refused(memory):
    with pytest.raises(InputError, match="differs only in case from 'ada'"):
        meet(memory).see(picture(), person="Ada")
    assert memory.people() == ["ada"]


def test_a_store_can_move(open_memory, store, tmp_path):
    meet(open_memory()).close()
    moved = Path(shutil.move(store, tmp_path / "moved"))
    (hit,) = open_memory(folder=moved).recall("ada", "green")
    assert hit.scene.image_path.is_relative_to(moved)
    assert hit.scene.image_path.is_file()


def test_scenes_of_another_program_are_noticed_and_never_rewritten(memory, store):
    meet(memory).finish()
    assert memory.recall("ada", "blue") == []
    folder = store / "ada" / "memorable_scenes"
    theirs = {
        folder / "images" / "scene_1.jpg": encode_jpeg(picture("blue")),
        store / "ada" / "user_info.json": b'{"user_id": "ada", "hobby": "chess"}',
        folder / "metadata" / "scene_1_metadata.json": json.dumps(
            {
                "timestamp": "2024-01-05T10:00:00",
                "image_path": "/gone/scene_1.jpg",
                "episode_context": "my new kite",
                "scene_type": "observation",
            }
        ).encode(),
    }
    for path, content in theirs.items():
        path.write_bytes(content)
    (hit,) = memory.recall("ada", "blue")
    assert (hit.scene.utterance, hit.scene.scene_type) == ("my new kite", "observation")
    assert hit.scene.at == datetime(2024, 1, 5, 9, tzinfo=UTC)
    memory.keep("ada", picture())
    memory.finish()
    assert {path: path.read_bytes() for path in theirs} == theirs
    (folder / "metadata" / "scene_1_metadata.json").unlink()
    assert memory.recall("ada", "blue") == []


@pytest.mark.parametrize("content", [b"", b'{"timestamp": "20', b"[]", b'{"timestamp": 5}'])
def test_a_damaged_record_does_not_hide_the_rest(memory, store, caplog, content):
    meet(memory).finish()
    (store / "ada/memorable_scenes/metadata/bad_metadata.json").write_bytes(content)
    assert len(memory.scenes("ada")) == 1
    assert "bad" in caplog.text


def test_a_newer_format_is_refused(open_memory, store):
    meet(open_memory()).close()
    (store / ".flashbulb" / "format.json").write_text('{"version": 99}')
    with pytest.raises(StoreError, match=r"format 99.*Upgrade"):
        open_memory()


def test_reading_creates_nothing(memory, store):
    assert memory.scenes("ada") == memory.recall("ada", "red") == memory.decisions("ada") == []
    assert not store.exists()


def test_nothing_outside_a_persons_folder_names_them(memory, store):
    meet(memory, "zebedee").recall("zebedee", "green")
    memory.close()
    shutil.rmtree(store / "zebedee")
    for path in store.rglob("*"):
        assert "zebedee" not in path.name
        assert path.is_dir() or b"zebedee" not in path.read_bytes()


@pytest.mark.skipif(os.name != "posix", reason="needs POSIX permissions")
def test_a_persons_files_are_private_to_their_owner(memory, store):
    meet(memory).recall("ada", "green")
    memory.close()
    assert {path.stat().st_mode & 0o77 for path in (store / "ada").rglob("*")} == {0}


def test_the_decision_log_is_bounded_and_holds_no_words(open_memory, store):
    memory = meet(open_memory(config=Config(limits={"decision_log_mb": 0.01})))
    for second in range(200):
        memory.feel("neutral", 0.1, person="ada", utterance="my secret", at=at(second))
    logged = b"".join(path.read_bytes() for path in store.glob("ada/.flashbulb/decisions*"))
    assert 4_000 < len(logged) <= 10_000
    assert b"secret" not in logged
    assert memory.decisions("ada")[-1].at == at(199)


@pytest.mark.skipif(os.name != "posix", reason="needs POSIX, where folders are synced")
@pytest.mark.parametrize("code", ["EINVAL", "ENOTSUP", "ENOSYS", "EBADF", "EACCES", "EIO"])
def test_a_file_system_that_cannot_sync_a_folder(open_memory, monkeypatch, code):
    real = os.fsync

    def fsync(handle):
        if stat.S_ISDIR(os.fstat(handle).st_mode):
            raise OSError(getattr(errno, code), code)
        real(handle)

    monkeypatch.setattr(os, "fsync", fsync)
    if code == "EIO":  # a disk that fails is no such thing
        with pytest.raises(StoreError, match="EIO"):
            open_memory().keep("ada", picture())
        return
    memory = open_memory()
    memory.keep("ada", picture(), utterance="My kite")
    memory.keep("bo", utterance="My bike")
    memory.forget_person("bo")
    assert (memory.people(), memory.scenes("ada")[0].utterance) == (["ada"], "My kite")
