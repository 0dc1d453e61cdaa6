"""The real models, a synthetic voice, and a virtual microphone."""

import os
import shutil
import signal
import subprocess
import sys
from contextlib import contextmanager
from ctypes.util import find_library
from datetime import timedelta

import numpy as np
import pytest

from flashbulb import Config, ConfigError, ModelError, SelectiveMemory
from flashbulb.models.silero import Silero
from flashbulb.models.whisper import Whisper, log_mel
from flashbulb.records import RATE
from flashbulb.sources.video import VideoFile
from flashbulb.text import words
from helpers import START, absent, traces
from servers import until
from voices import quiet, spoken, write_sound

PEANUTS = "I am allergic to peanuts."


@pytest.fixture(scope="module", autouse=True)
def _speech_models():
    try:
        Whisper().prepare()
        Silero().prepare()
    except ModelError as error:
        absent(f"the models that listen ({error})")


def test_a_spoken_visit(real_models, store, tmp_path):
    lines = [
        PEANUTS,
        "Don't remember this.",
        "My brother was arrested yesterday.",
        "My pin is four, eight, two, one.",
        "My sister lives in London.",
    ]
    sound = np.concatenate([part for line in lines for part in (spoken(line), quiet(3))])
    with SelectiveMemory(store, preset="companion") as memory:
        file = write_sound(tmp_path / "visit.ogg", sound, "libopus", 48000, "stereo")
        decisions = memory.listen(file, person="ada")
        assert [d.kept for d in decisions] == [True, False, False, True, True]
        assert words(decisions[3].scene.utterance)[2:] == ["is", "secret"]
        assert "London" in memory.recall("ada", "Where does my sister live?")[0].scene.utterance
    assert traces(store, "arrested", b"RIFF", b"OggS") == []


def test_silence_and_noise_give_no_words_even_past_the_detector(store):
    noise = np.random.default_rng(0).normal(0, 0.1, 20 * RATE).astype(np.float32)
    with SelectiveMemory(store) as memory:
        assert memory.listen(np.append(quiet(20), noise), person="ada", last=True) == []
    assert [Whisper().transcribe(sound) for sound in (quiet(2), noise[: 2 * RATE])] == ["", ""]


def test_whisper_hears_what_transformers_does(transformers):
    samples, name = spoken(f"{PEANUTS} The dentist is on Thursday."), "openai/whisper-base"
    processor = transformers.WhisperProcessor.from_pretrained(name)
    features = processor(samples, sampling_rate=RATE, return_tensors="pt").input_features
    assert np.abs(log_mel(samples, 3000) - features[0].numpy()).max() < 0.01
    model = transformers.WhisperForConditionalGeneration.from_pretrained(name)
    theirs = processor.decode(model.generate(features, language="en")[0], skip_special_tokens=True)
    assert words(Whisper().transcribe(samples)) == words(theirs)


def test_an_unknown_language_is_named():
    with pytest.raises(ConfigError, match=r"speech\.language"):
        Whisper("xx").prepare()


def test_of_two_real_faces_the_talker_gets_the_words(real_models, sface, data, store):
    files = sorted((data / "video/neutral").iterdir())[:2]
    clips = [[image for _, image in VideoFile(file, max_side=640).frames()] for file in files]
    config = Config(models={"regions": False})
    with SelectiveMemory(store, config=config, captions=False) as memory:
        for file in files:
            memory.enrol(file.stem, file)
        for minute, file in enumerate(files):
            start = START + timedelta(minutes=minute)
            for number, pair in enumerate(zip(*clips, strict=False)):
                memory.see(np.hstack(pair), at=start + timedelta(seconds=number / 25), still=False)
            assert [decision.person for decision in memory.listen(file, at=start)] == [file.stem]


@contextmanager
def sound_card(folder, environment):
    """A PulseAudio of our own, whose only microphone hears what is played to it."""
    socket = folder / "socket"
    socket.unlink(missing_ok=True)
    modules = "module-null-sink", f"module-native-protocol-unix auth-anonymous=1 socket={socket}"
    command = ["pulseaudio", "-n", "--exit-idle-time=-1", "--use-pid-file=no", "--disable-shm=yes"]
    with subprocess.Popen([*command, *(f"--load={m}" for m in modules)], env=environment) as card:
        try:
            until(socket.exists)
            yield
        finally:
            card.terminate()


def test_a_microphone_is_listed_heard_and_found_again(real_models, store, tmp_path_factory):
    if not (shutil.which("pulseaudio") and shutil.which("paplay") and find_library("portaudio")):
        absent("PulseAudio with its ALSA plug-in, and PortAudio")
    folder = tmp_path_factory.mktemp("card")
    server = {"PULSE_SERVER": f"unix:{folder}/socket", "PULSE_STATE_PATH": str(folder)}
    environment = os.environ | server | {"PULSE_RUNTIME_PATH": str(folder)}
    command, log = [sys.executable, "-m", "flashbulb"], folder / "log"
    flags = "--person", "ada", "--microphone", "pulse", "--preset", "companion", "--store", store

    def is_kept(text, word):
        file = write_sound(folder / "line.wav", np.append(quiet(1), spoken(text)))
        subprocess.run(["paplay", file], env=environment, check=True)
        return until(lambda: store.exists() and traces(store, word), 60)

    with log.open("w") as output, sound_card(folder, environment):
        doctor = subprocess.run(
            [*command, "doctor"], env=environment, capture_output=True, text=True
        )
        assert "'pulse'" in doctor.stdout
        ears = subprocess.Popen([*command, "listen", *flags], env=environment, stderr=output)
        try:
            until(lambda: "is being listened to" in log.read_text(), 60)
            assert is_kept(PEANUTS, "peanuts")
        except BaseException:
            ears.kill()
            raise
    try:
        until(lambda: "being tried again" in log.read_text())
        with sound_card(folder, environment):
            until(lambda: "is back" in log.read_text())
            assert is_kept("My sister lives in London.", "London")
            ears.send_signal(signal.SIGINT)
            assert ears.wait(30) == 0
    finally:
        ears.kill()
