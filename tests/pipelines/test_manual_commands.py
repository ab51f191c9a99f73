# SPDX-License-Identifier: LGPL-2.1-or-later
"""The manual's gst-launch commands run on H.264 files, through NVDEC where there is one."""

import re
import shutil
import subprocess
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

ROOT = Path(__file__).parents[2]
STAND_INS = {
    "v4l2src": "videotestsrc num-buffers=8 ! video/x-raw,format=YUY2",
    "autovideosink": "video/x-raw,format=BGRx ! fakesink",
    "glimagesink": "gldownload ! fakesink",
    "'": "",
}
OPTIONAL_ELEMENTS = r"\b(?:nvh264\w*dec|cudaupload|objectdetectionoverlay)\b"


def commands():
    for page in sorted([*ROOT.glob("README.md"), *ROOT.glob("docs/*.md")]):
        text = page.read_text().replace("\\\n", "")
        for number, command in enumerate(re.findall(r"^    gst-launch-1\.0 ([^|\n]*)", text, re.M)):
            yield pytest.param(command, id=f"{page.name}-{number}")


@pytest.fixture(scope="module")
def inputs(h264, pan, tmp_path_factory):
    """A folder with the files that the commands read, by extension."""
    folder = tmp_path_factory.mktemp("inputs")
    for muxer, name in [("mp4mux", "input.mp4"), ("matroskamux", "input.mkv")]:
        pipeline = (
            f"filesrc location={pan} ! avidemux ! jpegdec ! videoconvert ! video/x-raw,format=I420"
            f" ! x264enc ! {muxer} ! filesink location={name}"
        )
        subprocess.run(["gst-launch-1.0", "-q", *pipeline.split()], cwd=folder, check=True)
    noise = np.random.default_rng(1).integers(0, 256, (20, 20), dtype=np.uint8)
    Image.fromarray(noise).resize((160, 160), Image.BICUBIC).save(folder / "input.png")
    return folder


@pytest.mark.parametrize("command", list(commands()))
def test_command(command, inputs, launch, read_lines, require_elements, tmp_path):
    require_elements(*re.findall(OPTIONAL_ELEMENTS, command))
    for name in re.findall(r"(?:filesrc |reference-)location=(\S+)", command):
        shutil.copy(inputs / f"input{Path(name).suffix}", tmp_path / name)
    for name in re.findall(r"objects-location=(\S+)", command):
        mask = Image.new("L", (320, 240))
        mask.paste(255, (100, 80, 200, 160))
        mask.save(tmp_path / name)
    if "depth.mkv" in command:
        require_elements("avenc_ffv1")
        launch(
            "videotestsrc num-buffers=8 ! video/x-raw,format=GRAY16_LE ! avenc_ffv1 ! matroskamux"
            " ! filesink location=depth.mkv"
        )
    for element, stand_in in STAND_INS.items():
        command = command.replace(element, stand_in)

    done = launch(command, env={"GST_PLUGIN_FEATURE_RANK": "nvh264dec:MAX"})
    assert "Got EOS" in done.stdout
    for name in re.findall(r"location=(\S+\.jsonl)", command):
        assert len(read_lines(name)) == 8
