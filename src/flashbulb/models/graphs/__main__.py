"""Build one graph: `python -m flashbulb.models.graphs NAME CHECKPOINT FOLDER`."""

import sys
from pathlib import Path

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
    graph = GraphWriter(Path(checkpoint), Path(folder))
    BUILDERS[name](graph)
    graph.save()
