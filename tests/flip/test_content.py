# SPDX-License-Identifier: LGPL-2.1-or-later
"""Pairing by content, scaling and colour tags, on encodes that FFmpeg makes."""

import json
import os
import re
import subprocess

import numpy as np
import pytest

WIDTH, HEIGHT = 320, 180
BT709 = "-colorspace bt709 -color_primaries bt709 -color_trc bt709"
SMALL = "video/x-raw,format=I420,width=64,height=48"
BALL = "videotestsrc pattern=ball num-buffers=30 is-live={} ! " + SMALL
FILE, LIVE = BALL.format("false"), BALL.format("true")


@pytest.fixture
def encode(ffmpeg):
    def run(frames, name, options="-qp 0"):
        raw = f"-f rawvideo -pix_fmt yuv420p -s {WIDTH}x{HEIGHT} -r 25 -i -"
        ffmpeg(f"{raw} -c:v libx264 -preset veryfast -threads 1 {options} {name}", frames.tobytes())

    return run


@pytest.fixture
def decode(ffmpeg):
    def run(video, count):
        raw = f"-s {WIDTH}x{HEIGHT} -pix_fmt yuv420p -f rawvideo -"
        data = ffmpeg(f"-i {video} -frames:v {count} {raw}")
        return np.frombuffer(data, np.uint8).reshape(-1, WIDTH * HEIGHT * 3 // 2)

    return run


def mean_of(done):
    return float(re.search(r"Mean error: (\S+)", done.stdout)[1])


def disturb(count, seed):
    """The source's frames that an encode has, after a late start and with drops and repeats."""
    random = np.random.default_rng(seed)
    kept = [int(random.integers(0, 12))]
    while kept[-1] < count - 4:
        kept.append(kept[-1] + int(random.choice([1, 0, 2, 4], p=[0.9, 0.04, 0.04, 0.02])))
    return [index for index in kept if index < count]


def test_true_partners(launcher, footage, h264, decode, encode, tmp_path):
    """With GCV_TEST_FOOTAGE and -s, this measures other footage."""
    frames = decode(footage, 60 if "GCV_TEST_QUICK" in os.environ else 200)
    encode(frames, "source.mp4")
    right = total = 0
    for quality in [18, 24, 30]:
        kept = disturb(len(frames), quality)
        encode(frames[kept], "a.mp4", f"-crf {quality}")
        elements = "cudaflip pairing=content overlay=none post-messages=true ppd=20"
        command = [launcher, "-qn", "--json", "-i", "a.mp4", "-r", "source.mp4", elements]
        lines = map(json.loads, subprocess.check_output(command, cwd=tmp_path).splitlines())
        found = {round(m["time"] / 4e7): m["reference-frame"] for m in lines if "time" in m}
        # Where the source itself repeats a picture, either copy is the true partner.
        same = sum(
            i in found and np.array_equal(frames[found[i]], frames[k]) for i, k in enumerate(kept)
        )
        print(f"CRF {quality}: {same} of {len(kept)}")
        right, total = right + same, total + len(kept)
    assert right >= 0.995 * total


@pytest.fixture
def frames(decode, pan):
    return decode(pan, 8)


@pytest.mark.parametrize(
    ("source", "encoded", "status", "texts"),
    [
        (range(8), [2, 3, 5, 5, 5, 6, 7], 0,
         ["Missing frames: 3 (at the start: 2, at the end: 0)", "frames: 2 (longest freeze: 2)"]),
        (range(2, 8), range(8), 0, ["Unpaired: 2", "before the reference begins: 2"]),
        (range(8), range(3), 1, ["a.mp4 is cut short: it lacks the last 5 frames"]),
    ],
)  # fmt: skip
def test_lost_frames(script, h264, frames, encode, source, encoded, status, texts):
    encode(frames[list(source)], "source.mp4")
    encode(frames[list(encoded)], "a.mp4")
    done = script("compare-encode.sh", "source.mp4", "a.mp4", check=False)
    assert done.returncode == status and mean_of(done) == 0
    assert all(text in done.stdout for text in texts), done.stdout


def test_same_bitstream_on_a_later_clock(script, ffmpeg, h264, frames, encode):
    encode(frames, "source.mp4", "-crf 25")
    ffmpeg("-i source.mp4 -c copy -movflags frag_keyframe+empty_moov a.mp4")
    done = script("compare-encode.sh", "source.mp4", "a.mp4")
    assert mean_of(done) == 0 and "Frames compared: 8. Unpaired: 0." in done.stdout


def test_ladder(script, h264, frames, encode, tmp_path):
    """A second encode must not be taken for the heat map's file."""
    encode(frames, "source.mp4")
    encode(frames, "half.mp4", "-qp 0 -s 160x90")
    encode(frames, "quarter.mp4", "-qp 0 -s 80x46")
    done = script("compare-encode.sh", "source.mp4", "half.mp4", "quarter.mp4")
    rows = [line.split() for line in done.stdout.split("kbit/s")[1].splitlines()[1:3]]
    assert [row[-1] for row in rows] == ["half.mp4", "quarter.mp4"]
    assert 0 < float(rows[0][1]) < float(rows[1][1]) / 2
    whole_file = (tmp_path / "half.mp4").stat().st_size * 8 / (8 / 25) / 1000
    assert float(rows[0][0]) == pytest.approx(whole_file, rel=0.03)


def test_tags_are_shared_but_not_the_range(script, ffmpeg, h264, frames, encode):
    encode(frames, "tagged.mp4", f"-qp 0 {BT709}")
    encode(frames, "bare.mp4")
    encode(frames, "full.mp4", "-qp 0 -vf scale=out_range=pc -color_range pc")
    ffmpeg("-i bare.mp4 bare.y4m")

    done = script("compare-encode.sh", "tagged.mp4", "bare.mp4")
    assert mean_of(done) == 0
    assert "Colour tags: bt709 (guessed). Of the reference: bt709." in done.stdout
    assert mean_of(script("compare-encode.sh", "bare.y4m", "tagged.mp4")) == 0
    done = script("compare-encode.sh", "tagged.mp4", "full.mp4")
    assert mean_of(done) < 0.02
    assert "matrix bt709, transfer bt709, primaries bt709, range 0-255 (guessed)" in done.stdout


@pytest.mark.parametrize(
    "pipeline",
    [
        LIVE + " ! tee name=t ! queue ! {} t. ! queue ! f.reference",
        FILE + " ! tee name=t ! {} t. ! f.reference",
        FILE + " ! tee name=t ! queue max-size-buffers=1 ! {} t. ! queue ! f.reference",
        LIVE + " ! {} " + FILE + " ! f.reference",
    ],
)
def test_live_and_from_one_tee(launch, read_lines, backend, pipeline):
    elements = (
        "identity drop-probability=0.2 ! cudaflip name=f pairing=content pairing-window=32"
        f" pairing-timeout=1000000000 qos=false backend={backend}"
        " ! cudavisionwriter location=a.jsonl ! fakesink"
    )
    launch(pipeline.format(elements), timeout=25)
    lines = read_lines("a.jsonl")
    assert len(lines) > 10
    assert all(line["flip"]["max"] == 0 for line in lines)
