"""Faults that come again with every message."""

import logging
import traceback
from collections.abc import Iterator
from contextlib import contextmanager

from flashbulb.errors import FlashbulbError

log = logging.getLogger(__name__)

_MOST_KINDS = 200


class Faults:
    def __init__(self) -> None:
        self._told: set[str] = set()

    def warn(self, text: str, kind: str | None = None) -> None:
        """Once for each kind."""
        if (kind := kind or text) not in self._told and len(self._told) < _MOST_KINDS:
            self._told.add(kind)
            log.warning("%s", text)

    @contextmanager
    def skipping(self, topic: str) -> Iterator[None]:
        """No message may end the node."""
        try:
            yield
        except Exception as error:
            why = reason(error)
            kind = " ".join([topic, *(word for word in why.split()[:3] if word.isalpha())])
            self.warn(f"A message on {topic} is skipped, as are any like it: {why}", kind)


def reason(error: Exception) -> str:
    """Of a library's error only the place, since its text may quote what someone said."""
    if isinstance(error, FlashbulbError):
        return str(error)[:400]
    place = traceback.extract_tb(error.__traceback__)[-1]
    return f"{type(error).__name__} was raised in {place.filename}, line {place.lineno}."
