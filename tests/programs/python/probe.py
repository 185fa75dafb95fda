"""Allocates through probe.c, and prints what Python itself says the stack is."""
import ctypes
import json
import os
import random
import sys

holding_gil = ctypes.PyDLL(os.environ["PROBE"])
without_gil = ctypes.CDLL(os.environ["PROBE"])
Callback = ctypes.CFUNCTYPE(None)
sizes = random.Random(1)


def frames_from(frame):
    while frame:
        code = frame.f_code
        yield getattr(code, "co_qualname", code.co_name), code.co_filename, frame.f_lineno or 0
        frame = frame.f_back


def tell(scene):
    size = sizes.randrange(1, 100_000)
    line = json.dumps([scene, os.getpid(), size, list(frames_from(sys._getframe(1)))])
    os.write(1, line.encode() + b"\n")
    return size


def allocate(scene):
    for library in holding_gil, without_gil:
        library.allocate(tell(scene))
