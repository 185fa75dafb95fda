"""`record` as a launcher: streams, status, signals, waiting, and what it refuses."""
import contextlib
import ctypes
import fcntl
import os
import signal
import subprocess
import sys
import termios

import pytest
from hazards import build, made_by, preloaded, reasons
from support import HEAPSAKE, heapsake, record, report, run, started


def recording(trace, *command, **options):
    return started(HEAPSAKE, "record", "-o", trace, "--", *command, stdin=subprocess.PIPE,
                   **options)


@pytest.mark.quick
def test_streams_are_untouched_and_one_file_is_left(trace):
    data = bytes(range(256)) * 1000
    finished = record(trace, "sh", "-c", "cat | cat; printf warning >&2", input=data, text=False)
    assert (finished.stdout, finished.stderr) == (data, b"warning")
    assert list(trace.parent.iterdir()) == [trace] and trace.is_file()
    assert report(trace)["complete"]


def test_the_default_output_and_the_commands_own_options(tmp_path):
    assert heapsake("record", "echo", "-o", "--scan", cwd=tmp_path).stdout == "-o --scan\n"
    assert report(tmp_path / "heapsake.trace")["processes"][0]["command"] == [
        "echo", "-o", "--scan"]


@pytest.mark.parametrize("redirections", ["", "<&-", ">&-", "2>&-", "<&- >&- 2>&-", "7</dev/null"])
def test_the_program_has_the_descriptors_that_it_would_have(redirections, trace, tmp_path):
    listing = tmp_path / "listing"
    script = 'for n in 0 1 2 3 4 5 6 7 8 9; do [ -e /proc/$$/fd/$n ] && l=$l$n; done; echo $l >"$0"'
    seen = []
    for launcher in [], [HEAPSAKE, "record", "-o", trace, "--"]:
        run("sh", "-c", f'exec "$@" {redirections}', "sh", *launcher, "sh", "-c", script, listing)
        seen.append(listing.read_text())
    assert seen[0] == seen[1]
    assert report(trace)["complete"]


def test_a_pipe_ends_when_the_program_closes_it(trace):
    read_end, write_end = os.pipe()
    script = f"import os; os.close(1); os.close({write_end}); os.read(0, 1)"
    with recording(trace, sys.executable, "-Sc", script, pass_fds=[write_end]) as recorder:
        os.close(write_end)
        with open(read_end) as pipe:
            assert recorder.stdout.read() == pipe.read() == ""
        assert recorder.poll() is None
        recorder.stdin.close()
        assert recorder.wait() == 0


def test_the_program_has_the_signal_state_and_limits_that_it_would_have(trace):
    def prepare():
        signal.signal(signal.SIGCHLD, signal.SIG_IGN)
        signal.signal(signal.SIGHUP, signal.SIG_IGN)
        signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGUSR1])
        # posix_spawn, as in make, leaves libc's own signal ignored. The shim handles that one.
        rt_sigaction, libc_signal, default = 13, 32, ctypes.create_string_buffer(32)
        assert ctypes.CDLL(None).syscall(rt_sigaction, libc_signal, default, None, 8) == 0

    command = "grep", "-hE", "^(Sig(Blk|Ign)|Umask|Max)", "/proc/self/status", "/proc/self/limits"
    assert (record(trace, *command, preexec_fn=prepare).stdout
            == run(*command, preexec_fn=prepare).stdout)


@pytest.mark.parametrize("status", [0, 1, 2, 127, 255])
def test_the_exit_status_is_the_programs(status, trace):
    assert record(trace, "sh", "-c", f"exit {status}", status=status).stderr == ""
    result = report(trace)
    assert result["complete"] and result["processes"][0]["exit_status"] == status


@pytest.mark.parametrize("fatal", [signal.SIGHUP, signal.SIGINT, signal.SIGTERM, signal.SIGUSR1])
def test_a_signal_to_record_kills_the_program(fatal, trace):
    with recording(trace, build("two_spells.c"), 1,
                   preexec_fn=lambda: signal.signal(fatal, signal.SIG_DFL)) as recorder:
        assert recorder.stdout.readline() == "paused\n"
        recorder.send_signal(fatal)
        assert recorder.wait() == 128 + fatal
    assert f"was killed by signal {int(fatal)}" in reasons(report(trace))
    assert list(trace.parent.iterdir()) == [trace]


def finish(recorder):
    """Ends the program of signals.c, and returns what more it printed."""
    recorder.send_signal(signal.SIGRTMAX)
    output, _ = recorder.communicate()
    assert recorder.returncode == 0
    return output


def test_each_signal_is_passed_on_once(trace):
    with recording(trace, build("signals.c")) as recorder:
        assert recorder.stdout.readline() == "ready\n"
        for number in (signal.SIGHUP, signal.SIGINT, signal.SIGQUIT, signal.SIGUSR2, signal.SIGPIPE,
                       signal.SIGALRM, signal.SIGTERM, signal.SIGWINCH, signal.SIGRTMIN):
            recorder.send_signal(number)
            assert recorder.stdout.readline() == f"{int(number)} 0\n"
        assert ctypes.CDLL(None).sigqueue(recorder.pid, signal.SIGUSR1, ctypes.c_long(42)) == 0
        assert recorder.stdout.readline() == f"{int(signal.SIGUSR1)} 42\n"
        assert finish(recorder) == ""
    assert report(trace)["complete"]


