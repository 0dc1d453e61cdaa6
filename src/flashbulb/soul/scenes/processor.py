"""The ready processor for a soul with scenes, and the parts that it is made of."""

import asyncio
from dataclasses import replace
from datetime import UTC, datetime

from flashbulb.errors import SoulError
from flashbulb.memory import SelectiveMemory
from flashbulb.privacy.conversations import RECALLED
from flashbulb.records import DEFAULT_SOURCE, Affect, Recollection
from flashbulb.selection.speech import only_asks
from flashbulb.soul.hooks import use_actions, use_process_memory
from flashbulb.soul.memory import Memory
from flashbulb.soul.perception import Perception
from flashbulb.soul.processes import Process, as_memory
from flashbulb.soul.scenes.discretion import STRANGER
from flashbulb.soul.scenes.recalled import as_memories, recalled
from flashbulb.soul.scenes.speech import is_speech
from flashbulb.soul.scenes.storage import ASIDE, PersonStorage
from flashbulb.soul.step import Turn, current_step
from flashbulb.soul.working_memory import WorkingMemory

_OBEYED = {
    "off_record": "[They asked for this to be kept out of your memory, and it is. Tell them so.]",
    "forget_last": "[They asked you to forget their last words, which are erased. Tell them so.]",
    "forget_topic": (
        "[They asked you to forget something. It is not erased yet. Any memories below may be "
        "meant, and are erased only once that is confirmed.]"
    ),
}
_CONVERSATION_GAP = 120.0  # seconds
_PUT_OFF = 20.0  # seconds
_APPRAISAL_LAG = 5.0  # seconds for which an affect with no words is still that of a question


async def scene_processor(
    perception: Perception, working_memory: WorkingMemory, current_process: Process
) -> tuple[WorkingMemory, Process] | None:
    """Frames and affect go to the selective memory. Speech brings back that person's scenes."""
    perception = await observe(perception)
    if not perception.content and (perception.image is not None or perception.affect):
        return None
    if await put_off(working_memory, perception):
        return None
    working_memory = await turn_to(working_memory, perception.person)
    if is_speech(perception):
        working_memory = await recall_into(working_memory, perception)
    return working_memory.with_memory(worded(perception)), current_process


def use_scenes() -> SelectiveMemory:
    """The soul's selective memory. Its calls block: in an async function, use `to_thread`."""
    return _storage("use_scenes").memory


async def observe(perception: Perception) -> Perception:
    """Pass its picture and its affect on. Gives it back with its `person`, if anyone knows it."""
    scenes, turn = use_scenes(), current_step("observe").turn
    at, source, person = perception.timestamp, perception.source, perception.person
    if perception.image is not None:
        await asyncio.to_thread(
            scenes.see,
            perception.image,
            person=person,
            at=at,
            source=source,
            suppress_storage=turn.refuses
            or (is_speech(perception) and only_asks(perception.content)),
        )
    affect = _affect(perception, turn)
    if affect and turn.takes_back is not None:  # the memory may not have been given that turn
        turn.decision = await asyncio.to_thread(
            scenes.hear,
            perception.content,
            person=affect.person,
            at=at,
            source=affect.source,
            last_turn=datetime.fromtimestamp(turn.takes_back / 1000, UTC),
        )
        person = person or affect.person
    elif affect:
        decision = await asyncio.to_thread(scenes.feel, **vars(affect))
        turn.decision = decision if turn.asks else None
        person = person or affect.person
    if person is None and perception.content and not perception.internal:
        person = await asyncio.to_thread(scenes.active_person, at=at, source=source)
    turn.person = person
    return perception if person == perception.person else replace(perception, person=person)


async def turn_to(working_memory: WorkingMemory, person: str | None) -> WorkingMemory:
    """Set aside what concerns anyone else, and bring back what was set aside of this person."""
    storage, turn = _storage("turn_to"), current_step("turn_to").turn
    turn.person = person
    if person is None and _is_cold(working_memory, turn.perception):
        working_memory = working_memory.filter(lambda memory: STRANGER not in memory.metadata)
    if working_memory.people == ({person} if person else set()):
        return working_memory
    folder = turn.mind.folder

    def swap() -> WorkingMemory:
        rest = working_memory.without_regions(RECALLED)
        for other in working_memory.people - {person}:
            storage.set_aside(other or "", folder, rest)
        rest = rest.filter(lambda m: m.person in (None, person) and STRANGER not in m.metadata)
        if person and person not in rest.people and not storage.memory.terms(person).withdrawn:
            turn.after_commit.append(lambda: storage.remove(person, f"{folder}/{ASIDE}"))
            rest += storage.aside(person, folder)
        return rest

    return await asyncio.to_thread(swap)


