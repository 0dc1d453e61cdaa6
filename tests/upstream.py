"""A model's server that answers as OpenAI's does, for real clients."""

import json
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler

from servers import http_server

REPLY = "I know a lentil stew from Kerala."
CALL = {"id": "c1", "type": "function", "function": {"name": "weather", "arguments": "{}"}}


@contextmanager
def upstream():
    """`answer` maps a request to text, to `CALL`, or to a status, headers and the body's pieces."""
    with http_server(Upstream) as server:
        server.requests, server.heads, server.answer = [], [], lambda request: REPLY
        yield server


def calls_once(request):
    return REPLY if request["messages"][-1]["role"] == "tool" else CALL


def asked(request):
    """The user's last message, as it reached the model."""
    return json.dumps([m for m in request["messages"] if m["role"] == "user"][-1])


def said(memory, person="ada"):
    return [(scene.speaker, scene.utterance) for scene in memory.scenes(person)]


def chunk(delta, finish=None):
    choice = {"index": 0, "delta": delta, "finish_reason": finish}
    return b"data: %b\n\n" % _completion("chat.completion.chunk", choice)


def _completion(kind, choice):
    head = {"id": "1", "object": kind, "created": 1, "model": "tiny", "novel": [1]}
    return json.dumps(head | {"choices": [choice]}).encode()


class Upstream(BaseHTTPRequestHandler):
    def do_GET(self):
        self.server.heads.append(f"{self.requestline}\n{self.headers}")
        self._send(200, {}, [b'{"object": "list", "data": [{"id": "tiny"}]}'])

    def do_POST(self):
        self.server.heads.append(f"{self.requestline}\n{self.headers}")
        self.server.body = self.rfile.read(int(self.headers["Content-Length"]))
        self.server.requests.append(request := json.loads(self.server.body))
        if isinstance(answer := self.server.answer(request), tuple):
            return self._send(*answer)
        calls, finish = answer is CALL, "tool_calls" if answer is CALL else "stop"
        parts = [{"tool_calls": [{"index": 0} | CALL]}] if calls else [{"content": answer}]
        if not request.get("stream"):
            choice = {
                "index": 0,
                "message": {"role": "assistant"} | parts[0],
                "finish_reason": finish,
            }
            return self._send(200, {}, [_completion("chat.completion", choice)])
        parts = parts if calls else [{"content": answer[:5]}, {"content": answer[5:]}]
        pieces = [
            *map(chunk, [{"role": "assistant"}, *parts]),
            chunk({}, finish),
            b"data: [DONE]\n\n",
        ]
        return self._send(200, {"Content-Type": "text/event-stream"}, pieces)

    def _send(self, status, headers, pieces):
        self.send_response(status)
        for name, value in ({"Content-Type": "application/json"} | headers).items():
            self.send_header(name, value)
        self.end_headers()
        with suppress(OSError):
            for piece in pieces:
                self.wfile.write(piece)

    def log_message(self, *_):
        pass
