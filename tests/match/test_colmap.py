# SPDX-License-Identifier: LGPL-2.1-or-later
"""The files that cudavisionwriter's colmap-location saves."""

import re
import shutil
import subprocess

import numpy as np
import pytest
from PIL import Image
from scipy import ndimage
from scipy.spatial import procrustes
from scipy.spatial.transform import Rotation

WRITER = "cudavisionwriter colmap-location=scene"


def read_features(folder, image):
    header, *rows = (folder / "features" / f"{image}.txt").read_text().splitlines()
    assert header == f"{len(rows)} 128"
    return np.array([row.split(" ") for row in rows], float).reshape(-1, 132)


def read_pairs(folder):
    *blocks, rest = (folder / "matches.txt").read_text().split("\n\n")
    assert rest == ""
    lines = [block.splitlines() for block in blocks]
    return {tuple(names.split()): np.loadtxt(rows, int, ndmin=2) for names, *rows in lines}


def median_shift(folder, names, pairs):
    earlier, later = (read_features(folder, name) for name in names)
    return np.median(earlier[pairs[:, 0], :2] - later[pairs[:, 1], :2], axis=0)


def test_export(launch, read_lines, clip, backend, tmp_path):
    launch(
        f"{clip.source} ! cudasift backend={backend} ! cudamatch backend={backend} window=2"
        f" ! {WRITER} location=out.jsonl arrays-location=out ! fakesink"
    )
    folder = tmp_path / "scene"
    for n, line in enumerate(read_lines("out.jsonl")):
        x, y, size, angle = np.load(tmp_path / line["sift"]["keypoints"]).T[:4]
        features = read_features(folder, f"{n:06}.png")
        assert np.array_equal(Image.open(folder / f"images/{n:06}.png"), clip.frame(n))
        assert np.allclose(features.T[:4], [x + 0.5, y + 0.5, size / 2, np.radians(angle)])
        assert np.array_equal(features[:, 4:], np.load(tmp_path / line["sift"]["descriptors"]))

    pairs = read_pairs(folder)
    assert len(pairs) == 2 * clip.frames - 3
    for names, rows in pairs.items():
        apart = int(names[1][:6]) - int(names[0][:6])
        assert len(set(rows[:, 0])) == len(set(rows[:, 1])) == len(rows) > 50
        assert np.allclose(
            median_shift(folder, names, rows), np.multiply(clip.step, apart), atol=0.1
        )


@pytest.mark.parametrize(
    ("between", "images", "steps"),
    [
        ("videorate drop-only=true ! video/x-raw,framerate=5/1", 3, 2),
        ("videorate ! video/x-raw,framerate=20/1", 5, 1),
        ("videoscale ! video/x-raw,width=120,height=88", 5, 0.5),
    ],
    ids=["dropped", "repeated", "scaled"],
)
def test_frames_changed_after_matching(launch, clip, tmp_path, between, images, steps):
    launch(
        f"{clip.source} ! cudasift overlay=none ! cudamatch window=2 overlay=none ! {between}"
        f" ! {WRITER} ! fakesink"
    )
    folder = tmp_path / "scene"
    names = sorted(path.name for path in (folder / "images").iterdir())
    last = tuple(names[-2:])
    assert len(names) == images
    shift = median_shift(folder, last, read_pairs(folder)[last])
    assert np.allclose(shift, np.multiply(clip.step, steps), atol=0.1)


def test_blank_grey_frames(launch, tmp_path):
    source = "videotestsrc pattern=white num-buffers=2 ! video/x-raw,format=GRAY8,width=33,height=9"
    launch(f"{source} ! cudasift ! cudamatch ! {WRITER} ! fakesink")
    image = Image.open(tmp_path / "scene/images/000001.png")
    assert (image.mode, image.size) == ("L", (33, 9))
    assert len(read_features(tmp_path / "scene", "000001.png")) == 0
    assert read_pairs(tmp_path / "scene") == {}


