"""`pad_arousal` and `intensity`: the policies that score an affect."""

from dataclasses import dataclass

from flashbulb.config import Rules
from flashbulb.records import Affect
from flashbulb.selection.base import Signals, Verdict, against


@dataclass(frozen=True)
class PadArousal:
    """The label's weight times the intensity. A person with no scenes is always stored."""

    rules: Rules
    name: str = "pad_arousal"

    def judge(self, signals: Signals) -> Verdict:
        weight = self.rules.label_weights.get(signals.label, self.rules.unknown_label_weight)
        sum_shown = f"{signals.label} {weight:.2f} x intensity {signals.intensity:.2f} ="
        verdict = against(self.rules.arousal_threshold, weight * signals.intensity, sum_shown)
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
        return against(self.rules.intensity_threshold, signals.intensity, "intensity")


def scored_pair(affect: Affect | None, rules: Rules) -> tuple[str, float]:
    """The label and intensity of the emotion source, else the robot's."""
    if affect is None:
        return "neutral", 0.0
    if rules.emotion_source == "user" and affect.user_label and affect.user_intensity is not None:
        return affect.user_label.casefold(), affect.user_intensity
    return affect.label.casefold(), affect.intensity
