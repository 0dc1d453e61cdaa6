"""Words from sound through `listen`: their errors, those that are invented, and whose they are.

    python benchmarks/speech_quality.py DATA [words] [invented] [talkers]

It needs the `voice` extra, and exits with 1 if a target is missed.
"""

import logging
import sys
import tempfile
from collections import Counter
from collections.abc import Iterator
from datetime import UTC, datetime, timedelta
from itertools import count, permutations
from pathlib import Path

import jiwer
import numpy as np
import sounds
from scipy import signal
from whisper_normalizer.english import EnglishTextNormalizer

from flashbulb import Config, SelectiveMemory
from flashbulb.records import RATE, Pixels, Samples
from flashbulb.sources.video import VideoFile

_TIMES = (datetime(2026, 1, 1, tzinfo=UTC) + timedelta(hours=hours) for hours in count())
_MINUTES = 10


def heard(memory: SelectiveMemory, samples: Samples, rate: int = RATE) -> list[str]:
    decisions = memory.listen(samples, person="reader", at=next(_TIMES), rate=rate, last=True)
    return [decision.heard or "" for decision in decisions]


def words(memory: SelectiveMemory, data: Path) -> bool:
    spoken, chance = sounds.sentences(data), np.random.default_rng(0)
    normal, errors = EnglishTextNormalizer(), {}

    def noisy(samples: Samples, decibels: float) -> tuple[Samples, int]:
        level = samples.std() / 10 ** (decibels / 20)
        return samples + level * sounds.noise(len(samples), 1, chance), RATE

    for name, spoil in {
        "clean": lambda samples: (samples, RATE),
        "pink noise at 10 dB": lambda samples: noisy(samples, 10),
        "pink noise at 0 dB": lambda samples: noisy(samples, 0),
        "8 kHz": lambda samples: (signal.resample_poly(samples, 1, 2), RATE // 2),
        "30 dB softer": lambda samples: (samples / 32, RATE),
    }.items():
        texts = [normal(" ".join(heard(memory, *spoil(samples)))) for samples in spoken.values()]
        errors[name] = jiwer.wer([*map(normal, spoken)], texts)
        print(f"word errors, {name}: {errors[name]:.1%}")
    return errors["clean"] <= 0.12


def invented(memory: SelectiveMemory, data: Path) -> bool:
    seconds, chance, total = 60 * _MINUTES, np.random.default_rng(1), 0
    for name, samples in {
        "silence": np.append(
            np.zeros(seconds * RATE // 2), sounds.noise(seconds * RATE // 2, 0, chance) / 3000
        ),
        "noise": sounds.household(seconds, chance),
        "music": sounds.music(seconds, chance),
    }.items():
        total += len(turns := heard(memory, samples))
        print(f"turns invented in {_MINUTES} minutes of {name}: {len(turns)}", *turns)
    return not total


def _resting(frames: list[Pixels]) -> list[Pixels]:
    """Its last half second, after the sentence, back and forth."""
    return ((frames[-12:] + frames[:-13:-1]) * len(frames))[: len(frames)]


def _views(clips: dict[str, list[Pixels]]) -> Iterator[tuple[str, str, str | None, list[Pixels]]]:
    """The kind of view, whose voice is heard, whose it should be taken for, and the frames."""
    for number, (talker, other) in enumerate(permutations(clips, 2)):
        for kind, beside in ("at rest", _resting(clips[other])), ("mouthing too", clips[other]):
            pair = (clips[talker], beside)[:: 1 if number % 2 else -1]
            yield (
                f"two faces, the other {kind}",
                talker,
                talker,
                [*map(np.hstack, zip(*pair, strict=False))],
            )
        yield "a voice from outside, one face at rest", talker, None, _resting(clips[other])
    for talker, one, other in (three for three in permutations(clips, 3) if three[1] < three[2]):
        pair = _resting(clips[one]), clips[other]
        yield (
            "a voice from outside, one of two mouthing",
            talker,
            None,
            [*map(np.hstack, zip(*pair, strict=False))],
        )
    for talker, frames in clips.items():
        yield "one face, talking", talker, talker, frames


def talkers(memory: SelectiveMemory, data: Path) -> bool:
    files = {file.stem: file for file in sorted((data / "video/neutral").iterdir())}
    clips = {
        name: [f for _, f in VideoFile(file, max_side=640).frames()] for name, file in files.items()
    }
    for name, file in files.items():
        memory.enrol(name, file)
    tally: dict[str, Counter[str]] = {}
    for kind, voice, owner, frames in _views(clips):
        start = next(_TIMES)
        for number, frame in enumerate(frames):
            memory.see(frame, at=start + timedelta(seconds=number / 25), still=False)
        (decision,) = memory.listen(files[voice], at=start)
        outcome = (
            "right" if decision.person == owner else "wrong" if decision.person else "nobody's"
        )
        tally.setdefault(kind, Counter())[outcome] += 1
    for kind, outcomes in tally.items():
        print(f"{kind}: {dict(outcomes)}")
    pairs = sum((one for kind, one in tally.items() if kind.startswith("two")), Counter())
    return pairs["right"] >= 0.9 * pairs.total() and pairs["wrong"] <= 0.02 * pairs.total()


if __name__ == "__main__":
    logging.disable(logging.WARNING)
    parts = [
        one for one in (words, invented, talkers) if one.__name__ in sys.argv or not sys.argv[2:]
    ]
    config = Config(models={"regions": False})
    with (
        tempfile.TemporaryDirectory() as store,
        SelectiveMemory(store, config=config, captions=False) as opened,
    ):
        if not all([part(opened, Path(sys.argv[1])) for part in parts]):  # noqa: C419
            sys.exit("A target of listening is missed.")
