"""Two small BERT networks: the reranker, and the multilingual sentence model."""

import numpy as np

from flashbulb.models.graphs.writer import FUSED, GraphWriter

_HEADS = 12


def reranker(graph: GraphWriter) -> None:
    """A question and a passage, as `tokens` and their `sides`, to `relevance`."""
    first = graph.op("Gather", _encode(graph, "bert.", 6), graph.integers(0), axis=1)
    pooled = graph.op("Tanh", graph.linear(first, *graph.layer("bert.pooler.dense")))
    graph.output("relevance", graph.linear(pooled, *graph.layer("classifier")))


def multilingual(graph: GraphWriter) -> None:
    """`tokens` and `sides` to `states`, one for each token."""
    graph.output("states", _encode(graph, "", 12))


def _encode(graph: GraphWriter, prefix: str, layers: int) -> str:
    tokens, sides = (graph.input(name, np.int64, [1, "length"]) for name in ("tokens", "sides"))
    words, kinds, places = (
        graph.parameter(f"{prefix}embeddings.{table}_embeddings.weight")
        for table in ("word", "token_type", "position")
    )
    places = graph.op("Slice", places, graph.integers(0), graph.op("Shape", tokens, start=1))
    x = graph.op("Add", graph.op("Gather", words, tokens), graph.op("Gather", kinds, sides))
    x = _norm(graph, x, places, f"{prefix}embeddings")
    for index in range(layers):
        name = f"{prefix}encoder.layer.{index}"
        parts = [graph.layer(f"{name}.attention.self.{part}") for part in ("query", "key", "value")]
        packed = graph.linear(x, *(np.concatenate(halves) for halves in zip(*parts, strict=True)))
        heads = graph.ops("Split", [packed], 3, axis=2)
        attended = graph.op("MultiHeadAttention", *heads, num_heads=_HEADS, domain=FUSED)
        x = _residual(graph, x, attended, f"{name}.attention.output")
        hidden = graph.linear(x, *graph.layer(f"{name}.intermediate.dense"))
        x = _residual(graph, x, graph.op("Gelu", hidden, domain=FUSED), f"{name}.output")
    return x


def _residual(graph: GraphWriter, x: str, branch: str, name: str) -> str:
    return _norm(graph, x, graph.linear(branch, *graph.layer(f"{name}.dense")), name)


def _norm(graph: GraphWriter, x: str, added: str, name: str) -> str:
    scale, bias = map(graph.constant, graph.layer(f"{name}.LayerNorm"))
    return graph.op("LayerNormalization", graph.op("Add", x, added), scale, bias, epsilon=1e-12)
