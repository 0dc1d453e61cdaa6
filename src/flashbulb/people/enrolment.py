"""Learning a person's face from photos, a clip or a camera."""

import logging
import os
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from flashbulb.config import Config
from flashbulb.errors import FaceInDoubtError, InputError
from flashbulb.models.base import unit
from flashbulb.people.faces import rivals
from flashbulb.people.gallery import Gallery
from flashbulb.pictures import ImageLike, encode_jpeg, is_picture, read_picture
from flashbulb.records import Detection, Pixels, Vector
from flashbulb.sources.base import Recording
from flashbulb.sources.stills import is_still, pictures_in
from flashbulb.sources.video import VideoFile

log = logging.getLogger(__name__)


@dataclass(frozen=True, eq=False)
class Pointed:
    """One face of a frame, which may show others too."""

    image: Pixels
    face: Detection


@dataclass(frozen=True, eq=False)
class Named:
    """A picture with the name by which messages speak of it."""

    name: str
    image: bytes


Material = ImageLike | Recording | Pointed | Named
LeftOut = Callable[[str, InputError], object]

_IN_VIEW = "view"
_CLIP_STEP = 0.2  # seconds between the frames that are looked at
_CLIP_FACES = 40  # enough to choose from: the rest of a clip is not played
_CLIP_CROPS = 5
_ONE_PERSON = 0.7  # of a clip's faces must be alike


@dataclass(frozen=True, eq=False)
class Portrait:
    name: str
    picture: bytes = field(repr=False)
    crop: bytes = field(repr=False)
    vector: Vector = field(repr=False)


