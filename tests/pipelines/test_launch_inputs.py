# SPDX-License-Identifier: LGPL-2.1-or-later
"""cudavision-launch: an input gives the picture that a player shows."""

import json
import os
import shutil
import subprocess
from pathlib import Path

import numpy as np
import pytest
from media import PICTURE, difference, ffmpeg, heard, shown, streams
from PIL import Image


def flip_mean(job, video, reference):
    done = job(f"-i {video} -r {reference} -n --json 'cudaflip pairing=order'")
    summary = json.loads(done.stdout.splitlines()[-1])
    assert (summary["frames"], summary["unpaired"]) == (10, 0)
    return summary["mean"]


@pytest.mark.parametrize(
    ("matrix", "size"),
    [((0, 1, -1, 0), (96, 160)), ((-1, 0, 0, -1), (160, 96)), ((0, -1, 1, 0), (96, 160))],
)
def test_rotation(job, matrix, size):
    ffmpeg(f"{PICTURE} -crf 5 in.mp4")
    data = bytearray(Path("in.mp4").read_bytes())
    at = data.rindex(b"tkhd") + 44
    data[at : at + 20] = (np.insert(matrix, 2, 0) << 16).astype(">i4").tobytes()
    Path("in.mp4").write_bytes(data)
    job("-i in.mp4 -o out.mp4 --quality 5")
    assert "side_data_list" not in streams("out.mp4", "video")[0]
    assert difference(shown("out.mp4", *size), shown("in.mp4", *size)) < 3


@pytest.mark.parametrize(("ratio", "width"), [("3/2", 240), ("1281/1280", 160)])
def test_pixel_aspect(job, read_lines, ratio, width):
    ffmpeg(f"{PICTURE} -vf setsar={ratio}:max=2000 in.mp4")
    job("-i in.mp4 --results a.jsonl")
    assert {(line["width"], line["height"]) for line in read_lines("a.jsonl")} == {(width, 96)}


@pytest.mark.parametrize("codec", ["libx264", "libx265 -x265-params log-level=error"])
@pytest.mark.parametrize(
    "tags", ["", "-colorspace bt709 -color_primaries bt709 -color_trc bt709"], ids=["bare", "709"]
)
def test_full_range_in_every_container(job, codec, tags):
    ffmpeg(f"{PICTURE} -vf hue=s=0 -pix_fmt yuvj420p {tags} -c:v {codec} in.mp4")
    ffmpeg("-i in.mp4 -c copy in.mkv -c copy in.ts")
    assert flip_mean(job, "in.mp4", "in.mkv") == flip_mean(job, "in.mp4", "in.ts") == 0
    job("-i in.mp4 -o %d.png")
    assert difference(shown("0.png"), shown("in.mp4")[:1]) < 1


@pytest.mark.parametrize("layout", ["yuv420p", "yuvj420p", "yuv422p10le", "yuv444p12le", "gray"])
def test_y4m(job, layout):
    """Rows of 162 pixels are padded in GStreamer, and not in the file."""
    ffmpeg(
        f"{PICTURE} -vf scale=162:96,setsar=1 -pix_fmt {layout} -strict -1 -f yuv4mpegpipe master"
    )
    job("-i master -o out.mkv --encoder avenc_ffv1")
    assert ffmpeg("-i out.mkv -f rawvideo -") == ffmpeg("-i master -f rawvideo -")
    ranges = [streams(name, "video")[0]["color_range"] for name in ("master", "out.mkv")]
    assert ranges[0] == ranges[1]


def test_y4m_from_a_pipe_and_cut_short(job, read_lines):
    ffmpeg(f"{PICTURE} in.y4m")
    with subprocess.Popen(["cat", "in.y4m"], stdout=subprocess.PIPE) as writer:
        job("-i /dev/stdin --results a.jsonl", stdin=writer.stdout)
    assert [line["pts"] for line in read_lines("a.jsonl")] == [k * 40_000_000 for k in range(10)]
    Path("cut.y4m").write_bytes(Path("in.y4m").read_bytes()[:-100])
    assert "cut short" in job("-i cut.y4m -n", status=3).stderr


def test_a_live_input_that_fails_keeps_what_came(job):
    ffmpeg(f"{PICTURE} in.y4m")
    Path("out.mp4").write_text("earlier")
    with subprocess.Popen("cat in.y4m; sleep 1; echo junk", shell=True, stdout=-1) as writer:
        done = job("-i /dev/stdin -o out.mp4", stdin=writer.stdout, status=3)
    (partial,) = Path().glob("out.partial-*.mp4")
    assert partial.name in done.stderr and len(shown(partial)) == 10
    assert Path("out.mp4").read_text() == "earlier"


