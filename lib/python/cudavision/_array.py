# SPDX-License-Identifier: LGPL-2.1-or-later
"""Arrays of a running pipeline. Host and GPU memory both leave C as DLPack tensors."""

import ctypes
import functools
import math
import weakref
from collections.abc import Iterator
from typing import Any, TypeAlias

import numpy as np
from numpy.lib.mixins import NDArrayOperatorsMixin
from numpy.typing import NDArray

from ._library import call, library

_CPU, _CUDA = 1, 2
# DLPack and CUDA give the legacy default stream the same number.
_DEFAULT_STREAM = 1
# A capsule keeps the address of its name, also while Python shuts down.
_CAPSULE_NAME = b"dltensor"
ctypes.pythonapi.Py_IncRef(ctypes.py_object(_CAPSULE_NAME))
_new_capsule = ctypes.PYFUNCTYPE(
    ctypes.py_object, ctypes.c_void_p, ctypes.c_char_p, ctypes.c_void_p
)(("PyCapsule_New", ctypes.pythonapi))


class Memory:
    """Keeps an array of a buffer, but not the buffer. As a DLPack producer it gives host memory."""

    def __init__(self, buffer: int, key: str, name: str) -> None:
        self._array = library().cudavision_python_array_new(buffer, key.encode(), name.encode())
        weakref.finalize(self, library().cudavision_python_array_free, self._array).atexit = False

    @functools.cached_property
    def gpu(self) -> int | None:
        gpu: int = library().cudavision_python_array_get_gpu(self._array)
        return gpu if gpu >= 0 else None

    def export(self, on_gpu: bool, stream: int = _DEFAULT_STREAM) -> Any:
        export = library().cudavision_python_array_export
        tensor = call(export, self._array, on_gpu, stream, raises=BufferError)
        destructor = ctypes.cast(library().cudavision_python_capsule_free, ctypes.c_void_p)
        return _new_capsule(tensor, _CAPSULE_NAME, destructor)

    def __dlpack__(self, **_: Any) -> Any:
        return self.export(on_gpu=False)

    def __dlpack_device__(self) -> tuple[int, int]:
        return _CPU, 0

    def to_numpy(self) -> NDArray[Any]:
        """A copy, which the caller may change, and which holds none of the pipeline's memory."""
        return np.array(np.from_dlpack(self))


class GpuArray(NDArrayOperatorsMixin):
    """An array that is still on the GPU.

    `torch.from_dlpack(array)` copies nothing. Any other use downloads it once, and then it acts as
    the NumPy array that `numpy.asarray(array)` gives.
    """

    def __init__(self, memory: Memory, dtype: str, shape: list[int]) -> None:
        self._memory = memory
        self.dtype = np.dtype(dtype)
        self.shape = tuple(shape)
        self.ndim = len(shape)
        self.size = math.prod(shape)

    def __dlpack_device__(self) -> tuple[int, int]:
        return (_CPU, 0) if self._memory.gpu is None else (_CUDA, self._memory.gpu)

    def __dlpack__(
        self,
        *,
        stream: int | None = None,
        max_version: tuple[int, int] | None = None,
        dl_device: tuple[int, int] | None = None,
        copy: bool | None = None,
    ) -> Any:
        """The values are complete. The memory is not reused before `stream` has caught up."""
        own = self.__dlpack_device__()
        if dl_device == (_CPU, 0) and (copy or (copy is None and own != dl_device)):
            return self._memory.to_numpy().__dlpack__()
        if copy or dl_device not in (None, own):
            raise BufferError("The array can be copied only to the host. Copy the tensor instead.")
        if stream is None or stream == -1:
            stream = _DEFAULT_STREAM
        return self._memory.export(own[0] == _CUDA, stream)

    @functools.cached_property
    def _values(self) -> NDArray[Any]:
        return self._memory.to_numpy()

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> NDArray[Any]:
        return np.array(self._values, dtype) if copy else np.asarray(self._values, dtype)

    def __array_ufunc__(self, ufunc: Any, method: Any, *inputs: Any, **options: Any) -> Any:
        if "out" in options:
            options["out"] = tuple(map(_on_host, options["out"]))
        return getattr(ufunc, method)(*map(_on_host, inputs), **options)

    def __getattr__(self, name: str) -> Any:
        # Libraries probe for private names, which must not cause a download.
        if name.startswith("_") or not hasattr(np.ndarray, name):
            raise AttributeError(f"GpuArray has no attribute {name!r}")
        return getattr(self._values, name)

    def __getitem__(self, index: Any) -> Any:
        return self._values[index]

    def __setitem__(self, index: Any, value: Any) -> None:
        self._values[index] = value

    def __iter__(self) -> Iterator[Any]:
        return iter(self._values)

    def __len__(self) -> int:
        return self.shape[0]

    def __bool__(self) -> bool:
        return bool(self._values)

    def __reduce__(self) -> Any:
        return np.array, (self._values,)

    def __repr__(self) -> str:
        return f"GpuArray(shape={self.shape}, dtype={self.dtype})"


def _on_host(value: Any) -> Any:
    return np.asarray(value) if isinstance(value, GpuArray) else value


Array: TypeAlias = NDArray[Any] | GpuArray
