"""Video as phones and cameras write it. The reference is what a player shows."""

import os
import shutil
import time
from datetime import UTC, datetime, timedelta
from fractions import Fraction
from functools import partial
from http.server import SimpleHTTPRequestHandler

import av
import numpy as np
import pytest
from PIL import Image, PngImagePlugin

from faces import room
from flashbulb import Config, InputError
from flashbulb.pictures import read_picture
from flashbulb.sources import streams
from flashbulb.sources.feeds import open_feed
from flashbulb.sources.sound import SoundFile
from flashbulb.sources.video import VideoFile
from helpers import COLOURS, START, colour_of, difference, picture, three_colours, write_video
from servers import http_server

PQ, HLG, BT2020 = 16, 18, 9
TO_BT2020 = [[0.6274, 0.3293, 0.0433], [0.0691, 0.9195, 0.0114], [0.0164, 0.0880, 0.8956]]
SCENE = (picture(size=(256, 192))[:48, :64] * 0.85).astype(np.uint8).repeat(2, 0).repeat(2, 1)


def as_hdr(pixels, transfer, white=203):
    """The signal from 0 to 1, by the forward formulas of BT.2100."""
    shown = pixels / 255
    light = np.where(shown <= 0.04045, shown / 12.92, ((shown + 0.055) / 1.055) ** 2.4)
    nits = light @ np.transpose(TO_BT2020) * white + 1e-6
    if transfer == PQ:
        power = (nits / 1e4) ** 0.1593017578125
        return ((0.8359375 + 18.8515625 * power) / (1 + 18.6875 * power)) ** 78.84375
    scene = nits / 1e3 * (nits / 1e3 @ [[0.2627], [0.678], [0.0593]]) ** (-1 / 6)
    bright = 0.17883277 * np.log((12 * scene - 0.28466892).clip(1e-9)) + 0.55991073
    return np.where(scene <= 1 / 12, np.sqrt(3 * scene), bright)


def encode(path, frames, codec, layout, matrix=None, first=0, options=None, **tags):
    with av.open(str(path), "w", options=options or {}) as container:
        stream = container.add_stream(codec, rate=10)
        context = stream.codec_context
        context.width, context.height, context.pix_fmt = frames[0].width, frames[0].height, layout
        context.bit_rate, context.gop_size = 2_000_000, 5
        for name, value in tags.items():
            setattr(context, name, value)
        if matrix:
            stream.set_display_matrix(matrix)
        if first:
            track = container.add_stream("pcm_s16le", rate=16000, layout="mono")
            quiet = av.AudioFrame.from_ndarray(np.zeros((1, 80000), np.int16), "s16", "mono")
            quiet.sample_rate, quiet.pts = 16000, 0
            container.mux(track.encode(quiet))
        for number, frame in enumerate(frames):
            frame.pts, frame.time_base = number + 10 * first, Fraction(1, 10)
            for name, value in tags.items():
                setattr(frame, name, value)
            container.mux(stream.encode(frame))
        container.mux(stream.encode())
    return path


def frames_of(*pictures):
    return [av.VideoFrame.from_ndarray(np.ascontiguousarray(one)) for one in pictures]


def shown(path):
    return [pixels for _, pixels in VideoFile(path, max_side=1280).frames()]


def hdr_video(path, signal, transfer):
    rgb = av.VideoFrame.from_ndarray((signal.clip(0, 1) * 65535).astype(np.uint16), "rgb48le")
    frame = rgb.reformat(format="yuv420p10le", dst_colorspace="BT2020", dst_color_range="MPEG")
    tags = {"color_trc": transfer, "color_primaries": BT2020, "colorspace": BT2020}
    return encode(path, [frame], "libx264", "yuv420p10le", **tags)


@pytest.mark.parametrize("transfer", [HLG, PQ])
def test_hdr_video_keeps_its_colours(tmp_path, transfer):
    signal = as_hdr(SCENE, transfer)
    assert difference((signal * 255).astype(np.uint8), SCENE) > 15  # as it would be, unconverted
    assert difference(shown(hdr_video(tmp_path / "a.mov", signal, transfer))[0], SCENE) < 7


def test_highlights_stay_apart(tmp_path):
    greys = np.dstack([np.tile([[255]], (32, 32))] * 3)
    signal = np.hstack([as_hdr(greys, PQ, nits) for nits in (203, 300, 1000)])
    levels = shown(hdr_video(tmp_path / "a.mov", signal, PQ))[0][16, 16::32, 1]
    assert 225 < levels[0] < levels[1] < levels[2]


