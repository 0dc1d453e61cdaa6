"""The page in Chromium, against a real server: people, scenes, questions and decisions."""

import json
import re
import shutil
import zipfile

import pytest
from playwright.sync_api import expect

import browser
from browser import address, ask, held_back, overflows, press, refresh
from flashbulb import Recollection
from flashbulb.privacy.terms import CONDITIONS
from helpers import at, meet, picture, show
from life import outdate, tell

chromium, visit = browser.chromium, browser.visit

DAY = 86400
MARKUP = "<img src=x onerror=alert(1)><b>bold</b>"


@pytest.fixture
def site(serve):
    site = serve()
    memory = meet(meet(site.memory), "bo")
    for index, (label, strength, colour, words) in enumerate(
        [
            ("joy", 0.9, "red", "I got the job!"),
            ("joy", 0.3, "green", "Nice weather."),
            ("sadness", 0.8, "blue", "My kite flew away."),
        ]
    ):
        show(memory, index * DAY, index * DAY, colour)
        memory.feel(label, strength, utterance=words, person="ada", at=at(index * DAY))
    memory.finish()
    return site


def cards(page):
    return page.locator(".turn")


def test_days_read_as_a_conversation_in_the_servers_zone(serve, visit):
    site, night = serve(preset="companion"), 9.5 * 3600  # midnight in Zurich
    show(site.memory, night + 60, night + 180, person="slack:U1", step=20, source="kitchen")
    for second, speaker, words in [
        (-9, MARKUP, "She needs rest"),
        (90, None, "My pills?"),
        (99, "agent", "With food"),
    ]:
        site.memory.keep("slack:U1", utterance=words, speaker=speaker, at=at(night + second))
    page = visit(site.url)
    page.get_by_role("link", name="slack:U1").click()
    later, earlier = (page.get_by_role("region", name=f" {day} April 2025") for day in (4, 3))
    lines = [
        "Seen 00:01 to 00:03 · kitchen",
        "First meeting",
        "My pills?",
        "With foodThe agent00:01",
    ]
    expect(later.locator(".turn, .visit")).to_contain_text(lines)
    expect(earlier.locator(".turn")).to_have_text(f"She needs rest{MARKUP}23:59")
    expect(page.get_by_text("Days and times are in Europe/Zurich.")).to_be_visible()


def test_the_days_by_keyboard_with_reload_and_back(site, visit):
    page = visit(site.url)
    page.get_by_role("link", name="ada").press("Enter")
    expect(page.locator(".day")).to_have_text(
        [re.compile(f"{day} April 2025") for day in (5, 4, 3, 2)]
    )
    for text in ("My kite flew away.", "Something blue.", "sadness 0.80"):
        expect(cards(page).first).to_contain_text(text)

    cards(page).first.press("Enter")
    expect(page.get_by_role("dialog").get_by_alt_text("Something blue.")).to_be_visible()
    expect(page.locator(".why")).to_contain_text("Sadness at 0.80 was strong enough.")
    page.keyboard.press("Escape")
    expect(page).to_have_url(site.url + address("ada"))
    expect(cards(page).first).to_be_focused()

    page.keyboard.press("Enter")
    expect(page.get_by_role("dialog")).to_be_visible()
    page.reload()
    expect(page.get_by_role("dialog")).to_contain_text("My kite flew away.")
    page.go_back()
    expect(page.get_by_role("dialog")).to_have_count(0)
    page.go_back()
    expect(page.get_by_role("heading", name="People")).to_be_visible()


def test_a_question_is_answered_or_honestly_not(site, visit):
    page = visit(site.url, address("ada"), refusals=[404])
    ask(page, "Remember my blue kite?")
    best = site.memory.recall("ada", "Remember my blue kite?")[0]
    hit = page.locator(".hit").first
    expect(hit).to_contain_text("My kite flew away.")
    expect(hit).to_contain_text(f"{best.confidence:.0%} confident")
    expect(hit).to_contain_text(best.why[0], ignore_case=True)

    site.memory.forget_scenes("ada", [best.scene.id])
    expect(page.get_by_text("My kite flew away.")).to_have_count(0)
    assert sum("/recall" in url for url in page.asked) == 1  # a study would log a second

    ask(page, "Remember our trip to Paris?")
    expect(page.get_by_text("Nothing like that")).to_be_visible()
    assert page.url == site.url + address("ada")  # and so no question is in the browser's history


