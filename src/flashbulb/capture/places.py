"""Which timeline a source belongs to."""

import threading
from collections.abc import Callable

from flashbulb.capture.conversation import RecentTurns
from flashbulb.capture.hearing.own_voice import OwnVoice
from flashbulb.capture.timeline import JITTER, Timeline
from flashbulb.config import Config
from flashbulb.people.tracking import Tracker
from flashbulb.records import BROWSER, Frame
from flashbulb.times import seconds_between

_MOST = 32
_DEAD = 3600.0  # seconds without a frame, after which a camera has no room


class Places:
    def __init__(self, config: Config, tracker: Callable[[], Tracker]) -> None:
        self._config = config
        self._tracker = tracker
        self._named = {source: place for place, own in config.places.items() for source in own}
        self.turns = RecentTurns()
        self.own_voice = OwnVoice()
        self._timelines: dict[str, Timeline] = {}
        self._lock = threading.Lock()

    def new(self, place: str) -> Timeline:
        return Timeline(self._config, self._config.place_of(place), self._tracker, self.turns)

    def of(self, source: str, *, camera: bool = False) -> Timeline:
        with self._lock:
            place = self._named.get(source, source) if camera else self._place(source)
            # Moved to the end, so that the first is the one that has been silent for longest.
            timeline = self._timelines.pop(place, None)
            return self._timelines.setdefault(place, timeline or self.new(place))

    def find(self, source: str) -> Timeline | None:
        with self._lock:
            return self._timelines.get(self._place(source))

    def all(self) -> list[Timeline]:
        with self._lock:
            return list(self._timelines.values())

    def take(self, source: str) -> list[Timeline]:
        """Its own, unless other cameras share that."""
        with self._lock:
            timeline = self._timelines.get(place := self._named.get(source, source))
            alone = timeline and timeline.cameras.keys() <= {source}
            return [self._timelines.pop(place)] if alone else []

    def take_all(self) -> list[Timeline]:
        with self._lock:
            return [self._timelines.pop(name) for name in list(self._timelines)]

    def take_stale(self, frame: Frame | None = None) -> list[Timeline]:
        """Those that are too many, and that of a camera whose clock has stepped back."""
        with self._lock:
            # Those with no camera go first, so that many senders of words push none out.
            names = sorted(self._timelines, key=lambda name: bool(self._timelines[name].cameras))
            names = names[:-_MOST]
            place = self._named.get(frame.source, frame.source) if frame else None
            if frame and place in self._timelines:
                camera = self._timelines[place].cameras.get(frame.source)
                if camera and camera.now and seconds_between(frame.at, camera.now) > JITTER:
                    names.append(place)
            return [self._timelines.pop(name) for name in dict.fromkeys(names)]

    def _place(self, source: str) -> str:
        """With no setting, a source that shows nothing shares the room of the only camera."""
        shared = ((name, t) for name, t in self._timelines.items() if not _is_apart(name))
        watched = {name: [*t.cameras.values()] for name, t in shared if t.cameras}
        if self._named or source in watched or _is_apart(source):
            return self._named.get(source, source)
        # A photo that is sent in beside a running camera makes no second room.
        times = {name: own[0].now for name, own in watched.items() if own[0].now}
        newest = max(times.values(), default=None)
        alive = [
            name for name, at in times.items() if newest and seconds_between(at, newest) < _DEAD
        ]
        rooms = [name for name in alive if not watched[name][0].still] or alive
        return rooms[0] if len(rooms) == 1 else source


def _is_apart(source: str) -> bool:
    return source.startswith(f"{BROWSER}:")
