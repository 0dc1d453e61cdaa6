"""The real command, driven by the MCP library's own client."""

import base64
import json
import os
import sys

import pytest
from mcp import Client, StdioServerParameters

from flashbulb.pictures import encode_jpeg
from helpers import ROOT, colour_of, meet, picture, three_colours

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
