import json
import socket
import time
from contextlib import suppress
from http.server import BaseHTTPRequestHandler

import pytest

from flashbulb import Config, ConfigError, ModelError
from flashbulb.capture import outages
from flashbulb.config import CaptionEndpoint, load_config
from flashbulb.models import endpoint
from flashbulb.models.caption_endpoint import EndpointCaptioner
from helpers import COLOURS, picture
from servers import http_server, until

ANSWER = json.dumps({"choices": [{"message": {"content": " A red\nkite. It flies."}}]}).encode()


class Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        self.server.requests.append((self.path, self.headers["Authorization"], body))
        status, answer, *wait = self.server.script(body) or (self.server.status, self.server.answer)
        self.send_response(status)
        for seconds in wait:
            self.send_header("Retry-After", seconds)
        self.end_headers()
        with suppress(OSError):
            for byte in answer:
                self.wfile.write(bytes([byte]))
                time.sleep(self.server.pause)


@pytest.fixture
def server():
    with http_server(Handler) as server:
        server.requests, server.status, server.answer, server.pause = [], 200, ANSWER, 0
        server.script = lambda request: None
        yield server


@pytest.fixture
def captioned(open_memory, server, monkeypatch):
    """Opens a memory with three pictures for the endpoint."""
    monkeypatch.setattr(endpoint, "_PAUSE", 0)

    def open_one(**settings):
        with open_memory(captions=False) as first:
            for colour in COLOURS:
                first.keep("ada", picture(colour))
        config = Config(caption_endpoint={"url": server.url, **settings})
        memory = open_memory(config=config, captioner="endpoint")
        memory.start()
        return memory

    return open_one


def captions(memory):
    return [scene.description for scene in memory.scenes("ada")]


def completion(content, finish="stop", **more):
    choice = {"message": {"content": content, **more}, "finish_reason": finish}
    return json.dumps({"choices": [choice]}).encode()


def caption(url, **options):
    return EndpointCaptioner(CaptionEndpoint(url=url, **options)).caption(picture())


def test_scenes_are_captioned_by_the_configured_endpoint(open_memory, server, monkeypatch):
    monkeypatch.setenv("FLASHBULB_CAPTION_KEY", "key")
    config = Config(caption_endpoint={"url": server.url, "model": "llava"})
    with open_memory(config=config, captioner="endpoint") as memory:
        memory.keep("ada", picture())
    assert memory.scenes("ada")[0].description == "A red kite."
    ((path, authorization, body),) = server.requests
    assert (path, authorization, body["model"]) == ("/v1/chat/completions", "Bearer key", "llava")
    assert body["messages"][0]["content"][0]["image_url"]["url"].startswith("data:image/jpeg")


def test_the_time_limit_holds_against_a_trickle(server):
    server.pause = 0.05
    with pytest.raises(ModelError, match=r"did not finish within 0\.3 s"):
        caption(server.url, timeout=0.3)


@pytest.mark.parametrize(
    ("status", "answer", "message"),
    [
        (404, b"model not found", r"404 \(model not found\)"),
        (400, b'{\n "error": {\n  "message": "Too big."}}', r"400 \(Too big\)"),
        (200, completion(None, refusal="No."), "declined"),
        (200, completion("I\u2019m sorry, but I can't help with that."), "declined"),
        (200, completion("Unfortunately, I can't see any image."), "declined"),
        (200, completion("A red kite that", "length"), "cut off"),
        (200, completion("<think>Let me see", "length"), "cut off"),
        (307, b"", "answered 307"),
        (200, b"<html>", "no chat completion"),
        (200, b'{"choices": [{"message": {"content": null}}]}', "no chat completion"),
    ],
)
def test_a_bad_answer_names_the_setting(server, status, answer, message):
    server.status, server.answer = status, answer
    with pytest.raises(ModelError, match=f"{message}.*caption_endpoint"):
        caption(server.url)


