"""Pictures, times and recordings for the tests."""

import os
import subprocess
import sys
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from fractions import Fraction
from pathlib import Path

import av
import numpy as np
import pytest
from safetensors.numpy import load

from flashbulb import Config
from flashbulb.pictures import read_picture
from flashbulb.recall.index.keys import key_of
from flashbulb.sources.session import Files, Session
from flashbulb.sources.speakers import Speakers

ROOT = Path(__file__).parent.parent
DATA = Path(os.environ["FLASHBULB_DATA"]) if os.environ.get("FLASHBULB_DATA") else None
START = datetime(2025, 4, 3, 12, 30, tzinfo=UTC)
COLOURS = ("red", "green", "blue")
BLACK = np.zeros((96, 128, 3), np.uint8)


def absent(what):
    """Skip for want of a program or model. CI installs them all, so there it is a failure."""
    if os.environ.get("FLASHBULB_NO_SKIPS"):
        pytest.fail(f"needs {what}")
    pytest.skip(f"needs {what}")


def settings(**rules):
    return Config(timezone="Europe/Zurich", selective_memory=rules)


def configured(**sections):
    return Config(timezone="Europe/Zurich", **sections)


def at(seconds):
    return START + timedelta(seconds=seconds)


def seconds(time):
    return round((time - START).total_seconds(), 3)


def picture(colour="red", seed=0, size=(128, 96)):
    """A sharp pattern of blocks, in which one channel is the strongest."""
    width, height = size
    blocks = np.random.default_rng(seed).integers(0, 120, (height // 8, width // 8, 3), np.uint8)
    blocks[:, :, COLOURS.index(colour)] += 130
    return blocks.repeat(8, axis=0).repeat(8, axis=1)


def colour_of(image):
    return COLOURS[read_picture(image).mean(axis=(0, 1)).argmax()]


def difference(one, other):
    assert one.shape == other.shape
    return np.abs(one.astype(float) - other).mean()


def meet(memory, person="ada"):
    """Give the person an old scene, so that no first meeting gets in a test's way."""
    memory.keep(person, picture("green", seed=99), at=at(-86400))
    return memory


def moments(memory, person="ada"):
    """The scenes that came after `meet`."""
    return [scene for scene in memory.scenes(person) if scene.at > at(-86400)]


def show(memory, first, last, colour="red", person="ada", step=0.5, **options):
    """Frames from second `first` to `last`, both included. Gives the decisions that they led to."""
    times = [first + index * step for index in range(round((last - first) / step) + 1)]
    sightings = [memory.see(picture(colour), person=person, at=at(t), **options) for t in times]
    return [decision for sighting in sightings for decision in sighting.decisions]


def write_video(path, frames, codec="mpeg4", rotation=0, tags=None, options=None):
    """`frames` are pairs of seconds and picture."""
    with av.open(path, "w", options=options or {}) as container:
        container.metadata.update(tags or {})
        stream = container.add_stream(codec, rate=10)
        stream.codec_context.height, stream.codec_context.width = frames[0][1].shape[:2]
        stream.codec_context.bit_rate = 2_000_000
        if rotation:
            stream.set_display_rotation(rotation)
        for offset, image in frames:
            frame = av.VideoFrame.from_ndarray(np.ascontiguousarray(image))
            frame.pts, frame.time_base = round(offset * 10), Fraction(1, 10)
            container.mux(stream.encode(frame))
        container.mux(stream.encode())
    return path


def three_colours(path, **options):
    """Two seconds each of red, green and blue."""
    frames = [(index / 10, picture(COLOURS[index // 20], index)) for index in range(60)]
    return write_video(path, frames, **options)


def turns_in(*, transcript=None, affect=None, start=START, zone="UTC", **speakers):
    """As `watch` reads them, with no recording."""
    named = [[Path(file)] if file else [] for file in (transcript, affect)]
    files = Files(None, *named, Speakers(**speakers))
    return Session(files, Config(timezone=zone)).turns(start)


def affects_in(path, start=START, zone="UTC"):
    return [turn.affect for turn in turns_in(affect=path, start=start, zone=zone)]


def link(path, target):
    with suppress(OSError):
        path.symlink_to(target, target.is_dir())
    if not path.is_symlink():
        absent("the right to make symbolic links (on Windows, Developer Mode)")


def files_of(folder):
    return {
        p.relative_to(folder).as_posix(): p.read_bytes() for p in folder.rglob("*") if p.is_file()
    }


def traces(folder, *needles):
    """The files whose name or bytes hold any of these texts or bytes."""
    needles = [n if isinstance(n, bytes) else n.encode() for n in needles]
    files = files_of(folder).items()
    return sorted(name for name, data in files if any(n in name.encode() + data for n in needles))


def saved_index(store, person="ada"):
    """The arrays of each of their blobs of vectors."""
    blobs = sorted((store / person / ".flashbulb/index").glob("*.*-*.*"))
    return [load(blob.read_bytes()[:-4]) for blob in blobs if ".table-" not in blob.name]


def index_key(words):
    return key_of(words).to_bytes(8, "little")


def python(*arguments, **environment):
    command = [sys.executable, *map(str, arguments)]
    environment = os.environ | {name: str(value) for name, value in environment.items()}
    return subprocess.run(command, capture_output=True, text=True, env=environment, timeout=300)


def flashbulb(*arguments, **environment):
    """The real command, in a process of its own."""
    return python("-m", "flashbulb", *arguments, **environment)
