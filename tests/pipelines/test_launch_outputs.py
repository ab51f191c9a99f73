# SPDX-License-Identifier: LGPL-2.1-or-later
"""cudavision-launch: what an output holds."""

import os
import signal
import subprocess
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest
from media import HLG, PICTURE, difference, ffmpeg, heard, shown, streams
from PIL import ImageGrab

# A flash and a beep, both at 0.6 s.
FLASH = "-f lavfi -i color=black:s=160x96:r=25:d=1,negate=enable=floor(n/15)"
BEEP = "-f lavfi -i sine=d=0.4:r=48000,adelay=600"


def flash_time(path):
    command = f"ffprobe -v error -of csv=p=0 -show_entries format=start_time {path}"
    start = float(subprocess.check_output(command.split()))
    first = float(streams(path, "video")[0]["start_time"]) - start
    return first + np.argmax(shown(path).mean(axis=(1, 2, 3)) > 128) / 25


@pytest.mark.parametrize(
    ("source", "codec", "output", "result"),
    [
        ("in.mp4", "aac", "out.mp4", "aac"),
        ("in.mp4", "aac", "out.MOV", "aac"),
        ("in.mp4", "aac", "out.mkv", "aac"),
        ("in.mp4", "aac", "out.ts", "aac"),
        ("in.mp4", "aac", "out.webm", "opus"),
        ("in.mp4", "aac", "out.avi", "pcm_s16le"),
        ("in.ts", "aac", "out.mp4", "aac"),
        ("in.ts", "ac3", "out.mkv", "ac3"),
        ("in.mov", "pcm_s16le", "out.mp4", "aac"),
        ("in.mkv", "libvorbis", "out.webm", "vorbis"),
        ("in.mkv", "libopus", "out.mp4", "aac"),
        ("in.mkv", "libopus", "out.webm", "opus"),
        ("in.mkv", "ac3 -ac 6 -af volume=4", "out.avi", "pcm_s16le"),
        ("in.mkv", "flac", "out.mkv", "flac"),
        ("in.avi", "libmp3lame", "out.mp4", "mp3"),
    ],
)
def test_sound_is_kept_in_sync(job, source, codec, output, result):
    ffmpeg(f"{FLASH} {BEEP} -c:a {codec} {source}")
    job(f"-i {source} -o {output}")
    assert [stream["codec_name"] for stream in streams(output, "audio")] == [result]

    def lag(path):
        return np.argmax(np.abs(heard(path)) > 1000) / 8000 - flash_time(path)

    assert lag(output) == pytest.approx(lag(source), abs=0.03)
    assert len(shown(output)) == 25


@pytest.mark.parametrize("output", ["out.avi", "out.mp4"])
def test_video_that_starts_after_its_sound(job, output):
    ffmpeg(f"-itsoffset 0.2 {FLASH} {BEEP} -vsync 0 in.mp4")
    job(f"-i in.mp4 -o {output}")
    beep = np.argmax(np.abs(heard(output)) > 1000) / 8000
    assert flash_time(output) - beep == pytest.approx(0.2, abs=0.03)


@pytest.mark.parametrize(("size", "layout"), [("160:96", "yuvj420p"), ("161:97", "yuvj444p")])
def test_jpeg_is_of_the_usual_kind(job, size, layout):
    ffmpeg(f"{PICTURE} -vf scale={size} -frames:v 1 -c:v ffv1 in.mkv")
    job("-i in.mkv -o out.jpg")
    stream = streams("out.jpg", "video")[0]
    assert (f"{stream['width']}:{stream['height']}", stream["pix_fmt"]) == (size, layout)


@pytest.mark.parametrize(("channels", "output"), [(4, "out.webm"), (8, "out.mp4"), (16, "out.mp4")])
def test_sound_channels_without_positions(job, channels, output):
    ffmpeg(f"{FLASH} {BEEP} -af pan={channels}c|c0=c0 -c:a pcm_s24le in.mov")
    job(f"-i in.mov -o {output}")
    assert np.argmax(np.abs(heard(output)) > 200) / 8000 == pytest.approx(0.6, abs=0.05)


