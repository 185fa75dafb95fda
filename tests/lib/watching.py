"""Runs `watch` beside a program that takes a step whenever the test says so."""
import contextlib
import json
import signal
import subprocess

from support import HEAPSAKE, SHIM, TIMEOUT_SECONDS, heapsake, program, started

# A proxy in the environment would come between `watch` and a collector on loopback.
NO_PROXY = {"no_proxy": "*"}


def stepper(trace, *arguments, launcher=True):
    command = [program("export/stepper.c"), *arguments]
    if launcher:
        return started(HEAPSAKE, "record", "-o", trace, "--", *command, stdin=subprocess.PIPE)
    return started(*command, env={"LD_PRELOAD": SHIM, "HEAPSAKE_OUTPUT": trace},
                   stdin=subprocess.PIPE)


def step(process):
    process.stdin.write("\n")
    process.stdin.flush()


@contextlib.contextmanager
def watching(trace, *options, env=None, **popen_options):
    """Starts `watch` and kills it after TIMEOUT_SECONDS, so that a test cannot hang."""
    with started(HEAPSAKE, "watch", trace, "--interval", "20ms", "--wait", "100s", *options,
                 env={**NO_PROXY, **(env or {})}, **popen_options) as process:
        process.lines = []
        earlier = signal.signal(signal.SIGALRM, lambda *_: process.kill())
        signal.alarm(TIMEOUT_SECONDS)
        try:
            yield process
        finally:
            signal.alarm(0)
            signal.signal(signal.SIGALRM, earlier)


def await_line(watch, kind, **members):
    """Reads up to the next such line. All that are read are kept in `watch.lines`."""
    for text in watch.stdout:
        line = json.loads(text)
        watch.lines.append(line)
        if line["type"] == kind and members.items() <= line.items():
            return line
    raise AssertionError(f"watch gave no {kind} with {members}: {watch.stderr.read()}")


def finish(watch):
    """Reads to the end, and returns the warnings."""
    await_line(watch, "end")
    assert watch.stdout.read() == "" and watch.wait() == 0
    return [line for line in watch.stderr if "waiting for" not in line]


def lines_of(trace, *options):
    """The lines of a trace that is already whole."""
    result = heapsake("watch", trace, "--json", *options, env=NO_PROXY)
    assert result.stderr == ""
    return [json.loads(line) for line in result.stdout.splitlines()]


def of_type(lines, kind, pid=None):
    return [line for line in lines if line["type"] == kind and pid in (None, line.get("pid"))]


def in_order_of_ending(phases):
    ended, unended = [], []
    for phase in phases:
        while unended and not phase["path"].startswith(unended[-1]["path"] + "/"):
            ended.append(unended.pop())
        unended.append(phase)
    return ended + unended[::-1]


def assert_lines_match(lines, result):
    """Every figure that a line shares with the report, but for the times."""
    def assert_same(line, wanted, needed):
        shared = line.keys() & wanted.keys() - {"time_us", "start_us", "wall_us"}
        assert needed in shared
        assert {key: line[key] for key in shared} == {key: wanted[key] for key in shared}

    for process in result["processes"]:
        pid = process["pid"]
        for line, phase in zip(of_type(lines, "phase", pid), in_order_of_ending(process["phases"]),
                               strict=True):
            assert_same(line, phase, "retained_bytes")
        for line, checkpoint in zip(of_type(lines, "checkpoint", pid), process["checkpoints"],
                                    strict=True):
            cut_by_top = dict.fromkeys(["dominators", "holders", "types"])
            assert_same(line | cut_by_top, checkpoint | cut_by_top, "unreachable_bytes")
        line, = of_type(lines, "process", pid)
        assert_same(line["totals"], process["totals"], "peak_bytes")
    assert_same(lines[-1], result, "combined_peak_bytes")
    assert lines[-1]["allocations"] == sum(
        process["totals"]["allocations"] for process in result["processes"])
