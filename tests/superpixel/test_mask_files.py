# SPDX-License-Identifier: LGPL-2.1-or-later
"""mask-location, from the file to the saved labels."""

import numpy as np
import pytest
from PIL import Image

import cudavision

ROWS, COLUMNS = np.indices((128, 192))
RING = abs(np.hypot(COLUMNS - 90, ROWS - 60) - 38) < 18


@pytest.fixture
def segment(launch, tmp_path):
    def run(name, properties="count=60", size=(192, 128), png=False):
        launch(
            f"videotestsrc num-buffers=1 ! video/x-raw,width={size[0]},height={size[1]}"
            f" ! cudasuperpixel backend=cpu mask-location={name} {properties}"
            f" ! cudavisionwriter location=a.jsonl arrays-location=out png={png} ! fakesink"
        )
        return next(cudavision.read(tmp_path / "a.jsonl")).superpixel

    return run


SPECKS = (ROWS % 4 == 0) & (COLUMNS > 160) & (COLUMNS % 4 < 2)
FILES = {
    "plain.png": RING,
    "larger.png": RING.repeat(3, 0).repeat(3, 1),
    "ringing.jpg": RING,
    "specks.png": RING | SPECKS,
}


@pytest.mark.parametrize("name", FILES)
def test_files(segment, tmp_path, name):
    Image.fromarray(FILES[name]).convert("RGB").save(tmp_path / name)
    result = segment(name)
    assert np.array_equal(result.labels >= 0, RING)
    assert abs(result.count - 60) <= 2 and result.regions[:, 2].sum() == RING.sum()


def test_a_black_mask(segment, tmp_path):
    Image.new("L", (4, 4)).save(tmp_path / "black.png")
    result = segment("black.png")
    assert result.count == 0 and result.neighbours.shape == (0, 2)
    assert (np.append(result.ids, -1)[result.labels] == -1).all()


@pytest.mark.parametrize(("size", "count"), [((192, 128), 60), ((1280, 900), 70000)])
def test_png_labels(segment, tmp_path, size, count):
    mask = np.ones(size[::-1], bool)
    mask[:9, :20] = False
    Image.fromarray(mask).save(tmp_path / "mask.png")
    result = segment("mask.png", f"count={count}", size, png=True)
    assert np.array_equal(result.labels == -1, ~mask) and result.labels.max() == result.count - 1
    (path,) = tmp_path.glob("out/*-labels.png")
    assert Image.open(path).getpixel((0, 0)) == (0xFFFF if count < 0xFFFF else (255, 255, 255))
