# SPDX-License-Identifier: LGPL-2.1-or-later
"""Following objects, from the picture that names them to the files. With -s, see the figures."""

import numpy as np
import pytest
from PIL import Image
from scipy import ndimage

WIDTH, HEIGHT = 192, 128
RED, BLUE, GREEN, YELLOW = (200, 60, 50), (60, 70, 210), (90, 150, 100), (220, 200, 70)


def texture(colour, seed):
    noise = np.random.default_rng(seed).normal(size=(HEIGHT, WIDTH))
    return np.clip(colour + 120 * ndimage.gaussian_filter(noise, 1.5)[..., None], 0, 255)


def disc(x, y, radius=18):
    rows, columns = np.indices((HEIGHT, WIDTH))
    return np.hypot(columns - x, rows - y) <= radius


def scene(*discs, seed=0):
    """A frame with a textured disc for each (x, y, colour), and the discs' numbers."""
    frame, truth = texture(GREEN, seed), np.zeros((HEIGHT, WIDTH), np.uint8)
    for number, (x, y, colour) in enumerate(discs, 1):
        inside = disc(x, y)
        frame[inside] = np.roll(texture(colour, seed + sum(colour)), (y, x), (0, 1))[inside]
        truth[inside] = number
    return frame.astype(np.uint8), truth


def two_movers(count):
    pairs = [scene((40 + 5 * i, 36, RED), (150 - 4 * i, 84 + i, BLUE)) for i in range(count)]
    return [frame for frame, _ in pairs], [truth for _, truth in pairs]


def overlap(first, second):
    return (first & second).sum() / (first | second).sum()


@pytest.fixture
def source(tmp_path):
    def write(frames):
        (tmp_path / "frames").write_bytes(b"".join(frame.tobytes() for frame in frames))
        return (
            f"filesrc location=frames blocksize={frames[0].size}"
            f" ! rawvideoparse format=rgb width={WIDTH} height={HEIGHT}"
        )

    return write


@pytest.fixture
def follow(launch, source, read_lines, tmp_path):
    """follow(frames, mask) is each frame's result, and what the pipeline printed."""

    def run(frames, mask, properties="backend=cpu"):
        if not isinstance(mask, str):
            Image.fromarray(mask).save(tmp_path / "mask.png")
        done = launch(
            f"{source(frames)} ! cudasuperpixel count=50 {properties}"
            f" objects-location={mask if isinstance(mask, str) else 'mask.png'}"
            " ! cudavisionwriter location=a.jsonl arrays-location=out ! fakesink",
            flags=["-m"],
        )
        results = [line["superpixel"] for line in read_lines("a.jsonl")]
        for result in results:
            result |= {key: np.load(tmp_path / result[key]) for key in ("objects", "object-boxes")}
        return results, done.stdout

    return run


@pytest.mark.parametrize("temporal", ["true", "false"])
def test_two_objects(follow, backend, temporal):
    frames, truths = two_movers(12)
    results, printed = follow(frames, truths[0], f"backend={backend} temporal={temporal}")
    assert (results[0]["objects"] == truths[0]).all()
    assert "object-lost" not in printed
    for result, truth in zip(results, truths, strict=True):
        assert result["object-count"] == 2
        for number, box in enumerate(result["object-boxes"], 1):
            assert overlap(result["objects"] == number, truth == number) > 0.93
            y, x = np.nonzero(result["objects"] == number)
            assert list(box) == [x.min(), y.min(), np.ptp(x) + 1, np.ptp(y) + 1, len(x)]


def test_an_object_is_followed_behind_a_mask(follow, backend, tmp_path):
    frames, truths = two_movers(18)
    shown = np.ones((HEIGHT, WIDTH), bool)
    shown[:60, 50:100] = False
    Image.fromarray(shown).save(tmp_path / "shown.png")
    results, printed = follow(frames, truths[0], f"backend={backend} mask-location=shown.png")
    assert "object-lost" not in printed
    for result in results:
        assert result["object-count"] == 2 and not result["objects"][~shown].any()
        assert result["object-boxes"][0, 4] == (result["objects"] == 1).sum()
    assert not results[7]["object-boxes"][0].any()
    assert overlap(results[-1]["objects"] == 1, truths[-1] == 1) > 0.93


