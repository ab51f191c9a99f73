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
from safetensors.torch import load_file, save_file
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
FUSION_CHANNELS = 16
# A longer time constant would trail what moves. The map marks where the eyes rest, such as a nose,
# so regions take in about a degree more.
SETTINGS = {"smoothing": 0.2, "region-margin": 2}

# A convolution's weight and bias.
Layer = tuple[Tensor, Tensor]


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

    def fold(self) -> Layer:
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

    def forward(self, pictures: Tensor, positions: Tensor) -> tuple[Tensor, Tensor]:
        centred = (pictures * 2 - 1).contiguous(memory_format=torch.channels_last)
        with half_precision(pictures):
            wide = self.blocks[:-1](centred)
            return self.centre(self.head(self.blocks[-1](wide)), positions), self.imitator(wide)

    def fold(self) -> list[Layer]:
        """Return the layers as a file holds them, with room in the last for the cues."""
        *layers, (weight, bias) = (block.fold() for block in self.blocks)
        layers.append((functional.pad(weight, (0,) * 7 + (CUES,)), functional.pad(bias, (0, CUES))))
        return [(weight.half().float(), bias.half().float()) for weight, bias in layers]


def load_trunk(path: Path, device: torch.device) -> list[Layer]:
    tensors = {name: values.to(device).float() for name, values in load_file(path).items()}
    count = len(TRUNK_LAYERS)
    return [(tensors[f"conv{i}.weight"], tensors[f"conv{i}.bias"]) for i in range(count)]


def run_trunk(trunk: list[Layer], pictures: Tensor) -> Tensor:
    features = (pictures * 2 - 1).contiguous(memory_format=torch.channels_last)
    for (weight, bias), (_, stride, dilation) in zip(trunk, TRUNK_LAYERS, strict=True):
        features = functional.conv2d(features, weight, bias, stride, dilation, dilation).relu()
    return features[:, :-CUES]


class Fusion(nn.Module):
    """A linear read-out of the trunk. Video adds a pull towards the middle, and one towards motion
    that soon levels off. Hidden layers would learn a few clips by heart."""

    # Speed (0) or change (1), and the value beyond which more draws no more attention.
    KNEES = ((0, 0.5), (1, 0.07), (1, 0.15), (1, 0.4))
    # The viewers' fixations are blurred in training, and the plugin's map again over time.
    SHARPNESS = 1.05

    def __init__(self) -> None:
        super().__init__()
        # The 3x3 filters are a correction to the 1x1 ones, and are held nearer to zero.
        self.point = nn.Parameter(torch.zeros(SUBCELLS, TRUNK_LAYERS[-1][0], 1, 1))
        self.surround = nn.Parameter(torch.zeros(SUBCELLS, TRUNK_LAYERS[-1][0], 3, 3))
        self.video_centre = nn.Parameter(torch.zeros(1, 2, 1, 1))
        self.attractions = nn.Parameter(torch.full((len(self.KNEES),), 0.1))
        self.centre = CentreBias()

    def filters(self) -> Tensor:
        return self.surround + functional.pad(self.point, (1,) * 4)

    def forward(self, features: Tensor, cues: Tensor | None, positions: Tensor) -> Tensor:
        """A still has no cues."""
        logits = functional.conv2d(features, self.filters(), padding=1)
        if cues is not None:
            places = functional.avg_pool2d(positions, 2).square()
            logits = logits + (self.video_centre * places).sum(1, keepdim=True)
            motion = functional.avg_pool2d(cues, 3, 1, 1)
            for (cue, knee), attraction in zip(self.KNEES, self.attractions.abs(), strict=True):
                logits = logits - attraction * (1 - motion[:, cue, None] / knee).relu()
        return self.centre(logits, positions) * (1 if self.training else self.SHARPNESS)

    def fold(self) -> tuple[Layer, Tensor, Tensor]:
        """Return a convolution, the head and the centre bias. Logits pass ReLU as +x and -x."""
        filters = functional.pad(self.filters(), (0,) * 5 + (CUES,))
        filters[:, -CUES:-2, 1, 1] = self.video_centre.flatten()
        weight = filters.new_zeros(FUSION_CHANNELS, *filters.shape[1:])
        bias, head = weight.new_zeros(FUSION_CHANNELS), weight.new_zeros(SUBCELLS, FUSION_CHANNELS)
        same, carried = torch.eye(SUBCELLS, device=weight.device), 2 * SUBCELLS
        weight[:carried] = torch.cat([filters, -filters])
        head[:, :carried] = torch.cat([same, -same], 1)
        for index, (cue, knee) in enumerate(self.KNEES):
            weight[carried + index, cue - 2] = -1 / (9 * knee)
            bias[carried + index] = 1
            head[:, carried + index] = -self.attractions[index].abs()
        head = self.SHARPNESS * head[..., None, None]
        return (weight, bias), head, self.SHARPNESS * self.centre.factors


@torch.no_grad()
def save(trunk: list[Layer], fusion: Fusion, path: Path) -> None:
    """Write the file that docs/cudasaliency.md describes."""
    last, head, centre_bias = fusion.fold()
    tensors, table = {"head.weight": head, "centre_bias": centre_bias}, []
    shapes = (*TRUNK_LAYERS, (FUSION_CHANNELS, 1, 1))
    for index, (weight, bias) in enumerate([*trunk, last]):
        tensors[f"conv{index}.weight"], tensors[f"conv{index}.bias"] = weight, bias
        table.append(
            {"outputs": len(bias), "stride": shapes[index][1], "dilation": shapes[index][2]}
        )
    network = {"version": 1, "layers": table, "motion-layer": len(trunk), **SETTINGS}
    halves = {name: values.half().contiguous().cpu() for name, values in tensors.items()}
    save_file(halves, path, {"network": json.dumps(network)})
