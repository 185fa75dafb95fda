"""Runs the programs whose RSS has a known shape."""
from support import checkpoint, only, program, record, report, syscall_numbers

MIB = 1 << 20


def shapes():
    return program("resident/shapes.c")


def refusing(call):
    return program("hazards/confine.c"), "refuse", syscall_numbers()[call], "--"


def resident_of(trace, shape, allocator="system", env=None, under=()):
    """The `resident` of its checkpoint, and the RSS that the program itself read just before."""
    ran = record(trace, *under, shapes(), shape, options=["--scan"], allocator=allocator, env=env,
                 cwd=trace.parent)
    process = only(report(trace, "--process", "shapes")["processes"])
    return checkpoint(process, "now")["resident"], int(ran.stdout)


def functions(site):
    """Its functions, from the first that is more than a helper."""
    return [frame["function"] for frame in site["frames"] if frame["function"] != "filled"]
