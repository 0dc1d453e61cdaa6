"""An archive's page. It runs no script, and loads nothing but the pictures beside it."""

from collections.abc import Mapping, Sequence
from html import escape
from typing import Any
from urllib.parse import quote

from flashbulb.text import counted

Row = Mapping[str, Any]

_HEAD = """<!doctype html>
<html lang="en"><meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy"
  content="default-src 'none'; img-src 'self' file:; style-src 'unsafe-inline'">
<title>What flashbulb holds</title>
<style>
:root { color-scheme: light dark; font: 16px/1.45 system-ui, sans-serif }
body { max-width: 70rem; margin: 2rem auto; padding: 0 1rem; overflow-wrap: anywhere }
section { display: grid; gap: 1.5rem; grid-template-columns: repeat(auto-fill, minmax(16rem, 1fr)) }
figure, p { margin: .3rem 0 }
img { width: 100%; aspect-ratio: 4/3; object-fit: contain; border-radius: .5rem; background: #8882 }
small { opacity: .7 }
</style>
<h1>What flashbulb holds</h1>
<p>Captions are written by a model, and can be wrong. The CSV files beside this page hold the same
as tables, with the decisions that were made. Enrolled faces and other files are under
<code>people</code>.</p>
"""


def page(people: Sequence[Row], scenes: Sequence[Row], zone: str) -> bytes:
    parts = [_HEAD, f"<p>Times here, and <code>local_time</code> there, are in {escape(zone)}.</p>"]
    figures: dict[str, list[str]] = {}
    for scene in scenes:
        figures.setdefault(scene["person"], []).append(_figure(scene))
    for person in people:
        facts = (
            f"{counted(person['scenes'], 'scene')}, consent {person['consent'] or 'not recorded'}"
        )
        parts += [
            f'<h2 dir="auto">{escape(person["name"])}</h2>',
            f"<p><bdi>{escape(person['person'])}</bdi>: {facts}</p>",
            *("<section>", *figures.get(person["person"], ()), "</section>"),
        ]
    return "\n".join(parts).encode(errors="replace")


def _figure(scene: Row) -> str:
    text = {key: escape(str(value or "")) for key, value in scene.items()}
    image = quote(scene["image"] or "")
    picture = f'<a href="{image}"><img loading="lazy" src="{image}" alt="The scene"></a>'
    who = {"": "They", "agent": "The agent"}.get(text["speaker"], text["speaker"])
    said = (
        f'<p><bdi>{who}</bdi> said: <q dir="auto">{text["utterance"]}</q></p>'
        if scene["utterance"]
        else ""
    )
    when = text["local_time"]
    return (
        f"<figure>{picture if image else ''}<figcaption>{said}<p>{text['description']}</p>"
        f"<small>{when} {text['emotion_label']}<br>{text['reason']}</small></figcaption></figure>"
    )
