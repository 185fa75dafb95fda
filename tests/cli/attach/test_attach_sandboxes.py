"""`attach` reaches into a container, and refuses before any harm where it must not go."""
import contextlib
import os
import re
import shutil
import signal
import sys
from pathlib import Path

import pytest

import hazards
import servers
from attaching import NEEDS_ROOT, NEEDS_X86_64, attached, build, has_shim, puppet, refusal
from outside import ctl, dialogue, recording, status_of, the_process
from support import (HEAPSAKE, PROGRAMS, SHIM, SOURCE, heapsake, only, phase, run, started,
                     syscall_numbers, wait_until)

pytestmark = NEEDS_X86_64

NOBODY = {"user": 65534, "group": 65534, "extra_groups": []}
REDIS_UNIT = Path("/lib/systemd/system/redis-server.service")


@pytest.fixture
def public(open_folder):
    """A copy of heapsake and of puppet.c that any user can run."""
    for path in HEAPSAKE, SHIM, build("puppet.c"):
        shutil.copy(path, open_folder)
    return open_folder


def confined(mode, *calls):
    numbers = ",".join(syscall_numbers()[call] for call in calls)
    return [hazards.build("confine.c"), mode, numbers, "--"]


def test_wrong_usage_and_no_such_process(trace):
    for arguments, message in [([], "the pid of one process"), (["0"], "process's id"),
                               (["redis"], "such as `pgrep` prints"),
                               (["--allocator", "jemalloc", "4194305"], "keeps"),
                               (["--checkpoint-after-main", "4194305"], "needs `record`"),
                               (["4194305"], "no process with pid 4194305")]:
        assert message in heapsake("attach", "-o", trace, *arguments, status=2).stderr


def test_a_static_program(trace):
    with puppet("-static", "-w", "-Wl,--no-warnings") as talk:
        assert "is a static program" in refusal(talk.pid, trace)


def test_a_program_with_its_own_malloc(trace):
    with puppet("-Wl,--export-dynamic", PROGRAMS / "attach/own_malloc.c") as talk:
        assert "has a malloc of its own" in refusal(talk.pid, trace)


def test_an_allocator_that_matches_new_with_delete(trace):
    with puppet("-Wl,--no-as-needed", "-ltcmalloc_minimal_debug") as talk:
        message = heapsake("attach", talk.pid, "-o", trace, status=2).stderr
        assert "each delete matches its new" in message and talk.say("keep") == "done"


def test_too_few_descriptors(trace):
    with puppet(wrapper=["prlimit", "--nofile=8"]) as talk:
        assert f"prlimit --pid {talk.pid}" in refusal(talk.pid, trace)


def test_the_shim_of_another_version(public, trace):
    with open(public / SHIM.name, "r+b") as shim:
        shim.seek(shim.read().index(b"GNU\0") + 4)
        shim.write(b"another build-id")
    with puppet() as talk:
        run(public / "heapsake", "attach", talk.pid, "-o", public / "t", "--duration", "1ms")
        assert "another version of heapsake" in refusal(talk.pid, trace)


def test_a_debugger_that_is_already_there(trace):
    with puppet() as talk, started("strace", "-o", os.devnull, "-p", talk.pid) as strace:
        wait_until(lambda: status_of(talk.pid, "TracerPid") != "0")
        assert f"a debugger is already there, strace (pid {strace.pid})" in refusal(talk.pid, trace)


def test_a_stopped_process(trace):
    with puppet() as talk:
        talk.process.send_signal(signal.SIGSTOP)
        wait_until(lambda: status_of(talk.pid, "State").startswith("T"))
        assert f"kill -CONT {talk.pid}" in refusal(talk.pid, trace)
        talk.process.send_signal(signal.SIGCONT)


def test_a_process_that_is_traced_already(trace, tmp_path):
    with puppet() as talk, attached(talk.pid, "-o", tmp_path / "first"):
        assert "another `heapsake attach` is tracing it" in refusal(talk.pid, trace)
        talk.say("keep")
    assert the_process(tmp_path / "first")["totals"]["allocations"] == 1
    with puppet(wrapper=recording(tmp_path / "whole")) as talk:
        assert "started with the shim" in refusal(only(servers.children_of(talk.pid)), trace)


def test_a_refusal_keeps_an_earlier_trace(trace):
    trace.write_text("earlier")
    with puppet("-static", "-w", "-Wl,--no-warnings") as talk:
        heapsake("attach", talk.pid, "-o", trace, status=2)
    assert trace.read_text() == "earlier"


