"""Every way into the allocator is traced, or the trace says that one was not."""
import functools
import sys

import hazards
import pytest
from gate import FAIL, NO_VERDICT, PASS, blamed, check, why_no_verdict
from support import (HEAPSAKE, heapsake, only, pick, program, record, report, run,
                     syscall_numbers, traced)
from verdicts import GLIBCS, SYSTEMS, build

LIBRARIES = {"glibc": "libc.so.6", "jemalloc": "libjemalloc.so", "mimalloc": "libmimalloc.so",
             "tcmalloc": "libtcmalloc_minimal.so", "tbb": "libtbbmalloc_proxy.so"}

# Each gives a block of 1024 bytes, and what follows it frees that. See ways.c.
STANDARD = ["=malloc:1024 free:b", "=calloc:4,256 =realloc:b,1024 free:b",
            "=memalign:64,1024 free:b", "=aligned_alloc:64,1024 free:b", "=valloc:1024 free:b",
            "posix_memalign:p,64,1024 free:b", "=__libc_malloc:1024 __libc_free:b",
            "=__libc_calloc:4,256 =__libc_realloc:b,1024 __libc_free:b",
            "=__libc_memalign:64,1024 __libc_free:b", "=strdup:t free:b", "=strndup:t,5000 free:b",
            "=reallocarray:0,4,256 free:b", "=malloc:1024 free_sized:b,1024",
            "=aligned_alloc:64,1024 free_aligned_sized:b,64,1024", "=_Znwm:1024 _ZdlPvm:b,1024",
            "=_ZnamSt11align_val_t:1024,64 _ZdaPvmSt11align_val_t:b,1024,64",
            "=_ZnwmRKSt9nothrow_t:1024,0 _ZdlPv:b"]
OWN = {
    "jemalloc": ["=mallocx:1024,0 sdallocx:b,1024,0"],
    "mimalloc": ["=mi_malloc_small:1024 mi_free_size:b,1024", "=mi_umalloc:1024,0 mi_ufree:b,0",
                 "=mi_ucalloc:4,256,0 =mi_urealloc:b,1024,0,0 mi_free:b",
                 "=mi_malloc:1024 mi_free_small:b", "=mi_theap_malloc:H,1024 mi_free:b",
                 "=mi_theap_calloc:H,4,256 =mi_theap_realloc:H,b,1024 mi_free:b",
                 "=mi_theap_alloc_new_n:H,4,256 mi_free:b", "=reallocf:0,1024 vfree:b"],
    "tcmalloc": ["=tc_malloc:1024 tc_free:b", "=tc_calloc:4,256 =tc_realloc:b,1024 tc_cfree:b",
                 "tc_posix_memalign:p,64,1024 tc_free_sized:b,1024",
                 "=tc_memalign:64,1024 tc_free:b",
                 "=tc_new:1024 tc_delete_sized:b,1024",
                 "=tc_newarray_nothrow:1024,0 tc_deletearray:b",
                 "=tc_new_aligned:1024,64 tc_delete_sized_aligned:b,1024,64"],
    "tbb": ["=scalable_malloc:1024 =scalable_realloc:b,1024 scalable_free:b",
            "=scalable_aligned_malloc:1024,64 scalable_aligned_free:b"],
}


def loaded(path, start):
    """The path of the library that a program loads, whose name starts so."""
    return only(line.split()[2] for line in run(path, env={"LD_TRACE_LOADED_OBJECTS": 1}).stdout
                .splitlines() if line.strip().startswith(start))


@functools.cache
def exports(library):
    listing = run("nm", "--dynamic", "--defined-only", "--format=just-symbols", library).stdout
    return {name.split("@")[0] for name in listing.split()}


def assert_traced(system, start, ways, options, others=()):
    path = build("ways.c", system)
    library = loaded(path, start)
    names = exports(library).union(*(exports(loaded(path, other)) for other in others))
    offered = [way.split() for way in ways
               if all(step.lstrip("=").split(":")[0] in names for step in way.split())]
    assert len(offered) >= 6
    process = only(traced(path, library, *sum(offered, []), options=options)["processes"])
    held = [(each["path"], each["end_bytes"] - process["phases"][0]["start_bytes"])
            for each in process["phases"]]
    assert held == [(step, 0 if step is way[-1] else 1024) for way in offered for step in way]
    assert process["complete"]
    assert pick(process["totals"], "unknown_frees", "missed_frees") == (0, 0)


@pytest.mark.parametrize("options", [[], ["--scan"]], ids=["plain", "scanning"])
@pytest.mark.parametrize("system", SYSTEMS)
def test_by_the_allocators_handle(system, options):
    name = system.removeprefix("newest-")
    assert_traced(system, LIBRARIES[name], STANDARD + OWN.get(name, []), options,
                  ["libtbbmalloc.so"] if name == "tbb" else [])


@pytest.mark.parametrize("system", ["jemalloc", "newest-mimalloc", "tcmalloc"])
def test_by_libcs_handle_under_another_allocator(system):
    # libc's strdup and sized frees call the program's malloc and free.
    own = [way for way in STANDARD if not any(word in way for word in ("dup", "array", "sized"))]
    assert_traced(system, "libc.so.6", own, ["--scan"])


