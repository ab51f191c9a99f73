# SPDX-License-Identifier: LGPL-2.1-or-later
"""cudareframe among stock elements."""

import numpy as np
import pytest


@pytest.fixture
def windows(launch, read_lines, backend, tmp_path):
    def run(frames, between="identity", properties=""):
        np.array(frames, np.uint8).tofile(tmp_path / "in.grey")
        launch(
            "filesrc location=in.grey ! rawvideoparse format=gray8 width=320 height=180"
            f" ! cudasaliency backend={backend} model=itti overlay=none ! {between}"
            f" ! cudareframe backend={backend} {properties}"
            " ! cudavisionwriter location=out.jsonl ! fakesink"
        )
        return read_lines("out.jsonl")

    return run


def square_at(x):
    frame = np.full((180, 320), 90)
    frame[78:102, x - 12 : x + 12] = 255
    return frame


@pytest.mark.parametrize(
    ("between", "axis", "expected"),
    [
        ("identity", "x", 240),
        ("videoscale ! video/x-raw,width=640,height=360", "x", 480),
        ("videoflip video-direction=horiz", "x", 80),
        ("videocrop left=60", "x", 180),
        ("videoflip video-direction=90r", "y", 230),
    ],
)
def test_follows_what_lies_between(windows, between, axis, expected):
    side = {"x": "crop-width", "y": "crop-height"}[axis]
    shape = "aspect-ratio=1/1" if axis == "y" else ""
    window = windows([square_at(240)], between, shape)[0]["reframe"]
    assert window[f"crop-{axis}"] + window[side] / 2 == pytest.approx(expected, rel=0.05, abs=8)


def test_every_frame_comes_out_of_the_lookahead(windows):
    frames = [square_at(80 + 4 * i) for i in range(40)]
    late, early = (windows(frames, properties=f"lookahead={n}") for n in (0, 30))
    assert [line["pts"] for line in early] == [line["pts"] for line in late] and len(late) == 40
    assert early[20]["reframe"]["crop-x"] > late[20]["reframe"]["crop-x"] + 20
    for line in late:
        assert line["reframe"]["placement"] == pytest.approx(line["saliency"]["placement"])
        assert line["reframe"]["crop-x"] == pytest.approx(line["saliency"]["crop-x"], abs=3)


def test_pillarbox(windows):
    frame = np.zeros((180, 320))
    frame[:, 109:211] = square_at(124)[:, 109:211]
    line = windows([frame])[0]
    assert line["reframe"]["crop-x"] >= 109
    assert line["reframe"]["crop-x"] + line["reframe"]["crop-width"] <= 211
    assert abs(line["saliency"]["crop-x"] - 109) <= 1