@pytest.mark.parametrize("name", [b"caf\xe9", b"-x", b"a%20b #1?.txt", b"a ! b=\"c'", b"http:x"])
def test_any_name(job, name):
    ffmpeg(f"{PICTURE} in.mp4")
    name = os.fsdecode(name)
    shutil.copy("in.mp4", name)
    job("-i", name, "-o", f"{name}.MKV", "--results", f"{name}.jsonl")
    assert len(Path(f"{name}.jsonl").read_text().splitlines()) == 10
    assert streams(f"{name}.MKV", "video")[0]["width"] == 160


@pytest.mark.parametrize("second", ["-s 80x48", "-s 320x192 -streamid 0:300 -mpegts_service_id 2"])
@pytest.mark.parametrize("codec", ["libx264", "mpeg2video"])
def test_a_change_of_size(job, codec, second):
    ffmpeg(
        f"{PICTURE} -c:v {codec} -bf 0 a.ts -c:v {codec} -bf 0 {second} -output_ts_offset 0.4 b.ts"
    )
    Path("in.ts").write_bytes(Path("a.ts").read_bytes() + Path("b.ts").read_bytes())
    job("-i in.ts -o out.mkv 'cudasift overlay=none'")
    frames = shown("out.mkv")
    assert len(frames) == 20 and difference(frames[10:], frames[:10]) < 15


@pytest.mark.parametrize("kind", ["empty", "sound", "no key frame", "no index"])
def test_no_frame_is_an_error(job, kind):
    ffmpeg(f"{PICTURE} -bf 0 whole.mp4")
    if kind == "sound":
        ffmpeg("-f lavfi -i sine=d=0.2 in.mp4")
    elif kind == "no key frame":
        ffmpeg("-i whole.mp4 -c copy -bsf:v filter_units=remove_types=1|5 in.mp4")
    else:
        Path("in.mp4").write_bytes(Path("whole.mp4").read_bytes()[: 0 if kind == "empty" else 3000])
    assert "in.mp4 has no video" in job("-i in.mp4 -o out.mp4", status=2).stderr
    assert not list(Path().glob("out*"))


@pytest.mark.parametrize(
    "layout", ["bgr24", "bgra", "bgr24 -vf setsar=0", "bgr24 -flipped_raw_rgb 1"]
)
def test_uncompressed_rgb_is_upright(job, layout):
    ffmpeg(f"{PICTURE} -c:v rawvideo -pix_fmt {layout} in.avi")
    job("-i in.avi -o %d.png")
    assert difference(shown("%d.png"), shown("in.avi")) == 0


@pytest.mark.parametrize("name", ["in.h264", "in.mjpeg"])
def test_a_stream_without_timestamps(job, name):
    ffmpeg(f"{PICTURE} {name}")
    job(f"-i {name} -o out.mp4")
    assert float(streams("out.mp4", "video")[0]["duration"]) == pytest.approx(0.4, abs=0.01)


def test_repeated_timestamps(job):
    """AVI has no presentation times, so the copy's are in the order of decoding."""
    ffmpeg(f"{PICTURE} -c:v libx264 -bf 3 in.avi")
    ffmpeg("-fflags +genpts -i in.avi -c copy in.mp4")
    job("-i in.mp4 -o out.mp4")
    assert streams("out.mp4", "video")[0]["nb_frames"] == "10"


@pytest.mark.parametrize(("name", "piped"), [("cut.mp4", False), ("cut.mov", True)])
def test_a_file_that_was_trimmed_without_encoding(job, name, piped):
    ffmpeg("-f lavfi -i testsrc2=s=160x96:r=25:d=4.2 -f lavfi -i sine=d=4.2 -g 50 whole.mp4")
    ffmpeg(f"-ss 1.6 -i whole.mp4 -c copy -movflags faststart {name}")
    if piped:
        with subprocess.Popen(["cat", name], stdout=subprocess.PIPE) as writer:
            job("-i /dev/stdin -o out.mp4", stdin=writer.stdout)
    else:
        assert "/ 2 seconds" in job(f"-i {name} -o out.mp4").stderr
    assert difference(shown("out.mp4"), shown("whole.mp4")[40:]) < 3
    assert len(heard("out.mp4")) / 8000 == pytest.approx(2.6, abs=0.05)


