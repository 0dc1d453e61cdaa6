"""Prometheus metrics. No label names a person."""

import math
from collections.abc import Callable
from typing import Any

from prometheus_client import (
    CollectorRegistry,
    Counter,
    Gauge,
    Histogram,
    ProcessCollector,
    generate_latest,
)

from flashbulb.errors import StoreError
from flashbulb.memory import SelectiveMemory
from flashbulb.records import Event


class Metrics:
    def __init__(self, memory: SelectiveMemory, camera: Callable[[], dict[str, Any]]) -> None:
        self._registry = CollectorRegistry()
        ours: dict[str, Any] = {"namespace": "flashbulb", "registry": self._registry}
        self._requests = Counter("requests", "HTTP requests.", ["route", "status"], **ours)
        self._seconds = Histogram("request_seconds", "Time to a response.", ["route"], **ours)
        self._events = Counter("events", "Events of this process.", ["kind"], **ours)
        self._decisions = Counter("decisions", "Final decisions.", ["outcome"], **ours)
        gauges: dict[tuple[str, str], Callable[[], float | None]] = {
            ("paused", "1 while the store is paused."): lambda: memory.paused,
            ("backlog", "Scenes that wait for a caption or vector."): lambda: (
                memory.status().unfinished
            ),
            ("free_bytes", "Free on the store's disk."): memory.store.free_bytes,
            ("frame_age_seconds", "Since the camera's last frame."): lambda: camera().get(
                "frame_age"
            ),
        }
        for (name, meaning), read in gauges.items():
            Gauge(name, meaning, **ours).set_function(_or_nan(read))
        ProcessCollector(registry=self._registry)

    def request(self, route: str, status: int, seconds: float) -> None:
        self._requests.labels(route, status).inc()
        self._seconds.labels(route).observe(seconds)

    def hear(self, event: Event) -> None:
        self._events.labels(event.kind).inc()
        if event.decision and not event.decision.pending:
            self._decisions.labels("kept" if event.decision.kept else "skipped").inc()

    def text(self) -> bytes:
        return generate_latest(self._registry)


def _or_nan(read: Callable[[], float | None]) -> Callable[[], float]:
    def value() -> float:
        try:
            return math.nan if (number := read()) is None else float(number)
        except StoreError:
            return math.nan

    return value
