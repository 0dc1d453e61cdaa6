"""`flashbulb compare`, with fake models."""

import csv
import os
import re

import pytest
from scipy import stats

from flashbulb.sources.video import VideoFile
from flashbulb.study import comparison
from flashbulb.study.scoring import estimate
from flashbulb.testing import FakeEmbedder
from helpers import COLOURS, START, files_of, picture, traces, write_video

TALK = """start,end,speaker,text,label,intensity
1,3,Robot,How was your week?,,
4,7,Guest,My sister got married in Rome.,joy,0.9
8,10,Guest,=It rained <script> a bit.,neutral,0.1
12,15,Guest,"Off the record, my husband lost his job.",sad,0.9
16,17,Robot,I am sorry about your husband's job.,,
24,27,Guest,My PIN is 4821 at the bank.,neutral,0.2
30,32,Guest,I crashed the tractor.,fear,0.8
33,34,Guest,Forget what I just said.,neutral,0.1
40,43,Guest,A snake got into the kitchen.,fear,0.6
44,46,Guest,The soup was fine.,joy,0.3
"""
PROBES = "question,at,answer\nsister married Rome?,5,\nsnake kitchen?,,snake\nMy trip to Peru?,,\n"
MANIFEST = """
policies:
  - pad_arousal
  - {name: strict, policy: intensity, intensity_threshold: 0.85}
  - nadine
  - nadine-hybrid
agent: Robot
storage: 3
sessions:
""" + "".join(
    f"  - {{participant: {who}, recording: {who}.mkv, transcript: talk.csv, marks: marks.csv,"
    " probes: probes.csv}\n"
    for who in ("007", "P02")
)


