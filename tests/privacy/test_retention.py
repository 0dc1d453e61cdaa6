from datetime import UTC, datetime, timedelta

import numpy as np
import pytest

from flashbulb import StoreError
from flashbulb.store.folder import FolderStore
from helpers import at, configured, files_of, meet, picture, show, three_colours, traces
from servers import until

DAY = 86400


def felt(memory, second, colour, intensity, words=None):
    show(memory, second, second, colour)
    return memory.feel("anger", intensity, utterance=words, at=at(second)).scene


def test_it_is_off_by_default(memory):
    assert meet(memory).prune(now=at(10_000 * DAY)) == []


def test_age_spares_pins_and_first_meetings(open_memory, store):
    memory = open_memory(captions=False)
    old, pinned, new = (felt(memory, day * DAY, "red", 0.9) for day in (0, 1, 20))
    memory.pin("ada", pinned.id)
    (store / "ada/.flashbulb/aside").mkdir()
    (store / f"ada/.flashbulb/aside/{old.id}.jpg").write_text("damaged")
    strict = open_memory(config=configured(retention={"max_age_days": 10}))
    before = files_of(store)
    (due,) = strict.prune(now=at(25 * DAY), dry_run=True)
    assert (due.scene, due.reason, files_of(store)) == (old, "older than 10 days", before)
    assert strict.prune(now=at(25 * DAY)) == [due]
    assert strict.scenes("ada")[0].scene_type == "first_meeting"
    assert strict.scenes("ada")[1:] == [pinned, new]
    assert [decision.at for decision in strict.decisions("ada")] == [new.at]
    assert not list(store.glob("ada/.flashbulb/aside/*"))


@pytest.mark.parametrize(
    ("quota", "gone"),
    [(6, []), (5, ["twin"]), (4, ["twin", "dull"]), (1, ["twin", "dull", "news"])],
)
def test_a_quota_drops_the_redundant_and_the_dull(open_memory, quota, gone):
    memory = open_memory(captions=False, repeat_window=0)
    show(memory, -99, -99, "green")
    scenes = {
        "best": felt(memory, 0, "red", 1.0, "I got the job"),
        "twin": felt(memory, 100, "red", 0.9, "I got the job"),
        "news": felt(memory, 200, "red", 0.8, "My cat is ill"),
        "dull": felt(memory, 300, "blue", 0.4),
        "pin": felt(memory, 400, "red", 0.3),
    }
    for name in ("pin", "best"):
        memory.pin("ada", scenes[name].id)
    dropped = open_memory(config=configured(retention={"max_scenes": quota})).prune()
    assert [one.scene for one in dropped] == [scenes[name] for name in gone]
    assert len(memory.scenes("ada")) == 6 - len(gone)


def test_a_run_that_stores_applies_it_and_one_that_reads_does_not(open_memory):
    meet(open_memory(captions=False))
    memory = open_memory(config=configured(retention={"max_age_days": 1, "max_scenes": 2}))
    memory.recall("ada", "something green")
    memory.finish()
    assert len(memory.scenes("ada")) == 1
    for seed in range(5):
        memory.keep("ada", picture(seed=seed))
    until(lambda: len(memory.scenes("ada")) == 2)
    assert memory.scenes("ada")[0].at > datetime.now(UTC) - timedelta(days=1)


def test_a_pin_moves_with_its_scene(memory):
    scene = meet(memory, "bo").keep("ada", picture())
    memory.pin("ada", scene.id)
    moved = memory.move_scene("ada", scene.id, "bo")
    assert (memory.pinned("ada"), memory.pinned("bo")) == (set(), {moved.id})


def test_below_the_floor_nothing_is_stored_or_deleted(memory, run, tmp_path, monkeypatch, caplog):
    meet(memory).finish()
    show(memory, 0, 1)
    monkeypatch.setattr(FolderStore, "free_bytes", lambda self: np.int64(150e6))
    assert memory.feel("joy", 1, at=at(1)).reason == "the disk is nearly full"
    assert [(r.levelname, "150 MB free" in r.message) for r in caplog.records] == [("ERROR", True)]
    with pytest.raises(StoreError, match="min_free_mb"):
        memory.keep("ada", picture())
    video = three_colours(tmp_path / "a.mp4")
    assert "150 MB free" in run("watch", video, "--person", "ada", status=1).stderr
    assert len(memory.scenes("ada")) == 1
    monkeypatch.undo()
    assert memory.feel("joy", 1, at=at(1)).kept


def test_the_command(run, memory, tmp_path):
    scene = meet(memory).scenes("ada")[0]
    (tmp_path / "s.yaml").write_text("retention:\n  max_age_days: 30\n")
    assert "Retention is off" in run("prune").stderr
    assert scene.id in run("prune", "--dry-run", "--config", tmp_path / "s.yaml").stdout
    run("pin", "ada", scene.id)
    assert run("prune", "--json", "--config", tmp_path / "s.yaml").json == []


@pytest.mark.parametrize("how", ["keep", "hear", "feel"])
@pytest.mark.parametrize("age", [2500, 29.9999])
def test_a_scene_that_arrives_old_has_the_whole_limit(open_memory, store, how, age):
    memory = open_memory(config=configured(retention={"max_age_days": 30}))
    now, words = datetime.now(UTC), "Remember this: zanzibar."
    given = {"person": "ada", "utterance": words, "at": now - timedelta(days=age)}
    memory.feel("joy", 1, **given) if how == "feel" else getattr(memory, how)(**given)
    memory.finish()
    assert memory.prune(now=now + timedelta(days=29)) == []
    assert [decision.scene.utterance for decision in memory.decisions("ada")] == [words]
    assert len(memory.prune(now=now + timedelta(days=31))) == 1
    assert memory.decisions("ada") == [] and traces(store, "zanzibar") == []


def test_the_log_around_such_a_scene_stays_so_that_the_right_turn_is_forgotten(open_memory):
    memory = open_memory(config=configured(retention={"max_age_days": 30}))
    scene = memory.hear("Remember this: zanzibar.", person="ada", at=at(0)).scene
    assert not memory.hear("Hello.", person="ada", at=at(900)).kept
    memory.prune()
    assert memory.hear("Forget what I just said.", person="ada", at=at(910)).erased == ()
    assert memory.scenes("ada") == [scene]


def test_a_clock_that_repeats_its_hour_keeps_no_log_for_ever(open_memory):
    memory = open_memory(config=configured(retention={"max_age_days": 30}))
    first, second = (memory.keep("ada", utterance="zanzibar", at=at(t)) for t in (0, 60))
    memory.hear("Hello.", person="ada", at=at(30))
    memory.finish()
    long_ago = {"stored_at": (datetime.now(UTC) - timedelta(days=31)).isoformat()}
    memory.store.put_scene("ada", first.id, {**first.metadata, **long_ago})
    memory.prune()
    assert [decision.scene for decision in memory.decisions("ada")] == [second]


def test_an_import_says_what_retention_will_drop(memory, open_memory, tmp_path, caplog):
    meet(memory).export_archive(tmp_path / "old.zip")
    limited = configured(retention={"max_age_days": 30})
    open_memory(folder=tmp_path / "other", config=limited).import_archive(tmp_path / "old.zip")
    assert "Retention will drop 1 scene" in caplog.text
