# SPDX-License-Identifier: LGPL-2.1-or-later
# PyTorch may not be installed where this file is checked.
# mypy: allow-subclassing-any, allow-untyped-decorators
"""The data that prepare_gaze.py gathered, and random views of it."""

from __future__ import annotations

import io
from collections.abc import Mapping
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from typing import Any

import numpy as np
import torch
from PIL import Image
from prepare_gaze import CUE_UNIT, VIDEO_SIZE
from torch import Tensor
from torch.nn import functional

# Height and width.
Size = tuple[int, int]

STILL_SIZE = (192, 256)
FRAME_SIZE = VIDEO_SIZE[::-1]
# Larger than a view, so that turning and zooming blur it little.
STORED_STILL_SIZE = (288, 384)


@dataclass(frozen=True)
class Fixations:
    """Pictures of 0..1, how often each pixel was fixated, motion cues, and the set or clip."""

    pictures: Tensor
    counts: Tensor
    cues: Tensor
    groups: Tensor

    def __len__(self) -> int:
        return len(self.pictures)

    def select(self, which: Tensor) -> Fixations:
        return Fixations(*(values[which] for values in vars(self).values()))


def load(arrays: Mapping[str, Any], kind: str, device: torch.device) -> Fixations:
    """Return the "stills" or the "video"."""
    stored, size = (FRAME_SIZE, FRAME_SIZE) if kind == "video" else (STORED_STILL_SIZE, STILL_SIZE)

    def decode(file: Any) -> Any:
        picture = Image.open(io.BytesIO(file)).convert("RGB")
        return np.asarray(picture.resize(stored[::-1], Image.Resampling.LANCZOS))

    with ThreadPoolExecutor() as pool:
        files = np.split(arrays[f"{kind}.files"], arrays[f"{kind}.ends"][:-1])
        pictures = torch.from_numpy(np.stack(list(pool.map(decode, files)))).to(device)
    index, x, y = torch.from_numpy(arrays[f"{kind}.points"]).to(device).T
    counts = torch.zeros(len(files), *size, device=device)
    places = (index.long(), (y * size[0]).long(), (x * size[1]).long())
    counts.index_put_(places, torch.ones_like(x), accumulate=True)
    cues = torch.zeros(len(files), size[0] // 8, size[1] // 8, 2)
    if kind == "video":
        cues = torch.from_numpy(arrays["video.cues"]) / CUE_UNIT
    return Fixations(
        pictures.permute(0, 3, 1, 2).contiguous() / 255,
        counts[:, None],
        cues.to(device).permute(0, 3, 1, 2).contiguous(),
        torch.from_numpy(arrays[f"{kind}.groups"]).to(device),
    )


def fixation_density(counts: Tensor, sigma: float) -> Tensor:
    def blur_matrix(size: int) -> Tensor:
        positions = torch.arange(size, device=counts.device)
        return torch.exp(-((positions[:, None] - positions) ** 2) / (2 * sigma**2))

    density = blur_matrix(counts.shape[2]) @ counts @ blur_matrix(counts.shape[3])
    return density / density.mean((2, 3), keepdim=True)


def cell_centres(size: Size, stride: int, device: torch.device) -> Tensor:
    """Return x and y of each cell [1, 2, h, w], where the picture's edges are at -1 and 1."""
    y, x = ((torch.arange(n // stride, device=device) * 2 + 1) * stride / n - 1 for n in size)
    return torch.stack(torch.meshgrid(x, y, indexing="xy"))[None]


def uniform(like: Tensor, reach: float, count: int = 1) -> Tensor:
    """Return `count` numbers within `reach` of 0 for each member of a batch."""
    return (torch.rand(len(like), count, 1, 1, device=like.device) * 2 - 1) * reach


@dataclass(frozen=True)
class Batch:
    """Views. For each map cell, `positions` has its x and y in the original picture."""

    pictures: Tensor
    densities: Tensor
    positions: Tensor
    cues: Tensor

    @staticmethod
    def join(*batches: Batch) -> Batch:
        fields = zip(*(vars(batch).values() for batch in batches), strict=True)
        return Batch(*map(torch.cat, fields))

    def select(self, which: Tensor) -> Batch:
        return Batch(*(values[which] for values in vars(self).values()))

    def mirror(self) -> Batch:
        return Batch(*(values.flip(3) for values in vars(self).values()))

    def paste(self, chance: float) -> Batch:
        """Give some views a side of their neighbour, which makes new rivals for attention."""
        pasted = uniform(self.pictures, 1).abs() < chance
        direction = uniform(self.pictures, 1).sign()
        edge = uniform(self.pictures, 0.5) + 2 * ~pasted

        def paste(values: Tensor) -> Tensor:
            x = cell_centres((1, values.shape[3]), 1, values.device)[:, :1]
            return torch.where(x * direction > edge, values.roll(1, 0), values)

        return Batch(*map(paste, vars(self).values()))


class Viewer:
    """Zooms, shifts, turns and mirrors. `reach` scales all but the last. Fixations are blurred by
    `sigma` pixels."""

    def __init__(self, data: Fixations, size: Size, reach: float = 1, sigma: float = 4) -> None:
        self.data, self.reach = data, reach
        self.densities = fixation_density(data.counts, sigma)
        self.grids = [cell_centres(size, stride, data.pictures.device) for stride in (1, 4, 8)]
        self.aspect = size[1] / size[0]
        wider = (self.aspect * data.pictures.shape[2] / data.pictures.shape[3]) ** 0.5
        self.shape = torch.tensor([wider, 1 / wider], device=data.pictures.device)[:, None, None]

    def random(self, count: int) -> Batch:
        return self.view(torch.randint(len(self.data), (count,), device=self.shape.device))

    def view(self, chosen: Tensor) -> Batch:
        def random(reach: float, count: int = 1) -> Tensor:
            return uniform(chosen, reach * self.reach, count)

        scale = self.shape * torch.exp(random(0.45) + random(0.1, 2) - 0.1 * self.reach)
        scale[:, :1] *= uniform(chosen, 1).sign()
        turn, shift = random(0.15), random(0.25, 2)
        shear = torch.cat([turn / self.aspect, -turn * self.aspect], 1) * scale
        origins = [shift + grid * scale + grid.flip(1) * shear for grid in self.grids]
        sources = (self.data.pictures, self.densities, self.data.cues)
        pictures, densities, cues = (
            functional.grid_sample(source[chosen], points.permute(0, 2, 3, 1), align_corners=False)
            for source, points in zip(sources, origins, strict=True)
        )
        return Batch(pictures, densities, origins[1].clamp(-1, 1), cues)


def recolour(pictures: Tensor, reach: float = 0.3) -> Tensor:
    grey = pictures.mean(1, keepdim=True)
    pictures = torch.lerp(grey, pictures, 1 + uniform(pictures, 1.5 * reach))
    gain = torch.exp(uniform(pictures, reach) + uniform(pictures, reach / 4, 3))
    return torch.addcmul(uniform(pictures, reach / 3), pictures, gain).clamp(0, 1)
