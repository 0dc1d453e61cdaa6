"""When to ask a model again that could not be had."""

import time
from dataclasses import dataclass

_FIRST, _LONGEST = 5.0, 120.0  # seconds; the pause doubles with each failure
_WORTH_WAITING, _PROMISES = 60.0, 3


@dataclass
class Outage:
    failures: int = 0
    pause: float = 0.0
    ends: float = 0.0
    """On the monotonic clock."""
    is_brief: bool = False
    """Whether the server said that it will soon be back, and has not often said so in vain."""

    def fail(self, retry_after: float | None) -> None:
        self.failures += 1
        believed = retry_after is not None and self.failures <= _PROMISES
        own = 0 if believed else min(_FIRST * 2 ** min(self.failures - 1, 10), _LONGEST)
        self.pause = max(retry_after or 0, own)
        self.ends = time.monotonic() + self.pause
        self.is_brief = believed and self.pause <= _WORTH_WAITING

    @property
    def left(self) -> float:
        return max(0.0, self.ends - time.monotonic())
