"""The manual's examples run, its links lead somewhere, and its generated pages are current."""

import re
import runpy
from datetime import UTC

import pytest
from PIL import Image

from flashbulb.config import load_config
from flashbulb.sources.affect import read_affect
from helpers import ROOT, START, picture

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def examples(*languages):
    fence = re.compile(rf"^```(?:{'|'.join(languages)})\n(.*?)^```", re.MULTILINE | re.DOTALL)
    return [
        pytest.param(text, id=f"{page.stem}-{number}")
        for page in PAGES
        for number, text in enumerate(fence.findall(page.read_text("utf-8")))
    ]


@pytest.fixture
def save(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Image.fromarray(picture()).save("frame.jpg")

    def save_example(text):
        (tmp_path / "example").write_text(text, "utf-8")
        return tmp_path / "example"

    return save_example


@pytest.mark.usefixtures("run")  # for its fake models
@pytest.mark.parametrize("text", examples("python"))
def test_python(save, text):
    runpy.run_path(str(save(text)), run_name="__main__")


@pytest.mark.parametrize("text", examples("yaml"))
def test_settings(save, text):
    assert load_config(save(text)).model_dump() != load_config().model_dump()


@pytest.mark.parametrize("text", examples("csv", "jsonl"))
def test_affect_files(save, text):
    assert read_affect(save(text), START, UTC)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links(page):
    for target, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text("utf-8")):
        linked = page.parent / target if target else page
        assert linked.exists(), target
        if anchor:
            headings = re.findall(r"(?m)^#+ (.*)", linked.read_text("utf-8").lower())
            assert anchor in [re.sub(r"[^\w -]", "", h).replace(" ", "-") for h in headings]


def test_the_generated_pages_are_current():
    for page, text in runpy.run_path(str(ROOT / "docs/generate.py"))["pages"]().items():
        assert page.read_text("utf-8") == text, "run python docs/generate.py"
