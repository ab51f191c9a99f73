# SPDX-License-Identifier: LGPL-2.1-or-later
"""cudasuperpixel against human segmentations, and over time. With -s, pytest shows the figures."""

import numpy as np
import pytest
from PIL import Image
from scipy import ndimage

MAX_LOSS_TO_STILLS = 0.005


@pytest.fixture
def segment(launch, read_lines, tmp_path, backend):
    """segment(frames, "count=600") is the labels of the RGB frames, or of one in `every`."""

    def run(frames, properties, every=1):
        height, width, _ = frames[0].shape
        with (tmp_path / "frames").open("wb") as file:
            file.writelines(frame.tobytes() for frame in frames)
        launch(
            f"filesrc location=frames blocksize={frames[0].size} ! rawvideoparse format=rgb"
            f" width={width} height={height} plane-strides=<{3 * width}>"
            f" frame-size={frames[0].size} framerate={every}/1"
            f" ! cudasuperpixel backend={backend} overlay=none {properties}"
            " ! videorate drop-only=true ! video/x-raw,framerate=1/1"
            " ! cudavisionwriter location=a.jsonl arrays-location=arrays ! fakesink"
        )
        (tmp_path / "frames").unlink()
        return [np.load(tmp_path / line["superpixel"]["labels"]) for line in read_lines("a.jsonl")]

    return run


def read_set(folder):
    """The pictures, and for each the segmentations by all its annotators."""
    paths = sorted((folder / "images").glob("*.jpg"))
    truths = [sorted((folder / "truth").glob(f"{path.stem}-*.png")) for path in paths]
    return (
        [np.asarray(Image.open(path).convert("RGB")) for path in paths],
        [[np.asarray(Image.open(path)) for path in group] for group in truths],
    )


def on_border(labels):
    cross = ndimage.generate_binary_structure(2, 1)
    return ndimage.grey_dilation(labels, footprint=cross) != ndimage.grey_erosion(
        labels, footprint=cross
    )


def accuracy(labels, truths):
    """Achievable segmentation accuracy."""
    size = 256 * (labels.max() + 1)
    overlaps = [np.bincount((256 * labels + truth).ravel(), minlength=size) for truth in truths]
    return np.mean([o.reshape(-1, 256).max(axis=1).sum() for o in overlaps]) / labels.size


def recall(labels, truths):
    near = ndimage.maximum_filter(on_border(labels), size=3)
    return np.mean([near[on_border(truth)].mean() for truth in truths])


def explained_variation(labels, picture):
    channels = picture.reshape(-1, 3).T.astype(float)
    channels -= channels.mean(axis=1, keepdims=True)
    sums = np.array([np.bincount(labels.ravel(), channel) for channel in channels])
    return (sums**2 / np.bincount(labels.ravel())).sum() / (channels**2).sum()


def compactness(labels):
    areas = np.bincount(labels.ravel())
    joined = np.r_[labels[1:][labels[1:] == labels[:-1]], labels[:, 1:][np.diff(labels) == 0]]
    perimeters = 4 * areas - 2 * np.bincount(joined, minlength=len(areas))
    return 4 * np.pi * ((areas / perimeters) ** 2).sum() / labels.size


def is_connected(labels):
    boxes = enumerate(ndimage.find_objects(labels + 1))
    return all(ndimage.label(labels[box] == label)[1] == 1 for label, box in boxes)


def test_stills(segment, data_set):
    pictures, truths = read_set(data_set("bsds"))
    scores = []
    for shape in sorted({picture.shape for picture in pictures}):
        chosen = [i for i, picture in enumerate(pictures) if picture.shape == shape]
        results = segment([pictures[i] for i in chosen], "count=600 temporal=false")
        for i, labels in zip(chosen, results, strict=True):
            assert labels.max() + 1 == pytest.approx(600, rel=0.01)
            assert is_connected(labels)
            scores.append(
                [
                    accuracy(labels, truths[i]),
                    recall(labels, truths[i]),
                    explained_variation(labels, pictures[i]),
                    compactness(labels),
                ]
            )

    means = np.mean(scores, axis=0)
    print("\nASA, recall, explained variation, compactness:", means.round(4))
    assert (means >= [0.966, 0.91, 0.925, 0.26]).all()


def test_video_is_as_good_as_stills(segment, data_set):
    pictures, truths = read_set(data_set("video-masks"))

    def score(properties):
        results = zip(segment(pictures, properties), pictures, truths, strict=True)
        return np.mean([(accuracy(r, t), explained_variation(r, p)) for r, p, t in results], axis=0)

    video, stills = score(""), score("temporal=false")
    print(f"\nASA, explained variation: video {video.round(4)}, stills {stills.round(4)}")
    assert (video >= stills - MAX_LOSS_TO_STILLS).all()


def test_no_decay_in_700_frames(segment, launch, footage, h264_decoder, tmp_path):
    launch(
        f"filesrc location={footage} ! parsebin ! h264parse ! {h264_decoder} ! videoscale"
        " ! videoconvert ! video/x-raw,format=RGB,width=320,height=240 ! filesink location=decoded"
    )
    forth = list(np.fromfile(tmp_path / "decoded", np.uint8).reshape(-1, 240, 320, 3))
    (tmp_path / "decoded").unlink()
    frames = ((forth + forth[-2:0:-1]) * 700)[:701]

    video = segment(frames, "count=300", every=100)
    stills = segment(frames[::100], "count=300 temporal=false")
    losses = [
        explained_variation(still, frame) - explained_variation(followed, frame)
        for followed, still, frame in zip(video, stills, frames[::100], strict=True)
    ]
    print("\nExplained variation lost to stills, every 100 frames:", np.round(losses, 4))
    assert max(losses) <= MAX_LOSS_TO_STILLS
    assert is_connected(video[-1])
    assert video[-1].max() + 1 == pytest.approx(300, rel=0.05)