def test_ctypes():
    script = "import ctypes; ctypes.CDLL('libc.so.6').malloc(50 << 20)"
    check(FAIL, "--max-peak", "40MiB", "--", sys.executable, "-c", script)


def books(case, system="glibc"):
    plugin = program("verdicts/plugin.c", "-shared", "-fPIC")
    return "--", "env", f"PLUGIN={plugin}", build("books.c", system), case


@pytest.mark.parametrize("system", SYSTEMS)
def test_a_plugin_that_binds_to_libc_itself(system):
    result = check(FAIL, "--max-peak", "4MiB", "--no-leaks", *books("deepbind", system))
    peak, leaks = result["rules"]
    assert blamed(peak)[0] == ("plugin_make", 5 << 20)
    assert blamed(leaks) == [("plugin_make", 777)]


@pytest.mark.parametrize("system", GLIBCS)
def test_another_namespace(system):
    assert "dlmopen" in why_no_verdict("--max-peak", "1GiB", *books("other_namespace", system))


def test_pidfd_spawn():
    check(PASS, "--max-peak", "1MiB", *books("spawn_traced", "newest-glibc"))
    assert "books, which was not traced: its environment was cleared" in why_no_verdict(
        "--max-peak", "1MiB", *books("spawn_one_untraced", "newest-glibc"))


def test_under_valgrind(trace):
    said = record(trace, "valgrind", "-q", build("books.c"), "full_caches").stderr
    assert "valgrind" in said and not report(trace)["complete"]
    heapsake("check", "--max-peak", "1MiB", trace, status=NO_VERDICT)


AUDITED = [system for system in SYSTEMS if "mimalloc" not in system and system != "tbb"]


@pytest.mark.parametrize("case, words", [
    ("unseen_blocks", "MiB more in use"), ("unseen_until_freed", "MiB more in use"),
    ("unseen_frees", "MiB less in use")])
@pytest.mark.parametrize("system", AUDITED)
def test_the_audit_finds_a_way_that_no_hook_sees(system, case, words):
    reason = why_no_verdict("--max-peak", "1GiB", *books(case, system))
    assert words in reason and 14.5 < float(reason.split(words)[0].split()[-1]) < 21


def test_blocks_that_were_freed_unseen_are_no_leaks():
    assert "freed blocks in a way" in why_no_verdict("--no-leaks", *books("unseen_frees"))


def test_a_packed_trace_keeps_the_audits_result(trace):
    for case, status in ("unseen_blocks", NO_VERDICT), ("odd_blocks", PASS):
        record(trace, build("books.c"), case)
        heapsake("pack", trace, "-o", trace.with_suffix(".packed"))
        check(status, "--max-peak", "1GiB", trace.with_suffix(".packed"))


@pytest.mark.parametrize("case", ["full_caches", "busy_threads", "odd_blocks",
                                  "aligned_and_resized", "child_of_many_threads"])
@pytest.mark.parametrize("system", AUDITED)
def test_the_audit_leaves_a_correct_program_its_verdict(system, case):
    check(PASS, "--max-peak", "1GiB", *books(case, system))


@pytest.mark.parametrize("tunable", ["tcache_count=1000", "mmap_threshold=1", "hugetlb=2"])
@pytest.mark.parametrize("system", GLIBCS)
def test_the_audit_allows_for_tunables(system, tunable):
    for case in "full_caches", "odd_blocks":
        check(PASS, "--max-peak", "1GiB", *books(case, system),
              env={"GLIBC_TUNABLES": f"glibc.malloc.{tunable}"})


@pytest.mark.parametrize("case", ["exit_with_the_lock_held", "thread_stuck_with_the_lock",
                                  "double_free", "write_after_free", "watching_for_children"])
@pytest.mark.parametrize("system", GLIBCS)
def test_the_audit_neither_hangs_nor_shows(system, case):
    said = heapsake("check", "--max-peak", "1GiB", *books(case, system), timeout=20).stderr
    assert said == ""


def test_the_audit_under_a_filter_that_record_has_too():
    confine = hazards.build("confine.c"), "refuse", syscall_numbers()["ptrace"], "--"
    check_unseen = HEAPSAKE, "check", "--max-peak", "1GiB"
    run(*confine, *check_unseen, *books("unseen_blocks"), status=NO_VERDICT)
    # A filter that only the program has might kill it for the audit's fork, so there is no audit.
    run(*check_unseen, "--", *confine, build("books.c"), "unseen_blocks")


@pytest.mark.parametrize("variables", [{"LD_PRELOAD": "libtcmalloc_minimal_debug.so.4"}, {
    "LD_PRELOAD": "libjemalloc.so.2", "MALLOC_CONF": "prof:true,lg_prof_sample:10"}])
def test_an_allocator_that_is_being_debugged(variables, trace):
    record(trace, build("books.c"), "odd_blocks", options=["--scan"], env=variables)
    check(PASS, "--max-peak", "1GiB", trace)
