# SPDX-License-Identifier: LGPL-2.1-or-later
"""cudaflip as gst-launch runs it: scores, the gate, messages, overlays and HDR."""

import csv
import re
import subprocess

import numpy as np
import pytest
from PIL import Image

SAVE = "cudavisionwriter location=a.jsonl arrays-location=out ! fakesink"


def video(frames, pattern="ball", pixels="RGB", size="width=64,height=48"):
    return (
        f"videotestsrc num-buffers={frames} pattern={pattern} ! video/x-raw,format={pixels},{size}"
    )


def messages(done, name):
    """The fields of each message called name that gst-launch -m printed."""
    lines = re.findall(rf"\(element\): {name}, (.*);", done.stdout)
    return [dict(re.findall(r"([\w-]+)=\(\w+\)([^,]*)", line)) for line in lines]


@pytest.mark.parametrize("reference", ["file", "pad"])
def test_nvidias_values(launch, read_lines, data_set, tmp_path, backend, reference):
    folder = data_set("flip")
    rows = csv.DictReader((folder / "expected.tsv").read_text().splitlines(), delimiter="\t")
    row = next(r for r in rows if r["test"] == "333x217-jpeg20.png" and "67.02" in r["ppd"])
    golden = folder / row["reference"]
    setting, branch = {
        "file": (f"reference-location={golden}", ""),
        "pad": ("", f"filesrc location={golden} ! pngdec ! f.reference"),
    }[reference]
    launch(
        f"filesrc location={folder / row['test']} ! pngdec"
        f" ! cudaflip name=f backend={backend} {setting} ! {SAVE} {branch}"
    )

    result = read_lines("a.jsonl")[0]["flip"]
    assert result["mean"] == pytest.approx(float(row["mean_f64"]), abs=5e-5)
    for name in ["q1", "median", "q3"]:
        expected = float(row[f"weighted_{name}_f64"])
        assert result[f"weighted-{name}"] == pytest.approx(expected, abs=5e-4)
    errors = np.load(tmp_path / result["map"])
    stored = np.fromfile(folder / "333x217-jpeg20.flip.f32", "<f4").reshape(217, 333)
    assert np.abs(errors - stored).max() < 1e-3
    assert (result["min"], result["max"]) == pytest.approx((errors.min(), errors.max()))
    assert np.load(tmp_path / result["histogram"]).sum() == errors.size


def test_viewing_conditions(launch, read_lines):
    def mean(properties):
        launch(f"{video(2)} ! cudaflip backend=cpu {properties} ! {SAVE}")
        return read_lines("a.jsonl")[1]["flip"]["mean"]

    by_display = mean("viewing-distance=0.5 display-width=0.6 display-resolution=1920")
    assert by_display == pytest.approx(mean(f"ppd={0.5 / 0.6 * 1920 * np.pi / 180}"), abs=1e-7)
    assert by_display != pytest.approx(mean(""), abs=1e-4)
    done = launch(f"{video(1)} ! cudaflip viewing-distance=9 ! fakesink", check=False)
    assert done.returncode != 0 and "FLIP needs 2 to 300" in done.stdout


def test_messages(launch, read_lines, backend):
    done = launch(
        f"{video(6)} ! cudaflip name=f backend={backend} threshold=0.001 post-messages=true"
        f" ! {SAVE} {video(1)} ! imagefreeze num-buffers=4 ! video/x-raw,framerate=30/1"
        " ! f.reference",
        flags=["-m"],
    )
    lines = read_lines("a.jsonl")
    assert ["flip" in line for line in lines] == [True] * 4 + [False] * 2
    means = [line["flip"]["mean"] for line in lines[:4]]

    assert [float(m["mean"]) for m in messages(done, "cudaflip")] == pytest.approx(means)
    alerts = messages(done, "cudaflip-threshold")
    assert [alert["frame"] for alert in alerts] == ["1", "2", "3"]
    assert alerts[0]["pts"] == alerts[0]["reference-pts"] == "33333333"
    (summary,) = messages(done, "cudaflip-summary")
    assert (summary["frames"], summary["unpaired"], summary["above-threshold"]) == ("4", "2", "3")
    assert float(summary["mean"]) == pytest.approx(np.mean(means))
    assert float(summary["worst-mean"]) == pytest.approx(max(means))
    assert int(summary["worst-frame"]) == np.argmax(means)
    assert int(summary["worst-pts"]) == lines[np.argmax(means)]["pts"]


