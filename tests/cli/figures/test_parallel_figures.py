"""With threads that run at the same time, the figures equal the program's own count."""
import json

import pytest

from support import only, phase, program, record, report

pytestmark = pytest.mark.newest


def figures(trace, mode, allocator):
    """The program's count, and the report's."""
    counted = json.loads(
        record(trace, program("bookkeepers.c"), mode, 100_000, allocator=allocator,
               env={"MALLOC_ARENA_MAX": 1, "MALLOC_CONF": "narenas:1,tcache:false"}).stdout)
    process = only(report(trace)["processes"])
    assert process["complete"] and process["warnings"] == []
    work = phase(process, "work")
    assert work["end_bytes"] - work["start_bytes"] == counted["retained_bytes"]
    work["peak_bytes"] -= work["start_bytes"]
    return counted, {key: work[key] for key in counted}


def test_calls_under_a_lock_give_the_exact_peak(trace, allocator):
    counted, reported = figures(trace, "locked", allocator)
    assert reported == counted


def test_racing_calls_are_each_counted_once(trace, allocator):
    counted, reported = figures(trace, "racing", allocator)
    # Without a lock the program's own count is not in step with the heap, so its peak is not exact.
    del counted["peak_bytes"], reported["peak_bytes"]
    assert reported == counted
