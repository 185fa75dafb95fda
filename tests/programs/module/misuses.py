"""Does what the module can only warn of."""
import heapsake


def steps(scope):
    with scope:
        yield


for kind in heapsake.phase, heapsake.owner:
    first, second = steps(kind("first")), steps(kind("second"))
    next(first), next(second), next(first, None)
    if kind is heapsake.owner:
        bytes(1_000_000)
    next(second, None)
bytes(2_000_000)

heapsake.sentinel("accents", "pässword")
heapsake.sentinel("empty", b"")
