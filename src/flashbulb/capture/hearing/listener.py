"""Listening in the background, so that neither a camera nor a microphone waits for the words."""

import logging
import queue
import threading
import time
from collections.abc import Callable
from datetime import datetime, timedelta, tzinfo
from typing import Any, Self

from numpy.typing import NDArray

from flashbulb.capture.health import LOG_EVERY
from flashbulb.capture.hearing.ears import Ears, Utterance
from flashbulb.errors import FlashbulbError
from flashbulb.records import RATE, Samples
from flashbulb.sources.sound import Resampler
from flashbulb.text import counted
from flashbulb.times import to_utc

log = logging.getLogger(__name__)

_MOST_SOUND, _MOST_SPEECH = 60.0, 120.0  # seconds that wait to be searched, and to be transcribed
_BEHIND = 45.0  # seconds of speech, which is more than one utterance
_SILENCE = 2.0  # seconds without any sound, after which an utterance has ended


class Listener:
    """Its decisions go to the memory's subscribers. Leaving it waits for what has been said."""

    def __init__(self, ears: Ears, zone: tzinfo) -> None:
        self._ears, self._zone, self._resampler = ears, zone, Resampler()
        self._sound: queue.SimpleQueue[tuple[Samples, datetime, bool] | None] = queue.SimpleQueue()
        self._speech: queue.SimpleQueue[Utterance | datetime | None] = queue.SimpleQueue()
        self._waiting = {"sound": 0.0, "speech": 0.0}
        self._lock = threading.Lock()
        self._lost: datetime | None = None
        self._fault: tuple[float, str] | None = None
        self._threads = [
            threading.Thread(target=work, name="flashbulb-ears", daemon=True)
            for work in (self._search, self._transcribe)
        ]
        self.dropped = 0
        """Utterances for which there was no room."""

    def __enter__(self) -> Self:
        for thread in self._threads:
            thread.start()
        return self

    def __exit__(self, *_: object) -> None:
        self._sound.put(None)
        for thread in self._threads:
            thread.join()

    def put(self, samples: NDArray[Any], at: datetime | None = None, *, rate: int = RATE) -> None:
        """It takes samples as `listen` does, and returns at once."""
        samples = self._resampler.of_array(samples, rate)
        length = timedelta(seconds=len(samples) / RATE)
        timed = at is not None
        at = to_utc(at, self._zone) - (timedelta() if timed else length)
        if self._add("sound", len(samples) / RATE, _MOST_SOUND):
            self._sound.put((samples, at, timed))
        else:
            self._lost = at + length
            self._fail("Voice detection has fallen behind, and sound is being dropped.")

    @property
    def trouble(self) -> str | None:
        if self._fault and time.monotonic() - self._fault[0] < LOG_EVERY:
            return self._fault[1]
        if (waiting := self._waiting["speech"]) > _BEHIND:
            return f"Speech recognition is {waiting:.0f} s of speech behind."
        return None

    def _search(self) -> None:
        while True:
            try:
                sound = self._sound.get(timeout=_SILENCE)
            except queue.Empty:
                self._try(lambda: self._pass_on(self._ears.flush()))
                continue
            if sound is None:
                break
            self._add("sound", -len(sound[0]) / RATE)
            self._try(lambda: self._pass_on(self._ears.catch(*sound[:2], timed=sound[2])))  # noqa: B023
        self._try(lambda: self._pass_on(self._ears.flush()))
        self._speech.put(None)

    def _pass_on(self, utterances: list[Utterance]) -> None:
        for utterance in utterances:
            if not self._add("speech", len(utterance.speech.samples) / RATE, _MOST_SPEECH):
                self._lost, self.dropped = utterance.speech.end, self.dropped + 1
                dropped = counted(self.dropped, "utterance")
                self._fail(f"Speech recognition has fallen behind, and has dropped {dropped}.")
                continue
            if (lost := self._lost) and lost <= utterance.speech.end:
                self._speech.put(lost)
                self._lost = None
            self._speech.put(utterance)

    def _transcribe(self) -> None:
        while item := self._speech.get():
            if isinstance(item, datetime):
                self._ears.lose(item)
            else:
                self._try(lambda: self._ears.write(item))
                self._add("speech", -len(item.speech.samples) / RATE)

    def _add(self, what: str, seconds: float, most: float = float("inf")) -> bool:
        with self._lock:
            fits = self._waiting[what] < 0.01 or self._waiting[what] + seconds <= most
            self._waiting[what] += seconds * fits
            return fits

    def _try(self, step: Callable[[], object]) -> None:
        try:
            step()
        except FlashbulbError as error:
            self._fail(str(error))
        except Exception as error:  # a back end may raise anything, and its text may hold words
            self._fail(f"Listening failed ({type(error).__name__}).")

    def _fail(self, trouble: str) -> None:
        logged_at = self._fault[0] if self._fault else -LOG_EVERY
        if time.monotonic() - logged_at >= LOG_EVERY:
            logged_at = time.monotonic()
            log.error("%s", trouble)
        self._fault = logged_at, trouble
