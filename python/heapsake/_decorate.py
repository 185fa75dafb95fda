"""Wraps a function, a coroutine function or a generator function in one of the same kind.

What passes through a wrapper is moved in and out of a list, because a variable would keep it alive
for longer than the program does.
"""
import functools
import sys
import types
from collections.abc import AsyncGenerator, Callable, Generator
from contextlib import AbstractContextManager
from typing import Any

Steps = Generator[Any, Any, Any]


@types.coroutine
def _relay(steps: Any, each_step: AbstractContextManager[None]) -> Steps:
    """Like `yield from steps`, but each step runs inside a context manager."""
    resume = steps.send
    passed: list[Any] = [None]
    while True:
        try:
            with each_step:
                passed.append(resume(passed.pop()))
        except StopIteration as stop:
            return stop.value
        try:
            passed.append((yield passed.pop()))
            resume = steps.send
        except BaseException as error:
            passed.append(error)
            resume = steps.throw


def _first_step(generator: AsyncGenerator[Any, Any]) -> object:
    """Starts a generator unknown to the event loop, which would else close both it and its wrapper,
    at the same time."""
    hooks = sys.get_asyncgen_hooks()
    sys.set_asyncgen_hooks(firstiter=None, finalizer=lambda _: None)
    try:
        return generator.asend(None)
    finally:
        sys.set_asyncgen_hooks(*hooks)


def wrap(function: Callable[..., Any], scope: AbstractContextManager[None],
         for_steps: Callable[[], tuple[AbstractContextManager[None], AbstractContextManager[None]]]
         ) -> Callable[..., Any]:
    """A plain function runs inside `scope`. For each call of any other, `for_steps` gives one
    context manager for the whole of it and one for each step."""
    import inspect  # It is slow to import, and an untraced program never comes here.

    def plain(*arguments: Any, **keywords: Any) -> Any:
        with scope:
            return function(*arguments, **keywords)

    def generator(*arguments: Any, **keywords: Any) -> Steps:
        whole, each_step = for_steps()
        steps: Any = _relay(function(*arguments, **keywords), each_step)
        del arguments, keywords
        with whole:
            return (yield from steps)

    async def coroutine(*arguments: Any, **keywords: Any) -> Any:
        whole, each_step = for_steps()
        steps = _relay(function(*arguments, **keywords).__await__(), each_step)
        del arguments, keywords
        with whole:
            return await steps

    async def async_generator(*arguments: Any, **keywords: Any) -> AsyncGenerator[Any, Any]:
        whole, each_step = for_steps()
        inner = function(*arguments, **keywords)
        del arguments, keywords
        passed: list[Any] = [_first_step(inner)]
        with whole:
            while True:
                try:
                    passed.append(await _relay(passed.pop(), each_step))
                except StopAsyncIteration:
                    return
                try:
                    passed.append(inner.asend((yield passed.pop())))
                except BaseException as error:
                    passed.append(inner.athrow(error))

    wrapper: Callable[..., Any] = plain
    if inspect.isgeneratorfunction(function):
        flags = function.__code__.co_flags if hasattr(function, "__code__") else 0
        wrapper = types.coroutine(generator) if flags & inspect.CO_ITERABLE_COROUTINE else generator
    elif inspect.iscoroutinefunction(function):
        wrapper = coroutine
    elif inspect.isasyncgenfunction(function):
        wrapper = async_generator
    return functools.wraps(function)(wrapper)
