"""flashbulb and its peers behind one interface. None calls a language model or a server.

Those that embed all use the same MiniLM file, on one thread.
"""

import logging
import os
import re
import shutil
import sqlite3
from abc import ABC, abstractmethod
from contextlib import ExitStack, closing
from datetime import datetime
from importlib.metadata import distributions
from pathlib import Path
from tempfile import TemporaryDirectory
from unittest.mock import patch

import numpy as np
from talks import Turn

from flashbulb import Config, Recollection, SelectiveMemory
from flashbulb.models.catalogue import MINILM
from flashbulb.models.downloads import fetch
from flashbulb.models.minilm import MiniLmEncoder
from flashbulb.stems import FUNCTION_WORDS

MOST = 10
Found = list[tuple[str, float]]
"""The ids and scores of turns, best first."""


class System(ExitStack, ABC):
    name: str
    note: str
    packages: tuple[str, ...] = ()
    """What it needs from the `peers` extra."""

    def __init__(self, root: Path | None = None) -> None:
        """With a `root`, a later process finds the same memories, in the same order."""
        super().__init__()
        self._root, self._begun = root or Path(self.enter_context(TemporaryDirectory())), 0

    def _next_folder(self) -> Path:
        self._begun += 1
        (folder := self._root / f"talk-{self._begun}").mkdir(exist_ok=True)
        return folder

    @classmethod
    def missing(cls) -> list[str]:
        return [name for name in cls.packages if not any(distributions(name=name))]

    @abstractmethod
    def begin(self) -> None:
        """Go on with an empty memory. Models stay loaded."""

    @abstractmethod
    def add(self, turn: Turn) -> None: ...

    @abstractmethod
    def search(self, question: str, now: datetime) -> Found:
        """Up to `MOST` turns."""


def _written(turn: Turn) -> str:
    """For a system that takes one text. The person has no name, as they ask about "me"."""
    speaker = f"{turn.speaker}: " if turn.speaker else ""
    picture = f" [picture: {turn.description}]" if turn.description else ""
    return speaker + turn.text + picture


class Fts5(System):
    name = "FTS5"
    note = "SQLite alone: Porter stems and BM25, for any of the question's content words."

    def begin(self) -> None:
        self._db = self.enter_context(closing(sqlite3.connect(self._next_folder() / "db")))
        self._db.execute(
            "CREATE VIRTUAL TABLE turns USING fts5(id UNINDEXED, text, tokenize=porter)"
        )

    def add(self, turn: Turn) -> None:
        with self._db:
            self._db.execute("INSERT INTO turns VALUES (?, ?)", (turn.id, _written(turn)))

    def search(self, question: str, now: datetime) -> Found:
        every = re.findall(r"\w+", question.lower())
        wanted = [word for word in every if word not in FUNCTION_WORDS] or every
        return self._db.execute(
            "SELECT id, -rank FROM turns WHERE turns MATCH ? ORDER BY rank LIMIT ?",
            (" OR ".join(f'"{word}"' for word in wanted or [""]), MOST),
        ).fetchall()


class MiniLm(System):
    name = "MiniLM"
    note = "The cosine of two sentence vectors alone. Nothing is written to disk."

    def __init__(self, root: Path | None = None) -> None:
        super().__init__(root)
        self._encoder = MiniLmEncoder()

    def begin(self) -> None:
        self._ids: list[str] = []
        self._vectors: list[np.ndarray] = []

    def add(self, turn: Turn) -> None:
        self._ids.append(turn.id)
        self._vectors.append(self._encoder.encode([_written(turn)])[0])

    def search(self, question: str, now: datetime) -> Found:
        scores = np.array(self._vectors) @ self._encoder.encode([question])[0]
        return [(self._ids[row], float(scores[row])) for row in np.argsort(-scores)[:MOST]]


class Nadine(MiniLm):
    name = "Nadine"
    note = (
        "Her hybrid build's rule, on MiniLM: the cosine to the words alone, with no speaker or "
        "caption. Without her language model, and with every turn kept, not just the intense ones."
    )

    def add(self, turn: Turn) -> None:
        super().add(Turn(turn.id, turn.at, None, turn.text))


