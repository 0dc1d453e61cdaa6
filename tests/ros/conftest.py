"""Two processes on real rclpy, which find each other on this machine alone."""

import json
import os
import subprocess
import sys
import threading
from contextlib import ExitStack

import pytest

from flashbulb.pictures import encode_jpeg
from helpers import ROOT, absent
from servers import until

ROS = ROOT / ".venv-ros"
STAND_IN = ROOT / "tests/ros/stand_in"


class Node:
    def __init__(self, process, log):
        self.process, self._log = process, log

    @property
    def log(self):
        return self._log.read_text()

    def logs(self, text):
        until(lambda: text in self.log or self.process.poll() is not None, 60)
        assert text in self.log, self.log

    def end(self, signal):
        self.process.send_signal(signal)
        return self.process.wait(30)


class Robot:
    def __init__(self, process, folder):
        self._process, self._folder = process, folder
        self._unread, self.heard = [], []
        threading.Thread(target=self._read, daemon=True).start()

    def _read(self):
        for line in self._process.stdout:
            if line.startswith('["'):  # DDS prints there too
                self.heard.append(line)
                self._unread.append(json.loads(line))

    def do(self, order, /, **arguments):
        self._process.stdin.write(json.dumps([order, arguments]) + "\n")
        self._process.stdin.flush()
        return self.expect("done")["result"]

    def expect(self, topic, **fields):
        """The first message with these fields. It and all before it on that topic are used up."""

        def find():
            assert self._process.poll() is None
            for one in [one for one in list(self._unread) if one[0] == topic]:
                self._unread.remove(one)
                if fields.items() <= one[1].items():
                    return one[1]
            return None

        return until(find)

    def publish(self, topic, kind, how=None, **fields):
        self.do("publish", topic=topic, kind=kind, fields=fields, **how or {})

    def write(self, topic, value):
        self.publish(topic, "String", data=value if isinstance(value, str) else json.dumps(value))

    def show(self, topic, pixels, **how):
        file, (height, width, _) = self._folder / "frame", pixels.shape
        how, fields = how | {"repeat": True}, {"data": str(file)}
        if topic.endswith("/compressed"):
            file.write_bytes(encode_jpeg(pixels))
            self.publish(topic, "CompressedImage", how, format="jpeg", **fields)
        else:
            file.write_bytes(pixels[..., ::-1].tobytes())
            fields |= {"height": height, "width": width, "step": 3 * width, "encoding": "bgr8"}
            self.publish(topic, "Image", how, **fields)

    def tracks(self, kind, *ids):
        self.publish(f"/humans/{kind}", "IdsList", {"repeat": True}, ids=ids)

    def tells(self, person, **subtopics):
        for name, value in subtopics.items():
            kind = "Bool" if name == "anonymous" else "String"
            self.publish(f"/humans/persons/{person}/{name}", kind, {"latched": True}, data=value)


class Graph:
    def __init__(self, stack, folder):
        self._stack, self._folder, self._started = stack, folder, 0

    def node(self, *arguments, hri=False):
        return Node(*self._start(["-m", "fake_flashbulb", "ros", *map(str, arguments)], hri))

    def robot(self):
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
        process, _ = self._start([ROOT / "tests/ros/other_nodes.py"], True, **pipes)
        self._stack.callback(process.wait, 30)
        self._stack.callback(process.stdin.close)
        return Robot(process, self._folder)

    def _start(self, arguments, hri, **pipes):
        self._started += 1
        log, paths = self._folder / f"{self._started}.log", [*[STAND_IN] * hri, *sys.path]
        environment = {
            **{k: v for k, v in os.environ.items() if not k.startswith(("ROS_", "RMW_"))},
            "PYTHONPATH": os.pathsep.join(map(str, paths)),
            "ROS_AUTOMATIC_DISCOVERY_RANGE": "LOCALHOST",
            "ROS_DOMAIN_ID": str(1 + os.getpid() % 100),  # so that workers do not hear each other
            "ROS_HOME": str(self._folder),
        }
        with log.open("w") as output:
            streams = {"stdout": output, "stderr": output} | pipes
            command = [ROS / "bin/python", *arguments]
            process = subprocess.Popen(command, env=environment, cwd=self._folder, **streams)
        self._stack.callback(process.wait)
        self._stack.callback(process.kill)
        return process, log


@pytest.fixture
def graph(tmp_path, store, monkeypatch):
    version = f"python{sys.version_info.major}.{sys.version_info.minor}"
    if not (ROS / "lib" / version / "site-packages/rclpy").is_dir():
        absent("rclpy: make .venv-ros/ready")
    monkeypatch.setenv("FLASHBULB_STORE", str(store))
    with ExitStack() as stack:
        yield Graph(stack, tmp_path)
