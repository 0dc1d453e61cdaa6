"""Whisper's JSON, as OpenAI's program, WhisperX, whisper.cpp and transformers write it."""

import math
from pathlib import Path
from typing import Any

from flashbulb.errors import InputError
from flashbulb.reading import read_json
from flashbulb.sources.affect import text_in
from flashbulb.sources.cues import Cue


def read_whisper(path: Path, text: str) -> list[Cue]:
    cues = []
    try:
        result = read_json(text)
        segments = result.get("segments") or result.get("transcription") or result.get("chunks")
        for row, segment in enumerate(segments or (), 1):
            cues.append(_cue(row, segment))
    except InputError as error:
        raise InputError(f"{path}: {error}") from None
    except (AttributeError, KeyError, TypeError, ValueError, OverflowError):
        raise InputError(
            f"{path}, segment {len(cues) + 1}: it needs a `start` and an `end` in seconds, "
            "and a `text`."
        ) from None
    return cues


def _cue(row: int, segment: dict[str, Any]) -> Cue:
    if "offsets" in segment:
        start, end = (segment["offsets"][side] / 1000 for side in ("from", "to"))
    else:
        start, end = segment.get("timestamp") or (segment["start"], segment.get("end"))
    start, end = float(start), float(start if end is None else end)
    if not math.hypot(start, end) < 1e9:
        raise ValueError
    said = {"utterance": segment["text"], "speaker": segment.get("speaker")}
    return Cue(row, start, max(start, end), text_in(said, "utterance"), text_in(said, "speaker"))
