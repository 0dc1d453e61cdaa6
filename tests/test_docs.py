"""The manual's examples run, its links lead somewhere, and its generated pages are current."""

import re
import runpy

import pytest
from PIL import Image

from flashbulb.config import load_config
from flashbulb.study.manifest import read_manifest
from helpers import ROOT, picture, turns_in
from manual import PAGES, examples
from upstream import upstream
from voices import talk, write_sound


@pytest.fixture
def save(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Image.fromarray(picture()).save("frame.jpg")
    write_sound(tmp_path / "turn.wav", talk("I am allergic to peanuts."))

    def save_example(text):
        (tmp_path / "example").write_text(text, "utf-8")
        return tmp_path / "example"

    return save_example


@pytest.mark.usefixtures("run")  # for its fake models
@pytest.mark.parametrize("text", examples("python"))
def test_python(save, serve, monkeypatch, text):
    with upstream() as server:
        if "localhost:8750" in text:
            proxy = serve(preset="companion", serve={"upstream": server.url})
            monkeypatch.setenv("FLASHBULB_TOKEN", proxy.site.access.token)
            text = text.replace("http://localhost:8750", proxy.url)
        example = save(text.replace("http://localhost:11434/v1", server.url))
        runpy.run_path(str(example), run_name="__main__")


def test_no_example_is_of_a_kind_that_no_test_runs():
    opened = (re.findall(r"```(\w+)", page.read_text("utf-8")) for page in PAGES)
    tested = {"python", "yaml", "csv", "jsonl", "sh", "json"}
    assert {language for found in opened for language in found} == tested | {"text"}


@pytest.mark.parametrize("text", examples("yaml"))
def test_settings(save, text):
    if "sessions:" in text:
        assert read_manifest(save(text).rename("lab.yaml"), (), load_config()).arms
        return
    assert load_config(save(text)).model_dump() != load_config().model_dump()


@pytest.mark.parametrize("text", examples("csv", "jsonl"))
def test_affect_files(save, text):
    assert turns_in(affect=save(text))


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links(page):
    link = r'(?:\]\(|src=")(?!http)([^)#"]*)#?([^)"]*)'
    for target, anchor in re.findall(link, page.read_text("utf-8")):
        linked = page.parent / target if target else page
        assert linked.exists(), target
        if anchor:
            headings = re.findall(r"(?m)^#+ (.*)", linked.read_text("utf-8").lower())
            assert anchor in [re.sub(r"[^\w -]", "", h).replace(" ", "-") for h in headings]


def test_the_generated_pages_are_current():
    for page, text in runpy.run_path(str(ROOT / "docs/generate.py"))["pages"]().items():
        assert page.read_text("utf-8") == text, "run python docs/generate.py"
    assert "## flashbulb people merge" in (ROOT / "docs/commands.md").read_text("utf-8")
