"""What every store does alike."""

import json
import math
import re
import threading
import zipfile

import numpy as np
import pytest

from database import sql
from faces import enrol, film, room
from flashbulb import ConsentError, InputError
from flashbulb.soul import Perception, Soul
from flashbulb.store.base import WORDS_ALONE, Store
from flashbulb.store.choice import open_store
from helpers import COLOURS, at, colour_of, configured, files_of, meet, picture, show

RECORD = {"timestamp": "2025-04-03T12:30:00+00:00", "z": "\0 \ud83d Zoë", "a": [1.5, None]}


@pytest.fixture(params=["folder", "postgres"])
def store(request, tmp_path):
    return (
        request.getfixturevalue("database") if request.param == "postgres" else tmp_path / "store"
    )


@pytest.fixture
def two(store):
    """One store, opened twice."""
    opened = open_store(store), open_store(store)
    yield opened
    for one in opened:
        one.close()


def put(store, person, scene_id, record=RECORD, **parts):
    with store.lock(person):
        store.admit(person)
        store.put_scene(person, scene_id, record, **parts)


def test_reading_about_nobody_gives_and_makes_nothing(two):
    one, _ = two
    assert isinstance(one, Store)
    asked = one.profile("ada"), one.record("ada", "s"), one.image("ada", "s"), one.blob("ada", "x")
    listed = one.log("ada", "decisions"), one.all_blobs("ada"), one.changes("ada").written
    assert not any([*asked, *listed, one.has("ada"), one.has_scenes("ada"), one.erased("ada")])
    assert one.people() == [] and not one.image_path("ada", "s").exists()


def test_people(two):
    one, other = two
    for person in ("李雷", "ada", "O'Neil; --", "ada"):
        one.admit(person)
    assert other.people() == ["O'Neil; --", "ada", "李雷"] and not other.has("Ada")
    with pytest.raises(InputError, match="differs only in case"):
        other.admit("Ada")
    with one.lock("ada"):
        one.put_profile("ada", {"user_id": "ada", "theirs": 1})
    assert other.profile("ada") == {"user_id": "ada", "theirs": 1}
    assert [one.retire(person) for person in ("ada", "李雷")] == [False, True]
    assert other.people() == ["O'Neil; --", "ada"]


def test_scenes_and_their_changes(two):
    one, other = two
    put(one, "ada", "s1", image=b"first", vector=np.float32([0.6, 0.8]))
    put(one, "ada", "s2", image=b"second")
    put(one, "bo", "s1", image=b"his")
    first = other.changes("ada")
    assert sorted(first.written) == ["s1", "s2"] and not other.changes("ada", first.cursor).written
    put(one, "ada", "s1", RECORD | {"description": "A cat."})
    with one.lock("ada"):
        one.remove_scene("ada", "s2")
    then = other.changes("ada", first.cursor)
    assert (list(then.written), list(then.removed)) == (["s1"], ["s2"])
    (record,) = other.records("ada", ["s1", "s2"]).values()
    assert list(record.items())[:4] == [*RECORD.items(), ("description", "A cat.")]
    assert other.vector("ada", "s1") == pytest.approx([0.6, 0.8])
    assert [other.image_path(p, "s1").read_bytes() for p in ("ada", "bo")] == [b"first", b"his"]
    with one.lock("ada"):
        one.set_aside("ada", "s1")
    assert other.blob("ada", "aside/s1.jpg") == b"first" and not other.has_scenes("ada")


def test_blobs(two):
    one, other = two
    names = ["faces/1.jpg", "foreign/face.jpg", "foreign/old/me.png", "souls/a/b", "souls/mark"]
    with one.lock("ada"):
        one.admit("ada")
        one.put_profile("ada", {"face_image_path": "C:\\robot\\ada\\old\\me.png"})
        for name in (*names, "index/gone"):
            one.put_blob("ada", name, name.encode())
        one.remove_blob("ada", "index/gone")
    one.put_blob(None, "modes/flag", b"")
    assert (other.all_blobs("ada"), other.blobs("ada", "souls")) == (names, ["souls/mark"])
    assert other.face_files() == {"ada": names[:3]}
    assert (other.blobs(None, "modes"), other.blob(None, "modes/flag")) == (["modes/flag"], b"")
    assert (other.blob("ada", "souls/a/b"), other.blob("bo", "souls/a/b")) == (b"souls/a/b", None)


