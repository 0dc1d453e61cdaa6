"""Weeks with a companion, lived turn by turn through `see`, `hear` and `say`, and then asked about.

    python benchmarks/companion_quality.py DATA [--check] [--misses]

Everything is as the preset `companion` has it. Before each turn the camera shows that turn's photo,
or else one view of a home that stays the same for a sitting. `--check` makes no captions.
"""

import json
import logging
import sys
import tempfile
from collections import Counter, defaultdict
from collections.abc import Callable
from datetime import datetime
from pathlib import Path
from typing import Any

from flashbulb import Config, SelectiveMemory

Tally = dict[str, Counter[str]]


def live(memory: SelectiveMemory, history: dict[str, Any], data: Path) -> dict[str, str]:
    """Gives the id of each scene's turn, by the scene's."""
    person, views = history["person"], sorted((data / "objects/flat").iterdir())
    for turn in history["turns"]:
        at = datetime.fromisoformat(turn["at"])
        view = views[at.toordinal() % len(views)]
        photo = data / "objects/photos" / turn["photo"] if "photo" in turn else view
        memory.see(photo, person=person, at=at)
        (memory.say if turn["speaker"] == "agent" else memory.hear)(turn["text"], at=at)
    memory.finish()
    by_time = {datetime.fromisoformat(turn["at"]): turn["id"] for turn in history["turns"]}
    return {scene.id: by_time[scene.at] for scene in memory.scenes(person) if scene.utterance}


def score(
    history: dict[str, Any], data: Path, tally: Tally, live: Callable[..., Any] = live
) -> None:
    person, config = history["person"], Config(preset="companion", timezone="UTC")
    with (
        tempfile.TemporaryDirectory() as store,
        SelectiveMemory(store, config=config, captions="--check" not in sys.argv) as memory,
    ):
        turn_of = live(memory, history, data)
        stored = set(turn_of.values())
        pictured = {turn_of.get(s.id, s.id) for s in memory.scenes(person) if s.has_picture}
        tally["turns"].update(pictures=len(pictured))
        for turn in history["turns"]:
            tally["turns"].update(all=1, kept=turn["id"] in stored)
            tally["turns"].update(theirs=turn["speaker"] == "person", shown="photo" in turn)
            tally["turns"].update(seen="photo" in turn and turn["id"] in pictured)
        for question in history["questions"]:
            now, answer = datetime.fromisoformat(question["at"]), question["answer"]
            hits = memory.recall(person, question["text"], now=now)
            first = turn_of.get(hits[0].scene.id) if hits else None
            right = first in answer if answer else not hits
            brief = memory.brief(person, question["text"], now=now)
            told = any(turn_of.get(scene.id) in answer for scene in brief.scenes)
            for kind in (question["kind"], "all"):
                tally[kind].update(answerable=bool(answer), told=told)
                tally[kind].update(questions=1, right=right, answers=len(answer))
                tally[kind].update(stored=len(stored.intersection(answer)))
            if "--misses" in sys.argv and not right:
                print(question["kind"], question["text"], answer, first, sep=" | ")


def main(data: Path) -> bool:
    tally: Tally = defaultdict(Counter)
    for file in sorted((data / "conversations/companion").glob("*.json")):
        before = tally["all"].copy()
        score(json.loads(file.read_text("utf-8")), data, tally)
        own = tally["all"] - before
        stored, right = own["stored"] / own["answers"], own["right"] / own["questions"]
        told = own["told"] / own["answerable"]
        print(f"{file.name}: {stored:.1%} stored, {right:.1%} right, {told:.1%} in the brief")
    turns, total = tally.pop("turns"), tally.pop("all")
    print("\nkind of question  questions  answers stored  first, or rightly nothing  in the brief")
    for kind, t in (tally | {"all": total}).items():
        stored = f"{t['stored']} of {t['answers']}" if t["answers"] else ""
        told = f"{t['told']} of {t['answerable']}" if t["answers"] else ""
        print(f"{kind:16}  {t['questions']:9}  {stored:>14}  {t['right']:25}  {told:>12}")
    kept, pictures = turns["kept"] / turns["all"], turns["pictures"] / turns["all"]
    print(f"\nOf {turns['all']} turns, {kept:.1%} are kept, and {pictures:.1%} have a picture.")
    print(f"Of the person's own, {turns['pictures'] / turns['theirs']:.1%} have one.")
    print(f"Of {turns['shown']} things that were shown, {turns['seen']} have theirs.")
    return (
        total["stored"] >= 0.95 * total["answers"]
        and turns["pictures"] <= 0.3 * turns["all"]
        and total["right"] >= 0.8 * total["questions"]
        and total["told"] >= 0.9 * total["answerable"]
    )


if __name__ == "__main__":
    logging.disable(logging.WARNING)
    if not main(Path(sys.argv[1])):
        sys.exit("A target of the companion is missed.")
