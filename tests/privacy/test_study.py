"""A study from end to end: what its tables say, and which protections go with its store."""

import csv
import io
import logging
import zipfile
from collections import Counter
from datetime import UTC, datetime

import pytest

from faces import enrol, room
from flashbulb import ConsentError, InputError, NotFoundError
from helpers import at, configured, meet, picture, show

STUDY = {"privacy": {"opt_in": True, "mask_others": False}, "study": {"log_recall": True}}


def tables(path):
    with zipfile.ZipFile(path) as archive:
        texts = {n: archive.read(n).decode("utf-8-sig") for n in archive.namelist() if ".csv" in n}
    return {name[:-4]: list(csv.DictReader(io.StringIO(text))) for name, text in texts.items()}


@pytest.fixture
def study(open_memory):
    """Ada under two conditions and then with memory off. Bo has withdrawn."""
    memory = open_memory(config=configured(robot="lobby", **STUDY))
    for person in ("ada", "bo"):
        memory.set_consent(person, "granted")
    memory.rename("ada", "Ada Lovelace")
    memory.keep("bo", picture(), utterance="zanzibar")
    memory.set_consent("bo", "withdrawn")
    for start, condition in (0, "pad_arousal"), (100, "intensity"), (200, "off"):
        memory.set_condition("ada", condition)
        show(memory, start, start + 2)
        for second in (1, 1.5):
            memory.feel("joy", 0.9, utterance=f"A kite, {start + second}", at=at(start + second))
        memory.recall("ada", "my kite", now=at(start + 3))
    return memory


def test_everything_can_be_counted_by_the_condition_of_its_time(study, tmp_path):
    study.export_archive(tmp_path / "ada.zip", "ada")
    found = tables(tmp_path / "ada.zip")
    counts = {
        name: Counter(row["condition"] for row in found[name])
        for name in ("scenes", "decisions", "recalls")
    }
    assert counts == {
        "scenes": {"pad_arousal": 3, "intensity": 2},
        "decisions": {"pad_arousal": 3, "intensity": 2, "off": 2},
        "recalls": {"pad_arousal": 1, "intensity": 1, "off": 1},
    }
    assert [row["hits"] for row in found["recalls"]] == ["2", "3", "0"]
    assert all(row["policy"] == row["condition"] for row in found["scenes"])
    assert {row["robot"] for row in found["decisions"]} == {"lobby"}
    assert [(row["consent"], row["condition"]) for row in found["consent"]][-1] == (
        "granted",
        "off",
    )


def test_every_table_spells_its_times_alike(study, tmp_path):
    study.export_archive(tmp_path / "all.zip")
    found = tables(tmp_path / "all.zip")
    for name in ("scenes", "decisions", "recalls", "consent"):
        assert {row["at"][-6:] for row in found[name]} == {"+00:00"}
        assert all(datetime.strptime(row["at"], "%Y-%m-%dT%H:%M:%S.%f%z") for row in found[name])
    assert found["scenes"][0]["local_time"] == "2025-04-03 14:30:00"


def test_tables_alone_hold_no_name_no_picture_and_nobody_who_withdrew(study, tmp_path, open_memory):
    assert study.export_archive(tmp_path / "t.zip", tables_only=True).people == ["ada"]
    with zipfile.ZipFile(tmp_path / "t.zip") as archive:
        everything = b"".join(name.encode() + archive.read(name) for name in archive.namelist())
    assert b"A kite" in everything
    assert not [n for n in (b"Lovelace", b"zanzibar", b".jpg", b"JFIF") if n in everything]
    with pytest.raises(InputError, match="tables only"):
        open_memory(folder=tmp_path / "other").import_archive(tmp_path / "t.zip")


def test_a_whole_export_warns_of_someone_who_withdrew(study, tmp_path, caplog):
    study.export_archive(tmp_path / "all.zip")
    assert "bo has withdrawn" in caplog.text


@pytest.mark.parametrize("kind", ["folder", "postgres"])
def test_a_store_that_is_moved_keeps_its_protections(study, open_memory, tmp_path, request, kind):
    study.export_archive(tmp_path / "before.zip")
    study.forget_person("bo")
    study.export_archive(tmp_path / "after.zip")
    place = request.getfixturevalue("database") if kind == "postgres" else tmp_path / "new"
    open_memory(folder=place).import_archive(tmp_path / "after.zip")
    moved = open_memory(folder=place)
    assert moved.config.study.log_recall and moved.terms("bo").erased
    with pytest.raises(ConsentError, match="opt_in"):
        moved.keep("visitor", picture())
    assert "bo: they were erased" in moved.import_archive(tmp_path / "before.zip").left_out[0]
    moved.export_archive(tmp_path / "again.zip")
    (third := open_memory(folder=tmp_path / "third")).import_archive(tmp_path / "again.zip")
    assert third.terms("bo").erased
    assert not moved.set_consent("bo", "granted").erased


def test_an_import_neither_erases_nor_rules_those_who_are_there(
    study, open_memory, tmp_path, caplog
):
    study.forget_person("bo")
    study.export_archive(tmp_path / "all.zip")
    other = meet(open_memory(folder=tmp_path / "other"), "bo")
    other.import_archive(tmp_path / "all.zip")
    assert open_memory(folder=tmp_path / "other").keep("bo", picture())
    assert "had privacy.opt_in set" in caplog.text and "bo was erased from" in caplog.text


