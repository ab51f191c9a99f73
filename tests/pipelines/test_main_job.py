# SPDX-License-Identifier: LGPL-2.1-or-later
"""The README's pipelines, from camera to window and from file to file."""

import os
import re
import subprocess
from pathlib import Path

import numpy as np
import pytest
from PIL import ImageGrab

README = Path(__file__).parents[2] / "README.md"
NO_GPU = {"CUDA_VISIBLE_DEVICES": ""}
BOTH = "cudasuperpixel ! cudasift"
CAMERA = "videotestsrc is-live=true pattern=circular num-buffers=90"
CAMERA_CAPS = "video/x-raw,format=YUY2,width=320,height=240,framerate=30/1"


@pytest.mark.parametrize("compression", ["", "! jpegenc"], ids=["raw", "mjpeg"])
def test_camera_to_window(display, require_elements, compression):
    """The source is grey, so colour on the screen is an overlay."""
    require_elements("ximagesink")
    command = re.search("gst-launch-1.0 (.*)", README.read_text())[1]
    pipeline = command.replace("v4l2src", f"{CAMERA} ! {CAMERA_CAPS} {compression}")
    env = {**os.environ, "DISPLAY": display, "GST_PLUGIN_FEATURE_RANK": "ximagesink:MAX"}
    coloured = 0
    with subprocess.Popen(["gst-launch-1.0", "-q", *pipeline.split()], env=env) as process:
        while process.poll() is None and coloured < 300:
            screen = np.asarray(ImageGrab.grab(xdisplay=display))
            coloured = np.count_nonzero(np.ptp(screen, axis=2) > 60)
    assert process.returncode == 0
    assert coloured >= 300


def test_nvdec_to_file(gpu, launch, read_lines, require_elements, footage, tmp_path):
    require_elements("nvh264dec")
    source = f"filesrc location={footage} ! parsebin ! h264parse ! nvh264dec"
    done = launch(
        f"{source} ! {BOTH} ! cudavisionwriter location=a.jsonl ! fakesink",
        flags=["-v"],
        env={"GST_DEBUG": "cudamemory:7,cudaallocator:7", "GST_DEBUG_NO_COLOR": "1"},
    )
    assert (
        "GstCudaVisionWriter:cudavisionwriter0.GstPad:src: caps = video/x-raw(memory:CUDAMemory)"
        in done.stdout
    )
    lines = read_lines("a.jsonl")
    assert len(lines) > 100
    assert all(line["sift"]["count"] > 50 and line["superpixel"]["count"] > 50 for line in lines)


def test_one_warning_on_fallback(launch):
    done = launch(f"videotestsrc num-buffers=3 ! {BOTH} ! fakesink", flags=["-v"], env=NO_GPU)
    warnings = [line for line in done.stdout.splitlines() if line.startswith("WARNING")]
    assert len(warnings) == 1
    assert "Running on the CPU" in warnings[0]
    assert any(reason in warnings[0] for reason in ["driver", "No GPU", "without CUDA"])


@pytest.mark.parametrize(
    ("properties", "env", "causes"),
    [
        ("backend=cuda", NO_GPU, ["driver", "No GPU", "without CUDA"]),
        ("cuda-device-id=99", {}, ["CUDA device 99", "driver", "without CUDA"]),
        ("backend=cpu result-name=a/b", {}, ['"a/b" cannot be a result-name']),
    ],
)
def test_one_error(launch, properties, env, causes):
    pipeline = f"videotestsrc num-buffers=1 ! cudasift {properties} ! fakesink"
    done = launch(pipeline, check=False, env=env)
    errors = [line for line in done.stdout.splitlines() if line.startswith("ERROR: from element")]
    assert done.returncode != 0
    assert len(errors) == 1
    assert any(cause in errors[0] for cause in causes)


def test_an_error_on_the_first_frame_ends_gst_launch():
    """On one core the error is apt to come before gst-launch listens."""
    core = str(min(os.sched_getaffinity(0)))
    pipeline = "videotestsrc ! video/x-raw,width=8,height=8 ! cudamatch backend=cpu ! fakesink"
    for _ in range(10):
        command = ["taskset", "-c", core, "gst-launch-1.0", *pipeline.split()]
        assert subprocess.run(command, capture_output=True, timeout=30).returncode == 1


def test_delay_does_not_grow(launch, read_lines):
    """A CPU cannot analyse 240 large frames a second, so most are dropped."""
    source = "videotestsrc is-live=true pattern=checkers-8 num-buffers=480"
    caps = "video/x-raw,format=GRAY8,width=1280,height=720,framerate=240/1"
    sink = "fakesink sync=true qos=true max-lateness=20000000"
    slow = "cudasift backend=cpu profile=opencv"
    launch(f"{source} ! {caps} ! {slow} ! cudavisionwriter location=a.jsonl ! {sink}")
    assert 1 <= len(read_lines("a.jsonl")) < 240
