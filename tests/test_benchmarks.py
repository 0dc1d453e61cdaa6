"""Benchmarks are too slow for a test, but they must load, and their scores must be right."""

import ast
import sys
from importlib import import_module

import pytest

from helpers import ROOT, at

SCRIPTS = sorted(
    path for folder in ("benchmarks", "training") for path in (ROOT / folder).glob("*.py")
)


@pytest.fixture
def script(monkeypatch):
    monkeypatch.syspath_prepend(ROOT / "benchmarks")
    yield import_module
    for path in SCRIPTS:
        if getattr(sys.modules.get(path.stem), "__file__", None) == str(path):
            del sys.modules[path.stem]


@pytest.mark.parametrize("path", SCRIPTS, ids=lambda path: path.name)
def test_what_it_imports_is_there(path):
    imports = [n for n in ast.walk(ast.parse(path.read_bytes())) if isinstance(n, ast.ImportFrom)]
    for one in (one for one in imports if one.module.startswith("flashbulb")):
        for name in (alias.name for alias in one.names):
            assert hasattr(import_module(one.module), name) or import_module(f"{one.module}.{name}")


def test_answers_are_scored_by_their_evidence_and_by_their_silence(script):
    def asked(*answers):
        return script("talks").Question("fact", "?", at(0), frozenset(answers))

    half, missed = (asked("a", "b"), [("a", 0.9), ("x", 0.5)]), (asked("c"), [("x", 0.8)])
    guessed, peers = (asked(), [("x", 0.2)]), script("peers")
    assert peers.evidence_found([half, missed]) == 0.25
    assert [3 * peers.first_hits([half, missed, guessed], bar) for bar in (0, 0.5, 1)] == [1, 2, 1]


def test_growth_is_judged_by_its_worst_step(script):
    scale = script("scale")

    def met(*times):
        return scale.report("", {10**n: {scale.ERASING: ms} for n, ms in enumerate(times)})

    assert met(10, 19, 30) and not met(10, 11, 23)


def test_the_history_of_a_life_is_read_with_its_questions(script, tmp_path):
    lines = (
        "@ 2025-04-03T12:30",
        "p:old In York.",
        "a Nice.",
        "p:new In Hull.",
        "? changed new/old Where?",
    )
    (file := tmp_path / "held-1.txt").write_text("\n".join(lines))
    talk = script("talks")._from_lines(file)
    assert [(turn.speaker, turn.at) for turn in talk.turns][:2] == [
        (None, at(0)),
        ("agent", at(20)),
    ]
    (asked,) = talk.questions
    assert (talk.fitted, asked.answers, asked.stale) == (False, {"new"}, {"old"})
