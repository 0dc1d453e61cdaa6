"""Nothing is shown, erased or delivered by mistake."""

import os
import socket
import ssl
import subprocess
import threading
from contextlib import suppress
from datetime import UTC, datetime
from http.server import ThreadingHTTPServer

import pytest

from faces import enrol, room
from flashbulb import ConsentError, InputError, StoreError
from flashbulb.pictures import read_picture
from flashbulb.serve.http.token import token_file
from flashbulb.soul.llm import LanguageModel
from flashbulb.sources.feeds import open_feed
from flashbulb.store.postgres.address import Address
from flashbulb.times import parse_end, parse_time
from helpers import at, configured, meet, moments, picture, show, traces
from robot import NetworkCamera, _Mjpeg, installed
from servers import ScriptedChat, http_server


def test_a_server_with_no_token_makes_one_and_its_link_signs_in(serve):
    api = serve(signed_in=False)
    meet(api.memory)
    assert api.get("/api/people/ada/scenes").status_code == 401
    assert api.delete("/api/people/ada").status_code == 401
    assert os.name == "nt" or token_file().stat().st_mode & 0o777 == 0o600
    api.get("/", params={"token": "wrong"})
    assert api.get("/api/people").status_code == 401
    assert api.get("/", params={"token": token_file().read_text()}).headers["location"] == "/"
    assert len(api.get("/api/people/ada/scenes").json()) == 1
    assert serve().site.access.token == api.site.access.token
    if os.name != "nt":
        token_file().chmod(0o644)
        assert serve().site.access.token != api.site.access.token


def test_a_withdrawn_persons_words_come_only_in_their_export(serve, run):
    api = serve()
    scene = api.memory.keep("ada", picture(), utterance="zanzibar")
    api.memory.set_consent("ada", "withdrawn")
    one = f"/api/people/ada/scenes/{scene.id}"
    assert api.get("/api/people/ada/scenes").json() == []
    answers = api.get(one), api.get(f"{one}/image"), api.put(f"{one}/pin")
    assert [answer.status_code for answer in answers] == [409] * 3
    assert "zanzibar" not in run("scenes", "ada").output
    assert api.get("/api/people/ada/export").status_code == api.delete(one).status_code == 200


@pytest.mark.parametrize("enrolled", [True, False])
@pytest.mark.parametrize("leaves", ["withdraws", "is erased"])
def test_whoever_has_left_is_masked_in_another_persons_scene(open_memory, leaves, enrolled):
    memory = enrol(open_memory(), "ada")
    enrol(memory, "bo") if enrolled else memory.keep("bo", room("bo"))
    view = room(("ada", 20, 120), ("bo", 240, 100))

    def bo_shows(second):
        stored = read_picture(memory.keep("ada", view, at=at(second)).image_path)
        return abs(stored[:, 240:340].astype(float) - view[:, 240:340]).mean() < 12

    assert bo_shows(0)
    memory.forget_person("bo") if leaves == "is erased" else memory.set_consent("bo", "withdrawn")
    assert not bo_shows(10)


def test_watching_again_does_not_bring_an_erased_scene_back(open_memory, store):
    def watch(memory):
        show(memory, 0, 2)
        memory.feel("joy", 1, utterance="I won the zanzibar prize!", at=at(2))
        memory.finish()
        return moments(memory)

    (scene,) = watch(memory := meet(open_memory()))
    memory.forget_scenes("ada", [scene.id])
    assert watch(open_memory()) == [] and traces(store, "zanzibar") == []


@pytest.mark.parametrize("then", ["scene", "person", "withdrawal"])
def test_an_export_from_before_a_merge_brings_nothing_back(memory, store, tmp_path, then):
    scene = memory.keep("guest", utterance="zanzibar", at=at(0))
    meet(meet(memory), "visitor").export_archive(tmp_path / "old.zip")
    memory.merge("guest", "visitor")
    memory.merge("visitor", "ada")
    if then == "withdrawal":
        memory.set_consent("ada", "withdrawn")
    else:
        memory.forget_scenes("ada", [scene.id]) if then == "scene" else memory.forget_person("ada")
    for _ in range(2):
        assert memory.import_archive(tmp_path / "old.zip").left_out
        assert memory.scenes("guest") == []
    assert then == "withdrawal" or traces(store, "zanzibar") == []


