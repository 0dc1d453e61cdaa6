"""Each integration inside its real framework, with a scripted model on loopback."""

import asyncio
import inspect
import runpy
import sys
from importlib.util import find_spec

import pytest

from fake_flashbulb import FAKES
from flashbulb import SelectiveMemory
from flashbulb.models import choice
from flashbulb.pictures import data_url, encode_jpeg, read_picture
from helpers import ROOT, absent, colour_of, picture
from servers import until
from upstream import REPLY, asked, calls_once, said, upstream

pytestmark = pytest.mark.anyio

VET, JOKE = "The vet is tomorrow.", "Tell me a joke about the moon."
TURN = [(None, VET), (None, JOKE), ("agent", REPLY)]


@pytest.fixture
def model():
    modules = "langchain", "langchain_openai", "pydantic_ai", "pipecat", "livekit"
    if not all(map(find_spec, modules)):
        absent('the agent frameworks: pip install ".[frameworks]"')
    with upstream() as server:
        yield server


@pytest.fixture
def memory(open_memory, model):
    """It has something to tell, and the model calls a tool before it answers."""
    memory, model.answer = open_memory("companion"), calls_once
    memory.keep("ada", utterance=VET)
    return memory


def weather() -> str:
    """Today's weather."""
    return "Rain"


def check(memory, model, history):
    """The brief reached the model both times and stayed out of the history."""
    assert [asked(request).count(VET) for request in model.requests] == [1, 1]
    assert JOKE in str(history) and VET not in str(history)
    assert [line for line in said(memory) if line[1] in (VET, JOKE, REPLY)] == TURN


def pictures(memory):
    return [scene.utterance for scene in memory.scenes("ada") if scene.has_picture]


def seen(memory):
    return {colour_of(read_picture(s.image_path)) for s in memory.scenes("ada") if s.has_picture}


@pytest.mark.parametrize(
    "name", ["langchain_agent", "pydantic_agent", "pipecat_bot", "livekit_agent"]
)
def test_an_example_remembers_from_run_to_run(name, model, store, monkeypatch, capsys):
    for built_in, fake in FAKES.items():
        monkeypatch.setattr(choice, built_in, fake)
    main = runpy.run_path(str(ROOT / f"examples/frameworks/{name}.py"))["main"]
    for words in (VET, JOKE):
        if inspect.iscoroutine(run := main(model.url, "tiny", store, words)):
            asyncio.run(run)
    assert capsys.readouterr().out == f"{REPLY}\n" * 2 and VET in asked(model.requests[1])
    with SelectiveMemory(store) as memory:
        assert said(memory) == [(None, VET), ("agent", REPLY), (None, JOKE)]


def test_a_missing_framework_names_its_extra(monkeypatch):
    monkeypatch.setitem(sys.modules, "pydantic_ai", None)
    with pytest.raises(ImportError, match=r"pip install .*\[pydantic-ai\]"):
        runpy.run_path(str(ROOT / "src/flashbulb/integrations/pydantic_ai.py"))


async def test_langchain(memory, model):
    from langchain.agents import create_agent
    from langchain_openai import ChatOpenAI

    from flashbulb.integrations.langchain import MemoryMiddleware

    chat = ChatOpenAI(base_url=model.url, model="tiny", api_key="none")
    middleware = MemoryMiddleware(memory, lambda runtime: runtime.context["user"])
    agent = create_agent(chat, [weather], middleware=[middleware])
    photo = {"type": "image_url", "image_url": {"url": data_url(encode_jpeg(picture()))}}
    shown = {"role": "user", "content": [{"type": "text", "text": JOKE}, photo]}
    check(memory, model, await agent.ainvoke({"messages": [shown]}, context={"user": "ada"}))
    assert pictures(memory) == [JOKE]


