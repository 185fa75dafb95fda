"""Recorded stacks equal libunwind's, frame for frame."""
import pytest

from hazards import assert_same_stacks, totals_by_stack
from support import only, program, run, traced

pytestmark = pytest.mark.newest

BUILDS = ["-O0", "-O0 -fomit-frame-pointer", "-O2 -fomit-frame-pointer",
          "-O2 -fno-omit-frame-pointer", "-Os -no-pie -fno-pie"]


def recorded(path, seed):
    stacks = {}
    for site in only(traced(path, "allocate", seed)["processes"])["sites"]:
        leaf, *frames = site["frames"]
        if leaf["function"] == "leaf":
            assert not site.get("truncated")
            stack = tuple(f"{frame['module']}+{frame['offset']}" for frame in frames
                          if not frame.get("inlined"))
            assert stack not in stacks
            stacks[stack] = site["allocations"], site["allocated_bytes"]
    return stacks


@pytest.mark.parametrize("flags", BUILDS)
@pytest.mark.parametrize("compiler", ["gcc", "clang"])
def test_stacks_equal_those_of_libunwind(compiler, flags):
    # With line numbers, two calls on one line would be reported as one frame.
    path = program("call_paths.c", *flags.split(), "-g0", "-lunwind", compiler=compiler)
    seed = BUILDS.index(flags) + 10 * len(compiler)
    assert_same_stacks(recorded(path, seed), totals_by_stack(run(path, "unwind", seed).stdout))
