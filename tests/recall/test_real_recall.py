import numpy as np
import pytest

from flashbulb import Config, ModelError, SelectiveMemory
from flashbulb.demo.recording import photo_path
from flashbulb.models.minilm import MiniLmEncoder
from flashbulb.pictures import read_picture
from helpers import absent

pytestmark = pytest.mark.usefixtures("real_models")

SAID = {
    "cat": None,
    "rocket": "They hired me as an engineer!",
    "coffee": "My sister lives in Lisbon.",
}


def found(memory, question):
    return [hit.scene.metadata["content_hash"] for hit in memory.recall("ada", question)]


def test_recall_holds_from_one_scene_on_with_no_captions(store):
    with SelectiveMemory(store, captions=False) as memory:
        kept = {}
        for name, words in SAID.items():
            kept[name] = [
                memory.keep("ada", photo_path(name), utterance=words).metadata["content_hash"]
            ]
            assert found(memory, f"Do you remember the {name}?") == kept[name]
            assert found(memory, "Do you remember the giraffe?") == []
        assert found(memory, "Remember when I told you about my engineering job?") == kept["rocket"]
        assert found(memory, "Where does my sister live?") == kept["coffee"]
        assert found(memory, "What is my favourite film?") == []
        other_view = np.ascontiguousarray(read_picture(photo_path("cat"))[20:, :40:-1])
        assert found(memory, other_view) == kept["cat"]
        assert found(memory, photo_path("motorcycle")) == []


def test_the_multilingual_model_answers_in_french(store):
    try:
        MiniLmEncoder(multilingual=True).prepare()
    except ModelError as error:
        absent(f"the multilingual model ({error})")
    config = Config(models={"sentences": "multilingual"})
    with SelectiveMemory(store, config=config, captions=False) as memory:
        for words in ("Ma sœur habite à Lisbonne.", "J'ai décroché le poste d'ingénieure !"):
            memory.keep("ada", photo_path("coffee"), utterance=words)
        for question, word in (
            ("Tu te souviens de mon nouveau travail ?", "poste"),
            ("Where does my sister live?", "sœur"),
        ):
            assert word in memory.recall("ada", question)[0].scene.utterance
        assert memory.recall("ada", "Tu te souviens de mon voyage au Japon ?") == []
