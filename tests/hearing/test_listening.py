"""From sound to turns, with tones that stand for sentences."""

import threading
from datetime import UTC, datetime

import numpy as np
import pytest

from faces import enrol, room
from flashbulb import InputError, ModelError
from flashbulb.capture.hearing import listener
from flashbulb.records import RATE
from helpers import at, colour_of, meet, moments, seconds, show, traces
from servers import until
from voices import ToneRecogniser, mouthing, quiet, syllables, talk, tone, write_sound

LEEDS, NEWS = "I live in Leeds, by the canal.", "My husband Walter lost his job."
CAT = "Our cat is called Biscuit."
ADA, BO = ("ada", 40, 100), ("bo", 250, 100)


@pytest.fixture
def recogniser():
    return ToneRecogniser()


@pytest.fixture
def memory(open_memory, recogniser):
    return open_memory("companion", recogniser=recogniser)


def listen(memory, *parts, start=0):
    return memory.listen(talk(*parts), person="ada", at=at(start), last=True)


def said(memory, person="ada"):
    return [s.utterance for s in memory.scenes(person) if s.utterance and not s.speaker]


@pytest.mark.parametrize("block", [160, 1600, 7001, 10**6])
def test_a_turn_has_the_time_of_its_speech_however_the_samples_come(memory, block):
    sound, decisions = talk(2, LEEDS, 3, CAT, 1.2), []
    for start in range(0, len(sound), block):
        decisions += memory.listen(sound[start : start + block], person="ada", at=at(start / RATE))
    assert [d.heard for d in decisions] == said(memory) == [LEEDS, CAT]
    assert [seconds(d.at) for d in decisions] == pytest.approx([2, 6.5], abs=0.05)


def test_closing_ends_the_utterance_that_is_under_way(memory):
    assert memory.listen(talk(LEEDS), person="ada") == []
    memory.finish()
    assert said(memory) == [LEEDS]


def test_a_long_speech_is_cut_and_none_of_it_is_lost(memory, recogniser, monkeypatch):
    lengths = []
    monkeypatch.setattr(recogniser, "transcribe", lambda s: lengths.append(len(s) / RATE) or "")
    memory.listen(tone(LEEDS, 70), person="ada", last=True)
    assert max(lengths) < 25
    assert sum(lengths) == pytest.approx(70, abs=0.1)


@pytest.mark.parametrize(
    ("name", "codec", "rate", "layout"),
    [
        ("a.wav", "pcm_u8", 8000, "mono"),
        ("a.wav", "pcm_s24le", 96000, "5.1"),
        ("a.flac", "flac", 44100, "stereo"),
        ("a.mp3", "mp3", 22050, "stereo"),
        ("a.webm", "libopus", 48000, "mono"),
        ("100%.m4a", "aac", 44100, "stereo"),
    ],
)
def test_any_file_as_a_path_or_as_bytes(memory, tmp_path, name, codec, rate, layout):
    file = write_sound(tmp_path / name, talk(1, LEEDS), codec, rate, layout)
    for person, audio in ("ada", file), ("bo", file.read_bytes()):
        (decision,) = memory.listen(audio, person=person, at=at(0))
        assert (decision.heard, seconds(decision.at)) == (LEEDS, pytest.approx(1, abs=0.1))


def test_samples_of_any_rate_type_and_shape(memory):
    fast = (talk(LEEDS).repeat(3) * 32767).astype(np.int16)
    for samples in fast, np.stack([fast, fast]), np.stack([fast, fast], 1), fast / 32767:
        (decision,) = memory.listen(samples, person="ada", rate=3 * RATE, last=True)
        assert decision.heard == LEEDS


@pytest.mark.parametrize(
    ("audio", "options", "message"),
    [
        (b"\1\2" * 500, {}, "not a sound file.*as an array"),
        ("nowhere.wav", {}, "Cannot read nowhere.wav"),
        ([0.1, 0.2], {}, "is a list"),
        (np.full(99, np.nan), {}, "NaN"),
        (np.full(99, 20000.0), {}, "from -1 to 1"),
        (np.arange(99), {}, "int64"),
        (np.zeros((99, 99)), {}, "shape"),
        (np.zeros(99), {"rate": 16}, "such as 16000"),
    ],
)
def test_what_is_no_sound_is_refused(memory, audio, options, message):
    with pytest.raises(InputError, match=message):
        memory.listen(audio, person="ada", **options)


