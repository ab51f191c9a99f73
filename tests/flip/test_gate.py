# SPDX-License-Identifier: LGPL-2.1-or-later
"""What the gate fails and passes, and its margins. -s prints them."""

import numpy as np
import pytest
from PIL import Image, ImageDraw

SAVE = "cudavisionwriter location=a.jsonl arrays-location=out ! fakesink"


def draw_page(button=True):
    page = Image.new("RGB", (1280, 720), (245, 245, 245))
    pen = ImageDraw.Draw(page)
    pen.text((60, 60), "Your basket", (30, 30, 30))
    if button:
        pen.rectangle((490, 440, 790, 520), (20, 90, 200))
    return page


def test_lost_button(script, tmp_path):
    draw_page().save(tmp_path / "golden.png")
    draw_page(button=False).save(tmp_path / "render.png")
    done = script("golden-gate.sh", "golden.png", "render.png", check=False)
    assert done.returncode == 1 and "above the local threshold of 0.25" in done.stdout
    script("golden-gate.sh", "golden.png", "render.png", 0.2)


def test_margins(launch, ffmpeg, read_lines, footage, tmp_path):
    def worst(name, picture):
        Image.fromarray(np.uint8(np.clip(picture, 0, 255))).save(
            tmp_path / "a.png", compress_level=1
        )
        launch(f"filesrc location=a.png ! pngdec ! cudaflip reference-location=golden.png ! {SAVE}")
        result = read_lines("a.jsonl")[0]["flip"]
        print(f"{name}: mean {result['mean']:.3f}, local {result['local-mean']:.3f}")
        return result

    ffmpeg(f"-i {footage} -frames:v 8 -c:v libx264 -crf 18 a.mp4")
    for video, name in [(footage, "golden.png"), ("a.mp4", "encode.png")]:
        ffmpeg(f"-i {video} -vf select=not(n-6) -frames:v 1 {name}")
    golden = np.asarray(Image.open(tmp_path / "golden.png"), float)
    # Without FFmpeg's colour tags, which pngdec would not apply.
    Image.fromarray(np.uint8(golden)).save(tmp_path / "golden.png", compress_level=1)
    random = np.random.default_rng(1)

    assert worst("rounding", golden + 1)["local-mean"] < 0.125
    dithered = np.floor(golden / 4 + random.random(golden.shape)) * 4
    assert worst("dither to 6 bits", dithered)["local-mean"] < 0.125
    assert worst("CRF 18", np.asarray(Image.open(tmp_path / "encode.png")))["local-mean"] < 0.2
    for name, block in [("green", (0, 255, 0)), ("noise", random.integers(0, 256, (64, 64, 3)))]:
        damaged = golden.copy()
        damaged[100:164, 203:267] = block
        result = worst(f"a block of {name}", damaged)
        assert result["mean"] < 0.05 and result["local-mean"] > 0.3
        assert 203 < result["local-x"] < 267 and 100 < result["local-y"] < 164


def test_mask(launch, tmp_path):
    draw_page().save(tmp_path / "golden.png")
    draw_page(button=False).save(tmp_path / "render.png")
    mask = Image.new("L", (1280, 720), 255)
    ImageDraw.Draw(mask).rectangle((490, 440, 790, 520), 0)
    mask.save(tmp_path / "mask.png")
    launch(
        "filesrc location=render.png ! pngdec ! cudaflip reference-location=golden.png"
        " mask-location=mask.png threshold=0 fail-on-threshold=true ! fakesink"
    )


@pytest.mark.parametrize("pairing", ["time", "content"])
def test_failing_frame_is_saved(launch, read_lines, tmp_path, backend, pairing):
    """And the gate needs no threshold."""
    source = "videotestsrc num-buffers=3 pattern={} ! video/x-raw,format=RGB,width=64,height=48"
    done = launch(
        f"{source.format('black')} ! cudaflip name=f backend={backend} fail-on-threshold=true"
        f" pairing={pairing} ! {SAVE} {source.format('white')} ! f.reference",
        check=False,
    )
    assert done.returncode != 0 and "above the threshold of 0.05" in done.stdout
    (line,) = read_lines("a.jsonl")
    assert np.load(tmp_path / line["flip"]["map"]).min() > 0.9


def test_empty_reference_location(launch):
    done = launch(
        'videotestsrc num-buffers=2 ! cudaflip reference-location="" ! fakesink', check=False
    )
    assert done.returncode != 0 and "reference-location is empty" in done.stdout
