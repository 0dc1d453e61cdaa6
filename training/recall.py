"""Teach the reranker what answers a question, what bears on a request, and what outdates what.

    python training/recall.py [answers] [changes] [traits]

It reads the model-written groups in `training/facts/`, and needs PyTorch and SciPy. Each adapter
takes about twenty minutes on one core, and goes on from its file if there is one. Starting from
none, run it twice. Fit the ranker's weights again afterwards.
"""

import random
import sys
from collections import Counter
from dataclasses import dataclass
from datetime import UTC, datetime
from functools import cache
from pathlib import Path

import numpy as np
import torch
from adapters import Adapter, Texts
from scipy import optimize, special

from flashbulb.models.minilm import MiniLmEncoder
from flashbulb.recall.question import understand
from flashbulb.recall.rereading import ANSWERS_FILE, CHANGES_FILE, change_texts
from flashbulb.recall.traits import TRAITS_FILE
from flashbulb.stems import stems
from flashbulb.text import words

HERE = Path(__file__).parent
UNKNOWN = -1.0  # a label that the loss leaves out
CHANCE = random.Random(0)

Example = tuple[Texts, tuple[float, float]]


@dataclass(frozen=True)
class Group:
    told: str
    also: str
    """On the same subject. It neither answers nor outdates."""
    new: str
    """It outdates `told`, and answers in its place. It may be empty."""
    outright: str
    """As `new`, in the words of `told`. Without it, a model takes shared words for no change."""
    miss: str
    """A question close to `asks`, which `told` does not answer."""
    other: str
    """It answers `miss`. Without it, a model tells a miss by the question alone."""
    asks: list[str]
    requests: list[str]
    """They ask nothing of the memory, and `told` bears on them."""


def groups() -> list[Group]:
    found = []
    for file in sorted((HERE / "facts").glob("*.txt")):
        for block in file.read_text("utf-8").split("\n\n"):
            lines = dict(line.split(": ", 1) for line in block.splitlines() if line[0] != "#")
            if "told" in lines:
                single = [
                    lines.get(name, "")
                    for name in ("told", "also", "new", "outright", "miss", "other")
                ]
                several = [lines.get(name, "").split(" | ") for name in ("ask", "bears")]
                found.append(Group(*single, *([*filter(None, some)] for some in several)))
    return found


@cache
def turns(kind: str) -> list[str]:
    files = sorted((HERE / "turns").glob("*.txt"))
    lines = (line.partition(" ") for f in files for line in f.read_text("utf-8").splitlines())
    return [text for own, _, text in lines if own == kind]


def chat() -> str:
    return CHANCE.choice(turns("chat"))


@cache
def vector(text: str) -> np.ndarray:
    return ENCODER.encode([text])[0]


def asked(question: str) -> str:
    """As the reranker will get it."""
    return understand(question, datetime(2026, 6, 17, tzinfo=UTC)).asked or question


class Rivals:
    """Other groups that sound alike, and are not about the same fact."""

    def __init__(self, every: list[Group]) -> None:
        self._every = every
        self._told = np.array([vector(group.told) for group in every])
        self._new = np.array([vector(group.new or group.also) for group in every])
        self._asks = np.array([[vector(group.asks[n]) for n in (0, -1)] for group in every])

    def near(self, text: str, group: Group, among: int, *, by_news: bool = False) -> Group:
        own = np.array([vector(ask) for ask in group.asks])
        same = (self._asks @ own.T).max(axis=(1, 2)) > 0.6
        alike = (self._new if by_news else self._told) @ vector(text)
        return self._every[CHANCE.choice(np.argsort(same * 2 - alike)[:among])]


def padded(text: str, every: list[Group]) -> str:
    """Sometimes with other talk around it, since a turn may hold more than one thing."""
    if CHANCE.random() > 0.08:
        return text
    more = CHANCE.choice([chat(), CHANCE.choice(every).also])
    return " ".join(CHANCE.sample([text, more], 2))


def subject(text: str, counts: Counter[str], unlike: str = "") -> str:
    """A rare word of it, as in "Do you remember the kayak?"."""
    own = [w for w in words(text) if len(w) > 3 and set(stems(w)) - set(stems(unlike))]
    rare = sorted(own, key=counts.__getitem__)[:3] or [text]
    return CHANCE.choice(["the ", "my ", ""]) + CHANCE.choice(rare)


