"""A stale pointer hides no leak, and a pointer in an odd place prevents a false one."""
import pytest

from heaps import Heap, ask, assert_has
from scan_cases import LOST, subjects
from support import checkpoint, only, program, record, report

pytestmark = pytest.mark.newest

HELD = {
    "held_by_its_last_word": "global", "held_though_empty": "global", "held_from_slack": "global",
    "in_scratch_register": "registers", "in_saved_register": "registers",
    "in_sse_register": "registers", "in_wide_register": "registers",
    "in_last_registers": "registers", "in_red_zone": "stack",
    "in_thread_local_data": "thread_local", "in_other_thread_local_data": "thread_local",
    "in_thread_specific_data": "thread_local", "in_own_arena": "mapping",
    "in_arena_mapped_behind_libc": "mapping", "under_a_coroutine": "stack",
    "on_main_stack_as_another_thread_exits": "stack",
}


def record_case(trace, case, allocator):
    record(trace, program("scan/lost.c"), case, options=["--scan"], allocator=allocator)


@pytest.mark.parametrize("case", LOST)
def test_a_lost_block_is_a_leak(case, allocator, trace):
    record_case(trace, case, allocator)
    roots = [chain["root"] for chain in subjects(trace, "now")]
    assert {root["kind"] for root in roots} == {"nothing"}, roots
    assert_has(ask("why", trace, "--leaks")["leaks"], direct_blocks=LOST[case], indirect_blocks=0)


@pytest.mark.parametrize("case", HELD)
def test_a_held_block_is_no_leak(case, allocator, trace):
    record_case(trace, case, allocator)
    assert only(subjects(trace, "now"))["root"]["kind"] == HELD[case]
    assert_has(ask("why", trace, "--leaks"), blocks=0, doubtful=False)


def record_ending(trace, case, allocator):
    library = program("scan/late_library.c", "-shared", "-fPIC")
    record(trace, program("scan/ending.cc"), case, options=["--scan"], allocator=allocator,
           env={"LD_PRELOAD" if case == "preloaded_library" else "LIBRARY": library})
    return only(report(trace, "--top", "0")["processes"])


@pytest.mark.parametrize("case", ["opened_library", "preloaded_library"])
def test_what_a_destructor_frees_is_no_leak(case, allocator, trace):
    process = record_ending(trace, case, allocator)
    site = only(site for site in process["sites"] if site["allocated_bytes"] == 4321)
    assert site["unfreed_bytes"] == 0
    assert_has(ask("why", trace, "--leaks"), blocks=0, doubtful=False)


@pytest.mark.parametrize("case, module", [("runtime_buffers", "libc.so"),
                                          ("runtime_buffers", "libstdc++"),
                                          ("joined_threads", "ld-linux")])
def test_what_the_runtime_keeps_is_no_leak(case, module, allocator, trace):
    process = record_ending(trace, case, allocator)
    assert sum(site["unfreed_bytes"] for site in process["sites"]
               if site["frames"][0]["module"].startswith(module)) > 0
    assert_has(ask("why", trace, "--leaks"), blocks=0, doubtful=False)


@pytest.mark.parametrize("case, lost, leaked", [("freed_after_the_checkpoint", 1111, 0),
                                                ("replaced_after_the_checkpoint", 1111, 0),
                                                ("orphaned_after_the_checkpoint", 1333, 222)])
def test_a_block_that_is_freed_after_the_last_checkpoint_is_no_leak(case, lost, leaked, allocator,
                                                                    trace):
    assert checkpoint(record_ending(trace, case, allocator), "exit")["unreachable_bytes"] == lost
    assert_has(ask("why", trace, "--leaks")["leaks"], direct_bytes=leaked, indirect_bytes=0)


def test_a_pointer_just_past_a_block_does_not_hold_it(allocator, trace):
    heap = Heap()
    heap.hold("first_global", 0, heap.new(100), 99)
    heap.hold("first_global", 1, heap.new(101), 101)
    assert_has(ask("why", heap.record(trace, allocator), "--leaks"), blocks=1, bytes=101)


def test_a_forked_child_sees_what_it_inherits_and_leaks_only_its_own(allocator, trace):
    heap = Heap()
    inherited = heap.new(100, "parent")
    heap.root("cache", inherited)
    heap.mark(inherited, 40)
    heap.new(1000)
    heap.checkpoint("before")
    heap.say("fork")
    heap.link(inherited, 0, heap.new(20, "child"))
    heap.new(3000)
    heap.checkpoint("first")
    heap.link(inherited, 8, heap.new(7, "child"))
    heap.checkpoint("second")

    parent, child = report(heap.record(trace, allocator))["processes"]
    assert [seen["name"] for seen in parent["checkpoints"]] == ["before", "exit"]
    first = checkpoint(child, "first")
    assert first["live_bytes"] == checkpoint(parent, "before")["live_bytes"] + 3020
    assert_has(first["sentinels"]["marker"], live=1, roots={"cache": 1})
    assert {owner: share["exclusive_bytes"] for owner, share in
            first["roots"]["cache"]["owners"].items()} == {"parent": 100, "child": 20}
    assert_has(ask("why", trace, "--leaks", "--process", child["pid"]), blocks=1, bytes=3000)
    assert_has(ask("diff", trace, "--process", child["pid"])["added"], blocks=1, bytes=7)
