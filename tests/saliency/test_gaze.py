# SPDX-License-Identifier: LGPL-2.1-or-later
"""model=gaze: its arithmetic, its scores against human fixations, and its weights files."""

import csv
import json
import os

import numpy as np
import pytest
from displays import blotches, plain
from PIL import Image

# The stride and dilation of each convolution.
LAYERS = [(2, 1), (2, 1), (1, 1), (2, 1), (1, 1), (1, 2), (1, 4), (1, 8), (1, 2), (1, 1)]
CHANNELS = [3, 16, 32, 32, 64, 64, 64, 64, 64, 64, 64]
TYPES = {"float16": "F16", "float32": "F32", "float64": "F64"}


def random_weights(channels=CHANNELS):
    random = np.random.default_rng(0)
    tensors = {"head.weight": random.normal(0, 0.3, (4, channels[-1], 1, 1))}
    tensors["centre_bias"] = np.r_[-1, -2]
    for i in range(len(channels) - 1):
        inputs, outputs = channels[i : i + 2]
        tensors[f"conv{i}.weight"] = random.normal(
            0, (4.5 * inputs) ** -0.5, (outputs, inputs, 3, 3)
        )
        tensors[f"conv{i}.bias"] = random.normal(0, 0.1, outputs)
    return {name: values.astype(np.float16) for name, values in tensors.items()}


def serialise(tensors, network=None):
    header, data = {"__metadata__": {"format": "pt"}}, b""
    if network is not None:
        header["__metadata__"]["network"] = json.dumps(network)
    for name, values in tensors.items():
        offsets = [len(data), len(data) + values.nbytes]
        header[name] = dict(
            dtype=TYPES[values.dtype.name], shape=values.shape, data_offsets=offsets
        )
        data += values.tobytes()
    text = json.dumps(header).encode()
    return len(text).to_bytes(8, "little") + text + data


def forward(tensors, picture, layers=LAYERS, motion_layer=None, is_video=False):
    features = picture / 127.5 - 1
    for i, (stride, dilation) in enumerate(layers):
        height, width, _ = features.shape
        if i == motion_layer:
            y, x = np.meshgrid(
                *((2 * np.arange(n) + 1) / n - 1 for n in (height, width)), indexing="ij"
            )
            features[..., -4:] = np.dstack([x**2, y**2, 0 * x, 0 * y]) * is_video
        padded = np.pad(features, [(dilation, dilation)] * 2 + [(0, 0)])
        filters = tensors[f"conv{i}.weight"].astype(float)
        total = sum(
            padded[v * dilation :, u * dilation :][:height:stride, :width:stride]
            @ filters[..., v, u].T
            for v, u in np.ndindex(3, 3)
        )
        features = np.maximum(total + tensors[f"conv{i}.bias"], 0)
    height, width, _ = features.shape
    cells = (features @ tensors["head.weight"][..., 0, 0].T).reshape(height, width, 2, 2)
    logits = cells.transpose(0, 2, 1, 3).reshape(2 * height, 2 * width)
    y, x = ((2 * np.arange(side) + 1) / side - 1 for side in logits.shape)
    odds = np.exp(
        logits + tensors["centre_bias"][0] * x**2 + tensors["centre_bias"][1] * y[:, None] ** 2
    )
    return odds / odds.sum()


@pytest.mark.parametrize(
    ("dtype", "width", "height"), [("float16", 256, 192), ("float32", 128, 384)]
)
def test_other_weights_agree_with_numpy(analyse, backend, tmp_path, dtype, width, height):
    tensors = {name: values.astype(dtype) for name, values in random_weights().items()}
    (tmp_path / "other.safetensors").write_bytes(serialise(tensors))
    frame = blotches(4, 2 * width, 2 * height)
    expected = forward(tensors, frame.reshape(height, 2, width, 2, 3).mean((1, 3)))
    actual = analyse([frame], "model-location=other.safetensors")[0].map
    # cuDNN's layers are in half precision.
    assert abs(actual - expected).max() <= (1e-4 if backend == "cpu" else 2e-2) * expected.max()


OTHER_CHANNELS = [3, 32, 16, 48, 16, 32]
OTHER_LAYERS = [(1, 2), (2, 1), (2, 3), (2, 1), (1, 5)]


def other_network(changes=(), layers=OTHER_LAYERS):
    table = [
        dict(outputs=outputs, stride=stride, dilation=dilation)
        for outputs, (stride, dilation) in zip(OTHER_CHANNELS[1:], layers, strict=True)
    ]
    network = {"version": 1, "layers": table, "motion-layer": 3, **dict(changes)}
    return serialise(random_weights(OTHER_CHANNELS), network)


