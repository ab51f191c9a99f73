# SPDX-License-Identifier: LGPL-2.1-or-later
"""cudavisionwriter: its formats, and what is left after a fault."""

import json
import os
import re
import resource
import shutil
import signal
import subprocess
import time

import numpy as np
import pytest

SOURCE = (
    "videotestsrc pattern=smpte horizontal-speed=2 num-buffers={}"
    " ! video/x-raw,width=160,height=120"
)
ALL = ("cudaflip", "cudasaliency", "cudasuperpixel", "cudasift", "cudamatch")
SHAPES = {
    "superpixel": {
        "labels": ("int32", 160),
        "regions": ("float32", 6),
        "ids": ("int64",),
        "neighbours": ("int32", 2),
    },
    "sift": {"keypoints": ("float32", 6), "descriptors": ("uint8", 128)},
    "match": {"matches": ("int32", 3), "points": ("float32", 4), "tracks": ("int64",)},
    "flip": {"map": ("float32", 160), "histogram": ("uint32",)},
    "saliency": {"regions": ("float32", 5)},
}


def saving(frames, properties, backend="cpu", elements=ALL[2:]):
    chain = " ! ".join(f"{element} backend={backend}" for element in elements)
    return f"{SOURCE.format(frames)} ! {chain} ! cudavisionwriter {properties} ! fakesink"


def refuse(constant):
    raise AssertionError(f"{constant} is not JSON")


def check_whole(folder, text):
    """Every finished line parses, and every array that it names loads."""
    lines = [json.loads(line, parse_constant=refuse) for line in text.split("\n")[:-1]]
    for line in lines:
        for key in SHAPES.keys() & line.keys():
            for name in SHAPES[key]:
                np.load(folder / line[key][name])
    return lines


def test_format(launch, read_lines, tmp_path, backend, require_elements):
    require_elements(*ALL)
    launch(saving(3, "location=a.jsonl arrays-location=new/out", backend, ALL))
    first, second, _ = read_lines("a.jsonl")

    assert list(first.items())[:5] == [
        ("version", 1),
        ("frame", 0),
        ("pts", 0),
        ("width", 160),
        ("height", 120),
    ]
    assert "flip" not in first
    assert (second["pts"], second["flip"]["reference-pts"]) == (33333333, 0)
    assert second["sift"]["keypoints"] == "new/out/000001-sift-keypoints.npy"
    assert len(np.load(tmp_path / second["sift"]["keypoints"])) == second["sift"]["count"]
    for key, arrays in SHAPES.items():
        for name, expected in arrays.items():
            array = np.load(tmp_path / second[key][name])
            assert (array.dtype.name, *array.shape[1:]) == expected, (key, name)


def test_empty_arrays_keep_their_shape(launch, read_lines, tmp_path, backend):
    launch(saving(2, "location=a.jsonl arrays-location=out", backend).replace("smpte", "black"))
    line = read_lines("a.jsonl")[1]
    assert np.load(tmp_path / line["sift"]["descriptors"]).shape == (0, 128)
    assert np.load(tmp_path / line["match"]["correspondence"]).shape[1] == 0


def test_frame_without_results_or_time(launch, read_lines):
    source = "fakesrc num-buffers=1 sizetype=fixed sizemax=16 format=time datarate=0"
    caps = "video/x-raw,format=GRAY8,width=4,height=4,framerate=0/1"
    launch(f"{source} ! {caps} ! cudavisionwriter location=a.jsonl ! fakesink")
    assert read_lines("a.jsonl") == [
        {"version": 1, "frame": 0, "pts": None, "width": 4, "height": 4}
    ]


@pytest.mark.parametrize(
    "name", ["a b", 'say "cheese"', "café ☕", "100%s%n", "back\\slash", "\x01\x1f"]
)
def test_names_stay_text(name, tmp_path):
    def quoted(text):
        return '"' + text.replace("\\", "\\\\").replace('"', '\\"') + '"'

    before, after = saving(2, "\0").split("\0")
    properties = [f"location={quoted(name + '.jsonl')}", f"arrays-location={quoted(name)}"]
    command = ["gst-launch-1.0", *before.split(), *properties, *after.split()]
    subprocess.run(command, cwd=tmp_path, check=True, env={**os.environ, "LC_ALL": "C.UTF-8"})

    lines = check_whole(tmp_path, (tmp_path / f"{name}.jsonl").read_text())
    assert lines[1]["sift"]["keypoints"] == f"{name}/000001-sift-keypoints.npy"


