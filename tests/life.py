from datetime import UTC, datetime, timedelta

from flashbulb.recall.changes import Changes
from flashbulb.recall.rereading import Change
from helpers import picture

NOW = datetime(2026, 8, 12, 12, tzinfo=UTC)  # a Wednesday


def ago(days, minutes=0):
    return NOW - timedelta(days=days) + timedelta(minutes=minutes)


def tell(memory, *turns, person="ada"):
    """Each turn is some days ago, words, and perhaps a speaker. Those of a day follow closely."""
    return [
        memory.keep(person, utterance=words, speaker=[*speaker, None][0], at=ago(days, number / 2))
        for number, (days, words, *speaker) in enumerate(turns)
    ]


def drop_in(memory, person, days):
    for seconds in 0, 10:
        memory.see(picture(), person=person, at=ago(days, seconds / 60))
    memory.finish()


def outdate(monkeypatch, old, new, *, instead=False):
    """In place of the reranker, which alone can tell that one scene outdates another."""

    def newer(self, row):
        ids = [scene.id for scene in self.index.scenes]
        changed = ids[row] == old.id and new.id in ids
        return (ids.index(new.id), Change(9, 9 if instead else -9)) if changed else None

    monkeypatch.setattr(Changes, "newer", newer)


def said(memory, question, person="ada", **options):
    hits = memory.recall(person, question, **{"now": NOW} | options)
    return [hit.scene.utterance for hit in hits]
