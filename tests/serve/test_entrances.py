"""Briefs and results are the same by command, over HTTP, as MCP tools and as MQTT requests."""

import asyncio
import json
from types import SimpleNamespace

import pytest
from mcp import Client

from flashbulb.serve.mcp import mcp_server
from flashbulb.serve.mqtt.requests import Requests
from life import NOW, drop_in, outdate, tell

WHEN = NOW.isoformat()
INSTRUMENT = "Which instrument do I play?"


@pytest.fixture
def api(serve, monkeypatch, tmp_path):
    (tmp_path / "settings.yaml").write_text("timezone: Europe/Zurich\n")
    monkeypatch.setenv("FLASHBULB_CONFIG", str(tmp_path / "settings.yaml"))
    api = serve(preset="companion")
    *_, old, new, _ = tell(
        api.memory,
        (9, "I see. Which instrument do you play?", "agent"),
        (9, "The oboe."),
        (8, "I live in Berlin."),
        (5, "Lisbon is home now."),
        (2, "The vet is on Friday."),
    )
    outdate(monkeypatch, old, new)
    return api


def by_mcp(memory, tool, only=None, **given):
    async def call():
        async with Client(mcp_server(memory, person=only, may_erase=False)) as client:
            return await client.call_tool(tool, {"person": "ada", "now": WHEN} | given)

    return [part.text for part in asyncio.run(call()).content]


def by_mqtt(memory, name, **given):
    sent = []
    link = SimpleNamespace(publish=lambda topic, payload: sent.append(json.dumps(payload)))
    handle = Requests(memory, lambda: link).handlers()[f"flashbulb/{name}/request"]
    handle(json.dumps({"person": "ada"} | given).encode(), NOW)
    return json.loads(*sent)


def briefs(api, run, words, tokens=600):
    """The three that are JSON."""
    query = {"now": WHEN, "max_tokens": tokens} | ({"q": words} if words else {})
    flags = "--now", WHEN, "--max-tokens", tokens, "--json"
    return [
        run("brief", "ada", *[words] * bool(words), *flags).json,
        api.get("/api/people/ada/brief", params=query).json(),
        by_mqtt(api.memory, "brief", words=words, max_tokens=tokens),
    ]


def results(api, run, question):
    return [
        run("recall", "ada", question, "--now", WHEN, "--json").json,
        api.get("/api/people/ada/recall", params={"q": question, "now": WHEN}).json(),
        by_mqtt(api.memory, "recall", question=question)["results"],
        [*map(json.loads, by_mcp(api.memory, "recall", question=question))],
    ]


@pytest.mark.parametrize(
    ("words", "tokens", "told", "untold"),
    [
        (INSTRUMENT, 600, "vet", "Berlin"),
        (INSTRUMENT, 85, "oboe", "vet"),
        (None, 600, "met", "oboe"),
    ],
)
def test_a_brief(api, run, words, tokens, told, untold):
    brief = api.memory.brief("ada", words, now=NOW, max_tokens=tokens)
    assert told in brief.text and untold not in brief.text
    for found in briefs(api, run, words, tokens):
        assert (found["text"], found["messages"]) == (brief.text, brief.messages)
        assert [scene["id"] for scene in found["scenes"]] == [scene.id for scene in brief.scenes]
    assert by_mcp(api.memory, "brief", words=words, max_tokens=tokens) == [brief.text]
    printed = run("brief", "ada", words or "", "--now", WHEN, "--max-tokens", tokens)
    assert printed.stdout == brief.text + "\n"


def test_no_brief_of_someone_who_has_withdrawn_or_of_another(api, run):
    nothing = ["Nothing that is remembered bears on this."]
    assert by_mcp(api.memory, "brief", only="bo", words=INSTRUMENT) == nothing
    assert by_mqtt(api.memory, "brief", person=None, words=INSTRUMENT)["text"] == ""
    api.memory.set_consent("ada", "withdrawn")
    for found in briefs(api, run, INSTRUMENT):
        assert (found["text"], found["messages"], found["scenes"]) == ("", [], [])
    assert by_mcp(api.memory, "brief", words=INSTRUMENT) == nothing
    printed = run("brief", "ada", INSTRUMENT)
    assert printed.stdout == "" and "consent is withdrawn" in printed.stderr


def test_a_wrong_request_for_a_brief_names_its_fault(api, run):
    for field, value in ("max_tokens", 0), ("now", "soonish"):
        refusal = api.get("/api/people/ada/brief", params={field: value})
        assert (refusal.status_code, refusal.json()["field"]) == (422, field)
        flag = f"--{field.replace('_', '-')}"
        assert flag in run("brief", "ada", flag, value, status=2).stderr
    assert "max_tokens" in by_mqtt(api.memory, "brief", max_tokens="many")["error"]
    assert "must be text" in by_mqtt(api.memory, "brief", words=7)["error"]


def test_a_short_reply_comes_with_its_question(api, run):
    for hit, *_ in results(api, run, INSTRUMENT):
        assert ([s["speaker"] for s in hit["context"]], hit["outdated_by"]) == (["agent"], None)
    asked = '"Which instrument do you play?"'
    assert f"You asked: {asked}" in hit["text"]
    assert f"in answer to agent: {asked}" in run("recall", "ada", INSTRUMENT).stdout


def test_an_outdated_result_tells_what_replaced_it(api, run):
    question = "Do I live in Berlin?"
    printed, served, requested, called = results(api, run, question)
    for (hit,) in printed, served, requested, called:
        assert hit["outdated_by"]["utterance"] == "Lisbon is home now."
        assert hit["outdated_by"].keys() == hit["scene"].keys()
    assert "image_path" not in json.dumps([served, called])
    assert 'outdated. They later said: "Lisbon' in called[0]["text"]
    line = run("recall", "ada", question).stdout.splitlines()[1]
    assert "outdated by 2026-08-07" in line and line.endswith('"Lisbon is home now."')


def test_a_visit_has_no_picture_and_no_address(api, run):
    drop_in(api.memory, "bo", 1)
    question = "Who visited yesterday?"
    for (hit,) in results(api, run, question):
        scene = hit["scene"]
        assert (scene["scene_type"], scene["description"]) == ("visit", "bo was here at 14:00.")
        assert not (scene["has_picture"] or scene.get("image_url") or scene.get("image_path"))
    lines = run("recall", "ada", question, "--now", WHEN).stdout.splitlines()
    assert lines[:2] == ["100%  2026-08-11 14:00:00.0  visit", "      bo was here at 14:00."]
