"""Teaching the reranker a further task, as a small adapter that `Reranker.adapted` runs.

Each dense layer gains a product of two thin matrices (LoRA), and a new head gives one logit for
each label. The published weights stay as they are. It needs PyTorch.
"""

import random
import time
from collections.abc import Callable, Sequence
from pathlib import Path

import numpy as np
import torch
from safetensors.torch import load_file
from torch import Tensor, nn
from torch.nn import functional

from flashbulb.models.catalogue import RERANKER, RERANKER_WEIGHTS
from flashbulb.models.downloads import fetch
from flashbulb.models.runtime import load_tokenizer

Texts = tuple[str] | tuple[str, str]
Loss = Callable[[Tensor, Tensor], Tensor]

_WIDTH, _HEADS, _LAYERS = 384, 12, 6
_GAIN = 2.0


class Head(nn.Module):
    """It reads the summary in standard units. The reranker's own vary so little from text to text
    that a plain head would spend most of the training on growing."""

    def __init__(self, summaries: Tensor, wanted: Tensor, size: int, loss: Loss) -> None:
        super().__init__()
        self.centre, self.spread = summaries.mean(0), 4 * summaries.std(0)
        self.standard = nn.Linear(summaries.shape[1], size)
        optimiser = torch.optim.Adam(self.parameters(), 0.01, weight_decay=0.002)
        for _ in range(300):
            optimiser.zero_grad()
            loss(self(summaries), wanted).backward()
            optimiser.step()

    def forward(self, summaries: Tensor) -> Tensor:
        return self.standard((summaries - self.centre) / self.spread)


class Adapter(nn.Module):
    def __init__(self, labels: Sequence[str], *, rank: int = 8) -> None:
        super().__init__()
        torch.manual_seed(0)
        self.labels = list(labels)
        self._base = base = load_file(fetch(RERANKER_WEIGHTS))
        self._tokenizer = load_tokenizer(RERANKER.tokenizer)
        self._tokenizer.enable_truncation(128)
        self._dense = []
        for index in range(_LAYERS):
            packed = [f"attention.self.{part}" for part in ("query", "key", "value")]
            for parts in (
                packed,
                ["attention.output.dense"],
                ["intermediate.dense"],
                ["output.dense"],
            ):
                names = [f"bert.encoder.layer.{index}.{part}" for part in parts]
                self._dense.append(
                    [torch.cat([base[f"{n}.{what}"] for n in names]) for what in ("weight", "bias")]
                )
        shapes = [weight.shape for weight, _ in self._dense]
        self.down = nn.ParameterList(torch.randn(n, rank) * n**-0.5 / 2 for _, n in shapes)
        self.up = nn.ParameterList(torch.zeros(rank, n) for n, _ in shapes)
        self.head: nn.Module = nn.Identity()  # until `fit` has seen some examples

    def go_on_from(self, file: Path) -> None:
        with np.load(file) as arrays:
            for number, (down, up) in enumerate(zip(self.down, self.up, strict=True)):
                down.data = torch.tensor(arrays[f"down{number}"]).float()
                up.data = torch.tensor(arrays[f"up{number}"]).float() / _GAIN

    def forward(self, batch: Sequence[Texts]) -> Tensor:
        base = self._base
        self._tokenizer.enable_padding()
        encoded = self._tokenizer.encode_batch([t if t[1:] else t[0] for t in batch])
        tokens, sides, real = (
            torch.tensor([getattr(one, what) for one in encoded])
            for what in ("ids", "type_ids", "attention_mask")
        )

        def norm(x: Tensor, name: str) -> Tensor:
            weights = (base[f"bert.{name}.LayerNorm.{what}"] for what in ("weight", "bias"))
            return functional.layer_norm(x, [_WIDTH], *weights, eps=1e-12)

        def dense(x: Tensor, n: int) -> Tensor:
            return functional.linear(x, *self._dense[n]) + x @ self.down[n] @ (self.up[n] * _GAIN)

        words, kinds, places = (
            base[f"bert.embeddings.{table}_embeddings.weight"]
            for table in ("word", "token_type", "position")
        )
        x = norm(words[tokens] + kinds[sides] + places[: tokens.shape[1]], "embeddings")
        x = functional.dropout(x, 0.1, self.training)
        for index in range(_LAYERS):
            parts = dense(x, 4 * index).unflatten(2, (3, _HEADS, -1)).permute(2, 0, 3, 1, 4)
            attended = functional.scaled_dot_product_attention(*parts, real.bool()[:, None, None])
            x = x + dense(attended.transpose(1, 2).flatten(2), 4 * index + 1)
            x = norm(x, f"encoder.layer.{index}.attention.output")
            x = x + dense(functional.gelu(dense(x, 4 * index + 2)), 4 * index + 3)
            x = norm(x, f"encoder.layer.{index}.output")
        pooler = (base[f"bert.pooler.dense.{what}"] for what in ("weight", "bias"))
        mean = (x * real[..., None]).sum(1) / real.sum(1, keepdim=True)
        return self.head(torch.cat([functional.linear(x[:, 0], *pooler).tanh(), mean], 1))

    def fit(
        self,
        examples: Sequence[tuple[Texts, int | Sequence[float]]],
        loss: Loss = functional.cross_entropy,
        rate: float = 1.5e-3,
        size: int = 32,
    ) -> None:
        """One pass, with the rate falling to nothing. Repeat the examples for more."""
        chance = random.Random(0)
        # Texts of like length share a batch, which halves the padding.
        ordered = sorted(examples, key=lambda e: len(" ".join(e[0])) * chance.uniform(0.85, 1.15))
        batches = [ordered[start : start + size] for start in range(0, len(ordered), size)]
        chance.shuffle(batches)
        with torch.no_grad():
            summaries = torch.cat([self.eval()([e[0] for e in batch]) for batch in batches[:50]])
        wanted = torch.tensor([example[1] for batch in batches[:50] for example in batch])
        self.head = Head(summaries, wanted, len(self.labels), loss)
        optimiser = torch.optim.AdamW(self.parameters(), rate)
        schedule = torch.optim.lr_scheduler.LambdaLR(
            optimiser, lambda step: min((step + 1) / 25, 1 - step / len(batches))
        )
        self.train()
        started, costs = time.monotonic(), []
        for step, batch in enumerate(batches, start=1):
            texts, wanted = zip(*batch, strict=True)
            cost = loss(self(texts), torch.tensor(wanted))
            optimiser.zero_grad()
            cost.backward()
            nn.utils.clip_grad_norm_(self.parameters(), 1.0)
            optimiser.step()
            schedule.step()
            costs.append(cost.item())
            if step % 50 == 0:
                took = time.monotonic() - started
                print(
                    f"{step}/{len(batches)}: {np.mean(costs[-50:]):.3f}, {took:.0f} s", flush=True
                )
        self.eval()

    def save(self, file: Path, *, halfway: bool = False) -> None:
        """`halfway` saves the mean of this and what the file holds."""
        weight = self.head.standard.weight / self.head.spread
        arrays = {"head": weight.T, "bias": self.head.standard.bias - weight @ self.head.centre}
        for number, (down, up) in enumerate(zip(self.down, self.up, strict=True)):
            arrays |= {f"down{number}": down, f"up{number}": up * _GAIN}
        halves = {name: array.detach().numpy().astype(np.float16) for name, array in arrays.items()}
        if halfway:
            with np.load(file) as before:
                halves = {name: (array + before[name]) / 2 for name, array in halves.items()}
        np.savez_compressed(file, labels=self.labels, **halves)
