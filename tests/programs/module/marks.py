"""Uses each function of the module. The owners and phases are named after what they test."""
import array
import ctypes
import mmap
import os
import threading
import types

import heapsake

LIBC = ctypes.CDLL(None)
LIBC.malloc.restype = ctypes.c_void_p


def use(megabytes):
    """Not with an object, which in a free-threaded build is never a block."""
    LIBC.free(ctypes.c_void_p(LIBC.malloc(megabytes * 1_000_000)))


def phases():
    for _ in range(3):
        with heapsake.phase("empty"):
            pass

    @heapsake.phase("call")
    def call(depth):
        return call(depth - 1) if depth else use(1)

    with heapsake.phase("größe \udc80"):
        heapsake.counter("queue", 2**63 - 1)
        heapsake.counter("queue", -2**63)
        call(1)
    try:
        with heapsake.phase("raises"), heapsake.owner("raises"):
            raise KeyError
    except KeyError:
        pass

    @heapsake.phase("steps")
    def steps():
        yield
        yield use(2)

    list(steps())
    heapsake.label("mode", "tëst")


@types.coroutine
def pause():
    yield


def take_turns(*coroutines):
    """An event loop that, unlike asyncio, takes no time to import."""
    waiting = list(coroutines)
    for coroutine in waiting:
        try:
            coroutine.send(None)
            waiting.append(coroutine)
        except StopIteration:
            pass


# Each owner allocates a number of whole megabytes, and the code between their steps allocates more.
@heapsake.owner("3 generator")
def generator():
    yield use(1)
    with heapsake.owner("2 inner"):
        yield use(1)
        yield use(1)
    yield use(2)


@heapsake.owner("3 async generator")
async def async_generator():
    for _ in range(3):
        await pause()
        yield use(1)


async def task(megabytes):
    for _ in range(megabytes):
        use(1)
        await pause()


async def consume():
    async for _ in async_generator():
        await task(1)


def owners():
    for _ in generator():
        use(1)
    take_turns(heapsake.owner("4 task")(task)(4), heapsake.owner("5 task")(task)(5), task(6),
               consume())
    with heapsake.owner("1 main thread"):
        thread = threading.Thread(target=heapsake.owner("7 thread")(lambda: use(7)))
        thread.start()
        thread.join()
        use(1)


def randomized(memory):
    with open("/dev/urandom", "rb", buffering=0) as random:
        random.readinto(memory)
    return memory


@heapsake.owner("0 relay")
def relay(secret):
    yield secret.pop()


def sentinels():
    secrets = {"bytes": os.urandom(600),
               "str": os.urandom(600).hex(),
               "bytearray": randomized(bytearray(600)),
               "view": memoryview(os.urandom(900))[300:],
               "array": randomized(array.array("d", bytes(600))),
               "mmap": randomized(mmap.mmap(-1, 600, mmap.MAP_PRIVATE)),
               "wiped": randomized(bytearray(600))}
    for name in secrets:
        heapsake.sentinel(name, secrets[name])
    yielded = [os.urandom(600)]
    suspended = relay(yielded)
    with heapsake.sentinel("yielded", yielded[0]):
        next(suspended)
        memoryview(secrets["wiped"])[:] = bytes(600)
        secrets["wiped"].clear()  # which fails if the module still has a view of it
        secrets.clear()


phases()
owners()
sentinels()
