"""Small things in a cluttered room, and where they were last seen."""

import logging
from datetime import UTC, datetime, timedelta

import numpy as np
import pytest
from PIL import Image

from flashbulb import Config, SelectiveMemory, as_messages
from flashbulb.capture import backlog
from flashbulb.demo.recording import photo_path
from flashbulb.errors import ModelUnavailableError
from flashbulb.models.owlvit import Detector
from flashbulb.recall import regions
from flashbulb.recall.index.region_maker import RegionMaker
from flashbulb.recall.question import understand
from flashbulb.sources.video import VideoFile
from helpers import saved_index
from servers import until

NOON = datetime(2026, 6, 17, 12, tzinfo=UTC)
LEFT, RIGHT = (30, 380), (600, 40)


@pytest.mark.parametrize(
    ("text", "thing", "where"),
    [
        ("Where did I leave my reading glasses?", "reading glasses", True),
        ("where's the remote got to", "remote", True),
        ("Have you seen my wallet anywhere?", "wallet", True),
        ("I can't find my keys.", "keys", True),
        ("I've lost my phone again, any ideas?", "phone", True),
        ("What did I do with the scissors?", "scissors", True),
        ("Where on earth did I put my hearing aid down?", "hearing aid", True),
        ("Which room is my mug in?", "mug", True),
        ("Where did I leave Grandma's specs?", "glasses", True),
        ("Where did my umbrella go?", "umbrella", True),
        ("Do you remember seeing my blue scarf?", "blue scarf", False),
        ("When did you last see my purse?", "purse", False),
        ("the lamp I showed you", "lamp", False),
        ("Where did I buy my lamp?", "", False),
        ("Where do I live?", "", False),
        ("Who gave me that vase?", "", False),
        ("Remember the boy who jumped into a pool with his dog?", "", False),
    ],
)
def test_the_thing_that_is_asked_for(text, thing, where):
    question = understand(text, NOON)
    assert (question.thing, question.whereabouts) == (thing, where)


def cup():
    return Image.open(photo_path("coffee")).crop((150, 0, 440, 320)).resize((90, 100))


def garage(corner=None):
    room = Image.open(photo_path("motorcycle"))
    if corner:
        room.paste(cup(), corner)
    return room


def box_at(corner):
    return np.divide([*corner, *cup().size], garage().size * 2)


def is_at(hit, corner):
    return regions.overlaps(hit.box, box_at(corner)) > 0.4


def hours(number):
    return NOON + timedelta(hours=number)


def opened(store, **models):
    config = Config(timezone="UTC", places={"garage": ["default"]}, models=models)
    return SelectiveMemory(store, config=config, captions=False)


@pytest.fixture
def seen(real_models, monkeypatch, described={}):  # noqa: B006 (shared between the tests)
    """The real detector, which looks at each picture once."""
    packed = RegionMaker._packed

    def once(maker, jpeg, changed):
        looked.append(jpeg)
        if (key := (jpeg, *changed)) not in described:
            described[key] = packed(maker, jpeg, changed)
        return described[key]

    looked = []
    monkeypatch.setattr(RegionMaker, "_packed", once)
    return looked


def test_the_last_sighting_is_merged_with_what_was_said_and_erased_with_its_scene(seen, store):
    with opened(store) as memory:

        def where():
            return memory.recall("ada", "Where did I leave my cup?", now=hours(9))

        memory.keep("ada", garage(), at=hours(0))
        assert where() == []
        first = memory.keep("ada", garage(LEFT), at=hours(1))
        later = memory.keep("ada", garage(RIGHT), at=hours(3))
        now, before = where()
        assert (now.scene.id, now.place, now.outdated_by) == (later.id, "garage", None)
        assert (before.scene.id, before.outdated_by.id) == (first.id, later.id)
        assert is_at(now, RIGHT)
        assert is_at(before, LEFT)
        text = memory.brief("ada", "Have you seen my cup?", now=hours(9)).text
        assert "15:00: you saw what is asked about" in text
        assert 'at "garage", in the top right of the view' in text
        assert (
            "no longer there at 2026-06-17 15:00"
            in as_messages([before], images=False)[0]["content"]
        )
        for absent in "my umbrella", "my sister":
            assert memory.recall("ada", f"Where is {absent}?") == []
        (by_photo, *_) = memory.recall("ada", cup())
        assert is_at(by_photo, {first.id: LEFT, later.id: RIGHT}[by_photo.scene.id])

        memory.keep("ada", utterance="I left my cup on the porch.", at=hours(2))
        assert where()[0].scene.id == later.id
        said = memory.keep("ada", utterance="I put my cup in the dishwasher.", at=hours(4))
        assert [hit.scene.id for hit in where()[:2]] == [said.id, later.id]

        memory.finish()
        assert len(seen) == 3
        stored = regions_on_disk(store)
        memory.forget_scenes("ada", [said.id, later.id])
        assert len(stored - regions_on_disk(store)) == 1
        assert later.id not in [hit.scene.id for hit in where()]


