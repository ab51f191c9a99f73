# SPDX-License-Identifier: LGPL-2.1-or-later
# PyTorch may not be installed where this file is checked.
# mypy: allow-subclassing-any, allow-untyped-decorators
"""The teacher, and the two parts of the network that the plugin runs."""

from __future__ import annotations

import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import torch
from safetensors.torch import save_file
from torch import Tensor, nn
from torch.nn import functional

# The squares of x and y, then speed and change, as in cuda/saliency/gaze/cues.h.
CUES = 4
SUBCELLS = 4
# Output channels, stride and dilation of each 3x3 convolution. The last gives up four channels to
# the cues.
TRUNK_LAYERS = (
    (32, 2, 1),
    (48, 2, 1),
    (48, 1, 1),
    (96, 2, 1),
    (96, 1, 1),
    (96, 1, 1),
    (96, 1, 2),
    (96, 1, 4),
    (96, 1, 8),
    (96, 1, 2),
    (32 - CUES, 1, 1),
)
FUSION_CHANNELS = 32


def half_precision(like: Tensor) -> Any:
    return torch.autocast("cuda", torch.bfloat16, like.is_cuda, cache_enabled=False)


class CentreBias(nn.Module):
    """Factors on x squared and y squared: people favour the middle of any picture."""

    def __init__(self) -> None:
        super().__init__()
        self.factors = nn.Parameter(torch.tensor([-1.0, -1.0]))

    def forward(self, cells: Tensor, positions: Tensor) -> Tensor:
        prior = (self.factors[:, None, None] * positions**2).sum(1, keepdim=True)
        return functional.pixel_shuffle(cells.float(), 2) + prior


class TransformerLayer(nn.Module):
    def __init__(self, weights: Mapping[str, Tensor], prefix: str) -> None:
        super().__init__()

        def pair(*names: str) -> nn.ParameterList:
            return nn.ParameterList(
                torch.cat([weights[f"{prefix}.{name}.{part}"] for name in names])
                for part in ("weight", "bias")
            )

        self.qkv = pair(*(f"attention.attention.{name}" for name in ("query", "key", "value")))
        self.norm1, self.norm2 = pair("norm1"), pair("norm2")
        self.mix, self.up, self.down = map(pair, ("attention.output.dense", "mlp.fc1", "mlp.fc2"))
        self.gains = nn.ParameterList(weights[f"{prefix}.layer_scale{i}.lambda1"] for i in (1, 2))

    def forward(self, tokens: Tensor) -> Tensor:
        width = tokens.shape[2:]
        qkv = functional.linear(functional.layer_norm(tokens, width, *self.norm1, 1e-6), *self.qkv)
        heads = qkv.unflatten(2, (3, -1, 64)).permute(2, 0, 3, 1, 4)
        attended = functional.scaled_dot_product_attention(*heads).transpose(1, 2).flatten(2)
        tokens = torch.addcmul(tokens, functional.linear(attended, *self.mix), self.gains[0])
        wide = functional.linear(functional.layer_norm(tokens, width, *self.norm2, 1e-6), *self.up)
        return torch.addcmul(
            tokens, functional.linear(functional.gelu(wide), *self.down), self.gains[1]
        )


