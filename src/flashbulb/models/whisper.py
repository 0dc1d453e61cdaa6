"""The default recogniser: Whisper base on ONNX Runtime, decoding greedily."""

from functools import cache as cached
from functools import cached_property
from typing import Any

import numpy as np

from flashbulb.errors import ConfigError
from flashbulb.models import cache
from flashbulb.models.catalogue import WHISPER
from flashbulb.models.runtime import Network, load_tokenizer
from flashbulb.models.transcripts import spoken
from flashbulb.records import RATE, Samples, Vector
from flashbulb.text import sentences

_WINDOW, _HOP, _BANDS = 400, 160, 80
_PLACES, _MARGIN, _STRIDE = 1500, 25, 12  # of 20 ms each
_QUIET = 0.1  # a peak to which softer speech is raised
_SPARE_TOKENS, _TOKENS_A_SECOND = 16, 10
_SILENT, _UNSURE = 0.6, -1.3  # its chance that there is no speech; its mean log chance of a token
_END, _START, _TRANSCRIBE, _NO_SPEECH, _NO_TIMES = 50257, 50258, 50359, 50362, 50363


class Whisper:
    def __init__(self, language: str = "en") -> None:
        self._language = language
        self._encoder, self._decoder = map(Network, WHISPER.networks)

    def prepare(self) -> None:
        cache.prepare(WHISPER)
        _ = self._prompt

    def transcribe(self, samples: Samples) -> str:
        peak = float(np.abs(samples).max(initial=0))
        samples = samples * np.float32(_QUIET / peak) if 0 < peak < _QUIET else samples
        most = _SPARE_TOKENS + round(_TOKENS_A_SECOND * len(samples) / RATE)
        tokens, logs = self._decode(*self._hear(samples), most)
        text = spoken(self._tokenizer.decode(tokens))
        if len(tokens) >= most:  # it has gone round in circles
            text = " ".join(dict.fromkeys(sentences(text)[:-1]))
        return text if logs and np.mean(logs) > _UNSURE else ""

    def _hear(self, samples: Samples) -> tuple[list[Vector], Vector]:
        """What the decoder attends to, and the `lean` of each place.

        Whisper needs its 30 s: with less, it says things twice. But the silence after the words
        is much the same throughout, so every twelfth place of it stands for twelve.
        """
        near = min(_PLACES, len(samples) // (2 * _HOP) + _MARGIN)
        count = -(-(_PLACES - near) // _STRIDE)
        stride = (_PLACES - near) / count if count else 1
        places = np.append(np.arange(near), near + (stride * (np.arange(count) + 0.5)).astype(int))
        lean = np.where(places < near, 0, np.log(stride)).astype(np.float32)
        given = {"spectrum": log_mel(samples, 2 * len(places))[None], "places": places}
        return self._encoder.run(given | {"lean": np.tile(lean, (1, 1, len(lean), 1))}), lean

    def _decode(
        self, heard: list[Vector], lean: Vector, most: int
    ) -> tuple[list[int], list[float]]:
        """The tokens, and the log of each one's chance. Both are empty if it is no speech."""
        slots = [slot.name for slot in self._decoder.load().get_inputs()]
        given = dict(zip((slot for slot in slots if "heard" in slot), heard, strict=True))
        past = {slot: heard[0][:, :, :0] for slot in slots if "past" in slot}

        def step(new: list[int]) -> Vector:
            known = past["past_k0"].shape[2]
            own = {"tokens": np.array([new]), "places": np.arange(known, known + len(new))}
            own["lean"] = np.tile(lean, (1, 1, len(new), 1))
            *present, logits = self._decoder.run(own | given | past)
            past.update(zip(list(past), present, strict=True))
            logits = logits.ravel() - logits.max()
            return np.asarray(logits - np.log(np.exp(logits).sum()))

        tokens: list[int] = []
        logs: list[float] = []
        silent, new = step([_START])[_NO_SPEECH] > np.log(_SILENT), self._prompt
        while not silent and len(tokens) < most:
            chances = step(new)[: _END + 1]
            new = [int(chances.argmax())]
            logs.append(float(chances.max()))
            if new == [_END]:
                break
            tokens += new
        return tokens, logs

    @cached_property
    def _prompt(self) -> list[int]:
        language = self._tokenizer.token_to_id(f"<|{self._language}|>")
        if language is None or not _START < language < _TRANSCRIBE - 1:
            raise ConfigError(
                f"Whisper knows no language {self._language!r}. "
                "Set speech.language to a code such as en, fr or de."
            )
        return [language, _TRANSCRIBE, _NO_TIMES]

    @cached_property
    def _tokenizer(self) -> Any:
        return load_tokenizer(WHISPER.tokenizer)


def log_mel(samples: Samples, columns: int) -> Vector:
    """Bands by columns of 10 ms, as if silence followed up to that length."""
    padded = np.pad(np.pad(samples, (0, _WINDOW)), (_WINDOW // 2, 0), "reflect")
    windows = np.lib.stride_tricks.sliding_window_view(padded, _WINDOW)[::_HOP]
    power = np.abs(np.fft.rfft(windows * np.hanning(_WINDOW + 1)[:-1])) ** 2
    levels = np.full((_BANDS, columns), -10, np.float32)
    # Not a matrix product, for which BLAS would leave its threads spinning.
    own = np.log10(np.einsum("bf,cf->bc", _filters(), power[:columns]).clip(1e-10))
    levels[:, : own.shape[1]] = own
    return np.asarray((np.maximum(levels, levels.max() - 8) + 4) / 4)


@cached
def _filters() -> Vector:
    """Triangles of equal area on Slaney's mel scale, which is linear up to 1 kHz."""
    step = np.log(6.4) / 27
    mels = np.linspace(0, 15 + np.log(RATE / 2000) / step, _BANDS + 2)
    edges = np.where(mels < 15, mels * 200 / 3, 1000 * np.exp(step * (mels - 15)))
    hertz = np.fft.rfftfreq(_WINDOW, 1 / RATE)
    corners = np.lib.stride_tricks.sliding_window_view(edges, 3)
    return np.array([np.interp(hertz, at, [0, 2 / (at[2] - at[0]), 0]) for at in corners], "f4")
