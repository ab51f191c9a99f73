#!/usr/bin/env python3
# SPDX-License-Identifier: LGPL-2.1-or-later
"""Plots FLIP over time from saved results. Usage: plot_flip.py SCORES.jsonl OUT.png"""

import sys

import matplotlib.pyplot as plt

import cudavision

if len(sys.argv) != 3:
    sys.exit(__doc__)

frames = [frame for frame in cudavision.read(sys.argv[1]) if frame.flip]
if not frames:
    sys.exit(f"{sys.argv[1]} holds no FLIP scores")

seconds = [frame.pts / 1e9 for frame in frames if frame.pts is not None]
timed = len(seconds) == len(frames)
x = seconds if timed else [frame.index for frame in frames]
low, high = ([f.flip.weighted_q1 for f in frames], [f.flip.weighted_q3 for f in frames])

plt.fill_between(x, low, high, alpha=0.2, label="weighted quartiles")
plt.plot(x, [frame.flip.mean for frame in frames], label="mean")
plt.xlabel("seconds" if timed else "frame")
plt.ylabel("FLIP")
plt.legend()
plt.savefig(sys.argv[2])
