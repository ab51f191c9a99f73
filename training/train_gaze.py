#!/usr/bin/env python3
# SPDX-License-Identifier: LGPL-2.1-or-later
# PyTorch may not be installed where this file is checked.
# mypy: allow-subclassing-any, allow-untyped-decorators
"""Train the network of `cudasaliency model=gaze` and save it as safetensors.

DATA comes from prepare_gaze.py. A pretrained teacher is fitted to the stills' fixations, the trunk
learns from the teacher, and the fusion layer learns from the fixations on video and stills. Needs
PyTorch, safetensors, NumPy and Pillow. The first two stages take hours without a GPU.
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
    cell_centres,
    load,
    recolour,
)
from gaze_models import Fusion, Layer, Teacher, Trunk, load_trunk, run_trunk, save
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
    fusion_steps: int = 600
    fusion_views: int = 3
    # What the stills count for beside the video, and what the fusion layer's squared weights cost.
    stills: float = 0.25
    surround_cost: float = 0.1
    point_cost: float = 0.03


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


def train_trunk(
    teacher: Teacher, stills: Fixations, video: Fixations, recipe: Recipe
) -> list[Layer]:
    """The video's fixations are kept from it, or the fusion layer would find nothing to add."""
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
    trunk.requires_grad_(False)
    return trunk.fold()


def view_features(trunk: list[Layer], data: Fixations, views: int) -> Batch:
    """Return `views` views of all of `data` in turn, with the trunk's features for pictures."""
    viewer, batches = Viewer(data, FRAME_SIZE, reach=0.5, sigma=2), []
    for chosen in torch.arange(len(data), device=data.groups.device).repeat(views).split(8):
        batch = viewer.view(chosen)
        features = run_trunk(trunk, recolour(batch.pictures, 0.15))
        batches.append(replace(batch, pictures=features.contiguous()))
    return Batch.join(*batches)


def train_fusion(trunk: list[Layer], stills: Fixations, video: Fixations, recipe: Recipe) -> Fusion:
    """Each clip counts the same. Its own seed makes it independent of where the trunk came from."""
    torch.manual_seed(recipe.seed)
    still_views = view_features(trunk, stills, 1)
    video_views = view_features(trunk, video, recipe.fusion_views)
    clips = video.groups.repeat(recipe.fusion_views)
    draws = torch.multinomial(1 / clips.bincount()[clips], 1 << 16, replacement=True)
    fusion = Fusion()
    fusion.to(clips.device)

    def misfit(batch: Batch, cues: Tensor | None) -> Tensor:
        """Cross-entropy less NSS."""
        logits = fusion(batch.pictures, cues, batch.positions)
        densities = batch.densities / batch.densities.mean((2, 3), keepdim=True).clamp(min=1e-3)
        nss = (standardise(to_density(logits)) * densities).mean()
        return cross_entropy(logits, densities) - nss

    def pick(limit: int, count: int) -> Tensor:
        return torch.randint(limit, (count,), device=clips.device)

    def loss() -> Tensor:
        frames = video_views.select(draws[pick(len(draws), recipe.batch)])
        pictures = still_views.select(pick(len(stills), recipe.batch // 2))
        return (
            misfit(frames, frames.cues)
            + recipe.stills * misfit(pictures, None)
            + recipe.surround_cost * fusion.surround.square().sum()
            + recipe.point_cost * fusion.point.square().sum()
        )

    factors = [fusion.centre.factors, fusion.video_centre, fusion.attractions]
    rates = {6e-3: [fusion.surround], 2e-2: [fusion.point], 3e-2: factors}
    Optimiser(recipe.fusion_steps, rates).minimise(loss)
    fusion.eval().requires_grad_(False)
    return fusion


def score(trunk: list[Layer], fusion: Fusion, data: Fixations, is_video: bool) -> Tensor:
    """Return the NSS of each picture, without the plugin's smoothing."""
    size = (data.counts.shape[2], data.counts.shape[3])
    pictures = functional.interpolate(data.pictures, size, mode="bilinear", antialias=True)
    features = torch.cat([run_trunk(trunk, some) for some in pictures.split(8)])
    positions = cell_centres(size, 4, pictures.device)
    logits = fusion(features, data.cues if is_video else None, positions)
    maps = standardise(functional.interpolate(to_density(logits), size, mode="bilinear"))
    return (maps * data.counts).sum((1, 2, 3)) / data.counts.sum((1, 2, 3))


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("data", type=Path, metavar="DATA")
    parser.add_argument("weights", type=Path, metavar="WEIGHTS", help="the file to write")
    parser.add_argument("--trunk", type=Path, help="take the trunk from these weights")
    parser.add_argument("--held-out", type=int, default=0, help="stills kept for validation")
    parser.add_argument("--held-out-clips", nargs="+", default=[], help="clips kept likewise")
    for name, value in vars(Recipe()).items():
        option = "--" + name.replace("_", "-")
        parser.add_argument(option, type=type(value), default=value, help="default: %(default)s")
    return parser.parse_args()


def main() -> None:
    arguments = parse_arguments()
    recipe = Recipe(**{name: getattr(arguments, name) for name in vars(Recipe())})
    device = torch.device("cuda" if torch.cuda.is_available() else "cpu")
    arrays = dict(np.load(arguments.data))
    if unknown := set(arguments.held_out_clips) - set(arrays["video.names"]):
        raise SystemExit(f"{arguments.data} has no clip {min(unknown)}")

    stills, video = load(arrays, "stills", device), load(arrays, "video", device)
    ranks = torch.randperm(len(stills), generator=torch.Generator().manual_seed(0))
    kept_stills = ranks < arguments.held_out
    kept_clips = np.isin(arrays["video.names"], arguments.held_out_clips)
    kept_frames = torch.from_numpy(kept_clips[arrays["video.groups"]])
    validation = {"stills": stills.select(kept_stills), "video": video.select(kept_frames)}
    stills, video = stills.select(~kept_stills), video.select(~kept_frames)

    if arguments.trunk:
        trunk = load_trunk(arguments.trunk, device)
    else:
        torch.manual_seed(recipe.seed)
        teacher = Teacher(arrays).to(device)
        train_teacher(teacher, stills, recipe)
        trunk = train_trunk(teacher, stills, video, recipe)
    fusion = train_fusion(trunk, stills, video, recipe)
    save(trunk, fusion, arguments.weights)
    for name, data in validation.items():
        if len(data):
            print(f"NSS on {name}: {score(trunk, fusion, data, name == 'video').mean():.3f}")


if __name__ == "__main__":
    main()
