# SPDX-License-Identifier: LGPL-2.1-or-later
"""Fixtures for the tests that drive gst-launch, and the TAP lines that run-tests counts."""

import functools
import gzip
import json
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import media
import numpy as np
import pytest
from PIL import Image

PIPELINES = Path(__file__).parent.parent / "pipelines"

tap_lines = []


def pytest_runtest_logreport(report):
    if report.skipped:
        reason = report.longrepr[2].removeprefix("Skipped: ")
        tap_lines.append(f"ok {report.nodeid} # SKIP {reason}")
    elif report.failed:
        tap_lines.append(f"not ok {report.nodeid}")
    elif report.when == "call":
        tap_lines.append(f"ok {report.nodeid}")


def pytest_terminal_summary(terminalreporter):
    for line in tap_lines:
        terminalreporter.write_line(line)


@pytest.fixture(scope="session")
def data_set():
    """data_set("bsds") is that folder of GCV_TEST_DATA. Skips the test if it is not there."""

    def find(name):
        folder = Path(os.environ.get("GCV_TEST_DATA", "")) / name
        if "GCV_TEST_DATA" not in os.environ or not folder.exists():
            pytest.skip(f"needs {name} in GCV_TEST_DATA")
        return folder

    return find


def has_element(name):
    # Without a version, gst-inspect wants the plugin's to be at least GStreamer's own.
    return subprocess.call(["gst-inspect-1.0", "--exists", "--atleast-version=0.0", name]) == 0


def run_command(command, folder, check=True, env=None, timeout=120):
    done = subprocess.run(
        [str(word) for word in command],
        cwd=folder,
        env={**os.environ, "LC_ALL": "C.UTF-8", **(env or {})},
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        timeout=timeout,
        check=False,
    )
    assert not check or done.returncode == 0, done.stdout
    assert "CRITICAL" not in done.stdout, done.stdout
    return done


@pytest.fixture
def launch(tmp_path):
    """launch("videotestsrc ! ...") runs gst-launch in tmp_path. It must succeed, if `check`.

    Returns the CompletedProcess, with all it printed in stdout.
    """

    def run(pipeline, *, flags=(), **options):
        return run_command(["gst-launch-1.0", *flags, *pipeline.split()], tmp_path, **options)

    return run


@pytest.fixture(scope="session")
def launcher(programs):
    """The path of the cudavision-launch that is being tested."""
    return programs.resolve() / "tools/cudavision-launch"


@pytest.fixture
def script(launcher, tmp_path):
    """script("live-overlay.sh", argument, ...) runs that script of pipelines/, as launch does."""

    def run(name, *arguments, **options):
        env = {"DISPLAY": "", "WAYLAND_DISPLAY": "", "CUDAVISION_LAUNCH": str(launcher)}
        options["env"] = {**env, **options.get("env", {})}
        return run_command([PIPELINES / name, *arguments], tmp_path, **options)

    return run


@pytest.fixture
def read_lines(tmp_path):
    """read_lines("a.jsonl") is the parsed lines of a file that a pipeline wrote in tmp_path."""

    def read(name):
        return [json.loads(line) for line in (tmp_path / name).read_text().splitlines()]

    return read


@pytest.fixture(scope="session")
def require_elements():
    """require_elements("x264enc", ...) skips the test unless GStreamer has them."""

    def require(*names):
        for name in names:
            if not has_element(name):
                pytest.skip(f"needs the {name} element")

    return require


@pytest.fixture(scope="session")
def h264_decoder(require_elements):
    name = "nvh264dec" if has_element("nvh264dec") else "avdec_h264"
    require_elements("h264parse", name)
    return name


@pytest.fixture(scope="session")
def h264(require_elements, h264_decoder):
    """Skips the test unless H.264 can be encoded and decoded."""
    require_elements("x264enc", "mp4mux")


@pytest.fixture
def ffmpeg(tmp_path, monkeypatch):
    """media.ffmpeg, with tmp_path as the working folder. Skips the test without FFmpeg."""
    if not shutil.which("ffmpeg"):
        pytest.skip("needs FFmpeg")
    monkeypatch.chdir(tmp_path)
    return media.ffmpeg


