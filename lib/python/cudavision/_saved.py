# SPDX-License-Identifier: LGPL-2.1-or-later
"""Results from cudavisionwriter's files."""

import functools
import json
import os
import warnings
from collections.abc import Callable, Generator
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ._errors import Error, PipelineWarning
from ._frame import Frame

VERSION = 1


def _load_png(path: Path, name: str) -> NDArray[Any]:
    from PIL import Image

    with Image.open(path) as image:
        pixels: NDArray[Any] = np.array(image)
    if name != "labels":
        return pixels
    white = 0xFFFF
    if pixels.ndim == 3:
        pixels, white = pixels @ (1, 1 << 8, 1 << 16), 0xFFFFFF
    labels = pixels.astype(np.int32)
    labels[labels == white] = -1
    return labels


class _Arrays:
    """Finds the arrays, whose paths are from the working directory of the run that saved them."""

    def __init__(self, lines: Path, folder: str | os.PathLike[str] | None) -> None:
        self._beside = lines.absolute().parent
        self._here = Path.cwd()
        self._folder = None if folder is None else Path(folder).absolute()

    def _locate(self, saved: Path) -> Path:
        if self._folder:
            return self._folder / saved.name
        if saved.is_absolute() and saved.exists():
            return saved
        places = [self._here / saved, self._beside / saved]
        places.append(self._beside / saved.parent.name / saved.name)
        found = sorted({str(place.resolve()) for place in places if place.exists()})
        if len(found) != 1:
            problem = f"could be {' or '.join(found)}" if found else "is missing"
            raise Error(f"{saved} {problem}. Name its folder with read(..., arrays=FOLDER)")
        return Path(found[0])

    def _load(self, saved: Path, name: str) -> NDArray[Any]:
        path = self._locate(saved)
        try:
            return _load_png(path, name) if path.suffix == ".png" else np.load(path)
        except (OSError, ValueError, EOFError, ImportError) as cause:
            raise Error(f"Cannot read {path}: {cause}") from cause

    def find(self, key: str, name: str, value: Any) -> Callable[[], NDArray[Any]] | None:
        if isinstance(value, str) and value.endswith((".npy", ".png")):
            return functools.partial(self._load, Path(value), name)
        return None


def read(
    path: str | os.PathLike[str], *, arrays: str | os.PathLike[str] | None = None
) -> Generator[Frame, None, None]:
    """The frames in a JSON Lines file. An array is loaded when it is first used.

    `arrays` is their folder, if that is neither where the lines say nor beside the file. Raises
    Error.
    """
    find_array = _Arrays(Path(path), arrays).find
    try:
        with open(path, "rb") as lines:
            for number, text in enumerate(lines, 1):
                if line := _parse(text, f"Line {number} of {os.fspath(path)}"):
                    yield Frame(line, find_array)
    except OSError as cause:
        raise Error(f"Cannot read {os.fspath(path)}: {cause.strerror}") from cause


def _parse(text: bytes, where: str) -> dict[str, Any] | None:
    if not text.strip():
        return None
    try:
        line = json.loads(text.decode("utf-8-sig"))
    except ValueError as cause:
        # A run that was killed may have left the start of its last line.
        if text.endswith(b"\n") or not text.startswith(b"{"):
            raise Error(f"{where} is not JSON in UTF-8: {cause}") from None
        warnings.warn(f"{where} is cut short, and left out", PipelineWarning, stacklevel=3)
        return None
    if not isinstance(line, dict) or "version" not in line:
        raise Error(f"{where} is not from cudavisionwriter")
    if line["version"] != VERSION:
        raise Error(f"{where} has version {line['version']}, and this package reads {VERSION}")
    return line
