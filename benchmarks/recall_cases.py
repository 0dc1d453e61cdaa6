"""The recall data as histories and questions, and as harder variants of them.

DATA/recall holds `photos/` and `histories.json`: people, each with `scenes` (id, photo,
description, utterance, at) and `questions` (kind, text, answer). All its questions are long, its
photos varied, and its histories 80 scenes. Variants made from it by rule cover the rest.
"""

import hashlib
import json
import pickle
import random
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image, ImageOps

from flashbulb import Config, SelectiveMemory
from flashbulb.recall import ranking
from flashbulb.recall.evidence import gather
from flashbulb.recall.filters import Filters
from flashbulb.recall.query import Query
from flashbulb.recall.question import understand
from flashbulb.sources.video import VideoFile
from flashbulb.stems import stems
from flashbulb.text import words

NOW = datetime(2025, 1, 1, tzinfo=UTC)
KINDS = ("seen", "said", "never_seen", "never_said")
# Things that whoever describes a photo would name if they were in it.
THINGS = words(
    "bicycle horse boat kayak surfboard skateboard motorcycle guitar umbrella frisbee trampoline "
    "swing slide tent bird cat cow sheep fountain waterfall bridge bench train bus truck balloon "
    "kite flag cake camera snowboard sled baby basketball football tennis pool fire elephant drum "
    "piano pumpkin laptop pizza giraffe rocket teapot parachute violin tractor duck bubble book"
)


@dataclass(frozen=True)
class Asked:
    kind: str
    text: str
    answers: frozenset[str]
    """The ids of the right scenes. None are, if it never happened."""


@dataclass(frozen=True)
class Case:
    variant: str
    kind: str
    evidence: ranking.Evidence
    right: np.ndarray = field(repr=False)
    reread: Callable[[np.ndarray], np.ndarray] = field(repr=False)
    """The reranker's score for some of its rows."""
    read: Callable[[np.ndarray], np.ndarray] = field(repr=False)
    """Likewise the reader's."""
    importance: float = 1.0
    answerable: bool = False
    """Whether every question of its set has an answer, so that it tells nothing of silence."""


def read_histories(data: Path) -> list[dict[str, Any]]:
    return list(json.loads((data / "recall/histories.json").read_bytes()))


def questions(history: dict[str, Any]) -> list[Asked]:
    return [
        Asked(q["kind"], q["text"], frozenset(filter(None, [q["answer"]])))
        for q in history["questions"]
    ]


@contextmanager
def open_cache(file: str | None) -> Iterator[dict[str, Any]]:
    cache = pickle.loads(Path(file).read_bytes()) if file and Path(file).exists() else {}
    try:
        yield cache
    finally:
        if file:
            Path(file).write_bytes(pickle.dumps(cache))


def open_memory(
    store: Path, cache: dict[str, Any] | None, preset: str = "default"
) -> SelectiveMemory:
    """With a `cache`, no model is asked the same thing twice."""
    memory = SelectiveMemory(store, config=Config(preset=preset, timezone="UTC"), captions=False)
    models = memory._parts.models
    if cache is not None:
        for model, method in (
            (models.embedder, "embed_image"),
            (models.embedder, "embed_text"),
            (models.sentence_encoder, "encode"),
            (models.reranker, "adapted"),
            (models.reranker, "relevance"),
            (models.reader, "answers"),
            (models.detector, "embed_name"),
            (memory._parts.search.region_maker, "_packed"),
        ):
            setattr(model, method, _cached(cache, getattr(model, method)))
    return memory


def _cached(cache: dict[str, Any], function: Callable[..., Any]) -> Callable[..., Any]:
    def call(*arguments: Any) -> Any:
        content = b"".join(map(_content, arguments))
        key = function.__name__ + hashlib.sha256(content).hexdigest()
        if key not in cache:
            cache[key] = function(*arguments)
        return cache[key]

    return call


def _content(argument: object) -> bytes:
    if isinstance(argument, bytes):
        return argument
    if isinstance(argument, Path):  # an adapter, which may have been trained again
        return f"{argument.name} {argument.stat().st_size}".encode()
    return argument.tobytes() if isinstance(argument, np.ndarray) else ascii(argument).encode()


def keep(
    memory: SelectiveMemory,
    person: str,
    scenes: list[dict[str, Any]],
    picture: Callable[[dict[str, Any]], Any],
) -> dict[str, str]:
    """Store a history. Gives the data's id for each of ours."""
    return {
        memory.keep(
            person,
            picture(scene),
            utterance=scene["utterance"],
            description=scene.get("description"),
            at=datetime.fromisoformat(scene["at"]),
        ).id: scene.get("id", "")
        for scene in scenes
    }


