"""Each limit lets a large real input through, and refuses a larger one before decoding it."""

import io
import json
import os
import re
import struct
import threading
import zlib
from datetime import UTC, datetime
from functools import reduce
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

from flashbulb import Config, as_messages, limits
from flashbulb.config import load_config
from flashbulb.errors import ConfigError, InputError
from flashbulb.pictures import encode_jpeg, read_picture
from flashbulb.reading import read_json
from flashbulb.recall.question import understand
from flashbulb.selection.speech import intent
from flashbulb.serve.mqtt.inbound import as_object
from flashbulb.soul import Perception
from flashbulb.sources import decoding, tables, video
from flashbulb.sources.affect import affect_from_json
from flashbulb.store.codecs import as_record, as_vector, vector_bytes
from flashbulb.store.files import read_bytes
from flashbulb.text import words
from flashbulb.times import parse_time
from helpers import ROOT, START, affects_in, at, picture, three_colours

pytestmark = pytest.mark.filterwarnings("error::PIL.Image.DecompressionBombWarning")
posix = pytest.mark.skipif(os.name != "posix", reason="needs pipes and devices")

HEADER = "at,label,intensity,utterance\n"
LONGEST = limits.TEXT_CHARACTERS


@pytest.fixture
def save(tmp_path):
    def save_file(data="", size=None, name="input"):
        """With `size`, it goes on with zeros, which take no room on the disk."""
        (tmp_path / name).write_bytes(data.encode() if isinstance(data, str) else data)
        if size:
            os.truncate(tmp_path / name, size)
        return tmp_path / name

    return save_file


def affects(path):
    return affects_in(path)


def nested(depth):
    return '{"a":' * depth + "1" + "}" * depth


def test_the_page_gives_every_limit():
    page = (ROOT / "docs/limits.md").read_text("utf-8")
    rows = re.findall(r"(?m)^\| (.+?) \| ([\d,]+) (\w+) \| (?:`(.+?)` )?\|", page)
    stated = {}
    for what, digits, unit, setting in rows:
        number = int(digits.replace(",", ""))
        if setting:
            assert reduce(getattr, setting.split("."), Config()) == number, setting
        else:
            stated[what] = number * (10**6 if unit in ("MB", "megapixels") else 1)
    assert {f"limits.{name}" for name in Config().limits.model_dump()} <= {row[3] for row in rows}
    beginnings = {
        "JPEG_PIXELS": "A JPEG",
        "PICTURE_PIXELS": "Any other picture",
        "PICTURE_BYTES": "A picture's file",
        "FRAME_PIXELS": "A frame",
        "TEXT_CHARACTERS": "An utterance",
        "QUESTION_READ": "The part of a question",
        "NAME_CHARACTERS": "A label",
        "TIME_CHARACTERS": "A time",
        "PERSON_ID_BYTES": "A person's id",
        "SETTINGS_BYTES": "A settings file",
        "SETTINGS_DEPTH": "Nesting in a settings file",
        "SETTINGS_VALUES": "Keys and values",
        "AFFECT_BYTES": "An affect file",
        "AFFECT_ROWS": "Rows",
        "TITLE_LINES": "Titles",
        "PIPE_SECONDS": "The wait",
        "RECORD_BYTES": "A scene's record",
        "VECTOR_BYTES": "A vector",
        "REPLY_BYTES": "A model server",
        "MESSAGES_AT_ONCE": "A user's messages",
        "MESSAGE_PICTURES": "Pictures in one",
        "JSON_DEPTH": "Nesting in JSON",
        "SOUL_DEPTH": "Nesting in a soul",
        "HTTP_UPLOAD_BYTES": "An upload",
        "HTTP_JSON_BYTES": "Any other HTTP",
        "URL_WORDS_CHARACTERS": "Words in an address",
        "HTTP_SOUND_SECONDS": "Sound in one",
        "HTTP_BODY_SECONDS": "The time for",
        "HTTP_REQUESTS": "HTTP requests",
        "HTTP_STREAMS": "Streams",
        "ARCHIVE_ENTRIES": "Files in an archive",
        "ARCHIVE_ENTRY_BYTES": "One file of an archive",
        "ARCHIVE_EXPANSION": "An archive's expansion",
    }
    for name, value in vars(limits).items():
        if name.isupper() and isinstance(value, int) and name not in ("MB", "MEGAPIXEL"):
            found = [n for what, n in stated.items() if what.startswith(beginnings[name])]
            assert found == [value], name


