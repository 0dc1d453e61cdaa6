"""Try, in Chromium against a real server: words, photos, the camera and the microphone."""

import io
import re
from datetime import UTC, datetime, timedelta

import numpy as np
import pillow_heif
from PIL import Image
from playwright.sync_api import expect

import browser
from browser import choose, press
from faces import enrol, room
from flashbulb import Identity
from flashbulb.pictures import encode_jpeg
from flashbulb.records import SLICE
from helpers import colour_of, meet, picture
from upstream import said
from voices import ToneDetector, ToneRecogniser

chromium, visit = browser.chromium, browser.visit


def latest(page):
    return page.locator(".entry").first


def name(page, person):
    page.get_by_label("Person", exact=True).fill(person)


def talk(page, words, label=""):
    page.get_by_label("Words").fill(words)
    page.get_by_label("The agent's feeling").select_option(label)
    page.get_by_label("Words").press("Enter")


def test_from_an_empty_store_to_a_conversation_in_words(serve, visit):
    site = serve(preset="companion")
    page = visit(site.url, refusals=[404])
    page.get_by_role("main").get_by_role("link", name="Try it").click()
    talk(page, "I live in Leeds.")
    expect(page.get_by_text("Type the person's id first.")).to_be_visible()
    name(page, "Zoë #1")
    press(page, "They say it")
    press(page, "Add a new person")
    expect(latest(page)).to_contain_text(re.compile("Kept.*I live in Leeds"))
    page.get_by_label("Words").fill("Leeds has a fine canal.")
    page.get_by_role("button", name="The agent says it").dblclick(delay=150)
    expect(page.locator(".entry")).to_have_count(2)
    assert said(site.memory, "Zoë #1") == [
        (None, "I live in Leeds."),
        ("agent", "Leeds has a fine canal."),
    ]
    expect(page.locator(".error:not(:empty)")).to_have_count(0)

    page.get_by_label("Words").fill("Half a sent")
    choose(page, picture())
    latest(page).get_by_role("link").click()
    expect(page.get_by_role("dialog")).to_contain_text("fine canal")
    page.go_back()
    expect(page.get_by_label("Words")).to_have_value("Half a sent")
    expect(page.get_by_alt_text("The chosen photo")).to_have_js_property("naturalWidth", 128)
    press(page, "Put away")
    talk(page, "Forget that I told you about Leeds.")
    press(page, "Erase 2 scenes")
    press(page, "Erase for good")
    press(page, "Done")
    assert said(site.memory, "Zoë #1") == [] and "Leeds" not in page.content()


def test_a_mistyped_id_makes_nobody(serve, visit):
    site = serve()
    meet(site.memory, "grace")
    page = visit(site.url, "/#/try?person=grcae", refusals=[404])
    talk(page, "I got the job!", "joy")
    press(page, "Cancel")
    press(page, "They say it")
    press(page, "Use grace")
    expect(latest(page)).to_contain_text(re.compile("Kept.*Joy at 0.80 was strong enough"))
    assert site.memory.people() == ["grace"]


def test_each_turn_has_its_own_words_and_the_photo_that_is_shown(serve, visit):
    site = serve()
    meet(site.memory)
    page, other = (visit(site.url, "/#/try?person=ada") for _ in range(2))
    talk(page, "No picture of this.", "anger")
    expect(page.locator(".entry")).to_have_count(1)
    choose(other, picture("red", 1))
    talk(other, "From the other tab.", "fear")
    expect(latest(other)).to_contain_text("Kept")
    choose(page, picture("green", 2), picture("blue", 3))
    talk(page, "The green one.", "joy")
    expect(page.locator(".entry")).to_have_count(2)
    expect(page.get_by_alt_text("The chosen photo")).to_be_hidden()
    page.get_by_alt_text("1.jpg").click()
    page.get_by_label("Words").fill("Off the record, I owe Mick money.")
    page.get_by_role("button", name="Keep this picture").dblclick(delay=150)
    expect(page.locator(".entry")).to_have_count(3)
    talk(page, "Nor of this.", "surprise")
    expect(page.locator(".entry")).to_have_count(4)
    site.memory.finish()
    assert [
        (s.utterance, s.has_picture and colour_of(s.image_path))
        for s in site.memory.scenes("ada")[1:]
    ] == [
        ("No picture of this.", False),
        ("From the other tab.", "red"),
        ("The green one.", "green"),
        (None, "blue"),
        ("Nor of this.", False),
    ]


