#!/usr/bin/python3
# SPDX-License-Identifier: LGPL-2.1-or-later
"""Keypoints, descriptors, labels and scores as NumPy arrays. Usage: read_results.py VIDEO"""

import sys
from typing import Any

import gi
import numpy as np

gi.require_version("Gst", "1.0")
from gi.repository import Gst  # noqa: E402


def to_numpy(array: Any) -> Any:
    shape = [array.get_value(side) for side in ("rows", "columns") if array.has_field(side)]
    buffer = array.get_value("buffer")
    values = buffer.extract_dup(0, buffer.get_size()) if buffer.get_size() else b""
    return np.frombuffer(values, array.get_value("type")).reshape(shape)


Gst.init(None)
pipeline = Gst.parse_launch(
    "filesrc name=file ! decodebin ! videoconvert ! cudaflip overlay=none"
    " ! cudasuperpixel overlay=none ! cudasift overlay=none ! appsink name=sink sync=false"
    " max-buffers=4"
)
pipeline.get_by_name("file").set_property("location", sys.argv[1])
pipeline.set_state(Gst.State.PLAYING)
if pipeline.get_state(Gst.CLOCK_TIME_NONE)[0] == Gst.StateChangeReturn.FAILURE:
    sys.exit(pipeline.get_bus().pop_filtered(Gst.MessageType.ERROR).parse_error()[0].message)

while sample := pipeline.get_by_name("sink").emit("try-pull-sample", 10 * Gst.SECOND):
    results = sample.get_buffer().get_custom_meta("GstCudaVisionMeta").get_structure()
    sift = results.get_value("sift")
    keypoints = to_numpy(sift.get_value("keypoints"))
    descriptors = to_numpy(sift.get_value("descriptors"))
    labels = to_numpy(results.get_value("superpixel").get_value("labels"))
    # The first frame has none before it to be compared with.
    score = results.get_value("flip").get_value("mean") if results.has_field("flip") else None
    print(keypoints.shape, descriptors.shape, labels.shape, score)
pipeline.set_state(Gst.State.NULL)
