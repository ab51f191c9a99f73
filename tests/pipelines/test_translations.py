# SPDX-License-Identifier: LGPL-2.1-or-later
"""The template and the catalogues in po/. `make -C build/po update-po` brings them up to date."""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
TEMPLATE = ROOT / "po/gst-cudavision.pot"

pytestmark = pytest.mark.skipif(
    not TEMPLATE.exists() or not shutil.which("xgettext"),
    reason="needs the source folder, and gettext",
)

# The catalogues are not installed, so this points the loaded plugin at them.
FAIL_TO_WRITE = """
import locale, sys, gi
gi.require_version("Gst", "1.0")
from gi.repository import Gst
locale.setlocale(locale.LC_ALL, "")
Gst.init(None)
pipeline = Gst.parse_launch("videotestsrc ! cudavisionwriter location=/dev/null/a ! fakesink")
locale.bindtextdomain("gst-cudavision", sys.argv[1])
pipeline.set_state(Gst.State.PAUSED)
print(pipeline.get_bus().pop_filtered(Gst.MessageType.ERROR).parse_error()[0].message)
pipeline.set_state(Gst.State.NULL)
"""


def messages_of(*command):
    text = subprocess.check_output([*command, "--no-wrap", "--output=-"], cwd=ROOT, text=True)
    return set(re.findall(r'^msgid "(.+)"$', text, re.MULTILINE))


def test_the_template_is_current():
    sources = {
        str(path.relative_to(ROOT))
        for folder in ["cuda", "gst", "lib", "tools"]
        for path in (ROOT / folder).rglob("*")
        if path.suffix in {".c", ".h", ".cu", ".cuh"} and re.search(r"\bN?_ \(", path.read_text())
    }
    assert set((ROOT / "po/POTFILES.in").read_text().split()) == sources
    in_sources = messages_of("xgettext", "-LC", "-k_", "-kN_", "--from-code=UTF-8", *sources)
    assert in_sources and messages_of("msgcat", TEMPLATE) == in_sources


@pytest.mark.parametrize("language", ["de", "es", "fr"])
def test_the_catalogue_is_complete(language):
    catalogue = ROOT / f"po/{language}.po"
    assert language in (ROOT / "po/LINGUAS").read_text().split()
    assert "Machine-translated" in catalogue.read_text(encoding="utf-8")
    subprocess.run(["msgcmp", catalogue, TEMPLATE], check=True)
    subprocess.run(["msgfmt", "--check", "--output-file=/dev/null", catalogue], check=True)


@pytest.mark.parametrize(
    ("language", "start"),
    [
        ("de", "In „/dev/null/a“ konnte nicht geschrieben werden"),
        ("es", "No se pudo escribir en «/dev/null/a»"),
        ("fr", "Impossible d’écrire dans « /dev/null/a »"),
    ],
)
def test_a_translated_error(system_python, german, tmp_path, language, start):
    compiled = tmp_path / language / "LC_MESSAGES/gst-cudavision.mo"
    compiled.parent.mkdir(parents=True)
    subprocess.run(["msgfmt", "-o", compiled, ROOT / f"po/{language}.po"], check=True)
    env = {**os.environ, **german, "LANGUAGE": language}
    output = subprocess.check_output([sys.executable, "-c", FAIL_TO_WRITE, tmp_path], env=env)
    assert output.decode().startswith(start)
