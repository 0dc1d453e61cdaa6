"""All that is held of one place between two calls. Whoever touches it holds its `lock`."""

import threading
from collections.abc import Callable
from dataclasses import dataclass, field
from datetime import datetime
from typing import Literal

from flashbulb.capture.attendance import Attendance
from flashbulb.capture.conversation import RecentTurns
from flashbulb.capture.frames import RecentFrames
from flashbulb.capture.hearing.flow import Flow
from flashbulb.capture.hearing.mouths import Mouths
from flashbulb.capture.moment import Moment, Picture
from flashbulb.capture.presence import Presence
from flashbulb.capture.still_view import StillView
from flashbulb.capture.visits import OpenVisits
from flashbulb.config import Config
from flashbulb.people.tracking import Tracker
from flashbulb.privacy.extent import Spans
from flashbulb.records import Sighting, Vector
from flashbulb.times import seconds_between

JITTER = 1.0
"""Seconds by which frames from several threads may be out of order. More is a clock step."""

_MOST_WAITING = 256
_FOLLOWS_ON, _WITH_IT = (
    1.5,
    2.0,
)  # seconds: between frames, and from a photo to its words
_ANOTHER_VIEW = 25  # of 255: the mean difference between two outlines

Need = Literal["face", "frame", "check", "picture"]


@dataclass(eq=False)
class Waiting:
    """A turn that waits: for a face to be recognised, a frame of its person, or Nadine's timer.

    One that needs a `picture` is stored already, as `scene_id`, and holds no words here.
    """

    moment: Moment
    need: Need
    disclosure: float | None = None
    """As it was when the turn was found worth keeping."""
    scene_id: str | None = None
    anyones: bool = False
    """Whether the check of whoever is in view takes it. Its words stay those of its person."""


@dataclass(frozen=True)
class Clearance:
    """What was last read of whether a person may be stored."""

    bar: str | None = None
    logs: bool = False
    condition: str | None = None
    mark: str = ""
    barred_at: datetime | None = None
    silenced_at: datetime | None = None
    """As `barred_at`, but for memory off, under which their turns are still logged."""
    erased: Spans = field(default_factory=Spans)
    erased_at: datetime | None = None
    """What was erased while they were watched, and when that was noticed."""


@dataclass(eq=False)
class Camera:
    tracker: Tracker
    presence: Presence
    mouths: Mouths
    lock: threading.RLock = field(default_factory=threading.RLock)
    """Keeps its frames in order. No other source waits for it, so models may run under it."""
    now: datetime | None = None
    current: dict[str, Picture] = field(default_factory=dict)
    """The frame that came last, for each person in it."""
    reviewed: datetime | None = None
    """The last frame for which those in view were looked up in the store."""
    offered: datetime | None = None
    """The last frame that was weighed for holding."""
    measured: Moment | None = None
    """The last frame whose novelty was measured."""
    still: bool = False
    """Whether its last frame was a photo."""
    outlines: list[Vector] = field(default_factory=list)
    """Of its last few photos."""
    new_photo: datetime | None = None
    """The time of its last frame, if that was a photo unlike those."""
    greeted: bool = False
    """Whether the active person's first meeting has been seen to."""
    view: StillView | None = None
    """The room as it was, to tell what is put down. It may show anyone who has been there."""


