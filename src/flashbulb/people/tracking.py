"""Following one source's faces, so that detection and recognition run only now and then."""

import math
from datetime import datetime

import numpy as np

from flashbulb.config import Config
from flashbulb.people.faces import BYSTANDING, LIKE_SIZE
from flashbulb.people.gallery import Gallery
from flashbulb.people.strangers import Strangers
from flashbulb.people.track import Track
from flashbulb.records import Detection, Frame, Pixels, Sighting
from flashbulb.resizing import shrink
from flashbulb.times import seconds_between

# In seconds, each a hair short, since frame times are rounded.
_SEARCH_EVERY = 0.195
_SEARCH_SETTLED_EVERY = 0.495  # while one face is followed with no doubt, and there is no other
_SEARCH_EMPTY_EVERY = 1.995  # while there is no face, and nothing has stirred since the last search
_VOTE_EVERY = 0.095
_STRANGER_EVERY = 0.495  # they may be enrolled meanwhile, or turn to a better view
_GALLERY_EVERY = 2.0
_BREAK = 0.6  # frames further apart do not follow on
_FORGOTTEN = 2.0
_FOOTAGE = 1.0  # frames count as footage for this long after two that followed on

# Shares of the picture that change strongly from one frame to the next.
_JOLT = 0.02
_CUT = 0.3
_STRONGLY = 40  # of 255
_STIRRED = 6  # of 255, in any one cell of the small copy; a cell averages sensor noise away

# Correlations between two small grey copies of a face.
_SAME = 0.92  # from one frame to the next
_SAME_IN_A_JOLT = 0.98  # a cut between two people in one room changes little else
_DRIFTED = 0.75  # since the last reading
_MOST_READ = 4  # faces in one frame


