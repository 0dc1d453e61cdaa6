"""The real command, with fake models and short timers."""

from faces import PatchFaces
from flashbulb.cli import main
from flashbulb.models import choice
from flashbulb.serve.mqtt import bridge, link, outbound
from flashbulb.testing import FakeCaptioner, FakeEmbedder, FakeSentenceEncoder
from voices import ToneDetector, ToneRecogniser

FAKES = {
    "SiglipEmbedder": FakeEmbedder,
    "SmolVlmCaptioner": FakeCaptioner,
    "MiniLmEncoder": FakeSentenceEncoder,
    "Reranker": lambda: None,
    "Detector": lambda: None,
    "Whisper": ToneRecogniser,
    "Silero": ToneDetector,
    "load_face_model": lambda name: PatchFaces(),
}

if __name__ == "__main__":
    vars(choice).update(FAKES)
    outbound.REPEAT = bridge.CROP_SPACING = link._PRIMARY_EVERY = 1.0
    main()
