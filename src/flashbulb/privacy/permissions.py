"""Who may be stored, enrolled and recalled. Every writer asks here, under the person's lock."""

import logging
import math
import secrets
import time
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import replace
from datetime import datetime
from typing import Any, get_args

from flashbulb.config import Config
from flashbulb.errors import ConsentError, InputError, StoreAwayError, StoreError
from flashbulb.privacy.erased import EVER, Erased
from flashbulb.privacy.extent import AROUND, Span, Spans
from flashbulb.privacy.former_ids import note_merge
from flashbulb.privacy.gaps import Gaps
from flashbulb.privacy.space import Space
from flashbulb.privacy.terms import CONDITIONS, OFF, read_terms, terms_bytes
from flashbulb.records import Consent, Terms
from flashbulb.store.base import CONSENT_LOG, PAUSED, REFUSALS, TERMS, Store
from flashbulb.store.lookup import require
from flashbulb.store.tombstones import erased_error

log = logging.getLogger(__name__)

MEMORY_OFF = "visual memory is off (NADINE_ENABLE_VISUAL_MEMORY, or selective_memory.enabled)"
MEMORY_OFF_FOR_THEM = "their condition in the study is memory off"


class Permissions:
    """It holds nothing back between calls, so that other processes' changes count at once."""

    def __init__(self, config: Config, store: Store) -> None:
        self._store, self.gaps = store, Gaps(store)
        self._opt_in = config.privacy.opt_in
        self.space = Space(config, store)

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
            return terms_bytes(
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
                    person, TERMS, terms_bytes(replace(terms, mark=secrets.token_hex(8)))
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
                self._store.put_blob(person, TERMS, terms_bytes(joined))

    def _tell_if_new(self, person: str) -> None:
        """It may be a slip in the id."""
        if not self._store.has(person) and not self._store.erased(person):
            log.info("%r is new to this store.", person)

    def _change(self, person: str, at: datetime, **change: Any) -> Terms:
        with self._store.lock(person):
            self._store.admit(person)
            flags = self._store.blobs(person, REFUSALS)
            try:
                self._store.put_blob(
                    person, TERMS, terms_bytes(replace(self.terms(person), **change))
                )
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

    def bar(self, person: str, terms: Terms | None = None) -> str | None:
        """Why nothing may be stored for them now, if so."""
        terms = terms or self.terms(person)
        if terms.erased:
            return "this person was erased, and stays out until enrolled or given consent again"
        if terms.condition == OFF:
            return MEMORY_OFF_FOR_THEM
        return self.refusal(terms)

    def check(self, person: str) -> Terms:
        terms = self.terms(person)
        if terms.erased:
            raise erased_error(person)
        self._refuse(person, self.bar(person, terms))
        return terms

    def check_enrolment(self, person: str) -> None:
        """Enrolling brings an erased person back, and one whose memory is off must be known."""
        self._refuse(person, self.refusal(self.terms(person)))

    def admit_enrolment(self, person: str) -> None:
        """The caller holds their lock."""
        self.check_enrolment(person)
        self.space.check()
        self.readmit(person)
        self._store.admit(person)

    def check_transfer(self, person: str, to: str, *, whole: bool = False) -> None:
        """Filing under another id must not get round what either of the two has said."""
        mine, theirs = self.terms(person), self.terms(to)
        if self.lacks_consent(theirs):
            raise ConsentError(f"{to!r} has not granted consent. Record it first, if they do.")
        if whole and mine.consent in ("paused", "withdrawn") and theirs.consent != mine.consent:
            raise ConsentError(
                f"The consent of {person!r} is {mine.consent}. Give both ids the same first."
            )
        # Two ids of one person under the same terms may be joined.
        alike = whole and self.bar(person, mine) == self.bar(to, theirs) and not self.paused
        if not alike:
            self._refuse(to, self.bar(to, theirs))
        if not whole and (bar := self.recall_bar(person)):
            raise ConsentError(f"No scene of {person!r} is moved: {bar}. It can still be erased.")

    def check_import(self, person: str, archived: bytes | None) -> None:
        here, there = self.terms(person), read_terms(archived)
        if here.withdrawn and not there.withdrawn:
            raise InputError("they have withdrawn their consent in this store")
        if self._opt_in and not (here.consent or there.consent):
            raise InputError("they have not given consent, and privacy.opt_in is set")

    def waits(self, person: str) -> bool:
        """Whether what is spooled of them is neither to be delivered nor to be dropped yet."""
        return self._waits(self.terms(person))

    def allowed_then(
        self,
        person: str,
        moment: datetime | None,
        until: datetime | None,
        spooled_at: float,
        *,
        is_scene: bool,
    ) -> bool:
        """For what a robot held back, not knowing of a pause or an erasure."""
        terms = self.terms(person)
        barred = self.bar(person, terms) if is_scene else not self.logs(terms)
        barred = barred and not self._waits(terms)
        return not (barred or self.gaps.hold(person, moment, until, spooled_at))

    def hides(self, person: str) -> bool:
        """Whether they are treated as a stranger."""
        return _is_out(self.terms(person))

    def recall_bar(self, person: str) -> str | None:
        """Why nothing is recalled for them, if so."""
        terms = self.terms(person)
        if _is_out(terms):
            return "they were erased" if terms.erased else "their consent is withdrawn"
        return MEMORY_OFF_FOR_THEM if terms.condition == OFF else None

    def lacks_consent(self, terms: Terms) -> bool:
        """Whether they have withdrawn it, or never gave it where that is needed."""
        return terms.withdrawn or (terms.consent is None and bool(self._opt_in))

    def logs(self, terms: Terms) -> bool:
        """Those with memory off are logged too: they are half of a study's comparison."""
        return not terms.erased and self.refusal(terms) is None

    def refusal(self, terms: Terms) -> str | None:
        """As `bar`, by the pause and their consent alone."""
        if self.paused:
            return "the whole store is paused"
        if terms.damaged:
            return "the record of their consent is damaged, and must be set again"
        if terms.consent in ("paused", "withdrawn"):
            return f"their consent is {terms.consent}"
        if terms.consent is None and self._opt_in:
            return "they have not given consent, and privacy.opt_in is set"
        return None

    def _waits(self, terms: Terms) -> bool:
        return not _is_out(terms) and (self.paused or terms.consent == "paused")

    def _refuse(self, person: str, reason: str | None) -> None:
        if reason:
            fix = "flashbulb resume" if self.paused else "flashbulb consent --help"
            raise ConsentError(f"Nothing is stored for {person!r}: {reason}. See `{fix}`.")


def _is_out(terms: Terms) -> bool:
    return terms.erased or terms.withdrawn
