"""Write the store of the present format into tests/store/written. Released ones never change.

PYTHONPATH=tests python tests/store/write_fixture.py
"""

import asyncio
import json
import os
import subprocess
import tempfile
from pathlib import Path

from database import Postgres, find_postgres
from faces import PatchFaces, film, room
from flashbulb import SelectiveMemory
from flashbulb.soul import Perception, Soul
from flashbulb.store.base import FORMAT
from flashbulb.testing import FakeCaptioner, FakeEmbedder, FakeSentenceEncoder
from helpers import at, configured, picture


async def listen(working_memory, params):
    return working_memory


def dumped(archive):
    """The same in PostgreSQL, as plain statements."""
    programs = find_postgres()
    with tempfile.TemporaryDirectory() as spool, Postgres(programs) as server:
        os.environ["FLASHBULB_SPOOL"] = spool
        with SelectiveMemory(url := server.new_database()) as memory:
            memory.import_archive(archive)
        command = [
            (programs / "initdb").resolve().with_name("pg_dump"),
            "--inserts",
            "--no-owner",
            url,
        ]
        lines = subprocess.check_output(command, encoding="utf-8").splitlines()
    return "".join(f"{x}\n" for x in lines if x and not x.startswith(("--", "\\", "SET ")))


def write(folder):
    folder.mkdir()
    config = configured(
        robot="lobby",
        selective_memory={"visits": True},
        study={"log_recall": True},
        emotion_sampler={"enabled": True},
    )
    fakes = {"embedder": FakeEmbedder(), "sentence_encoder": FakeSentenceEncoder()}
    with SelectiveMemory(
        folder / "store", config=config, captioner=FakeCaptioner(), faces=PatchFaces(), **fakes
    ) as memory:
        memory.enrol("ada", room("ada"), name="Ada L.")
        memory.set_consent("ada", "granted")
        film(memory, 0, 2, "ada")
        memory.pin("ada", memory.feel("joy", 0.9, utterance="I got the job!", at=at(1)).scene.id)
        memory.feel("neutral", 0.1, at=at(1.5))
        for person in ("李雷", "P 07", "gone"):
            memory.keep(person, picture("blue"), utterance="My kite", at=at(60))
        memory.keep("auth0|7", utterance="Where do you live?", speaker="agent", at=at(70))
        memory.keep("auth0|7", utterance="In Zürich.", at=at(75))
        memory.set_consent("李雷", "withdrawn")
        memory.set_condition("P 07", "intensity")
        memory.finish()
        memory.forget_person("gone")
        soul = Soul("robot", listen, scenes=memory, state=folder / "soul.sqlite")
        asyncio.run(soul.perceive(Perception("said", "I got the job!", person="ada")))
        asyncio.run(soul.close())
        memory.export_archive(folder / "export.zip")
    (folder / "database.sql").write_text(dumped(folder / "export.zip"), "utf-8")
    for path in folder.rglob("*_metadata.json"):  # no path of the machine that wrote it
        record = json.loads(path.read_text())
        record["image_path"] = record["image_path"].replace(str(folder), "")
        path.write_text(json.dumps(record, indent=2) + "\n")
    for path in folder.glob("store/.flashbulb/locks/*"):
        path.unlink()


if __name__ == "__main__":
    write(Path(__file__).resolve().with_name("written") / f"format-{FORMAT}")
