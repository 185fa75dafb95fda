"""Which rules use the checkpoint of a process that does not end in exit, and when none can pass."""
import sys

import pytest
from gate import FAIL, NO_VERDICT, PASS, blamed, check, policy, warnings, why_no_verdict
from support import PROGRAMS, heapsake, only, record, report, run
from verdicts import build

PEAK = "--max-peak", "1MiB"


def ending(case):
    return "--", build("endings.c"), case


@pytest.mark.parametrize("case", ["end_abruptly", "child_ends_abruptly"])
@pytest.mark.parametrize("function", ["_exit", "_Exit", "quick_exit", "daemon"])
def test_an_abrupt_end_is_scanned_for_leaks(function, case):
    check(PASS, "--no-leaks", *ending(case), env={"END": function})
    result = check(FAIL, "--no-leaks", *ending(case), env={"END": function, "LOSE": 1})
    assert blamed(only(result["rules"])) == [("lose", 77)]


def test_a_worker_of_pythons_pool():
    script = """if True:
        import ctypes, multiprocessing
        def lose(size): ctypes.CDLL(None).malloc(size) if size else None
        pool = multiprocessing.get_context("fork").Pool(2)
        pool.map(lose, [int(__import__("sys").argv[1])] * 5)
        pool.close()
        pool.join()"""
    command = "--no-leaks", "--", sys.executable, "-c", script
    check(PASS, *command, 0)
    assert only(check(FAIL, *command, 1000000)["rules"])["value"] >= 1000000


def test_it_serves_sentinel_rules_only_in_the_commands_own_process():
    check(FAIL, "--absent", "marker", *ending("quit_with_marker"))
    result = check(PASS, "--absent", "marker", *ending("child_quits_with_marker"))
    assert "no such checkpoint: it ended in _exit" in warnings(result)


def test_other_rules_skip_it():
    limit = policy({"checkpoints": {"exit": {"max": {"live_bytes": 50000}}}})
    check(PASS, *limit, *ending("child_quits_with_marker"))
    check(NO_VERDICT, *limit, *ending("quit_with_marker"))


@pytest.mark.parametrize("case", ["child_quits_with_marker", "quit_with_marker"])
def test_a_starting_policy_passes_on_its_own_trace(case, trace):
    record(trace, *ending(case)[1:], options=["--scan"])
    check(PASS, *policy(heapsake("policy", trace).stdout), trace)


def test_a_vfork_child_takes_none(trace):
    record(trace, *ending("vfork_child_quits")[1:], options=["--scan"])
    assert [each["name"] for each in only(report(trace)["processes"])["checkpoints"]] == ["exit"]


@pytest.mark.parametrize("case, reason", [("quit_inside_the_allocator", "_exit"),
                                          ("bare_exit", "a bare system call")])
def test_a_childs_scan_does_not_stand_for_the_commands_own(case, reason):
    assert f"has no scan: it ended {'in' if '_' in reason else 'by'} {reason}" in why_no_verdict(
        "--no-leaks", *ending(case))
    check(PASS, *PEAK, *ending(case))


def test_nor_a_parents_for_a_sampled_child():
    command = "--", "sh", "-c", 'HEAPSAKE_SAMPLE=4096 "$0" nothing; true', build("endings.c")
    assert "its blocks were sampled" in why_no_verdict("--no-leaks", *command)


def test_a_bare_exit_has_its_status_and_no_last_readings():
    assert "with exit status 7" in why_no_verdict(*PEAK, *ending("bare_exit"), env={"FAIL": 1})
    assert "last readings" in why_no_verdict(*policy({"max": {"peak_rss_bytes": "1GiB"}}),
                                             *ending("bare_exit"))
    check(FAIL, "--max-peak", "99999", *ending("bare_exit"))


@pytest.mark.parametrize("case, reason", [("bare_exec", "did not exit"),
                                          ("bare_exit_after_unseen_child", "not traced")])
def test_a_bare_call_hides_no_untraced_program(case, reason):
    assert reason in why_no_verdict(*PEAK, *ending(case))


def test_go_with_cgo(tmp_path):
    run("go", "build", "-o", tmp_path / "cgo", PROGRAMS / "verdicts/cgo.go",
        env={"GOCACHE": tmp_path / "cache", "CGO_ENABLED": 1, "GOFLAGS": "-buildvcs=false"})
    check(PASS, "--max-peak", "4MB", "--", tmp_path / "cgo")
    check(FAIL, "--max-peak", "2MB", "--", tmp_path / "cgo")
    assert "bare system call" in why_no_verdict("--no-leaks", "--", tmp_path / "cgo")


@pytest.mark.parametrize("case", ["daemon_loses", "threaded_daemon_loses"])
def test_a_daemon_that_loses_what_it_inherited(case, trace):
    record(trace, *ending(case)[1:], options=["--scan"])
    rule = only(check(NO_VERDICT, "--no-leaks", trace)["rules"])
    assert "outlived its parent" in rule["reason"]
    assert blamed(rule) == [("load_configuration", 333)]
    assert [each["name"] for each in report(trace)["processes"][1]["checkpoints"]] == ["exit"]
    check(PASS, *policy({"max_leaked_bytes": 333}), trace)
    suppressed = {"no_leaks": True, "suppressions": [{"function": "load_configuration"}]}
    check(PASS, *policy(suppressed), trace)


@pytest.mark.parametrize("case", ["daemon_keeps", "threaded_daemon_keeps", "worker_loses"])
def test_other_children_answer_only_for_their_own_blocks(case):
    check(PASS, "--no-leaks", *ending(case))


def test_ordinary_programs_pass(tmp_path):
    nothing = build("endings.c")
    (tmp_path / "Makefile").write_text(f"all: a b\na b:\n\t@{nothing} nothing | cat\n")
    script = f'x=$({nothing} nothing); (cd /; true) | cat; {nothing} nothing & wait; test -z "$x"'
    for command in (["env", nothing, "nothing"], ["sh", "-c", script],
                    ["make", "-s", "-j2", "-C", tmp_path], ["php", "-r", "echo 1;"]):
        check(PASS, "--no-leaks", "--max-peak", "100MiB", "--", *command)


def test_what_dash_and_python_give_up_by_design_is_not_counted():
    result = check(PASS, "--no-leaks", "--", "dash", "-c", "trap 'echo done' EXIT; /bin/true")
    assert "dash drops a trap's command" in warnings(result)
    check(PASS, "--no-leaks", "--", sys.executable, "-c",
          "import os; ends = os.pipe(); os.fork() or os.close(ends[1]) or os.read(ends[0], 1)")
