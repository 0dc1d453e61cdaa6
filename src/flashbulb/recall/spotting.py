"""Finding a thing among the regions of a person's pictures, by its name or by a photo of it."""

from dataclasses import dataclass

import numpy as np

from flashbulb.models.choice import Models
from flashbulb.recall import regions
from flashbulb.recall.index import Index
from flashbulb.recall.regions import Packed
from flashbulb.records import Box, Pixels, Vector
from flashbulb.stems import word_set

_PLAIN_FROM = -2.0  # log odds, from which a region's ordinary name is mostly right
_UNFIT = -12.0
_ANYONE = word_set("person people man men woman women child children baby boy girl")
_NEAR = 0.15  # of the picture


@dataclass(frozen=True)
class Spotted:
    """For each row of the index, the region that fits best."""

    regions: Packed
    logits: Vector
    """NaN where the row has no regions."""

    @classmethod
    def among(cls, index: Index, pictures: Packed, fits: Vector) -> "Spotted":
        places, best = index.region_places, fits.argmax(axis=1)
        chosen = np.append(pictures[np.arange(len(best)), best], np.zeros(1, regions.REGION))
        return cls(chosen[places], np.append(fits.max(axis=1), np.float32("nan"))[places])

    @property
    def measures(self) -> Vector:
        """Three columns: its log odds, those less its best ordinary name's, and its log area."""
        area = regions.boxes(self.regions)[:, 2:].prod(axis=1).clip(0.001, 1)
        lead = (self.logits - self.regions["plainness"]).clip(-3, 0.5)
        return np.stack([self.logits, lead, np.log(area)], axis=1, dtype=np.float32)

    def box(self, row: int) -> Box:
        left, top, width, height = (round(n, 3) for n in regions.boxes(self.regions[row]).tolist())
        return left, top, min(width, round(1 - left, 3)), min(height, round(1 - top, 3))

    def beside(self, index: Index, row: int) -> str | None:
        """The name of the plainest larger thing that it lies on or by."""
        own, every = self.regions[row], index.regions_of(row)
        box, others = regions.boxes(own), regions.boxes(every)
        apart = np.maximum(
            others[:, :2] - box[:2] - box[2:], box[:2] - others[:, :2] - others[:, 2:]
        )
        gaps = apart.clip(0).max(axis=1)
        fits = (every["name"] != own["name"]) & (regions.overlaps(box, others) < 0.5)
        fits &= ~regions.are_people(every["name"])
        fits &= (every["plainness"] > _PLAIN_FROM) & (gaps < _NEAR)
        fits &= others[:, 2:].prod(axis=1) > box[2:].prod()
        best = np.where(fits, every["plainness"] - 10 * gaps, -np.inf).argmax()
        return regions.names().words[every["name"][best]] if fits.any() else None


def by_name(index: Index, models: Models, name: str) -> Spotted | None:
    """None where there are no regions to look in."""
    with models.optional("detector"):
        if len(pictures := index.regions()) and (detector := models.detector):
            fits = regions.logits(pictures, detector.embed_name(name))
            if name not in _ANYONE:  # or whoever is in view would pass for "my sister"
                fits[regions.are_people(pictures["name"])] = _UNFIT
            return Spotted.among(index, pictures, fits)
    return None


def by_photo(index: Index, models: Models, photo: Pixels) -> Spotted | None:
    """Its `logits` are each region's likeness to the thing that fills the photo, if one does."""
    with models.optional("detector"):
        pictures, detector = index.regions(), models.detector
        if len(pictures) and detector and (look := regions.subject(detector, photo)) is not None:
            likeness = np.array([regions.likeness(picture, look) for picture in pictures])
            likeness[regions.are_people(pictures["name"])] = 0
            return Spotted.among(index, pictures, likeness)
    return None
