"""`watch` follows a run while it goes on."""
import fcntl
import os
import pty
import struct
import termios

import pytest

from support import only, report
from watching import assert_lines_match, await_line, finish, of_type, step, stepper, watching


def follow_steps(watch, program, first, last):
    for count in range(first, last + 1):
        step(program)
        assert await_line(watch, "checkpoint")["live_bytes"] == 1000 * count
        assert await_line(watch, "phase", path="step")["retained_bytes"] == 1000
        assert only(await_line(watch, "interval", live_bytes=1000 * count)["processes"])[
            "counters"] == {"steps": count}
        assert program.poll() is None


@pytest.mark.parametrize("launcher", [True, False], ids=["record", "preload"])
def test_lines_arrive_while_the_program_runs(launcher, trace):
    with watching(trace, "--json") as watch:
        assert "waiting for" in watch.stderr.readline()
        with stepper(trace, launcher=launcher) as program:
            follow_steps(watch, program, 1, 2)
            program.communicate()
        assert finish(watch) == []
    result = report(trace)
    assert result["complete"]
    assert_lines_match(watch.lines, result)
    assert watch.lines[-1]["time_us"] == only(of_type(watch.lines, "process"))["time_us"]


def test_an_idle_program_has_its_intervals(trace):
    with stepper(trace) as program, watching(trace, "--json") as watch:
        follow_steps(watch, program, 1, 1)
        lines = [await_line(watch, "interval", allocations_per_second=0)]
        while only(lines[0]["processes"])["phase"] != "idle":
            lines = [await_line(watch, "interval")]
        lines += [await_line(watch, "interval") for _ in range(3)]
    assert [line["time_us"] for line in lines] == sorted({line["time_us"] for line in lines})
    for line in lines:
        process = only(line["processes"])
        assert (process["phase"], process["owners"]) == ("idle", {"store": {"live_bytes": 1000}})
        assert [frame["function"] for frame in only(process["sites"])["frames"]][:2] == [
            "keep", "main"]


def test_a_late_watcher_sees_the_run_from_its_start(trace):
    with stepper(trace) as program, watching(trace, "--json") as early:
        follow_steps(early, program, 1, 1)
        with watching(trace, "--json") as late:
            await_line(late, "phase", path="step")
            program.communicate()
            assert finish(late) == []
    assert_lines_match(late.lines, report(trace))


def test_it_goes_on_when_record_is_killed(trace):
    with stepper(trace) as recorder, watching(trace, "--json") as watch:
        follow_steps(watch, recorder, 1, 1)
        recorder.kill()
        recorder.wait()
        step(recorder)
        assert await_line(watch, "checkpoint")["live_bytes"] == 2000
        recorder.stdin.close()
        assert finish(watch) == []
    assert "`record` did not finish it" in only(watch.lines[-1]["incomplete_reasons"])
    assert_lines_match(watch.lines, report(trace))


def test_a_pipe_gets_plain_lines(trace):
    with stepper(trace) as program, watching(trace) as watch:
        step(program)
        text = ""
        while not text.endswith("; in idle\n") or "phase step ended" not in text:
            line = watch.stdout.readline()
            assert line
            text += line
        program.communicate()
        text += watch.stdout.read()
        assert watch.wait() == 0
    assert "\033" not in text
    assert "checkpoint stepped: 1000 B live" in text and "The run has ended" in text


def test_a_terminal_is_refreshed(trace):
    ours, theirs = pty.openpty()
    fcntl.ioctl(theirs, termios.TIOCSWINSZ, struct.pack("4H", 40, 100, 0, 0))
    with open(ours, "rb", 0) as screen, stepper(trace) as program, watching(
            trace, stdout=theirs, env={"TERM": "xterm", "NO_COLOR": "1"}) as watch:
        os.close(theirs)

        def await_screen(*words):
            shown = b""
            while not any(all(word.encode() in each for word in words)
                          for each in shown.split(b"\033[H\033[J")[1:]):
                shown += screen.read(4096)

        step(program)
        await_screen("1000 B live", "idle", "store", "keep")
        step(program)
        await_screen("KiB live", "idle", "store", "keep")
        program.stdin.close()
        await_screen("The run has ended")
        assert watch.wait() == 0
