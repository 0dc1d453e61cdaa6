"""The SigLIP transformer encoder: both towers of the embedder, and the captioner's eye."""

from functools import reduce

import numpy as np

from flashbulb.models.graphs.writer import FUSED, GraphWriter, Weights

WIDTH = 768
HEADS = 12
_LAYERS = 12
_PATCH = 16
_BLOCK = WIDTH // HEADS


def _mixing_matrix() -> Weights:
    """An orthogonal matrix whose entries all have one size: a Hadamard matrix, signs shuffled.

    A few channels of this network are far larger than the rest, and would use up the 8-bit
    range. Mixing each block of 64 channels spreads them out, and mixing the weights alike
    leaves the product unchanged. It needs no calibration data.
    """
    hadamard = reduce(np.kron, [np.array([[1, 1], [1, -1]])] * 6)
    # RandomState's stream is frozen, so every machine builds the same graph.
    signs = np.random.RandomState(0).choice([-1, 1], (_BLOCK, 1))
    return np.asarray(hadamard * signs / np.sqrt(_BLOCK), dtype=np.float32)


_MIX = _mixing_matrix()


def _mixed(weights: Weights) -> Weights:
    return (weights.reshape(-1, _BLOCK) @ _MIX).reshape(weights.shape)


def _dense(graph: GraphWriter, x: str, weight: Weights, bias: Weights, int8: bool) -> str:
    if not int8:
        return graph.linear(x, weight, bias)
    blocks = graph.op("MatMul", graph.reshape(x, -1, _BLOCK), graph.constant(_MIX))
    return graph.linear_int8(graph.reshape(blocks, 1, -1, weight.shape[1]), _mixed(weight), bias)


def layer_norm(graph: GraphWriter, x: str, name: str) -> str:
    scale, bias = map(graph.constant, graph.layer(name))
    return graph.op("LayerNormalization", x, scale, bias, epsilon=1e-6)


def mlp(graph: GraphWriter, x: str, name: str, *, int8: bool = False) -> str:
    hidden = _dense(graph, x, *graph.layer(f"{name}.fc1"), int8)
    hidden = graph.op("FastGelu", hidden, domain=FUSED)
    return _dense(graph, hidden, *graph.layer(f"{name}.fc2"), int8)


def _self_attention(graph: GraphWriter, x: str, name: str, int8: bool) -> str:
    query, key, value, out = (graph.layer(f"{name}.{part}_proj") for part in ("q", "k", "v", "out"))
    if int8:
        # A block is one head wide, so mixing the values mixes the attention's result for free.
        value = _mixed(value[0].T).T, _mixed(value[1])
    weight, bias = (np.concatenate(parts) for parts in zip(query, key, value, strict=True))
    projections = graph.ops("Split", [_dense(graph, x, weight, bias, int8)], 3, axis=2)
    attended = graph.op("MultiHeadAttention", *projections, num_heads=HEADS, domain=FUSED)
    if int8:
        return graph.linear_int8(attended, _mixed(out[0]), out[1])
    return graph.linear(attended, *out)


def encode(graph: GraphWriter, x: str, tower: str, *, int8: bool = False) -> str:
    for index in range(_LAYERS):
        name = f"{tower}.encoder.layers.{index}"
        normed = layer_norm(graph, x, f"{name}.layer_norm1")
        x = graph.op("Add", x, _self_attention(graph, normed, f"{name}.self_attn", int8))
        normed = layer_norm(graph, x, f"{name}.layer_norm2")
        x = graph.op("Add", x, mlp(graph, normed, f"{name}.mlp", int8=int8))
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
    return layer_norm(graph, encode(graph, x, tower, int8=int8), f"{tower}.post_layernorm")
