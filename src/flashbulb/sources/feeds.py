"""Where live frames come from: a webcam, a network stream, or a file played as a camera."""

import re
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from functools import partial
from pathlib import Path

from flashbulb.config import Config
from flashbulb.errors import InputError
from flashbulb.pictures import read_picture
from flashbulb.records import Pixels
from flashbulb.sources import sound
from flashbulb.sources.base import Recording
from flashbulb.sources.choice import open_recording
from flashbulb.sources.decoding import Grab, turned
from flashbulb.sources.streams import OnSound, Stream, Track
from flashbulb.sources.video import VideoFile

_SETTLING = 5  # frames that a webcam takes to find its exposure


@dataclass(frozen=True)
class Feed:
    name: str
    """Fit for a log: it holds no password."""
    connect: Callable[[], Iterator[Grab]]
    """Frames as they come. A failure raises `InputError`: only a file simply ends."""
    finite: bool = False


def is_live(source: str) -> bool:
    if re.fullmatch(r"\d+|/dev/.+", source):  # a recording may be named 0, or lie in /dev/shm
        return not (Path(source).is_file() or Path(source).is_dir())
    return bool(re.match(r"\w{2,}://", source))


def is_webcam(source: str) -> bool:
    return is_live(source) and "://" not in source


def open_feed(
    source: str,
    config: Config,
    *,
    loop: bool = False,
    fps: float | None = None,
    on_sound: OnSound | None = None,
    warn_of_sound: bool = False,
) -> Feed:
    """`on_sound` is given the sound of a file or a stream, as it comes."""
    max_side = config.limits.image_side
    if not is_live(source):
        recording = open_recording(source, max_side=max_side, zone=UTC, fps=fps)
        track = (sound.SoundFile(source), on_sound) if on_sound else None
        name, connect = source, partial(_paced, recording, loop, track)
    elif is_webcam(source):
        name, connect = f"Camera {source}", partial(_webcam, source, max_side)
    else:
        own = Track(on_sound, warns=bool(on_sound or warn_of_sound))
        stream = Stream(source, config, own, loop=loop)
        name, connect = stream.name, partial(stream.frames)

    def upright(grab: Grab) -> Pixels:
        return turned(grab(), config.camera.rotate)

    finite = not (loop or is_live(source))
    return Feed(name, lambda: (partial(upright, grab) for grab in connect()), finite)


def _webcam(source: str, max_side: int) -> Iterator[Grab]:
    import cv2

    # Silent, as our error says it. OpenCV 4.11 has the call at its top level.
    getattr(cv2.utils, "logging", cv2).setLogLevel(0)
    camera = cv2.VideoCapture(int(source) if source.isdecimal() else source)
    try:
        for _ in range(_SETTLING):
            camera.grab()
        while (read := camera.read())[0]:
            yield partial(read_picture, read[1], max_side, bgr=True)
    finally:
        camera.release()
    raise InputError(
        f"Camera {source} gives no picture. Check its number and its permissions, "
        "and that no other program has it open."
    )


def _grabs(recording: Recording) -> Iterator[tuple[float, Grab]]:
    if isinstance(recording, VideoFile):
        return recording.grabs()
    return ((offset, pixels.view) for offset, pixels in recording.frames())


def _paced(
    recording: Recording, loop: bool, track: tuple[sound.SoundFile, OnSound] | None
) -> Iterator[Grab]:
    while True:
        began, start = time.monotonic(), datetime.now(UTC)
        offset = step = 0.0
        for at, item in sound.interleaved(_grabs(recording), track and track[0]):
            time.sleep(max(0.0, began + at - time.monotonic()))
            if not isinstance(item, sound.Piece):
                yield item
                offset, step = at, at - offset
            elif track:
                track[1](item.samples, start + timedelta(seconds=item.offset))
        if not loop:
            return
        time.sleep(step or 0.2)
