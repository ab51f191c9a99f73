# SPDX-License-Identifier: LGPL-2.1-or-later
"""What every script in pipelines/ has in common. Each algorithm's tests check what they compute."""

import os
import signal
import subprocess
import time
from pathlib import Path

import pytest
from PIL import Image

PIPELINES = Path(__file__).parents[2] / "pipelines"
SCRIPTS = sorted(path.name for path in PIPELINES.glob("*.sh") if path.name != "common.sh")

# For each script that reads a video: its arguments, and a file it writes or words it prints.
JOBS = {
    "attention-heatmap.sh": (["VIDEO", "out.avi", "itti"], "out.avi"),
    "compare-encode.sh": (["VIDEO", "VIDEO", "out.jsonl"], "out.jsonl"),
    "export-colmap.sh": (["VIDEO", "out"], "out/images/000000.png"),
    "find-logo.sh": (["logo.png", "VIDEO", "out.avi"], "out.avi"),
    "follow-objects.sh": (["mask.png", "VIDEO", "out.avi"], "out.avi"),
    "foveated-encode.sh": (["VIDEO", "out.mkv"], "out.mkv"),
    "golden-gate.sh": (["VIDEO", "VIDEO"], "is within"),
    "live-overlay.sh": (["VIDEO", "out.mp4"], "out.mp4"),
    "reframe-vertical.sh": (["VIDEO", "out.avi"], "out.avi"),
    "spread-over-gpus.sh": (["out", "VIDEO"], "out/1.jsonl"),
    "stabilize.sh": (["VIDEO", "out.mp4"], "out.mp4"),
    "track-features.sh": (["VIDEO", "out.webm"], "out.webm"),
}


@pytest.fixture
def run_job(script, tmp_path):
    Image.effect_mandelbrot((64, 64), (-2, -1.5, 1, 1.5), 50).save(tmp_path / "logo.png")
    mask = Image.new("L", (320, 240))
    mask.paste(255, (100, 80, 200, 160))

    def run(name, video, output="out.avi", **options):
        mask.resize((64, 64) if video == "logo.png" else mask.size).save(tmp_path / "mask.png")
        arguments = [{"VIDEO": video, "out.avi": output}.get(word, word) for word in JOBS[name][0]]
        return script(name, *arguments, **options)

    return run


def test_no_script_is_left_out():
    assert sorted([*JOBS, "receive-stream.sh", "send-stream.sh"]) == SCRIPTS


@pytest.mark.parametrize("name", SCRIPTS)
def test_help(script, name):
    shown, refused = script(name, "--help"), script(name, check=False)
    assert shown.stdout.startswith(f"Usage: {name} ")
    assert (refused.returncode, refused.stdout) == (2, shown.stdout)


@pytest.mark.parametrize("name", JOBS)
def test_bad_input_is_named_and_loses_nothing(run_job, tmp_path, name):
    (tmp_path / "notes.txt").write_text("no video")
    earlier = tmp_path / JOBS[name][1].replace("/", "-")
    earlier.write_text("an earlier result")
    for video, cause in [
        ("missing.mp4", "there is no file missing.mp4"),
        ("/dev/video99", "there is no camera /dev/video99"),
        ("notes.txt", "notes.txt has no video that GStreamer can decode"),
    ]:
        done = run_job(name, video, check=False)
        assert (done.returncode, done.stdout.splitlines()[-1]) == (2, f"{name}: {cause}")
    assert earlier.read_text() == "an earlier result"
    assert not list(tmp_path.rglob("*partial*"))


@pytest.mark.parametrize("video", ["pan", "rtsp"])
@pytest.mark.parametrize("name", JOBS)
def test_a_file_and_an_address(run_job, require_elements, request, tmp_path, name, video):
    require_elements("x264enc", "vp8enc")
    output = run_job(name, request.getfixturevalue(video)).stdout
    assert JOBS[name][1] in output or (tmp_path / JOBS[name][1]).stat().st_size > 1000
    assert "progress (00:00:0" in output


