"""Commands for tests/programs/jit/toy_jit.c, and what its stacks should then be."""
import random

from hazards import functions, sites_of

CODE = 0x2000000000
SLOT_BYTES = 64
UNLISTED = "(generated code)"


def line(slot, name, slots=1):
    return f"{CODE + slot * SLOT_BYTES:x} {slots * SLOT_BYTES:x} {name}\n"


def python_line(slot, function):
    """As short as the lines of Python's trampolines."""
    return f"{CODE + slot * SLOT_BYTES:x} 1c py::{function}:a.py\n"


def append(*texts):
    return "append " + "".join(texts).encode().hex()


def call(size, *chain, times=1):
    return " ".join(map(str, ("call", times, size, *chain)))


def script(*commands):
    return "".join(f"{command}\n" for command in commands)


def chains(process):
    """For each chain of functions, from the outermost, the bytes that it has allocated."""
    found = {}
    for site in sites_of(process, "allocate"):
        names = [name.partition(".constprop")[0] for name in functions(site) if name]
        assert not site["truncated"] and names[names.index("start"):][:4] == [
            "start", "call", "obey", "main"], names
        chain = tuple(reversed(names[1:names.index("start")]))
        found[chain] = found.get(chain, 0) + site["allocated_bytes"]
    return found


def random_session(seed, steps):
    """Commands that keep replacing and calling code, and the `chains` that a plain model expects.
    """
    rng = random.Random(seed)
    shapes, slots = ["framed", "trampoline", "frameless"], range(0, 200, 17)
    names = dict.fromkeys(slots, UNLISTED)
    commands, expected = [f"emit {slot} framed" for slot in slots], {}
    known = [[rng.choice([*slots, *shapes, "relay"]) for _ in range(rng.randrange(1, 9))]
             for _ in range(20)]
    for step in range(steps):
        if rng.random() < 0.3:
            slot = rng.choice(slots)
            before, after = rng.randrange(min(slot, 8) + 1), rng.randrange(9)
            names[slot] = f"function{step}"
            commands += [f"emit {slot} {rng.choice(shapes)}",
                         append(line(slot - before, names[slot], before + 1 + after))]
        chain, times, size = rng.choice(known), rng.choice([1, 1, 30]), rng.randrange(1, 1000)
        commands.append(call(size, *chain, times=times))
        named = tuple(names.get(link, link) for link in chain)
        expected[named] = expected.get(named, 0) + times * size
    return script(*commands), expected
