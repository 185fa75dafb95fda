"""Holds blocks of bytes, each of a size of its own, in every way that has a name."""
import collections
import ctypes
import gc
import json
import sys
import threading
import weakref


class Plain:
    def __init__(self):
        self.first = None
        self.rows = [bytes(100_000)]


class Exposed:
    def __init__(self):
        self.größe = bytes(101_000)
        vars(self)


class Slotted:
    __slots__ = ("blob",)


class Settings:
    shared = {1: bytes(103_000)}


class Leaf:
    pass


async def session(size):
    backlog = collections.deque(range(200))
    backlog.insert(100, bytes(size))
    await Pause()


class Pause:
    def __await__(self):
        yield


def wait(ready, done):
    waiting = {bytes(106_000)}
    ready.set()
    done.wait()
    return waiting


def checkpoint():
    local = (1, bytearray(107_000))
    ctypes.PyDLL(None).heapsake_checkpoint(b"held")
    return local


plain, exposed, slotted, task = Plain(), Exposed(), Slotted(), session(104_000)
slotted.blob = bytes(102_000)
task.send(None)
kept = [[Leaf() for _ in range(777)]]
kept[0][5].data = bytes(105_000)
watched = weakref.ref(kept[0][5])
address = id(kept[0][5].data).to_bytes(8, sys.byteorder)
secrets = Leaf()
vars(secrets).update(json.loads('{"SECRET_KEY": [1]}'), **{"SECRET" + str(id(0)): [2]})
table = {sys.intern("SECRET_NAME"): [3]}
ready, done = threading.Event(), threading.Event()
threading.Thread(target=wait, args=(ready, done)).start()
ready.wait()
checkpoint()
done.set()
print(json.dumps(collections.Counter(type(each).__name__ for each in gc.get_objects())))
