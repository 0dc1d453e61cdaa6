"""What the graph is told. Any node may listen, so it is never what an earlier run stored."""

from collections import deque
from collections.abc import Callable
from dataclasses import replace
from typing import Any

from flashbulb.errors import NotFoundError, StoreAwayError
from flashbulb.memory import SelectiveMemory
from flashbulb.records import Decision, Event, Scene, withheld
from flashbulb.serve import shapes

Publish = Callable[[dict[str, Any]], None]

_AWAITED = 1000  # captions
_NOT_TOLD = "nothing may be stored for this person"


class Announcements:
    def __init__(
        self, memory: SelectiveMemory, decisions: Publish, scenes: Publish, *, readable: bool
    ) -> None:
        self._memory = memory
        self._decisions = decisions
        self._scenes = scenes
        self._readable = readable
        self._pictures: deque[tuple[str, str]] = deque(maxlen=_AWAITED)

    def hear(self, event: Event) -> None:
        if event.kind == "decided" and event.decision:
            self.decided(event.decision)
        elif event.kind in ("stored", "captioned") and (scene := event.scene):
            if event.kind == "stored" and scene.has_picture:
                self._pictures.append((scene.person, scene.id))
            # A run also writes the captions that earlier ones left.
            new = event.kind == "stored" or (scene.person, scene.id) in self._pictures
            if new and self._may_tell(scene):
                self._scenes({"event": event.kind, **shapes.as_json(shapes.Scene.of(scene))})

    def decided(self, decision: Decision) -> None:
        """It holds no words, but those of the scenes that "Forget about..." may mean."""
        if not self._readable:
            decision = replace(decision, matches=tuple(map(withheld, decision.matches)))
        if decision.person and not decision.obeyed and self._is_out(decision.person):
            decision = Decision(None, decision.at, False, _NOT_TOLD)
        self._decisions(shapes.as_json(decision))

    def _is_out(self, person: str) -> bool:
        terms = self._memory.terms(person)
        return terms.withdrawn or terms.erased

    def _may_tell(self, scene: Scene) -> bool:
        try:
            self._memory.scene(scene.person, scene.id)
        except NotFoundError:  # erased meanwhile
            return False
        except StoreAwayError:  # it is in the spool
            pass
        return not self._is_out(scene.person)
