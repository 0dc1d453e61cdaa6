"""Our ONNX graphs, held against transformers on the same weights."""

from itertools import islice

import numpy as np
import pytest
from PIL import Image

from flashbulb.demo.recording import PHOTOS, photo_path
from flashbulb.models import owlvit, smolvlm
from flashbulb.models.base import unit
from flashbulb.models.catalogue import MULTILINGUAL, OWLVIT, READER, RERANKER, SIGLIP, SMOLVLM
from flashbulb.models.minilm import MiniLmEncoder, Reader, Reranker
from flashbulb.models.pytorch import _pretrained
from flashbulb.models.siglip import SiglipEmbedder
from flashbulb.models.smolvlm import MAX_TOKENS, PROMPT, SmolVlmCaptioner, _square
from flashbulb.pictures import read_picture
from servers import until

pytestmark = pytest.mark.usefixtures("real_models")


def pinned(loader, model, **options):
    """From the cache if it is there: asking the hub about each file takes seconds."""
    return _pretrained(loader, model.tokenizer.repo, revision=model.tokenizer.revision, **options)


@pytest.fixture
def transformers(transformers):
    """On one thread. Beside other tests, several would spend their time spinning for each other."""
    import torch

    threads = torch.get_num_threads()
    torch.set_num_threads(1)
    yield transformers
    torch.set_num_threads(threads)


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


def test_the_caption_graphs_choose_what_transformers_would(transformers):
    """In 8 bits a near tie may fall the other way, so each token is judged after our own."""
    import torch

    model = pinned(transformers.AutoModelForImageTextToText, SMOLVLM, dtype="float32")
    processor = pinned(transformers.AutoProcessor, SMOLVLM, do_image_splitting=False)
    content = [{"type": "image"}, {"type": "text", "text": PROMPT}]
    prompt = processor.apply_chat_template(
        [{"role": "user", "content": content}], add_generation_prompt=True
    )
    ours, shortfalls = SmolVlmCaptioner(), []
    for name in ("astronaut", "coffee", "admiral"):  # square, wide and tall
        photo = read_picture(photo_path(name))
        inputs = processor(text=prompt, images=[Image.fromarray(photo)], return_tensors="pt")
        tokens = torch.tensor([list(islice(ours.tokens(photo), MAX_TOKENS))])
        count = tokens.shape[1]
        assert 3 < count < MAX_TOKENS, name
        whole = torch.cat([inputs["input_ids"], tokens], 1)
        # From our own square, since their processor resizes twice and we do once.
        pixels = torch.tensor(_square(photo)).permute(2, 0, 1)[None, None] / 127.5 - 1
        with torch.inference_mode():
            logits = model(whole, pixel_values=pixels).logits[0, -count - 1 : -1]
        shortfalls += (logits.max(1).values - logits[range(count), tokens[0]]).tolist()
    assert np.mean(np.array(shortfalls) == 0) >= 0.8
    assert max(shortfalls) < np.log(4)  # at least a quarter as likely as their best


def test_the_reranker(transformers):
    model = pinned(transformers.AutoModelForSequenceClassification, RERANKER)
    question, passages = "where is my sister", ["Ana lives in Lisbon, says my sister.", "It rains."]
    pairs = pinned(transformers.AutoTokenizer, RERANKER)(
        [question] * 2, passages, padding=True, return_tensors="pt"
    )
    theirs = model(**pairs).logits[:, 0].tolist()
    assert Reranker().relevance(question, passages) == pytest.approx(theirs, abs=0.3)


def test_the_reader(transformers):
    model = pinned(transformers.AutoModelForSequenceClassification, READER)
    question, passages = "Where is my sister?", ["My sister Ana is in Lisbon.", "My sister sings."]
    pairs = pinned(transformers.AutoTokenizer, READER)(
        [question] * 2, passages, padding=True, return_tensors="pt"
    )
    theirs, ours = model(**pairs).logits[:, 0].tolist(), Reader()
    assert [ours.answers(question, text) for text in passages] == pytest.approx(theirs, abs=0.6)


def test_the_detector(transformers, monkeypatch):
    monkeypatch.setattr(owlvit, "_MOST_PATCHES", 576)  # theirs takes only the whole square
    model = pinned(transformers.OwlViTForObjectDetection, OWLVIT).requires_grad_(False)
    photo, names = Image.open(photo_path("coffee")).resize((768, 768)), ["cup", "Zoë's spoon"]
    texts = [[f"a photo of a {name}." for name in names]]
    processor = pinned(transformers.OwlViTProcessor, OWLVIT)
    theirs, ours = (
        model(**processor(text=texts, images=photo, return_tensors="pt")),
        owlvit.Detector(),
    )
    found = ours.regions(np.asarray(photo))
    logits = found.logits(np.array([ours.embed_name(name) for name in names]))
    assert logits.max(axis=0) == pytest.approx(theirs.logits[0].max(0).values.numpy(), abs=0.4)
    x, y, width, height = theirs.pred_boxes[0, cup := logits[:, 0].argmax()].tolist()
    box = x - width / 2, y - height / 2, width, height
    assert found.boxes[cup] == pytest.approx(box, abs=0.02)


def test_the_multilingual_model(transformers):
    text = "Ma sœur habite à Lisbonne. 你好"
    tokens = pinned(transformers.AutoTokenizer, MULTILINGUAL)(text, return_tensors="pt")
    theirs = pinned(transformers.AutoModel, MULTILINGUAL)(**tokens).last_hidden_state.mean(1)
    assert MiniLmEncoder(multilingual=True).encode([text])[0] @ unit(theirs.detach()) >= 0.9999


def test_an_idle_captioner_gives_its_memory_back_and_still_works(real_models, monkeypatch):
    monkeypatch.setattr(smolvlm, "_IDLE", 0.01)
    captioner, cat = smolvlm.SmolVlmCaptioner(), read_picture(photo_path("cat"))
    first = captioner.caption(cat)
    until(lambda: captioner._eye._session is None and captioner._decoder._session is None)
    assert captioner.caption(cat) == first
