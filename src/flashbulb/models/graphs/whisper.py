"""The encoder and the decoder of openai/whisper-base, in 8 bits, for sound of any length."""

import numpy as np

from flashbulb.models.graphs.encoder import Tower, layer_norm, mlp, self_attention
from flashbulb.models.graphs.writer import FUSED, GraphWriter

_LAYERS, _HEADS, _HEAD_SIZE = 6, 8, 64
_TOWER = Tower(int8=True, heads=_HEADS, activation="Gelu", epsilon=1e-5)
_CACHE: list[int | str] = [1, _HEADS, "past", _HEAD_SIZE]
_HEARD: list[int | str] = [1, _HEADS, "heard", _HEAD_SIZE]


def encoder(graph: GraphWriter) -> None:
    """A log-mel `spectrum` to the keys and values that each layer of the decoder attends to.

    `places` says where in 30 s each pair of its columns lies. `lean` is added to the scores with
    which they are attended to.
    """
    x = graph.input("spectrum", np.float32, [1, 80, "columns"])
    for stride in 1, 2:
        kernel, bias = map(graph.constant, graph.layer(f"model.encoder.conv{stride}"))
        x = graph.op("Conv", x, kernel, bias, pads=[1, 1], strides=[stride])
        x = graph.op("Gelu", x, domain=FUSED)
    table = graph.parameter("model.encoder.embed_positions.weight")
    positions = graph.op("Gather", table, graph.input("places", np.int64, ["pairs"]))
    x = graph.op("Add", graph.op("Transpose", x, perm=[0, 2, 1]), positions)
    lean = graph.input("lean", np.float32, [1, 1, "pairs", "pairs"])
    for index in range(_LAYERS):
        name = f"model.encoder.layers.{index}"
        normed = layer_norm(graph, x, f"{name}.self_attn_layer_norm", _TOWER)
        x = graph.op("Add", x, self_attention(graph, normed, f"{name}.self_attn", _TOWER, lean))
        normed = layer_norm(graph, x, f"{name}.final_layer_norm", _TOWER)
        x = graph.op("Add", x, mlp(graph, normed, name, _TOWER))
    x = layer_norm(graph, x, "model.encoder.layer_norm", _TOWER)
    for index in range(_LAYERS):
        for part in "kv":
            layer = graph.layer(f"model.decoder.layers.{index}.encoder_attn.{part}_proj")
            heads = graph.reshape(graph.linear_mixed(x, *layer), 1, -1, _HEADS, _HEAD_SIZE)
            graph.output(f"heard_{part}{index}", graph.op("Transpose", heads, perm=[0, 2, 1, 3]))


def decoder(graph: GraphWriter) -> None:
    """One step: new `tokens` at their `places`, what was heard and the cache, to the `logits`."""
    words = "model.decoder.embed_tokens.weight"
    x = graph.op("Gather", graph.parameter(words), graph.input("tokens", np.int64, [1, "new"]))
    table = graph.parameter("model.decoder.embed_positions.weight")
    x = graph.op("Add", x, graph.op("Gather", table, graph.input("places", np.int64, ["new"])))
    lean = graph.input("lean", np.float32, [1, 1, "new", "heard"])

    def dense(x: str, *names: str) -> str:
        weight, bias = map(np.concatenate, zip(*map(graph.layer, names), strict=True))
        return graph.op("Add", graph.linear_blocks(x, weight), graph.constant(bias))

    for index in range(_LAYERS):
        name = f"model.decoder.layers.{index}"
        normed = layer_norm(graph, x, f"{name}.self_attn_layer_norm", _TOWER)
        packed = dense(normed, *(f"{name}.self_attn.{part}_proj" for part in "qkv"))
        past = [graph.input(f"past_{part}{index}", np.float32, _CACHE) for part in "kv"]
        operands = [*graph.ops("Split", [packed], 3, axis=2), "", "", "", *past]
        attended, *present = graph.ops(
            "MultiHeadAttention", operands, 3, num_heads=_HEADS, unidirectional=1, domain=FUSED
        )
        for part, value in zip("kv", present, strict=True):
            graph.output(f"present_{part}{index}", value)
        x = graph.op("Add", x, dense(attended, f"{name}.self_attn.out_proj"))

        normed = layer_norm(graph, x, f"{name}.encoder_attn_layer_norm", _TOWER)
        heard = [graph.input(f"heard_{part}{index}", np.float32, _HEARD) for part in "kv"]
        query = dense(normed, f"{name}.encoder_attn.q_proj")
        operands = [query, *heard, "", "", lean]
        attended = graph.op("MultiHeadAttention", *operands, num_heads=_HEADS, domain=FUSED)
        x = graph.op("Add", x, dense(attended, f"{name}.encoder_attn.out_proj"))

        normed = layer_norm(graph, x, f"{name}.final_layer_norm", _TOWER)
        hidden = graph.op("Gelu", dense(normed, f"{name}.fc1"), domain=FUSED)
        x = graph.op("Add", x, dense(hidden, f"{name}.fc2"))
    last = graph.op("Gather", x, graph.integers(-1), axis=1)
    last = layer_norm(graph, last, "model.decoder.layer_norm", _TOWER)
    graph.output("logits", graph.linear_blocks(last, graph.weights(words)))
