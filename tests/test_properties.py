"""Whatever a reader is given, it gives a result or our own error.

The examples are the same on every run. FLASHBULB_EXAMPLES=20 tries twenty times as many.
"""

import csv
import io
import json
import math
import os
import shutil
from contextlib import contextmanager
from datetime import UTC, datetime, timedelta, timezone
from zoneinfo import ZoneInfo

import pytest
import yaml
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from flashbulb import as_messages
from flashbulb.config import Config, load_config
from flashbulb.config.faults import all_keys
from flashbulb.errors import ConfigError, FlashbulbError, InputError
from flashbulb.recall.periods import Period
from flashbulb.recall.question import understand
from flashbulb.sources.affect import affect_as_json, affect_from_json
from flashbulb.times import parse_time
from helpers import START, affects_in, at, picture

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")


def examples(count):
    return settings(
        max_examples=count * int(os.environ.get("FLASHBULB_EXAMPLES", "1")),
        derandomize=True,
        database=None,
        deadline=None,
        suppress_health_check=list(HealthCheck),
    )


@contextmanager
def result_or(kind):
    try:
        yield
    except kind as error:
        assert "\n" not in str(error) and len(str(error)) < 1000
        str(error).encode()


def among(*values):
    return st.sampled_from(values)


def mostly(usual, odd):
    """One fault at a time, or the first check would refuse every example."""
    return st.integers(0, 5).flatmap(lambda roll: odd if roll == 5 else usual)


def joined(*parts, by=""):
    return st.tuples(*parts).map(lambda chosen: by.join(map(str, chosen)))


TEXT = st.text(max_size=12) | among(
    "", " ", "\0", "\ud83d", "a\nb", "~nobody-at-all/x", "../x", "²", "٣", "NaN", "1e999", "-0",
    "9" * 5000, "x" * 3000, "90%", "1,000", "http://[", "http://h:99999", "İ", "null",
)  # fmt: skip
SCALAR = TEXT | st.floats() | among(None, True, False, 0, -1, 7, 10**400, 1e300, -1e39)
VALUE = SCALAR | st.lists(SCALAR, max_size=2) | st.dictionaries(TEXT, SCALAR, max_size=2)
ZONE = among(
    UTC, *map(ZoneInfo, ["Europe/Zurich", "Pacific/Kiritimati"]), timezone(-timedelta(hours=23))
)
MOMENT = st.datetimes() | among(
    datetime(1, 1, 1), datetime(9999, 12, 31), datetime(1000, 1, 1), datetime(9998, 12, 31, 23, 59),
    datetime(2024, 2, 29), datetime(2025, 3, 30, 2, 30), datetime(1970, 1, 1),
)  # fmt: skip
OFFSET = among("", "", "Z", "+02:00", "-23:59", "+24:00", " +9999", " UTC+99", " CET", " EST")
TIME = (
    joined(MOMENT.map(datetime.isoformat), OFFSET)
    | joined(
        among("3 April 2025", "13/04/2025", "03/04/25", "20250403", "31 Feb 1", "Friday", "0-0-0"),
        among(" 14:30", "T1430", " 25:00", " 1:30 pm", " 1e9h", " 10h 5.5m", " inf", " 1:nan"),
        OFFSET,
    )
    | st.lists(among(*"0123456789-:/.,+ TZhms", "2025", "may", "am", "²"), max_size=12).map("".join)
)

FRACTION = mostly(st.floats(0, 1) | among("0,5", "90%"), VALUE)
AFFECT = st.fixed_dictionaries(
    {
        "at": mostly(
            st.floats(-1e11, 1e11) | TIME | among(1, "00:01:02.5", "1,500", "9" * 400 + ":00:00.5"),
            VALUE,
        ),
        "label": mostly(among("joy", "Sad"), VALUE),
        "intensity": FRACTION,
    },
    optional={
        "utterance": mostly(TEXT, VALUE),
        "user_id": mostly(among("ada", 7), VALUE),
        "user_label": mostly(among("fear"), VALUE),
        "user_intensity": FRACTION,
        "arousal": FRACTION,
        "suppress_storage": mostly(among(True, "no"), VALUE),
        "source": VALUE,
        "Emotion (name)": VALUE,
    },
)


