# SPDX-License-Identifier: LGPL-2.1-or-later
"""What is made of the map: smoothing, regions, the crop window and the overlays."""

import numpy as np
import pytest
from displays import RED, WHITE, blotches, contains, distance, draw, plain, with_noise
from PIL import Image


def assert_stays_put(results):
    for result in results[1:]:
        assert result.ids[0] == results[0].ids[0] and not result.scene_cut
        # One cell of the coarser map.
        assert abs(result.regions[0, :4] - results[0].regions[0, :4]).max() <= 16


@pytest.mark.parametrize("model", ["itti", "gaze"])
def test_top_region_stays_put_in_noise(analyse, model):
    assert_stays_put(analyse(with_noise(blotches(1), 30), f"model={model}"))


def test_noise_is_not_taken_for_movement(analyse):
    frames = with_noise(blotches(1), 2)
    without = analyse(frames, "flicker-weight=0 motion-weight=0")[1].map
    assert np.array_equal(analyse(frames)[1].map, without)
    assert not np.allclose(analyse(frames, "flicker-threshold=0")[1].map, without)


def test_top_region_stays_put_in_noisy_photographs(analyse, data_set):
    for path in sorted((data_set("fixations") / "images").iterdir())[:3]:
        photograph = np.asarray(Image.open(path).convert("RGB").reduce(2))
        assert_stays_put(analyse(with_noise(photograph, 30)))


@pytest.mark.parametrize("model", ["itti", "gaze"])
def test_smoothing_resets_at_a_cut(analyse, model):
    frames = [blotches(1)] * 3 + [blotches(2)] * 2
    results = analyse(frames, f"model={model}")
    alone = analyse(frames[3:], f"model={model}")
    assert [result.scene_cut for result in results] == [False, False, False, True, False]
    assert np.array_equal(results[3].map, alone[0].map)
    assert np.array_equal(results[3].regions, alone[0].regions)
    assert not set(results[3].ids) & set(results[2].ids)

    blended = analyse(frames, f"model={model} detect-cuts=false")
    assert not blended[3].scene_cut and not np.allclose(blended[3].map, alone[0].map)


def test_smoothing_has_its_time_constant(analyse):
    frames = [draw(plain(0, 320, 240), (x, 120)) for x in (80, 240, 160)]
    raw, smooth = analyse(frames, "smoothing=0"), analyse(frames, "smoothing=0.1")
    weights = np.exp(np.array([-2, -1, 0]) / 30 / 0.1)
    expected = np.average([result.map for result in raw], 0, weights)
    assert np.allclose(smooth[-1].map, expected, atol=1e-5)


def test_a_pan_is_no_cut(analyse):
    scene = blotches(3, 480, 240)
    assert not any(r.scene_cut for r in analyse([scene[:, x : x + 320] for x in range(0, 80, 16)]))


def test_regions_are_ranked_and_limited(analyse):
    places = [(480, 112), (128, 144), (320, 368)]
    display = plain()
    for place, level in zip(places, (255, 190, 130), strict=True):
        draw(display, place, (level,) * 3)
    regions = analyse([display], "normalization=none regions=5")[0].regions
    assert all(contains(region, place) for region, place in zip(regions, places, strict=True))
    assert regions[0, 4] == 1 and (np.diff(regions[:, 4]) < 0).all()
    for properties, count in [("regions=2", 2), ("regions=0", 0), ("region-threshold=0.9", 1)]:
        assert np.array_equal(
            analyse([display], f"normalization=none {properties}")[0].regions, regions[:count]
        )


def test_crop_follows_with_a_dead_zone(analyse):
    path = [96 + 4 * (i % 2) for i in range(10)] + list(range(100, 240, 10)) + [240] * 30
    frames = [draw(plain(0, 320, 180), (x, 90), RED) for x in path]
    results = analyse(frames, "smoothing=0.1 crop-smoothing=0.2")
    lefts = np.array([result.crop_x for result in results])
    assert {(r.crop_y, r.crop_width, r.crop_height) for r in results} == {(0, 102, 180)}
    assert np.ptp(lefts[:10]) == 0 and abs(lefts[0] + 51 - path[0]) <= 8
    assert np.diff(lefts).min() >= 0 and np.diff(lefts).max() <= 16
    assert abs(lefts[-1] + 51 - path[-1]) <= 0.15 * 102 + 8


def test_crop_slides_up_and_down_and_stays_inside(analyse):
    result = analyse([draw(plain(0, 180, 320), (90, 288))], "crop-aspect-ratio=1/1")[0]
    assert (result.crop_x, result.crop_y, result.crop_width, result.crop_height) == (
        0,
        140,
        180,
        180,
    )


def test_overlays(analyse):
    place = (96, 160)
    display = draw(plain(60, 320, 240), place, WHITE)
    assert np.array_equal(analyse([display])[0].picture, display)

    grey = analyse([display], "overlay=map")[0]
    y, x = np.unravel_index(grey.picture[..., 0].argmax(), display.shape[:2])
    assert np.ptp(grey.picture, axis=2).max() == 0 and grey.picture[y, x, 0] > 240
    assert np.hypot(x - place[0], y - place[1]) <= 16 and not grey.picture[:40, 200:].any()

    heat = analyse([display], "overlay=heatmap")[0].picture.astype(int)
    assert heat[y, x, 0] > 240 and heat[y, x, 2] < 230 and 10 < heat[20, 300, 0] < 60

    boxed = analyse([display], "overlay=regions regions=1")[0]
    rows, columns = np.nonzero((boxed.picture != display).any(2))
    drawn = [columns.min(), rows.min(), np.ptp(columns), np.ptp(rows)]
    assert abs(drawn - boxed.regions[0, :4]).max() <= 3


@pytest.mark.parametrize("place", [(48, 64), (272, 192)])
def test_the_drawn_peak_is_the_reported_one(analyse, place):
    """The sides are not multiples of a cell, so an even stretch would drift."""
    result = analyse([draw(plain(60, 332, 252), place, WHITE)], "overlay=map")[0]
    rows, columns = np.nonzero(result.picture[..., 0] == 255)
    assert (columns.mean(), rows.mean()) == pytest.approx((result.peak_x, result.peak_y), abs=1)


def test_foveation_keeps_the_peak_and_blurs_the_rest(analyse):
    place = (160, 128)
    display = np.rint(draw(with_noise(plain(100), 1, sigma=8)[0], place, RED))
    result = analyse([display], "overlay=foveate foveate-radius=0.1 foveate-blur=0.008")[0]
    near, far = np.s_[98:158, 130:190], np.s_[330:, 440:]
    assert distance(result, place) <= 16
    assert np.array_equal(result.picture[near], display[near])
    assert result.picture[far].std() < 1.5 and abs(result.picture[far].mean() - 100) < 1


def test_foveation_keeps_a_weaker_subject_sharp(analyse):
    display = with_noise(plain(100), 1, sigma=8)[0]
    draw(draw(display, (200, 240), RED, (40, 40)), (200, 240), size=(12, 12))
    display = np.rint(draw(display, (520, 240), (130, 130, 130), (16, 16)))
    result = analyse([display], "model=gaze overlay=foveate")[0]
    weaker, corner = np.s_[232:248, 512:528], np.s_[-40:, -40:]
    assert 0.07 < result.map[:, 44:].max() / result.map.max() < 0.25
    assert np.array_equal(result.picture[weaker], display[weaker])
    assert result.picture[corner].std() < display[corner].std() / 2