def test_only_the_fallback_and_the_progress_are_shown(script, pan, tmp_path):
    # The usual registry would still list the hidden GPU's elements.
    no_gpu = {"CUDA_VISIBLE_DEVICES": "", "GST_REGISTRY": str(tmp_path / "registry.bin")}
    done = script("live-overlay.sh", pan, "out.avi", env=no_gpu)
    shown = [line for line in done.stdout.splitlines() if not line.startswith("progress (")]
    assert sum("Running on the CPU" in line for line in shown) == 1
    assert not any("pipeline to" in line or "Additional" in line for line in shown)


def test_a_stream_that_the_server_does_not_have(script, rtsp, tmp_path):
    (tmp_path / "out.avi").write_text("an earlier result")
    done = script("live-overlay.sh", f"{rtsp}-missing", "out.avi", check=False)
    assert done.returncode == 2 and "-missing: not found" in done.stdout.lower()
    assert (tmp_path / "out.avi").read_text() == "an earlier result"


def test_odd_sides_and_an_awkward_name(script, launch, h264, tmp_path):
    name = 'a "b" ! c\\d, é.png'
    Image.effect_noise((65, 49), 50).save(tmp_path / name)
    script("live-overlay.sh", name, f"{name}.mp4")
    (tmp_path / f"{name}.mp4").rename(tmp_path / "out.mp4")
    caps = launch("filesrc location=out.mp4 ! decodebin ! fakesink", flags=["-v"]).stdout
    assert "width=(int)64, height=(int)48" in caps


@pytest.mark.parametrize(
    ("name", "width"), [("live-overlay.sh", 240), ("reframe-vertical.sh", 180)]
)
def test_a_rotated_file_is_turned_upright(script, launch, portrait, name, width):
    script(name, portrait, "out.avi")
    caps = launch("filesrc location=out.avi ! decodebin ! fakesink", flags=["-v"]).stdout
    assert f"width=(int){width}, height=(int)320" in caps


@pytest.mark.parametrize("name", JOBS)
def test_a_still_with_no_frame_rate(run_job, require_elements, tmp_path, name):
    require_elements("x264enc", "vp8enc")
    printed, result = (
        run_job(name, "logo.png", "out.mkv").stdout,
        JOBS[name][1].replace("avi", "mkv"),
    )
    assert result in printed or (tmp_path / result).stat().st_size > 0


def test_bad_outputs(script, pan):
    for output, cause in [([], "no display"), (["a.txt"], "must end in"), ([pan], "also an input")]:
        assert cause in script("live-overlay.sh", pan, *output, check=False).stdout


def test_avi_is_refused_without_a_frame_rate(run_job, tmp_path):
    (tmp_path / "out.avi").write_text("an earlier result")
    done = run_job("attention-heatmap.sh", "logo.png", check=False)
    assert done.returncode == 2 and "AVI needs a fixed frame rate" in done.stdout
    assert (tmp_path / "out.avi").read_text() == "an earlier result"


@pytest.mark.parametrize(
    ("number", "send"),
    [(signal.SIGINT, os.killpg), (signal.SIGTERM, os.killpg), (signal.SIGTERM, os.kill)],
)
def test_a_signal_leaves_a_complete_file(launch, launcher, footage, h264, tmp_path, number, send):
    """An MP4 file cannot be read unless it was closed properly."""
    command = [PIPELINES / "track-features.sh", footage, tmp_path / "out.mp4"]
    env = {**os.environ, "CUDAVISION_LAUNCH": str(launcher)}
    with subprocess.Popen(command, start_new_session=True, env=env) as process:
        while process.poll() is None and not any(p.stat().st_size for p in tmp_path.iterdir()):
            time.sleep(0.02)
        send(process.pid, number)
    assert process.returncode == 0
    assert [path.name for path in tmp_path.iterdir()] == ["out.mp4"]
    launch("filesrc location=out.mp4 ! decodebin ! fakesink")
