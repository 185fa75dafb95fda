"""A checkpoint ends whatever it meets, and says what it could not see."""
import pytest

from heaps import ask, assert_has
from support import checkpoint, heapsake, only, program, record, report

pytestmark = pytest.mark.newest

PAGE = 4096


def look(trace, case, allocator=None):
    record(trace, program("scan/blind_spots.c"), case, allocator=allocator)
    return checkpoint(only(report(trace)["processes"]), "now")


def test_a_forbidden_page_in_a_block_is_reported_and_the_rest_is_read(allocator, trace):
    seen = look(trace, "forbidden_page_in_block", allocator)
    assert_has(seen, unread_bytes=PAGE, unread_live_bytes=PAGE, doubtful=True, error=None)
    assert seen["sentinels"]["marker"]["live"] == 2
    assert "checkpoint now could not read 4" in heapsake("report", trace).stdout


@pytest.mark.parametrize("case, unread_pages, hits", [("forbidden_page_in_mapping", 1, 2),
                                                      ("mapping_past_its_file", 2, 1)])
def test_what_cannot_be_read_of_a_mapping_is_reported(case, unread_pages, hits, allocator, trace):
    seen = look(trace, case, allocator)
    assert_has(seen, unread_bytes=unread_pages * PAGE, unread_live_bytes=0, error=None,
               doubtful=case == "forbidden_page_in_mapping")
    assert seen["sentinels"]["marker"]["mapping"] == hits


@pytest.mark.parametrize("case, hits", [("reserved_terabyte", 0), ("writable_terabyte", 0),
                                        ("sparse_gigabytes", 1), ("few_system_calls", 1)])
def test_untouched_memory_is_passed_over(case, hits, allocator, trace):
    seen = look(trace, case, allocator)
    assert_has(seen, unread_bytes=0, doubtful=False)
    assert seen["sentinels"]["marker"]["mapping"] == hits


def test_a_checkpoint_that_fails_says_so_and_gives_no_answer(trace):
    assert_has(look(trace, "no_descriptor_left"), error="Too many open files", doubtful=True,
               sentinels={})
    assert "checkpoint now failed: Too many open files" in heapsake("report", trace).stdout
    refusal = heapsake("why", trace, "--leaks", "--checkpoint", "now", status=3)
    assert "failed" in refusal.stderr


def test_a_thread_in_a_system_call_is_stopped_and_carries_on(allocator, trace):
    seen = look(trace, "asleep", allocator)
    assert [thread["stopped"] for thread in seen["threads"]] == [True, True]
    assert_has(seen, doubtful=False, unreachable_bytes=555)
    assert seen["sentinels"]["marker"]["stack"] == 1


@pytest.mark.parametrize("case", ["deaf_and_asleep", "deaf_and_busy", "waiting_for_every_signal",
                                  "waiting_without_privileges", "every_signal_taken"])
def test_a_thread_that_cannot_be_stopped_is_named_and_its_stack_is_read(case, allocator, trace):
    seen = look(trace, case, allocator)
    assert [thread["name"] for thread in seen["threads"] if not thread["stopped"]] == ["waiter"]
    assert_has(seen, doubtful=True, unreachable_bytes=555)
    assert seen["sentinels"]["marker"]["stack"] == 1
    text = heapsake("why", trace, "--leaks", "--checkpoint", "now").stdout
    assert 'could not stop thread "waiter"' in text and "lost (doubtful)" in text
    assert_has(ask("why", trace, "--leaks"), doubtful=False, bytes=555)
