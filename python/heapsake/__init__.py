"""Tells heapsake, the heap tracer, what a Python program is doing.

    with heapsake.phase("load"):
        ...

In a process that is not traced, each function checks its arguments and does nothing else.

PYTEST_DONT_REWRITE keeps pytest from warning if this package is imported before it starts.
"""
import operator
from typing import TYPE_CHECKING, SupportsIndex

from . import _shim
from ._scopes import UNTRACED, Block, Checkpoints, Owner, Phase, Scope

if TYPE_CHECKING:
    from _typeshed import ReadableBuffer

__all__ = ["Block", "Scope", "checkpoint", "counter", "is_traced", "label", "owner", "phase",
           "sentinel"]

_NOTHING = Block()


def _check_text(text: object, what: str) -> None:
    if not isinstance(text, str):
        raise TypeError(f"{what} must be a str, not {type(text).__name__}")
    if "\0" in text:
        raise ValueError(f"{what} must not contain a null character")


def is_traced() -> bool:
    """Whether this process was started with heapsake's shim. `heapsake attach` does not count."""
    return _shim.IS_LOADED


def phase(name: str) -> Scope:
    """A phase of the whole process, for `with` or as a decorator. Phases nest and repeat.

    It counts what every thread and task allocates meanwhile. On a coroutine or a generator, it
    lasts from the first step to the last.
    """
    _check_text(name, "a phase's name")
    return Phase(name) if _shim.IS_LOADED else UNTRACED


def owner(name: str) -> Scope:
    """Gives this thread's new blocks to an owner, for `with` or as a decorator.

    On a coroutine or a generator, it counts only while that runs. A `with` alone cannot see an
    `await` or a `yield`, so it also gets what the thread allocates during those.
    """
    _check_text(name, "an owner's name")
    return Owner(name) if _shim.IS_LOADED else UNTRACED


def checkpoint(name: str) -> Block:
    """Searches memory for sentinels and pointers, now. It does not run the garbage collector.

    In a `with`, the end of the block takes a second checkpoint, `NAME.end`.
    """
    _check_text(name, "a checkpoint's name")
    if not _shim.IS_LOADED:
        return _NOTHING
    _shim.checkpoint(_shim.encoded(name))
    return Checkpoints(None, f"{name}.end")


def sentinel(name: str, data: "str | ReadableBuffer") -> Block:
    """Makes every later checkpoint search for `data`: 1 to 4096 bytes, or as much ASCII text.

    No copy of it is made in the program's memory, and no reference is kept. In a `with`, the block
    begins with the checkpoint `NAME` and ends with the checkpoint `NAME.end`.
    """
    _check_text(name, "a sentinel's name")
    if isinstance(data, str):
        if _shim.IS_LOADED:
            _shim.text_sentinel(name, data)
    else:
        with _view_of(data) as view:
            if not view.c_contiguous:
                raise ValueError("a sentinel's bytes must be contiguous")
            if _shim.IS_LOADED:
                _shim.buffer_sentinel(name, view)
    return Checkpoints(name, f"{name}.end") if _shim.IS_LOADED else _NOTHING


def _view_of(data: "ReadableBuffer") -> memoryview:
    try:
        return memoryview(data)
    except TypeError:
        raise TypeError("a sentinel's data must be a str or a bytes-like object, "
                        f"not {type(data).__name__}") from None


def counter(name: str, value: SupportsIndex) -> None:
    """Sets a gauge, such as a queue's length. Each phase gets its highest and its last value."""
    _check_text(name, "a counter's name")
    try:
        number = operator.index(value)
    except TypeError:
        raise TypeError(f"a counter's value must be an int, not {type(value).__name__}") from None
    if not -2**63 <= number < 2**63:
        raise OverflowError("a counter's value must fit in a signed 64-bit integer")
    if _shim.IS_LOADED:
        _shim.counter(name, number)


def label(key: str, value: str) -> None:
    """Attaches a fact to the process. The last value of a key counts."""
    _check_text(key, "a label's key")
    _check_text(value, "a label's value")
    if _shim.IS_LOADED:
        _shim.label(_shim.encoded(key), _shim.encoded(value))
