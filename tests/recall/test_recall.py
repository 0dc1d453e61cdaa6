import base64
import os
from datetime import UTC, datetime

import pytest

from flashbulb import InputError, as_messages
from flashbulb.recall.index import column
from flashbulb.store.folder import listing
from flashbulb.testing import FakeEmbedder
from helpers import at, colour_of, picture, saved_index, seconds, show


@pytest.fixture
def memory(open_memory):
    memory = open_memory(captions=False)
    memory.keep("ada", picture("red"), description="A kite over a beach.", at=at(0))
    memory.keep("ada", picture("blue"), utterance='I got "the" job!', at=at(60))
    return memory


@pytest.mark.parametrize(
    ("question", "moment"),
    [
        ("Do you remember the blue thing I showed you?", 60),
        ("Remember the kite?", 0),
        ("Remember when I told you about the job?", 60),
    ],
)
def test_picture_caption_and_utterance_each_find_a_scene(memory, question, moment):
    (hit,) = memory.recall("ada", question)
    assert hit.scene.at == at(moment)
    assert 0.5 <= hit.confidence <= 1


@pytest.mark.parametrize("question", ["my trip to Paris?", "Do you remember?", "🎉", '" OR *'])
def test_what_never_happened_is_not_recalled(memory, question):
    assert memory.recall("ada", question) == []


def test_nothing_is_recalled_across_people(memory):
    memory.keep("bo", picture("green"))
    assert memory.recall("bo", "the kite") == memory.recall("cy", "the kite") == []


def test_the_limit(memory):
    for seed in range(5):
        memory.keep("ada", picture("green", seed))
    assert len(memory.recall("ada", "green")) == 3
    assert len(memory.recall("ada", "green", limit=4)) == 4
    with pytest.raises(InputError, match="1 or more"):
        memory.recall("ada", "green", limit=0)


def test_an_empty_question_is_refused(memory):
    with pytest.raises(InputError, match="question is empty"):
        memory.recall("ada", " ")


def test_a_damaged_index_is_rebuilt(memory, open_memory, store):
    before = memory.recall("ada", "blue")
    files = [path for path in (store / "ada/.flashbulb/index").rglob("*") if path.is_file()]
    assert files
    for file in files:
        file.write_bytes(file.read_bytes()[:50])
    assert open_memory().recall("ada", "blue") == before


def test_another_embedder_never_uses_the_first_ones_vectors(memory, open_memory):
    class Mirrored(FakeEmbedder):
        name = "mirrored"

        def embed_text(self, text):
            return super().embed_text(text)[[2, 1, 0, 3]]

    assert memory.recall("ada", "blue")[0].scene.at == at(60)
    assert open_memory(embedder=Mirrored()).recall("ada", "blue")[0].scene.at == at(60)


def test_as_messages(memory):
    hits = memory.recall("ada", "blue")
    (message,) = as_messages(hits)
    text, image = message["content"]
    assert message["role"] == "user"
    assert "Thursday 2025-04-03 14:31" in text["text"]
    assert "past moment" in text["text"]
    assert r'They said: "I got \"the\" job!"' in text["text"]
    encoded = image["image_url"]["url"].removeprefix("data:image/jpeg;base64,")
    assert base64.b64decode(encoded) == hits[0].scene.image_path.read_bytes()
    assert as_messages(hits, images=False) == [{"role": "user", "content": text["text"]}]
    assert as_messages([]) == []


def answers(memory, question, **options):
    return [seconds(hit.scene.at) for hit in memory.recall("ada", question, **options)]


DAY = 86400


@pytest.fixture
def week(open_memory):
    """A first meeting on day 0, and then a blue moment on each of three days."""
    memory = open_memory()
    show(memory, 0, 0, "green")
    for day, label, words in (
        (1, "joy", "Hooray"),
        (2, "sad", "Alas"),
        (3, "anger", "Last month I sold my boat."),
    ):
        show(memory, day * DAY, day * DAY, "blue")
        memory.feel(label, 0.9, utterance=words, at=at(day * DAY))
    memory.finish()
    return memory


@pytest.mark.parametrize(
    ("question", "days"),
    [
        ("the blue thing", [3, 2, 1]),
        ("the blue thing I showed you yesterday", [3]),
        ("the blue thing last Saturday", [2]),
        ("the blue thing in February", []),
        ("the green thing yesterday", []),
        ("What did I show you on Friday?", [1]),
        ("What happened last year?", []),
        ("the first time I showed you the blue thing", [1, 2, 3]),
        ("When did I last show you something blue?", [3, 2, 1]),
        ("What was the first thing I showed you?", [1, 2, 3]),
        ("Remember when I was upset?", [3, 2]),
        ("When was I happy?", [1]),
        ("Remember when I was scared?", []),
        ("the boat I sold in March", [3]),
        ("When did we first meet?", [0]),
        ("What was I wearing the first time we met?", [0]),
        ("my first time on a horse", []),
        ("How are you today?", []),
    ],
)
def test_time_order_and_feeling_are_read_from_the_question(week, question, days):
    assert answers(week, question, now=at(4 * DAY)) == [day * DAY for day in days]


