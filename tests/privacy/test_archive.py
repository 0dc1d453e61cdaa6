import csv
import io
import re
import zipfile
from urllib.parse import unquote

import pytest

from faces import enrol, film, room
from flashbulb import InputError
from helpers import at, configured, files_of, picture

WORDS = ["=cmd|' /C calc'!A0", " +1", "@x", "-2+3", "\t=1", "＝1", "a;=1+1", "<script>x</script>"]


@pytest.fixture
def full(open_memory, store):
    config = configured(study={"log_recall": True}, emotion_sampler={"enabled": True})
    memory = enrol(open_memory(config=config), "ada")
    memory.enrol("Zoë #1", room("bo"), name="=<b>Zoë</b>")
    memory.set_consent("ada", "granted")
    film(memory, 0, 2, "ada")
    for second, words in enumerate(WORDS):
        scene = memory.keep("Zoë #1", picture(seed=second), utterance=words, at=at(second))
    memory.pin("Zoë #1", scene.id)
    memory.finish()
    memory.recall("Zoë #1", "=something red")
    memory.set_consent("Zoë #1", "withdrawn")
    (store / "ada/history").mkdir()
    (store / "ada/history/chat.json").write_text("[]")
    return memory


@pytest.fixture
def archive(full, tmp_path):
    full.export_archive(tmp_path / "all.zip")
    return tmp_path / "all.zip"


def entries(path):
    with zipfile.ZipFile(path) as archive:
        return {name: archive.read(name) for name in archive.namelist()}


def zipped(path, contents):
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, data in contents.items():
            archive.writestr(name, data)
    return path


def table(archive, name, **dialect):
    text = entries(archive)[f"{name}.csv"].decode("utf-8-sig")
    return list(csv.DictReader(io.StringIO(text, newline=""), **dialect))


def test_there_and_back_changes_nothing(archive, open_memory, tmp_path):
    other = open_memory(folder=tmp_path / "other")
    assert other.import_archive(archive).scenes == len(WORDS) + 1
    before = files_of(tmp_path / "other")
    again = other.import_archive(archive)
    assert (again.scenes, again.already_there, again.left_out) == (0, len(WORDS) + 1, [])
    assert files_of(tmp_path / "other") == before
    other.export_archive(tmp_path / "again.zip")
    assert entries(tmp_path / "again.zip") == entries(archive)
    assert other.identify(room("ada")).person == "ada"
    assert (other.terms("Zoë #1").consent, len(other.pinned("Zoë #1"))) == ("withdrawn", 1)
    assert (tmp_path / "other/ada/history/chat.json").read_text() == "[]"


def test_one_person_alone(full, tmp_path):
    full.export_archive(tmp_path / "ada.zip", "ada")
    everything = b"".join(n.encode() + data for n, data in entries(tmp_path / "ada.zip").items())
    assert b"first meeting" in everything
    assert b"calc" not in everything and str(tmp_path).encode() not in everything


def test_text_is_never_a_formula(archive):
    for name in ("scenes", "people", "recalls", "decisions"):
        cells = [cell for row in table(archive, name) for cell in row.values()]
        assert cells and not [cell for cell in cells if re.search(r"(^|;)\s*[=+@＝-]", cell)]
    assert [row["utterance"] for row in table(archive, "scenes")][:2] == [f"'{WORDS[0]}", "'+1"]
    assert {row["kept"] for row in table(archive, "decisions")} == {"True"}
    assert float(table(archive, "expressions")[0]["neutral"]) >= 0


def test_the_page_needs_nothing_but_the_archive(archive):
    contents = entries(archive)
    page = contents["index.html"].decode()
    links = re.findall(r'(?:src|href)="([^"]*)"', page)
    assert len(links) == 2 * (len(WORDS) + 1) and all(unquote(link) in contents for link in links)
    assert "&lt;script&gt;" in page and "<script" not in page and "<b>" not in page


def test_one_that_was_zipped_again_reads_alike(archive, open_memory, tmp_path):
    contents = {f"all\\{n.replace('/', chr(92))}": data for n, data in entries(archive).items()}
    contents |= {"all/": b"", "__MACOSX/all/._flashbulb.json": b"", "all/people/.DS_Store": b""}
    other = open_memory(folder=tmp_path / "other")
    assert other.import_archive(zipped(tmp_path / "mac.zip", contents)).scenes == len(WORDS) + 1


