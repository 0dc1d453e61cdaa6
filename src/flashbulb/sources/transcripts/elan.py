"""ELAN's annotation files, in which each tier is a speaker."""

from pathlib import Path
from typing import Any

from flashbulb.errors import InputError
from flashbulb.reading import check_file
from flashbulb.sources.cues import Cue


def read_elan(path: Path) -> list[Cue]:
    from pympi.Elan import Eaf

    check_file(path)
    try:
        file: Any = Eaf(str(path.absolute()), suppress_version_warning=True)
        videos = [one for one in file.media_descriptors if "video" in one.get("MIME_TYPE", "")]
        origin = int(videos[0].get("TIME_ORIGIN", 0)) if videos else 0
        entries = []
        for name, (timed, attached, tier, _) in file.tiers.items():
            kind = file.linguistic_types.get(tier["LINGUISTIC_TYPE_REF"], {}).get("CONSTRAINTS")
            if kind not in (None, "Symbolic_Association"):  # a part of its parent, such as a word
                continue
            spans = {key: span[:2] for key, span in timed.items()}
            if attached:  # the words may hang under a tier that only marks the times
                parent = file.tiers[tier["PARENT_REF"]][0]
                spans = {
                    key: parent[one[0]][:2] for key, one in attached.items() if one[0] in parent
                }
            for key, slots in spans.items():
                start, end = ((file.timeslots[slot] + origin) / 1000 for slot in slots)
                entries.append((start, end, attached[key][1] if attached else timed[key][2], name))
    except Exception as error:  # the library raises this very class
        raise InputError(
            f"{path} is no ELAN file, or is damaged. Open it in ELAN, and save it again."
        ) from error
    return [Cue(row, *entry) for row, entry in enumerate(sorted(entries), 1)]
