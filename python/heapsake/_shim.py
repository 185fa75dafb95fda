"""The shim's functions. One that this process lacks does nothing.

The functions declare no argument types, because ctypes allocates to check those, and that would
count in a phase. They keep the GIL, so a call is no chance for another thread to run.
"""
from collections.abc import Callable
from typing import Any

try:
    import ctypes

    # `heapsake attach` loads the shim privately, so it is not found here. That is as well: a phase
    # that began before the attach would end without having begun.
    _process: Any = ctypes.PyDLL(None)
except (ImportError, OSError, TypeError, AttributeError):  # no ctypes, or no dlopen as on Windows
    _process = None

IS_LOADED = hasattr(_process, "heapsake_phase_begin")

_WARN_INDEX = 12  # in struct heapsake_api_2
_BUFFER_WORDS = 16  # more than a Py_buffer has. The first is the address of the bytes.


def _nothing(*arguments: object) -> None:
    pass


def _function(name: str, otherwise: Callable[..., None] = _nothing) -> Callable[..., None]:
    function: Any = getattr(_process, f"heapsake_{name}", None) if IS_LOADED else None
    if function is None:
        return otherwise
    function.restype = None
    return function  # type: ignore[no-any-return]


phase_begin = _function("phase_begin")
phase_end = _function("phase_end")
owner_push = _function("owner_push")
owner_pop = _function("owner_pop")
checkpoint = _function("checkpoint")
label = _function("label")
case_begin = _function("case_begin", otherwise=phase_begin)
case_end = _function("case_end", otherwise=phase_end)
case_skip = _function("case_skip")
_counter = _function("counter")
_sentinel = _function("sentinel")


def encoded(text: str) -> bytes:
    return text.encode(errors="backslashreplace")


def warn(text: str) -> None:
    """Puts a warning in the trace."""
    if hasattr(_process, "heapsake_api_v2"):
        table: Any = (ctypes.c_void_p * (_WARN_INDEX + 1)).in_dll(_process, "heapsake_api_v2")
        ctypes.PYFUNCTYPE(None, ctypes.c_char_p)(table[_WARN_INDEX])(encoded(text))


def counter(name: str, value: int) -> None:
    _counter(encoded(name), ctypes.c_int64(value))


def buffer_sentinel(name: str, view: memoryview) -> None:
    # ctypes itself gives the address of a read-only buffer only by copying it.
    buffer = (ctypes.c_void_p * _BUFFER_WORDS)()
    _process.PyObject_GetBuffer(ctypes.py_object(view), buffer, 0)
    try:
        _sentinel(encoded(name), ctypes.c_void_p(buffer[0]), ctypes.c_size_t(view.nbytes))
    finally:
        _process.PyBuffer_Release(buffer)


def text_sentinel(name: str, text: str) -> None:
    # Only of ASCII text is the UTF-8 the string's own memory, and not a copy. An exception would
    # make a program fail on some of its data.
    if not text.isascii():
        warn(f"the sentinel {name} was ignored: its text is not ASCII, so give it as bytes")
        return
    as_utf8 = _process.PyUnicode_AsUTF8
    as_utf8.restype = ctypes.c_void_p
    _sentinel(encoded(name), ctypes.c_void_p(as_utf8(ctypes.py_object(text))),
              ctypes.c_size_t(len(text)))
