"""Speech for the tests: tones that stand for sentences, a mouth that moves, and a real voice."""

from fractions import Fraction
from functools import cache

import av
import cv2
import numpy as np

from faces import room
from flashbulb.records import RATE, SLICE
from helpers import absent

_SENTENCES = ["I am allergic to peanuts."]
_LOWEST, _STEP = 600, 20  # hertz


def quiet(seconds):
    return np.zeros(round(seconds * RATE), np.float32)


def syllables(seconds, seed=0):
    """How loud a voice is, and so how far its mouth is open, at each sample."""
    peaks = np.random.default_rng(seed).uniform(0, 1, round(seconds * 8) + 2)
    return np.interp(np.arange(round(seconds * RATE)) * 8 / RATE, np.arange(len(peaks)), peaks)


def tone(text, seconds=1.5, seed=0):
    if text not in _SENTENCES:
        _SENTENCES.append(text)
    hertz, loudness = _LOWEST + _STEP * _SENTENCES.index(text), syllables(seconds, seed)
    wave = np.sin(2 * np.pi * hertz * np.arange(len(loudness)) / RATE)
    return ((0.05 + 0.5 * loudness**2) * wave).astype(np.float32)


def talk(*parts):
    """Each is a sentence, or the seconds of a pause."""
    return np.concatenate([tone(part) if isinstance(part, str) else quiet(part) for part in parts])


class ToneDetector:
    def stream(self):
        return lambda samples: 1.0 * (samples.reshape(-1, SLICE).std(axis=1) > 0.002)


class ToneRecogniser:
    def __init__(self, language="en"):
        self.calls = 0

    def transcribe(self, samples):
        self.calls += 1
        hertz = np.abs(np.fft.rfft(samples)).argmax() * RATE / len(samples)
        return _SENTENCES[round((hertz - _LOWEST) / _STEP)]


def mouthing(faces, openings):
    """`room`, in which each face's chin is as far down as its opening says."""
    image = room(*faces)
    for (_, left, size), opening in zip(faces, openings, strict=True):
        chin = image[60 + size * 7 // 10 : 80 + size, left : left + size]
        down = np.array([[1, 0, 0], [0, 1, 5 * opening]], float)
        chin[:] = cv2.warpAffine(chin, down, chin.shape[1::-1], borderMode=cv2.BORDER_REPLICATE)
    return image


def write_sound(path, samples, codec="pcm_s16le", rate=RATE, layout="mono", pictures=(), delay=0):
    """`pictures` come ten a second, from `delay` seconds after the sound begins."""
    with av.open(path, "w") as container:
        sound = container.add_stream(codec, rate=rate, layout=layout)
        if len(pictures):
            video = container.add_stream("mpeg4", rate=10, options={"qmax": "3"})
            video.height, video.width = pictures[0].shape[:2]
        for number, start in enumerate(range(0, len(samples), RATE // 10)):
            frame = av.AudioFrame.from_ndarray(
                samples[None, start : start + RATE // 10], "flt", "mono"
            )
            frame.sample_rate, frame.pts, frame.time_base = RATE, start, Fraction(1, RATE)
            container.mux(sound.encode(frame))
            if 0 <= (shown := number - 10 * delay) < len(pictures):
                frame = av.VideoFrame.from_ndarray(pictures[shown])
                frame.pts, frame.time_base = number, Fraction(1, 10)
                container.mux(video.encode(frame))
        container.mux([packet for stream in container.streams for packet in stream.encode()])
    return path


@cache
def _piper():
    try:
        from huggingface_hub import hf_hub_download
        from piper import PiperVoice

        name = "en/en_US/ljspeech/medium/en_US-ljspeech-medium.onnx"
        return PiperVoice.load(
            *(hf_hub_download("rhasspy/piper-voices", name + e) for e in ("", ".json"))
        )
    except (ImportError, OSError):
        absent('a synthetic voice: pip install ".[voice]"')


@cache
def spoken(text):
    voice = _piper()
    from piper import SynthesisConfig
    from scipy.signal import resample_poly

    parts = voice.synthesize(text, SynthesisConfig(noise_scale=0, noise_w_scale=0))
    samples = np.concatenate([part.audio_float_array for part in parts])
    return (0.4 * resample_poly(samples, 320, 441)).astype(np.float32)
