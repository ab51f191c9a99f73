# SPDX-License-Identifier: LGPL-2.1-or-later
"""The scripts in pipelines/ that use cudamatch."""

import pytest


@pytest.fixture
def video(launch, clip, require_elements, tmp_path):
    """The clip, whose last frame shows something else."""
    require_elements("jpegenc", "avimux", "avidemux")
    other = clip.make_scene(2).resize((clip.width, clip.height))
    other.save(tmp_path / f"frame{clip.frames - 1}.png")
    launch(f"{clip.source} ! videoconvert ! jpegenc ! avimux ! filesink location=clip.avi")
    return (tmp_path / "clip.avi").rename(tmp_path / "my clip.avi")


def test_find_logo(script, video, clip, tmp_path):
    clip.scene.crop((60, 40, 180, 140)).save(tmp_path / "my logo.png")
    done = script("find-logo.sh", "my logo.png", video, "out.avi")
    changes = [line for line in done.stdout.splitlines() if line.endswith(" s")]
    assert changes == ["found at 0.000 s", "lost at 0.400 s"]
    assert (tmp_path / "out.avi").stat().st_size > 10000


def test_track_features(script, video, tmp_path):
    script("track-features.sh", video, "out.avi")
    assert (tmp_path / "out.avi").stat().st_size > 10000


def test_export_colmap(script, video, tmp_path):
    done = script("export-colmap.sh", video, "my scene", 5)
    assert "colmap mapper" in done.stdout
    assert len(list((tmp_path / "my scene/images").iterdir())) == 3
    assert (tmp_path / "my scene/matches.txt").read_text().startswith("000000.png 000001.png\n")
    assert "not empty" in script("export-colmap.sh", video, "my scene", check=False).stdout


def test_export_colmap_repeats_no_frame_of_a_variable_rate(
    script, launch, clip, require_elements, tmp_path
):
    require_elements("jpegenc", "capssetter", "matroskamux", "matroskademux")
    launch(
        f"{clip.source} ! videoconvert ! jpegenc ! capssetter caps=image/jpeg,framerate=0/1"
        " ! matroskamux ! filesink location=clip.mkv"
    )
    script("export-colmap.sh", "clip.mkv", "scene", 30)
    images = [path.read_bytes() for path in (tmp_path / "scene/images").iterdir()]
    assert len(set(images)) == len(images) == clip.frames


def test_export_colmap_keeps_every_frame_without_timestamps(script, launch, clip, tmp_path):
    launch(f"{clip.source} ! videoconvert ! jpegenc ! filesink location=clip.mjpeg")
    assert "no timestamps" in script("export-colmap.sh", "clip.mjpeg", "scene").stdout
    assert len(list((tmp_path / "scene/images").iterdir())) == clip.frames
