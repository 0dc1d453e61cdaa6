"""Time and memory as one person's history grows.

    python benchmarks/scale.py [SCENES ...]

It needs psutil. The scenes are synthetic: random vectors of the real sizes, and random words. The
models are stand-ins, and there is no reranker, since they cost the same at any size. One scene is
planted to fit the question, and must come first. The index is on disk, and the process is new.
"""

import argparse
import itertools
import json
import sys
import tempfile
import time
import zlib
from collections.abc import Callable
from datetime import UTC, datetime, timedelta
from pathlib import Path

import numpy as np
import psutil
from costs import apart, middle, of_call

from flashbulb import SelectiveMemory
from flashbulb.models.base import unit
from flashbulb.models.minilm import MiniLmEncoder
from flashbulb.models.siglip import SiglipEmbedder
from flashbulb.recall.filters import Filters
from flashbulb.recall.question import understand

START, MOST_RATIO = datetime(2025, 1, 1, tzinfo=UTC), 3.0
PLANTED = "word7 word8 word4000"
RATIO = "Ranking over a bare scan"
SETTLING = 3  # seconds; a folder that has just changed is listed again at every call


def vector(text: str, size: int) -> np.ndarray:
    return unit(np.random.default_rng(zlib.crc32(text.encode())).normal(size=size))


class RandomPictures:
    name = SiglipEmbedder.name

    def embed_image(self, image: np.ndarray) -> np.ndarray:
        return vector(str(image[0, 0]), 768)

    def embed_text(self, text: str) -> np.ndarray:
        return vector(text, 768)


class RandomSentences:
    name = MiniLmEncoder.name

    def encode(self, sentences: list[str]) -> np.ndarray:
        return vector(sentences[0], 384)


def write_scenes(folder: Path, count: int) -> None:
    chance = np.random.default_rng(0)
    for part in ("metadata", "embeddings"):
        (folder / part).mkdir(parents=True)
    for number in range(count):
        caption, words = (" ".join(f"word{w % 5000}" for w in chance.zipf(1.2, 12)) for _ in "12")
        record = {
            "timestamp": (START + timedelta(minutes=number)).isoformat(),
            "description": caption,
            "user_message": PLANTED if number == count // 2 else words,
            "embedding_model": RandomPictures.name,
        }
        (folder / f"metadata/s{number}_metadata.json").write_text(json.dumps(record))
        np.save(folder / f"embeddings/s{number}_embedding.npy", vector(str(number), 768))


def open_memory(store: Path) -> SelectiveMemory:
    models = {"embedder": RandomPictures(), "sentence_encoder": RandomSentences()}
    return SelectiveMemory(store, captions=False, faces="none", **models)


def build(store: Path, count: int) -> None:
    write_scenes(store / "ada/memorable_scenes", count)
    open_memory(store).recall("ada", PLANTED)
    time.sleep(SETTLING)


def milliseconds(call: Callable[[], object], rounds: int = 30) -> float:
    return 1000 * middle(of_call(call) for _ in range(rounds)).wall


def measure(store: Path) -> dict[str, float]:
    memory, before = open_memory(store), psutil.Process().memory_info().rss
    search, chance = memory._parts.search, np.random.default_rng(0)
    times = (START - timedelta(seconds=10_000 - tick / 30) for tick in itertools.count())
    frame = chance.integers(0, 255, (30, 40, 3), np.uint8).repeat(16, 0).repeat(16, 1)

    def ask() -> None:
        assert memory.recall("ada", PLANTED)[0].scene.utterance == PLANTED

    def keep() -> None:
        memory.keep("ada", frame, utterance=f"word{chance.integers(99, 999)}", at=next(times))

    def rank() -> None:
        with search.index("ada") as index:
            search.rank(index, encoded, Filters(), 3, None)

    figures = {"First question, ms": milliseconds(ask, 1), "A later one, ms": milliseconds(ask)}
    figures["Memory added, MB"] = (psutil.Process().memory_info().rss - before) / 1e6
    with search.index("ada") as index:
        encoded = search.encode(understand(PLANTED, START), index)
    asked = {"pictures": encoded.picture} | dict.fromkeys(
        ["captions", "utterances"], encoded.sentence
    )
    with search.index("ada") as index:
        pairs = [(index.vectors(what, v.size)[0], v) for what, v in asked.items()]
    figures[RATIO] = milliseconds(rank) / milliseconds(lambda: [(m @ v).argmax() for m, v in pairs])
    return figures | {
        "Novelty, ms": milliseconds(lambda: search.novelty("ada", encoded.picture)),
        "profile, ms": milliseconds(lambda: memory.profile("ada"), 5),
        "see, ms": milliseconds(lambda: memory.see(frame, person="ada", at=next(times))),
        "keep, ms": milliseconds(keep, 5),
        "keep and ask, ms": milliseconds(lambda: (keep(), ask()), 5),
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("scenes", type=int, nargs="*", default=[1000, 10_000, 100_000])
    columns = {}
    for count in parser.parse_args().scenes:
        with tempfile.TemporaryDirectory() as store:
            apart(build, Path(store), count)
            columns[count] = apart(measure, Path(store))
    print(f"{'Scenes':28}" + "".join(f"{count:10,}" for count in columns))
    for name in columns[count]:
        print(f"{name:28}" + "".join(f"{figures[name]:10.1f}" for figures in columns.values()))
    if 10_000 in columns and columns[10_000][RATIO] > MOST_RATIO:
        sys.exit(f"At 10,000 scenes, ranking may take {MOST_RATIO:g} times a bare scan.")


if __name__ == "__main__":
    main()