def test_an_answer_shows_its_context_and_the_box(serve, visit):
    site = serve()
    asked, answer = tell(site.memory, (1, "Which kite?", "agent"), (1, "The one from Oslo."))
    shown = site.memory.keep("ada", picture(), at=answer.at)
    found = Recollection(shown, 0.9, context=(asked,), box=(0.5, 0.25, 0.25, 0.5), beside="sofa")
    site.memory.recall = lambda *_, **__: [found]  # only the real detector finds things
    page = visit(site.url, address("ada"), refusals=[404])
    ask(page, "Where is my kite?")
    expect(page.locator(".hit")).to_contain_text(re.compile("The agent: Which kite.*by the sofa"))
    expect(page.locator(".hit .picture.loaded")).to_be_visible()
    image, box = (page.locator(f".hit {part}").bounding_box() for part in ("img", ".found"))
    assert image["width"] / image["height"] == pytest.approx(128 / 96, abs=0.01)
    assert (box["x"] - image["x"], box["height"]) == pytest.approx(
        (image["width"] / 2, image["height"] / 2), abs=1
    )
    site.memory.forget_scenes("ada", [asked.id])
    expect(page.locator(".hit")).not_to_contain_text("Which kite")


@pytest.mark.parametrize("bar", ["withdrawn", "off"])
def test_someone_who_is_not_recalled_is_said_to_be(site, visit, bar):
    page = visit(site.url, address("ada"), refusals=[409])
    ask(page, "Remember my blue kite?")
    expect(page.locator(".hit").first).to_be_visible()
    (site.memory.set_consent if bar == "withdrawn" else site.memory.set_condition)("ada", bar)
    refresh(page)
    expect(page.locator(".notice")).to_contain_text(re.compile(f"Nothing is recalled.*{bar}"))
    expect(page.locator(".hit")).to_have_count(0)
    expect(page.get_by_label("Ask a question")).to_be_hidden()


def test_the_briefing_and_a_correction(serve, visit):
    site = serve()
    site.memory.keep("ada", utterance="The bet is next Friday.")
    page = visit(site.url, address("ada", "/briefing"), refusals=[422])
    page.get_by_label("If they said").fill("When is the bet?")
    page.keyboard.press("Enter")
    expect(page.locator(".brief")).to_contain_text('they said "The bet is next Friday."')
    expect(page.locator(".plan strong")).to_have_text(re.compile("^(Fri|Tomorrow)"))
    page.locator(".plan").click()
    press(page, "Correct")
    page.get_by_label("What was really said").fill("  ")
    press(page, "Save")
    expect(page.get_by_role("alert").filter(has_text=re.compile(r"\w"))).to_have_text(
        "It is empty. Type something."
    )
    page.get_by_label("What was really said").fill("The vet is next Friday.")
    press(page, "Save")
    expect(page.locator("dialog .said, .plan .said")).to_have_text(["The vet is next Friday."] * 2)
    expect(page.get_by_text("The bet is")).to_have_count(0)


def test_an_outdated_answer_is_marked_for_as_long_as_it_is(serve, visit, monkeypatch):
    site = serve()
    old, new = tell(site.memory, (9, "I live in Berlin."), (3, f"Lisbon now. {MARKUP}"))
    outdate(monkeypatch, old, new)
    page = visit(site.url, address("ada"), refusals=[404])
    ask(page, "Do I live in Berlin?")
    expect(page.locator(".hit")).to_contain_text(re.compile("Berlin.*Outdated.*Lisbon now. <img"))
    site.memory.forget_scenes("ada", [new.id])
    expect(page.locator(".hit")).not_to_contain_text(re.compile("Outdated|Lisbon"))


def test_a_visit_is_an_answer_that_leads_nowhere(serve, visit):
    site = serve(preset="companion")
    for person, second in ("ada", 0), ("bo", DAY):
        show(site.memory, second, second + 1, person=person)
    site.memory.finish()
    page = visit(site.url, address("ada"))
    ask(page, "Who visited on 4 April 2025?")
    expect(page.locator(".hit")).to_contain_text("bo was here")
    site.memory.keep("ada", utterance="A gate broke.")
    expect(cards(page).first).to_contain_text("A gate broke.")
    expect(page.locator(".hit")).to_contain_text("bo was here")
    expect(page.locator(".hit a, .hit .picture")).to_have_count(0)
    assert not any("visit_" in url for url in page.asked)


