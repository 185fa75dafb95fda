"""`record --no-stacks` loses the call sites, and nothing else."""
import pytest
from gate import FAIL, PASS, check, leaks_program, policy, why_no_verdict
from hazards import preloaded
from heap_model import without_zeros
from heap_script import Script
from scripted import STEPS, assert_same, follow, runtime_of
from support import heapsake, only, program, record, report, run

pytestmark = pytest.mark.newest

OPTIONS = ["--no-stacks", "--scan"]


@pytest.mark.parametrize("seed", range(3))
def test_figures_match_the_model(allocator, seed):
    script = Script(seed, STEPS, runtime_of(allocator))
    processes = follow(script.text, allocator, options=["--no-stacks"])
    for process, image in zip(processes, script.images, strict=True):
        assert (process["stacks"], process["estimated"], process["warnings"]) == (False, False, [])
        assert_same(process["totals"], image.totals())
        assert without_zeros(process["owners"]) == image.owners()
        for reported, phase in zip(process["phases"], image.phases, strict=True):
            assert_same(reported, image.phase_figures(phase))
        assert all(site["frames"][0]["module"].startswith(("ld-", f"lib{allocator}."))
                   for site in process["sites"] if site["frames"])


def test_the_blocks_of_a_joined_thread_are_no_leak(allocator):
    check(PASS, "--no-leaks", "--no-stacks", "--allocator", allocator, "--",
          program("scripted.cpp", "-fsized-deallocation"),
          input="0 spawn 1 0 - .\n0 spawn 2 0 - .\n0 join 1 0 - .\n0 exit 0 0 - .\n")


def test_the_blocks_of_dlopen_are_no_leak(allocator):
    check(PASS, "--no-leaks", "--no-stacks", "--allocator", allocator, "--",
          program("scan/ending.cc"), "opened_library",
          env={"LIBRARY": program("scan/late_library.c", "-shared", "-fPIC")})


def test_the_stacks_that_libc_keeps_hide_no_leak(trace):
    record(trace, program("specimen.c"), options=OPTIONS)
    leaks = report(trace)["processes"][0]["leaks"]
    assert (leaks["blocks"], leaks["bytes"]) == (1, 77)


def test_a_leak_is_found_but_cannot_be_suppressed(trace):
    record(trace, leaks_program(), "main", options=OPTIONS)
    check(FAIL, "--no-leaks", trace)
    rules = policy({"no_leaks": True, "suppressions": [{"function": "main", "reason": "known"}]})
    assert "without --no-stacks" in why_no_verdict(*rules, trace)
    check(PASS, *policy(heapsake("policy", trace).stdout), trace)


@pytest.mark.parametrize("value, stacks", [("1", False), ("0", True)])
def test_the_variable(value, stacks, trace):
    run(leaks_program(), "main", env={**preloaded(trace), "HEAPSAKE_NO_STACKS": value})
    process = only(report(trace)["processes"])
    assert process["stacks"] == stacks == any(site["frames"] for site in process["sites"])
