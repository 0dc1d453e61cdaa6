"""Time, memory and disk as one person's history grows, and as the people do.

    PYTHONPATH=tests python benchmarks/scale.py DATA [TURNS ...] [--stores folder postgres]

It needs psutil, and PostgreSQL's programs for a server of its own. The models are the real ones,
and each first question is a new process's. It exits with 1 if a Must is missed.
"""

import argparse
import io
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from datetime import timedelta
from itertools import pairwise
from pathlib import Path
from statistics import median

import history
import httpx
import psutil
import talks
from costs import apart, of_call
from history import END

from database import Postgres, find_postgres, sql
from flashbulb import Config, SelectiveMemory
from flashbulb.serve.http import Server

FIRST, LOADED, TURN = "A process's first question", "The same, models loaded", "A turn, a question"
ERASING, LISTING = "Erasing one scene", "The page's first listing"
EVERYONE, EXPORT = "Listing everyone", "Exporting everyone"
MEMORY, DISK = "Recall adds, MB", "On disk, bytes a turn"
MOST_GROWTH = {FIRST: 2.5, TURN: 2, ERASING: 2, LISTING: 2, EVERYONE: 12, EXPORT: 12}
MOST_AT_100_000 = {MEMORY: 250, DISK: 3000}
PEOPLE, ROUNDS = (100, 1000), 5
SETTLING = 3  # seconds; a folder that has just changed is listed again at every call

Figures = dict[str, float]


def milliseconds(call: Callable[..., object], *arguments: object) -> float:
    return 1000 * of_call(call, *arguments).wall


def questions(data: Path) -> list[str]:
    return [asked.text for asked in talks.locomo(data)[0].questions[::5]][:15]


def first_question(store: str, question: str) -> float:
    return milliseconds(lambda: history.opened(store).recall("ada", question, now=END))


def with_models_loaded(store: str, asked: list[str]) -> Figures:
    memory = history.opened(store)
    for question in asked:
        memory.recall("bo", question, now=END)
    before = psutil.Process().memory_info().rss
    first = milliseconds(lambda: memory.recall("ada", asked[0], now=END))
    for question in asked:
        memory.recall("ada", question, now=END)
    return {LOADED: first, MEMORY: (psutil.Process().memory_info().rss - before) / 1e6}


def turn_and_question(store: str, asked: list[str]) -> float:
    def both(number: int) -> None:
        at = END + timedelta(minutes=number + 1)
        memory.hear(f"I planted {number + 2} rows of leeks today.", person="ada", at=at)
        memory.recall("ada", asked[number], now=at)

    with history.opened(store) as memory:
        return median([milliseconds(both, number) for number in range(len(asked))][1:])


def erasing(store: str, days_ago: int) -> float:
    with history.opened(store) as memory:
        day = END - timedelta(days=days_ago)
        scene = memory.scenes("ada", since=day - timedelta(hours=9), until=day)[days_ago]
    with history.opened(store) as memory:
        return milliseconds(memory.forget_scenes, "ada", [scene.id])


@contextmanager
def served(store: str) -> Iterator[Callable[..., httpx.Response]]:
    config = Config(preset="companion", timezone="UTC", serve={"port": 0})
    with SelectiveMemory(store, config=config) as memory, Server(memory) as server:
        headers = {"Authorization": f"Bearer {server.site.access.token}"}
        with httpx.Client(base_url=server.url, headers=headers, trust_env=False) as client:
            client.get("/api/status")
            yield lambda path, **query: client.get(f"/api{path}", params=query).raise_for_status()


def listing(store: str) -> float:
    """What the page asks for to show the people, and then one's last days."""

    def show() -> None:
        get("/people", limit=24, order="name")
        get("/people/ada")
        get("/people/ada/days", since=f"{END:%Y-%m}-01")
        for day in get("/people/ada/days", limit=7, order="newest").json()[:2]:
            get("/people/ada/scenes", since=day["day"], until=day["day"], limit=40, order="newest")

    with served(store) as get:
        return milliseconds(show)


