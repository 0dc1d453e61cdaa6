"""Finding a thing among the regions of a person's pictures, by its name or by a photo of it.

The detector is good at where things are, and the picture model at what they are. So the few
regions that the one finds likeliest are cut out, and shown to the other.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from flashbulb.errors import InputError
from flashbulb.models.base import unit
from flashbulb.models.choice import Models
from flashbulb.pictures import read_picture
from flashbulb.recall import ranking, regions
from flashbulb.recall.index import Index, code
from flashbulb.recall.index.region_maker import changes_in
from flashbulb.recall.ranking import Mask, Weights
from flashbulb.records import CHANGE, Box, Pixels, Vector
from flashbulb.stems import word_set

LOOKS = 6
"""Regions that are cut out for a question."""

_PLAIN_FROM = -2.0  # log odds, from which a region's ordinary name is mostly right
_HOPELESS, _UNFIT = -8.0, -20.0
_ANYONE = word_set("person people man men woman women child children baby boy girl")
_NEAR = 0.15  # of the picture
_SYNONYM = 0.9  # the cosine of two names
_PUT_DOWN = 1.5  # log odds: what people look for is mostly what they have moved
_IF_LOST = 0.15
_HEAD = 0.3  # of a person's height in the picture
_ON_A_HEAD = 0.2  # of the odds of a lost thing: hair and brows pass for glasses and hats
_CLOSE_UP = 0.3  # of the picture
_LEAD_SCALE, _MOST_LEAD = 0.015, 0.04  # of a cosine
_SAME_PLACE = 0.3  # the overlap of two boxes
_USUAL_HISTORY = 20  # pictures, among which the weights are fitted


class Spot(NamedTuple):
    """One region of one row's picture."""

    row: int
    slot: int

    def box(self, index: Index) -> Box:
        own = regions.boxes(index.regions_of(self.row)[self.slot]).tolist()
        left, top, width, height = (round(number, 3) for number in own)
        return left, top, min(width, round(1 - left, 3)), min(height, round(1 - top, 3))

    def is_on_a_head(self, index: Index) -> bool:
        every = index.regions_of(self.row)
        box, people = regions.boxes(every[self.slot]), regions.boxes(every)
        people = people[regions.are_people(every["name"])]
        within = (box[:2] + box[2:] / 2 - people[:, :2]) / people[:, 2:].clip(min=0.01)
        return bool(((within >= 0) & (within <= (1, _HEAD))).all(axis=1).any())

    def beside(self, index: Index) -> str | None:
        """The name of the plainest larger thing that it lies on or by."""
        every = index.regions_of(self.row)
        box, others = regions.boxes(every[self.slot]), regions.boxes(every)
        apart = np.maximum(
            others[:, :2] - box[:2] - box[2:], box[:2] - others[:, :2] - others[:, 2:]
        )
        gaps = apart.clip(0).max(axis=1)
        fits = (every["name"] != every["name"][self.slot]) & (regions.overlaps(box, others) < 0.5)
        fits &= ~regions.are_people(every["name"])
        fits &= (every["plainness"] > _PLAIN_FROM) & (gaps < _NEAR)
        fits &= others[:, 2:].prod(axis=1) > box[2:].prod()
        best = np.where(fits, every["plainness"] - 10 * gaps, -np.inf).argmax()
        return regions.names().words[every["name"][best]] if fits.any() else None


Odds = dict[Spot, float]