def test_logs(two):
    one, other = two
    one.admit("ada")
    for number in range(100):
        one.append("ada", "decisions", {"n": number}, 200)
        one.append("ada", "recalls", {"n": number}, math.inf)
    kept = [entry["n"] for entry in other.log("ada", "decisions")]
    assert 8 <= len(kept) <= 24 and kept == list(range(100 - len(kept), 100))
    with one.lock("ada"):
        one.put_log("ada", "recalls", other.log("ada", "recalls")[::50])
    one.append("ada", "recalls", RECORD, math.inf)
    assert other.log("ada", "recalls") == [{"n": 0}, {"n": 50}, RECORD]


def test_a_lock_keeps_others_out(two):
    def count(store):
        for _ in range(20):
            with store.lock("ada"), store.lock("ada"):
                store.put_blob("ada", "n", (store.blob("ada", "n") or b"") + b".")

    threads = [threading.Thread(target=count, args=(store,)) for store in two * 2]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()
    assert len(two[0].blob("ada", "n")) == 80


def test_a_tombstone_refuses_every_writer(two):
    one, other = two
    put(one, "ada", "s1", image=b"x")
    with one.lock("ada"):
        one.bury("ada")
        one.purge("ada")
    for write in (lambda: put(other, "ada", "s2"), lambda: other.append("Ada", "recalls", {}, 99)):
        with pytest.raises(ConsentError):
            write()
    assert (other.people(), other.unpurged(), other.image("ada", "s1")) == ([], [], None)
    with one.lock("ada", even_if_erased=True):
        one.unbury("ada")
    put(other, "ada", "s2")


def test_a_job_is_given_out_once(two):
    one, _ = two
    ours = RECORD | {"written_by": "flashbulb", "embedding_model": "m"}
    put(one, "ada", "s1", ours)
    put(one, "bo", "s2", ours)
    put(one, "ada", "s3", ours | {"description": "Done."})
    put(one, "ada", "s4", RECORD)
    assert [one.claim(60) for _ in range(3)] == [("bo", "s2"), ("ada", "s1"), None]


@pytest.mark.anyio
async def test_the_whole_story(open_memory, tmp_path):
    async def listen(working_memory, params):
        return working_memory

    sections = {"study": {"log_recall": True}, "emotion_sampler": {"enabled": True}}
    memory = open_memory(config=configured(robot="lobby", **sections))
    office = open_memory(config=configured(retention={"max_scenes": 2}))
    film(enrol(memory, "ada", "bo"), 0, 2, "ada")
    job = memory.feel("joy", 0.9, utterance="I got the job!", at=at(1)).scene
    assert memory.hear("My daughter is getting married in Lisbon next month.", at=at(1.5)).kept
    memory.finish()
    assert (job.robot, colour_of(job.image_path)) == ("lobby", "red")
    assert office.recall("ada", "I got the job!")[0].scene.description == "Something red."
    assert office.identify(room("bo")).person == "bo"
    soul = Soul("robot", listen, scenes=memory, state=tmp_path / "soul.sqlite")
    await soul.perceive(Perception("said", "I got the job!", person="ada"))
    office.pin("ada", job.id)
    assert ["Lisbon" in one.scene.utterance for one in office.prune()] == [True]
    office.move_scene("ada", job.id, "bo")
    office.merge("bo", "ada")
    assert (memory.people(), memory.pinned("ada")) == (["ada"], {job.id})
    assert [d.kept for d in office.decisions("ada")] == [True] * 3
    office.set_consent("ada", "withdrawn")
    assert memory.recall("ada", "I got the job!") == []
    with pytest.raises(ConsentError):
        memory.keep("ada", picture())
    assert office.forget_scenes("ada", job.id).decisions and len(memory.scenes("ada")) == 1
    assert office.forget_person("ada").faces == 2 and memory.people() == []


def format_of(store):
    if isinstance(store, str):
        return sql(store, "SELECT max(number) FROM flashbulb.migrations")[0][0]
    return json.loads((store / ".flashbulb/format.json").read_text())["version"]


