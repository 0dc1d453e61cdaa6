"""The real command, driven by the MCP library's own client."""

import base64
import json
import os
import sys
import threading

import numpy as np
import pytest
from mcp import Client, StdioServerParameters

from flashbulb.pictures import encode_jpeg
from flashbulb.serve.mcp import Loading, loading, mcp_server
from flashbulb.serve.mcp.results import as_text
from flashbulb.testing import FakeEmbedder, FakeSentenceEncoder
from helpers import ROOT, at, colour_of, meet, picture, three_colours

pytestmark = pytest.mark.anyio

BLUE = base64.b64encode(encode_jpeg(picture("blue"))).decode()


@pytest.fixture
def connect(store, memory):
    meet(meet(memory), "bo").finish()

    def client(*flags):
        arguments = [ROOT / "tests/fake_flashbulb.py", "mcp", "--store", store, *flags]
        command = {"command": sys.executable, "args": list(map(str, arguments))}
        return Client(StdioServerParameters(**command, env=dict(os.environ)))

    return client


async def tools_of(client):
    return {tool.name: tool for tool in (await client.list_tools()).tools}


async def test_it_keeps_lists_and_recalls_a_picture(connect):
    async with connect() as client:
        assert set(await tools_of(client)) == {
            "brief",
            "recall",
            "list_people",
            "list_scenes",
            "keep",
            "feel",
            "hear",
            "say",
            "list_visits",
        }
        await client.call_tool("keep", {"person": "ada", "image": BLUE, "utterance": "My new kite"})
        found = await client.call_tool("recall", {"person": "ada", "question": "my new kite"})
        words, image = found.content
        assert json.loads(words.text)["scene"]["utterance"] == "My new kite"
        assert (image.mime_type, colour_of(base64.b64decode(image.data))) == ("image/jpeg", "blue")
        none = await client.call_tool("recall", {"person": "bo", "question": "my new kite"})
        assert [part.text for part in none.content] == ["Nothing like that is remembered."]
        feeling = {"person": "bo", "label": "joy", "intensity": 0.9, "image": BLUE}
        assert json.loads((await client.call_tool("feel", feeling)).content[0].text)["kept"]
        listed = json.loads((await client.call_tool("list_people", {})).content[0].text)
        assert [person["scenes"] for person in listed["people"]] == [2, 2]
        for name, given, complaint in [
            (
                "keep",
                {"person": "ada", "image": str(ROOT / "docs/page.png")},
                "base64|not a picture",
            ),
            ("keep", {"person": "ada"}, "neither a picture nor words"),
            ("list_scenes", {"person": "adda"}, "Did you mean"),
            ("forget_person", {"person": "ada"}, "Unknown tool"),
        ]:
            result = await client.call_tool(name, given)
            assert result.is_error and any(
                c in result.content[0].text for c in complaint.split("|")
            )


async def test_a_conversation_needs_no_picture(connect):
    async with connect("--preset", "companion") as client:

        async def call(name, **given):
            return (await client.call_tool(name, {"person": "slack:U7", **given})).content

        assert "Nothing like that" in (await call("recall", question="my home"))[0].text
        await call("say", text="Where do you live?")
        assert json.loads((await call("hear", utterance="Leeds."))[0].text)["kept"]
        await call("keep", utterance="She needs rest", speaker="Dr Wu")
        (found,) = await call("recall", question="Leeds")
        assert json.loads(found.text)["scene"]["has_picture"] is False
        listed = json.loads((await call("list_scenes"))[0].text)["scenes"]
        assert [scene["speaker"] for scene in listed] == ["Dr Wu", None, "agent"]


async def test_it_is_confined_to_one_person(connect, memory, tmp_path):
    camera = three_colours(tmp_path / "camera.mp4")
    async with connect("--person", "ada", "--allow-forget", "--camera", camera) as client:
        tools = await tools_of(client)
        assert "list_people" not in tools and tools["forget_person"].annotations.destructive_hint
        assert not any("person" in tool.input_schema["properties"] for tool in tools.values())
        kept = await client.call_tool("keep", {"person": "bo", "utterance": "Look!"})
        assert json.loads(kept.content[0].text)["person"] == "ada"
        listed = await client.call_tool("list_scenes", {"person": "bo"})
        assert {s["person"] for s in json.loads(listed.content[0].text)["scenes"]} == {"ada"}
        given = {"scene_id": json.loads(kept.content[0].text)["id"], "utterance": "Luke!"}
        assert not (await client.call_tool("correct", given)).is_error
        assert memory.scene("ada", given["scene_id"]).utterance == "Luke!"
        receipt = await client.call_tool("forget_person", {"person": "bo"})
        assert json.loads(receipt.content[0].text)["person"] == "ada"
    assert memory.people() == ["bo"]


