"""Calls heapsake's API through ctypes. Without the shim, the calls do nothing."""
import ctypes
import os

PROCESS = ctypes.CDLL(None)


def heapsake(function: str, *arguments: bytes | ctypes.c_size_t) -> None:
    if hasattr(PROCESS, f"heapsake_{function}"):
        PROCESS[f"heapsake_{function}"](*arguments)


def log_in(keys: dict[str, bytes], user: str) -> None:
    # Made at run time: the interpreter would hold a literal for ever.
    keys[user] = key = os.urandom(256)
    heapsake("sentinel", b"key", key, ctypes.c_size_t(len(key)))


def main() -> None:
    keys: dict[str, bytes] = {}
    heapsake("phase_begin", b"login")
    log_in(keys, "ada")
    heapsake("checkpoint", b"logged_in")
    del keys["ada"]
    heapsake("phase_end")
    heapsake("checkpoint", b"logged_out")


main()
