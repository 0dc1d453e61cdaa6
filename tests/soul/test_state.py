import asyncio
import sqlite3
from contextlib import closing

import pytest

from flashbulb import ConfigError, StoreError
from flashbulb.soul import (
    Perception,
    Soul,
    SoulError,
    use_actions,
    use_process_manager,
    use_process_memory,
)
from helpers import python
from racing import open_new_files
from souls import listen, say, texts

pytestmark = pytest.mark.anyio


async def greet(working_memory, params):
    return working_memory, count, {"step": 5}


async def count(working_memory, params):
    total, manager = use_process_memory("total", 0), use_process_manager()
    total.current += params["step"]
    previous = manager.previous_process.__name__
    return working_memory.with_monologue(f"{total.current} {manager.invocation_count} {previous}")


async def test_a_soul_goes_on_where_it_was(tmp_path):
    options = {"processes": [count], "state": tmp_path / "soul.sqlite"}
    first = Soul("N", greet, persona="Old.", **options)
    await say(first, "a", "b")  # and is never closed
    second = Soul("N", greet, persona="New.", **options)
    assert [vars(m) for m in second.working_memory[1:]] == [
        vars(m) for m in first.working_memory[1:]
    ]
    await say(second, "c")
    assert texts(second) == ["New.", "a", "b", "5 0 greet", "c", "10 1 greet"]
    with pytest.raises(StoreError, match="Another soul named N"):
        await say(first, "d")
    assert texts(first)[-1] == "5 0 greet"


async def test_a_scheduled_event_survives_a_restart_and_fires_once(tmp_path):
    fired = asyncio.Event()

    async def remind(working_memory, params):
        fired.set()
        return working_memory.with_monologue(params["about"])

    async def plan(working_memory, params):
        use_actions().schedule_event(
            Perception("woke"), after=0.3, process=remind, params={"about": "tea"}
        )
        return working_memory

    options = {"processes": [remind], "state": tmp_path / "s"}
    async with Soul("N", plan, **options) as soul:
        await say(soul, "a")
    async with Soul("N", plan, **options):
        await asyncio.wait_for(fired.wait(), 10)
    async with Soul("N", plan, **options) as soul:
        await soul.idle()
    assert texts(soul) == ["a", "N woke: ", "tea"]


async def test_a_process_that_is_not_listed_is_named_and_nothing_is_lost(tmp_path, caplog):
    await say(Soul("N", greet, state=tmp_path / "s"), "a")
    assert "Add count to Soul(processes" in caplog.text
    with pytest.raises(SoulError, match="names the process count"):
        Soul("N", greet, state=tmp_path / "s")
    assert texts(Soul("N", greet, processes=[count], state=tmp_path / "s")) == ["a"]


def test_processes_need_names_of_their_own(tmp_path):
    with pytest.raises(ConfigError, match="Two processes are named <lambda>"):
        Soul("N", lambda wm, p: wm, processes=[lambda wm, p: wm], state=tmp_path / "s")


@pytest.mark.parametrize("kind", ["text", "foreign", "newer"])
def test_a_file_that_is_not_ours_is_refused_untouched(tmp_path, kind):
    file = tmp_path / "s"
    if kind == "text":
        file.write_text("Dear diary, " * 100)
    else:
        if kind == "newer":
            asyncio.run(Soul("N", listen, state=file).close())
        with closing(sqlite3.connect(file)) as sql:
            sql.execute("PRAGMA user_version = 99")
    before = file.read_bytes()
    with pytest.raises(StoreError):
        Soul("N", listen, state=file)
    assert file.read_bytes() == before


def test_a_soul_can_go_from_one_event_loop_to_the_next():
    soul = Soul("N", listen)
    for line in "ab":
        asyncio.run(say(soul, line))
    assert texts(soul) == ["a", "b"]


def test_a_soul_loads_no_model():
    program = """
import asyncio, sys
from flashbulb.soul import Perception, Soul
asyncio.run(Soul("N", lambda wm, params: wm).perceive(Perception("said", "hi")))
print([name for name in "onnxruntime tokenizers openai av cv2".split() if name in sys.modules])
"""
    assert python("-c", program).stdout == "[]\n"


def test_processes_open_a_new_file_at_once(tmp_path, processes):
    start, results = processes.Barrier(4), processes.Queue()
    for name in "ABCD":
        processes.Process(target=open_new_files, args=(tmp_path, name, start, results)).start()
    assert [results.get(timeout=60) for _ in "ABCD"] == [[]] * 4
    with closing(sqlite3.connect(tmp_path / "0.sqlite")) as sql:
        assert sql.execute("SELECT count(*) FROM souls").fetchone() == (4,)
        assert sql.execute("PRAGMA journal_mode").fetchone() == ("wal",)
