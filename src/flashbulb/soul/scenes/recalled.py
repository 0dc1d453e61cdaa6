"""The memories of the region `recalled`. Each names all that it quotes, for erasure to find."""

import re
from collections.abc import Sequence
from dataclasses import replace

from flashbulb.memory import SelectiveMemory
from flashbulb.privacy.conversations import DRAWN_ON
from flashbulb.recall.filters import check_bounds
from flashbulb.recall.messages import as_messages
from flashbulb.recall.passages import is_short_reply
from flashbulb.recall.visits import VISIT
from flashbulb.records import Affect, Recollection, Scene
from flashbulb.selection.speech import intent
from flashbulb.soul.memory import Memory
from flashbulb.soul.perception import Perception
from flashbulb.soul.scenes.discretion import TELLS_OF, stamp

_NOTHING = "[You have no memory of what is being asked about. Say so, and make nothing up.]"
_OUTDATED = "This is outdated by a later one of these memories."
_NEWS = re.compile(r"(?i)(?:i|my|we|our)\b[^?]*")
_SURE = 0.8
_HITS_OF_A_BRIEF = 5


def recalled(scenes: SelectiveMemory, said: Perception, limit: int, tokens: int) -> list[Memory]:
    """The scenes that fit or a note that none does, and then the rest of the brief."""
    check_bounds(limit + 1, None)
    person, words, now = said.person, said.content.strip(), said.timestamp
    nothing = [Memory("system", _NOTHING, person=person)] if intent(words) == "recall" else []
    if not (person and words):
        return nothing
    brief = scenes.brief(person, words, now=now, max_tokens=tokens)
    hits: Sequence[Recollection] = brief.hits
    if limit >= _HITS_OF_A_BRIEF and len(hits) >= _HITS_OF_A_BRIEF:
        hits = scenes.recall(person, words, limit=limit + 1, now=now)
    # News is no question, and shares its time and its mood with many a scene.
    least = _SURE if _NEWS.fullmatch(words) and not intent(words) else 0.0
    # What this very turn has stored is no memory of the past.
    own = [s for s in (*brief.scenes, *(hit.scene for hit in hits)) if _is_own(s, said)]
    fitting = [hit for hit in hits if hit.confidence >= least and hit.scene not in own]
    shown = [hit for hit in fitting if hit.scene.scene_type != VISIT][:limit]
    memories = as_memories(shown, person) if fitting else nothing

    told = [scene for hit in shown for scene in (hit.scene, hit.outdated_by) if scene]
    if brief.background and (rest := brief.background([*own, *told], least)).text:
        visits = (hit.scene for hit in brief.hits if hit.scene.scene_type == VISIT)
        people = {person, *(visit.metadata["visitor"] for visit in visits)}
        marks = {
            DRAWN_ON: [scene.id for scene in rest.scenes],
            TELLS_OF: {one: stamp(scenes, one) for one in people},
        }
        memories += [Memory(**message, person=person, metadata=marks) for message in rest.messages]
    return memories


def as_memories(hits: Sequence[Recollection], person: str | None) -> list[Memory]:
    """One for each, with its picture."""
    return [_as_memory(hit, person, [other.scene for other in hits]) for hit in hits]


def _as_memory(hit: Recollection, person: str | None, shown: Sequence[Scene]) -> Memory:
    scene, newer = hit.scene, hit.outdated_by
    # It is given only what it is to quote: the question before a short reply.
    short = is_short_reply(scene.utterance or "")
    before = tuple(other for other in hit.context[:1] if short and other.at <= scene.at)
    (message,) = as_messages(
        [replace(hit, context=before, outdated_by=None if newer in shown else newer)]
    )
    if newer in shown:
        message["content"][0]["text"] += f"\n{_OUTDATED}"
    others = [other.id for other in (*before, newer) if other]
    marks = {"scene_id": scene.id, "confidence": hit.confidence}
    return Memory(**message, person=person, metadata=marks | ({DRAWN_ON: others} if others else {}))


def _is_own(scene: Scene, said: Perception) -> bool:
    affect = said.affect if isinstance(said.affect, Affect) else None
    at = affect.at if affect else said.timestamp
    return (scene.at, scene.utterance) == (
        at,
        (affect and affect.utterance) or said.content.strip(),
    )
