"""Real programs under load are attached to again and again, and give no wrong answer.

HEAPSAKE_TEST_ATTACHES=200 makes that many attaches to each.
"""
import contextlib
import os
import re
import sys
from pathlib import Path

import pytest

import servers
from attaching import NEEDS_X86_64, build
from outside import dialogue, status_of, the_process
from support import PROGRAMS, heapsake, library_of, started

pytestmark = NEEDS_X86_64

ATTACHES = int(os.environ.get("HEAPSAKE_TEST_ATTACHES", 8))
MODES = [[], ["--scan"], ["--sample", "4KiB"], ["--no-stacks"]]


@contextlib.contextmanager
def redis(folder, environment):
    with started("redis-server", *servers.redis_options(folder), env=environment) as server, \
            servers.connect(folder / "socket") as stream:
        yield server.pid, lambda number: servers.use_redis(stream, number)
        assert servers.ask_redis(stream, "ping") == b"+PONG"


@contextlib.contextmanager
def nginx(folder, environment):
    user = "nobody nogroup" if os.geteuid() == 0 else None
    with servers.nginx(folder, user, env=environment) as master, \
            servers.connect(folder / "socket") as stream:
        worker, = servers.children_of(master.pid)
        yield worker, lambda number: servers.use_nginx(stream, number)
        assert (folder / "errors").read_text() == ""


def answering(*command, environment):
    with dialogue(*command, env=environment) as talk:
        talk.hear()
        yield talk.process.pid, lambda _: talk.say("")


@contextlib.contextmanager
def python(_, environment):
    yield from answering(sys.executable, PROGRAMS / "attach/worker.py", environment=environment)


@contextlib.contextmanager
def threaded_cxx(_, environment):
    yield from answering(build("busy.cpp"), build("plugin.c", "-shared", "-fPIC", "-DROOM=8"),
                         environment=environment)


def preloaded(allocator):
    """Debian's redis is linked with jemalloc, so glibc has to be put before that."""
    libc = re.search(r"/\S*/libc\.so\.6", Path("/proc/self/maps").read_text())[0]
    return library_of(allocator) or libc


@pytest.mark.parametrize("heap", ["system", "jemalloc"])
@pytest.mark.parametrize("server", [redis, nginx, python, threaded_cxx])
def test_a_server_under_load_is_attached_to_many_times(server, heap, tmp_path, trace):
    with server(tmp_path, {"LD_PRELOAD": preloaded(heap)}) as (pid, use), servers.under_load(use):
        allocations, sizes = 0, []
        for number in range(ATTACHES):
            mode = MODES[number % len(MODES)]
            done = heapsake("attach", pid, "-o", trace, "--duration", "30ms", *mode)
            assert len(done.stderr.splitlines()) == 1, done.stderr
            process = the_process(trace)
            assert (process["allocator"], process["ended_by"]) == (heap, "detach")
            assert process["complete"] and process["warnings"] == []
            assert [each["error"] for each in process["checkpoints"]] == [None] * ("--scan" in mode)
            allocations += process["totals"]["allocations"]
            sizes.append(int(status_of(pid, "VmRSS").split()[0]) << 10)
        assert allocations > 0
        assert sizes[-1] - sizes[len(MODES)] < 16 << 20
