"""Whole conversations with questions about them, from the evaluation data and from `histories/`.

A file in `histories/` has a line `@ TIME` before each sitting, a line `SPEAKER[:LABEL] WORDS` for
each turn, where `p` is the person and `a` the agent, and lines `? KIND LABELS[/STALE] QUESTION`.
The ranker's weights are fitted on the talks that say `fitted`, and on no others.
"""

import json
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from pathlib import Path

from flashbulb import SelectiveMemory

HISTORIES = Path(__file__).with_name("histories")
FITTED = 3  # of the five conversations of LoCoMo, and of the five people made from them


@dataclass(frozen=True)
class Turn:
    id: str
    at: datetime
    speaker: str | None
    text: str
    description: str | None = None


@dataclass(frozen=True)
class Question:
    kind: str
    text: str
    at: datetime
    answers: frozenset[str]
    stale: frozenset[str] = frozenset()


@dataclass(frozen=True)
class Talk:
    name: str
    fitted: bool
    turns: list[Turn]
    questions: list[Question]

    def keep(self, memory: SelectiveMemory) -> dict[str, str]:
        """Store every turn under the talk's name. Gives each scene's turn."""
        return {
            memory.keep(
                self.name, utterance=t.text, speaker=t.speaker, description=t.description, at=t.at
            ).id: t.id
            for t in self.turns
        }


def locomo(data: Path) -> list[Talk]:
    files = sorted((data / "conversations/locomo").glob("*.json"))
    return [_from_json(file, fitted=number < FITTED) for number, file in enumerate(files)]


def companions(data: Path) -> list[Talk]:
    """As words alone, without the turns that were off the record."""
    files = sorted((data / "conversations/companion").glob("*.json"))
    return [_from_json(file, fitted=False) for file in files]


def chats() -> list[Talk]:
    """Text messages between two people."""
    return [_from_lines(file) for file in sorted(HISTORIES.glob("*-chat-*.txt"))]


def lives() -> list[Talk]:
    """Weeks with a companion."""
    return [_from_lines(f) for f in sorted(HISTORIES.glob("*.txt")) if "chat" not in f.name]


def _from_json(file: Path, *, fitted: bool) -> Talk:
    content, time = json.loads(file.read_text("utf-8")), datetime.fromisoformat
    turns = [
        Turn(t["id"], time(t["at"]), _speaker(t["speaker"]), t["text"], t.get("description"))
        for t in content["turns"]
        if t.get("must") != "drop"
    ]
    questions = [
        Question(
            q["kind"],
            q["text"],
            time(q["at"]),
            frozenset(q["answer"]),
            frozenset(q.get("stale", ())),
        )
        for q in content["questions"]
    ]
    return Talk(f"{file.parent.name}-{file.stem}", fitted, turns, questions)


def _from_lines(file: Path) -> Talk:
    turns, questions, at = [], [], datetime.now(UTC)
    for line in file.read_text("utf-8").splitlines():
        first, _, rest = line.strip().partition(" ")
        if first == "@":
            at = datetime.fromisoformat(rest.strip()).replace(tzinfo=UTC)
        elif first == "?":
            kind, labels, text = rest.split(" ", 2)
            answers, stale = (
                frozenset(p.split(",")) - {"-", ""} for p in labels.partition("/")[::2]
            )
            questions.append(Question(kind, text, at, answers, stale))
        elif first not in ("", "#"):
            speaker, _, label = first.partition(":")
            turns.append(Turn(label or str(len(turns)), at, _speaker(speaker), rest))
            at += timedelta(seconds=20)
    return Talk(file.stem, file.name.startswith("fit"), turns, questions)


def _speaker(name: str) -> str | None:
    return {"p": None, "person": None, "a": "agent"}.get(name, name)
