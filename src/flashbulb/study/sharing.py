"""Memories that share their models, so that nothing is worked out twice for two policies."""

import hashlib
import threading
from collections.abc import Callable, Sequence
from datetime import datetime
from pathlib import Path
from typing import Any

import numpy as np

from flashbulb.capture.moment import Picture
from flashbulb.config import Config
from flashbulb.memory import SelectiveMemory
from flashbulb.models.choice import Models
from flashbulb.records import Frame, Pixels, Sighting
from flashbulb.study.scratch import ScratchStore

# Their answers depend on their arguments alone.
_WHOLE = {"embed_image", "embed_text", "embed_name", "regions", "caption", "adapted", "answers"}
_WHOLE |= {"probabilities", "detect"}
_ROW_BY_ROW = {"encode", "relevance"}
_ROLES = "embedder", "captioner", "sentence_encoder", "emotions", "detector", "reader"


class _Remembering:
    """A model that gives its earlier answer to the same question."""

    def __init__(self, model: object) -> None:
        self._model, self._lock = model, threading.RLock()
        self.answers_given: dict[bytes, Any] = {}

    def __getattr__(self, name: str) -> Any:
        member = getattr(self._model, name)
        if name in _WHOLE:
            return lambda *arguments: self._once(name, member, *arguments)
        if name in _ROW_BY_ROW:
            return lambda *a: [self._once(name, member, *a[:-1], [row])[0] for row in a[-1]]
        return member

    def _once(self, name: str, method: Callable[..., Any], *arguments: object) -> Any:
        digest = hashlib.sha1(name.encode(), usedforsecurity=False)
        for one in arguments:
            digest.update(
                np.ascontiguousarray(one).data
                if isinstance(one, np.ndarray)
                else ascii(one).encode()
            )
        with self._lock:
            if (key := digest.digest()) not in self.answers_given:
                self.answers_given[key] = method(*arguments)
            return self.answers_given[key]


class _NoVectors:
    """For a policy that never compares pictures."""

    name = "none"

    def embed_image(self, image: Pixels) -> Sequence[float]:
        return [1.0]

    def embed_text(self, text: str) -> Sequence[float]:
        return [1.0]


class Shared:
    def __init__(self, config: Config) -> None:
        self._real = Models(config)
        self._held: dict[int, _Remembering] = {}
        self._frame: tuple[Pixels, Frame] | None = None

    def of(self, role: str) -> Any:
        """That model of `Models`, if there is one."""
        model = getattr(self._real, role)
        return model and self._held.setdefault(id(model), _Remembering(model))

    def forget(self) -> None:
        """Between two participants."""
        for model in self._held.values():
            model.answers_given.clear()

    def frame(self, pixels: Pixels, at: datetime) -> Frame:
        """The same one for every memory, which so grade and compress it once."""
        if self._frame is None or self._frame[0] is not pixels:
            self._frame = pixels, Frame(np.ascontiguousarray(pixels), at)
        return self._frame[1]

    def latest_jpeg(self) -> bytes:
        return Picture(self._frame[1]).jpeg if self._frame else b""

    def open(
        self, folder: Path, config: Config, *, recalls: bool, captions: bool = False
    ) -> SelectiveMemory:
        """One that never `recalls` makes no regions."""
        return _Memory(self, folder, config, recalls, captions)


class _Memory(SelectiveMemory):
    def __init__(
        self, shared: Shared, folder: Path, config: Config, recalls: bool, captions: bool
    ) -> None:
        self._shared, self._recalls, self._captions = shared, recalls, captions
        super().__init__(folder if recalls else ScratchStore(folder), config=config)

    def see(self, image: Any, *, person: Any = None, at: Any = None, **given: Any) -> Sighting:
        frame = self._shared.frame(image, at)
        return self._parts.intake.see(frame, person, given["still"], True)

    def _models(self, config: Config, *given: Any) -> Models:
        shared, rules = self._shared, config.selective_memory
        models = _Models(config)
        models.shared = shared
        for role in (*_ROLES, "reranker", "command_reader"):
            setattr(models, role, shared.of(role))
        if not self._captions:
            models.captioner = None
        if not self._recalls:
            models.detector = None
            if not (rules.judge_frames or rules.policy in ("adaptive", "vision")):
                models.embedder = _NoVectors()
        return models


class _Models(Models):
    shared: Shared

    @property
    def faces(self) -> Any:
        return self.shared.of("faces")  # only now, since that loads it