def test_consent_enrolment_and_a_face_that_is_not_theirs(serve, visit):
    site = serve(privacy={"opt_in": True})
    page = visit(site.url, "/#/try?person=ada", refusals=[404, 409, 422])
    choose(page, room("ada"), room())
    press(page, "Enrol the face")
    press(page, "Add a new person")
    expect(page.locator(".error:not(:empty)")).to_have_text(re.compile("^[^`]*under Settings.$"))
    press(page, "Record their consent")
    expect(latest(page)).to_contain_text("Their consent is recorded.")
    press(page, "Enrol the face")
    expect(latest(page)).to_contain_text(re.compile("1 photo left out.*1.jpg shows no face"))
    press(page, "Who is this?")
    expect(latest(page)).to_contain_text("This is ada")

    choose(page, room("cy"))
    for start, doubt in [
        (lambda: talk(page, "I am not her.", "joy"), "not the one that ada is enrolled with"),
        (lambda: press(page, "Keep this picture"), "not the one that ada is enrolled with"),
        (lambda: press(page, "Enrol the face"), "0.jpg is unlike that of ada"),
    ]:
        start()
        expect(page.get_by_role("dialog")).to_contain_text(doubt)
        expect(page.get_by_role("dialog")).not_to_contain_text("force")
        page.keyboard.press("Enter")  # which cancels
        expect(page.get_by_role("dialog")).to_have_count(0)
    assert (site.memory.profile("ada").faces, site.memory.scenes("ada")) == (1, [])
    press(page, "Enrol the face")
    press(page, "Enrol it anyway")
    expect(latest(page)).to_contain_text("known from 2 photos")


def test_a_heic_is_shown_and_a_file_that_is_no_picture_is_named(serve, visit):
    site = serve()
    meet(site.memory)
    page = visit(site.url, "/#/try?person=ada", refusals=[422])
    pillow_heif.from_pillow(Image.fromarray(picture())).save(heic := io.BytesIO())
    dropped = page.evaluate_handle(
        """(bytes) => {
            const transfer = new DataTransfer();
            transfer.items.add(new File([new Uint8Array(bytes)], "phone.heic"));
            return transfer;
        }""",
        list(heic.getvalue()),
    )
    page.locator(".drop").dispatch_event("drop", {"dataTransfer": dropped})
    expect(page.get_by_alt_text("The chosen photo")).to_have_js_property("naturalWidth", 128)
    notes = {"name": "notes.jpg", "mimeType": "image/jpeg", "buffer": encode_jpeg(picture())[:20]}
    page.locator("[type=file]").set_input_files([notes])
    expect(page.locator(".error:not(:empty)")).to_contain_text("notes.jpg: ")
    talk(page, "It does not hold up my words.", "joy")
    expect(latest(page)).to_contain_text("Kept")
    assert not site.memory.scenes("ada")[-1].has_picture


def test_two_files_of_one_name_do_not_vouch_for_each_other(serve, visit):
    site = serve()
    meet(site.memory)
    page = visit(site.url, "/#/try?person=ada", refusals=[422])
    files = [
        {"name": "image.jpg", "mimeType": "image/jpeg", "buffer": encode_jpeg(room(who))}
        for who in ("ada", "cy")
    ]
    page.locator("[type=file]").set_input_files(files)
    press(page, "Enrol the face")
    expect(page.get_by_role("dialog")).to_contain_text("image.jpg (file 2) is unlike")
    assert site.memory.profile("ada").faces == 0


