# SPDX-License-Identifier: LGPL-2.1-or-later
"""cudavision.read()."""

import shutil
from pathlib import Path

import numpy as np
import pytest

import cudavision

# As 0.1.0 wrote it.
LINE = (
    '{"version":1,"frame":0,"pts":null,"width":64,"height":48,"sift":{"width":64,"height":48,'
    '"count":2,"truncated":false,"keypoints":"out/000000-sift-keypoints.npy"}}\n'
)


def save_run(folder, value):
    Path(folder, "out").mkdir(parents=True)
    Path(folder, "a.jsonl").write_text(LINE)
    np.save(f"{folder}/out/000000-sift-keypoints.npy", np.full((2, 6), value, np.float32))


@pytest.mark.parametrize("png", [False, True])
def test_the_same_objects_as_from_the_pipeline(pan, png):
    names = ["stabilize", "superpixel", "sift", "match", "flip", "saliency"]
    elements = "".join(f"cuda{name} backend=cpu ! " for name in names)
    writer = f"cudavisionwriter location=a.jsonl arrays-location=out png={png}"
    live = list(cudavision.analyse(pan, elements + writer))
    for frame, saved in zip(live, cudavision.read("a.jsonl"), strict=True):
        assert repr(frame) == repr(saved)
        for key in frame:
            assert type(frame[key]) is type(saved[key]) is getattr(cudavision, key.title())
            assert dir(frame[key]) == dir(saved[key])
            for field in dir(frame[key]):
                ours, theirs = (np.asarray(getattr(f[key], field)) for f in (frame, saved))
                assert ours.dtype == theirs.dtype and np.array_equal(ours, theirs), (key, field)
    assert list(live[-1]) == names


def test_a_run_of_0_1_0_that_was_moved():
    save_run("moved", 1)
    (frame,) = cudavision.read("moved/a.jsonl")
    assert frame.pts is None and frame.sift.keypoints.sum() == 12
    assert np.array_equal(frame.sift.placement, np.eye(3))
    with pytest.raises(AttributeError, match="arrays-location"):
        _ = frame.sift.descriptors
    shutil.rmtree("moved/out")
    with pytest.raises(cudavision.Error, match="is missing"):
        _ = next(cudavision.read("moved/a.jsonl")).sift.keypoints


def test_the_arrays_of_another_run_are_not_taken():
    save_run(".", 1)
    save_run("other", 2)
    with pytest.raises(cudavision.Error, match="could be"):
        _ = next(cudavision.read("other/a.jsonl")).sift.keypoints
    assert next(cudavision.read("other/a.jsonl", arrays="other/out")).sift.keypoints[0, 0] == 2


def test_an_edited_file_and_a_killed_run():
    Path("a.jsonl").write_text("\ufeff" + LINE + "\n" + LINE + LINE[:30], "utf-8", newline="\r\n")
    with pytest.warns(cudavision.PipelineWarning, match="Line 4"):
        assert [frame.sift.count for frame in cudavision.read("a.jsonl")] == [2, 2]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (None, "No such file"),
        (LINE[:30] + "\n" + LINE, "Line 1 of a.jsonl is not JSON"),
        ("[1]\n", "not from cudavisionwriter"),
        ('{"version":2}\n', "version 2"),
    ],
)
def test_bad_files(text, cause):
    if text:
        Path("a.jsonl").write_text(text)
    with pytest.raises(cudavision.Error, match=cause):
        list(cudavision.read("a.jsonl"))
