"""The two towers of google/owlvit-base-patch32."""

import numpy as np

from flashbulb.models.graphs.encoder import WIDTH, Tower, encode, layer_norm
from flashbulb.models.graphs.writer import FUSED, GraphWriter

_GRID = 24
_MEAN = np.array([0.48145466, 0.4578275, 0.40821073], np.float32)
_SPREAD = np.array([0.26862954, 0.26130258, 0.27577711], np.float32)
_PICTURES = Tower(int8=True, activation="QuickGelu", epsilon=1e-5)
_WORDS = _PICTURES._replace(heads=8, causal=True)


def image_tower(graph: GraphWriter) -> None:
    """RGB `patches` and their `places` in the grid, to a vector, a shift, a scale and a box each.

    The model was trained on pictures padded to a square. The padding can be left out.
    """
    name = "owlvit.vision_model"
    patches = graph.input("patches", np.uint8, [1, "count", 32 * 32 * 3])
    places = graph.input("places", np.int64, ["count"])
    kernel = graph.weights(f"{name}.embeddings.patch_embedding.weight").transpose(0, 2, 3, 1)
    kernel = kernel / _SPREAD
    bias = -(kernel * _MEAN).sum(axis=(1, 2, 3))
    flat = (kernel.reshape(WIDTH, -1) / 255).astype(np.float32)
    x = graph.linear(graph.op("Cast", patches, to=1), flat, bias)
    positions = graph.weights(f"{name}.embeddings.position_embedding.weight")
    x = graph.op("Add", x, graph.op("Gather", graph.constant(positions[1:]), places))
    whole = graph.weights(f"{name}.embeddings.class_embedding") + positions[0]
    x = graph.op("Concat", graph.constant(whole[None, None]), x, axis=1)
    x = encode(graph, layer_norm(graph, x, f"{name}.pre_layernorm", _PICTURES), name, _PICTURES)
    x = layer_norm(graph, x, f"{name}.post_layernorm", _PICTURES)
    first = graph.op("Gather", x, graph.integers(0), axis=1)
    rest = graph.op("Slice", x, graph.integers(1), graph.integers(2**31), graph.integers(1))
    x = layer_norm(graph, graph.op("Mul", rest, first), "layer_norm", _PICTURES)
    vectors = graph.linear(x, *graph.layer("class_head.dense0"))
    graph.output("vectors", graph.op("LpNormalization", vectors))
    graph.output("shifts", graph.linear(x, *graph.layer("class_head.logit_shift")))
    scales = graph.op("Elu", graph.linear(x, *graph.layer("class_head.logit_scale")))
    graph.output("scales", graph.op("Add", scales, graph.constant(np.ones(1, np.float32))))
    for layer in "box_head.dense0", "box_head.dense1":
        x = graph.op("Gelu", graph.linear(x, *graph.layer(layer)), domain=FUSED)
    rows, columns = np.divmod(np.arange(_GRID**2), _GRID)
    cells = np.stack([columns + 1, rows + 1, *np.ones((2, _GRID**2))], axis=1) / _GRID
    odds = (np.log(cells + 1e-4) - np.log1p(1e-4 - cells)).astype(np.float32)
    x = graph.linear(x, *graph.layer("box_head.dense2"))
    x = graph.op("Add", x, graph.op("Gather", graph.constant(odds), places))
    graph.output("boxes", graph.op("Sigmoid", x))


def text_tower(graph: GraphWriter) -> None:
    """`tokens`, not padded, to `embedding`."""
    name = "owlvit.text_model"
    tokens = graph.input("tokens", np.int64, [1, "length"])
    x = graph.op("Gather", graph.parameter(f"{name}.embeddings.token_embedding.weight"), tokens)
    places = graph.parameter(f"{name}.embeddings.position_embedding.weight")
    places = graph.op("Slice", places, graph.integers(0), graph.op("Shape", tokens, start=1))
    x = encode(graph, graph.op("Add", x, places), name, _WORDS)
    last = graph.op("Gather", x, graph.integers(-1), axis=1)
    last = layer_norm(graph, last, f"{name}.final_layer_norm", _WORDS)
    graph.output("embedding", graph.linear(last, graph.weights("owlvit.text_projection.weight")))
