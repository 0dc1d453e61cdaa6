"""The sliders in Chromium: the setting that is copied gives what the page predicted."""

import re

import pytest
import yaml
from playwright.sync_api import expect

import browser
from browser import address, press
from flashbulb.selection.disclosure import Disclosure
from helpers import COLOURS, at, configured, meet, picture, show

chromium, visit = browser.chromium, browser.visit

FEELINGS = [("joy", 0.9), ("joy", 0.3), ("sadness", 0.8), ("anger", 0.2), ("fear", 0.7)]


@pytest.fixture(autouse=True)
def _disclosure_by_number(monkeypatch):
    monkeypatch.setattr(
        Disclosure, "of", lambda _, words, *__: int(words.split()[1]) * 37 % 100 / 100
    )


def live(memory):
    """Feelings, words, and then views that each last a minute."""
    meet(memory)
    for number, feeling in enumerate(FEELINGS):
        show(memory, -9000 + 100 * number, -9000 + 100 * number, "green")
        memory.feel(*feeling, person="ada", at=at(-9000 + 100 * number))
    memory.finish()
    for number in range(30):
        memory.hear(f"Item {number} is w{number}", person="ada", at=at(-5000 + 60 * number))
    for second in range(0, 360, 20):
        memory.see(picture(COLOURS[second // 60 % 3], second // 60), person="ada", at=at(second))
    memory.finish()
    return memory


@pytest.mark.parametrize(
    ("kind", "part", "slider", "value", "preset"),
    [
        ("affect", "Feelings", "Least strength", "0.4", "default"),
        ("words", "Words", "Share of turns", "0.05", "companion"),
        ("frame", "Frames", "Most frames", "0", "default"),
        ("frame", "Frames", "Least novelty", "1", "default"),
    ],
)
def test_each_kind_has_its_control(
    serve, visit, open_memory, tmp_path, kind, part, slider, value, preset
):
    rules = {"judge_frames": True, "frames_per_hour": 10, "keep_essentials": False}
    site = serve(preset=preset, selective_memory=rules)
    live(site.memory)
    clipboard = ["clipboard-read", "clipboard-write"]
    page = visit(site.url, address("ada", "/decisions"), permissions=clipboard)
    card = page.get_by_role("region", name=part)
    expect(card).to_contain_text("as many as")
    card.get_by_label(slider).fill(value)
    press(page, "Copy")  # at once, before the server has answered
    expect(page.get_by_text("Copied.")).to_be_visible()
    expect(card).to_contain_text(re.compile("(more|fewer) than"))
    predicted = int(re.search(r"(\d+) of", card.inner_text().partition("Would")[2])[1])
    copied = yaml.safe_load(page.evaluate("navigator.clipboard.readText()"))["selective_memory"]
    assert list(copied.values()) == [float(value)]

    config = configured(preset=preset, selective_memory=rules | copied)
    made = live(open_memory(folder=tmp_path / "again", config=config)).decisions("ada")
    assert predicted == sum(d.kept and not d.passed_over for d in made if d.kind == kind)

    restarted = serve(preset=preset, selective_memory=rules | copied)
    page = visit(restarted.url, address("ada", "/decisions"))
    expect(page.get_by_role("region", name=part).get_by_label(slider)).to_have_value(value)


def test_the_chart_and_the_table_follow_the_slider(serve, visit):
    site = serve()
    live(site.memory)
    page = visit(site.url, address("ada", "/decisions"))
    page.get_by_role("link", name="Feelings").click()
    expect(page.locator("tbody tr")).to_have_count(len(FEELINGS))
    page.get_by_label("Least strength").fill("0.4")
    expect(page.get_by_role("row").filter(has_text="Would be skipped")).to_contain_text("Sadness")
    page.locator(".chart .lost").hover()
    expect(page.locator(".readout")).to_contain_text("Kept at 0.32")
    press(page, "Reset")
    expect(page.get_by_label("Least strength")).to_have_value("0.25")
    expect(page.locator(".chart .lost")).to_have_count(0)
