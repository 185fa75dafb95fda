"""The leaks are those that valgrind's memcheck finds."""
import re

import pytest

from heaps import ask, assert_has
from support import program, record, run

CLEAN = {"leaky.c": ["all_freed", "kept_in_a_global", "kept_by_interior_pointer",
                     "kept_by_caller_of_exit"],
         "leaky_objects.cc": ["all_destroyed", "kept_array"]}
LEAKY = {"leaky.c": ["lost_strings", "lost_list_and_tree", "lost_rings", "lost_shared_part",
                     "freed_only_the_head", "overwritten_global", "shrunk_table",
                     "lost_large_blocks", "lost_search_tree", "lost_in_threads"],
         "leaky_objects.cc": ["lost_container", "lost_shared_cycle", "lost_by_exception"]}


def memcheck(*command):
    """Memcheck's leaks, less those "possibly lost": heapsake lets an interior pointer hold a block.

    Its heap is moved above 8 GiB. By default the heap starts near 75 MiB, where an ordinary number,
    such as the loader's count of start-up cycles, can pass for a pointer into a large block.
    """
    log = run("valgrind", "--leak-check=full", "--undef-value-errors=no", "--read-inline-info=no",
              "--vgdb=no", "--aspace-minaddr=0x200000000", *command).stderr
    figures = {}
    for ours, theirs in [("direct", "definitely"), ("indirect", "indirectly")]:
        found = re.search(rf"{theirs} lost: ([\d,]+) bytes in ([\d,]+) blocks", log)
        assert found or "All heap blocks were freed" in log, log
        for unit, number in zip(["bytes", "blocks"], found.groups() if found else ["0", "0"]):
            figures[f"{ours}_{unit}"] = int(number.replace(",", ""))
    return figures


def leaks(trace, *command):
    record(trace, *command, options=["--scan"])
    answer = ask("why", trace, "--leaks")
    assert not answer["doubtful"]
    return answer["leaks"]


@pytest.mark.parametrize("level", ["-O0", "-O2"])
@pytest.mark.parametrize("source, case", [(source, case) for cases in (CLEAN, LEAKY)
                                          for source in cases for case in cases[source]])
def test_small_programs(source, case, level, trace):
    command = program(f"scan/{source}", level), case
    found = leaks(trace, *command)
    assert_has(found, memcheck(*command))
    assert bool(found["blocks"]) == (case in LEAKY[source])


@pytest.mark.parametrize("command", [
    ["/usr/bin/python3", "-S", "-c", "print(len({str(n): [n] * 99 for n in range(999)}))"],
    ["sqlite3", ":memory:", "create table t as select value from generate_series(1, 999);"
     "create index i on t(value); select sum(value) from t"],
], ids=["python3", "sqlite3"])
def test_real_programs(command, trace):
    assert_has(leaks(trace, *command), memcheck(*command))