class Enrolment:
    def __init__(self, config: Config, gallery: Gallery, *, bgr: bool) -> None:
        self._bgr = bgr
        self._side = config.limits.image_side
        self._gallery = gallery

    def enrol(
        self,
        person: str,
        material: Material | Iterable[Material],
        *,
        force: bool,
        left_out: LeftOut | None = None,
    ) -> list[Portrait]:
        """Unusable files are left out with a warning. If all are, nothing is stored."""
        portraits: list[Portrait] = []
        failures = []
        for name, item in _named(material):
            try:
                portraits += self._portraits(name, item)
            except InputError as error:
                failures.append((name, error))
        self._gallery.refresh()
        if not force:
            self._refuse_others(person, portraits)
            strays = self._strays(person, portraits)
            failures += [(name, _unlike(person, name)) for name in strays]
            portraits = [portrait for portrait in portraits if portrait.name not in strays]
        for name, failure in failures if portraits else failures[:-1]:
            log.warning("Left out: %s", failure)
            if left_out:
                left_out(name, failure)
        if not (portraits or failures):
            raise InputError("There is nothing to enrol. Give a photo.")
        if not portraits:
            raise failures[-1][1]
        self._gallery.add(
            person, [(portrait.crop, portrait.vector) for portrait in portraits], asked=True
        )
        return portraits

    def _portraits(self, name: str, item: Material) -> list[Portrait]:
        if isinstance(item, Pointed):
            return [self._portrait(_IN_VIEW, item.image, item.face)]
        if isinstance(item, Recording):
            return self._from_clip(name, item)
        if isinstance(item, Named):
            try:
                image = read_picture(item.image, self._side)
            except InputError as error:
                raise InputError(f"{name}: {error}") from None
            return [self._from_photo(name, image, still=True)]
        if isinstance(item, str | os.PathLike) and _is_clip(Path(item)):
            return self._from_clip(name, VideoFile(Path(item), max_side=self._side))
        return [self._from_photo(name, read_picture(item, self._side, bgr=self._bgr), still=True)]

    def _from_photo(self, name: str, image: Pixels, *, still: bool) -> Portrait:
        faces = self._gallery.find(image, still=still)
        if not faces:
            raise InputError(f"{name} shows no face. Use one in which they face the camera.")
        if (count := rivals(faces)) > 1:
            raise InputError(f"{name} shows {count} faces of like size. Crop it to one person.")
        if faces[0].flaw:
            raise InputError(
                f"The face in {name} is {faces[0].flaw}. Use a sharp, close view from the front."
            )
        return self._portrait(name, image, faces[0].detection)

    def _portrait(self, name: str, image: Pixels, face: Detection) -> Portrait:
        vector = self._gallery.embed(image, face)
        return Portrait(name, encode_jpeg(image), self._gallery.crop(image, face), vector)

    def _from_clip(self, name: str, clip: Recording) -> list[Portrait]:
        found: list[Portrait] = []
        faults: list[str] = []
        due = 0.0
        try:
            for offset, image in clip.frames():
                if offset >= due:
                    due = offset + _CLIP_STEP
                    try:
                        found.append(self._from_photo(name, image, still=False))
                    except InputError as error:
                        faults.append(str(error))
                if len(found) == _CLIP_FACES:
                    break
        except InputError as error:
            if not found:
                raise
            log.warning("%s", error)
        crowded = [fault for fault in faults if "of like size" in fault]
        # Where two share a clip, the frames that show one alone could show either.
        if not found or len(crowded) > len(found):
            raise InputError(max(crowded or faults, key=faults.count, default=f"{name} is empty."))
        vectors = np.array([portrait.vector for portrait in found])
        alike = vectors @ vectors.T >= self._gallery.threshold
        group = alike[alike.sum(axis=1).argmax()]
        if group.mean() < _ONE_PERSON:
            raise InputError(f"{name} seems to show more than one person. Use a clip of one alone.")
        return spread([p for p, member in zip(found, group, strict=True) if member], _CLIP_CROPS)

    def _refuse_others(self, person: str, portraits: Sequence[Portrait]) -> None:
        for portrait in portraits:
            scores = self._gallery.similarities(portrait.vector)
            least = max(self._gallery.threshold, scores.pop(person, -1))
            owner = max(scores, key=scores.__getitem__, default=None)
            if owner and scores[owner] >= least:
                raise FaceInDoubtError(
                    f"The face in {portrait.name} belongs to {owner!r} already, so nothing "
                    "was stored.",
                    f"Enrol it as {owner!r}, or use --force (force=True) if they differ.",
                )

    def _strays(self, person: str, portraits: Sequence[Portrait]) -> list[str]:
        """With one of these enrolled, somebody else would be told the person's memories."""
        strays, unlike = [], self._gallery.threshold - 2 * self._gallery.margin
        for name in dict.fromkeys(portrait.name for portrait in portraits):
            vector = unit(np.mean([p.vector for p in portraits if p.name == name], axis=0))
            scores = [float(p.vector @ vector) for p in portraits if p.name != name]
            if person in self._gallery:  # then wrong photos must not vouch for each other
                scores = [self._gallery.similarities(vector)[person]]
            if scores and max(scores) < unlike:
                strays.append(name)
        return strays


def _unlike(person: str, name: str) -> InputError:
    fix = "Use --force (force=True) if it is theirs."
    if name == _IN_VIEW:  # nobody chose this picture, so it may be a passer-by's
        fix = "Have them face the camera, nearest to it."
    return FaceInDoubtError(
        f"The face in {name} is unlike that of {person}, so it was not stored.", fix
    )


def spread(portraits: Sequence[Portrait], count: int) -> list[Portrait]:
    """Some from the beginning, middle and end, which differ more than neighbours do."""
    places = np.linspace(0, len(portraits) - 1, min(count, len(portraits)))
    return [portraits[round(place)] for place in places]


def _named(material: Material | Iterable[Material]) -> Iterator[tuple[str, Material]]:
    single = is_picture(material) or not isinstance(material, Iterable)
    items: Iterable[Material] = [material] if single else material  # type: ignore[assignment,list-item]
    uploads: set[str] = set()
    for number, item in enumerate(items, start=1):
        if isinstance(item, Named):  # files are told apart by name, and phones call all the same
            yield f"{item.name} (file {number})" if item.name in uploads else item.name, item
            uploads.add(item.name)
        elif not isinstance(item, str | os.PathLike):
            yield "The recording" if isinstance(item, Recording) else f"Picture {number}", item
        elif Path(item).is_dir():
            yield from ((str(file), file) for file in pictures_in(Path(item)))
        else:
            yield os.fspath(item), item


def _is_clip(path: Path) -> bool:
    return bool(path.suffix) and not is_still(path)
