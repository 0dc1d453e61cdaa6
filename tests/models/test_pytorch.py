"""The loading code of the `torch` extra: on SigLIP's real weights, and on small random ones."""

import json
import string
import sys
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest

from flashbulb import ModelError, SelectiveMemory
from flashbulb.demo.recording import photo_path
from flashbulb.models import pytorch, runtime
from flashbulb.models.openface import OpenFace
from flashbulb.models.siglip import SiglipEmbedder
from flashbulb.pictures import read_picture
from flashbulb.testing import FakeSentenceEncoder
from helpers import picture, python

MOONDREAM_CODE = """
from transformers import PretrainedConfig, PreTrainedModel
import torch

class Config(PretrainedConfig):
    model_type = "tiny_moondream"

class Model(PreTrainedModel):
    config_class = Config

    def __init__(self, config):
        super().__init__(config)
        self.layer = torch.nn.Linear(1, 1)
        self.post_init()

    def caption(self, image, length):
        return {"caption": f" A {length} view, {image.width} wide. More."}
"""


def test_siglip_through_pytorch_agrees_with_our_graphs(transformers, real_models):
    theirs, ours = pytorch.TorchEmbedder(SiglipEmbedder.name), SiglipEmbedder()
    photo = read_picture(photo_path("cat"))
    assert theirs.embed_image(photo) @ ours.embed_image(photo) > 0.99
    assert theirs.embed_text("a cat") @ ours.embed_text("a cat") > 0.999


def test_a_clip_checkpoint_in_a_folder(transformers, tmp_path, store):
    letters = [letter + end for letter in string.ascii_lowercase + "." for end in ("", "</w>")]
    vocabulary = {
        token: n for n, token in enumerate([*letters, "<|startoftext|>", "<|endoftext|>"])
    }
    small = {
        "hidden_size": 16,
        "intermediate_size": 16,
        "num_hidden_layers": 1,
        "num_attention_heads": 2,
    }
    text = small | {"vocab_size": 56, "bos_token_id": 54, "eos_token_id": 55, "pad_token_id": 55}
    config = transformers.CLIPConfig(text_config=text, vision_config=small, projection_dim=512)
    transformers.CLIPModel(config).save_pretrained(tmp_path / "clip")
    tokenizer = transformers.CLIPTokenizer(vocab=vocabulary, merges=[])
    transformers.CLIPProcessor(transformers.CLIPImageProcessor(), tokenizer).save_pretrained(
        tmp_path / "clip"
    )

    options = {"embedder": str(tmp_path / "clip"), "sentence_encoder": FakeSentenceEncoder()}
    with SelectiveMemory(store, captions=False, **options) as memory:
        scene = memory.keep("ada", picture(), utterance="my kite")
        assert memory.recall("ada", "my kite")[0].scene == scene
        memory.recall("ada", "far too long " * 100)
    vector = np.load(next(store.rglob("*_embedding.npy")))
    assert (vector.shape, np.linalg.norm(vector)) == ((512,), pytest.approx(1))
    assert (scene.embedding_model, memory.config.selective_memory.novelty_threshold) == (
        options["embedder"],
        0.45,
    )


def test_a_checkpoints_own_code_runs_only_for_moondream_when_chosen(transformers, tmp_path):
    import torch
    from safetensors.torch import save_file

    folder = tmp_path / pytorch.MOONDREAM
    folder.mkdir(parents=True)
    (folder / "tiny.py").write_text(MOONDREAM_CODE)
    classes = {
        "AutoConfig": "tiny.Config",
        "AutoModelForCausalLM": "tiny.Model",
        "AutoModel": "tiny.Model",
    }
    (folder / "config.json").write_text(
        json.dumps({"model_type": "tiny_moondream", "auto_map": classes})
    )
    save_file(
        {"layer.weight": torch.ones(1, 1), "layer.bias": torch.ones(1)},
        folder / "model.safetensors",
    )
    with pytest.raises(ModelError, match="custom code"):
        pytorch.TorchEmbedder(str(folder)).prepare()

    program = (
        "from flashbulb.models.pytorch import *\n"
        "print(Moondream().caption(np.zeros((9, 9, 3), 'u1')))"
    )
    result = python("-c", program, FLASHBULB_MODELS=tmp_path, HF_MODULES_CACHE=tmp_path / "modules")
    assert result.stdout == "A short view, 9 wide.\n", result.stderr


@pytest.mark.parametrize(
    ("cuda", "mps", "device"), [(1, 1, "cuda:0"), (0, 1, "mps"), (0, 0, "cpu")]
)
def test_the_best_device_is_taken(transformers, monkeypatch, cuda, mps, device):
    monkeypatch.setattr("torch.cuda.is_available", lambda: cuda)
    monkeypatch.setattr("torch.backends.mps.is_available", lambda: mps)
    assert pytorch.best_device() == device


def test_onnx_runtime_tries_a_gpu_provider_and_survives_its_failure(monkeypatch, caplog):
    def session(path, options, providers):
        if len(providers) > 1:
            raise RuntimeError("no driver")
        return providers

    monkeypatch.setattr("onnxruntime.InferenceSession", session)
    monkeypatch.setattr("onnxruntime.get_available_providers", lambda: ["CUDAExecutionProvider"])
    assert runtime._session(None, None, may_use_gpu=True) == ["CPUExecutionProvider"]
    assert "CUDAExecutionProvider failed" in caplog.text


@pytest.mark.parametrize(("provider", "alone"), [("Dml", True), ("CUDA", False)])
def test_directml_sessions_take_turns(monkeypatch, provider, alone):
    """No other thread can get the turn while one makes, runs or frees any of them."""
    held = []

    class Session:
        def __init__(self, model, options, providers):
            self.get_providers = lambda: providers
            self.run()

        def run(self, *_):
            held.append(runtime._direct_ml_turn.locked())
            return []

        __del__ = run

    monkeypatch.setattr("onnxruntime.InferenceSession", Session)
    available = [f"{provider}ExecutionProvider"]
    monkeypatch.setattr("onnxruntime.get_available_providers", lambda: available)
    monkeypatch.delenv("FLASHBULB_DEVICE", raising=False)
    for name in "ab":
        network = runtime.Network(Path(name))
        network.run({})
        network.unload()
    assert held == [alone] * 6


def test_openface_gets_bgr_and_its_logits_become_probabilities(transformers, monkeypatch, tmp_path):
    import torch

    def predict(face):
        return torch.tensor([[0, float(face[0, 0, 2]), 0, 0, 0, 0, 0, 0]]), None, None

    module = SimpleNamespace(
        MultitaskPredictor=lambda path, device: SimpleNamespace(predict=predict)
    )
    monkeypatch.setitem(sys.modules, "openface", SimpleNamespace())
    monkeypatch.setitem(sys.modules, "openface.multitask_model", module)
    with pytest.raises(ModelError, match=r"folder that holds MTL_backbone\.pth"):
        OpenFace(str(tmp_path)).prepare()
    (tmp_path / "MTL_backbone.pth").touch()
    red = np.full((4, 4, 3), (30, 0, 0), np.uint8)
    assert OpenFace(str(tmp_path)).probabilities(red) == pytest.approx(
        [0, 1, 0, 0, 0, 0, 0, 0], abs=1e-6
    )
