import copy
import json
import pickle
import re
from dataclasses import FrozenInstanceError, replace
from datetime import UTC, datetime

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, invariant, rule

from flashbulb import InputError
from flashbulb.soul import Memory, Perception, WorkingMemory, safe_name
from flashbulb.soul.database import Database
from flashbulb.soul.state import State
from helpers import colour_of, picture

REGIONS = st.sampled_from(["default", "core", "recalled", "summary"])
SOME_REGIONS = st.lists(REGIONS, max_size=3)
IMAGE = {"type": "image_url", "image_url": {"url": "data:image/jpeg;base64,AAAA"}}


def region(memory):
    return memory.region or "default"


class AgainstAPlainList(RuleBasedStateMachine):
    """Each edit is made on a list too. Earlier versions must not change, and saves must load."""

    def __init__(self):
        super().__init__()
        self.wm, self.model, self.order, self.versions, self.made = WorkingMemory(), [], [], [], 0
        self.database = Database(None)
        self.state = State(self.database, "soul", None)
        self.state.load()

    def new(self, name="default"):
        self.made += 1
        return Memory("user", str(self.made), region=name)

    def first(self, name):
        return next((i for i, m in enumerate(self.model) if region(m) == name), len(self.model))

    def sort(self, names):
        self.model.sort(
            key=lambda m: [*names, region(m)].index(region(m)) if region(m) in names else 9
        )

    @rule(name=REGIONS, count=st.sampled_from([1, 2, 70]))
    def append(self, name, count):
        for _ in range(count):
            memory = self.new(name)
            self.wm = self.wm.with_memory(memory)
            own = [i for i, m in enumerate(self.model) if region(m) == name]
            if name == "default" and not (self.order and own):
                self.model.append(memory)
            else:
                self.model.insert(own[-1] + 1 if own else self.first("default"), memory)
            self.sort(self.order)

    @rule(name=REGIONS, count=st.sampled_from([0, 1, 70]))
    def with_region(self, name, count):
        memories = [self.new() for _ in range(count)]
        self.wm = self.wm.with_region(name, *memories)
        place = self.first(name if name in map(region, self.model) else "default")
        rest = [m for m in self.model[place:] if region(m) != name]
        self.model[place:] = [replace(m, region=name) for m in memories] + rest

    @rule(names=SOME_REGIONS, kept=st.booleans())
    def order_regions(self, names, kept):
        self.wm = (self.wm.with_regional_order if kept else self.wm.order_regions)(*names)
        self.order = names if kept else []
        self.sort(names)

    @rule(names=SOME_REGIONS, only=st.booleans())
    def filter_regions(self, names, only):
        self.wm = (self.wm.with_only_regions if only else self.wm.without_regions)(*names)
        self.model = [m for m in self.model if (region(m) in names) == only]

    @rule(step=st.integers(2, 90))
    def filter(self, step):
        self.wm = self.wm.filter(lambda m: int(m.content) % step)
        self.model = [m for m in self.model if int(m.content) % step]

    @rule(step=st.integers(1, 90), name=REGIONS)
    def map(self, step, name):
        def edit(memory):
            return memory if int(memory.content) % step else replace(memory, region=name)

        self.wm, self.model = self.wm.map(edit), [edit(m) for m in self.model]

    @rule(part=st.slices(150))
    def slice(self, part):
        self.wm, self.model = self.wm[part], self.model[part]

    @rule(names=SOME_REGIONS)
    def add(self, names):
        more = [self.new(name) for name in names]
        self.wm, self.model = self.wm + WorkingMemory(more), self.model + more

    @rule(budget=st.integers(0, 200))
    def cut(self, budget):
        self.wm = self.wm.within(budget, lambda memory: 1)
        while len(self.model) > budget and self.first("default") < len(self.model):
            del self.model[self.first("default")]

    @rule(restart=st.booleans())
    def save(self, restart):
        self.state.save(self.wm, {})
        state = State(self.database, "soul", None)
        loaded, _ = state.load()
        assert [vars(m) for m in loaded] == [vars(m) for m in self.wm]
        with self.database.transaction() as sql:
            assert sql.execute("SELECT count(*) FROM memories").fetchone() == (len(loaded),)
        if restart:
            self.wm, self.state = loaded, state

    @invariant()
    def agree(self):
        self.sort(self.order)
        assert [(m.id, m.region) for m in self.wm] == [(m.id, m.region) for m in self.model]
        assert (len(self.wm), list(reversed(self.wm))) == (len(self.model), self.model[::-1])
        assert not self.model or (self.wm[0], self.wm[-1]) == (self.model[0], self.model[-1])
        self.versions.append((self.wm, list(self.model)))

    def teardown(self):
        assert all(list(wm) == model for wm, model in self.versions)


TestAgainstAPlainList = AgainstAPlainList.TestCase
TestAgainstAPlainList.settings = settings(
    max_examples=80, stateful_step_count=25, derandomize=True, deadline=None
)