async def recall_into(
    working_memory: WorkingMemory, perception: Perception, *, limit: int = 2, max_tokens: int = 600
) -> WorkingMemory:
    """Replace the region `recalled` with what that person's memory holds for what they said.

    That is up to `limit` scenes with their pictures, and then the rest of the brief, within
    `max_tokens`. If they ask for a memory and there is none, the region says so. If they ask for
    something not to be remembered, it says what was done.
    """
    scenes, person, turn = use_scenes(), perception.person, current_step("recall_into").turn
    if turn.refuses:
        done = Memory("system", _OBEYED[turn.asks or ""], person=person)
        meant = [Recollection(s, 1.0) for s in (turn.decision.matches if turn.decision else ())]
        matches = await asyncio.to_thread(as_memories, meant, person)
        return working_memory.with_region(RECALLED, done, *matches)
    memories = await asyncio.to_thread(recalled, scenes, perception, limit, max_tokens)
    return working_memory.with_region(RECALLED, *memories)


def worded(perception: Perception) -> Memory:
    """The default wording, with the name by which the person is known."""
    name = None
    if perception.person and not perception.internal:
        name = use_scenes().name_of(perception.person)
        if name == perception.person:
            name = perception.name or perception.person
    return as_memory(perception, name)


async def put_off(working_memory: WorkingMemory, perception: Perception) -> bool:
    """A reminder for one person waits while the soul is with another. True if it was put off."""
    event, scenes = current_step("put_off").turn.event, use_scenes()
    if event is None or perception.person is None:
        return False
    active = await asyncio.to_thread(scenes.active_person, source=perception.source)
    if active == perception.person or (active is None and _is_alone(working_memory, perception)):
        return False
    again = use_actions().schedule_event
    again(perception, after=_PUT_OFF, process=event.process, params=event.params)
    return True


def _is_alone(working_memory: WorkingMemory, perception: Perception) -> bool:
    return working_memory.people == {perception.person} or _is_cold(working_memory, perception)


def _is_cold(working_memory: WorkingMemory, now: Perception) -> bool:
    """Whether the last conversation is over. Nothing else tells one stranger from the next."""
    times = (memory.metadata.get("timestamp") for memory in reversed(working_memory))
    last = next((time for time in times if isinstance(time, int)), None)
    return last is None or abs(now.milliseconds - last) > _CONVERSATION_GAP * 1000


def _storage(hook: str) -> PersonStorage:
    storage = current_step(hook).turn.mind.storage
    if not isinstance(storage, PersonStorage):
        raise SoulError(f"{hook}() needs a soul with scenes. Pass scenes=SelectiveMemory(...).")
    return storage


def _affect(perception: Perception, turn: Turn) -> Affect | None:
    """Its affect, with the words and the person. A turn that asks for a memory stores none."""
    words = perception.content.strip() if is_speech(perception) else None
    asked = use_process_memory(f"flashbulb.asked_at.{perception.source}", 0.0)
    now = perception.timestamp.timestamp()
    if words:
        asked.current = now if only_asks(words) else 0.0
    affect = perception.affect
    if not isinstance(affect, Affect):
        # With no emotion system, what they ask of the memory must still be heard.
        if not turn.asks:
            return None
        affect = Affect("neutral", 0.0, perception.timestamp)
    words = words if turn.refuses else affect.utterance or words
    asks = only_asks(words) if words else abs(now - asked.current) < _APPRAISAL_LAG
    return replace(
        affect,
        utterance=words,
        person=affect.person or perception.person,
        source=perception.source if affect.source == DEFAULT_SOURCE else affect.source,
        suppress_storage=affect.suppress_storage or asks,
    )
