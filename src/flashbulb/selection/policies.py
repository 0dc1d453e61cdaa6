"""The policies: each turns the signals of one moment into a verdict."""

from dataclasses import dataclass
from typing import Protocol

from flashbulb.config import Rules
from flashbulb.records import Affect

# A score equal to the threshold stores, even from a float32 intensity.
_ROUNDING = 1e-7


@dataclass(frozen=True)
class Signals:
    """What a policy may look at. `label` and `intensity` are those of the emotion source."""

    label: str
    """In lower case, without surrounding space."""
    intensity: float
    utterance: str | None = None
    has_scenes: bool = True


@dataclass(frozen=True)
class Verdict:
    keep: bool
    memorability: float
    reason: str
    """In plain words. It is logged, so it should not quote the utterance."""
    threshold: float | None = None


class Policy(Protocol):
    """It may be asked about one moment more than once, so it should keep no count of calls."""

    @property
    def name(self) -> str: ...

    def judge(self, signals: Signals) -> Verdict: ...


@dataclass(frozen=True)
class PadArousal:
    """The label's weight times the intensity. A person with no scenes is always stored."""

    rules: Rules
    name: str = "pad_arousal"

    def judge(self, signals: Signals) -> Verdict:
        weight = self.rules.label_weights.get(signals.label, self.rules.unknown_label_weight)
        sum_shown = f"{signals.label} {weight:.2f} x intensity {signals.intensity:.2f} ="
        verdict = _against(self.rules.arousal_threshold, weight * signals.intensity, sum_shown)
        if verdict.keep or signals.has_scenes:
            return verdict
        reason = "a person with no scenes yet is always stored"
        return Verdict(True, verdict.memorability, reason, verdict.threshold)


@dataclass(frozen=True)
class Intensity:
    """The intensity alone."""

    rules: Rules
    name: str = "intensity"

    def judge(self, signals: Signals) -> Verdict:
        return _against(self.rules.intensity_threshold, signals.intensity, "intensity")


def _against(threshold: float, score: float, subject: str) -> Verdict:
    keep = score >= threshold - _ROUNDING
    relation = "reaches" if keep else "is below"
    reason = f"{subject} {score:.4g} {relation} the threshold of {threshold:g}"
    return Verdict(keep, score, reason, threshold)


def built_in_policy(rules: Rules) -> Policy:
    return PadArousal(rules) if rules.policy == "pad_arousal" else Intensity(rules)


def scored_pair(affect: Affect, rules: Rules) -> tuple[str, float]:
    """The label and intensity of the emotion source, else the robot's."""
    if rules.emotion_source == "user" and affect.user_label and affect.user_intensity is not None:
        return affect.user_label.casefold(), affect.user_intensity
    return affect.label.casefold(), affect.intensity


def useless_settings(rules: Rules) -> list[str]:
    """Where the settings leave a signal with no way to keep a moment."""
    notes = []
    if rules.policy == "pad_arousal":
        # Neutral is meant never to store.
        mute = [
            label
            for label, weight in rules.label_weights.items()
            if label != "neutral" and not _against(rules.arousal_threshold, weight, "").keep
        ]
        if mute:
            notes.append(
                f"With arousal_threshold at {rules.arousal_threshold:g}, these labels can never "
                f"keep a moment, even at intensity 1: {', '.join(mute)}."
            )
    lifetime, interval = rules.affect_lifetime, rules.memorability_check_interval
    if rules.trigger == "interval" and lifetime is not None and lifetime < interval:
        notes.append(
            f"With affect_lifetime at {lifetime:g} s, an affect can expire unseen between "
            f"two checks, which are {interval:g} s apart."
        )
    return notes
