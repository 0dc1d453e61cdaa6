"""A real small model, behind a real server."""

import sys
from pathlib import Path

import openai
import pytest

from flashbulb.demo.recording import photo_path
from flashbulb.soul import Soul
from flashbulb.soul.llm import LanguageModel
from helpers import ROOT, absent, python
from servers import free_port, program
from souls import heard, say

pytestmark = pytest.mark.anyio

SMALL_MODEL = "HuggingFaceTB/SmolLM2-135M-Instruct"


@pytest.fixture(scope="module")
def real_server(transformers, tmp_path_factory):
    if not transformers.utils.import_utils.is_serve_available():
        absent('transformers serve: pip install ".[reference]"')
    port = free_port()
    command = [Path(sys.executable).with_name("transformers"), "serve", SMALL_MODEL]
    flags = ["--host", "127.0.0.1", "--port", port, "--device", "cpu", "--dtype", "float32"]
    log = tmp_path_factory.mktemp("serve") / "log"
    # One thread, since PyTorch's spin against those of a captioner.
    with program([*command, *flags], port, log, OMP_NUM_THREADS="1"):
        yield f"http://127.0.0.1:{port}/v1"


async def test_a_real_server(real_server):
    model = LanguageModel(real_server, SMALL_MODEL, max_tokens=12, timeout=120)
    soul = Soul("N", lambda working_memory, params: model.reply(working_memory))
    events = heard(soul)
    await say(soul, "What is the capital of France?")
    assert len(events) > 2
    assert events[-1].content.strip() == soul.working_memory[-1].content != ""


def test_the_proxy_gives_it_a_memory(real_server, serve):
    api = serve(preset="companion", serve={"upstream": real_server})
    api.memory.keep("ada", utterance="My cat is called Zanzibar.")
    asked = [{"role": "user", "content": "What is my cat called?"}]
    with openai.OpenAI(base_url=f"{api.url}/v1", api_key=api.site.access.token) as client:

        def reply(**fields):
            chunks = client.chat.completions.create(
                model=SMALL_MODEL,
                messages=asked,
                max_tokens=20,
                temperature=0,
                stream=True,
                **fields,
            )
            return "".join(c.choices[0].delta.content or "" for c in chunks if c.choices)

        assert "Zanzibar" not in reply() and "Zanzibar" in reply(user="ada")


def test_the_companion_example_remembers_across_runs(real_server, real_models, tmp_path):
    command = ROOT / "examples/companion.py", real_server, SMALL_MODEL, tmp_path
    first = python(*command, "Remember this: my cat is called Chelsea.", photo_path("cat"))
    second = python(*command, "Do you remember my cat?")
    assert (first.returncode, second.returncode) == (0, 0), first.stderr + second.stderr
    assert second.stdout.startswith("Pip:")
    assert 'They said: "Remember this: my cat is called Chelsea."' in second.stdout
