"""Transcripts, affect files and marks, each told by what it holds and not by its name."""

import logging
import re
from datetime import tzinfo
from pathlib import Path

from flashbulb.limits import AFFECT_BYTES
from flashbulb.reading import read_text
from flashbulb.sources.cues import Cue
from flashbulb.sources.transcripts import openface, subtitles
from flashbulb.sources.transcripts.elan import read_elan
from flashbulb.sources.transcripts.table import Purpose, read_table
from flashbulb.sources.transcripts.whisper import read_whisper

log = logging.getLogger(__name__)

SUFFIXES = {".srt", ".vtt", ".eaf", ".json", ".jsonl", ".csv", ".tsv", ".txt"}


def read_cues(
    path: Path, purpose: Purpose, zone: tzinfo, duration: float | None = None
) -> list[Cue]:
    """The whole file, or an `InputError`. `duration` is the recording's, if there is one."""
    if openface.is_its_table(path):
        return openface.read_expressions(path)
    text = read_text(path, AFFECT_BYTES)
    if text.lstrip().startswith("WEBVTT"):
        cues = subtitles.read_webvtt(path, text)
    elif re.match(r"\s*(?:<\?xml|<ANNOTATION_DOCUMENT)", text):
        cues = read_elan(path)
    elif re.search(r"(?m)^[ \t]*\d+:[\d:,.]+ *-+> *\d+:", text[:100_000]):
        cues = subtitles.read_srt(path, text)
    elif re.match(r"\s*\{", text) and re.search(
        r'"(segments|transcription|chunks)"\s*:\s*\[', text
    ):
        cues = read_whisper(path, text)
    else:
        cues = read_table(path, text, purpose, zone, duration)
    if not cues:
        log.warning("%s holds no %s.", path, purpose)
    return cues
