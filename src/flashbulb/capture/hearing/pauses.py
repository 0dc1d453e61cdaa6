"""A pause for breath must not part a refusal from what it covers, nor a secret from its name."""

from dataclasses import dataclass, replace

from flashbulb.capture.discretion import Discretion
from flashbulb.capture.moment import Moment
from flashbulb.records import Decision
from flashbulb.selection.commands import Command
from flashbulb.stems import FUNCTION_WORDS
from flashbulb.text import words
from flashbulb.times import seconds_between

_BREATH, _SEARCHING = 1.5, 6.0  # seconds after a sentence, and within one


@dataclass(frozen=True)
class Before:
    turn: Moment
    decision: Decision

    def goes_on_in(self, turn: Moment) -> bool:
        text = self.turn.words or ""
        last = (words(text) or [""])[-1]
        broke_off = text.endswith(("...", "…")) or text[-1] not in ".?!"
        broke_off = broke_off or last.isdigit() or last in FUNCTION_WORDS - _ENDS_A_SENTENCE
        gap = seconds_between(self.turn.until or self.turn.at, turn.at)
        return self.turn.person == turn.person and -1 < gap < (_SEARCHING if broke_off else _BREATH)


_ENDS_A_SENTENCE = frozenset(words("it this that me you him her us them there here too now then"))


def rejoined(discretion: Discretion, before: Before, turn: Moment) -> Moment:
    """The turn as it is to be taken. Its first part is erased if the whole puts that in doubt."""
    own = discretion.screen(turn)
    if own.asks in ("forget_last", "forget_topic"):
        return turn
    if before.decision.obeyed == "off_record":
        return turn if own.words is None else replace(turn, command=Command("off_record"))
    if before.decision.obeyed in ("forget_last", "forget_topic"):
        return turn
    first = before.turn.words or ""
    whole = replace(turn, words=f"{first.rstrip('.…')} {turn.words}")
    read = discretion.screen(whole)
    refused = own.asks == "off_record" or read.asks == "off_record"
    known = {*own.secrets, *discretion.screen(before.turn).secrets}
    if not refused and known.issuperset(read.secrets):
        return turn
    discretion.retractions.last_turn(turn.person or "", turn.at, before.turn.at)
    return turn if own.asks == "off_record" else whole