def test_the_loaders_own_message_is_passed_on(public):
    with puppet() as talk:
        run("cc", "-shared", "-fPIC", "-o", public / SHIM.name, "-x", "c", "-",
            input="extern int missing; int use(void) { return missing; }")
        message = run(public / "heapsake", "attach", talk.pid, "-o", public / "t", status=2).stderr
        assert "its loader refused the shim" in message and "undefined symbol: missing" in message
        assert talk.say("keep") == "done"


@NEEDS_ROOT
def test_another_user(public):
    with puppet() as talk:
        message = run(public / "heapsake", "attach", talk.pid, "-o", public / "t", status=2,
                      **NOBODY).stderr
        assert "belongs to another user, root: run heapsake with sudo" in message


@NEEDS_ROOT
@pytest.mark.parametrize("scope, remedy", [
    (1, "sysctl kernel.yama.ptrace_scope=0"), (3, "until the next boot"), (0, "SYS_PTRACE")])
def test_yama_or_a_sandbox_around_heapsake(scope, remedy, public):
    """A filter gives Yama's error, since this kernel may lack Yama, and its setting is global."""
    script = f"""mount -t tmpfs none /proc/sys/kernel && mkdir /proc/sys/kernel/yama &&
                 echo {scope} >/proc/sys/kernel/yama/ptrace_scope && exec "$@" """
    with puppet(path=public / "puppet", **NOBODY) as talk:
        message = run("unshare", "--mount", "sh", "-c", script, "sh",
                      *confined("refuse", "ptrace", "process_vm_readv"), shutil.which("setpriv"),
                      "--reuid=65534", "--regid=65534", "--clear-groups", public / "heapsake",
                      "attach", talk.pid, "-o", public / "t", status=2).stderr
        assert remedy in message and ("Yama" in message) == (scope > 0)


@NEEDS_ROOT
def test_root_traces_another_users_process_into_a_private_folder(public, trace):
    with puppet(path=public / "puppet", **NOBODY) as talk:
        with attached(talk.pid, "-o", trace, umask=0):
            talk.say("churn")
            assert Path(f"{trace}.spool").stat().st_mode & 0o77 == 0
    assert trace.stat().st_mode & 0o77 == 0
    assert the_process(trace)["totals"]["allocations"] == 1000000


@contextlib.contextmanager
def container(*hidden, flags=(), **options):
    """puppet.c as pid 1 in namespaces of its own, from a file that only it can see."""
    script = f"""mount -t tmpfs none /mnt && cd /mnt && cat >inside <&$1 && chmod +x inside &&
                 {' '.join(f'mount -t tmpfs none {path} &&' for path in hidden)} exec /mnt/inside"""
    with open(build("puppet.c"), "rb") as file, \
            dialogue("unshare", *flags, "--mount", "--net", "--pid", "--fork", "--mount-proc",
                     "bash", "-c", script, "bash", file.fileno(), pass_fds=[file.fileno()],
                     **options) as talk:
        talk.hear()
        talk.pid = only(servers.children_of(talk.process.pid))
        yield talk


@NEEDS_ROOT
def test_a_container_gets_the_shim_once_and_its_frames_are_named(trace):
    with container(SHIM.parent) as talk:
        descriptors = os.listdir(f"/proc/{talk.pid}/fd")
        for _ in range(2):
            with attached(talk.pid, "-o", trace):
                ctl(trace, "begin", "work")
                talk.say("keep", "churn")
                ctl(trace, "end")
                ctl(trace, "checkpoint", "after")
            process = the_process(trace)
            assert phase(process, "work")["retained_bytes"] == 1000
            assert only(process["checkpoints"])["error"] is None
            assert process["sites"][0]["frames"][0]["function"] == "keep"
        maps = Path(f"/proc/{talk.pid}/maps").read_text()
        assert len(re.findall(r"r-xp .* /memfd:libheapsake.so", maps)) == 1
        assert os.listdir(f"/proc/{talk.pid}/fd") == descriptors


@NEEDS_ROOT
def test_a_user_attaches_to_a_rootless_container(public):
    with container(public, flags=["--map-root-user"], **NOBODY) as talk:
        run(public / "heapsake", "attach", talk.pid, "-o", public / "t", "--duration", "1ms",
            **NOBODY)
    assert the_process(public / "t")["ended_by"] == "detach"


@NEEDS_ROOT
def test_a_container_that_can_get_no_copy(trace):
    with container(SHIM.parent, "/proc") as talk:
        assert "copy that file to the same path" in refusal(talk.pid, trace)


