"""A recogniser for any OpenAI-compatible transcription endpoint: whisper.cpp, Speaches, vLLM."""

import io
import os
import time
import wave
from urllib.parse import urlsplit

from flashbulb.config.endpoints import SpeechEndpoint
from flashbulb.errors import InputError, ModelError, ModelUnavailableError
from flashbulb.limits import REPLY_BYTES
from flashbulb.models.transcripts import spoken
from flashbulb.reading import read_json
from flashbulb.records import RATE, Samples
from flashbulb.text import first_line


class EndpointRecogniser:
    """Talks to the configured address alone. It follows no redirect and uses no proxy."""

    def __init__(self, settings: SpeechEndpoint, language: str) -> None:
        self._settings, self._language = settings, language
        self._name = f"The speech endpoint at {urlsplit(settings.url).netloc}"

    def transcribe(self, samples: Samples) -> str:
        status, reply = self._post(_as_wav(samples))
        if status != 200:
            kind = ModelUnavailableError if status in (401, 403, 404) else ModelError
            raise kind(
                f"{self._name} answered {status} ({first_line(reply.decode(errors='replace'))}). "
                "Check speech_endpoint.url, speech_endpoint.model and FLASHBULB_SPEECH_KEY."
            )
        try:
            return spoken(read_json(reply)["text"])
        except (InputError, LookupError, TypeError) as error:
            raise ModelError(
                f"{self._name} gave no transcript. "
                "Check that speech_endpoint.url is an OpenAI-compatible base URL, ending in /v1."
            ) from error

    def _post(self, wav: bytes) -> tuple[int, bytes]:
        import httpx

        settings, route = self._settings, "/audio/transcriptions"
        key = os.environ.get("FLASHBULB_SPEECH_KEY", "").strip()
        deadline, reply = time.monotonic() + settings.timeout, b""
        try:
            with httpx.stream(
                "POST",
                settings.url.rstrip("/").removesuffix(route) + route,
                data={"model": settings.model, "language": self._language},
                files={"file": ("speech.wav", wav, "audio/wav")},
                headers={"Authorization": f"Bearer {key}"} if key else {},
                timeout=settings.timeout,
                verify=httpx.create_ssl_context(),  # which still reads SSL_CERT_FILE
                trust_env=False,
            ) as response:
                for piece in response.iter_bytes():
                    if time.monotonic() > deadline:
                        raise httpx.ReadTimeout("")
                    if len(reply := reply + piece) > REPLY_BYTES:
                        break
                return response.status_code, reply
        except httpx.TimeoutException as error:
            raise ModelUnavailableError(
                f"{self._name} gave no answer within {settings.timeout:g} s. "
                "Raise speech_endpoint.timeout, or use a smaller model."
            ) from error
        except httpx.HTTPError as error:
            cause = first_line(error).replace(key or "\0", "...")
            raise ModelUnavailableError(
                f"{self._name} cannot be reached ({cause}). "
                "Start the server, or correct speech_endpoint.url."
            ) from None


def _as_wav(samples: Samples) -> bytes:
    with wave.open(file := io.BytesIO(), "wb") as sound:
        sound.setparams((1, 2, RATE, len(samples), "NONE", ""))
        sound.writeframes((samples * 32767).astype("<i2").tobytes())
    return file.getvalue()
