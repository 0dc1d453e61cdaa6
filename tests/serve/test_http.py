"""The API, on a real server."""

import io
import json
import socket
import threading
import zipfile
from contextlib import ExitStack, nullcontext
from urllib.parse import quote

import pytest

from faces import room
from flashbulb import ConfigError, StoreError
from flashbulb.cli import serve as command
from flashbulb.pictures import encode_jpeg, read_picture
from flashbulb.serve.http import Server, guard
from flashbulb.store.folder import FolderStore
from helpers import at, configured, meet, picture, show

TOKEN = "a-long-enough-secret"


def photo(image):
    return {"image": ("../any.jpg", encode_jpeg(image))}


@pytest.fixture
def api(serve):
    return serve()


def answer(response, status=200):
    assert response.status_code == status, response.text
    return response.json()


def test_from_a_frame_to_an_answer(api):
    assert answer(api.post("/api/people/ada/faces", files=photo(room("ada")), data={"name": "Ada"}))
    seen = answer(api.post("/api/frames", files=photo(room("ada")), data={"at": at(0).isoformat()}))
    assert (seen["person"], seen["faces"][0]["name"]) == ("ada", "Ada")
    assert seen["faces"][0]["box"] == pytest.approx([0.4, 0.25, 0.2, 0.33], abs=0.02)
    assert answer(api.get("/api/live")) == seen
    assert read_picture(api.get("/api/live/image?side=100").content).shape == (60, 100, 3)
    affect = {"label": "joy", "intensity": 0.9, "user_message": "I got the job!"}
    felt = answer(api.post("/api/affect", json=affect | {"at": at(0.5).isoformat()}))
    (hit,) = answer(api.get("/api/people/ada/recall", params={"q": "I got the job!"}))
    assert (hit["scene"]["id"], hit["scene"]["utterance"]) == (felt["scene_id"], "I got the job!")
    image = api.get(hit["scene"]["image_url"])
    assert image.content == api.memory.scenes("ada")[1].image_path.read_bytes()
    assert image.headers["cache-control"] == "no-store"
    assert answer(api.get("/api/people/ada/recall?q=the giraffe")) == []
    assert [d["kept"] for d in answer(api.get("/api/people/ada/decisions"))] == [True, True]
    assert answer(api.get("/api/people/adda/recall?q=job")) == []
    assert "Did you mean 'ada'" in answer(api.get("/api/people/adda/scenes"), 404)["error"]


@pytest.mark.parametrize("person", ["ada", "Zoë #1 & 50%", "李雷"])
def test_putting_records_right(api, person):
    meet(api.memory, "bo")
    top = f"/api/people/{quote(person)}"
    kept = [
        answer(
            api.post(f"{top}/scenes", files=photo(picture(seed=n)), data={"at": str(at(n * 9))}),
            201,
        )
        for n in range(5)
    ]
    pages, address = [], f"{top}/scenes?limit=2&order=newest"
    while address:
        response = api.get(address)
        pages.append([scene["id"] for scene in response.json()])
        address = response.links.get("next", {}).get("url")
    assert pages == [[kept[n]["id"] for n in page] for page in ([4, 3], [2, 1], [0])]
    assert response.headers["x-total-count"] == "5"
    first, second = (f"{top}/scenes/{scene['id']}" for scene in kept[:2])
    assert answer(api.put(f"{first}/pin"))["pinned"]
    moved = answer(api.post(f"{first}/move", json={"to": "bo"}))
    assert (moved["person"], moved["pinned"], api.get(first).status_code) == ("bo", True, 404)
    assert answer(api.delete(f"{second}?dry_run=true"))["dry_run"]
    assert answer(api.delete(second))["scene_ids"] == [kept[1]["id"]]
    assert answer(api.post(f"{top}/forget", json={"since": kept[4]["at"]}))["scene_ids"]
    assert answer(api.patch(top, json={"name": "<b>"}))["scenes"] == 2
    names = zipfile.ZipFile(io.BytesIO(api.get(f"{top}/export").content)).namelist()
    assert sum(name.endswith(".jpg") for name in names) == 2
    assert answer(api.put(f"{top}/consent", json={"consent": "paused"}))["consent"] == "paused"
    assert "paused" in answer(api.post(f"{top}/scenes", files=photo(picture())), 409)["error"]
    assert answer(api.delete(top))["whole_person"]
    assert [one["id"] for one in answer(api.get("/api/people"))] == ["bo"]


