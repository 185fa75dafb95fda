"""The shim makes only the system calls that the docs list, and needs little address space."""
import re
import signal

import pytest
from hazards import build, made_by, preloaded
from support import SOURCE, checkpoint, record, report, run, syscall_numbers

pytestmark = pytest.mark.newest

# What confined.c and glibc need untraced.
OWN_CALLS = """access arch_prctl brk clone clone3 close execve exit exit_group fstat futex getrandom
    lseek madvise mmap mprotect munmap newfstatat openat pread64 prlimit64 read rseq rt_sigaction
    rt_sigprocmask set_robust_list set_tid_address wait4 write""".split()


def documented(*rows):
    """The calls in the rows of the table that start with these words."""
    section = (SOURCE / "docs/limits.md").read_text().split("## System calls")[1].split("\n## ")[0]
    return {name for when, calls in re.findall(r"^\| ([^|]*) \| (`.*) \|$", section, re.M)
            if not rows or when.startswith(rows) for name in re.findall(r"`(\w+)`", calls)}


def confined(mode, calls, environment, *arguments, **options):
    entries = [f"{name}={value}" for name, value in environment.items()]
    numbers = ",".join(syscall_numbers()[name] for name in calls)
    return run(build("confine.c"), mode, numbers, *entries,
               "--", build("confined.c"), *arguments, **options)


def check_whole(trace, with_checkpoint):
    found = report(trace, "--top", "0")
    parent, child = found["processes"]
    assert found["complete"]
    assert (made_by(parent, "churn")[0], made_by(child, "churn")[0]) == (100000, 10)
    if with_checkpoint:
        now = checkpoint(parent, "now")
        assert (now["error"], now["doubtful"]) == (None, False)
        assert now["sentinels"]["marker"]["live"] == 1


def test_the_docs_list_the_calls_in_the_source():
    source = "".join(path.read_text() for path in (SOURCE / "shim").rglob("*.[chS]"))
    through_libc = {"clock_gettime"}
    assert documented() == set(re.findall(r"(?:SYS\(|\$)SYS_(\w+)", source)) | through_libc


def test_the_filter_allows_the_program_and_not_the_shim(trace):
    confined("kill", OWN_CALLS, {}, "checkpoint")
    confined("kill", OWN_CALLS, preloaded(trace), status=-signal.SIGSYS)


@pytest.mark.parametrize("arguments, rows", [
    ([], ["at start", "while"]), (["checkpoint"], ["at start", "while", "at a checkpoint"])])
def test_the_documented_calls_are_enough(arguments, rows, trace):
    confined("kill", {*OWN_CALLS, *documented(*rows)}, preloaded(trace), *arguments)
    check_whole(trace, arguments)


def test_a_checkpoint_needs_no_right_to_ptrace(trace):
    confined("refuse", ["ptrace", "process_vm_readv"], preloaded(trace), "checkpoint")
    check_whole(trace, True)


def test_16_mib_more_address_space_is_enough(trace):
    command = [build("confined.c"), "checkpoint"]
    limit = int(run(*command).stdout) + (16 << 10)
    script = f'ulimit -v {limit} && exec "$@"'
    assert int(record(trace, "sh", "-c", script, "sh", *command).stdout) <= limit
    found = report(trace, "--top", "0")
    assert found["complete"] and made_by(found["processes"][1], "churn")[0] == 100000
    assert checkpoint(found["processes"][1], "now")["sentinels"]["marker"]["live"] == 1


@pytest.mark.parametrize("call", ["prctl", "seccomp"])
def test_a_filter_that_comes_after_a_thread_has_ended(call, trace):
    record(trace, build("late_filter.c"), call)
    process, = report(trace)["processes"]
    assert [thread["name"] for thread in process["threads"]][1:] == ["before", "after"]
