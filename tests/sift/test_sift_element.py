# SPDX-License-Identifier: LGPL-2.1-or-later
"""cudasift's properties, its depth pad and its signal, as a user meets them."""

import numpy as np
import pytest

WIDTH, HEIGHT = 320, 240
SOURCE = f"filesrc location=frames ! rawvideoparse format=gray8 width={WIDTH} height={HEIGHT}"
WRITER = "cudavisionwriter location=a.jsonl arrays-location=arrays ! fakesink"
FRAMES = 4


@pytest.fixture(autouse=True)
def frames(tmp_path):
    """Squares of random grey, different in each frame."""
    squares = np.random.default_rng(1).integers(0, 256, (FRAMES, HEIGHT // 4, WIDTH // 4), np.uint8)
    pixels = squares.repeat(4, axis=1).repeat(4, axis=2)
    pixels.tofile(tmp_path / "frames")
    return pixels


@pytest.fixture
def results(read_lines, tmp_path):
    """results() is each frame's saved result, with its arrays loaded."""

    def read():
        saved = [line["sift"] for line in read_lines("a.jsonl")]
        for result in saved:
            for name in "keypoints", "descriptors":
                result[name] = np.load(tmp_path / result[name])
        assert len(saved) == FRAMES
        return saved

    return read


@pytest.fixture
def sift(launch, results, backend):
    def run(properties=""):
        launch(f"{SOURCE} ! cudasift backend={backend} {properties} ! {WRITER}")
        return results()

    return run


@pytest.mark.parametrize(
    ("properties", "kind", "limited"),
    [
        ("max-features=50", "rootsift", True),
        ("profile=opencv", "sift", False),
        ("max-features=50 descriptor-kind=rootsift profile=opencv", "rootsift", True),
    ],
)
def test_properties_override_the_profile(sift, properties, kind, limited):
    for result in sift(properties):
        assert result["descriptor-kind"] == kind
        assert result["truncated"] == limited
        assert result["count"] == 50 if limited else result["count"] > 500
        assert result["keypoints"].shape == (result["count"], 6)
        assert result["descriptors"].shape == (result["count"], 128)


def test_thresholds_and_upright(sift):
    count = sift()[0]["count"]
    assert 0 < sift("edge-threshold=2")[0]["count"] < 0.8 * count

    keypoints = sift("contrast-threshold=0.2 upright=true")[0]["keypoints"]
    assert keypoints[:, 4].min() == pytest.approx(0.2 / 3, rel=0.05)
    assert not keypoints[:, 3].any()


@pytest.mark.parametrize("size", ["width=1,height=1", "width=64,height=48"])
def test_blank_frames_give_no_points(launch, results, backend, size):
    launch(
        f"videotestsrc num-buffers={FRAMES} pattern=blue ! video/x-raw,format=NV12,{size}"
        f" ! cudasift backend={backend} ! {WRITER}"
    )
    assert [result["descriptors"].shape for result in results()] == [(0, 128)] * FRAMES


@pytest.mark.parametrize("overlay", ["keypoints", "none"])
def test_overlay(launch, tmp_path, frames, backend, overlay):
    launch(f"{SOURCE} ! cudasift backend={backend} overlay={overlay} ! filesink location=drawn")
    assert ((tmp_path / "drawn").read_bytes() == frames.tobytes()) == (overlay == "none")


def test_mask_of_another_size(sift, tmp_path):
    image = pytest.importorskip("PIL.Image")
    mask = np.zeros((60, 80), np.uint8)
    mask[:30] = 255
    image.fromarray(mask).save(tmp_path / "mask.png")

    for result in sift("mask-location=mask.png max-features=200"):
        assert result["count"] == 200
        assert 110 < result["keypoints"][:, 1].max() < HEIGHT / 2


def test_missing_mask_is_named(launch, backend):
    done = launch(
        f"{SOURCE} ! cudasift backend={backend} mask-location=no.png ! fakesink", check=False
    )
    assert done.returncode != 0
    assert "no.png" in done.stdout


@pytest.fixture
def with_depth(launch, tmp_path, backend):
    """Runs with depth frames of which frame n is 1000 (n + 1) on the left, and 0 on the right."""

    def run(properties, count=FRAMES, order="le", **options):
        depth = np.zeros((count, 30, 40), "<u2" if order == "le" else ">u2")
        depth[:, :, :20] = 1000 * np.arange(1, count + 1)[:, None, None]
        depth.tofile(tmp_path / "depth")
        return launch(
            f"{SOURCE} ! cudasift name=sift backend={backend} {properties} ! {WRITER}"
            f" filesrc location=depth ! rawvideoparse format=gray16-{order} width=40 height=30"
            " ! sift.depth",
            **options,
        )

    return run


@pytest.mark.parametrize("order", ["le", "be"])
def test_depth_pad(with_depth, results, order):
    with_depth("depth-scale=0.0005 min-depth=0.6 max-depth=1.5 max-features=100", order=order)
    saved = results()
    assert [result["count"] for result in saved] == [0, 100, 100, 0]
    for result, metres in zip(saved[1:3], (1, 1.5), strict=True):
        assert (result["keypoints"][:, 5] == metres).all()
        assert result["keypoints"][:, 0].max() < WIDTH / 2


def test_frames_without_depth_get_no_points_and_one_warning(with_depth, results):
    done = with_depth("max-features=100", count=2)
    assert [result["count"] for result in results()] == [100, 100, 0, 0]
    assert done.stdout.count("no depth picture") == 1


def test_empty_depth_range_is_an_error(with_depth):
    done = with_depth("min-depth=2 max-depth=1", check=False)
    assert done.returncode != 0
    assert "min-depth" in done.stdout


@pytest.fixture
def provide(gst, tmp_path, monkeypatch, backend):
    """Runs in this process, with a handler that returns each item. Gives the error, if any."""
    from gi.repository import GLib

    def run(properties, items):
        def on_frame(element, pts):
            item = items.pop(0)
            return None if item is None else GLib.Bytes(bytes(item))

        monkeypatch.chdir(tmp_path)
        pipeline = gst.parse_launch(
            f"{SOURCE} ! cudasift name=sift backend={backend} {properties} ! {WRITER}"
        )
        pipeline.get_by_name("sift").connect("provide-keypoints", on_frame)
        pipeline.set_state(gst.State.PLAYING)
        message = pipeline.get_bus().timed_pop_filtered(
            60 * gst.SECOND, gst.MessageType.EOS | gst.MessageType.ERROR
        )
        pipeline.set_state(gst.State.NULL)
        return message.parse_error()[0].message if message.type == gst.MessageType.ERROR else None

    return run


def test_provided_keypoints(sift, provide, results):
    found = sift()
    backwards = found[0]["keypoints"][::-1]
    assert provide("orient-provided=false", [backwards.tobytes(), None, b"", None]) is None

    given, detected, empty, _ = results()
    assert np.array_equal(given["keypoints"], backwards)
    assert np.array_equal(given["descriptors"], found[0]["descriptors"][::-1])
    assert np.array_equal(detected["descriptors"], found[1]["descriptors"])
    assert empty["count"] == 0


def test_provided_keypoints_are_oriented(sift, provide, results):
    found = sift()[0]["keypoints"]
    upright = sift("upright=true")[0]["keypoints"]
    assert provide("", [upright.tobytes()] * FRAMES) is None

    oriented = results()[0]["keypoints"]
    assert len(oriented) == len(upright)
    assert set(map(tuple, oriented)) <= set(map(tuple, found))


@pytest.mark.parametrize(("data", "reason"), [(bytes(20), "six"), (bytes(24), "size above 0")])
def test_bad_provided_keypoints(provide, data, reason):
    assert reason in provide("", [data] * FRAMES)