def test_the_replay_agrees_with_a_real_run_at_that_threshold(api, open_memory, tmp_path):
    other = open_memory(folder=tmp_path / "other", arousal_threshold=0.45)
    turns = [
        ("joy", 0.5, "a"),
        ("anger", 0.6, "b"),
        ("sad", 0.1, "Remember this red kite!"),
        ("joy", 0.2, "c"),
    ]
    for memory in (api.memory, other):
        for number, (label, intensity, words) in enumerate([*turns, ("fear", 1, "Remember Rome?")]):
            show(memory, number * 20, number * 20)
            memory.feel(label, intensity, utterance=words, at=at(number * 20))
    replay = answer(api.get("/api/people/ada/replay?threshold=0.45"))
    would = [decision["would_keep"] for decision in reversed(replay["decisions"])]
    assert would == [decision.kept for decision in other.decisions("ada")]
    assert (replay["kept"], replay["would_keep"]) == (4, 3)
    assert replay["setting"] == {"arousal_threshold": 0.45}
    assert answer(api.get("/api/people/ada/replay"))["would_keep"] == 4


def test_events_metrics_and_health(api, monkeypatch):
    with api.stream("GET", "/api/events") as response:
        lines = response.iter_lines()
        next(lines)
        api.memory.keep("ada", picture(), utterance="two\nlines")
        event = json.loads(next(line for line in lines if line.startswith("data: "))[6:])
    assert (event["kind"], event["scene"]["utterance"]) == ("stored", "two\nlines")
    assert answer(api.put("/api/pause", json={"paused": True}))["paused"] and api.memory.paused
    api.get("/api/people/ada/scenes")
    metrics = api.get("/metrics").text
    assert 'flashbulb_events_total{kind="stored"} 1.0' in metrics and "paused 1.0" in metrics
    assert 'route="/api/people/{id}/scenes",status="200"' in metrics and "ada" not in metrics
    assert answer(api.get("/healthz")) == {"status": "ok"}

    def away(*_):
        raise StoreError("The disk is gone.")

    monkeypatch.setattr(FolderStore, "blob", away)
    assert api.get("/healthz").status_code == api.get("/api/people").status_code == 503


@pytest.mark.parametrize(
    ("path", "given", "status", "field"),
    [
        ("affect", {"json": {"label": "joy", "intensity": 90}}, 422, "intensity"),
        ("affect", {"json": {"label": "joy", "intensity": True}}, 422, "intensity"),
        ("affect", {"json": {"label": " ", "intensity": 1}}, 422, "label"),
        ("affect", {"json": {"label": "joy", "intensity": 1, "at": "03/04"}}, 422, "at"),
        ("affect", {"json": {"label": "joy", "intensity": 1, "person": "../x"}}, 422, "person"),
        ("affect", {"json": {"label": "joy", "intensity": 1, "uterance": ""}}, 422, "uterance"),
        ("affect", {"content": b"{"}, 422, "body"),
        ("affect", {"content": b"[" * 500}, 400, "body"),
        ("frames", {"data": {"image": "/etc/hostname"}}, 422, "image"),
        ("frames", {"files": {"image": ("a.jpg", b"frame.jpg")}}, 422, "image"),
        ("people/ada/faces", {"files": photo(room())}, 422, "image"),
        ("people/ada/forget", {"json": {}}, 422, "ids"),
        ("people/ada/scenes/none/move", {"json": {"to": "bo"}}, 404, "scene_id"),
        ("people/.ab/scenes", {"files": photo(room())}, 422, "id"),
    ],
)
def test_a_bad_request_names_its_field(api, path, given, status, field):
    meet(api.memory)
    assert answer(api.post(f"/api/{path}", **given), status)["field"] == field
    assert len(api.memory.scenes("ada")) == 1


def test_too_much_is_refused_before_it_is_read(api):
    with socket.create_connection((api.base_url.host, api.base_url.port)) as connection:
        head = "POST /api/frames HTTP/1.1\r\nHost: localhost\r\nContent-Length: 999000000\r\n"
        head += f"Authorization: {api.headers['Authorization']}\r\n\r\n"
        connection.sendall(head.encode())
        assert connection.recv(100).startswith(b"HTTP/1.1 413")
    pieces = (b" " * 100_000 for _ in range(21))
    assert answer(api.post("/api/affect", content=pieces), 413)["field"] == "body"


