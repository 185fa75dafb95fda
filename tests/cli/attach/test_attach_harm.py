"""An attached process goes on as if nothing had happened, whatever happens to `attach`."""
import os
import random
import re
import signal
import subprocess
import time
from pathlib import Path

import pytest

from attaching import NEEDS_X86_64, attached, build, call_of, has_shim, puppet
from outside import ctl, dialogue, status_of, the_process
from support import TIMEOUT_SECONDS, command_line, heapsake, started, wait_until

pytestmark = [NEEDS_X86_64, pytest.mark.newest]

WATCH_INPUT = ["read", "epoll", "timed epoll", "timed poll", "select", "other thread", "fed recv",
               "timed pwait2", "deep frame"]
ONLY_SIGNALS = ["sleep", "semaphore", "futex", "sigtimedwait", "sigsuspend", "timed recv", "spin"]


def is_settled(pid, way):
    threads = [int(tid) for tid in os.listdir(f"/proc/{pid}/task")]
    return way == "spin" or status_of(max(threads), "State").startswith("S")


class Waiter:
    """waiter.c, from when it waits. It checks by itself that it has noticed nothing."""

    def __init__(self, way):
        self.way = way
        self.running = started(build("waiter.c"), way, stdin=subprocess.PIPE)

    def __enter__(self):
        self.process = self.running.__enter__()
        assert self.process.stdout.readline() == "ready\n"
        wait_until(lambda: is_settled(self.process.pid, self.way))
        return self.process

    def __exit__(self, kind, *rest):
        try:
            if not kind:
                if self.way in ONLY_SIGNALS and self.process.poll() is None:
                    wait_until(lambda: is_settled(self.process.pid, self.way))
                    self.process.send_signal(signal.SIGUSR1)
                assert self.process.communicate("x", TIMEOUT_SECONDS) == ("", "")
                assert self.process.returncode == 0
        finally:
            self.running.__exit__(kind, *rest)


@pytest.mark.parametrize("way", WATCH_INPUT + ONLY_SIGNALS)
def test_a_wait_goes_on_and_the_thread_is_unchanged(way, trace):
    with Waiter(way) as waiter:
        for _ in range(2):
            heapsake("attach", waiter.pid, "-o", trace, "--duration", "1ms")
            assert the_process(trace)["ended_by"] == "detach"
        assert waiter.poll() is None


@pytest.mark.parametrize("way", ["read", "epoll", "timed epoll", "timed poll", "timed pwait2",
                                 "fed recv", *ONLY_SIGNALS])
def test_a_checkpoint_fails_no_wait(way, trace):
    with Waiter(way) as waiter:
        with attached(waiter.pid, "-o", trace, "--scan"):
            # A call that is entered just as a checkpoint begins cannot be looked up: see limits.md.
            wait_until(lambda: is_settled(waiter.pid, way))
            ctl(trace, "checkpoint", "first")
            wait_until(lambda: is_settled(waiter.pid, way))
        assert waiter.poll() is None
    assert [each["name"] for each in the_process(trace)["checkpoints"]] == ["first", "detach"]


@pytest.mark.parametrize("way", ["short epoll", "short recv"])
def test_checkpoints_do_not_put_a_timeout_off_for_ever(way, trace):
    with Waiter(way) as waiter:
        heapsake("attach", waiter.pid, "-o", trace, "--checkpoint-every", "100ms")
    assert len(the_process(trace)["checkpoints"]) > 2


def test_a_child_that_is_forked_meanwhile_can_load_a_library(trace):
    for _ in range(10):
        with dialogue(build("forker.c")) as talk:
            talk.hear()
            for _ in range(2):
                heapsake("attach", talk.process.pid, "-o", trace, "--duration", "1ms")
            assert talk.say("") == "no child failed"


def stepped(pid, trace, log, *injection):
    """Runs attach under strace, which can act at one of its calls of ptrace."""
    return started("strace", "-f", "-o", log, "-e", "trace=ptrace", *injection,
                   *command_line("attach", pid, "-o", trace, "--duration", "1ms"))


def ptrace_calls(way, trace, log):
    with Waiter(way) as waiter, stepped(waiter.pid, trace, log) as attach:
        assert attach.wait(TIMEOUT_SECONDS) == 0
    return re.findall(r"ptrace\((\w+)", log.read_text())