@pytest.mark.parametrize("files", ["-i in.mkv -r in.y4m", "-i in.y4m -r in.flv"])
def test_the_delay_of_a_container_does_not_shift_pairs(job, read_lines, files):
    ffmpeg(f"{PICTURE} -f lavfi -i sine=d=0.4 -c:v libx264 -c:a aac in.mkv")
    ffmpeg("-i in.mkv -c copy in.flv")
    ffmpeg("-i in.mkv -vsync 0 in.y4m")
    job(f"{files} --results a.jsonl cudaflip")
    assert [line["flip"]["mean"] for line in read_lines("a.jsonl")] == [0] * 10


def test_frames_that_are_missing_at_the_start_do_not_shift_pairs(job, read_lines):
    ffmpeg(f"{PICTURE} in.y4m")
    ffmpeg("-i in.y4m -vf trim=start_frame=2 -vsync 0 -qp 0 in.mp4")
    job("-i in.mp4 -r in.y4m --results a.jsonl cudaflip")
    assert [line["flip"]["mean"] for line in read_lines("a.jsonl")] == [0] * 8


@pytest.mark.parametrize("name", ["in.mp4", "in.mkv"])
def test_a_file_that_is_cut_short_is_named(job, name):
    sources = "-f lavfi -i testsrc2=s=64x48:r=25:d=4 -f lavfi -i sine=d=6"
    ffmpeg(f"{sources} -movflags faststart {name}")
    assert job(f"-i {name} -n -q").stderr == ""
    os.truncate(name, os.path.getsize(name) // 2)
    assert f"{name} is cut short or damaged" in job(f"-i {name} -n -q").stderr


def test_a_recording_that_was_not_finished(job):
    ffmpeg(f"{PICTURE} in.mp4")
    os.truncate("in.mp4", os.path.getsize("in.mp4") // 2)
    assert "lacks its index" in job("-i in.mp4 -n", status=2).stderr


def test_the_sharpest_frames(job, read_lines):
    """Only frames 1, 6, 11 and so on are not blurred, along one axis."""
    blur = "avgblur=6:sizeY=1:enable='mod(n+4,5)'"
    ffmpeg(f'-f lavfi -i testsrc2=s=160x96:r=25:d=0.92 -vf "{blur}" -qp 0 in.mkv')
    job("-i in.mkv --sharpest 5 --results a.jsonl")
    assert [line["pts"] // 40_000_000 for line in read_lines("a.jsonl")] == [1, 6, 11, 16, 21]


def flat(level, size=(32, 16)):
    return Image.new("RGB", size, (level,) * 3)


@pytest.mark.parametrize("kind", ["png", "jpeg", "gif", "tiff", "bmp", "webp", "ppm"])
def test_a_still_gives_the_pixels_of_the_reference(job, kind):
    Image.effect_mandelbrot((99, 65), (-2, -1, 1, 1), 50).convert("RGB").save("still", kind)
    done = job("-i still -o out.png 'cudaflip overlay=none reference-location=still'")
    assert "Frames compared: 1." in done.stdout and "Mean error: 0.000000" in done.stdout
    assert np.array_equal(Image.open("out.png").convert("RGB"), Image.open("still").convert("RGB"))


def test_a_folder(job, read_lines):
    os.mkdir("in")
    for number in 10, 9, 100:
        flat(number, (32, 16) if number < 100 else (16, 16)).save(f"in/{number}.png")
    Path("in/notes.txt").write_text("no image")
    done = job("-i in --frame-rate 10 -o out.mkv --results a.jsonl --quality 0")
    assert "notes.txt is not an image" in done.stderr
    assert [line["pts"] for line in read_lines("a.jsonl")] == [0, 100_000_000, 200_000_000]
    frames = shown("out.mkv", 32, 16)
    assert frames[:, 8, 16, 1] == pytest.approx([9, 10, 100], abs=2) and frames[2, 8, 2, 1] < 3
    job("-i in --sharpest 1 --results a.jsonl")
    assert len(read_lines("a.jsonl")) == 3
    assert "also an input" in job("-i in -o in/%d.png", status=2).stderr


@pytest.mark.parametrize("kind", ["gif", "webp", "png"])
def test_an_animation(job, read_lines, kind):
    rest = [flat(100), flat(200)]
    flat(0).save("in", kind, save_all=True, append_images=rest, duration=[50, 200, 50])
    if kind == "png":
        assert "animated PNG" in job("-i in -n", status=2).stderr
        return
    job("-i in -o out.mkv --results a.jsonl")
    assert [line["pts"] for line in read_lines("a.jsonl")] == [0, 50_000_000, 250_000_000]
    assert shown("out.mkv", 32, 16)[:, 8, 16, 1] == pytest.approx([0, 100, 200], abs=3)