@pytest.mark.parametrize(
    "write",
    [
        {"person": "ada", "utterance": "Words alone"},
        {"person": "ada", "image": picture(), "utterance": "Mine", "speaker": "agent"},
        {"person": "auth0|7", "image": picture()},
    ],
)
def test_format_2_begins_with_the_first_write_that_needs_it(memory, store, write):
    show(memory, 0, 1)
    assert memory.feel("joy", 1, utterance="I got the job!", at=at(1)).kept
    assert format_of(store) == 1
    memory.keep(**write)
    assert format_of(store) == 2


def test_words_and_their_changes(two):
    one, other = two
    first, second = "scene_20250403_120000_a", "scene_20250403_130000_b"
    for name in (first, second, "undated"):
        put(one, "ada", name, RECORD | WORDS_ALONE | {"written_by": "flashbulb"})
    before = other.changes("ada")
    assert sorted(before.written) == [first, second, "undated"] and other.has_scenes("ada")
    assert other.record("ada", first)["z"] == RECORD["z"] and other.image("ada", first) is None
    assert (one.claim(60), one.strays("ada"), one.all_blobs("ada")) == (None, [], [])
    put(one, "ada", first, RECORD, image=b"late")
    put(one, "ada", second, RECORD | WORDS_ALONE | {"z": "corrected"})
    with one.lock("ada"):
        one.remove_scene("ada", "undated")
    after = other.changes("ada", before.cursor)
    assert (sorted(after.written), list(after.removed)) == ([first, second], ["undated"])
    assert (other.image("ada", first), other.record("ada", second)["z"]) == (b"late", "corrected")
    assert "has_picture" not in other.record("ada", first)


@pytest.mark.parametrize("person", ["auth0|123", "slack:U123", 42, "con", "a%7Cb", 'Zoë<"?*>'])
def test_ids_as_applications_have_them(open_memory, tmp_path, person):
    memory, name = open_memory("companion"), str(person)
    memory.keep("a|b", utterance="Someone else")
    show(memory, 0, 1, person=person)
    memory.keep(person, utterance="My kite is red")
    assert name in memory.people() and len(memory.scenes(name)) == 2
    assert colour_of(memory.scenes(name)[0].image_path) == "red"
    memory.export_archive(tmp_path / "all.zip")
    names = [*zipfile.ZipFile(tmp_path / "all.zip").namelist(), *files_of(tmp_path)]
    assert not [n for n in names if re.search(r'(?i)[<>:"|?*]|(^|/)con(/|$)', n)]
    (moved := open_memory(folder=tmp_path / "moved")).import_archive(tmp_path / "all.zip")
    assert moved.recall(person, "my kite")[0].scene.person == name and moved.visits(person)
    memory.forget_person(person)
    assert memory.people() == ["a|b"]


@pytest.mark.parametrize("store", ["folder"], indirect=True)
def test_both_answer_alike_and_move_unchanged(open_memory, postgres, database, tmp_path):
    def filled(memory):
        enrol(meet(memory, "李雷"), "ada").set_consent("ada", "granted")
        for number, words in enumerate(
            ["my kite", "the red kite flew", "a new job", "blue paint"] * 3
        ):
            show(memory, number * 5000, number * 5000, COLOURS[number % 3])
            memory.feel(
                "joy", 0.5 + number / 40, utterance=f"{words} {number}", at=at(number * 5000)
            )
        memory.finish()
        return memory

    def answers(memory):
        questions = ["my kite", "something blue", "the new job today", "when did we first meet?"]
        hits = [
            memory.recall("ada", q, now=at(30_000), limit=5, min_confidence=0) for q in questions
        ]
        assert all(hits)
        return hits

    def exported(memory, name):
        memory.export_archive(tmp_path / name)
        with zipfile.ZipFile(tmp_path / name) as archive:
            return {entry: archive.read(entry) for entry in archive.namelist()}

    folder, server = (
        filled(open_memory(folder=tmp_path / "a")),
        filled(open_memory(folder=database)),
    )
    assert answers(folder) == answers(server)
    first = exported(folder, "first.zip")
    with open_memory(folder=postgres.new_database()) as moved:
        moved.import_archive(tmp_path / "first.zip")
        assert exported(moved, "second.zip") == first and answers(moved) == answers(folder)
    back = open_memory(folder=tmp_path / "b")
    back.import_archive(tmp_path / "second.zip")
    assert exported(back, "third.zip") == first