class Teacher(nn.Module):
    """DINOv2's ViT-S/14 (Oquab and others, 2023; Meta, Apache-2.0) with a small decoder."""

    GRID = (18, 24)
    PATCH = 14
    WIDTH = 384
    TAPS = (5, 8, 11)

    def __init__(self, arrays: Mapping[str, Any]) -> None:
        super().__init__()
        weights = {}
        for key in filter(lambda key: key.startswith("teacher."), arrays):
            name = key.removeprefix("teacher.")
            values = arrays[key].astype("f4") * arrays.get(f"scale.{name}", 1)
            weights[name] = torch.from_numpy(values)
        places = weights["embeddings.position_embeddings"]
        square = places[:, 1:].mT.unflatten(2, (37, 37))
        for name, values in {
            "places": functional.interpolate(square, self.GRID, mode="bicubic"),
            "first": weights["embeddings.cls_token"] + places[:, :1],
            "patch_weight": weights["embeddings.patch_embeddings.projection.weight"].flatten(1),
            "patch_bias": weights["embeddings.patch_embeddings.projection.bias"],
            "mean": torch.tensor([0.485, 0.456, 0.406])[:, None, None],
            "deviation": torch.tensor([0.229, 0.224, 0.225])[:, None, None],
        }.items():
            self.register_buffer(name, values)
        self.layers = nn.ModuleList(
            TransformerLayer(weights, f"encoder.layer.{i}") for i in range(12)
        )
        self.reduce = nn.Conv2d(len(self.TAPS) * self.WIDTH, 128, 1)
        self.decoder = nn.Sequential(
            nn.GELU(), nn.Conv2d(128, 64, 3, padding=1), nn.GELU(), nn.Conv2d(64, SUBCELLS, 3, 1, 1)
        )
        self.centre = CentreBias()

    def forward(self, pictures: Tensor, positions: Tensor) -> tuple[Tensor, Tensor]:
        """Return logits, and the last layer's features at an eighth of the size."""
        (rows, columns), side = self.GRID, self.PATCH
        cells = (pictures.shape[2] // 8, pictures.shape[3] // 8)
        large = functional.interpolate(
            (pictures - self.mean) / self.deviation, (rows * side, columns * side), mode="bilinear"
        )
        patches = large.reshape(-1, 3, rows, side, columns, side).permute(0, 2, 4, 1, 3, 5)
        taps = []
        with half_precision(pictures):
            tokens = functional.linear(
                patches.flatten(3).flatten(1, 2), self.patch_weight, self.patch_bias
            )
            first = self.first.expand(len(tokens), -1, -1)
            tokens = torch.cat([first, tokens + self.places.flatten(2).mT], 1)
            for index, layer in enumerate(self.layers):
                tokens = layer(tokens)
                if index in self.TAPS:
                    normal = functional.layer_norm(tokens[:, 1:], (self.WIDTH,))
                    taps.append(normal.unflatten(1, self.GRID).permute(0, 3, 1, 2))
            reduced = self.reduce(torch.cat(taps, 1))
            logits = self.decoder(functional.interpolate(reduced, cells, mode="bilinear"))
        features = functional.interpolate(taps[-1].detach(), cells, mode="bilinear")
        return self.centre(logits, positions), features


class Block(nn.Module):
    """A convolution, whose batch normalisation and shortcut fold into its weights."""

    def __init__(self, inputs: int, outputs: int, stride: int, dilation: int) -> None:
        super().__init__()
        self.convolution = nn.Conv2d(inputs, outputs, 3, stride, dilation, dilation, bias=False)
        self.norm = nn.BatchNorm2d(outputs)
        self.has_shortcut = inputs == outputs and stride == 1
        if self.has_shortcut:
            nn.init.constant_(self.norm.weight, 0.5)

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


class Trunk(nn.Module):
    """Sees one picture. `imitator` guesses the teacher's features, in training only."""

    def __init__(self) -> None:
        super().__init__()
        widths = [3] + [layer[0] for layer in TRUNK_LAYERS]
        self.blocks = nn.Sequential(*(Block(widths[i], *row) for i, row in enumerate(TRUNK_LAYERS)))
        self.head = nn.Conv2d(widths[-1], SUBCELLS, 1, bias=False)
        nn.init.zeros_(self.head.weight)
        self.imitator = nn.Conv2d(widths[-2], Teacher.WIDTH, 1)
        self.centre = CentreBias()

    def features(self, pictures: Tensor) -> tuple[Tensor, Tensor]:
        """Return the outputs of the last two layers."""
        centred = (pictures * 2 - 1).contiguous(memory_format=torch.channels_last)
        with half_precision(pictures):
            wide = self.blocks[:-1](centred)
            return wide, self.blocks[-1](wide)

    def forward(self, pictures: Tensor, positions: Tensor) -> tuple[Tensor, Tensor]:
        wide, last = self.features(pictures)
        with half_precision(pictures):
            return self.centre(self.head(last), positions), self.imitator(wide)


class Fusion(nn.Module):
    """Corrects the trunk's logits for video. A few clips must not be enough to learn by heart, so
    its hidden layers see only the mean of those logits, and the cues."""

    HIDDEN = FUSION_CHANNELS - 2 * SUBCELLS
    # In training, motion also tells video from stills, so the layers learn to flatten what moves.
    # This times the change is added afterwards: the speed would also favour noise on a bare wall.
    # It was chosen on the training clips.
    ATTRACTION = 1.4

    def __init__(self, trunk: Trunk, dilations: tuple[int, ...]) -> None:
        super().__init__()
        self.register_buffer("still_head", trunk.head.weight.detach().clone())
        self.gain = nn.Parameter(torch.ones(()))
        self.reweighting = nn.Parameter(torch.zeros_like(self.still_head[:1]))
        self.layers = nn.ModuleList(
            nn.Conv2d(self.HIDDEN if i else 1 + CUES, self.HIDDEN, 3, 1, dilation, dilation)
            for i, dilation in enumerate(dilations)
        )
        self.head = nn.Conv2d(self.HIDDEN, SUBCELLS, 1, bias=False)
        nn.init.zeros_(self.head.weight)
        self.centre = CentreBias()

    def projections(self) -> tuple[Tensor, Tensor]:
        """Return 1x1 filters from the trunk's features: to logits, and to the hidden layers."""
        return self.gain * self.still_head + self.reweighting, self.still_head.mean(0, True) / 3

    def forward(self, features: Tensor, cues: Tensor, positions: Tensor) -> Tensor:
        logits, summary = (functional.conv2d(features, weight) for weight in self.projections())
        places = functional.avg_pool2d(positions, 2).square().expand_as(cues)
        hidden = functional.relu(self.layers[0](torch.cat([summary, places, cues], 1)))
        for layer in self.layers[1:]:
            hidden = functional.relu(hidden + layer(hidden))
        if not self.training:
            logits = logits + self.ATTRACTION * functional.avg_pool2d(cues[:, 1:], 3, 1, 1)
        return self.centre(logits + self.head(hidden), positions)

    def fold(self) -> tuple[list[tuple[Tensor, Tensor]], Tensor]:
        """Return plain convolutions and a head. To pass ReLU, logits travel as +x and as -x."""
        carried = 2 * SUBCELLS
        logits, summary = (weight[:, :, 0, 0] for weight in self.projections())
        folded = []
        for index, layer in enumerate(self.layers):
            weight = logits.new_zeros(FUSION_CHANNELS, FUSION_CHANNELS, 3, 3)
            if index == 0:
                weight[:carried, :-CUES, 1, 1] = torch.cat([logits, -logits])
                weight[:SUBCELLS, -1] = self.ATTRACTION / 9
                weight[SUBCELLS:carried, -1] = -self.ATTRACTION / 9
                weight[carried:, :-CUES] = layer.weight[:, :1] * summary[..., None, None]
                weight[carried:, -CUES:] = layer.weight[:, 1:]
            else:
                weight[carried:, carried:] = layer.weight
                weight[:, :, 1, 1] += torch.eye(FUSION_CHANNELS, device=weight.device)
            folded.append((weight, functional.pad(layer.bias, (carried, 0))))
        same = torch.eye(SUBCELLS, device=logits.device)[..., None, None]
        return folded, torch.cat([same, -same, self.head.weight], 1)


@torch.no_grad()
def save(trunk: Trunk, fusion: Fusion, path: Path) -> None:
    """Write the file that docs/cudasaliency.md describes."""
    layers = [block.fold() for block in trunk.blocks]
    weight, bias = layers.pop()
    layers.append((functional.pad(weight, (0,) * 7 + (CUES,)), functional.pad(bias, (0, CUES))))
    fused, head = fusion.fold()
    convolutions = [*(block.convolution for block in trunk.blocks), *fusion.layers]
    tensors = {"head.weight": head, "centre_bias": fusion.centre.factors}
    for index, (weight, bias) in enumerate(layers + fused):
        tensors[f"conv{index}.weight"], tensors[f"conv{index}.bias"] = weight, bias
    table = [
        {"outputs": len(bias), "stride": each.stride[0], "dilation": each.dilation[0]}
        for each, (_, bias) in zip(convolutions, layers + fused, strict=True)
    ]
    network = {"version": 1, "layers": table, "motion-layer": len(TRUNK_LAYERS)}
    halves = {name: values.half().contiguous().cpu() for name, values in tensors.items()}
    save_file(halves, path, {"network": json.dumps(network)})