def test_erasing_a_day_of_an_unset_clock_spares_the_next_boot(open_memory):
    def hear(words, minute):
        then = datetime(1970, 1, 1, 0, minute, tzinfo=UTC)
        return open_memory().hear(f"Remember this: {words}.", person="ada", at=then)

    hear("zanzibar", 5)
    open_memory().forget_scenes("ada", until=datetime(1970, 1, 2, tzinfo=UTC))
    assert hear("alpacas", 7).kept and not hear("zanzibar", 5).kept


def test_recall_after_hear_leaves_that_turn_out(open_memory):
    memory, words = open_memory("companion"), "My puppy Rex chewed the sofa."
    earlier = memory.hear("I adopted a puppy called Rex.", person="ada", at=at(-9000)).scene
    this = memory.hear(words, person="ada", at=at(0)).scene

    def best(second):
        return memory.recall("ada", words, limit=1, now=at(second), min_confidence=0)[0].scene

    assert (best(1), best(9000)) == (earlier, this)


def test_a_moved_scene_takes_its_decisions_along(open_memory, store):
    memory = meet(meet(open_memory()), "bo")
    scene = memory.feel("gloating", 1, utterance="Remember this!", person="ada", at=at(0)).scene
    memory.set_consent("bo", "paused")
    with pytest.raises(ConsentError):
        memory.move_scene("ada", scene.id, "bo")
    memory.set_consent("bo", "granted")
    moved = memory.move_scene("ada", scene.id, "bo")
    assert moved in [decision.scene for decision in memory.decisions("bo")]
    assert at(0) not in [decision.at for decision in memory.decisions("ada")]


def test_a_withdrawal_holds_where_only_empty_files_can_be_made(open_memory, monkeypatch):
    memory = open_memory()
    memory.keep("ada", utterance="I like zanzibar.")
    put_blob = memory.store.put_blob

    def only_empty_files(person, name, data):
        if data:
            raise StoreError("No space left on device.")
        put_blob(person, name, data)

    monkeypatch.setattr(memory.store, "put_blob", only_empty_files)
    assert memory.set_consent("ada", "withdrawn").consent == "withdrawn"
    assert open_memory().recall("ada", "zanzibar", min_confidence=0) == []


def test_a_clock_at_1970_loses_nothing_until_the_limit_has_passed(open_memory):
    memory = open_memory(config=configured(retention={"max_age_days": 1}))
    memory.keep("ada", utterance="zanzibar", at=datetime(1970, 1, 2, tzinfo=UTC))
    memory.finish()
    assert memory.prune() == [] and len(memory.scenes("ada")) == 1
    assert len(memory.prune(now=datetime(2200, 1, 1, tzinfo=UTC))) == 1


@pytest.mark.parametrize(
    "text",
    [
        "2025-04-03 14:00 UTC+2",
        "2025-04-03T14:00:00 utc+02:00",
        "Thu Apr 03 2025 14:00:00 GMT+0200 (Central European Summer Time)",
        "April 3, 2025 7:00 AM GMT-5",
        "2025-04-03 17:30 UTC +5:30",
        "03-APR-2025  14:00  UTC  +2",
    ],
)
def test_an_offset_after_a_zones_name_keeps_its_sign(text):
    assert parse_time(text, UTC) == parse_end(text, UTC) == datetime(2025, 4, 3, 12, tzinfo=UTC)


@pytest.mark.parametrize(
    "text",
    [
        "2025-04-03 14:00 CET+1",
        "Thu Apr 3 14:00:00 CET+1 2025",
        "3 April 2025 2 pm CET+1",
        "2025-04-03 UTC+2",
        "2025-04-03+02:00",
        "2025-04-03-05:00",
    ],
)
def test_an_offset_in_doubt_is_refused(text):
    with pytest.raises(InputError, match="Write it like"):
        parse_time(text, UTC)


