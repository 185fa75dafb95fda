"""Marks a key that must be gone after a logout. Untraced, heapsake's calls do nothing."""
import os

import heapsake


def log_in(keys: dict[str, bytes], user: str) -> None:
    # Made at run time: the interpreter would hold a literal for ever.
    keys[user] = os.urandom(256)
    heapsake.sentinel("key", keys[user])


def main() -> None:
    keys: dict[str, bytes] = {}
    with heapsake.phase("login"):
        log_in(keys, "ada")
        heapsake.checkpoint("logged_in")
        del keys["ada"]
    heapsake.checkpoint("logged_out")


main()
