# SPDX-License-Identifier: LGPL-2.1-or-later
"""The scripts in pipelines/ that use cudaflip."""

import numpy as np
import pytest
from PIL import Image


def test_compare_encode(script, launch, read_lines, h264, pan, tmp_path):
    """With B-frames, and in a container whose clock is not the source's."""
    launch(
        f"filesrc location={pan} ! decodebin ! x264enc pass=quant quantizer=30 bframes=2"
        " ! mp4mux ! filesink location=a.mp4"
    )
    (tmp_path / "a.mp4").rename(tmp_path / "my encode.mp4")

    done = script("compare-encode.sh", pan, "my encode.mp4", "my scores.jsonl")
    lines = read_lines("my scores.jsonl")
    means = [line["flip"]["mean"] for line in lines]
    assert [round(line["flip"]["reference-pts"] * 30e-9) for line in lines] == list(range(8))
    assert "Frames compared: 8. Unpaired: 0." in done.stdout
    assert f"Mean error: {np.mean(means):.6f}" in done.stdout
    assert f"Worst: {max(means):.6f} in frame {np.argmax(means)}," in done.stdout

    script("compare-encode.sh", pan, "my encode.mp4", "heat.avi")
    assert (tmp_path / "heat.avi").stat().st_size > 10000


def test_compare_encode_of_another_size(script, pan, tmp_path):
    Image.new("RGB", (20, 10)).save(tmp_path / "small.png")
    done = script("compare-encode.sh", "small.png", pan, check=False)
    assert done.returncode != 0 and "320x240" in done.stdout and "20x10" in done.stdout


@pytest.mark.parametrize(
    ("arguments", "status", "text"),
    [
        (["near.png"], 0, "near.png is within 0.05"),
        (["near.png", "0"], 1, "above the threshold"),
        (["far.png"], 1, "above the threshold"),
        (["far.png", "high"], 2, "a number from 0 to 1"),
        (["missing.png"], 2, "no file missing.png"),
    ],
)
def test_golden_gate(script, tmp_path, arguments, status, text):
    for name, level in [("my golden", 100), ("near", 101), ("far", 160)]:
        Image.new("RGB", (20, 10), (level,) * 3).save(tmp_path / f"{name}.png")
    done = script("golden-gate.sh", "my golden.png", *arguments, check=False)
    assert done.returncode == status and text in done.stdout, done.stdout


def test_golden_gate_on_video(script, pan):
    assert "is within 0 of" in script("golden-gate.sh", pan, pan, 0).stdout


@pytest.mark.parametrize(
    ("golden", "render", "status", "text"),
    [
        (5, 3, 1, "ends after 3 of the 5 frames"),
        (5, 1, 1, "ends after 1 of the 5 frames"),
        (3, 5, 1, "Frame 3 is unpaired"),
        (1, 5, 0, "render.avi is within 0 of"),
    ],
)
def test_golden_gate_on_unequal_lengths(script, launch, golden, render, status, text):
    for name, frames in [("golden", golden), ("render", render)]:
        launch(
            f"videotestsrc pattern=red num-buffers={frames} ! jpegenc ! avimux"
            f" ! filesink location={name}.avi"
        )
    done = script("golden-gate.sh", "golden.avi", "render.avi", 0, check=False)
    assert done.returncode == status and text in done.stdout, done.stdout
