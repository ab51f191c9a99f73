# SPDX-License-Identifier: LGPL-2.1-or-later
"""A virtual display, and an RTSP server on the loopback interface."""

import shutil
import subprocess
import sys
from pathlib import Path

import pytest


@pytest.fixture
def display():
    if not shutil.which("Xvfb"):
        pytest.skip("needs Xvfb")
    command = ["Xvfb", "-displayfd", "1", "-screen", "0", "320x240x24", "-nolisten", "tcp"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
        yield ":" + server.stdout.readline().strip()
        server.terminate()


@pytest.fixture(scope="session")
def rtsp(pan, require_elements):
    """The address at which each client gets the pan as H.264."""
    require_elements("rtspsrc", "x264enc", "h264parse", "avdec_h264")
    command = [sys.executable, Path(__file__).parent / "rtsp_server.py", pan]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
        address = server.stdout.readline().strip()
        if not address:
            pytest.skip("needs PyGObject and gst-rtsp-server")
        yield address
        server.terminate()
