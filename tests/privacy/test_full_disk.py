"""Refusing and erasing need no room."""

import errno
import os
from contextlib import contextmanager

import pytest

from faces import enrol, room
from flashbulb import StoreError
from helpers import at, traces


@pytest.fixture
def full(monkeypatch):
    """As on ext4, where a new folder needs a block too."""

    def refusing(real, creates):
        def call(path, *arguments, **options):
            if creates(*arguments[:1]) and not os.path.lexists(path):
                raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))
            return real(path, *arguments, **options)

        return call

    @contextmanager
    def while_full():
        with monkeypatch.context() as patch:
            patch.setattr(os, "open", refusing(os.open, lambda flags: flags & os.O_CREAT))
            patch.setattr(os, "mkdir", refusing(os.mkdir, lambda *mode: True))
            yield

    return while_full


def test_a_withdrawal_and_a_pause_hold(open_memory, full):
    memory, other = enrol(open_memory(), "ada", "bo"), open_memory()
    memory.keep("ada", utterance="I like zanzibar.")
    assert other.recall("ada", "zanzibar")
    with full():
        with pytest.raises(StoreError, match="No space"):
            memory.keep("bo", utterance="It is full.")
        for person in ("ada", "bo"):
            memory.set_consent(person, "withdrawn")
        memory.pause()
        assert other.recall("ada", "zanzibar") == [] and other.identify(room("bo")).person is None
    assert open_memory().terms("ada").withdrawn and open_memory().paused


def test_an_erasure_is_carried_out_and_outlasts_an_import(open_memory, store, tmp_path, full):
    memory = enrol(open_memory("companion"), "ada", "bo")
    said = "I was born in Zanzibar.", "My sister breeds alpacas.", "My cat Quux is very ill."
    first, second, _ = (
        memory.hear(words, person="ada", at=at(n * 60)).scene for n, words in enumerate(said)
    )
    memory.export_archive(tmp_path / "old.zip")
    with full():
        assert memory.hear("Forget what I just said.", person="ada", at=at(130)).erased
        memory.forget_scenes("ada", [first.id])
        memory.forget_person("bo")
        assert traces(store, "Zanzibar", "Quux") == []
    memory.import_archive(tmp_path / "old.zip")
    assert memory.people() == ["ada"] and memory.scenes("ada") == [second]


def test_the_spares_are_made_again_when_there_is_room(memory, full):
    for person in (f"p{number}" for number in range(15)):
        memory.keep(person, utterance="Hello.")
        with full():
            assert memory.set_consent(person, "withdrawn").withdrawn