@st.composite
def saved(draw, texts):
    """In some encoding, and now and then with a few bytes changed or its end lost."""
    encoding = draw(mostly(among("utf-8"), among("utf-8-sig", "utf-16", "cp1252")))
    data = draw(texts).encode(encoding, "replace")
    cut = draw(st.integers(0, len(data)))
    damaged = st.binary(max_size=3).map(lambda noise: data[:cut] + noise + data[cut + 1 :])
    return draw(mostly(st.just(data), damaged | st.just(data[:cut])))


@st.composite
def tables(draw):
    rows, text = draw(st.lists(AFFECT, min_size=1, max_size=2)), io.StringIO()
    writer = csv.DictWriter(text, rows[0], extrasaction="ignore", delimiter=draw(among(*",;\t|")))
    writer.writeheader()
    writer.writerows(rows)
    return draw(among("", "A title\n", "# ")) + text.getvalue()


def check_affect(affect):
    assert affect.label and 0 <= affect.intensity <= 1 and affect.at.utcoffset() == timedelta(0)
    json.dumps(affect_as_json(affect), allow_nan=False, ensure_ascii=False).encode()


LINES = st.lists(AFFECT.map(json.dumps), max_size=2).map("\n".join)


@examples(200)
@given(saved(tables()) | saved(LINES) | st.binary(), mostly(st.just(START), MOMENT), ZONE)
def test_affect_files(tmp_path, data, start, zone):
    zone = getattr(zone, "key", "UTC")
    (tmp_path / "affect").write_bytes(data)
    with result_or(InputError):
        for affect in filter(
            None, affects_in(tmp_path / "affect", start.replace(tzinfo=UTC), zone)
        ):
            check_affect(affect)


@examples(200)
@given(mostly(AFFECT, VALUE), mostly(st.none() | TIME, VALUE), ZONE)
def test_affect_messages(record, time, zone):
    with result_or(InputError):
        record = record | {"at": time} if isinstance(record, dict) else record
        check_affect(affect_from_json(record, START, zone))


@st.composite
def settings_files(draw):
    root = {}
    keys = st.sampled_from(
        [*all_keys(Config), ("store",), ("timezone",), ("preset",), ("perception",)]
    )
    for key in draw(st.lists(mostly(keys, st.tuples(TEXT)), min_size=1, max_size=2)):
        value = draw(among(0.5, 100, True, "nadine", "intensity", {"happy": 0.5}) | VALUE)
        root[key[0]] = {key[1]: value} if key[1:] else value
    root = {"perception": root} if draw(st.booleans()) else root
    return yaml.safe_dump(root, default_flow_style=draw(st.booleans()))


YAML = st.lists(
    among(
        "store: ", "mqtt:", "perception:", "port: ", "\n", "\n  ", "\n\t", "- ", "? ", ": ", "&a ",
        "*a ", "<<: ", "[", "]", "{", "}", ", ", "1", "~", "!!binary ", "!!null ", "!!merge ", "|",
        "---\n", "%YAML 1.", "9" * 5000, '"\\U99999999"', '"\\U00110000"', '"\\0"', "!%ff ", "= ",
    ),
    max_size=10,
).map("".join)  # fmt: skip


@examples(300)
@given(saved(settings_files()) | saved(YAML) | st.binary())
def test_settings_files(tmp_path, monkeypatch, data):
    monkeypatch.delenv("FLASHBULB_STORE", raising=False)
    (tmp_path / "settings.yaml").write_bytes(data)
    with result_or(ConfigError):
        config = load_config(tmp_path / "settings.yaml")
        START.astimezone(config.zone)
        assert "\0" not in (config.store or "")
        config.model_dump_json()


UNIT = among("minutes", "hours", "days", "week", "months", "years", "ans")
COUNT = among(0, 1, 2, 999, 2025, 9999, "٣", "a few", "twelve")
MONTH = among("february", "dec", "mars", "may")
PERIOD = joined(
    among("", "since", "before", "after", "until", "in", "on"),
    joined(COUNT, UNIT, among("ago"), by=" ")
    | joined(among("the last", "il y a", "monday"), COUNT, UNIT, among("", "ago"), by=" ")
    | joined(among(0, 1, 29, 31, 39, "last"), MONTH, among("", 1900, 2099, "last year"), by=" ")
    | joined(MONTH, COUNT, among("years ago"), by=" ")
    | joined(among("last", "this"), among("winter", "weekend", "night", "year", "sunday"), by=" ")
    | among("yesterday evening", "tonight", "2025-02-30", "2025-00-00", "1999", "l'an dernier"),
    by=" ",
)
QUESTION = joined(
    among("what did we see", "the red kite", "when was I sad", "when did we first meet") | TEXT,
    PERIOD | joined(among("between"), PERIOD, among("and"), PERIOD, by=" "),
    by=" ",
)


