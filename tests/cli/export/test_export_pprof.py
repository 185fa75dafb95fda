"""`go tool pprof` reads the profile, and finds the report's figures in it."""
import collections
import re

import pytest

from export_readers import Profile, pprof
from exports import RUNS, export, recorded, selections
from support import checkpoint, only, program, record, run

pytestmark = pytest.mark.sanitized


def profile(trace, folder, *options):
    return Profile(export(trace, "pprof", folder, *options))


@pytest.mark.parametrize("name", RUNS)
def test_totals_at_the_peak_and_the_end(name, tmp_path):
    trace, result = recorded(name)
    for wanted in selections(result):
        at_peak = profile(trace, tmp_path, *wanted.options)
        assert at_peak.total("alloc_objects") == wanted.allocations, wanted.options
        assert at_peak.total("alloc_space") == wanted.allocated_bytes, wanted.options
        assert at_peak.total("inuse_space") == wanted.peak_bytes, wanted.options
        at_end = profile(trace, tmp_path, *wanted.options, "--at", "end")
        assert at_end.total("inuse_space") == wanted.end_bytes, wanted.options
        if wanted.process and not wanted.phase and not wanted.owner:
            assert at_end.total("inuse_objects") == wanted.process["totals"]["unfreed_blocks"]


@pytest.mark.quick
def test_blocks_at_the_peak(tmp_path):
    trace, result = recorded("tour")
    found = profile(trace, tmp_path, "--process", result["processes"][0]["pid"])
    # The pool, five pieces of it, the empty block, two messages and the spike.
    assert found.total("inuse_objects") == 10
    assert found.total("inuse_objects", owner="pieces") == 4
    assert found.kinds.split() == ["alloc_objects/count", "alloc_space/bytes",
                                   "inuse_objects/count", "inuse_space/bytes[dflt]"]


@pytest.mark.parametrize("name, index", [("loaded", 0), ("served#2", 2), ("served", 3)])
def test_totals_at_a_checkpoint(name, index, tmp_path):
    trace, result = recorded("tour")
    wanted = result["processes"][0]["checkpoints"][index]
    found = profile(trace, tmp_path, "--checkpoint", name)
    assert found.total("inuse_space") == wanted["live_bytes"]
    assert found.total("inuse_objects") == wanted["live_blocks"]


def test_a_checkpoint_of_several_processes_is_their_sum(tmp_path):
    trace, result = recorded("tour")
    assert profile(trace, tmp_path, "--checkpoint", "exit").total("inuse_space") == sum(
        checkpoint(process, "exit")["live_bytes"] for process in result["processes"])


@pytest.mark.parametrize("name", RUNS)
def test_each_stack_and_label_has_the_reports_figures(name, tmp_path):
    trace, result = recorded(name)
    process = result["processes"][0]
    found = profile(trace, tmp_path, "--process", process["pid"])
    ours, theirs = collections.Counter(), collections.Counter()
    for sample in found.samples:
        lines = tuple(int(line) for location in sample.locations for _, _, line in location)
        ours.update({(lines, metric): sample.values[metric]
                     for metric in ("alloc_objects", "alloc_space", "inuse_space")})
    for site in process["sites"]:
        lines = tuple(frame["line"] for frame in site["frames"])
        theirs.update({(lines, "alloc_objects"): site["allocations"],
                       (lines, "alloc_space"): site["allocated_bytes"],
                       (lines, "inuse_space"): site["bytes_at_peak"]})
    assert ours == theirs
    for owner, figures in process["owners"].items():
        assert found.total("alloc_space", owner=owner) == figures["allocated_bytes"]
    for path in {phase["path"] for phase in process["phases"]}:
        assert sum(sample.values["alloc_space"] for sample in found.samples
                   if f"{sample.labels['phase']}/".startswith(f"{path}/")) == sum(
            phase["allocated_bytes"] for phase in process["phases"] if phase["path"] == path)


def test_pprof_filters_by_label(tmp_path):
    trace, result = recorded("tour")
    top = pprof(export(trace, "pprof", tmp_path), "-top", "-unit=B", "-nodefraction=0",
                "-sample_index=alloc_space", "-tagfocus=owner=parser")
    wanted = result["processes"][0]["owners"]["parser"]["allocated_bytes"]
    assert f"accounting for {wanted}B," in top
    assert "File: tour\n" in top


def test_inlined_frames_and_the_build_id(trace, tmp_path):
    binary = program("inlined_method.cpp", "-Wl,--build-id")
    record(trace, binary)
    found = profile(trace, tmp_path)
    sample = only(each for each in found.samples if each.values["alloc_space"] == 777777)
    for (function, file, line), name, mark in zip(sample.locations[0], ["grow", "stock"],
                                                  ["// the call", "// the inlined call"],
                                                  strict=True):
        with open(file) as source:
            assert name in function and mark in source.readlines()[int(line) - 1]
    build_id = re.search(r"Build ID: (\w+)", run("readelf", "-n", binary).stdout)[1]
    assert f" {binary} {build_id} " in found.mappings.splitlines()[0]
