"""A LangChain agent that remembers. It needs the extra `langchain`, and `langchain-openai`.

python examples/frameworks/langchain_agent.py URL MODEL FOLDER "I'm vegetarian."
python examples/frameworks/langchain_agent.py URL MODEL FOLDER "Give me a recipe."
"""

import sys

from langchain.agents import create_agent
from langchain_openai import ChatOpenAI

from flashbulb import SelectiveMemory
from flashbulb.integrations.langchain import MemoryMiddleware


def main(url: str, name: str, folder: str, words: str) -> None:
    with SelectiveMemory(folder, preset="companion") as memory:
        model = ChatOpenAI(base_url=url, model=name, api_key="none")
        agent = create_agent(model, middleware=[MemoryMiddleware(memory, "ada")])
        print(agent.invoke({"messages": [("user", words)]})["messages"][-1].text)


if __name__ == "__main__":
    main(*sys.argv[1:])
