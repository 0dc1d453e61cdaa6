"""Transcripts as labs have them."""

import json

import pytest
from pympi import Eaf

from flashbulb import InputError
from helpers import START, colour_of, seconds, three_colours, turns_in

TALK = [
    (0.5, 1.5, "Robot", "Where do you live?"),
    (2, 3, "P01", "I moved to"),
    (3, 3.75, "P01", "Lisbon last year."),
    (4, 4.5, "Tester", "Speak up, please."),
    (5, 5.5, "P01", "I'm allergic to nuts & I love cafés."),
]
TURNS = [
    (0.5, "agent", "Where do you live?"),
    (2, None, "I moved to Lisbon last year."),
    (5, None, "I'm allergic to nuts & I love cafés."),
]
WHO = {"agents": ["robot"], "people": {"P01": "ada"}}


def clock(time, mark="."):
    return f"00:00:{time:06.3f}".replace(".", mark)


def srt(talk, label="{who}: "):
    return "".join(
        f"{n}\n{clock(a, ',')} --> {clock(b, ',')}\n{label.format(who=who)}<i>{text}</i>\n\n"
        for n, (a, b, who, text) in enumerate(talk, 1)
    )


def table(head, row):
    return "\n".join([head, *(row(*cue) for cue in TALK)])


FILES = {
    "srt": srt(TALK),
    "whisperx's srt": srt(TALK, "[{who}]: "),
    "webvtt": "WEBVTT\n\nNOTE Checked twice.\n\nSTYLE\n::cue { color: red }\n\n"
    + "".join(
        f"{clock(a)} --> {clock(b)} align:start\n<v.loud {who}>{text.replace('&', '&amp;')}</v>\n\n"
        for a, b, who, text in TALK
    ),
    "whisper": json.dumps(
        {
            "text": "",
            "segments": [
                {"start": a, "end": b, "speaker": w, "text": f" {t}"} for a, b, w, t in TALK
            ],
        }
    ),
    "table": table("Start Time (s),End Time (s),Speaker,Text", '{},{},{},"{}"'.format),
    "decimal commas": table(
        "onset;offset;participant;transcription",
        lambda a, b, w, t: f"{a};{b};".replace(".", ",") + f"{w};{t}",
    ),
    "milliseconds": table(
        "start\tend\tspeaker\ttext", lambda a, b, w, t: f"{a * 1000:.0f}\t{b * 1000:.0f}\t{w}\t{t}"
    ),
    "elan's export": table(
        "Tier\tBegin Time - ss.msec\tEnd Time - ss.msec\tAnnotation",
        lambda a, b, w, t: f"{w}\t{a}\t{b}\t{t}",
    ),
    "meld": table(
        "Sr No.,Utterance,Speaker,Emotion,StartTime,EndTime",
        lambda a, b, w, t: f'1,"{t}",{w},joy,"{clock(a, ",")}","{clock(b, ",")}"',
    ),
}


@pytest.fixture
def read(tmp_path):
    def read_text(text, encoding="utf-8", **speakers):
        (tmp_path / "talk").write_bytes(text.encode(encoding))
        return said(tmp_path / "talk", **speakers)

    return read_text


def said(path, **speakers):
    return [(seconds(t.at), t.speaker, t.words) for t in turns_in(transcript=path, **speakers)]


@pytest.mark.parametrize("kind", FILES)
def test_each_format_gives_the_same_turns(read, kind):
    assert read(FILES[kind], **WHO) == TURNS
    assert read(FILES[kind].replace("\n", "\r\n"), "utf-16", **WHO) == TURNS
    with pytest.raises(InputError, match="names its speakers: 'Robot', 'P01', 'Tester'"):
        read(FILES[kind], person="P01")


def test_elans_tiers_are_speakers(tmp_path):
    file = Eaf()
    for start, end, who, text in TALK:
        if who not in file.tiers:
            file.add_tier(who)
        file.add_annotation(who, int(start * 1000), int(end * 1000), text)
    file.add_linguistic_type("gloss", "Symbolic_Association")
    file.add_tier("English", "gloss", "Robot")
    file.add_ref_annotation("English", "Robot", 600, "A gloss.")
    file.to_file(path := tmp_path / "a.eaf")
    assert said(path, **WHO) == TURNS
    assert said(path, people={"English": "ada"}) == [(0.5, None, "A gloss.")]
    path.write_bytes(path.read_bytes()[:900])
    with pytest.raises(InputError, match="no ELAN file, or is damaged"):
        said(path, **WHO)


