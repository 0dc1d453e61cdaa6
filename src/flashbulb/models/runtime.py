"""Loading networks into ONNX Runtime, and their tokenizers, on first use."""

import logging
import os
import threading
import time
from collections.abc import Callable, Mapping
from contextlib import nullcontext
from pathlib import Path
from typing import Any

from numpy.typing import NDArray

from flashbulb.cores import Turn, budget
from flashbulb.errors import ModelUnavailableError
from flashbulb.heap import give_back_memory
from flashbulb.models.cache import network_path
from flashbulb.models.catalogue import Graph, HubFile
from flashbulb.models.downloads import fetch
from flashbulb.text import first_line

log = logging.getLogger(__name__)

_DIRECT_ML = "DmlExecutionProvider"
_GPU_PROVIDERS = "CUDAExecutionProvider", "MIGraphXExecutionProvider", _DIRECT_ML
# DirectML forbids two runs of one session at once, and its sessions share a device on which even
# runs of different ones crash. So all of them are made, run and freed in turns.
_direct_ml_turn = threading.Lock()
# Seconds. Without a pause, every scene would wait anew for a hub that does not answer.
_RETRY_AFTER = 60


class Network:
    """One ONNX graph. Several threads may run it at once.

    A `light` one runs for frame after frame, on one CPU thread: waking more would cost more than
    it saves. A `mapped` one loads at once and runs a little slower, as its weights stay in their
    file. `convert` gives what is loaded in place of the file.
    """

    def __init__(
        self,
        source: Graph | HubFile | Path,
        *,
        light: bool = False,
        mapped: bool = False,
        convert: Callable[[Path], Path | bytes] | None = None,
    ) -> None:
        self._source = source
        self._light, self._mapped, self._convert = light, mapped, convert
        self._session: Any = None
        self._turn: Turn = nullcontext()
        self._failure: str | None = None
        self._retry_at = 0.0
        self._lock = threading.Lock()

    def load(self) -> Any:
        with self._lock:
            if self._failure and time.monotonic() < self._retry_at:
                raise ModelUnavailableError(self._failure)
            if self._session is None:
                try:
                    self._session = self._open()
                except ModelUnavailableError as error:
                    self._failure, self._retry_at = str(error), time.monotonic() + _RETRY_AFTER
                    raise
                give_back_memory()
            return self._session

    def run(self, inputs: Mapping[str, NDArray[Any]]) -> list[NDArray[Any]]:
        session = self.load()
        with self._turn, budget().light if self._light else budget().heavy:
            return list(session.run(None, inputs))

    def unload(self) -> None:
        with self._lock, self._turn:
            self._session = None
        give_back_memory()

    def _open(self) -> Any:
        import onnxruntime

        # For programs that imported it before flashbulb could set the environment variable.
        onnxruntime.disable_telemetry_events()
        shipped = isinstance(self._source, Path)
        path = self._source if isinstance(self._source, Path) else network_path(self._source)
        options = onnxruntime.SessionOptions()
        options.log_severity_level = 4  # failures arrive as exceptions
        # Spinning threads gain little here, and burn a core that another model could use.
        options.add_session_config_entry("session.intra_op.allow_spinning", "0")
        options.enable_mem_pattern = False  # DirectML forbids it, and it doubles working memory
        if self._mapped:
            options.add_session_config_entry("session.disable_prepacking", "1")
        if threads := 1 if self._light else budget().heavy_threads:
            options.intra_op_num_threads = threads
        elif hasattr(os, "sched_getaffinity") and len(os.sched_getaffinity(0)) != os.cpu_count():
            # Left alone, it starts a thread for each of the host's cores, allowed or not.
            options.intra_op_num_threads = len(os.sched_getaffinity(0))
        # The hub's cache holds links, which ONNX Runtime may refuse to follow.
        model = self._convert(path) if self._convert else path.resolve()
        try:
            session = _session(model, options, may_use_gpu=not self._light)
        except Exception as error:  # its error classes share no base
            spoilt = model if self._convert and isinstance(model, Path) else path.parent
            fix = f"Delete {spoilt} and run `flashbulb models`"
            raise ModelUnavailableError(
                f"Cannot load {self._source.name} ({first_line(error)}). "
                f"{'Install flashbulb again' if shipped else fix}."
            ) from error
        self._turn = _direct_ml_turn if _DIRECT_ML in session.get_providers() else nullcontext()
        return session


def _session(model: Path | bytes, options: Any, *, may_use_gpu: bool) -> Any:
    import onnxruntime

    gpus = [name for name in _GPU_PROVIDERS if name in onnxruntime.get_available_providers()]
    if gpus and may_use_gpu and os.environ.get("FLASHBULB_DEVICE") != "cpu":
        try:
            with _direct_ml_turn if gpus[0] == _DIRECT_ML else nullcontext():
                providers = [gpus[0], "CPUExecutionProvider"]
                return onnxruntime.InferenceSession(model, options, providers)
        except Exception as error:
            log.warning("%s failed, so the CPU is used: %s.", gpus[0], first_line(error))
    return onnxruntime.InferenceSession(model, options, ["CPUExecutionProvider"])


def load_tokenizer(file: HubFile) -> Any:
    from tokenizers import Tokenizer

    return Tokenizer.from_file(str(fetch(file)))