@pytest.mark.parametrize(
    "name",
    [
        "../evil",
        "/evil",
        "people/../../evil",
        "people/ada/files/../../../../evil",
        "people/ada/files/foreign/..\\..\\evil",
        "people/ada/files/foreign/C:/evil",
        "people/.flashbulb/files/foreign/format.json",
    ],
)
def test_a_path_that_leaves_is_refused_before_anything_is_written(archive, open_memory, name):
    folder = archive.parent / "deep/other"
    bad = zipped(archive.with_name("bad.zip"), entries(archive) | {name: b"x"})
    with pytest.raises(InputError, match=r"could leave the store|with a space or a dot"):
        open_memory(folder=folder).import_archive(bad)
    assert not folder.parent.exists() and not list(archive.parent.rglob("evil"))


def test_one_that_expands_too_far_is_refused(archive, open_memory, tmp_path):
    small = open_memory(folder=tmp_path / "other", config=configured(limits={"import_mb": 0.01}))
    with pytest.raises(InputError, match=r"raise limits\.import_mb"):
        small.import_archive(archive)
    bomb = zipped(tmp_path / "bomb.zip", {"flashbulb.json": "{}", "zeros": bytes(110_000_000)})
    with pytest.raises(InputError, match="far more than an export"):
        open_memory(folder=tmp_path / "other").import_archive(bomb)


@pytest.mark.parametrize("damage", ["cut", "flipped", "other", "later", "missing"])
def test_a_bad_archive_adds_nothing(archive, open_memory, tmp_path, damage):
    data, bad = archive.read_bytes(), tmp_path / "bad.zip"
    if damage in ("cut", "flipped"):
        place = data.rindex(b"JFIF")
        bad.write_bytes(data[:place] + (b"" if damage == "cut" else b"X" + data[place + 1 :]))
    elif damage != "missing":
        zipped(bad, {"flashbulb.json": '{"format": 3}'} if damage == "later" else {"a.txt": ""})
    with pytest.raises(InputError, match=r"export|Upgrade|Check the path"):
        open_memory(folder=tmp_path / "other").import_archive(bad)
    assert not (tmp_path / "other").exists()


def test_an_import_undoes_no_erasure_and_no_withdrawal(archive, full, open_memory, tmp_path):
    full.forget_person("Zoë #1")
    full.set_consent("ada", "withdrawn")
    assert len(full.import_archive(archive).left_out) == 2
    assert (full.people(), full.terms("ada").consent) == (["ada"], "withdrawn")


def test_two_scenes_with_one_id_both_stay(open_memory, tmp_path):
    here, there = (open_memory("nadine", folder=tmp_path / name) for name in "ab")
    here.keep("ada", picture("red"), at=at(0))
    there.keep("ada", picture("blue"), at=at(0))
    there.export_archive(tmp_path / "b.zip")
    assert [here.import_archive(tmp_path / "b.zip").scenes for _ in range(2)] == [1, 0]
    assert len(here.scenes("ada")) == 2


def test_the_commands(run, full, tmp_path):
    file = tmp_path / "ada.zip"
    assert "1 scene of 1 person" in run("export", file, "--person", "ada").stdout
    assert "exists" in run("export", file, status=1).stderr
    assert "--person ada" in run("export", "ada", status=2).stderr
    assert "Cannot write" in run("export", tmp_path / "no/such.zip", status=1).stderr
    assert run("import", file, "--store", tmp_path / "other", "--json").json["scenes"] == 1


def test_a_later_withdrawal_travels_with_an_export(open_memory, tmp_path):
    here, there = (open_memory(folder=tmp_path / name) for name in "ab")
    here.set_consent("ada", "granted")
    there.set_consent("ada", "granted")
    there.set_consent("ada", "withdrawn")
    there.export_archive(tmp_path / "b.zip")
    here.import_archive(tmp_path / "b.zip")
    assert here.terms("ada").consent == "withdrawn"
    here.set_consent("ada", "granted")
    here.import_archive(tmp_path / "b.zip")
    assert here.terms("ada").consent == "granted"
