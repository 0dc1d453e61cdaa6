"""Train the expression model that ships in the wheel.

    python training/expressions.py DATA/ferplus src/flashbulb/models/expressions.onnx

It needs PyTorch. It reads the training split alone, and keeps the last epoch, so the validation
split has no say in the weights. `benchmarks/expression_quality.py` scores the result.
"""

import argparse
import math
import time
from pathlib import Path

import numpy as np
import torch
from PIL import Image
from torch import Tensor, nn
from torch.nn import functional as F

SIDE, CLASSES, BATCH = 48, 8, 128


def read_split(folder: Path) -> tuple[Tensor, Tensor]:
    """Faces from 0 to 1, and each one's share of the votes. Single votes are noise."""
    votes = np.loadtxt(folder / "train.csv", delimiter=",", skiprows=1)
    sheet = np.asarray(Image.open(folder / "train.jpg").convert("L"))
    faces = sheet.reshape(-1, SIDE, 100, SIDE).swapaxes(1, 2).reshape(-1, 1, SIDE, SIDE)
    votes[votes == 1] = 0
    usable = votes[:, :CLASSES].sum(axis=1) > votes[:, CLASSES:].sum(axis=1)
    shares = votes[usable, :CLASSES] / votes[usable, :CLASSES].sum(axis=1, keepdims=True)
    return torch.tensor(faces[: len(votes)][usable]) / 255, torch.tensor(shares).float()


def vary(faces: Tensor) -> Tensor:
    """What other detectors, cameras and rooms would make of the same faces."""
    count = len(faces)

    def around(spread: float, *shape: int) -> Tensor:
        return (torch.rand(count, *shape) * 2 - 1) * spread

    angle, zoom, stretch = around(0.25), around(0.18).exp(), around(0.06).exp()
    mirror = around(1).sign()
    across = [angle.cos() * zoom * stretch * mirror, -angle.sin() * zoom, around(0.16)]
    down = [angle.sin() * zoom * mirror, angle.cos() * zoom / stretch, around(0.16)]
    matrix = torch.stack([torch.stack(across, 1), torch.stack(down, 1)], 1)
    grid = F.affine_grid(matrix, list(faces.shape), align_corners=False)
    faces = F.grid_sample(faces, grid, padding_mode="border", align_corners=False)
    soft = F.avg_pool2d(faces, 3, 1, 1, count_include_pad=False)
    faces = torch.lerp(faces, soft, around(1, 1, 1, 1).clamp(min=0))
    slope = torch.linspace(-1, 1, SIDE)
    light = 1 + slope * around(0.3, 1, 1, 1) + slope[:, None] * around(0.2, 1, 1, 1)
    faces = faces.clamp(0, 1) ** around(0.4, 1, 1, 1).exp() * light
    # A hand or a cup in front of the face, one time in three.
    near = [(slope - around(1, 1)).abs() < 0.3 for _ in range(2)]
    hidden = near[0][:, :, None] & near[1][:, None, :] & (around(1, 1, 1) > 1 / 3)
    return torch.where(hidden[:, None], torch.rand(count, 1, 1, 1), faces)


class Layer(nn.Module):
    """A convolution whose kernel is held as a matrix, which is what Muon works on."""

    def __init__(self, inputs: int, outputs: int, halve: bool) -> None:
        super().__init__()
        self.kernel = nn.Parameter(torch.randn(outputs, 9 * inputs) / math.sqrt(9 * inputs))
        self.norm = nn.BatchNorm2d(outputs)
        self.halve = halve

    def forward(self, x: Tensor) -> Tensor:
        kernel = self.kernel.view(self.kernel.shape[0], 3, 3, -1).permute(0, 3, 1, 2)
        y = F.conv2d(x, kernel, padding=1).contiguous(memory_format=torch.channels_last)
        return F.relu(self.norm(F.max_pool2d(y, 2))) if self.halve else x + F.relu(self.norm(y))


class Network(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.layers = nn.Sequential(
            Layer(1, 16, halve=True),
            Layer(16, 48, halve=True),
            Layer(48, 48, halve=False),
            Layer(48, 80, halve=True),
            Layer(80, 80, halve=False),
            Layer(80, 96, halve=True),
            Layer(96, 96, halve=False),
        )
        self.head = nn.Sequential(nn.Flatten(), nn.Dropout(0.2), nn.Linear(96 * 9, CLASSES))

    def forward(self, faces: Tensor) -> Tensor:
        centred = faces - faces.mean((2, 3), keepdim=True)
        spread = (centred * centred).mean((2, 3), keepdim=True).sqrt()
        return self.head(self.layers(centred / (spread + 0.02))) / 4


def train(faces: Tensor, shares: Tensor, epochs: int) -> Network:
    network = Network()
    kernels = [layer.kernel for layer in network.layers[1:]]
    others = [p for p in network.parameters() if all(p is not kernel for kernel in kernels)]
    optimisers = [
        torch.optim.Muon(kernels, lr=0.02, weight_decay=0.03),
        torch.optim.AdamW(others, lr=0.003, weight_decay=0.01),
    ]
    steps = len(faces) // BATCH
    schedules = [
        torch.optim.lr_scheduler.LambdaLR(o, lambda n: min((n + 1) / 100, 1 - n / (epochs * steps)))
        for o in optimisers
    ]
    # Rare expressions are drawn more often, or disgust and contempt would never be answered.
    chances = shares @ shares.mean(0) ** -0.35
    began = time.monotonic()
    for epoch in range(epochs):
        total = 0.0
        for batch in torch.multinomial(chances, steps * BATCH, True).view(steps, BATCH):
            loss = F.cross_entropy(network(vary(faces[batch])), shares[batch])
            network.zero_grad()
            loss.backward()
            for stepper in (*optimisers, *schedules):
                stepper.step()
            total += loss.item()
        minutes = (time.monotonic() - began) / 60
        print(f"epoch {epoch + 1}: loss {total / steps:.3f}, {minutes:.1f} min", flush=True)
    return network.eval()


def export(network: Network, path: Path) -> None:
    """`faces`, any number of 1 by 48 by 48 from 0 to 1, to `logits`."""
    torch.onnx.export(
        network,
        (torch.rand(1, 1, SIDE, SIDE),),
        path,
        input_names=["faces"],
        output_names=["logits"],
        dynamic_axes={"faces": {0: "count"}, "logits": {0: "count"}},
        opset_version=17,
        dynamo=False,  # the newer exporter writes this machine's paths into the file
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("ferplus", type=Path)
    parser.add_argument("output", type=Path)
    parser.add_argument("--epochs", type=int, default=40)
    arguments = parser.parse_args()
    torch.manual_seed(0)
    export(train(*read_split(arguments.ferplus), arguments.epochs), arguments.output)


if __name__ == "__main__":
    main()