class Mem0(System):
    name = "mem0"
    note = (
        "Without its usual language model, which would extract facts (infer=False), and without "
        "spaCy. Its search of vectors and BM25 on local Qdrant, with MiniLM for OpenAI's embedder."
    )
    packages = "mem0ai", "fastembed", "qdrant-client"

    def __init__(self, root: Path | None = None) -> None:
        super().__init__(root)
        self.enter_context(patch.dict(os.environ, MEM0_TELEMETRY="False", MEM0_DIR=str(self._root)))
        logging.getLogger("mem0.utils.spacy_models").setLevel(logging.ERROR)  # `note` says it
        from fastembed import SparseTextEmbedding

        self._encoder = MiniLmEncoder()
        # Left alone, it downloads a list of stop words, or goes on without BM25 if it cannot.
        self._keywords = SparseTextEmbedding(
            "Qdrant/bm25",
            cache_dir=str(self._root),
            specific_model_path=str(self._root),
            stopwords=set(FUNCTION_WORDS),
        )

    def begin(self) -> None:
        from mem0 import Memory

        folder = self._next_folder()
        unused = {"provider": "openai", "config": {"api_key": "unused"}}
        vectors = {"path": str(folder / "qdrant"), "embedding_model_dims": 384}
        self._memory = memory = Memory.from_config(
            {
                "llm": unused,
                "embedder": unused,
                "vector_store": {"provider": "qdrant", "config": vectors},
                "history_db_path": str(folder / "history.db"),
            }
        )
        self.callback(memory.close)
        self.callback(memory.vector_store.client.close)
        memory.embedding_model.embed = lambda text, *_: self._encoder.encode([text])[0].tolist()
        memory.vector_store._bm25_encoder = self._keywords

    def add(self, turn: Turn) -> None:
        self._memory.add(_written(turn), user_id="one", metadata={"turn": turn.id}, infer=False)

    def search(self, question: str, now: datetime) -> Found:
        # Its default of 20 results also sets how many candidates it weighs.
        hits = self._memory.search(question, filters={"user_id": "one"})["results"]
        return [(hit["metadata"]["turn"], hit["score"]) for hit in hits[:MOST]]


class MemPalace(System):
    name = "MemPalace"
    note = "Its default search, which needs no language model, with a drawer for each turn."
    packages = "mempalace", "chromadb"

    def __init__(self, root: Path | None = None) -> None:
        super().__init__(root)
        files = {
            "model.onnx": fetch(MINILM.networks[0].checkpoint),
            "tokenizer.json": fetch(MINILM.tokenizer),
        }
        # It keeps its settings, its locks and its model in the home folder.
        homes = dict.fromkeys(("HOME", "USERPROFILE", "MEMPALACE_CONFIG_DIR"), str(self._root))
        settings = {"ANONYMIZED_TELEMETRY": "False", "MEMPALACE_EMBEDDING_THREADS": "1"}
        self.enter_context(patch.dict(os.environ, homes | settings))
        from chromadb.utils.embedding_functions import ONNXMiniLM_L6_V2

        self.enter_context(patch.object(ONNXMiniLM_L6_V2, "DOWNLOAD_PATH", self._root))
        if (model := self._root / "onnx").exists():
            return
        model.mkdir()
        for name, file in files.items():
            shutil.copyfile(file, model / name)
        # Chroma never reads these, but downloads the model if one is missing.
        for name in "config.json", "special_tokens_map.json", "tokenizer_config.json", "vocab.txt":
            (model / name).touch()

    def begin(self) -> None:
        from mempalace.palace import get_collection

        self._path = str(self._next_folder())
        self._drawers = get_collection(self._path)

    def add(self, turn: Turn) -> None:
        place = {"wing": "one", "room": "talk", "authored_at": turn.at.isoformat()}
        self._drawers.add(ids=[turn.id], documents=[_written(turn)], metadatas=[place])

    def search(self, question: str, now: datetime) -> Found:
        from mempalace.searcher import search_memories

        answer = search_memories(question, self._path, n_results=MOST)
        if "error" in answer:
            raise RuntimeError(f"MemPalace failed: {answer['error']}")
        return [(hit["drawer_id"], hit["similarity"]) for hit in answer["results"]]


class Flashbulb(System):
    name = "flashbulb"
    note = "It needs no language model, and stays silent by its shipped threshold."

    def __init__(self, root: Path | None = None) -> None:
        super().__init__(root)
        config = Config(timezone="UTC", threads=1)
        self._memory = self.enter_context(
            SelectiveMemory(self._root, config=config, captions=False)
        )

    def begin(self) -> None:
        self._begun += 1
        self._person = f"talk-{self._begun}"
        self._ids: dict[str, str] = {}

    def add(self, turn: Turn) -> None:
        scene = self._memory.keep(
            self._person,
            utterance=turn.text,
            speaker=turn.speaker,
            description=turn.description,
            at=turn.at,
        )
        self._ids[scene.id] = turn.id

    def search(self, question: str, now: datetime) -> Found:
        hits = self._memory.recall(self._person, question, now=now, limit=MOST, min_confidence=0)
        return self._found(hits)

    def recall(self, question: str, now: datetime) -> Found:
        """Only what it is sure enough of."""
        return self._found(self._memory.recall(self._person, question, now=now))

    def brief(self, question: str, now: datetime) -> None:
        self._memory.brief(self._person, question, now=now)

    def _found(self, hits: list[Recollection]) -> Found:
        # A visit is a hit, but no turn.
        return [(self._ids.get(hit.scene.id, ""), hit.confidence) for hit in hits]


SYSTEMS: tuple[type[System], ...] = Fts5, MiniLm, Mem0, MemPalace, Nadine, Flashbulb
