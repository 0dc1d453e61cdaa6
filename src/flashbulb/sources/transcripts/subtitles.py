"""SRT and WebVTT: the words that a player shows, and who says them."""

import html
import re
import unicodedata
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from flashbulb.errors import InputError
from flashbulb.sources.cues import Cue
from flashbulb.stems import ENGLISH_FUNCTION_WORDS
from flashbulb.text import words

_VOICE = re.compile(r"<v(?:\.[^\s>]*)?\s+([^<>]*)>")
# As Zoom, WhisperX and people put it before the words.
_FIRST_WORD, _COLON = r"(?:- ?|>> ?)?\[?([^\W\d][\w.'-]{0,30}", r")\]?: +"
_NAME = re.compile(_FIRST_WORD + r"(?: [A-Z\d(][\w.'()/-]{0,30}){0,3}" + _COLON)
# "Research assistant: " is one too, and "Then she said: " is not.
_ROLE = re.compile(_FIRST_WORD + r"(?: [\w.'()/-]{1,30}){1,2}" + _COLON)
_DASH = re.compile(r"(?:[-\u2013] ?|>> ?)(?=\D)")


def read_srt(path: Path, text: str) -> list[Cue]:
    import pysubs2

    events = pysubs2.SSAFile.from_string(text, "srt")
    _check_timings(path, text, len(events), "00:01:02,500 --> 00:01:04,000")
    return _spoken(
        [
            Cue(row, event.start / 1000, event.end / 1000, event.plaintext)
            for row, event in enumerate(events, 1)
        ]
    )


def read_webvtt(path: Path, text: str) -> list[Cue]:
    import webvtt

    try:
        captions = webvtt.from_string(text.lstrip()).captions
    except webvtt.errors.MalformedCaptionError:
        captions = []
    _check_timings(path, text, len(captions), "00:01:02.500 --> 00:01:04.000")
    cues = []
    for row, caption in enumerate(captions, 1):
        start, end = (t.in_milliseconds() / 1000 for t in (caption.start_time, caption.end_time))
        # The library gives only a cue's first voice.
        parts = [None, *_VOICE.split(caption.raw_text)]
        for voice, marked in zip(parts[::2], parts[1::2], strict=True):
            said = html.unescape(webvtt.Caption(text=marked).text)
            cues.append(Cue(row, start, end, said, voice and html.unescape(voice).strip()))
    return _spoken(cues)


def _check_timings(path: Path, text: str, found: int, example: str) -> None:
    """Both libraries pass over a cue whose times they cannot read."""
    lines = [
        (n, line) for n, line in enumerate(text.split("\n"), 1) if re.match(r"\s*\d\S* *-+>", line)
    ]
    if found < len(lines):
        time = r"(?:\d+:)?[0-5]?\d:[0-5]?\d[.,]\d{1,3}"
        line = next(
            (n for n, one in lines if not re.match(rf"\s*{time} *--> *{time}", one)), lines[0][0]
        )
        raise InputError(f"{path}, line {line}: the times cannot be read. Write `{example}`.")


def _spoken(cues: list[Cue]) -> list[Cue]:
    shown = list(_without_rolling([cue for cue in cues if cue.end != cue.start and _lines(cue)]))
    labelled = sum(bool(_name(_lines(cue)[0])) for cue in shown)
    # One "Note: " among the words is no speaker.
    named = labelled >= min(len(shown), max(2, len(shown) / 5)) and not any(
        c.speaker for c in shown
    )
    parts: list[Cue] = []
    for cue in shown:
        for number, line in enumerate(_lines(cue)):
            if name := named and _name(line):
                parts.append(replace(cue, words=line[name.end() :], speaker=name[1]))
            elif dash := _DASH.match(line):  # someone else, who is not named
                parts.append(replace(cue, words=line[dash.end() :]))
            elif number:
                parts[-1] = replace(parts[-1], words=f"{parts[-1].words} {line}")
            else:
                speaker = parts[-1].speaker if named and parts else cue.speaker
                parts.append(replace(cue, words=line, speaker=speaker))
    return parts


def _name(line: str) -> re.Match[str] | None:
    role = _ROLE.match(line)
    plain = role and ENGLISH_FUNCTION_WORDS.isdisjoint(words(role[1].removeprefix("The ")))
    return _NAME.match(line) or (role if plain else None)


def _without_rolling(cues: list[Cue]) -> Iterator[Cue]:
    """Automatic captions show each line again, above the next."""
    pairs = list(zip([None, *cues], cues, strict=False))

    def repeats(before: Cue | None, cue: Cue) -> bool:
        return bool(before and before.end == cue.start and _lines(before)[-1] == _lines(cue)[0])

    rolls = any(repeats(before, cue) and _lines(cue)[1:] for before, cue in pairs)
    for before, cue in pairs:
        if lines := _lines(cue)[rolls and repeats(before, cue) :]:
            yield replace(cue, words="\n".join(lines))


def _lines(cue: Cue) -> list[str]:
    lines = unicodedata.normalize("NFC", cue.words or "").split("\n")
    return [" ".join(line.split()) for line in lines if line.strip()]
