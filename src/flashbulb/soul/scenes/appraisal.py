"""Giving the selective memory an emotion for each utterance, from a language model."""

import asyncio
import logging
from dataclasses import replace

from flashbulb.errors import ModelError
from flashbulb.records import Decision
from flashbulb.selection.speech import only_asks
from flashbulb.soul.llm import LanguageModel
from flashbulb.soul.scenes.processor import use_scenes
from flashbulb.soul.scenes.speech import is_speech
from flashbulb.soul.step import current_step

log = logging.getLogger(__name__)


async def appraise_turn(model: LanguageModel | None = None) -> Decision | None:
    """Appraise what was said in this turn, and let the selective memory decide on it.

    Call it in a process. With no model, one that fails, or one that finds the turn neutral, the
    words alone are judged, as by `hear`. None if there was nothing to decide on.
    """
    scenes, turn = use_scenes(), current_step("appraise_turn").turn
    said = turn.perception
    if turn.decision:  # what it asks of the memory has been seen to
        return turn.decision
    if not is_speech(said) or said.affect or only_asks(said.content):
        return None
    try:
        if model:
            affect = await model.appraise(replace(said, person=turn.person))
            # Small models call nearly everything neutral, and calm news is worth keeping too.
            if affect.label != "neutral" and affect.intensity:
                return await asyncio.to_thread(scenes.feel, **vars(affect))
    except ModelError as error:  # it must not undo a reply that has been heard
        log.warning("This turn was not appraised, so its words are judged. %s", error)
    return await asyncio.to_thread(
        scenes.hear, said.content, person=turn.person, at=said.timestamp, source=said.source
    )
