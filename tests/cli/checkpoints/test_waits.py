"""A checkpoint ends no wait that has no timeout, loses no signal, and at exit is not seen."""
import os
import signal

import pytest
from outside import ctl, recording
from support import record, report, started, wait_until
from verdicts import GLIBCS, build

FOR_DATA = ["poll", "ppoll", "select", "epoll_wait", "epoll_pwait", "read"]
RESUMED = [*FOR_DATA, "pause", "sigsuspend", "sleep", "sem_timedwait"]
EACH_GLIBC = pytest.mark.parametrize("system", GLIBCS)


def succeeds(trace, system, case, wait, **variables):
    finished = record(trace, build("waits.c", system), case, options=["--scan"],
                      env={"WAIT": wait, **variables}, timeout=10)
    assert finished.stderr == ""
    return report(trace)["processes"][0]["checkpoints"]


@EACH_GLIBC
@pytest.mark.parametrize("wait", [*RESUMED, "sem_wait", "msgrcv", "semop", "usleep", "nanosleep",
                                  "clock_nanosleep"])
def test_a_wait_goes_on(system, wait, trace):
    checkpoints = succeeds(trace, system, "goes_on", wait)
    assert len(checkpoints) == 34
    assert all(thread["stopped"] for each in checkpoints[:33] for thread in each["threads"])


@EACH_GLIBC
@pytest.mark.parametrize("wait", FOR_DATA)
def test_it_still_ends_with_its_result(system, wait, trace):
    succeeds(trace, system, "ends_with_data", wait)


@EACH_GLIBC
@pytest.mark.parametrize("wait", ["write", "recv_all"])
def test_a_transfer_is_not_cut_short(system, wait, trace):
    succeeds(trace, system, "transfers_everything", wait)


@EACH_GLIBC
@pytest.mark.parametrize("wait", ["pause", "poll", "read", "sleep"])
def test_it_can_still_be_cancelled(system, wait, trace):
    succeeds(trace, system, "is_cancelled", wait)


@EACH_GLIBC
@pytest.mark.parametrize("case", ["signal_for_the_thread", "signal_for_the_process"])
@pytest.mark.parametrize("wait", ["pause", "ppoll", "epoll_wait", "read", "sleep", "usleep"])
def test_a_signal_that_comes_during_the_stop_ends_it(system, case, wait, trace):
    succeeds(trace, system, case, wait)


@EACH_GLIBC
@pytest.mark.parametrize("wait", ["sleep", "usleep", "bare_sleep", "timed_poll", "timed_read",
                                  "pause", "write", "recv_all", "getrandom"])
def test_exit_wakes_no_watchdog(system, wait, trace):
    succeeds(trace, system, "exit_slowly", wait)


def test_nor_does_an_exit_that_takes_long(trace):
    succeeds(trace, "glibc", "exit_slowly", "bare_sleep", VERY_SLOW=1)


@EACH_GLIBC
def test_exit_does_not_hang_on_a_thread_in_stdio(system, trace):
    succeeds(trace, system, "exit_while_printing", "")


@EACH_GLIBC
@pytest.mark.parametrize("wait", ["pause", "epoll_wait", "sleep"])
def test_a_checkpoint_from_outside(system, wait, trace):
    with started(*recording(trace), build("waits.c", system), "until_signalled",
                 env={"WAIT": wait}) as recorder:
        pid = int(recorder.stdout.readline())
        for _ in range(3):
            wait_until(lambda: open(f"/proc/{pid}/stat").read().split()[2] == "S")
            ctl(trace, "checkpoint", "now")
        wait_until(lambda: open(f"/proc/{pid}/stat").read().split()[2] == "S")
        os.kill(pid, signal.SIGUSR1)
        assert recorder.wait(30) == 0
