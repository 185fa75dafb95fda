"""The shim for aarch64 gives the figures that it gives here, with pages of every size."""
import re
import struct

import ledger_figures
import pytest
from aarch64 import OLDEST_PROCESSOR, build, emulated, record, recorded, shim
from hazards import assert_busy_forks, figures, made_by, strays
from support import SHIM, checkpoint, exported_symbols, only, report, run

PAGE_SIZES = [4 << 10, 16 << 10, 64 << 10]


@pytest.mark.parametrize("page_size", PAGE_SIZES)
def test_every_figure_of_the_ledger(page_size):
    _, (ledger,) = recorded(build("ledger.c"), env={"HEAPSAKE_SCAN": 1}, page_size=page_size)
    ledger_figures.assert_phases(ledger)
    ledger_figures.assert_totals(ledger)
    ledger_figures.assert_owners(ledger)
    ledger_figures.assert_roots(ledger)
    ledger_figures.assert_hits_while_the_snapshot_lives(ledger, "captured")
    ledger_figures.assert_hits_while_the_snapshot_lives(ledger, "evicted")
    ledger_figures.assert_nothing_is_held_at_exit(ledger)
    assert [each["unreachable_bytes"] for each in ledger["checkpoints"]] == [0, 0, 0]


@pytest.mark.parametrize("clock, page_size", [("cycles", 4 << 10), ("monotonic", 64 << 10)])
def test_addresses_that_change_hands_leave_the_exact_live_set(clock, page_size):
    output, (process,) = recorded(
        build("hazards/reused_addresses.c"), processor=OLDEST_PROCESSOR, page_size=page_size,
        env={"HEAPSAKE_CLOCK": clock,
             "GLIBC_TUNABLES": "glibc.malloc.arena_max=1:glibc.malloc.tcache_count=0"})
    allocations, allocated_bytes, left, handovers = map(int, output.split())
    assert handovers > 100
    assert figures(process["owners"]["swapped"]) == (allocations, allocated_bytes, left)
    assert strays(process) == (0, 0)


def test_forks_while_other_threads_allocate():
    _, (parent, *children) = recorded(build("hazards/busy_forks.c"),
                                      env={"HEAPSAKE_CLOCK": "cycles"})
    assert_busy_forks(parent, children)


@pytest.mark.parametrize("page_size", PAGE_SIZES)
def test_chunks_are_whole_pages(page_size, trace):
    record(trace, build("hazards/short_threads.c"), 100, 4, page_size=page_size)
    process = only(report(trace, "--top", "0")["processes"])
    assert made_by(process, "work") == (100, 100 * 100, 0)
    assert sum(thread["allocations"] > 0 for thread in process["threads"]) == 101

    spool = only(trace.glob("*.heapsake-spool")).read_bytes()
    offset = page_size
    while offset < len(spool):
        magic, size = struct.unpack_from("<4sI", spool, offset)
        assert (magic, size % page_size) == (b"\x89CHK", 0)
        offset += size
    assert offset == len(spool) > page_size


@pytest.mark.parametrize("compiler", ["gcc", "clang"])
@pytest.mark.parametrize("flags", [("-fPIE", "-pie"), ("-fno-PIE", "-no-pie", "-O2")], ids=" ".join)
def test_the_header_finds_the_shim_and_does_without(compiler, flags):
    path = build("every_api_call.c", *flags, compiler=compiler)
    assert run(*emulated(path)).stdout == "done\n"
    _, (process,) = recorded(path)
    assert process["labels"] == {"key": "value"}
    assert checkpoint(process, "worked")["roots"]["block"]["reachable_bytes"] == 64


def test_the_shim_needs_only_libc_and_has_the_same_exports():
    dynamic = run("readelf", "--dynamic", shim()).stdout
    assert set(re.findall(r"\(NEEDED\).*\[(.*)\]", dynamic)) - {"ld-linux-aarch64.so.1"} == {
        "libc.so.6"}
    assert exported_symbols(shim()) == exported_symbols(SHIM)
