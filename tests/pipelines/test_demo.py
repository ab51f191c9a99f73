# SPDX-License-Identifier: LGPL-2.1-or-later
"""The script behind `./bootstrap demo`."""

import os
import re
import signal
import subprocess
import wave
from pathlib import Path

import numpy as np
import pytest
from PIL import ImageGrab


@pytest.fixture
def demo(programs, require_elements, tmp_path):
    require_elements("vp8enc")
    program = Path(__file__).parents[2] / "pipelines/demo/demo.sh"

    def start(*arguments, display=""):
        env = {"DISPLAY": display, "WAYLAND_DISPLAY": "", "LC_ALL": "C.UTF-8"}
        env["GST_PLUGIN_FEATURE_RANK"] = "ximagesink:MAX,nvh264dec:MAX"
        return subprocess.Popen(
            [program, programs.resolve(), ".", *arguments],
            cwd=tmp_path,
            env={**os.environ, **env},
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
        )

    return start


@pytest.fixture
def no_camera():
    if Path("/dev/video0").exists():
        pytest.skip("needs a machine without a camera")


def finish(process, status=0):
    output = process.communicate(timeout=120)[0]
    assert process.returncode == status, output
    return output


def test_a_file_or_uri_without_a_display(demo, launch, pan, tmp_path):
    """The second run leaves the first one's video alone."""
    for video, name in [(pan, "demo.webm"), (pan.as_uri(), "demo-2.webm")]:
        output = finish(demo(video))
        assert re.search(r"Back end: (cpu|cuda)\. Frames: 8\. [\d.]+ frames a second", output)
        assert output.endswith(f" {tmp_path / name}\n")
    launch("filesrc location=demo.webm ! matroskademux ! vp8dec ! filesink location=frames.yuv")
    assert (tmp_path / "frames.yuv").stat().st_size == 8 * 320 * 240 * 3 // 2


def test_h264_with_sound(demo, footage, h264_decoder, tmp_path):
    """On a GPU, NVDEC decodes it."""
    assert re.findall(r"Frames: (\d+)\.", finish(demo(footage)))[-1] == "150"
    assert (tmp_path / "demo.webm").stat().st_size > 100_000


def test_a_rotated_file_is_turned_upright(demo, launch, portrait):
    finish(demo(portrait))
    caps = launch("filesrc location=demo.webm ! decodebin ! fakesink", flags=["-v"]).stdout
    assert "width=(int)240, height=(int)320" in caps


def test_the_scene_without_a_display(demo, no_camera, tmp_path):
    assert "Frames: 150." in finish(demo())
    assert (tmp_path / "demo.webm").stat().st_size > 100_000


def test_the_scene_in_a_window(demo, no_camera, display, require_elements, tmp_path):
    require_elements("ximagesink")
    process, pictures = demo(display=display), set()
    while process.poll() is None and len(pictures) < 3:
        screen = np.asarray(ImageGrab.grab(xdisplay=display))
        if np.mean(np.ptp(screen, axis=2) > 30) > 0.5:
            pictures.add(screen.tobytes())
    process.send_signal(signal.SIGINT)
    output = finish(process)
    assert len(pictures) == 3
    assert "a generated scene" in output and "Back end: " in output
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(
    ("name", "cause"), [("missing.mp4", "no file missing.mp4"), ("sound.wav", "no video")]
)
def test_bad_input(demo, tmp_path, name, cause):
    with wave.open(str(tmp_path / "sound.wav"), "wb") as sound:
        sound.setparams((1, 2, 8000, 0, "NONE", ""))
        sound.writeframes(bytes(8000))
    output = finish(demo(name), status=2)
    assert output.count(cause) == 1
    assert not (tmp_path / "demo.webm").exists()