def test_words_leave_the_log_when_another_program_corrects_them(serve, visit, open_memory):
    site = serve(preset="companion")
    meet(site.memory)
    page = visit(site.url, "/#/try?person=ada")
    talk(page, "I take warfarin daily.")
    expect(latest(page)).to_contain_text("warfarin")
    open_memory().correct("ada", site.memory.scenes("ada")[-1].id, "I take aspirin daily.")
    expect(page.locator(".entry")).to_have_count(0, timeout=15_000)
    assert site.site.recent.decisions() == []


def test_a_withdrawal_is_not_undone_by_one_click(serve, visit):
    site = serve()
    meet(site.memory)
    site.memory.set_consent("ada", "withdrawn")
    page = visit(site.url, "/#/try?person=ada")
    press(page, "Record their consent")
    expect(page.get_by_role("dialog")).to_contain_text("ada has withdrawn their consent")
    assert site.memory.terms("ada").withdrawn
    press(page, "They have agreed")
    expect(latest(page)).to_contain_text("Their consent is recorded.")
    assert site.memory.terms("ada").consent == "granted"


def test_the_browsers_camera(serve, visit):
    site = serve()
    meet(site.memory)
    enrol(site.memory, "bo")
    page = visit(site.url, "/#/try?person=ada", permissions=["camera"])
    site.memory.identify = lambda image: Identity(
        reason="there is no face"
    )  # in its green test card
    press(page, "Use the camera")
    expect(page.locator(".who")).to_contain_text("Filed under ada")
    talk(page, "Look at this!", "surprise")
    expect(page.locator(".entry").filter(has_text="Surprise")).to_contain_text("Kept")
    assert site.memory.scenes("ada")[-1].has_picture

    name(page, "half a na")
    for _ in range(2):
        page.wait_for_event("requestfinished", lambda request: request.url.endswith("/frames"))
    assert site.memory.people() == ["ada", "bo"]

    track = page.locator("video").evaluate_handle("(video) => video.srcObject.getTracks()[0]")
    page.goto("/#/")
    expect(page.get_by_role("heading", name="People")).to_be_visible()
    assert track.evaluate("(track) => track.readyState") == "ended"


def test_the_browsers_microphone(serve, visit, monkeypatch):
    monkeypatch.setattr(ToneRecogniser, "transcribe", lambda *_: "I am allergic to peanuts.")
    monkeypatch.setattr(
        ToneDetector, "stream", lambda _: lambda sound: np.ones(len(sound) // SLICE)
    )
    site = serve(preset="companion")
    meet(site.memory)
    page = visit(site.url, "/#/try?person=ada", permissions=["microphone"])
    press(page, "Speak")
    expect(page.get_by_role("button", name="Stop and send")).to_be_focused()
    page.wait_for_timeout(1200)  # of speech
    page.keyboard.press("Enter")
    expect(latest(page)).to_contain_text(re.compile("Kept.*allergic to peanuts"))
    assert said(site.memory)[-1] == (None, "I am allergic to peanuts.")


def test_refused_devices(serve, visit):
    site = serve()
    meet(site.memory)
    page = visit(site.url, "/#/try?person=ada", permissions=[])
    for button, device in ("Use the camera", "camera"), ("Speak", "microphone"):
        press(page, button)
        expect(page.get_by_text(f"The {device} was refused.")).to_be_visible()


def test_waiting_settles_when_the_server_gives_up(serve, visit):
    site = serve(selective_memory={"words_alone": False})
    meet(site.memory)
    site.site.camera = lambda: dict.fromkeys(("frame_age", "affect_age", "write_age", "trouble"))
    page = visit(site.url, "/#/try?person=ada")
    talk(page, "I got the job!", "joy")
    expect(latest(page)).to_contain_text("Waiting")
    site.memory.see(room(), at=datetime.now(UTC) + timedelta(seconds=20))
    expect(page.locator(".entry")).to_have_text([re.compile("Skipped.*I got the job.*Expired")])
