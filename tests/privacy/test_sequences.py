"""Any order of keeping, refusing, correcting, moving, withdrawing, erasing and importing."""

import shutil
import tempfile
from contextlib import suppress
from pathlib import Path

import pytest
from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, invariant, precondition, rule

from flashbulb import ConsentError, SelectiveMemory
from flashbulb.testing import FakeEmbedder, FakeSentenceEncoder
from helpers import at, files_of, picture

PEOPLE = st.sampled_from(["ada", "bo"])
INDEX = st.integers(0, 50)


@pytest.fixture(autouse=True)
def _no_wait_for_the_disk(monkeypatch):
    """Only a power cut would show the difference."""
    monkeypatch.setattr("os.fsync", lambda handle: None)


class Life(RuleBasedStateMachine):
    """Each turn has a word of its own, by which its bytes are found."""

    def __init__(self):
        super().__init__()
        self.folder = Path(tempfile.mkdtemp())
        self.store = self.folder / "store"
        self.turns, self.kept, self.gone, self.archives = 0, {}, set(), []
        self.withdrawn = set()
        self.memory = None
        self.restart()
        for person in ("ada", "bo"):
            self.memory.set_consent(person, "granted")

    def teardown(self):
        self.memory.close()
        shutil.rmtree(self.folder)

    def word(self):
        self.turns += 1
        return f"zq{'bcdfghjklm'[self.turns // 10]}{'bcdfghjklm'[self.turns % 10]}x"

    def hear(self, person, words, offset=0):
        return self.memory.hear(words, person=person, at=at(self.turns * 4000 + offset))

    def scene(self, index):
        word = sorted(self.kept)[index % len(self.kept)]
        (scene,) = (s for s in self.memory.scenes(self.kept[word]) if word in (s.utterance or ""))
        return word, scene

    def lose(self, word):
        self.gone.add(word)
        self.kept.pop(word, None)

    @rule()
    def restart(self):
        if self.memory:
            self.memory.close()
        models = {"embedder": FakeEmbedder(), "sentence_encoder": FakeSentenceEncoder()}
        self.memory = SelectiveMemory(self.store, captions=False, faces="none", **models)

    @rule(person=PEOPLE, seen=st.booleans())
    def keep(self, person, seen):
        word = self.word()
        if seen:
            self.memory.see(picture(seed=self.turns), person=person, at=at(self.turns * 4000))
        assert self.hear(person, f"Remember this: my {word} is here.").kept == (
            person not in self.withdrawn
        )
        self.lose(word) if person in self.withdrawn else self.kept.update({word: person})

    @rule(person=PEOPLE, how=st.sampled_from(["Don't save this, {}.", "My PIN is 7{}7."]))
    def refuse(self, person, how):
        word = self.word() if "save" in how else f"9{self.word() and self.turns}3141"
        self.hear(person, how.format(word))
        self.lose(word if "save" in how else f" 7{word}7")

    @rule(person=PEOPLE)
    def take_back(self, person):
        word = self.word()
        self.hear(person, f"Remember this: my {word} is here.")
        self.hear(person, "Forget what I just said.", 10)
        self.lose(word)

    @precondition(lambda self: self.kept)
    @rule(index=INDEX, to=PEOPLE)
    def move(self, index, to):
        word, scene = self.scene(index)
        if to != scene.person:
            with suppress(ConsentError):
                self.memory.move_scene(scene.person, scene.id, to)
                assert not self.withdrawn
                self.kept[word] = to

    @rule(person=PEOPLE, withdraws=st.booleans())
    def consent(self, person, withdraws):
        self.memory.set_consent(person, "withdrawn" if withdraws else "granted")
        (self.withdrawn.add if withdraws else self.withdrawn.discard)(person)

    @precondition(lambda self: self.kept)
    @rule(index=INDEX)
    def erase(self, index):
        word, scene = self.scene(index)
        self.memory.forget_scenes(scene.person, [scene.id])
        self.lose(word)

    @precondition(lambda self: self.kept)
    @rule(index=INDEX)
    def correct(self, index):
        word, scene = self.scene(index)
        if scene.person not in self.withdrawn:
            self.memory.correct(scene.person, scene.id, f"My {(new := self.word())} is here.")
            self.lose(word)
            self.kept[new] = scene.person

    @rule(person=PEOPLE)
    def erase_all_and_come_back(self, person):
        self.memory.forget_person(person)
        self.consent(person, withdraws=False)
        for word in [word for word, whose in self.kept.items() if whose == person]:
            self.lose(word)

    @rule()
    def export(self):
        self.archives.append(self.folder / f"{len(self.archives)}.zip")
        self.memory.export_archive(self.archives[-1])

    @precondition(lambda self: self.archives)
    @rule(index=INDEX)
    def bring_back(self, index):
        self.memory.import_archive(self.archives[index % len(self.archives)])

    @invariant()
    def the_bytes_hold_what_was_kept_and_no_more(self):
        files = {name: name.encode() + data for name, data in files_of(self.store).items()}

        def holders(word):
            return {name.split("/")[0] for name, data in files.items() if word.encode() in data}

        assert [word for word in self.gone if holders(word)] == []
        for word, person in self.kept.items():
            assert holders(word) == {person}
            hits = self.memory.recall(person, f"my {word}", min_confidence=0)
            assert bool(hits) == (person not in self.withdrawn)


TestLife = Life.TestCase
TestLife.settings = settings(
    max_examples=25, stateful_step_count=25, derandomize=True, deadline=None, database=None
)
