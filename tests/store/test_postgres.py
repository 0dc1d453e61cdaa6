"""Several robots on a real server, which goes away and comes back."""

import os
import threading
from collections import Counter
from contextlib import contextmanager

import psutil
import pytest

import crashing
from database import PASSWORD, rows_of, sql
from faces import enrol, film, room
from flashbulb import StoreError
from flashbulb.cli.recording import check_people
from flashbulb.errors import StoreAwayError
from flashbulb.pictures import encode_jpeg
from flashbulb.store.choice import open_store
from flashbulb.store.postgres.database import Database
from helpers import COLOURS, at, colour_of, configured, files_of, meet, picture, show, traces
from servers import free_port, until


@pytest.fixture
def store(database):
    return database


@pytest.fixture
def robot(open_memory, monkeypatch, tmp_path):
    """A memory on a machine of its own, with its own spool and cache."""

    def opened(name, **sections):
        monkeypatch.setenv("FLASHBULB_SPOOL", str(tmp_path / name))
        return open_memory(config=configured(robot=name, **sections))

    return opened


def together(*calls):
    threads = [threading.Thread(target=call) for call in calls]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()


def test_robots_that_start_at_once_migrate_once(database):
    opened = []
    together(*[lambda: opened.append(open_store(database))] * 4)
    assert len(opened) == 4 and sql(database, "SELECT * FROM flashbulb.migrations") == [(1,)]
    for store in opened:
        store.close()


def test_robots_agree(robot):
    lobby, upstairs = robot("lobby"), robot("upstairs")
    assert film(upstairs, 0, 1, "ada")[-1].person is None
    enrol(lobby, "ada")
    second = iter(range(1, 10_000))
    until(lambda: film(upstairs, (now := next(second)), now + 1, "ada")[-1].person == "ada")
    assert [scene.robot for scene in lobby.scenes("ada")] == ["upstairs"]
    for person in "abcde":
        together(*(lambda m=m, p=person: m.see(picture(), person=p) for m in (lobby, upstairs)))
        assert [scene.scene_type for scene in lobby.scenes(person)] == ["first_meeting"]
    show(upstairs, 20_000, 20_001)
    lobby.set_consent("ada", "withdrawn")
    assert "withdrawn" in upstairs.feel("joy", 1, at=at(20_001)).reason
    until(lambda: film(upstairs, (now := 20_001 + next(second)), now + 1, "ada")[-1].person is None)


def test_a_scene_and_its_picture_commit_together(robot, database):
    store = robot("lobby").store
    with pytest.raises(ZeroDivisionError), store.lock("ada"):
        store.put_scene("ada", "s", {}, image=b"x")
        _ = 1 / 0
    assert sql(database, "SELECT count(*) FROM flashbulb.scenes") == [(0,)] and store.people() == []


@pytest.mark.parametrize("whole", [True, False])
def test_erasure_reaches_every_table_and_every_robots_cache(robot, database, tmp_path, whole):
    lobby = robot("lobby", study={"log_recall": True})
    upstairs = meet(meet(robot("upstairs")), "bo")
    scene = lobby.keep("ada", picture(), utterance="zanzibar", at=at(0))
    lobby.finish()
    assert lobby.recall("ada", "zanzibar") and upstairs.scenes("ada")
    assert not list(tmp_path.rglob("*.jpg"))  # listing fetches no picture
    image = scene.image_path.read_bytes()
    assert upstairs.scenes("ada")[1].image_path.read_bytes() == image
    assert len(traces(tmp_path, image)) == 2
    receipt = lobby.forget_person("ada") if whole else lobby.forget_scenes("ada", scene.id)
    assert any("write-ahead" in place for place in receipt.unreached)
    assert not traces(tmp_path / "lobby", image)
    until(lambda: not list(tmp_path.rglob("*.jpg")))
    rows = rows_of(database)
    assert "zanzibar" not in rows and scene.id not in rows and ("'ada'" in rows) != whole
    assert len(upstairs.scenes("bo")) == 1


def test_an_outage_is_spooled_and_delivered_once(robot, postgres, tmp_path, caplog):
    lobby = enrol(meet(meet(robot("lobby")), "cy"), "ada", "bo")
    film(lobby, 0, 1, "ada")
    postgres.stop()
    assert film(lobby, 1, 4, "ada")[-1].person == "ada"
    job = lobby.feel("joy", 1, utterance="I got the job!", at=at(3)).scene
    assert lobby.hear("My daughter is getting married in Lisbon in May.", at=at(3.5)).kept
    film(lobby, 4, 6, "bo")
    assert colour_of(job.image_path) == "red" and "cannot be reached" in lobby.status().trouble
    with pytest.raises(StoreAwayError):
        lobby.recall("ada", "the job")
    lobby.close()
    restarted = robot("lobby")
    show(restarted, 100, 100, person="cy")  # it cannot know that they have met
    postgres.start()
    until(lambda: len(restarted._parts.spool) == 0)
    restarted.finish()
    kinds = {p: [scene.scene_type for scene in restarted.scenes(p)] for p in ("ada", "bo", "cy")}
    assert kinds == {"ada": ["moment"] * 3, "bo": ["first_meeting"], "cy": ["moment"] * 2}
    assert all(scene.description for scene in restarted.scenes("ada"))
    assert [d.scene.id for d in restarted.decisions("ada")] == [
        s.id for s in restarted.scenes("ada")
    ]
    assert PASSWORD not in caplog.text and not traces(tmp_path, PASSWORD, "Lisbon")