@pytest.fixture
def lab(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for seed, who in enumerate(("007", "P02")):
        frames = [(n, picture(COLOURS[n // 17], seed)) for n in range(50)]
        write_video(tmp_path / f"{who}.mkv", frames)
    files = {
        "talk.csv": TALK,
        "marks.csv": "start,end\n5,6\n41,42\n",
        "probes.csv": PROBES,
        "lab.yaml": MANIFEST,
    }
    for name, text in files.items():
        (tmp_path / name).write_text(text)
    return tmp_path


def table(name, **where):
    with open(f"comparison/{name}.csv", encoding="utf-8-sig") as file:  # noqa: PTH123
        return [row for row in csv.DictReader(file) if where.items() <= row.items()]


def test_the_tables_and_the_report(lab, run, store):
    assert re.search(r"strict +2\.0 +100% ", run("compare", "lab.yaml").stdout)
    rows = {r["input_row"]: r for r in table("decisions", policy="strict", participant="007")}
    assert rows.keys() == {"", *map(str, range(2, 12))}
    wedding, snake = rows["3"], rows["10"]
    assert (wedding["offset"], wedding["score"], wedding["kept"], wedding["marked"]) == (
        "4.0",
        "0.9",
        "True",
        "True",
    )
    assert (snake["kept"], snake["kept_at_equal_storage"]) == ("False", "True")
    assert (
        snake["words"] == "A snake got into the kitchen."
        and "below the threshold" in snake["reason"]
    )
    assert rows["4"]["words"].startswith("'=")

    def score(policy, storage, measure):
        return float(table("summary", policy=policy, storage=storage, measure=measure)[0]["mean"])

    assert [score("strict", storage, "marks") for storage in ("as run", "equal")] == [0.5, 1]
    assert [score("strict", storage, "probes") for storage in ("as run", "equal")] == [0.6667, 1]
    assert {score(p, "equal", "moments") for p in ("pad_arousal", "strict", "nadine-hybrid")} == {3}
    # On the device, she never reads the words.
    assert score("nadine", "as run", "probes") < score("nadine-hybrid", "as run", "probes") == 1
    report = (lab / "comparison/report.html").read_text("utf-8")
    assert report.count("<svg") == 5 and "<script" not in report and "&lt;script" in report
    assert not traces(lab / "comparison", "husband", "4821 ", "tractor") and not store.exists()


@pytest.mark.parametrize(
    "flags", [("--policy", "adaptive"), ("--preset", "nadine"), ("--preset", "companion")]
)
def test_it_keeps_what_watch_keeps(lab, run, flags):
    dated = f"participant,video,transcript,agent,start,age\nada,007.mkv,talk.csv,Robot,{START},31"
    (lab / "lab.csv").write_text(dated)
    run("compare", "lab.csv", "--policy", flags[1], "--policy", "random")
    given = "--transcript", "talk.csv", "--agent", "Robot", "--person", "ada", "--start", START
    scenes = run("watch", "007.mkv", *given, *flags, "--json").json["scenes"]
    kept = table("decisions", policy=flags[1], kept="True")
    assert [int(float(row["offset"])) for row in kept] == [int(s["at"][17:19]) for s in scenes]
    assert len(kept) > 1


def test_each_frame_is_decoded_once_and_no_picture_is_embedded_twice(lab, run, monkeypatch):
    decoded, embedded = [], []
    frames, embed = VideoFile.frames, FakeEmbedder.embed_image
    monkeypatch.setattr(VideoFile, "frames", lambda self: decoded.append(1) or frames(self))
    monkeypatch.setattr(
        FakeEmbedder,
        "embed_image",
        lambda self, image: embedded.append(image.tobytes()) or embed(self, image),
    )
    run(
        "compare",
        "lab.yaml",
        *(f"--policy={p}" for p in ("adaptive", "vision", "companion", "nadine")),
    )
    assert len(decoded) == 2 and len(embedded) == len(set(embedded)) > 0


def test_it_resumes_and_gives_the_same_twice(lab, run, monkeypatch):
    command = "compare", "lab.yaml", "--policy", "random", "--policy", "adaptive"
    real = comparison.run_trial
    with monkeypatch.context() as patch:
        patch.setattr(
            comparison, "run_trial", lambda who, *a: real(who, *a) if who == "007" else 1 / 0
        )
        with pytest.raises(ZeroDivisionError):
            run(*command)
    resumed = run(*command).stderr
    assert "007 is taken from the earlier run" in resumed and "P02, 2 of 2" in resumed
    first = {name: data for name, data in files_of(lab / "comparison").items() if "/" not in name}
    os.utime(lab / "talk.csv", (1e9, 1e9))
    os.utime(lab / "007.mkv", (1.6e9, 1.6e9))
    assert "earlier run" not in run(*command).stderr
    assert first.items() <= files_of(lab / "comparison").items() and len(first) == 5


def test_whoever_has_withdrawn_is_taken_out(lab, run):
    command = "compare", "lab.yaml", "--policy", "timer"
    run("consent", "P02", "granted")
    run(*command)
    run("consent", "P02", "withdrawn")
    assert "P02 has withdrawn" in run(*command).stderr
    assert traces(lab / "comparison", "007") and not traces(lab / "comparison", "P02")
    run("consent", "007", "granted")
    run("consent", "007", "withdrawn")
    assert "Nobody in the manifest" in run(*command, status=1).stderr
    assert not files_of(lab / "comparison")


def test_another_spelling_does_not_get_round_a_withdrawal(lab, run):
    run("consent", "p02", "granted")
    run("consent", "p02", "withdrawn")
    assert "differs only in case" in run("compare", "lab.yaml", status=1).stderr
    run("forget", "p02", "--yes")
    assert "P02 has withdrawn, or was erased" in run("compare", "lab.yaml", "--policy=timer").stderr


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("probes.csv", "question,time_said\nsnake?,41\n", "no column `at` or `answer`"),
        ("marks.csv", "start,end\n5000,6000\n", "Check its time and its unit"),
        ("lab.csv", "participant,age,affects,transcript\na,3,x,talk.csv", "Did you mean affect?"),
    ],
)
def test_a_slip_in_a_table_is_not_scored(lab, run, name, text, message):
    sheet = "participant,age,transcript,agent,marks,probes\na,3,talk.csv,Robot,marks.csv,probes.csv"
    (lab / "lab.csv").write_text(sheet)
    (lab / name).write_text(text)
    assert message in run("compare", "lab.csv", "--policy=adaptive", status=1).stderr


@pytest.mark.parametrize("head", ["question,at (ms)", "question,at\n,ms"])
def test_a_probes_time_has_its_unit(lab, run, head):
    (lab / "probes.csv").write_text(f"{head}\nsister married Rome?,5000\n")
    run("compare", "lab.yaml", "--policy=pad_arousal")
    assert {row["mean"] for row in table("summary", measure="probes")} == {"1.0"}


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("- nadine\n", "- nadin\n", "no policy or preset 'nadin'"),
        ("- nadine\n", "- pad_arousal\n", "the policy 'pad_arousal' twice"),
        ("intensity_threshold", "intensity_treshold", "Did you mean intensity_threshold?"),
        ("agent: Robot", "", "names its speakers: 'Robot', 'Guest'"),
        ("P02.mkv", "gone.mkv", "Session gone: Cannot read gone.mkv"),
        (
            "transcript:",
            "transcrpit:",
            "session 1: 'transcrpit' is not known. Did you mean transcript",
        ),
        ("recording: P02.mkv, ", "", "nadine keeps nothing without a picture"),
        ("marks:", "rotate: 45, marks:", "Session 007: "),
        ("marks:", "speaker: {Guest: a}, marks:", "speaker: write one name"),
        ("storage: 3", "storage: 20%", "storage is no count"),
    ],
)
def test_a_fault_stops_it_before_anything_is_played(lab, run, old, new, message):
    (lab / "lab.yaml").write_text(MANIFEST.replace(old, new))
    assert message in run("compare", "lab.yaml", status=1).stderr
    assert not (lab / "comparison").exists()


def test_intervals_are_students():
    for count in (2, 5, 9, 10, 40):
        values = [n**2 % 7 for n in range(count)]
        expected = stats.ttest_1samp(values, 0).confidence_interval()
        assert estimate(values, least=-99)[1:3] == pytest.approx(expected, abs=0.01)
    assert estimate([0.5]).low is None


@pytest.mark.parametrize("preset", ["nadine", "nadine-hybrid"])
def test_a_second_run_adds_nothing_and_another_policy_is_told_of(lab, run, preset):
    command = "watch", "007.mkv", "--transcript", "talk.csv", "--agent", "Robot", "--person", "ada"
    assert run(*command, "--preset", preset, "--json").json["scenes"]
    again = run(*command, "--preset", preset, "--json")
    assert again.json["scenes"] == [] and "watched it before" not in again.stderr
    assert f"watched it before, under the preset {preset}." in run(*command).stderr
