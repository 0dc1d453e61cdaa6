"""Sound for measuring: recorded, spoken by a synthetic voice, and made up. It needs `.[voice]`."""

import json
from collections.abc import Iterable
from functools import cache
from pathlib import Path
from typing import Any

import av
import numpy as np
from huggingface_hub import hf_hub_download
from scipy import signal

from flashbulb.records import RATE, Pixels, Samples
from flashbulb.sources.sound import SoundFile

VOICES = {
    "person": "ljspeech/medium/en_US-ljspeech-medium",
    "agent": "john/medium/en_US-john-medium",
}


def read(path: Path) -> Samples:
    return np.concatenate([piece.samples for piece in SoundFile(path).pieces()])


def sentences(data: Path) -> dict[str, Samples]:
    texts = json.loads((data / "speech/words.json").read_bytes())
    return {text: read(data / "speech" / name) for name, text in texts.items()}


@cache
def _voice(who: str) -> Any:
    from piper import PiperVoice

    name = f"en/en_US/{VOICES[who]}.onnx"
    return PiperVoice.load(
        *(hf_hub_download("rhasspy/piper-voices", name + end) for end in ("", ".json"))
    )


def speak(text: str, who: str = "person") -> Samples:
    from piper import SynthesisConfig

    steady = SynthesisConfig(noise_scale=0, noise_w_scale=0)  # so that two runs agree
    parts = [
        np.pad(part.audio_float_array, (0, 4000)) for part in _voice(who).synthesize(text, steady)
    ]
    return (0.4 * signal.resample_poly(np.concatenate(parts)[:-4000], 320, 441)).astype(np.float32)


def noise(count: int, slope: float, chance: np.random.Generator) -> Samples:
    """Of spread 1. White with a `slope` of 0, pink with 1, and brown with 2."""
    spectrum = np.fft.rfft(chance.normal(size=count))
    shaped = np.fft.irfft(
        spectrum / np.fft.rfftfreq(count, 1 / RATE).clip(20) ** (slope / 2), count
    )
    return (shaped / shaped.std()).astype(np.float32)


def household(seconds: int, chance: np.random.Generator) -> Samples:
    """Ten seconds at a time of hiss, rumble, hum, clatter or bursts, from faint to loud."""
    time, parts = np.arange(10 * RATE) / RATE, []
    for number in range(seconds // 10):
        part = noise(len(time), chance.uniform(0, 2), chance)
        if number % 4 == 1:
            part = part / 5 + sum(np.sin(2 * np.pi * 50 * n * time) / n for n in range(1, 12))
        elif number % 4 == 2:
            knocks = chance.random(len(time)) < 3 / RATE
            part = part * signal.lfilter([1], [1, -0.998], knocks)
        elif number % 4 == 3:
            part = part * np.sin(np.pi * chance.uniform(0.3, 5) * time) ** 2
        parts.append(part * 10 ** chance.uniform(-2.5, -0.7))
    return np.concatenate(parts).clip(-1, 1).astype(np.float32)


def music(seconds: int, chance: np.random.Generator) -> Samples:
    """Three parts, plucked or held with vibrato, over a beat."""
    mix = np.zeros((seconds + 2) * RATE)
    for octave in 0, 1, 2:
        start = 0
        while start < seconds * RATE:
            time = np.arange(length := int(RATE * chance.choice([0.25, 0.5, 1]))) / RATE
            pitch = 110 * 2 ** (octave + chance.choice([0, 2, 4, 5, 7, 9, 11]) / 12)
            held = start // (20 * RATE) % 2
            phase = 2 * np.pi * pitch * time + held * pitch / 500 * np.sin(2 * np.pi * 5.5 * time)
            tone = sum(np.sin(n * phase) / n for n in range(1, 9))
            shape = np.minimum(1, 20 * np.minimum(time, time[::-1])) * np.exp(
                -4 * time * (1 - held)
            )
            mix[start : start + length] += 0.07 * tone * shape
            start += length
    beat = np.exp(-(np.arange(len(mix)) % (RATE // 2)) / 600)
    return (mix + 0.1 * beat * noise(len(mix), 1, chance))[: seconds * RATE].astype(np.float32)


def film(path: Path, frames: Iterable[Pixels], rate: int, samples: Samples) -> Path:
    with av.open(path, "w") as container:
        video = container.add_stream("mpeg4", rate=rate, options={"qmax": "4"})
        audio = container.add_stream("flac", rate=RATE, layout="mono")
        for number, image in enumerate(frames):
            if not number:
                video.height, video.width = image.shape[:2]
            container.mux(video.encode(av.VideoFrame.from_ndarray(np.ascontiguousarray(image))))
            if (part := samples[None, number * RATE // rate : (number + 1) * RATE // rate]).size:
                sound = av.AudioFrame.from_ndarray(part, "flt", "mono")
                sound.sample_rate, sound.pts = RATE, number * RATE // rate
                container.mux(audio.encode(sound))
        container.mux([*video.encode(), *audio.encode()])
    return path