def test_a_late_answer_is_not_shown_under_another_person(site, visit):
    page = visit(site.url, address("ada"))
    with held_back(page, "/ada/recall"):
        ask(page, "Remember my blue kite?")
        page.get_by_role("link", name="All people").click()
        page.get_by_role("link", name=re.compile("^bo")).click()
        expect(cards(page)).to_have_count(1)
    ask(page, "Remember our trip to Paris?")
    expect(page.get_by_text("Nothing like that")).to_be_visible()
    expect(page.get_by_text("kite")).to_have_count(0)


def test_erasing_a_day_takes_its_feelings_too(site, visit):
    page = visit(site.url, address("ada"))
    day = page.get_by_role("region", name=" 4 April 2025")
    expect(day).to_contain_text("No scenes. The log holds 1 decision.")
    press(day, "Erase this day")
    expect(page.get_by_role("dialog")).to_contain_text(
        re.compile("Europe/Zurich.*1 logged decision")
    )
    press(page, "Erase for good")
    press(page, "Done")
    expect(day).to_have_count(0)
    page.get_by_role("link", name="Settings").click()
    page.get_by_label("From").fill("2025-04-03")
    page.get_by_label("To, if").fill("2025-04-05")
    press(page, "Erase these days")
    press(page, "Erase for good")
    expect(page.get_by_role("dialog", name="Erased")).to_contain_text("2 scenes")
    assert [decision.at for decision in site.memory.decisions("ada")] == [at(-DAY)]


def test_back_disarms_an_erasure_and_one_under_way_ends_in_its_receipt(site, visit):
    page = visit(site.url, address("ada"), refusals=[404])
    cards(page).first.click()
    press(page, "Erase")
    expect(page.get_by_text("It cannot be undone.")).to_be_visible()
    page.go_back()
    expect(page.get_by_role("dialog")).to_have_count(0)
    assert len(site.memory.scenes("ada")) == 3

    cards(page).first.click()
    press(page, "Erase")
    with held_back(page, r"dry_run=false"):
        press(page, "Erase for good")
        expect(page.get_by_role("button", name="Cancel")).to_be_disabled()
        for _ in range(3):
            page.keyboard.press("Escape")
        page.go_back()
    expect(page.get_by_role("dialog", name="Erased")).to_contain_text("1 scene")


def test_pin_move_and_erase_a_scene(site, visit):
    memory, page = site.memory, visit(site.url, address("ada"), refusals=[404])
    _, job, kite = memory.scenes("ada")
    cards(page).first.click()
    press(page, "Pin")
    expect(cards(page).first).to_contain_text("Pinned")
    assert memory.pinned("ada") == {kite.id}
    press(page, "Unpin")
    expect(cards(page).first).not_to_contain_text("Pinned")
    assert not memory.pinned("ada")

    press(page, "Move")
    page.get_by_label("Move to", exact=True).fill("boo")
    press(page.get_by_role("dialog", name="Move to another person"), "Move")
    press(page, "Use bo")
    expect(cards(page)).to_have_count(2)
    assert memory.scenes("bo")[-1].utterance == kite.utterance

    cards(page).first.click()
    press(page, "Erase")
    expect(page.get_by_role("dialog", name="Erase this scene?")).to_contain_text("1 scene")
    press(page, "Cancel")
    assert job.image_path.exists()
    press(page, "Erase")
    press(page, "Erase for good")
    expect(page.get_by_role("dialog", name="Erased")).to_contain_text("Backups, snapshots")
    press(page, "Done")
    expect(cards(page)).to_have_count(1)
    assert not job.image_path.exists()


