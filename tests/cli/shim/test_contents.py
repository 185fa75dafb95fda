"""Zeroing new blocks never touches the program's data, whatever the allocator's layout."""
import pytest
from support import record
from verdicts import GLIBCS, SYSTEMS, build

CASES = pytest.mark.parametrize("case", ["grow_by_one_item", "resize_at_random"])


@CASES
@pytest.mark.parametrize("system", SYSTEMS)
def test_a_resized_block_keeps_its_contents(case, system, trace):
    assert record(trace, build("contents.c", system), case, options=["--scan"]).stderr == ""


@CASES
@pytest.mark.parametrize("system", GLIBCS)
@pytest.mark.parametrize("tunable", ["mmap_threshold=64", "hugetlb=2"])
def test_with_other_kinds_of_chunk(case, system, tunable, trace):
    finished = record(trace, build("contents.c", system), case, options=["--scan"],
                      env={"GLIBC_TUNABLES": f"glibc.malloc.{tunable}"})
    assert finished.stderr == ""
