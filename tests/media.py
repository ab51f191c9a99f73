# SPDX-License-Identifier: LGPL-2.1-or-later
"""Makes and reads media files with FFmpeg, which shares no code with what is tested."""

import json
import shlex
import subprocess

import numpy as np

PICTURE = "-f lavfi -i testsrc2=s=160x96:r=25:d=0.4"
HLG = "-pix_fmt yuv420p10le -color_primaries bt2020 -color_trc arib-std-b67 -colorspace bt2020nc"


def ffmpeg(arguments, data=b""):
    command = ["ffmpeg", "-v", "error", "-y", *shlex.split(arguments)]
    return subprocess.check_output(command, input=data)


def streams(path, kind):
    command = ["ffprobe", "-v", "error", "-show_streams", "-of", "json", f"file:{path}"]
    found = json.loads(subprocess.check_output(command))["streams"]
    return [stream for stream in found if stream["codec_type"] == kind]


def shown(path, width=160, height=96):
    """The RGB frames, as a player shows them."""
    scale = "scale=flags=accurate_rnd+full_chroma_int"
    raw = ffmpeg(f"-i {path} -vsync 0 -vf {scale} -f rawvideo -pix_fmt rgb24 -")
    return np.frombuffer(raw, np.uint8).reshape(-1, height, width, 3).astype(int)


def difference(a, b):
    assert a.shape == b.shape
    return np.abs(a - b).mean()


def heard(path):
    """8000 samples a second, from the start of the file."""
    raw = ffmpeg(f"-i {path} -vn -af aresample=8000:async=1:first_pts=0 -ac 1 -f s16le -")
    return np.frombuffer(raw, "<i2").astype(int)
