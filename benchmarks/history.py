"""A long history of real sentences, written in bulk, since living through it would take hours.

Its records and log entries are copies of those that `hear` and `say` wrote for one sitting.
"""

import json
import tempfile
from collections.abc import Iterator, Sequence
from datetime import UTC, datetime, timedelta
from functools import cache
from itertools import cycle, groupby, islice
from pathlib import Path

import numpy as np
import psycopg
import talks

from flashbulb import Config, SelectiveMemory
from flashbulb.models.minilm import MiniLmEncoder
from flashbulb.store.base import DECISION_LOG, Record
from flashbulb.store.folder.person import WORDS

A_DAY = 274  # turns, which make a million in ten years
END = datetime(2026, 6, 1, 20, tzinfo=UTC)
_A_SITTING = 40


def opened(store: str, **models: object) -> SelectiveMemory:
    return SelectiveMemory(store, config=Config(preset="companion", timezone="UTC"), **models)


def turns(data: Path, count: int) -> Iterator[talks.Turn]:
    """The conversations, over and over, in seven sittings a day up to `END`."""
    said = [
        (None if turn.speaker == _person_in(talk) else "agent", turn.text)
        for talk in talks.locomo(data) + talks.lives()
        for turn in talk.turns
    ]
    for number, turn in enumerate(islice(cycle(said), count), start=-count):
        day, place = divmod(number, A_DAY)
        sitting, place = divmod(place, _A_SITTING)
        since = timedelta(days=day + 1, hours=1.5 * sitting - 11, seconds=20 * place)
        yield talks.Turn(str(number), END + since, *turn)


def _person_in(talk: talks.Talk) -> str | None:
    """LoCoMo names both speakers, and its first stands for the person."""
    return talk.turns[0].speaker if talk.name.startswith("locomo") else None


class Remembering(MiniLmEncoder):
    """The real model, which is asked once for each sentence."""

    def encode(self, sentences: Sequence[str]) -> np.ndarray:
        return np.stack([_vector(sentence) for sentence in sentences])


@cache
def _vector(sentence: str) -> np.ndarray:
    return _encoder().encode([sentence])[0]


_encoder = cache(MiniLmEncoder)


@cache
def _lived(data: Path) -> dict[str | None, list[tuple[Record, Record]]]:
    """For each speaker, records with their entries in the decision log."""
    with tempfile.TemporaryDirectory() as folder, opened(folder) as memory:
        for turn in turns(data, _A_SITTING):
            (memory.say if turn.speaker else memory.hear)(turn.text, person="one", at=turn.at)
        entries = {entry["scene_id"]: entry for entry in memory.store.log("one", DECISION_LOG)}
        pairs = [(s.speaker, dict(s.metadata), entries[s.id]) for s in memory.scenes("one")]
    return {who: [(r, e) for own, r, e in pairs if own == who] for who in (None, "agent")}


def _scenes(data: Path, person: str, count: int) -> Iterator[tuple[Record, Record]]:
    lived = {speaker: cycle(pairs) for speaker, pairs in _lived(data).items()}
    for number, turn in enumerate(turns(data, count)):
        (record, entry), at = next(lived[turn.speaker]), turn.at.isoformat()
        own = {"scene_id": f"scene_{turn.at:%Y%m%d_%H%M%S}_{number:06x}"}
        words = {"user_id": person, "timestamp": at, "user_message": turn.text}
        yield own | record | own | words, entry | own | {"at": at}


def write(data: Path, store: str, person: str, count: int) -> None:
    """With its index, as a store has that has been in use."""
    with opened(store, sentence_encoder=Remembering()) as memory:
        memory.keep(person, utterance="Good evening.", at=END - timedelta(days=count // A_DAY + 2))
        records = (record for record, _ in _scenes(data, person, count))
        (_into_a_database if memory.store.home else _into_a_folder)(store, person, records)
        logged = [entry for _, entry in _scenes(data, person, min(count, 10_000))]
        room = memory.config.limits.decision_log_mb * 1e6 // len(json.dumps(logged[-1]))
        memory.store.put_log(person, DECISION_LOG, logged[-int(room) :])
        memory.keep(person, utterance="Good night.", at=END)
        memory.recall(person, "my garden", now=END)


def _into_a_folder(store: str, person: str, records: Iterator[Record]) -> None:
    for day, own in groupby(records, lambda record: record["timestamp"][:10]):
        lines = (json.dumps(record, ensure_ascii=False) + "\n" for record in own)
        with Path(store, person, ".flashbulb", Path(WORDS).name, f"{day}.jsonl").open("a") as file:
            file.writelines(lines)


def _into_a_database(url: str, person: str, records: Iterator[Record]) -> None:
    with psycopg.connect(url, autocommit=True) as connection, connection.cursor() as cursor:
        columns = "person, id, revision, unfinished, record"
        with cursor.copy(f"COPY flashbulb.scenes ({columns}) FROM STDIN") as copy:
            for record in records:
                copy.write_row((person, record["scene_id"], 1, False, json.dumps(record)))
        revised = "SET revision = nextval('flashbulb.revisions') WHERE person = %s"
        cursor.execute(f"UPDATE flashbulb.people {revised}", [person])
        cursor.execute("ANALYZE")
