# SPDX-License-Identifier: LGPL-2.1-or-later
"""A generated scene, and a short clip that pans over it."""

import numpy as np
import pytest
from PIL import Image


class Clip:
    """Frame n is saved as frameN.png, and shows the scene from n * step on."""

    width, height, frames, step = 240, 176, 5, (7, 3)
    source = "multifilesrc location=frame%d.png caps=image/png,framerate=10/1 ! pngdec"

    def __init__(self, folder):
        self.scene = self.make_scene(1)
        for n in range(self.frames):
            self.frame(n).save(folder / f"frame{n}.png")

    @staticmethod
    def make_scene(seed):
        noise = np.random.default_rng(seed).integers(0, 256, (40, 54, 3), np.uint8)
        return Image.fromarray(noise).resize((324, 240), Image.BICUBIC)

    def frame(self, n):
        x, y = n * self.step[0], n * self.step[1]
        return self.scene.crop((x, y, x + self.width, y + self.height))


@pytest.fixture
def clip(tmp_path, require_elements):
    require_elements("multifilesrc", "pngdec")
    return Clip(tmp_path)


@pytest.fixture
def match(launch, read_lines, tmp_path):
    """Runs cudasift and cudamatch on a source. Returns their results, with the arrays loaded."""

    def load(result):
        return {
            name: np.load(tmp_path / value) if str(value).endswith(".npy") else value
            for name, value in result.items()
        }

    def run(source, backend, settings="", branch="", sift=""):
        launch(
            f"{source} ! cudasift backend={backend} overlay=none {sift}"
            f" ! cudamatch name=m backend={backend} {settings}"
            f" ! cudavisionwriter location=out.jsonl arrays-location=out ! fakesink {branch}"
        )
        return [(load(line["sift"]), load(line["match"])) for line in read_lines("out.jsonl")]

    return run


@pytest.fixture
def play(tmp_path):
    """play(frames) is a source of these grey frames, whose width is a multiple of 4."""

    def source(frames):
        np.uint8(frames).tofile(tmp_path / "frames")
        height, width = frames[0].shape
        size = f"width={width} height={height}"
        return f"filesrc location=frames ! rawvideoparse format=gray8 {size}"

    return source


@pytest.fixture
def texture():
    """texture(seed, width, height) is a grey picture with detail at several scales."""

    def make(seed, width, height, grains=(4, 9, 20)):
        rng = np.random.default_rng(seed)
        layers = [np.float32(rng.normal(size=(height // g, width // g))) for g in grains]
        layers = [Image.fromarray(a).resize((width, height), Image.BICUBIC) for a in layers]
        return np.uint8(np.clip(128 + 30 * sum(map(np.array, layers)), 0, 255))

    return make
