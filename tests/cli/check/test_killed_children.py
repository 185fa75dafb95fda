"""--allow-killed-children, on programs that kill their children as a matter of course."""
import sys

import pytest
from gate import FAIL, NO_VERDICT, PASS, build, check, mishap, policy, warnings, why_no_verdict
from support import heapsake, only

ALLOW = "--allow-killed-children"
PIPE = "sh", "-c", "yes | head -1"
POOL = """
import multiprocessing, time
def work(started):
    held = bytearray(50 << 20)
    started.set()
    time.sleep(100)
with multiprocessing.Manager() as manager, multiprocessing.Pool(1) as pool:
    started = manager.Event()
    pool.apply_async(work, [started])
    started.wait()
"""


@pytest.mark.quick
def test_a_pipe():
    assert ALLOW in why_no_verdict("--no-leaks", "--", *PIPE)
    assert "1 child process crashed or was killed" in warnings(
        check(PASS, "--no-leaks", ALLOW, "--", *PIPE))


def test_what_a_killed_worker_did_still_counts():
    command = "--", sys.executable, "-c", POOL
    check(NO_VERDICT, "--max-peak", "1GiB", *command)
    check(PASS, "--max-peak", "1GiB", ALLOW, *command)
    assert only(check(FAIL, "--max-peak", "40MiB", ALLOW, *command)["rules"])["value"] > 50 << 20


def test_a_child_that_is_ended_before_it_runs():
    assert "50 child processes" in warnings(
        check(PASS, "--no-leaks", ALLOW, "--", build("impatient")))


def test_the_command_itself_may_not_be_killed():
    check(NO_VERDICT, "--max-peak", "1GiB", ALLOW, "--", "sh", "-c", "kill -9 $$")
    check(NO_VERDICT, "--max-peak", "1GiB", ALLOW, mishap("failing"))


def test_many_killed_children_do_not_hide_another_gap():
    script = "for i in $(seq 60); do yes | head -1; done; env -i /bin/true"
    assert "was not traced" in why_no_verdict("--max-peak", "1GiB", ALLOW, "--", "sh", "-c", script)


def test_a_policy_and_a_bench_can_allow_it(tmp_path):
    heapsake("policy", "--", *PIPE, status=NO_VERDICT)
    written = heapsake("policy", ALLOW, "--headroom", "99", "--", *PIPE).stdout
    check(PASS, *policy(written), "--", *PIPE)
    heapsake("bench", "--runs", "1", ALLOW, "-o", tmp_path / "results", "--", *PIPE)
