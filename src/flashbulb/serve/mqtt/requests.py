"""Our own topics, through which a robot in any language can recall and perceive."""

import asyncio
from collections.abc import Callable
from dataclasses import replace
from datetime import datetime
from typing import Any

from flashbulb.errors import FlashbulbError, InputError
from flashbulb.memory import SelectiveMemory
from flashbulb.records import Brief
from flashbulb.serve.mqtt.inbound import Handler, as_object, person_in
from flashbulb.serve.mqtt.link import Link
from flashbulb.serve.shapes import as_json
from flashbulb.soul import Params, Perception, Soul, WorkingMemory
from flashbulb.times import parse_time

_NAMES = "recall", "brief", "perception", "keep"
REQUESTS = tuple(f"flashbulb/{name}/request" for name in _NAMES)

_CONTEXT_TOKENS = 3000

_Answer = Callable[[dict[str, Any], datetime], dict[str, Any]]


class Requests:
    """A request on `flashbulb/NAME/request` is answered on `.../response`, with the same `id`."""

    def __init__(self, memory: SelectiveMemory, link: Callable[[], Link]) -> None:
        self._memory = memory
        self._link = link
        self._soul = Soul("flashbulb", _listen, scenes=memory)

    def handlers(self) -> dict[str, Handler]:
        answers = self._recall, self._brief, self._perceive, self._keep
        return dict(zip(REQUESTS, map(self._handler, _NAMES, answers), strict=True))

    def _handler(self, name: str, answer: _Answer) -> Handler:
        def handle(payload: bytes, arrival: datetime) -> None:
            request = as_object(payload)
            try:
                response = answer(request, arrival)
            except FlashbulbError as error:
                response = {"error": str(error)}
            response["id"] = request.get("id", request.get("_id"))
            self._link().publish(f"flashbulb/{name}/response", response)

        return handle

    def _recall(self, request: dict[str, Any], arrival: datetime) -> dict[str, Any]:
        memory = self._memory
        if not isinstance(question := request.get("question"), str):
            raise InputError('There is no question. Send {"person": ..., "question": "..."}.')
        if (person := person_in(request) or memory.active_person(at=arrival)) is None:
            return {"person": None, "results": []}
        now = self._now(request, arrival)
        hits = memory.recall(person, question, limit=request.get("limit", 3), now=now)
        return {"person": person, "results": as_json(hits)}

    def _brief(self, request: dict[str, Any], arrival: datetime) -> dict[str, Any]:
        memory, found = self._memory, Brief()
        if person := person_in(request) or memory.active_person(at=arrival):
            now, tokens = self._now(request, arrival), request.get("max_tokens", 600)
            found = memory.brief(person, request.get("words"), now=now, max_tokens=tokens)
        return {"person": person, **as_json(found)}

    def _now(self, request: dict[str, Any], arrival: datetime) -> datetime:
        zone = self._memory.config.zone
        return parse_time(str(request["now"]), zone) if "now" in request else arrival

    def _keep(self, request: dict[str, Any], arrival: datetime) -> dict[str, Any]:
        if (person := person_in(request)) is None:
            raise InputError('It names nobody. Send {"person": ..., "utterance": "..."}.')
        words, speaker = (
            request.get("utterance", request.get("user_message")),
            request.get("speaker"),
        )
        scene = self._memory.keep(person, utterance=words, speaker=speaker, at=arrival)
        return {"scene": as_json(scene)}

    def _perceive(self, request: dict[str, Any], arrival: datetime) -> dict[str, Any]:
        # The id is the request's, and may be a number.
        perception = Perception.from_json(
            {"_timestamp": arrival.isoformat()}
            | request
            | {"_id": None, "person": person_in(request)}
        )
        if perception.image is not None:  # it is no frame of our camera, whose clock it would upset
            perception = replace(perception, metadata={"source": "mqtt", **perception.metadata})
        asyncio.run(self._soul.perceive(perception))
        held = self._soul.working_memory if perception.content else WorkingMemory()
        return {"messages": held.to_messages(images=request.get("images") is True)}


async def _listen(working_memory: WorkingMemory, params: Params) -> WorkingMemory:
    return working_memory.within(_CONTEXT_TOKENS)
