"""The two towers of google/siglip-base-patch16-224."""

import numpy as np

from flashbulb.models.graphs.encoder import HEADS, encode, encode_picture, layer_norm, mlp
from flashbulb.models.graphs.writer import FUSED, GraphWriter


def image_tower(graph: GraphWriter) -> None:
    """`pixels` to `embedding`. The pooling head is small and sensitive, so it stays in fp32."""
    patches = encode_picture(graph, "vision_model", 224, int8=True)
    head = "vision_model.head"
    weights = np.split(graph.weights(f"{head}.attention.in_proj_weight"), 3)
    biases = np.split(graph.weights(f"{head}.attention.in_proj_bias"), 3)
    query = graph.constant(graph.weights(f"{head}.probe") @ weights[0].T + biases[0])
    key, value = (graph.linear(patches, weights[part], biases[part]) for part in (1, 2))
    x = graph.op("MultiHeadAttention", query, key, value, num_heads=HEADS, domain=FUSED)
    x = graph.linear(x, *graph.layer(f"{head}.attention.out_proj"))
    refined = mlp(graph, layer_norm(graph, x, f"{head}.layernorm"), f"{head}.mlp")
    graph.output("embedding", graph.op("Add", x, refined))


def text_tower(graph: GraphWriter) -> None:
    """`tokens` to `embedding`. The model was trained to pool at the last position, padding too."""
    tokens = graph.input("tokens", np.int64, [1, 64])
    x = graph.op("Gather", graph.parameter("text_model.embeddings.token_embedding.weight"), tokens)
    x = graph.op("Add", x, graph.parameter("text_model.embeddings.position_embedding.weight"))
    last = graph.op("Gather", encode(graph, x, "text_model"), graph.integers(-1), axis=1)
    last = layer_norm(graph, last, "text_model.final_layer_norm")
    graph.output("embedding", graph.linear(last, *graph.layer("text_model.head")))
