"""Three small networks of the BERT family: the reranker, the reader and a sentence model."""

from collections.abc import Callable

import numpy as np

from flashbulb.models.graphs.writer import FUSED, GraphWriter, Weights

_HEADS = 12

Dense = Callable[[str, Weights, Weights], str]


def reranker(graph: GraphWriter) -> None:
    """One text or two, as `tokens` and their `sides`, to `relevance` and a `summary` for a head.

    Each dense layer adds `x @ down @ up` from two further inputs, so that one copy of the
    weights serves every adapter.
    """
    numbers = iter(range(24))

    def adapted(x: str, weight: Weights, bias: Weights) -> str:
        number = next(numbers)
        down = graph.input(f"down{number}", np.float32, [weight.shape[1], "rank"])
        up = graph.input(f"up{number}", np.float32, ["rank", weight.shape[0]])
        change = graph.op("MatMul", graph.op("MatMul", x, down), up)
        return graph.op("Add", graph.linear_int8(x, weight, bias), change)

    states = _encode(graph, "bert.", 6, adapted)
    pooled = _pooled(graph, states, "bert.pooler.dense")
    graph.output("relevance", graph.linear(pooled, *graph.layer("classifier")))
    graph.output(
        "summary", graph.op("Concat", pooled, graph.op("ReduceMean", states, axes=[1]), axis=2)
    )


def reader(graph: GraphWriter) -> None:
    """A question and a passage, as `tokens` and `sides`, to `relevance`."""
    states = _encode(graph, "roberta.", 6, graph.linear_mixed)
    pooled = _pooled(graph, states, "classifier.dense")
    graph.output("relevance", graph.linear(pooled, *graph.layer("classifier.out_proj")))


def multilingual(graph: GraphWriter) -> None:
    """`tokens` and `sides` to `states`, one for each token."""
    graph.output("states", _encode(graph, "", 12, graph.linear))


def _pooled(graph: GraphWriter, states: str, layer: str) -> str:
    first = graph.op("Gather", states, graph.integers(0), axis=1)
    return graph.op("Tanh", graph.linear(first, *graph.layer(layer)))


def _encode(graph: GraphWriter, prefix: str, layers: int, dense: Dense) -> str:
    epsilon, first_place = (1e-5, 2) if prefix == "roberta." else (1e-12, 0)

    def norm(x: str, added: str, name: str) -> str:
        weights = map(graph.constant, graph.layer(f"{name}.LayerNorm"))
        return graph.op("LayerNormalization", graph.op("Add", x, added), *weights, epsilon=epsilon)

    def residual(x: str, branch: str, name: str) -> str:
        return norm(x, dense(branch, *graph.layer(f"{name}.dense")), name)

    tokens, sides = (graph.input(name, np.int64, [1, "length"]) for name in ("tokens", "sides"))
    words, kinds, places = (
        graph.constant(graph.weights(f"{prefix}embeddings.{table}_embeddings.weight")[start:])
        for table, start in (("word", 0), ("token_type", 0), ("position", first_place))
    )
    places = graph.op("Slice", places, graph.integers(0), graph.op("Shape", tokens, start=1))
    x = graph.op("Add", graph.op("Gather", words, tokens), graph.op("Gather", kinds, sides))
    x = norm(x, places, f"{prefix}embeddings")
    for index in range(layers):
        name = f"{prefix}encoder.layer.{index}"
        parts = [graph.layer(f"{name}.attention.self.{part}") for part in ("query", "key", "value")]
        packed = dense(x, *(np.concatenate(halves) for halves in zip(*parts, strict=True)))
        heads = graph.ops("Split", [packed], 3, axis=2)
        attended = graph.op("MultiHeadAttention", *heads, num_heads=_HEADS, domain=FUSED)
        x = residual(x, attended, f"{name}.attention.output")
        hidden = dense(x, *graph.layer(f"{name}.intermediate.dense"))
        x = residual(x, graph.op("Gelu", hidden, domain=FUSED), f"{name}.output")
    return x
