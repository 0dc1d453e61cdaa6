"""The `adaptive` policy: any signal can keep a moment, judged by what is usual for that person."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from flashbulb.config import Rules
from flashbulb.records import EXPRESSIONS
from flashbulb.selection.base import EVERY_KIND, Signals, Verdict, against
from flashbulb.selection.vision import boosted, salience

HOUR = 3600.0

_WINDOW = 200  # turns among which a new one is ranked
# The scores that are expected of a stranger. Together they weigh as much as four real turns.
_EXPECTED = {
    "words": (0.02, 0.03, 0.05, 0.08, 0.12, 0.17, 0.25, 0.35, 0.5, 0.7),
    "affect": (0.05, 0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9),
}
_GUESS = 0.4
_OWED_AT_FIRST, _MOST_OWED = 2.0, 8.0  # scenes by which the budget may be missed
_PULL = 0.08  # on the threshold, besides a steep rise near that limit
_RATE = 0.1  # at which a feeling or a view becomes usual
_FADING = 0.6  # of an affect that is all that the person ever shows
_MOST_LABELS = 32
_FRAME_BAR, _DEARER = 0.5, 0.2  # the bar rises by the second as the hour's frames are used up


@dataclass(frozen=True)
class Adaptive:
    rules: Rules
    name: str = "adaptive"
    judges = EVERY_KIND
    reads = "expression", "novelty", "disclosure"

    def judge(self, signals: Signals) -> Verdict:
        return self._frame(signals) if signals.kind == "frame" else self._turn(signals)

    def _turn(self, signals: Signals) -> Verdict:
        habits, fraction = signals.habits, self.rules.keep_fraction
        labels, parts = habits.get("labels", {}), {}
        if signals.kind == "affect":
            flat = signals.label in ("neutral", "goodbye")
            weight = self.rules.label_weights[signals.label] if flat else 1.0
            unusual = 1 - _FADING * labels.get(signals.label, 0.0)
            parts[signals.label] = signals.intensity * weight * unusual
            labels = _more_usual(labels, signals.label)
        told = signals.disclosure or 0.0
        score = round(1 - (1 - told) * (1 - sum(parts.values())), 5)
        shown = [f"{name} {part:.2f}" for name, part in parts.items()]
        shown += [] if signals.disclosure is None else [f"disclosure {told:.2f}"]

        earlier, owed = habits.get("scores", []), habits.get("owed", 0.0)
        guesses = _EXPECTED[signals.kind] if len(earlier) < _WINDOW else ()
        below = _below(score, earlier) + _GUESS * _below(score, guesses)
        rank = below / (len(earlier) + _GUESS * len(guesses))
        limit = min(_MOST_OWED, _OWED_AT_FIRST + len(earlier) / 20)
        room = 1 - fraction if owed > 0 else fraction
        threshold = 1 - fraction - _PULL * owed / limit - room * (owed / limit) ** 5
        threshold = round(min(max(threshold, 0.0), 1.01), 3)
        subject = f"with {' and '.join(shown) or 'no signal'}, its rank of"
        verdict = against(threshold, rank, subject)
        keep = fraction == 1 or (verdict.keep and fraction > 0 and score > 0)
        reason = verdict.reason
        if keep != verdict.keep:
            reason = f"keep_fraction is {fraction:g}" if score else "it holds nothing new"
        change = {
            "labels": labels,
            "scores": [*earlier, score][-_WINDOW:],
            "owed": round(min(owed + fraction - keep, _MOST_OWED), 5),
        }
        facts = {"disclosure": signals.disclosure}
        return Verdict(keep, rank, reason, threshold, facts, {**habits, **change})

    def _frame(self, signals: Signals) -> Verdict:
        rules, habits = self.rules, signals.habits
        faces, usual = habits.get("expressions", {}), habits.get("novelty", 0.0)
        shares = boosted(signals.expression, rules.happy_boost_factor) if signals.expression else {}
        shown = {
            n: salience(shares.get(n, 0), rules.emotion_thresholds[n]) for n in EXPRESSIONS[1:]
        }
        label = max(shown, key=shown.__getitem__) if any(shown.values()) else "neutral"
        strength = shown.get(label, 0.0)
        expression = strength**0.5 * (1 - faces.get(label, 0.0))
        # With no scene to differ from, every view would be new.
        distance = (signals.novelty or 0.0) if signals.has_scenes else 0.0
        novelty = min(1.0, _FRAME_BAR * distance / max(rules.novelty_threshold, 1.5 * usual, 1e-6))

        recent = _in_the_hour(habits, signals)
        threshold = _FRAME_BAR + _DEARER * len(recent) / max(rules.frames_per_hour, 1)
        face = f"{label} {expression:.2f}" if shares else "no readable face"
        subject = f"with {face} and novelty {distance:.2f}, its score of"
        verdict = against(round(threshold, 3), max(expression, novelty), subject)
        keep = verdict.keep and len(recent) < rules.frames_per_hour
        capped = f"{verdict.reason}, but the hour's {rules.frames_per_hour} frames are used up"
        change = {
            "expressions": _more_usual(faces, label) if shares else faces,
            "novelty": round(usual + _RATE * (distance - usual), 5) if distance else usual,
            "frames": recent + [signals.at.timestamp()] * keep,
        }
        facts = {"emotion_label": label, "intensity": strength, "novelty_salience": novelty}
        reason = verdict.reason if keep == verdict.keep else capped
        return Verdict(
            keep, verdict.memorability, reason, verdict.threshold, facts, {**habits, **change}
        )


def _in_the_hour(habits: Mapping[str, Any], signals: Signals) -> list[float]:
    """When frames were kept. After a step back of the clock, far later ones do not count."""
    now = signals.at.timestamp()
    return [at for at in habits.get("frames", ()) if abs(now - at) < HOUR]


def _below(score: float, others: Sequence[float]) -> float:
    return sum((other < score) + (other == score) / 2 for other in others)


def _more_usual(shares: Mapping[str, float], label: str) -> dict[str, float]:
    faded = {name: share * (1 - _RATE) for name, share in shares.items()}
    faded[label] = faded.get(label, 0.0) + _RATE
    most = sorted(faded, key=faded.__getitem__, reverse=True)[:_MOST_LABELS]
    return {name: round(faded[name], 5) for name in most}
