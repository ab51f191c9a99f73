# SPDX-License-Identifier: LGPL-2.1-or-later
"""A frame's results as objects. Each element's page in the manual describes the fields."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from ._array import Array

Numbers: TypeAlias = NDArray[Any]
# Given a result's name, a field's name and its value in the JSON: what loads it, if it is an array.
FindArray: TypeAlias = Callable[[str, str, Any], Callable[[], Array] | None]

_SHAPES = {
    **dict.fromkeys(("fundamental", "homography", "placement", "transform"), (3, 3)),
    **dict.fromkeys(("outline", "outlines"), (-1, 2)),
    "homographies": (-1, 3, 3),
}


class Result:
    """One element's fields, with _ for -. One that is typed as optional is None when absent."""

    width: int
    height: int
    placement: Numbers | None

    def __init__(self, fields: dict[str, Any]) -> None:
        self._fields = fields

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_"):
            raise AttributeError(name)
        if name in self._fields:
            if callable(value := self._fields[name]):
                value = self._fields[name] = value()
            return value
        annotation = type(self).__annotations__.get(name, "")
        if annotation.endswith("None"):
            return None
        hint = ". Arrays are saved only with arrays-location" if annotation == "Array" else ""
        raise AttributeError(f"The result has no {name}, but {', '.join(self._fields)}{hint}")

    def __getstate__(self) -> dict[str, Any]:
        return {"_fields": {name: getattr(self, name) for name in self._fields}}

    def __dir__(self) -> list[str]:
        return list(self._fields)

    def __repr__(self) -> str:
        return f"{type(self).__name__}({', '.join(self._fields)})"


class Superpixel(Result):
    count: int
    scene_cut: bool
    labels: Array
    regions: Array
    ids: Array
    neighbours: Array
    parents: Array
    motion: Array
    object_count: int | None
    objects: Array | None
    object_boxes: Array | None


class Sift(Result):
    count: int
    truncated: bool
    descriptor_kind: str
    depth_pts: int | None
    keypoints: Array
    descriptors: Array


class Match(Result):
    count: int
    found: bool
    instances: int
    inliers: int
    homography: Numbers | None
    outline: Numbers | None
    fundamental: Numbers | None
    reference_pts: int | None
    instance_ids: Numbers | None
    homographies: Numbers | None
    outlines: Numbers | None
    outline_corners: Numbers | None
    matches: Array | None
    points: Array | None
    correspondence: Array | None
    tracks: Array | None
    track_ids: Array | None
    track_points: Array | None


class Flip(Result):
    mean: float
    min: float
    max: float
    weighted_q1: float
    weighted_median: float
    weighted_q3: float
    local_mean: float | None
    local_x: float | None
    local_y: float | None
    reference_frame: int | None
    missing: int | None
    repeated: int | None
    reference_pts: int | None
    start_exposure: float | None
    stop_exposure: float | None
    exposures: int | None
    map: Array
    histogram: Array


class _Crop(Result):
    crop_x: float
    crop_y: float
    crop_width: float
    crop_height: float


class Saliency(_Crop):
    peak: float
    peak_x: float
    peak_y: float
    scene_cut: bool
    map: Array
    regions: Array
    ids: Array
    winners: Array


class Stabilize(Result):
    transform: Numbers
    scene_cut: bool


class Reframe(_Crop):
    pass


# A saved result does not name its algorithm, so the first of these fields that it has tells.
_KINDS: dict[str, type[Result]] = {
    "truncated": Sift,
    "found": Match,
    "mean": Flip,
    "peak": Saliency,
    "crop-x": Reframe,
    "transform": Stabilize,
    "count": Superpixel,
}


class Frame:
    """The results of one frame, each under its element's `result-name`.

    A default name is None if the frame has no such result, as the first has none from cudaflip.
    """

    # With Any, a type checker does not demand a test for None before each use.
    superpixel: Superpixel | Any
    sift: Sift | Any
    match: Match | Any
    flip: Flip | Any
    saliency: Saliency | Any
    stabilize: Stabilize | Any
    reframe: Reframe | Any

    def __init__(self, line: dict[str, Any], find_array: FindArray) -> None:
        self.index: int | None = line.get("frame")
        self.pts: int | None = line.get("pts")
        self.stream_time: int | None = line.get("stream-time")
        self.dropped: int | None = line.get("dropped")
        self.width: int | None = line.get("width")
        self.height: int | None = line.get("height")
        self._results = {
            key: self._parse(key, fields, find_array)
            for key, fields in line.items()
            if isinstance(fields, dict)
        }

    def _parse(self, key: str, fields: dict[str, Any], find_array: FindArray) -> Result:
        # The writer leaves out the identity, and that of 0.1.0 every placement.
        same_size = (fields.get("width"), fields.get("height")) == (self.width, self.height)
        parsed: dict[str, Any] = {"placement": np.eye(3) if same_size else None}
        for name, value in fields.items():
            if isinstance(value, list):
                numbers = np.array([np.nan if number is None else number for number in value])
                value = numbers.reshape(_SHAPES.get(name, -1))
            else:
                value = find_array(key, name, value) or value
            parsed[name.replace("-", "_")] = value
        return next((kind for name, kind in _KINDS.items() if name in fields), Result)(parsed)

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_"):
            raise AttributeError(name)
        for key, result in self._results.items():
            if key.replace("-", "_") == name:
                return result
        if name in Frame.__annotations__:
            return None
        raise AttributeError(f"The frame has no result {name}, but {list(self._results)}")

    def __getitem__(self, key: str) -> Result:
        return self._results[key]

    def __iter__(self) -> Iterator[str]:
        return iter(self._results)

    def __repr__(self) -> str:
        return f"Frame(index={self.index}, pts={self.pts}, results={list(self._results)})"
