# SPDX-License-Identifier: LGPL-2.1-or-later
"""A virtual display, a loopback RTSP server, and the plugin in Python."""

import os
import shlex
import shutil
import struct
import subprocess
import sys
from pathlib import Path

import pytest


@pytest.fixture
def display():
    if not shutil.which("Xvfb"):
        pytest.skip("needs Xvfb")
    # A server that resets after each screenshot turns other clients away meanwhile.
    command = "Xvfb -noreset -displayfd 1 -screen 0 320x240x24 -nolisten tcp"
    with subprocess.Popen(command.split(), stdout=subprocess.PIPE, text=True) as server:
        yield ":" + server.stdout.readline().strip()
        server.terminate()


@pytest.fixture(scope="session")
def rtsp(pan, require_elements, h264):
    """The address at which each client gets the pan as H.264."""
    require_elements("rtspsrc")
    command = [sys.executable, Path(__file__).parent / "rtsp_server.py", pan]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
        address = server.stdout.readline().strip()
        if not address:
            pytest.skip("needs PyGObject and gst-rtsp-server")
        yield address
        server.terminate()


@pytest.fixture(scope="session")
def rtsp_with_sound(rtsp, require_elements):
    """The same, with sound as the first stream."""
    require_elements("audiotestsrc")
    return f"{rtsp}-with-sound"


@pytest.fixture
def portrait(launch, pan, h264, tmp_path):
    """The pan as a phone stores an upright video: 320x240, to be shown a quarter turn on."""
    launch(
        f"filesrc location={pan} ! decodebin ! x264enc ! mp4mux ! filesink location=portrait.mp4"
    )
    path = tmp_path / "portrait.mp4"
    data = bytearray(path.read_bytes())
    matrix = data.rindex(b"tkhd") + 44
    struct.pack_into(">5i", data, matrix, 0, 1 << 16, 0, -1 << 16, 0)
    path.write_bytes(data)
    return path


@pytest.fixture
def properties_of(gst):
    """properties_of("cudasift") is its GParamSpecs by name, less those of GStreamer's classes."""

    def find(element):
        specs = gst.ElementFactory.make(element).list_properties()
        return {spec.name: spec for spec in specs if spec.owner_type.name.startswith("GstCuda")}

    return find


@pytest.fixture(
    params=[
        "superpixel",
        "sift",
        "match",
        "flip",
        "reframe",
        "saliency",
        "stabilize",
        "visionoverlay",
        "visionwriter",
    ]
)
def element(request):
    """Runs the test once for each element's name."""
    return "cuda" + request.param


@pytest.fixture
def job(launcher, h264, ffmpeg):
    """job("-i a.mp4 ...") runs cudavision-launch in tmp_path, which becomes the working folder.

    It must end with `status`. Returns the CompletedProcess.
    """

    def run(arguments, *more, status=0, env=None, **options):
        done = subprocess.run(
            [launcher, *shlex.split(arguments), *more],
            env={**os.environ, "LC_ALL": "C.UTF-8", "DISPLAY": "", **(env or {})},
            capture_output=True,
            errors="replace",
            timeout=30,
            **options,
        )
        assert done.returncode == status and "CRITICAL" not in done.stderr, done.stderr
        return done

    return run