def set_read_only(postgres, database, value):
    """For the sessions that are open too, as when a disk fills or a primary is demoted."""
    sql(postgres.url("postgres"), f"ALTER SYSTEM SET default_transaction_read_only = {value}")
    sql(postgres.url("postgres"), "SELECT pg_reload_conf()")
    until(lambda: sql(database, "SHOW transaction_read_only") == [(value,)])


def test_a_primary_that_turns_read_only_is_away(robot, postgres, database):
    lobby = meet(robot("lobby"))
    lobby.keep("ada", picture(), utterance="My kite is green.", at=at(0))
    lobby.finish()
    set_read_only(postgres, database, "on")
    try:
        reader = robot("office")  # which cannot save its index
        assert [len(reader.recall("ada", "my kite")) for _ in range(2)] == [1, 1]
        lobby.keep("ada", picture(), utterance="zanzibar", at=at(10))
        assert "read-only" in until(lambda: lobby.status().trouble)
        with pytest.raises(StoreAwayError, match="read-only"):
            lobby.forget_person("ada")
        lobby.close(wait=False)
        lobby = robot("lobby")
        assert lobby.hear("Remember this: I moved to Basel.", person="ada", at=at(20)).kept
    finally:
        set_read_only(postgres, database, "off")
    until(lambda: len(lobby._parts.spool) == 0)
    said = [scene.utterance for scene in reader.scenes("ada")[2:]]
    assert said == ["zanzibar", "Remember this: I moved to Basel."]


def test_words_and_visits_outlast_an_outage(robot, postgres, tmp_path):
    lobby = meet(robot("lobby", preset="companion"))
    postgres.stop()
    show(lobby, 0, 5)
    lobby.say("Where do you live?", person="ada", at=at(100))
    assert lobby.hear("Zanzibar.", person="ada", at=at(105)).scene.image_path is None
    lobby.finish()
    postgres.start()
    until(lambda: not lobby.status().trouble)
    lobby.finish()
    assert [s.utterance for s in lobby.scenes("ada")[1:]] == ["Where do you live?", "Zanzibar."]
    assert [(visit.start, visit.end) for visit in lobby.visits()] == [(at(0), at(5))]
    assert not traces(tmp_path, "Zanzibar")


def test_a_commit_whose_answer_is_lost_is_not_doubled(robot, monkeypatch):
    lobby, real = meet(robot("lobby")), Database.transaction
    lobby.finish()

    def lost(database):
        monkeypatch.setattr(Database, "transaction", real)
        with real(database) as connection:
            yield connection
        raise StoreAwayError("the answer never came")

    monkeypatch.setattr(Database, "transaction", contextmanager(lost))
    assert "spooled_at" in lobby.keep("ada", picture(), at=at(0)).metadata
    lobby.finish()
    assert len(lobby.scenes("ada")) == 2 and len(lobby._parts.spool) == 0


@pytest.mark.parametrize("meanwhile", ["erased", "returned", "withdrawn", "hour", "paused", None])
def test_what_happened_meanwhile_holds_for_the_spool(robot, postgres, tmp_path, meanwhile):
    lobby = meet(robot("lobby"))
    postgres.stop()
    lobby.keep("ada", picture(), utterance="zanzibar", at=at(0))
    lobby.close(wait=False)
    postgres.start()
    office = robot("office")
    if meanwhile in ("erased", "returned"):
        office.forget_person("ada")
    if meanwhile in ("returned", "withdrawn", "paused"):
        office.set_consent("ada", meanwhile.replace("returned", "granted"))
    if meanwhile == "hour":
        office.forget_scenes("ada", since=at(-1800), until=at(1800))
    lobby = robot("lobby")
    assert bool(traces(tmp_path, "zanzibar")) == (meanwhile == "paused")
    office.set_consent("ada", "granted")
    lobby.finish()
    delivered = "zanzibar" in [scene.utterance for scene in office.scenes("ada")]
    assert delivered == (meanwhile in ("paused", None)) and not traces(tmp_path, "zanzibar")


