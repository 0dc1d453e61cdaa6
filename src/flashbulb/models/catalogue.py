"""The built-in models: where each file comes from, and the hash that it must have."""

from dataclasses import dataclass

from flashbulb.config.schema import ModelChoice


@dataclass(frozen=True)
class HubFile:
    repo: str
    revision: str
    name: str
    size: int
    sha256: str
    url: str | None = None
    """For a file that its makers do not publish on the hub."""
    branch: str | None = None
    """Where to look if the revision lacks the file. Its hash is checked all the same."""


@dataclass(frozen=True)
class Graph:
    """An ONNX graph that is built on this machine, once, from a checkpoint."""

    name: str
    version: int
    checkpoint: HubFile


@dataclass(frozen=True)
class BuiltIn:
    name: str
    job: str
    licence: str
    tokenizer: HubFile
    networks: tuple[Graph | HubFile, ...]
    merges: HubFile | None = None
    """The second half of a tokenizer that is published in two files."""


_SIGLIP = "google/siglip-base-patch16-224", "7fd15f0689c79d79e38b1c2e2e2370a7bf2761ed"
_SMOLVLM = "HuggingFaceTB/SmolVLM-256M-Instruct", "d039ab0d4b9311b617e8ffec1d06c8464364aeb3"
_MINILM = "Xenova/all-MiniLM-L6-v2", "751bff37182d3f1213fa05d7196b954e230abad9"

_SIGLIP_WEIGHTS = HubFile(
    *_SIGLIP,
    "model.safetensors",
    812_672_320,
    "2c63cb7d1f2e95ba501893cbb8faeb4ea9a3af295498d35097126228659c2af8",
)
_SMOLVLM_WEIGHTS = HubFile(
    *_SMOLVLM,
    "model.safetensors",
    513_028_808,
    "74dea5904032e5ae99a2e0eef5179e6ac0f1dedc3ab0c7c2a5d4d387c843203e",
)

SIGLIP = BuiltIn(
    "siglip",
    "embeds pictures",
    "Apache-2.0",
    HubFile(
        *_SIGLIP,
        "tokenizer.json",
        2_399_357,
        "c6e405cb7c670d56636a9402c81023a55bc6c3c53d89cf02b92f5c5005bfe920",
    ),
    (Graph("siglip-image", 2, _SIGLIP_WEIGHTS), Graph("siglip-text", 1, _SIGLIP_WEIGHTS)),
)
SMOLVLM = BuiltIn(
    "smolvlm",
    "writes captions",
    "Apache-2.0",
    HubFile(
        *_SMOLVLM,
        "tokenizer.json",
        3_548_256,
        "5ece781dc8d2b2f3e2f289ca0ae50b17cfc27dd27bfe7971bb8241e0b964331a",
    ),
    (Graph("smolvlm-eye", 2, _SMOLVLM_WEIGHTS), Graph("smolvlm-decoder", 2, _SMOLVLM_WEIGHTS)),
)

_OWLVIT = "google/owlvit-base-patch32", "cbc355fb364588351c5d51c7f74465e8e7ec6f72"
_OWLVIT_WEIGHTS = HubFile(
    *_OWLVIT,
    "model.safetensors",
    612_983_940,
    "4dbe0399f0b7d7c8dddf1535a98769cc30743bebc877aea681998c8d984ce52b",
)
OWLVIT_MERGES = HubFile(
    *_OWLVIT,
    "merges.txt",
    524_619,
    "9fd691f7c8039210e0fced15865466c65820d09b63988b0174bfe25de299051a",
)
OWLVIT = BuiltIn(
    "owlvit",
    "finds things",
    "Apache-2.0",
    HubFile(
        *_OWLVIT,
        "vocab.json",
        1_059_962,
        "e089ad92ba36837a0d31433e555c8f45fe601ab5c221d4f607ded32d9f7a4349",
    ),
    (Graph("owlvit-image", 1, _OWLVIT_WEIGHTS), Graph("owlvit-text", 1, _OWLVIT_WEIGHTS)),
    OWLVIT_MERGES,
)
MINILM = BuiltIn(
    "minilm",
    "embeds sentences",
    "Apache-2.0",
    HubFile(
        *_MINILM,
        "tokenizer.json",
        711_661,
        "da0e79933b9ed51798a3ae27893d3c5fa4a201126cef75586296df9b4d2c62a0",
    ),
    (
        Graph(
            "minilm",
            1,
            HubFile(
                *_MINILM,
                "onnx/model.onnx",
                90_387_606,
                "759c3cd2b7fe7e93933ad23c4c9181b7396442a2ed746ec7c1d46192c469c46e",
            ),
        ),
    ),
)

