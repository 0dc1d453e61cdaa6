"""What other settings would have kept, from the signals that the decisions logged."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Any

from flashbulb.config import Rules
from flashbulb.records import Decision, Kind
from flashbulb.selection.base import Signals
from flashbulb.selection.choice import built_in_policy
from flashbulb.times import seconds_between

_SAME_VIEW = 0.03  # of novelty: what noise and small movements make


@dataclass(frozen=True)
class Outcome:
    kept: bool
    chosen: bool
    """Whether the policy takes it. Words may be kept without that, and then get no picture."""
    score: float
    threshold: float | None


def settings_of(policy: str | None, kind: Kind) -> tuple[str, ...]:
    """The rules that decide what a built-in policy keeps, of those that can be replayed."""
    if policy == "adaptive":
        return ("frames_per_hour", "novelty_threshold") if kind == "frame" else ("keep_fraction",)
    if policy == "vision":
        return ("memorability_threshold",) if kind == "frame" else ()
    named = {"pad_arousal": "arousal_threshold", "intensity": "intensity_threshold"}
    return (named[policy],) if policy in named and kind == "affect" else ()


def kind_of(decision: Decision) -> Kind | None:
    """None for what no policy is asked about, such as the agent's words."""
    return None if decision.said_by == "agent" else decision.kind


def as_it_was(decision: Decision) -> Outcome:
    chosen = decision.kept and not decision.passed_over
    return Outcome(decision.kept, chosen, decision.memorability, decision.threshold)


def replay(
    decisions: Sequence[Decision], rules: Rules, policies: Mapping[Kind, str | None]
) -> list[Outcome]:
    """What a guard decided stays as it was."""
    judges = {
        k: built_in_policy(rules, name) for k, name in policies.items() if settings_of(name, k)
    }
    habits: dict[str, Mapping[str, Any]] = {}
    outcomes, view = [], _View()
    last: datetime | None = None
    for decision in decisions:
        outcome, kind = as_it_was(decision), kind_of(decision)
        if kind and kind in judges and (decision.by_policy or decision.passed_over):
            policy = judges[kind]
            signals = Signals(
                decision.label or "neutral",
                decision.intensity or 0.0,
                expression=decision.expression,
                novelty=view.novelty(decision),
                disclosure=decision.disclosure,
                kind=kind,
                at=decision.at,
                habits=habits.get(policy.name, {}),
            )
            timed = kind == "frame" or (rules.trigger == "interval" and policy.name != "adaptive")
            if timed and last and 0 <= seconds_between(last, decision.at) < rules.cooldown:
                outcome = Outcome(False, False, decision.memorability, None)
            else:
                verdict = policy.judge(signals)
                habits[policy.name] = verdict.habits or signals.habits
                kept = verdict.keep or _is_kept_as_words(decision, rules)
                outcome = Outcome(kept, verdict.keep, verdict.memorability, verdict.threshold)
            view.note(decision, outcome.chosen)
        outcomes.append(outcome)
        last = decision.at if outcome.chosen and decision.said_by != "agent" else last
    return outcomes


def _is_kept_as_words(decision: Decision, rules: Rules) -> bool:
    essential = decision.scene and decision.scene.metadata.get("essential")
    talk = rules.keep_talk and decision.said_by == "person" and decision.kept
    return bool(decision.passed_over or talk or (essential and decision.policy == "adaptive"))


class _View:
    """A frame's novelty was measured against what was stored then, which a replay changes."""

    def __init__(self) -> None:
        self._logged = self._replayed = self._now = 0.0

    def novelty(self, decision: Decision) -> float | None:
        if decision.novelty is None:
            return None
        same = abs(decision.novelty - self._logged) < _SAME_VIEW
        self._now = self._replayed if same and self._differs else decision.novelty
        return self._now

    def note(self, decision: Decision, chosen: bool) -> None:
        if decision.novelty is not None:
            self._logged = 0.0 if decision.kept else decision.novelty
            self._replayed = 0.0 if chosen else self._now

    @property
    def _differs(self) -> bool:
        return self._logged != self._replayed
