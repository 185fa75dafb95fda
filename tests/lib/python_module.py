"""Helpers for the tests of the Python module, which use it as `make install` leaves it."""
from gate import new_path
from installed import installation
from pythons import FREE_THREADED, python
from support import PROGRAMS, only, record, report

SCRIPTS = PROGRAMS / "module"


def environment(version=None):
    """Each object is a block, except in a free-threaded build, which does not allow that."""
    return {"PYTHONPATH": installation().find("heapsake/py.typed").parents[1],
            "PYTHONDONTWRITEBYTECODE": 1,
            "PYTHONMALLOC": "" if version in FREE_THREADED else "malloc"}


def traced_script(version, name):
    """The report's process for a script of tests/programs/module."""
    trace = new_path("trace")
    record(trace, python(version), "-S", "-Werror", SCRIPTS / name, options=["--no-stacks"],
           env=environment(version))
    return only(report(trace)["processes"])
