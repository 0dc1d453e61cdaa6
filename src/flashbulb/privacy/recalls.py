"""For a study: what each person asked, and what it recalled. It is the one log with their words."""

import logging
import math
from collections.abc import Callable, Sequence
from datetime import datetime

from flashbulb.config import Config
from flashbulb.errors import ErasedError, StoreError
from flashbulb.privacy.permissions import Permissions
from flashbulb.records import Scene
from flashbulb.store.base import RECALL_LOG, Store

log = logging.getLogger(__name__)


class RecallLog:
    def __init__(
        self,
        config: Config,
        store: Store,
        permissions: Permissions,
        screen: Callable[[str, str, datetime], str | None],
    ) -> None:
        self._screen = screen
        self._on = config.study.log_recall
        self._store = store
        self._permissions = permissions

    def add(
        self, person: str, asked: object, at: datetime, hits: Sequence[tuple[Scene, float | None]]
    ) -> None:
        """Each hit is a scene and its confidence. What a brief tells unasked has none."""
        if not self._on or not self._store.profile(person):
            return
        question = self._screen(person, asked, at) if isinstance(asked, str) else None
        try:
            with self._store.lock(person):
                terms = self._permissions.terms(person)
                if self._permissions.logs(terms):
                    entry = {
                        "at": at.isoformat(),
                        "question": question,
                        "condition": terms.condition,
                        "hits": [
                            {"scene_id": scene.id, "confidence": sure} for scene, sure in hits
                        ],
                    }
                    self._store.append(person, RECALL_LOG, entry, math.inf)
        except ErasedError:
            pass
        except StoreError as error:  # the answer itself stands
            log.warning("A question was not logged. %s", error)
