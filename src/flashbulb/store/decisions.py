"""Each person's decision log. It holds scores and reasons, and never what was said."""

import logging
from contextlib import suppress
from dataclasses import fields
from datetime import datetime

from flashbulb.errors import StoreError
from flashbulb.records import Decision
from flashbulb.store.base import Store
from flashbulb.store.scenes import SceneReader

log = logging.getLogger(__name__)

_NAME = "decisions"
_PLAIN = [field.name for field in fields(Decision) if field.name not in ("person", "at", "scene")]


class DecisionLog:
    def __init__(self, store: Store, scenes: SceneReader, max_bytes: int) -> None:
        self._store = store
        self._scenes = scenes
        self._max_bytes = max_bytes

    def add(self, person: str, decision: Decision) -> None:
        record = {
            "at": decision.at.isoformat(),
            **{name: getattr(decision, name) for name in _PLAIN},
            "scene_id": decision.scene and decision.scene.id,
        }
        try:
            self._store.append(person, _NAME, record, self._max_bytes)
        except StoreError as error:  # the decision itself stands
            log.warning("A decision was not logged. %s", error)

    def read(self, person: str) -> list[Decision]:
        """In the order in which they were made."""
        scenes = {scene.id: scene for scene in self._scenes.all(person)}
        decisions = []
        for record in self._store.log(person, _NAME):
            with suppress(KeyError, TypeError, ValueError):
                decisions.append(
                    Decision(
                        person=person,
                        at=datetime.fromisoformat(record["at"]),
                        scene=scenes.get(record["scene_id"]),
                        **{name: record[name] for name in _PLAIN if name in record},
                    )
                )
        return decisions