async def test_an_agent_learns_nothing_by_a_listing_or_an_error(connect, memory):
    memory.set_consent("ada", "withdrawn")
    async with connect() as client:
        listed = await client.call_tool("list_scenes", {"person": "ada"})
        assert json.loads(listed.content[0].text) == {"total": 0, "scenes": []}
    async with connect("--person", "adda", "--allow-forget") as client:
        refusal = await client.call_tool("forget_person", {})
        assert refusal.is_error and "'ada'" not in refusal.content[0].text


@pytest.mark.parametrize("blank", ["", " ", None])
async def test_a_blank_optional_argument_is_one_left_out(memory, blank):
    scene = meet(memory).keep("ada", utterance="My kite is green.")
    needed = {"person": "ada", "question": "my kite", "label": "joy", "intensity": 0.9}
    needed |= {"utterance": "Hello.", "text": "Hello.", "scene_id": scene.id, "ids": [scene.id]}
    async with Client(mcp_server(memory, person=None, may_erase=True)) as client:
        for name, tool in (await tools_of(client)).items():
            schema = tool.input_schema
            required = [*schema.get("required", ()), *["utterance"] * (name == "keep")]
            given = {key: needed[key] if key in required else blank for key in schema["properties"]}
            result = await client.call_tool(name, given)
            assert not result.is_error, result.content
            if name == "list_scenes":
                assert len(json.loads(result.content[0].text)["scenes"]) == 2
        assert (await client.call_tool("list_people", {"limit": 0})).is_error


async def test_no_result_is_over_a_megabyte(memory):
    noise, long = np.random.default_rng(0), "My kite is " + '"\N{KITE}' * 49_000
    for second in range(2):
        photo = noise.integers(0, 255, (720, 1280, 3), np.uint8)
        memory.keep("ada", photo, utterance=f"My kite number {second}", at=at(second * 600))
        memory.keep("bo", utterance=f"{long} {second}", at=at(second))
    async with Client(mcp_server(memory, person=None, may_erase=True)) as client:

        async def call(name, **given):
            result = await client.call_tool(name, given)
            assert len(json.dumps(result.model_dump(mode="json"))) < 1_000_000, name
            return result.content

        found = await call("recall", person="ada", question="my kite", limit=10)
        assert [part.type for part in found] == ["text", "image"] * 2
        listed = json.loads((await call("list_scenes", person="bo"))[0].text)
        assert listed["truncated"] and len(listed["scenes"]) == 2
        assert json.loads((await call("recall", person="bo", question="my kite"))[0].text)["scene"]
        await call("brief", person="bo", words="my kite", max_tokens=10**7)
        await call("keep", person="bo", utterance=long, description=long)
        await call("forget_scenes", person="bo", ids=[long] * 3)
    receipt = json.loads(as_text({"person": "bo", "scene_ids": ["x" * 30] * 100_000}))
    assert receipt["truncated"] and 1000 < len(receipt["scene_ids"]) < 30_000


async def test_no_call_waits_for_a_download(open_memory, monkeypatch):
    words, pictures, begun = threading.Event(), threading.Event(), []

    class Sentences(FakeSentenceEncoder):
        def encode(self, sentences):
            assert words.wait(30)
            return super().encode(sentences)

    class Pictures(FakeEmbedder):
        def prepare(self):
            begun.append(pictures.is_set())
            assert pictures.wait(30)

    monkeypatch.setattr(loading, "PATIENCE", 0)
    memory = open_memory(sentence_encoder=Sentences(), embedder=Pictures())
    (models := Loading(memory)).start(person="ada", camera=False)
    async with Client(mcp_server(memory, person="ada", may_erase=False, loading=models)) as client:

        async def answer(name, **given):
            return (await client.call_tool(name, given)).content[0].text

        async def once_ready(name, **given):
            while "still being" in (text := await answer(name, **given)):
                pass
            return text

        assert "words are still being" in await answer("hear", utterance="Remember my kite.")
        assert "words are still being" in await answer("brief")
        assert json.loads(await answer("list_scenes"))["total"] == 0
        words.set()
        assert json.loads(await once_ready("keep", utterance="My kite is blue."))["id"]
        assert "My kite is blue." in await answer("recall", question="my kite") and not begun
        assert "pictures are still being" in await answer("keep", image=BLUE)
        pictures.set()
        assert json.loads(await once_ready("keep", image=BLUE))["has_picture"]
    assert len(memory.scenes("ada")) == 2
