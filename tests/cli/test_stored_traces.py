"""A stored trace of each format version opens whole, on a machine without its program.

Each is a run of tests/programs/specimen.c as it then was. Never record one again: it stands for the
traces that users have kept.
"""
import pytest

from support import SOURCE, checkpoint, heapsake, only, phase, report

TRACE = SOURCE / "tests" / "traces" / "version-1.trace"
THREAD_BYTES = 288  # what that machine's libc allocated for the thread


@pytest.fixture(scope="module")
def processes():
    document = report(TRACE, "--top", "0")
    assert document["complete"]
    assert [(each["complete"], each["warnings"]) for each in document["processes"]] == [
        (True, [])] * 2
    return document["processes"]


def pick(figures, *keys):
    return tuple(figures[key] for key in keys)


def test_processes_and_threads(processes):
    parent, child = processes
    keys = "command", "allocator", "started_by", "ended_by", "exit_status"
    assert pick(parent, *keys) == (["./specimen"], "system", "exec", "exit", 0)
    assert pick(child, *keys) == (["./specimen"], "system", "fork", "exit", 3)
    assert child["parent_pid"] == parent["pid"]
    assert [pick(thread, "name", "allocated_bytes") for thread in parent["threads"]] == [
        ("specimen", THREAD_BYTES + 77), ("filler", 5000)]


def test_totals(processes):
    keys = ("allocations", "allocated_bytes", "peak_bytes", "unfreed_bytes", "inherited_bytes",
            "peak_mapped_bytes")
    assert [pick(each["totals"], *keys) for each in processes] == [
        (4, THREAD_BYTES + 5077, THREAD_BYTES + 4000, THREAD_BYTES + 77, 0, 8192),
        (1, 9000, THREAD_BYTES + 9000, THREAD_BYTES, THREAD_BYTES + 4000, 0)]


def test_phases_owners_and_gauges(processes):
    parent, child = processes
    assert pick(phase(parent, "load"), "allocations", "retained_bytes", "unfreed_bytes") == (
        3, THREAD_BYTES + 4000, THREAD_BYTES)
    assert pick(phase(child, "load/fork"), "allocated_bytes", "finished") == (9000, False)
    assert [pick(parent["owners"][name], "allocated_bytes", "peak_bytes")
            for name in ("cache", "trash")] == [(5000, 4000), (0, 4000)]
    assert parent["labels"] == {"build": "specimen"}
    assert parent["counters"]["entries"]["last"] == -5


def test_checkpoints(processes):
    loaded = checkpoint(processes[0], "loaded")
    assert pick(loaded["sentinels"]["secret"], "live", "live_bytes", "roots") == (
        1, 4000, {"cache": 1})
    assert loaded["roots"]["cache"]["reachable_bytes"] == 4000
    assert checkpoint(processes[0], "exit")["sentinels"]["secret"]["live"] == 0
    assert pick(processes[0]["leaks"], "blocks", "bytes") == (1, 77)


def test_names_are_in_the_trace(processes):
    site = only(site for site in processes[0]["sites"] if site["allocated_bytes"] == 1000)
    assert [pick(frame, "function", "file", "line", "module", "inlined")
            for frame in site["frames"][:2]] == [
        ("make_secret", "specimen.c", 15, "specimen", True),
        ("fill_cache", "specimen.c", 22, "specimen", False)]
    assert "lose_a_block at specimen.c:30" in heapsake("why", TRACE, "--leaks").stdout
