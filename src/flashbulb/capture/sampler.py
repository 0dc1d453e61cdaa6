"""The emotion sampler: a line for each person in view, on a timer. It decides nothing."""

import logging
from dataclasses import dataclass

from flashbulb.capture.moment import Picture
from flashbulb.capture.signals import SignalReader
from flashbulb.capture.timeline import Timeline
from flashbulb.config import Config
from flashbulb.errors import ConsentError, StoreError
from flashbulb.privacy.permissions import Permissions
from flashbulb.selection.vision import boosted
from flashbulb.store.base import EXPRESSION_LOG, Record, Store
from flashbulb.store.samples import SampleFiles

log = logging.getLogger(__name__)


@dataclass(eq=False)
class Sampler:
    config: Config
    store: Store
    files: SampleFiles
    signals: SignalReader
    permissions: Permissions

    def __post_init__(self) -> None:
        self._settings = self.config.emotion_sampler
        self._failing = False

    def see(self, timeline: Timeline, people: list[str], picture: Picture) -> None:
        for person in people if self._settings.enabled else ():
            if timeline.due("sample", person, picture.at, self._settings.interval):
                timeline.restart("sample", person, picture.at)
                if expression := self.signals.expression(person, picture):
                    sample = self._sample(person, picture, expression)
                    if self._settings.novelty and self.config.selective_memory.enabled:
                        camera = timeline.camera(picture.source)
                        sample["novelty"] = self.signals.novelty(person, picture, camera)
                    self._write(person, sample)

    def _sample(self, person: str, frame: Picture, expression: dict[str, float]) -> Record:
        scores = boosted(expression, self.config.selective_memory.happy_boost_factor)
        dominant = max(scores, key=scores.__getitem__)
        return {
            "timestamp": frame.at.astimezone(self.config.zone).isoformat(),
            "user_id": person,
            "source": frame.source,
            "dominant_emotion": dominant,
            "confidence": round(scores[dominant], 4),
            "scores": {name: round(score, 4) for name, score in scores.items()},
        }

    def _write(self, person: str, sample: Record) -> None:
        try:
            with self.store.lock(person):
                self.permissions.check(person)
                self.permissions.space.check()
                self.store.admit(person)  # even for the one file, or they could not be erased
                if self.files.named:
                    self.files.append(sample)
                else:
                    self.store.append(person, EXPRESSION_LOG, sample, self._settings.log_mb * 1e6)
            self._failing = False
        except ConsentError:
            pass
        except StoreError as error:
            if not self._failing:
                log.warning("Expressions are not being logged. %s", error)
            self._failing = True