def test_a_new_region_goes_before_the_first_memory_that_has_none():
    wm = WorkingMemory().with_monologue("a").with_region("core", Memory("system", "b"))
    wm = wm.with_memory(Memory("user", "c", region="notes")).with_memory(
        Memory("user", "d", region="core")
    )
    assert [(m.role, m.content) for m in wm] == [
        ("system", "b"),
        ("user", "d"),
        ("user", "c"),
        ("assistant", "a"),
    ]


def test_an_id_survives_edits():
    wm = WorkingMemory([Memory("user", "a")])
    edited = wm.map(lambda memory: Memory("user", "b")).with_monologue("c")
    assert (edited[0].id, edited[0].content) == (wm[0].id, "b")
    assert edited[1].id != edited[0].id


def test_chat_messages():
    parts = [{"type": "text", "text": "Look"}, IMAGE]
    wm = WorkingMemory([Memory("user", parts, name="Ann Lee"), Memory("assistant", "Oh", name="")])
    assert wm.to_messages() == [
        {"role": "user", "content": parts, "name": "Ann_Lee"},
        {"role": "assistant", "content": "Oh"},
    ]
    assert wm.to_messages(images=False)[0]["content"] == "Look"
    assert [memory.content for memory in wm.within(100)] == ["Oh"]


def test_records_are_frozen_all_the_way_down():
    tags = {"tags": ["a"]}
    memory, perception = Memory("user", [IMAGE], metadata=tags), Perception("said", metadata=tags)
    tags["tags"].append("b")
    for record in (memory, perception):
        assert record.metadata == {"tags": ["a"]}
        assert pickle.loads(pickle.dumps(record)) == copy.deepcopy(record) == record
        with pytest.raises(FrozenInstanceError):
            record.content = "x"
        with pytest.raises(TypeError):
            record.metadata["tags"].append("c")
    with pytest.raises(TypeError):
        memory.content[0]["image_url"]["url"] = "x"


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: Memory("robot", "x"), "system, user or assistant"),
        (lambda: Memory("user", 5), "must be text"),
        (lambda: Memory("user", [{"type": "audio"}]), "must be text"),
        (lambda: Memory("user", "x", metadata={"a": {1}}), "not JSON: it holds a set"),
        (lambda: Memory("user", "x", metadata={1: 2}), "key that is not text"),
        (lambda: Memory("user", "x", person="../x"), "is a path"),
        (lambda: WorkingMemory().with_memory("x"), "Pass a Memory"),
        (lambda: Perception(" "), "action is empty"),
        (lambda: Perception("felt", affect={"label": "joy", "intensity": 80}), "from 0 to 1"),
        (lambda: Perception.from_json([]), "JSON object"),
        (lambda: Perception.from_json({"action": "said", "content": 5}), "Pass a string"),
        (lambda: Perception.from_json({"action": "said", "_timestamp": 1e99}), "no time"),
        (lambda: Perception.from_json({"action": "saw", "image": "frame.jpg"}), "no data URL"),
    ],
)
def test_bad_records_are_refused(make, message):
    with pytest.raises(InputError, match=message):
        make()


def test_the_soul_engines_json():
    record = {
        "_id": "p1",
        "_timestamp": 1743683400123,
        "_metadata": {"room": 2},
        "action": "said",
        "content": "hello",
        "name": "Donny",
        "internal": False,
    }
    perception = Perception.from_json(record)
    assert perception.timestamp == datetime(2025, 4, 3, 12, 30, 0, 123000, UTC)
    assert (perception.id, perception.metadata) == ("p1", {"room": 2})
    assert perception.to_json() == record


def test_our_own_fields_survive_json():
    affect = {"label": "joy", "intensity": 0.9, "user_message": "hi"}
    sent = Perception("saw", person="ada", image=picture("blue"), affect=affect)
    read = Perception.from_json(json.loads(json.dumps(sent.to_json())))
    assert (read.person, read.affect, colour_of(read.image)) == ("ada", sent.affect, "blue")
    assert (read.affect.at, read.affect.utterance) == (sent.timestamp, "hi")


def test_the_network_can_neither_be_internal_nor_choose_a_process():
    record = {"action": "said", "internal": True, "process": "admin", "_process": "admin"}
    assert "admin" not in str(Perception.from_json(record).to_json())
    assert Perception.from_json(record).internal is False


@pytest.mark.parametrize(
    ("name", "safe"),
    [
        ("Mary-Jane", "Mary-Jane"),
        ("Ann Lee", "Ann_Lee"),
        ("Zoë", "Zoe"),
        ("{x}", "x"),
        (None, ""),
        (" ", ""),
    ],
)
def test_safe_name(name, safe):
    assert safe_name(name) == safe


def test_names_that_lose_letters_stay_distinct():
    names = ["李雷", "韩梅梅", "Ann 李", "Ann 韩", "x" * 70 + "a", "x" * 70 + "b", "🙂", "🙃"]
    assert len({safe_name(name) for name in names}) == len(names)


@settings(derandomize=True)
@given(st.text(max_size=100))
def test_every_safe_name_is_one_that_chat_apis_accept(name):
    assert re.fullmatch(r"[A-Za-z0-9_-]{1,62}", safe_name(name)) or not name.strip()
    assert safe_name(safe_name(name)) == safe_name(name)
