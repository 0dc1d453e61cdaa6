"""Every participant's trial, taken from an earlier run where nothing has changed."""

import hashlib
import logging
import os
from collections.abc import Mapping, Sequence
from contextlib import suppress
from importlib.metadata import version
from pathlib import Path

from pydantic import TypeAdapter, ValidationError

from flashbulb.config import Config
from flashbulb.errors import InputError
from flashbulb.ids import check_spellings
from flashbulb.memory import SelectiveMemory
from flashbulb.study.manifest import Manifest
from flashbulb.study.material import Material, read_material
from flashbulb.study.report import report
from flashbulb.study.results import COLUMNS, Results
from flashbulb.study.sharing import Shared
from flashbulb.study.trial import Progress, Trial, run_trial

log = logging.getLogger(__name__)

REPORT = "report.html"
_DONE = "participants"
_TRIAL = TypeAdapter(Trial)


def compare(manifest: Manifest, config: Config, out: Path, progress: Progress) -> Results:
    """Every file is checked before the first is played."""
    materials = {
        person: read_material(
            [e for e in manifest.entries if e.participant == person], manifest.folder, config
        )
        for person in _consenting(manifest, config)
    }
    _check_pictures(materials, manifest, config)
    files = {
        p: out / _DONE / f"{_fingerprint(p, own, manifest, config)}.json"
        for p, own in materials.items()
    }
    shared, trials = Shared(config), []
    try:
        # They may be of someone who has since withdrawn, so they go even if this run stops.
        if stale := {*(out / _DONE).glob("?" * 32 + ".json")} - {*files.values()}:
            for file in (out / REPORT, *(out / f"{name}.csv" for name in COLUMNS), *stale):
                file.unlink(missing_ok=True)
        if not files:
            raise InputError("Nobody in the manifest has consented. See `flashbulb consent`.")
        (out / _DONE).mkdir(mode=0o700, parents=True, exist_ok=True)
        for number, (person, file) in enumerate(files.items(), 1):
            if trial := _earlier(file):
                log.info("%s is taken from the earlier run.", person)
            else:
                log.info("%s, %d of %d.", person, number, len(files))
                trial = run_trial(person, materials[person], manifest, config, shared, progress)
                _write(file, _TRIAL.dump_json(trial))
            trials.append(trial)
        results = Results(trials)
        for name, table in results.tables().items():
            _write(out / f"{name}.csv", table)
        _write(out / REPORT, report(results).encode(errors="replace"))
    except OSError as error:
        raise InputError(
            f"Cannot write {error.filename or out}: {error.strerror}. Name another --out."
        ) from error
    return results


def _consenting(manifest: Manifest, config: Config) -> list[str]:
    """The lab's own store is only read, for that."""
    people = list(dict.fromkeys(entry.participant for entry in manifest.entries))
    with SelectiveMemory(config=config) as memory:
        check_spellings(people, memory.people())
        for person in list(people):
            terms = memory.terms(person)
            lacking = memory.config.privacy.opt_in and terms.consent is None
            if terms.erased or terms.withdrawn or lacking:
                why = "has given no consent" if lacking else "has withdrawn, or was erased"
                log.warning("%s %s, and is left out.", person, why)
                people.remove(person)
    return people


def _check_pictures(
    materials: Mapping[str, Sequence[Material]], manifest: Manifest, config: Config
) -> None:
    """A policy that could keep nothing would lose the comparison for no fault of its own."""
    blind = [one.name for own in materials.values() for one in own if not one.session.recording]
    for arm in manifest.arms:
        if blind and not arm.settings(config).selective_memory.words_alone:
            raise InputError(
                f"{arm.name} keeps nothing without a picture, and the session {blind[0]} has no "
                "recording. Add one, or take out that session or that policy."
            )


def _fingerprint(
    person: str, materials: Sequence[Material], manifest: Manifest, config: Config
) -> str:
    given = [path for one in materials for path in one.files]
    files = [
        file for path in given for file in (sorted(path.iterdir()) if path.is_dir() else [path])
    ]
    parts = (
        version("flashbulb"),
        [entry for entry in manifest.entries if entry.participant == person],
        [(arm.name, arm.settings(config).deciding()) for arm in manifest.arms],
        (manifest.storage, config.camera.rotate, config.limits.image_side, str(config.zone)),
        config.models.captioner,
        [(status.st_size, status.st_mtime_ns) for status in map(os.stat, files)],
    )
    return hashlib.sha256(ascii(parts).encode()).hexdigest()[:32]


def _earlier(file: Path) -> Trial | None:
    with suppress(FileNotFoundError, ValidationError):
        return _TRIAL.validate_json(file.read_bytes())
    return None


def _write(file: Path, data: bytes) -> None:
    """For its owner alone, since it holds what people said."""
    with open(file, "wb", opener=lambda name, flags: os.open(name, flags, 0o600)) as opened:
        opened.write(data)
