# SPDX-License-Identifier: LGPL-2.1-or-later
"""cudamatch's tracks and the camera's motion, on clips whose truth is known."""

import numpy as np
import pytest

cv2 = pytest.importorskip("cv2")

WIDTH, HEIGHT = 320, 180


def follow(frames):
    """The places of the first frame's tracks in each frame, or NaN."""
    ids = frames[0][1]["track-ids"]
    places = np.full((len(frames), len(ids), 2), np.nan)
    for row, (_, result) in zip(places, frames, strict=True):
        kept = np.isin(result["track-ids"], ids)
        row[result["track-ids"][kept]] = result["track-points"][kept, :2]
    return places


def test_no_drift_under_turn_zoom_and_exposure(match, play, texture, backend):
    scene, rng = texture(1, WIDTH, HEIGHT), np.random.default_rng(1)
    views = [cv2.getRotationMatrix2D((160, 90), n, 1.015**n) for n in range(30)]
    frames = [
        cv2.warpAffine(scene, view, (WIDTH, HEIGHT)) * (1 - n / 80) + rng.normal(0, 2, scene.shape)
        for n, view in enumerate(views)
    ]
    places = follow(match(play(np.clip(frames, 0, 255)), backend, sift="max-features=300"))
    truth = cv2.transform(places[:1], views[-1])[0]
    inside = ((truth > 4) & (truth < (WIDTH - 4, HEIGHT - 4))).all(axis=1)
    errors = np.hypot(*(places[-1] - truth)[inside].T)
    assert inside.sum() > 80
    assert np.mean(errors < 0.5) > 0.95


def test_found_again_after_moving_under_cover(match, play, texture, backend):
    """The camera is still, so only the descriptors can say where the object has gone."""
    ground, thing, frames = texture(1, WIDTH, HEIGHT), texture(2, 80, 80), []
    for n in range(12):
        frames.append(ground.copy())
        if not 3 <= n < 10:
            frames[-1][50:130, 40 + 4 * n : 120 + 4 * n] = thing
    places = follow(match(play(frames), backend))
    on_it = (abs(places[0] - (80, 90)) < 28).all(axis=1)
    assert on_it.sum() > 30
    assert np.isnan(places[6, on_it, 0]).mean() > 0.95
    assert np.mean(np.hypot(*(places[-1] - places[0] - (44, 0))[on_it].T) < 1) > 0.8


@pytest.mark.parametrize(
    "between", ["videoscale ! video/x-raw,width=240,height=136", "videocrop left=100 top=30"]
)
def test_frames_changed_after_cudasift(match, play, texture, backend, require_elements, between):
    require_elements(between.split()[0])
    scene = texture(1, WIDTH + 40, HEIGHT)
    source = play([scene[:, 6 * n : 6 * n + WIDTH] for n in range(5)])
    places = follow(match(source, backend, sift=f"max-features=200 ! {between}"))
    moves = (places[-1] - places[0])[places[0, :, 0] > 48]
    assert np.mean(np.hypot(*(moves + (24, 0)).T) < 0.5) > 0.8


def test_tracking_off(match, clip, backend):
    _, result = match(clip.source, backend, "tracking=false overlay=tracks")[-1]
    assert result["found"]
    assert not {"tracks", "track-ids", "track-points"} & set(result)


@pytest.mark.parametrize("against", ["previous", "first"])
@pytest.mark.parametrize("speed", [0, 2, 9])
def test_fixed_text_does_not_outvote_the_scene(match, play, texture, backend, against, speed):
    scene = texture(1, 520, 270, grains=(24, 40))
    shifts = [speed * n for n in (0, 1, 2, 3, 4, 4)]
    frames = [scene[:, x : x + 480].copy() for x in shifts]
    for frame in frames:
        for text, y in (
            ("GATE 7  23:59:41  REC 0418 kb/s", 24),
            ("ISO 800  F2.8  1/50  AWB 56K", 258),
        ):
            cv2.putText(frame, text, (8, y), 0, 0.8, 255, 2, cv2.LINE_AA)
    results = match(play(frames), backend, f"against={against}")
    for n in 4, 5:
        x, _, w = np.reshape(results[n][1]["homography"], (3, 3)) @ (240, 135, 1)
        expected = shifts[n - 1 if against == "previous" else 0] - shifts[n]
        assert x / w - 240 == pytest.approx(expected, abs=0.3)


def test_fixed_text_does_not_drag_a_slow_pan(match, play, texture, backend):
    """The scene behind the letters moves their keypoints a little."""
    scene = texture(1, WIDTH + 10, HEIGHT) // 2
    frames = [scene[:, 2 * n : 2 * n + WIDTH].copy() for n in range(5)]
    for frame in frames:
        for text, y in ("GATE 7  23:59:41", 30), ("ISO 800  F2.8  1/50", HEIGHT - 12):
            cv2.putText(frame, text, (8, y), 0, 0.9, 255, 2, cv2.LINE_AA)
    corners = np.array([(0, 0), (WIDTH, 0), (WIDTH, HEIGHT), (0, HEIGHT)], float)
    moves = [
        cv2.perspectiveTransform(corners[None], np.reshape(result["homography"], (3, 3))) - corners
        for _, result in match(play(frames), backend, "tracking=false")[1:]
    ]
    assert np.linalg.norm(np.subtract(moves, (-2, 0)), axis=-1).mean() < 0.08
