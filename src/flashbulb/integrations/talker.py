"""One side of a chat: a named person, or whoever the camera sees. Its calls must not overlap."""

import threading
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import datetime
from difflib import SequenceMatcher

from cachetools import TTLCache

from flashbulb.errors import NotFoundError
from flashbulb.integrations import requests
from flashbulb.integrations.messages import Latest, Said
from flashbulb.integrations.worker import logged
from flashbulb.memory import SelectiveMemory
from flashbulb.models.answers import without_thoughts
from flashbulb.pictures import read_picture
from flashbulb.records import CONVERSATION_GAP, JUST_NOW, REFUSALS, Decision, Scene
from flashbulb.sensitive import blanked
from flashbulb.times import seconds_between

CONFIRMED, UNCONFIRMED = "confirmed", "unconfirmed"

_TURNS_KNOWN = 200
_A_CORRECTION = 0.7  # how alike an edited message is to the one that it replaces


@dataclass(eq=False)
class Heard:
    """What is known of a turn. It holds none of the words, which erasure could not reach."""

    person: str | None
    at: datetime
    key: bytes = b""
    context: bytes = b""
    words: int = 0
    """Their hash."""
    obeyed: str | None = None
    erased: bool = False
    to_erase: set[str] = field(default_factory=set)
    scenes: list[str] = field(default_factory=list)
    """Its own, and its replies'."""
    secrets: list[str] = field(default_factory=list, repr=False)
    mark: str | None = None
    """Of their terms then, which an erasure changes. With None, no reply is kept."""

    def is_recent(self, now: datetime) -> bool:
        return seconds_between(self.at, now) < CONVERSATION_GAP


class Owners:
    """Whose each message was when it first came, since people may share one history."""

    def __init__(self) -> None:
        self._owners: TTLCache[bytes, str | None] = TTLCache(100 * _TURNS_KNOWN, JUST_NOW)
        self._lock = threading.Lock()

    def claim(self, said: Said, person: str | None) -> bool:
        with self._lock:
            return self._owners.setdefault(said.key, person) == person


