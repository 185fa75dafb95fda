"""Allocates while the interpreter's lists of frames are changing, or are being freed."""
import sys
import threading
import time

from probe import holding_gil, without_gil


def numbers(depth):
    yield from numbers(depth - 1) if depth else range(3)


def descend(depth):
    return descend(depth - 1) if depth else sum(map(lambda n: n, numbers(5)))


if sys.argv[1] == "signals":
    holding_gil.allocate_in_handlers(20)
    end = time.monotonic() + 0.2
    while time.monotonic() < end:
        descend(400)
    holding_gil.allocate_in_handlers(0)
else:
    for _ in range(4):
        threading.Thread(target=without_gil.allocate_for_ever, daemon=True).start()
    time.sleep(0.01)
