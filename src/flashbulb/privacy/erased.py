"""What has been erased of a person, as times alone, so that it does not come back."""

import json
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Self

from flashbulb.privacy.extent import Span, Spans
from flashbulb.store.base import ERASED, Store
from flashbulb.store.codecs import as_record

EVER = 1e12

_RECENT = 50  # erasures


@dataclass
class Erased:
    gone: Spans = field(default_factory=Spans)
    """No policy and no import stores anything of these times again."""
    recent: list[tuple[str, list[Span]]] = field(default_factory=list)
    """The latest erasures, each with the mark that their terms had before it."""
    anew: float | None = None
    """When they came back, after all of them had been erased."""

    @classmethod
    def of(cls, store: Store, person: str) -> Self:
        return cls.read(store.blob(person, ERASED))

    @classmethod
    def read(cls, data: bytes | None) -> Self:
        record = as_record(data, None) or {}
        try:
            recent = [(str(mark), _spans(spans)) for mark, spans in record.get("recent", ())]
            anew = record.get("anew")
            return cls(Spans(_spans(record.get("gone", ()))), recent, anew and float(anew))
        except (TypeError, ValueError):
            return cls()

    def since(self, mark: str) -> Spans:
        """What was erased after their terms had that mark. In doubt, everything."""
        marks = [before for before, _ in self.recent]
        if mark not in marks:
            return Spans([(-EVER, EVER)])
        return Spans(span for _, spans in self.recent[marks.index(mark) :] for span in spans)

    def add(self, spans: Iterable[Span]) -> None:
        self.gone = Spans([*self.gone.all, *spans])

    def save(self, store: Store, person: str) -> None:
        """The caller holds their lock."""
        record = {"gone": self.gone.all, "recent": self.recent[-_RECENT:], "anew": self.anew}
        store.put_blob(person, ERASED, json.dumps(record).encode())


def _spans(pairs: Iterable[Iterable[float]]) -> list[Span]:
    return [(float(start), float(end)) for start, end in pairs]