def test_files_with_no_time_keep_their_order(memory, tmp_path):
    memory.say("Where do you live?", person="ada")
    for number, text in enumerate([LEEDS, CAT, "Forget what I just said."], 1):
        memory.listen(write_sound(tmp_path / "a.wav", tone(text, 2 * number)), person="ada")
    assert [scene.utterance for scene in memory.scenes("ada")] == ["Where do you live?", LEEDS]


@pytest.mark.parametrize(
    "parts",
    [
        ("Don't remember this.", 4, NEWS),
        (f"I'm off the record, {NEWS}",),
        (f"Of the record, {NEWS}",),
        ("Don't remember this.", 1, "My husband Walter", 3, "lost his job."),
        ("Off the record, my husband Walter.", 1, "He lost his job."),
        ("I don't want you to", 2, "remember this, Walter lost his job."),
        ("I don't want", 1, "you to", 1, f"remember this. {NEWS}"),
        (NEWS, 1, "Don't remember this.", 1, "Thanks for the job advice."),
    ],
)
def test_a_pause_does_not_part_a_refusal_from_what_it_covers(memory, store, parts):
    listen(memory, LEEDS, 5, *parts, 8, CAT)
    assert said(memory) == [LEEDS, CAT]
    assert traces(store, "Walter", "job") == []


@pytest.mark.parametrize(
    "parts",
    [
        ("My PIN is", 3, "4821."),
        ("My PIN is...", 3, "4-8-2-1."),
        ("My PIN is.", 3, "4, 8, 2, 1."),
        ("My PIN is", 1, "48", 1, "21."),
        ("My card number is", 1, "4539.", 1, "1, 4, 8, 8.", 1, "0343", 1, "4821."),
        ("I always use 4821", 1, "as my PIN."),
        ("My card number is 4111 1111.", 2, "1111 4821."),
    ],
)
def test_a_pause_does_not_part_a_secret_from_its_name(memory, store, parts):
    listen(memory, LEEDS, 5, *parts)
    first, *rest = said(memory)
    whole = " ".join(rest)
    assert (first, whole.count("[secret]"), any(map(str.isdigit, whole))) == (LEEDS, 1, False)
    assert traces(store, " 4821", '"4821') == []


def test_a_frame_that_was_kept_while_they_spoke_off_the_record_goes(memory):
    show(memory, 1, 3)
    assert memory.scenes("ada")
    listen(memory, f"Off the record, {NEWS}")
    assert memory.scenes("ada") == []


@pytest.mark.parametrize("bar", ["store", "paused", "withdrawn"])
def test_nothing_is_transcribed_that_may_not_be_stored(memory, recogniser, bar):
    meet(memory)
    memory.pause() if bar == "store" else memory.set_consent("ada", bar)
    listen(memory, NEWS, 1)
    memory.listen(talk(NEWS), person="ada", at=at(10))
    memory.resume() if bar == "store" else memory.set_consent("ada", "granted")
    memory.listen(quiet(2), person="ada", at=at(11.5))
    assert (recogniser.calls, said(memory)) == (0, [])


@pytest.mark.parametrize(
    ("line", "heard", "start", "kept"),
    [
        ("Shall I call your sister now?", "Shall I call your sister now?", 0.3, None),
        ("Shall I call your sister now?", "Shall I called your sister now.", 6, None),
        ("Shall I call your sister now, or later?", "Charlie Cole is the star.", 0.2, None),
        ("Where do you live?", f"Where do you live? {LEEDS}", 0, LEEDS),
        ("Do you live in Leeds?", "I live in Leeds.", 1.5, "I live in Leeds."),
        (
            "So she is called Anna, in Leeds?",
            "She is called Hannah, in Leeds.",
            4,
            "She is called Hannah, in Leeds.",
        ),
        ("Your appointment is tomorrow. Take your pills. Sleep well.", "Sleep well.", 4, None),
        ("Is this off the record?", f"This is off the record. {NEWS}", 4, None),
        ("Okay, off the record.", f"Off the record. {NEWS}", 4, None),
        ("Do you take tea or coffee?", "Tea.", 1.8, "Tea."),
    ],
)
def test_the_agents_own_voice_is_not_the_persons(memory, line, heard, start, kept):
    memory.say(line, person="ada", at=at(0))
    listen(memory, heard, start=start)
    assert said(memory) == [kept] * bool(kept)


