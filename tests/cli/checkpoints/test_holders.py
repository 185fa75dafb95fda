"""What holds a block and what does not, on each allocator and glibc."""
import json

import pytest
from gate import FAIL, NO_VERDICT, PASS, blamed, check, why_no_verdict
from support import heapsake, only, program, record
from verdicts import GLIBCS, SYSTEMS, build

LOST = 4321
EACH_SYSTEM = pytest.mark.parametrize("system", SYSTEMS)


def leaked(case, system="glibc", *options, **variables):
    result = check(FAIL, "--no-leaks", *options, "--", build("holders.c", system), case,
                   env=variables)
    return only(result["rules"])["value"]


@EACH_SYSTEM
@pytest.mark.parametrize("case", ["lost_in_dead_stack", "lost_in_c11_thread", "lost_in_freed_block",
                                  "lost_in_other_arena"])
def test_memory_that_was_given_up_holds_nothing(case, system):
    assert leaked(case, system) == LOST


@pytest.mark.parametrize("system", GLIBCS)
@pytest.mark.parametrize("tunable", ["hugetlb=1", "hugetlb=2", "top_pad=1"])
@pytest.mark.parametrize("case", ["lost_in_freed_block", "lost_in_other_arena"])
def test_wherever_a_tunable_puts_the_arenas(case, tunable, system):
    assert leaked(case, system, GLIBC_TUNABLES=f"glibc.malloc.{tunable}") == LOST


@pytest.mark.parametrize("system", GLIBCS)
@pytest.mark.parametrize("case", [
    "lost_result_of_joined", "lost_result_of_tried", "lost_result_of_detached",
    "lost_result_of_born_detached", "lost_result_of_detached_by_default",
    "lost_result_under_a_running_thread", "lost_result_on_the_programs_own_stack",
    "lost_result_in_a_child", "lost_beside_untouched_shared_memory"])
def test_a_leak_is_certain(case, system):
    assert leaked(case, system) == LOST


@pytest.mark.parametrize("system", GLIBCS)
def test_a_process_that_may_not_list_its_pages(system, open_folder):
    case = "lost_in_dead_stack_without_privileges"
    assert leaked(case, system, "-o", open_folder / "trace") == LOST


@EACH_SYSTEM
def test_an_end_pointer_does_not_hold_the_next_block(system):
    assert leaked("neighbours_of_full_vectors", system) == 100 * 64


@pytest.mark.parametrize("system", ["jemalloc", "newest-jemalloc", "newest-tcmalloc"])
def test_a_padded_block_is_freed_with_its_own_size(system):
    check(PASS, "--no-leaks", "--", build("holders.c", system), "sized_frees")


@EACH_SYSTEM
@pytest.mark.parametrize("case", ["nothing", "held_past_a_count", "held_with_a_tag",
                                  "held_by_epoll", "held_result_of_unjoined"])
def test_a_held_block_is_no_leak(case, system):
    check(PASS, "--no-leaks", "--", build("holders.c", system), case)


@pytest.mark.parametrize("system", GLIBCS)
def test_memory_that_is_no_longer_the_allocators(system):
    check(PASS, "--no-leaks", "--", build("holders.c", system), "held_where_an_arena_was")


@pytest.mark.parametrize("library, allocate, release", [
    ("-ltbbmalloc", "scalable_malloc", "scalable_free"), ("-lmimalloc", "mi_malloc", "mi_free")])
def test_an_allocator_beside_malloc(library, allocate, release):
    result = check(FAIL, "--no-leaks", "--", build("holders.c", "glibc", "-lc", library),
                   "lost_in_another_allocator", env={"ALLOCATE": allocate, "RELEASE": release})
    assert result["complete"] and only(result["rules"])["value"] == LOST


def test_tcmallocs_own_blocks_need_no_stacks():
    check(PASS, "--no-leaks", "--no-stacks", "--", build("holders.c", "tcmalloc"), "nothing")


@pytest.mark.parametrize("case, name", [("held_by_epoll", "epoll"), ("held_by_a_timer", "timer")])
def test_the_kernel_is_named_as_the_holder(case, name, trace):
    record(trace, build("holders.c"), case, options=["--scan"])
    why = "why", trace, "--site", "holders.c"
    root = only(only(json.loads(heapsake(*why, "--json").stdout)["processes"])["chains"])["root"]
    assert (root["kind"], root["name"]) == ("kernel", name)
    assert f"{name} data in the kernel" in heapsake(*why).stdout


def test_empty_arrays(allocator):
    check(PASS, "--no-leaks", "--allocator", allocator, "--", program("verdicts/empty_arrays.cpp"))


def test_unaligned_pointers_count_only_on_request():
    assert leaked("packed_pointers") == 39 * 10
    check(PASS, "--no-leaks", "--unaligned-pointers", "--", build("holders.c"), "packed_pointers")
    assert leaked("lost_in_freed_block", "glibc", "--unaligned-pointers") == LOST


SEALED = pytest.mark.parametrize("case, place", [
    ("sealed_data", "static"), ("sealed_constants", "static"), ("sealed_shared_memory", "mapping"),
    ("sealed_private_file", "mapping"), ("sealed_shared_file", "mapping"),
    ("sealed_again", "mapping")])


@SEALED
def test_memory_that_was_made_read_only_is_searched(case, place, tmp_path):
    leaks, absent = check(FAIL, "--no-leaks", "--absent", "marker", "--", build("holders.c"), case,
                          env={"FILE": tmp_path / "file"})["rules"]
    assert leaks["verdict"] == "pass"
    assert {name: count for name, count in absent["hits"].items() if count} == {place: 1}


@SEALED
def test_memory_that_allows_no_access_takes_the_verdict(case, place, trace):
    record(trace, build("holders.c"), case, env={"FILE": trace.parent / "file", "NO_ACCESS": 1})
    result = check(NO_VERDICT, "--no-leaks", "--absent", "marker", trace)
    assert all("--allow-unread" in rule["reason"] for rule in result["rules"])
    result = check(FAIL, "--no-leaks", "--absent", "marker", "--allow-unread", trace)
    leaks, absent = result["rules"]
    assert (blamed(leaks), absent["verdict"]) == ([("fill_and_seal", LOST)], "pass")


def test_what_the_program_never_wrote_is_not_searched(tmp_path):
    check(PASS, "--absent", "marker", "--", build("holders.c"), "never_written",
          env={"FILE": tmp_path / "file"})


def test_a_pointer_that_is_only_on_disk_makes_a_leak_doubtful(disk_folder):
    assert "could not be read" in why_no_verdict(
        "--no-leaks", "--", build("holders.c"), "pointer_on_disk",
        env={"FILE": disk_folder / "file"})


def slices():
    return program("verdicts/slices.c", "-lglib-2.0")


def test_lost_glib_slices_are_found():
    assert only(check(FAIL, "--no-leaks", "--", slices(), 30000)["rules"])["value"] >= 30000 * 16
    check(PASS, "--no-leaks", "--", slices(), 0)


def test_glib_slices_give_no_pass_where_scanning_began_late(trace):
    record(trace, slices(), 30000, "late")
    result = heapsake("check", "--no-leaks", trace, status=None)
    # From GLib 2.76 on, each slice comes from malloc, so the leaks are found and the check fails.
    assert (result.returncode, "G_SLICE" in result.stdout) in ((NO_VERDICT, True), (FAIL, False))
