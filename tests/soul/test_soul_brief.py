"""The brief in a soul's recall, and that erasure reaches every word of it."""

import asyncio
from datetime import timedelta

import pytest

from flashbulb.recall.search import Search
from flashbulb.soul import Memory, Perception, Soul
from flashbulb.soul.scenes import recall_into
from helpers import picture, traces
from life import NOW, drop_in, outdate, tell

pytestmark = pytest.mark.anyio


@pytest.fixture
def memory(open_memory):
    return open_memory("companion", captions=False)


async def listen(working_memory, params):
    return working_memory


async def parrot(working_memory, params):
    """Repeats each rare word that was recalled, and nothing else by which to know the source."""
    seen = held(working_memory.with_only_regions("recalled"))
    if "quokka" not in seen.lower():
        return working_memory.with_monologue("I see.")
    summary = Memory("system", "Of a quokka.")
    return working_memory.with_monologue("Ah, quokka.").with_region("summary", summary)


@pytest.fixture
async def soul(memory, tmp_path):
    souls = []

    def make(process=listen, durable=True, **options):
        state = tmp_path / "soul.db" if durable else None
        souls.append(Soul("N", process, scenes=memory, state=state, **options))
        return souls[-1]

    yield make
    await asyncio.gather(*(one.close() for one in souls))


async def hear(soul, words, action="said", seconds=0):
    when = NOW + timedelta(seconds=seconds)
    await soul.perceive(Perception(action, words, person="ada", timestamp=when))
    return list(soul.working_memory.with_only_regions("recalled"))


def held(memories):
    return "\n".join(memory.text for memory in memories)


async def test_scenes_come_first_and_then_the_rest_from_one_search(soul, memory, monkeypatch):
    kite = memory.keep(
        "ada", picture(), utterance="I fly my kite on Friday.", at=NOW - timedelta(2)
    )
    tell(memory, (1, "The vet is on Saturday."))
    searches, hits = [], Search.hits
    monkeypatch.setattr(Search, "hits", lambda *given: searches.append(1) or hits(*given))
    scene, rest = await hear(soul(), "Remember my kite?")
    assert (scene.metadata["scene_id"], scene.pictures, len(searches)) == (kite.id, 1, 1)
    assert (
        scene.metadata["confidence"]
        == memory.recall("ada", "Remember my kite?", now=NOW)[0].confidence
    )
    assert "Coming up" in rest.text and "vet" in rest.text and "kite" not in rest.text
    assert rest.role == "user" and "scene_id" not in rest.metadata


async def test_the_note_that_nothing_is_remembered_stands_beside_the_rest(soul, memory):
    tell(memory, (1, "The vet is on Saturday."))
    note, rest = await hear(soul(), "Do you remember Paris?")
    assert "no memory" in note.text and "vet" in rest.text and "No memory" not in rest.text


async def test_a_greeting_brings_what_to_follow_up(soul, memory):
    tell(memory, (4, "My knee hurts."))
    (rest,) = await hear(soul(), "Good morning!")
    assert all(part in rest.text for part in ("Last met", "To follow up", "My knee hurts."))


async def test_a_digest_is_whole_and_tells_each_scene_once(soul, memory):
    deeds = "I baked.", "I swam.", "I rowed.", "I sang."
    tell(memory, *((2 - number / 2, deed) for number, deed in enumerate(deeds)))
    text = held(await hear(soul(), "What happened this week?"))
    assert [text.count(deed) for deed in deeds] == [1] * 4


@pytest.mark.parametrize("limit", [0, 1, 4, 5, 7])
async def test_the_limit_bounds_the_scenes_that_match(soul, memory, limit):
    async def processor(perception, working_memory, process):
        return await recall_into(working_memory, perception, limit=limit)

    tell(memory, *((day, f"My kite number {day}") for day in range(1, 10)))
    found = await hear(soul(perception_processor=processor), "Remember my kite?")
    assert sum("scene_id" in one.metadata for one in found) == held(found).count("kite") == limit


@pytest.mark.parametrize("instead", [False, True])
async def test_an_outdated_scene_is_marked_and_its_successor_told_once(
    soul, memory, monkeypatch, instead
):
    old, new = tell(memory, (9, "I live in Berlin."), (3, "I go to Lisbon on Friday."))
    outdate(monkeypatch, old, new, instead=instead)
    found = await hear(soul(), "Do I live in Berlin?")
    assert ["outdated" in one.text for one in found] == [False] * instead + [True]
    assert held(found).count("Lisbon") == 1


