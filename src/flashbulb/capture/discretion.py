"""Obeying what people say about their memory, and keeping secrets out of it."""

import json
import re
from collections.abc import Sequence
from dataclasses import dataclass, replace

from flashbulb.capture import meant
from flashbulb.capture.conversation import RecentTurns, Said
from flashbulb.capture.moment import Moment
from flashbulb.capture.retractions import AROUND_A_REFUSAL, Retractions
from flashbulb.capture.signals import SignalReader
from flashbulb.config import Rules
from flashbulb.errors import StoreAwayError
from flashbulb.recall.search import Search
from flashbulb.records import CONVERSATION_GAP, Decision, Obeyed, Scene, Screening
from flashbulb.selection.commands import Command
from flashbulb.sensitive import blanked, secret_asked, secrets_in
from flashbulb.stems import stems
from flashbulb.store.base import OFF_RECORD, Record
from flashbulb.store.codecs import as_record
from flashbulb.store.failover import Failover
from flashbulb.text import counted, last_question
from flashbulb.times import seconds_between

_TAKEN_BACK = "they asked for their last turn to be forgotten, and it"
_REFUSED = "they asked for this not to be remembered"
_REFUSED_AHEAD = "they asked for what comes next not to be remembered"


@dataclass(eq=False)
class Discretion:
    """That someone is off the record is noted in the store, since each turn may be a process."""

    rules: Rules
    signals: SignalReader
    turns: RecentTurns
    store: Failover
    search: Search
    retractions: Retractions

    def __post_init__(self) -> None:
        self._last_read: tuple[int | None, Command | None] = None, None

    def read(self, turn: Moment) -> Moment:
        """With the command that its words give, if any."""
        if turn.speaker or turn.command or not turn.words:
            return turn
        # A turn is often screened and then heard. The words themselves may not be held.
        if (read := self._last_read)[0] != hash(turn.words):
            read = self._last_read = hash(turn.words), self.signals.command(turn.words)
        return replace(turn, command=read[1])

    def screen(self, turn: Moment) -> Screening:
        """What may be written of a turn. It changes nothing."""
        command = (read := self.read(turn)).command
        asks, note = command.kind if command else None, self._note(turn)
        if asks not in (None, "remember") or self._is_covered(read, note):
            return Screening(None, asks or "off_record")
        secrets = tuple(self._secrets(turn, note))
        return Screening(blanked(turn.words or "", secrets), asks, secrets)

    def obey(self, turn: Moment, mark: str) -> Decision | Said:
        """The decision, if the turn is not to be stored. Else the turn as it may be."""
        person, command, note = turn.person or "", turn.command, self._note(turn)
        if command and command.kind != "remember":
            return self._forget(turn, command)
        if self._is_covered(turn, note):
            if turn.words and not turn.speaker:
                ahead = note.get("ahead") if note else None
                # A "Thanks." is not yet what they meant.
                goes_on = ahead == "rest" or (ahead and self.signals.reading(turn.words).is_stock)
                self.retractions.pictures_during(turn)
                self._go_off_record(turn, ahead=ahead if goes_on else None)
            elif asked_for := secret_asked(turn.words):
                self._expect_secret(turn, note, asked_for)
            return _decision(turn, _REFUSED, "off_record")
        if not turn.words:
            return Said(turn)
        if note and not turn.speaker and note["at"] <= turn.at.timestamp():
            ended = {"ended": turn.at.timestamp()}
            self.store.put_blob(person, OFF_RECORD, json.dumps(ended).encode())
        before = self._own_before(turn)
        if not turn.speaker and before and before.turn.command == Command("remember", "next"):
            turn = replace(turn, command=command or Command("remember"))
        asked = turn.command is not None and self.rules.keep_on_request
        secrets = [] if asked else self._secrets(turn, note)
        closed = bool(turn.affect and turn.affect.suppress_storage)
        return self.turns.add(Said(turn, False, mark, secrets, closed=closed))

    def obey_barred(self, turn: Moment) -> Decision | None:
        """For a turn that may not be stored: the decision, if it asks for an erasure."""
        if turn.said_by != "person" or not (turn.person and self.store.knows(turn.person)):
            return None
        command, decision = turn.command, None
        if command and command.kind == "forget_last":
            decision = self._take_back(turn, None)
        elif command and command.kind == "forget_topic":
            decision = self._find_topic(turn, command, None)
        self.retractions.passed_over(turn)
        return decision

    def asked_back(self, said: Said) -> Said | None:
        """For "Remember that.": their turn before it, if that was not kept whole."""
        before = self._own_before(said.turn, but=said)
        if said.turn.command != Command("remember", "last") or before is None or before.closed:
            return None
        whole = before.kept and not before.secrets
        if whole or before.mark != said.mark or not self.rules.keep_on_request:
            return None
        return before if before.turn.words else None

    def _forget(self, turn: Moment, command: Command) -> Decision:
        person, before = turn.person or "", self._own_before(turn)
        still = (note := self._note(turn)) and note.get("ahead") == "rest"
        still = still and self._is_covered(replace(turn, command=None), note)
        ahead = "rest" if still else command.reach if command.reach in ("next", "rest") else None
        if command.kind == "off_record":
            self.retractions.pictures_during(turn)
        self._go_off_record(turn, ahead=ahead)
        if command.kind != "off_record":
            decision = (
                self._take_back(turn, before)
                if command.kind == "forget_last"
                else self._find_topic(turn, command, before)
            )
            self._go_off_record(turn, ahead=ahead)  # again, as an erasure lets go of all
            return decision
        # The reply may have come before the appraisal of what it replies to.
        if self.retractions.replies_after(person, turn.at):
            self._go_off_record(turn, ahead=ahead)
        return _decision(turn, _REFUSED_AHEAD if ahead else _REFUSED, command.kind)

    def _take_back(self, turn: Moment, before: Said | None) -> Decision:
        person = turn.person or ""
        last = before.turn.words if before and self.retractions.is_last(before.turn, turn) else None
        told = turn.previous or last
        tellings = self.retractions.tellings(person, told, turn.at) if told else []
        erased: tuple[str, ...] = ()
        done = True
        if last is None or last == told:  # or else their last turn was in another chat
            erased, done = self.retractions.last_turn(person, turn.at, turn.last_turn)
        erased += self.retractions.those_left(person, tellings)
        self.turns.drop(person)
        reason = f"{_TAKEN_BACK} {'is' if done else 'will be once the spool is delivered'}"
        return replace(_decision(turn, reason, "forget_last"), erased=erased)

    def _find_topic(self, turn: Moment, command: Command, before: Said | None) -> Decision:
        person, taken = turn.person or "", None
        try:
            if command.reach == "talk":
                # Their last turn is surely meant, but where the conversation began is a guess.
                talk = meant.conversation(self.store, person, turn.at)
                taken = self._take_back(turn, before)
                matches: Sequence[Scene] = [s for s in talk if s.id not in taken.erased]
                if not matches:
                    return taken
            elif command.topic:
                about = self.search.about(person, " ".join(command.topic), turn.at)
                matches = meant.with_replies(self.store, about)
            else:
                matches = self.store.scenes(person)
            found = f"{counted(len(matches), 'scene')} may be meant"
        except StoreAwayError:
            matches, found = (), "the database is away, so they have to ask again"
        reason = f"they asked for something to be forgotten: {found}"
        decision = _decision(turn, reason, "forget_topic")
        return replace(decision, matches=tuple(matches), erased=taken.erased if taken else ())

    def _go_off_record(self, turn: Moment, *, ahead: str | None) -> None:
        person = turn.person or ""
        for said in self.turns.near(turn):
            if said.turn.speaker and said.turn.at >= turn.at:
                said.turn = replace(said.turn, words=None)
        bare = Moment(person, turn.at, turn.source)
        self.turns.add(Said(bare, echo=_echo(turn), closed=True))
        note = {"at": turn.at.timestamp(), "ahead": ahead}
        self.store.put_blob(person, OFF_RECORD, json.dumps(note).encode())

    def _expect_secret(self, reply: Moment, note: Record | None, asked: str) -> None:
        """The reply is not kept, but the answer to it may be."""
        if note:
            noted = json.dumps(note | {"asked": asked})
            self.store.put_blob(reply.person or "", OFF_RECORD, noted.encode())
        elif before := self._own_before(reply):
            before.then_asked = asked

    def _note(self, turn: Moment) -> Record | None:
        note = as_record(self.store.blob(turn.person, OFF_RECORD)) if turn.person else None
        return note if note and isinstance(note.get("at"), float) else None

    def _is_covered(self, turn: Moment, note: Record | None) -> bool:
        """Whether an earlier refusal reaches it: the turn that was meant, or what echoes it."""
        since = turn.at.timestamp() - note["at"] if note else float("inf")
        lately, near = 0 <= since <= CONVERSATION_GAP, self.turns.near(turn)
        ahead = note and note.get("ahead")
        if not turn.words:
            return abs(since) <= AROUND_A_REFUSAL or (lately and ahead == "rest")
        own = _echo(turn)
        if not turn.speaker:  # the same words may come again, with their appraisal
            resumes = ahead == "rest" and turn.command is not None
            return bool(lately and ahead and not resumes) or any(
                own and s.echo == own for s in near
            )
        before = self._own_before(turn)
        return lately or bool(before and before.closed) or any(len(s.echo & own) > 1 for s in near)

    def _own_before(self, turn: Moment, but: Said | None = None) -> Said | None:
        own = (s for s in reversed(self.turns.near(turn)) if not s.turn.speaker and s is not but)
        return next((said for said in own if said.turn.at <= turn.at), None)

    def _secrets(self, turn: Moment, note: Record | None) -> list[str]:
        near = [said for said in self.turns.near(turn) if said.turn.at <= turn.at]
        asked = near[-1].turn if near else None
        if asked is None and turn.person and (scenes := self.store.last(turn.person, 1)):
            last = scenes[-1]
            if 0 <= seconds_between(last.at, turn.at) <= CONVERSATION_GAP:
                asked = Moment(last.person, last.at, words=last.utterance, speaker=last.speaker)
        question = last_question(asked.words) if asked and asked.speaker != turn.speaker else None
        if note and not turn.speaker and 0 <= turn.at.timestamp() - note["at"] <= CONVERSATION_GAP:
            question = note.get("asked") or question
        elif near and not turn.speaker:
            question = near[-1].then_asked or question
        words = turn.words or ""
        known = [secret for said in self.turns.near(turn) for secret in said.secrets]
        # A password that is a plain word is one only in the agent's mouth.
        again = (
            s for s in known if (turn.speaker or not s.isalpha()) and blanked(words, [s]) != words
        )
        earlier = " ".join(said.turn.words or "" for said in near[-2:])
        return [*secrets_in(words, question, earlier), *again]


def _echo(turn: Moment) -> frozenset[int]:
    """A name counts twice, since it alone gives the matter away."""
    names = re.findall(r"(?<=[a-z] )[A-Z][a-z]+", turn.words or "")
    return frozenset(map(hash, [*stems(turn.words), *(f"!{s}" for s in stems(" ".join(names)))]))


def _decision(turn: Moment, reason: str, obeyed: Obeyed) -> Decision:
    """With no score and no emotion, which would tell of it."""
    return Decision(
        turn.person, turn.at, False, reason, source=turn.source, obeyed=obeyed, said_by=turn.said_by
    )
