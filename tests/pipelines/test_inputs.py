# SPDX-License-Identifier: LGPL-2.1-or-later
"""Alpha in image files, mixed sizes, and what becomes of results downstream."""

import subprocess

import numpy as np
import pytest
from PIL import Image

BLOTCHES = np.random.default_rng(1).integers(0, 256, (18, 24), dtype=np.uint8)
SCENE = Image.fromarray(BLOTCHES).resize((240, 180), Image.BICUBIC)
SOURCE = "filesrc location=scene.png ! pngdec"
SAVE = "cudavisionwriter location=a.jsonl ! fakesink"
FRAMES = "videotestsrc pattern=snow num-buffers={} ! video/x-raw,width=96,height=64,framerate=60/1"


@pytest.mark.parametrize(("ink", "ground"), [(0, 255), (255, 0), (128, 255), (128, 0)])
def test_transparent_logo(launch, read_lines, tmp_path, ink, ground):
    logo = Image.new("LA", SCENE.size, ink)
    logo.putalpha(SCENE.point(lambda value: 255 * (value > 140)))
    logo.save(tmp_path / "logo.png")
    scene = Image.new("L", (320, 240), ground)
    scene.paste(ink, (40, 30), logo.getchannel("A"))
    scene.save(tmp_path / "scene.png")
    launch(f"{SOURCE} ! cudasift ! cudamatch reference-location=logo.png ! {SAVE}")
    assert read_lines("a.jsonl")[0]["match"]["outline"][:2] == pytest.approx([40, 30], abs=2)


def test_plain_reference(launch, tmp_path):
    Image.new("L", (64, 64), 90).save(tmp_path / "logo.png")
    done = launch(f"{FRAMES.format(1)} ! cudasift ! cudamatch reference-location=logo.png ! {SAVE}")
    assert "too few features" in done.stdout


@pytest.mark.parametrize("kind", ["white", "black", "labels"])
def test_mask(launch, read_lines, tmp_path, kind):
    right = np.zeros((180, 240), np.uint8)
    right[:, 120:] = 255
    mask = np.dstack([np.full_like(right, 255 * (kind == "white")), right])
    Image.fromarray(np.uint16(right // 255) if kind == "labels" else mask).save(tmp_path / "a.png")
    Image.fromarray(right).save(tmp_path / "plain.png")
    SCENE.save(tmp_path / "scene.png")
    counts = []
    for name in ["plain.png", "a.png"]:
        launch(f"{SOURCE} ! cudasift mask-location={name} ! {SAVE}")
        counts.append(read_lines("a.jsonl")[0]["sift"]["count"])
    assert counts[0] == counts[1] > 20


def test_mixed_sizes(launch, read_lines, tmp_path):
    SCENE.save(tmp_path / "0.png")
    SCENE.crop((0, 0, 200, 160)).save(tmp_path / "1.png")
    photos = "multifilesrc location=%d.png caps=image/png,framerate=1/1 ! pngparse ! pngdec"
    launch(f"{photos} ! cudasift ! cudamatch window=2 ! {SAVE}")
    assert read_lines("a.jsonl")[1]["match"]["inliers"] > 20


@pytest.mark.parametrize(
    ("between", "placement"),
    [
        ("videoscale ! video/x-raw,width=96,height=100,pixel-aspect-ratio=1/1", (1, 0, 1, 18)),
        ("videoscale add-borders=false ! video/x-raw,width=96,height=128,pixel-aspect-ratio=1/1",
         (1, 0, 2, 0.5)),
        ("videocrop left=10 top=4", (1, -10, 1, -4)),
        ("videoflip video-direction=horiz", (-1, 95, 1, 0)),
    ],
)  # fmt: skip
def test_placement(launch, read_lines, between, placement):
    launch(f"{FRAMES.format(1)} ! cudasift ! {between} ! {SAVE}")
    matrix = read_lines("a.jsonl")[0]["sift"]["placement"]
    assert [matrix[i] for i in (0, 2, 4, 5)] == pytest.approx(placement)


def test_hidden_change(launch, require_elements):
    require_elements("rotate")
    pipeline = f"{FRAMES.format(1)} ! cudasift draw=later ! rotate angle=1 ! cudavisionoverlay"
    assert "Overlays are not drawn" in launch(f"{pipeline} ! fakesink").stdout


def test_arrays_stop_at_an_encoder(gst):
    pipeline = gst.parse_launch(f"{FRAMES.format(1)} ! cudasift ! jpegenc ! appsink name=sink")
    pipeline.set_state(gst.State.PLAYING)
    sample = pipeline.get_by_name("sink").emit("pull-sample")
    buffer = sample.get_buffer()
    pipeline.set_state(gst.State.NULL)
    results = buffer.get_custom_meta("GstCudaVisionMeta").get_structure()
    sift = results.get_value("sift")
    assert sift.has_field("count") and not sift.has_field("keypoints")


def test_slow_sink(launch, read_lines):
    slow = "identity sleep-time=40000 ! fakesink sync=true qos=true"
    launch(f"{FRAMES.format(15)} ! cudasift ! cudavisionwriter location=a.jsonl ! {slow}")
    assert len(read_lines("a.jsonl")) == 15


def test_dropped_frames(launch, read_lines):
    live = FRAMES.format(20).replace("snow", "snow is-live=true")
    launch(f"{live} ! identity drop-probability=0.4 ! {SAVE}")
    lines = read_lines("a.jsonl")
    span = round((lines[-1]["stream-time"] - lines[0]["stream-time"]) * 60 / 1e9)
    assert sum(line["dropped"] + 1 for line in lines[1:]) == span


def test_appended_stdout(tmp_path):
    (tmp_path / "all").write_text("earlier\n")
    pipeline = f"{FRAMES.format(2)} ! cudavisionwriter location=/dev/stdout ! fakesink"
    with open(tmp_path / "all", "a") as file:
        subprocess.run(["gst-launch-1.0", "-q", *pipeline.split()], stdout=file, check=True)
    assert len((tmp_path / "all").read_text().splitlines()) == 3


@pytest.mark.parametrize(
    ("kind", "pattern", "foreign"),
    [
        ("arrays", "*-keypoints.npy", "000009-my-own.npy"),
        ("colmap", "*/*.png", "images/000009.png"),
    ],
)
def test_used_folder(launch, tmp_path, kind, pattern, foreign):
    save = f"cudasift ! cudavisionwriter {kind}-location=out ! fakesink"
    launch(f"{FRAMES.format(4)} ! {save}")
    (tmp_path / "out/notes.txt").touch()
    launch(f"{FRAMES.format(2)} ! {save}")
    assert len(list((tmp_path / "out").glob(pattern))) == 2

    (tmp_path / "out" / foreign).touch()
    before = sorted((tmp_path / "out").rglob("*"))
    assert foreign in launch(f"{FRAMES.format(1)} ! {save}", check=False).stdout
    assert sorted((tmp_path / "out").rglob("*")) == before
    assert tmp_path / "out/notes.txt" in before