@pytest.mark.parametrize(("gain", "lift"), [(0.5, 127), (0.6, 0), (0.15, 0)])
def test_a_flash_or_a_dip_loses_nothing(follow, gain, lift):
    frames, truths = two_movers(8)
    frames[3] = (frames[3] * gain + lift).astype(np.uint8)
    results, _ = follow(frames, truths[0])
    assert overlap(results[-1]["objects"] == 1, truths[-1] == 1) > 0.9


@pytest.mark.parametrize("pan", [0, 1])
def test_an_object_at_rest_keeps_its_shape(follow, pan):
    """Part of it has the colour of the ground, and a thing of its own colour touches it."""
    frame, truth = scene((60, 60, RED), (92, 60, RED), (45, 80, GREEN))
    random = np.random.default_rng(0)
    frames = [np.roll(frame, pan * i, 1) + random.normal(0, 2, frame.shape) for i in range(30)]
    results, _ = follow([np.clip(f, 0, 255).astype(np.uint8) for f in frames], truth % 2)
    assert overlap(results[-1]["objects"] > 0, np.roll(truth % 2, pan * 29, 1) > 0) > 0.85


def test_a_distant_thing_of_the_same_colour_is_not_taken(follow):
    """It lies in the corner of a slanting object's box, and moves with it."""
    rows, columns = np.indices((HEIGHT, WIDTH))
    bar = (abs(columns - rows - 10) < 10) & (abs(rows - 64) < 50)
    both = (bar | disc(108, 32, 10))[..., None]
    frames = [
        np.where(np.roll(both, 4 * i, 1), np.roll(texture(RED, 1), 4 * i, 1), texture(GREEN, 0))
        for i in range(10)
    ]
    results, _ = follow([frame.astype(np.uint8) for frame in frames], bar.astype(np.uint8))
    found = results[-1]["objects"] > 0
    assert not (found & disc(108 + 36, 32, 12)).any()
    assert overlap(found, np.roll(bar, 36, 1)) > 0.85


ENDINGS = {
    "leaves": ([scene((60 - 8 * i, 60, RED), (130, 60, RED)) for i in range(16)], "gone"),
    "vanishes": ([scene((60, 60, RED), (130, 60, RED))] * 3 + [scene((130, 60, RED))] * 4, "gone"),
    "is-replaced": ([scene((60, 60, RED))] * 3 + [scene((60, 60, BLUE))] * 4, "gone"),
    "is-covered": (
        [scene((60, 60, RED), (x, 60, BLUE)) for x in [*range(114, 59, -6), 60, 60, 60, 60]],
        "gone",
    ),
    "cut": ([scene((60, 60, RED))] * 3 + [scene((84, 70, RED), seed=9)] * 4, "cut"),
}


@pytest.mark.parametrize("ending", ENDINGS)
def test_a_lost_object_is_reported_and_stays_lost(follow, ending):
    pairs, reason = ENDINGS[ending]
    results, printed = follow([frame for frame, _ in pairs], pairs[0][1] == 1)
    assert [result["object-count"] for result in results[:3] + results[-3:]] == [1] * 3 + [0] * 3
    assert not results[-1]["objects"].any() and not results[-1]["object-boxes"].any()
    assert printed.count("cudasuperpixel-object-lost") == 1
    assert f"object=(int)1, reason=(string){reason}" in printed


def painted(truth, colours, soft=0):
    picture = np.array(colours, float)[truth]
    return Image.fromarray(ndimage.gaussian_filter(picture, (soft, soft, 0)).round().astype("u1"))


def paletted(truth):
    picture = Image.fromarray(truth)
    picture.putpalette([0, 0, 0, 128, 0, 0, 0, 128, 0])
    return picture


