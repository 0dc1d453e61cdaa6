from datetime import UTC, datetime, timedelta

NOW = datetime(2026, 8, 12, 12, tzinfo=UTC)  # a Wednesday


def ago(days, minutes=0):
    return NOW - timedelta(days=days) + timedelta(minutes=minutes)


def tell(memory, *turns, person="ada"):
    """Each turn is some days ago, words, and perhaps a speaker. Those of a day follow closely."""
    return [
        memory.keep(person, utterance=words, speaker=[*speaker, None][0], at=ago(days, number / 2))
        for number, (days, words, *speaker) in enumerate(turns)
    ]


def said(memory, question, person="ada", **options):
    hits = memory.recall(person, question, **{"now": NOW} | options)
    return [hit.scene.utterance for hit in hits]