def test_overload_is_a_429_that_passes(api, monkeypatch):
    monkeypatch.setattr(guard, "HTTP_STREAMS", 2)
    with ExitStack() as stack:
        streams = [stack.enter_context(api.stream("GET", "/api/events")) for _ in range(3)]
        assert [stream.status_code for stream in streams] == [200, 200, 429]
    assert api.get("/api/people").status_code == 200
    monkeypatch.setattr(guard, "HTTP_REQUESTS", 0)
    assert api.get("/api/people").headers["retry-after"] == "1"
    assert api.get("/healthz").status_code == 200


@pytest.mark.parametrize(
    "headers",
    [
        {"Host": "memories.example"},
        {"Host": "localhost.example"},
        {"Host": "memories.example@localhost"},
        {"Origin": "https://memories.example"},
        {"Origin": "http://127.0.0.1:1"},
        {"Origin": "null"},
        {"Sec-Fetch-Site": "cross-site"},
    ],
)
def test_another_site_cannot_read_or_erase(api, headers):
    meet(api.memory)
    for method in ("GET", "DELETE"):
        refusal = answer(api.request(method, "/api/people/ada", headers=headers), 403)
        assert refusal["field"] in headers
    assert answer(api.get("/api/people/ada", headers={"Origin": api.url}))["scenes"] == 1


@pytest.mark.parametrize("listening", [{"host": "0.0.0.0"}, {"allowed_hosts": ["robot.example"]}])
def test_more_than_loopback_needs_a_token(open_memory, listening):
    with pytest.raises(ConfigError, match="FLASHBULB_TOKEN"):
        Server(open_memory(config=configured(serve=listening)))


def test_the_token_guards_every_route_that_tells_anything(serve, monkeypatch):
    monkeypatch.setenv("FLASHBULB_TOKEN", TOKEN)
    api = serve(serve={"allowed_hosts": ["robot.example"]}, signed_in=False)
    scene = meet(api.memory).scenes("ada")[0]
    routes = api.get("/openapi.json").json()["paths"]
    for path in routes.keys() - {"/healthz", "/api/session"}:
        for method in routes[path]:
            address = path.format(name="hall", id="ada", scene_id=scene.id)
            assert (
                api.request(method, address, headers={"Authorization": "Bearer x"}).status_code
                == 401
            )
    bearer = {"Authorization": f"Bearer {TOKEN}", "Host": "robot.example"}
    assert api.get("/metrics", headers=bearer).status_code == 200
    assert api.post("/api/session", json={"token": "é"}).status_code == 401
    cookie = api.post("/api/session", json={"token": TOKEN}).headers["set-cookie"]
    assert "HttpOnly" in cookie and "strict" in cookie and TOKEN not in cookie
    assert api.get(f"/api/people/ada/scenes/{scene.id}/image").status_code == 200


def test_a_busy_port_names_the_fix(api, run):
    assert (
        "Choose another with --port" in run("serve", "--port", api.base_url.port, status=1).stderr
    )


def test_a_stop_signal_does_not_wait_for_captions(open_memory, monkeypatch):
    released = threading.Event()

    class Slow:
        def caption(self, image):
            released.wait(20)
            return "Late."

    stop = threading.Event()
    stop.set()
    monkeypatch.setattr(command, "stop_on_signal", lambda: nullcontext(stop))
    with open_memory(config=configured(serve={"port": 0}), captioner=Slow()) as memory:
        memory.keep("ada", picture())
        command.serve_until_stopped(memory)
    assert memory.scenes("ada")[0].description is None
    released.set()


def test_a_date_as_the_end_of_a_range_includes_that_day(api):
    scene = api.memory.keep("ada", picture(), utterance="My kite", at=at(0))
    day = {"since": "2025-04-03", "until": "2025-04-03"}
    assert answer(api.get("/api/people/ada/recall", params={"q": "my kite"} | day))
    morning = day | {"until": "2025-04-03 09:00"}
    assert answer(api.post("/api/people/ada/forget", json=morning))["scene_ids"] == []
    assert answer(api.post("/api/people/ada/forget", json=day))["scene_ids"] == [scene.id]


def test_the_command_line_gives_the_same_json(api, run):
    show(api.memory, 0, 1)
    api.memory.feel("joy", 0.9, utterance="My kite", at=at(1))
    api.memory.finish()
    assert run("why", "ada", "--json").json == answer(api.get("/api/people/ada/decisions"))
    (printed,) = run("recall", "ada", "my kite", "--json").json
    (served,) = answer(api.get("/api/people/ada/recall?q=my kite"))
    del printed["scene"]["image_path"], printed["scene"]["embedding_model"]
    del served["scene"]["image_url"], served["scene"]["pinned"]
    assert printed == served
