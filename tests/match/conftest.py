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
