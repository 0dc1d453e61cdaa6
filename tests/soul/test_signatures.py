"""However a user writes a function's parameters, each gets the value that it names."""

import functools

import pytest

from flashbulb import ConfigError
from flashbulb.soul import Perception, Soul, SoulError, WorkingMemory, use_tool
from helpers import picture
from souls import listen, say, texts

pytestmark = pytest.mark.anyio


def noted(perception, working_memory, current_process=listen):
    assert (type(perception), current_process) == (Perception, listen)
    return working_memory.with_monologue(perception.content)


def decorated(function, *extra):
    @functools.wraps(function)
    def wrapper(*arguments, **keywords):
        return function(*extra, *arguments, **keywords)

    return wrapper


async def keyword_only(*, current_process, working_memory, perception):
    return noted(perception, working_memory, current_process)


def reordered(working_memory, current_process, perception):
    return noted(perception, working_memory, current_process)


class Object:
    async def __call__(self, working_memory, perception, /, *, current_process, extra=1):
        return noted(perception, working_memory, current_process)


PROCESSORS = {
    "keyword-only": keyword_only,
    "reordered": reordered,
    "other names": lambda a, b, c: noted(a, b, c),
    "some names": lambda wm, p, process: noted(p, wm, process),
    "camel case": lambda workingMemory, currentProcess, p: noted(p, workingMemory, currentProcess),
    "fewer": lambda working_memory, perception: noted(perception, working_memory),
    "star": lambda perception, *rest: noted(perception, *rest),
    "two stars": lambda working_memory, **rest: noted(working_memory=working_memory, **rest),
    "object": Object(),
    "partial": functools.partial(lambda tone, **values: noted(**values), tone="dry"),
    "decorated": decorated(reordered),
    "decorated with more": decorated(lambda model, a, b, c: noted(a, b, c), "a model"),
}


@pytest.mark.parametrize("form", PROCESSORS)
async def test_a_processor(form):
    soul = Soul("Nadine", listen, perception_processor=PROCESSORS[form])
    await say(soul, "hello")
    assert texts(soul) == ["hello"]


async def test_processes_and_subprocesses():
    def swapped(params, working_memory):
        return working_memory.with_monologue(params["word"]), by_keyword, {"word": "two"}

    async def by_keyword(*, params, working_memory):
        return working_memory.with_monologue(params["word"])

    def last(working_memory):
        return working_memory.with_monologue("three")

    soul = Soul("Nadine", swapped, initial_params={"word": "one"}, subprocesses=[last])
    for line in "ab":
        await say(soul, line)
        await soul.idle()
    assert texts(soul) == ["a", "one", "three", "b", "two", "three"]


@pytest.mark.parametrize(
    ("given", "message"),
    [
        ({"perception_processor": listen}, r"listen takes \(working_memory, params\).*perception,"),
        ({"perception_processor": lambda *, p, key="secret": 0}, r"takes \(\*, p, key\)\. Write"),
        ({"perception_processor": "by_name"}, "processor cannot be a str"),
        ({"processes": [reordered]}, r"process reordered.*to take \(working_memory, params\)"),
        ({"subprocesses": [lambda a, b, c: a]}, r"subprocess <lambda> takes \(a, b, c\)"),
        ({"tools": {"voice": "piper"}}, "tool voice is a str"),
        ({"tools": [listen]}, "tools need names"),
    ],
)
def test_one_that_cannot_be_called_is_refused_at_once(given, message):
    with pytest.raises(ConfigError, match=message):
        Soul("Nadine", listen, **given)


async def test_a_switch_to_one_that_cannot_be_called_changes_nothing():
    soul = Soul("Nadine", listen, perception_processor=lambda p, wm, c: (noted(p, wm), reordered))
    with pytest.raises(ConfigError, match="process reordered"):
        await say(soul, "hello")
    assert (soul.current_process, len(soul.working_memory)) == (listen, 0)


async def test_a_tool_that_is_called_wrongly_is_named():
    async def process(working_memory, params):
        assert await use_tool("voice")(text="hi") == "HI"
        await use_tool("voice")("hi")

    soul = Soul("Nadine", process, tools={"voice": lambda *, text: text.upper()})
    with pytest.raises(SoulError, match=r"tool voice takes \(\*, text\)"):
        await say(soul, "hello")


async def test_listeners():
    soul, kinds = Soul("Nadine", lambda working_memory: WorkingMemory), []
    soul.subscribe(lambda *, event: kinds.append(event.kind))
    with pytest.raises(ConfigError, match=r"listener.*to take \(event\)"):
        soul.subscribe(lambda kind, content: None)
    with pytest.raises(SoulError):
        await say(soul, "hello")
    assert kinds == ["error"]


def test_the_callbacks_of_a_memory(memory, monkeypatch):
    kinds, counts = [], []
    memory.subscribe(lambda *, event: kinds.append(event.kind))
    with pytest.raises(ConfigError, match="never awaited"):
        memory.subscribe(listen)
    memory.keep("ada", picture())
    assert "stored" in kinds
    monkeypatch.setattr(memory._parts.backlog, "finish", lambda tell: tell and tell(1, 5))
    memory.finish(lambda total, done: counts.append((done, total)))
    assert counts == [(1, 5)]
