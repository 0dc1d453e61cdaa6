"""Making a video file and an affect file of a visit."""

import csv
from collections.abc import Iterator
from importlib.util import find_spec
from pathlib import Path

import numpy as np
from PIL import Image, ImageOps

from flashbulb.demo.story import Visit
from flashbulb.errors import FlashbulbError, install_hint
from flashbulb.pictures import read_picture

PHOTOS = {
    "astronaut": ("skimage", "data/astronaut.png"),
    "coffee": ("skimage", "data/coffee.png"),
    "cat": ("skimage", "data/chelsea.png"),
    "rocket": ("skimage", "data/rocket.jpg"),
    "motorcycle": ("skimage", "data/motorcycle_left.png"),
    "admiral": ("matplotlib", "mpl-data/sample_data/grace_hopper.jpg"),
}

_PORTRAIT, _THING = (220, 480), (640, 480)
_SIZE = _PORTRAIT[0] + _THING[0], _THING[1]
_WALL = 205, 200, 190
_FPS = 10
_TURN = 3  # seconds


def photo_path(name: str) -> Path:
    package, file = PHOTOS[name]
    spec = find_spec(package)  # only its files are needed, so it is not imported
    path = Path(spec.origin).parent / file if spec and spec.origin else None
    if path is None or not path.is_file():
        raise FlashbulbError(f"The demo's photos are missing. To get them, {install_hint('demo')}.")
    return path


def record(visit: Visit, folder: Path) -> tuple[Path, Path]:
    """The video and its affect file."""
    import av

    video, affect = folder / f"{visit.person}.mp4", folder / f"{visit.person}.csv"
    with av.open(video, "w") as container:
        stream = container.add_stream("mpeg4", rate=_FPS)  # every FFmpeg build has this encoder
        stream.codec_context.width, stream.codec_context.height = _SIZE
        stream.codec_context.bit_rate = 4_000_000
        for picture in _pictures(visit):
            container.mux(stream.encode(av.VideoFrame.from_ndarray(np.asarray(picture))))
        container.mux(stream.encode())
    with affect.open("w", newline="", encoding="utf-8") as file:
        table = csv.writer(file)
        table.writerow(["at", "label", "intensity", "utterance"])
        for number, turn in enumerate(visit.turns, start=1):
            table.writerow([number * _TURN + 2, turn.label, turn.intensity, turn.says])
    return video, affect


def garage() -> Iterator[tuple[float, Image.Image]]:
    """Each frame with its second. A cup is put down, and stays."""
    room = Image.fromarray(read_picture(photo_path("motorcycle")))
    cup = Image.fromarray(read_picture(photo_path("coffee"))).crop((150, 0, 440, 320))
    for index in range(16):
        if index == 4:
            room = room.copy()
            room.paste(cup.resize((90, 100)), (30, 380))
        yield index / 2, room


def _pictures(visit: Visit) -> Iterator[Image.Image]:
    """The visitor comes out of the dark, and then holds things up beside their face."""
    visitor = Image.new("RGB", _SIZE, _WALL)
    # Mirrored, so that it is not the very picture that was enrolled.
    visitor.paste(ImageOps.mirror(_view(visit.person, _PORTRAIT)))
    black = Image.new("RGB", _SIZE)
    yield from (black if index < _FPS / 2 else visitor for index in range(_TURN * _FPS))
    for turn in visit.turns:
        thing = _view(turn.shows, _THING) if turn.shows else None
        for index in range(_TURN * _FPS):
            picture = visitor.copy()
            if thing:
                picture.paste(thing, (_PORTRAIT[0], _SIZE[1] * max(0, 5 - index) // 5))
            yield picture


def _view(name: str, size: tuple[int, int]) -> Image.Image:
    return ImageOps.fit(
        Image.fromarray(read_picture(photo_path(name))), size, centering=(0.48, 0.1)
    )
