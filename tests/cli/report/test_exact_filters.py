"""Filters that must not take a neighbour: a phase with a like name, an earlier image, a moment."""
import contextlib
import ctypes
import json
import os
import subprocess

import pytest
from support import HEAPSAKE, heapsake, only, pick, program, record, report, started, wait_until
from viewer import serving, view

SHAPES = "timeline_shapes.c"


def allocations(trace, *options):
    return only(report(trace, *options)["processes"])["totals"]["allocations"]


def test_a_slash_in_a_name_nests_nothing(trace):
    record(trace, program(SHAPES), "phases")
    for path, blocks in {"GET /api": 2, "GET /api/users": 11, "level/1/level/2": 7}.items():
        assert allocations(trace, "--in-phase", path) == blocks
        rows = heapsake("export", trace, "--format", "csv", "--phase", path).stdout.splitlines()
        assert len(rows) == 1 + blocks


def test_one_image_of_a_pid_can_be_chosen(trace):
    record(trace, program(SHAPES), "family")
    *_, forked, ls = report(trace)["processes"]
    for wanted, images in ("", [forked, ls]), ("#1", [forked]), ("#2", [ls]):
        chosen = report(trace, "--process", f"{ls['pid']}{wanted}")["processes"]
        assert [pick(each, "command", "totals") for each in chosen] == [
            pick(each, "command", "totals") for each in images]


def test_each_point_of_the_timeline_names_the_moment_of_its_maximum(trace):
    record(trace, program(SHAPES), "spike")
    with serving(trace) as url:
        timeline = view(url, {"moments": ""})["timeline"]
    fullest = timeline["fullest"]
    moments = dict(zip(timeline["selected_bytes"], zip(fullest["time_ns"], fullest["changes"])))
    assert 2 ** 20 + 50_000_000 in moments
    for size, (time, changes) in moments.items():
        process = only(report(trace, "--live", f"{time}ns#{changes}")["processes"])
        assert process["totals"]["allocated_bytes"] == size


@pytest.mark.parametrize("option, text, warns", [
    ("--lifetime", "..5", True), ("--allocated", "1..2s", True), ("--live", "0.5", True),
    ("--lifetime", "0..5ms", False), ("--live", "1ms#2", False), ("--size", "5", False)])
def test_a_time_with_no_unit_is_pointed_out(trace, option, text, warns):
    record(trace, "true")
    result = heapsake("report", trace, option, text, "--json")
    assert json.loads(result.stdout)["complete"]
    assert ("has a time with no unit, which counts as seconds" in result.stderr) == warns


@contextlib.contextmanager
def main_thread_stopped(pid):
    """Its other threads run on, as when it reads a large program's debug info."""
    seize, interrupt, detach = 0x4206, 0x4207, 17
    ptrace = ctypes.CDLL(None).ptrace
    assert ptrace(seize, pid, None, None) == ptrace(interrupt, pid, None, None) == 0
    assert os.WIFSTOPPED(os.waitpid(pid, 0)[1])
    yield
    assert ptrace(detach, pid, None, None) == 0


def test_lifetimes_are_right_while_the_recorder_is_busy(trace):
    with started(HEAPSAKE, "record", "-o", trace, "--", program(SHAPES), "rest",
                 stdin=subprocess.PIPE) as recorder:
        assert recorder.stdout.readline() == "ready\n"
        wait_until(lambda: trace.stat().st_size > 100)  # It has begun to drain the spool.
        with main_thread_stopped(recorder.pid):
            print(file=recorder.stdin, flush=True)
            assert recorder.stdout.readline() == "done\n"
        assert recorder.wait() == 0
    assert allocations(trace, "--size", "777", "--lifetime", "1ms..") == 3
