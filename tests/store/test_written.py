"""What an earlier version wrote opens whole."""

import shutil

import pytest

from database import sql
from faces import room
from flashbulb import ConsentError
from flashbulb.soul import Soul
from flashbulb.store.base import FORMAT
from helpers import ROOT, at, colour_of, picture


async def listen(working_memory, params):
    return working_memory


@pytest.fixture(params=range(1, FORMAT + 1))
def written(request, tmp_path):
    return shutil.copytree(ROOT / f"tests/store/written/format-{request.param}", tmp_path / "old")


@pytest.fixture(params=["store", "export.zip", "database.sql"])
def memory(request, written, open_memory):
    if request.param == "store":
        return open_memory(folder=written / "store")
    if request.param == "database.sql":
        sql(
            url := request.getfixturevalue("database"), (written / request.param).read_text("utf-8")
        )
        return open_memory(folder=url)
    (imported := open_memory()).import_archive(written / request.param)
    return imported


@pytest.mark.parametrize("then", ["unchanged", "with words added"])
def test_it_opens_whole(written, memory, then):
    if then == "with words added":
        memory.keep("new", utterance="I have no camera.")
    people = [person for person in memory.people() if person not in ("new", "auth0|7")]
    assert [tuple(vars(memory.profile(person)).values())[:6] for person in people] == [
        ("P 07", "P 07", 0, 1, None, "intensity"),
        ("ada", "Ada L.", 1, 2, "granted", None),
        ("李雷", "李雷", 0, 1, "withdrawn", None),
    ]
    meeting, job = memory.scenes("ada")
    assert (meeting.scene_type, job.at, job.memorability) == ("first_meeting", at(1), 0.54)
    assert (job.description, memory.pinned("ada")) == ("Something red.", {job.id})
    assert [(d.kept, d.scene) for d in memory.decisions("ada")][:3] == [
        (True, meeting),
        (True, job),
        (False, None),
    ]
    assert memory.recall("ada", "I got the job!")[0].scene == job
    assert colour_of(memory.scenes("P 07")[0].image_path) == "blue"
    assert memory.identify(room("ada")).person == "ada"
    soul = Soul("robot", listen, scenes=memory, state=written / "soul.sqlite")
    assert "I got the job!" in soul.working_memory[-1].text


@pytest.mark.parametrize("written", [2], indirect=True)
def test_its_words_and_visits_are_there(memory):
    said = [(s.speaker, s.utterance, s.image_path) for s in memory.scenes("auth0|7")]
    assert said == [("agent", "Where do you live?", None), (None, "In Zürich.", None)]
    assert [(v.person, v.start, v.end) for v in memory.visits()] == [("ada", at(0.2), at(1.9))]


def test_its_tombstones_hold(memory):
    with pytest.raises(ConsentError, match="erased"):
        memory.keep("gone", picture())
