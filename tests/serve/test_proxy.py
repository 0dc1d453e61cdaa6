"""The proxy, between the real OpenAI client and a scripted model."""

import json
import socket
import threading

import httpx
import openai
import pytest

from flashbulb import ConfigError
from flashbulb.cli import serve as command
from flashbulb.cli.output import Stopped
from flashbulb.config import load_config
from flashbulb.pictures import data_url, encode_jpeg
from helpers import picture
from servers import free_port, until
from upstream import CALL, REPLY, asked, calls_once, chunk, said, upstream

VET = "The vet is tomorrow."
JOKE = "Tell me a joke about the moon."


@pytest.fixture
def model():
    with upstream() as server:
        yield server


@pytest.fixture
def proxy(serve, model):
    api = serve(preset="companion", serve={"upstream": model.url})
    api.token = api.site.access.token
    with openai.OpenAI(base_url=f"{api.url}/v1", api_key=api.token, max_retries=0) as api.client:
        api.create = lambda *messages, **fields: api.client.chat.completions.create(
            model="tiny",
            messages=[
                {"role": "user", "content": m} if type(m) in (str, list) else m for m in messages
            ],
            **fields,
        )
        yield api


@pytest.mark.parametrize("stream", [False, True])
def test_an_unchanged_client_gets_memory_and_its_history_is_stored_once(proxy, model, stream):
    history = [{"role": "system", "content": "Be brief."}]
    for words, reply in ((VET, REPLY), (JOKE, "The moon is broke in its last quarter.")):
        model.answer = lambda request, reply=reply: reply
        answer = proxy.create(*history, words, user="ada", stream=stream)
        pieces = (c.choices[0].delta for c in answer) if stream else [answer.choices[0].message]
        assert "".join(piece.content or "" for piece in pieces) == reply
        history += [words, {"role": "assistant", "content": reply}]
    assert said(proxy.memory) == [(None, VET), ("agent", REPLY), (None, JOKE), ("agent", reply)]
    *earlier, last = model.requests[-1]["messages"]
    assert [message["content"] for message in earlier] == ["Be brief.", VET, REPLY]
    assert VET in last["content"] and last["content"].endswith(f"\n\n{JOKE}")
    proxy.create(JOKE, user="bo")
    assert VET not in asked(model.requests[-1])


def test_the_person_is_the_user_or_the_header_or_nobody(proxy, model, caplog):
    body = b'{"messages" : [{"role": "user", "content": "The vet is tomorrow."}], "seed": 1.50}'
    assert proxy.post("/v1/chat/completions", content=body).is_success
    proxy.create(VET, user="../ada")
    proxy.create(VET, user="ada", extra_headers={"X-Flashbulb-Memory": "off"})
    assert (proxy.memory.people(), len(model.requests)) == ([], 3)
    proxy.create(VET, extra_headers={"X-Flashbulb-Person": "Zo%C3%AB"})
    proxy.create(VET, user="bo", extra_headers={"X-Flashbulb-Person": "cy"})
    assert sorted(proxy.memory.people()) == ["Zo\u00eb", "bo"]
    proxy.post("/v1/chat/completions", content=body)
    assert model.body == body
    assert caplog.text.count("A chat names nobody") == 1


def test_else_it_is_whoever_the_camera_sees(proxy):
    proxy.memory.see(picture(), person="ada", source="hall")
    proxy.create(VET)
    assert said(proxy.memory)[-2:] == [(None, VET), ("agent", REPLY)]


def test_pictures_are_seen_and_make_no_camera(proxy, model):
    images = [data_url(encode_jpeg(picture(colour))) for colour in ("red", "blue")]
    images += [f"{model.url}/kite.jpg", "data:image/png;base64," + "A" * 3_000_000]
    parts = [{"type": "image_url", "image_url": {"url": url}} for url in images]
    proxy.create([{"type": "text", "text": VET}, *parts], user="ada")
    assert model.requests[0]["messages"][0]["content"][1:] == parts
    proxy.memory.finish()
    seen = {(scene.utterance, scene.description) for scene in proxy.memory.scenes("ada")}
    assert seen == {(VET, "Something red."), (None, "Something blue."), (REPLY, None)}
    proxy.create(JOKE)  # by somebody else
    assert VET not in asked(model.requests[-1]) and len(model.heads) == 2
    assert (len(proxy.memory.scenes("ada")), proxy.memory.visits()) == (3, [])


def test_tools_and_unknown_fields_pass_both_ways(proxy, model):
    proxy.memory.keep("ada", utterance=VET)
    model.answer, fields = calls_once, {"tools": [{"type": "function"}], "novel": {"a": None}}
    first = proxy.create(JOKE, user="ada", extra_body=fields)
    assert (first.novel, first.choices[0].message.tool_calls[0].id) == ([1], CALL["id"])
    result = {"role": "tool", "tool_call_id": "c1", "content": "Rain"}
    proxy.create(JOKE, first.choices[0].message, result, user="ada", extra_body=fields)
    assert all(r.items() >= fields.items() and VET in asked(r) for r in model.requests)
    assert said(proxy.memory)[1:] == [(None, JOKE), ("agent", REPLY)]
    assert [listed.id for listed in proxy.client.models.list()] == ["tiny"]


