"""Turning the names in the settings into back ends."""

from typing import TypeVar

from flashbulb.config import NADINE_EMBEDDER, Config
from flashbulb.errors import ConfigError, ModelUnavailableError
from flashbulb.models.base import Captioner, Embedder, SentenceEncoder
from flashbulb.models.endpoint import EndpointCaptioner
from flashbulb.models.minilm import MiniLmEncoder
from flashbulb.models.siglip import SiglipEmbedder
from flashbulb.models.smolvlm import SmolVlmCaptioner

_Backend = TypeVar("_Backend")


class Models:
    """The back ends in use: the user's own objects, else the ones that the settings name."""

    def __init__(
        self,
        config: Config,
        embedder: str | Embedder | None,
        captioner: str | Captioner | None,
        sentence_encoder: SentenceEncoder | None,
    ) -> None:
        self._embedder_name = config.models.embedder
        self._embedder: Embedder | None = None
        if embedder is not None and not isinstance(embedder, str):
            self._embedder = _checked(embedder, "embedder", "name", "embed_image", "embed_text")
        elif self._embedder_name.casefold() in ("siglip", SiglipEmbedder.name):
            self._embedder = SiglipEmbedder()
        if captioner is not None and not isinstance(captioner, str):
            self.captioner: Captioner | None = _checked(captioner, "captioner", "caption")
        else:
            self.captioner = _captioner(config)
        encoder = MiniLmEncoder() if sentence_encoder is None else sentence_encoder
        self.sentence_encoder = _checked(encoder, "sentence_encoder", "name", "encode")

    def prepare(self) -> None:
        """Ready the models that storing needs."""
        prepare(self.embedder)
        try:
            prepare(self.captioner)
        except ModelUnavailableError as error:
            raise ModelUnavailableError(f"{error} Or go on with --no-captions.") from error

    @property
    def embedder(self) -> Embedder:
        """Raises only here, so that listing scenes works whichever embedder is named."""
        if self._embedder is None:
            implied = self._embedder_name == NADINE_EMBEDDER
            raise ConfigError(
                f"The embedder {self._embedder_name!r} is not built in"
                + (", and Nadine's on-device dialogue layer can use no other" if implied else "")
                + ". Choose `--embedder siglip` (the setting models.embedder), "
                "or pass an object of your own as SelectiveMemory(embedder=...)."
            )
        return self._embedder


def prepare(backend: object) -> None:
    if hasattr(backend, "prepare"):
        backend.prepare()


def _checked(backend: _Backend, role: str, *members: str) -> _Backend:
    if missing := [member for member in members if not hasattr(backend, member)]:
        raise ConfigError(
            f"The {role} is a {type(backend).__name__}, which has no `{missing[0]}`. "
            f"Pass an object with {', '.join(members)}."
        )
    return backend


def _captioner(config: Config) -> Captioner | None:
    match config.models.captioner:
        case "smolvlm":
            return SmolVlmCaptioner()
        case "endpoint":
            return EndpointCaptioner(config.caption_endpoint)
        case "none":
            return None
