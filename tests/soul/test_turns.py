import asyncio
import threading

import pytest

from flashbulb import InputError
from flashbulb.soul import (
    RUN_NOW,
    Memory,
    Perception,
    Soul,
    SoulError,
    default_processor,
    use_actions,
    use_perceptions,
    use_process_manager,
    use_process_memory,
    use_soul_memory,
)
from helpers import START, picture
from souls import heard, listen, say, texts

pytestmark = pytest.mark.anyio


@pytest.fixture
def runs():
    return []


@pytest.fixture
def recorded(runs):
    """Makes a process that notes its name, params, count and own tally, and returns `rest`."""

    def make(name, *rest):
        async def process(working_memory, params):
            tally = use_process_memory("tally", 0)
            tally.current += 1
            runs.append((name, params, use_process_manager().invocation_count, tally.current))
            return working_memory, *rest

        process.__name__ = name
        return process

    return make


async def test_the_default_processor():
    soul = Soul("Nadine", listen, persona="You are Nadine.")
    await say(soul, "hi", name="Ann Lee", metadata={"room": 2}, timestamp=START)
    await soul.perceive(Perception("thought", "hm", internal=True))
    persona, first, second = soul.working_memory
    assert (persona.role, persona.region, persona.content) == ("system", "core", "You are Nadine.")
    assert (first.role, first.name, first.content) == ("user", "Ann_Lee", 'Ann Lee said: "hi"')
    assert first.metadata == {"room": 2, "timestamp": 1743683400000}
    assert (second.role, second.name) == ("assistant", None)
    assert second.content == 'Interlocutor thought: "hm"'


async def test_none_consumes_the_perception_and_hooks_stand(recorded, runs):
    def processor(perception, working_memory, current):
        seen = use_soul_memory("seen", 0)
        seen.current += 1
        return working_memory.with_monologue(str(seen.current)) if perception.content else None

    soul = Soul("N", recorded("a"), perception_processor=processor)
    await say(soul, "", "", "x")
    assert (texts(soul), runs) == (["3"], [("a", {}, 0, 1)])


@pytest.mark.parametrize(
    ("shape", "params"),
    [
        (lambda wm, current: wm, {"n": 1}),
        (lambda wm, current: (wm,), {"n": 1}),
        (lambda wm, current: (wm, None), {"n": 1}),
        (lambda wm, current: (wm, current), {"n": 1}),
        (lambda wm, current: [wm, current], {"n": 1}),
        (lambda wm, current: (wm, current, {"n": 2}), {"n": 2}),
        (lambda wm, current: [wm, None, {}], {}),
    ],
)
async def test_staying_with_the_current_process(recorded, runs, shape, params):
    def processor(perception, working_memory, current):
        return shape(working_memory.with_monologue("x"), current)

    soul = Soul("N", recorded("a"), initial_params={"n": 1}, perception_processor=processor)
    await say(soul, "1", "2")
    assert (texts(soul), runs) == (["x", "x"], [("a", params, 0, 1), ("a", params, 1, 2)])


async def test_a_switch_runs_in_the_same_turn_and_resets_all_but_the_processors_memory(
    recorded, runs
):
    a, b, seen = recorded("a"), recorded("b"), []

    async def processor(perception, working_memory, current):
        own = use_process_memory("tally", 100)
        own.current += 1
        seen.append((own.current, current, use_process_manager().previous_process))
        return working_memory, *{"b": (b, {"n": 2}), "a": (a,), "": ()}[perception.content]

    soul = Soul("N", a, initial_params={"n": 1}, perception_processor=processor)
    await say(soul, "", "b", "", "a")
    assert runs == [
        ("a", {"n": 1}, 0, 1),
        ("b", {"n": 2}, 0, 1),
        ("b", {"n": 2}, 1, 2),
        ("a", {}, 0, 1),
    ]
    assert seen == [(101, a, None), (102, a, None), (103, b, a), (104, b, a)]


async def hang(*_):
    await asyncio.Event().wait()


async def refuse_to_stop(*_):
    try:
        await hang()
    except asyncio.CancelledError:
        await hang()


async def cancel_itself(*_):
    raise asyncio.CancelledError


