"""Servers on loopback, for the tests to talk to."""

import json
import os
import socket
import subprocess
import threading
import time
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


def until(condition, seconds=30):
    """What the condition gives, once that is true."""
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, "it did not happen in time"
        time.sleep(0.02)
    return result


@contextmanager
def program(command, port, log, host="127.0.0.1", **environment):
    """A server's process, from when its port is open."""

    def listening():
        assert process.poll() is None, log.read_text()
        with socket.socket() as probe:
            return probe.connect_ex((host, port)) == 0

    with log.open("w") as output:
        process = subprocess.Popen(
            list(map(str, command)), stdout=output, stderr=output, env=os.environ | environment
        )
    try:
        until(listening, 300)
        yield process
    finally:
        process.kill()
        process.wait()


@contextmanager
def http_server(handler, port=0):
    with ThreadingHTTPServer(("127.0.0.1", port), handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        server.url = f"http://127.0.0.1:{server.server_port}/v1"
        try:
            yield server
        finally:
            server.shutdown()


class ScriptedChat(BaseHTTPRequestHandler):
    """`server.answer` maps a request to text, to a status, or to the bytes of a whole body."""

    def do_GET(self):
        self._send(200, "application/json", [b'{"data": [{"id": "embed-1"}, {"id": "tiny"}]}'])

    def do_POST(self):
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        self.server.requests.append(request | {"headers": dict(self.headers)})
        answer = self.server.answer(request)
        if isinstance(answer, int):
            self._send(answer, "application/json", [b'{"error": {"message": "no"}}'])
        elif isinstance(answer, bytes):
            self._send(200, "text/event-stream", [answer])
        else:
            chunks = ({"choices": [{"delta": {"content": w}}]} for w in answer.splitlines(True))
            self._send(
                200, "text/event-stream", [f"data: {json.dumps(c)}\n\n".encode() for c in chunks]
            )

    def _send(self, status, kind, pieces):
        self.send_response(status)
        self.send_header("Content-Type", kind)
        self.end_headers()
        with suppress(OSError):
            for piece in pieces:
                self.wfile.write(piece)
                time.sleep(self.server.pause)

    def log_message(self, *_):
        pass
