"""The pages of the manual, and the examples in them."""

import re
import textwrap

import pytest

from helpers import ROOT

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def fences(page, *languages):
    fence = rf"(?ms)^ *```(?:{'|'.join(languages)})\n(.*?)^ *```"
    return [textwrap.dedent(text) for text in re.findall(fence, page.read_text("utf-8"))]


def examples(*languages):
    return [
        pytest.param(text, id=f"{page.stem}-{number}")
        for page in PAGES
        for number, text in enumerate(fences(page, *languages))
    ]
