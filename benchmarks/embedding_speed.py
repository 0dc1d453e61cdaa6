"""Image embedding against transformers in fp32, on the same weights, in one run.

    python benchmarks/embedding_speed.py [PHOTO ...]

It needs the `reference` and `demo` extras. Each side is timed from a 640 by 480 frame to its
vector, and they take turns, so that a busy machine slows both.
"""

import argparse
import sys
import time
from pathlib import Path
from statistics import median

import numpy as np
from PIL import Image, ImageOps

from flashbulb.demo.recording import PHOTOS, photo_path
from flashbulb.models.base import unit
from flashbulb.models.catalogue import SIGLIP
from flashbulb.models.siglip import SiglipEmbedder
from flashbulb.pictures import read_picture
from flashbulb.records import Pixels, Vector

ROUNDS = 5
LEAST_RATIO, LEAST_COSINE = 2.0, 0.99


class Reference:
    def __init__(self) -> None:
        import transformers

        source = {"revision": SIGLIP.tokenizer.revision}
        self._model = transformers.SiglipModel.from_pretrained(SIGLIP.tokenizer.repo, **source)
        self._prepare = transformers.SiglipProcessor.from_pretrained(
            SIGLIP.tokenizer.repo, **source
        )

    def embed_image(self, image: Pixels) -> Vector:
        import torch

        with torch.inference_mode():
            inputs = self._prepare(images=image, return_tensors="pt")
            return unit(self._model.get_image_features(**inputs).pooler_output)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("photos", nargs="*", type=Path)
    files = parser.parse_args().photos or [photo_path(name) for name in PHOTOS]
    frames = [np.asarray(ImageOps.fit(Image.fromarray(read_picture(f)), (640, 480))) for f in files]
    sides = {"transformers fp32": Reference(), "flashbulb": SiglipEmbedder()}
    vectors = [np.array([side.embed_image(frame) for frame in frames]) for side in sides.values()]
    cosines = (vectors[0] * vectors[1]).sum(axis=1)

    times: dict[str, list[float]] = {name: [] for name in sides}
    for _ in range(ROUNDS):
        for name, side in sides.items():
            for frame in frames[:6]:
                began = time.perf_counter()
                side.embed_image(frame)
                times[name].append(time.perf_counter() - began)
    for name, taken in times.items():
        print(f"{name:18} {median(taken) * 1000:4.0f} ms")
    ratio = median(times["transformers fp32"]) / median(times["flashbulb"])
    print(f"{ratio:.2f} times as fast (at least {LEAST_RATIO:g})")
    print(
        f"cosine on {len(frames)} photos: worst {cosines.min():.4f} (at least {LEAST_COSINE}), "
        f"mean {cosines.mean():.4f}"
    )
    sys.exit(int(ratio < LEAST_RATIO or cosines.min() < LEAST_COSINE))


if __name__ == "__main__":
    main()
