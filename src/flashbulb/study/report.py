"""A comparison as one page. It runs no script, and loads nothing."""

from collections.abc import Iterator
from html import escape

from flashbulb.study import plots
from flashbulb.study.results import MEASURES, SHARES, Results, shown
from flashbulb.study.trial import AS_RUN, EQUAL
from flashbulb.text import counted

_HEAD = """<!doctype html>
<html lang="en"><meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
<title>A comparison of memory policies</title>
<style>
:root { color-scheme: light dark; font: 16px/1.45 system-ui, sans-serif }
body { max-width: 68rem; margin: 2rem auto; padding: 0 1rem }
h2 { margin: 2rem 0 .3rem } h3 { margin: 1.2rem 0 .2rem; font-size: 1rem }
p, li { max-width: 48rem } p { margin: .4rem 0 }
small { opacity: .7; font-weight: normal }
.wide { overflow-x: auto } .wide svg { min-width: 46rem }
table { border-collapse: collapse; font-variant-numeric: tabular-nums }
td, th:first-child { white-space: nowrap }
th, td { padding: .3rem 1.6rem .3rem 0; text-align: left; border-bottom: 1px solid #8884 }
section { display: grid; gap: 0 1.5rem;
  grid-template-columns: repeat(auto-fill, minmax(min(26rem, 100%), 1fr)) }
svg { width: 100%; font-size: 13px } text { fill: currentColor } g { fill: currentColor }
.grid { stroke: #8884 } .line { stroke: currentColor; stroke-width: 2.5; fill: none }
.one { opacity: .35 } .skipped { fill: #8888 } .mark { fill: #f0c40055 }
.p0 { color: #1f77c4 } .p1 { color: #d55e00 } .p2 { color: #009e73 } .p3 { color: #c266a0 }
.p4 { color: #8a6fd6 } .p5 { color: #56b4e9 } .p6 { color: #a88500 } .p7 { color: #888 }
</style>
<h1>A comparison of memory policies</h1>"""

_EQUAL = """Each policy gets the same number of a participant's moments. One that kept more gives up
its lowest scores. One that kept fewer adds the highest of those that it let go, if it has any."""
_TIMELINES = """A tall bar was kept with a picture, a lower one as words, and a grey one was
skipped. Yellow is a marked moment. Point at a bar for its words and the reason."""


def report(results: Results) -> str:
    return "\n".join(_parts(results))


def _parts(results: Results) -> Iterator[str]:
    trials, shares = results.trials, [m for m in results.measures if m in SHARES]
    sittings = [sitting for trial in trials for sitting in trial.sittings]
    minutes = counted(round(sum(one.seconds for one in sittings) / 60), "minute")
    yield _HEAD
    yield f"<p>{counted(len(trials), 'participant')}, {counted(len(sittings), 'session')},"
    yield f"{minutes}."
    yield "Figures are means over participants, with 95% intervals by Student's t.</p>"
    if not shares:
        yield "<p>The manifest names no marks and no probes, so the policies are not scored.</p>"
    else:
        yield f"<h2>At equal storage</h2><p>{_EQUAL}</p>"
        yield from _table(results, EQUAL)
        yield "<section>"
        for measure in shares:
            yield _figure(
                MEASURES[measure],
                "a faint dot is a participant",
                plots.intervals(results, EQUAL, measure),
            )
        if "marks" in shares:
            yield _figure(
                "By storage", "marked moments kept; 1 is the equal storage", plots.curves(results)
            )
        yield "</section>"
    yield "<h2>As each policy ran</h2>"
    yield from _table(results, AS_RUN)
    if "probes" in shares and results.thresholds:
        bars = ", ".join(
            f"{escape(p)} {bar:.2f}" for (p, s), bar in results.thresholds.items() if s == EQUAL
        )
        yield (
            "<p>Nadine's presets recall by her own rules. Her threshold is not published, so each "
            f"gets the one that suits it best on these very probes: {bars} at equal storage.</p>"
        )
    yield f"<h2>Timelines</h2><p>{_TIMELINES}</p>"
    for trial in trials:
        for one in trial.sittings:
            when = f"{one.start:%Y-%m-%d %H:%M} UTC, by {one.origin}" if one.origin else "undated"
            names = dict.fromkeys([trial.participant, one.name])
            name = ", ".join(f"<bdi>{escape(part)}</bdi>" for part in names)
            yield f"<h3>{name} <small>{when}</small></h3>"
            yield f'<div class="wide">{plots.timeline(trial, one)}</div>'


def _figure(title: str, note: str, svg: str) -> str:
    return f"<div><h3>{title} <small>{note}</small></h3>{svg}</div>"


def _table(results: Results, storage: str) -> Iterator[str]:
    first = results.policies[0]
    measures = [m for m in results.measures if (first, storage, m) in results.scores]
    compared = {m for m in measures if m in SHARES and storage == EQUAL and results.policies[1:]}
    heads = (
        f"<th>{MEASURES[m]}" + f"<th>Points against {escape(first)}" * (m in compared)
        for m in measures
    )
    yield f'<div class="wide"><table><tr><th>Policy{"".join(heads)}'
    for policy in results.policies:
        yield f"<tr><th>{escape(policy)}"
        for measure in measures:
            yield f"<td>{shown(results.estimate(policy, storage, measure), measure)}"
            if measure in compared:
                other = results.difference(policy, storage, measure)
                yield f"<td>{shown(other, measure, signed=True) if other else ''}"
    yield "</table></div>"
