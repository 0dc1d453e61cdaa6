"""A Pipecat pipeline that remembers. It needs the extra `pipecat`.

    python examples/frameworks/pipecat_bot.py URL MODEL FOLDER "I'm vegetarian."
    python examples/frameworks/pipecat_bot.py URL MODEL FOLDER "Give me a recipe."

The words are typed here. A voice bot has its transport and speech services around these four.
"""

import asyncio
import sys

from pipecat.frames.frames import EndFrame, LLMMessagesAppendFrame
from pipecat.pipeline.pipeline import Pipeline
from pipecat.pipeline.worker import PipelineWorker
from pipecat.processors.aggregators.llm_context import LLMContext
from pipecat.processors.aggregators.llm_response_universal import LLMContextAggregatorPair
from pipecat.services.openai.llm import OpenAILLMService
from pipecat.workers.runner import WorkerRunner

from flashbulb import SelectiveMemory
from flashbulb.integrations.pipecat import MemoryProcessor


async def main(url: str, name: str, folder: str, words: str) -> None:
    with SelectiveMemory(folder, preset="companion", live=True) as memory:
        settings = OpenAILLMService.Settings(model=name)
        model = OpenAILLMService(base_url=url, api_key="none", settings=settings)
        user, assistant = LLMContextAggregatorPair(LLMContext())
        worker = PipelineWorker(Pipeline([user, MemoryProcessor(memory, "ada"), model, assistant]))

        @assistant.event_handler("on_assistant_turn_stopped")
        async def end(aggregator, message) -> None:
            print(message.content)
            await worker.queue_frame(EndFrame())

        typed = LLMMessagesAppendFrame([{"role": "user", "content": words}], run_llm=True)
        await worker.queue_frame(typed)
        runner = WorkerRunner(handle_sigint=False)
        await runner.add_workers(worker)
        await runner.run()


if __name__ == "__main__":
    asyncio.run(main(*sys.argv[1:]))
