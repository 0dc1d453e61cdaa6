"""The rest of a robot: a real broker, a dialogue layer, and a camera on the network."""

import getpass
import json
import os
import select
import shutil
import socket
import socketserver
import subprocess
import sys
import threading
from contextlib import ExitStack, contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from paho.mqtt.client import Client
from paho.mqtt.enums import CallbackAPIVersion

from flashbulb.pictures import encode_jpeg
from helpers import ROOT, absent
from servers import free_port, http_server, program, until


def installed(name):
    if path := shutil.which(name, path=os.environ["PATH"] + os.pathsep + "/usr/sbin"):
        return path
    return absent(f"the program {name}")


class Restartable:
    def __init__(self):
        self.port, self._running = free_port(), ExitStack()

    def start(self):
        self._running.enter_context(self._run())
        return self

    def stop(self):
        self._running.close()


class Broker(Restartable):
    host = "127.0.0.1"

    def __init__(self, folder, *lines):
        super().__init__()
        self._folder, self._lines = folder, lines or ["allow_anonymous true"]

    def _run(self):
        file = self._folder / "mosquitto.conf"
        own = [f"user {getpass.getuser()}", f"listener {self.port} {self.host}"]
        file.write_text("\n".join([*own, *self._lines, ""]))
        return program(
            [installed("mosquitto"), "-c", file], self.port, self._folder / "broker.log", self.host
        )


class _Mjpeg(BaseHTTPRequestHandler):
    def do_GET(self):
        camera = self.server.camera
        self.send_response(200)
        self.send_header("Content-Type", "multipart/x-mixed-replace; boundary=frame")
        self.end_headers()
        with suppress(OSError):
            while not self.server.ended.wait(1 / 15):
                if camera.view is not None:
                    jpeg = encode_jpeg(camera.view)
                    self.wfile.write(b"--frame\r\nContent-Type: image/jpeg\r\n")
                    head = f"Content-Length: {len(jpeg)}\r\n\r\n"
                    self.wfile.write(head.encode() + jpeg + b"\r\n")

    def log_message(self, *_):
        pass


class NetworkCamera(Restartable):
    """It shows `view`, and stalls while that is None."""

    def __init__(self, view):
        super().__init__()
        self.view = view
        self.url = f"http://user:hunter2@127.0.0.1:{self.port}/video?key=hunter2"

    @contextmanager
    def _run(self):
        with http_server(_Mjpeg, self.port) as server:
            server.camera, server.ended = self, threading.Event()
            try:
                yield
            finally:
                server.ended.set()


class Dialogue:
    """It hears every topic, and connects again by itself."""

    def __init__(self, port, host="127.0.0.1"):
        self.heard, self.subscriptions = [], 0
        self._client = client = Client(CallbackAPIVersion.VERSION2)
        client.reconnect_delay_set(1, 1)
        client.on_connect = lambda *_: client.subscribe("nadine/#", 1)
        client.on_subscribe = lambda *_: setattr(self, "subscriptions", self.subscriptions + 1)
        client.on_message = lambda c, u, message: self.heard.append(message)
        client.connect(host, port)
        client.loop_start()
        until(lambda: self.subscriptions)

    def say(self, topic, payload, retain=False):
        data = payload if isinstance(payload, bytes | str) else json.dumps(payload)
        self._client.publish(f"nadine/{topic}", data, 1, retain).wait_for_publish(10)

    def on(self, topic):
        return [json.loads(m.payload) for m in list(self.heard) if m.topic == f"nadine/{topic}"]

    def expect(self, topic, **fields):
        """The first message with these fields. It and all before it on that topic are used up."""

        def find():
            for message in [m for m in list(self.heard) if m.topic == f"nadine/{topic}"]:
                self.heard.remove(message)
                if fields.items() <= (value := json.loads(message.payload)).items():
                    return value
            return None

        return until(find, 60)

    def close(self):
        self._client.disconnect()
        self._client.loop_stop()


class Watcher:
    """`flashbulb watch`, in a process of its own."""

    def __init__(self, log, *arguments, fakes=True):
        self._log = log
        start = ["-m", "fake_flashbulb"] if fakes else ["-m", "flashbulb"]
        paths = {"PYTHONPATH": os.pathsep.join(str(ROOT / part) for part in ("src", "tests"))}
        with log.open("w") as output:
            command = [sys.executable, *start, "watch", *map(str, arguments)]
            self.process = subprocess.Popen(
                command, stdout=output, stderr=output, env=os.environ | paths
            )

    @property
    def log(self):
        return self._log.read_text()

    def logs(self, text, count=1):
        until(lambda: self.log.count(text) >= count or self.process.poll() is not None, 120)
        assert self.log.count(text) >= count, self.log

    def stop(self):
        self.process.terminate()
        return self.process.wait(30)


class Wire(Restartable):
    """The network between flashbulb and a broker, which `stop` cuts.

    With `old`, it turns MQTT 5 down as a broker of 3.1.1 does.
    """

    def __init__(self, port, *, old=False):
        super().__init__()
        self._to, self._old = ("127.0.0.1", port), old

    @contextmanager
    def _run(self):
        lines, to, old = [], self._to, self._old

        class Relay(socketserver.BaseRequestHandler):
            def handle(self):
                with suppress(OSError), socket.create_connection(to) as far:
                    ends = {self.request: far, far: self.request}
                    lines.extend(ends)
                    while data := (line := select.select(ends, [], [])[0][0]).recv(65536):
                        if old and b"\x00\x04MQTT\x05" in data[:12]:
                            return line.sendall(b"\x20\x02\x00\x01")
                        ends[line].sendall(data)
                return None

        with ThreadingHTTPServer(("127.0.0.1", self.port), Relay) as server:
            threading.Thread(target=server.serve_forever, args=(0.01,)).start()
            try:
                yield
            finally:
                server.shutdown()
                for line in lines:
                    with suppress(OSError):
                        line.shutdown(socket.SHUT_RDWR)