def test_each_piece_is_passed_on_as_it_comes(proxy, model):
    read = threading.Event()
    pieces = [chunk({"content": "Lentil stew"}), b": ping\n\n", b"data: {odd\r\n\r\n"]
    paced = (piece for piece in pieces if piece is pieces[0] or read.wait(30))
    model.answer = lambda request: (200, {"Content-Type": "text/event-stream"}, paced)
    body = {"user": "ada", "messages": [{"role": "user", "content": VET}]}
    with proxy.stream("POST", "/v1/chat/completions", json=body) as response:
        assert next(came := response.iter_bytes()) == pieces[0]
        read.set()
        assert b"".join(came) == b"".join(pieces[1:])
    assert response.headers["X-Accel-Buffering"] == "no"


def test_an_upstream_error_passes_through_and_a_retry_stores_nothing_twice(proxy, model):
    complaint = {"message": "Slow down", "code": "rate"}
    busy = 429, {"Retry-After": "7"}, [json.dumps({"error": complaint}).encode()]
    model.answer = lambda request: busy if len(model.requests) < 3 else REPLY
    history = {"role": "assistant", "content": "Which day is the vet?"}, "On Monday."
    for _ in range(2):
        with pytest.raises(openai.RateLimitError) as raised:
            proxy.create(*history, user="ada")
    assert (raised.value.body, raised.value.response.headers["Retry-After"]) == (complaint, "7")
    proxy.create(*history, user="ada")
    assert len([d for d in proxy.memory.decisions("ada") if d.said_by == "person"]) == 1


def test_our_token_never_goes_upstream(serve, model, monkeypatch):
    monkeypatch.setenv("FLASHBULB_UPSTREAM_KEY", "theirs")
    api = serve(serve={"upstream": f"{model.url}/chat/completions"})
    token, cookie = api.site.access.token, f"{api.site.access.cookie_name}={api.site.access.cookie}"
    headers = {"Api-Key": token, "Cookie": cookie, "OpenAI-Beta": "x"}
    model.answer = lambda request: (307, {"Location": "/elsewhere"}, [])
    assert api.get(f"/v1/models?key={token}&limit=3", headers=headers).is_success
    assert api.post("/v1/chat/completions", json={}, headers=headers).status_code == 502
    assert api.get("/v1/models/%2E%2E/files").status_code == 404
    assert model.heads[0].startswith("GET /v1/models?limit=3 ") and len(model.heads) == 2
    for head in map(str.lower, model.heads):
        assert token.lower() not in head and "cookie" not in head
        assert "bearer theirs" in head and "openai-beta: x" in head


def test_our_own_errors_are_in_openais_shape(serve):
    api = serve(serve={"upstream": f"http://127.0.0.1:{free_port()}/v1"})
    for key, fix in (("wrong", "token"), (api.site.access.token, "--upstream")):
        client = openai.OpenAI(base_url=f"{api.url}/v1", api_key=key, max_retries=0)
        with client, pytest.raises(openai.APIStatusError) as raised:
            client.models.list()
        assert fix in raised.value.body["message"]
    assert serve().get("/v1/models").status_code == 404
    with pytest.raises(ConfigError, match="FLASHBULB_UPSTREAM_KEY"):
        load_config(None, {"serve.upstream": "https://key@models.invalid/v1"})


@pytest.mark.parametrize("call", ["screen", "brief", "hear", "say"])
def test_a_fault_in_the_memory_never_costs_the_reply(proxy, call, caplog):
    setattr(proxy.memory, call, lambda *_, **__: {}[VET])
    assert proxy.create(VET, user="ada").choices[0].message.content == REPLY
    assert "KeyError" in caplog.text and "vet" not in caplog.text


def test_an_upstream_that_breaks_off_is_an_error_for_the_client(proxy, model, caplog):
    headers = {"Content-Type": "text/event-stream", "Content-Length": "9999"}
    model.answer = lambda request: (200, headers, [chunk({"content": REPLY})])
    with pytest.raises(httpx.RemoteProtocolError):
        proxy.post("/v1/chat/completions", json={"messages": []})
    assert "broke off" in caplog.text and "Traceback" not in caplog.text


def test_a_client_that_leaves_stops_the_model(serve):
    with socket.create_server(("127.0.0.1", 0)) as silent:
        api = serve(serve={"upstream": f"http://127.0.0.1:{silent.getsockname()[1]}/v1"})
        with pytest.raises(httpx.ReadTimeout):
            api.post("/v1/chat/completions", json={}, timeout=0.5)
        with silent.accept()[0] as connection:
            connection.settimeout(30)
            until(lambda: not connection.recv(4096))


@pytest.mark.parametrize(
    ("flags", "preset"), [([], "companion"), (["--preset", "default"], "default")]
)
def test_it_is_a_companion_unless_another_preset_is_set(run, monkeypatch, flags, preset):
    served = []
    monkeypatch.setattr(command, "serve_until_stopped", served.append)
    with pytest.raises(Stopped):
        run("serve", "--upstream", "http://127.0.0.1:1/v1", *flags)
    assert served[0].config.preset == preset
