"""The link to a real Mosquitto that has limits and rules, over a network that fails."""

import json
import subprocess
import sys
from contextlib import ExitStack
from datetime import UTC, datetime
from pathlib import Path
from types import SimpleNamespace

import pytest
from paho.mqtt.client import Client
from paho.mqtt.enums import CallbackAPIVersion

from flashbulb import Config, ConfigError
from flashbulb.serve.mqtt import link as links
from flashbulb.serve.mqtt.inbound import Inbound
from flashbulb.serve.mqtt.link import Link
from helpers import absent
from robot import Broker, Dialogue, Wire, installed
from servers import until

AFFECT, WORDS, STORED = "affect/state", "flashbulb/utterance", "memory/scene_stored"
STATUS, RESPONSE = "flashbulb/status", "flashbulb/recall/response"
OPEN = "allow_anonymous true"
two_hosts = pytest.mark.skipif(sys.platform != "linux", reason="needs a second loopback address")


class Setup:
    def __init__(self, stack, folder):
        self._stack, self._folder = stack, folder

    def broker(self, *lines, beside=None):
        """One that is `beside` another has its port, at a second address."""
        (folder := self._folder / ("second" if beside else "first")).mkdir(exist_ok=True)
        broker = Broker(folder, *lines)
        if beside:
            broker.port, broker.host = beside.port, "127.0.0.2"
        self._stack.callback(broker.stop)
        broker.log = folder / "broker.log"
        return broker.start()

    def wire(self, broker, **options):
        self._stack.callback((wire := Wire(broker.port, **options)).stop)
        return wire.start()

    def dialogue(self, broker):
        self._stack.callback((dialogue := Dialogue(broker.port, broker.host)).close)
        return dialogue

    def link(self, to, gap=60, **mqtt):
        heard = []

        def hear(topic, message, since):
            if topic != STATUS:
                heard.append((json.loads(message.payload), since))

        settings = Config(mqtt={"primary_host": "127.0.0.1", "port": to.port} | mqtt).mqtt
        link = Link(settings, [AFFECT, WORDS, STATUS], hear, gap)
        link.heard = heard
        link.start()
        self._stack.callback(link.stop)
        until(lambda: link.connections)
        return link

    def rules(self, *allowed):
        """Mosquitto refuses a subscription only through this plugin."""
        near = Path(installed("mosquitto")).parents[1]
        if not (plugin := next(near.glob("lib*/**/mosquitto_dynamic_security.so"), None)):
            absent("Mosquitto's dynamic security plugin")
        acls = [
            {"acltype": "subscribeLiteral", "topic": f"nadine/{t}", "allow": True} for t in allowed
        ]
        rules = {
            "defaultACLAccess": {"publishClientSend": True, "publishClientReceive": True},
            "roles": [{"rolename": "robot", "acls": acls}],
            "groups": [{"groupname": "all", "roles": [{"rolename": "robot"}]}],
            "anonymousGroup": "all",
        }
        (file := self._folder / "rules.json").write_text(json.dumps(rules))
        return OPEN, f"plugin {plugin}", f"plugin_opt_config_file {file}"


@pytest.fixture
def setup(tmp_path, monkeypatch):
    monkeypatch.setattr(links, "_PRIMARY_EVERY", 0.05)
    monkeypatch.setattr(links, "_FIRST_PAUSE", 0.02)
    with ExitStack() as stack:
        yield Setup(stack, tmp_path)


@pytest.mark.parametrize(
    ("limit", "old"),
    [("max_packet_size", False), ("max_packet_size", True), ("message_size_limit", False)],
)
def test_a_message_over_the_brokers_limit_is_cut_and_the_rest_go_on(setup, caplog, limit, old):
    broker = setup.broker(OPEN, f"{limit} 3000")
    dialogue, link = setup.dialogue(broker), setup.link(setup.wire(broker, old=old))
    long = "zanzibar é " * 2000
    link.publish(STORED, {"scene_id": "a", "user_message": long}, sure=True)
    link.publish(STORED, {"scene_id": "b", "user_message": "Short."}, sure=True)
    cut = dialogue.expect(STORED, scene_id="a", truncated=True)["user_message"]
    assert len(cut) > 200 and long.startswith(cut.removesuffix("…"))
    assert dialogue.expect(STORED) == {"scene_id": "b", "user_message": "Short."}
    link.publish(RESPONSE, {"results": [long], "id": 7})
    assert "too large" in dialogue.expect(RESPONSE, id=7)["error"]
    link.publish(STATUS, {"online": True, "trouble": long}, retain=True)
    dialogue.expect(STATUS, online=True, truncated=True)
    dialogue.say(AFFECT, {"n": 1})
    until(lambda: link.heard)
    assert link.connections <= (1 if (limit, old) == ("max_packet_size", False) else 4)
    assert "too large" in caplog.text and "zanzibar" not in caplog.text


