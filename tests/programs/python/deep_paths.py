"""Does what deep_paths.c does, in Python."""
import sys

sys.setrecursionlimit(999999)
with open(sys.argv[1]) as script:
    steps = iter(script.read())
kept = []


def follow():
    bytes(999)
    for step in steps:
        if step == "l":
            follow()  # left
        elif step == "r":
            follow()  # right
        elif step == "!":
            kept.append(bytes(10000000 + len(kept)))
        else:
            break


follow()
