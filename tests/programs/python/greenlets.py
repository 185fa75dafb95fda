"""Greenlets that start at one depth of the native stack, and are resumed at others."""
from greenlet import getcurrent, greenlet


def descend(depth, then):
    return next(map(descend, [depth - 1], [then])) if depth else then()


def serve():
    for depth in range(5):
        bytearray(2_000_000)
        descend(depth, getcurrent().parent.switch)


servers = [greenlet(serve) for _ in range(10)]
for turn in range(6):
    for number, server in enumerate(servers):
        descend((number + turn * 3) % 10, server.switch)
