"""One participant's sessions under every policy at once, in stores that do not outlast the run."""

import tempfile
from collections.abc import Callable, Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from datetime import datetime, timedelta
from functools import partial
from pathlib import Path
from statistics import median_low

from flashbulb.capture.watch import Player, play
from flashbulb.config import Config, load_config
from flashbulb.config.layers import without
from flashbulb.memory import SelectiveMemory
from flashbulb.study.manifest import Arm, Manifest
from flashbulb.study.material import Material, Span
from flashbulb.study.probing import NADINE, Answer, ask
from flashbulb.study.rows import Recorder, Row
from flashbulb.study.scoring import holders, ranked
from flashbulb.study.sharing import Shared

Progress = Callable[[str, float, float | None], object]
"""What is being done, how much of it is, and of how much."""

STORAGES = AS_RUN, EQUAL = "as run", "equal"
# The stores are thrown away, so nothing in them expires, and nothing is logged beside them.
_SCRATCH = {"emotion_sampler.enabled": False, "privacy.opt_in": False, "study.log_recall": False}


@dataclass(frozen=True)
class Outcome:
    """Of one policy."""

    rows: list[Row]
    ranking: list[int]
    """The numbers of the rows, in the order in which storage is filled."""
    marks: list[list[int]]
    """For each mark, the rows that hold it."""
    answers: dict[str, list[Answer]]
    """By storage."""
    recalls_as_nadine: bool

    @property
    def stored(self) -> int:
        return sum(self.rows[number].kept for number in self.ranking)

    def marks_kept(self, storage: int) -> float:
        chosen = set(self.ranking[:storage])
        return sum(not chosen.isdisjoint(rows) for rows in self.marks) / len(self.marks)


@dataclass(frozen=True)
class Sitting:
    name: str
    start: datetime
    origin: str
    seconds: float
    marks: list[Span]


@dataclass(frozen=True)
class Trial:
    participant: str
    sittings: list[Sitting]
    storage: int
    """The moments at which the policies are compared."""
    outcomes: dict[str, Outcome]


def run_trial(
    person: str,
    materials: Sequence[Material],
    manifest: Manifest,
    base: Config,
    shared: Shared,
    progress: Progress,
) -> Trial:
    with tempfile.TemporaryDirectory(prefix="flashbulb-") as scratch, ExitStack() as stack:
        folder, probes = Path(scratch), [probe for one in materials for probe in one.probes]
        configs = [_settings(arm, base, materials) for arm in manifest.arms]
        memories = [
            stack.enter_context(shared.open(folder / f"run-{number}", config, recalls=False))
            for number, config in enumerate(configs)
        ]
        views = _Views(folder, shared, wanted=bool(probes))
        sittings, tables = _play(person, materials, memories, views, progress)
        rankings = [ranked(rows) for rows in tables]
        counts = [
            sum(rows[n].kept for n in own) for rows, own in zip(tables, rankings, strict=True)
        ]
        storage = manifest.storage or max(1, median_low(counts))
        starts, outcomes = {one.name: one.start for one in materials}, {}

        def picture_of(memory: SelectiveMemory, row: Row) -> bytes | None:
            if row.scene_id:
                return memory.store.image(person, row.scene_id) if row.picture else None
            return views.at(starts[row.session] + timedelta(seconds=row.offset))

        for number, arm in enumerate(manifest.arms):
            config, rows, ranking = configs[number], tables[number], rankings[number]
            # They cost the most, and only Nadine's rule and a written answer need them.
            captions = config.preset == "nadine" or any(probe.answer for probe in probes)
            answers, pictures = {}, partial(picture_of, memories[number])
            for name, count in {AS_RUN: counts[number], EQUAL: storage}.items() if probes else ():
                progress(f"{person}: asking {arm.name}", number, len(manifest.arms))
                chosen, place = (
                    _with_the_agents(rows, set(ranking[:count])),
                    folder / f"{name}-{number}",
                )
                with shared.open(place, config, recalls=True, captions=captions) as asked:
                    answers[name] = ask(asked, shared, person, materials, rows, chosen, pictures)
            marks = [sorted(holders(rows, one, span)) for one in materials for span in one.marks]
            outcomes[arm.name] = Outcome(rows, ranking, marks, answers, config.preset in NADINE)
    shared.forget()
    return Trial(person, sittings, storage, outcomes)


class _Views:
    """The frame of each decision, for a moment that is added to make storage equal."""

    def __init__(self, folder: Path, shared: Shared, *, wanted: bool) -> None:
        self._folder, self._shared, self._wanted = folder, shared, wanted

    def note(self, material: Material, at: datetime) -> None:
        if self._wanted and material.session.recording and not self._file(at).exists():
            self._file(at).write_bytes(self._shared.latest_jpeg())

    def at(self, at: datetime) -> bytes | None:
        return (self._file(at).read_bytes() or None) if self._file(at).exists() else None

    def _file(self, at: datetime) -> Path:
        return self._folder / f"{at.timestamp():.2f}.jpg"


def _settings(arm: Arm, base: Config, materials: Sequence[Material]) -> Config:
    """As `watch` would have them."""
    config = load_config(without(arm.settings(base), "retention"), _SCRATCH)
    felt = any(one.session.has_affect for one in materials)
    ours = config.preset not in NADINE and not config.names_a_policy
    if ours and not felt and "judge_frames" not in config.given_rules():
        return load_config(config, {"selective_memory.judge_frames": True})
    return config


def _play(
    person: str,
    materials: Sequence[Material],
    memories: Sequence[SelectiveMemory],
    views: _Views,
    progress: Progress,
) -> tuple[list[Sitting], list[list[Row]]]:
    sittings, followed = [], []
    for one in materials:
        recorders = [Recorder(memory, one, partial(views.note, one)) for memory in memories]
        players = [
            Player(memory, one.session, one.start, one.turns, recorder.give)
            for memory, recorder in zip(memories, recorders, strict=True)
        ]
        tell = partial(_tell, progress, f"{person}: {one.name}", one.session.duration)
        played = play(players, one.session, one.start, one.turns, tell)
        if played.cut:
            raise played.cut
        for memory, recorder in zip(memories, recorders, strict=True):
            memory.finish()
            recorder.stop()
        followed.append(recorders)
        sittings.append(Sitting(one.name, one.start, one.origin, played.seconds, list(one.marks)))
    tables = []
    for memory, own in zip(memories, zip(*followed, strict=True), strict=True):
        scenes = {scene.id: scene for scene in memory.scenes(person)}
        tables.append([row for recorder in own for row in recorder.rows(scenes)])
    return sittings, tables


def _tell(progress: Progress, what: str, total: float | None, done: float) -> None:
    progress(what, done, total)


def _with_the_agents(rows: Sequence[Row], chosen: set[int]) -> set[int]:
    """The agent's lines that were kept stay, unless the kept turns beside them have all gone."""
    spoken = [number for number, row in enumerate(rows) if row.kind == "words"]
    lines = set()
    for place, number in enumerate(spoken):
        beside = [
            n for n in spoken[max(0, place - 1) : place + 2] if rows[n].kept and not rows[n].speaker
        ]
        if (
            rows[number].speaker
            and rows[number].kept
            and not (beside and chosen.isdisjoint(beside))
        ):
            lines.add(number)
    return chosen | lines
