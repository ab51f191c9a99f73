#!/usr/bin/env python3
# SPDX-License-Identifier: LGPL-2.1-or-later
# PyTorch may not be installed where this file is checked.
# mypy: allow-subclassing-any, allow-untyped-decorators
"""Train the network of `cudasaliency model=gaze` and save it as safetensors.

DATA holds images/NAME.jpg, all of one size, and fixations.tsv with the columns image, x and y.
Needs PyTorch, safetensors, NumPy, Pillow and a GPU. With the same versions of PyTorch and cuDNN on
the same kind of GPU, a seed gives the same bytes on every run.
"""

from __future__ import annotations

import argparse
import csv
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import torch
from PIL import Image
from safetensors.torch import save_file
from torch import Tensor, nn
from torch.nn import functional

# Output channels, stride and dilation of each 3x3 convolution, as in cuda/saliency/gaze/weights.c.
LAYERS = (
    (16, 2, 1),
    (32, 2, 1),
    (32, 1, 1),
    (64, 2, 1),
    (64, 1, 1),
    (64, 1, 2),
    (64, 1, 4),
    (64, 1, 8),
    (64, 1, 2),
    (64, 1, 1),
)


@dataclass(frozen=True)
class Recipe:
    """Everything that decides the weights, besides the data."""

    seed: int = 1
    height: int = 192
    width: int = 256
    steps: int = 3000
    batch: int = 32
    learning_rate: float = 6e-3
    weight_decay: float = 0.1
    fixation_sigma: float = 4.0
    zoom: float = 0.35
    shift: float = 0.25
    turn: float = 0.15
    colour_jitter: float = 0.3
    paste_chance: float = 0.5


@dataclass(frozen=True)
class Fixations:
    """Pictures [n, 3, h, w] of 0..1, and how often each pixel was fixated [n, 1, h, w]."""

    pictures: Tensor
    counts: Tensor

    def select(self, indices: Tensor) -> Fixations:
        return Fixations(self.pictures[indices], self.counts[indices])


def load_fixations(folder: Path, device: torch.device) -> Fixations:
    paths = sorted((folder / "images").glob("*.jpg"))
    if not paths:
        raise SystemExit(f"{folder / 'images'} holds no .jpg files")
    pictures = np.stack([np.asarray(Image.open(path).convert("RGB")) for path in paths])
    counts = np.zeros(pictures.shape[:3], np.float32)
    indices = {path.stem: index for index, path in enumerate(paths)}
    with (folder / "fixations.tsv").open(newline="", encoding="utf-8") as stream:
        for row in csv.DictReader(stream, delimiter="\t"):
            counts[indices[row["image"]], int(row["y"]), int(row["x"])] += 1
    return Fixations(
        torch.from_numpy(pictures).to(device).permute(0, 3, 1, 2) / 255,
        torch.from_numpy(counts).to(device)[:, None],
    )


def split(data: Fixations, held_out: int) -> tuple[Fixations, Fixations]:
    """Return the training and the validation part, which do not depend on the recipe's seed."""
    order = torch.randperm(len(data.pictures), generator=torch.Generator().manual_seed(0))
    return data.select(order[held_out:]), data.select(order[:held_out])


def fixation_density(counts: Tensor, sigma: float) -> Tensor:
    def blur_matrix(size: int) -> Tensor:
        positions = torch.arange(size, device=counts.device)
        return torch.exp(-((positions[:, None] - positions) ** 2) / (2 * sigma**2))

    density = blur_matrix(counts.shape[2]) @ counts @ blur_matrix(counts.shape[3])
    return density / density.mean((2, 3), keepdim=True)


def cell_centres(height: int, width: int, device: torch.device) -> Tensor:
    """Return x and y of each cell [1, 2, h, w], where the picture's edges are at -1 and 1."""
    x = (torch.arange(width, device=device) * 2 + 1) / width - 1
    y = (torch.arange(height, device=device) * 2 + 1) / height - 1
    return torch.stack(torch.meshgrid(x, y, indexing="xy"))[None]


class Block(nn.Module):
    """A convolution, whose batch normalisation and shortcut fold into its weights."""

    def __init__(self, inputs: int, outputs: int, stride: int, dilation: int) -> None:
        super().__init__()
        self.convolution = nn.Conv2d(inputs, outputs, 3, stride, dilation, dilation, bias=False)
        self.norm = nn.BatchNorm2d(outputs)
        self.has_shortcut = inputs == outputs and stride == 1
        if self.has_shortcut:
            nn.init.constant_(self.norm.weight, 0.3)

    def forward(self, features: Tensor) -> Tensor:
        result = self.norm(self.convolution(features))
        return functional.relu(result + features if self.has_shortcut else result)

    def fold(self) -> tuple[Tensor, Tensor]:
        norm = self.norm
        gain = norm.weight / torch.sqrt(norm.running_var + norm.eps)
        weight = self.convolution.weight * gain[:, None, None, None]
        if self.has_shortcut:
            weight[:, :, 1, 1] += torch.eye(len(weight), device=weight.device)
        return weight, norm.bias - norm.running_mean * gain


