"""Whether a moment is worth keeping: the guards, and then the policy."""

import logging
from dataclasses import dataclass, field, replace

from flashbulb.capture.cooldowns import Cooldowns
from flashbulb.capture.moment import Moment
from flashbulb.capture.policy_state import PolicyState
from flashbulb.capture.signals import SignalReader
from flashbulb.config import POLICIES, Config
from flashbulb.records import Decision, Kind
from flashbulb.selection.affect import PadArousal
from flashbulb.selection.base import Policy, Signals, Verdict, judges
from flashbulb.selection.choice import built_in_policy
from flashbulb.selection.speech import intent
from flashbulb.store.base import Record
from flashbulb.store.failover import Failover

log = logging.getLogger(__name__)

_LABELS_WARNED_OF = 100


@dataclass(frozen=True)
class Choice:
    """Nothing is stored yet: `decision.kept` says that the moment should be."""

    decision: Decision
    facts: Record = field(default_factory=dict)
    """For the scene's record."""
    signals: Signals | None = None


class Selector:
    """A `condition` is the person's in a study, and names a policy of their own."""

    def __init__(
        self,
        config: Config,
        own: Policy | None,
        signals: SignalReader,
        state: PolicyState,
        cooldowns: Cooldowns,
        store: Failover,
    ) -> None:
        self._rules = rules = config.selective_memory
        self._built_in = {name: built_in_policy(rules, name) for name in POLICIES}
        self._named = own or (self._built_in[rules.policy] if config.names_a_policy else None)
        self._signals = signals
        self._state = state
        self._cooldowns = cooldowns
        self._store = store
        self._unknown_labels: set[str] = set()

    def policy(self, condition: str | None, kind: Kind) -> Policy:
        """Theirs, else the named one. With neither, `adaptive` takes what the preset's cannot."""
        if chosen := self._built_in.get(condition or "", self._named):
            return chosen
        ours = kind == "words" or (kind == "frame" and self._rules.judge_frames)
        return self._built_in["adaptive" if ours else self._rules.policy]

    def judges_frames(self, condition: str | None) -> bool:
        return judges(self.policy(condition, "frame"), "frame")

    def keeps_any(self, person: str, condition: str | None) -> bool:
        """`pad_arousal` keeps whatever comes of a person with no scenes."""
        by_weight = isinstance(self.policy(condition, "affect"), PadArousal)
        return by_weight and not self._store.has_scenes(person)

    def refusal(self, turn: Moment) -> str | None:
        """Why this turn can never store, whoever it belongs to and whatever it scores."""
        if turn.affect and turn.affect.suppress_storage:
            return "suppress_storage is set on this turn"
        if self._guards(turn) and intent(turn.words) == "recall":
            return "the words ask for a memory, and storing them would make a false one"
        return None

    def requested(self, turn: Moment) -> bool:
        return self._rules.keep_on_request and intent(turn.words) == "keep"

    def choose(
        self, moment: Moment, condition: str | None, signals: Signals, *, counts: bool = True
    ) -> Choice:
        """A moment that `counts` teaches the policy."""
        kind, person = moment.kind, moment.person
        policy = self.policy(condition, kind)
        refusal, requested = self.refusal(moment), self.requested(moment)
        guarded = kind != "frame" and self._guards(moment)
        repeat = bool(person and guarded and self._cooldowns.is_repeat(person, signals))
        verdict = Verdict(False, 0.0, f"the {policy.name} policy does not judge {kind}")
        if scored := judges(policy, kind):
            self._warn_if_unknown(policy, signals.label)
            counts = counts and not (refusal or requested or repeat)
            verdict = self._state.ask(policy, person, signals, counts=counts)
        forced = isinstance(policy, PadArousal) and not signals.has_scenes
        decision = _decision(moment, policy, signals, verdict)
        decision = replace(decision, by_policy=scored and not (repeat or forced))
        if refusal:
            decision = overruled(decision, False, refusal)
        elif requested:
            decision = overruled(decision, True, "they asked for this to be remembered")
        elif decision.kept and repeat:
            reason = f"a repeat: the same was stored within {self._rules.cooldown:g} s of this"
            decision = overruled(decision, False, reason)
        return Choice(decision, {**verdict.facts, **self._feelings(moment, signals)}, signals)

    def skip(
        self, turn: Moment, condition: str | None, reason: str, *, pending: bool = False
    ) -> Decision:
        """It is scored all the same, for the log."""
        signals = self._signals.of(turn, self.policy(condition, turn.kind))
        decision = self.choose(turn, condition, signals, counts=False).decision
        return replace(overruled(decision, False, reason), pending=pending)

    def unscored(self, view: Moment, condition: str | None, reason: str) -> Decision:
        name = self.policy(condition, "frame").name
        return Decision(view.person, view.at, False, reason, policy=name, source=view.source)

    def _guards(self, turn: Moment) -> bool:
        """Nadine's presets have none, but Nadine has no `hear` either."""
        return self._rules.guards or turn.affect is None

    def _feelings(self, moment: Moment, signals: Signals) -> Record:
        if (affect := moment.affect) is None:
            return {"emotion_label": None, "intensity": None} if moment.words else {}
        return {
            "emotion_label": signals.label,
            "intensity": signals.intensity,
            "emotion_source": self._rules.emotion_source,
            "robot_label": affect.label.casefold(),
            "robot_intensity": affect.intensity,
            "arousal": affect.arousal,
            "user_label": affect.user_label and affect.user_label.casefold(),
            "user_intensity": affect.user_intensity,
        }

    def _warn_if_unknown(self, policy: Policy, label: str) -> None:
        known = label in self._rules.label_weights or label in self._unknown_labels
        room = len(self._unknown_labels) < _LABELS_WARNED_OF
        if isinstance(policy, PadArousal) and room and not known:
            self._unknown_labels.add(label)
            log.warning(
                "The label %r is not known, so it weighs %.2f. "
                "Give it a weight in the setting selective_memory.label_weights.",
                label,
                self._rules.unknown_label_weight,
            )


def overruled(decision: Decision, kept: bool, reason: str) -> Decision:
    return replace(decision, kept=kept, reason=reason, by_policy=False)


def _decision(moment: Moment, policy: Policy, signals: Signals, verdict: Verdict) -> Decision:
    framed, expression = signals.kind == "frame", signals.expression
    return Decision(
        moment.person,
        moment.at,
        bool(verdict.keep),
        verdict.reason,
        memorability=float(verdict.memorability),
        threshold=None if verdict.threshold is None else float(verdict.threshold),
        label=verdict.facts.get("emotion_label") if framed else signals.label,
        intensity=verdict.facts.get("intensity") if framed else signals.intensity,
        policy=policy.name,
        source=moment.source,
        kind=signals.kind,
        expression=expression and {name: round(p, 4) for name, p in expression.items()},
        novelty=signals.novelty,
        disclosure=signals.disclosure,
    )
