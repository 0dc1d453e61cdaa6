"""Where a thing is: its latest view, whether it has gone since, and what was said of it."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from flashbulb.recall import regions
from flashbulb.recall.hit import Hit, each_once
from flashbulb.recall.index import Index, code
from flashbulb.recall.index.region_maker import changes_in
from flashbulb.recall.question import Question
from flashbulb.recall.ranking import Mask
from flashbulb.recall.spotting import Odds, Spot, Spotter, best_of_each_row
from flashbulb.records import CHANGE, Box

_SEEN, _LAST, _GONE = "it was seen there", "it was last seen there", "it has since been seen to go"
_SAME_THING = 0.82  # the cosine of two cut-outs
_AS_SURE = 0.25  # of the best odds: it may be the thing from another side
_SAME_SPOT = 0.25  # the overlap of two boxes


def boxed(index: Index, spot: Spot, hit: Hit) -> Hit:
    return replace(hit, box=spot.box(index), beside=spot.beside(index))


def is_view(hit: Hit) -> bool:
    return hit.why[:1] == (_SEEN,)


def views(spotter: Spotter, odds: Odds, sure: float, allowed: Mask) -> list[Hit]:
    """Pictures with the thing in them, the latest among them, oldest first.

    The surest view shows what it looks like. So a poorer view of the same thing counts, and a
    passing fit of another thing does not.
    """
    index, best = spotter.index, max(odds, key=odds.__getitem__)
    later = allowed & (index.facts["at"] > index.facts["at"][best.row])
    alike, least = spotter.again(best, [*odds], later), max(1, _AS_SURE * odds[best])
    same = best_of_each_row({spot: own for spot, own in alike.items() if own >= _SAME_THING})
    named = best_of_each_row({spot: own for spot, own in odds.items() if own >= least})
    spots = sorted(
        (named | same | {best.row: best}).values(), key=lambda spot: index.scenes[spot.row].at
    )
    found = [boxed(index, spot, Hit(spot.row, sure, (_SEEN,), by_words=False)) for spot in spots]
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
        allowed & (facts["kind"] == code(CHANGE)) & (facts["at"] > seen.at.timestamp())
    )
    for row in later[np.argsort(facts["at"][later])].tolist():
        scene = index.scenes[row]
        if scene.source == seen.source and _is_on(last, changes_in(scene)):
            return int(row)
    return None


def _is_on(hit: Hit, boxes: Sequence[Box | None]) -> bool:
    others = np.array(boxes, np.float32).reshape(-1, 4)
    return bool(hit.box and (regions.overlaps(hit.box, others) >= _SAME_SPOT).any())
