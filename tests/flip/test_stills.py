# SPDX-License-Identifier: LGPL-2.1-or-later
"""reference-location: every kind of still, and files that are none."""

import struct
import wave
import zlib

import numpy as np
import pytest
from PIL import Image, ImageCms, PngImagePlugin

WIDTH, HEIGHT = 37, 23
BLOTCHES = np.random.default_rng(1).integers(0, 256, (3, 4, 3), dtype=np.uint8)
PICTURE = Image.fromarray(BLOTCHES).resize((WIDTH, HEIGHT), Image.BICUBIC)


@pytest.fixture
def compare(launch, tmp_path):
    """Scores a picture against a file. Returns what launch does, and leaves a.jsonl."""

    def run(picture, name, **options):
        has_alpha = "A" in picture.mode or "transparency" in picture.info
        picture.convert("RGBA" if has_alpha else "RGB").save(tmp_path / "frame.png")
        return launch(
            f"filesrc location=frame.png ! pngdec ! cudaflip backend=cpu reference-location={name}"
            " threshold=1 fail-on-threshold=true ! cudavisionwriter location=a.jsonl ! fakesink",
            **options,
        )

    return run


def write_deep_png(path, samples):
    """Pillow writes no 16-bit colour."""

    def chunk(kind, data):
        return struct.pack(f">I4s{len(data)}sI", len(data), kind, data, zlib.crc32(kind + data))

    colour_type = {1: 0, 2: 4, 3: 2, 4: 6}[samples.shape[2]]
    rows = b"".join(b"\0" + row.astype(">u2").tobytes() for row in samples)
    path.write_bytes(
        b"\x89PNG\r\n\x1a\n"
        + chunk(b"IHDR", struct.pack(">IIBBBBB", WIDTH, HEIGHT, 16, colour_type, 0, 0, 0))
        + chunk(b"IDAT", zlib.compress(rows))
        + chunk(b"IEND", b"")
    )


@pytest.mark.parametrize("kind", ["1", "L", "LA", "P", "P4", "PA", "RGB", "RGBA"])
def test_png(compare, read_lines, tmp_path, kind):
    picture = PICTURE.quantize(16) if kind[0] == "P" else PICTURE.convert(kind)
    options = {"P4": {"bits": 4}, "PA": {"transparency": 2}}.get(kind, {})
    if kind in ["LA", "RGBA"]:
        picture.putalpha(PICTURE.getchannel("B"))
    picture.save(tmp_path / "still.png", **options)
    compare(Image.open(tmp_path / "still.png"), "still.png")
    assert read_lines("a.jsonl")[0]["flip"]["max"] == 0


@pytest.mark.parametrize("mode", ["L", "LA", "RGB", "RGBA"])
def test_png_of_16_bits(compare, read_lines, tmp_path, mode):
    """The two bytes of a sample differ, so that their order matters."""
    picture = PICTURE.convert(mode)
    samples = np.atleast_3d(picture).astype(int) * 257
    samples[..., : 1 if mode[0] == "L" else 3] ^= 0x20
    write_deep_png(tmp_path / "still.png", samples)
    compare(picture, "still.png")
    assert read_lines("a.jsonl")[0]["flip"]["mean"] < 0.01


@pytest.mark.parametrize(
    ("mode", "options"),
    [("L", {}), ("RGB", {"subsampling": 0}), ("RGB", {"subsampling": 2, "progressive": True})],
)
def test_jpeg(compare, read_lines, tmp_path, mode, options):
    PICTURE.convert(mode).save(tmp_path / "still.jpg", quality=95, **options)
    compare(Image.open(tmp_path / "still.jpg"), "still.jpg")
    assert read_lines("a.jsonl")[0]["flip"]["max"] == 0


def test_orientation(compare, read_lines, tmp_path):
    exif = Image.Exif()
    exif[0x112] = 6
    PICTURE.transpose(Image.ROTATE_90).save(tmp_path / "still.jpg", exif=exif)
    compare(Image.open(tmp_path / "still.jpg").transpose(Image.ROTATE_270), "still.jpg")
    assert read_lines("a.jsonl")[0]["flip"]["max"] == 0