class Talker:
    def __init__(
        self, memory: SelectiveMemory, named: str | None, source: str, owners: Owners
    ) -> None:
        self._memory, self._named, self._source, self._owners = memory, named, source, owners
        self._heard: TTLCache[bytes, Heard] = TTLCache(_TURNS_KNOWN, JUST_NOW)
        self._last: Heard | None = None

    def open(self, latest: Latest, at: datetime) -> tuple[Heard, list[Said]]:
        """The turn that a reply would belong to, and the messages that are still to be heard."""
        last, said = self._last, latest.said[-1] if latest.said else None
        known = self._known(said, at) if said else last if last and last.is_recent(at) else None
        if known and (latest.under_way or not said):  # whoever has come into view since
            return known, []
        person = self._named
        if not (person or latest.under_way):
            person = self._memory.active_person(at=at, source=self._source)
        if known:  # sent again; and with another in view, it may be either's
            return (known if known.person == person else Heard(person, at)), []
        turn = Heard(person, at)
        own = [one for one in latest.said if self._owners.claim(one, person) or one is said]
        if not person:
            turn.obeyed = "unknown" if said and self._goes_on(said, at) else None
            self._last = turn
        elif said and not latest.under_way:
            return turn, [one for one in own if one.name == said.name and not self._known(one, at)]
        elif said and self.asks(turn, said):
            turn.obeyed = "passed"
        else:
            turn.mark = self._memory.terms(person).mark
        return turn, []

    def asks(self, turn: Heard, said: Said) -> str | None:
        """What they ask to have left out or erased."""
        asking = self._asking(turn, said)
        if requests.is_yes(said.words) and (asking or self._asked(turn, said) == "forget_topic"):
            return CONFIRMED
        if (replaced := self._replaced(turn, said)) and replaced.obeyed == "off_record":
            return "edited"
        asks = self._screened(turn, said.words)
        return UNCONFIRMED if asking and asks != "forget_topic" else asks

    def hear(self, turn: Heard, said: Said, latest: Latest) -> None:
        """Of several messages in a row, one that is refused keeps the reply to all of them out."""
        memory, person, asks = self._memory, turn.person or "", self.asks(turn, said)
        asking, replaced = self._asking(turn, said), self._replaced(turn, said)
        turn.key, turn.context, turn.words = said.key, said.context, hash(said.words)
        self._last, turn.mark, refused = turn, None, turn.obeyed
        if asks == CONFIRMED:
            meant = (
                asking.to_erase if asking else {s.id for s in self._give(turn, said.before).matches}
            )
            self._erase(person, meant)
            turn.obeyed = CONFIRMED
        elif asks == "edited":
            turn.obeyed = "off_record"
        elif asks == UNCONFIRMED and self._screened(turn, said.words) == "forget_last":
            turn.obeyed = UNCONFIRMED  # "Erase those" is about the question, and is no plain yes
        else:
            made = self._give(turn, said.words, said)
            turn.obeyed = made.obeyed if made.obeyed in REFUSALS else refused
            turn.obeyed = UNCONFIRMED if asks == UNCONFIRMED else turn.obeyed
            turn.erased, turn.to_erase = bool(made.erased), {scene.id for scene in made.matches}
            turn.scenes += [made.scene.id] if made.scene else []
            if replaced and made.scene:
                self._correct(replaced, made.scene.id, said.words)
            # The memory itself keeps out the reply to a refusal, and notes what that asks for.
            if made.obeyed in REFUSALS or not turn.obeyed:
                turn.mark, turn.secrets = memory.terms(person).mark, latest.secrets()
        self._heard[said.key] = turn

    def say(self, turn: Heard, reply: str, at: datetime) -> None:
        if not (turn.person and (text := without_thoughts(reply))):
            return
        # What the memory knows of a refusal lasts only until their next turn.
        unknown = turn.obeyed and not (turn is self._last and turn.is_recent(at))
        if turn.mark == self._memory.terms(turn.person).mark and not unknown:
            text = blanked(text, turn.secrets)
            made = self._memory.say(text, person=turn.person, at=at, source=self._source)
            turn.scenes += [made.scene.id] if made.scene else []

    def note(self, turn: Heard) -> str:
        """For the model: what came of their turn."""
        if turn.obeyed == "forget_topic" and turn.person:
            meant = self._scenes(turn.person, turn.to_erase)
            return requests.to_confirm(meant, quoted=not self._memory.why_not_recalled(turn.person))
        if turn.obeyed == "forget_last" and not turn.erased:
            return requests.NONE_TAKEN_BACK
        return requests.NOTES.get(turn.obeyed or "", "")

    def _known(self, said: Said, at: datetime) -> Heard | None:
        """With no history to tell by, the same words are sent again only if they were the last."""
        known = self._heard.get(said.key)
        fresh = known and known is self._last and known.is_recent(at)
        return known if fresh or said.before is not None else None

    def _goes_on(self, said: Said, at: datetime) -> bool:
        """Whether someone who has left the view asks for a turn of theirs to be forgotten."""
        last = self._last
        theirs = last and last.person and last.words == hash(said.before)
        return bool(theirs) and self._screened(Heard(None, at), said.words) is not None

    def _asking(self, turn: Heard, said: Said) -> Heard | None:
        """The request to forget that this answers: in this chat, or in one with no history."""
        last = self._last
        if not (last and last.to_erase and last.person == turn.person):
            return None
        if said.before is None:
            return last if not last.context and last.is_recent(turn.at) else None
        return last if last.words == hash(said.before) else None

    def _asked(self, turn: Heard, said: Said) -> str | None:
        """By the history alone, as after a restart. Another may have asked, in a shared one."""
        theirs = self._named and self._last is None and said.before
        return self._screened(turn, said.before) if theirs else None

    def _replaced(self, turn: Heard, said: Said) -> Heard | None:
        """The turn that this is an edit of."""
        last = self._last
        same = last and said.context and (last.person, last.context) == (turn.person, said.context)
        return last if same and last is not turn else None

    def _correct(self, old: Heard, new_id: str, words: str) -> None:
        scenes = self._scenes(old.person or "", old.scenes)
        said = next((s.utterance or "" for s in scenes if not s.speaker), "")
        if (
            SequenceMatcher(None, said[:1000], words[:1000], autojunk=False).ratio()
            >= _A_CORRECTION
        ):
            self._erase(old.person or "", {*old.scenes} - {new_id})

    def _give(self, turn: Heard, words: str | None, said: Said | None = None) -> Decision:
        images = []
        for picture in said.pictures() if said else ():
            with logged():  # the words are kept all the same
                images.append(read_picture(picture, self._memory.config.limits.image_side))
        return self._memory.hear(
            words or "",
            images=images,
            previous=said.before if said else None,
            person=turn.person,
            at=turn.at,
            source=self._source,
        )

    def _erase(self, person: str, ids: set[str]) -> None:
        self._memory.forget_scenes(person, [scene.id for scene in self._scenes(person, ids)])

    def _scenes(self, person: str, ids: Iterable[str]) -> list[Scene]:
        """Those that are still there."""
        found = []
        for scene_id in sorted(ids):
            with suppress(NotFoundError):
                found.append(self._memory.scene(person, scene_id))
        return found

    def _screened(self, turn: Heard, words: str | None) -> str | None:
        asks = words and self._memory.screen(words, person=turn.person, at=turn.at).asks
        return asks if asks in REFUSALS else None
