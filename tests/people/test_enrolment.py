import cv2
import pytest
from PIL import Image

from faces import PatchFaces, enrol, room
from flashbulb import InputError
from helpers import write_video


def clip(path, *faces):
    return write_video(path, [(index / 10, room(*face)) for index, face in enumerate(faces)])


def test_enrol_and_identify(memory):
    profile = memory.enrol("ada", [room("ada"), room(("ada", 20, 100))], name="Ada L.")
    assert (profile.id, profile.name, profile.faces, profile.scenes) == ("ada", "Ada L.", 2, 0)
    assert memory.enrol("ada", room("ada")).faces == 2
    known, stranger, nobody = (memory.identify(room(*f)) for f in (["ada"], ["bo"], []))
    assert (known.person, stranger.person, nobody.person) == ("ada", None, None)
    assert known.confidence > 0.9 > 0.1 > stranger.confidence


@pytest.mark.parametrize(
    ("images", "message"),
    [
        (room(), "shows no face"),
        (room(("ada", 20, 80), ("bo", 240, 70)), "2 faces of like size"),
        (room(("ada", 20, 20)), "is small"),
        ([], "nothing to enrol"),
        ("gone.jpg", "Cannot read gone.jpg"),
        (None, "cannot be NoneType"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_an_unusable_photo_says_why_and_stores_nothing(memory, store, images, message):
    with pytest.raises(InputError, match=message):
        memory.enrol("ada", images)
    assert not store.exists()


def test_a_face_in_the_background_does_no_harm(memory):
    memory.enrol("ada", room(("ada", 20, 100), ("bo", 130, 50)))
    assert [memory.identify(room(name)).person for name in ("ada", "bo")] == ["ada", None]


def test_among_several_photos_an_unusable_one_is_named_and_left_out(memory, caplog):
    assert memory.enrol("ada", [room("ada"), room()]).faces == 1
    assert "Picture 2 shows no face" in caplog.text


def test_a_face_that_is_unlike_their_others_is_left_out_unless_forced(memory, caplog):
    assert memory.enrol("ada", [room("ada"), room(("ada", 20, 90)), room("cy")]).faces == 2
    assert "Picture 3 is unlike that of ada" in caplog.text
    with pytest.raises(InputError, match=r"unlike that of ada.*--force"):
        memory.enrol("ada", [room("cy"), room(("cy", 20, 90))])
    assert memory.identify(room("cy")).person is None
    assert memory.enrol("ada", room("cy"), force=True).faces == 3


def test_someone_elses_face_is_refused_unless_forced(memory):
    with pytest.raises(InputError, match=r"belongs to 'ada' already.*--force"):
        enrol(memory, "ada").enrol("eve", [room("cy"), room("ada")])
    assert memory.people() == ["ada"]
    memory.enrol("twin", room("ada"), force=True)
    assert memory.identify(room("ada")).person is None


def test_a_clip_gives_a_few_crops(memory, tmp_path):
    video = clip(tmp_path / "a.mp4", *[[]] * 5, *([("ada", 20 + 4 * n, 80)] for n in range(40)))
    assert 2 <= memory.enrol("ada", video).faces <= 5
    assert memory.identify(room("ada")).person == "ada"


@pytest.mark.parametrize(
    ("frames", "message"),
    [
        ([["ada"]] * 10 + [["bo"]] * 10, "more than one person"),
        ([[("ada", 20, 80), ("bo", 240, 80)]] * 15 + [["bo"]] * 5, "like size"),
        ([[]] * 10, "shows no face"),
    ],
)
def test_a_clip_must_show_one_person(memory, tmp_path, frames, message):
    with pytest.raises(InputError, match=message):
        memory.enrol("ada", clip(tmp_path / "a.mp4", *frames))
    assert memory.people() == []


def test_a_camera(run, monkeypatch, tmp_path):
    video = clip(tmp_path / "a.avi", *[["ada"]] * 20)
    capture = cv2.VideoCapture
    files = {0: str(video), 1: str(tmp_path / "none.avi")}
    monkeypatch.setattr(cv2, "VideoCapture", lambda number: capture(files[number]))
    assert run("enrol", "ada", 0, "--json").json["faces"] >= 1
    Image.fromarray(room("ada")).save(tmp_path / "a.png")
    assert run("identify", tmp_path / "a.png", "--json").json[0]["person"] == "ada"
    assert "Camera 1 gives no picture" in run("enrol", "bo", 1, status=1).stderr


def test_a_camera_with_an_older_opencv(run, monkeypatch, tmp_path):
    capture, levels = cv2.VideoCapture, []
    monkeypatch.setattr(cv2, "VideoCapture", lambda number: capture(str(tmp_path / "none.avi")))
    monkeypatch.delattr(cv2.utils, "logging", raising=False)
    monkeypatch.setattr(cv2, "setLogLevel", levels.append, raising=False)
    assert "Camera 1 gives no picture" in run("enrol", "bo", 1, status=1).stderr
    assert levels == [0]


def test_another_face_model_embeds_the_kept_crops_again_and_once(memory, open_memory):
    class Reversed(PatchFaces):
        name = "reversed/v2"

        def embed(self, image, face):
            return super().embed(image, face)[::-1]

    enrol(memory, "ada", "cy")
    for readings in (3, 1):
        model = Reversed()
        assert open_memory(faces=model).identify(room("ada")).person == "ada"
        assert model.readings == readings


def test_damaged_vectors_and_crops_hide_nobody_else(memory, open_memory, store, caplog):
    enrol(memory, "ada", "bo")
    for file in [*store.glob("ada/faces/*.npy"), *store.glob("bo/faces/*")]:
        file.write_bytes(b"damaged")
    assert open_memory().identify(room("ada")).person == "ada"
    assert "bo cannot be recognised" in caplog.text


def test_hybrid_meets_when_the_first_face_is_enrolled(open_memory):
    memory = open_memory("nadine-hybrid")
    memory.enrol("p07", room("ada"), name="Ada")
    memory.enrol("p07", room(("ada", 20, 90)))
    (scene,) = memory.scenes("p07")
    assert (scene.scene_type, scene.memorability) == ("first_meeting", 1.0)
    assert scene.metadata["user_message"] == "This is the first time we met, Ada."
