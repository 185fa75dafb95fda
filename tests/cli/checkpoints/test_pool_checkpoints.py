"""A checkpoint takes pieces of pools for blocks: for hits, roots, chains and leaks."""
import json

import pytest
from hazards import functions
from support import checkpoint, heapsake, only, program, record, report

pytestmark = [pytest.mark.quick, pytest.mark.newest, pytest.mark.sanitized]

PLACES = ("live", "static", "mapping", "stack", "residue")
SOURCES = pytest.mark.parametrize("source", ["block", "mapping", "array"])


def processes_of(trace, case, source="block", allocator=None):
    record(trace, program("beyond_malloc/pools.c"), case, allocator=allocator,
           env={"SOURCE": source})
    processes = report(trace)["processes"]
    assert [process["warnings"] for process in processes] == len(processes) * [[]]
    return processes


def marker(process):
    return checkpoint(process, "now")["sentinels"]["marker"]


def places(process):
    return {place: marker(process)[place] for place in PLACES if marker(process)[place]}


def chain_to_marker(trace):
    answer = heapsake("why", trace, "--json", "--sentinel", "marker", "--checkpoint", "now")
    return only(only(json.loads(answer.stdout)["processes"])["chains"])


@pytest.mark.parametrize("source, expected", [
    ("block", {"live": 3}), ("mapping", {"live": 2, "mapping": 1}),
    ("array", {"live": 2, "static": 1})])
def test_hits_are_live_in_live_pieces_and_residue_in_freed_ones(source, expected, allocator, trace):
    process = only(processes_of(trace, "hits", source, allocator))
    assert places(process) == {**expected, "residue": 3}
    assert marker(process)["live_bytes"] == (8192 if source == "block" else 2 * 64)
    assert marker(process)["unreachable"] == 0
    assert bool(marker(process)["advice"]) == (source == "mapping")


@SOURCES
def test_what_an_arena_cuts_over_is_residue(source, trace):
    process = only(processes_of(trace, "reset", source))
    assert places(process) == {"residue": 1}
    assert process["leaks"]["blocks"] == 0


@SOURCES
def test_roots_and_chains_pass_through_pieces(source, allocator, trace):
    process = only(processes_of(trace, "chain", source, allocator))
    root = checkpoint(process, "now")["roots"]["first"]
    assert (root["reachable_bytes"], root["exclusive_bytes"]) == (228, 228)
    assert marker(process)["roots"] == {"first": 1}
    assert [(step["size"], step["pointer_offset"], step["target_offset"], functions(step)[0])
            for step in chain_to_marker(trace)["steps"]] == [
        (64, 0, 0, "cut"), (100, 16, 0, "build_chain"), (64, 24, 8, "cut")]
    assert process["leaks"]["blocks"] == 0


@SOURCES
def test_a_lost_piece_leaks_and_a_freed_one_holds_nothing(source, allocator, trace):
    leaks = only(processes_of(trace, "leaks", source, allocator))["leaks"]
    assert (leaks["direct_bytes"], leaks["indirect_bytes"]) == (64 + 1000, 64 + 100)


def test_a_root_lapses_with_its_piece(trace):
    process = only(processes_of(trace, "lapsed"))
    assert checkpoint(process, "now")["roots"]["piece"]["reachable_bytes"] == 0


def test_live_pieces_hold_their_block(trace):
    assert only(processes_of(trace, "only_pieces"))["leaks"]["blocks"] == 0
    assert chain_to_marker(trace)["root"]["kind"] == "pieces"


def test_a_root_can_have_a_pool_to_itself(trace):
    root = checkpoint(only(processes_of(trace, "owned")), "now")["roots"]["owner"]
    assert root["reachable_bytes"] == root["exclusive_bytes"] == 16 + 8192


def test_a_list_of_free_pieces_holds_their_blocks(allocator, trace):
    assert only(processes_of(trace, "free_list", allocator=allocator))["leaks"]["blocks"] == 0


def test_a_stack_that_was_a_pool_is_a_stack_again(trace):
    process = only(processes_of(trace, "on_the_stack"))
    assert places(process) == {"stack": 1}
    assert checkpoint(process, "now")["unreachable_blocks"] == 0


@SOURCES
def test_a_child_frees_an_inherited_piece_for_itself(source, trace):
    parent, child = processes_of(trace, "forked", source)
    assert (places(parent), places(child)) == ({"live": 2}, {"live": 1, "residue": 1})