def test_settings_export_and_erasing_a_person(site, visit):
    memory, page = site.memory, visit(site.url, address("ada", "/settings"), refusals=[404])
    page.get_by_label("Name", exact=True).fill("Ada Lovelace")
    page.get_by_label("Consent", exact=True).select_option("paused")
    condition = page.get_by_label("Condition", exact=True)
    expect(condition.locator("option")).to_have_count(len(CONDITIONS) + 1)
    condition.select_option("off")
    expect(page.get_by_text("Not saved yet: name, consent, condition.")).to_be_visible()
    page.get_by_label("Name", exact=True).press("Enter")
    expect(page.get_by_role("heading", level=1)).to_have_text("Ada Lovelace")
    expect(page.locator("main .chip")).to_have_text(["Consent paused", "Condition: off"])
    profile = memory.profile("ada")
    assert (profile.name, profile.consent, profile.condition) == ("Ada Lovelace", "paused", "off")

    def exported(link):
        with page.expect_download() as download:
            page.get_by_role("link", name=link).click()
        assert download.value.suggested_filename.endswith(".zip")
        with zipfile.ZipFile(download.value.path()) as archive:
            return {name.split("/")[1] for name in archive.namelist() if name.startswith("people/")}

    assert exported("Export this person") == {"ada"}
    press(page, "Erase this person")
    expect(page.get_by_role("dialog")).to_contain_text("3 scenes")
    assert memory.people() == ["ada", "bo"]
    press(page, "Erase for good")
    expect(page.get_by_role("dialog")).to_contain_text("Out of reach")
    press(page, "Done")
    expect(page.get_by_text("1 person in this memory")).to_be_visible()
    assert memory.people() == ["bo"]
    assert exported("Export all") == {"bo"}


def test_updates_keep_the_focus_and_what_is_typed(site, visit, open_memory):
    page = visit(site.url, address("ada"))
    box = page.get_by_label("Ask a question")
    box.fill("half a quest")
    cards(page).first.focus()
    site.memory.keep("ada", picture(seed=5), utterance="From here", at=at(2 * DAY + 60))
    expect(cards(page).nth(1)).to_contain_text("From here")
    open_memory().keep("ada", picture(seed=6), utterance="From elsewhere", at=at(3 * DAY))
    refresh(page)
    expect(cards(page).first).to_contain_text("From elsewhere")
    expect(cards(page).filter(has_text="kite")).to_be_focused()
    expect(box).to_have_value("half a quest")


@pytest.mark.parametrize("person", ["Zoë #1", "50%", "李雷"])
def test_odd_ids_and_markup_stay_text(serve, visit, person):
    site = serve()
    site.memory.keep(person, picture(), utterance=MARKUP, description=MARKUP)
    site.memory.rename(person, MARKUP)
    page = visit(site.url)
    page.get_by_role("link", name=MARKUP).click()
    expect(page.get_by_role("heading", level=1)).to_have_text(MARKUP)
    cards(page).click()
    dialog = page.get_by_role("dialog")
    expect(dialog.get_by_text(MARKUP)).to_have_count(3)
    expect(dialog.get_by_role("img")).to_have_js_property("naturalWidth", 128)
    expect(page.locator("img[src=x], b:text-is('bold')")).to_have_count(0)


def test_nothing_overflows_a_phone(site, visit):
    person, long = "W" * 60, "W" * 300 + " مرحبا بالعالم " * 20
    site.memory.keep(person, picture(), utterance=f"kite {long}", description=long)
    site.memory.rename(person, long)
    site.memory.pause()
    page = visit(site.url, viewport={"width": 360, "height": 740})
    for path, awaited in [
        ("/#/", ".card"),
        ("/#/live", ".facts"),
        ("/#/try", ".drop"),
        (address("ada", "/decisions"), ".chart .mark"),
        (address(person, "/settings"), ".setting"),
        (address("ada", "/briefing"), ".brief"),
        (address(person), ".turn"),
    ]:
        page.goto(path)
        expect(page.locator(awaited).first).to_be_visible()
        expect(page.get_by_text("Nothing is stored for anyone.")).to_be_in_viewport()
        assert not overflows(page), path
    ask(page, "red kite")
    page.locator(".match").click()
    assert not overflows(page)
    press(page, "Erase")
    expect(page.get_by_text("It cannot be undone.")).to_be_visible()
    assert not overflows(page)


