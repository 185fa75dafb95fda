"""The program runs as ever, and gets its verdict, on systems with rules of their own."""
import os
import signal

import pytest
from gate import FAIL, check
from hazards import build as build_hazard, preloaded
from support import HEAPSAKE, phase, record, report, run, syscall_numbers
from verdicts import GLIBCS, build

EACH_GLIBC = pytest.mark.parametrize("system", GLIBCS)
MALLOC_DEBUG = {"LD_PRELOAD": "libc_malloc_debug.so.0", "MALLOC_CHECK_": 3}


def assert_ordinary(trace):
    """The figures of the case `ordinary` in systems.c."""
    leaks, absent = check(FAIL, "--no-leaks", "--absent", "marker", trace)["rules"]
    assert (leaks["verdict"], leaks["value"], absent["hits"]["mapping"]) == ("fail", 4321, 1)
    found = report(trace)
    process = only_with_phases(found)
    assert found["complete"] and phase(process, "work")["allocations"] == 100000
    return process


def only_with_phases(found):
    return next(process for process in found["processes"] if process["phases"])


def test_gvisor(trace):
    rootless = ["--rootless"] if os.geteuid() else []
    run("runsc", "--network=none", f"--root={trace.parent}/state", *rootless,
        "do", "--force-overlay=false", HEAPSAKE, "record", "--scan", "-o", trace, "--",
        build("systems.c"), "ordinary")
    assert_ordinary(trace)


@pytest.mark.parametrize("clock", ["cycles", "monotonic"])
@pytest.mark.parametrize("case", ["counter_forbidden", "counter_forbidden_by_number"])
def test_a_program_that_forbids_the_cycle_counter(case, clock, trace):
    record(trace, build("systems.c"), case, env={"HEAPSAKE_CLOCK": clock})
    assert 0 < phase(assert_ordinary(trace), "work")["wall_us"] < 60e6


def test_a_filter_that_kills_for_mincore(trace):
    allowed = ",".join(number for name, number in syscall_numbers().items() if name != "mincore")
    entries = [f"{name}={value}" for name, value in preloaded(trace).items()]
    run(build_hazard("confine.c"), "kill", allowed, *entries, "--", build("systems.c"), "ordinary")
    assert_ordinary(trace)


@EACH_GLIBC
def test_glibcs_checking_malloc_stays_in_use(system, trace):
    record(trace, build("systems.c", system), "checked_malloc", options=["--scan"],
           env=MALLOC_DEBUG)
    assert_ordinary(trace)
    record(trace, build("systems.c", system), "overrun", options=["--scan"], env=MALLOC_DEBUG,
           status=128 + signal.SIGABRT)


def test_many_groups_do_not_hide_the_peak_rss(trace):
    if os.geteuid() != 0:
        pytest.skip("only root can choose its groups")
    run(build("systems.c"), "many_groups", env=preloaded(trace))
    assert assert_ordinary(trace)["totals"]["peak_rss_bytes"] >= 64 << 20


def test_an_allocator_by_its_path(trace):
    library = run("cc", "-print-file-name=libtcmalloc_minimal.so").stdout.strip()
    record(trace, build("systems.c"), "ordinary", allocator=library, options=["--scan"])
    assert assert_ordinary(trace)["allocator"] == "tcmalloc_minimal"
    said = record(trace, "true", allocator="./missing.so", status=2).stderr
    assert "cannot read the allocator ./missing.so" in said
