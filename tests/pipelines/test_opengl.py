# SPDX-License-Identifier: LGPL-2.1-or-later
"""Frames pass between CUDA and OpenGL on the GPU. Without a display, this needs EGL's device."""

import pytest

GL = "video/x-raw(memory:GLMemory)"
SIZE = "width=640,height=360"
LOG_COPIES = {"GST_DEBUG": "cudamemorycopy:5,cudautils:5", "GST_DEBUG_NO_COLOR": "1"}


@pytest.fixture
def launch_on_gpu(gpu, launch, require_elements):
    """Fails if cudaupload or cudadownload falls back to a copy through the host."""
    require_elements("cudaupload", "gldownload")

    def run(pipeline):
        printed = launch(pipeline, flags=["-v"], env=LOG_COPIES).stdout
        assert "fallback" not in printed and "not CUDA compatible" not in printed
        assert "GstCudaSift:cudasift0.GstPad:src: caps = video/x-raw(memory:CUDAMemory)" in printed

    return run


@pytest.mark.parametrize("pixel_format", ["NV12", "RGBA"])
def test_output(launch_on_gpu, launch, pixel_format, tmp_path):
    source = f"videotestsrc num-buffers=4 pattern=ball ! video/x-raw,format={pixel_format},{SIZE}"
    launch(f"{source} ! filesink location=plain")
    launch(f"{source} ! cudasift backend=cuda ! filesink location=host")
    launch_on_gpu(
        f"{source} ! cudaupload ! cudasift ! cudadownload ! {GL} ! gldownload ! video/x-raw"
        " ! filesink location=texture"
    )
    plain, host, texture = ((tmp_path / name).read_bytes() for name in ["plain", "host", "texture"])
    assert texture == host != plain


def test_input(launch_on_gpu, launch, read_lines):
    source = f"gltestsrc num-buffers=4 pattern=mandelbrot ! {GL},{SIZE}"
    analysis = "cudasift backend=cuda overlay=none ! cudavisionwriter location={} ! fakesink"
    launch(f"{source} ! gldownload ! video/x-raw ! {analysis.format('host.jsonl')}")
    launch_on_gpu(f"{source} ! cudaupload ! {analysis.format('texture.jsonl')}")
    host, texture = (
        [line["sift"] for line in read_lines(n)] for n in ["host.jsonl", "texture.jsonl"]
    )
    assert texture == host and len(host) == 4 and host[0]["count"] > 0
