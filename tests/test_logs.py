"""What someone said reaches no log, even from where it does not belong."""

import json
from datetime import UTC

import pytest
from paho.mqtt.client import MQTTMessage

from flashbulb.config import ChatEndpoint
from flashbulb.errors import InputError, ModelError
from flashbulb.models.chat import ChatClient
from flashbulb.serve.mqtt.inbound import Inbound
from flashbulb.sources.affect import affect_from_json
from helpers import START, affects_in
from servers import ScriptedChat, http_server, until

SAID = "At 10:30 I told Zoë of my\ndiagnosis."


@pytest.mark.parametrize("value", [SAID, [SAID], {"text": SAID}])
@pytest.mark.parametrize("field", ["at", "intensity", "arousal", "user_id", "suppress_storage"])
def test_a_slipped_utterance_is_not_quoted(tmp_path, caplog, field, value):
    record = {"at": "2025-04-03T14:30", "label": "joy", "intensity": 1, SAID: 1, field: value}
    (tmp_path / "affect").write_text(json.dumps(record))
    with pytest.raises(InputError) as in_file:
        affects_in(tmp_path / "affect")
    with pytest.raises(InputError) as in_message:
        affect_from_json(record, START, UTC)
    assert "diagnosis" not in f"{in_file.value} {in_message.value} {caplog.text}"


def test_a_failed_handler_is_logged_by_its_place(caplog):
    inbound = Inbound({"topic": lambda payload, _: {}[payload]}, 1000)
    message = MQTTMessage()
    message.payload = SAID.encode()
    inbound.start()
    inbound.receive("topic", message)
    until(lambda: "KeyError was raised in" in caplog.text)
    inbound.stop()
    assert "diagnosis" not in caplog.text


class Echo(ScriptedChat):
    def do_POST(self):
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        self._send(422, "application/json", [json.dumps({"Unsupported": request}).encode()])


@pytest.mark.anyio
async def test_a_server_that_repeats_the_request():
    with http_server(Echo) as server, pytest.raises(ModelError, match="Unsupported") as raised:
        server.pause = 0
        client = ChatClient.of(ChatEndpoint(url=server.url, model="tiny"))
        await anext(client.stream([{"role": "user", "content": SAID}]))
    assert "diagnosis" not in str(raised.value) and "Zoë" not in str(raised.value)