@pytest.mark.parametrize(
    "result",
    [
        {"transcription": [{"offsets": {"from": 1500, "to": 2000}, "text": " Hello."}]},
        {"text": "Hello.", "chunks": [{"timestamp": [1.5, None], "text": "Hello."}]},
        [{"start": 1.5, "end": 2, "text": "Hello."}, {"start": 3, "text": "[BLANK_AUDIO]"}],
    ],
)
def test_other_whispers(read, result):
    assert read(json.dumps(result)) == [(1.5, None, "Hello.")]


@pytest.mark.parametrize(
    ("cues", "turns"),
    [
        (["It was late.", "We left."], ["It was late.", "We left."]),
        (["I saw Dr.", "Lee today."], ["I saw Dr. Lee today."]),
        (["I thought...", "...it was over.", "[laughs]"], ["I thought it was over."]),
        (["First caption", "Second caption"], ["First caption", "Second caption"]),
        (["we went to", "Rome", "and then home"], ["we went to Rome and then home"]),
        (["- Are you well?\n- Yes."], ["Are you well?", "Yes."]),
        (
            ["Note: it rains.", "It is cold.", "We stay."],
            ["Note: it rains.", "It is cold.", "We stay."],
        ),
        (["so i", "so i\nwent home", "went home"], ["so i went home"]),
        (["No.", "No."], ["No.", "No."]),
    ],
)
def test_cues_become_sentences(read, cues, turns):
    text = srt([(n, n + 1, "", cue) for n, cue in enumerate(cues)], "")
    assert [words for *_, words in read(text)] == turns


def test_short_files_in_other_scripts_and_forms(read):
    assert read("start,text\n1,剂核粒腊") == [(1, None, "剂核粒腊")]
    typed = srt([(1, 2, "Zoe\u0308", "Hi.")], "{who}:\xa0")
    assert read(typed, people={"Zoë": "zoe"}) == [(1, None, "Hi.")]


@pytest.mark.parametrize("other", ["Research assistant", "The experimenter", "second parent"])
def test_a_role_is_a_speaker_and_reported_speech_is_not(read, other):
    talk = [
        (0, 1, "Ada", "I rang her."),
        (2, 3, "Then she said", "Come home."),
        (4, 5, other, "My son was arrested."),
        (6, 7, "Robot", "I see."),
    ]
    turns = read(srt(talk), agents=["Robot"], people={"Ada": "ada"})
    assert [words for *_, words in turns] == ["I rang her.", "Then she said: Come home.", "I see."]


def test_a_long_pause_ends_a_turn_and_a_murmur_does_not(read):
    talk = [
        (0, 1, "A", "I went to"),
        (0.8, 1.1, "B", "Mm."),
        (2.5, 3, "A", "the sea"),
        (9, 10, "A", "and back."),
    ]
    assert [words for *_, words in read(srt(talk), agents=["B"], person="ada")] == [
        *("I went to the sea", "Mm.", "and back.")
    ]


@pytest.mark.parametrize(
    ("speakers", "message"),
    [
        ({"agents": ["Robot"], "person": "ada"}, "beside the agent: 'P01', 'Tester'"),
        ({"agents": ["Robo"]}, "no speaker 'Robo'. The speakers are 'Robot', 'P01', 'Tester'"),
        ({"agents": ["P01"], "people": {"p01": "ada"}}, "both the agent and a person"),
    ],
)
def test_nothing_is_guessed(read, speakers, message):
    with pytest.raises(InputError, match=message):
        read(FILES["srt"], **speakers)


def test_the_agents_line_between_two_people_is_neithers(tmp_path):
    (file := tmp_path / "a.srt").write_text(
        srt([(n, n + 1, w, "Well.") for n, w in enumerate("RARARB")])
    )
    turns = turns_in(transcript=file, agents=["R"], people={"A": "ada", "B": "bo"})
    assert [turn.person for turn in turns] == ["ada", "ada", "ada", "ada", None, "bo"]


@pytest.mark.parametrize("kind", ["srt", "webvtt"])
def test_a_cue_with_broken_times_is_named(read, kind):
    broken = FILES[kind].replace("00:00:04", "00:0o:04", 1)
    line = broken[: broken.index("0o")].count("\n") + 1
    with pytest.raises(InputError, match=f"line {line}: the times cannot be read"):
        read(broken, **WHO)


def test_files_from_the_wild(data):
    folder = data / "transcripts"
    found = {file.name: said(file) for file in folder.iterdir() if file.suffix != ".eaf"}
    assert found["bom-utf-8.srt"] == found["bom-utf-16-le.srt"]
    assert " ".join(words for *_, words in found["youtube_dl.vtt"]).count("telling") == 1
    assert not any("<" in words for *_, words in found["cue_tags.vtt"])
    assert "Hidden" not in str(found["capability_tester.srt"]) and all(found.values())
    assert said(folder / "sample_2.8.eaf", people={"text": "ada"})
    assert len(said(data / "dialogue/meld.csv", people={"Ross": "ross"})) > 100


