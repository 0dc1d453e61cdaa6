import json
import socket
import time
from contextlib import suppress
from http.server import BaseHTTPRequestHandler

import pytest

from flashbulb import Config, ConfigError, ModelError
from flashbulb.config import CaptionEndpoint, load_config
from flashbulb.models.endpoint import EndpointCaptioner
from helpers import picture
from servers import http_server

ANSWER = json.dumps({"choices": [{"message": {"content": " A red\nkite. It flies."}}]}).encode()


class Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        self.server.requests.append((self.path, self.headers["Authorization"], body))
        self.send_response(self.server.status)
        self.end_headers()
        with suppress(OSError):
            for byte in self.server.answer:
                self.wfile.write(bytes([byte]))
                time.sleep(self.server.pause)


@pytest.fixture
def server():
    with http_server(Handler) as server:
        server.requests, server.status, server.answer, server.pause = [], 200, ANSWER, 0
        yield server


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
    with pytest.raises(ModelError, match=r"no answer within 0\.3 s"):
        caption(server.url, timeout=0.3)


@pytest.mark.parametrize(
    ("status", "answer", "message"),
    [
        (404, b"model not found", r"404 \(model not found\)"),
        (307, b"", "answered 307"),
        (200, b"<html>", "no chat completion"),
        (200, b'{"choices": [{"message": {"content": null}}]}', "no chat completion"),
    ],
)
def test_a_bad_answer_names_the_setting(server, status, answer, message):
    server.status, server.answer = status, answer
    with pytest.raises(ModelError, match=f"{message}.*caption_endpoint"):
        caption(server.url)


def test_a_server_that_is_down():
    with socket.socket() as closed, pytest.raises(ModelError, match="Start the server"):
        closed.bind(("127.0.0.1", 0))
        caption(f"http://127.0.0.1:{closed.getsockname()[1]}/v1")


def test_pictures_leave_this_machine_only_by_a_setting():
    remote = {"caption_endpoint.url": "https://captions.invalid/v1"}
    with pytest.raises(ConfigError, match="allow_remote"):
        load_config(None, remote)
    assert load_config(None, remote | {"caption_endpoint.allow_remote": True})