def jpeg_header(width, height):
    data = encode_jpeg(picture())
    size = data.index(b"\xff\xc0") + 5
    rest = data[size + 4 : data.index(b"\xff\xda") + 14]
    return data[:size] + struct.pack(">HH", height, width) + rest


def png_header(width, height):
    chunk = b"IHDR" + struct.pack(">IIBBBBB", width, height, 8, 2, 0, 0, 0)
    return b"\x89PNG\r\n\x1a\n\0\0\0\r" + chunk + zlib.crc32(chunk).to_bytes(4) + b"\0\0\0\0IDAT"


@pytest.mark.parametrize(
    ("form", "size", "options"),
    [("JPEG", (16320, 12240), {}), ("TIFF", (11648, 8736), {"compression": "packbits"})],
)
def test_the_largest_cameras_are_read(form, size, options):
    Image.new("L", size, 200).save(file := io.BytesIO(), form, **options)
    pixels = read_picture(file.getvalue(), 1280)
    assert pixels.shape == (960, 1280, 3) and abs(pixels.mean() - 200) < 1
    assert Image.MAX_IMAGE_PIXELS == 89_478_485


@pytest.mark.parametrize(
    ("image", "message"),
    [
        (lambda: jpeg_header(16000, 16000), "too many pixels.*250 megapixels"),
        (lambda: jpeg_header(1600, 1600), "truncated"),  # which decoding would say of them all
        (lambda: png_header(11000, 11000), "too many pixels.*120 megapixels"),
        (lambda: png_header(100_000, 100_000), "too many pixels"),
        (lambda: Image.new("1", (11000, 11000)), "too many pixels"),
        (lambda: np.broadcast_to(np.uint8(0), (100_000, 100_000, 3)), "too many pixels"),
        (lambda: bytes(limits.PICTURE_BYTES + 1), "500 MB"),
    ],
)
def test_a_larger_picture_is_refused_by_its_header(image, message):
    with pytest.raises(InputError, match=message):
        read_picture(image())


@pytest.mark.parametrize(
    ("read", "most", "error"),
    [
        (read_picture, limits.PICTURE_BYTES, InputError),
        (affects, limits.AFFECT_BYTES, InputError),
        (load_config, limits.SETTINGS_BYTES, ConfigError),
    ],
)
def test_a_file_is_refused_by_its_size(save, read, most, error):
    with pytest.raises(error, match=f"limit of {most // 10**6} MB"):
        read(save(size=most + 1))


def test_video_goes_up_to_8k(save):
    def film(width, height, frame=b""):
        header = f"YUV4MPEG2 W{width} H{height} F1:1 Cmono\n".encode()
        return video.VideoFile(save(header + frame), max_side=1280)

    ((_, pixels),) = film(8192, 4320, b"FRAME\n" + bytes(8192 * 4320)).frames()
    assert pixels.shape == (675, 1280, 3)
    with pytest.raises(InputError, match=r"too many pixels.*40 megapixels"):
        film(8000, 6000)


def test_the_decoder_refuses_a_size_that_no_header_gave(save):
    small = encode_jpeg(picture())
    Image.new("RGB", (8000, 6000)).save(large := io.BytesIO(), "JPEG")
    path = save(small * 200 + large.getvalue() + small, name="joined.mjpeg")
    shapes = [pixels.shape for _, pixels in video.VideoFile(path, max_side=1280).frames()]
    assert shapes == [(96, 128, 3)] * 201


def test_an_ordinary_video_over_the_limit_is_told_so(tmp_path, monkeypatch):
    path = three_colours(tmp_path / "film.mp4", codec="h264")
    monkeypatch.setattr(decoding, "FRAME_PIXELS", 10_000)
    monkeypatch.setitem(decoding.BOUNDED, "max_pixels", "10000")
    with pytest.raises(InputError, match="too many pixels: 128 by 96"):
        video.VideoFile(path, max_side=1280)


