"""Reaches probe.allocate in each way that Python has of running code."""
import asyncio
import contextlib
import os
import sys
import threading

from probe import Callback, allocate, holding_gil, without_gil


def descend(depth):
    return descend(depth - 1) if depth else allocate("recursion")


def left(path):
    return (left, right)[path & 1](path >> 1) if path > 1 else allocate("one native stack")


def right(path):
    return (left, right)[path & 1](path >> 1) if path > 1 else allocate("one native stack")


def numbers():
    allocate("generator")
    try:
        yield 1
    except KeyError:
        allocate("throw")
    yield 2


def delegate():
    yield from numbers()


def resume(generator):
    next(generator)


async def serve():
    allocate("coroutine")
    try:
        await asyncio.sleep(0)
        allocate("coroutine")
        await asyncio.sleep(60)
    finally:
        allocate("cancelled")


async def handle():
    await serve()


async def run_tasks():
    tasks = [asyncio.create_task(handle()) for _ in range(2)]
    for _ in range(3):
        await asyncio.sleep(0)
    for task in tasks:
        task.cancel()
    await asyncio.gather(*tasks, return_exceptions=True)


class Thing:
    def __init__(self):
        allocate("special method")

    def __getitem__(self, index):
        allocate("special method")

    def __del__(self):
        allocate("special method")


def inner():
    allocate("callback")


def outer():
    without_gil.call_back(Callback(inner))


def crowd():
    for path in range(16, 32):
        left(path)


def replace_code():
    """Each round's code is freed, and the next is so like it that it gets the same addresses."""
    for number in range(40):
        source = "\n" * (number % 3) + f"def made{number % 5}(): allocate('replaced code')"
        scope = {"allocate": allocate}
        exec(compile(source, f"made{number % 7}.py", "exec"), scope)
        scope.pop(f"made{number % 5}")()

    def template():
        allocate("replaced code")
    for number in range(40):
        type(template)(template.__code__.replace(co_firstlineno=1 + number % 4), globals())()


def main():
    descend(300)
    crowd()
    generator = delegate()
    resume(generator)
    generator.throw(KeyError)
    asyncio.run(run_tasks())
    for _ in range(20):  # until the interpreter has specialized the calls
        Thing()[0]
    sorted([1], key=lambda _: [allocate("comprehension") for _ in range(1)])
    without_gil.call_back(Callback(outer))
    without_gil.call_back_in_thread(Callback(outer))
    threads = [threading.Thread(target=crowd) for _ in range(4)]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()
    replace_code()
    exec(compile("def größe(): allocate('names')\ngröße()", "данные/🐍.py", "exec"), globals())
    with contextlib.ExitStack() as stack:
        sys.setprofile(lambda *_: None)
        stack.callback(sys.setprofile, None)
        allocate("profiled")
    if not (child := os.fork()):
        crowd()
        replace_code()
        os._exit(0)
    os.waitpid(child, 0)
    if getattr(sys, "_is_gil_enabled", lambda: True)():
        source = (f"import sys; sys.path.append({sys.path[0]!r}); import probe\n"
                  "def work(): probe.allocate('subinterpreter')\nwork()")
        for _ in range(2):
            assert holding_gil.run_in_subinterpreter(source.encode()) == 0
        allocate("after a subinterpreter")


main()
