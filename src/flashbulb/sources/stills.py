"""A folder of pictures, or a single one, as a recording."""

import logging
import re
from collections.abc import Iterator
from contextlib import suppress
from datetime import datetime, tzinfo
from pathlib import Path

from PIL.ExifTags import IFD, Base

from flashbulb.errors import InputError
from flashbulb.pictures import open_picture, read_picture
from flashbulb.reading import unreadable
from flashbulb.records import Pixels
from flashbulb.sources.dates import believed, is_believable
from flashbulb.times import parse_time, seconds_between

log = logging.getLogger(__name__)

SUFFIXES = {
    *(".jpg", ".jpeg", ".jfif", ".png", ".webp", ".avif", ".heic", ".heif"),
    *(".gif", ".tif", ".tiff", ".bmp", ".ppm", ".pgm", ".jp2"),
}


class Stills:
    """On the camera's own times if every picture has one, else in name order at `fps`."""

    still = None

    def __init__(self, path: Path, *, max_side: int, zone: tzinfo, fps: float | None) -> None:
        self._path = path
        self._max_side = max_side
        try:
            files = pictures_in(path) if path.is_dir() else [path]
            files[0].stat()
        except OSError as error:
            raise unreadable(path, error) from error
        times = None if fps else _capture_times(files, zone)
        first = min(times.values()) if times else None
        self.dated = believed(first, "the time of its first picture")
        if times and first:
            offsets = [seconds_between(first, times.get(file, first)) for file in files]
            log.info("Playing %d pictures at the times when they were taken.", len(files))
        else:
            offsets = [index / (fps or 1) for index in range(len(files))]
            log.info("Playing %d pictures in name order, %g a second.", len(files), fps or 1)
        self._schedule = sorted(zip(offsets, files, strict=True), key=lambda entry: entry[0])
        self.duration = self._schedule[-1][0]
        self.first = files[0]

    def frames(self) -> Iterator[tuple[float, Pixels]]:
        skipped = 0
        for offset, file in self._schedule:
            try:
                image = read_picture(file, self._max_side)
            except InputError as error:
                if len(self._schedule) == 1:
                    raise
                skipped += 1
                log.warning("Skipped: %s", error)
            else:
                yield offset, image
        if skipped == len(self._schedule):
            raise InputError(f"No picture in {self._path} can be read. See the warnings above.")


def is_still(path: Path) -> bool:
    """A GIF given by itself is played as the video that it usually is."""
    return path.suffix.casefold() in SUFFIXES - {".gif"}


def pictures_in(folder: Path) -> list[Path]:
    files = [
        file
        for file in folder.iterdir()
        if file.suffix.casefold() in SUFFIXES and not file.name.startswith(".") and file.is_file()
    ]
    if not files:
        raise InputError(f"{folder} holds no pictures. Name the folder that they are directly in.")
    return sorted(files, key=lambda file: (_natural(file.name), file.name))


def _natural(name: str) -> list[str | int]:
    """So that frame9 comes before frame10."""
    parts = re.split(r"(\d+)", name.casefold())
    return [int(part) if index % 2 else part for index, part in enumerate(parts)]


def _capture_times(files: list[Path], zone: tzinfo) -> dict[Path, datetime] | None:
    """None if a picture has no time. One that cannot be opened is skipped later, so has no say."""
    times = {}
    for file in files:
        tags = None
        with suppress(Exception), open_picture(file, file.name) as picture:
            tags = picture.getexif().get_ifd(IFD.Exif)
        if tags is None:
            continue
        parts = Base.DateTimeOriginal, Base.SubsecTimeOriginal, Base.OffsetTimeOriginal
        taken, fraction, offset = (str(tags.get(part, "")).strip("\0 :") for part in parts)
        try:
            times[file] = parse_time(f"{taken.replace(':', '-', 2)}.{fraction or 0}{offset}", zone)
        except InputError:
            return None
    # Those of a clock that was never set still tell the pace, unless others are of a right one.
    return times if len({*map(is_believable, times.values())}) == 1 else None
