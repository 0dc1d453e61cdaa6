"""The CPU time of listening: for short utterances against transformers, and while nobody speaks.

    python benchmarks/speech_speed.py DATA

It needs the `reference` extra, and exits with 1 if a target is missed. Both run on one thread.
"""

import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import numpy as np
import sounds
import torch
import transformers

from flashbulb import Config, SelectiveMemory
from flashbulb.models.catalogue import WHISPER
from flashbulb.models.whisper import Whisper
from flashbulb.records import RATE, Samples

_SHORT, _QUIET_FOR = 6, 120  # seconds


def plain() -> Callable[[Samples], str]:
    pinned = {"revision": WHISPER.tokenizer.revision}
    processor = transformers.WhisperProcessor.from_pretrained(WHISPER.tokenizer.repo, **pinned)
    model = transformers.WhisperForConditionalGeneration.from_pretrained(
        WHISPER.tokenizer.repo, **pinned
    )

    def transcribe(samples: Samples) -> str:
        given = processor(samples, sampling_rate=RATE, return_tensors="pt")
        tokens = model.generate(given.input_features, language="en", task="transcribe")
        return str(processor.decode(tokens[0], skip_special_tokens=True))

    return transcribe


def main(data: Path) -> bool:
    torch.set_num_threads(1)
    recorded = [
        *sounds.sentences(data).values(),
        *map(sounds.read, sorted((data / "video/neutral").iterdir())),
    ]
    short = [samples for samples in recorded if len(samples) < _SHORT * RATE]
    with (
        tempfile.TemporaryDirectory() as store,
        SelectiveMemory(store, config=Config(threads=1)) as memory,
    ):
        seconds = np.zeros(2)
        both = plain(), Whisper().transcribe
        for number, samples in enumerate([short[0], *short]):
            for side, transcribe in enumerate(both):
                began = time.process_time()
                transcribe(samples)
                seconds[side] += (
                    (time.process_time() - began) * bool(number) / len(short)
                )  # the first loads
        quiet = sounds.noise(_QUIET_FOR * RATE, 1, np.random.default_rng(0)).repeat(3) / 300
        memory.listen(quiet[:RATE], person="ada", rate=3 * RATE)
        began = time.process_time()
        for block in np.split(quiet, 10 * _QUIET_FOR):
            memory.listen(block, person="ada", rate=3 * RATE)
        idle = (time.process_time() - began) / _QUIET_FOR
    ratio, length = seconds[0] / seconds[1], np.mean([len(samples) for samples in short]) / RATE
    print(
        f"{len(short)} utterances of {length:.1f} s: {seconds[0]:.2f} s on transformers,", end=" "
    )
    print(f"{seconds[1]:.2f} s here, {ratio:.1f} times less")
    print(f"nobody speaks, at 48 kHz in blocks of 0.1 s: {idle:.2%} of a core")
    return bool(ratio >= 2 and idle <= 0.03)


if __name__ == "__main__" and not main(Path(sys.argv[1])):
    sys.exit("A target of listening is missed.")