def calls_of_the_shim():
    source = "".join(path.read_text() for path in (SOURCE / "shim").rglob("*.[chS]"))
    return set(re.findall(r"(?:SYS\(|\$)SYS_(\w+)", source))


def checked_calls():
    source = (SOURCE / "analyzer/attach/seccomp.c").read_text()
    return set(re.findall(r"CALL\((\w+), [A-Z_]+\)", source))


def test_every_call_of_the_shims_is_checked():
    only_preloaded = {"clone", "exit_group", "wait4", "getcwd", "mkdirat", "uname", "writev"}
    after_the_programs_own = {"prctl", "shmctl"}
    unchecked = calls_of_the_shim() - checked_calls()
    assert unchecked == only_preloaded | after_the_programs_own | {"mincore"}


PUPPETS_CALLS = """access arch_prctl brk close execve exit_group fstat getrandom lseek mmap
    mprotect munmap newfstatat openat pread64 prlimit64 read rseq set_robust_list set_tid_address
    write""".split()


@NEEDS_ROOT
def test_the_checked_calls_are_enough(trace):
    with puppet(wrapper=confined("kill", *checked_calls(), *PUPPETS_CALLS)) as talk:
        with attached(talk.pid, "-o", trace, "--sentinel", "p=payload"):
            talk.say("keep", "mark", "churn")
    assert only(the_process(trace)["checkpoints"])["sentinels"]["p"]["live"] == 1


@NEEDS_ROOT
@pytest.mark.parametrize("call", ["rt_sigreturn", "socket", "fallocate", "process_vm_readv"])
def test_a_filter_that_would_kill(call, trace):
    with puppet(wrapper=confined("kill", *checked_calls() - {call}, *PUPPETS_CALLS)) as talk:
        assert f"its sandbox may kill it for the system call {call}," in refusal(talk.pid, trace)
        assert talk.say("keep") == "done"


@NEEDS_ROOT
def test_a_filter_that_gives_errors(trace):
    with puppet(wrapper=confined("refuse", "socket")) as talk:
        assert "RestrictAddressFamilies=AF_UNIX" in refusal(talk.pid, trace)
    with puppet(wrapper=confined("refuse", "process_vm_readv", "memfd_create", "ioctl")) as talk:
        heapsake("attach", talk.pid, "-o", trace, "--duration", "1ms", "--scan")
    assert only(the_process(trace)["checkpoints"])["error"] is None


@NEEDS_ROOT
def test_a_filter_that_cannot_be_read(public):
    confine, *arguments = confined("refuse", "swapon")
    with puppet(wrapper=[shutil.copy(confine, public), *arguments], path=public / "puppet",
                **NOBODY) as talk:
        message = run(public / "heapsake", "attach", talk.pid, "-o", public / "t", status=2,
                      **NOBODY).stderr
        assert "only root can read" in message and not has_shim(talk.pid)


@contextlib.contextmanager
def debians_redis(data, *exec_path):
    data.mkdir()
    with started("unshare", "--mount", sys.executable, PROGRAMS / "attach/sandbox.py", REDIS_UNIT,
                 data, *exec_path, "--", "/usr/bin/redis-server",
                 *servers.redis_options("/var/lib/redis")) as server, \
            servers.connect(data / "socket") as stream:
        assert int(status_of(server.pid, "Seccomp_filters")) >= 3
        with servers.under_load(lambda number: servers.use_redis(stream, number)):
            yield server.pid
        assert servers.ask_redis(stream, "ping") == b"+PONG"


@NEEDS_ROOT
def test_debians_redis_unit_is_not_got_round(public, trace):
    with debians_redis(public / "data") as pid:
        for command in HEAPSAKE, public / "heapsake":  # which it can see, and which it cannot
            message = run(command, "attach", pid, "-o", trace, status=2).stderr
            assert "NoExecPaths=" in message and "/usr/lib" in message
        assert not has_shim(pid)


@NEEDS_ROOT
def test_debians_redis_unit_allows_a_shim_that_is_installed(public, trace):
    with debians_redis(public / "data", public) as pid:
        for _ in range(2):
            done = run(public / "heapsake", "attach", pid, "-o", trace, "--duration", "300ms",
                       "--checkpoint-every", "100ms")
            process = the_process(trace)
            assert len(done.stderr.splitlines()) == 1 and process["complete"]
            assert process["totals"]["allocations"] > 0
            assert {each["error"] for each in process["checkpoints"]} == {None}
        assert "memfd" not in Path(f"/proc/{pid}/maps").read_text()