@pytest.mark.parametrize("output", ["out.mp4", "out.mov", "out.mkv"])
@pytest.mark.parametrize("times", ["N*N*N", "1000-pow(10-N\\,3)"])
def test_frames_at_uneven_times(job, times, output):
    ffmpeg(f"{PICTURE} -vf 'setpts={times}' -vsync vfr -c:v ffv1 in.mkv")
    job(f"-i in.mkv -o {output}")
    assert difference(shown(output), shown("in.mkv")) < 3


@pytest.mark.parametrize(("layout", "channels"), [("5.1", 6), ("5.1(side)", 6), ("6.1", 2)])
def test_surround_sound_is_encoded(job, layout, channels):
    ffmpeg(f"{FLASH} {BEEP} -af aformat=channel_layouts={layout} -c:a flac in.mkv")
    job("-i in.mkv -o out.mp4")
    assert streams("out.mp4", "audio")[0]["channels"] == channels


def test_every_track_is_copied(job):
    ffmpeg(f"{PICTURE} -f lavfi -i sine=d=1 -f lavfi -i anoisesrc=d=1 -map 0 -map 1 -map 2 in.mkv")
    job("-i in.mkv -o out.mkv --plain plain.mkv cudasift")
    for track in "01":
        packets = [
            ffmpeg(f"-i {name}.mkv -map a:{track} -c copy -f data -")
            for name in ("in", "out", "plain")
        ]
        assert packets[0] == packets[1] == packets[2]
    job("-i in.mkv -o mute.mkv --no-sound")
    assert streams("mute.mkv", "audio") == []


@pytest.mark.parametrize("sound", ["-itsoffset 15 -f lavfi -i sine=d=1", "-f lavfi -i sine=d=20"])
def test_frames_that_are_held_back_and_sound_that_is_late(job, sound):
    ffmpeg(f"-f lavfi -i testsrc2=s=64x48:r=25:d=20 {sound} -c:a aac in.mkv")
    job("-i in.mkv -o out.mp4 --encoder 'x264enc rc-lookahead=250'")
    assert streams("out.mp4", "video")[0]["nb_frames"] == "500"
    assert len(streams("out.mp4", "audio")) == 1


def test_a_job_that_is_cut_short_cuts_its_sound(job):
    ffmpeg("-f lavfi -i testsrc2=s=64x48:r=25:d=20 -f lavfi -i sine=d=20 in.mp4")
    job("-i in.mp4 -o out.mp4 --frames 50 'identity sleep-time=5000'")
    assert streams("out.mp4", "video")[0]["nb_frames"] == "50"
    assert len(heard("out.mp4")) / 8000 == pytest.approx(2, abs=0.2)


@pytest.mark.parametrize("output", ["out.mp4", "out.mkv", "out.webm"])
def test_depth_and_hdr_tags(job, output):
    ffmpeg(f"{PICTURE} {HLG} in.mp4")
    job(f"-i in.mp4 -o {output} cudasift")
    keys = "pix_fmt", "color_transfer", "color_primaries", "color_space", "color_range"
    before, after = (streams(name, "video")[0] for name in ("in.mp4", output))
    assert [after.get(key) for key in keys] == [before[key] for key in keys]


def test_mastering_metadata(job, require_elements):
    require_elements("x265enc")
    display = "G(13250,34500)B(7500,3000)R(34000,16000)WP(15635,16450)L(10000000,50)"
    parameters = f"log-level=error:master-display={display}:max-cll=900,300"
    pq = HLG.replace("arib-std-b67", "smpte2084")
    ffmpeg(f"{PICTURE} {pq} -c:v libx265 -x265-params {parameters} in.mp4")
    job("-i in.mp4 -o out.mp4 cudasift")
    frames = subprocess.check_output(
        ["ffprobe", "-v", "error", "-show_frames", "out.mp4"], text=True
    )
    assert "max_luminance=10000000/10000" in frames and "max_content=900" in frames


def test_lost_depth_is_said(job):
    ffmpeg(f"{PICTURE} {HLG} in.mp4")
    assert "only 8 of the video's 10 bits" in job("-i in.mp4 -o out.avi").stderr


