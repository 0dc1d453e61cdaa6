"""Which timeline a source belongs to."""

import threading
from collections.abc import Callable

from flashbulb.capture.timeline import JITTER, Timeline
from flashbulb.config import Config
from flashbulb.people.tracking import Tracker
from flashbulb.records import Frame
from flashbulb.times import seconds_between

_MOST = 32


class Places:
    def __init__(self, config: Config, tracker: Callable[[], Tracker]) -> None:
        self._config = config
        self._tracker = tracker
        self._timelines: dict[str, Timeline] = {}
        self._lock = threading.Lock()

    def new(self) -> Timeline:
        return Timeline(self._config, self._tracker)

    def of(self, source: str) -> Timeline:
        with self._lock:
            # Moved to the end, so that the first is the one that has been silent for longest.
            timeline = self._timelines.pop(source, None) or self.new()
            self._timelines[source] = timeline
            return timeline

    def find(self, source: str) -> Timeline | None:
        with self._lock:
            return self._timelines.get(source)

    def all(self) -> list[Timeline]:
        with self._lock:
            return list(self._timelines.values())

    def take_all(self) -> list[Timeline]:
        with self._lock:
            return [self._timelines.pop(name) for name in list(self._timelines)]

    def take_stale(self, frame: Frame | None = None) -> list[Timeline]:
        """Those that are too many, and that of a camera whose clock has stepped back."""
        with self._lock:
            names = list(self._timelines)[:-_MOST]
            if frame and (timeline := self._timelines.get(frame.source)):
                camera = timeline.cameras.get(frame.source)
                if camera and camera.now and seconds_between(frame.at, camera.now) > JITTER:
                    names.append(frame.source)
            return [self._timelines.pop(name) for name in dict.fromkeys(names)]