@pytest.mark.parametrize("way", ["timed poll", "timed epoll", "sigsuspend", "spin"])
def test_attach_can_be_killed_at_any_step(way, trace, tmp_path):
    log = tmp_path / "log"
    calls = ptrace_calls(way, trace, log)
    first = calls[:calls.index("PTRACE_DETACH") + 1]
    # Each step up to the first call's first system call, around its return, and some others.
    steps = {*range(1, first.index("PTRACE_SYSCALL") + 4), *range(len(first) - 6, len(first) + 1),
             *random.Random(way).sample(range(1, len(first)), 5)}
    if way == "timed epoll":
        # The stop fails this call until attach has rewritten its result: see attach.md.
        steps -= {first.index("PTRACE_INTERRUPT") + 2, first.index("PTRACE_POKEUSER") + 1}
    for step in sorted(steps) if way != "spin" else sorted(steps)[5::4]:
        with Waiter(way) as waiter:
            killing = f"inject=ptrace:signal=KILL:when={step}"
            with stepped(waiter.pid, trace, log, "-e", killing) as a:
                a.wait(TIMEOUT_SECONDS)
            own_mask = f"{1 << signal.SIGWINCH - 1:016x}"
            wait_until(lambda: status_of(waiter.pid, "SigBlk") == own_mask)
            assert status_of(waiter.pid, "TracerPid") == "0"


def test_a_signal_during_the_call_still_ends_the_wait(trace, tmp_path):
    log = tmp_path / "log"
    step = ptrace_calls("timed epoll", trace, log).index("PTRACE_SYSCALL") + 1
    delay = "-e", f"inject=ptrace:delay_enter=300ms:when={step}"
    with started(build("waiter.c"), "timed epoll", stdin=subprocess.PIPE) as waiter:
        wait_until(lambda: call_of(waiter.pid) == "epoll_wait")
        with stepped(waiter.pid, trace, log, *delay):
            wait_until(lambda: status_of(waiter.pid, "SigBlk").startswith("ffff"))
            waiter.send_signal(signal.SIGUSR1)
            assert waiter.wait(TIMEOUT_SECONDS) == 0


def spool_bytes(trace):
    return sum(path.stat().st_size for path in Path(f"{trace}.spool").iterdir())


@pytest.mark.parametrize("how", [signal.SIGKILL, signal.SIGSTOP], ids=["killed", "stopped"])
def test_without_attach_the_process_stops_filling_the_disk(how, trace, tmp_path):
    with puppet() as talk:
        with started(*command_line("attach", talk.pid, "-o", trace)) as attach:
            attach.stderr.readline()
            talk.say("keep")
            attach.send_signal(how)
            wait_until(lambda: status_of(attach.pid, "State")[0] in "TZ")
            before = spool_bytes(trace)
            talk.say("churn", "churn")
            assert spool_bytes(trace) == before
        assert the_process(trace)["totals"]["allocations"] > 0
        with attached(talk.pid, "-o", tmp_path / "second"):
            talk.say("keep")
        assert talk.say("whose malloc") == "libc.so.6"
    assert the_process(tmp_path / "second")["totals"]["allocations"] == 1


def test_attach_can_be_killed_at_any_moment_under_load(trace):
    chance = random.Random(1)
    with dialogue(build("busy.cpp"), build("plugin.c", "-shared", "-fPIC", "-DROOM=8")) as talk:
        talk.hear()
        for _ in range(15):
            # A kill may fall in the moment after the thread in epoll_wait is stopped.
            talk.say("allow EINTR")
            with started(*command_line("attach", talk.process.pid, "-o", trace,
                                       "--duration", "5ms")):
                time.sleep(chance.uniform(0, 0.1))
            talk.say("")
        heapsake("attach", talk.process.pid, "-o", trace, "--duration", "50ms")
    assert the_process(trace)["ended_by"] == "detach"


def test_a_thread_that_is_not_safe_is_left_alone(tmp_path):
    ways = {"callback": "inside libc", "handler": "signal handler", "coroutine": "coroutine",
            "small stack": "too little stack"}
    with Waiter("callback") as a, Waiter("handler") as b, Waiter("coroutine") as c, \
            Waiter("small stack") as d:
        attaches = [subprocess.Popen(command_line("attach", str(waiter.pid), "-o", tmp_path / way),
                                     stderr=subprocess.PIPE, text=True)
                    for way, waiter in zip(ways, (a, b, c, d))]
        for attach, obstacle, waiter in zip(attaches, ways.values(), (a, b, c, d)):
            message = attach.communicate(timeout=TIMEOUT_SECONDS)[1]
            assert attach.returncode == 2 and "no thread was at a safe point within 5 s" in message
            assert obstacle in message and "try again" in message
            assert not has_shim(max(int(tid) for tid in os.listdir(f"/proc/{waiter.pid}/task")))


def test_the_process_keeps_no_descriptor_and_no_spool(trace):
    with puppet() as talk:
        descriptors = os.listdir(f"/proc/{talk.pid}/fd")
        with attached(talk.pid, "-o", trace, "--scan"):
            talk.say("churn")
        assert os.listdir(f"/proc/{talk.pid}/fd") == descriptors
        assert "spool" not in Path(f"/proc/{talk.pid}/maps").read_text()
