# SPDX-License-Identifier: LGPL-2.1-or-later
"""cudasift against OpenCV and the Oxford ground truth. With -s, pytest shows the figures."""

import csv

import numpy as np
import pytest

cv2 = pytest.importorskip("cv2")

SEQUENCES = ["graf", "boat", "bikes", "leuven"]
OPENCV_BIAS = 0.25
RATIO = 0.8


@pytest.fixture
def oxford(data_set):
    return data_set("oxford")


@pytest.fixture
def extract(launch, read_lines, tmp_path, backend):
    """extract(image, "profile=opencv") is the keypoints and descriptors of a grey image."""

    def run(image, properties):
        height, width = image.shape
        image.tofile(tmp_path / "frame")
        launch(
            f"filesrc location=frame ! rawvideoparse format=gray8 width={width} height={height}"
            f" plane-strides=<{width}> frame-size={image.size}"
            f" ! cudasift backend={backend} overlay=none {properties}"
            " ! cudavisionwriter location=a.jsonl arrays-location=arrays ! fakesink"
        )
        result = read_lines("a.jsonl")[0]["sift"]
        return np.load(tmp_path / result["keypoints"]), np.load(tmp_path / result["descriptors"])

    return run


def read_grey(path):
    return cv2.imread(str(path), cv2.IMREAD_GRAYSCALE)


def match(first, second):
    """Rows of an index in first and one in second: one way, with the ratio test."""
    pairs = cv2.BFMatcher().knnMatch(np.float32(first), np.float32(second), k=2)
    return np.array([(a.queryIdx, a.trainIdx) for a, b in pairs if a.distance < RATIO * b.distance])


def nearest(keypoints, others):
    """For each keypoint, the index of the other one that is most like it in place and angle."""

    def features(points):
        turn = np.radians(points[:, 3])
        return np.float32(np.c_[points[:, :3], np.cos(turn), np.sin(turn)])

    return np.array(
        [m.trainIdx for m in cv2.BFMatcher().match(*map(features, (keypoints, others)))]
    )


@pytest.mark.parametrize("sequence", SEQUENCES)
def test_opencv_profile_reproduces_opencv(extract, oxford, sequence):
    image = read_grey(oxford / sequence / "img1.png")
    points, descriptors = extract(image, "profile=opencv")
    found, expected_descriptors = cv2.SIFT_create().detectAndCompute(image, None)
    expected = np.array([(*point.pt, point.size, point.angle, point.response) for point in found])
    expected[:, :2] -= OPENCV_BIAS

    twins = nearest(expected, points)
    error = np.abs(points[twins, :5] - expected)
    same = (
        (np.hypot(error[:, 0], error[:, 1]) < 0.1)
        & (error[:, 2] < 0.01 * expected[:, 2])
        & (np.minimum(error[:, 3], 360 - error[:, 3]) < 1)
        & (error[:, 4] < 0.01 * expected[:, 4])
    )
    alike = np.abs(descriptors[twins] - expected_descriptors).max(axis=1)[same] <= 1
    print(
        f"{sequence}: {len(points)} keypoints for OpenCV's {len(expected)}, {same.mean():.2%}"
        f" reproduced, {alike.mean():.2%} of those with every byte within 1"
    )
    assert len(points) == pytest.approx(len(expected), rel=0.005)
    assert same.mean() >= 0.99
    assert alike.mean() >= 0.99


@pytest.mark.parametrize("profile", ["fast", "opencv"])
def test_half_turn_shows_no_bias(extract, oxford, profile):
    image = read_grey(oxford / "graf" / "img1.png")
    points, descriptors = extract(image, f"profile={profile}")
    turned, turned_descriptors = extract(image[::-1, ::-1], f"profile={profile}")

    pairs = match(descriptors, turned_descriptors)
    error = points[pairs[:, 0], :2] + turned[pairs[:, 1], :2] - (np.array(image.shape[::-1]) - 1)
    error = error[np.hypot(*error.T) < 3]
    print(f"{profile}: {len(error)} of {len(points)} matched, mean error {error.mean(axis=0)} px")
    assert len(error) > 0.8 * len(points)
    assert np.abs(error.mean(axis=0)).max() < 0.05


def score_sequence(extract, folder, count):
    """Matches and correct ones, with the threshold at which image 1 gives count keypoints."""
    image = read_grey(folder / "img1.png")
    strongest, _ = extract(image, f"max-features={count} contrast-threshold=0")
    properties = f"max-features=0 contrast-threshold={3 * strongest[-1, 4]:.7f}"
    points, descriptors = extract(image, properties)
    assert len(points) == pytest.approx(count, rel=0.02)

    errors = []
    for number in 2, 3, 4:
        others, other_descriptors = extract(read_grey(folder / f"img{number}.png"), properties)
        pairs = match(descriptors, other_descriptors)
        truth = np.loadtxt(folder / f"H1to{number}p.txt")
        mapped = cv2.perspectiveTransform(points[None, pairs[:, 0], :2], truth)[0]
        errors.extend(np.hypot(*(mapped - others[pairs[:, 1], :2]).T))

    correct = np.count_nonzero(np.array(errors) <= 3)
    print(f"{folder.name}: {properties}, {correct} of {len(errors)} correct")
    return len(errors), correct


def test_fast_profile_matches_oxford(extract, oxford):
    with (oxford / "expected.tsv").open() as table:
        rows = csv.DictReader(table, delimiter="\t")
        counts = {row["sequence"]: int(row["keypoints_1"]) for row in rows}

    scores = [score_sequence(extract, oxford / name, counts[name]) for name in SEQUENCES]
    matches, correct = np.sum(scores, axis=0)
    print(f"{correct} correct matches at precision {correct / matches:.3f}")
    assert correct >= 16800
    assert correct / matches >= 0.92
