#!/usr/bin/env python3
# SPDX-License-Identifier: LGPL-2.1-or-later
"""Gather what train_gaze.py needs into one file of about 50 MB. Needs no GPU.

Each STILLS folder holds images/NAME.jpg at 4:3, and fixations.tsv (columns image, x, y). VIDEO
holds videos/NAME.mp4, videos.tsv (video, fps, split) and fixations.tsv (video, start_ms,
duration_ms, x, y); only its split "train" is read. TEACHER is model.safetensors of
facebook/dinov2-small. Needs NumPy, Pillow, safetensors and ffmpeg.
"""

from __future__ import annotations

import argparse
import csv
import io
import subprocess
from collections import defaultdict
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from PIL import Image
from safetensors.numpy import load_file

Arrays = dict[str, NDArray[Any]]

# What the plugin makes of a 16:9 frame, and its grid of motion cues.
VIDEO_SIZE = (296, 168)
CUE_GRID = (37, 21)
CUE_UNIT = 128
SAMPLES_PER_SECOND = 5
# A fixation counts for the frames this near to it.
REACH_MS = 60


def read_table(path: Path) -> list[dict[str, str]]:
    with path.open(newline="", encoding="utf-8") as stream:
        return list(csv.DictReader(stream, delimiter="\t"))


class Pictures:
    """Compressed pictures, with their fixations as shares of the width and the height."""

    def __init__(self) -> None:
        self.files: list[bytes] = []
        self.groups: list[int] = []
        self.points: list[tuple[float, float, float]] = []

    def add(self, file: bytes, group: int, size: tuple[int, int], points: list[list[int]]) -> None:
        index = len(self.files)
        self.files.append(file)
        self.groups.append(group)
        self.points += [(index, (x + 0.5) / size[0], (y + 0.5) / size[1]) for x, y in points]

    def arrays(self, prefix: str) -> Arrays:
        return {
            f"{prefix}.files": np.frombuffer(b"".join(self.files), np.uint8),
            f"{prefix}.ends": np.cumsum([len(file) for file in self.files]),
            f"{prefix}.groups": np.array(self.groups),
            f"{prefix}.points": np.array(self.points, np.float32),
        }


def compress(picture: Image.Image) -> bytes:
    stream = io.BytesIO()
    picture.save(stream, "WEBP", quality=72, method=1)
    return stream.getvalue()


def gather_stills(folders: list[Path]) -> Arrays:
    pictures = Pictures()
    for group, folder in enumerate(folders):
        points = defaultdict(list)
        for row in read_table(folder / "fixations.tsv"):
            points[row["image"]].append([int(row["x"]), int(row["y"])])
        for path in sorted((folder / "images").glob("*.jpg")):
            picture = Image.open(path).convert("RGB")
            pictures.add(compress(picture), group, picture.size, points[path.stem])
    return pictures.arrays("stills")


def run(command: list[Any], given: bytes = b"") -> bytes:
    words = [str(word) for word in command]
    return subprocess.run(words, input=given, stdout=subprocess.PIPE, check=True).stdout


def gather_video(folder: Path, dump_cues: Path) -> Arrays:
    pictures, cues = Pictures(), []
    names: list[str] = []
    fixations = read_table(folder / "fixations.tsv")
    for clip in read_table(folder / "videos.tsv"):
        if clip["split"] != "train":
            continue
        name, fps = clip["video"], float(clip["fps"])
        size = (int(clip["width"]), int(clip["height"]))
        step = round(fps / SAMPLES_PER_SECOND)
        # Each sampled frame, after the one before it.
        decode = ["ffmpeg", "-v", "error", "-i", folder / "videos" / f"{name}.mp4", "-vf"]
        decode += [rf"select=gte(mod(n\,{step})\,{step - 2})", "-fps_mode", "passthrough"]
        pairs = run([*decode, "-pix_fmt", "rgb24", "-f", "rawvideo", "-"])
        found = np.frombuffer(run([dump_cues, *size, *CUE_GRID, 1 / fps], pairs), np.float32)
        moving = found.reshape(-1, CUE_GRID[1], CUE_GRID[0], 4)[..., 2:]
        frames = np.frombuffer(pairs, np.uint8).reshape(-1, size[1], size[0], 3)[1::2]
        columns = ("start_ms", "duration_ms", "x", "y")
        table = np.array([[int(r[c]) for c in columns] for r in fixations if r["video"] == name])
        for index, cue in enumerate(moving):
            age = 1000 * (index * step + step - 1) / fps - table[:, 0]
            points = table[(age > -REACH_MS) & (age < table[:, 1] + REACH_MS), 2:]
            if len(points) >= 8:
                picture = Image.fromarray(frames[index]).resize(VIDEO_SIZE, Image.Resampling.BOX)
                pictures.add(compress(picture), len(names), size, points.tolist())
                cues.append(np.round(cue * CUE_UNIT).clip(0, 255).astype(np.uint8))
        names.append(name)
    return pictures.arrays("video") | {"video.cues": np.stack(cues), "video.names": np.array(names)}


def gather_teacher(path: Path) -> Arrays:
    """Keep the matrices in 8 bits, with a scale for each row."""
    arrays = {}
    for name, values in load_file(str(path)).items():
        if name.startswith("encoder") and values.ndim == 2:
            scale = np.abs(values).max(1, keepdims=True) / 127
            arrays[f"teacher.{name}"] = np.round(values / scale).astype(np.int8)
            arrays[f"scale.{name}"] = scale
        else:
            arrays[f"teacher.{name}"] = values.astype(np.float16)
    return arrays


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("output", type=Path, metavar="DATA.npz")
    parser.add_argument("--stills", type=Path, nargs="+", required=True)
    parser.add_argument("--video", type=Path, required=True)
    parser.add_argument("--teacher", type=Path, required=True)
    parser.add_argument("--dump-cues", type=Path, default=Path("build/training/dump-cues"))
    arguments = parser.parse_args()

    arrays: dict[str, Any] = gather_teacher(arguments.teacher) | gather_stills(arguments.stills)
    arrays |= gather_video(arguments.video, arguments.dump_cues)
    np.savez_compressed(arguments.output, **arrays)


if __name__ == "__main__":
    main()
