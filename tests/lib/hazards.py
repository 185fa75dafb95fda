"""Helpers for the tests that run the programs of tests/programs/hazards."""
import collections
import tempfile
from pathlib import Path

import support
from support import library_of


def build(source, *flags, **options):
    """Compiles one of those programs. Its calls to the allocator stay as they are written."""
    return support.program(f"hazards/{source}", "-fno-builtin", *flags, **options)


def preloaded(folder, allocator="system"):
    """The environment that traces a program with no launcher."""
    return {"LD_PRELOAD": f"{support.SHIM} {library_of(allocator)}", "HEAPSAKE_OUTPUT": folder}


def recorded(*command, allocator="system", **options):
    """Records a command whose trace must be complete. Returns its output and its processes."""
    with tempfile.TemporaryDirectory() as folder:
        trace = Path(folder) / "trace"
        finished = support.record(trace, *command, allocator=allocator, **options)
        report = support.report(trace, "--top", "0")
    assert finished.stderr == ""
    assert report["incomplete_reasons"] == [] and report["complete"]
    return finished.stdout, report["processes"]


def undisturbed(*command, allocator="system", **options):
    """As `recorded`, for a command that must print and end just as it does untraced."""
    untraced = support.run(*command, env={"LD_PRELOAD": library_of(allocator)}, **options)
    output, processes = recorded(*command, allocator=allocator, **options)
    assert output == untraced.stdout
    return output, processes


def functions(site):
    """The names on a call site's stack, from the caller of malloc outwards."""
    return [frame["function"] for frame in site["frames"]]


def sites_of(process, *innermost):
    """The call sites whose stacks start with these functions."""
    return [site for site in process["sites"]
            if tuple(functions(site)[:len(innermost)]) == innermost]


def figures(*entries):
    """The allocations, allocated bytes and unfreed bytes of some sites or owners together."""
    return tuple(sum(entry[key] for entry in entries)
                 for key in ("allocations", "allocated_bytes", "unfreed_bytes"))


def made_by(process, *innermost):
    """The `figures` of the call sites whose stacks start with these functions."""
    return figures(*sites_of(process, *innermost))


def strays(process):
    """The frees that matched no block, and the blocks whose free was not seen."""
    return process["totals"]["unknown_frees"], process["totals"]["missed_frees"]


def reasons(report):
    """Why a trace is incomplete, which it must be, as one text."""
    assert not report["complete"]
    return "\n".join(report["incomplete_reasons"])


def assert_busy_forks(parent, children):
    """Asserts the figures of busy_forks.c, which forks while three threads allocate."""
    assert figures(parent["owners"]["worker"]) == (120000, 120000 * 1000, 0)
    assert made_by(parent, "in_child") == (0, 0, 0)
    assert strays(parent) == (0, 0)
    assert len(children) == 20
    for child in children:
        assert figures(*child["sites"]) == made_by(child, "in_child") == (1, 55, 55)
        assert strays(child) == (0, 0)
        # Beyond the 48 blocks in the slots, each of three threads may have had one in hand.
        inherited = child["owners"]["worker"]
        assert inherited["peak_bytes"] - inherited["unfreed_bytes"] == 48 * 1000
        assert inherited["unfreed_bytes"] <= 3 * 1000


def totals_by_stack(output, as_stack=tuple):
    """How many blocks and bytes each stack would allocate, from `call_paths.c unwind`."""
    sizes = collections.defaultdict(list)
    for line in output.splitlines():
        size, *frames = line.split()
        sizes[as_stack(frames)].append(int(size))
    return {stack: (len(each), sum(each)) for stack, each in sizes.items()}


def assert_same_stacks(found, expected):
    """A failure shows only the shortest stack that differs on each side, to be readable."""
    assert len(expected) > 500
    assert [min(difference, key=lambda item: len(item[0]), default=None) for difference in
            (found.items() - expected.items(), expected.items() - found.items())] == [None, None]