def cases(memory: SelectiveMemory, data: Path, number: int, ids: dict[str, str]) -> Iterator[Case]:
    """Every variant of one person's questions. `ids` are from storing their history."""
    history = read_histories(data)[number]
    person, long = history["person"], questions(history)
    short = list(_short_questions(history))
    chance = random.Random(number)

    def ask(
        owner: str,
        names: dict[str, str],
        variant: str,
        asked: Asked,
        size: int | None = None,
        lacking: str = "",
    ) -> Case:
        whole = case_of(memory, owner, names, asked, NOW, variant)
        return _smaller(whole, size, chance, lacking)

    for asked in long:
        yield ask(person, ids, "as given", asked)
        yield ask(person, ids, "no captions", asked, lacking="caption")
        yield ask(person, ids, "1 to 20 scenes", asked, chance.choice([1, 2, 5, 10, 20]))
        if "seen" in asked.kind:
            yield ask(person, ids, "captions alone", asked, lacking="picture")
    for asked in short:
        yield ask(person, ids, "two-word questions", asked)
        size, lacking = chance.choice([1, 3, 10]), chance.choice(["", "caption"])
        yield ask(person, ids, "two words, few scenes", asked, size, lacking)
        if "seen" in asked.kind:
            yield ask(person, ids, "captions alone", asked, lacking="picture")

    room = Image.fromarray(
        next(VideoFile(data / "video/people/b_milk.mkv", max_side=640).frames())[1]
    )

    def held_up(scene: dict[str, Any]) -> Image.Image:
        view = room.copy()
        view.paste(
            ImageOps.contain(Image.open(data / "recall/photos" / scene["photo"]), (300, 260)),
            (170, 190),
        )
        return view

    # A small captioner tends to describe the room, and to miss what is held up.
    alike = [
        scene | {"description": "A man in a grey shirt stands in a room."}
        for scene in history["scenes"]
    ]
    names = keep(memory, f"{person}-room", alike, held_up)
    for asked in (asked for asked in long + short if "seen" in asked.kind):
        size = chance.choice([None, None, 3, 10])
        yield ask(
            f"{person}-room",
            names,
            "one person, one room",
            asked,
            size,
            chance.choice(["", "caption"]),
        )

    known = {scene["utterance"]: scene["id"] for scene in history["scenes"]}
    turns = json.loads((data / "dialogue/asked_later.json").read_bytes())[number]
    turns = [turn | {"id": known.get(turn["utterance"], "")} for turn in turns]
    names = keep(memory, f"{person}-all", turns, lambda _: np.zeros((8, 8, 3), np.uint8))
    for asked in (asked for asked in long if "said" in asked.kind):
        yield ask(f"{person}-all", names, "600 utterances", asked)


def _short_questions(history: dict[str, Any]) -> Iterator[Asked]:
    """By one thing in a photo, and by one word of an utterance."""
    shown = {scene["id"]: set(stems(scene["description"])) for scene in history["scenes"]}
    told = {scene["id"]: set(stems(scene["utterance"])) for scene in history["scenes"]}
    for asked in questions(history):
        for answer in asked.answers if asked.kind == "seen" else ():
            shown[answer] |= set(stems(asked.text))
    spoken = Counter(stem for held in told.values() for stem in held)
    for thing in THINGS:
        (stem,) = stems(thing)
        answers = frozenset(scene for scene, held in shown.items() if stem in held)
        if not spoken[stem]:
            yield Asked("seen" if answers else "never_seen", f"Remember the {thing}?", answers)
    everything = set(spoken).union(*shown.values())
    for asked in questions(history):
        content = [
            word
            for word in words(understand(asked.text, NOW).topic)
            if stems(word) and len(word) > 3
        ]
        if asked.kind == "said":
            rare = [
                w
                for w in content
                if stems(w)[0] in told[min(asked.answers)] and spoken[stems(w)[0]] <= 3
            ]
        else:
            rare = [
                w for w in content if stems(w)[0] not in everything and asked.kind == "never_said"
            ]
        if rare:
            answers = frozenset(scene for scene, held in told.items() if stems(rare[-1])[0] in held)
            yield Asked(asked.kind, f"Remember when I told you about the {rare[-1]}?", answers)


def case_of(
    memory: SelectiveMemory,
    owner: str,
    names: dict[str, str],
    asked: Asked,
    now: datetime,
    variant: str,
) -> Case:
    search = memory._parts.search
    with search.index(owner) as index:
        query = Query.of(asked.text, understand(asked.text, now), index, search.models)
        evidence = gather(index, query, Filters(), search.matcher.scales, now.timestamp())
        right = np.array([names[scene.id] in asked.answers for scene in index.scenes])

    def reread(rows: np.ndarray) -> np.ndarray:
        scores = search.matcher.reread(index, query, evidence, rows).relevance
        return np.full((len(rows), 2), np.nan) if scores is None else scores[rows]

    def read(rows: np.ndarray) -> np.ndarray:
        return search.matcher.read(index, query, rows)[rows]

    return Case(variant, asked.kind, evidence, right, reread, read)


def _smaller(case: Case, size: int | None, chance: random.Random, lacking: str) -> Case:
    """With only `size` of its scenes, and without one kind of cosine."""
    right, rows = case.right, list(range(len(case.right)))
    if size:
        chance.shuffle(rows)
        rows = (np.flatnonzero(right).tolist()[:1] + [row for row in rows if not right[row]])[:size]
    case = only(case, np.array(rows))
    absent = {lacking: np.full(len(rows), np.nan, np.float32)} if lacking else {}
    importance = 2 if case.variant == "as given" else 0.3
    return replace(case, evidence=replace(case.evidence, **absent), importance=importance)


def only(case: Case, rows: np.ndarray) -> Case:
    own = {k: v[rows] for k, v in vars(case.evidence).items() if isinstance(v, np.ndarray)}
    own["signs"] = {name: sign[rows] for name, sign in case.evidence.signs.items()}
    return replace(
        case,
        evidence=replace(case.evidence, **own),
        right=case.right[rows],
        reread=lambda some: case.reread(rows[some]),
        read=lambda some: case.read(rows[some]),
    )