FAULTS = [
    (lambda wm: 1 / 0, ZeroDivisionError, "division"),
    (lambda wm: next(iter([])), RuntimeError, "StopIteration"),
    (lambda wm: "text", SoulError, r"returned \(str\)"),
    (lambda wm: (), SoulError, "Return wm"),
    (lambda wm: list(wm), SoulError, "Return wm"),
    (lambda wm: (wm, "name"), SoulError, r"\(WorkingMemory, str\)"),
    (lambda wm: (wm, listen, 5), SoulError, "Return wm"),
    (lambda wm: (wm, listen, {}, True), SoulError, "Return wm"),
    (lambda wm: (wm, listen, {"a": object()}), InputError, "not JSON"),
    (lambda wm: threading.Event().wait(3), TimeoutError, r"within 0\.3 s"),
    (hang, TimeoutError, r"within 0\.3 s"),
    (refuse_to_stop, TimeoutError, r"within 0\.3 s"),
    (cancel_itself, SoulError, "cancelled from within"),
]


@pytest.mark.parametrize(("fault", "kind", "message"), FAULTS)
@pytest.mark.parametrize("where", ["processor", "process"])
async def test_a_fault_is_raised_and_told_and_the_next_perception_is_handled(
    where, fault, kind, message
):
    def step(working_memory):
        tries = use_soul_memory("tries", 0)
        tries.current += 1
        edited = working_memory.with_monologue(f"try {tries.current}")
        return fault(edited) if tries.current == 1 else edited

    if where == "processor":
        soul = Soul("N", listen, perception_processor=lambda p, wm, c: step(wm), timeout=0.3)
    else:
        soul = Soul("N", lambda wm, params: step(wm), timeout=0.3)
    events = heard(soul)
    bad, good = soul.submit(Perception("said", "bad")), soul.submit(Perception("said", "good"))
    with pytest.raises(kind, match=message) as caught:
        await bad
    await good
    assert texts(soul) == (["try 2"] if where == "processor" else ["bad", "good", "try 2"])
    assert [(e.kind, e.error, e.perception.content) for e in events] == [
        ("error", caught.value, "bad")
    ]


async def test_a_process_must_return_working_memory():
    with pytest.raises(SoulError, match=r"process <lambda> returned \(None\)"):
        await say(Soul("N", lambda wm, params: None), "x")


@pytest.mark.parametrize(("when", "after_one"), [((), 1), ((RUN_NOW,), 2)])
async def test_the_next_process_handles_the_next_perception_or_this_one(
    recorded, runs, when, after_one
):
    b = recorded("b")
    soul = Soul("N", recorded("a", b, {"n": 2}, *when))
    await say(soul, "1")
    assert (len(runs), soul.current_process) == (after_one, b)
    await say(soul, "2")
    assert runs[:2] == [("a", {}, 0, 1), ("b", {"n": 2}, 0, 1)]


async def test_at_most_ten_hops():
    async def hop(working_memory, params):
        left = params.get("left", int(working_memory[-1].text.split('"')[1]))
        return (
            (working_memory, hop, {"left": left - 1}, RUN_NOW)
            if left
            else (working_memory, hop, {})
        )

    soul = Soul("N", hop)
    await say(soul, "10")
    with pytest.raises(SoulError, match="more than 10 RUN_NOW hops"):
        await say(soul, "11")


async def test_perceptions_are_handled_one_at_a_time_in_order_from_a_bounded_queue():
    waiting = []

    async def slow(working_memory, params):
        await asyncio.sleep(0.01)
        waiting.append([perception.content for perception in use_perceptions().pending])
        return working_memory.with_monologue(f"re {use_perceptions().invoking.content}")

    soul = Soul("N", slow, queue_size=3)
    turns = [soul.submit(Perception("said", line)) for line in "abc"]
    with pytest.raises(SoulError, match="queue is full"):
        await say(soul, "d")
    await asyncio.gather(*turns)
    await say(soul, "e")
    assert texts(soul) == ["a", "re a", "b", "re b", "c", "re c", "e", "re e"]
    assert waiting == [["b", "c"], ["c"], [], []]


