# SPDX-License-Identifier: LGPL-2.1-or-later
"""The Python package on running pipelines."""

import collections
import gc
import itertools
import pickle
import shutil
import subprocess
import sys
import zlib

import numpy as np
import pytest
from PIL import Image

import cudavision
from cudavision._array import Memory


def test_results_by_attribute(pan, backend):
    elements = (
        f"cudaflip backend={backend} ! cudasift backend={backend} ! cudamatch backend={backend}"
    )
    frames = list(cudavision.analyse(pan, elements))
    assert [frame.index for frame in frames] == list(range(8))
    assert list(frames[1]) == ["flip", "sift", "match"]
    assert frames[0].flip is None and frames[0].match.homography is None
    for frame in frames[1:]:
        assert (frame.width, frame.height) == (320, 240)
        assert frame.stream_time == pytest.approx(frame.index * 1e9 / 30, abs=1)
        assert frame.sift.keypoints.shape == (frame.sift.count, 6)
        assert frame.match.homography[0, 2] == pytest.approx(-4, abs=0.5)
        assert frame.flip.map.mean() == pytest.approx(frame.flip.mean, rel=1e-4)
    with pytest.raises(AttributeError, match="keypoints"):
        _ = frames[0].sift.keypionts


def test_arrays_outlive_their_frames(pan, backend):
    elements = f"cudasuperpixel backend={backend}"
    expected = [np.array(frame.superpixel.labels) for frame in cudavision.analyse(pan, elements)]
    unread = [frame.superpixel for frame in cudavision.analyse(pan, elements)]
    rows = [frame.superpixel.labels[10:] for frame in cudavision.analyse(pan, elements)]
    gc.collect()
    assert not np.array_equal(expected[0], expected[-1])
    for labels, result, part in zip(expected, unread, rows, strict=True):
        assert np.array_equal(pickle.loads(pickle.dumps(result)).labels, labels)
        assert np.array_equal(part, labels[10:])


def test_dlpack_shares_memory_and_keeps_it(pan, monkeypatch):
    elements = "cudasuperpixel backend=cpu"
    expected = [frame.superpixel.labels for frame in cudavision.analyse(pan, elements)]
    # The memory itself, in place of a copy, so that the CPU's takes the path of a GPU's.
    with monkeypatch.context() as patch:
        patch.setattr(Memory, "to_numpy", lambda memory: memory)
        arrays = [
            cudavision.GpuArray(frame.superpixel.labels, "int32", [240, 320])
            for frame in cudavision.analyse(pan, elements)
        ]
        views = [np.from_dlpack(f.superpixel.labels) for f in cudavision.analyse(pan, elements)]
    gc.collect()
    assert np.array_equal(views, expected)

    array, labels = arrays[3], expected[3]
    assert np.shares_memory(np.from_dlpack(array), np.from_dlpack(array))
    array.__dlpack__()
    assert np.array_equal(np.from_dlpack(array), labels)
    assert np.array_equal(array + 1, labels + 1) and np.array_equal(array[5], labels[5])
    assert array.max() == np.max(array) == labels.max() and len(array) == 240
    assert np.array_equal(pickle.loads(pickle.dumps(array)), labels)
    with pytest.raises(BufferError):
        array.__dlpack__(dl_device=(2, 0))


def test_1000_frames_reach_pytorch_on_the_gpu(gpu, launch):
    torch = pytest.importorskip("torch")
    launch(
        "videotestsrc num-buffers=1000 pattern=smpte75 horizontal-speed=3"
        " ! video/x-raw,format=I420,width=1920,height=1080 ! jpegenc ! avimux"
        " ! filesink location=a.avi"
    )

    def all_labels():
        return (
            f.superpixel.labels for f in cudavision.analyse("a.avi", "cudasuperpixel backend=cuda")
        )

    expected = [zlib.crc32(np.asarray(labels)) for labels in all_labels()]
    assert len(expected) == 1000 and len(set(expected)) > 100

    held, copies = collections.deque(), []
    for labels in all_labels():
        held.append(torch.from_dlpack(labels))
        assert held[-1].is_cuda and held[-1].shape == (1080, 1920)
        assert held[-1].data_ptr() == torch.from_dlpack(labels).data_ptr()
        assert "_values" not in vars(labels)
        if len(held) > 50:
            # The copy is still queued when the tensor is let go.
            torch.cuda._sleep(10_000_000)
            copies.append(held.popleft().to(torch.int16))
    assert [zlib.crc32(tensor.int().cpu().numpy()) for tensor in (*copies, *held)] == expected