@pytest.mark.parametrize("then", ["nothing", "erased", "paused and erased"])
def test_the_spool_follows_a_merge(robot, postgres, tmp_path, then):
    lobby = meet(meet(robot("lobby")), "guest")
    postgres.stop()
    lobby.keep("guest", picture(), utterance="zanzibar", at=at(0))
    lobby.close(wait=False)
    postgres.start()
    (office := robot("office")).merge("guest", "ada")
    if then == "erased":
        office.forget_person("ada")
    elif then != "nothing":
        office.set_consent("ada", "paused")
        office.forget_scenes("ada", since=at(-5))
    robot("lobby")
    assert "guest" not in office.people() and not traces(tmp_path, "zanzibar")
    assert ("zanzibar" in [s.utterance for s in office.scenes("ada")]) == (then == "nothing")


def test_a_spooled_first_meeting_outranks_later_scenes(robot, postgres):
    lobby = robot("lobby")
    postgres.stop()
    show(lobby, 0, 0)
    lobby.close(wait=False)
    postgres.start()
    robot("office").keep("ada", picture(), at=at(5))
    assert [s.scene_type for s in robot("lobby").scenes("ada")] == ["first_meeting", "moment"]


def test_what_a_policy_learns_in_an_outage_holds(robot, postgres):
    lobby = meet(robot("lobby", selective_memory={"policy": "timer", "timer_period": 600}))
    show(lobby, 0, 0)
    postgres.stop()
    assert show(lobby, 700, 700)[0].kept
    postgres.start()
    until(lambda: not lobby.status().trouble)
    assert not show(lobby, 720, 720)[0].kept


@pytest.mark.skipif(os.name != "posix", reason="needs POSIX signals")
def test_turns_under_memory_off_outlast_an_outage(robot, postgres):
    (lobby := meet(robot("lobby"))).set_condition("ada", "off")
    postgres.stop()
    lobby.feel("joy", 0.9, person="ada", at=at(5))
    postgres.start()
    until(lambda: not lobby.status().trouble)
    lobby.finish()
    assert [(d.at, d.condition) for d in lobby.decisions("ada")[1:]] == [(at(5), "off")]


def test_no_decision_is_logged_after_a_withdrawal_on_another_robot(robot):
    lobby, office = meet(robot("lobby", selective_memory={"policy": "timer"})), robot("office")
    show(lobby, 0, 1)
    before = len(office.decisions("ada"))
    office.set_consent("ada", "withdrawn")
    show(lobby, 20, 20)
    assert len(office.decisions("ada")) == before


def test_a_server_that_hangs_is_away(robot, postgres):
    lobby = meet(robot("lobby"))
    lobby.finish()
    server = psutil.Process(int((postgres.folder / "data/postmaster.pid").read_text().split()[0]))
    server.suspend()
    frozen = [server, *server.children()]
    try:
        for process in frozen:
            process.suspend()
        assert "spooled_at" in lobby.keep("ada", picture(), at=at(0)).metadata
    finally:
        for process in frozen:
            process.resume()
    until(lambda: not lobby.status().trouble)
    lobby.finish()
    assert len(lobby.scenes("ada")) == 2


def test_watching_can_begin_while_the_database_is_away(robot, postgres, capsys):
    lobby = meet(robot("lobby"))
    check_people(lobby, [], "adda")
    assert "Did you mean 'ada'?" in capsys.readouterr().err
    postgres.stop()
    check_people(lobby, [], "adda")
    assert "Did you mean" not in capsys.readouterr().err


def test_more_threads_than_connections(robot):
    lobby = robot("lobby")
    ids = [lobby.keep("bo", picture(seed=n), at=at(n * 9)).id for n in range(12)]
    erasures = [lambda one=one: lobby.forget_scenes("bo", one) for one in ids]
    together(*erasures, *[lambda: lobby.scenes("bo")] * 12)
    assert lobby.scenes("bo") == []


def test_a_full_spool_stops_storing_and_drops_nothing(robot, postgres):
    lobby = meet(robot("lobby", limits={"spool_mb": 0.02}))
    postgres.stop()
    kept = []
    with pytest.raises(StoreError, match=r"limits\.spool_mb"):
        for second in range(20):
            kept.append(lobby.keep("ada", picture(seed=second), at=at(second)).id)
    postgres.start()
    until(lambda: not lobby.status().trouble)
    lobby.finish()
    assert kept and [scene.id for scene in lobby.scenes("ada")][1:] == kept


