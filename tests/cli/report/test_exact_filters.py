"""Filters that must not take a neighbour: a phase with a like name, an earlier image, a moment."""
import json

import pytest
from support import heapsake, only, pick, program, record, report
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
