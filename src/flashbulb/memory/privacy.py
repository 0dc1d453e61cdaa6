"""The calls of `SelectiveMemory` for consent, erasure, correction, retention and export."""

import logging
import os
from collections.abc import Iterable
from datetime import datetime
from pathlib import Path
from typing import IO

from flashbulb.capture.moment import Moment
from flashbulb.capture.snapshots import snapshot
from flashbulb.errors import ConfigError, InputError
from flashbulb.ids import person_id, scene_ids
from flashbulb.memory.components import Components
from flashbulb.pictures import ImageLike, read_picture
from flashbulb.privacy.archive import Importer
from flashbulb.privacy.permissions import MEMORY_OFF
from flashbulb.records import Consent, Dropped, Pixels, Receipt, Scene, Screening, Terms, Transfer
from flashbulb.store.lookup import pinned
from flashbulb.text import counted, tidy
from flashbulb.times import span, to_utc

log = logging.getLogger(__name__)


class PrivacyCalls:
    _parts: Components

    def forget_person(self, person: str, *, dry_run: bool = False) -> Receipt:
        """Erase their whole folder. They stay out until they are enrolled or given consent again.

        With `dry_run`, the receipt says what would go, and nothing does.
        """
        return self._parts.erased(self._parts.eraser.person(person_id(person), dry_run=dry_run))

    def forget_scenes(
        self,
        person: str,
        ids: str | Iterable[str] | None = None,
        *,
        since: datetime | None = None,
        until: datetime | None = None,
        dry_run: bool = False,
    ) -> Receipt:
        """Erase the scenes with these ids, or those of a time range with both ends included.

        What the logs say of those moments goes too, and so does whatever a soul holds that came
        from them or quotes them. Giving neither ids nor a time is an error, and an empty list
        erases nothing.
        """
        parts, period = self._parts, span(since, until, self._parts.zone)
        named = None if ids is None else scene_ids(ids)
        parts.log_visits()
        return self._parts.erased(
            parts.eraser.scenes(person_id(person), named, period, dry_run=dry_run)
        )

    def correct(self, person: str, scene_id: str, utterance: str) -> Scene:
        """Replace a scene's misheard words, and erase the old ones. Its id, time and picture stay.

        As with `keep`, it needs their consent, and the words are stored as they are given.
        """
        parts, person = self._parts, person_id(person)
        if not (words := tidy(utterance, "utterance")):
            raise InputError("The utterance is empty. Pass what was said, or use forget_scenes.")
        if not parts.config.selective_memory.enabled:
            raise ConfigError(f"Nothing was corrected: {MEMORY_OFF}. Turn it on to store words.")
        parts.check_open()
        parts.deliver()  # it may be in the spool
        parts.log_visits()
        scene = parts.corrector.correct(person, scene_id, words)
        parts.pipeline.review(person)
        return scene

    def terms(self, person: str) -> Terms:
        """Their `consent` and their `condition`, and whether they are `erased`."""
        return self._parts.permissions.terms(person_id(person))

    def why_not_stored(self, person: str) -> str | None:
        """In plain words, why nothing may be stored for them now. None if it may."""
        on = self._parts.config.selective_memory.enabled
        return self._parts.permissions.bar(person_id(person)) or (None if on else MEMORY_OFF)

    def why_not_recalled(self, person: str) -> str | None:
        """In plain words, why nothing is recalled for them. None if it is."""
        on = self._parts.config.selective_memory.enabled
        return self._parts.permissions.recall_bar(person_id(person)) if on else MEMORY_OFF

    def screen(
        self,
        words: str,
        *,
        person: str | None = None,
        speaker: str | None = None,
        at: datetime | None = None,
    ) -> Screening:
        """For a log of your own: the words as they may be written down. It changes nothing."""
        when, said = to_utc(at, self._parts.zone), tidy(words, "utterance") or ""
        return self._parts.discretion.screen(
            Moment(_whom(person), when, words=said, speaker=speaker)
        )

    def snapshot(self, image: ImageLike, *, person: str | None = None, bgr: bool = False) -> Pixels:
        """A view with `person` in it, masked so that it may be written outside the store."""
        pixels = read_picture(image, self._parts.config.limits.image_side, bgr=bgr)
        return snapshot(pixels, _whom(person), self._parts.permissions, self._parts.masking)

    def set_consent(self, person: str, consent: Consent) -> Terms:
        """`paused` stops storing. `withdrawn` stops recall and recognition too. Neither erases.

        Only `granted` can name someone who is new to the store, or who was erased.
        """
        parts = self._parts
        parts.check_open()
        parts.log_visits()
        terms = parts.permissions.set_consent(person_id(person), consent, to_utc(None, parts.zone))
        parts.pipeline.review(person_id(person))
        return terms

    def set_condition(self, person: str, condition: str | None) -> Terms:
        """For a study: a policy's name, `off` for no memory, or None for the settings' policy."""
        parts = self._parts
        parts.check_open()
        parts.log_visits()
        terms = parts.permissions.set_condition(
            person_id(person), condition, to_utc(None, parts.zone)
        )
        parts.pipeline.review(person_id(person))
        return terms

    @property
    def paused(self) -> bool:
        return self._parts.permissions.paused

    def pause(self) -> None:
        """Stop every process on this store from storing or enrolling anyone, until `resume`."""
        self._parts.log_visits()
        self._parts.permissions.set_paused(True)
        self._parts.pipeline.review()

    def resume(self) -> None:
        self._parts.permissions.set_paused(False)

    def pin(self, person: str, scene_id: str, *, pinned: bool = True) -> None:
        """Retention never drops a pinned scene. Erasure does."""
        self._parts.retention.pin(person_id(person), scene_id, pinned)

    def pinned(self, person: str) -> set[str]:
        """The ids of their pinned scenes."""
        return pinned(self._parts.store, person_id(person))

    def prune(
        self, person: str | None = None, *, now: datetime | None = None, dry_run: bool = False
    ) -> list[Dropped]:
        """Apply the `retention` settings to one person or to all. A run that stores does so too."""
        parts = self._parts
        return parts.retention.apply(_whom(person), to_utc(now, parts.zone), dry_run=dry_run)

    def export_archive(
        self,
        path: str | os.PathLike[str] | IO[bytes],
        person: str | None = None,
        *,
        tables_only: bool = False,
        overwrite: bool = False,
    ) -> Transfer:
        """Write one person or all as a zip file, with a page to browse and tables for analysis.

        With `tables_only` it holds no display name, no picture, and nobody without consent.
        """
        self._parts.log_visits()
        exporter = self._parts.exporter(tables_only=tables_only)
        if not isinstance(path, str | os.PathLike):
            return exporter.pour(path, _whom(person))
        return exporter.write(Path(path).expanduser(), _whom(person), overwrite=overwrite)

    def import_archive(self, path: str | os.PathLike[str]) -> Transfer:
        """Add what an export holds and this store lacks. Nothing here is replaced."""
        parts = self._parts
        parts.check_open()
        done = Importer(parts.config, parts.store, parts.permissions).read(Path(path).expanduser())
        if done.scenes and (due := self.prune(dry_run=True)):
            log.warning(
                "Retention will drop %s at the next run that stores. See `flashbulb prune "
                "--dry-run`, and pin them or raise the limits.",
                counted(len(due), "scene"),
            )
        return done


def _whom(person: str | None) -> str | None:
    return None if person is None else person_id(person)
