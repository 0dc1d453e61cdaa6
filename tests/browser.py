"""Chromium, and a page that notes all that it asks for and complains of."""

import os
import re
import shutil
from contextlib import contextmanager
from urllib.parse import quote

import pytest
from playwright.sync_api import expect, sync_playwright

from flashbulb.pictures import encode_jpeg
from flashbulb.serve.http.token import token_file
from helpers import absent

PATIENCE = 30_000  # milliseconds


# For one module only: while Playwright runs, its event loop bars any other in this thread.
@pytest.fixture(scope="module")
def chromium():
    path = shutil.which("chromium") or shutil.which("chromium-browser") or absent("Chromium")
    expect.set_options(timeout=PATIENCE)
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(
            executable_path=path,
            chromium_sandbox=not (hasattr(os, "geteuid") and os.geteuid() == 0),
            args=[
                "--disable-gpu",
                "--use-fake-device-for-media-stream",
                "--deny-permission-prompts",
            ],
        )
        yield browser
        browser.close()


@pytest.fixture
def visit(chromium, serve):  # after `serve`, so that the pages close before their server does
    """Opens a page. It fails the test if it leaves its origin, or logs an unexpected error."""
    pages = []

    def visit_one(url, path="/", *, refusals=(), **options):
        # Far from the servers' zone, which is the one that must rule.
        zone = "America/Los_Angeles"
        context = chromium.new_context(base_url=url, locale="en-GB", timezone_id=zone, **options)
        context.set_default_timeout(PATIENCE)
        page = context.new_page()
        page.origin, page.asked, page.complaints = url, [], []

        def hear(message):
            expected = any(str(refusal) in message.text for refusal in refusals)
            if message.type == "error" and not expected:
                page.complaints.append(f"{message.text} {message.location['url']}")

        page.on("console", hear)
        page.on("pageerror", lambda error: page.complaints.append(str(error)))
        page.on("request", lambda request: page.asked.append(request.url))
        pages.append(page)
        if token_file().exists():
            context.request.post("/api/session", data={"token": token_file().read_text()})
        page.goto(path)
        return page

    yield visit_one
    for page in pages:
        page.context.close()
    for page in pages:
        own = (f"{page.origin}/", f"blob:{page.origin}/", "data:")
        abroad = [url for url in page.asked if not url.startswith(own)]
        assert not abroad, abroad
        assert not page.complaints, page.complaints


def address(person, rest=""):
    return f"/#/people/{quote(person, safe='')}{rest}"


def press(place, name):
    place.get_by_role("button", name=name, exact=True).click()


def ask(page, question):
    page.get_by_label("Ask a question").fill(question)
    page.keyboard.press("Enter")


def choose(page, *pictures):
    files = [
        {"name": f"{index}.jpg", "mimeType": "image/jpeg", "buffer": encode_jpeg(image)}
        for index, image in enumerate(pictures)
    ]
    with page.expect_file_chooser() as chooser:
        press(page, "Choose photos")
    chooser.value.set_files(files)


def refresh(page):
    """As on coming back to the tab, which spares a test the wait for the timer."""
    page.evaluate("document.dispatchEvent(new Event('visibilitychange'))")


def overflows(page):
    return page.evaluate(
        "[document.documentElement, ...document.querySelectorAll('dialog')]"
        ".some((node) => node.scrollWidth > node.clientWidth)"
    )


@contextmanager
def held_back(page, pattern):
    """Requests that match get their answers only when the block ends."""
    held = []
    page.route(re.compile(pattern), lambda route: held.append(route))
    yield
    assert held
    with page.expect_request_finished(lambda request: re.search(pattern, request.url)):
        for route in held:
            route.continue_()
