"""Counting what came of a `watch`, and saying it."""

import time
from collections import Counter
from datetime import datetime
from typing import Any

from flashbulb.capture.watch import Played
from flashbulb.memory import SelectiveMemory
from flashbulb.records import Event
from flashbulb.text import counted


class Tally:
    def __init__(self, memory: SelectiveMemory) -> None:
        self._memory = memory
        self._began = time.monotonic()
        self._decisions: Counter[bool] = Counter()
        self._reasons: set[str] = set()
        self._stored: dict[str, set[str]] = {}
        self._since: datetime | None = None

    def hear(self, event: Event) -> None:
        if event.kind in ("arrived", "stored") and event.person:
            self._stored.setdefault(event.person, set()).update(
                [event.scene.id] if event.scene else []
            )
            self._since = min(self._since or event.at, event.at)
        elif event.decision and not event.decision.pending:
            self._decisions[event.decision.kept] += 1
            if not event.decision.kept and len(self._reasons) < 2:
                self._reasons.add(event.decision.reason)

    def summary(self, start: datetime, played: Played) -> dict[str, Any]:
        scenes = [
            scene
            for person, ids in self._stored.items()
            for scene in (
                self._memory.scenes(person, since=self._since, or_spooled=True) if ids else ()
            )
            if scene.id in ids
        ]
        return {
            "people": list(self._stored),
            "start": start,
            "seconds": played.seconds,
            "frames": played.frames,
            "turns": played.turns,
            "took": round(time.monotonic() - self._began, 1),
            "already_stored": max(0, self._decisions[True] - sum(map(len, self._stored.values()))),
            "skipped": self._decisions[False],
            "skipped_because": next(iter(self._reasons)) if len(self._reasons) == 1 else None,
            "affect_lines_outside": sorted(turn.row for turn in played.outside),
            "scenes": sorted(scenes, key=lambda scene: scene.at),
        }


def summary_line(summary: dict[str, Any]) -> str:
    captioned = sum(bool(scene.description) for scene in summary["scenes"])
    captions = f" ({captioned} captioned)" if captioned else ""
    again = f", {summary['already_stored']} stored already" if summary["already_stored"] else ""
    because = not summary["scenes"] and summary["skipped_because"]
    why = f": {because}" if because else ""
    people = f" for {', '.join(summary['people'])}" if summary["people"] else ""
    taken = (
        counted(summary["frames"], "frame")
        if summary["frames"]
        else counted(summary["turns"], "turn")
    )
    return (
        f"Watched {summary['seconds']:.1f} s ({taken}) in "
        f"{summary['took']:.1f} s: {counted(len(summary['scenes']), 'scene')} kept"
        f"{people}{captions}{again}, {summary['skipped']} skipped{why}."
    )
