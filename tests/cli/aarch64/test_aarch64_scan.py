"""Checkpoints on aarch64: its registers, its layout of a thread's data, and its vector search."""
import pytest
from aarch64 import build, emulated, record, recorded
from heaps import ask, assert_has
from scan_cases import LOST, PLACES, assert_found_only, subjects
from support import SOURCE, checkpoint, only, run

# The first case needs AVX. In the second, qemu's own thread could pass for the main thread.
NOT_EMULATED = {"stale_in_sleeping_threads_register", "stale_in_ended_main_thread"}
HELD = {
    "in_scratch_register": "registers", "in_saved_register": "registers",
    "in_neon_register": "registers", "in_sve_register": "registers",
    "in_callers_float_register": "registers", "in_thread_local_data": "thread_local",
    "in_other_thread_local_data": "thread_local", "in_thread_specific_data": "thread_local",
    "held_from_slack": "global", "in_own_arena": "mapping", "under_a_coroutine": "stack",
    "on_main_stack_as_another_thread_exits": "stack",
}


@pytest.mark.quick
def test_the_neon_search_agrees_with_the_portable_one():
    shim, machine = SOURCE / "shim", SOURCE / "shim" / "arch" / "aarch64"
    path = build("aarch64/searches.c", "-O2", "-I", shim, "-I", machine,
                 shim / "scan" / "aarch64" / "search.c", shim / "scan" / "search.c")
    assert int(run(*emulated(path)).stdout) > 10000


def marker_in(case):
    # qemu 10 sometimes leaves a movable program no room for its break.
    flags = ["-no-pie"] if case == "program_break" else []
    _, (process,) = recorded(build("scan/hits.c", *flags), case)
    return checkpoint(process, "now")["sentinels"]["marker"]


@pytest.mark.parametrize("case", PLACES)
def test_a_hit_has_one_place(case):
    assert_found_only(marker_in(case), **{PLACES[case]: 1})


@pytest.mark.parametrize("case", ["stack_without_guard", "stack_in_mapping"])
def test_a_dead_stack_is_told_from_the_mapping_beside_it(case):
    assert_found_only(marker_in(case), residue=1, mapping=1)


def test_a_checkpoint_leaves_no_copy_for_the_next():
    _, (process,) = recorded(build("scan/hits.c"), "held_and_wiped")
    first, *later = process["checkpoints"]
    assert_found_only(first["sentinels"]["marker"], live=1)
    assert len(later) == 3
    for seen in later:
        assert_found_only(seen["sentinels"]["marker"])


@pytest.mark.parametrize("case", [case for case in LOST if case not in NOT_EMULATED])
def test_a_lost_block_is_a_leak(case, trace):
    record(trace, build("scan/lost.c"), case, env={"HEAPSAKE_SCAN": 1})
    assert {chain["root"]["kind"] for chain in subjects(trace, "now")} == {"nothing"}
    assert_has(ask("why", trace, "--leaks")["leaks"], direct_blocks=LOST[case], indirect_blocks=0)


@pytest.mark.parametrize("case", HELD)
def test_a_held_block_is_no_leak(case, trace):
    record(trace, build("scan/lost.c"), case, env={"HEAPSAKE_SCAN": 1})
    assert only(subjects(trace, "now"))["root"]["kind"] == HELD[case]
    assert_has(ask("why", trace, "--leaks"), blocks=0)


def test_a_checkpoint_from_outside():
    _, (process,) = recorded(build("aarch64/checkpoint_request.c"))
    assert_has(checkpoint(process, "requested"), error=None, unreachable_bytes=0)


@pytest.mark.parametrize("compiler, level", [("gcc", "-O0"), ("gcc", "-O2"), ("clang", "-O2")])
def test_a_root_names_its_variable(compiler, level, trace):
    record(trace, build("types/roots.c", level, compiler=compiler))
    found = {(chain["steps"][-1]["size"], chain["root"].get("function"),
              chain["root"].get("variable", chain["root"]["name"]), chain["steps"][-1]["member"])
             for chain in ask("why", trace, "--checkpoint", "held", "--site", "untyped",
                              "--top", "0")["chains"]}
    assert found >= {
        (112, None, "registry", "slots[3]"), (120, None, "fill_static::memo", None),
        (136, "main", "owner", None), (144, "main", "pair", "value"),
        (152, "descend", "level", None), (160, "sleeper", "pending", None),
        (168, "spinner", "work", None), (176, "stop", "argument", None),
        (192, None, "split", "last"),
        (128, None, "scratch", None)}  # The compilers give a thread-local no location here.
