"""The one part of a soul that knows about scenes."""

from flashbulb.privacy.conversations import RECALLED
from flashbulb.soul.scenes.appraisal import appraise_turn
from flashbulb.soul.scenes.processor import (
    observe,
    put_off,
    recall_into,
    scene_processor,
    turn_to,
    use_scenes,
    worded,
)
from flashbulb.soul.scenes.speech import is_speech

__all__ = [
    "RECALLED",
    "appraise_turn",
    "is_speech",
    "observe",
    "put_off",
    "recall_into",
    "scene_processor",
    "turn_to",
    "use_scenes",
    "worded",
]
