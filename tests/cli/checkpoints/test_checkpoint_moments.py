"""The options that take a checkpoint when the heap grows, passes a size, or main ends."""
import pytest
from support import SHIM, checkpoint, heapsake, only, program, record, report, run, traced

pytestmark = pytest.mark.newest

MIB = 1 << 20
BATCH = 16 << 10  # that a thread may have allocated before the shim has counted it


def moments():
    return program("scan/moments.cpp")


def checkpoints(case, *options, **run_options):
    return only(traced(moments(), case, options=options, **run_options)["processes"])["checkpoints"]


def sizes(entries, name):
    assert not any(entry["unreachable_bytes"] or entry["error"] for entry in entries)
    return [entry["live_bytes"] for entry in entries if entry["name"] == name]


@pytest.mark.parametrize("percent", [25, 100])
def test_each_growth_takes_one_and_a_second_rise_to_the_same_height_none(percent, allocator):
    seen = sizes(checkpoints("rises", "--checkpoint-on-growth", percent, allocator=allocator),
                 "growth")
    step = 1 + percent / 100
    assert 0.9 * MIB < seen[0] < 1.1 * MIB
    assert all(after == pytest.approx(before * step, rel=0.03)
               for before, after in zip(seen, seen[1:]))
    assert seen[-1] < 64000 * 520 + MIB < 1.04 * seen[-1] * step


@pytest.mark.parametrize("case, slack", [("rises", 2 * BATCH), ("resized", 100000 + BATCH)])
def test_above_a_size_takes_one_as_the_heap_passes_it(case, slack, allocator):
    seen = only(
        sizes(checkpoints(case, "--checkpoint-above", "20MiB", allocator=allocator), "above"))
    assert 20 * MIB - 100 < seen < 20 * MIB + slack


@pytest.mark.quick
@pytest.mark.parametrize("option", ["--checkpoint-above=50MiB", "--checkpoint-on-growth=10%"])
def test_a_block_that_the_next_call_frees_is_seen_with_its_holder(option, trace):
    record(trace, moments(), "flash", options=[option])
    first, last = only(report(trace)["processes"])["checkpoints"]
    assert (first["live_bytes"] // MIB, first["unreachable_bytes"], last["name"]) == (100, 0,
                                                                                      "exit")
    assert "blocks" in first["holders"][0]["holder"]["name"]


def test_a_small_size_is_met_exactly():
    start = only(sizes(checkpoints("returns", "--scan"), "exit"))
    assert sizes(checkpoints("rises", "--checkpoint-above", start + 5000),
                 "above") == [start + 5200]


def test_frees_by_another_thread_count(allocator):
    taken = checkpoints("handed_over", "--checkpoint-above", "2MiB", allocator=allocator)
    assert [entry["name"] for entry in taken] == ["exit"]


def test_threads_that_pass_a_size_together_take_one(allocator):
    taken = checkpoints("rises_in_threads", "--checkpoint-above", "20MiB", "--checkpoint-on-growth",
                        100, allocator=allocator)
    assert only(sizes(taken, "above")) == pytest.approx(20 * MIB, rel=0.02)
    assert len(sizes(taken, "growth")) == 6


def test_a_child_counts_what_it_inherited():
    parent, child = traced(moments(), "rises_in_a_child",
                           options=["--checkpoint-above", "20MiB"])["processes"]
    assert sizes(parent["checkpoints"], "above") == []
    assert only(sizes(child["checkpoints"], "above")) == pytest.approx(20 * MIB, rel=0.01)


@pytest.mark.parametrize("case, status", [("returns", 0), ("exits", 7), ("exits_in_a_thread", 7)])
def test_the_one_after_main_comes_before_every_destructor(case, status):
    after_main, at_exit = checkpoints(case, "--checkpoint-after-main", status=status)
    assert (after_main["name"], at_exit["name"]) == ("main", "exit")
    assert (after_main["live_bytes"] // MIB, at_exit["live_bytes"] // MIB) == (7, 0)
    assert after_main["unreachable_bytes"] == 0


def test_scan_alone_still_takes_only_the_one_at_exit():
    assert [entry["name"] for entry in checkpoints("returns", "--scan")] == ["exit"]


def test_the_options_change_no_figure_and_no_stack():
    def figures(*options):
        process = only(traced(moments(), "rises", options=options)["processes"])
        return process["sites"], process["totals"]["peak_bytes"]
    assert figures("--checkpoint-auto") == figures("--scan")


def test_automatic_checkpoints_leave_a_sleep_alone():
    assert sizes(checkpoints("sleeps", "--checkpoint-auto"), "periodic")


def test_a_program_that_allocates_nothing_more_still_gets_its_checkpoint():
    taken = checkpoints("rises_and_waits", "--checkpoint-above", "50MiB", status=128 + 9)
    assert only(taken)["name"] == "above"


def test_the_variables_work_with_no_launcher(tmp_path):
    run(
        moments(), "flash", env={
            "LD_PRELOAD": SHIM,
            "HEAPSAKE_OUTPUT": tmp_path,
            "HEAPSAKE_CHECKPOINT_ABOVE": MIB,
            "HEAPSAKE_CHECKPOINT_AFTER_MAIN": 1,
            "HEAPSAKE_CHECKPOINT_ON_GROWTH": "a lot"
        })
    process = only(report(tmp_path)["processes"])
    assert [entry["name"] for entry in process["checkpoints"]] == ["above", "main", "exit"]
    assert checkpoint(process, "above")["live_bytes"] > 100 * MIB
    assert "HEAPSAKE_CHECKPOINT_ON_GROWTH" in only(process["warnings"])


@pytest.mark.parametrize("options, complaint", [
    (["--checkpoint-on-growth", "0"], "whole percentage"),
    (["--checkpoint-on-growth", "2.5"], "whole percentage"),
    (["--checkpoint-on-growth", ""], "whole percentage"),
    (["--checkpoint-above", "much"], "takes a size"),
    (["--checkpoint-above", "0"], "takes a size"),
    (["--checkpoint-above", "1MiB", "--sample", "1KiB"], "cannot go with --sample"),
])
def test_wrong_values(options, complaint, trace):
    assert complaint in heapsake("record", "-o", trace, *options, "--", "true", status=2).stderr
