"""Records tests/programs/scripted.cpp as it follows a script from heap_script.py."""
import functools

from heap_script import Runtime, Site
from support import only, program, traced

STEPS = 1500


def follow(text, allocator, **options):
    report = traced(program("scripted.cpp", "-fsized-deallocation"), input=text,
                    allocator=allocator, **options)
    assert report["complete"]
    return report["processes"]


def site_of(reported):
    functions = [frame["function"] or "" for frame in reported["frames"]]
    actions = [name[3:] for name in functions if name.startswith("do_")]
    if not any("take_turns" in name for name in functions):
        return tuple((frame["module"], frame["offset"]) for frame in reported["frames"])
    path = "".join(name[4:] for name in reversed(functions) if name.startswith("via_"))
    return Site(only(actions), path, "main" in functions)


@functools.cache
def runtime_of(allocator):
    """Learns the sizes of the libraries' own blocks from a script that only starts a thread."""
    process = only(follow("0 spawn 1 0 - .\n0 exit 0 0 - .\n", allocator))
    assert all(site["allocations"] == 1 for site in process["sites"])
    kept, passing = ([(site["allocated_bytes"], site_of(site)) for site in process["sites"]
                      if bool(site["unfreed_bytes"]) == stays] for stays in (True, False))
    thread = only(block for block in kept if block[1] == Site("spawn", "", True))
    kept.remove(thread)
    return Runtime(kept, thread[0], allocator != "mimalloc", passing)


def assert_same(reported, expected):
    assert {key: reported[key] for key in expected} == expected
