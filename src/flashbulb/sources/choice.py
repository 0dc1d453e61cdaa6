"""Choosing the reader for a recording."""

import re
from datetime import tzinfo
from pathlib import Path

from flashbulb.errors import InputError
from flashbulb.reading import unreadable
from flashbulb.sources.bags import Bag, is_bag
from flashbulb.sources.base import Recording
from flashbulb.sources.stills import Stills, is_still
from flashbulb.sources.video import VideoFile


def open_recording(
    source: str, *, max_side: int, zone: tzinfo, fps: float | None = None, topic: str | None = None
) -> Recording:
    path = Path(source).expanduser()
    if not source or "://" in source or (re.search(":.*@", source) and not path.exists()):
        # Not repeated in the message, because an address may hold a password.
        raise InputError("That is no source. Name a file, a folder, a camera's number or a URL.")
    try:
        bag = is_bag(path)
    except OSError as error:
        raise unreadable(path, error) from error
    if topic and not bag:
        raise InputError(f"{path} is no ROS bag. Leave out --topic.")
    if not bag and (path.is_dir() or is_still(path)):
        return Stills(path, max_side=max_side, zone=zone, fps=fps)
    if fps is not None:
        raise InputError("A video is played on its own timestamps. Leave out --fps.")
    return Bag(path, max_side=max_side, topic=topic) if bag else VideoFile(path, max_side=max_side)