class Tracker:
    def __init__(self, config: Config, gallery: Gallery) -> None:
        self._settings = config.faces
        self._gallery = gallery
        self._strangers = Strangers(gallery) if config.faces.enrol_strangers else None
        self._tracks: list[Track] = []
        self._visible: list[Track] = []
        self._nearest: Track | None = None
        self._previous: tuple[datetime, Pixels] | None = None
        self._searched: Pixels | None = None
        self._times: dict[str, datetime] = {}

    def look(self, frame: Frame, still: bool | None, *, rereads: bool = True) -> Sighting:
        """Its `person` is the nearest, if they are known.

        `still` says whether the frame stands alone. With None, the frames before it tell.
        If it `rereads`, the store is asked whether those in view may still be recognised.
        """
        small = _small(frame.image)
        change = self._change(frame, small)
        if change < _CUT:
            self._times["footage"] = frame.at
        if still is None:
            still = self._due("footage", frame.at, _FOOTAGE)
        if self._due("gallery", frame.at, 0 if still else _GALLERY_EVERY):
            self._times["gallery"] = frame.at
            self._gallery.refresh()
        if still:
            self._tracks = []
        unbroken = self._follow(frame, change, rereads)
        enrolled = None
        if still or not unbroken or self._search_is_due(frame.at, small):
            self._times["search"], self._searched = frame.at, small
            self._search(frame, still)
            enrolled = self._recognise(frame, 1 if still else self._settings.agreement)
        faces = tuple(track.shown() for track in self._visible)
        if (nearest := self._nearest) is None:
            return Sighting(None, faces)
        return Sighting(
            nearest.person, faces, (), nearest.standing, nearest.since, enrolled is nearest
        )

    def _due(self, what: str, at: datetime, every: float) -> bool:
        return what not in self._times or abs(seconds_between(self._times[what], at)) >= every

    def _change(self, frame: Frame, small: Pixels) -> float:
        """The share of the picture that is new: all of it, after a gap."""
        previous, self._previous = self._previous, (frame.at, small)
        if previous is None or previous[1].shape != small.shape:
            return 1.0
        if abs(seconds_between(previous[0], frame.at)) > _BREAK:
            return 1.0
        changed = _difference(small, previous[1]) > _STRONGLY
        return np.count_nonzero(changed) / changed.size

    def _follow(self, frame: Frame, change: float, rereads: bool) -> bool:
        """Carry each face into this frame. False if one of them may have changed hands."""
        least = _SAME if change < _JOLT else _SAME_IN_A_JOLT
        unbroken = change < _CUT
        for track in self._visible:
            gone = rereads and track.person and track.person not in self._gallery
            if track.follow(frame.image) < least or change >= _CUT or gone:
                unbroken &= not track.decided
                # Votes need no such care: each is a reading of its own frame.
                if track.decided or change >= _JOLT:
                    track.doubt(frame.at, keep_votes=True)
        return unbroken

    def _search_is_due(self, at: datetime, small: Pixels) -> bool:
        before = None if self._tracks else self._searched
        if before is not None and _difference(small, before).max() <= _STIRRED:
            return self._due("search", at, _SEARCH_EMPTY_EVERY)
        if len(self._tracks) == 1 and self._visible and self._visible[0].person:
            return self._due("search", at, _SEARCH_SETTLED_EVERY)
        voting = any(not t.decided and not t.face.flaw for t in self._visible[:_MOST_READ])
        return self._due("search", at, _VOTE_EVERY if voting else _SEARCH_EVERY)

    def _search(self, frame: Frame, still: bool) -> None:
        faces = self._gallery.find(frame.image, still=still)
        free = [t for t in self._tracks if seconds_between(t.seen, frame.at) <= _FORGOTTEN]
        before, self._visible = self._visible, []
        for face in faces:
            here = face.detection
            track = min(free, key=lambda t: _apart(t.face.detection, here), default=None)
            if track is None or _apart(track.face.detection, here) > 1:
                track = Track(face, frame)
            else:
                free.remove(track)
                others = [f.detection for f in faces if f is not face]
                others += [t.face.detection for t in before if t is not track]
                crossing = any(_apart(other, here) < 1 for other in others)
                jumped = _apart(track.face.detection, here) > 0.5
                if track not in before or (track.decided and (crossing or jumped)):
                    track.doubt(frame.at)
                track.found(face, frame)
            self._visible.append(track)
        self._tracks = self._visible + free
        self._choose_nearest(frame.at)

    def _choose_nearest(self, at: datetime) -> None:
        """The one who has the floor keeps it until another is clearly nearer."""
        taking_part = [track for track in self._visible if track.face.flaw not in BYSTANDING]
        held = self._nearest
        if held in taking_part and held is not None:
            largest = max(track.face.detection.size for track in taking_part)
            if held.face.detection.size >= LIKE_SIZE * largest:
                self._visible.sort(key=lambda track: track is not held)
                return
        self._nearest = next(iter(taking_part), None)
        if self._nearest and held:
            self._nearest.since = at

    def _recognise(self, frame: Frame, agreement: int) -> Track | None:
        """Read the faces that are due. Gives the track that was enrolled, if one was."""
        enrolled = None
        for track in [t for t in self._visible if not t.face.flaw][:_MOST_READ]:
            if not self._wants_reading(track, frame.at):
                continue
            reading = self._gallery.match(self._gallery.embed(frame.image, track.face.detection))
            track.vote(reading, frame.at, agreement, self._gallery.threshold)
            nearest = track is self._nearest
            if self._strangers and nearest and self._strangers.consider(track, frame, reading):
                enrolled = track
        # Nobody is in two places: the lesser likeness is a photo of them, or someone else.
        for track in self._visible:
            twins = [t for t in self._visible if t.person and t.person == track.person]
            if twins and track is not max(twins, key=lambda t: t.identity.confidence):
                track.doubt(frame.at)
        return enrolled

    def _wants_reading(self, track: Track, at: datetime) -> bool:
        if track.read_at is None:
            return True
        age = abs(seconds_between(track.read_at, at))
        if not track.decided:
            return age >= _VOTE_EVERY
        every = self._settings.recheck if track.person else _STRANGER_EVERY
        return age >= every or track.likeness_to_last_reading() < _DRIFTED


def _small(image: Pixels) -> Pixels:
    import cv2

    size = -(-image.shape[1] // 4), -(-image.shape[0] // 4)
    return shrink(np.asarray(cv2.resize(image, size, interpolation=cv2.INTER_NEAREST)), 32)[0]


def _difference(one: Pixels, other: Pixels) -> Pixels:
    """For each pixel, in the colour that differs most."""
    import cv2

    red, green, blue = cv2.split(cv2.absdiff(one, other))
    return np.maximum(np.maximum(red, green), blue)


def _apart(one: Detection, other: Detection) -> float:
    """In face sizes. A difference in size counts as distance too."""
    size = max(one.size, other.size, 1)
    return (math.dist(one.centre, other.centre) + 2 * abs(one.size - other.size)) / size
