"""The one part of a soul that knows about scenes."""

from flashbulb.soul.scenes.appraisal import appraise_turn
from flashbulb.soul.scenes.processor import (
    observe,
    recall_into,
    scene_processor,
    turn_to,
    use_scenes,
    worded,
)
from flashbulb.soul.scenes.vault import RECALLED, PersonVault

__all__ = [
    "RECALLED",
    "PersonVault",
    "appraise_turn",
    "observe",
    "recall_into",
    "scene_processor",
    "turn_to",
    "use_scenes",
    "worded",
]
