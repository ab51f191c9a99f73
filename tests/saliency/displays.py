# SPDX-License-Identifier: LGPL-2.1-or-later
"""Pictures as in experiments on visual search."""

import numpy as np
from PIL import Image

WIDTH, HEIGHT = 640, 480
GRID = [(x, y) for y in range(80, 480, 80) for x in range(80, 640, 80)]
WHITE, GREY, RED = (255, 255, 255), (85, 85, 85), (255, 0, 0)


def plain(level=0, width=WIDTH, height=HEIGHT):
    return np.full((height, width, 3), float(level))


def draw(picture, place, colour=WHITE, size=(24, 24)):
    left, top = place[0] - size[0] // 2, place[1] - size[1] // 2
    picture[top : top + size[1], left : left + size[0]] = colour
    return picture


def search_display(target, odd, others):
    """A grid of items drawn with the options `others`, but for one at `target`."""
    picture = plain()
    for place in GRID:
        draw(picture, **{"place": place, **(odd if place == target else others)})
    return picture


def blotches(seed, width=320, height=240):
    cells = np.random.default_rng(seed).integers(0, 256, (9, 12, 3), dtype=np.uint8)
    return np.asarray(Image.fromarray(cells).resize((width, height), Image.BICUBIC), float)


def with_noise(picture, count, sigma=2):
    return picture + np.random.default_rng(0).normal(0, sigma, (count, *picture.shape))


def distance(result, place):
    return np.hypot(result.peak_x - place[0], result.peak_y - place[1])


def contains(region, place):
    x, y, width, height, _ = region
    return x <= place[0] < x + width and y <= place[1] < y + height
