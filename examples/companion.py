"""A companion that remembers, from one run to the next.

    python examples/companion.py URL MODEL FOLDER "This is my new kite!" kite.jpg
    python examples/companion.py URL MODEL FOLDER "Do you remember my kite?"
    python examples/companion.py URL MODEL FOLDER "Good morning!"

URL is an OpenAI-compatible endpoint, such as Ollama's http://localhost:11434/v1. In each turn the
soul gives the model the scenes that fit and the brief: standing facts, plans and what to follow up.
"""

import asyncio
import sys
from pathlib import Path

from flashbulb import SelectiveMemory
from flashbulb.soul import Params, Perception, Soul, WorkingMemory
from flashbulb.soul.llm import LanguageModel
from flashbulb.soul.scenes import appraise_turn


async def main(url: str, name: str, folder: str, words: str, photo: str | None = None) -> None:
    model = LanguageModel(url, name, max_tokens=60)

    async def talk(working_memory: WorkingMemory, params: Params) -> WorkingMemory:
        try:
            working_memory = await model.reply(working_memory)
        finally:  # even if the reply fails
            if decision := await appraise_turn(model):
                print("Kept:" if decision.kept else "Not kept:", decision.reason)
        if reply := working_memory[-1].text.strip():
            await asyncio.to_thread(scenes.say, reply, person="ada")
        return working_memory

    with SelectiveMemory(Path(folder, "store"), preset="companion") as scenes:
        scenes.prepare(pictures=bool(photo))
        state, persona = Path(folder, "soul.sqlite"), "You are Pip, a friendly robot. Be brief."
        async with Soul("Pip", talk, persona=persona, scenes=scenes, state=state) as soul:
            soul.subscribe(lambda event: event.kind == "said" and print("Pip:", event.content))
            await soul.perceive(Perception("said", words, person="ada", image=photo))
    for memory in soul.working_memory.with_only_regions("recalled"):
        print("Recalled:" if "scene_id" in memory.metadata else "Briefed:", memory.text)


if __name__ == "__main__":
    asyncio.run(main(*sys.argv[1:]))