_RERANKER = "cross-encoder/ms-marco-MiniLM-L6-v2", "233902d25c440f23af6f7d6e94d2946bac0bee0a"
_MULTILINGUAL = (
    "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2",
    "e8f8c211226b894fcb81acc59f3b34ba3efd5f42",
)
RERANKER_WEIGHTS = HubFile(
    *_RERANKER,
    "model.safetensors",
    90_870_598,
    "821d1aa69520101d6e0737f78a042ae25b19e5cb9160701909d10434f4aeb0ae",
)
_MULTILINGUAL_WEIGHTS = HubFile(
    *_MULTILINGUAL,
    "model.safetensors",
    470_641_600,
    "eaa086f0ffee582aeb45b36e34cdd1fe2d6de2bef61f8a559a1bbc9bd955917b",
)
RERANKER = BuiltIn(
    "reranker",
    "rereads words",
    "Apache-2.0",
    HubFile(
        *_RERANKER,
        "tokenizer.json",
        711_396,
        "d241a60d5e8f04cc1b2b3e9ef7a4921b27bf526d9f6050ab90f9267a1f9e5c66",
    ),
    (Graph("reranker", 2, RERANKER_WEIGHTS),),
)

_READER = "cross-encoder/qnli-distilroberta-base", "7dd04ee0a6040c06fb381ad7edcb8585f4d937fd"
_READER_WEIGHTS = HubFile(
    *_READER,
    "model.safetensors",
    328_493_408,
    "8b0cfff5547faac6a89c58eca8e0d26b3c4df0022937d59accb417957747ce6c",
)
READER = BuiltIn(
    "reader",
    "checks answers",
    "Apache-2.0",
    HubFile(
        *_READER,
        "tokenizer.json",
        3_558_643,
        "727009a8214ddfa5af1deedf1006d4d06e8e51e54aa5f03566263d4e19bfcdce",
    ),
    (Graph("reader", 1, _READER_WEIGHTS),),
)
MULTILINGUAL = BuiltIn(
    "multilingual",
    "embeds sentences",
    "Apache-2.0",
    HubFile(
        *_MULTILINGUAL,
        "tokenizer.json",
        9_081_518,
        "2c3387be76557bd40970cec13153b3bbf80407865484b209e655e5e4729076b8",
    ),
    (Graph("multilingual", 1, _MULTILINGUAL_WEIGHTS),),
)

_WHISPER = "openai/whisper-base", "e37978b90ca9030d5170a5c07aadb050351a65bb"
_WHISPER_WEIGHTS = HubFile(
    *_WHISPER,
    "model.safetensors",
    290_403_936,
    "07cadb9f25677c8d50df603e66a98fbd842cce45047139baeb16e6219a1e807b",
)
WHISPER = BuiltIn(
    "whisper",
    "writes speech",
    "Apache-2.0",
    HubFile(
        *_WHISPER,
        "tokenizer.json",
        2_480_466,
        "27fc476bfe7f17299480be2273fc0608e4d5a99aba2ab5dec5374b4482d1a566",
    ),
    (Graph("whisper-encoder", 1, _WHISPER_WEIGHTS), Graph("whisper-decoder", 1, _WHISPER_WEIGHTS)),
)

# Its makers publish it in a wheel, which is read and never installed: it would bring PyTorch.
SILERO_FILE = HubFile(
    "snakers4/silero-vad",
    "6.3",
    "silero_vad-6.3-py3-none-any.whl",
    7_169_709,
    "4ac390372ab796e13051684f3f61bb87e2ee49ed947626285f4d55a19e6a3b90",
    "https://files.pythonhosted.org/packages/45/e4/"
    "5b8e7edbd7dd64c56a5f2b6794cef3479a9cf6953cd369386a94e5a45f21/silero_vad-6.3-py3-none-any.whl",
)

# These revisions are known to hold the float builds, but were never listed for the 8-bit ones.
YUNET_FILE = HubFile(
    "opencv/face_detection_yunet",
    "3cc26e7f1014a5ee5d74a42acee58bafc9d0a310",
    "face_detection_yunet_2023mar_int8bq.onnx",
    122_489,
    "49f000ec501fef24739071fc7e68267d32209045b6822c0c72dce1da25726f10",
    branch="main",
)
SFACE_FILE = HubFile(
    "opencv/face_recognition_sface",
    "3d7082438a6e4551e840c9b2bb60b71e8da4b524",
    "face_recognition_sface_2021dec_int8bq.onnx",
    10_667_852,
    "fb143eea07838aa532d1c95df5f69899974ea0140e1fba05e94204be13ed74ee",
    branch="main",
)
FACE_GRAPHS_VERSION = 1

BUILT_IN = {
    model.name: model
    for model in (SIGLIP, OWLVIT, MINILM, RERANKER, READER, SMOLVLM, WHISPER, MULTILINGUAL)
}


def needed(chosen: ModelChoice) -> list[str]:
    """The built-in models that these settings use."""
    names = {chosen.embedder.casefold(), chosen.sentences, RERANKER.name, chosen.captioner}
    if chosen.regions and names & {SIGLIP.name, SIGLIP.tokenizer.repo}:
        names.add(OWLVIT.name)
    if chosen.rerank and MINILM.name in names:
        names.add(READER.name)
    return [model.name for model in BUILT_IN.values() if {model.name, model.tokenizer.repo} & names]