BLACK, WHITE = (0, 0, 0), (255, 255, 255)
# The picture, its name, its number of objects, and the share of pixels that may differ.
PICTURES = {
    "palette": (paletted, "a.png", 2, 0),
    "gif": (paletted, "a.gif", 2, 0),
    "16-bit": (lambda t: Image.fromarray(t.astype(np.uint16)), "a.png", 2, 0),
    "bitmap": (lambda t: Image.fromarray(t > 0), "a.bmp", 1, 0),
    "larger": (lambda t: Image.fromarray(t.repeat(2, 0).repeat(2, 1)), "a.png", 2, 0),
    "layer": (lambda t: painted(t, [(*WHITE, 0), (*RED, 90), (*BLUE, 90)]), "a.png", 2, 0),
    "black-layer": (lambda t: painted(t, [(*BLACK, 0), *[(*BLACK, 255)] * 2]), "a.png", 1, 0),
    "soft": (lambda t: painted(t, [BLACK, (128, 128, 128), WHITE], 1), "a.png", 2, 0.003),
    "jpeg": (lambda t: painted(t, [BLACK, WHITE, WHITE]), "a.jpg", 1, 0),
    "colour-jpeg": (lambda t: painted(t, [BLACK, RED, BLUE]), "a.jpg", 2, 0.003),
}


@pytest.mark.parametrize("kind", PICTURES)
def test_pictures_as_people_save_them(follow, tmp_path, kind):
    make, name, count, share = PICTURES[kind]
    frames, truths = two_movers(1)
    make(truths[0]).save(tmp_path / name)
    result = follow(frames, name)[0][0]
    assert len(result["object-boxes"]) == count
    assert (result["objects"] != np.minimum(truths[0], count)).mean() <= share


@pytest.mark.parametrize(
    ("picture", "words"),
    [
        (np.zeros((HEIGHT, WIDTH), np.uint8), "all black"),
        (scene((60, 60, RED))[0], "leave the rest black"),
        (disc(60, 60).T, "is 128x192, which is not the shape of the video's 192x128"),
        (np.arange(96, dtype="u1").reshape(8, 12).repeat(16, 0).repeat(16, 1) * 2, "more than 64"),
    ],
    ids=["empty", "photograph", "turned", "too-many"],
)
def test_wrong_pictures(launch, source, tmp_path, picture, words):
    Image.fromarray(picture).save(tmp_path / "a.png")
    done = launch(
        f"{source([scene()[0]])} ! cudasuperpixel objects-location=a.png ! fakesink", check=False
    )
    assert done.returncode != 0 and '"a.png"' in done.stdout and words in done.stdout


@pytest.fixture
def draw(launch, source, tmp_path, backend):
    def run(frames, mask, overlay, pixels="RGB"):
        Image.fromarray(mask).save(tmp_path / "mask.png")
        launch(
            f"{source(frames)} ! videoconvert ! video/x-raw,format={pixels} ! cudasuperpixel"
            f" backend={backend} count=50 objects-location=mask.png overlay={overlay}"
            " ! filesink location=drawn"
        )
        return np.fromfile(tmp_path / "drawn", np.uint8).reshape(-1, HEIGHT, WIDTH, len(pixels))

    return run


def test_overlays(draw):
    frame, truth = scene((60, 60, YELLOW), (130, 60, YELLOW))
    assert (draw([frame], truth, "matte")[0] == 255 * (truth > 0)[..., None]).all()
    assert (draw([frame], truth, "matte", "RGBA")[0] == np.dstack([frame, 255 * (truth > 0)])).all()

    tinted = draw([frame], truth, "objects")[0]
    assert ((tinted != frame).any(axis=2) == (truth > 0)).all()
    assert (tinted[60, 42] == tinted[42, 60]).all() and (tinted[42, 60] != tinted[42, 130]).any()

    first, second = draw([frame] * 2, truth, "ids")
    assert (first == second).all(axis=2).mean() > 0.97
    assert len(np.unique(first.reshape(-1, 3), axis=0)) == pytest.approx(50, abs=2)

    assert (draw([np.full_like(frame, 255)], truth, "borders")[0] < 128).mean() > 0.03


