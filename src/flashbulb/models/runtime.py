"""Loading networks into ONNX Runtime, and their tokenizers, on first use."""

import logging
import os
import threading
import time
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from numpy.typing import NDArray

from flashbulb.errors import ModelUnavailableError
from flashbulb.models.cache import network_path
from flashbulb.models.catalogue import Graph, HubFile
from flashbulb.models.downloads import fetch
from flashbulb.text import first_line

log = logging.getLogger(__name__)

_GPU_PROVIDERS = "CUDAExecutionProvider", "MIGraphXExecutionProvider", "DmlExecutionProvider"
# Seconds. Without a pause, every scene would wait anew for a hub that does not answer.
_RETRY_AFTER = 60


class Network:
    """One ONNX graph. Several threads may run it at once."""

    def __init__(self, source: Graph | HubFile | Path, threads: int | None = None) -> None:
        self._source = source
        self._threads = threads
        self._session: Any = None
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
            return self._session

    def run(self, inputs: Mapping[str, NDArray[Any]]) -> list[NDArray[Any]]:
        return list(self.load().run(None, inputs))

    def _open(self) -> Any:
        import onnxruntime

        # For programs that imported it before flashbulb could set the environment variable.
        onnxruntime.disable_telemetry_events()
        shipped = isinstance(self._source, Path)
        path = self._source if isinstance(self._source, Path) else network_path(self._source)
        options = onnxruntime.SessionOptions()
        options.log_severity_level = 4  # failures arrive as exceptions
        # Spinning between operators is faster, but between runs it would burn a core.
        options.add_session_config_entry("session.force_spinning_stop", "1")
        if self._threads:
            options.intra_op_num_threads = self._threads
        elif hasattr(os, "sched_getaffinity") and len(os.sched_getaffinity(0)) != os.cpu_count():
            # Left alone, it starts a thread for each of the host's cores, allowed or not.
            options.intra_op_num_threads = len(os.sched_getaffinity(0))
        try:
            # The hub's cache holds links, which ONNX Runtime may refuse to follow.
            return _session(path.resolve(), options, may_use_gpu=not shipped)
        except Exception as error:  # its error classes share no base
            fix = f"Delete {path.parent} and run `flashbulb models`"
            raise ModelUnavailableError(
                f"Cannot load {self._source.name} ({first_line(error)}). "
                f"{'Install flashbulb again' if shipped else fix}."
            ) from error


def _session(path: Path, options: Any, *, may_use_gpu: bool) -> Any:
    import onnxruntime

    gpus = [name for name in _GPU_PROVIDERS if name in onnxruntime.get_available_providers()]
    if gpus and may_use_gpu and os.environ.get("FLASHBULB_DEVICE") != "cpu":
        try:
            return onnxruntime.InferenceSession(path, options, [gpus[0], "CPUExecutionProvider"])
        except Exception as error:
            log.warning("%s failed, so the CPU is used: %s.", gpus[0], first_line(error))
    return onnxruntime.InferenceSession(path, options, ["CPUExecutionProvider"])


def load_tokenizer(file: HubFile) -> Any:
    from tokenizers import Tokenizer

    return Tokenizer.from_file(str(fetch(file)))