async def test_pydantic_ai(memory, model):
    from pydantic_ai import Agent, BinaryContent
    from pydantic_ai.models.openai import OpenAIChatModel
    from pydantic_ai.providers.openai import OpenAIProvider

    from flashbulb.integrations.pydantic_ai import MemoryCapability

    chat = OpenAIChatModel("tiny", provider=OpenAIProvider(base_url=model.url, api_key="none"))
    agent = Agent(chat, tools=[weather], capabilities=[MemoryCapability(memory, "ada")])
    result = await agent.run([JOKE, BinaryContent(encode_jpeg(picture()), media_type="image/jpeg")])
    check(memory, model, result.all_messages())
    assert pictures(memory) == [JOKE]


async def test_pipecat(memory, model):
    from pipecat.frames.frames import EndFrame, InputImageRawFrame, LLMMessagesAppendFrame
    from pipecat.pipeline.pipeline import Pipeline
    from pipecat.pipeline.worker import PipelineWorker
    from pipecat.processors.aggregators.llm_context import LLMContext
    from pipecat.processors.aggregators.llm_response_universal import LLMContextAggregatorPair
    from pipecat.services.openai.llm import OpenAILLMService
    from pipecat.workers.runner import WorkerRunner

    from flashbulb.integrations.pipecat import MemoryProcessor

    async def tool(call):
        call.context.add_message({"role": "system", "content": "From the tool"})
        await call.result_callback("Rain")

    chat = OpenAILLMService(base_url=model.url, api_key="none")
    chat.register_function("weather", tool)
    model.answer = lambda request: REPLY if len(model.requests) > 1 else calls_once(request)
    user, assistant = LLMContextAggregatorPair(context := LLMContext())
    worker = PipelineWorker(Pipeline([user, MemoryProcessor(memory, "ada"), chat, assistant]))
    await (runner := WorkerRunner(handle_sigint=False)).add_workers(worker)
    running, view = asyncio.create_task(runner.run()), picture("blue")
    await worker.queue_frame(InputImageRawFrame(view.tobytes(), view.shape[1::-1], "RGB"))
    await worker.queue_frame(LLMMessagesAppendFrame([{"role": "user", "content": JOKE}], True))
    await asyncio.to_thread(until, lambda: ("agent", REPLY) in said(memory))
    await worker.queue_frame(EndFrame())
    await running
    check(memory, model, context.messages)
    assert "From the tool" in str(context.messages) and seen(memory) == {"blue"}


async def test_pipecat_keeps_what_was_said_and_not_a_guess_at_it(memory):
    from pipecat.frames.frames import LLMContextFrame, LLMContextUserTurnFrame
    from pipecat.processors.aggregators.llm_context import LLMContext
    from pipecat.tests.utils import run_test

    from flashbulb.integrations.pipecat import MemoryProcessor

    guess = LLMContext([{"role": "user", "content": "Tell me a joke about the moo"}])
    frames = [LLMContextFrame(guess, speculation=True), LLMContextUserTurnFrame(JOKE, "")]
    passed, _ = await run_test(MemoryProcessor(memory, "ada"), frames_to_send=frames)
    assert VET in str(passed[0].context.messages) and said(memory) == TURN[:2]


async def test_livekit(memory, model):
    from livekit import rtc
    from livekit.agents import AgentSession, function_tool
    from livekit.agents.voice.io import VideoInput
    from livekit.plugins import openai

    from flashbulb.integrations.livekit import MemoryAgent

    class Camera(VideoInput):
        async def __anext__(self):
            await asyncio.sleep(0.02)
            view, kinds = picture("blue"), rtc.VideoBufferType
            return rtc.VideoFrame(*view.shape[1::-1], kinds.RGB24, view.tobytes()).convert(
                kinds.I420
            )

    async def tool() -> str:
        return weather()

    agent = MemoryAgent(
        memory, "ada", instructions="Hi", tools=[function_tool(tool, name="weather")]
    )
    async with AgentSession(llm=openai.LLM(base_url=model.url, api_key="none")) as session:
        session.input.video = Camera(label="camera")
        await session.start(agent)
        await asyncio.to_thread(until, lambda: pictures(memory))
        await session.run(user_input=JOKE)
    check(memory, model, agent.chat_ctx.items)
    assert seen(memory) == {"blue"}
