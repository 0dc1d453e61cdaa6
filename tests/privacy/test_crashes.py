"""Kills, full disks, read-only folders, damage, and several processes at once."""

import errno
import os
import random
import shutil
import stat
import tempfile
import time
from collections import Counter
from contextlib import suppress
from itertools import count
from pathlib import Path

import pytest

import crashing
from faces import enrol
from flashbulb import StoreError
from helpers import at, files_of, meet, picture, show, traces

KILLS = int(os.environ.get("FLASHBULB_KILLS", "25"))
posix = pytest.mark.skipif(os.name != "posix", reason="needs POSIX permissions")


def killed(processes, store, seed):
    """What a process said before it was killed."""
    ours, theirs = processes.Pipe(duplex=False)
    process = processes.Process(target=crashing.work, args=(store, seed, theirs))
    process.start()
    theirs.close()
    chance = random.Random(seed)
    said = [ours.recv() for _ in range(chance.randint(1, 9))]
    time.sleep(chance.uniform(0, 0.008))
    assert process.is_alive()
    process.kill()
    process.join()
    with suppress(EOFError, OSError):
        while True:
            said.append(ours.recv())
    return said[1:]


def test_kills_lose_nothing_that_was_acknowledged(processes, store):
    kept, tally = {}, Counter()
    for seed in range(KILLS):
        gone, doomed = [], []
        for kind, person, *rest in killed(processes, store, seed):
            tally[kind] += 1
            if kind == "stored":
                kept[person, rest[0]] = rest[1:]
            else:
                doomed = [(person, scene_id) for scene_id in rest[0]]
                gone += doomed if kind == "erased" else []
                doomed = [] if kind == "erased" else doomed
        memory = crashing.opened(store, captions=False)
        held = {(p, scene.id): scene for p in memory.people() for scene in memory.scenes(p)}
        assert len({key in held for key in doomed}) <= 1, "an erasure is all or nothing"
        gone += [key for key in doomed if key not in held]
        assert not held.keys() & gone
        for words, _ in filter(None, (kept.pop(key, None) for key in gone)):
            assert traces(store, words) == []
        for key, (words, image) in kept.items():
            assert (held[key].utterance, held[key].image_path.read_bytes()) == (words, image)
            assert memory.store.vector(*key).tolist() == [1, 0, 0, 0]
        assert sum(memory.profile(person).scenes for person in memory.people()) == len(held)
    assert tally["stored"] > KILLS and tally["erasing"] >= tally["erased"] > 0
    with crashing.opened(store) as memory:
        memory.keep("dee", picture())
    assert all(scene.description for p in memory.people() for scene in memory.scenes(p))


def test_several_processes_share_a_store(processes, store):
    robots = [processes.Process(target=crashing.keep_many, args=(store, n, 12)) for n in range(3)]
    for robot in robots:
        robot.start()
    for robot in robots:
        robot.join()
        assert robot.exitcode == 0
    memory = crashing.opened(store)
    for person in crashing.PEOPLE:
        first, *rest = sorted(memory.scenes(person), key=lambda scene: scene.scene_type)
        assert first.scene_type == "first_meeting"
        assert [scene.utterance.split()[0] for scene in rest] == [person] * 12
        assert all(scene.description for scene in rest)


def test_a_disk_that_fills_at_any_write_damages_nothing(open_memory, store, monkeypatch):
    memory = meet(open_memory(captions=False))
    before, real = files_of(store / "ada/memorable_scenes"), os.fsync

    def fsync(handle):
        if stat.S_ISREG(os.fstat(handle).st_mode) and next(writes) >= room:
            raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))
        real(handle)

    monkeypatch.setattr(os, "fsync", fsync)
    for room in range(3):  # noqa: B007
        writes = count()
        with pytest.raises(StoreError, match=r"No space left on device\. Check"):
            memory.keep("ada", picture())
        assert files_of(store / "ada/memorable_scenes") == before
    room = 0
    memory.pause()
    assert memory.paused and not memory.forget_person("ada").dry_run


@posix
def test_a_read_only_store_is_read_and_not_damaged(processes, open_memory):
    top = Path(tempfile.mkdtemp())  # pytest's own folder is closed to other users
    try:
        meet(open_memory(folder=top / "store", captions=False))
        before = files_of(top / "store")
        for path in (top / "store", *(top / "store").rglob("*")):
            path.chmod(0o555)
        top.chmod(0o755)
        ours, theirs = processes.Pipe(duplex=False)
        processes.Process(target=crashing.try_to_write, args=(top / "store", theirs)).start()
        theirs.close()
        scenes, *errors = ours.recv()
        assert scenes == 1 and len(errors) == 2
        assert all("Permission denied. Check the folder's permissions" in e for e in errors)
        assert files_of(top / "store") == before
    finally:
        for path in top.rglob("*"):
            path.chmod(0o700)
        shutil.rmtree(top)


@posix
def test_every_file_is_private(memory, store, tmp_path):
    previous = os.umask(0)
    try:
        show(enrol(memory, "ada", "bo"), 0, 1)
        memory.recall("ada", "something red")
        memory.pin("ada", memory.scenes("ada")[0].id)
        memory.forget_person("bo")
        memory.finish()
        memory.pause()
        memory.export_archive(tmp_path / "all.zip")
    finally:
        os.umask(previous)
    paths = store, *store.rglob("*"), tmp_path / "all.zip"
    assert [path for path in paths if path.stat().st_mode & 0o077] == []


def test_repair_sets_aside_and_never_deletes(open_memory, store, run):
    memory = open_memory(captions=False)
    scenes = [memory.keep("ada", picture(seed=n), at=at(n)) for n in range(6)]
    folder = store / "ada/memorable_scenes"
    (folder / f"metadata/{scenes[0].id}_metadata.json").unlink()
    (folder / f"metadata/{scenes[1].id}_metadata.json").write_text('{"timest')
    scenes[2].image_path.write_bytes(scenes[2].image_path.read_bytes()[:900])
    scenes[3].image_path.unlink()
    (folder / f"embeddings/{scenes[4].id}_embedding.npy").write_bytes(b"can be made again")
    (folder / "images/.abcd1234.tmp").write_bytes(b"half")
    before = files_of(store)

    def faults(*flags):
        findings = run("doctor", "--json", *flags, status=None).json
        return [finding["detail"] for finding in findings if " of ada: " in finding["detail"]]

    assert len(faults()) == 5 and files_of(store) == before
    assert len(faults("--repair")) == 5 and faults() == []
    assert sorted(files_of(store).values()) == sorted(before.values())
    assert memory.scenes("ada") == scenes[4:]
    assert len(memory.recall("ada", "something red")) == 2


@pytest.mark.parametrize(
    "command", [("doctor", "--repair"), ("forget", "ada", "--yes"), ("pause",), ("prune",)]
)
def test_a_later_format_is_refused_untouched(open_memory, store, run, command):
    meet(open_memory(captions=False))
    (store / ".flashbulb/format.json").write_text('{"version": 3}')
    before = files_of(store)
    assert "Upgrade flashbulb" in run(*command, status=1).output
    assert files_of(store) == before
