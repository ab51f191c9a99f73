# SPDX-License-Identifier: LGPL-2.1-or-later
"""The embedding examples in pipelines/examples."""

import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

EXAMPLES = Path(__file__).parents[2] / "pipelines/examples"


def output_of(*command):
    return subprocess.check_output([str(word) for word in command], text=True).splitlines()


def test_read_matches(programs, pan):
    lines = output_of(programs / "pipelines/examples/read-matches", pan)
    assert len(lines) == 8
    assert "moved" not in lines[0]
    for line in lines[1:]:
        shift = [float(number) for number in line.split("moved by (")[1].rstrip(")").split(",")]
        assert shift == pytest.approx([-4, 0], abs=0.3)


def test_read_matches_reports_a_missing_file(programs):
    done = subprocess.run([programs / "pipelines/examples/read-matches", "missing.mp4"])
    assert done.returncode == 1


def test_own_context(gpu, programs):
    counts = [
        int(line.split()[0]) for line in output_of(programs / "pipelines/examples/own-context")
    ]
    assert len(counts) == 5
    assert all(240 < count < 320 * 240 / 2 for count in counts)


def test_read_results(pan):
    lines = output_of(sys.executable, EXAMPLES / "read_results.py", pan)
    assert len(lines) == 8
    assert lines[0].endswith(", 128) (240, 320) None")
    assert 0 < float(lines[1].split()[-1]) < 1


def test_read_results_reports_a_missing_file():
    command = [sys.executable, EXAMPLES / "read_results.py", "missing.mp4"]
    done = subprocess.run(command, capture_output=True, text=True)
    assert done.returncode == 1
    assert done.stderr and "Traceback" not in done.stderr


def test_plot_flip(launch, pan, tmp_path):
    pytest.importorskip("matplotlib")
    source = f"filesrc location={pan} ! decodebin"
    launch(f"{source} ! cudaflip ! cudavisionwriter location=a.jsonl ! fakesink")
    output_of(sys.executable, EXAMPLES / "plot_flip.py", tmp_path / "a.jsonl", tmp_path / "a.png")
    picture = np.asarray(Image.open(tmp_path / "a.png").convert("RGB"))
    assert np.count_nonzero(np.ptp(picture, axis=2) > 60) > 500
