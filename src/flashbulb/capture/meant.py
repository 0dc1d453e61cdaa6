"""Which scenes a request to forget may mean, beyond those that name its topic."""

from collections.abc import Iterator, Sequence
from datetime import datetime

from flashbulb.records import AGENT, CONVERSATION_GAP, JUST_NOW, Scene
from flashbulb.stems import stems
from flashbulb.store.failover import Failover
from flashbulb.store.scenes import order
from flashbulb.text import last_question
from flashbulb.times import seconds_between

_A_DAY = 24 * 3600


def conversation(store: Failover, person: str, at: datetime) -> list[Scene]:
    """Back to an hour of silence. Small talk is not stored, so a shorter gap may be none."""
    said: list[Scene] = []
    for scene in reversed(store.around(person, at, _A_DAY)):
        if seconds_between(scene.at, said[-1].at if said else at) > JUST_NOW:
            break
        said += [scene] * bool(scene.utterance)
    return said[::-1]


def with_replies(store: Failover, matches: Sequence[Scene]) -> list[Scene]:
    """A reply gives away what it replies to, though it may not name the topic."""
    found = {scene.id: scene for scene in matches}
    for match in (scene for scene in matches if scene.utterance and not scene.speaker):
        near = [s for s in store.around(match.person, match.at, 0, CONVERSATION_GAP) if s.utterance]
        ids = [scene.id for scene in near]
        later = near[ids.index(match.id) + 1 :] if match.id in ids else []
        found |= {scene.id: scene for scene in _following_up(match, later)}
    return sorted(found.values(), key=order)


def _following_up(told: Scene, later: Sequence[Scene]) -> Iterator[Scene]:
    """The agent's reply, and their answers for as long as it asks about what they told."""
    subject, asked = set(stems(told.utterance)), None
    for scene in later:
        if scene.speaker == AGENT:
            asked = last_question(scene.utterance)
        elif not scene.speaker and subject.intersection(stems(asked)):
            asked = None
        else:
            return
        yield scene
