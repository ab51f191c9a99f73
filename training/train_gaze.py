#!/usr/bin/env python3
# SPDX-License-Identifier: LGPL-2.1-or-later
# PyTorch may not be installed where this file is checked.
# mypy: allow-subclassing-any, allow-untyped-decorators
"""Train the network of `cudasaliency model=gaze` and save it as safetensors.

DATA comes from prepare_gaze.py. A pretrained teacher is fitted to the stills' fixations, the trunk
learns from the teacher, and the fusion layers learn from the video's fixations. Needs PyTorch,
safetensors, NumPy, Pillow and a GPU.
"""

from __future__ import annotations

import argparse
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import torch
from gaze_data import (
    FRAME_SIZE,
    STILL_SIZE,
    Batch,
    Fixations,
    Viewer,
    anticipate,
    cell_centres,
    load,
    recolour,
)
from gaze_models import Fusion, Teacher, Trunk, save
from torch import Tensor
from torch.nn import functional


@dataclass(frozen=True)
class Recipe:
    """Everything that decides the weights, besides the data."""

    seed: int = 1
    batch: int = 32
    teacher_steps: int = 500
    trunk_steps: int = 5000
    # The share of the trunk's target that is the viewers' own fixations, and not the teacher's map.
    truth: float = 0.2
    imitation: float = 1.0
    fusion_steps: int = 300
    fusion_views: int = 6
    fusion_rate: float = 4e-4
    dilations: tuple[int, ...] = (1, 2, 4)
    reweighting_cost: float = 1.0
    correlation: float = 2.0


class Optimiser:
    """AdamW with a warm-up and a linear decay, and Muon for filters that feed a normalisation."""

    MUON_RATE = 0.03

    def __init__(
        self, steps: int, groups: Mapping[float, Iterable[Tensor]], filters: Iterable[Tensor] = ()
    ) -> None:
        listed = [(rate, list(parameters)) for rate, parameters in groups.items()]
        device = listed[0][1][0].device
        self.steps = steps
        self.peaks = list(groups)
        self.progress = torch.zeros((), device=device)
        self.momenta = {weight: torch.zeros_like(weight) for weight in filters}
        self.adam = torch.optim.AdamW(
            [{"params": p, "lr": torch.tensor(rate, device=device)} for rate, p in listed],
            betas=(0.9, 0.99),
            weight_decay=0.02,
            fused=True,
            capturable=device.type == "cuda",
        )

    @staticmethod
    def orthogonalise(update: Tensor) -> Tensor:
        """Newton-Schulz iteration, with the coefficients of Jordan and others (2024)."""
        x = functional.normalize(update.flatten(), dim=0).reshape(len(update), -1).bfloat16()
        for _ in range(4):
            gram = x @ x.T
            polynomial = torch.addmm(gram, gram, gram, beta=-4.775, alpha=2.0315)
            x = torch.addmm(x, polynomial, x, beta=3.4445)
        return x.reshape(update.shape)

    def step(self, loss: Tensor) -> None:
        self.adam.zero_grad()
        loss.backward()
        self.progress += 1 / self.steps
        schedule = torch.minimum(self.progress * 20, (1 - self.progress) / 0.95).clamp(min=0)
        for group, peak in zip(self.adam.param_groups, self.peaks, strict=True):
            group["lr"].copy_(peak * schedule)
        self.adam.step()
        with torch.no_grad():
            for weight, momentum in self.momenta.items():
                momentum.lerp_(weight.grad, 0.1)
                update = self.orthogonalise(weight.grad.lerp(momentum, 0.9))
                weight *= len(weight) ** 0.5 / weight.norm()
                weight.addcmul_(update, schedule, value=-self.MUON_RATE)
                weight.grad = None

    def minimise(self, loss: Callable[[], Tensor]) -> None:
        """A step is hundreds of small kernels, so it is replayed as a CUDA graph."""
        eager = 2 if self.progress.is_cuda else self.steps
        stream = torch.cuda.Stream() if self.progress.is_cuda else None
        if stream:
            stream.wait_stream(torch.cuda.current_stream())
        with torch.cuda.stream(stream):
            for _ in range(eager):
                self.step(loss())
        if stream:
            graph = torch.cuda.CUDAGraph()
            with torch.cuda.graph(graph, stream=stream):
                self.step(loss())
            for _ in range(self.steps - eager):
                graph.replay()
            torch.cuda.synchronize()


