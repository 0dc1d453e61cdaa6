"""Live and Health in Chromium, beside a real camera stream, broker, database and proxy."""

import os
import re
import signal
import subprocess
from contextlib import ExitStack
from datetime import UTC, datetime, timedelta

import pytest
from playwright.sync_api import expect

import browser
from browser import address, ask, press
from faces import enrol, room
from flashbulb.errors import ModelUnavailableError
from flashbulb.testing import FakeCaptioner
from helpers import absent, at, picture
from robot import Broker, NetworkCamera, Watcher, installed
from servers import free_port, program, until

chromium, visit = browser.chromium, browser.visit

NGINX = """
daemon off; master_process off; pid {folder}/pid; error_log stderr; events {{}}
http {{
  access_log off; client_body_temp_path {folder}; proxy_temp_path {folder};
  fastcgi_temp_path {folder}; uwsgi_temp_path {folder}; scgi_temp_path {folder};
  server {{
    listen 127.0.0.1:{port} ssl;
    ssl_certificate {folder}/cert.pem; ssl_certificate_key {folder}/key.pem;
    location / {{
      proxy_pass {url};
      proxy_set_header Host $http_host;
      proxy_set_header X-Forwarded-Proto $scheme;
    }}
  }}
}}
"""


def fact(page, name):
    return page.locator(f"dt:text-is('{name}') + dd")


def test_beside_a_camera_and_a_broker_that_fail(memory, store, tmp_path, visit):
    if os.name != "posix":
        absent("a system on which a process can be suspended")
    enrol(memory, "ada").rename("ada", "Ada <L>")
    with ExitStack() as stack:
        broker, camera = Broker(tmp_path).start(), NetworkCamera(room("ada")).start()
        stack.callback(broker.stop)
        stack.callback(camera.stop)
        flags = "--serve", "--port", 0, "--store", store, "--mqtt", f"127.0.0.1:{broker.port}"
        watcher = Watcher(tmp_path / "log", camera.url, *flags)
        stack.callback(watcher.process.kill)
        watcher.logs("The page is at")
        url = re.search(r"is at (http://[\d.:]+)", watcher.log)[1]
        page = visit(url, "/#/live", refusals=["net::ERR_", 404])
        expect(page.locator(".face.known")).to_contain_text("Ada <L>")
        expect(page.get_by_alt_text("The camera's view")).to_have_js_property("naturalWidth", 400)
        expect(page.locator(".who")).to_contain_text("With Ada <L>")
        expect(page.locator(".entry")).to_contain_text([re.compile("Kept.*First meeting")])
        expect(page.locator(".facts .chip")).to_have_text(
            ["Answering", "On", "Working", "Connected"]
        )

        camera.view = room()
        expect(page.locator(".who")).to_contain_text("Nobody in view")
        broker.stop()
        camera.stop()
        expect(fact(page, "Broker")).to_have_text("Disconnected")
        expect(fact(page, "Camera")).to_have_text("Failing")
        expect(page.locator(".banner")).to_contain_text("Trouble.")
        assert "hunter2" not in page.content()

        watcher.process.send_signal(signal.SIGSTOP)
        expect(page.locator(".facts .chip")).to_have_text(["Not answering", *["Unknown"] * 3])
        watcher.process.send_signal(signal.SIGCONT)
        expect(fact(page, "Server")).to_have_text("Answering")
        watcher.stop()
        expect(fact(page, "Server")).to_have_text("Not answering")


def test_health_names_what_decides_and_what_was_stored_before(open_memory, serve, visit):
    open_memory().keep("ada", utterance="A gate broke.", at=at(0))
    site = serve(selective_memory={"judge_frames": True})
    page = visit(site.url, "/#/live")
    expect(fact(page, "Last scene")).to_have_text("3 Apr 2025, 14:30:00")
    expect(fact(page, "Frames")).to_have_text("Judged by adaptive")
    expect(fact(page, "Feelings")).to_have_text("Judged by pad_arousal")

    now = datetime.now(UTC)
    site.memory.feel("joy", 0.9, person="ada", at=now)
    expect(page.locator(".entry")).to_contain_text(["Waiting"])
    site.memory.see(room(), at=now + timedelta(seconds=20))
    expect(page.locator(".entry")).to_have_text([re.compile("Skipped.*Expired")])
    site.memory.forget_person("ada")
    expect(fact(page, "Last scene")).to_have_text("None is stored")
    expect(page.locator(".entry")).to_have_count(0)