@dataclass(frozen=True)
class Spotter:
    index: Index
    models: Models

    def by_name(self, name: str) -> Vector | None:
        """The detector's log odds, by row and slot. None if there is nothing to look in or for."""
        with self.models.optional("detector"):
            detector = self.models.detector if len(pictures := self.index.regions()) else None
            if detector and regions.is_visible(vector := detector.embed_name(name)):
                fits = regions.logits(pictures, vector)
                if name not in _ANYONE:  # or whoever is in view would pass for "my sister"
                    fits[regions.are_people(pictures["name"])] = _UNFIT
                return self._by_row(fits)
        return None

    def by_photo(self, photo: Pixels, vector: Vector, allowed: Mask) -> Odds:
        """`vector` is the photo's own."""
        with self.models.optional("detector"):
            detector = self.models.detector if len(self.index.regions()) else None
            if detector and (look := regions.subject(detector, photo)) is not None:
                alike = self._cosines(self.alike(look, allowed, LOOKS), vector)
                return {spot: float(ranking.photo_odds(np.array(c))) for spot, c in alike.items()}
        return {}

    def likeliest(self, fits: Vector, allowed: Mask, count: int, latest: int = 0) -> list[Spot]:
        """And as many of the `latest` that may well be the thing, or that have changed."""
        plainness = self._by_row(self.index.regions()["plainness"].astype(np.float32))
        claims = np.where(allowed[:, None], fits + _lead(fits, plainness), _UNFIT) - _HOPELESS
        newest = np.argsort(self.index.facts["at"])[::-1]
        changes = newest[(allowed & (self.index.facts["kind"] == code(CHANGE)))[newest]].tolist()
        changed = [Spot(row, slot) for row in changes for slot in self._changed(row)]
        for spot in changed:
            claims[spot] += _PUT_DOWN
        rows = newest[claims.max(axis=1)[newest] > max(0, claims.max() - 3)][:latest].tolist()
        recent = [*(Spot(row, int(claims[row].argmax())) for row in rows), *changed[:latest]]
        return [*dict.fromkeys([*_best(claims.astype(np.float32), count), *recent])]

    def alike(self, look: Vector, allowed: Mask, count: int) -> list[Spot]:
        """The regions that the detector finds most like one of `regions.looks`."""
        pictures, places = self.index.regions(), self.index.region_places
        likeness = np.zeros((len(places), regions.SLOTS), np.float32)
        for row in np.flatnonzero(allowed & (places >= 0)):
            own = pictures[places[row]]
            likeness[row] = regions.likeness(own, look) * ~regions.are_people(own["name"])
        return _best(likeness, count)

    def again(self, spot: Spot, others: list[Spot], later: Mask) -> dict[Spot, float]:
        """The cosine to that spot of the `others`, and of what is like it in `later` pictures."""
        look = regions.looks(self.index.regions_of(spot.row)[spot.slot])
        own = self._vector(spot)
        return {} if own is None else self._cosines([*others, *self.alike(look, later, 4)], own)

    def measures(
        self, spots: list[Spot], fits: Vector, name: Vector
    ) -> dict[Spot, dict[str, float]]:
        """What the weights of `regions` multiply. `name` is its vector from the picture model."""
        ordinary = regions.names().captions
        rivals, found = ordinary[ordinary @ name < _SYNONYM], {}
        for spot in spots:
            if (vector := self._vector(spot)) is not None:
                own, cosine = self.index.regions_of(spot.row)[spot.slot], float(vector @ name)
                found[spot] = {
                    "bias": 1.0,
                    "logit": float(fits[spot]),
                    "lead": float(_lead(fits[spot], own["plainness"])),
                    "area": float(np.log(regions.boxes(own)[2:].prod() + 0.001)),
                    "cosine": cosine,
                    "cosine_lead": cosine - float((rivals @ vector).max()),
                }
        return found

    def odds(
        self, spots: list[Spot], fits: Vector, name: Vector, weights: Weights, *, lost: bool
    ) -> Odds:
        """That each is the thing. Among more pictures, more things fit by chance.

        The picture model's word is enough for what was moved, and for a close-up, which the
        detector has seldom seen. It counts for something too if the thing is `lost`.
        """
        share = np.clip(len(self.index.regions()) / _USUAL_HISTORY, 0.25, 10) ** -0.5
        found = {}
        for spot, own in self.measures(spots, fits, name).items():
            odds = share * np.exp(sum(weights["regions"][key] * own[key] for key in own))
            is_plain = own["area"] > np.log(_CLOSE_UP) or spot.slot in self._changed(spot.row)
            alone = 1 if is_plain else _IF_LOST * lost
            alone *= np.exp(min(own["cosine_lead"], _MOST_LEAD) / _LEAD_SCALE)
            worn = lost and not is_plain and spot.is_on_a_head(self.index)
            found[spot] = float(max(odds, alone)) * (_ON_A_HEAD if worn else 1)
        return found

    def _changed(self, row: int) -> list[int]:
        """The slot of each part of the view that had changed."""
        has_regions = self.index.region_places[row] >= 0
        changes = changes_in(self.index.scenes[row]) if has_regions else ()
        each = (regions.overlaps(box, regions.boxes(self.index.regions_of(row))) for box in changes)
        return [int(own.argmax()) for own in each if own.max() > _SAME_PLACE]

    def _by_row(self, values: Vector) -> Vector:
        lacking = np.full((1, regions.SLOTS), _UNFIT, np.float32)
        return np.asarray(np.concatenate([values, lacking])[self.index.region_places])

    def _cosines(self, spots: list[Spot], vector: Vector) -> dict[Spot, float]:
        own = {spot: self._vector(spot) for spot in spots}
        return {spot: float(one @ vector) for spot, one in own.items() if one is not None}

    def _vector(self, spot: Spot) -> Vector | None:
        scene, known = self.index.scenes[spot.row], self.index.readings
        if (key := (scene.id, str(spot.slot))) not in known:
            try:
                picture = read_picture(scene.image_path or b"", 1280)
            except InputError:  # it has been erased this very moment
                return None
            known[key] = unit(self.models.embedder.embed_image(_cut(picture, spot.box(self.index))))
        vector: Vector = known[key]
        return vector


def best_of_each_row(odds: Odds) -> dict[int, Spot]:
    return {spot.row: spot for spot in sorted(odds, key=odds.__getitem__)}


def by_row(odds: Odds, rows: int) -> Vector:
    found = np.zeros(rows, np.float32)
    for row, spot in best_of_each_row(odds).items():
        found[row] = odds[spot]
    return found


def _lead(fits: Vector, plainness: Vector) -> Vector:
    """Over the ordinary name that fits best."""
    return np.asarray(np.clip(fits - plainness, -3, 0.5))


def _best(scores: Vector, count: int) -> list[Spot]:
    places = ranking.best_rows(scores.ravel(), count).tolist()
    return [Spot(*divmod(place, regions.SLOTS)) for place in places]


def _cut(picture: Pixels, box: Box) -> Pixels:
    """With a margin, and not so narrow that making it square would distort it much."""
    sides = np.array(picture.shape[1::-1])
    size = sides * box[2:]
    centre, size = sides * box[:2] + size / 2, np.maximum(1.15 * size, max(0.6 * size.max(), 24))
    (left, top), (right, bottom) = (
        (centre - size / 2).clip(0).astype(int),
        (centre + size / 2).astype(int),
    )
    return np.ascontiguousarray(picture[top : bottom + 1, left : right + 1])
