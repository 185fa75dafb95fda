"""A checkpoint from outside reaches a program whatever its habits, and never harms it."""
import os
import pwd
import shutil
import signal
import tempfile
from pathlib import Path

import pytest
from outside import build, ctl, dialogue, hits, names, recording, server, status_of, the_process
from support import HEAPSAKE, SHIM, checkpoint, phase, report, run, started, wait_until

pytestmark = pytest.mark.newest


def stop(pid):
    os.kill(pid, signal.SIGSTOP)
    wait_until(lambda: status_of(pid, "State").startswith("T"))


@pytest.mark.parametrize("habit", ["busy", "blocking", "handling", "resetting", "headless"])
def test_a_program_with_a_habit(habit, trace):
    with server(trace, habit) as talk:
        for count in range(1, 6):
            talk.say("a")
            ctl(trace, "checkpoint", count, "--process", "server")
            assert hits(the_process(trace), str(count))["live"] == count
            talk.say("s")
    process = the_process(trace)
    assert process["complete"]
    for entry in process["checkpoints"]:
        assert entry["unreachable_blocks"] == 0
        # A program that handles every signal leaves the shim none to stop its second thread.
        assert entry["doubtful"] == (habit == "handling")


def test_a_thread_that_forks_does_not_keep_the_others_from_stopping(trace):
    with server(trace, "forking"):
        for _ in range(20):
            ctl(trace, "checkpoint", "c")
    taken = report(trace)["processes"][0]["checkpoints"]
    assert [entry["doubtful"] for entry in taken if entry["name"] == "c"] == [False] * 20


@pytest.mark.parametrize("order", ["l", "k"], ids=["allocate", "fork"])
def test_a_program_that_does_nothing_but(order, trace):
    with server(trace) as talk:
        talk.say("a", order)
        for name in "12345":
            ctl(trace, "checkpoint", name)
        talk.say("-")
        talk.hear()
    process = report(trace)["processes"][0]
    assert [hits(process, name)["live"] for name in "12345"] == [1] * 5
    assert {entry["unreachable_blocks"] for entry in process["checkpoints"]} == {0}


def test_a_program_that_hides_its_memory_from_its_user():
    # Nothing is hidden from root.
    user = {"user": pwd.getpwnam("nobody").pw_uid} if os.geteuid() == 0 else {}
    with tempfile.TemporaryDirectory() as folder:
        os.chmod(folder, 0o777)
        for path in (HEAPSAKE, SHIM, build("server.c")):
            os.chmod(shutil.copy(path, folder), 0o755)
        with dialogue("./heapsake", "record", "-o", "trace", "--sentinel", "payload=payload", "--",
                      "./server", "secretive", cwd=folder, **user) as talk:
            talk.hear()
            talk.say("a")
            run("./heapsake", "ctl", "trace", "checkpoint", "c", cwd=folder, **user)
        assert hits(the_process(Path(folder) / "trace"), "c")["live"] == 1


def test_threads_can_still_be_cancelled(trace):
    with server(trace) as talk:
        for name in "123":
            talk.say("c", "a")
            ctl(trace, "checkpoint", name)
        talk.say("c")
    assert [hits(the_process(trace), name)["live"] for name in "123"] == [1, 2, 3]


def test_a_stopped_program_takes_marks_but_no_checkpoint(trace):
    with server(trace) as talk:
        stop(talk.pid)
        ctl(trace, "begin", "stopped")
        assert "it is stopped" in ctl(trace, "checkpoint", "never", "--timeout", "50ms",
                                      status=2).stderr
        os.kill(talk.pid, signal.SIGCONT)
        talk.say("a", "s")
        ctl(trace, "checkpoint", "later")
    process = the_process(trace)
    assert names(process) == ["later", "exit"] and phase(process, "stopped")["allocations"] == 1


def test_a_program_that_blocks_libcs_signals_too(trace):
    with server(trace) as talk:
        talk.say("m")
        assert "blocks even" in ctl(trace, "checkpoint", "never", "--timeout", "50ms",
                                    status=2).stderr
        talk.say("x", "u")
        ctl(trace, "checkpoint", "later")
    assert [names(process) for process in report(trace)["processes"]] == [[], ["later", "exit"]]


def await_request_signal(pid):
    wait_until(lambda: int(status_of(pid, "SigPnd"), 16))


def test_the_request_of_a_killed_ctl_is_dropped(trace):
    with server(trace) as talk:
        stop(talk.pid)
        with started(HEAPSAKE, "ctl", trace, "checkpoint", "abandoned"):
            await_request_signal(talk.pid)
        ctl(trace, "checkpoint", "never", "--timeout", "10ms", status=2)
        os.kill(talk.pid, signal.SIGCONT)
        ctl(trace, "checkpoint", "later")
    assert names(the_process(trace)) == ["later", "exit"]


def test_a_program_that_is_killed_while_ctl_waits(trace):
    with started(*recording(trace), "sh", "-c", "echo $$; kill -STOP $$") as recorder:
        pid = int(recorder.stdout.readline())
        stop(pid)
        with started(HEAPSAKE, "ctl", trace, "checkpoint", "never") as waiting:
            await_request_signal(pid)
            os.kill(pid, signal.SIGKILL)
            assert f"process {pid} ended first" in waiting.communicate()[1]
            assert waiting.returncode == 2


@pytest.mark.parametrize("options", [[], ["--checkpoint-every", "1ms"]], ids=["alone", "periodic"])
def test_a_program_that_execs_in_a_loop(options, trace):
    wanted = [str(number) for number in range(20)]
    with dialogue(*recording(trace, *options), build("exec_loop.c")) as talk:
        talk.hear()
        for name in wanted:
            ctl(trace, "checkpoint", name, "--timeout", "100s")
            ctl(trace, "begin", name, "--timeout", "100s")
    found = report(trace)
    assert found["complete"]
    assert [name for process in found["processes"] for name in names(process)
            if name.isdigit()] == wanted
    assert {entry["path"].split("/")[-1] for process in found["processes"]
            for entry in process["phases"]} == set(wanted)


def test_a_checkpoint_under_each_allocator(trace, allocator):
    with server(trace, options=["--allocator", allocator]) as talk:
        talk.say("a", "a", "f")
        ctl(trace, "checkpoint", "c")
    process = the_process(trace)
    assert hits(process, "c")["live_bytes"] == 1000 and not checkpoint(process, "c")["doubtful"]
