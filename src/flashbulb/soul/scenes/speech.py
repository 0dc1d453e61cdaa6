"""Telling what a person said from other perceptions."""

from flashbulb.soul.perception import Perception

SPEECH = ("said", "says", "say", "asked", "asks", "told", "replied", "typed", "wrote")
"""The actions whose content is something that the person said."""


def is_speech(perception: Perception) -> bool:
    """Whether it is something that a person said."""
    spoken = perception.action.strip().casefold() in SPEECH
    return spoken and not perception.internal and bool(perception.content.strip())
