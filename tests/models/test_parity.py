"""Our ONNX graphs, held against transformers on the same weights."""

from itertools import islice

import pytest
from PIL import Image

from flashbulb.demo.recording import PHOTOS, photo_path
from flashbulb.models.base import unit
from flashbulb.models.catalogue import MULTILINGUAL, RERANKER, SIGLIP, SMOLVLM
from flashbulb.models.minilm import MiniLmEncoder, Reranker
from flashbulb.models.siglip import SiglipEmbedder
from flashbulb.models.smolvlm import MAX_TOKENS, PROMPT, SmolVlmCaptioner
from flashbulb.pictures import read_picture

pytestmark = pytest.mark.usefixtures("real_models")


def pinned(loader, model, **options):
    return loader.from_pretrained(
        model.tokenizer.repo, revision=model.tokenizer.revision, **options
    )


def test_siglip(transformers):
    model = pinned(transformers.SiglipModel, SIGLIP).requires_grad_(False)
    processor = pinned(transformers.SiglipProcessor, SIGLIP)
    ours = SiglipEmbedder()
    for name in PHOTOS:
        photo = read_picture(photo_path(name))
        theirs = model.get_image_features(**processor(images=photo, return_tensors="pt"))
        assert ours.embed_image(photo) @ unit(theirs.pooler_output) >= 0.99, name
    for text in ("a cat", "Zoë's RED motorcycle, parked!", "very " * 100):
        tokens = processor(text=[text], padding="max_length", truncation=True, return_tensors="pt")
        theirs = model.get_text_features(input_ids=tokens["input_ids"])
        assert ours.embed_text(text) @ unit(theirs.pooler_output) >= 0.9999, text


def test_the_caption_graphs_give_the_same_tokens(transformers):
    model = pinned(transformers.AutoModelForImageTextToText, SMOLVLM, dtype="float32")
    processor = pinned(transformers.AutoProcessor, SMOLVLM, do_image_splitting=False)
    content = [{"type": "image"}, {"type": "text", "text": PROMPT}]
    prompt = processor.apply_chat_template(
        [{"role": "user", "content": content}], add_generation_prompt=True
    )
    end = processor.tokenizer.convert_tokens_to_ids("<end_of_utterance>")
    ours = SmolVlmCaptioner()
    for name in PHOTOS:
        photo = read_picture(photo_path(name))
        inputs = processor(text=prompt, images=[Image.fromarray(photo)], return_tensors="pt")
        answer = model.generate(**inputs, max_new_tokens=MAX_TOKENS, do_sample=False)
        theirs = [t for t in answer[0, inputs["input_ids"].shape[1] :].tolist() if t != end]
        assert len(theirs) > 3
        assert list(islice(ours.tokens(photo), MAX_TOKENS)) == theirs, name


def test_the_reranker(transformers):
    model = pinned(transformers.AutoModelForSequenceClassification, RERANKER)
    question, passages = "where is my sister", ["Ana lives in Lisbon, says my sister.", "It rains."]
    pairs = pinned(transformers.AutoTokenizer, RERANKER)(
        [question] * 2, passages, padding=True, return_tensors="pt"
    )
    theirs = model(**pairs).logits[:, 0].tolist()
    assert Reranker().relevance(question, passages) == pytest.approx(theirs, abs=0.001)


def test_the_multilingual_model(transformers):
    text = "Ma sœur habite à Lisbonne. 你好"
    tokens = pinned(transformers.AutoTokenizer, MULTILINGUAL)(text, return_tensors="pt")
    theirs = pinned(transformers.AutoModel, MULTILINGUAL)(**tokens).last_hidden_state.mean(1)
    assert MiniLmEncoder(multilingual=True).encode([text])[0] @ unit(theirs.detach()) >= 0.9999
