"""Where a thing is: its latest view, whether it has gone since, and what was said of it."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from flashbulb.recall import regions
from flashbulb.recall.hit import Hit, each_once
from flashbulb.recall.index import Index
from flashbulb.recall.question import Question
from flashbulb.recall.ranking import Mask
from flashbulb.recall.region_maker import changes_in
from flashbulb.recall.spotting import Spotted
from flashbulb.records import Box, Vector

CHANGE = "change"
"""The `scene_type` of a picture that was kept because a part of the view changed."""

_SEEN, _LAST, _GONE = "it was seen there", "it was last seen there", "it has since been seen to go"
_MOST_VIEWS = 12
_SAME_THING, _SAME_KIND = 0.75, 0.5  # a region's likeness to the surest view's
_FITS_LESS = 1.5  # log odds, by which a later view may fit the name less well
_SAME_SPOT = 0.25  # the overlap of two boxes


def boxed(index: Index, spotted: Spotted, hit: Hit) -> Hit:
    return replace(hit, box=spotted.box(hit.row), beside=spotted.beside(index, hit.row))


def is_view(hit: Hit) -> bool:
    return hit.why[:1] == (_SEEN,)


def views(index: Index, spotted: Spotted, sure: Vector, least: float, allowed: Mask) -> list[Hit]:
    """The earliest and the latest pictures with the thing in them, oldest first.

    One sure view shows what it looks like. So a poorer view of the same thing counts, and a
    passing fit of another thing does not.
    """
    sure = np.where(np.isnan(spotted.logits) | ~allowed, 0, sure)
    if not sure.any() or sure[best := int(sure.argmax())] < least:
        return []
    near = np.flatnonzero((sure > 0) & (spotted.logits >= spotted.logits[best] - _FITS_LESS))
    likeness = regions.likeness(spotted.regions[near], regions.looks(spotted.regions[best]))
    rows = near[
        (likeness >= _SAME_THING) | ((likeness >= _SAME_KIND) & (sure[near] >= max(least, 0.3)))
    ]
    ordered = sorted(rows.tolist(), key=lambda row: index.scenes[row].at)
    found = [
        boxed(index, spotted, Hit(row, float(sure[best]), (_SEEN,), by_words=False))
        for row in dict.fromkeys([ordered[0], *ordered[-_MOST_VIEWS:]])
    ]
    return [*found[:-1], replace(found[-1], outdated_by=_gone(index, found[-1], allowed))]


def in_order(
    index: Index, question: Question, seen: list[Hit], told: list[Hit], bar: float
) -> list[Hit]:
    """The latest that is known comes first, whether it was seen or said. `seen` is from `views`."""
    if question.order == "first":
        return seen
    last, earlier = seen[-1], seen[-2::-1]
    last = replace(last, why=(_LAST, *[_GONE] * (last.outdated_by is not None)))
    earlier = [
        replace(hit, outdated_by=last.row) if _moved(index, hit, last) else hit for hit in earlier
    ]
    if question.earlier:
        return [hit for hit in earlier if hit.outdated_by is not None] + [last]
    # Only words that surely answer compete with a view. They are never outdated by one, since
    # "the spare key" and the key on the table may be two.
    said = [hit for hit in told[:1] if hit.confidence >= bar and hit.outdated_by is None]
    if said and index.scenes[said[0].row].at > index.scenes[last.row].at:
        hits = [*said, last, *told[1:], *earlier]
    else:
        hits = [last, *said, *earlier, *told]
    return each_once(hits)


def _moved(index: Index, before: Hit, after: Hit) -> bool:
    same_camera = index.scenes[before.row].source == index.scenes[after.row].source
    return not (same_camera and _is_on(before, [after.box]))


def _gone(index: Index, last: Hit, allowed: Mask) -> int | None:
    """The first later picture of that camera in which that very spot had changed."""
    seen, facts = index.scenes[last.row], index.facts
    later = np.flatnonzero(
        allowed & (facts["kind"] == CHANGE) & (facts["at"] > seen.at.timestamp())
    )
    for row in later[np.argsort(facts["at"][later])].tolist():
        scene = index.scenes[row]
        if scene.source == seen.source and _is_on(last, changes_in(scene)):
            return int(row)
    return None


def _is_on(hit: Hit, boxes: Sequence[Box | None]) -> bool:
    others = np.array(boxes, np.float32).reshape(-1, 4)
    return bool(hit.box and (regions.overlaps(hit.box, others) >= _SAME_SPOT).any())