def test_each_database_has_its_own_spool(monkeypatch, tmp_path):
    (services := tmp_path / "services").write_text("[a]\nhost=one\n[b]\nhost=two\n")
    monkeypatch.setenv("PGSERVICEFILE", str(services))
    keys = [Address(f"postgresql:///db?service={name}").key for name in "ab"]
    for host in ("three", "four"):
        monkeypatch.setenv("PGHOST", host)
        keys.append(Address("postgresql:///db").key)
    assert len(set(keys)) == 4 and Address("postgresql://one/db").key == keys[0]


@pytest.mark.anyio
async def test_openais_settings_go_to_no_other_endpoint(monkeypatch):
    monkeypatch.setenv("OPENAI_ORG_ID", "hunter2")
    monkeypatch.setenv("OPENAI_PROJECT_ID", "hunter2")
    monkeypatch.setenv("OPENAI_CUSTOM_HEADERS", "X-Key: hunter2\nAuthorization: Bearer hunter2")
    with http_server(ScriptedChat) as server:
        server.requests, server.pause = [], 0
        server.answer = lambda request: '{"label": "joy", "intensity": 1}'
        await LanguageModel(server.url).appraise("Hello!")
    assert server.requests and "hunter2" not in str(server.requests)


@pytest.fixture(scope="module")
def own_certificate(tmp_path_factory):
    """For the name `cam`: its file, and a server's context."""
    folder = tmp_path_factory.mktemp("camera")
    key, certificate = folder / "key.pem", folder / "camera.pem"
    make = "req -x509 -newkey rsa:2048 -nodes -subj /CN=cam -addext subjectAltName=DNS:cam"
    command = [installed("openssl"), *make.split(), "-keyout", key, "-out", certificate]
    subprocess.run(command, check=True, capture_output=True)
    (tls := ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)).load_cert_chain(certificate, key)
    return str(certificate), tls


@pytest.mark.parametrize(
    ("scheme", "name", "trusted"),
    [("rtsps", None, False), ("rtsps", "another", False), ("RTSPS", "cam", True)],
)
def test_an_rtsps_camera_is_verified_too(own_certificate, scheme, name, trusted):
    (certificate, tls), heard = own_certificate, []

    def ask_for_a_password():
        with suppress(OSError), tls.wrap_socket(server.accept()[0], server_side=True) as client:
            while request := client.recv(4096):
                heard.append(request)
                head = f'CSeq: {len(heard)}\r\nWWW-Authenticate: Basic realm="cam"'
                client.sendall(f"RTSP/1.0 401 Unauthorized\r\n{head}\r\n\r\n".encode())

    with socket.create_server(("127.0.0.1", 0)) as server:
        threading.Thread(target=ask_for_a_password, daemon=True).start()
        camera = {"ca_file": certificate, "certificate_name": name} if name else {}
        url = f"{scheme}://user:hunter2@127.0.0.1:{server.getsockname()[1]}/video"
        with pytest.raises(InputError, match="the password" if trusted else "certificate_name"):
            next(open_feed(url, configured(camera=camera)).connect())
    assert b"Authorization: Basic" in heard[-1] if trusted else heard == []


def test_a_camera_is_verified_before_it_gets_its_password(own_certificate):
    (certificate, tls), asked = own_certificate, []

    class Counted(_Mjpeg):
        def do_GET(self):
            asked.append(self.path)
            super().do_GET()

    with ThreadingHTTPServer(("127.0.0.1", 0), Counted) as server:
        server.socket = tls.wrap_socket(server.socket, server_side=True)
        server.camera, server.ended = NetworkCamera(picture()), threading.Event()
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()

        def first_frame(**camera):
            url = f"https://user:hunter2@127.0.0.1:{server.server_port}/video"
            return next(open_feed(url, configured(camera=camera)).connect())()

        try:
            for trusted in {}, {"ca_file": certificate, "certificate_name": "another"}:
                with pytest.raises(InputError, match=r"camera\.ca_file"):
                    first_frame(**trusted)
            assert asked == []
            assert first_frame(ca_file=certificate, certificate_name="cam").shape[0] == 96
        finally:
            server.ended.set()
            server.shutdown()