def cross_entropy(logits: Tensor, densities: Tensor) -> Tensor:
    return -(densities.flatten(1) * logits.flatten(1).log_softmax(1)).mean()


def to_density(logits: Tensor) -> Tensor:
    return logits.flatten(1).softmax(1).view_as(logits) * logits[0].numel()


def standardise(maps: Tensor) -> Tensor:
    return functional.layer_norm(maps, maps.shape[1:])


def train_teacher(teacher: Teacher, stills: Fixations, recipe: Recipe) -> None:
    viewer = Viewer(stills, STILL_SIZE)
    teacher.layers[:4].requires_grad_(False)
    decoder = [*teacher.reduce.parameters(), *teacher.decoder.parameters()]
    rates = {4e-5: teacher.layers[4:].parameters(), 1e-3: decoder, 1e-2: [teacher.centre.factors]}

    def loss() -> Tensor:
        batch = viewer.random(recipe.batch).paste(0.3)
        return cross_entropy(teacher(recolour(batch.pictures), batch.positions)[0], batch.densities)

    Optimiser(recipe.teacher_steps, rates).minimise(loss)
    teacher.requires_grad_(False)


def train_trunk(teacher: Teacher, stills: Fixations, video: Fixations, recipe: Recipe) -> Trunk:
    """The video's fixations are kept from it, or the fusion layers would find nothing to add."""
    device = stills.pictures.device
    trunk = Trunk()
    trunk.to(device, memory_format=torch.channels_last)
    still_viewer, video_viewer = Viewer(stills, STILL_SIZE), Viewer(video, STILL_SIZE)
    frames = recipe.batch // 8
    filters = [block.convolution.weight for block in trunk.blocks[1:]]
    others = [p for p in trunk.parameters() if all(p is not weight for weight in filters)]

    def loss() -> Tensor:
        with torch.no_grad():
            unlabelled = video_viewer.random(frames)
            unlabelled = replace(unlabelled, densities=unlabelled.densities * 0)
            batch = Batch.join(still_viewer.random(recipe.batch - frames), unlabelled).paste(0.5)
            logits, features = teacher(batch.pictures, batch.positions)
            wanted = torch.lerp(to_density(logits), batch.densities, recipe.truth)
            # The teacher costs more than the trunk, so each of its answers is used twice.
            batch = replace(batch, densities=wanted)
            batch = Batch.join(batch, batch.mirror())
            features = features - features.mean((0, 2, 3), keepdim=True)
            features = torch.cat([features, features.flip(3)]).bfloat16()
        logits, guess = trunk(recolour(batch.pictures), batch.positions)
        # Features matter most where people look.
        errors = (guess - features).square().mean(1, keepdim=True).float()
        imitation = (errors * functional.avg_pool2d(batch.densities, 2).sqrt()).mean()
        return cross_entropy(logits, batch.densities) + recipe.imitation * imitation

    Optimiser(recipe.trunk_steps, {5e-3: others}, filters).minimise(loss)
    trunk.eval().requires_grad_(False)
    return trunk


def view_features(trunk: Trunk, data: Fixations, views: int, reach: float = 0.5) -> Batch:
    """Return `views` views of all of `data` in turn, with the trunk's features for pictures."""
    viewer, batches = Viewer(data, FRAME_SIZE, reach), []
    for chosen in torch.arange(len(data), device=data.groups.device).repeat(views).split(256):
        batch = viewer.view(chosen)
        features = trunk.features(recolour(batch.pictures, reach / 3))[1].float()
        batches.append(replace(batch, pictures=features))
    return Batch.join(*batches)


