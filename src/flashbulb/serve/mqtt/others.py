"""The other flashbulbs on our prefix, as their status messages tell."""

import time
from collections.abc import Mapping
from typing import Any

_ANSWERS_IN = 2.0  # seconds
# A robot whose flashbulb has crashed or is cut off goes on sending its turns.
_MISSED_FOR = 600.0


class Others:
    def __init__(self) -> None:
        self._heard: dict[str, tuple[str, float]] = {}
        """By client id: its robot's name, and until when it counts as being there."""

    def hear(self, status: Mapping[str, Any], *, retained: bool) -> bool:
        """Gives whether it is new, and so may not know of us."""
        now, client = time.monotonic(), str(status["client_id"])
        heard = {one: entry for one, entry in self._heard.items() if entry[1] > now}
        name, until = heard.get(client, ("", now))
        new = until <= now + _ANSWERS_IN
        if status.get("left"):
            until = now
        elif status.get("online"):
            # One that was retained may be of an earlier run. A live one answers ours at once.
            name = str(status.get("robot"))
            until = max(until, now + (_ANSWERS_IN if retained else _MISSED_FOR))
        self._heard = heard | {client: (name, until)}
        return new and not retained

    def names(self) -> set[str]:
        return {name for name, until in self._heard.values() if until > time.monotonic()}