def test_hdr_stills_keep_their_colours(tmp_path):
    still = Image.fromarray((as_hdr(SCENE, PQ) * 255).round().astype(np.uint8))
    still.save(avif := tmp_path / "a.avif", quality=100, subsampling="4:4:4")
    assert b"nclx\0\1\0\x0d" in avif.read_bytes()
    chunks = PngImagePlugin.PngInfo()
    chunks.add(b"cICP", bytes([BT2020, PQ, 0, 1]))
    still.save(tmp_path / "a.png", pnginfo=chunks)
    tagged = avif.read_bytes().replace(b"nclx\0\1\0\x0d", b"nclx\0\x09\0\x10")
    for file in (tagged, tmp_path / "a.png"):
        assert difference(read_picture(file), SCENE) < 7


@pytest.mark.parametrize("mirrored", [False, True])
@pytest.mark.parametrize("turn", [0, 90, 180, 270])
def test_all_eight_display_matrices(tmp_path, turn, mirrored):
    # As ISO 14496-12 has it: the point (x, y) is shown at (x, y) times the matrix.
    cosine, sine = round(np.cos(np.radians(turn))), round(np.sin(np.radians(turn)))
    matrix = np.array([[cosine, sine], [-sine, cosine]]) @ np.diag([-1 if mirrored else 1, 1])
    down, across = np.indices(SCENE.shape[:2])
    places = np.dstack([across, down]) @ matrix
    places -= places.min(axis=(0, 1))
    expected = np.zeros((*(places.max(axis=(0, 1)) + 1)[::-1], 3), np.uint8)
    expected[places[..., 1], places[..., 0]] = SCENE
    (a, b), (c, d) = (matrix * 65536).tolist()
    whole = [a, b, 0, c, d, 0, 0, 0, 1 << 30]
    video = encode(tmp_path / "a.mp4", frames_of(SCENE), "mpeg4", "yuv420p", whole)
    assert difference(shown(video)[0], expected) < 7


@pytest.mark.parametrize("matrix", [8, 10, 14])
def test_rare_colour_matrices(tmp_path, matrix):
    red, green, blue = np.moveaxis(SCENE.astype(float), 2, 0)
    planes = [
        (red + 2 * green + blue) / 4,
        (2 * green - red - blue) / 4 + 128,
        (red - blue) / 2 + 128,
    ]
    frame = av.VideoFrame.from_ndarray(np.array(planes).round().astype(np.uint8), "yuv444p")
    video = encode(tmp_path / "a.mkv", [frame], "ffv1", "yuv444p", colorspace=matrix, color_range=2)
    assert (difference(shown(video)[0], SCENE) < 2) == (matrix == 8)


def test_time_runs_from_the_start_of_the_container(tmp_path, run):
    colours = frames_of(*(picture(colour) for colour in COLOURS for _ in range(10)))
    video = encode(tmp_path / "a.mkv", colours, "mpeg4", "yuv420p", first=3)
    assert next(VideoFile(video, max_side=64).frames())[0] == 3
    assert next(SoundFile(video).pieces()).offset == 0
    (tmp_path / "a.csv").write_text(
        "at,label,intensity,utterance\n1,joy,1,Hello there\n4.9,fear,1,"
    )
    flags = "--person", "ada", "--affect", tmp_path / "a.csv", "--json"
    *others, feared = run("watch", video, *flags).json["scenes"]
    assert colour_of(feared["image_path"]) == "green"
    assert "Hello there" in [scene["utterance"] for scene in others]


