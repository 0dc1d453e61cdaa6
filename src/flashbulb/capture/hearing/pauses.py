"""A pause for breath must not part a refusal from what it covers, nor a secret from its name."""

from dataclasses import replace

from flashbulb.capture.discretion import Discretion
from flashbulb.capture.hearing.flow import Flow
from flashbulb.capture.moment import Moment
from flashbulb.selection.commands import Command

_REFUSAL = Command("off_record")


def rejoined(discretion: Discretion, flow: Flow, turn: Moment) -> Moment:
    """The turn that goes on from the flow, as it is to be taken. It may be nobody's.

    The earlier pieces are erased if the whole is a refusal, or has a secret that they hid.
    """
    own, pieces = discretion.screen(turn), flow.pieces
    if own.asks == "forget_topic" or (own.asks == "forget_last" and turn.person):
        return turn
    if flow.refused:
        return turn if own.words is None else replace(turn, command=_REFUSAL)
    if not pieces or (turn.person and pieces[-1].person not in (None, turn.person)):
        return turn
    opening = " ".join((piece.words or "").rstrip(".…") for piece in pieces)
    whole = replace(turn, words=f"{opening} {turn.words}")
    read = discretion.screen(whole)
    refused = own.asks in ("off_record", "forget_last") or read.asks == "off_record"
    known = {*own.secrets, *(one for piece in pieces for one in discretion.screen(piece).secrets)}
    if not refused and known.issuperset(read.secrets):
        return turn
    for piece in (piece for piece in reversed(pieces) if piece.person):
        discretion.retractions.last_turn(piece.person or "", turn.at, piece.at)
    flow.clear()
    if own.asks == "off_record":
        return turn
    theirs = turn.person and all(piece.person == turn.person for piece in pieces)
    return whole if theirs and not refused else replace(turn, command=_REFUSAL)
