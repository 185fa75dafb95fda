"""What the package's functions return: context managers, of which some are decorators too."""
import functools
import threading
import types
from collections.abc import Callable
from typing import Any, TypeVar

from . import _decorate, _shim

Function = TypeVar("Function", bound=Callable[..., Any])

# Any other callable has attributes or a way of binding that a wrapper would lose, and the program
# would then work only untraced.
_FUNCTIONS = types.FunctionType, types.MethodType, types.BuiltinFunctionType, functools.partial


class Block:
    """A context manager. This base class does nothing."""

    __slots__ = ()

    def __enter__(self) -> None:
        pass

    def __exit__(self, kind: object, error: object, traceback: object) -> None:
        pass


class Scope(Block):
    """A context manager that is also a decorator. This base class leaves a function as it is."""

    __slots__ = ()

    def __call__(self, function: Function) -> Function:
        if not isinstance(function, _FUNCTIONS):
            raise TypeError(f"heapsake decorates only functions, not {type(function).__name__} "
                            "objects: put it directly above the def")
        return self._wrap(function)  # type: ignore[return-value]

    def _wrap(self, function: Callable[..., Any]) -> Callable[..., Any]:
        return function


UNTRACED = Scope()


class Checkpoints(Block):
    __slots__ = "_first", "_last"

    def __init__(self, first: str | None, last: str) -> None:
        self._first = None if first is None else _shim.encoded(first)
        self._last = _shim.encoded(last)

    def __enter__(self) -> None:
        if self._first is not None:
            _shim.checkpoint(self._first)

    def __exit__(self, kind: object, error: object, traceback: object) -> None:
        _shim.checkpoint(self._last)


class _Named(Scope):
    __slots__ = ("name",)

    def __init__(self, name: str) -> None:
        self.name = _shim.encoded(name)


# The open phases, innermost first. The last item keeps the list from freeing its memory each time.
_phases: list[Scope] = [UNTRACED]


class Phase(_Named):
    __slots__ = ()

    def __enter__(self) -> None:
        _phases.insert(0, self)
        _shim.phase_begin(self.name)

    def __exit__(self, kind: object, error: object, traceback: object) -> None:
        _shim.phase_end()
        if _phases[0] is not self:
            _shim.warn(f"the phase {self.name.decode()} ended before one that began inside it, so "
                       "their figures are mixed up: for threads and tasks, use owners")
        _phases.remove(self)

    def _wrap(self, function: Callable[..., Any]) -> Callable[..., Any]:
        return _decorate.wrap(function, self, lambda: (self, UNTRACED))


class _Thread(threading.local):
    def __init__(self) -> None:
        self.owners: list[Owner] = []


_thread = _Thread()


class Owner(_Named):
    __slots__ = ()

    def __enter__(self) -> None:
        _thread.owners.append(self)
        _shim.owner_push(self.name)

    def __exit__(self, kind: object, error: object, traceback: object) -> None:
        owners = _thread.owners
        if owners and owners[-1] is self:
            _shim.owner_pop()
            owners.pop()
            return
        _shim.warn(f"the owner {self.name.decode()} was open across an await or a yield, so it is "
                   "mixed up with others: use it as a decorator")
        if self in owners:
            _push_owners(_pop_owners(owners.index(self))[1:])

    def _wrap(self, function: Callable[..., Any]) -> Callable[..., Any]:
        return _decorate.wrap(function, self, lambda: (UNTRACED, _OwnersOfCall(self)))


def _push_owners(owners: list[Owner]) -> None:
    for owner in owners:
        owner.__enter__()


def _pop_owners(depth: int) -> list[Owner]:
    """Takes all but the first `depth` owners off this thread, and returns them."""
    popped = _thread.owners[depth:]
    for _ in popped:
        _shim.owner_pop()
    del _thread.owners[depth:]
    return popped


class _OwnersOfCall(Block):
    """The owners of a coroutine or a generator, with those of the `with` blocks that it is in. They
    are on the thread during each of its steps."""

    __slots__ = "_depth", "_owners"

    def __init__(self, owner: Owner) -> None:
        self._owners = [owner]

    def __enter__(self) -> None:
        self._depth = len(_thread.owners)
        _push_owners(self._owners)

    def __exit__(self, kind: object, error: object, traceback: object) -> None:
        self._owners = _pop_owners(self._depth)
