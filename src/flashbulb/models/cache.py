"""The cache of built graphs, and making a built-in model ready to load."""

import logging
import shutil
import subprocess
import sys
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Literal

from filelock import FileLock

from flashbulb.errors import ModelUnavailableError
from flashbulb.models.catalogue import BuiltIn, Graph, HubFile
from flashbulb.models.downloads import cache_folder, fetch, find

log = logging.getLogger(__name__)


def graphs_folder() -> Path:
    return cache_folder() / "graphs"


def state(model: BuiltIn) -> Literal["ready", "downloaded", "missing"]:
    """How far this machine is from loading the model. It changes nothing."""
    unbuilt = _unbuilt(model)
    if any(find(file) is None for file in _plain_files(model) + [g.checkpoint for g in unbuilt]):
        return "missing"
    return "downloaded" if unbuilt else "ready"


def download_size(model: BuiltIn) -> int:
    checkpoints = {part.checkpoint for part in model.networks if isinstance(part, Graph)}
    return sum(file.size for file in checkpoints.union(_plain_files(model)))


def prepare(model: BuiltIn) -> None:
    """Download, check and build whatever of the model is not ready."""
    for file in _plain_files(model):
        fetch(file)
    for graph in _unbuilt(model):
        network_path(graph)


def network_path(network: Graph | HubFile) -> Path:
    """The ONNX file, fetched or built first if need be."""
    if isinstance(network, HubFile):
        return fetch(network)
    path = _built_path(network)
    if not path.is_file():
        try:
            _build(network, path)
        except OSError as error:
            raise ModelUnavailableError(
                f"Cannot write to {graphs_folder()}: {error.strerror}. "
                "Set FLASHBULB_CACHE to a writable folder with 2 GB free."
            ) from error
    return path


def converted(source: Path, name: str, convert: Callable[[bytes], bytes]) -> Path | bytes:
    """A small network in another form. Where it cannot be kept, it is made at every start."""
    path = graphs_folder() / name
    with suppress(OSError):
        if path.is_file():
            return path
    content = convert(source.read_bytes())
    with suppress(OSError):
        path.parent.mkdir(parents=True, exist_ok=True)
        with FileLock(path.with_suffix(".lock")):
            path.with_suffix(".draft").write_bytes(content)
            path.with_suffix(".draft").replace(path)
    return content


def _plain_files(model: BuiltIn) -> list[HubFile]:
    parts = model.tokenizer, model.merges, *model.networks
    return [part for part in parts if isinstance(part, HubFile)]


def _unbuilt(model: BuiltIn) -> list[Graph]:
    graphs = [part for part in model.networks if isinstance(part, Graph)]
    return [graph for graph in graphs if not _built_path(graph).is_file()]


def _built_path(graph: Graph) -> Path:
    return graphs_folder() / f"{graph.name}-v{graph.version}" / "model.onnx"


def _build(graph: Graph, path: Path) -> None:
    folder, draft = path.parent, path.parent.with_suffix(".draft")
    folder.parent.mkdir(parents=True, exist_ok=True)
    with FileLock(folder.with_suffix(".lock")):
        if path.is_file():
            return
        checkpoint = fetch(graph.checkpoint)
        log.info("Building %s for ONNX Runtime (once)", graph.name)
        for leftover in (folder, draft):
            shutil.rmtree(leftover, ignore_errors=True)
        draft.mkdir()
        # In a process of its own, so that the memory it takes goes back to the system.
        command = [sys.executable, "-P", "-m", "flashbulb.models.graphs", graph.name]
        result = subprocess.run(
            [*command, checkpoint, draft], capture_output=True, text=True, errors="replace"
        )
        if result.returncode:
            shutil.rmtree(draft)
            cause = result.stderr.strip().rpartition("\n")[2] or "the system stopped it"
            raise ModelUnavailableError(
                f"Building {graph.name} failed ({cause}). It needs 1 GB of free memory and "
                f"1 GB of disk in {folder.parent}; then run `flashbulb models`."
            )
        draft.rename(folder)
