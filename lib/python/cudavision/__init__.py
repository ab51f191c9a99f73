# SPDX-License-Identifier: LGPL-2.1-or-later
"""The results of gst-cudavision's elements: from a video, a pipeline of your own or saved files.

for frame in cudavision.analyse("a.mp4", "cudasift ! cudamatch"):
    print(frame.sift.keypoints.shape, frame.match.homography)
"""

from ._array import Array, GpuArray
from ._errors import Error, PipelineWarning
from ._frame import Flip, Frame, Match, Reframe, Result, Saliency, Sift, Stabilize, Superpixel
from ._live import analyse, results, use_primary_context
from ._saved import read

__all__ = [
    "Array",
    "Error",
    "Flip",
    "Frame",
    "GpuArray",
    "Match",
    "PipelineWarning",
    "Reframe",
    "Result",
    "Saliency",
    "Sift",
    "Stabilize",
    "Superpixel",
    "analyse",
    "read",
    "results",
    "use_primary_context",
]