def test_nothing_is_imported_in_a_pause(study, open_memory, tmp_path):
    study.export_archive(tmp_path / "all.zip")
    (other := open_memory(folder=tmp_path / "other")).pause()
    with pytest.raises(ConsentError, match="paused"):
        other.import_archive(tmp_path / "all.zip")
    assert other.people() == []


def test_a_slip_in_an_id_withdraws_nobody_and_says_so(study, caplog):
    with pytest.raises(NotFoundError, match="Did you mean 'ada'"):
        study.set_consent("Ada Lovelace", "withdrawn")
    with pytest.raises(NotFoundError):
        study.set_condition("adda", None)
    with caplog.at_level(logging.INFO):
        study.set_consent("adda", "granted")
    assert "'adda' is new" in caplog.text


def test_the_settings_can_be_named_once_for_every_command(run, tmp_path, monkeypatch):
    (tmp_path / "study.yaml").write_text("timezone: Asia/Tokyo\nprivacy:\n  opt_in: true\n")
    monkeypatch.setenv("FLASHBULB_CONFIG", str(tmp_path / "study.yaml"))
    run("consent", "ada", "granted")
    told = run("forget", "ada", "--since", "2025-04-03", "--until", "3 April 2025", "--dry-run")
    assert told.stderr.splitlines() == [
        "Since 2025-04-03 00:00:00+09:00.",
        "Until 2025-04-03 23:59:59+09:00.",
    ]
    assert "opt-in" in run("doctor", status=None).stdout


def test_a_snapshot_keeps_to_consent_and_the_pause(open_memory):
    def masked(memory):
        snapshot = memory.snapshot(room(("ada", 20, 80), ("bo", 220, 100)), person="bo")
        return [name for name, x in (("ada", 60), ("bo", 270)) if (snapshot[100, x] == 128).all()]

    memory = enrol(open_memory(), "ada", "bo")
    assert masked(memory) == []
    assert masked(open_memory(config=configured(privacy={"mask_others": True}))) == ["ada"]
    memory.set_consent("bo", "withdrawn")
    assert masked(memory) == ["bo"]
    memory.pause()
    with pytest.raises(ConsentError, match="paused"):
        masked(memory)


def test_memory_off_logs_a_turn_but_none_from_a_pause(memory):
    meet(memory).set_condition("ada", "off")
    memory.pause()
    show(memory, 0, 2)
    memory.resume()
    show(memory, 3, 5)
    for second in (1, 4):
        memory.feel("joy", 0.9, person="ada", at=at(second))
    assert [(d.at, d.label, d.intensity) for d in memory.decisions("ada")[1:]] == [
        (at(4), "joy", 0.9)
    ]


def test_tables_leave_out_those_from_before_opt_in(open_memory, tmp_path):
    meet(open_memory(), "visitor")
    memory = open_memory(config=configured(**STUDY))
    assert memory.export_archive(tmp_path / "t.zip", tables_only=True).people == []


def test_a_folder_that_another_program_makes_again_lifts_no_tombstone(open_memory, store, tmp_path):
    (memory := meet(open_memory(), "bo")).forget_person("bo")
    (store / "bo").mkdir()
    (store / "bo/user_info.json").write_text('{"user_id": "bo"}')
    assert memory.export_archive(tmp_path / "all.zip").people == []
    (other := open_memory(folder=tmp_path / "other")).import_archive(tmp_path / "all.zip")
    assert other.terms("bo").erased


def test_an_emptied_salt_still_gives_a_tombstone(memory, store):
    meet(memory).finish()
    (store / ".flashbulb/tombstones/salt").write_bytes(b"")
    memory.forget_person("ada")
    assert memory.terms("ada").erased


def test_nothing_is_captioned_after_a_withdrawal(open_memory):
    meet(meet(open_memory(captions=False)), "bo").set_consent("ada", "withdrawn")
    (memory := open_memory()).keep("bo", picture())
    memory.finish()
    assert [memory.scenes(one)[0].description for one in ("ada", "bo")] == [
        None,
        "Something green.",
    ]


@pytest.mark.parametrize(
    ("until", "erased"),
    [
        *(
            (day, 2)
            for day in ("2025-04-03", "20250403", "3 April 2025", "Thursday, April 3, 2025")
        ),
        *(
            (hour, 1)
            for hour in (
                "2025-04-03 14",
                "20250403_140000",
                "3 April 2025 1430",
                "April 3 2025 2pm",
            )
        ),
        *((midnight, 0) for midnight in ("2025-04-03 00", "3 April 2025 0:00")),
    ],
)
def test_only_a_bare_date_reaches_to_the_end_of_its_day(run, memory, monkeypatch, until, erased):
    monkeypatch.setattr("tzlocal.get_localzone", lambda: UTC)
    for hours in (0, 6):
        memory.keep("ada", picture(), at=at(hours * 3600))
    assert (
        len(run("forget", "ada", "--until", until, "--yes", "--json").json["scene_ids"]) == erased
    )
