"""Teach the reranker what a turn asks of the memory.

    python training/commands.py [TURNS]

It composes whole turns from the lines in `training/turns/`, and needs PyTorch. In a line,
`{a|b}` is either of the two, and `<kind>` is any line of that kind. It goes on from the
adapter's file if there is one. Starting from none, give it 48000 turns first.
`benchmarks/turn_quality.py` scores the result on other turns.
"""

import random
import re
import sys
from collections import defaultdict
from functools import partial
from pathlib import Path

from adapters import Adapter
from torch.nn import functional

from flashbulb.selection.commands import ADAPTER_FILE, COMMANDS
from flashbulb.selection.reading import ESSENTIAL
from recall import groups

TURNS = 16_000
# Each label's shapes of turn, and how often each comes. Ordinary talk is joined as commands are,
# so that neither a turn's length nor an intimate matter gives its label away.
SHAPES = {
    "none": {
        "lookalike": 16,
        "chatter": 3,
        "talk": 5,
        "matter": 2,
        "talk talk": 2,
        "regret": 0.5,
        "preamble matter": 1,
        "matter regret": 1,
        "talk lookalike": 3,
        "lookalike talk": 3,
        "matter sounding": 2,
        "sounding matter": 2,
        "regret sounding": 0.7,
        "talk lookalike talk": 2,
        "talk talk sounding talk": 1,
        "talk matter talk talk": 0.5,
    },
    "off_record": {
        "confided": 2,
        "refusal matter": 4,
        "matter refusal": 3.5,
        "matter afterword": 4,
        "matter retract": 2,
        "afterword matter": 0.7,
        "preamble refusal matter": 0.7,
        "matter regret afterword": 0.7,
        "matter regret retract": 0.7,
        "talk matter afterword": 0.7,
        "matter refusal talk": 0.7,
        "talk sounding refusal matter": 0.3,
        "talk matter afterword talk": 0.5,
    },
    "off_record_next": {"refusal": 4, "preamble refusal": 0.7, "refusal preamble": 0.4},
    "off_record_rest": {"stop": 0.9, "stop matter": 0.6, "matter stop": 0.2, "stop preamble": 0.1},
    "forget_last": {
        "retract": 5,
        "regret retract": 3,
        "retract regret": 1.3,
        "regret afterword": 0.7,
        "afterword": 0.3,
        "unsay content": 0.6,
    },
    "forget_topic": {"erase": 5.5, "erase chat": 0.4, "erase regret": 0.4, "talk erase": 0.7},
    "remember": {
        "request": 5.5,
        "request talk": 0.7,
        "talk request": 0.7,
        "remember_next content": 2,
        "content remember_next": 0.7,
        "content remember_last": 1.6,
        "talk content remember_last talk": 0.3,
    },
    "remember_next": {"remember_next": 1.3, "preamble remember_next": 0.2},
    "remember_last": {"remember_last": 1.5},
    "resume": {"resume": 0.6, "resume talk": 0.2},
}
_PATTERN_WEIGHT = 8  # a line with choices stands for many
_OF_MEMORY = re.compile(r"(?i)forg[eo]t|remember|remind|record|between|note|in mind|secret|[{<]")


class Composer:
    def __init__(self) -> None:
        self._chance = random.Random(0)
        self._lines = lines = defaultdict[str, list[str]](list)
        for file in sorted(Path(__file__).with_name("turns").rglob("*.txt")):
            for line in file.read_text("utf-8").splitlines()[1:]:
                kind, _, text = line.partition(" ")
                lines[kind] += [text] * (_PATTERN_WEIGHT if re.search("[{<]", text) else 1)
        lines["content"] = [line for kind in (*ESSENTIAL, "fact") for line in lines[kind]] * 3
        # Without rambling talk, any unusual way of speaking passes for a refusal.
        told = (line for g in groups() for line in (g.told, g.new, g.also) if line)
        lines["content"] += [line for line in told if not _OF_MEMORY.search(line)]
        lines["matter"] = lines["content"] + lines["secret"] * 90
        others = "chat", "telling", "inessential", "shown", "unshown"
        lines["talk"] = lines["content"] + [line for kind in others for line in lines[kind]] * 5
        lines["talk"] += lines["chatter"] * 40
        # After a confidence, a bare "Drop it." may well be a refusal.
        lines["sounding"] = [line for line in lines["lookalike"] if len(line.split()) > 4]

    def turns(self, count: int) -> list[tuple[str, str]]:
        shares = {(label, s): n for label, shapes in SHAPES.items() for s, n in shapes.items()}
        drawn = self._chance.choices(list(shares), list(shares.values()), k=count)
        return [(self._turn(shape.split()), label) for label, shape in drawn]

    def _turn(self, kinds: list[str]) -> str:
        chance, text = self._chance, ""
        for part in map(self._line, kinds):
            if chance.random() < 0.15:
                part = f"{self._line('opener')}, {part}"
            if chance.random() < 0.08:
                part = f"{part.rstrip('.?!')}, {self._line('closer')}"
            if text and not text.endswith("?") and chance.random() < 0.4:
                text = text.rstrip(".!") + chance.choice([",", ",", ", but", ", and", ", so", ":"])
            text = f"{text} {part}".strip()
        if chance.random() < 0.2:  # as a speech recogniser gives it
            text = re.sub(r"[^\w\s']" if chance.random() < 0.5 else r"[^\w\s]", "", text)
        if chance.random() < 0.15 and len(said := text.split()) > 5:
            # An unknown word must not hide the rest.
            said.insert(chance.randrange(len(said)), chance.choice(self._line("talk").split()))
            text = " ".join(said)
        return text

    def _line(self, kind: str) -> str:
        line = self._chance.choice(self._lines[kind])
        line = re.sub(r"\{(.*?)\}", lambda m: self._chance.choice(m[1].split("|")), line)
        return re.sub(r"<(\w+)>", lambda m: self._line(m[1]), line)


def main(count: int) -> None:
    labels = list(COMMANDS)
    examples = [((text,), labels.index(label)) for text, label in Composer().turns(count)]
    adapter = Adapter(labels, rank=16)
    if ADAPTER_FILE.exists():
        adapter.go_on_from(ADAPTER_FILE)
    adapter.fit(examples, partial(functional.cross_entropy, label_smoothing=0.02), rate=8e-4)
    adapter.save(ADAPTER_FILE, halfway=ADAPTER_FILE.exists())  # which errs less than either end


if __name__ == "__main__":
    main(int(sys.argv[1]) if sys.argv[1:] else TURNS)
