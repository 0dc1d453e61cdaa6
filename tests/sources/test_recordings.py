import os
from datetime import UTC

import av
import numpy as np
import pytest
from PIL import ExifTags, Image

from flashbulb import InputError
from flashbulb.sources.choice import open_recording
from flashbulb.sources.video import VideoFile
from helpers import START, colour_of, difference, picture, three_colours, write_video


def opened(path, max_side=1280, **options):
    return open_recording(str(path), max_side=max_side, zone=UTC, **options)


@pytest.mark.parametrize("name", ["clip.mp4", "clip.mkv"])
def test_a_variable_frame_rate_keeps_its_timestamps(tmp_path, name):
    times = [0, 0.1, 0.2, 2.5, 2.6, 7]
    video = write_video(tmp_path / name, [(time, picture()) for time in times])
    assert [offset for offset, _ in opened(video).frames()] == pytest.approx(times)


@pytest.mark.parametrize("rotation", [90, 180, -90])
def test_a_phone_recording_is_turned_upright(tmp_path, rotation):
    # FFmpeg's angle is the anticlockwise turn that a player must apply.
    sensor = np.rot90(picture(), -rotation // 90)
    video = write_video(tmp_path / "phone.mp4", [(0, sensor)], rotation=rotation)
    ((_, image),) = opened(video).frames()
    assert difference(image, picture()) < 10


def test_frames_are_scaled_down_and_the_start_is_the_files_own(tmp_path):
    tags = {"creation_time": START.isoformat()}
    name = "a: 100%d.mp4" if os.name == "posix" else "a 100%d.mp4"
    video = opened(three_colours(tmp_path / name, tags=tags), max_side=64)
    assert (video.dated.start, video.duration) == (START, pytest.approx(6))
    assert {image.shape for _, image in video.frames()} == {(48, 64, 3)}


def test_a_tag_that_is_not_utf8_does_no_harm(tmp_path):
    video = write_video(tmp_path / "a.avi", [(0, picture())], tags={"title": "Zoe at home"})
    video.write_bytes(video.read_bytes().replace(b"Zoe at", "Zoë at".encode("cp1252")))
    assert len(list(opened(video).frames())) == 1


def test_pyav_19_is_given_no_argument_that_it_lacks(tmp_path, monkeypatch):
    """It needs Python 3.12, so on 3.11 no other test would meet it."""
    video, real = write_video(tmp_path / "a.avi", [(0, picture())]), av.open
    monkeypatch.setattr(av, "__version__", "19.0.0")
    monkeypatch.setattr(av, "open", lambda file, mode, options: real(file, mode, options=options))
    assert len(list(opened(video).frames())) == 1


@pytest.mark.parametrize(
    ("name", "options"), [("a.mkv", {}), ("a.avi", {}), ("a.mp4", {"movflags": "faststart"})]
)
def test_a_truncated_video_gives_what_it_has_and_then_says_so(tmp_path, name, options):
    video = three_colours(tmp_path / name, options=options)
    assert len(list(opened(video).frames())) == 60
    video.write_bytes(video.read_bytes()[: video.stat().st_size // 2])
    frames = []
    with pytest.raises(InputError, match=r"truncated.*of 6\.0 s"):
        frames.extend(opened(video).frames())
    assert 15 < len(frames) < 45


@pytest.mark.parametrize(
    ("content", "message"),
    [(None, "Cannot read"), (b"", "not a video"), (b"words\n" * 99, "not a video")],
)
def test_what_is_no_video_is_refused(tmp_path, content, message):
    if content is not None:
        (tmp_path / "a.mp4").write_bytes(content)
    with pytest.raises(InputError, match=message):
        opened(tmp_path / "a.mp4")


def test_a_folder_plays_in_natural_order_past_strays_and_damage(tmp_path, caplog):
    for name, colour in (("f9.png", "red"), ("f10.JPG", "green"), ("f100.webp", "blue")):
        Image.fromarray(picture(colour)).save(tmp_path / name)
    for stray in ("._f9.png", "Thumbs.db", "f200.jpg"):
        (tmp_path / stray).write_bytes(b"stray")
    played = [(offset, colour_of(image)) for offset, image in opened(tmp_path, fps=2).frames()]
    assert played == [(0, "red"), (0.5, "green"), (1, "blue")]
    assert "f200.jpg" in caplog.text


def test_photos_play_at_the_times_when_they_were_taken(tmp_path):
    for name, taken in (("red", "12:31:00"), ("blue", "12:40:00"), ("green", "12:30:00")):
        exif = Image.Exif()
        exif.get_ifd(ExifTags.IFD.Exif)[ExifTags.Base.DateTimeOriginal] = f"2025:04:03 {taken}"
        Image.fromarray(picture(name)).save(tmp_path / f"{name}.jpg", exif=exif)
    folder = opened(tmp_path)
    assert folder.dated.start == START
    played = [(offset, colour_of(image)) for offset, image in folder.frames()]
    assert played == [(0, "green"), (60, "red"), (600, "blue")]


def test_an_empty_folder_is_refused(tmp_path):
    with pytest.raises(InputError, match="holds no pictures"):
        opened(tmp_path)


def test_every_real_recording_plays_to_its_end(data):
    files = [file for file in (data / "video").rglob("*") if file.is_file()]
    assert files
    for file in files:
        offsets = [offset for offset, _ in opened(file, max_side=64).frames()]
        assert 0 <= offsets[0] < 0.1 < offsets[-1], file
        assert offsets == sorted(offsets), file


def test_frames_that_go_unused_are_not_decoded_and_come_back_when_wanted(tmp_path):
    with av.open(video := tmp_path / "clip.mp4", "w") as container:
        stream = container.add_stream("mpeg4", rate=30, options={"bf": "2"})
        stream.width, stream.height = 128, 96
        for _ in range(120):
            container.mux(stream.encode(av.VideoFrame.from_ndarray(picture())))
        container.mux(stream.encode())
    assert len([*VideoFile(video, max_side=128).frames()]) == 120
    offered = []
    for offset, grab in VideoFile(video, max_side=128).grabs():
        offered.append(offset)
        if offset >= 2:
            assert colour_of(grab()) == "red"
    assert sum(offset < 2 for offset in offered) < 30 == sum(offset > 2.99 for offset in offered)