class GazeNetwork(nn.Module):
    """Gives the logarithm of the fixation density, but for a constant, at a quarter of the size."""

    def __init__(self) -> None:
        super().__init__()
        inputs = [3] + [layer[0] for layer in LAYERS]
        self.blocks = nn.Sequential(*(Block(inputs[i], *layer) for i, layer in enumerate(LAYERS)))
        self.head = nn.Conv2d(inputs[-1], 4, 1, bias=False)
        nn.init.zeros_(self.head.weight)
        # Of x squared and y squared: people favour the middle of any picture.
        self.centre_bias = nn.Parameter(torch.tensor([-1.0, -1.0]))

    def forward(self, pictures: Tensor, positions: Tensor) -> Tensor:
        centred = (pictures * 2 - 1).contiguous(memory_format=torch.channels_last)
        with torch.autocast("cuda", torch.bfloat16, pictures.is_cuda, cache_enabled=False):
            cells = self.head(self.blocks(centred))
        prior = (self.centre_bias[:, None, None] * positions**2).sum(1, keepdim=True)
        return functional.pixel_shuffle(cells.float(), 2) + prior

    @torch.no_grad()
    def save(self, path: Path) -> None:
        tensors = {"head.weight": self.head.weight, "centre_bias": self.centre_bias}
        for index, block in enumerate(self.blocks):
            tensors[f"conv{index}.weight"], tensors[f"conv{index}.bias"] = block.fold()
        save_file({name: value.half().contiguous().cpu() for name, value in tensors.items()}, path)


