# SPDX-License-Identifier: LGPL-2.1-or-later
"""The manual is true to the code."""

import re
import subprocess
from collections import namedtuple
from fractions import Fraction
from pathlib import Path

import numpy
import pytest

ROOT = Path(__file__).parents[2]
PAGES = sorted([*ROOT.glob("README.md"), *ROOT.glob("docs/*.md")])
# They describe the properties that several elements have.
SHARED_PAGES = [ROOT / "docs/elements.md", ROOT / "docs/reference.md"]
ELEMENT = r"cuda(?:superpixel|sift|match|flip|saliency|visionoverlay|visionwriter)"

pytestmark = pytest.mark.skipif(not (ROOT / "NEWS").exists(), reason="needs the source folder")

Row = namedtuple("Row", "default meaning")


def property_rows(page):
    """The rows of the page's tables that have a Default column, by property."""
    rows = {}
    for table in re.findall(r"^\|[^|]*\| Default \|.*\n(?:\|.*\n)+", page.read_text(), re.M):
        for line in table.splitlines()[2:]:
            first, default, meaning = (cell.strip() for cell in line.split("|")[1:4])
            names, defaults = re.findall(r"`([\w-]+)`", first), default.split(", ")
            for index, name in enumerate(names):
                rows[name] = Row(defaults[index] if len(defaults) > 1 else default, meaning)
    return rows


def nicks_of(element, name):
    """From gst-inspect, as what PyGObject makes of a plugin's enums depends on its version."""
    listing = subprocess.check_output(["gst-inspect-1.0", element], text=True)
    entry = re.search(rf"^  {name} *: .*\n(?:(?:   .*)?\n)*", listing, re.MULTILINE)[0]
    return {int(value, 0): nick for value, nick in re.findall(r"\((\w+)\): (\S+) +- ", entry)}


def is_default(spec, nicks, cell):
    """A cell in words, such as "By profile", is left to the reader."""
    if cell[:1].isupper() or spec.value_type.name == "GstFraction":
        return True
    text, default = cell.strip("`"), spec.default_value
    if nicks:
        return sum(value for value in nicks if nicks[value] in text.split("+")) == int(default)
    if default is None or isinstance(default, bool | str):
        return text == ("" if default is None else str(default).lower())
    number = text.replace(" ms", "e6").split()[0].strip("`")
    stated = int(number, 16) if number.startswith("0x") else float(Fraction(number))
    return stated == pytest.approx(default, rel=0 if isinstance(default, int) else 1e-3)


def test_property_tables(properties_of, element):
    own_page = ROOT / f"docs/{element}.md"
    own = property_rows(own_page) if element != "cudavisionoverlay" else {}
    shared = {name: row for page in SHARED_PAGES for name, row in property_rows(page).items()}
    rows, specs = shared | own, properties_of(element)
    text = "".join(page.read_text() for page in [own_page, *SHARED_PAGES] if page.exists())

    assert not own.keys() - specs.keys(), "only in the manual"
    assert not specs.keys() - rows.keys(), "only in the code"
    for name, spec in specs.items():
        nicks = nicks_of(element, name)
        if name not in {"active-backend", "processing-time"}:
            assert is_default(spec, nicks, rows[name].default), name
        assert all(re.search(rf"[`=+]{nick}\b", text) for nick in nicks.values()), name
        ends = re.search(r"(?:, (-?[\d.]+)|\bup) to (\d+)\b", rows[name].meaning)
        if ends and hasattr(spec, "minimum"):
            assert float(ends[1] or spec.minimum) == pytest.approx(spec.minimum), name
            assert float(ends[2]) == spec.maximum, name


def test_shared_tables_name_real_properties(properties_of):
    real = {"qos"}.union(*(properties_of(name) for name in ["cudasift", "cudamatch", "cudaflip"]))
    for page in SHARED_PAGES:
        assert set() < property_rows(page).keys() <= real


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_examples_set_real_properties(gst, page):
    for use in re.findall(rf"\b{ELEMENT}(?: +[\w-]+=[\w.+/-]+)+", page.read_text()):
        gst.parse_launch_full(use, None, gst.ParseFlags.FATAL_ERRORS)


def anchors_of(page):
    headings = re.findall(r"^#+ (.*)", page.read_text(), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_and_paths_resolve(page):
    text = page.read_text()
    for path, anchor in re.findall(r"\]\((?!\w+:)([^)#\s]*)#?([^)\s]*)\)", text):
        target = page.parent / path if path else page
        assert target.exists(), path
        assert not anchor or anchor in anchors_of(target), f"{path}#{anchor}"
    folders = "cuda|gst|lib|pipelines|tests|tools|training"
    for path in re.findall(rf"(?<![\w/.-])(?:{folders})/[a-z\d_/-]+\.(?:cu?h?|h|py|sh)\b", text):
        assert (ROOT / path).exists(), path


def test_every_page_and_script_can_be_found():
    readme, scripts = (ROOT / "README.md").read_text(), (ROOT / "docs/pipelines.md").read_text()
    assert [page.name for page in ROOT.glob("docs/*.md") if f"docs/{page.name}" not in readme] == []
    assert [path.name for path in ROOT.glob("pipelines/*.sh") if path.name not in scripts] == []


def test_the_python_in_results_md(gst, pan, monkeypatch, tmp_path):
    pipeline = gst.parse_launch(
        f"filesrc location={pan} ! decodebin ! cudasift ! cudamatch ! appsink name=sink sync=false"
    )
    pipeline.set_state(gst.State.PLAYING)
    samples = [pipeline.get_by_name("sink").emit("pull-sample") for _ in range(2)]
    pipeline.set_state(gst.State.NULL)

    monkeypatch.chdir(tmp_path)
    (tmp_path / "a.mp4").symlink_to(pan)
    names = {"numpy": numpy, "buffer": samples[1].get_buffer()}
    page = (ROOT / "docs/results.md").read_text()
    exec("".join(re.findall(r"```python\n(.*?)```", page, re.DOTALL)), names)
    assert names["count"] > 0 and names["keypoints"].shape == (names["count"], 6)
    assert names["homography"][0, 2] == pytest.approx(-4, abs=0.5)
