# SPDX-License-Identifier: LGPL-2.1-or-later
"""cudamatch in whole pipelines, against NumPy and against known geometry."""

import numpy as np
import pytest

LOGO = (60, 40, 180, 140)


def brute_force(queries, candidates):
    a, b = queries.astype(float), candidates.astype(float)
    squares = (a * a).sum(1)[:, None] + (b * b).sum(1) - 2 * a @ b.T
    first, second = np.sort(squares, axis=1)[:, :2].T
    return np.where(25 * first < 16 * second, squares.argmin(1), -1)


def corner_error(found, truth, width, height):
    corners = np.array([[0, width - 1, width - 1, 0], [0, 0, height - 1, height - 1], [1] * 4])
    a, b = np.reshape(found, (3, 3)) @ corners, np.reshape(truth, (3, 3)) @ corners
    return np.linalg.norm(a[:2] / a[2] - b[:2] / b[2], axis=0).mean()


def test_arrays_equal_brute_force(match, clip, backend):
    frames = match(clip.source, backend, "window=3")
    for n, (sift, result) in enumerate(frames):
        expected = np.full((3, sift["count"]), -1)
        for back in range(min(n, 3)):
            expected[back] = brute_force(
                sift["descriptors"], frames[n - 1 - back][0]["descriptors"]
            )
        assert np.array_equal(result["correspondence"], expected)
        assert len(set(result["tracks"])) == sift["count"]

    (old_sift, old_result), (sift, result) = frames[-2:]
    backward = brute_force(old_sift["descriptors"], sift["descriptors"])
    mutual = [[i, j] for i, j in enumerate(expected[0]) if j >= 0 and backward[j] == i]
    here, there, inlier = result["matches"].T
    assert len(mutual) > 50
    assert result["matches"][:, :2].tolist() == mutual
    assert (result["count"], result["inliers"]) == (len(mutual), inlier.sum())
    assert np.array_equal(result["points"][:, :2], sift["keypoints"][here, :2])
    assert np.array_equal(result["points"][:, 2:], old_sift["keypoints"][there, :2])
    assert np.array_equal(result["tracks"][here], old_result["tracks"][there])


@pytest.mark.parametrize(
    ("settings", "branch"),
    [
        ("reference-location=logo.png", ""),
        ("model=affine", "filesrc location=logo.png ! pngdec ! m.reference"),
        (
            "model=similarity",
            "filesrc location=logo.png ! pngdec ! cudasift overlay=none ! m.reference",
        ),
    ],
    ids=["file", "stream", "stream-with-features"],
)
def test_finds_the_reference(match, clip, backend, tmp_path, settings, branch):
    clip.scene.crop(LOGO).save(tmp_path / "logo.png")
    frames = match(clip.source, backend, settings, branch)
    assert len(frames) == clip.frames
    for n, (_, result) in enumerate(frames):
        x, y = LOGO[0] - n * clip.step[0], LOGO[1] - n * clip.step[1]
        assert corner_error(result["homography"], [1, 0, x, 0, 1, y, 0, 0, 1], 120, 100) < 0.5
        assert np.allclose(
            result["outline"], [x, y, x + 119, y, x + 119, y + 99, x, y + 99], atol=1
        )


def test_reference_is_described_like_the_frames(match, clip, backend):
    settings = "reference-location=frame0.png"
    sift, result = match(clip.source, backend, settings, sift="upright=true max-features=60")[0]
    assert result["matches"].tolist() == [[i, i, 1] for i in range(sift["count"])]
    assert sift["count"] == 60


@pytest.mark.parametrize("model", ["homography", "similarity", "fundamental"])
def test_unrelated_scene_is_not_found(match, clip, backend, tmp_path, model):
    clip.make_scene(2).save(tmp_path / "other.png")
    settings = f"reference-location=other.png model={model} cross-check=false ratio=0.95"
    for _, result in match(clip.source, backend, settings):
        assert result["count"] > 20
        assert not result["found"]
        assert not {"homography", "fundamental", "outline"} & set(result)


def test_fundamental_matrix(match, clip, backend):
    _, result = match(clip.source, backend, "model=fundamental")[-1]
    points = result["points"][result["matches"][:, 2] == 1]
    ones = np.ones((len(points), 1))
    lines = np.hstack([points[:, 2:], ones]) @ np.reshape(result["fundamental"], (3, 3)).T
    distances = (lines * np.hstack([points[:, :2], ones])).sum(1) / np.hypot(*lines[:, :2].T)
    assert "homography" not in result
    assert len(points) > 50
    assert np.median(abs(distances)) < 0.2


@pytest.mark.parametrize("size", ["width=1,height=1", "width=64,height=48"])
def test_blank_frames(match, backend, size):
    source = f"videotestsrc pattern=black num-buffers=3 ! video/x-raw,{size}"
    _, result = match(source, backend, "window=4 overlay=matches+outline+tracks")[-1]
    shapes = [result[name].shape for name in ("matches", "points", "correspondence", "tracks")]
    assert (result["count"], result["found"]) == (0, False)
    assert shapes == [(0, 3), (0, 4), (4, 0), (0,)]


def test_features_from_another_back_end(match, clip, gpu):
    _, result = match(clip.source, "cuda", sift="backend=cpu")[-1]
    assert corner_error(result["homography"], [1, 0, -7, 0, 1, -3, 0, 0, 1], 240, 176) < 0.2


def test_says_to_add_cudasift(launch):
    done = launch("videotestsrc num-buffers=1 ! cudamatch ! fakesink", check=False)
    assert done.returncode != 0
    assert "add a cudasift" in done.stdout


def test_warns_of_unlike_descriptors(launch, clip):
    done = launch(
        f"{clip.source} ! cudasift descriptor-kind=sift ! cudamatch name=m ! fakesink"
        f" {clip.source} ! cudasift descriptor-kind=rootsift ! m.reference"
    )
    assert done.stdout.count("of another kind") == 1


def test_oxford_corner_error(match, data_set, backend, require_elements, tmp_path):
    require_elements("multifilesrc", "pngdec")
    errors = []
    for name in ("graf", "boat", "bikes", "leuven"):
        (tmp_path / name).symlink_to(data_set("oxford") / name)
        source = f"multifilesrc location={name}/img%d.png start-index=1 caps=image/png ! pngdec"
        frames = match(source, backend, "against=first")
        for k, (_, result) in enumerate(frames[1:], 2):
            truth = np.loadtxt(tmp_path / name / f"H1to{k}p.txt")
            errors.append(
                corner_error(result["homography"], truth, result["width"], result["height"])
            )
            print(f"{name} 1-{k}: {result['inliers']} of {result['count']}, {errors[-1]:.2f} px")
    print(f"median {np.median(errors):.2f} px")
    assert len(errors) == 12
    assert np.median(errors) <= 0.75
    assert max(errors) < 4