# Each is the turns, of which the first has the rare word, and the words that bring it up.
QUOTING = {
    "context": (
        [
            (9, "Which instrument does the <quokka> hear you play most evenings?", "agent"),
            (9, "Oboe."),
        ],
        "Remember the oboe?",
    ),
    "outdated_by": (
        [(3, "Our new house stands beside a <quokka> park."), (9, "I live in Berlin.")],
        "Do I live in Berlin?",
    ),
    "coming": ([(2, "The vet sees our old <quokka> on Friday.")], "Tell me a joke."),
    "follow": ([(2, "My poor old <quokka> has hurt its knee.")], "Good morning!"),
}
REMOVALS = {
    "erase": lambda memory, scene: memory.forget_scenes("ada", [scene.id]),
    "correct": lambda memory, scene: memory.correct(
        "ada", scene.id, scene.utterance.replace("<quokka>", "cat")
    ),
    "move": lambda memory, scene: memory.move_scene("ada", scene.id, "bo"),
    "erase all": lambda memory, scene: memory.forget_person("ada"),
}


@pytest.fixture(params=QUOTING)
def quoted(request, memory, monkeypatch):
    turns, words = QUOTING[request.param]
    scene, *others = tell(memory, *turns)
    tell(memory, (30, "A gate broke."), person="bo")
    if request.param == "outdated_by":
        outdate(monkeypatch, others[0], scene)
    return scene, words


@pytest.mark.parametrize("durable", [True, False])
@pytest.mark.parametrize("removal", REMOVALS)
async def test_removing_a_quoted_scene_leaves_none_of_its_words(
    soul, memory, tmp_path, quoted, removal, durable
):
    scene, words = quoted
    one = soul(parrot, durable)
    found = await hear(one, words)
    assert "quokka" in held(found) and scene.id not in [m.metadata.get("scene_id") for m in found]
    assert any("souls" in name for name in traces(tmp_path, "quokka")) == durable

    def left():
        return [name for name in traces(tmp_path, "quokka") if not name.startswith("store/bo/")]

    REMOVALS[removal](memory, scene)
    assert left() == []
    await hear(one, "A door shuts.", "noticed", 10)  # no speech, so nothing is recalled anew
    assert "quokka" not in held(one.working_memory) and left() == []
    assert (words in held(one.working_memory)) == (removal != "erase all")


@pytest.mark.parametrize("before", ["granted", "paused"])
async def test_withdrawing_takes_all_that_was_recalled_from_the_model(soul, memory, quoted, before):
    memory.set_consent("ada", before)
    one = soul(parrot)
    assert "quokka" in held(await hear(one, quoted[1]))
    memory.set_consent("ada", "withdrawn")
    await hear(one, "A door shuts.", "noticed", 10)
    assert "quokka" not in held(one.working_memory)
    await hear(one, quoted[1], seconds=20)
    assert "quokka" not in held(one.working_memory)


async def test_a_quoted_scene_that_goes_without_an_erasure_goes_from_recall(soul, memory, quoted):
    one = soul()
    assert "quokka" in held(await hear(one, quoted[1]))
    with memory.store.lock("ada"):
        memory.store.remove_scene("ada", quoted[0].id)
    assert await hear(one, "A door shuts.", "noticed", 10) == []


@pytest.mark.parametrize(
    "leave",
    [
        lambda memory: memory.forget_person("bo"),
        lambda memory: memory.forget_scenes("bo", until=NOW),
        lambda memory: memory.set_consent("bo", "withdrawn"),
    ],
    ids=["erased", "visits erased", "withdrawn"],
)
async def test_anothers_visit_is_never_written_and_goes_with_them(soul, memory, store, leave):
    tell(memory, (9, "A gate broke."))
    drop_in(memory, "bo", 1)
    memory.rename("bo", "Bo Quokka")
    one = soul(parrot)
    (rest,) = await hear(one, "Who visited yesterday?")
    assert "Bo Quokka was here" in rest.text and traces(store / "ada", "uokka") == []
    await hear(one, "Thank you.", seconds=10)
    assert "quokka" in held(one.working_memory)
    leave(memory)
    await hear(one, "A door shuts.", "noticed", 20)
    assert "uokka" not in held(one.working_memory) and "Thank you" in held(one.working_memory)
