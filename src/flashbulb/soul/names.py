"""Names as chat APIs accept them."""

import hashlib
import re
import unicodedata

_LONGEST = 62


def safe_name(name: str | None) -> str:
    """1 to 62 of `A-Z a-z 0-9 _ -`, or an empty string for no name.

    Accents go and spaces become underscores. A name that loses letters, or is cut, ends in a
    short hash of itself, so that two such names stay distinct.
    """
    whole = unicodedata.normalize("NFKD", (name or "").strip())
    if re.fullmatch(rf"[\w-]{{0,{_LONGEST}}}", whole, re.ASCII):
        return whole
    bare = "".join(c for c in whole if not unicodedata.combining(c))
    safe = re.sub(r"[^\w-]+", "_", bare, flags=re.ASCII).strip("_")
    if safe and len(safe) <= _LONGEST and all(c.isascii() or not c.isalnum() for c in bare):
        return safe
    digest = hashlib.sha256(whole.encode(errors="replace")).hexdigest()[:8]
    return f"{safe[: _LONGEST - 9]}_{digest}".lstrip("_")