@pytest.mark.parametrize(
    ("between", "warnings"), [("queue", 0), ("tee name=t ! queue ! fakesink t. ! queue", 1)]
)
def test_warns_of_drawn_frames(launch, clip, between, warnings):
    done = launch(f"{clip.source} ! cudasift ! {between} ! {WRITER} ! fakesink")
    assert done.stdout.count("overlay is already drawn") == warnings


@pytest.mark.parametrize("name", ["matches.txt", "images/000001.png", "features/000001.png.txt"])
def test_cannot_write(launch, clip, tmp_path, name):
    path = tmp_path / "scene" / name
    path.parent.mkdir(parents=True)
    # The list of matches grows in place. The others are written elsewhere, and then renamed.
    if name == "matches.txt":
        path.symlink_to("/dev/full")
    else:
        path.mkdir()
    done = launch(f"{clip.source} ! cudasift ! cudamatch ! {WRITER} ! fakesink", check=False)
    assert done.returncode != 0
    cause = "No space left" if name == "matches.txt" else ".*Is a directory"
    assert len(re.findall(f'"scene/{name}": {cause}', done.stdout)) == 1
    assert done.stdout.count("ERROR: from element /GstPipeline:pipeline0/GstCuda") == 1
    assert list(path.parent.glob(path.name + ".*")) == []


def test_says_to_add_cudasift(launch):
    done = launch(f"videotestsrc num-buffers=1 ! {WRITER} ! fakesink", check=False)
    assert done.returncode != 0
    assert "add a cudasift" in done.stdout


def render_room(centre, width=400, height=300):
    """The inside of a blotchy cube that reaches from -1 to 1, seen from centre along z."""
    noise = np.random.default_rng(1).uniform(0, 255, (48, 48, 48))
    x, y = np.meshgrid(np.arange(width) - (width - 1) / 2, np.arange(height) - (height - 1) / 2)
    rays = np.stack([x, y, np.full_like(x, 0.6 * width)], axis=-1)
    points = centre + rays * ((np.sign(rays) - centre) / rays).min(axis=-1, keepdims=True)
    cells = np.moveaxis((points + 1) * 23.5, -1, 0)
    return Image.fromarray(ndimage.map_coordinates(noise, cells, order=1).astype(np.uint8))


@pytest.mark.skipif(not shutil.which("colmap"), reason="needs COLMAP")
def test_colmap_reconstructs_the_cameras(launch, tmp_path):
    def colmap(arguments):
        subprocess.run(["colmap", *arguments.split()], cwd=tmp_path / "scene", check=True)

    centres = np.array([[0.15 * n - 0.3, 0.1 * (n % 2), 0.03 * n * n - 0.9] for n in range(5)])
    for n, centre in enumerate(centres):
        render_room(centre).save(tmp_path / f"frame{n}.png")
    launch(
        "multifilesrc location=frame%d.png caps=image/png ! pngdec"
        f" ! cudasift max-features=500 ! cudamatch window=8 ! {WRITER} ! fakesink"
    )
    (tmp_path / "scene/sparse").mkdir()
    database = "--database_path scene.db"
    colmap(
        f"feature_importer {database} --image_path images --import_path features"
        " --ImageReader.camera_model SIMPLE_PINHOLE --ImageReader.camera_params 240,200,150"
    )
    colmap(
        f"matches_importer {database} --match_list_path matches.txt --match_type raw"
        " --SiftMatching.use_gpu 0"
    )
    colmap(
        f"mapper {database} --image_path images --output_path sparse"
        " --Mapper.ba_refine_focal_length 0"
    )
    colmap("model_converter --input_path sparse/0 --output_path . --output_type TXT")

    lines = (tmp_path / "scene/images.txt").read_text().splitlines()
    images = sorted([line.split() for line in lines if line.endswith(".png")], key=lambda w: w[-1])
    poses = np.array([words[1:8] for words in images], float)
    found = -Rotation.from_quat(poses[:, [1, 2, 3, 0]]).inv().apply(poses[:, 4:])
    assert len(found) == len(centres)
    # The relative squared error that is left after the best shift, turn and zoom.
    assert procrustes(centres, found)[2] < 0.01**2
