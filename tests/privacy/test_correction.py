"""Misheard words are replaced, and the old ones are in no file and no table."""

import pytest

from database import rows_of, sql
from flashbulb import ConsentError, InputError, NotFoundError
from flashbulb.errors import StoreAwayError
from flashbulb.soul import Perception, Soul, use_actions
from flashbulb.soul.scenes import appraise_turn
from helpers import at, configured, index_key, meet, picture, traces
from servers import until

WRONG, RIGHT = "My sister lives in Leaks.", "My sister lives in Leeds."


@pytest.fixture(params=["folder", "database"])
def place(request, store):
    return store if request.param == "folder" else request.getfixturevalue("database")


@pytest.fixture
def anywhere(open_memory, place):
    config = configured(preset="companion", study={"log_recall": True})
    return meet(open_memory(folder=place, config=config))


@pytest.fixture
def written(place, tmp_path):
    def holds(text):
        if isinstance(place, str) and isinstance(text, bytes):
            query = f"SELECT 1 FROM flashbulb.blobs WHERE position('\\x{text.hex()}' IN data) > 0"
            return bool(sql(place, query))
        return bool(traces(tmp_path, text)) or (isinstance(place, str) and text in rows_of(place))

    return holds


@pytest.mark.parametrize("image", [picture(), None], ids=["picture", "words"])
def test_only_the_words_change(anywhere, written, image, tmp_path_factory):
    memory, archive = anywhere, tmp_path_factory.mktemp("export") / "old.zip"
    old = memory.keep("ada", image, utterance=WRONG, at=at(0))
    memory.pin("ada", old.id)
    memory.finish()
    jpeg = memory.store.image("ada", old.id)
    assert memory.recall("ada", WRONG, now=at(0)) and written(index_key(WRONG))
    memory.export_archive(archive)

    new = memory.correct("ada", old.id, RIGHT)
    assert (new.id, new.at, new.utterance) == (old.id, old.at, RIGHT)
    assert memory.store.image("ada", old.id) == jpeg and new.has_picture == old.has_picture
    assert not written("Leaks") and not written(index_key(WRONG))
    assert memory.recall("ada", "Leeds")[0].scene == new == memory.decisions("ada")[-1].scene
    assert memory.pinned("ada") == {old.id}

    memory.import_archive(archive)
    memory.hear(WRONG, person="ada", at=at(0))
    assert not written("Leaks") and memory.scenes("ada")[1:] == [new]


@pytest.mark.anyio
@pytest.mark.parametrize("durable", [True, False])
async def test_a_soul_gets_the_new_words(anywhere, written, tmp_path, durable):
    async def reply(working_memory, params):
        await appraise_turn()
        said = working_memory[-1].text
        use_actions().schedule_event(Perception("recalls", said), after=3600)
        return working_memory.with_monologue("Leaks is lovely." if "Leaks" in said else "I see.")

    async def talk(second, words):
        await soul.perceive(Perception("said", words, person="ada", timestamp=at(second)))

    soul = Soul("N", reply, scenes=anywhere, state=tmp_path / "soul.db" if durable else None)
    await talk(0, WRONG)
    await talk(10, "The roses are out in the garden.")
    anywhere.correct("ada", anywhere.scenes("ada")[1].id, RIGHT)
    assert not written("Leaks")
    await talk(20, "It is raining.")
    held = "\n".join(memory.text for memory in soul.working_memory)
    assert RIGHT in held and "roses" in held and "Leaks" not in held and not written("Leaks")
    schedule = soul._mind.schedule
    assert RIGHT in schedule.current(schedule.pending()[0]).perception.content
    await soul.close()


def test_in_an_outage_only_what_is_spooled_is_corrected(open_memory, database, postgres, tmp_path):
    memory = open_memory(folder=database)
    earlier = memory.keep("ada", utterance="I keep bees.", at=at(-100))
    postgres.stop("fast")
    memory.correct("ada", memory.keep("ada", utterance=WRONG, at=at(0)).id, RIGHT)
    assert traces(tmp_path, "Leaks") == []
    with pytest.raises(StoreAwayError, match="Nothing was corrected"):
        memory.correct("ada", earlier.id, "I keep peas.")
    postgres.start()
    until(lambda: not memory.status().trouble)
    memory.finish()
    assert [scene.utterance for scene in memory.scenes("ada")] == ["I keep bees.", RIGHT]


def test_it_is_refused_as_keep_is(memory):
    meeting = memory.see(picture(), person="ada", at=at(0)).decisions[0].scene
    scene = memory.keep("ada", utterance=WRONG, at=at(10))
    assert memory.correct("ada", scene.id, "My PIN is 4821.").utterance == "My PIN is 4821."
    for error, *given in [
        (InputError, "ada", scene.id, " "),
        (InputError, "ada", meeting.id, RIGHT),
        (NotFoundError, "ada", "scene_1", RIGHT),
        (NotFoundError, "bo", scene.id, RIGHT),
    ]:
        with pytest.raises(error):
            memory.correct(*given)
    memory.set_consent("ada", "paused")
    with pytest.raises(ConsentError):
        memory.correct("ada", scene.id, RIGHT)
    assert memory.people() == ["ada"]


def test_by_command_and_over_http(run, serve):
    client = serve()
    scene = client.memory.keep("ada", utterance=WRONG)
    assert run("correct", "ada", scene.id, RIGHT, "--json").json["utterance"] == RIGHT
    url = f"/api/people/ada/scenes/{scene.id}"
    assert client.patch(url, json={"utterance": "In York."}).json()["utterance"] == "In York."
    assert client.patch(url, json={"utterance": " "}).json()["field"] == "utterance"
    assert client.patch(f"{url}0", json={"utterance": RIGHT}).status_code == 404
