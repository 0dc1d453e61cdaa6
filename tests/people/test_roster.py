import json

import pytest
from PIL import Image

from faces import enrol, film, room
from flashbulb import InputError, StoreError
from helpers import at, picture, write_video


@pytest.fixture
def memory(open_memory):
    """Two people, each with a first meeting and one moment."""
    memory = enrol(open_memory(), "ada", "bo")
    for start, person, words in ((0, "ada", "my kite"), (10, "bo", "my boat")):
        film(memory, start, start + 2, person)
        memory.feel("joy", 1, utterance=words, at=at(start + 1.5))
    memory.finish()
    return memory


def test_a_new_name_keeps_the_id_and_other_programs_keys(memory, store):
    (store / "ada/user_info.json").write_text('{"user_id": "ada", "hobby": "chess"}')
    memory.rename("ada", "Ada <b>L.</b>")
    assert json.loads((store / "ada/user_info.json").read_bytes()) == {
        "user_id": "ada",
        "hobby": "chess",
        "user_name": "Ada <b>L.</b>",
    }
    assert (
        memory.scenes("ada")[0].metadata["user_message"]
        == "This is the first time we met, Ada <b>L.</b>."
    )


def test_a_profile_is_read_in_any_usual_encoding_and_a_damaged_one_is_not_overwritten(
    memory, store
):
    profile = store / "ada/user_info.json"
    for encoding in ("utf-8-sig", "utf-16"):
        profile.write_text('{"user_name": "Zoë"}', encoding)
        assert memory.name_of("ada") == "Zoë"
    profile.write_text('{"hobby": "che')
    with pytest.raises(StoreError, match="Repair it"):
        memory.rename("ada", "Ada")
    assert profile.read_text() == '{"hobby": "che'


def test_a_moved_scene_is_recalled_for_its_new_owner_alone(memory, store):
    (hit,) = memory.recall("ada", "my kite")
    image = hit.scene.image_path.read_bytes()
    moved = memory.move_scene("ada", hit.scene.id, "bo")
    assert (moved.person, moved.image_path.read_bytes()) == ("bo", image)
    assert not list((store / "ada").rglob(f"{moved.id}*"))
    assert memory.recall("ada", "my kite") == []
    assert memory.recall("bo", "my kite")[0].scene == moved


def test_a_merge_leaves_one_person_with_one_first_meeting(memory, store):
    memory.merge("ada", "bo")
    assert memory.people() == ["bo"]
    assert not (store / "ada").exists()
    assert [(s.scene_type, s.metadata.get("user_message")) for s in memory.scenes("bo")] == [
        ("first_meeting", "This is the first time we met, bo."),
        ("moment", "my kite"),
        ("moment", None),
        ("moment", "my boat"),
    ]
    assert memory.identify(room("ada")).person == "bo"
    assert sum(decision.kept for decision in memory.decisions("bo")) == 4


def test_a_merge_keeps_scenes_with_one_id_and_other_programs_files(open_memory, store, caplog):
    memory = open_memory("nadine")
    memory.keep("ada", picture("red"), at=at(0))
    memory.keep("bo", picture("blue"), at=at(0))
    memory.finish()
    (store / "ada/chat.json").write_text("{}")
    memory.merge("ada", "bo")
    assert {s.description for s in memory.scenes("bo")} == {"Something red.", "Something blue."}
    assert (store / "ada/chat.json").exists()
    assert "not ours" in caplog.text


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda memory: memory.merge("ada", "ada"), "two different"),
        (lambda memory: memory.merge("ada", "boo"), "Did you mean 'bo'"),
        (lambda memory: memory.move_scene("ada", "../../x", "bo"), "has no scene"),
        (lambda memory: memory.rename("zed", "Z"), "There is no 'zed'"),
        (lambda memory: memory.rename("ada", " "), "name is empty"),
    ],
)
def test_a_mistake_changes_nothing(memory, call, message):
    before = [memory.profile(person) for person in memory.people()]
    with pytest.raises(InputError, match=message):
        call(memory)
    assert [memory.profile(person) for person in memory.people()] == before


def test_the_commands(run, tmp_path, store):
    for name in ("ada", "bo", "cy"):
        Image.fromarray(room(name)).save(tmp_path / f"{name}.png")
    assert run("enrol", "ada", tmp_path / "ada.png", "--name", "Ada").stdout == (
        "ada (Ada): 1 face, 0 scenes\n"
    )
    run("enrol", "eve", tmp_path / "ada.png", status=1)
    files = [tmp_path / name for name in ("ada.png", "gone.png", "cy.png")]
    rows = run("identify", *files, "--json", status=1).json
    assert [list(row) for row in rows] == [["file", "person", "confidence"]] * 2
    assert [row["person"] for row in rows] == ["ada", None]

    frames = [(n / 10, room("ada" if n < 20 else "cy")) for n in range(60)]
    watched = run("watch", write_video(tmp_path / "a.mkv", frames), "--enrol-strangers", "--json")
    assert "adaptive policy" in watched.stderr
    _, guest = watched.json["people"]
    assert [scene["person"] for scene in watched.json["scenes"]] == ["ada", guest]

    run("people", "rename", guest, "Cy")
    assert [row["name"] for row in run("people", "--json").json] == ["Ada", "Cy"]
    run("people", "move", "ada", watched.json["scenes"][0]["id"], guest)
    assert run("people", "merge", guest, "ada", "--json").json["scenes"] == 2
    assert run("people", "--store", tmp_path / "other", "list", "--json").json == []


def test_a_camera_does_not_bring_a_merged_id_back(memory):
    film(memory, 20, 22, "ada")
    memory.merge("ada", "bo")
    film(memory, 22, 23, "ada")
    assert memory.feel("fear", 1, at=at(22.9)).scene.person == "bo"
    assert memory.people() == ["bo"]


def test_nor_does_the_camera_of_another_process(memory, open_memory, store):
    other = open_memory()
    film(other, 20, 21, "ada")
    memory.merge("ada", "bo")
    assert not other.hear("Remember this: my tent.", at=at(20.9)).kept
    assert "ada" not in [seen.faces[0].person for seen in film(other, 21, 21.5, "ada")]
    film(other, 21.5, 23, "ada")
    assert other.hear("Remember this: my flute.", at=at(22.9)).scene.person == "bo"
    other.finish()
    assert not (store / "ada").exists()
    assert other.keep("ada", utterance="I am a new Ada.").person == "ada"


@pytest.mark.parametrize("first", ["the scene", "the merge"])
def test_a_merge_meets_a_scene_that_is_being_stored(memory, open_memory, store, monkeypatch, first):
    other = open_memory()
    film(other, 20, 21, "ada")
    steps = {
        "the scene": lambda: other.hear("Remember this: my tent.", at=at(20.9)),
        "the merge": lambda: memory.merge("ada", "bo"),
    }
    # The one that is first runs in the middle of the other.
    seam = (memory.store, "remove_blob") if first == "the scene" else (other.store, "free_bytes")
    real, within = getattr(*seam), [steps.pop(first)]
    monkeypatch.setattr(*seam, lambda *given: (within and within.pop()(), real(*given))[1])
    steps.popitem()[1]()
    assert not within and not (store / "ada").exists()
    kept = ["tent" in (scene.utterance or "") for scene in memory.scenes("bo")]
    assert any(kept) == (first == "the scene")
