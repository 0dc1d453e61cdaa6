"""Microphones, through PortAudio."""

import queue
import sys
from collections.abc import Callable, Iterator
from datetime import UTC, datetime, timedelta
from typing import Any

from flashbulb.errors import InputError
from flashbulb.records import Samples
from flashbulb.sources.drain import STALL, Drain
from flashbulb.sources.sound import Resampler
from flashbulb.text import first_line

_BLOCK = 0.1  # seconds


def microphones() -> list[str]:
    """Their names, the default first."""
    library = _library()
    found = [device for device in library.query_devices() if device["max_input_channels"]]
    found.sort(key=lambda device: device["index"] != library.default.device[0])
    return list(dict.fromkeys(device["name"] for device in found))


class Microphone(Drain[tuple[Samples, datetime]]):
    """One that is unplugged is looked for again by its name, or a part of that."""

    def __init__(self, name: str | None, on_sound: Callable[[Samples, datetime], object]) -> None:
        self._library, self._wanted, self._on_sound = _library(), name, on_sound
        super().__init__(f"The microphone {name!r}" if name else "The microphone", self._connect)

    def _arrived(self, item: tuple[Samples, datetime]) -> None:
        self._on_sound(*item)

    def _connect(self) -> Iterator[tuple[Samples, datetime]]:
        library, resampler = self._library, Resampler()
        blocks: queue.SimpleQueue[tuple[Any, datetime]] = queue.SimpleQueue()

        def take(block: Any, *_: object) -> None:
            blocks.put((block.copy(), datetime.now(UTC) - timedelta(seconds=len(block) / rate)))

        try:
            if self.trouble:  # PortAudio lists the devices only as it starts
                library._terminate()
                library._initialize()
            device = self._device()
            rate = int(device["default_samplerate"])
            with library.InputStream(rate, int(_BLOCK * rate), device["index"], 1, callback=take):
                while True:
                    block, at = blocks.get(timeout=STALL)
                    yield resampler.of_array(block[:, 0], rate), at
        except queue.Empty:
            cause = "it has stalled"
        except (library.PortAudioError, LookupError) as error:
            cause = first_line(error)
        raise InputError(
            f"{self.name} gives no sound ({cause}). Check its plug and its permissions. "
            "`flashbulb doctor` lists the microphones."
        )

    def _device(self) -> Any:
        if not self._wanted:
            return self._library.query_devices(kind="input")
        inputs = [one for one in self._library.query_devices() if one["max_input_channels"]]
        fitting = [one for one in inputs if self._wanted.casefold() in one["name"].casefold()]
        if not fitting:
            raise LookupError("there is none of that name")
        return min(fitting, key=lambda one: len(one["name"]))


def _library() -> Any:
    try:
        import sounddevice
    except OSError as error:
        fix = (
            "sudo apt install libportaudio2"
            if sys.platform == "linux"
            else "brew install portaudio"
        )
        raise InputError(f"A microphone needs the library PortAudio. Run `{fix}`.") from error
    return sounddevice
