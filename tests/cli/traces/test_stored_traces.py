"""A stored trace of each format version opens whole, on a machine without its program.

Each is a run of tests/programs/specimen.c, strides.c, types/specimen.cpp, resident/specimen.c,
gate/specimen.c, hoarder.cpp, attach/puppet.c, jit/toy_jit.c, python/specimen.py, everything.c,
hash_order.c or owners/tenants.c, as it then was. Beside it is what `report --json --top 0` then
printed, unless that is too large to keep. Never make either again: they stand for the traces that
users have kept, and for what their scripts read.
"""
import json

import pytest

from support import SOURCE, checkpoint, heapsake, only, phase, pick, report

pytestmark = [pytest.mark.quick, pytest.mark.sanitized]

TRACE = SOURCE / "tests" / "traces" / "version-1.trace"
THREAD_BYTES = 288  # what that machine's libc allocated for the thread


def as_far_as(stored, current):
    """`current` without the keys that were added since `stored` was written."""
    if isinstance(stored, dict) and isinstance(current, dict):
        return {key: as_far_as(stored[key], current[key]) for key in stored if key in current}
    if isinstance(stored, list) and isinstance(current, list):
        return [*map(as_far_as, stored, current), *current[len(stored):]]
    return current


def keeps(stored, current):
    # As text, since Python takes true for 1.
    return json.dumps(as_far_as(stored, current)) == json.dumps(stored)


@pytest.mark.parametrize("current, kept", [
    ({"new": 0, "a": [{"b": 1, "new": 0}]}, True), ({"a": [{"b": 2}]}, False),
    ({"a": [{"b": True}]}, False), ({"a": [{}]}, False), ({"a": []}, False),
    ({"a": [{"b": 1}, {"b": 1}]}, False), ({"a": {"b": 1}}, False)])
def test_only_a_new_key_is_allowed(current, kept):
    assert keeps({"a": [{"b": 1}]}, current) == kept


@pytest.mark.parametrize("path", sorted(TRACE.parent.glob("*.trace")), ids=lambda path: path.stem)
def test_the_report_keeps_every_stored_value(path):
    stored, current = json.loads(path.with_suffix(".json").read_text()), report(path, "--top", "0")
    assert stored["processes"] and as_far_as(stored, current) == stored
    assert keeps(stored, current)


@pytest.fixture(scope="module")
def processes():
    document = report(TRACE, "--top", "0")
    assert document["complete"]
    assert [(each["complete"], each["warnings"]) for each in document["processes"]] == [
        (True, [])] * 2
    return document["processes"]


def test_processes_and_threads(processes):
    parent, child = processes
    keys = "command", "allocator", "started_by", "ended_by", "exit_status"
    assert pick(parent, *keys) == (["./specimen"], "system", "exec", "exit", 0)
    assert pick(child, *keys) == (["./specimen"], "system", "fork", "exit", 3)
    assert child["parent_pid"] == parent["pid"]
    assert [pick(thread, "name", "allocated_bytes") for thread in parent["threads"]] == [
        ("specimen", THREAD_BYTES + 77), ("filler", 5000)]


def test_totals(processes):
    keys = ("allocations", "allocated_bytes", "peak_bytes", "unfreed_bytes", "inherited_bytes",
            "peak_mapped_bytes")
    assert [pick(each["totals"], *keys) for each in processes] == [
        (4, THREAD_BYTES + 5077, THREAD_BYTES + 4000, THREAD_BYTES + 77, 0, 8192),
        (1, 9000, THREAD_BYTES + 9000, THREAD_BYTES, THREAD_BYTES + 4000, 0)]


def test_phases_owners_and_gauges(processes):
    parent, child = processes
    assert pick(phase(parent, "load"), "allocations", "retained_bytes", "unfreed_bytes") == (
        3, THREAD_BYTES + 4000, THREAD_BYTES)
    assert pick(phase(child, "load/fork"), "allocated_bytes", "finished") == (9000, False)
    assert [pick(parent["owners"][name], "allocated_bytes", "peak_bytes")
            for name in ("cache", "trash")] == [(5000, 4000), (0, 4000)]
    assert parent["labels"] == {"build": "specimen"}
    assert parent["counters"]["entries"]["last"] == -5


def test_checkpoints(processes):
    loaded = checkpoint(processes[0], "loaded")
    assert pick(loaded["sentinels"]["secret"], "live", "live_bytes", "roots") == (
        1, 4000, {"cache": 1})
    assert loaded["roots"]["cache"]["reachable_bytes"] == 4000
    assert checkpoint(processes[0], "exit")["sentinels"]["secret"]["live"] == 0
    assert pick(processes[0]["leaks"], "blocks", "bytes") == (1, 77)


def test_names_are_in_the_trace(processes):
    site = only(site for site in processes[0]["sites"] if site["allocated_bytes"] == 1000)
    assert [pick(frame, "function", "file", "line", "module", "inlined")
            for frame in site["frames"][:2]] == [
        ("make_secret", "specimen.c", 15, "specimen", True),
        ("fill_cache", "specimen.c", 22, "specimen", False)]
    assert "lose_a_block at specimen.c:30" in heapsake("why", TRACE, "--leaks").stdout


