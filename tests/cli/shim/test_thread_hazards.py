"""Threads that are many and short, and threads that take over each other's addresses."""
import pytest
from hazards import build, figures, made_by, preloaded, recorded, strays
from support import only, record, report, run, traced

pytestmark = pytest.mark.newest

THREADS = 10000


def check_short_threads(result, count, rounds):
    process = only(result["processes"])
    assert result["complete"]
    assert made_by(process, "work") == (count, 100 * count, 0)
    # The destructor sets a new value in each round but the last.
    assert made_by(process, "destroy_value") == (
        (2 * rounds - 1) * count, (7 * rounds + 9 * (rounds - 1)) * count, 0)
    assert strays(process) == (0, 0)
    assert len(process["threads"]) == count + 1
    return process["totals"]


def test_every_round_of_key_destructors_is_recorded(allocator):
    check_short_threads(traced(build("short_threads.c"), 100, 4, allocator=allocator), 100, 4)


def test_short_threads_cost_no_buffer_each(trace, allocator):
    totals = {}
    for count in 100, THREADS:
        # One round: mimalloc itself loses the heap of a thread that allocates in the last.
        record(trace, build("short_threads.c"), count, 1, allocator=allocator)
        totals[count] = check_short_threads(report(trace, "--top", "0"), count, 1)
    # The smallest buffer that could be kept for a thread is a page.
    for figure in "tracer_bytes", "peak_rss_bytes":
        assert totals[THREADS][figure] - totals[100][figure] < THREADS * 1024
    assert trace.stat().st_size < THREADS * 256


def test_short_threads_cost_no_buffer_each_in_a_folder(trace):
    run(build("short_threads.c"), THREADS, 4, env=preloaded(trace))
    check_short_threads(report(trace, "--top", "0"), THREADS, 4)
    assert sum(file.stat().st_size for file in trace.iterdir()) < THREADS * 1024


@pytest.mark.parametrize("clock", ["", "monotonic"])
def test_addresses_that_change_hands_leave_the_exact_live_set(clock, allocator):
    # With one arena and no caches, a freed address is any thread's at once.
    environment = {"HEAPSAKE_CLOCK": clock, "MALLOC_CONF": "narenas:1,tcache:false",
                   "GLIBC_TUNABLES": "glibc.malloc.arena_max=1:glibc.malloc.tcache_count=0"}
    output, (process,) = recorded(build("reused_addresses.c"), allocator=allocator, env=environment)
    allocations, allocated_bytes, left, handovers = map(int, output.split())
    # mimalloc gives a block back to the thread that made it.
    assert handovers > 100 or allocator == "mimalloc"
    swapped = process["owners"]["swapped"]
    assert figures(swapped) == (allocations, allocated_bytes, left)
    # There are eight slots and four threads, each with one block at most.
    assert swapped["peak_bytes"] <= (8 + 4) * 2048
    assert strays(process) == (0, 0)


@pytest.mark.parametrize("way, last_words", [
    ("exit", 1), ("quick_exit", 1), ("_Exit", 0), ("exec", 0), ("after-main", 1), ("cancel", 1)])
def test_any_thread_can_end_the_process(way, last_words, allocator):
    _, processes = recorded(build("endings.c"), way, allocator=allocator, status=4)
    assert processes[-1]["exit_status"] == 4
    assert made_by(processes[0], "main") == (1, 100, 100)
    assert made_by(processes[0], "last_words") == (last_words, 9 * last_words, 0)
    assert strays(processes[0]) == (0, 0)
