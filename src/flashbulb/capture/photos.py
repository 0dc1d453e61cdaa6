"""Photos that are sent with a turn. They are no camera's, so they put nobody in a room."""

from collections.abc import Sequence
from dataclasses import replace

from flashbulb.capture.moment import Moment, Picture
from flashbulb.capture.pipeline import Pipeline
from flashbulb.privacy.permissions import MEMORY_OFF
from flashbulb.records import REFUSALS, Decision


def turn_with_photos(pipeline: Pipeline, turn: Moment, photos: Sequence[Picture]) -> Decision:
    """The first goes with the words, and each other one is a scene of its own."""
    if not (turn.words or turn.person):
        turn = replace(turn, person=pipeline.person_at(turn.at, turn.source))
    # With no words it is off the record whenever words would be, and ends a refusal as they would.
    stand_in = replace(turn, words="A photo.")
    if not turn.words and pipeline.discretion.screen(stand_in).words is None:
        return pipeline.turn(stand_in)
    said = pipeline.turn(replace(turn, held=photos[0], with_photo=True)) if turn.words else None
    person = said.person if said else turn.person
    refusal = _refusal(pipeline, replace(turn, person=person), said)
    if refusal or not person:
        return said or Decision(person, turn.at, False, refusal or "", source=turn.source)
    mark = pipeline.permissions.terms(person).mark
    sent = Decision(person, turn.at, True, "they sent it", source=turn.source, said_by="person")
    decisions = [said] if said else []
    with pipeline.events.delivered():
        for photo in photos[bool(said and said.scene and said.scene.has_picture) :]:
            shown = Moment.seen(person, photo)
            decision = pipeline.writer.try_to_write(shown, sent, {}, mark)
            decisions.append(pipeline.events.decided(decision))
    return decisions[0]


def _refusal(pipeline: Pipeline, turn: Moment, said: Decision | None) -> str | None:
    if not pipeline.rules.enabled:
        return MEMORY_OFF
    if not turn.person:
        return "it names nobody, and no known person was there"
    if bar := pipeline.permissions.bar(turn.person):
        return bar
    if said and said.obeyed in REFUSALS:
        return "they asked for this not to be remembered"
    if not (pipeline.rules.keep_talk or (said and said.kept)):
        return "under these rules, a photo is kept only with words that are kept"
    return None
