# SPDX-License-Identifier: LGPL-2.1-or-later
"""Whether, where and how often cudamatch finds a reference."""

import math

import numpy as np
import pytest
from PIL import Image, ImageDraw, ImageFont

cv2 = pytest.importorskip("cv2")


@pytest.fixture
def find(match, play, backend, tmp_path):
    def run(reference, frames, settings="", sift=""):
        cv2.imwrite(str(tmp_path / "reference.png"), reference)
        settings += " reference-location=reference.png"
        return [result for _, result in match(play(frames), backend, settings, sift=sift)]

    return run


def write(text, width=400, height=64, scale=1.4, thickness=4):
    paper = np.full((height, width), 235, np.uint8)
    origin = (12, height * 2 // 3)
    return cv2.putText(paper, text, origin, 0, scale, 30, thickness, cv2.LINE_AA)


def paste(frame, *placed):
    frame = frame.copy()
    for picture, x, y in placed:
        frame[y : y + picture.shape[0], x : x + picture.shape[1]] = picture
    return frame


def test_wordmark_is_not_found_in_other_words(find):
    texts = ["Western Garden", "Eastern Market", "Harden steel", "Tender stems"]
    frames = [paste(write("", 640, 120), (write(text), 211, 30)) for text in texts]
    assert [r["found"] for r in find(write(texts[0]), frames)] == [True, False, False, False]
    assert all(r["found"] for r in find(write(texts[0]), frames[:3], "min-coverage=0"))


@pytest.mark.parametrize("photographed", [False, True])
@pytest.mark.parametrize("thickness", [2, 4])
def test_wordmark_is_not_found_in_half_of_its_letters(find, thickness, photographed):
    texts = ["Western Garden", "Western Union", "Western Hotels", "Secret Garden"]
    signs = [write(text, thickness=thickness) for text in texts]
    frames = [paste(write("", 480, 100), (sign, 41, 20)) for sign in signs]
    if photographed:
        light = np.linspace(0.5, 0.8, 480)
        noise = np.random.default_rng(1).normal(20, 2, frames[0].shape)
        frames = [np.uint8(cv2.GaussianBlur(f, (0, 0), 1) * light + noise) for f in frames]
    assert [r["found"] for r in find(signs[0], frames)] == [True, False, False, False]
    assert all(r["found"] for r in find(signs[0], frames, "min-coverage=0"))


@pytest.mark.parametrize("light", [(0.4, 0.8), (0.8, 0.4)])
def test_uneven_light_is_not_taken_for_a_cover(find, light):
    try:
        font = ImageFont.truetype("DejaVuSerif.ttf", 40)
    except OSError:
        pytest.skip("needs the DejaVu fonts")
    signs = []
    for text in ["Royal Bakery", "Royal Motors", "Corner Bakery"]:
        paper = Image.new("L", (400, 64), 235)
        ImageDraw.Draw(paper).text((12, 8), text, 30, font)
        signs.append(np.asarray(paper))
    frames = [paste(write("", 480, 100), (sign, 41, 20)) for sign in signs]
    frames = [np.uint8(f * np.linspace(*light, 480) + 20) for f in frames]
    assert [r["found"] for r in find(signs[0], frames)] == [True, False, False]


def test_wordmark_on_a_can_is_found(find):
    sign = write("Western Garden")
    y, x = np.float32(np.mgrid[-1:1:64j, -1:1:400j])
    around = np.arcsin(x * math.sin(0.8)) / 0.8
    can = cv2.remap(sign, 200 + 200 * around, 32 + 32 * y - 6 * x * x, 1, borderValue=235)
    assert find(sign, [paste(write("", 480, 100), (can, 41, 20))])[0]["found"]


@pytest.mark.parametrize("kind", ["picture", "wordmark"])
def test_half_hidden_is_found(find, texture, kind):
    reference = texture(1, 360, 100) if kind == "picture" else write("Western Garden", 360, 100)
    whole, cover = paste(texture(2, 400, 160), (reference, 20, 30)), texture(3, 400, 160)
    frames = [paste(whole, (cover[:, :200], x, 0)) for x in (0, 200)]
    frames.append(paste(whole, (write("", 200, 160), 200, 0)))
    frames.append(paste(whole, (np.full((160, 200), 30), 200, 0)))
    frames.append(paste(cover, (whole[:, :200], 200, 0)))
    corners = [result["outline"][:2] for result in find(reference, frames)]
    assert np.allclose(corners, [(20, 30)] * 4 + [(220, 30)], atol=2)


def test_overlay_on_the_frame_hides_nothing(find, texture):
    frame = texture(1, 200, 160)
    assert find(frame[20:140, 30:150], [frame], sift="overlay=keypoints draw=now")[0]["found"]


def test_logo_at_a_fifth_of_its_size(find, texture):
    logo = write("SPORT", 500, 180, 4.8, 20)
    small = cv2.resize(logo, (100, 36), interpolation=cv2.INTER_AREA)
    plain = texture(1, 480, 270)
    marked, unmarked = find(logo, [paste(plain, (small, 350, 210)), plain])
    assert np.allclose(marked["outline"], [350, 210, 449, 210, 449, 245, 350, 245], atol=3)
    assert not unmarked["found"]


def test_copies(find, texture):
    logo = texture(1, 72, 60)
    places = [(8 + 80 * (k % 5), 10 + 70 * (k // 5)) for k in range(10)]
    frame = paste(texture(2, 412, 150), *[(logo, x, y) for x, y in places])
    for limit, expected in (1, 1), (4, 4), (16, 10):
        result = find(logo, [frame], f"max-instances={limit}")[0]
        assert result["instances"] == expected
    corners = np.reshape(result["outlines"], (10, 8))[:, :2].round()
    assert sorted(map(tuple, corners)) == sorted(places)
    assert np.allclose(np.reshape(result["homographies"], (10, 9))[:, [2, 5]], corners, atol=0.6)
    assert result["outline-corners"] == [4] * 10
    assert set(result["matches"][:, 2]) - {0} == set(range(1, 11))
    assert np.count_nonzero(result["matches"][:, 2]) == result["inliers"]


def test_copies_keep_their_ids(find, texture):
    """Two pass each other, and one of them is gone for a while. Then a third appears."""
    logo, ground = texture(1, 72, 60), texture(2, 400, 210)
    frames = []
    for n in range(12):
        placed = [(logo, 20 * n, 5), (logo, 300 - 20 * n, 70), (logo, 10, 140)]
        frames.append(paste(ground, *placed[: 1 if n in (3, 4) else 2 if n < 9 else 3]))
    seen = set()
    for result in find(logo, frames, "max-instances=4"):
        tops = np.round(result["outlines"][1::8])
        seen |= set(zip(tops, result["instance-ids"], strict=True))
    assert sorted(top for top, _ in seen) == [5, 70, 140]
    assert sorted(number for _, number in seen) == [0, 1, 2]


def test_each_copy_has_a_region(play, texture, backend, tmp_path, monkeypatch):
    gi = pytest.importorskip("gi")
    gi.require_versions({"Gst": "1.0", "GstVideo": "1.0"})
    from gi.repository import Gst, GstVideo

    logo = texture(1, 72, 60)
    cv2.imwrite(str(tmp_path / "logo.png"), logo)
    source = play([paste(texture(2, 240, 120), (logo, 10, 20), (logo, 140, 50))])
    monkeypatch.chdir(tmp_path)
    Gst.init(None)
    pipeline = Gst.parse_launch(
        f"{source} ! cudasift backend={backend} overlay=none"
        f" ! cudamatch backend={backend} reference-location=logo.png max-instances=3"
        " ! appsink name=sink"
    )
    pipeline.set_state(Gst.State.PLAYING)
    buffer = pipeline.get_by_name("sink").emit("try-pull-sample", 60 * Gst.SECOND).get_buffer()
    regions = [GstVideo.buffer_get_video_region_of_interest_meta_id(buffer, n) for n in range(3)]
    boxes = sorted((region.x, region.y, region.w, region.h) for region in regions if region)
    pipeline.set_state(Gst.State.NULL)
    assert boxes == [(10, 20, 72, 60), (140, 50, 72, 60)]
