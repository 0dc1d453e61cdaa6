import hashlib
import socket

import pytest

from flashbulb import ModelError
from flashbulb.models.catalogue import HubFile
from flashbulb.models.downloads import fetch
from helpers import flashbulb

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


def test_a_hub_that_cannot_be_reached_names_the_cause_and_the_fix(tmp_path):
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        result = flashbulb(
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