def test_worst_second_and_moments(launch, read_lines):
    done = launch(f"{video(100)} ! cudaflip against=first ! {SAVE}", flags=["-m"])
    means = np.array([line["flip"]["mean"] for line in read_lines("a.jsonl")[1:]])
    seconds = np.convolve(means, np.ones(30) / 30, "valid")
    (summary,) = messages(done, "cudaflip-summary")
    assert float(summary["worst-second-mean"]) == pytest.approx(seconds.max())
    assert int(summary["worst-second-frame"]) == 1 + seconds.argmax()

    listed = re.search(r"moment-frames=[^<]*<([^>]*)>", done.stdout)[1]
    moments = [int(frame) for frame in re.findall(r"\b\d+", listed)]
    assert len(moments) > 1 and moments[0] == 1 + means.argmax()
    assert np.diff(sorted(moments)).min() >= 30


@pytest.mark.parametrize(
    ("main", "reference", "error"),
    [
        (video(3), video(3), None),
        (video(3), video(9), "ends after 3 of the 9 frames"),
        (video(3), video(-1), "cut short"),
        (
            video(3, "smpte75"),
            video(1, "smpte75") + " ! imagefreeze ! video/x-raw,framerate=30/1",
            None,
        ),
        (video(3), video(3, size="width=32,height=24"), "64x48 but its reference is 32x24"),
        (video(3, "smpte75"), None, None),
        (video(3), None, "Frame 1 has a mean FLIP error"),
        (video(3), video(2), "Frame 2 is unpaired"),
        (video(3), video(0), "Frame 0 is unpaired"),
        (video(0), video(3), "before any frame was compared"),
        (video(1), None, "before any frame was compared"),
        (video(3), video(3, size="width=32,height=20"), "64x48 but its reference is 32x20"),
    ],
)
def test_gate(launch, main, reference, error):
    branch = f"{reference} ! f.reference" if reference else ""
    done = launch(
        f"{main} ! cudaflip name=f threshold=0 fail-on-threshold=true ! fakesink {branch}",
        check=error is None,
    )
    assert error is None or (done.returncode != 0 and error in done.stdout), done.stdout


@pytest.mark.parametrize(
    ("colorimetry", "red", "blue", "black", "luma", "chroma"),
    [("bt601", 0.299, 0.114, 16, 219, 224), ("1:3:5:1", 0.2126, 0.0722, 0, 255, 255)],
)
def test_inputs_coded_differently(
    launch, read_lines, tmp_path, backend, colorimetry, red, blue, black, luma, chroma
):
    """Y'CbCr against its conversion to RGB, in which only rounding differs."""
    coded = np.random.default_rng(1).integers(90, 160, (3, 16, 16), dtype=np.uint8)
    y, cb, cr = (coded[0] - black) / luma, (coded[1] - 128.0) / chroma, (coded[2] - 128.0) / chroma
    r, b = y + 2 * (1 - red) * cr, y + 2 * (1 - blue) * cb
    rgb = np.dstack([r, (y - red * r - blue * b) / (1 - red - blue), b])
    Image.fromarray(np.uint8(np.round(255 * rgb))).save(tmp_path / "a.png")
    coded.tofile(tmp_path / "a.yuv")
    launch(
        f"filesrc location=a.png ! pngdec ! cudaflip name=f backend={backend} ! {SAVE}"
        " filesrc location=a.yuv ! video/x-raw,format=Y444,width=16,height=16,framerate=0/1,"
        f"colorimetry={colorimetry} ! f.reference"
    )
    assert read_lines("a.jsonl")[0]["flip"]["mean"] < 0.015


