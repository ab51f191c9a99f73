#!/usr/bin/python3
# SPDX-License-Identifier: LGPL-2.1-or-later
"""Plots FLIP over time from saved results. Usage: plot_flip.py SCORES.jsonl OUT.png"""

import json
import sys

import matplotlib.pyplot as plt

if len(sys.argv) != 3:
    sys.exit(__doc__)

with open(sys.argv[1], encoding="utf-8") as lines:
    # A run that was killed may have left an unfinished last line.
    frames = [json.loads(line) for line in lines if line.rstrip().endswith("}}")]
frames = [frame for frame in frames if "flip" in frame]
if not frames:
    sys.exit(f"{sys.argv[1]} holds no FLIP scores")

timed = all(frame["pts"] is not None for frame in frames)
x = [frame["pts"] / 1e9 if timed else frame["frame"] for frame in frames]
score = {key: [frame["flip"][key] for frame in frames] for key in frames[0]["flip"]}

plt.fill_between(
    x, score["weighted-q1"], score["weighted-q3"], alpha=0.2, label="weighted quartiles"
)
plt.plot(x, score["mean"], label="mean")
plt.xlabel("seconds" if timed else "frame")
plt.ylabel("FLIP")
plt.legend()
plt.savefig(sys.argv[2])
