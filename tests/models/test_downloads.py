import hashlib
import re
import socket
from dataclasses import replace
from functools import partial
from http.server import BaseHTTPRequestHandler

import huggingface_hub
import pytest

from flashbulb import ModelError
from flashbulb.models import catalogue
from flashbulb.models.catalogue import HubFile
from flashbulb.models.downloads import fetch, find
from helpers import python
from servers import http_server

FILE = HubFile("maker/model", "0" * 40, "weights.bin", 7, hashlib.sha256(b"weights").hexdigest())


@pytest.mark.parametrize("place", ["maker/model", "model", "."])
def test_the_models_folder_is_searched_and_its_files_are_checked(tmp_path, monkeypatch, place):
    monkeypatch.setenv("FLASHBULB_MODELS", str(tmp_path))
    path = tmp_path / place / FILE.name
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(b"weights")
    assert fetch(FILE) == path
    path.write_bytes(b"weighty")
    with pytest.raises(ModelError, match=r"fails its hash check.*Delete"):
        fetch(FILE)


def test_every_file_of_the_hub_is_pinned_to_a_commit():
    parts = [*vars(catalogue).values()]
    parts += [part for m in catalogue.BUILT_IN.values() for part in (m.tokenizer, *m.networks)]
    files = {part for part in parts if isinstance(part, HubFile) and not part.url}
    assert catalogue.SFACE_FILE in files
    assert [file.name for file in files if not re.fullmatch("[0-9a-f]{40}", file.revision)] == []


class Hub(BaseHTTPRequestHandler):
    """`server.holds` maps a revision to the file's bytes there."""

    def do_HEAD(self):
        revision = self.path.split("/")[-2].replace("main", "1" * 40)
        content = self.server.holds.get(revision, b"") if "/resolve/" in self.path else b""
        self.send_response(200 if content else 404)
        self.send_header("X-Repo-Commit", revision)
        if not content:
            self.send_header("X-Error-Code", "EntryNotFound")
        self.send_header("ETag", hashlib.sha256(content).hexdigest())
        self.send_header("Content-Length", str(len(content)))
        self.end_headers()
        return content

    def do_GET(self):
        self.wfile.write(self.do_HEAD())

    def log_message(self, *_):
        pass


@pytest.mark.parametrize(
    ("pinned", "on_main", "fault"),
    [(b"weights", b"weighty", None), (b"", b"weights", None), (b"", b"weighty", "hash check")],
)
def test_the_branch_serves_only_the_same_bytes_and_only_if_the_revision_lacks_them(
    tmp_path, monkeypatch, pinned, on_main, fault
):
    file = replace(FILE, branch="main")
    monkeypatch.setenv("NO_PROXY", "127.0.0.1")
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_CACHE", str(tmp_path))
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_OFFLINE", False)
    with http_server(Hub) as hub:
        hub.holds = {"0" * 40: pinned, "1" * 40: on_main}
        real = partial(huggingface_hub.hf_hub_download, endpoint=hub.url.removesuffix("/v1"))
        monkeypatch.setattr(huggingface_hub, "hf_hub_download", real)
        if fault:
            with pytest.raises(ModelError, match=fault):
                fetch(file)
        else:
            assert fetch(file).read_bytes() == find(file).read_bytes() == b"weights"


def test_a_hub_that_cannot_be_reached_names_the_cause_and_the_fix(tmp_path):
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        result = python(
            "-c",  # the hub's client sleeps 23 s between its tries
            "import time; time.sleep = lambda _: None; from flashbulb.cli import main; main()",
            "models",
            HF_ENDPOINT=f"http://127.0.0.1:{closed.getsockname()[1]}",
            HF_HUB_CACHE=tmp_path,
            FLASHBULB_CACHE=tmp_path,
            FLASHBULB_MODELS=tmp_path,
            NO_PROXY="127.0.0.1",
        )
    assert result.returncode == 1
    assert result.stdout.split()[:2] == ["siglip", "missing"]
    assert "Traceback" not in result.stderr
    assert "Cannot download" in result.stderr.splitlines()[-1]
    assert "FLASHBULB_MODELS" in result.stderr.splitlines()[-1]