@pytest.mark.parametrize("keep", [lambda size: size // 2 | 1, lambda size: size // 376 * 188])
def test_a_truncated_transport_stream_says_so(tmp_path, keep):
    video = three_colours(tmp_path / "a.ts", codec="libx264")
    assert len(shown(video)) == 60
    video.write_bytes(video.read_bytes()[: keep(video.stat().st_size)])
    with pytest.raises(InputError, match="truncated"):
        shown(video)


@pytest.mark.parametrize("year", [1970, 2000, datetime.now(UTC).year + 12, 2165])
def test_an_unlikely_date_is_not_believed(tmp_path, run, year):
    wrong = START.replace(year=year)
    video = three_colours(tmp_path / "a.mkv", tags={"creation_time": wrong.isoformat()})
    os.utime(video, (START.timestamp(),) * 2)
    result = run("watch", video, "--person", "ada", "--json")
    assert result.json["start"] == "2025-04-03T12:30:00Z"
    assert "by its modification time" in result.stderr
    os.utime(video, (wrong.timestamp(),) * 2)
    summary = run("watch", video, "--person", "ada", "--json", "--store", tmp_path / "other").json
    assert datetime.now(UTC) - datetime.fromisoformat(summary["start"]) < timedelta(minutes=5)
    assert "no believable date" in summary["start_from"]


def test_a_copy_adds_nothing_and_nor_does_the_whole_of_a_cut_file(tmp_path, run):
    video, cut = three_colours(tmp_path / "a.mkv"), tmp_path / "cut.mkv"
    cut.write_bytes(video.read_bytes()[: video.stat().st_size * 2 // 3])
    os.utime(cut, (START.timestamp(),) * 2)
    (tmp_path / "a.csv").write_text("at,label,intensity\n3,joy,1\n5.5,fear,1\n")
    flags = "--person", "ada", "--affect", tmp_path / "a.csv"
    run("watch", cut, *flags, status=1)
    run("watch", video, *flags)
    assert "by its first run" in run("watch", shutil.copy(video, tmp_path / "b.mkv"), *flags).stderr
    assert [s["at"][11:19] for s in run("scenes", "ada", "--json").json] == [
        *("12:30:00", "12:30:03", "12:30:05")
    ]


def test_a_camera_on_its_side(tmp_path, run):
    Image.fromarray(room("ada")).save(tmp_path / "ada.png")
    run("enrol", "ada", tmp_path / "ada.png")
    video = write_video(tmp_path / "a.mkv", [(n / 10, np.rot90(room("ada"))) for n in range(20)])
    (scene,) = run("watch", video, "--rotate", 90, "--json").json["scenes"]
    assert difference(read_picture(scene["image_path"]), room("ada")) < 10
    live = next(open_feed(str(video), Config(camera={"rotate": -270})).connect())()
    assert difference(live, room("ada")) < 10
    assert "multiple of 90" in run("watch", video, "--rotate", 45, status=1).stderr


@pytest.fixture
def site(tmp_path):
    class Files(SimpleHTTPRequestHandler):
        def log_message(self, *_):
            pass

    with http_server(partial(Files, directory=tmp_path)) as server:
        yield server.url.removesuffix("/v1")


@pytest.fixture
def pauses(monkeypatch):
    """Those that pacing asks for, on a clock that only they advance."""
    asked = []
    clock = {"sleep": asked.append, "monotonic": lambda: sum(asked), "time": time.time}
    monkeypatch.setattr(streams, "time", type("Clock", (), clock))
    return asked


@pytest.mark.parametrize("name", ["a.mp4", "a.m3u8"])
def test_a_file_behind_a_url_plays_once_at_its_own_pace(tmp_path, site, pauses, name):
    options = (
        {"movflags": "faststart"} if name == "a.mp4" else {"hls_time": "1", "hls_list_size": "0"}
    )
    encode(tmp_path / name, frames_of(*[SCENE] * 40), "libx264", "yuv420p", options=options)
    assert len([grab() for grab in open_feed(f"{site}/{name}", Config()).connect()]) == 40
    assert sum(pauses) == pytest.approx(3.9, abs=0.05)


def test_a_file_that_broke_off_goes_on_from_there(tmp_path, site, pauses):
    whole = (video := three_colours(tmp_path / "a.mkv")).read_bytes()
    video.write_bytes(whole[: len(whole) // 2])
    feed, grabs = open_feed(f"{site}/a.mkv", Config()), []
    with pytest.raises(InputError, match="gives no picture"):
        grabs.extend(feed.connect())
    video.write_bytes(whole)
    assert 10 < len(grabs) < len([*grabs, *feed.connect()]) == 60


def test_a_growing_playlist_is_waited_for(tmp_path, site, pauses, monkeypatch):
    monkeypatch.setattr(streams, "STALL", 0.4)
    options = {"hls_time": "1", "hls_list_size": "0"}
    playlist = encode(
        tmp_path / "a.m3u8", frames_of(*[SCENE] * 30), "libx264", "yuv420p", options=options
    )
    whole = playlist.read_text()
    playlist.write_text(whole[: whole.rindex("#EXTINF")])
    grabs = open_feed(f"{site}/a.m3u8", Config()).connect()
    next(grabs)()
    playlist.write_text(whole)  # which is read again a second later
    assert len([next(grabs)() for _ in range(25)]) == 25


def test_srt_streams_are_not_offered():
    with pytest.raises(InputError, match=r"no source for srt://\. Use one of rtsp.*udp, through"):
        open_feed("srt://127.0.0.1:9", Config())
