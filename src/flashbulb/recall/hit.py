"""A result while it is still a row of the index."""

from dataclasses import dataclass

from flashbulb.recall.index import Index
from flashbulb.records import CONVERSATION_GAP, Recollection
from flashbulb.times import seconds_between


@dataclass(frozen=True)
class Hit:
    row: int
    confidence: float
    why: tuple[str, ...] = ()
    outdated_by: int | None = None
    by_words: bool = True
    """False if it is the picture that fits, which no later words outdate."""

    def recollection(self, index: Index) -> Recollection:
        scene, rows = index.scenes[self.row], [index.sittings.beside(s)[self.row] for s in (-1, 1)]
        context = tuple(
            other
            for other in (index.scenes[row] for row in rows if row >= 0)
            if other.utterance and abs(seconds_between(other.at, scene.at)) <= CONVERSATION_GAP
        )
        newer = None if self.outdated_by is None else index.scenes[self.outdated_by]
        return Recollection(scene, self.confidence, self.why, context, newer)
