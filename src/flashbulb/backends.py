"""What a back end of your own must offer, and the types that it is given and gives back."""

from flashbulb.models.base import (
    Captioner,
    Embedder,
    EmotionModel,
    FaceModel,
    Recogniser,
    SentenceEncoder,
    VoiceDetector,
)
from flashbulb.records import Detection, Pixels, Samples, Vector
from flashbulb.selection.base import Policy, Signals, Verdict
from flashbulb.store.base import Changes, Store
from flashbulb.store.choice import open_store

__all__ = [
    "Captioner",
    "Changes",
    "Detection",
    "Embedder",
    "EmotionModel",
    "FaceModel",
    "Pixels",
    "Policy",
    "Recogniser",
    "Samples",
    "SentenceEncoder",
    "Signals",
    "Store",
    "Vector",
    "Verdict",
    "VoiceDetector",
    "open_store",
]
