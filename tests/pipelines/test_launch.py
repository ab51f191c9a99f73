# SPDX-License-Identifier: LGPL-2.1-or-later
"""cudavision-launch: arguments, the safety of files, and what it prints."""

import json
import os
import pty
import re
import resource
import signal
import subprocess
import time
from pathlib import Path

import pytest
from media import PICTURE, ffmpeg

ROOT = Path(__file__).parents[2]


@pytest.fixture
def clip(job):
    ffmpeg(f"{PICTURE} in.mp4")
    return Path("in.mp4").resolve()


def contents():
    return {path: path.read_bytes() for path in Path().rglob("*") if path.is_file()}


def test_an_output_that_is_an_input(job, clip):
    Path("soft.mp4").symlink_to(clip)
    os.link(clip, "hard.mp4")
    ffmpeg("-i in.mp4 -frames:v 1 07.png")
    before = contents()
    for arguments in [
        f"-i {clip.as_uri()} -o in.mp4",
        "-i in.mp4 -o soft.mp4",
        "-i soft.mp4 -o hard.mp4",
        f"-i in.mp4 --results ../{clip.parent.name}/in.mp4",
        "-i 07.png -r in.mp4 -o in.mp4 cudaflip",
        "-i 07.png -o %02d.png",
        "-i in.mp4 -o 07.png 'cudaflip reference-location=07.png'",
        "-i in.mp4 -n 'cudavisionwriter location=in.mp4'",
        "-i 07.png -o in.mp4 -i in.mp4 -o other.mp4",
    ]:
        assert "is also an input" in job(arguments, status=2).stderr
    assert contents() == before


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("nothing", 'no element "nothing"'),
        ("'cudasift nothing=1'", 'no property "nothing"'),
        ("'cudaflip threshold=7'", "out of range"),
        ("cudaflip --set cudaflip.threshold=7", "7 is no value for threshold"),
        ("cudaflip --set cudasift.threshold=1", "no element cudasift"),
        ("cudaflip --set cudaflip.reference-location=out.jsonl.txt", "out.jsonl.txt"),
        ("cudasift -r in.mp4", "takes a reference"),
        ("--quality 51", "the quality must be"),
        ("--plain ./out.mp4", "is named twice"),
        ("--plain no/folder.mp4", "cannot write no/folder.mp4"),
        ("-i in.mp4", "once for each input"),
        ("--nothing", "--nothing"),
    ],
)
def test_a_bad_argument_changes_nothing(job, clip, arguments, cause):
    for name in "out.mp4", "out.jsonl":
        Path(name).write_text("earlier")
    before = contents()
    assert cause in job(f"-i in.mp4 -o out.mp4 --results out.jsonl {arguments}", status=2).stderr
    assert contents() == before


def test_an_error_changes_nothing(job, clip):
    def limit_file_size():
        signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
        resource.setrlimit(resource.RLIMIT_FSIZE, (4000, 4000))

    for name in "out.mp4", "out.jsonl", "0.png":
        Path(name).write_text("earlier")
    before = contents()
    for output in "out.mp4", "%d.png":
        job(f"-i in.mp4 -o {output} --results out.jsonl 'identity error-after=8'", status=3)
        done = job(f"-i in.mp4 -o {output}", status=3, preexec_fn=limit_file_size)
        assert f"cannot write {output}" in done.stderr
    assert contents() == before


def test_a_link_and_permissions_are_kept(job, clip):
    Path("private.mp4").touch(0o600)
    Path("link.mp4").symlink_to("private.mp4")
    job("-i in.mp4 -o link.mp4")
    status = Path("private.mp4").stat()
    assert Path("link.mp4").is_symlink() and status.st_size and status.st_mode & 0o777 == 0o600


def test_a_setting_stays_text(job, clip):
    name = 'a ! fakesink "b" \\ c=d.png'
    ffmpeg("-i in.mp4 -frames:v 1 a.png")
    Path("a.png").rename(name)
    done = job("-i in.mp4 -n 'cudaflip name=f'", "--set", f"f.reference-location={name}")
    assert "Frames compared: 10." in done.stdout


def test_a_gate(job, clip, read_lines):
    ffmpeg("-i in.mp4 -vf negate=enable=floor(n/5) -qp 0 bad.mp4")
    gate = "'cudaflip threshold=0.05 fail-on-threshold=true'"
    job(f"-i in.mp4 -r in.mp4 -n {gate}")
    done = job(f"-i bad.mp4 -r in.mp4 --results a.jsonl {gate}", status=1)
    assert "in frame 5, at 0.200 s" in done.stdout
    assert len(read_lines("a.jsonl")) >= 5


@pytest.mark.parametrize("name", ["in.mp4", "in.mkv", "in.ts"])
def test_times_are_the_players(job, name):
    """With B-frames, MP4's timestamps start late, and those of MPEG-TS always do."""
    ffmpeg(f"{PICTURE} -vf negate=enable=not(n-7) -c:v libx264 {name}")
    arguments = f"-i {name} -n 'cudaflip against=first threshold=0.7'"
    assert re.search(r"^Worst: 0\.\d{6} in frame 7, at 0\.280 s$", job(arguments).stdout, re.M)
    above, summary = map(json.loads, job(f"{arguments} --json").stdout.splitlines())
    assert (above["message"], above["input"], above["frame"]) == ("cudaflip-threshold", name, 7)
    assert above["time"] == summary["worst-time"] == pytest.approx(280e6, abs=1e5)


def test_several_jobs(job, clip, read_lines):
    Path("bad.mp4").write_text("no video")
    done = job("-i in.mp4 --results a.jsonl -i bad.mp4 --results b.jsonl cudaflip", status=2)
    assert "in.mp4: Frames compared: 9." in done.stdout
    assert len(read_lines("a.jsonl")) == 10 and not Path("b.jsonl").exists()


def test_progress(job, launcher, clip):
    plain = job("-i in.mp4 -n").stderr
    assert re.fullmatch(
        r"progress \(00:00:0\d\): .*\(100\.0 %\), [\d.]+ frames/s, 00:00:00 left\n", plain
    )
    assert job("-i in.mp4 -n -q").stderr == ""

    ours, theirs = pty.openpty()
    command = [launcher, "-i", clip, "-n", "identity sleep-time=80000"]
    subprocess.run(command, stderr=theirs, env={**os.environ, "TERM": "xterm"}, check=True)
    text = os.read(ours, 4096).decode()
    assert re.search(r"\r\x1b\[K\[#+-+\] .* left", text) and text.count("\n") == 1


def test_a_signal_while_waiting_for_an_input(job, launcher):
    os.mkfifo("pipe")
    with subprocess.Popen([launcher, "-i", "pipe", "-o", "out.mp4"]) as process:
        while process.poll() is None and not list(Path().glob("out.*")):
            time.sleep(0.02)
        process.terminate()
        assert process.wait(20) == 3
    assert os.listdir() == ["pipe"]


@pytest.mark.parametrize("page", ["tools/cudavision-launch.1", "docs/cudavision-launch.md"])
def test_every_option_is_documented(job, page):
    if not (ROOT / page).exists():
        pytest.skip("needs the source folder")
    options = set(re.findall(r"--[a-z-]+", job("--help").stdout.split("Application Options")[1]))
    text = (ROOT / page).read_text().replace("\\-", "-")
    assert len(options) > 10 and {option for option in options if option not in text} == set()
