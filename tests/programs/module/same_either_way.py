"""Prints what a program can see of the module: it must not depend on whether it is traced."""
import asyncio
import contextlib
import functools
import inspect
import sys
import types

import heapsake


def generator(first):
    """Its text."""
    try:
        print("sent", (yield first))
        yield 2
    except KeyError as error:
        print("thrown", repr(error))
        yield 3
    finally:
        print("closed")
    return 4


async def async_generator():
    try:
        print("sent", (yield 1))
        yield 2
    except KeyError:
        yield 3
    finally:
        await asyncio.sleep(0)
        print("closed")


async def coroutine(wait):
    try:
        await asyncio.sleep(wait)
        return 5
    except asyncio.CancelledError:
        print("cancelled")
        raise


@types.coroutine
def awaitable():
    yield
    return 6


def attempt(action, *arguments):
    try:
        print(action(*arguments))
    except Exception as error:
        print(f"{type(error).__name__}: {error}")


async def drive(decorate, left_open):
    steps = decorate(async_generator)()
    print(await anext(steps), await steps.asend("a"), await steps.athrow(KeyError()),
          await anext(steps, "end"))
    print(await decorate(coroutine)(0), await decorate(awaitable)())
    task = asyncio.create_task(decorate(coroutine)(1000))
    await asyncio.sleep(0)
    task.cancel()
    await asyncio.wait([task])
    left_open.append(decorate(async_generator)())
    await anext(left_open[0])


def decorated(decorate):
    for function in map(decorate, (attempt, generator, coroutine, async_generator)):
        print(function.__name__, function.__doc__, inspect.signature(function),
              inspect.isgeneratorfunction(function), inspect.iscoroutinefunction(function),
              inspect.isasyncgenfunction(function))
    steps = decorate(generator)(first=1)
    print(next(steps), steps.send("a"), steps.throw(KeyError("b")))
    attempt(next, steps)
    for end in (lambda steps: steps.close()), (lambda steps: steps.throw(OSError("c"))):
        steps = decorate(generator)(1)
        next(steps)
        attempt(end, steps)
    left_open = []  # for the loop to close as it ends
    asyncio.run(drive(decorate, left_open))


def mistakes():
    attempt(heapsake.phase, generator)
    attempt(heapsake.owner, b"name")
    attempt(heapsake.checkpoint, "a\0b")
    attempt(heapsake.phase("name"), dict)
    attempt(heapsake.owner("name"), functools.cache(attempt))
    attempt(heapsake.sentinel, "name", 16)
    attempt(heapsake.sentinel, "name", memoryview(b"abcd")[::2])
    attempt(heapsake.counter, "name", 1.5)
    attempt(heapsake.counter, "name", 2**63)
    attempt(heapsake.label, "key", 1)


if sys.argv[1] == "mistakes":
    mistakes()
else:
    with contextlib.ExitStack() as stack:
        stack.enter_context(heapsake.phase("all"))
        decorated({"phase": heapsake.phase("name"), "owner": heapsake.owner("name"),
                   "plain": lambda function: function}[sys.argv[1]])
