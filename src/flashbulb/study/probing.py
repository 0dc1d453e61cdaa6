"""Asking a participant's probe questions of some of the moments, by our recall or by Nadine's."""

from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass
from datetime import timedelta

import numpy as np

from flashbulb.memory import SelectiveMemory
from flashbulb.models.base import unit
from flashbulb.pictures import read_picture
from flashbulb.records import Scene
from flashbulb.study.material import Material, Probe
from flashbulb.study.rows import Row
from flashbulb.study.scoring import holders
from flashbulb.study.sharing import Shared
from flashbulb.text import words

NADINE = "nadine", "nadine-hybrid"
_ASKED_AFTER = timedelta(hours=1)  # the end of their last session


@dataclass(frozen=True)
class Answer:
    session: str
    question: str
    has_answer: bool
    score: float | None
    """None if nothing was recalled. Under Nadine's rules, a threshold is still to be applied."""
    found: bool
    recalled_session: str | None
    recalled_offset: float | None
    recalled: str | None


def ask(
    memory: SelectiveMemory,
    shared: Shared,
    person: str,
    materials: Sequence[Material],
    rows: Sequence[Row],
    chosen: Collection[int],
    picture_of: Callable[[Row], bytes | None],
) -> list[Answer]:
    """`memory` is empty, and is given the `chosen` rows."""
    starts, preset = {one.name: one.start for one in materials}, memory.config.preset
    numbers: dict[str, int] = {}
    for number in sorted(chosen):
        row = rows[number]
        picture = None if preset == "nadine-hybrid" and row.words else picture_of(row)
        if picture or row.words:
            at = starts[row.session] + timedelta(seconds=row.offset)
            scene = memory.keep(person, picture, utterance=row.words, speaker=row.speaker, at=at)
            numbers[scene.id] = number
    memory.finish()
    now = max(one.start + timedelta(seconds=one.session.duration or 0) for one in materials)

    def answer(material: Material, probe: Probe) -> Answer:
        if preset in NADINE:
            scene, score = _by_her_rule(memory, shared, person, probe.question)
        else:
            hits = memory.recall(person, probe.question, limit=1, now=now + _ASKED_AFTER)
            scene, score = (hits[0].scene, hits[0].confidence) if hits else (None, 0.0)
        asked = material.name, probe.question, bool(probe.span or probe.answer)
        if scene is None:
            return Answer(*asked, None, False, None, None, None)
        row, told = rows[numbers[scene.id]], scene.utterance or scene.description
        if probe.span:
            found = numbers[scene.id] in holders(rows, material, probe.span)
        else:
            found = bool(probe.answer) and _holds(
                f"{scene.utterance or ''} {scene.description or ''}", probe.answer or ""
            )
        return Answer(*asked, round(score, 4), found, row.session, row.offset, told)

    return [answer(material, probe) for material in materials for probe in material.probes]


def is_right(answer: Answer, threshold: float) -> bool:
    silent = answer.score is None or answer.score < threshold
    return answer.found and not silent if answer.has_answer else silent


def best_threshold(answers: Sequence[Answer]) -> float:
    """Nadine's own is not published, so she gets the one that suits her best."""
    tried = sorted({0.0, 1.01, *(one.score for one in answers if one.score is not None)})
    return max(tried, key=lambda bar: sum(is_right(one, bar) for one in answers))


def _by_her_rule(
    memory: SelectiveMemory, shared: Shared, person: str, question: str
) -> tuple[Scene | None, float]:
    def like(text: str) -> float:
        asked, other = map(unit, np.asarray(memory.sentence_encoder.encode([question, text])))
        return float(asked @ other)

    def on_device(scene: Scene) -> float:
        embedder = shared.of("embedder")
        seen = unit(embedder.embed_image(read_picture(scene.image_path or b"")))
        return 0.3 * float(seen @ unit(embedder.embed_text(question))) + 0.7 * like(
            scene.description or ""
        )

    scenes = memory.scenes(person)
    if memory.config.preset == "nadine":
        scored = [(scene, on_device(scene)) for scene in scenes if scene.has_picture]
    else:
        scored = [(scene, like(scene.utterance)) for scene in scenes if scene.utterance]
    return max(scored, key=lambda one: one[1]) if scored else (None, 0.0)


def _holds(text: str, answer: str) -> bool:
    return f" {' '.join(words(answer))} " in f" {' '.join(words(text))} "