def test_an_empty_array_keeps_its_shape(backend):
    Image.new("RGB", (64, 64)).save("black.png")
    (frame,) = cudavision.analyse("black.png", f"cudasift backend={backend} result-name=my-points")
    assert np.asarray(frame.my_points.descriptors).shape == (0, 128)
    assert frame["my-points"] is frame.my_points and frame.sift is None


def test_names_are_not_parsed(pan):
    name = shutil.copy(pan, 'a "b" ! c%d.avi')
    properties = {"cudavisionwriter.location": "x ! y.jsonl", "cudaflip.backend": "cpu"}
    frames = cudavision.analyse(
        name, "cudaflip ! cudavisionwriter", reference=pan, properties=properties
    )
    assert [frame.flip.mean for frame in frames] == [0] * 8
    assert len(list(cudavision.read("x ! y.jsonl"))) == 8


@pytest.mark.parametrize(
    ("source", "elements", "cause"),
    [
        ("missing.mp4", "cudasift backend=cpu", "missing.mp4"),
        (__file__, "cudasift backend=cpu", "no video"),
        (None, "cudasoft", "cudasoft"),
        (None, "cudasift max-features=-5", "max-features"),
        (None, "cudaflip backend=cpu reference-location=none.png", "none.png"),
    ],
)
def test_errors_are_exceptions(pan, source, elements, cause):
    with pytest.raises(cudavision.Error, match=cause):
        list(cudavision.analyse(source or pan, elements))


def test_the_frames_before_an_error_are_given(pan):
    frames = cudavision.analyse(pan, "cudasift backend=cpu ! identity error-after=4")
    assert len(list(itertools.islice(frames, 3))) == 3
    with pytest.raises(cudavision.Error):
        next(frames)


def test_two_at_once_and_exit_in_mid_stream_without_pygobject(pan):
    program = (
        "import sys; sys.modules['gi'] = None; import cudavision\n"
        "a, b = (cudavision.analyse(sys.argv[1], 'cudasift backend=cpu') for _ in 'ab')\n"
        "x, y = next(a), next(b); print(x.sift.count == len(y.sift.keypoints) > 0)"
    )
    done = subprocess.run([sys.executable, "-c", program, pan], capture_output=True, timeout=60)
    assert (done.returncode, done.stdout, done.stderr) == (0, b"True\n", b"")


def test_results_in_a_pipeline_of_ones_own(gst):
    pipeline = gst.parse_launch(
        "videotestsrc num-buffers=1 pattern=circular ! video/x-raw,width=320,height=240 ! cudasift"
        " ! videoscale ! video/x-raw,width=160,height=120 ! appsink name=sink"
    )
    cudavision.use_primary_context(pipeline)
    pipeline.set_state(gst.State.PLAYING)
    sample = pipeline.get_by_name("sink").emit("pull-sample")
    pipeline.set_state(gst.State.NULL)
    assert cudavision.results(sample).width == 160
    sift = cudavision.results(sample.get_buffer()).sift
    del sample, pipeline
    gc.collect()
    assert len(sift.keypoints) == sift.count > 0
    assert sift.placement[0, 0] == 0.5
    assert list(cudavision.results(gst.Buffer.new())) == []
    with pytest.raises(TypeError):
        cudavision.results(gst.Caps.new_any())