def test_a_file_describes_its_network(analyse, backend, tmp_path):
    (tmp_path / "other.safetensors").write_bytes(other_network())
    frame = np.rint(blotches(4, 256, 192))
    results = analyse([frame, frame], "model-location=other.safetensors smoothing=0")
    for is_video, result in enumerate(results):
        expected = forward(random_weights(OTHER_CHANNELS), frame, OTHER_LAYERS, 3, is_video)
        error = abs(result.map - expected).max()
        assert error <= (1e-4 if backend == "cpu" else 2e-2) * expected.max()


def test_a_file_widens_its_regions(analyse, tmp_path):
    corners = []
    for margin in 0, 2:
        (tmp_path / "other.safetensors").write_bytes(other_network({"region-margin": margin}))
        regions = analyse([blotches(4, 256, 192)], "model-location=other.safetensors")[0].regions
        corners.append(np.c_[regions[:, :2], regions[:, :2] + regions[:, 2:4]])
    assert np.array_equal(corners[1], np.clip(corners[0] + [-8, -8, 8, 8], 0, [256, 192] * 2))
    assert not np.array_equal(*corners)


def test_a_shot_is_video_from_its_first_frame(analyse):
    first, second = analyse([blotches(4)] * 2, "model=gaze")
    still = analyse([blotches(4)], "model=gaze smoothing=0")[0]
    assert abs(first.map - second.map).max() < 1e-3 * first.map.max()
    assert first.map[:, :8].sum() < 0.5 * still.map[:, :8].sum()


@pytest.mark.parametrize(
    ("model", "seconds"),
    [("model=gaze", 0.2), ("model=itti", 0.4), ("model-location=still.safetensors", 0.4)],
)
def test_each_model_has_its_own_smoothing(analyse, tmp_path, model, seconds):
    (tmp_path / "still.safetensors").write_bytes(serialise(random_weights()))
    frames = [blotches(3, 336, 240)[:, x : x + 320] for x in (0, 8, 16)]
    own, asked = (analyse(frames, f"{model} {p}")[-1] for p in ("", f"smoothing={seconds}"))
    assert np.array_equal(own.map, asked.map) and np.array_equal(own.regions, asked.regions)


@pytest.mark.parametrize("pan", [0, 4])
def test_sees_motion_relative_to_the_camera(analyse, pan):
    """Of two like things, one moves through the scene. With a pan, it is still on screen."""
    scene, thing = blotches(5, 400, 240), blotches(6, 320, 240)[100:140, 100:140, ::-1]

    def view(step):
        frame = scene.copy()
        frame[100:140, 80:120] = frame[100:140, 220 + 4 * step : 260 + 4 * step] = thing
        return frame[:, pan * step : pan * step + 320]

    moving = analyse([view(0), view(1)], "model=gaze smoothing=0")[1].map
    still = analyse([view(1), view(1)], "model=gaze smoothing=0")[1].map
    gain = moving / still
    assert gain[20:28, 44:52].mean() > 1.15 * gain[20:28, 16:24].mean()


@pytest.mark.parametrize(
    ("properties", "rows"), [("", 48), ("weakness=1", 15), ("weakness=1 model=gaze", 48)]
)
def test_choice_of_model(launch, read_lines, tmp_path, properties, rows):
    launch(
        f"videotestsrc num-buffers=1 ! cudasaliency backend=cpu {properties}"
        " ! cudavisionwriter location=a arrays-location=b ! fakesink"
    )
    assert len(np.load(tmp_path / read_lines("a")[0]["saliency"]["map"])) == rows


@pytest.mark.parametrize(("width", "height"), [(4, 1), (360, 640), (1280, 200), (4, 900)])
def test_any_aspect_ratio(analyse, width, height):
    result = analyse([plain(90, width, height)], "model=gaze")[0]
    assert result.map.sum() == pytest.approx(1, abs=1e-4) and result.map.min() >= 0
    assert result.map.shape[1] / result.map.shape[0] == pytest.approx(
        np.clip(width / height, 1 / 48, 48), rel=0.1
    )


def beaten(positives, negatives):
    """The share of the negatives below each positive, ties counting half."""
    ordered = np.sort(negatives)
    return np.mean([np.searchsorted(ordered, positives, s) for s in ("left", "right")], 0) / len(
        ordered
    )


def auc_judd(positives, negatives):
    """The ROC area, with a threshold at each fixation."""
    false_rate = np.r_[0, np.sort(1 - beaten(positives, negatives)), 1]
    true_rate = np.r_[np.linspace(0, 1, len(positives) + 1), 1]
    return (np.diff(false_rate) * (true_rate[1:] + true_rate[:-1])).sum() / 2