async def test_waiting_frames_coalesce_but_not_across_speech_or_cameras():
    soul = Soul("N", listen, queue_size=4)
    frame = {"action": "saw", "image": picture()}
    perceptions = [
        *(Perception(**frame, name=f"a{n}") for n in range(50)),
        Perception("said", "hi", name="speech"),
        Perception(**frame, name="b0"),
        Perception(**frame, name="other", metadata={"source": "hall"}),
        Perception(**frame, name="b1"),
    ]
    await asyncio.gather(*[soul.submit(perception) for perception in perceptions])
    assert [memory.name for memory in soul.working_memory] == ["a49", "speech", "other", "b1"]


async def test_a_caller_who_gives_up_does_not_end_the_turn():
    go = asyncio.Event()

    async def slow(working_memory, params):
        await go.wait()
        return working_memory.with_monologue("done")

    soul = Soul("N", slow)
    with pytest.raises(TimeoutError):
        await asyncio.wait_for(say(soul, "a"), 0.01)
    go.set()
    await soul.close()
    assert texts(soul) == ["a", "done"]
    with pytest.raises(SoulError, match="closed"):
        await say(soul, "b")


async def test_a_turn_cannot_wait_for_a_later_one():
    async def impatient(working_memory, params):
        await say(soul, "again")

    soul = Soul("N", impatient)
    with pytest.raises(SoulError, match="Use submit"):
        await say(soul, "a")


def noting(text):
    async def subprocess(working_memory, params):
        return working_memory.with_monologue(text)

    return subprocess


async def test_subprocesses_run_in_order_once_the_queue_is_empty_and_one_may_fail():
    soul = Soul("N", listen, subprocesses=[noting("one"), lambda wm, params: 1 / 0, noting("two")])
    events = heard(soul)
    for line in "ab":
        soul.submit(Perception("said", line))
    await soul.idle()
    assert texts(soul) == ["a", "b", "one", "two"]
    assert [event.kind for event in events] == ["error"]


@pytest.mark.parametrize(
    ("line", "expected"), [("noise", ["a", "saw 1"]), ("b", ["a", "b", "saw 2"])]
)
async def test_a_perception_cancels_subprocesses_unless_it_is_dropped(line, expected):
    begun, go = asyncio.Event(), asyncio.Event()

    async def reflect(working_memory, params):
        begun.set()
        await go.wait()
        return working_memory.with_monologue(f"saw {len(working_memory)}")

    async def processor(perception, *rest):
        if perception.content != "a":
            go.set()  # the subprocess ends while the processor is still at work
            await asyncio.sleep(0.02)
        return None if perception.content == "noise" else await default_processor(perception, *rest)

    soul = Soul("N", listen, perception_processor=processor, subprocesses=[reflect])
    await say(soul, "a")
    await begun.wait()
    await say(soul, line)
    await soul.idle()
    assert texts(soul) == expected


async def test_a_camera_that_never_lets_the_queue_empty_cannot_starve_subprocesses():
    frames = []

    async def processor(perception, working_memory, current):
        if len(frames) < 200 and not len(working_memory):
            frames.append(soul.submit(Perception("saw", image=picture())))
        return None if perception.is_frame else working_memory

    soul = Soul("N", listen, perception_processor=processor, subprocesses=[noting("done")])
    await say(soul, "a")
    await soul.idle()
    assert texts(soul) == ["done"]
    assert len(frames) < 200


async def test_a_scheduled_perception_is_internal_and_its_process_is_a_guest(recorded, runs):
    a, guest, seen, fired = recorded("a"), recorded("guest"), [], asyncio.Event()

    async def processor(perception, working_memory, current):
        seen.append((perception.internal, current))
        if perception.content == "1":
            reminder = Perception("remembered", "the tea")
            use_actions().schedule_event(reminder, after=0.02, process=guest, params={"n": 9})
        if perception.internal:
            fired.set()
        return await default_processor(perception, working_memory, current)

    soul = Soul("N", a, initial_params={"n": 1}, perception_processor=processor)
    await say(soul, "1")
    await fired.wait()
    await say(soul, "2")
    assert runs == [("a", {"n": 1}, 0, 1), ("guest", {"n": 9}, 0, 1), ("a", {"n": 1}, 1, 2)]
    assert seen == [(False, a), (True, guest), (False, a)]
    assert soul.working_memory[1] == Memory(
        "assistant", 'N remembered: "the tea"', "N", metadata=soul.working_memory[1].metadata
    )
