# SPDX-License-Identifier: LGPL-2.1-or-later
"""The package's C half, lib/python/*.h. It is loaded on first use, so read() works without it."""

import ctypes
import functools
import os
from ctypes import POINTER, c_char_p, c_int, c_void_p
from typing import Any

from ._errors import Error

NAME = "libcudavision-python-1.0.so.0"


class _GError(ctypes.Structure):
    _fields_ = [("domain", ctypes.c_uint32), ("code", c_int), ("message", c_char_p)]


ErrorPointer = POINTER(_GError)
_OUT_ERROR = POINTER(ErrorPointer)

# The result's type, then the arguments'.
_SIGNATURES: dict[str, list[Any]] = {
    "cudavision_python_array_export": [c_void_p, c_void_p, c_int, c_void_p, _OUT_ERROR],
    "cudavision_python_array_free": [None, c_void_p],
    "cudavision_python_array_get_gpu": [c_int, c_void_p],
    "cudavision_python_array_new": [c_void_p, c_void_p, c_char_p, c_char_p],
    "cudavision_python_describe": [c_void_p, c_void_p],
    "cudavision_python_get_buffer": [c_void_p, c_void_p],
    "cudavision_python_reader_close": [c_int, c_void_p, _OUT_ERROR],
    "cudavision_python_reader_new": [c_void_p, *[c_char_p] * 3, POINTER(c_char_p), _OUT_ERROR],
    "cudavision_python_reader_poll": [c_int, c_void_p, POINTER(c_void_p), _OUT_ERROR, _OUT_ERROR],
    "cudavision_python_use_primary_context": [None, c_void_p],
    "free": [None, c_void_p],
    "g_error_free": [None, ErrorPointer],
    "gst_mini_object_unref": [None, c_void_p],
}


@functools.cache
def library() -> ctypes.CDLL:
    try:
        loaded = ctypes.CDLL(os.environ.get("CUDAVISION_LIBRARY", NAME))
    except OSError as cause:
        raise Error(
            f"{cause}. Install gst-cudavision, or set CUDAVISION_LIBRARY to the path of {NAME}"
        ) from None
    for name, (result, *arguments) in _SIGNATURES.items():
        function = getattr(loaded, name)
        function.restype, function.argtypes = result, arguments
    return loaded


def take_message(error: Any) -> str:
    """Frees a GError."""
    message: str = error.contents.message.decode(errors="replace")
    library().g_error_free(error)
    return message


def call(function: Any, *arguments: Any, raises: type[Exception] = Error) -> Any:
    """Calls a function whose last argument is a GError."""
    error = ErrorPointer()
    result = function(*arguments, ctypes.byref(error))
    if error:
        raise raises(take_message(error))
    return result
