"""A LiveKit agent that remembers. It needs the extra `livekit`, and `livekit-plugins-openai`.

    python examples/frameworks/livekit_agent.py URL MODEL FOLDER "I'm vegetarian."
    python examples/frameworks/livekit_agent.py URL MODEL FOLDER "Give me a recipe."

The words are typed here. A voice agent gives its session a room and speech services too.
"""

import asyncio
import sys

from livekit.agents import AgentSession
from livekit.plugins import openai

from flashbulb import SelectiveMemory
from flashbulb.integrations.livekit import MemoryAgent


async def main(url: str, name: str, folder: str, words: str) -> None:
    with SelectiveMemory(folder, preset="companion", live=True) as memory:
        model = openai.LLM(base_url=url, model=name, api_key="none")
        async with AgentSession(llm=model) as session:
            await session.start(MemoryAgent(memory, "ada", instructions="Be brief."))
            result = await session.run(user_input=words)
            print(result.events[-1].item.text_content)


if __name__ == "__main__":
    asyncio.run(main(*sys.argv[1:]))
