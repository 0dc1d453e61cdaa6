"""Telling words from a recogniser's remarks on the sound."""

import re

_REMARK = re.compile(r"\[[^\]]*\]?|\([^)]*\)?|\*[^*]*\*|[♪♫🎵🎶][^♪♫🎵🎶]*[♪♫🎵🎶]?|^\s*(?:-|>>)\s")


def spoken(transcript: str) -> str:
    """Without "[Music]", "(water running)" or what is sung. Empty if no word is left."""
    text = " ".join(_REMARK.sub(" ", transcript).split())
    return text if any(map(str.isalnum, text)) else ""