@pytest.mark.parametrize(
    "content",
    [
        "<think>\nIt is red. So...\n</think>\n\nA red kite.",
        "It is red. So...</think>A red kite.",
        "Sure! A red kite. It flies.",
        'Certainly! Here\u2019s a short caption for this photo:\n\n**"A red kite."** Enjoy!',
        "Okay, here are a few options:\n\n* A red kite.\n* Up high",
        "Sure, I can help with that. Here is a description of the image. A red kite.",
        "Okay, let's describe the image. A red kite.",
        "**Caption:** A red kite.",
        [{"type": "text", "text": "A red "}, {"type": "text", "text": "kite."}],
    ],
)
def test_a_caption_is_what_the_picture_shows_and_no_more(server, content):
    server.answer = completion(content)
    assert caption(server.url) == "A red kite."


@pytest.mark.parametrize(
    "content", ['"Stop" is on a sign.', "Here is a dog.", "Okra in a pan", "A </think> tag."]
)
def test_a_plain_caption_stays_whole(server, content):
    server.answer = completion(content)
    assert caption(server.url) == content


def test_a_reasoning_model_gets_what_it_takes_and_room_to_think(server):
    def reasons(request):
        for key in {"max_tokens", "temperature"} & request.keys():
            return 400, json.dumps({"error": {"message": f"Unsupported: '{key}'"}}).encode()
        return (200, completion("", "length")) if request["max_completion_tokens"] < 500 else None

    server.script, captioner = reasons, EndpointCaptioner(CaptionEndpoint(url=server.url))
    assert captioner.caption(picture()) == "A red kite."
    server.requests.clear()
    assert (captioner.caption(picture()), len(server.requests)) == ("A red kite.", 1)


@pytest.mark.parametrize(("status", "limit"), [(429, 60), (503, 1.5)])
def test_a_busy_server_is_left_alone_for_as_long_as_it_asks(captioned, server, status, limit):
    times = []

    def busy(request):
        times.append(time.monotonic())
        return (status, b"busy", "1") if times[-1] - times[0] < 1 else None

    server.script = busy
    memory = captioned(timeout=limit)  # within the request's time limit, and beyond it
    memory.finish()
    assert (captions(memory), len(server.requests)) == (["A red kite."] * 3, 4)


@pytest.mark.parametrize("status", [500, 503, 404])
def test_captions_come_when_the_server_is_back(captioned, server, monkeypatch, status):
    monkeypatch.setattr(outages, "_FIRST", 0.3)
    server.status, memory = status, captioned()
    memory.finish()
    assert (captions(memory), memory.status().unfinished) == ([None] * 3, 3)
    server.status = 200
    until(lambda: captions(memory) == ["A red kite."] * 3 and not memory.status().unfinished)


def test_a_hung_server_costs_one_time_limit_and_is_named(captioned, server, caplog, monkeypatch):
    monkeypatch.setattr(endpoint, "_SILENCE", 0.05)
    server.pause = 0.2
    captioned(timeout=0.5).close()
    assert len(server.requests) == 1
    assert "is slow" in caplog.text and "did not finish within" in caplog.text


def test_a_stop_does_not_wait_for_the_server(captioned, server):
    server.pause = 5
    memory = captioned(timeout=600)
    until(lambda: server.requests)
    memory.close(wait=False)
    until(lambda: memory._parts.backlog._worker is None)
    server.pause = 0


def test_a_server_that_is_down():
    with socket.socket() as closed, pytest.raises(ModelError, match="Start the server"):
        closed.bind(("127.0.0.1", 0))
        caption(f"http://127.0.0.1:{closed.getsockname()[1]}/v1")


def test_pictures_leave_this_machine_only_by_a_setting():
    remote = {"caption_endpoint.url": "https://captions.invalid/v1"}
    with pytest.raises(ConfigError, match="allow_remote"):
        load_config(None, remote)
    assert load_config(None, remote | {"caption_endpoint.allow_remote": True})