def test_a_refusal_over_the_agents_voice_still_holds(memory):
    memory.say("And how has your husband been keeping lately?", person="ada", at=at(0))
    listen(memory, "Don't remember this.", 3, NEWS, 8, CAT, start=0.5)
    assert said(memory) == [CAT]


def test_they_can_take_their_words_back_over_the_agents_reply(memory):
    listen(memory, LEEDS, 5, NEWS)
    memory.say(
        "I am so sorry to hear that. It must be a worry for you both.", person="ada", at=at(9)
    )
    assert listen(memory, "Forget what I just said.", start=10)[0].obeyed == "forget_last"
    assert said(memory) == [LEEDS]


def test_no_earlier_turn_is_erased_in_place_of_one_that_was_not_transcribed(memory):
    listen(memory, LEEDS)
    memory.pause()
    memory.listen(talk(NEWS, 1), person="ada", at=at(10))
    memory.resume()
    listen(memory, "Forget what I just said.", start=20)
    assert said(memory) == [LEEDS]


def test_the_agent_is_known_on_a_microphone_of_another_name_and_not_in_another_home(memory):
    memory.say(LEEDS, person="ada", at=at(0))
    for person, kept in ("ada", False), ("bo", True):
        heard = memory.listen(talk(LEEDS), person=person, at=at(0), source="microphone", last=True)
        assert heard[0].kept == kept


@pytest.mark.parametrize("block", [None, 1600])
def test_sound_with_no_time_keeps_its_pauses_and_is_not_in_the_future(memory, tmp_path, block):
    memory.say("How are you?", person="ada")
    sound = np.append(tone(LEEDS, 12), talk(5, f"Off the record, {NEWS}", 10, CAT, 1))
    for start in range(0, len(sound), block) if block else ():
        memory.listen(sound[start : start + block], person="ada")
    if not block:
        memory.listen(write_sound(tmp_path / "a.wav", sound), person="ada")
    assert said(memory) == [LEEDS, CAT]
    assert (memory.scenes("ada")[-1].at - datetime.now(UTC)).total_seconds() < 0.1


def test_a_sentence_may_go_on_in_the_next_file(memory, tmp_path):
    for text in "Off the record, my husband Walter", "lost his job.", CAT:
        memory.listen(write_sound(tmp_path / "a.wav", talk(text)), person="ada")
    assert said(memory) == [CAT]


