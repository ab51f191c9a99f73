#!/usr/bin/env python3
# SPDX-License-Identifier: LGPL-2.1-or-later
"""Keypoints, descriptors, labels and scores as arrays. Usage: read_results.py VIDEO"""

import sys

import cudavision

if len(sys.argv) != 2:
    sys.exit(__doc__)

try:
    for frame in cudavision.analyse(sys.argv[1], "cudaflip ! cudasuperpixel ! cudasift"):
        # The first frame has none before it to be compared with.
        score = frame.flip.mean if frame.flip else None
        sift = frame.sift
        print(sift.keypoints.shape, sift.descriptors.shape, frame.superpixel.labels.shape, score)
except cudavision.Error as error:
    sys.exit(str(error))
