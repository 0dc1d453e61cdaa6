"""Asking a policy, with what it has learnt of the person, so that each moment counts once."""

import json
import logging
import threading
from contextlib import suppress
from dataclasses import replace
from datetime import datetime

from flashbulb.errors import ConfigError, StoreAwayError, StoreError
from flashbulb.records import Decision
from flashbulb.selection.base import Policy, Signals, Verdict
from flashbulb.store.base import Record
from flashbulb.store.codecs import as_record
from flashbulb.store.decisions import DecisionLog
from flashbulb.store.failover import Failover

log = logging.getLogger(__name__)

_NAME = "habits.json"
_RECENT = 1024  # moments; one that waits for a frame is asked about again

_Moment = tuple[object, ...]


class PolicyState:
    def __init__(self, store: Failover, decisions: DecisionLog) -> None:
        self._store = store
        self._decisions = decisions
        self._recent: dict[_Moment, Verdict] = {}
        self._lock = threading.Lock()
        self._logged: dict[str, dict[_Moment, Verdict]] = {}

    def ask(self, policy: Policy, person: str | None, signals: Signals, *, counts: bool) -> Verdict:
        """A moment that does not count is scored, and teaches the policy nothing."""
        if person is None:
            return _asked(policy, signals)
        with self._lock:
            return self._ask(policy, person, signals, counts)

    def clear(self) -> None:
        """After an erasure, or at the end of a recording, the log is read anew."""
        self._logged = {}

    def _ask(self, policy: Policy, person: str, signals: Signals, counts: bool) -> Verdict:
        moment = _moment(person, policy.name, signals)
        if verdict := self._recent.get(moment):
            return verdict
        held = as_record(self._store.blob(person, _NAME)) or {}
        own = held.get(policy.name, {})
        try:
            # A recording that is played again gets the answers that it got, and so adds nothing.
            if (
                own
                and signals.at.timestamp() <= own["until"]
                and (old := self._past(person, moment))
            ):
                return old
            verdict = _asked(policy, replace(signals, habits=own.get("habits", {})))
        except (AttributeError, KeyError, TypeError, ZeroDivisionError):
            if not own:
                raise
            log.warning("What %s had learnt of %s is damaged. It starts anew.", policy.name, person)
            own, verdict = {}, _asked(policy, signals)
        if counts and verdict.habits is not None:
            self._recent[moment] = replace(verdict, habits=None)
            if len(self._recent) > _RECENT:
                del self._recent[next(iter(self._recent))]
            if verdict.habits != own.get("habits") or verdict.keep:
                until = max(signals.at.timestamp(), own.get("until", 0))
                self._save(person, held | {policy.name: {"until": until, "habits": verdict.habits}})
        return verdict

    def _past(self, person: str, moment: _Moment) -> Verdict | None:
        logged = self._logged.get(person)
        with suppress(StoreAwayError):
            if logged is None:
                logged = {
                    _moment(person, d.policy, d): Verdict(
                        d.kept and not d.passed_over,
                        d.memorability,
                        d.reason,
                        d.threshold,
                        _facts(d),
                    )
                    for d in reversed(self._decisions.read(person))
                    if (d.by_policy or d.passed_over)
                    and not d.pending
                    and d.settings_hash == self._decisions.settings_hash
                }
                self._logged = {person: logged}
        return (logged or {}).get(moment)

    def _save(self, person: str, record: Record) -> None:
        try:
            self._store.put_blob(person, _NAME, json.dumps(record).encode())
        except StoreError as error:  # the decision itself stands
            log.warning("What the policy has learnt was not saved. %s", error)


def _asked(policy: Policy, signals: Signals) -> Verdict:
    verdict: object = policy.judge(signals)
    if not isinstance(verdict, Verdict):
        raise ConfigError(
            f"The policy {policy.name!r} returned {type(verdict).__name__}. "
            "Its judge method must return a flashbulb.Verdict."
        )
    return verdict


def _moment(person: str, policy: str | None, of: Signals | Decision) -> _Moment:
    at: datetime = of.at
    turn = () if of.kind == "frame" else (of.label, of.intensity, of.disclosure)
    return person, policy, of.kind, at, *turn


def _facts(decision: Decision) -> Record:
    """A frame's label is part of its scene's id."""
    return {"emotion_label": decision.label, "intensity": decision.intensity}
