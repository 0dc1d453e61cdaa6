"""What another threshold would have kept, from the signals that the decisions logged."""

from collections.abc import Mapping, Sequence
from datetime import datetime
from typing import Any

from flashbulb.config import Rules
from flashbulb.records import Decision
from flashbulb.selection.base import Signals
from flashbulb.selection.choice import built_in_policy
from flashbulb.times import seconds_between

_SETTINGS = {
    "pad_arousal": "arousal_threshold",
    "intensity": "intensity_threshold",
    "vision": "memorability_threshold",
    "adaptive": "keep_fraction",
}


def setting_for(policy: str | None, threshold: float) -> dict[str, float]:
    """The rule that gives a built-in policy this threshold. That of `adaptive` is a rank."""
    value = round(1 - threshold, 6) if policy == "adaptive" else threshold
    return {_SETTINGS[policy]: value} if policy in _SETTINGS else {}


def present_threshold(decisions: Sequence[Decision], rules: Rules) -> tuple[str | None, float]:
    """The policy that was last asked, about a turn if about any, and its threshold."""
    scored = [decision for decision in decisions if decision.threshold is not None]
    last = next((d for d in reversed(scored) if d.kind != "frame"), scored[-1] if scored else None)
    if last is None:
        return None, 0.0
    moving = last.policy == "adaptive"
    return last.policy, round(1 - rules.keep_fraction, 6) if moving else last.threshold or 0.0


def replay(
    decisions: Sequence[Decision], rules: Rules, name: str | None, threshold: float
) -> list[bool]:
    """Whether each would have been kept. What a guard or another policy decided stays as it was."""
    if not (setting := setting_for(name, threshold)):
        return [decision.kept for decision in decisions]
    policy = built_in_policy(rules.model_copy(update=setting), name)
    habits: Mapping[str, Any] = {}
    outcomes: list[bool] = []
    last: datetime | None = None
    for decision in decisions:
        kept, fixed = decision.kept, name == "adaptive" and decision.kind == "frame"
        if (decision.by_policy or decision.passed_over) and decision.policy == name and not fixed:
            verdict = policy.judge(
                Signals(
                    decision.label or "neutral",
                    decision.intensity or 0.0,
                    expression=decision.expression,
                    novelty=decision.novelty,
                    disclosure=decision.disclosure,
                    kind=decision.kind or "affect",
                    at=decision.at,
                    habits=habits,
                )
            )
            habits = verdict.habits or habits
            timed = decision.kind == "frame" or (rules.trigger == "interval" and not habits)
            cooling = timed and last and 0 <= seconds_between(last, decision.at) < rules.cooldown
            kept = decision.passed_over or (verdict.keep and not cooling)
        outcomes.append(kept)
        last = decision.at if kept else last
    return outcomes
