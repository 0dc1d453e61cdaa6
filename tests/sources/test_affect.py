import json

import pytest

from flashbulb import InputError
from helpers import affects_in, seconds, turns_in

HEADER = "at,label,intensity,utterance\n"
CLEAN = HEADER + "1.5,joy,0.9,Café time\n3,sad,0.4,\n"
OBJECTS = [
    {"at": 1.5, "label": "joy", "intensity": 0.9, "user_message": "Café time"},
    {"at": "00:00:03", "label": "sad", "intensity": 0.4, "user_message": None},
]


@pytest.fixture
def read(tmp_path):
    def read_text(text, encoding="utf-8"):
        file = tmp_path / "affect.txt"
        file.write_bytes(text.encode(encoding))
        return affects_in(file, zone="Europe/Zurich")

    return read_text


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize(
    "text",
    [
        CLEAN,
        CLEAN.replace("\n", "\r\n"),
        CLEAN.replace(",", "\t"),
        CLEAN.replace(",", ";").replace(".", ","),
        CLEAN.replace(",", " , "),
        CLEAN.replace("\n", "\n\n,,,\n"),
        CLEAN.replace("0.9", "90%"),
        "Session 4, morning\n\n" + CLEAN,
        CLEAN.replace(HEADER, HEADER + "s,,0 to 1,text\n"),
        CLEAN + "Total,,1.3,\nMean,,0.65,\n",
        CLEAN + "4.5,TOTAL,1.3,\n",
        CLEAN.replace("0.4,", "0.4,NA"),
        HEADER.replace("at,", "time_ms,") + "1500,joy,0.9,Café time\n3000,sad,0.4,\n",
        HEADER + "[ms],,,\n1500,joy,0.9,Café time\n3000,sad,0.4,\n",
        "sep=;\n" + CLEAN.replace(",", ";"),
        CLEAN.replace(HEADER, "Time (s),LABEL,Intensity,User Message\n"),
        HEADER + "3,sad,0.4\n1.5,joy,0.9,Café time",
        "\n".join(json.dumps(row, ensure_ascii=False) for row in OBJECTS),
        json.dumps(OBJECTS, indent=2),
    ],
    ids=lambda text: "",
)
def test_a_file_as_people_save_it(read, text, encoding):
    assert [(seconds(a.at), a.label, a.intensity, a.utterance) for a in read(text, encoding)] == [
        (1.5, "joy", 0.9, "Café time"),
        (3, "sad", 0.4, None),
    ]


@pytest.mark.parametrize("encoding", ["utf-8", "mac_roman"])
def test_a_file_from_excel_on_an_older_mac(read, encoding):
    assert read(CLEAN.replace("\n", "\r"), encoding)[0].utterance == "Café time"


@pytest.mark.parametrize(
    "time",
    [
        *("62.25", "00:01:02.250", "1:02.25", "2025-04-03T12:31:02.25Z", "2025-04-03 14:31:02.25"),
        *("45750.604887153", "1743683462.25", "1743683462250"),  # a spreadsheet's, and Unix time
    ],
)
def test_times(read, time):
    assert seconds(read(f"{HEADER}{time},joy,1")[0].at) == 62.25


def test_the_optional_fields(read):
    (affect,) = read(
        "at,label,intensity,arousal,user_label,user_intensity,user_id,suppress_storage,utterance\n"
        '0,joy,1,-0.5,fear,0.25,007,TRUE,"=SUM(A1), ""she"" said\ntwice"'
    )
    assert (affect.arousal, affect.user_label, affect.user_intensity) == (-0.5, "fear", 0.25)
    assert (affect.person, affect.suppress_storage) == ("007", True)
    assert affect.utterance == '=SUM(A1), "she" said\ntwice'


@pytest.mark.parametrize(
    ("row", "message"),
    [
        ("4,joy,80,", r"intensity is 80.*0\.8"),
        ("03/04,joy,1,", "ambiguous"),
        ("03/04/2025 10:00,joy,1,", "ambiguous"),
        ("1:30,joy,1,", "minutes or hours"),
        ("4,joy,high,", "intensity is a text"),
        ("#REF!,joy,1,", "#REF!"),
        ("4,joy,1,well, then", "5 cells under 4 headers"),
        ('4,joy,1,"never closed\n5,joy,1,', "quotes do not pair up"),
    ],
)
def test_what_is_ambiguous_is_refused_with_its_line(read, row, message):
    with pytest.raises(InputError, match=f"line 5: .*{message}"):
        read(f"{CLEAN}\n{row}")


@pytest.mark.parametrize("gap", ["", "NA", "NaN", "#N/A"])
def test_a_gap_costs_no_more_than_its_cell(tmp_path, gap, caplog):
    rows = f"4,joy,{gap},I moved.\n5,{gap},1,\n{gap},joy,1,\n6,fear,1,{gap}\n"
    (file := tmp_path / "a.csv").write_text(CLEAN + rows, "utf-8")
    *_, moved, feared = turns_in(affect=file)
    assert (moved.words, moved.affect, feared.words) == ("I moved.", None, None)
    assert feared.affect.label == "fear"
    assert "not used: 2 rows (line 5, 6)" in caplog.text


def test_a_file_with_no_whole_row_is_refused(read):
    with pytest.raises(InputError, match="no row is whole"):
        read(HEADER + "1,joy,NA,")


def test_ids_that_differ_only_in_case_are_refused_with_their_line(read):
    with pytest.raises(InputError, match=r"line 3: the person 'ada' differs only in case"):
        read("at,label,intensity,person\n1,joy,1,Ada\n2,joy,1,ada")


def test_broken_json_is_refused_with_its_line(read):
    with pytest.raises(InputError, match="line 2: this is not valid JSON"):
        read(json.dumps(OBJECTS[0]) + '\n{"at": 3, "lab')


def test_a_table_with_no_header_is_refused(read):
    with pytest.raises(InputError, match="Start the table with `at,label,intensity"):
        read("1,joy,0.9")


def test_a_misspelt_column_is_reported(read, caplog):
    assert read("at,label,intensity,uterance\n1,joy,1,hi")[0].utterance is None
    assert "Did you mean utterance?" in caplog.text
