"""The rest of a robot, on real rclpy. Orders come on its input, and what it hears goes out."""

import json
import queue
import sys
import threading
import time
from pathlib import Path

import rclpy
from diagnostic_msgs.msg import DiagnosticArray
from hri_msgs.msg import Expression, IdsList, LiveSpeech
from rcl_interfaces.msg import Log
from rcl_interfaces.srv import GetParameters, SetParameters
from rclpy.parameter import Parameter, parameter_value_to_python
from rclpy.qos import DurabilityPolicy, QoSProfile, qos_profile_sensor_data
from rclpy.time import Time
from rosgraph_msgs.msg import Clock
from sensor_msgs.msg import CompressedImage, Image
from std_msgs.msg import Bool, String

KINDS = Bool, Clock, CompressedImage, Image, String
KINDS = {kind.__name__: kind for kind in KINDS}
KINDS |= {"Expression": Expression, "IdsList": IdsList, "LiveSpeech": LiveSpeech}
LATCHED = QoSProfile(depth=1, durability=DurabilityPolicy.TRANSIENT_LOCAL)


def tell(topic, value):
    sys.stdout.write(json.dumps([topic, value]) + "\n")
    sys.stdout.flush()


class Robot:
    def __init__(self):
        self.node = node = rclpy.create_node("robot")
        self.publishers, self.repeated = {}, {}
        node.create_timer(0.1, lambda: [send() for send in self.repeated.values()])
        node.create_subscription(Log, "/rosout", lambda m: tell("/rosout", {"text": m.msg}), 100)
        node.create_subscription(DiagnosticArray, "/diagnostics", self.diagnosed, 10)

    def diagnosed(self, message):
        for one in message.status:
            tell("/diagnostics", {"name": one.name, "message": one.message})

    def until(self, condition):
        deadline = time.monotonic() + 30
        while not condition():
            assert time.monotonic() < deadline
            rclpy.spin_once(self.node, timeout_sec=0.01)

    def listen(self, topics):
        for topic in topics:
            self.node.create_subscription(
                String, topic, lambda m, topic=topic: tell(topic, json.loads(m.data)), 100
            )
        self.until(lambda: all(map(self.node.count_publishers, topics)))

    def publish(self, topic, kind, fields, repeat=False, latched=False, age=0.0, stamp=None):
        if topic not in self.publishers:
            qos = LATCHED if latched else qos_profile_sensor_data if "Image" in kind else 10
            self.publishers[topic] = self.node.create_publisher(KINDS[kind], topic, qos)
        publisher, message = self.publishers[topic], KINDS[kind]()
        for name, value in fields.items():
            value = Path(value).read_bytes() if "Image" in kind and name == "data" else value
            setattr(message, name, Time(seconds=value).to_msg() if name == "clock" else value)

        def send():
            if hasattr(message, "header"):
                message.header.stamp = Time(seconds=stamp or time.time() - age).to_msg()
            publisher.publish(message)

        if repeat:
            self.repeated[topic] = send
        elif not latched:
            self.until(publisher.get_subscription_count)
        send()

    def offer(self, topic):
        """A reliable camera, of which no frame gets through."""
        self.publishers[topic] = self.node.create_publisher(Image, topic, 5)

    def reliability(self, topic):
        found = self.node.get_subscriptions_info_by_topic(topic)
        return [one.qos_profile.reliability.name for one in found]

    def call(self, kind, service, request):
        client = self.node.create_client(kind, service)
        self.until(client.service_is_ready)
        self.until((future := client.call_async(request)).done)
        return future.result()

    def get(self, node, names):
        got = self.call(GetParameters, f"{node}/get_parameters", GetParameters.Request(names=names))
        return [parameter_value_to_python(value) for value in got.values]

    def set(self, node, name, value):
        asked = SetParameters.Request(parameters=[Parameter(name, value=value).to_parameter_msg()])
        return self.call(SetParameters, f"{node}/set_parameters", asked).results[0].successful


def main():
    orders = queue.Queue()
    threading.Thread(target=lambda: [*map(orders.put, sys.stdin), orders.put("")]).start()
    with rclpy.init():
        robot = Robot()
        while True:
            rclpy.spin_once(robot.node, timeout_sec=0.01)
            if not orders.empty():
                if not (line := orders.get()):
                    return
                name, arguments = json.loads(line)
                tell("done", {"result": getattr(robot, name)(**arguments)})


if __name__ == "__main__":
    main()