def test_decimal_comma(launch, tmp_path, german):
    def run(env):
        launch(saving(3, "location=a.jsonl colmap-location=scene"), env=env)
        saved = {path.name: path.read_bytes() for path in tmp_path.rglob("*.txt")}
        shutil.rmtree(tmp_path / "scene")
        return (tmp_path / "a.jsonl").read_text(), saved

    plain = run({})
    assert re.search(r'"homography":\[\d\.\d', plain[0]) and plain[1]
    assert run(german) == plain


@pytest.mark.parametrize(
    ("properties", "cause"),
    [
        ("location=missing/a.jsonl", '"missing/a.jsonl": No such file or directory'),
        ("location=kept.jsonl arrays-location=kept.jsonl/out", '"kept.jsonl/out": Not a directory'),
        ("location=kept.jsonl colmap-location=.", '"./images": Not a directory'),
        ("location=scene colmap-location=scene", '"scene": Is a directory'),
        ("", "set location"),
    ],
)
def test_cannot_start(launch, tmp_path, properties, cause):
    kept = [tmp_path / name for name in ("kept.jsonl", "images", "scene/matches.txt")]
    (tmp_path / "scene").mkdir()
    for path in kept:
        path.write_text("earlier work")
    done = launch(saving(1, properties), check=False)
    assert done.returncode != 0
    assert done.stdout.count("ERROR: from element") == 1 and cause in done.stdout
    assert all(path.read_text() == "earlier work" for path in kept)


def test_replaces_an_earlier_run(launch, tmp_path):
    for frames in (4, 2):
        launch(saving(frames, "location=out/a.jsonl arrays-location=out colmap-location=out"))
    assert len(check_whole(tmp_path, (tmp_path / "out/a.jsonl").read_text())) == 2
    assert (tmp_path / "out/matches.txt").read_text().count(".png\n") == 1


def test_writes_to_a_pipe(launch):
    done = launch(saving(2, "location=/dev/stdout"), flags=["-q"])
    assert [json.loads(line)["frame"] for line in done.stdout.splitlines()] == [0, 1]


def test_device_full(launch):
    done = launch(saving(3, "location=/dev/full"), check=False)
    assert done.returncode != 0
    assert done.stdout.count('"/dev/full": No space left on device') == 1


@pytest.mark.parametrize(("arrays", "limit"), [("", 5000), ("arrays-location=out", 50000)])
def test_disk_fills_up(tmp_path, arrays, limit):
    def limit_file_size():
        signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
        resource.setrlimit(resource.RLIMIT_FSIZE, (limit, limit))

    command = ["gst-launch-1.0", "--gst-disable-registry-update"]
    command += saving(50, f"location=a.jsonl {arrays}").split()
    done = subprocess.run(
        command, cwd=tmp_path, preexec_fn=limit_file_size, capture_output=True, text=True
    )
    assert done.returncode != 0 and done.stderr.count("Could not write to") == 1

    text = (tmp_path / "a.jsonl").read_text()
    assert text == "" if arrays else text.endswith("\n")
    assert all(json.loads(line) for line in text.splitlines())
    for path in tmp_path.rglob("*.npy"):
        np.load(path)


def test_killed(tmp_path):
    lines = tmp_path / "a.jsonl"
    command = ["gst-launch-1.0", "-q", *saving(-1, "location=a.jsonl arrays-location=out").split()]
    with subprocess.Popen(command, cwd=tmp_path) as process:
        while process.poll() is None and (not lines.exists() or lines.stat().st_size < 20000):
            time.sleep(0.01)
        process.kill()
    assert len(check_whole(tmp_path, lines.read_text())) > 3