def test_predicts_human_fixations(analyse, data_set):
    folder = data_set("fixations")
    paths = sorted((folder / "images").glob("*.jpg"))
    frames = np.array([np.asarray(Image.open(path).convert("RGB")) for path in paths])
    masks = {path.stem: np.zeros(frames.shape[1:3], bool) for path in paths}
    with (folder / "fixations.tsv").open() as stream:
        for row in csv.DictReader(stream, delimiter="\t"):
            masks[row["image"]][int(row["y"]), int(row["x"])] = True

    everyone, scores = np.sum(list(masks.values()), 0), []
    for result, mask in zip(analyse(frames, "model=gaze smoothing=0"), masks.values(), strict=True):
        values = np.asarray(Image.fromarray(result.map).resize(mask.shape[::-1], Image.BILINEAR))
        others = np.repeat(values.ravel(), (everyone - mask).ravel())
        nss = (values[mask].mean() - values.mean()) / values.std()
        scores.append(
            [nss, auc_judd(values[mask], values[~mask]), beaten(values[mask], others).mean()]
        )
    nss, judd, shuffled = np.mean(scores, 0)
    print(f"NSS {nss:.3f}, AUC-Judd {judd:.3f}, shuffled AUC {shuffled:.3f}")
    assert nss >= 2.8 and judd >= 0.87 and shuffled >= 0.78


def with_tensor(name, values):
    tensors = {**random_weights(), name: values}
    return serialise({key: value for key, value in tensors.items() if value is not None})


FAULTS = {
    "truncated before its header": lambda: b"",
    "truncated within its header": lambda: serialise(random_weights())[:500],
    "truncated before the end of tensor conv9.bias": lambda: serialise(random_weights())[:-1],
    "not the JSON object": lambda: (9000).to_bytes(8, "little") + b'{"a":' + b"[" * 8995,
    "conv2.bias has the shape [31], not [32]": lambda: with_tensor("conv2.bias", np.ones(31, "f")),
    "conv2.bias holds NaN": lambda: with_tensor("conv2.bias", np.full(32, np.nan, "e")),
    "centre_bias holds a value that is infinite": lambda: with_tensor(
        "centre_bias", np.float32([0, 1e6])
    ),
    "centre_bias has the type F64": lambda: with_tensor("centre_bias", np.zeros(2)),
    "head.weight is missing": lambda: with_tensor("head.weight", None),
    "it has 23 tensors": lambda: with_tensor("conv10.bias", np.ones(64, "f")),
    "not a JSON object of version 1": lambda: other_network({"version": 2}),
    "a list of 1 to 32 layers": lambda: other_network({"layers": []}),
    "layer 4 must have": lambda: other_network(layers=[*OTHER_LAYERS[:4], (3, 1)]),
    "strides do not multiply to 8": lambda: other_network(layers=[(2, 1)] * 5),
    "is not 1 to 4": lambda: other_network({"motion-layer": 5}),
    '"smoothing" is not a number from 0': lambda: other_network({"smoothing": "short"}),
    '"region-margin" is not a number from 0': lambda: other_network({"region-margin": -1}),
    "too large": lambda: bytes(9 << 20),
    "No such file": None,
}


@pytest.mark.parametrize("fault", FAULTS)
def test_bad_weights_name_the_file_and_the_fault(launch, tmp_path, fault):
    if FAULTS[fault]:
        (tmp_path / "bad.safetensors").write_bytes(FAULTS[fault]())
    element = "cudasaliency backend=cpu model=gaze model-location=bad.safetensors"
    done = launch(f"videotestsrc num-buffers=1 ! {element} ! fakesink", check=False)
    assert done.returncode == 1 and '"bad.safetensors"' in done.stdout and fault in done.stdout


def test_huge_weights_give_a_finite_map(analyse, tmp_path):
    tensors = {
        name: np.sign(values) * np.float16(60000) for name, values in random_weights().items()
    }
    (tmp_path / "huge.safetensors").write_bytes(serialise(tensors))
    result = analyse([blotches(1)], "model-location=huge.safetensors overlay=heatmap+foveate")[0]
    assert result.map.sum() == pytest.approx(1, abs=1e-3) and np.isfinite(result.regions).all()


def test_itti_warns_of_unused_weights(launch):
    element = "cudasaliency backend=cpu model=itti model-location=a.safetensors"
    done = launch(f"videotestsrc num-buffers=3 ! {element} ! fakesink")
    assert done.stdout.count("model=itti does not use them") == 1


def test_without_cudnn(launch, read_lines, gpu, tmp_path):
    (tmp_path / "libcudnn.so.9").touch()
    env = {"LD_LIBRARY_PATH": f"{tmp_path}:{os.environ.get('LD_LIBRARY_PATH', '')}"}
    line = "videotestsrc num-buffers=3 ! cudasaliency model=gaze backend={}"
    line += " ! cudavisionwriter location=a ! fakesink"

    done = launch(line.format("auto"), env=env)
    assert done.stdout.count("WARNING") == 1 and "needs cuDNN" in done.stdout
    assert len(read_lines("a")) == 3
    done = launch(line.format("cuda"), env=env, check=False)
    assert done.returncode == 1 and "needs cuDNN" in done.stdout
    done = launch(line.format("cuda").replace("model=gaze", ""), env=env)
    assert done.stdout.count("WARNING") == 1 and "Using the model itti" in done.stdout