@functools.cache
def why_no_gpu():
    """Only the element's own word counts: a crash, or any other error, fails the test."""
    pipeline = "videotestsrc num-buffers=0 ! cudasift backend=cuda ! fakesink"
    done = run_command(["gst-launch-1.0", "-q", *pipeline.split()], None, check=False)
    if done.returncode == 0:
        return None
    reason = re.search(
        "(No NVIDIA driver|No GPU can be|This plugin was built without).*", done.stdout
    )
    assert done.returncode > 0 and reason, done.stdout
    return reason[0]


@pytest.fixture
def gpu():
    """Skips the test unless the CUDA back end can run."""
    if why_no_gpu():
        pytest.skip(f"needs a GPU: {why_no_gpu()}")


@pytest.fixture(params=["cpu", "cuda"])
def backend(request):
    """Runs the test once for each value of the `backend` property."""
    if request.param == "cuda":
        request.getfixturevalue("gpu")
    return request.param


@pytest.fixture(scope="session")
def programs():
    """The build folder, or the bundle."""
    return Path(os.environ["GCV_TEST_PROGRAMS"]).parent


@pytest.fixture
def system_python():
    """Skips the test unless this Python's GStreamer is the one that the plugin is tested with."""
    probe = (
        "import gi; gi.require_version('Gst', '1.0');"
        "from gi.repository import Gst; print(Gst.version_string())"
    )
    done = subprocess.run([sys.executable, "-c", probe], capture_output=True, text=True)
    version = subprocess.check_output(["gst-inspect-1.0", "--version"], text=True)
    if done.returncode != 0 or done.stdout not in version:
        pytest.skip("needs PyGObject for this GStreamer")


@pytest.fixture
def gst(system_python):
    """PyGObject's Gst module, initialised."""
    import gi

    gi.require_version("Gst", "1.0")
    from gi.repository import Gst

    Gst.init(None)
    return Gst


@pytest.fixture(scope="session")
def pan(tmp_path_factory):
    """An AVI file: 8 frames of 320x240, in which a blotchy scene moves 4 pixels left each frame."""
    folder = tmp_path_factory.mktemp("pan")
    blotches = np.random.default_rng(1).integers(0, 256, (30, 45, 3), dtype=np.uint8)
    scene = np.asarray(Image.fromarray(blotches).resize((360, 240), Image.BICUBIC))
    np.stack([scene[:, 4 * i : 4 * i + 320] for i in range(8)]).tofile(folder / "pan.rgb")
    pipeline = (
        "filesrc location=pan.rgb ! rawvideoparse format=rgb width=320 height=240 framerate=30/1"
        " ! videoconvert ! video/x-raw,format=I420 ! jpegenc quality=95 ! avimux"
        " ! filesink location=pan.avi"
    )
    run_command(["gst-launch-1.0", *pipeline.split()], folder)
    return folder / "pan.avi"


@pytest.fixture(scope="session")
def footage(tmp_path_factory):
    """Real hand-held H.264 footage in MP4: GCV_TEST_FOOTAGE, else OpenCV's sample.

    Not its box.mp4: that one's first keyframe is damaged, and GStreamer 1.28's nvh264dec gives
    nearly blank frames for it.
    """
    if "GCV_TEST_FOOTAGE" in os.environ:
        return Path(os.environ["GCV_TEST_FOOTAGE"])
    packed = Path("/usr/share/doc/opencv-doc/opencv4/html/cup.mp4.gz")
    if not packed.exists():
        pytest.skip("needs opencv-doc or GCV_TEST_FOOTAGE")
    path = tmp_path_factory.mktemp("footage") / "cup.mp4"
    path.write_bytes(gzip.decompress(packed.read_bytes()))
    return path


@pytest.fixture(scope="session")
def german(tmp_path_factory):
    """The environment for a locale with a decimal comma."""
    if not Path("/usr/share/i18n/locales/de_DE").exists():
        pytest.skip("needs the locales package")
    folder = tmp_path_factory.mktemp("locales")
    subprocess.run(["localedef", "-i", "de_DE", "-f", "UTF-8", folder / "de_DE.UTF-8"], check=True)
    return {"LOCPATH": str(folder), "LC_ALL": "de_DE.UTF-8", "LANGUAGE": ""}