@pytest.mark.parametrize("on_gpu", [(True, False), (False, True), (True, True)])
def test_kinds_of_memory(gpu, launch, read_lines, require_elements, backend, on_gpu):
    require_elements("cudaupload")
    first, second = ["! cudaupload ! video/x-raw(memory:CUDAMemory)" * flag for flag in on_gpu]
    launch(
        f"{video(8, pixels='NV12')} {first} ! cudaflip name=f backend={backend} ! {SAVE}"
        f" {video(8, pixels='I420')} {second} ! f.reference"
    )
    assert [line["flip"]["max"] for line in read_lines("a.jsonl")] == [0] * 8


def test_live_with_a_stalled_reference(launch, read_lines):
    launch(
        f"videotestsrc is-live=true num-buffers=6 ! video/x-raw,width=64,height=48"
        f" ! cudaflip name=f ! {SAVE} appsrc format=time ! f.reference",
        timeout=25,
    )
    assert ["flip" in line for line in read_lines("a.jsonl")] == [False] * 6


def test_own_encode_through_a_tee(launch, read_lines, h264):
    """The encoder holds back more frames than the reference's queue takes."""
    launch(
        f"{video(70, pixels='I420')} ! tee name=t ! queue ! x264enc ! decodebin"
        " ! cudaflip name=f ! cudavisionwriter location=a.jsonl ! fakesink"
        " t. ! queue ! f.reference",
        timeout=25,
    )
    assert [round(line["flip"]["reference-pts"] * 30e-9) for line in read_lines("a.jsonl")] == list(
        range(70)
    )


@pytest.mark.parametrize("overlay", ["heatmap", "map"])
def test_overlay(launch, read_lines, tmp_path, backend, overlay):
    Image.new("RGB", (64, 48)).save(tmp_path / "black.png")
    launch(
        f"{video(1, 'smpte')} ! cudaflip backend={backend} overlay={overlay}"
        f" reference-location=black.png ! {SAVE.replace('fakesink', 'filesink location=a.rgb')}"
    )
    levels = np.floor(255 * np.load(tmp_path / read_lines("a.jsonl")[0]["flip"]["map"]) + 0.5)
    colours = np.arange(256).repeat(3).reshape(256, 3)
    if overlay == "heatmap":
        magma = pytest.importorskip("matplotlib").colormaps["magma"]
        colours = np.round(255 * np.array(magma.colors))
    drawn = np.fromfile(tmp_path / "a.rgb", np.uint8).reshape(48, 64, 3)
    assert np.abs(drawn - colours[levels.astype(int)]).max() <= 1


@pytest.mark.parametrize("transfer", ["bt2100-pq", "bt2100-hlg"])
def test_hdr(launch, read_lines, backend, transfer):
    """The ball is a mostly black picture."""

    def score(properties):
        frames = video(2, pixels=f"P010_10LE,colorimetry={transfer}", size="width=160,height=90")
        launch(f"{frames} ! cudaflip backend={backend} {properties} ! {SAVE}", timeout=25)
        return read_lines("a.jsonl")[1]["flip"]

    automatic = score("")
    assert 0 < automatic["mean"] < 1
    assert automatic["exposures"] == np.ceil(
        automatic["stop-exposure"] - automatic["start-exposure"]
    )
    fixed = [
        score(f"start-exposure=-3 stop-exposure=1 exposures=3 tone-mapper={mapper}")
        for mapper in ["aces", "hable", "reinhard"]
    ]
    assert {(r["start-exposure"], r["stop-exposure"], r["exposures"]) for r in fixed} == {
        (-3, 1, 3)
    }
    assert len({result["mean"] for result in fixed}) == 3


def test_description():
    text = subprocess.check_output(["gst-inspect-1.0", "cudaflip"], text=True)
    assert re.search("Description .*perceptual difference.*videoflip", text)
