"""The thread that keeps times right while the recorder's main one is busy."""
import contextlib
import ctypes
import os
import subprocess
import time
from pathlib import Path

from support import HEAPSAKE, only, program, report, started, wait_until


@contextlib.contextmanager
def held_up_recorder(trace):
    """Its main thread is stopped, as when it reads a large program's debug info."""
    seize, interrupt, detach = 0x4206, 0x4207, 17
    ptrace = ctypes.CDLL(None).ptrace
    with started(HEAPSAKE, "record", "-o", trace, "--", program("timeline_shapes.c"), "rest",
                 stdin=subprocess.PIPE) as recorder:
        pid = recorder.pid
        assert recorder.stdout.readline() == "ready\n"
        wait_until(lambda: trace.stat().st_size > 100)  # It has begun to drain the spool.
        assert ptrace(seize, pid, None, None) == ptrace(interrupt, pid, None, None) == 0
        assert os.WIFSTOPPED(os.waitpid(pid, 0)[1])
        yield recorder
        assert ptrace(detach, pid, None, None) == 0, "the recorder has died"
        recorder.communicate()


def test_a_block_that_lives_through_a_sleep_has_its_lifetime(trace):
    with held_up_recorder(trace) as recorder:
        print(file=recorder.stdin, flush=True)
        assert recorder.stdout.readline() == "done\n"
    assert recorder.returncode == 0
    found = only(report(trace, "--size", "777", "--lifetime", "1ms..")["processes"])
    assert found["totals"]["allocations"] == 3


def test_it_survives_the_truncation_of_the_page_that_it_writes_to(trace):
    spool = Path(f"{trace}.spool")
    with held_up_recorder(trace):
        os.truncate(only(list(spool.glob("*.shared"))), 0)
        time.sleep(0.1)
    assert not spool.exists() and len(report(trace)["processes"]) == 1