@examples(400)
@given(QUESTION, MOMENT, ZONE)
def test_time_phrases(question, now, zone):
    if period := understand(question, now.replace(tzinfo=zone)).period:
        # "Before 2025 years ago" may end before any time that a scene can have.
        is_open = period.start == Period.start or period.end == Period.end
        assert period.start.timestamp() <= period.end.timestamp() or is_open


@examples(200)
@given(st.integers(2, 300), st.datetimes(datetime(2003, 1, 1), datetime(2100, 1, 1)), ZONE)
def test_so_many_days_ago_is_around_that_day(days, now, zone):
    now = now.replace(tzinfo=zone)
    period = understand(f"What did I say {days} days ago?", now).period
    assert period.start <= now - timedelta(days=days) <= period.end <= now
    assert period.end - period.start <= timedelta(days=3 + days / 2)


@examples(50)
@given(QUESTION, MOMENT, ZONE)
def test_recall_at_any_time(memory, question, now, zone):
    if not memory.people():
        memory.keep("ada", picture(), utterance="A red kite, last week", at=START)
    with result_or(InputError):
        hits = memory.recall("ada", question, now=now.replace(tzinfo=zone))
        stored = [hit for hit in hits if hit.scene.scene_type != "visit"]
        assert [hit.scene for hit in stored] in ([], memory.scenes("ada"))
        assert all(0.3 <= hit.confidence <= 1 and hit.why for hit in stored)


@examples(400)
@given(TIME | TEXT, ZONE)
def test_times(text, zone):
    with result_or(InputError):
        time = parse_time(text, zone)
        assert time.tzinfo is UTC and time.astimezone(zone) == time


RECORD = st.fixed_dictionaries(
    {"timestamp": mostly(among(at(60).isoformat()) | TIME, VALUE)},
    optional={
        **dict.fromkeys(["user_message", "episode_context", "description"], QUESTION | VALUE),
        **dict.fromkeys(["memorability", "intensity"], FRACTION | SCALAR),
        **dict.fromkeys(["emotion_label", "user_label"], among("sad") | VALUE),
        **dict.fromkeys(["embedding_model", "content_hash", "image_path", "source"], VALUE),
        "scene_type": among("first_meeting") | VALUE,
        "frame_at": TIME | VALUE,
        "flaw": among("dark") | VALUE,
    },
)
PROFILE = st.fixed_dictionaries(
    {}, optional=dict.fromkeys(["user_id", "user_name", "face_image_path"], VALUE)
)


def stored(records):
    return saved(mostly(records, VALUE).map(json.dumps))


@examples(40)
@given(stored(RECORD), stored(PROFILE))
def test_one_bad_record_never_hides_the_rest(open_memory, tmp_path, record, profile):
    shutil.rmtree(folder := tmp_path / "any", ignore_errors=True)
    with open_memory(folder=folder, captions=False) as memory:
        good = memory.keep("ada", picture(), utterance="Look at my red kite", at=START)
        shutil.copy(good.image_path, good.image_path.with_name("odd.jpg"))
        (folder / "ada/memorable_scenes/metadata/odd_metadata.json").write_bytes(record)
        (folder / "ada/user_info.json").write_bytes(profile)

        scenes = memory.scenes("ada")
        assert good.id in [scene.id for scene in scenes]
        assert all(math.isfinite(scene.memorability or 0) for scene in scenes)
        assert memory.profile("ada").name
        hits = memory.recall("ada", "my red kite", now=at(90))
        assert good.id in [hit.scene.id for hit in hits]
        for question in ("what did we see today?", "when was I sad?", "when did we first meet?"):
            hits += memory.recall("ada", question, now=at(90))
        assert all(0 <= hit.confidence <= 1 for hit in hits)
        json.dumps(as_messages(hits), ensure_ascii=False).encode()
        with result_or(FlashbulbError):
            memory.rename("ada", "Ada")