def test_the_longest_texts_are_kept_and_read_back(memory):
    text = "\N{KITE}" * LONGEST
    memory.keep("ada", picture(), utterance=text, description=text, at=START)
    assert [(s.utterance, s.description) for s in memory.scenes("ada")] == [(text, text)]
    assert memory.recall("ada", "kite " * (LONGEST // 5)) is not None


@pytest.mark.parametrize(
    ("call", "most"),
    [
        (lambda memory, text: memory.keep("ada", picture(), description=text), 100_000),
        (lambda memory, text: memory.feel("joy", 1, utterance=text, person="ada"), 100_000),
        (lambda memory, text: memory.recall("ada", text), 100_000),
        (lambda memory, text: memory.feel(text, 1, person="ada"), 1000),
        (lambda memory, text: memory.rename("ada", text), 1000),
        (lambda _, text: Perception.from_json({"action": "said", "content": text}), 100_000),
        (lambda _, text: Perception(text), 1000),
    ],
)
def test_text_lengths(memory, call, most):
    memory.keep("ada", picture())
    call(memory, "x" * most)
    with pytest.raises(InputError, match=f"the limit is {most:,}"):
        call(memory, "x" * (most + 1))


def test_a_long_time_is_not_parsed():
    with pytest.raises(InputError, match="the limit is 100"):
        parse_time("1 " * 100, UTC)


@pytest.mark.parametrize("piece", [", ", "a'", "oh ", "did ", "remember ", "\u0301\u0316", "1"])
def test_repetitive_text_at_the_limit_is_read(piece):
    text = piece * (LONGEST // len(piece) - 20) + ". Remember this!"
    assert intent(text) == "keep" and words(text)[-1] == "this"
    assert understand(text, START).period is None


def test_another_programs_long_or_deep_records_hide_nothing(memory, store):
    scene = memory.keep("ada", picture(), at=START)
    record = {"timestamp": at(1).isoformat(), "user_message": "x" * 10**6, "source": "y" * 5000}
    for name, text in {
        "long": json.dumps(record),
        "huge": json.dumps(record) + " " * limits.RECORD_BYTES,
        "deep": json.dumps(record | {"more": json.loads(nested(100))}),
    }.items():
        (store / f"ada/memorable_scenes/metadata/{name}_metadata.json").write_text(text)
    first, long = memory.scenes("ada")
    assert (first.id, long.id, len(long.utterance)) == (scene.id, "long", LONGEST)


def test_no_more_of_a_large_record_is_read_than_tells_its_size(save):
    data = read_bytes(save("{}", size=10**9), limits.RECORD_BYTES)
    assert len(data) == limits.RECORD_BYTES + 1 and as_record(data) is None


def test_json_nesting(save):
    assert as_object(nested(100).encode()) and as_object(nested(100).encode("utf-16"))
    assert read_json(json.dumps(['"[{\\' * 500, *[[]] * 500]))[0] == '"[{\\' * 500
    for text in (nested(101), '{"a":' + "[" * 200_000):  # decoded, the second is a syntax error
        with pytest.raises(InputError, match="nests more than 100"):
            as_object(text.encode())
        with pytest.raises(InputError, match="line 2: The JSON nests more than 100"):
            affects(save(f'{{"at": 1, "label": "joy", "intensity": 1}}\n{text}'))


def test_a_long_affect_file(save, monkeypatch):
    text = "A title\n" * 1000 + HEADER + "1,joy,1,hi\n" * 5000 + "2,joy,1," + "x" * LONGEST
    assert len(affects(save(text))) == 5001
    with pytest.raises(InputError, match="no header row"):
        affects(save("One more\n" + text))
    with pytest.raises(InputError, match=r"line 6002: .*100,000"):
        affects(save(text + "x" * LONGEST))
    monkeypatch.setattr(tables, "AFFECT_ROWS", 5000)
    with pytest.raises(InputError, match="more than 5,000 rows"):
        affects(save(text))


def test_large_settings_with_aliases(save):
    labels = "".join(f"    label{number}: *half\n" for number in range(2000))
    text = f"selective_memory:\n  w_emotion: &half 0.5\n  label_weights:\n{labels}"
    assert load_config(save(text)).selective_memory.label_weights["label1999"] == 0.5


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("store: " + "[" * 100_000, "nest more than 20"),
        ("store: &a [*a]", "nest more than 20"),
        ("a0: &a0 x\n" + "".join(f"a{n + 1}: &a{n + 1} [*a{n}]\n" for n in range(30)), "nest"),
        (
            "a0: &a0 {x: 1}\n"
            + "".join(f"a{n + 1}: &a{n + 1} {{<<: [{f'*a{n},' * 9}]}}\n" for n in range(9)),
            "more than 20,000 values",
        ),
        ('store: "\\U99999999"', "not valid YAML"),
        ('store: "a\\0"', "line 1: a backslash"),
        ("? [a]\n: 1", "line 1: this is no setting's name"),
        pytest.param(
            "store: ~nobody-at-all/x",
            "line 1: .* names no user's home",
            marks=pytest.mark.skipif(os.name == "nt", reason="needs POSIX users"),
        ),
    ],
    ids=lambda value: value[:20],
)
def test_settings_that_are_refused(save, text, message):
    with pytest.raises(ConfigError, match=message):
        load_config(save(text))


@posix
def test_pipes_and_devices(tmp_path, monkeypatch):
    monkeypatch.setattr(limits, "PIPE_SECONDS", 0.01)
    os.mkfifo(pipe := tmp_path / "pipe")
    for path in (pipe, Path("/dev/zero")):
        for read in (read_picture, lambda path: video.VideoFile(path, max_side=64)):
            with pytest.raises(InputError, match="a pipe or a device"):
                read(path)
    with pytest.raises(InputError, match="Nothing writes to the pipe"):
        affects(pipe)
    with pytest.raises(ConfigError, match="limit of 1 MB"):
        load_config("/dev/zero")
    monkeypatch.setattr(limits, "PIPE_SECONDS", 30)
    threading.Timer(0.05, pipe.write_text, [HEADER + "1,joy,1,hi"]).start()
    assert affects(pipe)[0].utterance == "hi"


@posix
def test_pipes_in_a_store_hide_nothing(memory, store):
    scene = memory.keep("ada", picture(), utterance="my red kite", at=START)
    hits = memory.recall("ada", "my red kite")
    scene.image_path.unlink()
    os.mkfifo(scene.image_path)
    os.mkfifo(store / "ada/memorable_scenes/metadata/pipe_metadata.json")
    assert [listed.id for listed in memory.scenes("ada")] == [scene.id]
    assert [part["type"] for part in as_messages(hits)[0]["content"]] == ["text"]


class Telltale:
    def __init__(self, path):
        self.path = path

    def __reduce__(self):
        return Path.touch, (self.path,)


def test_a_vector_is_never_unpickled(open_memory, store, tmp_path):
    open_memory().keep("ada", picture(), utterance="my red kite", at=START)
    (path,) = store.rglob("*_embedding.npy")
    np.save(path, np.array([Telltale(sign := tmp_path / "unpickled")]), allow_pickle=True)
    assert open_memory().recall("ada", "my red kite") and not sign.exists()
    np.load(path, allow_pickle=True)
    assert sign.exists(), "or this test could not fail"


def test_vector_sizes():
    assert as_vector(vector_bytes(np.ones(8192))).shape == (8192,)
    assert as_vector(vector_bytes(np.ones(limits.VECTOR_BYTES // 4, np.float32))) is None
    for kind in ("<f4", "|S0"):
        header = {"descr": kind, "fortran_order": False, "shape": (10**9,)}
        np.lib.format.write_array_header_1_0(file := io.BytesIO(), header)
        assert as_vector(file.getvalue()) is None


@pytest.mark.parametrize(
    ("fields", "message"),
    [
        ({"intensity": 10**400}, "intensity is inf"),
        ({"at": "2025-04-03T14:30:00+24:00"}, "no time"),
        ({"source": "x" * 1001}, "the limit is 1,000"),
    ],
)
def test_affect_at_the_extremes(fields, message):
    with pytest.raises(InputError, match=message):
        affect_from_json({"label": "joy", "intensity": 1} | fields, START, UTC)


def test_an_open_period_reaches_any_time():
    now = datetime(9998, 6, 1, tzinfo=UTC)
    period = understand("the kite since yesterday", now).period
    assert period.start < now < period.end