def test_a_double_click_pauses(serve, visit):
    site = serve()
    page = visit(site.url, "/#/live")
    page.get_by_role("button", name="Pause").dblclick(delay=150)
    expect(page.locator(".banner")).to_contain_text("Paused.")
    assert site.memory.paused and sum("/pause" in url for url in page.asked) == 1
    press(page, "Resume")
    expect(page.locator(".banner")).to_have_count(0)
    assert not site.memory.paused


def test_a_database_and_its_outage(serve, visit, database, postgres):
    site = serve(folder=database)
    site.memory.keep("ada", picture(), utterance="My red kite flew away.", at=at(0))
    site.memory.keep("ada", utterance="A gate broke.", at=at(86400))
    page = visit(site.url, address("ada"), refusals=[503, 404])
    ask(page, "Remember my red kite?")
    expect(page.locator(".hit img")).to_have_js_property("naturalWidth", 128)
    page.get_by_role("button", name="Erase this day").last.click()
    press(page, "Erase for good")
    press(page, "Done")
    expect(page.locator(".turn, .hit")).to_have_text([re.compile("A gate broke.")])
    page.goto("/#/live")
    postgres.stop()
    expect(page.locator(".facts .chip.bad")).to_have_text("Failing")
    postgres.start()
    expect(fact(page, "Storing")).to_have_text("On")


@pytest.mark.parametrize("on_a_database", [False, True])
def test_the_next_server_makes_the_captions_that_were_pending(
    open_memory, store, request, on_a_database
):
    class Away(FakeCaptioner):
        def caption(self, image):
            raise ModelUnavailableError("It is away.")

    place = request.getfixturevalue("database") if on_a_database else store
    open_memory(folder=place, captions=False).keep("ada", picture())
    stopped = open_memory(folder=place, captioner=Away())
    stopped.start()
    until(lambda: stopped.status().unfinished)
    stopped.close(wait=False)
    (again := open_memory(folder=place)).start()  # as `serve` does
    until(lambda: again.scenes("ada")[0].description)


def test_signing_in_and_out_through_an_https_proxy(serve, visit, tmp_path, monkeypatch):
    monkeypatch.setenv("FLASHBULB_TOKEN", token := "a-token-for-this-test")
    site, port, nginx = serve(), free_port(), installed("nginx")
    site.memory.keep("ada", picture(), utterance="My kite")
    make = "req -x509 -newkey rsa:2048 -nodes -subj /CN=robot -keyout key.pem -out cert.pem"
    subprocess.run(
        [installed("openssl"), *make.split()], cwd=tmp_path, check=True, capture_output=True
    )
    (tmp_path / "conf").write_text(NGINX.format(folder=tmp_path, port=port, url=site.url))
    with program([nginx, "-e", "stderr", "-c", tmp_path / "conf"], port, tmp_path / "log"):
        options = {"refusals": [401, "net::ERR_"], "ignore_https_errors": True}
        page = visit(f"https://127.0.0.1:{port}", address("ada"), **options)
        page.get_by_label("Token").fill("wrong")
        press(page, "Sign in")
        expect(page.get_by_role("alert")).to_contain_text("That is not the token")
        page.get_by_label("Token").fill(token)
        press(page, "Sign in")
        expect(page.locator(".turn img")).to_have_js_property("naturalWidth", 128)
        opened = "new Promise((done) => (new EventSource('/api/events').onopen = () => done(true)))"
        assert page.wait_for_function(opened)  # nginx would hold the stream back

        press(page, "Sign out")
        expect(page.get_by_label("Token")).to_be_focused()
        assert page.context.cookies() == [] and "kite" not in page.content()
        page.goto(f"/?token={token}")
        expect(page.get_by_role("heading", name="People")).to_be_visible()
        assert [cookie["secure"] for cookie in page.context.cookies()] == [True]
        page.context.clear_cookies()
        expect(page.get_by_label("Token")).to_be_focused()


def test_a_silent_server_traps_nobody_in_a_dialog_and_promises_no_pause(serve, visit):
    site = serve()
    site.memory.keep("ada", utterance="A gate broke.", at=at(0))
    site.memory.pause()
    page = visit(site.url, "/#/people/ada", refusals=["net::ERR_"])
    press(page, "Erase this day")
    expect(page.get_by_role("button", name="Erase for good")).to_be_visible()
    held = []
    page.route("**/api/**", lambda route: held.append(route))
    press(page, "Erase for good")
    expect(page.get_by_role("dialog")).to_contain_text("Working…")
    expect(page.get_by_role("dialog")).to_contain_text("may still do this", timeout=15_000)
    press(page, "Close")
    expect(page.locator(".banner")).to_have_text([re.compile("Not up to date")])
    for route in held:
        route.abort()