def scene(memory, faces, seeds, text=LEEDS, start=0):
    """Two seconds of speech with the syllables of seed 1, to which each mouth moves by its own."""
    moves = [np.pad(syllables(2, seed or 0) * bool(seed), RATE) for seed in seeds]
    for number in range(100):
        image = mouthing(faces, [move[number * RATE // 25] for move in moves])
        memory.see(image, at=at(start + number / 25), still=False)
    sound = np.concatenate([quiet(1), tone(text, 2, 1), quiet(1)])
    return memory.listen(sound, at=at(start))[0]


@pytest.mark.parametrize(
    ("faces", "seeds", "owner", "why"),
    [
        ([ADA], [1], "ada", ""),
        ([ADA], [None], None, "the only face in view was still"),
        ([ADA, BO], [None, 1], "bo", ""),
        ([ADA, BO], [1, 2], "ada", ""),
        ([ADA, BO], [1, 1], None, "no mouth clearly moved"),
        ([ADA, BO], [None, None], None, "no mouth clearly moved"),
        ([ADA, ("cy", 250, 100)], [None, 1], None, "the one who spoke is not known"),
    ],
)
def test_the_words_go_to_the_mouth_that_moved_with_them(memory, faces, seeds, owner, why):
    decision = scene(enrol(memory, "ada", "bo"), faces, seeds)
    assert (decision.person, why in decision.reason) == (owner, True), decision.reason
    assert [who for who in ("ada", "bo") if said(memory, who)] == [owner] * bool(owner)


def test_with_photos_alone_the_one_person_there_is_the_talker(memory):
    enrol(memory, "ada").see(room("ada"), at=at(0), still=True)
    assert memory.listen(talk(LEEDS), at=at(1), last=True)[0].person == "ada"


def test_a_refusal_of_nobodys_holds_for_all_who_were_there(memory):
    scene(enrol(memory, "ada", "bo"), [ADA, BO], [None, None], "Don't remember this.")
    assert scene(memory, [ADA, BO], [1, None], NEWS, start=4).obeyed == "off_record"


def test_a_secret_that_nobody_began_is_not_kept_either(memory):
    scene(enrol(memory, "ada", "bo"), [ADA, BO], [None, None], "My PIN is")
    assert not scene(memory, [ADA, BO], [1, None], "4821.", start=4).kept


def test_speech_that_may_be_of_someone_who_has_withdrawn_is_not_transcribed(memory, recogniser):
    enrol(memory, "ada", "bo").set_consent("bo", "withdrawn")
    for start, seeds in (0, [None, 1]), (10, [None, None]):
        assert not scene(memory, [ADA, BO], seeds, start=start).kept
    assert recogniser.calls == 0
    assert scene(memory, [ADA, BO], [1, None], start=20).person == "ada"


@pytest.fixture
def slow(recogniser, monkeypatch):
    """The recogniser, which now waits until this is set."""
    go_on, transcribe = threading.Event(), recogniser.transcribe

    def wait(samples):
        go_on.entered = True
        assert go_on.wait(30)
        return transcribe(samples)

    go_on.entered = False
    monkeypatch.setattr(recogniser, "transcribe", wait)
    return go_on


def test_late_words_get_the_frame_of_their_moment_and_hold_up_no_camera(memory, slow):
    show(meet(memory), 0, 3, "blue")
    with memory.listener(person="ada") as ears:
        ears.put(talk(1, "Look at this lamp that I bought!", 1), at(0))
        until(lambda: slow.entered)
        show(memory, 4, 200, "red", step=4)
        slow.set()
    (kept,) = moments(memory)
    assert (round(seconds(kept.at)), colour_of(kept.image_path)) == (1, "blue")


def test_what_waits_is_dropped_when_they_withdraw(memory, slow, recogniser):
    with meet(memory).listener(person="ada") as ears:
        ears.put(talk(LEEDS, 2, NEWS, 1), at(0))
        until(lambda: slow.entered)
        memory.set_consent("ada", "withdrawn")
        slow.set()
    assert (recogniser.calls, said(memory)) == (1, [])


def test_the_queue_is_bounded_and_what_follows_a_loss_is_not_kept(memory, slow, monkeypatch):
    monkeypatch.setattr(listener, "_MOST_SPEECH", 3)
    with memory.listener(person="ada") as ears:
        ears.put(talk(LEEDS, 2, "Don't remember this.", 1), at(0))
        assert "has dropped 1 utterance" in until(lambda: ears.trouble)
        slow.set()
        until(lambda: said(memory) and not ears._waiting["speech"])
        ears.put(talk(NEWS, 1), at(8))
    listen(memory, CAT, start=20)
    assert said(memory) == [LEEDS, CAT]


def test_a_recogniser_that_fails_is_in_the_health_and_is_tried_again(memory, recogniser):
    def fail(samples):
        monkeypatch.undo()
        raise ModelError("The endpoint is away.")

    with memory.listener(person="ada") as ears, pytest.MonkeyPatch.context() as monkeypatch:
        monkeypatch.setattr(recogniser, "transcribe", fail)
        ears.put(talk(NEWS, 40, CAT, 1), datetime.now(UTC))
        until(lambda: said(memory))
    assert (ears.trouble, said(memory)) == ("The endpoint is away.", [CAT])
