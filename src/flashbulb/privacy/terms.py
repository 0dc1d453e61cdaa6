"""The record of the pause, and of each person's terms: consent, study condition, erasure."""

import json
import logging
import math
import secrets
import time
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import replace
from datetime import datetime
from typing import Any, get_args

from flashbulb.config import POLICIES
from flashbulb.errors import InputError, StoreAwayError, StoreError
from flashbulb.privacy.erased import EVER, Erased
from flashbulb.privacy.extent import AROUND, Span, Spans
from flashbulb.privacy.former_ids import note_merge
from flashbulb.privacy.gaps import Gaps
from flashbulb.records import Consent, Terms
from flashbulb.store.base import CONSENT_LOG, PAUSED, REFUSALS, TERMS, Store
from flashbulb.store.codecs import as_record
from flashbulb.store.lookup import require

log = logging.getLogger(__name__)

OFF = "off"
"""The condition of a study in which nothing is stored or recalled."""
CONDITIONS = (*POLICIES, OFF)


class TermsRecord:
    """It holds nothing back between calls, so that other processes' changes count at once."""

    def __init__(self, store: Store) -> None:
        self._store = store
        self.gaps = Gaps(store)

    @property
    def paused(self) -> bool:
        return self._store.blob(None, PAUSED) is not None

    def set_paused(self, paused: bool) -> None:
        if paused != self.paused:
            self.gaps.pause(None, paused)
        if paused:
            self._store.put_blob(None, PAUSED, b"")
        else:
            self._store.remove_blob(None, PAUSED)

    def terms(self, person: str) -> Terms:
        if self._store.erased(person):
            return Terms(erased=True)
        return read_terms(self.record_of(person))

    def record_of(self, person: str) -> bytes | None:
        """Their terms as they are written, with any refusal that a full disk left beside them."""
        data = self._store.blob(person, TERMS)
        if flags := [] if self._store.home else self._store.blobs(person, REFUSALS):
            withdrawn = f"{REFUSALS}/withdrawn" in flags
            return _written(
                replace(read_terms(data), consent="withdrawn" if withdrawn else "paused")
            )
        return data

    def ever_withdrew(self, person: str) -> bool:
        with suppress(StoreAwayError):
            return any(
                e.get("consent") == "withdrawn" for e in self._store.log(person, CONSENT_LOG)
            )
        return True

    def erased_since(self, person: str, mark: str) -> Spans:
        with suppress(StoreAwayError):
            return Erased.of(self._store, person).since(mark)
        return Erased().since(mark)

    def set_consent(self, person: str, consent: str, at: datetime) -> Terms:
        if consent not in get_args(Consent):
            raise InputError(f"Consent cannot be {consent!r}. Use granted, paused or withdrawn.")
        if consent == "granted":
            self._tell_if_new(person)
            self.readmit(person)
        elif self._store.erased(person):
            return self.terms(person)  # they are out already, and stay unrecorded
        else:  # a slip in the id would else withdraw nobody's consent, and look as if it had
            require(self._store, person)
        with self._store.lock(person):
            if (consent == "granted") != (self.terms(person).consent in (None, "granted")):
                self.gaps.pause(person, consent != "granted")
            return self._change(person, at, consent=consent)

    def set_condition(self, person: str, condition: str | None, at: datetime) -> Terms:
        if condition not in (None, *CONDITIONS):
            raise InputError(f"There is no condition {condition!r}. Use {', '.join(CONDITIONS)}.")
        if condition is None:
            require(self._store, person)
        self._tell_if_new(person)
        return self._change(person, at, condition=condition)

    def readmit(self, person: str) -> None:
        """Lift their tombstone, if they have one."""
        if self._store.erased(person):
            with self._store.lock(person, even_if_erased=True):
                if person in self._store.unpurged():
                    self._store.purge(person)
                self._store.unbury(person)
                self._store.admit(person)
                self.note_erasure(person, [(-EVER, EVER)])
                Erased(anew=time.time()).save(self._store, person)

    def note_erasure(self, person: str, spans: Sequence[Span], gone: Iterable[Span] = ()) -> None:
        """Make every process drop what it holds of those times. Those `gone` stay erased."""
        with self._store.lock(person):
            self.gaps.erased(person, [(start - AROUND, end + AROUND) for start, end in spans])
            erased = Erased.of(self._store, person)
            erased.add(gone)
            erased.recent.append((self.terms(person).mark, list(spans)))
            erased.save(self._store, person)
            if not (terms := self.terms(person)).damaged:
                self._store.put_blob(
                    person, TERMS, _written(replace(terms, mark=secrets.token_hex(8)))
                )

    def join(self, person: str, into: str) -> None:
        """Before a merge: what is recorded under one id alone holds for both."""
        if len({self.terms(one).condition for one in (person, into)} - {None}) > 1:
            raise InputError(f"{person!r} and {into!r} differ in condition. Give both the same.")
        self.adopt(into, self.record_of(person), newer=False)
        if gone := Erased.of(self._store, person).gone.all:
            with self._store.lock(into):
                (erased := Erased.of(self._store, into)).add(gone)
                erased.save(self._store, into)
        note_merge(self._store, person, into)
        self.gaps.merged(person, into)

    def adopt(self, person: str, other: bytes | None, *, newer: bool) -> None:
        """Another record of their terms fills the gaps of ours. A `newer` refusal prevails."""
        with self._store.lock(person):
            here, there = self.terms(person), read_terms(other)
            refuses = newer and there.consent in ("paused", "withdrawn")
            consent = there.consent if refuses or not here.consent else here.consent
            joined = replace(here, consent=consent, condition=here.condition or there.condition)
            if other and self._store.blob(person, TERMS) is None:
                self._store.put_blob(person, TERMS, other)
            elif joined != here:
                self._store.put_blob(person, TERMS, _written(joined))

    def _tell_if_new(self, person: str) -> None:
        """It may be a slip in the id."""
        if not self._store.has(person) and not self._store.erased(person):
            log.info("%r is new to this store.", person)

    def _change(self, person: str, at: datetime, **change: Any) -> Terms:
        with self._store.lock(person):
            self._store.admit(person)
            flags = self._store.blobs(person, REFUSALS)
            try:
                self._store.put_blob(person, TERMS, _written(replace(self.terms(person), **change)))
            except StoreError:
                if self._store.home or change.get("consent") not in ("paused", "withdrawn"):
                    raise
                flag = f"{REFUSALS}/{change['consent']}"
                self._store.put_blob(person, flag, b"")  # an empty file needs no room
                flags = [other for other in flags if other != flag]
            for flag in flags:
                self._store.remove_blob(person, flag)
            try:
                self._store.append(person, CONSENT_LOG, {"at": at.isoformat(), **change}, math.inf)
            except StoreError as error:
                log.warning("The change holds, but is missing from their history. %s", error)
            return self.terms(person)


def read_terms(data: bytes | None) -> Terms:
    if data is None:
        return Terms()
    record = as_record(data)
    if record is None or record.get("consent", "") not in (None, *get_args(Consent)):
        return Terms("withdrawn", damaged=True)  # it may have said no
    condition = record.get("condition")
    return Terms(
        record.get("consent"),
        condition if condition in (None, *CONDITIONS) else OFF,
        mark=str(record.get("mark", "")),
    )


def _written(terms: Terms) -> bytes:
    record = {"consent": terms.consent, "condition": terms.condition, "mark": terms.mark}
    return json.dumps(record).encode()
