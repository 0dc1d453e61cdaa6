"""Turning the names in the settings into back ends."""

import logging
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, Literal

from flashbulb.config import Config
from flashbulb.errors import ModelUnavailableError
from flashbulb.models.base import (
    Captioner,
    Embedder,
    EmotionModel,
    FaceModel,
    Recogniser,
    SentenceEncoder,
    VoiceDetector,
)
from flashbulb.models.expressions import Expressions
from flashbulb.models.face_choice import load_face_model
from flashbulb.models.minilm import MiniLmEncoder, Reader, Reranker
from flashbulb.models.openface import OpenFace
from flashbulb.models.owlvit import Detector
from flashbulb.models.pytorch import Moondream, TorchEmbedder
from flashbulb.models.siglip import SiglipEmbedder
from flashbulb.models.silero import Silero
from flashbulb.models.smolvlm import SmolVlmCaptioner
from flashbulb.models.whisper import Whisper
from flashbulb.seams import checked
from flashbulb.text import first_line

log = logging.getLogger(__name__)


class Models:
    """The back ends in use: the user's own objects, else the ones that the settings name."""

    def __init__(
        self,
        config: Config,
        embedder: str | Embedder | None = None,
        captioner: str | Captioner | None = None,
        sentence_encoder: str | SentenceEncoder | None = None,
        faces: str | FaceModel | None = None,
        emotions: EmotionModel | None = None,
        recogniser: Recogniser | None = None,
        voice_detector: VoiceDetector | None = None,
    ) -> None:
        self.recogniser = checked(recogniser or _recogniser(config), "recogniser", "transcribe")
        self.voice_detector = checked(voice_detector or Silero(), "voice detector", "stream")
        self._faces_name = config.models.faces
        self._faces: FaceModel | ModelUnavailableError | None = None
        self._faces_lock = threading.Lock()
        if faces is not None and not isinstance(faces, str):
            members = "name", "threshold", "margin", "detect", "embed"
            self._faces = checked(faces, "face model", *members)
        self.faces_on = self._faces is not None or self._faces_name != "none"
        if emotions is None:
            emotions = OpenFace(config.models.openface) if config.models.openface else Expressions()
        self.emotions = checked(emotions, "emotion model", "probabilities")
        rules, named = config.selective_memory, config.names_a_policy
        by_policy = rules.policy in ("vision", "adaptive") if named else rules.judge_frames
        self.reads_expressions = by_policy or config.emotion_sampler.enabled
        self.captioner_failure: str | None = None
        self.detector: Detector | None = None
        if embedder is None or isinstance(embedder, str):
            name = config.models.embedder
            built_in = name.casefold() in ("siglip", SiglipEmbedder.name)
            embedder = SiglipEmbedder() if built_in else TorchEmbedder(name)
            self.detector = Detector() if built_in and config.models.regions else None
        self.embedder: Embedder = checked(embedder, "embedder", "name", "embed_image", "embed_text")
        if captioner is not None and not isinstance(captioner, str):
            self.captioner: Captioner | None = checked(captioner, "captioner", "caption")
        else:
            self.captioner = _captioner(config)
        english = config.models.sentences == "minilm"
        reranks = False
        if (encoder := sentence_encoder) is None or isinstance(encoder, str):
            encoder = MiniLmEncoder() if english else MiniLmEncoder(multilingual=True)
            reranks = english and config.models.rerank
        # Whoever brings a sentence model of their own is not made to download one of ours.
        self.command_reader = Reranker() if isinstance(encoder, MiniLmEncoder) else None
        self.reranker = self.command_reader if reranks else None
        self.reader = Reader() if self.reranker else None
        self.sentence_encoder: SentenceEncoder = checked(
            encoder, "sentence_encoder", "name", "encode"
        )

    def prepare(self) -> None:
        """Ready the models that storing needs."""
        prepare(self.embedder)
        if self.reads_expressions:
            prepare(self.emotions)
        with self.optional("detector"):
            prepare(self.detector)
        try:
            prepare(self.captioner)
        except Exception as error:  # whatever it raises, a moment does not come again
            self.captioner, self.captioner_failure = None, f"{first_line(error, 900)}."
            log.warning(
                "Scenes are stored without captions, which a later run adds. %s",
                self.captioner_failure,
            )

    @contextmanager
    def optional(self, role: Literal["reranker", "reader", "detector"]) -> Iterator[None]:
        """Around a use of a model that recall can do without. If it cannot be had, it is None."""
        try:
            yield
        except ModelUnavailableError as error:
            log.warning("Recall goes on without its %s. %s", role, error)
            setattr(self, role, None)

    def on_pytorch(self) -> dict[str, TorchEmbedder | Moondream | OpenFace]:
        roles = {
            "embedder": self.embedder,
            "captioner": self.captioner,
            "emotion model": self.emotions if self.reads_expressions else None,
        }
        return {
            role: model
            for role, model in roles.items()
            if isinstance(model, TorchEmbedder | Moondream | OpenFace)
        }

    def defaults(self) -> dict[str, Any]:
        """The rules whose right value depends on a model, as the models in use give them."""
        owners = {
            "novelty_threshold": self.embedder,
            "emotion_thresholds": self.emotions,
            "happy_boost_factor": self.emotions,
        }
        return {key: getattr(owner, key) for key, owner in owners.items() if hasattr(owner, key)}

    @property
    def faces(self) -> FaceModel:
        """Chosen on first use and kept, a failure too: every frame would else ask the hub."""
        with self._faces_lock:
            if self._faces is None:
                try:
                    self._faces = load_face_model(self._faces_name)
                except ModelUnavailableError as error:
                    self._faces = error
            if isinstance(self._faces, ModelUnavailableError):
                raise ModelUnavailableError(str(self._faces))
            return self._faces


def prepare(backend: object) -> None:
    if hasattr(backend, "prepare"):
        backend.prepare()


def _recogniser(config: Config) -> Recogniser:
    if config.speech.recogniser == "endpoint":
        from flashbulb.models.speech_endpoint import EndpointRecogniser  # httpx is slow to import

        return EndpointRecogniser(config.speech_endpoint, config.speech.language)
    return Whisper(config.speech.language)


def _captioner(config: Config) -> Captioner | None:
    match config.models.captioner:
        case "smolvlm":
            return SmolVlmCaptioner()
        case "moondream2":
            return Moondream()
        case "endpoint":
            from flashbulb.models.caption_endpoint import EndpointCaptioner

            return EndpointCaptioner(config.caption_endpoint)
        case "none":
            return None
