"""A processor that words each perception with the name that the soul has learnt."""

import asyncio
import re

from flashbulb.soul import (
    Memory,
    Params,
    Perception,
    Process,
    Soul,
    WorkingMemory,
    safe_name,
    use_soul_memory,
)


async def by_name(
    perception: Perception, working_memory: WorkingMemory, current_process: Process
) -> WorkingMemory:
    known = use_soul_memory("user_name", "")
    if introduction := re.search(r"[Cc]all me (\w+)", perception.content):
        known.current = introduction[1]
    name = known.current or perception.name or "Someone"
    words = f"{name} {perception.action}: {perception.content}"
    return working_memory.with_memory(Memory("user", words, name=safe_name(name)))


async def listen(working_memory: WorkingMemory, params: Params) -> WorkingMemory:
    return working_memory


async def main() -> None:
    async with Soul("Nadine", listen, perception_processor=by_name) as soul:
        for words in ("Hello.", "Call me Zoë.", "Nice to meet you."):
            await soul.perceive(Perception("said", words))
    for memory in soul.working_memory:
        print(memory.content)


if __name__ == "__main__":
    asyncio.run(main())
