"""The commands, with fake models."""

import pytest
from PIL import Image

from faces import enrol, room
from flashbulb import SelectiveMemory
from helpers import START, colour_of, picture, three_colours, write_video

AFFECT = "at,label,intensity,utterance\n3,joy,0.9,I got the job!\n4,neutral,0.2,\n5.5,fear,1,\n"


@pytest.fixture
def watch(run, tmp_path):
    three_colours(tmp_path / "clip.mkv")
    (tmp_path / "affect.csv").write_text(AFFECT)
    files = [tmp_path / "clip.mkv", "--affect", tmp_path / "affect.csv"]

    def watch_clip(*flags, **options):
        return run("watch", *files, "--person", "ada", "--start", START, *flags, **options)

    return watch_clip


def test_a_recordings_scenes_are_captioned_when_they_are_read(watch, run, store):
    def captions():
        return [scene.description for scene in SelectiveMemory(store).scenes("ada")]

    assert watch().stdout.endswith("3 scenes kept for ada, 1 skipped.\n")
    assert "no caption yet" in run("recall", "ada", "green", "--no-captions").stdout
    assert captions() == [None] * 3
    assert "Something green." in run("recall", "ada", "green").stdout
    assert captions() == [None, "Something green.", None]


def test_watch_prints_a_line_for_each_scene_and_a_summary(watch):
    *kept, summary = watch("--captions").stdout.splitlines()
    assert [line.split()[0] for line in kept] == ["kept"] * 3
    assert kept[1].endswith("joy 0.90")
    assert "(60 frames)" in summary
    assert summary.endswith("3 scenes kept for ada (3 captioned), 1 skipped.")


def test_watch_keeps_the_frame_of_each_moment_and_a_replay_adds_nothing(watch):
    scenes = watch("--json").json["scenes"]
    assert [colour_of(scene["image_path"]) for scene in scenes] == ["red", "green", "blue"]
    assert scenes[1]["at"] == "2025-04-03T12:30:03Z"
    again = watch("--json").json
    assert (again["scenes"], again["already_stored"]) == ([], 3)


@pytest.mark.parametrize(
    ("flags", "count", "captioned"),
    [
        (["--preset", "nadine"], 1, True),
        (["--preset", "nadine-hybrid"], 2, True),
        (["--policy", "intensity", "--no-captions"], 3, False),
    ],
)
def test_the_flags_of_watch(watch, flags, count, captioned):
    scenes = watch("--json", *flags).json["scenes"]
    assert [bool(scene["description"]) for scene in scenes] == [captioned] * count


def test_rows_outside_the_recording_are_reported(watch, tmp_path):
    (tmp_path / "affect.csv").write_text(AFFECT + "600,anger,1,\n")
    result = watch("--json")
    assert result.json["affect_lines_outside"] == [5]
    assert "1 row (line 5)" in result.stderr


def test_a_bad_affect_file_stops_the_run_before_anything_is_stored(watch, tmp_path, store):
    (tmp_path / "affect.csv").write_text(AFFECT + "6,anger,80,\n")
    assert "line 5" in watch(status=1).stderr
    assert not store.exists()


def test_a_truncated_video_keeps_what_was_stored_before_the_cut(watch, run, tmp_path):
    video = tmp_path / "clip.mkv"
    video.write_bytes(video.read_bytes()[: video.stat().st_size * 2 // 3])
    assert "truncated" in watch("--captions", status=1).stderr.splitlines()[-1]
    assert [s["description"] for s in run("scenes", "ada", "--json").json] == [
        "Something red.",
        "Something green.",
    ]


def test_why_shows_kept_and_skipped_with_scores_and_reasons(watch, run):
    watch()
    lines = run("why", "ada").stdout.splitlines()
    assert [line.split()[2:4] for line in lines] == [
        ["kept", "1.00"],
        ["kept", "0.54"],
        ["skipped", "0.02"],
        ["kept", "0.80"],
    ]
    assert "is below the threshold of 0.25" in lines[2]
    assert [d["label"] for d in run("why", "ada", "--limit", 1, "--json").json] == ["fear"]


def test_recall_answers_or_says_that_it_does_not_remember(watch, run):
    watch()
    (hit,) = run("recall", "ada", "the job?", "--json").json
    assert hit["scene"]["utterance"] == "I got the job!"
    assert run("recall", "ada", "Paris?").stdout == "I do not remember that.\n"
    assert run("recall", "ada", "Paris?", "--json").json == []
    assert "Did you mean 'ada'?" in run("recall", "adda", "the job?").stderr


def test_keep_stores_the_good_files_and_names_the_bad_one(run, tmp_path):
    Image.fromarray(picture()).save(tmp_path / "good.png")
    files = tmp_path / "gone.png", tmp_path / "good.png"
    result = run("keep", "ada", *files, "--utterance", "\x1b[2J[b]hi", "--at", START, status=1)
    assert "gone.png" in result.stderr.splitlines()[-1]
    assert '" [2J[b]hi"' in result.stdout
    (scene,) = run("scenes", "ada", "--json").json
    assert (scene["at"], scene["utterance"]) == ("2025-04-03T12:30:00Z", "\x1b[2J[b]hi")


@pytest.mark.parametrize(
    ("arguments", "status", "message"),
    [
        (["watch", "gone.mp4", "--person", "ada"], 1, "Cannot read gone.mp4"),
        (["scenes", "../x"], 1, "is a path"),
        (["scenes", "ada", "--config", "gone.yaml"], 1, "Cannot read gone.yaml"),
        (["recall", "ada", ""], 1, "question is empty"),
        (["recall", "ada", "x", "--now", "03/04/2025"], 2, "ambiguous"),
        (["watch", "a.mp4", "--preset", "best"], 2, "nadine-hybrid"),
        (["recall", "ada"], 2, "QUESTION"),
    ],
)
def test_a_mistake_gets_one_line_and_its_exit_status(run, arguments, status, message):
    result = run(*arguments, status=status)
    assert message in result.stderr.splitlines()[-1]
    assert result.stdout == ""


def test_a_watch_that_keeps_nothing_says_why(run, tmp_path):
    video = write_video(tmp_path / "a.mkv", [(n / 10, room("bo")) for n in range(30)])
    Image.fromarray(room("ada")).save(tmp_path / "ada.png")
    run("enrol", "ada", tmp_path / "ada.png")
    assert run("watch", video).stderr.count("A face in view is not known") == 1
    run("consent", "ada", "paused")
    (tmp_path / "a.csv").write_text("at,label,intensity\n1,joy,0.9\n")
    watched = run("watch", video, "--person", "ada", "--affect", tmp_path / "a.csv")
    assert "1 skipped: their consent is paused." in watched.stdout


def test_doctor_finds_a_wrong_folder_and_people_with_no_face(run, memory, any_face_model):
    assert "does not exist yet" in run("doctor", status=None).stdout
    enrol(memory, "ada").keep("bo", picture())
    found = run("doctor", status=None).stdout
    assert "No face is known of bo." in found and "does not exist" not in found


def test_a_pattern_that_the_shell_left_is_expanded_unless_it_is_a_files_name(run, tmp_path):
    for name, colour in ("a1.png", "red"), ("a2.png", "green"), ("a[1].png", "blue"):
        Image.fromarray(picture(colour)).save(tmp_path / name)
    kept = run("keep", "ada", tmp_path / "a?.png", tmp_path / "a[1].png", "--json").json
    assert sorted(colour_of(scene["image_path"]) for scene in kept) == ["blue", "green", "red"]
