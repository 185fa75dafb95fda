"""Whoever dies in mid-run, every finished event can be read, and the trace is incomplete."""
import os
import signal
import subprocess

import pytest
from hazards import build, made_by, preloaded, reasons, strays
from support import HEAPSAKE, heapsake, only, record, report, run, started

pytestmark = pytest.mark.newest

ROUNDS = 100000


def check_spells(trace, spells):
    """Returns why the trace is incomplete."""
    result = report(trace, "--top", "0")
    process = only(result["processes"])
    assert made_by(process, "churn") == (2 * spells * ROUNDS, 2 * spells * ROUNDS * 24, 0)
    assert made_by(process, "keep") == (2 * spells, 2000 * spells, 2000 * spells)
    assert strays(process) == (0, 0)
    assert "incomplete" in heapsake("report", trace).stdout.lower()
    return reasons(result)


def recording(trace):
    return started(HEAPSAKE, "record", "-o", trace, "--", build("two_spells.c"), ROUNDS,
                   stdin=subprocess.PIPE)


@pytest.mark.parametrize("fatal", [signal.SIGKILL, signal.SIGABRT, signal.SIGSEGV])
def test_the_program_dies(fatal, trace, allocator):
    record(trace, build("two_spells.c"), ROUNDS, int(fatal), allocator=allocator,
           status=128 + fatal)
    assert f"was killed by signal {int(fatal)}" in check_spells(trace, 2)
    assert list(trace.parent.iterdir()) == [trace]


@pytest.mark.parametrize("fatal", [signal.SIGKILL, signal.SIGABRT])
def test_the_program_dies_with_no_launcher(fatal, trace):
    run(build("two_spells.c"), ROUNDS, int(fatal), env=preloaded(trace), status=-fatal)
    assert "did not exit" in check_spells(trace, 2)


def test_the_program_is_killed_in_the_middle_of_its_events(trace, allocator):
    record(trace, build("killed_busy.c"), allocator=allocator, status=128 + signal.SIGKILL)
    process = only(report(trace)["processes"])
    count, allocated_bytes, unfreed_bytes = made_by(process, "churn")
    assert count >= 3 * 20000 and allocated_bytes == 24 * count and unfreed_bytes <= 3 * 24
    assert strays(process) == (0, 0)
    assert not process["complete"]


def test_record_is_killed_and_the_program_runs_on(trace):
    with recording(trace) as recorder:
        assert recorder.stdout.readline() == "paused\n"
        recorder.kill()
        recorder.wait()
        assert "`record` did not finish it" in check_spells(trace, 1)
        assert recorder.communicate("\n") == ("done\n", "")
    assert "`record` did not finish it" in check_spells(trace, 2)


def test_both_are_killed_and_the_path_is_used_again(trace):
    with recording(trace) as recorder:
        assert recorder.stdout.readline() == "paused\n"
        os.killpg(recorder.pid, signal.SIGKILL)
        recorder.communicate()
    assert "`record` did not finish it" in check_spells(trace, 1)
    record(trace, trace.parent / "absent", status=127)
    assert "`record` did not finish it" in check_spells(trace, 1)
    record(trace, "true")
    assert report(trace)["complete"]
    assert list(trace.parent.iterdir()) == [trace]


def test_record_is_killed_before_it_has_written_anything(trace):
    trace.touch()
    run(build("two_spells.c"), ROUNDS, env=preloaded(f"{trace}.spool"))
    assert "`record` did not finish it" in check_spells(trace, 2)


def test_the_program_never_waits_for_a_stopped_record(trace):
    with recording(trace) as recorder:
        assert recorder.stdout.readline() == "paused\n"
        recorder.send_signal(signal.SIGSTOP)
        recorder.stdin.close()
        assert recorder.stdout.readline() == "done\n"
        recorder.send_signal(signal.SIGCONT)
        assert recorder.wait() == 0
    result = report(trace)
    assert result["complete"]
    assert made_by(only(result["processes"]), "churn") == (4 * ROUNDS, 4 * ROUNDS * 24, 0)