def test_a_fleet_survives_a_restart_and_a_killed_worker(processes, postgres, database, tmp_path):
    def count(condition="true"):
        return sql(database, f"SELECT count(*) FROM flashbulb.scenes WHERE {condition}")[0][0]

    def started(target, *arguments):
        running.append(processes.Process(target=target, args=(database, *arguments)))
        running[-1].start()
        return running[-1]

    running, pipes, hung = [], [processes.Pipe() for _ in range(4)], tmp_path / "hung"
    try:
        for number, (_, theirs) in enumerate(pipes):
            started(crashing.robot, number, tmp_path / f"robot{number}", theirs)
        assert [ours.recv() for ours, _ in pipes] == ["ready"] * 4
        doomed = started(crashing.worker, tmp_path / "workers", hung)
        until(hung.exists)
        started(crashing.worker, tmp_path / "workers", None)
        until(lambda: count("NOT unfinished") > 10)
        doomed.kill()
        postgres.stop()
        until(lambda: all(len(list(tmp_path.glob(f"robot{n}/**/*.jpg"))) > 3 for n in range(4)))
        postgres.start()
        until(lambda: not list(tmp_path.glob("robot*/*/scenes/*/user_info.json")))
        for ours, _ in pipes:
            ours.send("stop")
        acknowledged = [words for ours, _ in pipes for words in ours.recv()]
        until(lambda: count("unfinished") == 0, 60)
        assert count("tries > 1") >= 1
    finally:
        for process in running:
            process.kill()
    with crashing.opened(database, captions=False) as memory:
        scenes = [scene for person in crashing.PEOPLE for scene in memory.scenes(person)]
        turns = [s for s in scenes if s.utterance and s.scene_type == "moment"]
        assert Counter(scene.utterance for scene in turns) == Counter(set(acknowledged))
        assert sum(scene.scene_type == "first_meeting" for scene in scenes) == 3
        for scene in turns:
            colour = COLOURS[crashing.PEOPLE.index(scene.person)]
            assert scene.utterance.split()[:2] == [scene.robot, scene.person]
            assert (colour_of(scene.image_path), scene.description) == (
                colour,
                f"Something {colour}.",
            )


def test_the_api(serve, tmp_path):
    api = serve()
    kept = api.post("/api/people/ada/scenes", files={"image": encode_jpeg(room("ada"))}).json()
    assert colour_of(api.get(kept["image_url"] + "?side=64").content) == "red"
    assert api.get("/api/people/ada/recall?q=something red").json()[0]["scene"]["id"] == kept["id"]
    assert api.get("/healthz").is_success and "free_bytes NaN" in api.get("/metrics").text
    assert api.delete("/api/people/ada").json()["scene_ids"] and api.get("/api/people").json() == []
    assert [name for name in files_of(tmp_path) if "ada" in name] == []


@pytest.mark.parametrize(
    ("url", "complaint"),
    [
        ("postgresql://owner:hunter2@{host}/postgres", "Check the user and the password"),
        ("postgres://owner:{password}@{host}/nothing", "createdb"),
        ("postgresql://owner:hunter2@127.0.0.1:{closed}/postgres", "check its host and port"),
        ("postgresql://owner:hun@hunter2@{host}/postgres", "%40"),
        ("postgresql://owner:hunter2/x@{host}/postgres", "%2F"),
        ("postgresql://owner:hunter2%zz@{host}/postgres", "%25"),
        ("postgresql://owner:hunter2/postgres", "no number"),
        ("postgresql://owner:hunter2@{host}/postgres?colour=red", "cannot be read"),
        ("postgresql:/owner:hunter2@{host}/postgres", "no store for an address"),
        ("postgresql+psycopg://owner:hunter2@{host}/postgres", "no store for an address"),
        ("postgresql://owner:{password}@{host}/postgres&password=hunter2", "cannot be read"),
        ("postgresql://127.0.0.1?user=u&password=hunter2@x", "cannot be read"),
        ("host=127.0.0.1 password=hunter2", "no store for an address"),
    ],
)
def test_a_wrong_url_names_the_fix_and_not_the_password(run, postgres, url, complaint):
    url = url.format(host=f"127.0.0.1:{postgres.port}", password=PASSWORD, closed=free_port())
    for command in ("people", "doctor"):
        output = run(command, "--store", url, status=1).output
        assert complaint in output and "hunter2" not in output and PASSWORD not in output


def test_rights_and_a_later_schema(run, postgres, database):
    name = database.rpartition("/")[2]
    sql(database, f"CREATE ROLE {name} LOGIN PASSWORD 'hunter2'")
    guest = postgres.url(name, name, "hunter2")
    assert "GRANT USAGE" in run("people", "--store", guest, status=1).stderr
    run("people")
    assert "GRANT USAGE" in run("people", "--store", guest, status=1).stderr
    for grant in ("USAGE ON", "ALL ON ALL TABLES IN", "ALL ON ALL SEQUENCES IN"):
        sql(database, f"GRANT {grant} SCHEMA flashbulb TO {name}")
    run("consent", "ada", "granted", "--store", guest)
    sql(database, "INSERT INTO flashbulb.migrations VALUES (99)")
    assert "Upgrade flashbulb" in run("people", status=1).stderr