class Augmenter:
    """Makes random views of the training set, without leaving the GPU."""

    def __init__(self, data: Fixations, recipe: Recipe) -> None:
        self.recipe = recipe
        self.device = data.pictures.device
        self.pictures = data.pictures.contiguous()
        self.densities = fixation_density(data.counts, recipe.fixation_sigma)
        self.pixels = cell_centres(recipe.height, recipe.width, self.device)
        self.cells = cell_centres(recipe.height // 4, recipe.width // 4, self.device)

    def uniform(self, reach: float, count: int = 1) -> Tensor:
        return (torch.rand(self.recipe.batch, count, 1, 1, device=self.device) * 2 - 1) * reach

    def view(self) -> tuple[Tensor, Tensor]:
        """Return pictures, and for each map cell its density and its x and y in the original."""
        recipe = self.recipe
        aspect = recipe.width / recipe.height
        scale = torch.exp(self.uniform(recipe.zoom) + self.uniform(0.1, 2) - recipe.zoom / 3)
        scale[:, :1] *= self.uniform(1).sign()
        turn = self.uniform(recipe.turn)
        shear = torch.cat([turn / aspect, -turn * aspect], 1)
        shift = self.uniform(recipe.shift, 2)
        chosen = torch.randint(len(self.pictures), (recipe.batch,), device=self.device)

        def warp(source: Tensor, points: Tensor) -> tuple[Tensor, Tensor]:
            origins = torch.addcmul(
                torch.addcmul(shift, points, scale), points.flip(1), shear * scale
            )
            grid = origins.permute(0, 2, 3, 1)
            return functional.grid_sample(source[chosen], grid, align_corners=False), origins

        pictures, _ = warp(self.pictures, self.pixels)
        densities, origins = warp(self.densities, self.cells)
        return pictures, torch.cat([densities, origins.clamp(-1, 1)], 1)

    def recolour(self, pictures: Tensor) -> Tensor:
        reach = self.recipe.colour_jitter
        grey = pictures.mean(1, keepdim=True)
        pictures = torch.lerp(grey, pictures, 1 + self.uniform(1.5 * reach))
        gain = torch.exp(self.uniform(reach) + self.uniform(reach / 4, 3))
        return torch.addcmul(self.uniform(reach / 3), pictures, gain).clamp(0, 1)

    def batch(self) -> tuple[Tensor, Tensor, Tensor]:
        """Return pictures, densities and positions. Some views get a side of their neighbour."""
        pictures, cells = self.view()
        pasted = self.uniform(1).abs() < self.recipe.paste_chance
        direction = self.uniform(1).sign()
        edge = self.uniform(0.5) + 2 * ~pasted

        def paste(values: Tensor, points: Tensor) -> Tensor:
            return torch.where(points[:, :1, :1] * direction > edge, values.roll(1, 0), values)

        cells = paste(cells, self.cells)
        return self.recolour(paste(pictures, self.pixels)), cells[:, :1], cells[:, 1:]


class Trainer:
    """One run. A step is a few hundred small kernels, so it is replayed as a CUDA graph."""

    WARM_UP_STEPS = 2

    def __init__(self, data: Fixations, recipe: Recipe) -> None:
        torch.manual_seed(recipe.seed)
        torch.backends.cudnn.deterministic = True
        device = data.pictures.device
        self.recipe = recipe
        self.augmenter = Augmenter(data, recipe)
        self.network = GazeNetwork().to(device, memory_format=torch.channels_last)
        self.progress = torch.zeros((), device=device)
        self.rate = torch.zeros((), device=device)
        parameters = list(self.network.parameters())
        groups = [
            {"params": [p for p in parameters if p.ndim > 1], "weight_decay": recipe.weight_decay},
            {"params": [p for p in parameters if p.ndim == 1], "weight_decay": 0},
        ]
        self.optimiser = torch.optim.AdamW(
            groups, self.rate, (0.9, 0.99), fused=True, capturable=device.type == "cuda"
        )

    def step(self) -> None:
        self.progress += 1 / self.recipe.steps
        schedule = torch.minimum(self.progress * 20, (1 - self.progress) / 0.95).clamp(min=0)
        self.rate.copy_(self.recipe.learning_rate * schedule)
        pictures, densities, positions = self.augmenter.batch()
        predicted = self.network(pictures, positions).flatten(1).log_softmax(1)
        wanted = densities.flatten(1)
        loss = -(wanted * predicted).mean()
        self.optimiser.zero_grad()
        loss.backward()
        self.optimiser.step()

    def capture(self, stream: torch.cuda.Stream) -> torch.cuda.CUDAGraph:
        stream.wait_stream(torch.cuda.current_stream())
        with torch.cuda.stream(stream):
            for _ in range(self.WARM_UP_STEPS):
                self.step()
        graph = torch.cuda.CUDAGraph()
        with torch.cuda.graph(graph, stream=stream):
            self.step()
        return graph

    def run(self) -> None:
        graph = self.capture(torch.cuda.Stream())
        for _ in range(self.recipe.steps - self.WARM_UP_STEPS):
            graph.replay()

    @torch.no_grad()
    def predict(self, pictures: Tensor) -> Tensor:
        size = (self.recipe.height, self.recipe.width)
        self.network.eval()
        resized = functional.interpolate(pictures, size, mode="bilinear", antialias=True)
        logits = self.network(resized, self.augmenter.cells)
        maps = torch.exp(logits - logits.amax((2, 3), keepdim=True))
        return functional.interpolate(maps, pictures.shape[2:], mode="bilinear")


def score(maps: Tensor, counts: Tensor) -> dict[str, float]:
    """Return the means of NSS, AUC and shuffled AUC."""
    maps, fixated = maps.flatten(1), (counts.flatten(1) > 0).float()
    standard = (maps - maps.mean(1, keepdim=True)) / maps.std(1, keepdim=True)
    order = maps.argsort(1)

    def mean_at_fixations(values: Tensor, weights: Tensor) -> float:
        return float(((values * weights).sum(1) / weights.sum(1)).mean())

    def area_under_curve(negatives: Tensor) -> float:
        beaten = negatives.gather(1, order).cumsum(1) / negatives.sum(1, keepdim=True)
        return mean_at_fixations(beaten, fixated.gather(1, order))

    return {
        "nss": mean_at_fixations(standard, fixated),
        "auc": area_under_curve(1 - fixated),
        "sauc": area_under_curve(fixated.sum(0) - fixated),
    }


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("data", type=Path, metavar="DATA")
    parser.add_argument("weights", type=Path, metavar="WEIGHTS", help="the file to write")
    parser.add_argument("--seed", type=int, default=Recipe.seed)
    parser.add_argument("--steps", type=int, default=Recipe.steps)
    parser.add_argument("--held-out", type=int, default=0, help="images kept for validation")
    arguments = parser.parse_args()

    data = load_fixations(arguments.data, torch.device("cuda"))
    training, validation = split(data, arguments.held_out)
    trainer = Trainer(training, Recipe(seed=arguments.seed, steps=arguments.steps))
    trainer.run()
    trainer.network.save(arguments.weights)
    if arguments.held_out:
        print(score(trainer.predict(validation.pictures), validation.counts))


if __name__ == "__main__":
    main()
