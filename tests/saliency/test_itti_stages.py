# SPDX-License-Identifier: LGPL-2.1-or-later
"""Each stage of model=itti, on each back end, against the float64 statement of the model."""

import subprocess

import numpy as np
import pytest
from itti_reference import Normalization, stages
from PIL import Image

TOLERANCE = 1e-3
# On a scale of 0 to 255, a map with a smaller range is empty but for rounding errors.
LEAST_RANGE = 0.1
LOPSIDED_KERNEL = np.array([[0, 0.01, 0.05, 0, 0], [0.02, 0, 0, 0.04, 0], [0, 0, 0.01, 0, 0.03]])


def blotches(width, height):
    """Coloured detail at all scales, dark in places."""
    random = np.random.default_rng(width)
    layers = [
        Image.fromarray(random.integers(0, 256, (side, side, 3), dtype=np.uint8))
        for side in (5, 20, 90)
    ]
    mean = np.mean(
        [np.asarray(layer.resize((width, height), Image.BICUBIC)) for layer in layers], 0
    )
    return np.clip(2.5 * mean - 200, 0, 255).astype(np.uint8)


def pan_over(scene, count):
    height, width = scene.shape[0] - 6, scene.shape[1] - 9
    return np.array([scene[2 * i : 2 * i + height, 3 * i : 3 * i + width] for i in range(count)])


@pytest.fixture
def check(backend, programs, tmp_path):
    def run(frames, normalization, interval=0.04):
        frames.tofile(tmp_path / "frames")
        command = [programs / "tests/saliency/dump-stages", backend, "frames"]
        command += [frames.shape[2], frames.shape[1], interval]
        command += [normalization.kind, normalization.iterations, normalization.weakness]
        if normalization.long_range is not None:
            command.append(";".join(",".join(map(str, row)) for row in normalization.long_range))
        subprocess.run([str(word) for word in command], cwd=tmp_path, check=True)

        worst = {}
        for name, expected in stages(frames, interval, normalization).items():
            path = tmp_path / ".".join([name, *map(str, expected.shape)])
            error = abs(np.fromfile(path, np.float32).reshape(expected.shape) - expected)
            ranges = np.maximum(np.ptp(expected, axis=(1, 2)), LEAST_RANGE)
            worst[name] = (error.max((1, 2)) / ranges).max()
        print(f"worst share of a map's range: {max(worst.values()):.1e}")
        assert all(error <= TOLERANCE for error in worst.values()), worst
        assert expected.max() > 0

    return run


@pytest.mark.parametrize(
    "normalization",
    [
        Normalization(),
        Normalization(iterations=2, weakness=0.5),
        Normalization(iterations=2, long_range=LOPSIDED_KERNEL),
        Normalization("maxnorm"),
        Normalization("none"),
    ],
    ids=["fancy", "weak", "long-range", "maxnorm", "none"],
)
def test_normalizations(check, normalization):
    check(pan_over(blotches(430, 307), 2), normalization)


def test_first_frame_of_an_upright_picture(check):
    check(pan_over(blotches(140, 400), 1), Normalization())


def test_afterimage_lags_at_high_frame_rates(check):
    check(pan_over(blotches(265, 198), 4), Normalization(iterations=1), interval=0.01)


def test_photograph(check, data_set):
    path = min((data_set("fixations") / "images").iterdir())
    check(pan_over(np.asarray(Image.open(path).convert("RGB")), 2), Normalization())
