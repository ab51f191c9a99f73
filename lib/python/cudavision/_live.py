# SPDX-License-Identifier: LGPL-2.1-or-later
"""Results from a running pipeline."""

import ctypes
import json
import os
import warnings
from collections.abc import Callable, Generator, Mapping
from typing import Any

from ._array import Array, GpuArray, Memory
from ._errors import PipelineWarning
from ._frame import Frame
from ._library import ErrorPointer, call, library, take_message


def _to_frame(buffer_or_sample: int, index: int | None = None) -> Frame:
    buffer = library().cudavision_python_get_buffer(buffer_or_sample)
    if not buffer:
        raise ValueError("The sample has no buffer")

    def find_array(key: str, name: str, value: Any) -> Callable[[], Array] | None:
        if not isinstance(value, dict):
            return None
        memory = Memory(buffer, key, name)
        return lambda: (
            memory.to_numpy()
            if memory.gpu is None
            else GpuArray(memory, value["type"], value["shape"])
        )

    text = library().cudavision_python_describe(buffer_or_sample)
    try:
        return Frame({"frame": index, **json.loads(ctypes.string_at(text))}, find_array)
    finally:
        library().free(text)


def _encode(value: object) -> bytes:
    encoded = os.fsencode(value if isinstance(value, bytes | os.PathLike) else str(value))
    if b"\0" in encoded:
        raise ValueError(f"{value!r} holds a null character")
    return encoded


def analyse(
    source: str | os.PathLike[str],
    elements: str,
    *,
    reference: str | os.PathLike[str] | None = None,
    properties: Mapping[str, object] | None = None,
) -> Generator[Frame, None, None]:
    """Runs a video, image, folder, camera or URI through `elements`, written as for gst-launch.

    `reference` is a second input, for cudaflip or cudamatch. `properties` sets values that need no
    quoting, such as {"cudamatch.reference-location": path}. The pipeline starts with the first
    frame that is asked for, and stops when the generator ends or is closed. Raises Error.
    """
    settings = [_encode(key) + b"=" + _encode(value) for key, value in (properties or {}).items()]
    c = library()
    reader = call(
        c.cudavision_python_reader_new,
        _encode(source),
        _encode(elements.strip()),
        None if reference is None else _encode(reference),
        (ctypes.c_char_p * (len(settings) + 1))(*settings),
    )
    try:
        index = 0
        sample, warning = ctypes.c_void_p(), ErrorPointer()
        while call(c.cudavision_python_reader_poll, reader, sample, warning):
            frame = None
            if sample.value:
                try:
                    frame = _to_frame(sample.value, index)
                finally:
                    c.gst_mini_object_unref(sample)
            if warning:
                warnings.warn(take_message(warning), PipelineWarning, stacklevel=2)
            sample, warning = ctypes.c_void_p(), ErrorPointer()
            if frame:
                index += 1
                yield frame
    finally:
        call(c.cudavision_python_reader_close, reader)


def _address_of(wrapper: Any, *types: str) -> int:
    """PyGObject hashes a wrapper to the address of what it wraps."""
    kinds = {getattr(kind, "__gtype__", None) for kind in type(wrapper).__mro__}
    if not any(kind and kind.name in types for kind in kinds):
        raise TypeError(f"Expected PyGObject's {' or '.join(types)}, not {type(wrapper).__name__}")
    return hash(wrapper)


def results(buffer: Any) -> Frame:
    """The results on a Gst.Buffer or Gst.Sample. They outlive it, and the pipeline."""
    return _to_frame(_address_of(buffer, "GstBuffer", "GstSample"))


def use_primary_context(pipeline: Any) -> None:
    """Makes a Gst.Pipeline that has yet to start work in the CUDA context that PyTorch uses."""
    library().cudavision_python_use_primary_context(_address_of(pipeline, "GstPipeline"))