def test_types_and_variables_are_in_the_trace():
    typed = TRACE.with_name("version-1-types.trace")

    def path_to(type_name):
        answer = heapsake("why", typed, "--json", "--checkpoint", "drawn", "--type", type_name)
        chain = only(only(json.loads(answer.stdout)["processes"])["chains"])
        return chain["root"], [pick(step, "member", "type") for step in chain["steps"]]

    root, steps = path_to("double")
    assert root["name"] == "shapes"
    assert steps[1:] == [("second", "Polygon"), ("corners", "array of double")]
    assert pick(path_to("long")[0], "function", "variable") == ("main", "numbers")
    assert only(only(report(typed)["processes"])["leaks"]["cycles"])["count"] == 1


def test_residency_file_mappings_and_joins_are_in_the_trace():
    process = only(report(TRACE.with_name("version-1-resident.trace"))["processes"])
    assert pick(process["totals"], "file_mapped_bytes", "unjoined_threads",
                "unjoined_stack_bytes") == (8192, 1, 1 << 20)
    assert [entry["name"] for entry in process["checkpoints"]] == ["above", "main", "exit"]
    resident = checkpoint(process, "main")["resident"]
    assert resident["pinned_bytes"] == pytest.approx(48 * 1024, abs=8192)
    assert resident["unexplained_bytes"] < 0.02 * resident["total_bytes"]


def test_cases_loops_exemptions_and_owner_rules_are_in_the_trace():
    path = TRACE.with_name("version-1-cases.trace")
    parent, child = report(path)["processes"]
    assert pick(phase(parent, "Parser.Small"), "case", "added_peak_bytes", "leaked_bytes") == (
        True, 347, 47)
    assert pick(phase(parent, "split/10"), "allocations_per_iteration",
                "allocated_bytes_per_iteration") == (1.5, 15)
    assert parent["owners"]["parser"]["allocated_bytes"] == 347 and child["meant_to_die"]

    stored_policy = SOURCE / "tests" / "policies" / "schema-1-cases.json"
    result = json.loads(heapsake("check", "--json", "--policy", stored_policy, path).stdout)
    assert len(result["rules"]) == 7 and result["cases_not_run"] == ["Parser.Other"]
    assert [entry["bytes"] for entry in result["suppressions"] + result["exempted"]] == [
        7, 40, 200, 100]


def test_an_oom_kill_path_labels_and_marks_are_in_the_trace():
    killed = report(TRACE.with_name("version-1-killed.trace"))["processes"][-1]
    assert killed["oom_killed"] and killed["totals"]["cpu_us"] > 0
    assert killed["labels"]["heapsake.RANK"] == "2"
    answer = heapsake("diff", TRACE.with_name("version-1-marks.trace"), "--json", "--to", "loaded")
    assert only(json.loads(answer.stdout)["processes"])["growth_bytes"] >= 4000


def test_an_attach_is_in_the_trace():
    path = TRACE.with_name("version-1-attached.trace")
    process = only(report(path)["processes"])
    assert pick(process, "started_by", "ended_by", "complete") == ("attach", "detach", True)
    assert pick(checkpoint(process, "detach"), "live_bytes", "unreachable_bytes") == (7332, 777)
    assert "service.pending" in heapsake("why", path, "--site", "enqueue").stdout
    heapsake("check", path, "--max-peak", "1GiB", status=3)


def test_pythons_objects_and_their_names_are_in_the_trace():
    answer = heapsake("why", TRACE.parent / "large" / "version-1-python-objects.trace", "--json",
                      "--type", "bytes", "--checkpoint", "above", "--top", "4")
    assert [(*pick(chain["root"], "module", "name", "type"), chain["bytes"],
             [step["member"] for step in chain["steps"] if step["member"]])
            for chain in only(json.loads(answer.stdout)["processes"])["chains"]] == [
        ("__main__", "large", "bytes", 5_000_033, []),
        ("__main__", "Store", "type", 30_033, ["limits"]),
        ("__main__", "task", "generator", 20_033, ["backlog"]),
        ("__main__", "store", "Store", 10_033, ["rows"])]


def test_idle_owners_and_counters_are_in_the_keyframe():
    """The keyframe is inside n1/n2. Tenant 1 changed only before the phases, and in the last."""
    phases = only(report(TRACE.with_name("version-4.trace"))["processes"])["phases"]
    assert [each["path"] for each in phases] == ["n0", "n0", "n1", "n1/n2", "n0"]
    assert [pick(each["owners"]["n1"], "peak_bytes", "end_bytes") for each in phases] == [
        *[(1000, 1000)] * 4, (1000, 0)]
    assert [each["counters"]["n1"] for each in phases] == [{"peak": -7, "end": -7}] * 5
    assert [(each["owners"]["n3"]["peak_bytes"], each["counters"]["n3"]["peak"])
            for each in phases[2:]] == [(3000, 9), (30, 4), (30, 4)]