class Timeline:
    def __init__(
        self, config: Config, place: str, tracker: Callable[[], Tracker], turns: RecentTurns
    ) -> None:
        self._rules = config.selective_memory
        self._tracker = tracker
        self._timers: dict[tuple[str, str], datetime] = {}
        self.lock = threading.RLock()
        self.cameras: dict[str, Camera] = {}
        self.frames = RecentFrames(self._rules, int(config.limits.frame_buffer_mb * 1e6))
        self.waiting: list[Waiting] = []
        self.turns = turns
        self.turn_at: datetime | None = None
        """The time of the turn that came in last."""
        self._flows: dict[tuple[str | None, str], Flow] = {}
        self.visits = OpenVisits(place, self._rules.absence)
        self.attendance = Attendance(self._rules.absence)
        self.clearances: dict[str, Clearance] = {}
        self.hushed_at: datetime | None = None
        """The last frame of a pause, or whose nearest face was of someone who has withdrawn."""
        self.paused_at: datetime | None = None
        self.unseen_until: dict[str, datetime] = {}
        """For those who have just spoken off the record."""
        self.ended = False

    @property
    def now(self) -> datetime | None:
        """The time of the newest frame."""
        return max(filter(None, (camera.now for camera in self.cameras.values())), default=None)

    @property
    def active(self) -> list[str]:
        return [c.presence.active for c in self.cameras.values() if c.presence.active]

    def camera(self, source: str) -> Camera:
        with self.lock:
            if source not in self.cameras:
                mouths = Mouths(self._rules.frame_history)
                self.cameras[source] = Camera(self._tracker(), Presence(self._rules), mouths)
            return self.cameras[source]

    def flow(self, person: str | None, source: str) -> Flow:
        with self.lock:
            flow = self._flows.pop((person, source), Flow())
            self._flows[person, source] = flow
            if len(self._flows) > _MOST_WAITING:
                del self._flows[next(iter(self._flows))]
            return flow

    def add(self, picture: Picture, shown: Sighting, *, hold: bool) -> None:
        camera = self.cameras[picture.source]
        alone = (
            camera.still or not camera.now or seconds_between(camera.now, picture.at) > _FOLLOWS_ON
        )
        camera.new_photo = None
        if hold and alone and self._rules.keep_talk:
            own = picture.quality.outline
            others = [one for one in camera.outlines if abs(one - own).mean() > _ANOTHER_VIEW]
            camera.new_photo = picture.at if len(others) == len(camera.outlines) else None
            camera.outlines = [*others[-3:], own]
        camera.now = max(picture.at, camera.now or picture.at)
        camera.current = dict.fromkeys(shown.people, picture)
        self.frames.expire(camera.now)
        for person in shown.people if hold else ():
            self.frames.add(person, picture)

    def has_new_photo(self, turn: Moment) -> bool:
        """Whether one of its person came with it."""
        own = (c.new_photo for c in self.cameras.values() if turn.person in c.current)
        return any(at and abs(seconds_between(at, turn.at)) <= _WITH_IT for at in own)

    def around(self, at: datetime) -> list[str | None]:
        """Whoever was active then, and then anyone else seen close to it. None is unknown."""
        seen = (who for camera in self.cameras.values() for who in camera.presence.around(at))
        return list(dict.fromkeys(seen))

    def current(self, person: str) -> Picture | None:
        return next((c.current[person] for c in self.cameras.values() if person in c.current), None)

    def age(self, moment: Moment) -> float:
        return seconds_between(moment.at, now) if (now := self.now) else 0.0

    def expired(self, moment: Moment) -> bool:
        lifetime = self._rules.affect_lifetime
        return lifetime is not None and self.age(moment) > lifetime

    def waiting_for(self, need: Need) -> list[Waiting]:
        return [waiting for waiting in self.waiting if waiting.need == need]

    def wait(self, waiting: Waiting) -> bool:
        """False if there is no room, or nothing more will come."""
        if waiting.need == "picture":  # with no camera, no frame ever ends these
            lifetime, at = self._rules.affect_lifetime or self._rules.absence, waiting.moment.at
            old = self.waiting_for("picture")
            old = [w for w in old if abs(seconds_between(w.moment.at, at)) > 2 * lifetime]
            self.waiting = [w for w in self.waiting if w not in old]
        if self.ended or len(self.waiting_for(waiting.need)) >= _MOST_WAITING:
            return False
        self.waiting.append(waiting)
        return True

    def due(self, timer: str, person: str, at: datetime, every: float) -> bool:
        last = self._timers.get((timer, person))
        return last is None or seconds_between(last, at) >= every

    def restart(self, timer: str, person: str, at: datetime) -> None:
        self._timers[timer, person] = at

    def look_away(self, person: str, until: datetime) -> None:
        """They speak off the record: no picture of now is to be stored."""
        self.unseen_until[person] = until
        self.forget_views()
        self.frames.drop(person)
        theirs = (w for w in self.waiting if w.anyones or w.moment.person == person)
        void = [waiting for waiting in theirs if waiting.need in ("check", "picture")]
        self.waiting = [waiting for waiting in self.waiting if waiting not in void]

    def forget_views(self) -> None:
        """No change that has happened up to now will be noticed."""
        self.attendance = Attendance(self._rules.absence)
        for camera in self.cameras.values():
            camera.view = None

    def people(self) -> list[str]:
        """Those of whom something is held that could be stored without being cleared again."""
        held: set[str | None] = {*self.frames.people(), *self.visits.open}
        held |= {*self.attendance.people()}
        held |= {waiting.moment.person for waiting in self.waiting if waiting.need != "picture"}
        for camera in self.cameras.values():
            held |= {*camera.current, camera.measured.person if camera.measured else None}
        return sorted(filter(None, held))

    def drop(self, person: str) -> list[Moment]:
        """Let go of all that is or may be theirs. Gives the turns whose decision was pending."""
        active = person in self.active
        theirs = [
            waiting
            for waiting in self.waiting
            if waiting.moment.person == person
            or (active and (waiting.anyones or waiting.moment.person is None))
        ]
        self.waiting = [waiting for waiting in self.waiting if waiting not in theirs]
        self.frames.drop(person)
        self.turns.drop(person)
        self.visits.drop(person)
        for flow in self._flows.values():
            flow.pieces = [piece for piece in flow.pieces if piece.person != person]
        self.forget_views()
        for camera in self.cameras.values():
            camera.current = {} if person in camera.current else camera.current
            camera.measured, camera.outlines = None, []
            camera.greeted &= person != camera.presence.active
        return [waiting.moment for waiting in theirs if waiting.need in ("face", "frame")]