def test_a_signal_to_the_programs_parent_does_not_come_back(trace):
    with recording(trace, build("signals.c"), int(signal.SIGUSR1)) as recorder:
        assert recorder.stdout.readline() == "ready\n"
        assert finish(recorder) == ""


def test_an_interrupt_from_the_terminal_arrives_once(trace):
    keyboard, terminal = os.openpty()
    with (open(keyboard, "wb", buffering=0) as keys, open(terminal),
          recording(trace, build("signals.c"),
                    preexec_fn=lambda: fcntl.ioctl(terminal, termios.TIOCSCTTY, 0)) as recorder):
        assert recorder.stdout.readline() == "ready\n"
        keys.write(b"\x03")
        assert recorder.stdout.readline() == f"{int(signal.SIGINT)} 0\n"
        assert finish(recorder) == ""


@contextlib.contextmanager
def waiting_for_orphan(trace, **options):
    with recording(trace, build("orphan.c"), **options) as recorder:
        assert recorder.stdout.readline() == "orphaned\n"
        yield recorder


def test_it_waits_for_a_traced_orphan(trace):
    with waiting_for_orphan(trace) as recorder:
        # This is longer than `record` waits for a descendant that is not traced.
        with pytest.raises(subprocess.TimeoutExpired):
            recorder.wait(1.5)
        recorder.stdin.close()
        assert recorder.wait() == 3
    result = report(trace)
    assert result["complete"]
    assert made_by(result["processes"][1], "churn") == (10, 640, 0)


def test_it_waits_for_a_traced_process_that_is_no_descendant(trace):
    with recording(trace, build("two_spells.c"), 1) as recorder:
        assert recorder.stdout.readline() == "paused\n"
        with started(build("two_spells.c"), 1, env=preloaded(f"{trace}.spool"),
                     stdin=subprocess.PIPE) as stranger:
            assert stranger.stdout.readline() == "paused\n"
            recorder.stdin.close()
            assert recorder.stdout.read() == "done\n"
            with pytest.raises(subprocess.TimeoutExpired):
                recorder.wait(0.2)
            stranger.communicate()
        assert recorder.wait() == 0
    result = report(trace)
    assert result["complete"]
    assert [made_by(process, "keep") for process in result["processes"]] == 2 * [(4, 4000, 4000)]


@pytest.mark.parametrize("interrupt", [signal.SIGINT, signal.SIGTERM])
def test_an_interrupt_ends_the_wait(interrupt, trace):
    with waiting_for_orphan(
            trace, preexec_fn=lambda: signal.signal(interrupt, signal.SIG_DFL)) as recorder:
        recorder.send_signal(interrupt)
        assert recorder.wait() == 3
        assert "still running" in reasons(report(trace))
        assert list(trace.parent.iterdir()) == [trace]
        assert "a traced process is still running" in recorder.communicate()[1]


def test_it_does_not_wait_for_a_descendant_that_is_not_traced(trace):
    static = build("orphan.c", "-static")
    with recording(trace, static) as recorder:
        assert recorder.wait() == 3
        assert f"{static} was not traced" in recorder.communicate()[1]
    assert f"{static} was not traced" in reasons(report(trace))


def test_one_path_is_not_recorded_twice_at_once(trace):
    with recording(trace, build("two_spells.c"), 1) as recorder:
        assert recorder.stdout.readline() == "paused\n"
        assert "is being recorded by another" in record(trace, "true", status=2).stderr
        recorder.communicate()
    assert made_by(report(trace)["processes"][0], "keep") == (4, 4000, 4000)


@pytest.mark.parametrize("arguments, status, message", [
    ([], 2, "needs a command"),
    (["--"], 2, "needs a command"),
    (["-o"], 2, "-o needs a value"),
    (["-x", "--", "echo"], 2, "does not take -x"),
    (["--colour", "--", "echo"], 2, "does not take --colour"),
    (["--allocator", "tcmalloc", "--", "echo"], 2, 'no allocator "tcmalloc"'),
    (["--sentinel", "token", "--", "echo"], 2, "NAME=TEXT"),
    (["--sentinel", "token=", "--", "echo"], 2, "NAME=TEXT"),
    (["-o", ".", "--", "echo"], 2, "it is a folder"),
    (["-o", "/dev/null", "--", "echo"], 2, "not a regular file"),
    (["-o", "missing/trace", "--", "echo"], 2, "missing/trace: No such file"),
    (["--", "./missing"], 127, "cannot run ./missing: No such file"),
    (["--", "/"], 126, "cannot run /: Permission denied"),
])
def test_a_refusal_names_its_cause_and_leaves_nothing(arguments, status, message, tmp_path):
    finished = heapsake("record", *arguments, status=status, cwd=tmp_path)
    assert message in finished.stderr and finished.stdout == ""
    assert list(tmp_path.iterdir()) == []


def test_a_command_that_cannot_run_spares_the_earlier_trace(trace):
    record(trace, "true")
    before = trace.read_bytes()
    record(trace, trace.parent / "missing", status=127)
    assert trace.read_bytes() == before