def test_a_day_is_one_of_the_configured_zone(memory):
    memory.keep("ada", picture("green"), at=datetime(2025, 4, 9, 22, 30, tzinfo=UTC))
    now = datetime(2025, 4, 10, 12, tzinfo=UTC)
    assert answers(memory, "green yesterday", now=now) == []
    assert len(answers(memory, "green today", now=now)) == 1


@pytest.mark.parametrize(
    ("filters", "days"),
    [
        ({"since": at(2 * DAY)}, [3, 2]),
        ({"until": at(2 * DAY)}, [2, 1]),
        ({"emotion": "Sadness"}, [2]),
        ({"scene_type": "first_meeting"}, []),
        ({"min_confidence": 1}, []),
    ],
)
def test_explicit_filters(week, filters, days):
    assert answers(week, "blue", **filters) == [day * DAY for day in days]


@pytest.mark.parametrize(
    "filters",
    [{"since": at(9), "until": at(1)}, {"min_confidence": 50}, {"since": "today"}, {"emotion": 3}],
)
def test_bad_filters_are_refused(memory, filters):
    with pytest.raises(InputError):
        memory.recall("ada", "blue", **filters)


def test_a_lower_bar_gives_weaker_results(memory):
    assert len(answers(memory, "blue", min_confidence=0)) == 2


def test_a_photo_works_as_the_question(memory):
    assert answers(memory, picture("blue", seed=5)) == [60]
    assert answers(memory, picture("green")) == []


def test_each_result_says_why(week):
    (hit,) = week.recall("ada", "my boats yesterday", now=at(4 * DAY))
    assert hit.why == ("what was said fits (boats)", "it is of that time")
    assert "the picture fits" in week.recall("ada", "blue")[0].why


def test_a_very_long_question_is_cut(memory):
    assert answers(memory, "the blue thing " * 6000) == [60]


def test_a_rebuild_tells_its_progress_and_resumes(memory, open_memory, monkeypatch, caplog):
    class Interrupted(FakeEmbedder):
        name, allowed, calls = "another", 3, 0

        def embed_image(self, image):
            self.calls += 1
            if self.calls > self.allowed:
                raise KeyboardInterrupt
            return super().embed_image(image)

    for seed in range(3):
        memory.keep("ada", picture("green", seed))
    monkeypatch.setattr(column, "_SAVE_EVERY", -1)
    with caplog.at_level("INFO"), pytest.raises(KeyboardInterrupt):
        open_memory(embedder=Interrupted()).recall("ada", "blue")
    assert "Indexing ada: 3 of 5 pictures." in caplog.messages
    embedder = Interrupted()
    assert answers(open_memory(embedder=embedder), "blue") == [60]
    assert embedder.calls == 2


def test_the_index_stays_small_and_drops_what_no_scene_needs(memory, store):
    for seed in range(40):
        memory.keep("ada", picture("green", seed), at=at(100 + seed))
        assert answers(memory, "green", limit=1) == [100 + seed]
    for record in sorted(store.glob("ada/memorable_scenes/metadata/*"))[1:]:
        record.unlink()
    assert answers(memory, "green") == []
    held = [len(blob["keys"]) for blob in saved_index(store)]
    assert held == [1, 1]  # one picture, and its caption


def test_an_embedder_with_other_cosines_needs_no_calibration(memory, open_memory):
    class Crowded(FakeEmbedder):
        """Like CLIP, it puts unrelated things at 0.2 and a match at 0.35."""

        name = "crowded"

        def embed_image(self, image):
            return [*0.15**0.5 * super().embed_text(colour_of(image)), 0.2**0.5, 0.65**0.5, 0]

        def embed_text(self, text):
            return [*0.15**0.5 * super().embed_text(text), 0.2**0.5, 0, 0.65**0.5]

    other = open_memory(embedder=Crowded())
    assert (answers(other, "blue"), answers(other, "green")) == ([60], [])


def test_a_large_folder_is_not_read_again_until_it_changes(memory, store, monkeypatch):
    monkeypatch.setattr(listing, "_LARGE", 1)
    folder = store / "ada/memorable_scenes/metadata"
    os.utime(folder, (1, 1))
    assert len(memory.scenes("ada")) == 2
    with monkeypatch.context() as patch:
        patch.setattr(
            listing,
            "entries",
            lambda one, read=listing.entries: (
                pytest.fail("it was read") if one == folder else read(one)
            ),
        )
        assert len(memory.scenes("ada")) == 2
    next(folder.iterdir()).unlink()
    assert len(memory.scenes("ada")) == 1


@pytest.mark.parametrize(
    "question",
    ["What do you remember about me?", "So, what else do you know about us", "What do you recall?"],
)
def test_asking_for_anything_gives_the_most_memorable(open_memory, tmp_path, question):
    memory = open_memory(folder=tmp_path / "new")
    show(memory, 0, 3)
    for second, intensity in (1, 0.5), (2, 0.9), (3, 0.7):
        memory.feel("joy", intensity, utterance=f"News {second}", at=at(second))
    hits = memory.recall("ada", question, limit=2)
    assert [hit.scene.utterance for hit in hits] == ["News 2", "News 3"]
    for other in ("What do you remember about my giraffe?", "My giraffe, what do you remember?"):
        assert memory.recall("ada", other) == []
