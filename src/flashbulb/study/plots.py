"""The report's plots, as SVG. A policy's colour is the class `pN`, and its name is always shown."""

from collections.abc import Iterable, Sequence
from html import escape
from statistics import mean

from flashbulb.study.results import MEASURES, Results
from flashbulb.study.rows import Row
from flashbulb.study.trial import Sitting, Trial

_LEFT, _LINE, _AXIS = 130, 28, 26  # pixels
_COLOURS = 8
_STEPS = 5, 10, 30, 60, 120, 300, 600, 1800, 3600, 7200, 21_600, 86_400  # seconds between ticks


def intervals(results: Results, storage: str, measure: str) -> str:
    """A line for each policy: its participants, their mean, and its interval."""
    width, height = 520, _LINE * len(results.policies)

    def x(share: float) -> float:
        return _LEFT + share * (width - _LEFT - 20)

    parts = _grid([(x(n / 4), f"{25 * n}%") for n in range(5)], height)
    for number, policy in enumerate(results.policies):
        y, figure = _LINE * (number + 0.5), results.estimate(policy, storage, measure)
        scores = results.scores[policy, storage, measure].items()
        marks = [_dot("one", x(value), y, 3, f"{who}: {value:.0%}") for who, value in scores]
        if figure.low is not None and figure.high is not None:
            marks.append(f'<path class="line" d="M{x(figure.low):.1f} {y}H{x(figure.high):.1f}"/>')
        marks.append(_dot("mean", x(figure.mean), y, 6, f"{figure.mean:.0%}"))
        parts += [_label(policy, y), _group(number, marks)]
    return _svg(width, height, f"{MEASURES[measure]}, {storage}", parts)


def curves(results: Results) -> str:
    """Marked moments kept, as storage goes from none to twice the equal one."""
    width, height, left, right = 520, 220, 44, 390
    trials = [trial for trial in results.trials if any(one.marks for one in trial.sittings)]
    ticks = [(left + (right - left) * n / 4, f"{n / 2:g}×") for n in range(5)]  # noqa: RUF001
    parts = _grid(ticks, height)
    for share in (0, 0.5, 1):
        y = height - 4 - share * (height - 14)
        parts.append(f'<path class="grid" d="M{left} {y}H{right}"/>')
        parts.append(f'<text x="{left - 6}" y="{y + 4}" text-anchor="end">{share:.0%}</text>')
    for number, policy in enumerate(results.policies):
        points = []
        for step in range(21):
            kept = mean(t.outcomes[policy].marks_kept(round(t.storage * step / 10)) for t in trials)
            points.append(
                f"{left + (right - left) * step / 20:.1f} {height - 4 - kept * (height - 14):.1f}"
            )
        y = 16 + 20 * number
        key = f'<circle cx="{right + 16}" cy="{y - 4}" r="5"/>'
        parts.append(_group(number, [f'<path class="line" d="M{"L".join(points)}"/>', key]))
        parts.append(f'<text x="{right + 26}" y="{y}">{escape(policy[:16])}</text>')
    return _svg(width, height, "Marked moments kept, by storage", parts)


def timeline(trial: Trial, sitting: Sitting) -> str:
    width, height = 1060, _LINE * len(trial.outcomes)
    seconds = max(sitting.seconds, 1)

    def x(offset: float) -> float:
        return _LEFT + min(max(offset / seconds, 0), 1) * (width - _LEFT - 20)

    def box(kind: str, start: float, end: float, y: float, tall: float, title: str) -> str:
        size = f'width="{max(2.5, x(end) - x(start) - 1):.1f}" height="{tall}"'
        return f'<rect class="{kind}" x="{x(start):.1f}" y="{y}" {size}>{_title(title)}</rect>'

    step = next((one for one in _STEPS if seconds / one <= 12), seconds / 10)
    parts = _grid(
        [(x(n * step), _clock(n * step)) for n in range(int(seconds // step) + 1)], height
    )
    parts += [
        box("mark", *span, 0, height, f"Marked at {_clock(span[0])}") for span in sitting.marks
    ]
    for number, (policy, outcome) in enumerate(trial.outcomes.items()):
        y = _LINE * (number + 0.5)
        # Frames are judged every few seconds, so only those that were kept are drawn.
        own = [r for r in outcome.rows if r.session == sitting.name and not r.speaker]
        skipped = [r for r in own if not r.kept and r.kind != "frame"]
        marks = [box("skipped", r.offset, r.end, y - 2, 4, _told(r)) for r in skipped]
        for row in (r for r in own if r.kept):
            tall = 20 if row.picture else 12
            marks.append(box("kept", row.offset, row.end, y - tall / 2, tall, _told(row)))
        parts += [_label(policy, y), _group(number, marks)]
    return _svg(width, height, f"What each policy kept of {sitting.name}", parts)


def _told(row: Row) -> str:
    said = f" “{row.words[:300]}”" if row.words else ""
    return f"{_clock(row.offset)}{said}\n{'Kept' if row.kept else 'Skipped'}: {row.reason}"


def _clock(seconds: float) -> str:
    minutes, rest = divmod(int(seconds), 60)
    return (
        f"{minutes // 60}:{minutes % 60:02}:{rest:02}" if minutes >= 60 else f"{minutes}:{rest:02}"
    )


def _grid(ticks: Sequence[tuple[float, str]], height: float) -> list[str]:
    return [
        f'<path class="grid" d="M{x:.1f} 0V{height}"/>'
        f'<text x="{x:.1f}" y="{height + 17}" text-anchor="middle">{label}</text>'
        for x, label in ticks
    ]


def _label(policy: str, y: float) -> str:
    return f'<text x="{_LEFT - 12}" y="{y + 4}" text-anchor="end">{escape(policy[:18])}</text>'


def _group(number: int, marks: Iterable[str]) -> str:
    return f'<g class="p{number % _COLOURS}">{"".join(marks)}</g>'


def _dot(kind: str, x: float, y: float, radius: int, title: str) -> str:
    return f'<circle class="{kind}" cx="{x:.1f}" cy="{y}" r="{radius}">{_title(title)}</circle>'


def _title(text: str) -> str:
    return f"<title>{escape(text)}</title>"


def _svg(width: int, height: int, label: str, parts: Iterable[str]) -> str:
    box = f'viewBox="0 0 {width} {height + _AXIS}" role="img" aria-label="{escape(label)}"'
    return f"<svg {box}>{''.join(parts)}</svg>"
