"""Mappings of files and shared memory, and threads that were never joined."""
import json
import re

import pytest
from support import SOURCE, heapsake, only, pick, program, record, report

pytestmark = [pytest.mark.newest, pytest.mark.sanitized]

MIB = 1 << 20


def first_process(trace, case, *options):
    ran = record(trace, program("resident/resources.c"), case, options=options, cwd=trace.parent)
    return report(trace)["processes"][0], ran.stdout


def by_function(sites, *keys):
    def function(site):
        return next(frame["function"] for frame in site["frames"]
                    if frame["function"] != "map_descriptor")
    return {function(site): pick(site, *keys) for site in sites}


def check(trace, limits, status):
    policy = trace.with_name("policy.json")
    policy.write_text(json.dumps({"schema": 1, **limits}))
    return heapsake("check", "--policy", policy, trace, status=status).stdout


@pytest.mark.parametrize("options", [[], ["--sample", "1MiB"]], ids=["exact", "sampled"])
def test_files_and_shared_memory_have_sites(trace, options):
    process, _ = first_process(trace, "never_unmapped", *options)
    assert by_function(process["file_mapping_sites"], "calls", "mapped_bytes") == {
        "map_file": (5, 50 * MIB), "map_memfd": (1, 30 * MIB), "attach_segment": (1, 20 * MIB)}
    assert pick(process["totals"], "file_mapped_bytes", "mapped_bytes") == (100 * MIB, 0)
    assert process["mapping_sites"] == process["warnings"] == []
    assert re.search(r"Mappings of files.*\n.*\n +50\.0 MiB +50\.0 MiB +5 +map_descriptor",
                     heapsake("report", trace).stdout)


def test_each_way_to_unmap_one_counts(trace):
    process, _ = first_process(trace, "unmapped")
    assert by_function(process["file_mapping_sites"], "peak_mapped_bytes", "mapped_bytes") == {
        "map_file": (10 * MIB, 2 * MIB),
        "attach_segment": (20 * MIB, 0),
        "map_memfd": (30 * MIB, 2 * MIB)
    }
    assert pick(process["totals"], "file_mapped_bytes", "peak_file_mapped_bytes",
                "mapped_bytes") == (4 * MIB, 32 * MIB, MIB)


def test_threads_that_were_joined_detached_or_are_running_do_not_count(trace):
    process, _ = first_process(trace, "joined")
    assert pick(process["totals"], "unjoined_threads", "unjoined_stack_bytes") == (0, 0)
    assert process["unjoined_thread_sites"] == []
    assert "joined" not in heapsake("report", trace).stdout.split("\n",
                                                                  1)[1].replace("joined at", "")


def test_unjoined_threads_have_their_stacks_and_sites(trace, allocator):
    process, _ = first_process(trace, "unjoined", "--allocator", allocator)
    assert pick(process["totals"], "unjoined_threads", "unjoined_stack_bytes") == (201, 1601 * MIB)
    assert [(*pick(site, "unjoined_threads", "unjoined_stack_bytes"),
             [frame["function"] for frame in site["frames"][:2]])
            for site in process["unjoined_thread_sites"]] == [
        (200, 1600 * MIB, ["start", "forget_threads"]), (1, MIB, ["start", "unjoined"])]
    assert report(trace)["processes"][1]["totals"]["unjoined_threads"] == 0
    assert re.search(r"1\.56 GiB +200 +start at .*\n +forget_threads",
                     heapsake("report", trace).stdout)


def test_a_default_stack_has_the_size_that_libc_gives(trace):
    process, size = first_process(trace, "unjoined_by_default")
    assert pick(process["totals"], "unjoined_threads", "unjoined_stack_bytes") == (1, int(size))


@pytest.mark.parametrize("case, figure, value", [
    ("unjoined", "unjoined_threads", 201), ("unjoined", "unjoined_stack_bytes", 1601 * MIB),
    ("never_unmapped", "file_mapped_bytes", 100 * MIB),
    ("never_unmapped", "peak_file_mapped_bytes", 100 * MIB)])
def test_a_policy_limits_them(trace, case, figure, value):
    first_process(trace, case)
    check(trace, {"max": {figure: value}}, 0)
    assert figure in check(trace, {"max": {figure: value - 1}}, 1)


@pytest.mark.parametrize("limits", [
    {"max": {"unjoined_threads": 0}}, {"max": {"file_mapped_bytes": 0}},
    {"checkpoints": {"exit": {"max": {"rss_bytes": "1GiB"}}}},
    {"checkpoints": {"exit": {"max": {"pinned_bytes": "1GiB"}}}}], ids=str)
def test_an_older_trace_gives_no_verdict_on_them(trace, limits):
    trace.write_bytes((SOURCE / "tests/traces/version-1-types.trace").read_bytes())
    assert "lacks this figure" in check(trace, limits, 3)
    process = only(report(trace)["processes"])
    assert process["totals"]["unjoined_threads"] is process["checkpoints"][0]["resident"] is None
