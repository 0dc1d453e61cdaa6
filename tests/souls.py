"""Small processes, and ways to talk to a soul."""

from flashbulb.soul import Perception


async def listen(working_memory, params):
    return working_memory


async def say(soul, *lines, **fields):
    for line in lines:
        await soul.perceive(Perception("said", line, **fields))


def texts(soul):
    return [
        memory.text.removeprefix("Interlocutor said: ").strip('"') for memory in soul.working_memory
    ]


def heard(soul):
    events = []
    soul.subscribe(events.append)
    return events
