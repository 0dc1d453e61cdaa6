"""The transformer encoder of SigLIP and CLIP: the embedder, the detector, the captioner's eye."""

from typing import NamedTuple

import numpy as np

from flashbulb.models.graphs.writer import FUSED, GraphWriter, mixed

WIDTH = 768
HEADS = 12
_LAYERS = 12
_PATCH = 16


class Tower(NamedTuple):
    int8: bool = False
    heads: int = HEADS
    activation: str = "FastGelu"
    epsilon: float = 1e-6
    causal: bool = False


PLAIN = Tower()


def layer_norm(graph: GraphWriter, x: str, name: str, tower: Tower = PLAIN) -> str:
    scale, bias = map(graph.constant, graph.layer(name))
    return graph.op("LayerNormalization", x, scale, bias, epsilon=tower.epsilon)


def mlp(graph: GraphWriter, x: str, name: str, tower: Tower = PLAIN) -> str:
    dense = graph.linear_mixed if tower.int8 else graph.linear
    hidden = graph.op(tower.activation, dense(x, *graph.layer(f"{name}.fc1")), domain=FUSED)
    return dense(hidden, *graph.layer(f"{name}.fc2"))


def self_attention(graph: GraphWriter, x: str, name: str, tower: Tower, lean: str = "") -> str:
    """`lean` is added to the scores of the keys."""
    query, key, value, out = (graph.layer(f"{name}.{part}_proj") for part in ("q", "k", "v", "out"))
    if tower.int8:
        # A block is one head wide, so mixing the values mixes the attention's result for free.
        value = mixed(value[0].T).T, mixed(value[1])
    weight, bias = (np.concatenate(parts) for parts in zip(query, key, value, strict=True))
    packed = (graph.linear_mixed if tower.int8 else graph.linear)(x, weight, bias)
    attended = graph.op(
        "MultiHeadAttention",
        *graph.ops("Split", [packed], 3, axis=2),
        *(("", "", lean) if lean else ()),
        num_heads=tower.heads,
        unidirectional=int(tower.causal),
        domain=FUSED,
    )
    if tower.int8:
        return graph.linear_int8(attended, mixed(out[0]), out[1])
    return graph.linear(attended, *out)


def encode(graph: GraphWriter, x: str, prefix: str, tower: Tower = PLAIN) -> str:
    for index in range(_LAYERS):
        name = f"{prefix}.encoder.layers.{index}"
        normed = layer_norm(graph, x, f"{name}.layer_norm1", tower)
        x = graph.op("Add", x, self_attention(graph, normed, f"{name}.self_attn", tower))
        normed = layer_norm(graph, x, f"{name}.layer_norm2", tower)
        x = graph.op("Add", x, mlp(graph, normed, f"{name}.mlp", tower))
    return x


def encode_picture(graph: GraphWriter, tower: str, side: int, *, int8: bool = False) -> str:
    """Add the input `pixels`, a square uint8 RGB picture, and give one vector for each patch."""
    grid = side // _PATCH
    pixels = graph.input("pixels", np.uint8, [side, side, 3])
    x = graph.op("Cast", pixels, to=1)
    x = graph.op("Div", x, graph.constant(np.array(127.5, np.float32)))
    x = graph.op("Sub", x, graph.constant(np.array(1, np.float32)))
    x = graph.reshape(x, grid, _PATCH, grid, _PATCH, 3)
    x = graph.reshape(graph.op("Transpose", x, perm=[0, 2, 4, 1, 3]), 1, grid * grid, -1)
    kernel, bias = graph.layer(f"{tower}.embeddings.patch_embedding")
    x = graph.linear(x, kernel.reshape(WIDTH, -1), bias)
    x = graph.op("Add", x, graph.parameter(f"{tower}.embeddings.position_embedding.weight"))
    return layer_norm(graph, encode(graph, x, tower, Tower(int8)), f"{tower}.post_layernorm")