def openface(*stretches):
    units = [1, 2, 4, 5, 6, 7, 9, 10, 12, 14, 15, 17, 20, 23, 25, 26, 45]
    lines = [
        "frame, face_id, timestamp, confidence, success" + "".join(f", AU{u:02}_r" for u in units)
    ]
    for frames, success, shown in stretches:
        for _ in range(frames):
            cells = [len(lines), 0, (len(lines) - 1) / 10, 0.98, success]
            lines.append(", ".join(map(str, cells + [shown.get(unit, 0.1) for unit in units])))
    return "\n".join(lines)


def test_openface_gives_one_affect_for_each_expression(tmp_path):
    smile, frown = {6: 2.0, 12: 2.8}, {1: 1.5, 4: 2.1, 15: 1.8}
    talking, rest = (10, 1, {25: 2, 26: 2, 12: 1}), (5, 1, {})
    stretches = talking, (10, 1, smile), rest, (2, 1, smile), rest, (9, 0, smile), (9, 1, frown)
    (felt := tmp_path / "a.csv").write_text(openface(*stretches))
    (spoken := tmp_path / "a.srt").write_text(srt([(0.5, 2, "", "I won!")], ""))
    turns = turns_in(transcript=spoken, affect=felt)
    assert [(seconds(t.at), t.words, t.affect.label, t.affect.user_intensity) for t in turns] == [
        (0.5, "I won!", "happy", 0.8),
        (4.1, None, "sad", 0.6),
    ]


@pytest.mark.parametrize("with_video", [True, False])
def test_watch_takes_a_transcript(run, tmp_path, with_video):
    (file := tmp_path / "a.vtt").write_text(FILES["webvtt"], "utf-8")
    source = [three_colours(tmp_path / "a.mkv"), "--person", "ada"] if with_video else []
    flags = "--transcript", file, "--agent", "Robot", "--speaker", "P01=ada", "--start", START
    result = run("watch", *source, *flags, "--preset", "companion", "--json")
    scenes = [scene for scene in result.json["scenes"] if scene["scene_type"] == "moment"]
    assert [(s["speaker"], s["utterance"]) for s in scenes if s["utterance"]] == [
        t[1:] for t in TURNS
    ]
    assert "no person is named for them: Tester (1 line)" in result.stderr
    pictured = [colour_of(s["image_path"]) for s in scenes if s["utterance"] and s["image_path"]]
    assert bool(pictured) == with_video


@pytest.mark.parametrize(("person", "warns"), [("adda", True), ("ada", False), ("ada2", False)])
def test_a_new_id_that_is_nearly_a_known_one_is_pointed_out(run, tmp_path, person, warns):
    run("keep", "ada", "--utterance", "I have a cat.")
    (file := tmp_path / "a.vtt").write_text(FILES["webvtt"], "utf-8")
    result = run("watch", "--transcript", file, "--agent", "Robot", "--speaker", f"P01={person}")
    assert ("Did you mean 'ada'?" in result.stderr) == warns


def test_an_affect_files_speakers_count_and_neutral_0_is_only_words(run, tmp_path, store):
    rows = "1,neutral,0,Robot,I am allergic to dust.\n"
    rows += "2,neutral,0,Ada,My sister Mia got married in Rome last June.\n"
    (file := tmp_path / "a.csv").write_text("at,label,intensity,speaker,utterance\n" + rows)
    command = "watch", three_colours(tmp_path / "a.mkv"), "--affect", file, "--person", "ada"
    assert "'Robot', 'Ada'" in run(*command, status=1).stderr and not store.exists()
    scenes = run(*command, "--agent", "Robot", "--json").json["scenes"][1:]
    assert [(s["speaker"], s["utterance"][:9]) for s in scenes] == [
        ("agent", "I am alle"),
        (None, "My sister"),
    ]


def test_an_id_that_the_store_spells_otherwise_stops_the_run_first(run, tmp_path, memory):
    memory.keep("ada", utterance="Hello.")
    (file := tmp_path / "a.csv").write_text(
        "at,text,person\n1,I am allergic to nuts.,bo\n2,Hi.,Ada\n"
    )
    assert "differs only in case" in run("watch", file, status=1).stderr
    assert memory.people() == ["ada"]


def test_a_transcript_alone_needs_its_person(run, tmp_path):
    (file := tmp_path / "a.srt").write_text(srt(TALK, ""), "utf-8")
    assert "Add --person" in run("watch", file, status=1).stderr
    assert "(4 turns)" in run("watch", file, "--person", "ada").stdout
