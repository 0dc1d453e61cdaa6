"""A processor that drops what a speech recogniser was unsure of. No process runs for those."""

import asyncio

from flashbulb.soul import (
    Params,
    Perception,
    Process,
    Soul,
    WorkingMemory,
    default_processor,
    use_actions,
    use_process_memory,
)


async def without_noise(
    perception: Perception, working_memory: WorkingMemory, current_process: Process
) -> tuple[WorkingMemory, Process] | None:
    if perception.metadata.get("confidence", 1) < 0.5:
        dropped = use_process_memory("dropped", 0)
        dropped.current += 1
        use_actions().log(f"Dropped so far: {dropped.current}")
        return None
    return await default_processor(perception, working_memory, current_process)


async def echo(working_memory: WorkingMemory, params: Params) -> WorkingMemory:
    use_actions().speak(f"I heard that {working_memory[-1].text}")
    return working_memory


async def main() -> None:
    async with Soul("Nadine", echo, perception_processor=without_noise) as soul:
        soul.subscribe(lambda event: print(event.content))
        for words, confidence in (("krrsh", 0.1), ("Good morning", 0.9), ("mm", 0.3)):
            await soul.perceive(Perception("said", words, "Ada", {"confidence": confidence}))


if __name__ == "__main__":
    asyncio.run(main())