def answers(every: list[Group]) -> list[Example]:
    rivals, counts = Rivals(every), Counter(w for g in every for w in words(g.told))
    requests = [request for group in every for request in group.requests]
    found: list[Example] = []

    def add(question: str, text: str, answer: float, bears: float) -> None:
        found.append(((asked(question), padded(text, every)), (answer, bears)))

    for group in every:
        some_ask, miss = CHANCE.choice(group.asks), group.miss
        for ask in group.asks:
            add(ask, group.told, 1, UNKNOWN)
        if group.other:
            add(miss, group.other, 1, UNKNOWN)
            add(miss, CHANCE.choice([group.told] * 4 + [group.new or group.told]), 0, UNKNOWN)
            add(group.asks[0], group.other, 0, UNKNOWN)
        rival = rivals.near(some_ask, group, CHANCE.choice([5, 50]))
        add(some_ask, CHANCE.choice([rival.told, rival.told, rival.new or rival.also]), 0, 0)
        if CHANCE.random() < 0.5:
            add(group.asks[-1], CHANCE.choice([CHANCE.choice(every).told] * 2 + [chat()]), 0, 0)
        if group.new and CHANCE.random() < 0.7:
            add(some_ask, group.new, 1, UNKNOWN)
        if CHANCE.random() < 0.5:
            add(some_ask, group.also, 0, UNKNOWN)
        if CHANCE.random() < 0.15:
            add(word := subject(group.told, counts), group.told, 1, UNKNOWN)
            other = rivals.near(group.told, group, 20).told
            add(word, other, float(set(stems(word)) <= set(stems(other))), UNKNOWN)
        for request in group.requests:
            add(request, group.told, UNKNOWN, 1)
            add(request, rivals.near(request, group, 300).told, 0, 0)
            if CHANCE.random() < 0.5:
                add(CHANCE.choice([chat(), CHANCE.choice(requests)]), group.told, 0, 0)
    return found


def changes(every: list[Group]) -> list[Example]:
    rivals, counts = Rivals(every), Counter(w for g in every for w in words(g.told))
    found: list[Example] = []

    def add(question: str, old: str, new: str, outdates: float, instead: float) -> None:
        texts = change_texts(question and asked(question), padded(old, every), padded(new, every))
        found.append((texts, (outdates, instead)))

    for group in every:
        some_ask = CHANCE.choice([*group.asks * 2, ""])
        # Most false alarms are true changes, of something else.
        for among in CHANCE.sample([10, 100, len(every) // 2], 2 if group.new else 1):
            rival = rivals.near(group.told, group, among, by_news=True)
            later = CHANCE.choice([rival.new, rival.new, rival.outright, rival.told])
            add(some_ask, group.told, later or rival.also, 0, 0)
        add(some_ask, group.told, group.also, 0, 0)
        if not group.new:
            # In a long chat, many turns are alike in tone and subject, and change nothing.
            rival = rivals.near(group.told, group, 8)
            later = CHANCE.choice([rival.told, f"{chat()} {group.also}", f"{rival.also} {chat()}"])
            add(some_ask, CHANCE.choice([group.told, f"{chat()} {group.told}"]), later, 0, 0)
            continue
        if CHANCE.random() < 0.5:
            add(some_ask, group.told, group.other, 0, 0)
        add(CHANCE.choice(group.asks), group.told, group.new, 1, 1)
        add(some_ask, group.told, group.outright or group.new, 1, 1)
        other = CHANCE.choice(every)
        match CHANCE.randrange(10):
            case 0:  # it asks for the old thing by name
                add(subject(group.told, counts, group.new), group.told, group.new, 1, 0)
            case 1:  # it asks for the part that still holds
                add(other.asks[0], f"{other.told} {group.told}", group.new, 1, 0)
            case 2:
                add(some_ask, group.new, group.also, 0, 0)
            case 3:
                add(some_ask, group.told, chat(), 0, 0)
    return found


def loss(logits: torch.Tensor, wanted: torch.Tensor) -> torch.Tensor:
    known = wanted != UNKNOWN
    # Softened, since some labels are wrong.
    soft = 0.01 + 0.98 * wanted[known].float()
    return torch.nn.functional.binary_cross_entropy_with_logits(logits[known], soft)


def direction(these: list[str], others: list[str]) -> np.ndarray:
    """Logistic regression on sentence vectors, with the bias last."""
    rows = np.array([[*vector(text), 1] for text in these + others])
    labels = np.arange(len(rows)) < len(these)

    def cost(w: np.ndarray) -> tuple[float, np.ndarray]:
        odds = rows @ w
        total = (np.logaddexp(0, odds) - labels * odds).sum() + w @ w / 20
        return total, rows.T @ (special.expit(odds) - labels) + w / 10

    return optimize.minimize(cost, np.zeros(rows.shape[1]), jac=True, method="L-BFGS-B").x


if __name__ == "__main__":
    ENCODER, every = MiniLmEncoder(), groups()
    parts = sys.argv[1:] or ["answers", "changes", "traits"]
    if "traits" in parts:
        told, new = [g.told for g in every], [n for g in every for n in (g.new, g.outright) if n]
        idle = turns("chat") + [request for g in every for request in g.requests]
        standing = [g.told for g in every if g.requests]
        passing = turns("chat") + [g.also for g in every]
        np.savez_compressed(
            TRAITS_FILE,
            tells=direction(told + new, idle).astype(np.float16),
            changes=direction(new, told + passing).astype(np.float16),
            stands=direction(standing, passing).astype(np.float16),
            shows=direction(turns("shown"), turns("unshown") + told[::5] + passing[::5]).astype(
                np.float16
            ),
        )
    for name, file, labels, examples in (
        ("answers", ANSWERS_FILE, ["answers", "bears"], answers),
        ("changes", CHANGES_FILE, ["outdates", "instead"], changes),
    ):
        if name in parts:
            adapter = Adapter(labels)
            if file.exists():
                adapter.go_on_from(file)
                CHANCE.seed(file.read_bytes())  # other rivals than last time
            adapter.fit(examples(every), loss, rate=1e-3)
            adapter.save(file)