def train_fusion(
    trunk: Trunk, stills: Batch, video: Batch, clips: Tensor, recipe: Recipe
) -> Fusion:
    """Each clip counts the same. Stills keep it right where nothing moves."""
    torch.manual_seed(recipe.seed)
    fusion = Fusion(trunk, recipe.dilations)
    fusion.to(clips.device)
    draws = torch.multinomial(1 / clips.bincount()[clips], 1 << 16, replacement=True)
    slow = [p for p in fusion.parameters() if p is not fusion.centre.factors]

    def loss() -> Tensor:
        frames = draws[torch.randint(len(draws), (3 * recipe.batch,), device=clips.device)]
        pictures = torch.randint(len(stills.cues), (recipe.batch,), device=clips.device)
        batch = Batch.join(video.select(frames), stills.select(pictures))
        logits = fusion(batch.pictures, batch.cues, batch.positions)
        correlation = (standardise(to_density(logits)) * standardise(batch.densities)).mean()
        cost = recipe.reweighting_cost * fusion.reweighting.square().sum()
        return cross_entropy(logits, batch.densities) - recipe.correlation * correlation + cost

    rates = {recipe.fusion_rate: slow, 3e-2: [fusion.centre.factors]}
    Optimiser(recipe.fusion_steps, rates).minimise(loss)
    fusion.eval().requires_grad_(False)
    return fusion


@torch.no_grad()
def score(predict: Callable[[Tensor, Tensor, Tensor], Tensor], data: Fixations) -> Tensor:
    """Return the NSS of each picture. `predict` takes pictures, cues and positions."""
    size = data.counts.shape[2:]
    pictures = functional.interpolate(data.pictures, size, mode="bilinear", antialias=True)
    logits = predict(pictures, data.cues, cell_centres(size, 4, pictures.device))
    maps = standardise(functional.interpolate(to_density(logits), size, mode="bilinear"))
    return (maps * data.counts).sum((1, 2, 3)) / data.counts.sum((1, 2, 3))


def score_network(trunk: Trunk, fusion: Fusion, data: Fixations) -> Tensor:
    return score(lambda x, cues, at: fusion(trunk.features(x)[1].float(), cues, at), data)


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("data", type=Path, metavar="DATA")
    parser.add_argument("weights", type=Path, metavar="WEIGHTS", help="the file to write")
    parser.add_argument("--seed", type=int, default=Recipe.seed)
    parser.add_argument("--held-out", type=int, default=0, help="stills kept for validation")
    parser.add_argument("--held-out-clips", nargs="+", default=[], help="clips kept likewise")
    arguments = parser.parse_args()

    recipe, device = Recipe(seed=arguments.seed), torch.device("cuda")
    arrays = dict(np.load(arguments.data))
    stills, video = load(arrays, "stills", device), load(arrays, "video", device)
    order = torch.randperm(len(stills), generator=torch.Generator().manual_seed(0))
    kept = np.isin(arrays["video.names"], arguments.held_out_clips)[arrays["video.groups"]]
    validation = {
        "stills": stills.select(order[: arguments.held_out]),
        "video": video.select(torch.from_numpy(kept)),
    }
    stills, video = (
        stills.select(order[arguments.held_out :]),
        video.select(torch.from_numpy(~kept)),
    )

    torch.manual_seed(recipe.seed)
    teacher = Teacher(arrays).to(device)
    train_teacher(teacher, stills, recipe)
    trunk = train_trunk(teacher, stills, video, recipe)
    still_views = view_features(trunk, stills, 2)
    video_views = view_features(trunk, anticipate(video), recipe.fusion_views)
    clips = video.groups.repeat(recipe.fusion_views)
    fusion = train_fusion(trunk, still_views, video_views, clips, recipe)
    save(trunk, fusion, arguments.weights)
    for name, data in validation.items():
        if len(data):
            print(f"NSS on {name}: {score_network(trunk, fusion, data).mean():.3f}")


if __name__ == "__main__":
    main()
