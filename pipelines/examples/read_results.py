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


if len(sys.argv) != 2:
    sys.exit(__doc__)

Gst.init(None)
pipeline = Gst.parse_launch(
    "filesrc name=file ! decodebin ! videoconvert ! cudaflip overlay=none"
    " ! cudasuperpixel overlay=none ! cudasift overlay=none ! appsink name=sink sync=false"
    " max-buffers=4"
)
pipeline.get_by_name("file").set_property("location", sys.argv[1])
sink, bus = pipeline.get_by_name("sink"), pipeline.get_bus()
pipeline.set_state(Gst.State.PLAYING)

while not (message := bus.pop_filtered(Gst.MessageType.EOS | Gst.MessageType.ERROR)):
    if not (sample := sink.emit("try-pull-sample", Gst.SECOND // 10)):
        continue
    results = sample.get_buffer().get_custom_meta("GstCudaVisionMeta").get_structure()
    sift = results.get_value("sift")
    keypoints = to_numpy(sift.get_value("keypoints"))
    descriptors = to_numpy(sift.get_value("descriptors"))
    labels = to_numpy(results.get_value("superpixel").get_value("labels"))
    # The first frame has none before it to be compared with.
    score = results.get_value("flip").get_value("mean") if results.has_field("flip") else None
    print(keypoints.shape, descriptors.shape, labels.shape, score)
pipeline.set_state(Gst.State.NULL)
if message.type == Gst.MessageType.ERROR:
    sys.exit(message.parse_error()[0].message)