def test_png_from_bt709_video(launch, read_lines, tmp_path):
    tagged = PngImagePlugin.PngInfo()
    tagged.add(b"gAMA", struct.pack(">I", 50994))
    Image.linear_gradient("L").convert("RGB").save(tmp_path / "frame.png", pnginfo=tagged)
    launch(
        "filesrc location=frame.png ! pngdec ! cudaflip backend=cpu reference-location=frame.png"
        " ! cudavisionwriter location=a.jsonl ! fakesink"
    )
    assert read_lines("a.jsonl")[0]["flip"]["max"] == 0


def test_png_gamma(compare, read_lines, tmp_path):
    """Half of the light is 188 in sRGB."""
    linear = PngImagePlugin.PngInfo()
    linear.add(b"gAMA", struct.pack(">I", 100000))
    Image.new("L", (16, 16), 128).save(tmp_path / "still.png", pnginfo=linear)
    compare(Image.new("L", (16, 16), 188), "still.png")
    assert read_lines("a.jsonl")[0]["flip"]["mean"] < 0.01


def test_profile(compare, read_lines, tmp_path):
    """This profile is sRGB's with red and blue exchanged."""
    profile = ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes()
    swapped = profile.replace(b"rXYZ", b"?XYZ").replace(b"bXYZ", b"rXYZ").replace(b"?XYZ", b"bXYZ")
    Image.merge("RGB", PICTURE.split()[::-1]).save(tmp_path / "still.png", icc_profile=swapped)
    compare(PICTURE, "still.png")
    assert read_lines("a.jsonl")[0]["flip"]["mean"] < 0.01


def test_linear_light(compare, read_lines, tmp_path):
    """HDR-FLIP starts at the exposure that suits the brightest light, here 400 times white."""
    light = np.full((HEIGHT, WIDTH, 3), 400, "<f4")
    (tmp_path / "still.pfm").write_bytes(b"PF\n%d %d\n-1\n" % (WIDTH, HEIGHT) + light.tobytes())
    compare(PICTURE, "still.pfm")
    start = read_lines("a.jsonl")[0]["flip"]["start-exposure"]
    assert start == pytest.approx(np.log2(2.118872 / 400), abs=0.01)


@pytest.mark.parametrize(
    ("name", "kind"),
    [
        ("still", "PNG"),
        ("still.jpg", "PNG"),
        ("still.mp3", "PNG"),
        ("100%d-été#?[1].png", "PNG"),
        ("still.ppm", "PPM"),
        ("still.bmp", "BMP"),
        ("still.tiff", "TIFF"),
        ("still.webp", "WEBP"),
    ],
)
def test_names_and_kinds(compare, read_lines, tmp_path, name, kind):
    PICTURE.save(tmp_path / name, kind, lossless=True)
    compare(PICTURE, name)
    assert read_lines("a.jsonl")[0]["flip"]["max"] == 0


def write_bad_file(path, kind):
    if kind == "folder":
        path.mkdir()
    elif kind == "empty":
        path.touch()
    elif kind == "text":
        path.write_text("This is no picture.\n" * 20)
    elif kind == "drawing":
        path.write_text('<svg xmlns="http://www.w3.org/2000/svg" width="37" height="23"/>')
    elif kind == "sound":
        with wave.open(str(path), "wb") as sound:
            sound.setparams((1, 2, 8000, 0, "NONE", ""))
            sound.writeframes(bytes(8000))
    elif kind == "too-wide":
        Image.new("L", (32769, 1)).save(path, "PNG")
    elif kind != "missing":
        damage, file_format = kind.split("-")
        PICTURE.save(path, file_format)
        data = path.read_bytes()
        cut = len(data) * 9 // 10
        path.write_bytes(data[:cut] if damage == "cut" else data[:60] + bytes(20) + data[80:])


@pytest.mark.parametrize(
    "kind",
    [
        "missing",
        "folder",
        "empty",
        "text",
        "drawing",
        "sound",
        "too-wide",
        "cut-PNG",
        "cut-JPEG",
        "holed-PNG",
    ],
)
def test_bad_file(compare, tmp_path, kind):
    write_bad_file(tmp_path / "golden.png", kind)
    many_cores = {"VIPS_CONCURRENCY": "16"}
    done = compare(PICTURE, "golden.png", check=False, timeout=25, env=many_cores)
    assert done.returncode != 0
    (error,) = [
        line for line in done.stdout.splitlines() if "GstCudaFlip" in line and "ERROR" in line
    ]
    assert '"golden.png"' in error
