# SPDX-License-Identifier: LGPL-2.1-or-later
"""The HTML report, in Debian's Chromium. It opens a local file, and can resolve no host."""

import html.parser
import os
import shutil
import subprocess

import numpy as np
import pytest
from PIL import Image

ODD_NAME = "<img src=x onerror=document.write(1)> & 'b\" ü.mp4"


class Page(html.parser.HTMLParser):
    def __init__(self, text):
        super().__init__()
        self.tags, self.text = [], ""
        self.feed(text)

    def handle_starttag(self, tag, attrs):
        self.tags.append((tag, dict(attrs)))

    def handle_data(self, data):
        self.text += data

    def find(self, name):
        return [attributes for tag, attributes in self.tags if tag == name]


@pytest.fixture
def browse(tmp_path):
    """browse("a.html") is the browser's document and a screenshot."""
    browser = shutil.which("chromium-headless-shell")
    if not browser:
        pytest.skip("needs chromium-headless-shell")

    def run(name):
        command = [
            browser, "--disable-gpu", "--disable-background-networking", "--no-proxy-server",
            "--host-resolver-rules=MAP * ~NOTFOUND", f"--user-data-dir={tmp_path / 'profile'}",
            "--window-size=1200,2400", f"--screenshot={tmp_path / 'page.png'}", "--dump-dom",
            # Chromium's sandbox does not start for root.
            *["--no-sandbox"] * (os.geteuid() == 0), (tmp_path / name).as_uri(),
        ]  # fmt: skip
        no_bus = {f"DBUS_{kind}_BUS_ADDRESS": "disabled:" for kind in ["SYSTEM", "SESSION"]}
        env = {"HOME": str(tmp_path), "PATH": os.defpath, **no_bus}
        document = subprocess.check_output(command, env=env, timeout=100)
        return Page(document.decode()), np.asarray(Image.open(tmp_path / "page.png").convert("RGB"))

    return run


def test_encodes(script, ffmpeg, browse, h264, pan, tmp_path):
    ffmpeg(f"-i {pan} -c:v libx264 -crf 25 a.mp4")
    ffmpeg(f"-i {pan} -c:v libx264 -crf 40 -vf select=n-3,setpts=N/30/TB b.mp4")
    (tmp_path / "b.mp4").rename(tmp_path / ODD_NAME)
    script("compare-encode.sh", pan, "a.mp4", ODD_NAME, "--report", "a.html")

    page, screen = browse("a.html")
    assert page.text.count(ODD_NAME) == 3 and "Dropped" in page.text
    assert [len(page.find(tag)) for tag in ["polyline", "circle", "img", "script"]] == [2, 2, 6, 0]
    assert all(image["src"].startswith("data:image/png") for image in page.find("img"))
    for line_colour in [(0x00, 0x72, 0xB2), (0xD5, 0x5E, 0x00)]:
        assert (screen == line_colour).all(axis=2).sum() > 600
    # The pictures were decoded.
    assert (np.ptp(screen, axis=2) > 30).sum() > 4 * 320 * 240


def test_gate(script, tmp_path):
    Image.new("RGB", (640, 360), "white").save(tmp_path / "golden.png")
    Image.new("RGB", (640, 360), "red").save(tmp_path / "render.png")
    script("golden-gate.sh", "--report", "a.html", "golden.png", "golden.png")
    assert sorted(path.name for path in tmp_path.iterdir()) == ["golden.png", "render.png"]

    done = script("golden-gate.sh", "--report=a.html", "golden.png", "render.png", check=False)
    page = Page((tmp_path / "a.html").read_text())
    assert done.returncode == 1 and "above the threshold" in page.text
    assert len(page.find("img")) == 6

    done = script("golden-gate.sh", "--report=render.png", "golden.png", "render.png", check=False)
    assert done.returncode == 2 and Image.open(tmp_path / "render.png").size == (640, 360)