def test_a_gap_loses_nothing_and_what_it_held_is_dated_at_its_start(setup):
    broker = setup.broker()
    dialogue, wire = setup.dialogue(broker), setup.wire(broker)
    link, other = setup.link(wire), setup.link(wire)
    hasty = setup.link(wire, gap=0.001)
    wire.stop()
    until(lambda: not (link.connected or other.connected or hasty.connected))
    lost = datetime.now(UTC)
    for number in range(50):
        dialogue.say(AFFECT, {"n": number})
    wire.start()
    for one in link, other:
        until(lambda one=one: len(one.heard) == 50)
        assert [(m["n"], since < lost) for m, since in one.heard] == [(n, True) for n in range(50)]
    until(lambda: hasty.connected)
    later = setup.link(wire)
    dialogue.say(AFFECT, {"n": "fresh"})
    for one in hasty, later:
        assert until(lambda one=one: one.heard) == [({"n": "fresh"}, None)]


def test_a_run_that_stops_leaves_no_session_to_gather_words(setup):
    broker = setup.broker()
    dialogue, link = setup.dialogue(broker), setup.link(broker)
    link.publish(STORED, {"scene_id": "last"}, sure=True)
    link.stop()
    dialogue.expect(STORED, scene_id="last")
    present, client = [], Client(CallbackAPIVersion.VERSION2, link.id, clean_session=False)
    client.on_connect = lambda c, u, flags, *_: present.append(flags.session_present)
    client.connect(broker.host, broker.port)
    until(lambda: client.loop(0.05) or present)
    client.disconnect()
    assert present == [False]


def test_what_was_held_keeps_its_order_and_is_not_taken_from_two_brokers():
    inbound, start = Inbound({WORDS: print}, 1000), datetime.now(UTC)
    for payload, since in (b"bridged", None), (b"bridged", start), (b"yes", start), (b"yes", start):
        inbound.receive(WORDS, SimpleNamespace(payload=payload, retain=False, dup=False), since)
    _, payloads, (_, first, second) = zip(*inbound._waiting.queue, strict=True)
    assert payloads == (b"bridged", b"yes", b"yes") and start < first < second


def test_a_refused_subscription_is_named_and_the_others_hold(setup, run, caplog):
    broker = setup.broker(*setup.rules(WORDS, STATUS, "#"))
    link = setup.link(broker)
    assert f"subscription to {AFFECT}. Allow" in link.trouble and link.trouble in caplog.text
    setup.dialogue(broker).say(WORDS, {"n": 1})
    until(lambda: link.heard)
    findings = run("doctor", "--mqtt", f"127.0.0.1:{broker.port}", "--json", status=1).json
    (found,) = (finding for finding in findings if finding["check"] == "broker")
    assert found["state"] == "failed" and AFFECT in found["detail"]


@two_hosts
@pytest.mark.parametrize("refuses", ["the login", "every topic"])
def test_a_primary_that_refuses_us_does_not_cost_the_fallback(setup, refuses):
    fallback = setup.broker()
    lines = ["allow_anonymous false"] if refuses == "the login" else setup.rules(STATUS)
    primary = setup.broker(*lines, beside=fallback)
    dialogue = setup.dialogue(fallback)
    link = setup.link(fallback, primary_host=primary.host, fallback_host=fallback.host)
    until(lambda: link.connected)
    settled = link.connections
    until(lambda: primary.log.read_text().count("New connection") > 10)
    dialogue.say(AFFECT, {"n": 1})
    assert until(lambda: link.heard) and link.connections == settled
    assert dialogue.on(STATUS) == []
    primary.stop()
    dialogue = setup.dialogue(setup.broker(beside=fallback))
    until(lambda: link.connections > settled)
    dialogue.say(AFFECT, {"n": 2})
    until(lambda: link.heard[1:])


def test_a_client_certificate(setup, tmp_path, monkeypatch):
    files = {name: str(tmp_path / name) for name in ("ca_file", "cert_file", "key_file")}
    make = (
        "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -addext subjectAltName=IP:127.0.0.1"
    )
    for name, key, certificate, lock in (
        ("broker", tmp_path / "key", files["ca_file"], ["-nodes"]),
        ("robot", files["key_file"], files["cert_file"], ["-passout", "pass:hunter2"]),
    ):
        own = "-subj", f"/CN={name}", "-keyout", key, "-out", certificate, *lock
        subprocess.run([installed("openssl"), *make.split(), *own], check=True, capture_output=True)
    broker = setup.broker(
        *(f"certfile {files['ca_file']}", f"keyfile {tmp_path / 'key'}"),
        *(f"cafile {files['cert_file']}", "require_certificate true", OPEN),
    )

    def check(**changes):
        own = {"primary_host": "127.0.0.1", "port": broker.port, "tls": True}
        return Link(Config(mqtt=own | files | changes).mqtt, [AFFECT], print).check()

    with pytest.raises(ConfigError, match="FLASHBULB_MQTT_KEY_PASSWORD"):
        check()
    monkeypatch.setenv("FLASHBULB_MQTT_KEY_PASSWORD", "hunter2")
    assert check() == "127.0.0.1"
    with pytest.raises(OSError, match=r"mqtt\.cert_file"):
        check(cert_file=None, key_file=None)
    for changes, complaint in (
        ({"tls": False, "ca_file": None}, "mqtt.tls is not"),
        ({"cert_file": None}, "is set alone"),
        ({"key_file": str(tmp_path / "key")}, "its own key"),
    ):
        with pytest.raises(ConfigError, match=complaint):
            check(**changes)