def disk(store: str) -> int:
    if "://" in store:
        sql(store, "VACUUM")
        sizes = "SELECT sum(pg_total_relation_size(relid)) FROM pg_stat_user_tables"
        return int(sql(store, sizes)[0][0])
    return sum(512 * file.stat().st_blocks for file in Path(store).rglob("*"))


def of_turns(data: Path, store: str, count: int) -> Figures:
    apart(history.write, data, store, "bo", 100)
    empty = disk(store)
    apart(history.write, data, store, "ada", count)
    time.sleep(SETTLING)
    asked, size = questions(data), (disk(store) - empty) / count
    loaded = [apart(with_models_loaded, store, asked[n:]) for n in range(3)]
    return {
        FIRST: median(apart(first_question, store, asked[n]) for n in range(ROUNDS)),
        LOADED: median(one[LOADED] for one in loaded),
        LISTING: median(apart(listing, store) for _ in range(ROUNDS)),
        TURN: apart(turn_and_question, store, asked),
        ERASING: median(apart(erasing, store, 1 + n % 2) for n in range(ROUNDS)),
        MEMORY: loaded[0][MEMORY],
        DISK: size,
    }


def add_people(data: Path, store: str, count: int) -> None:
    said = [*history.turns(data, 3 * count)]
    with history.opened(store) as memory:
        for number, turn in enumerate(said):
            memory.keep(f"person-{number % count}", utterance=turn.text, at=turn.at)


def everyone(store: str) -> Figures:
    with served(store) as get:
        listed = milliseconds(lambda: get("/people", limit=1000, order="name"))
    with history.opened(store) as memory:
        return {EVERYONE: listed, EXPORT: milliseconds(memory.export_archive, io.BytesIO())}


def of_people(data: Path, store: str, count: int) -> Figures:
    apart(add_people, data, store, count)
    time.sleep(SETTLING)
    rounds = [apart(everyone, store) for _ in range(3)]
    return {name: median(one[name] for one in rounds) for name in rounds[0]}


def report(title: str, columns: dict[int, Figures]) -> bool:
    """Times are in milliseconds. The last column is the most that any step multiplies them by."""
    print(f"{title:30}" + "".join(f"{count:11,}" for count in columns) + "  At ten times")
    met = True
    for name in next(iter(columns.values())):
        values = [figures[name] for figures in columns.values()]
        growth = max((more / less for less, more in pairwise(values)), default=1)
        if name in MOST_AT_100_000:
            fits = 100_000 not in columns or columns[100_000][name] <= MOST_AT_100_000[name]
            verdict = f"at most {MOST_AT_100_000[name]} at 100,000"
        else:
            fits = growth <= MOST_GROWTH.get(name, growth)
            verdict = f"{growth:.2f}, at most {MOST_GROWTH.get(name, 'any')}"
        cells = "".join(f"{value:11,.0f}" for value in values)
        print(f"{name:30}{cells}  {verdict}{'' if fits else ': MISSED'}", flush=True)
        met &= fits
    return met


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("turns", type=int, nargs="*", default=[1000, 10_000, 100_000])
    kinds = ["folder", "postgres"]
    parser.add_argument("--stores", nargs="+", choices=kinds, default=kinds)
    given, met = parser.parse_args(), []
    for kind in given.stores:
        with ExitStack() as stack:

            def new_folder() -> str:
                return stack.enter_context(tempfile.TemporaryDirectory())

            new = new_folder
            if kind == "postgres":
                programs = find_postgres() or sys.exit("Install PostgreSQL, or name --stores.")
                new = stack.enter_context(Postgres(programs)).new_database
            turns = {count: of_turns(given.data, new(), count) for count in given.turns}
            met.append(report(f"Turns, {kind}", turns))
            people = {count: of_people(given.data, new(), count) for count in PEOPLE}
            met.append(report(f"People, {kind}", people))
    sys.exit(int(not all(met)))


if __name__ == "__main__":
    main()
