"""Each person's decision log. It holds scores and reasons, and never what was said."""

import hashlib
import json
import logging
import math
from contextlib import suppress
from dataclasses import fields
from datetime import datetime

from flashbulb.config import Config
from flashbulb.errors import StoreAwayError, StoreError
from flashbulb.records import Decision
from flashbulb.store.base import DECISION_LOG, Store
from flashbulb.store.failover import Target
from flashbulb.store.scenes import SceneReader

log = logging.getLogger(__name__)

SETTINGS = "settings"
"""The folder of the store's blobs that says what each hash of settings stands for."""

_UNLOGGED = "person", "at", "scene", "erased", "matches"
_PLAIN = [field.name for field in fields(Decision) if field.name not in _UNLOGGED]


class DecisionLog:
    def __init__(self, config: Config, store: Store, scenes: SceneReader) -> None:
        self._robot = config.robot_name
        self._store = store
        self._scenes = scenes
        self._max_bytes = math.inf if config.study.full_log else config.limits.decision_log_mb * 1e6
        self._settings = json.dumps(config.deciding(), indent=2, sort_keys=True).encode()
        self.settings_hash = hashlib.sha256(self._settings).hexdigest()[:12]
        self._explained = False

    def add(self, target: Target, person: str, decision: Decision) -> None:
        """The caller holds their lock."""
        record = {
            "at": decision.at.isoformat(),
            **{name: getattr(decision, name) for name in _PLAIN},
            "settings_hash": self.settings_hash,
            "robot": self._robot,
            "scene_id": decision.scene and decision.scene.id,
        }
        try:
            target.store.append(person, DECISION_LOG, record | target.stamp, self._max_bytes)
            if not self._explained and target.store is self._store:
                self._store.put_blob(None, f"{SETTINGS}/{self.settings_hash}.json", self._settings)
                self._explained = True
        except StoreAwayError:
            raise
        except StoreError as error:  # the decision itself stands
            log.warning("A decision was not logged. %s", error)

    def read(self, person: str) -> list[Decision]:
        """In the order in which they were made."""
        records, decisions = self._store.log(person, DECISION_LOG), []
        ids = {one for record in records if isinstance(one := record.get("scene_id"), str)}
        scenes = self._scenes.many(person, ids)
        for record in records:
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
