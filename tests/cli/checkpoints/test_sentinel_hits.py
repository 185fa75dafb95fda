"""A sentinel is found wherever it is, once, in the right place, and never where it is not."""
import pytest

from heaps import MARKER, ask, assert_has
from scan_cases import PLACES, assert_found_only
from support import SHIM, checkpoint, heapsake, only, program, record, report, run, traced

pytestmark = pytest.mark.newest


def process_of(case, **options):
    return only(traced(program("scan/hits.c"), case, **options)["processes"])


@pytest.mark.parametrize("case", PLACES)
def test_a_hit_has_one_place(case, allocator):
    seen = checkpoint(process_of(case, allocator=allocator), "now")
    assert_found_only(seen["sentinels"]["marker"], **{PLACES[case]: 1})


@pytest.mark.parametrize("case", ["stack_without_guard", "stack_in_mapping"])
def test_a_dead_stack_is_told_from_the_mapping_beside_it(case, allocator):
    seen = checkpoint(process_of(case, allocator=allocator), "now")
    assert_found_only(seen["sentinels"]["marker"], residue=1, mapping=1)


@pytest.mark.quick
@pytest.mark.parametrize("case, holder, words", [
    ("global", {"kind": "global", "name": "static_bytes"}, "global static_bytes in hits"),
    ("other_stack", {"kind": "stack", "name": "other"}, 'stack of thread "other"'),
    ("other_thread_local_data", {"kind": "thread_local", "name": "other"},
     'thread-local data of thread "other"'),
    ("mapping", {"kind": "mapping"}, "memory mapped by map_memory at cases.h:"),
])
def test_a_hit_outside_the_heap_names_its_holder(case, holder, words, trace):
    record(trace, program("scan/hits.c"), case)
    question = [trace, "--sentinel", "marker", "--checkpoint", "now"]
    assert_has(only(ask("why", *question)["sentinel"]["hits"])["holder"], holder)
    text = heapsake("why", *question).stdout
    assert "is held outside the heap" in text and f"1 hit in {words}" in text


def test_a_hit_in_slack_counts_the_requested_bytes(allocator):
    seen = checkpoint(process_of("slack", allocator=allocator), "now")
    assert_has(seen["sentinels"]["marker"], live_bytes=97, unreachable=0)


def test_the_command_line_names_sentinels(allocator):
    options = ["--sentinel", f"whole={MARKER}", "--sentinel", "part=r-of-24-bytes",
               "--sentinel", "odd=a=b,c%41 é"]
    seen = checkpoint(process_of("live", options=options, allocator=allocator), "exit")
    assert_found_only(seen["sentinels"]["whole"], live=1)
    assert_found_only(seen["sentinels"]["part"], live=1)
    assert_found_only(seen["sentinels"]["odd"])


def test_a_sentinel_on_the_command_line_may_have_any_characters():
    text = "a=b,c%41 é and so on"
    process = only(traced(program("scan/hits.c"), "live", text,
                          options=["--sentinel", f"a,b%={text}"])["processes"])
    assert_found_only(checkpoint(process, "exit")["sentinels"]["a,b%"], stack=1)


def test_what_is_never_held_is_never_found(allocator):
    processes = traced(program("scan/hits.c"), "never_held", allocator=allocator,
                       options=["--sentinel", "given=never-in-the-program"])["processes"]
    assert [len(process["checkpoints"]) for process in processes] == [4, 2]
    for process in processes:
        for seen in process["checkpoints"]:
            assert_found_only(seen["sentinels"]["given"])
            assert_found_only(seen["sentinels"]["marker"])


def test_the_variable_that_names_a_sentinel_is_no_hit(trace):
    run(program("scan/hits.c"), "live", env={"LD_PRELOAD": SHIM, "HEAPSAKE_OUTPUT": trace,
                                             "HEAPSAKE_SENTINELS": f"given={MARKER}"})
    assert_found_only(checkpoint(only(report(trace)["processes"]), "exit")["sentinels"]["given"],
                      live=1)


def test_a_shell_that_passes_the_environment_on_holds_no_sentinel():
    processes = traced("bash", "-c", "env >/dev/null; exit",
                       options=["--sentinel", "given=never-in-the-program"])["processes"]
    seen = [each for process in processes for each in process["checkpoints"]]
    assert len(seen) == 2
    for each in seen:
        assert_found_only(each["sentinels"]["given"])


def test_a_checkpoint_leaves_no_copy_for_the_next(allocator):
    first, *later = process_of("held_and_wiped", allocator=allocator)["checkpoints"]
    assert_found_only(first["sentinels"]["marker"], live=1)
    assert len(later) == 3
    for seen in later:
        assert_found_only(seen["sentinels"]["marker"])


@pytest.mark.parametrize("case", ["by_malloc", "by_calloc", "by_memalign", "by_realloc"])
def test_a_recycled_block_has_no_hit_and_no_pointer(case, allocator):
    process = only(traced(program("scan/recycling.c"), case, allocator=allocator)["processes"])
    seen = checkpoint(process, "now")
    assert_has(seen["sentinels"]["marker"], live=0, stack=0, static=0, mapping=0)
    assert_has(seen, unreachable_blocks=1, unreachable_bytes=7777)


def test_a_sentinel_across_pages_and_buffers_is_found_once(allocator):
    *cuts, _ = process_of("straddling", allocator=allocator)["checkpoints"]
    assert len(cuts) == len(MARKER) - 1
    for seen in cuts:
        assert_found_only(seen["sentinels"]["marker"], live=64, mapping=64)


def test_sentinels_with_zeros_with_repeats_and_of_the_greatest_size(allocator):
    found = checkpoint(process_of("awkward_sentinels", allocator=allocator), "now")["sentinels"]
    assert_found_only(found["zeros"], live=1, mapping=2)
    assert_found_only(found["overlapping"], live=3)
    assert_found_only(found["longest"], live=90)
    assert_found_only(found["marker"], mapping=1)


def test_many_similar_sentinels_are_told_apart():
    found = checkpoint(process_of("many_sentinels"), "now")["sentinels"]
    assert {name: each["live"] for name, each in found.items()} == {
        str(number): number for number in range(1, 41)}