def test_hair_is_not_taken_for_lost_glasses(seen, store, data):
    with opened(store) as memory:
        for hour, word in enumerate(("brother", "yes", "again")):
            clip = VideoFile(data / f"video/people/a_{word}.mkv", max_side=640)
            memory.keep("ada", next(clip.frames())[1], at=hours(hour))
        assert memory.recall("ada", "Where did I leave my glasses?", now=hours(9)) == []


def regions_on_disk(store):
    blobs = [blob["vectors"] for blob in saved_index(store)]
    return {row.tobytes() for blob in blobs if blob.dtype == np.uint8 for row in blob}


def test_a_thing_that_was_seen_to_go_is_said_to_be_gone(seen, store):
    with opened(store) as memory:
        there = memory.keep("ada", garage(LEFT), at=hours(1))
        for hour, corner in (2, RIGHT), (3, LEFT):
            scene = memory.keep("ada", garage(), at=hours(hour))
            facts = {"scene_type": "change", "changed": [box_at(corner).tolist()]}
            memory.store.put_scene("ada", scene.id, {**scene.metadata, **facts})
            (hit,) = memory.recall("ada", "Where is my cup?", now=hours(9))
            assert hit.scene.id == there.id
            assert (hit.outdated_by and hit.outdated_by.id) == (
                scene.id if corner == LEFT else None
            )
        text = memory.brief("ada", "Where is my cup?", now=hours(9)).text
        assert "OUTDATED since Wed 17 Jun 2026, 15:00, when it was no longer there" in text


def test_words_are_read_with_what_was_shown(seen, store):
    with opened(store) as memory:
        shown = memory.keep(
            "ada", photo_path("cat"), utterance="Look at him! He turned nine in May."
        )
        memory.keep("ada", photo_path("rocket"), utterance="Look at that! It is twelve years old.")
        hit = memory.recall("ada", "How old is my cat?")[0]
        assert (hit.scene.id, bool(hit.box)) == (shown.id, True)
        assert hit.outdated_by is None


@pytest.mark.parametrize("waited_for", [100, 0])
def test_old_scenes_get_their_regions_in_the_background(seen, store, monkeypatch, waited_for):
    monkeypatch.setattr(backlog, "WAITED_FOR", waited_for)
    with opened(store, regions=False) as memory:
        memory.keep("ada", garage(LEFT), at=hours(1))
    assert not seen
    with opened(store) as memory:
        memory.start()
        until(lambda: regions_on_disk(store))
    with opened(store) as memory:
        assert is_at(memory.recall("ada", "Where is my cup?")[0], LEFT)
    assert len(seen) == 1


def test_without_the_detector_whole_pictures_still_answer(real_models, store, monkeypatch, caplog):
    def away(*_):
        raise ModelUnavailableError("The hub is away.")

    monkeypatch.setattr(Detector, "regions", away)
    with caplog.at_level(logging.WARNING), opened(store) as memory:
        scene = memory.keep("ada", photo_path("cat"))
        assert memory.recall("ada", "Where is my cat?")[0].scene.id == scene.id
    assert caplog.messages == ["Recall goes on without its detector. The hub is away."]


def test_a_thing_that_is_put_down_and_moved_is_found_where_it_lies_now(seen, store):
    config = Config(preset="companion", timezone="UTC", models={"faces": "none"})
    with SelectiveMemory(store, config=config, captions=False) as memory:
        for second in range(15):
            view = garage([None, LEFT, RIGHT][second // 5])
            memory.see(view, person="ada", at=hours(second / 3600), still=False)
        hit = memory.recall("ada", "Where did I put my cup?", now=hours(1))[0]
        assert (hit.scene.scene_type, is_at(hit, RIGHT)) == ("change", True)
        for notion in "Where is my appointment?", "Where was it we had our honeymoon?":
            assert memory.recall("ada", notion, now=hours(1)) == []
