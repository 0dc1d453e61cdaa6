"""A result while it is still a row of the index."""

from collections.abc import Iterable
from dataclasses import dataclass

from flashbulb.recall.index import GONE, Index
from flashbulb.records import CONVERSATION_GAP, Box, Recollection
from flashbulb.times import seconds_between


@dataclass(frozen=True)
class Hit:
    row: int
    confidence: float
    why: tuple[str, ...] = ()
    outdated_by: int | None = None
    by_words: bool = True
    """False if it is the picture that fits, which no later words outdate."""
    box: Box | None = None
    beside: str | None = None

    def recollection(self, index: Index) -> Recollection:
        scene, rows = index.scenes[self.row], [index.sittings.beside(s)[self.row] for s in (-1, 1)]
        context = tuple(
            other
            for other in (index.scenes[row] for row in rows if row >= 0)
            if other.utterance and abs(seconds_between(other.at, scene.at)) <= CONVERSATION_GAP
        )
        newer = None if self.outdated_by is None else index.scenes[self.outdated_by]
        newer = None if newer and newer.scene_type == GONE else newer
        place = index.place_of(scene.source) if scene.has_picture else None
        box = None if newer and self.by_words else self.box  # a box that is outdated has moved
        return Recollection(
            scene, self.confidence, self.why, context, newer, box, place, box and self.beside
        )


def each_once(hits: Iterable[Hit]) -> list[Hit]:
    """The first for each row."""
    found: dict[int, Hit] = {}
    for hit in hits:
        found.setdefault(hit.row, hit)
    return [*found.values()]
