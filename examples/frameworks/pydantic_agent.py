"""A Pydantic AI agent that remembers. It needs the extra `pydantic-ai`, and `openai`.

python examples/frameworks/pydantic_agent.py URL MODEL FOLDER "I'm vegetarian."
python examples/frameworks/pydantic_agent.py URL MODEL FOLDER "Give me a recipe."
"""

import asyncio
import sys

from pydantic_ai import Agent
from pydantic_ai.models.openai import OpenAIChatModel
from pydantic_ai.providers.openai import OpenAIProvider

from flashbulb import SelectiveMemory
from flashbulb.integrations.pydantic_ai import MemoryCapability


async def main(url: str, name: str, folder: str, words: str) -> None:
    with SelectiveMemory(folder, preset="companion") as memory:
        model = OpenAIChatModel(name, provider=OpenAIProvider(base_url=url, api_key="none"))
        agent = Agent(
            model, deps_type=str, capabilities=[MemoryCapability(memory, lambda run: run.deps)]
        )
        async with agent.run_stream(words, deps="ada") as result:
            print(await result.get_output())


if __name__ == "__main__":
    asyncio.run(main(*sys.argv[1:]))
