"""One side of a chat: a named person, or whoever the camera sees. Its calls must not overlap."""

from dataclasses import dataclass, field
from datetime import datetime

from flashbulb.integrations import requests
from flashbulb.integrations.messages import Latest, Said
from flashbulb.integrations.worker import logged
from flashbulb.memory import SelectiveMemory
from flashbulb.models.answers import without_thoughts
from flashbulb.pictures import read_picture
from flashbulb.records import CONVERSATION_GAP, REFUSALS
from flashbulb.times import seconds_between

CONFIRMED = "confirmed"


@dataclass
class _Last:
    """What is known of their last turn. It holds no words, which erasure could not reach."""

    person: str | None = None
    at: datetime | None = None
    heard: set[bytes] = field(default_factory=set)
    answered: bool = False
    obeyed: str | None = None
    to_erase: set[str] = field(default_factory=set)
    hushed: bool = False
    """Whether the reply must not be kept, for a reason that the memory does not know of."""

    def is_recent(self, now: datetime) -> bool:
        return self.at is not None and seconds_between(self.at, now) < CONVERSATION_GAP


class Talker:
    def __init__(self, memory: SelectiveMemory, named: str | None, source: str) -> None:
        self._memory, self._named, self._source = memory, named, source
        self._last = _Last(named)

    def whose(self, latest: Latest, at: datetime) -> str | None:
        last = self._last
        if latest.under_way:  # a reply is for the one who asked, whoever has come into view
            return last.person if latest.keys & last.heard else self._named
        if latest.said or not last.is_recent(at):
            person = self._named or self._memory.active_person(at=at, source=self._source)
            self._last = last if person and person == last.person else _Last(person, at)
        return self._last.person

    def new(self, latest: Latest, at: datetime) -> list[Said]:
        last = self._last
        if latest.under_way:
            if not latest.keys & last.heard and latest.said:
                last.hushed, last.obeyed = bool(self.asks(latest.said[-1], at)), None
            return []
        if new := [said for said in latest.said if said.key not in last.heard]:
            last.heard &= latest.keys
        # With no history, the same words after a reply are said anew.
        return new or latest.said[-1:] * (latest.opens and last.answered)

    def asks(self, said: Said, at: datetime) -> str | None:
        """What they ask to have left out or erased."""
        if self._confirms(said, at):
            return CONFIRMED
        asks = said.words and self._memory.screen(said.words, person=self._last.person, at=at).asks
        return asks if asks in REFUSALS else None

    def hear(self, said: Said, at: datetime) -> None:
        memory, before, confirms = self._memory, self._last, self._confirms(said, at)
        person = before.person or ""
        self._last = last = _Last(person, at, before.heard, hushed=True)
        if confirms:  # the reply would tell of what is gone
            memory.forget_scenes(person, before.to_erase & {s.id for s in memory.scenes(person)})
            last.obeyed = CONFIRMED
        else:
            images = []
            for picture in said.pictures():
                with logged():  # the words are kept all the same
                    images.append(read_picture(picture, memory.config.limits.image_side))
            made = memory.hear(said.words, images=images, person=person, at=at, source=self._source)
            last.obeyed, last.to_erase = made.obeyed, {scene.id for scene in made.matches}
            last.hushed = False
        last.heard.add(said.key)

    def say(self, person: str | None, reply: str, at: datetime) -> None:
        if person and (text := without_thoughts(reply)):
            self._last.answered = True
            if not self._last.hushed:
                self._memory.say(text, person=person, at=at, source=self._source)

    def note(self, asks: str | None = None) -> str:
        """For the model: what came of their last turn, or what will come of one that `asks`."""
        last, memory, asks = self._last, self._memory, asks or self._last.obeyed
        if asks == "forget_topic" and last.person:
            meant = [scene for scene in memory.scenes(last.person) if scene.id in last.to_erase]
            return requests.to_confirm(meant, quoted=not memory.why_not_recalled(last.person))
        notes = {"off_record": requests.OFF_RECORD, "forget_last": requests.TAKEN_BACK}
        return (notes | {CONFIRMED: requests.ERASED}).get(asks or "", "")

    def _confirms(self, said: Said, at: datetime) -> bool:
        return (
            bool(self._last.to_erase) and self._last.is_recent(at) and requests.is_yes(said.words)
        )
