"""The note that a person has spoken since their last stored turn, when nothing could be stored.

"Forget what I just said" then does not mean that turn. The note holds the stored turn's time, and
so tells nothing of the later one. In an outage that is unknown, and it holds the later one's.
"""

import json
from datetime import UTC, datetime

from flashbulb.store.codecs import as_record


def as_note(stored_turn: datetime) -> bytes:
    return json.dumps({"at": stored_turn.timestamp()}).encode()


def spoke_after(note: bytes | None) -> datetime | None:
    at = (as_record(note, None) or {}).get("at")
    return datetime.fromtimestamp(at, UTC) if isinstance(at, float) else None


def is_superseded(turn: datetime, after: datetime | None, now: datetime) -> bool:
    """A note from later than `now` is of another recording, or another run of the clock."""
    return after is not None and turn <= after <= now
