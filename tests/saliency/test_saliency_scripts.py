# SPDX-License-Identifier: LGPL-2.1-or-later
"""The scripts in pipelines/ that use cudasaliency."""

import re

import numpy as np
import pytest
from displays import RED, draw, plain, with_noise

FRAMES = 6
PLACE = (250, 90)


@pytest.fixture
def video(launch, require_elements, tmp_path):
    """A red square with a white middle, near the right edge of grainy grey."""
    require_elements("jpegenc", "avimux", "avidemux")
    frames = with_noise(plain(100, 320, 180), FRAMES, sigma=6)
    for frame in frames:
        draw(draw(frame, PLACE, RED, (30, 30)), PLACE, size=(10, 10))
    frames.astype(np.uint8).tofile(tmp_path / "in.rgb")
    launch(
        "filesrc location=in.rgb ! rawvideoparse format=rgb width=320 height=180 ! videoconvert"
        " ! video/x-raw,format=I420 ! jpegenc quality=95 ! avimux ! filesink location=in.avi"
    )
    return (tmp_path / "in.avi").rename(tmp_path / "my clip.avi")


@pytest.fixture
def decode(launch, tmp_path):
    def run(name, width, height):
        caps = f"video/x-raw,format=RGBx,width={width},height={height}"
        launch(
            f"filesrc location={name} ! decodebin ! videoconvert ! {caps} ! filesink location=raw"
        )
        frames = np.fromfile(tmp_path / "raw", np.uint8).reshape(FRAMES, height, width, 4)
        return frames[..., :3].astype(int)

    return run


@pytest.mark.parametrize("model", ["gaze", "itti"])
def test_attention_heatmap(script, video, decode, model):
    script("attention-heatmap.sh", video, "out.avi", model)
    frame = decode("out.avi", 320, 180)[-1]
    assert frame[80:100, 240:260, 0].mean() > 180 and frame[:, :40].mean() < 80


@pytest.mark.parametrize(("ratio", "width"), [((), 102), (("1:1",), 180)])
def test_reframe_vertical(script, video, decode, ratio, width):
    script("reframe-vertical.sh", video, "out.avi", *ratio)
    for frame in decode("out.avi", width, 180):
        columns = np.nonzero(frame[..., 0] - frame[..., 1] > 150)[1]
        assert abs(np.ptp(columns) - 29) <= 2 and abs(columns.mean() - width / 2) <= 24


def test_reframe_ten_bits(script, launch, video, decode, require_elements):
    require_elements("vp9enc")
    launch(
        "filesrc location=in.rgb ! rawvideoparse format=rgb width=320 height=180 ! videoconvert"
        " ! video/x-raw,format=I420_10LE ! vp9enc deadline=1 ! webmmux ! filesink location=in.webm"
    )
    script("reframe-vertical.sh", "in.webm", "out.avi")
    frame = decode("out.avi", 102, 180)[-1]
    assert np.count_nonzero(frame[..., 0] - frame[..., 1] > 150) > 600


def test_foveated_encode(script, video, require_elements, tmp_path):
    require_elements("x264enc", "matroskamux", "mp4mux")
    done = script("foveated-encode.sh", video, "my out.mkv", 20, "plain.mkv")
    sizes = [(tmp_path / name).stat().st_size for name in ("my out.mkv", "plain.mkv")]
    saving = re.search(rf"{sizes[0]} bytes against {sizes[1]}: (\d+)% saved", done.stdout)
    assert int(saving[1]) == round(100 - 100 * sizes[0] / sizes[1]) > 30

    script("foveated-encode.sh", video, "coarse.mp4", 40)
    assert 0 < (tmp_path / "coarse.mp4").stat().st_size < sizes[0] / 2


@pytest.mark.parametrize(
    ("name", "arguments", "complaint"),
    [
        ("attention-heatmap.sh", ["out.avi", "other"], "must be gaze or itti"),
        ("reframe-vertical.sh", ["out.avi", "0:1"], "the ratio must be"),
        ("reframe-vertical.sh", ["my clip.avi"], "is also an input"),
        ("foveated-encode.sh", ["out.avi"], "must end in .mp4 or .mkv"),
        ("foveated-encode.sh", ["out.mkv", "51"], "the quantiser must be"),
        ("foveated-encode.sh", ["out.mkv", "23", "./out.mkv"], "is named twice"),
    ],
)
def test_bad_arguments(script, video, require_elements, tmp_path, name, arguments, complaint):
    require_elements("x264enc")
    done = script(name, video, *arguments, check=False)
    assert done.returncode == 2 and complaint in done.stdout
    assert video.stat().st_size > 0 and not list(tmp_path.glob("out.*"))
