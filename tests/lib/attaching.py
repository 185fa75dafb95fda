"""Helpers for `heapsake attach`. It is only ever given a process that the test has started."""
import contextlib
import os
import signal
from pathlib import Path

import pytest

from outside import dialogue
from support import (TIMEOUT_SECONDS, command_line, heapsake, library_of, program, started,
                     syscall_numbers)

NEEDS_X86_64 = pytest.mark.skipif(os.uname().machine != "x86_64", reason="attach needs x86-64")
NEEDS_ROOT = pytest.mark.skipif(os.geteuid() != 0, reason="it changes users or namespaces")


def build(source, *flags, **options):
    """Compiles a program of tests/programs/attach."""
    return program(f"attach/{source}", "-fno-builtin", *flags, **options)


@contextlib.contextmanager
def puppet(*flags, allocator="system", wrapper=(), path=None, **options):
    """Runs puppet.c, from the moment at which it is ready."""
    with dialogue(*wrapper, path or build("puppet.c", *flags),
                  env={"LD_PRELOAD": library_of(allocator)}, **options) as talk:
        talk.hear()
        talk.pid = talk.process.pid
        yield talk


@contextlib.contextmanager
def attached(pid, *options, **popen_options):
    """Traces a process while the block runs, and checks that it is let go without a warning."""
    with started(*command_line("attach", pid, *options), **popen_options) as attach:
        announcement = attach.stderr.readline()
        assert announcement.startswith("heapsake: tracing "), announcement
        yield attach
        attach.send_signal(signal.SIGINT)
        assert attach.communicate(timeout=TIMEOUT_SECONDS) == ("", "")
        assert attach.returncode == 0


def has_shim(pid):
    return "libheapsake" in Path(f"/proc/{pid}/maps").read_text()


def refusal(pid, trace, *options):
    """The message with which attach refuses. It must have left nothing behind."""
    had_shim = has_shim(pid)
    message = heapsake("attach", pid, "-o", trace, "--duration", "1ms", *options, status=2).stderr
    assert has_shim(pid) == had_shim and not list(trace.parent.glob(f"{trace.name}*"))
    return message


def call_of(pid, tid=None):
    """The name of the system call that a thread is blocked in, or an empty string."""
    number = Path(f"/proc/{pid}/task/{tid or pid}/syscall").read_text().split()[0]
    return next((name for name, own in syscall_numbers().items() if own == number), "")
