"""The cost of one turn, saving included, at 1,000 and at 10,000 memories.

    python benchmarks/soul_turn.py

Each turn appends a perception and a reply, and rewrites a region. With scenes, every memory is one
person's and so is saved in the store, and each turn recalls; the models are fakes. The two sizes
take turns, so that a busy machine slows both.
"""

import asyncio
import sys
import tempfile
import time
from contextlib import AsyncExitStack
from pathlib import Path
from statistics import mean

import numpy as np

from flashbulb import SelectiveMemory
from flashbulb.soul import Memory, Params, Perception, Soul, WorkingMemory
from flashbulb.testing import FakeEmbedder, FakeSentenceEncoder

SIZES, TURNS, MOST_RATIO = (1_000, 10_000), 128, 2.0


async def talk(working_memory: WorkingMemory, params: Params) -> tuple[WorkingMemory, None, Params]:
    earlier = (
        Memory("user", f"Something that was said, number {n}.") for n in range(params["fill"])
    )
    if params["fill"]:
        working_memory += earlier
    mood = Memory("system", f"The time is {time.time()}.")
    return working_memory.with_region("mood", mood).with_monologue("I see."), None, {"fill": 0}


async def measure(folder: Path, with_scenes: bool) -> list[float]:
    async with AsyncExitStack() as stack:
        souls = []
        for size in SIZES:
            scenes = None
            if with_scenes:
                models = {"embedder": FakeEmbedder(), "sentence_encoder": FakeSentenceEncoder()}
                scenes = SelectiveMemory(folder / f"store{size}", captions=False, **models)
                stack.enter_context(scenes).keep("ada", np.full((64, 64, 3), 99, np.uint8))
            state = folder / f"{size}.sqlite"
            soul = Soul("Pip", talk, initial_params={"fill": size}, state=state, scenes=scenes)
            souls.append(await stack.enter_async_context(soul))
            await soul.perceive(Perception("said", "Hello.", person="ada"))
        times: list[list[float]] = [[] for _ in souls]
        for turn in range(TURNS):
            for soul, taken in zip(souls, times, strict=True):
                began = time.perf_counter()
                await soul.perceive(Perception("said", f"Here is thought {turn}.", person="ada"))
                taken.append(time.perf_counter() - began)
        assert [len(soul.working_memory) // 1000 for soul in souls] == [1, 10]
    return [mean(taken) for taken in times]


def main() -> None:
    ratios = []
    for name, with_scenes in (("state file", False), ("with scenes", True)):
        with tempfile.TemporaryDirectory() as folder:
            small, large = asyncio.run(measure(Path(folder), with_scenes))
        ratios.append(large / small)
        print(f"{name:12} {small * 1e3:.2f} ms, {large * 1e3:.2f} ms: {ratios[-1]:.2f} (at most 2)")
    sys.exit(int(max(ratios) > MOST_RATIO))


if __name__ == "__main__":
    main()
