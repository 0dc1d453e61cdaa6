"""Routes for decisions: the log, and what other settings would have made of it."""

from collections.abc import Sequence
from typing import Annotated, Literal

from fastapi import APIRouter, Depends, Query
from pydantic import BaseModel, Field

from flashbulb import records
from flashbulb.records import Kind
from flashbulb.selection.base import EVERY_KIND
from flashbulb.selection.replay import Outcome, as_it_was, kind_of, replay, settings_of
from flashbulb.serve.http.bodies import SceneId
from flashbulb.serve.http.parameters import KnownPerson, Order, Paging
from flashbulb.serve.http.site import Here
from flashbulb.serve.shapes import Decision

router = APIRouter(prefix="/api", tags=["Decisions"])

_Share = Annotated[float | None, Query(ge=0, le=1)]
_THRESHOLDS = "arousal_threshold", "intensity_threshold", "keep_fraction", "memorability_threshold"


class Replayed(Decision):
    would_keep: bool
    would_choose: bool = Field(description="False for words that are kept with no picture.")
    would_score: float
    would_need: float | None


class Control(BaseModel):
    """One kind of decision, and the settings that bear on it."""

    kind: Kind
    policy: str | None
    in_force: dict[str, float]
    total: int
    kept: int
    would_keep: int
    chosen: int
    would_choose: int


class Replay(BaseModel):
    threshold: float = Field(description="That of the first control which has one.")
    policy: str | None
    setting: dict[str, float] = Field(description="What gives it, under `selective_memory`.")
    kept: int
    would_keep: int
    controls: list[Control]
    decisions: list[Replayed]


def _tried(
    arousal_threshold: _Share = None,
    intensity_threshold: _Share = None,
    memorability_threshold: _Share = None,
    keep_fraction: _Share = None,
    novelty_threshold: _Share = None,
    frames_per_hour: Annotated[int | None, Query(ge=0, le=3600)] = None,
) -> dict[str, float]:
    return {name: value for name, value in locals().items() if value is not None}


@router.get("/decisions")
def recent_decisions(site: Here) -> list[Decision]:
    """The last that this process made, for anyone, newest first."""
    made = site.recent.decisions()
    hidden = {p for p in {d.person for d in made} if p and site.memory.terms(p).withdrawn}
    return [Decision.of(decision) for decision in made if decision.person not in hidden]


@router.get("/people/{id}/decisions")
def decisions(
    site: Here,
    person: KnownPerson,
    page: Paging,
    order: Order = "oldest",
    scene_id: Annotated[SceneId | None, Query(description="Only those that kept it.")] = None,
) -> list[Decision]:
    made = site.memory.decisions(person)
    made = [d for d in made if scene_id is None or (d.scene and d.scene.id == scene_id)]
    return [Decision.of(decision) for decision in page(made if order == "oldest" else made[::-1])]


@router.get("/people/{id}/replay")
def replay_decisions(
    site: Here,
    person: KnownPerson,
    page: Paging,
    tried: Annotated[dict[str, float], Depends(_tried)],
    threshold: _Share = None,
    kind: Literal[Kind, "other"] | None = None,
) -> Replay:
    """The logged signals through the policies in force, with any of their settings changed.

    `threshold` stands for the first control's setting. `kind` narrows the list, which is newest
    first. The counts are of all decisions.
    """
    made = [decision for decision in site.memory.decisions(person) if not decision.pending]
    rules, policies = site.memory.config.selective_memory, site.memory.policies(person)
    # Frames may be judged by a `watch` of its own, beside this server.
    framed = (d.policy for d in reversed(made) if d.kind == "frame" and d.by_policy)
    policies["frame"] = policies["frame"] or next(framed, None)
    kinds = [one for one in EVERY_KIND if any(kind_of(d) == one for d in made)]
    tunable = ((policies[k], name) for k in kinds for name in settings_of(policies[k], k))
    policy, first = next((t for t in tunable if t[1] in _THRESHOLDS), (None, None))
    if first and threshold is not None:
        tried = tried | {first: _flipped(first, threshold)}
    changed = rules.model_copy(update=tried)
    pairs = list(zip(made, replay(made, changed, policies), strict=True))
    listed = [pair for pair in reversed(pairs) if kind in (None, kind_of(pair[0]) or "other")]
    return Replay(
        threshold=_flipped(first, getattr(changed, first)) if first else 0.0,
        policy=policy,
        setting={first: getattr(changed, first)} if first else {},
        kept=sum(decision.kept for decision in made),
        would_keep=sum(outcome.kept for _, outcome in pairs),
        controls=[
            Control(
                kind=one,
                policy=policies[one],
                in_force={name: getattr(rules, name) for name in settings_of(policies[one], one)},
                **_counts([pair for pair in pairs if kind_of(pair[0]) == one]),
            )
            for one in kinds
        ],
        decisions=[
            Replayed.of(
                d,
                would_keep=o.kept,
                would_choose=o.chosen,
                would_score=o.score,
                would_need=o.threshold,
            )
            for d, o in page(listed)
        ],
    )


def _flipped(setting: str, value: float) -> float:
    """The threshold of `adaptive` is a rank, and its setting the share above that."""
    return round(1 - value, 6) if setting == "keep_fraction" else value


def _counts(pairs: Sequence[tuple[records.Decision, Outcome]]) -> dict[str, int]:
    return {
        "total": len(pairs),
        "kept": sum(decision.kept for decision, _ in pairs),
        "would_keep": sum(outcome.kept for _, outcome in pairs),
        "chosen": sum(as_it_was(decision).chosen for decision, _ in pairs),
        "would_choose": sum(outcome.chosen for _, outcome in pairs),
    }