@pytest.mark.parametrize("output", ["o.mp4", "o.webm", "o.avi", "new/%03d.png", "%d.JPG"])
def test_colours(job, output):
    ffmpeg(f"{PICTURE} -colorspace bt709 -color_primaries bt709 -color_trc bt709 -qp 0 in.mkv")
    job(f"-i in.mkv -o {output} --quality 2")
    bars = np.s_[:, 88:94, 4:20]
    assert difference(shown(output)[bars], shown("in.mkv")[bars]) < 4


def test_sixteen_bit_images(job):
    ffmpeg(f"{PICTURE} -vf gblur=4 {HLG} in.mp4")
    job("-i in.mp4 -o %d.png")
    assert streams("9.png", "video")[0]["pix_fmt"] == "rgb48be"
    assert b"cICP\x09\x12\x00\x01" in Path("9.png").read_bytes()
    assert difference(shown("%d.png"), shown("in.mp4")) < 3
    assert "only one frame" in job("-i in.mp4 -o one.png", status=2).stderr
    assert not Path("one.png").exists() and not list(Path().glob("partial*"))


@pytest.mark.parametrize("output", ["out.mp4", "out.webm"])
def test_quality_does_not_depend_on_size(job, output):
    errors = {}
    for width, height, option in (160, 96, ""), (1280, 720, ""), (160, 96, "--quality 40"):
        ffmpeg(f"-y -f lavfi -i color=gray:s={width}x{height}:d=0.2,noise=c0s=40:c0f=t in.y4m")
        job(f"-i in.y4m -o {output} {option}")
        errors[width, option] = difference(*(shown(n, width, height) for n in ("in.y4m", output)))
    assert errors[1280, ""] < 1.3 * errors[160, ""] < errors[160, "--quality 40"]


def test_a_named_encoder(job):
    ffmpeg(f"{PICTURE} -pix_fmt yuv444p in.y4m")
    job("-i in.y4m -o out.mkv --encoder avenc_ffv1")
    assert ffmpeg("-i out.mkv -f rawvideo -") == ffmpeg("-i in.y4m -f rawvideo -")
    assert "no video encoder" in job("-i in.y4m -o a.mkv --encoder fakesink", status=2).stderr
    assert "cannot hold" in job("-i in.y4m -o a.webm --encoder x264enc", status=2).stderr


def test_a_window(job, launcher, display, require_elements):
    require_elements("ximagesink")
    ffmpeg("-f lavfi -i color=red:s=320x240:r=5:d=60 -f lavfi -i anullsrc=d=60 in.mp4")
    env = {**os.environ, "DISPLAY": display, "GST_PLUGIN_FEATURE_RANK": "ximagesink:MAX"}
    with subprocess.Popen([launcher, "-i", "in.mp4"], env=env) as process:
        while (
            process.poll() is None
            and ImageGrab.grab(xdisplay=display).getpixel((160, 120))[0] < 240
        ):
            pass
        assert process.poll() is None
        process.send_signal(signal.SIGINT)
        assert process.wait(20) == 0


def test_interrupt_on_a_busy_machine(job, launcher):
    """A thread that is woken does not get the core at once, so it loses every race for a lock."""
    ffmpeg("-f lavfi -i color=red:s=320x240:r=5:d=60 in.mp4")
    one_core = ["taskset", "-c", str(min(os.sched_getaffinity(0))), "chrt", "--batch", "0"]
    command = [*one_core, launcher, "-n", "-i", "in.mp4", "identity sleep-time=200000"]
    with subprocess.Popen(command, stderr=subprocess.PIPE) as process:
        process.stderr.readline()
        process.send_signal(signal.SIGINT)
        assert process.wait(20) == 0


def test_sound_that_arrives_while_it_is_linked(job):
    """Many jobs at once, slowed by the pads' log, meet that moment in about one run of thirty."""
    ffmpeg(f"{PICTURE} -f lavfi -i sine=d=0.4 -c:v png -c:a aac in.mov")
    env = {"GST_DEBUG": "GST_PADS:5,GST_SCHEDULING:6", "GST_DEBUG_FILE": "log"}
    with ThreadPoolExecutor(16) as pool:
        list(pool.map(lambda i: job(f"-i in.mov -o {i}.avi", env=env), range(64)))
    assert all(streams(f"{i}.avi", "audio") for i in (0, 63))
