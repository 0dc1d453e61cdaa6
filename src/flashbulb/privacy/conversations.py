"""Taking out of what souls hold of a person only that which came from an erased moment."""

import json
import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from functools import cached_property
from itertools import chain, pairwise
from typing import Any

from flashbulb.privacy.extent import Extent, Spans
from flashbulb.records import Scene
from flashbulb.stems import stems
from flashbulb.store.base import SOULS, Record, Store
from flashbulb.store.codecs import as_record
from flashbulb.text import words

RECALLED = "recalled"
"""The region that scenes are recalled into."""
TURN, DRAWN_ON = "turn", "recalled"
"""Keys of a memory's metadata: its turn's time in milliseconds, and the scenes then recalled."""
REWORDED = "reworded"
"""The key that marks a reminder whose words were corrected since it was set."""

_NAME = re.compile(r"(?<=[a-z,] )[A-Z][a-z]+|\d{3,}")


def scenes_behind(metadata: Mapping[str, Any]) -> list[str]:
    """The ids of the scenes that a memory shows, quotes or may have drawn on."""
    return [str(one) for one in (metadata.get("scene_id"), *metadata.get(DRAWN_ON, ())) if one]


class Traces:
    """`gone` are the erased scenes, and `rest` those that stay.

    `rest` is read only if there is a conversation to compare. With `aged`, only time counts.
    """

    def __init__(
        self,
        extent: Extent,
        gone: Iterable[Scene] = (),
        rest: Iterable[Scene] = (),
        *,
        aged: bool = False,
    ) -> None:
        self._extent = extent
        self._texts = [text for s in gone for text in (s.utterance, s.description) if text]
        self._rest = rest
        self._aged = aged

    def left(self, memories: Sequence[Record]) -> list[Record | None]:
        """Each memory in order, or None if it goes. What they said takes its reply along."""
        turns = _turns(memories)
        quoting = [self._quotes(str(memory.get("content", ""))) for memory in memories]
        spoken = (m.get("role") == "user" and not m.get("region") for m in memories)
        whole = {t for t, one, said in zip(turns, quoting, spoken, strict=True) if one and said}
        whole.discard(None)
        return [
            None if quotes or turn in whole or self._came_from(memory, turn) else memory
            for memory, turn, quotes in zip(memories, turns, quoting, strict=True)
        ]

    def scrubbed(self, record: Record) -> Record | None:
        """A soul's record without what goes. None if it is a reminder that goes whole."""
        if "perception" in record:
            return self._reminder(record, record["perception"].get("_metadata", {}).get(TURN))
        if isinstance(aside := record.get("memories"), list):
            return {"memories": [*filter(None, self.left(aside))]}
        places = zip(record, self.left([*record.values()]), strict=True)
        return {place: memory or {} for place, memory in places}

    def _reminder(self, record: Record, turn: int | None) -> Record | None:
        said = [record["perception"].get("content"), record.get("params")]
        goes = self._quotes(json.dumps(said, ensure_ascii=False)) or self._came_from({}, turn)
        return None if goes and not self._aged else record

    def _came_from(self, memory: Mapping[str, Any], turn: int | None) -> bool:
        scenes = scenes_behind(memory.get("metadata") or {})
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


class Misheard(Traces):
    """What came from a corrected scene gets its new words. What repeats a wrong one goes."""

    def __init__(self, old: Scene, new: Scene, scenes: Iterable[Scene]) -> None:
        extent = Extent(frozenset([old.id]), Spans([(old.at.timestamp(),) * 2]))
        rest = chain([new], (scene for scene in scenes if scene.id != old.id))
        super().__init__(extent, [replace(old, description=None)], rest)
        self._old, self._new = old.utterance or "", new.utterance or ""
        self._wrong = {*words(self._old)} - {*words(self._new)}

    def left(self, memories: Sequence[Record]) -> list[Record | None]:
        left: list[Record | None] = []
        for memory, turn in zip(memories, _turns(memories), strict=True):
            said, own = memory.get("content", ""), self._came_from(memory, turn)
            # Recall cuts and escapes what it quotes, where the old words might not be found again.
            new = (
                None
                if own and memory.get("region") == RECALLED
                else self._reworded([said], own=own)
            )
            left.append(None if new is None else memory | {"content": new[0]} if said else memory)
        return left

    def logged(self, entry: Record) -> Record:
        """An entry of the log of questions. A soul asks with the words that it heard."""
        new = self._reworded([entry.get("question")], own=self._extent.tells_of(entry))
        return entry | {"question": new and new[0]}

    def _reminder(self, record: Record, turn: int | None) -> Record | None:
        said = [record["perception"].get("content"), record.get("params")]
        new = self._reworded(said, own=self._came_from({}, turn))
        if new is None or new == said:
            return None if new is None else record
        perception = record["perception"] | {"content": new[0]}
        return record | {"perception": perception, "params": new[1], REWORDED: True}

    def _reworded(self, said: list[Any], *, own: bool) -> list[Any] | None:
        """The same words in another turn are not this one's, so only its `own` are replaced."""
        rest = " ".join(_texts(self._replaced(said, " ") if own else said))
        if not self._wrong.isdisjoint(words(rest)) and (own or self._quotes(rest)):
            return None
        return [*self._replaced(said, self._new)] if own else said

    def _replaced(self, value: Any, by: str) -> Any:
        if isinstance(value, Mapping):
            return {key: self._replaced(one, by) for key, one in value.items()}
        if isinstance(value, list):
            return [self._replaced(one, by) for one in value]
        if not (isinstance(value, str) and self._old):
            return value
        # The new words may hold the old, and must not grow when a correction is repeated.
        grown = [self._new] if self._old in self._new else []
        either = "|".join(map(re.escape, [*grown, self._old]))
        return re.sub(rf"(?<!\w)(?:{either})(?!\w)", lambda match: by, value)


def _texts(value: Any) -> list[str]:
    if isinstance(value, Mapping | list):
        parts = value.values() if isinstance(value, Mapping) else value
        return [text for part in parts for text in _texts(part)]
    return [] if value is None else [str(value)]


def _turns(memories: Iterable[Record]) -> list[int | None]:
    turns, turn = [], None
    for memory in memories:
        metadata = memory.get("metadata") or {}
        turn = metadata.get(TURN, metadata.get("timestamp", turn))  # older replies have none
        turns.append(turn if isinstance(turn, int) else None)
    return turns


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
