"""The settings of servers: those that run models, and our own."""

import ipaddress
from typing import Annotated, Self
from urllib.parse import urlsplit

from pydantic import Field, model_validator

from flashbulb.config.kinds import Positive, Section


class CaptionEndpoint(Section):
    """An OpenAI-compatible server. Its key, if it needs one, goes in `FLASHBULB_CAPTION_KEY`."""

    url: str = "http://localhost:11434/v1"
    """The base URL. The default is Ollama's."""
    model: str = "moondream"
    """A model of that server which reads pictures."""
    prompt: str = "Write a short caption for this photo."
    """What the model is asked. The first sentence of its answer is kept."""
    max_tokens: Annotated[int, Field(gt=0)] = 80
    """The longest answer. Models that reason first need more."""
    timeout: Positive = 60.0
    """The time limit for one whole request, in seconds."""
    allow_remote: bool = False
    """Allow pictures to go to a server that is not on this machine."""

    @model_validator(mode="after")
    def _check_url(self) -> Self:
        _check_remote(self.url, "caption", "Pictures", allowed=self.allow_remote)
        return self


class SpeechEndpoint(Section):
    """An OpenAI-compatible server that transcribes. Its key goes in `FLASHBULB_SPEECH_KEY`."""

    url: str = "http://localhost:8000/v1"
    """The base URL."""
    model: str = "whisper-1"
    """A model of that server."""
    timeout: Positive = 60.0
    """The time limit for one utterance, in seconds."""
    allow_remote: bool = False
    """Allow sound to go to a server that is not on this machine, even if it is off the record."""

    @model_validator(mode="after")
    def _check_url(self) -> Self:
        _check_remote(self.url, "speech", "Sound", allowed=self.allow_remote)
        return self


class ChatEndpoint(Section):
    """The language model of `flashbulb chat`. Its key, if any, goes in `FLASHBULB_CHAT_KEY`."""

    url: str | None = None
    """The base URL of an OpenAI-compatible server, such as `http://localhost:11434/v1`."""
    model: str | None = None
    """Unset, it is the first that the server lists."""
    pictures: bool = True
    """False gives the model captions alone. So does a server that refuses pictures."""
    allow_remote: bool = False
    """Allow pictures to go to a server that is not on this machine. Words always go."""
    max_tokens: Annotated[int, Field(gt=0)] = 300
    """The longest answer. Models that reason first need more."""
    context_tokens: Annotated[int, Field(gt=0)] = 3000
    """The oldest memories are left out of a request to keep it to about this size."""
    timeout: Positive = 60.0
    """The time limit for one whole answer, in seconds."""

    @model_validator(mode="after")
    def _check_url(self) -> Self:
        _ = self.is_local
        return self

    @property
    def is_local(self) -> bool:
        return self.url is not None and is_loopback(_host_of(self.url, "FLASHBULB_CHAT_KEY"))


class Serve(Section):
    """The web page and the API. Their token is `FLASHBULB_TOKEN`, or else is made."""

    host: Annotated[str, Field(min_length=1)] = "127.0.0.1"
    """The address to listen on."""
    port: Annotated[int, Field(ge=0, lt=65536)] = 8750
    """0 takes any that is free."""
    allowed_hosts: list[str] = Field(default=[])
    """More names by which the server is reached, as behind a proxy."""
    upstream: str | None = None
    """The base URL of a model's server, to be served under `/v1` with memory. Its key, if any,
    goes in `FLASHBULB_UPSTREAM_KEY`."""

    @model_validator(mode="after")
    def _check_url(self) -> Self:
        _ = self.upstream_is_local
        return self

    @property
    def upstream_is_local(self) -> bool:
        url = self.upstream
        return url is not None and is_loopback(_host_of(url, "FLASHBULB_UPSTREAM_KEY"))


def _check_remote(url: str, name: str, what: str, *, allowed: bool) -> None:
    host = _host_of(url, f"FLASHBULB_{name.upper()}_KEY")
    if not allowed and not is_loopback(host):
        raise ValueError(
            f"{what} would leave this machine for {host}: "
            f"to allow that, set {name}_endpoint.allow_remote to true"
        )


def _host_of(address: str, key_variable: str) -> str:
    url = urlsplit(address)
    if url.scheme not in ("http", "https") or not url.hostname or url.port == 0:
        raise ValueError("The url should look like http://localhost:11434/v1")
    if url.username or url.password or url.query:
        raise ValueError(f"The url takes no password or query: use {key_variable}")
    return url.hostname


def is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"
