"""Taking out of what souls hold of a person only that which came from an erased moment."""

import json
import re
from collections.abc import Iterable, Mapping, Sequence
from functools import cached_property
from itertools import pairwise
from typing import Any

from flashbulb.privacy.extent import Extent
from flashbulb.records import Scene
from flashbulb.stems import stems
from flashbulb.store.base import SOULS, Record, Store
from flashbulb.store.codecs import as_record

TURN, DRAWN_ON = "turn", "recalled"
"""Keys of a memory's metadata: its turn's time in milliseconds, and the scenes then recalled."""

_NAME = re.compile(r"(?<=[a-z,] )[A-Z][a-z]+|\d{3,}")


class Traces:
    """`gone` are the erased scenes, and `rest` those that stay. With `aged`, only time counts."""

    def __init__(
        self,
        extent: Extent,
        gone: Iterable[Scene] = (),
        rest: Sequence[Scene] = (),
        *,
        aged: bool = False,
    ) -> None:
        self._extent = extent
        self._texts = [text for s in gone for text in (s.utterance, s.description) if text]
        self._rest = rest
        self._aged = aged

    def among(self, memories: Sequence[Mapping[str, Any]]) -> list[bool]:
        """For each memory in order, whether it goes. What they said takes its reply along."""
        turns, turn = [], None
        for memory in memories:
            metadata = memory.get("metadata") or {}
            turn = metadata.get(TURN, metadata.get("timestamp", turn))  # older replies have none
            turns.append(turn if isinstance(turn, int) else None)
        quoting = [self._quotes(str(memory.get("content", ""))) for memory in memories]
        spoken = (m.get("role") == "user" and not m.get("region") for m in memories)
        whole = {t for t, one, said in zip(turns, quoting, spoken, strict=True) if one and said}
        return [
            quotes or (turn is not None and turn in whole) or self._came_from(memory, turn)
            for memory, turn, quotes in zip(memories, turns, quoting, strict=True)
        ]

    def scrubbed(self, record: Record) -> Record | None:
        """A soul's record without what goes. None if it is a reminder that goes whole."""
        if "perception" in record:
            said = json.dumps(
                [record["perception"].get("content"), record.get("params")], ensure_ascii=False
            )
            turn = record["perception"].get("_metadata", {}).get(TURN)
            goes = self._quotes(said) or self._came_from({}, turn)
            return None if goes and not self._aged else record
        if isinstance(aside := record.get("memories"), list):
            goes_each = zip(aside, self.among(aside), strict=True)
            return {"memories": [memory for memory, goes in goes_each if not goes]}
        places = zip(record.items(), self.among([*record.values()]), strict=True)
        return {place: {} if goes else memory for (place, memory), goes in places}

    def _came_from(self, memory: Mapping[str, Any], turn: int | None) -> bool:
        metadata = memory.get("metadata") or {}
        scenes = [metadata.get("scene_id"), *metadata.get(DRAWN_ON, ())]
        then = turn is not None and self._extent.spans.covers(turn / 1000, slack=0.001)
        return then or not self._extent.ids.isdisjoint(scenes)

    def _quotes(self, text: str) -> bool:
        said = stems(text) if self._texts else []
        own, pairs = set(said), set(pairwise(said))
        return any(
            len(own & all_) >= max(min(len(all_), 2), len(all_) / 2) or own & names or pairs & twos
            for all_, names, twos in self._prints
        )

    @cached_property
    def _prints(self) -> list[tuple[set[str], set[str], set[tuple[str, str]]]]:
        """Of each erased text: its stems, and the names and pairs that no other scene holds."""
        others = [
            stems(f"{s.utterance or ''} {s.description or ''}") for s in self._rest if self._texts
        ]
        known = {stem for one in others for stem in one}
        known_pairs = {pair for one in others for pair in pairwise(one)}
        prints = []
        for text in self._texts:
            if own := stems(text):
                # In a short text, any word that is new is as telling as a name.
                names = own if len(own) <= 3 else stems(" ".join(_NAME.findall(text)))
                rare = {stem for stem in names if len(stem) > 3 or len(own) > 3} - known
                prints.append((set(own), rare, set(pairwise(own)) - known_pairs))
        return prints


def scrub(store: Store, person: str, traces: Traces, *, dry_run: bool = False) -> bool:
    """Gives whether there was anything. Unless it is a dry run, the caller holds their lock."""
    found = False
    for name in store.all_blobs(person):
        if name.startswith(f"{SOULS}/") and name.count("/") > 1:
            data = store.blob(person, name)
            if (new := scrubbed_blob(data, traces)) != data:
                found = True
                if new is None and not dry_run:
                    store.remove_blob(person, name)
                elif new is not None and not dry_run:
                    store.put_blob(person, name, new)
    return found


def scrubbed_blob(data: bytes | None, traces: Traces) -> bytes | None:
    """One that is damaged could hold anything, and goes."""
    if (record := as_record(data, None)) is None:
        return None
    try:
        new = traces.scrubbed(record)
    except (AttributeError, TypeError):
        return None
    return data if new == record else None if new is None else json.dumps(new).encode()
