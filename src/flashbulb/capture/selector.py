"""Whether a moment is worth keeping: the guards, and then the policy."""

import logging
from dataclasses import dataclass, field, replace

from flashbulb.capture.cooldowns import Cooldowns
from flashbulb.capture.moment import Moment
from flashbulb.capture.policy_state import PolicyState
from flashbulb.capture.signals import SignalReader
from flashbulb.capture.talk import Talk
from flashbulb.config import POLICIES, Config
from flashbulb.records import Decision, Kind, Scene
from flashbulb.selection.adaptive import Adaptive
from flashbulb.selection.affect import PadArousal
from flashbulb.selection.base import Policy, Signals, Verdict, judges
from flashbulb.selection.choice import built_in_policy
from flashbulb.selection.commands import Command
from flashbulb.selection.controls import Random, Timer
from flashbulb.selection.speech import intent, news_in
from flashbulb.store.base import Record
from flashbulb.store.failover import Failover

log = logging.getLogger(__name__)

_ASKS = "the words ask for a memory, and storing them would make a false one"
_SMALL_TALK, _REPEAT = "it is small talk", "a repeat: the same was stored shortly before this"
BESIDE = "the agent said it beside a turn that is kept"

_LABELS_WARNED_OF = 100


@dataclass(frozen=True)
class Choice:
    """Nothing is stored yet: `decision.kept` says that the moment should be."""

    decision: Decision
    facts: Record = field(default_factory=dict)
    """For the scene's record."""
    signals: Signals | None = None
    stored: Scene | None = None
    """The scene that holds these words already, if they were asked for again."""
    pictured: bool = True
    """False if only its words are worth keeping."""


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
        if kind == "frame":
            return self._built_in["adaptive" if self._rules.judge_frames else "pad_arousal"]
        return self._built_in["adaptive" if kind == "words" else self._rules.policy]

    def stores_words(self, turn: Moment, condition: str | None) -> bool:
        """Whether its words are a memory by themselves. A study's controls go by frames alone."""
        control = self.is_control(condition, turn.kind)
        return bool(turn.words) and self._rules.words_alone and not control

    def is_control(self, condition: str | None, kind: Kind) -> bool:
        return isinstance(self.policy(condition, kind), Timer | Random)

    def judges_frames(self, condition: str | None) -> bool:
        return judges(self.policy(condition, "frame"), "frame")

    def keeps_any(self, view: Moment, condition: str | None) -> bool:
        """`pad_arousal` keeps whatever comes of a person with no scenes."""
        by_weight = isinstance(self.policy(condition, "affect"), PadArousal)
        return by_weight and not self._signals.has_scenes(view)

    def refusal(self, turn: Moment, condition: str | None) -> str | None:
        """Why this turn can never store, whoever it belongs to and whatever it scores."""
        if turn.affect and turn.affect.suppress_storage:
            return "suppress_storage is set on this turn"
        if turn.speaker or not self._guards(turn) or intent(turn.words) != "recall":
            return None
        more = self.stores_words(turn, condition) and (turn.command or news_in(turn.words))
        return None if more else _ASKS

    def requested(self, turn: Moment, condition: str | None) -> bool:
        """Nadine's presets and the controls know only the plainest wordings."""
        asked = turn.command and (
            self.stores_words(turn, condition) or intent(turn.words) == "keep"
        )
        return self._rules.keep_on_request and bool(asked)

    def choose(
        self,
        moment: Moment,
        condition: str | None,
        signals: Signals,
        talk: Talk | None = None,
        *,
        counts: bool = True,
    ) -> Choice:
        """`talk` is given if its words may be stored alone. If it `counts`, the policy learns."""
        if moment.speaker:
            return self._agents(moment, talk)
        policy = self.policy(condition, moment.kind)
        ruling, repeat = (
            self._ruling(moment, condition, talk),
            self._is_repeat(moment, signals, talk),
        )
        verdict = Verdict(False, 0.0, f"the {policy.name} policy does not judge {moment.kind}")
        if scored := judges(policy, moment.kind):
            self._warn_if_unknown(policy, signals.label)
            counts = counts and not (ruling or repeat)
            verdict = self._state.ask(policy, moment.person, signals, counts=counts)
        forced = isinstance(policy, PadArousal) and not signals.has_scenes
        decision = _decision(moment, policy, signals, verdict)
        decision = replace(decision, by_policy=scored and not (repeat or forced))
        facts = {**verdict.facts, **self._feelings(moment, signals)}
        if self.requested(moment, condition) and ruling and ruling[0]:
            decision = replace(decision, obeyed="remember")
        if talk and (decision.obeyed or ((decision.kept or ruling) and talk.is_essential)):
            facts |= {"essential": True}
        if ruling:
            again = talk.repeated(None) if talk and moment.command == Command("remember") else None
            return Choice(overruled(decision, *ruling), facts, signals, stored=again)
        if not decision.kept and talk and (why := self._worth_as_words(talk, policy, condition)):
            if not (repeat := repeat or (self._guards(moment) and bool(talk.repeated(None)))):
                kept = replace(overruled(decision, True, why), passed_over=decision.by_policy)
                facts |= {"essential": talk.is_essential or None}
                return Choice(kept, facts, signals, pictured=False)
            decision = replace(decision, kept=True)
        if decision.kept and repeat:
            decision = overruled(decision, False, _REPEAT)
        return Choice(decision, facts, signals)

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

    def _ruling(
        self, turn: Moment, condition: str | None, talk: Talk | None
    ) -> tuple[bool, str] | None:
        """Whether it is kept and why, if that does not depend on its score."""
        if refusal := self.refusal(turn, condition):
            return False, refusal
        if self.requested(turn, condition):
            return True, "they asked for this to be remembered"
        if talk and self._guards(turn) and intent(turn.words) == "recall" and talk.is_small_talk:
            return False, _ASKS
        if talk and self._rules.keep_talk:
            if talk.reading.shows:
                return True, "they showed something"
            if turn.affect is None and talk.is_small_talk:
                return False, _SMALL_TALK
            if turn.with_photo and not (self._guards(turn) and talk.repeated(None)):
                return True, "a photo came with it"
        return None

    def _worth_as_words(self, talk: Talk, policy: Policy, condition: str | None) -> str | None:
        """Why a turn that the policy let go is kept all the same, if it is."""
        ours = isinstance(policy, Adaptive) or not (self._named or condition)
        if self._rules.keep_essentials and ours and talk.is_essential:
            return "it is an essential fact, so it is kept whatever it scores"
        if self._rules.keep_talk and not talk.is_small_talk:
            return "its words are kept, as all but small talk are"
        return None

    def _agents(self, turn: Moment, talk: Talk | None) -> Choice:
        """No policy is asked about the agent's own words, and they get no picture."""
        kept, reason = False, "the agent's words are kept only beside a turn that is kept"
        if talk is None:
            reason = "under these rules, nothing is stored without a picture"
        elif not self._rules.keep_talk:
            if any(said.kept and not said.turn.speaker for said in talk.neighbours):
                kept, reason = True, BESIDE
        elif talk.is_small_talk or talk.repeated(None):
            reason = _SMALL_TALK if talk.is_small_talk else _REPEAT
        else:
            kept, reason = True, "the agent said more than small talk"
        decision = Decision(
            turn.person,
            turn.at,
            kept,
            reason,
            source=turn.source,
            kind="words",
            said_by=turn.said_by,
        )
        return Choice(decision, pictured=False)

    def _is_repeat(self, turn: Moment, signals: Signals, talk: Talk | None) -> bool:
        if not (turn.person and turn.kind != "frame" and self._guards(turn)):
            return False
        if talk and talk.question:  # "Yes." is news each time
            return False
        lately = bool(talk and talk.repeated(signals.label if turn.affect else None))
        return lately or self._cooldowns.is_repeat(turn.person, signals)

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
        said_by=moment.said_by,
        expression=expression and {name: round(p, 4) for name, p in expression.items()},
        novelty=signals.novelty,
        disclosure=signals.disclosure,
    )