def test_a_large_store_loads_a_page_at_a_time(serve, visit, store):
    site = serve()
    first = site.memory.keep("ada", picture(), description="The first", at=at(0))
    folder = first.image_path.parent.parent
    for index in range(1, 1000):
        name = f"scene_{index}"
        record = {
            "scene_id": name,
            "timestamp": at(index * 60 if index < 500 else index * DAY).isoformat(),
            "description": name,
        }
        (folder / "images" / f"{name}.jpg").hardlink_to(first.image_path)
        (folder / "metadata" / f"{name}_metadata.json").write_text(json.dumps(record))
    for index in range(200):
        (store / f"p{index:03}").mkdir()
        record = {"user_id": f"p{index:03}", "user_name": f"Müller {199 - index}"}
        (store / f"p{index:03}" / "user_info.json").write_text(json.dumps(record))

    page = visit(site.url, address("ada"))
    expect(cards(page)).to_contain_text([f"scene_{index}" for index in range(999, 992, -1)])
    expect(cards(page).first.locator("img")).to_have_js_property("complete", True)
    assert all("?side=" in url for url in page.asked if "/image" in url)
    for step, first in ("Older days", "scene_992"), ("Newer days", "scene_999"):
        page.get_by_role("link", name=step).click()
        expect(cards(page).first).to_contain_text(first)
    page.get_by_label("Go to a day").fill("2025-05-01")
    page.keyboard.press("Enter")
    expect(cards(page)).to_have_count(40)
    expect(page.locator(".month a")).to_have_text(["3"])
    for _ in range(3):
        with page.expect_request_finished(lambda request: "/scenes?" in request.url):
            page.get_by_role("button", name="Show earlier").click()
    expect(cards(page).first).to_contain_text("The first")

    page.goto("/#/")
    names = ["ada", *(f"Müller {index}" for index in range(23))]
    expect(page.locator(".people h2")).to_have_text(names)
    page.get_by_label("Find a person").fill("muller 199")
    expect(page.locator(".people .card")).to_have_text([re.compile("p000")])
    assert "muller" not in page.url


def test_what_is_missing_is_said(site, visit):
    site.memory.scenes("bo")[0].image_path.write_bytes(b"damaged")
    page = visit(site.url, address("bo"), refusals=[404, "ERR_FAILED"])
    expect(page.get_by_text("The picture is missing")).to_be_visible()
    for path, text in [
        (address("bo", "?scene=gone"), "This scene is not here"),
        (address("nobody"), "No such person"),
        ("/#/nowhere", "There is no such page"),
    ]:
        page.goto(path)
        expect(page.get_by_text(text)).to_be_visible()

    page.route("**/api/**", lambda route: route.abort())
    page.goto("/#/")
    refresh(page)
    expect(page.get_by_text("Not up to date.")).to_be_visible()
    expect(page.get_by_text("That could not be loaded")).to_be_visible()
    page.unroute("**/api/**")
    refresh(page)
    expect(page.locator(".people .card")).to_have_count(2)
    expect(page.get_by_text("Not up to date.")).to_have_count(0)


def test_the_theme_follows_the_system_until_it_is_chosen(serve, visit):
    page = visit(serve().url, color_scheme="dark")
    expect(page.locator("body")).to_have_css("background-color", "rgb(19, 22, 24)")
    press(page, "Dark theme")
    page.reload()
    expect(page.locator("body")).to_have_css("background-color", "rgb(247, 246, 242)")


def test_the_link_to_the_api_shows_its_operations(serve, visit):
    page = visit(serve().url)
    page.get_by_role("link", name="API").click()
    expect(page.locator('[data-path="/api/people/{id}/recall"]')).to_be_visible()


def test_an_export_opens_offline(memory, visit, tmp_path):
    memory.keep("Zoë #1", picture(), utterance="<b>My kite</b>")
    memory.export_archive(tmp_path / "all.zip")
    shutil.unpack_archive(tmp_path / "all.zip", tmp_path / "all")
    folder = (tmp_path / "all").as_uri()
    page = visit(folder, f"{folder}/index.html")
    expect(page.get_by_text("<b>My kite</b>")).to_be_visible()
    expect(page.get_by_text("are in Europe/Zurich")).to_be_visible()
    expect(page.get_by_role("img")).to_have_js_property("naturalWidth", 128)
