import json
import multiprocessing
import os
import sys
from contextlib import ExitStack

import httpx
import pytest
from click.testing import CliRunner

from database import Postgres, find_postgres
from faces import PatchFaces
from fake_flashbulb import FAKES
from flashbulb import SelectiveMemory
from flashbulb.cli import cli
from flashbulb.config.layers import ENVIRONMENT
from flashbulb.errors import ModelUnavailableError
from flashbulb.models import cache, choice
from flashbulb.models.catalogue import BUILT_IN
from flashbulb.models.face_choice import load_face_model
from flashbulb.serve.http import Server
from flashbulb.testing import FakeCaptioner, FakeEmbedder, FakeSentenceEncoder
from helpers import DATA, absent, configured, settings
from voices import ToneDetector, ToneRecogniser


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    for item in items:
        if "transformers" in item.fixturenames:
            item.add_marker("pytorch")


@pytest.fixture(autouse=True)
def _own_environment(monkeypatch, tmp_path):
    """No test may read or write the developer's store, or depend on their settings."""
    secrets = (
        "FLASHBULB_CAPTION_KEY",
        "FLASHBULB_CHAT_KEY",
        "FLASHBULB_SPEECH_KEY",
        "FLASHBULB_TOKEN",
        "FLASHBULB_UPSTREAM_KEY",
    )
    for name in (*ENVIRONMENT, *secrets, "FLASHBULB_CONFIG"):
        monkeypatch.delenv(name, raising=False)
    monkeypatch.setenv("FLASHBULB_STORE", str(tmp_path / "default-store"))
    monkeypatch.setenv("FLASHBULB_SPOOL", str(tmp_path / "spool"))
    monkeypatch.setenv("FLASHBULB_TOKEN_FILE", str(tmp_path / "config" / "token"))


@pytest.fixture
def anyio_backend():
    return "asyncio"


@pytest.fixture
def store(tmp_path):
    return tmp_path / "store"


@pytest.fixture(scope="session")
def processes():
    if sys.platform != "linux":  # macOS's own libraries, which OpenCV loads, do not survive a fork
        return multiprocessing.get_context("spawn")
    context = multiprocessing.get_context("forkserver")
    context.set_forkserver_preload(["flashbulb", "cv2", "pytest", "av"])
    return context


@pytest.fixture(scope="session")
def postgres():
    if (programs := find_postgres()) is None:
        absent("PostgreSQL")
    with Postgres(programs) as server:
        yield server


@pytest.fixture
def database(postgres):
    """The URL of a new, empty database."""
    postgres.start()
    return postgres.new_database()


@pytest.fixture
def open_memory(store):
    """Opens a memory with fake models. Keywords that it does not take are rules."""
    opened = []

    def open_one(preset=None, *, folder=store, config=None, **keywords):
        own = (
            "policy",
            "captions",
            "embedder",
            "captioner",
            "sentence_encoder",
            "faces",
            "emotions",
            "recogniser",
        )
        options = {
            "embedder": FakeEmbedder(),
            "captioner": FakeCaptioner(),
            "sentence_encoder": FakeSentenceEncoder(),
            "faces": PatchFaces(),
            "recogniser": ToneRecogniser(),
            "voice_detector": ToneDetector(),
        } | {name: keywords.pop(name) for name in own if name in keywords}
        config = config or settings(**keywords)
        opened.append(SelectiveMemory(folder, config=config, preset=preset, **options))
        return opened[-1]

    yield open_one
    for memory in opened:
        memory.close()


@pytest.fixture
def memory(open_memory):
    return open_memory()


@pytest.fixture
def run(monkeypatch, store):
    """Runs a command in this process, with fake models in place of the built-in ones."""
    for name, fake in FAKES.items():
        monkeypatch.setattr(choice, name, fake)
    monkeypatch.setenv("FLASHBULB_STORE", str(store))

    def run_one(*arguments, status=0, typed=None):
        result = CliRunner().invoke(cli, list(map(str, arguments)), typed, catch_exceptions=False)
        assert status in (result.exit_code, None), result.output
        if "--json" in arguments and result.stdout:
            result.json = json.loads(result.stdout)
        return result

    return run_one


@pytest.fixture
def serve(open_memory, store):
    """Starts a real server, with fake models. Gives a client, with `memory` and `url`."""
    with ExitStack() as stack:

        def serve_one(*, signed_in=True, folder=store, **sections):
            listening = {"port": 0} | sections.pop("serve", {})
            memory = open_memory(folder=folder, config=configured(serve=listening, **sections))
            server = stack.enter_context(Server(memory))
            client = stack.enter_context(
                httpx.Client(base_url=server.url, trust_env=False, timeout=30)
            )
            if signed_in:
                client.headers["Authorization"] = f"Bearer {server.site.access.token}"
            client.memory, client.url, client.site = memory, server.url, server.site
            return client

        yield serve_one


@pytest.fixture(scope="session")
def data():
    if DATA is None:
        pytest.skip("needs the evaluation data: make test DATA=FOLDER")
    assert DATA.is_dir(), f"{os.environ['FLASHBULB_DATA']} is not a folder"
    return DATA


@pytest.fixture(scope="session")
def real_models():
    try:
        for name in ("siglip", "owlvit", "minilm", "reranker", "reader", "smolvlm"):
            cache.prepare(BUILT_IN[name])
    except ModelUnavailableError as error:
        absent(f"the built-in models ({error})")


def _face_model(name):
    try:
        load_face_model(name)
    except ModelUnavailableError as error:
        absent(f"the face model {name} ({error})")
    return name


@pytest.fixture(scope="session")
def sface():
    return _face_model("sface")


@pytest.fixture(scope="session")
def dlib():
    return _face_model("dlib")


@pytest.fixture(scope="session")
def any_face_model():
    return _face_model("auto")


@pytest.fixture(params=["sface", "dlib"])
def face_model(request):
    return request.getfixturevalue(request.param)


@pytest.fixture(scope="session")
def transformers():
    try:
        import torch  # noqa: F401
        import transformers
    except ImportError:
        absent('PyTorch and transformers: pip install ".[reference]"')
    return transformers
