"""A checkpoint is one consistent view, whatever the other threads are doing."""
import pytest

from heaps import assert_has
from support import only, program, traced

pytestmark = pytest.mark.newest

THREADS, TOKENS, CHECKPOINTS = 4, 16, 20


def processes_of(case, allocator):
    document = traced(program("scan/commotion.c", "-O2"), case, allocator=allocator)
    assert document["complete"]
    return document["processes"]


def assert_consistent(checkpoints):
    for seen in checkpoints:
        assert_has(seen, doubtful=False, unreachable_blocks=0)
        assert_has(seen["sentinels"]["marker"], live=TOKENS, unreachable=0)


@pytest.mark.parametrize("case", ["moving", "resizing", "rotating"])
def test_no_pointer_is_missed_on_the_move(case, allocator):
    checkpoints = only(processes_of(case, allocator))["checkpoints"]
    assert [len(seen["threads"]) for seen in checkpoints[:-1]] == [THREADS] * CHECKPOINTS
    assert_consistent(checkpoints)


def test_no_pointer_is_missed_in_a_thread_that_starts_or_ends(allocator):
    checkpoints = only(processes_of("relaying", allocator))["checkpoints"]
    assert len(checkpoints) == CHECKPOINTS + 1
    assert_consistent(checkpoints)


def test_threads_take_their_checkpoints_in_turn(allocator):
    checkpoints = only(processes_of("all_at_once", allocator))["checkpoints"]
    assert len(checkpoints) == THREADS * CHECKPOINTS + 1
    assert_consistent(checkpoints)


def test_a_child_that_is_forked_amid_checkpoints_takes_its_own(allocator):
    parent, *children = processes_of("forking", allocator)
    assert_consistent(parent["checkpoints"])
    assert len(children) == 5
    for child in children:
        assert [(seen["name"], len(seen["threads"])) for seen in child["checkpoints"]] == [
            ("child", 1), ("exit", 1)]
        assert_consistent(child["checkpoints"])
