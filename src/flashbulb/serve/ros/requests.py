"""Recall and brief, for nodes in any language and with no interfaces of ours to build."""

from collections.abc import Callable
from dataclasses import dataclass
from datetime import datetime
from typing import Any, Literal

from flashbulb.errors import InputError
from flashbulb.ids import person_id
from flashbulb.memory import SelectiveMemory
from flashbulb.records import Brief
from flashbulb.serve.ros.aliases import Aliases
from flashbulb.serve.ros.faults import reason
from flashbulb.serve.ros.people import Whose
from flashbulb.serve.ros.turns import fields_in
from flashbulb.serve.shapes import as_json
from flashbulb.times import parse_time

Name = Literal["recall", "brief"]

_OFF = "Requests are off, since any node could read memories. Set the parameter requests to true."


@dataclass(eq=False)
class Requests:
    memory: SelectiveMemory
    aliases: Aliases
    whose: Callable[[str | None, datetime], Whose]
    allowed: bool

    def answer(self, name: Name, text: str, arrival: datetime) -> dict[str, Any]:
        """Each request has one, so that no caller waits in vain."""
        request: dict[str, Any] = {}
        try:
            request = fields_in(text, "question" if name == "recall" else "words")
            response = self._answer(name, request, arrival) if self.allowed else {"error": _OFF}
        except Exception as error:
            response = {"error": reason(error)}
        return {"id": request.get("id"), **response}

    def _answer(self, name: Name, request: dict[str, Any], arrival: datetime) -> dict[str, Any]:
        memory, person = self.memory, self._person(request.get("person"), arrival)
        now = parse_time(str(request["now"]), memory.config.zone) if "now" in request else arrival
        if name == "brief":
            words, tokens = request.get("words"), request.get("max_tokens", 600)
            found = memory.brief(person, words, now=now, max_tokens=tokens) if person else Brief()
            return {"person": person, **as_json(found)}
        if not isinstance(question := request.get("question"), str):
            raise InputError('There is no question. Send {"person": ..., "question": "..."}.')
        limit = request.get("limit", 3)
        hits = memory.recall(person, question, limit=limit, now=now) if person else []
        return {"person": person, "results": as_json(hits)}

    def _person(self, named: object, at: datetime) -> str | None:
        whose = self.whose(None if named is None else person_id(named), at)
        person = None if whose.doubt else whose.person or self.memory.active_person(at=at)
        return person and self.aliases.resolve(person)
