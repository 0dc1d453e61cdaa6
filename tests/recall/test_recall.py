import base64

import pytest

from flashbulb import InputError, as_messages
from flashbulb.testing import FakeEmbedder
from helpers import at, picture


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
