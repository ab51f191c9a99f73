# SPDX-License-Identifier: LGPL-2.1-or-later
"""The scripts that spread streams over GPUs and over hosts."""

import socket
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest


def assert_follows_the_pan(lines):
    assert len(lines) == 8
    assert all(line["superpixel"]["count"] > 0 and line["sift"]["count"] > 0 for line in lines)
    for line in lines[1:]:
        assert line["match"]["homography"][2] == pytest.approx(-4, abs=0.5)


def test_videos_are_dealt_out_to_gpus(script, launcher, pan, read_lines, tmp_path):
    """Neither GPU exists, so the CPU does the work. A wrapper notes what each process is given."""
    wrapper = tmp_path / "wrapper"
    note = 'echo "$*" | grep -o "[0-9].jsonl" >>"gpu-$CUDA_VISIBLE_DEVICES"'
    wrapper.write_text(f'#!/bin/sh\n{note}\nexec "{launcher}" "$@"\n')
    wrapper.chmod(0o755)
    env = {"CUDAVISION_LAUNCH": str(wrapper), "CUDA_VISIBLE_DEVICES": "98,99"}
    script("spread-over-gpus.sh", "my results", pan, pan, pan, env=env)
    assert (tmp_path / "gpu-98").read_text().split() == ["1.jsonl", "3.jsonl"]
    assert (tmp_path / "gpu-99").read_text().split() == ["2.jsonl"]
    first, second, third = (read_lines(f"my results/{number}.jsonl") for number in (1, 2, 3))
    assert_follows_the_pan(first)
    assert first == second == third
    assert "not empty" in script("spread-over-gpus.sh", "my results", pan, check=False).stdout


def test_the_gpus_are_found(gpu, script, pan, read_lines):
    done = script("spread-over-gpus.sh", "out", pan, pan)
    assert " on GPU " in done.stdout and "warning" not in done.stdout
    assert_follows_the_pan(read_lines("out/2.jsonl"))


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


def is_listening(port):
    """Connecting would use up the receiver's one client."""
    return f"0100007F:{port:04X} 00000000:0000 0A" in Path("/proc/net/tcp").read_text()


@pytest.mark.parametrize("video", ["pan", "rtsp", "rtsp_with_sound"])
def test_to_another_host(script, read_lines, require_elements, request, video):
    require_elements("tcpserversrc", "matroskamux")
    source, port = request.getfixturevalue(video), free_port()
    with ThreadPoolExecutor() as pool:
        receiver = pool.submit(
            script, "receive-stream.sh", "127.0.0.1", port, "a.jsonl", timeout=60
        )
        while not receiver.done() and not is_listening(port):
            time.sleep(0.05)
        # As with NVDEC, the sender then prefers H.264 as a byte stream.
        ranks = {"GST_PLUGIN_FEATURE_RANK": "openh264dec:MAX"}
        script("send-stream.sh", source, "127.0.0.1", port, env=ranks)
        receiver.result()
    assert_follows_the_pan(read_lines("a.jsonl"))


@pytest.mark.parametrize("port", ["0", "65536", "http"])
def test_a_bad_port(script, port):
    done = script("receive-stream.sh", "127.0.0.1", port, "a.jsonl", check=False)
    assert done.returncode == 2 and "the port must be" in done.stdout
