"""The default voice detector: Silero's, on ONNX Runtime."""

import zipfile
from collections.abc import Callable
from pathlib import Path

import numpy as np

from flashbulb.models.catalogue import SILERO_FILE
from flashbulb.models.runtime import Network
from flashbulb.records import SLICE, Samples, Vector

_BEFORE = 64  # samples that the network is given ahead of each slice


def _unpacked(wheel: Path) -> bytes:
    with zipfile.ZipFile(wheel) as files:
        return files.read("silero_vad/data/silero_vad_16k_sequence.onnx")


class Silero:
    def __init__(self) -> None:
        self._network = Network(SILERO_FILE, light=True, convert=_unpacked)

    def prepare(self) -> None:
        self._network.load()

    def stream(self) -> Callable[[Samples], Vector]:
        before = np.zeros(_BEFORE, np.float32)
        state = dict.fromkeys("hc", np.zeros((1, 1, 128), np.float32))

        def chances(samples: Samples) -> Vector:
            joined = np.concatenate([before, samples])
            before[:] = joined[-_BEFORE:]
            rows = np.lib.stride_tricks.sliding_window_view(joined, _BEFORE + SLICE)[::SLICE]
            found, state["h"], state["c"] = self._network.run({"input": rows.copy(), **state})
            return found.ravel()

        return chances
