"""Who may be stored, enrolled and recalled. Every writer asks here, under the person's lock."""

from datetime import datetime

from flashbulb.config import Config
from flashbulb.errors import ConsentError, InputError
from flashbulb.privacy.space import Space
from flashbulb.privacy.terms import OFF, TermsRecord, read_terms
from flashbulb.records import Terms
from flashbulb.store.base import Store
from flashbulb.store.tombstones import erased_error

MEMORY_OFF = "visual memory is off (NADINE_ENABLE_VISUAL_MEMORY, or selective_memory.enabled)"
MEMORY_OFF_FOR_THEM = "their condition in the study is memory off"


class Permissions(TermsRecord):
    """Everyone's terms, and what follows from them."""

    def __init__(self, config: Config, store: Store) -> None:
        super().__init__(store)
        self._opt_in = config.privacy.opt_in
        self.space = Space(config, store)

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
