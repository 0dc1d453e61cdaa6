"""ROS 1 and ROS 2 bags, through `rosbags`: one topic of pictures, and the topics of text."""

import logging
import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from flashbulb.errors import InputError, install_hint
from flashbulb.records import Pixels
from flashbulb.sources.cues import Cue, listed
from flashbulb.sources.dates import believed
from flashbulb.sources.ros_images import pixels_of
from flashbulb.text import first_line, tidy

log = logging.getLogger(__name__)

_SUFFIXES = {".bag", ".mcap", ".db3"}
_PICTURES = {"sensor_msgs/msg/Image", "sensor_msgs/msg/CompressedImage"}
_TEXT = "std_msgs/msg/String"


def is_bag(path: Path) -> bool:
    if not path.is_dir():
        return path.suffix in _SUFFIXES
    return any(file.suffix in {".mcap", ".db3", ".zstd"} for file in path.iterdir())


class Bag:
    """Its times are those at which the messages were recorded, as `ros2 bag play` takes them."""

    still = False

    def __init__(self, path: Path, *, max_side: int, topic: str | None = None) -> None:
        self._path, self._max_side = path, max_side
        with self._open() as bag:
            used = [one for one in bag.connections if one.msgcount]
            cameras = sorted({one.topic for one in used if one.msgtype in _PICTURES})
            self.text_topics = sorted({one.topic for one in used if one.msgtype == _TEXT})
            if not (cameras or self.text_topics):
                raise InputError(f"{path} has no topic of pictures or text. Name another bag.")
            self._first, self.duration = bag.start_time, bag.duration / 1e9
        began = datetime.fromtimestamp(self._first / 1e9, UTC)
        self.dated = believed(began, "its first message")
        self.camera = _chosen(path, cameras, topic)

    def frames(self) -> Iterator[tuple[float, Pixels]]:
        shown, faults = 0, []
        for offset, _, message in self._messages([self.camera] if self.camera else []):
            try:
                pixels = pixels_of(message, self._max_side)
            except InputError as error:
                faults.append(str(error))
                continue
            shown += 1
            yield offset, pixels
        if faults and not shown:
            raise InputError(f"{self._path}, {self.camera}: {faults[0]}")
        if faults:
            log.warning("%s: %d damaged frames were skipped.", self._path, len(faults))

    def cues(self, topics: Sequence[str]) -> list[Cue]:
        """Each topic is a speaker."""
        return [
            Cue(row, offset, words=tidy(message.data, "utterance"), speaker=topic)
            for row, (offset, topic, message) in enumerate(self._messages(topics), 1)
        ]

    def _messages(self, topics: Sequence[str]) -> Iterator[tuple[float, str, Any]]:
        with self._open() as bag:
            if wanted := [one for one in bag.connections if one.topic in topics]:
                for one, stamp, data in bag.messages(wanted):
                    offset = round((stamp - self._first) / 1e9, 6)
                    yield offset, one.topic, bag.deserialize(data, one.msgtype)

    @contextmanager
    def _open(self) -> Iterator[Any]:
        try:
            from rosbags.highlevel import AnyReader
            from rosbags.typesys import Stores, get_typestore
        except ImportError:
            raise InputError(
                f"{self._path} is a bag. To read it, {install_hint('bags')}."
            ) from None
        try:
            # Bags from before ROS 2 Iron hold no definitions, and these three never changed.
            with AnyReader([self._path], default_typestore=get_typestore(Stores.LATEST)) as bag:
                yield bag
        except InputError:
            raise
        except Exception as error:  # each kind of storage has errors of its own
            raise InputError(
                f"{self._path} cannot be read as a bag ({first_line(error)}). Copy it again, "
                "or mend it with `rosbag reindex` or `ros2 bag reindex`."
            ) from error


def _chosen(path: Path, cameras: list[str], topic: str | None) -> str | None:
    if topic:
        own = [one for one in cameras if one.lstrip("/") == topic.lstrip("/")]
        if not own:
            raise InputError(
                f"{path} has no pictures on {topic}. It has: {listed(cameras) or 'none'}."
            )
        return own[0]
    colour = [one for one in cameras if not re.search("(?i)depth|infra", one)] or cameras
    if len({one.removesuffix("/compressed") for one in colour}) > 1:
        raise InputError(f"{path} has several cameras: {listed(colour)}. Name one with --topic.")
    return next(iter(colour), None)
