"""A processor that hands an alarm to another process, with params, in the same turn."""

import asyncio

from flashbulb.soul import (
    Params,
    Perception,
    Process,
    Soul,
    WorkingMemory,
    default_processor,
    use_actions,
    use_process_manager,
)


async def triage(
    perception: Perception, working_memory: WorkingMemory, current_process: Process
) -> tuple[WorkingMemory, Process, Params] | WorkingMemory:
    working_memory, _ = await default_processor(perception, working_memory, current_process)
    if perception.action == "sounded":
        return working_memory, evacuate, {"exit": perception.metadata["nearest_exit"]}
    return working_memory


async def small_talk(working_memory: WorkingMemory, params: Params) -> WorkingMemory:
    use_actions().speak("Lovely weather today.")
    return working_memory


async def evacuate(
    working_memory: WorkingMemory, params: Params
) -> tuple[WorkingMemory, Process | None]:
    manager = use_process_manager()
    if "all clear" in working_memory[-1].text:
        use_actions().speak("You can come back in.")
        return working_memory, manager.previous_process
    use_actions().speak(
        f"{'Again: g' if manager.invocation_count else 'G'}o to the {params['exit']} exit."
    )
    return working_memory, None


async def main() -> None:
    async with Soul("Nadine", small_talk, perception_processor=triage) as soul:
        soul.subscribe(lambda event: print(event.content))
        await soul.perceive(Perception("sounded", "fire", "The alarm", {"nearest_exit": "north"}))
        for words in ("Where to?", "That is the all clear.", "Phew."):
            await soul.perceive(Perception("said", words))


if __name__ == "__main__":
    asyncio.run(main())
