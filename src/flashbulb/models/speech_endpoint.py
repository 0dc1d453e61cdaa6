"""A recogniser for any OpenAI-compatible transcription endpoint: whisper.cpp, Speaches, vLLM."""

import io
import os
import wave
from functools import partial

from flashbulb.config.endpoints import SpeechEndpoint
from flashbulb.errors import ModelError
from flashbulb.models.endpoint import Endpoint
from flashbulb.models.transcripts import spoken
from flashbulb.records import RATE, Samples


class EndpointRecogniser:
    """Talks to the configured address alone, with no proxy."""

    def __init__(self, settings: SpeechEndpoint, language: str) -> None:
        variable = "FLASHBULB_SPEECH_KEY"
        key = os.environ.get(variable, "")
        self._endpoint = Endpoint(settings.url, "speech_endpoint", settings.timeout, variable, key)
        self._fields = {"model": settings.model, "language": language}

    def transcribe(self, samples: Samples) -> str:
        endpoint, files = self._endpoint, {"file": ("speech.wav", _as_wav(samples), "audio/wav")}
        post = partial(
            endpoint.json, "POST", "audio/transcriptions", data=self._fields, files=files
        )
        reply = endpoint.blocking(post)
        if not (isinstance(reply, dict) and isinstance(reply.get("text"), str)):
            raise ModelError(
                f"{endpoint.name} gave no transcript. "
                "Check that speech_endpoint.url is an OpenAI-compatible base URL, ending in /v1."
            )
        return spoken(reply["text"])


def _as_wav(samples: Samples) -> bytes:
    with wave.open(file := io.BytesIO(), "wb") as sound:
        sound.setparams((1, 2, RATE, len(samples), "NONE", ""))
        sound.writeframes((samples * 32767).astype("<i2").tobytes())
    return file.getvalue()
