"""Build one graph: `python -m flashbulb.models.graphs NAME CHECKPOINT FOLDER`."""

import sys
from pathlib import Path

import onnx

from flashbulb.models.graphs import bert, owlvit, siglip, smolvlm, whisper
from flashbulb.models.graphs.writer import GraphWriter

BUILDERS = {
    "siglip-image": siglip.image_tower,
    "siglip-text": siglip.text_tower,
    "smolvlm-eye": smolvlm.eye,
    "smolvlm-decoder": smolvlm.decoder,
    "reranker": bert.reranker,
    "reader": bert.reader,
    "owlvit-image": owlvit.image_tower,
    "owlvit-text": owlvit.text_tower,
    "multilingual": bert.multilingual,
    "whisper-encoder": whisper.encoder,
    "whisper-decoder": whisper.decoder,
}

if __name__ == "__main__":
    name, checkpoint, folder = sys.argv[1:]
    if name in BUILDERS:
        graph = GraphWriter(Path(checkpoint), Path(folder))
        BUILDERS[name](graph)
        graph.save()
    else:
        # It is published as a graph. With its weights apart, they are mapped and not parsed.
        onnx.save(
            onnx.load(checkpoint),
            Path(folder, "model.onnx"),
            save_as_external_data=True,
            location="weights",
        )