@pytest.mark.parametrize(("size", "count"), [((192, 128), 400), ((1280, 900), 70000)])
def test_the_writer_saves_png(launch, read_lines, tmp_path, size, count):
    Image.fromarray(two_movers(1)[1][0]).resize(size, Image.NEAREST).save(tmp_path / "mask.png")
    launch(
        f"videotestsrc num-buffers=1 ! video/x-raw,width={size[0]},height={size[1]}"
        f" ! cudasuperpixel count={count} objects-location=mask.png"
        " ! cudavisionwriter location=a.jsonl arrays-location=a"
        " ! cudavisionwriter location=b.jsonl arrays-location=b png=true ! fakesink"
    )
    plain, packed = (read_lines(name)[0]["superpixel"] for name in ("a.jsonl", "b.jsonl"))
    objects, labels = (Image.open(tmp_path / packed[key]) for key in ("objects", "labels"))
    assert objects.getpalette()[:12] == [0, 0, 0, 128, 0, 0, 0, 128, 0, 128, 128, 0]
    assert (np.asarray(objects) == np.load(tmp_path / plain["objects"])).all()
    labels = np.asarray(labels) @ [1, 256, 65536] if count > 65536 else np.asarray(labels)
    assert (labels == np.load(tmp_path / plain["labels"])).all()
    assert packed["ids"].endswith(".npy")


@pytest.mark.parametrize("mode", ["RGB", "RGBA"])
def test_the_script(script, tmp_path, mode):
    frames, truths = two_movers(4)
    for folder in ("in", "matte", "preview"):
        (tmp_path / folder).mkdir()
    for index, frame in enumerate([*frames, scene(seed=9)[0]]):
        Image.fromarray(frame).convert(mode).save(tmp_path / f"in/{index}.png")
    Image.fromarray(truths[0]).save(tmp_path / "a ! b.png")

    assert (
        "object 2 lost at" in script("follow-objects.sh", "a ! b.png", "in", "matte/%d.png").stdout
    )
    matte = np.asarray(Image.open(tmp_path / "matte/3.png").convert("L"))
    assert set(np.unique(matte)) == {0, 255} and overlap(matte > 0, truths[3] > 0) > 0.93
    script("follow-objects.sh", "a ! b.png", "in", "preview/%d.png", "preview")
    preview = np.asarray(Image.open(tmp_path / "preview/3.png").convert("RGB"))
    assert ((preview != frames[3]).any(axis=2) == (matte > 0)).all()


def test_a_real_sequence(launch, data_set, read_lines, tmp_path, backend):
    folder = data_set("video-masks")
    truths = sorted((folder / "truth").glob("*.png"))
    (tmp_path / "images").symlink_to(folder / "images")
    (tmp_path / "first.png").symlink_to(truths[0])
    launch(
        "multifilesrc location=images/%05d.jpg caps=image/jpeg,framerate=24/1 ! jpegdec"
        f" ! cudasuperpixel backend={backend} overlay=none objects-location=first.png"
        " ! cudavisionwriter location=a.jsonl arrays-location=out ! fakesink"
    )
    scores, chosen = [], None
    for line, path in zip(read_lines("a.jsonl"), truths, strict=True):
        objects, labels, ids = (
            np.load(tmp_path / line["superpixel"][key]) for key in ("objects", "labels", "ids")
        )
        truth = np.asarray(Image.open(path).convert("L")) > 0
        if chosen is None:
            chosen = ids[ndimage.mean(truth, labels, range(len(ids))) > 0.5]
        scores.append([overlap(objects > 0, truth), overlap(np.isin(ids, chosen)[labels], truth)])
    means = np.mean(scores[1:], axis=0)
    print("\nJ of objects, and by ids:", means.round(3))
    assert (means >= [0.72, 0.7]).all()
