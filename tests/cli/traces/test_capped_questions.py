"""A question to a capped trace gets the whole trace's answer, or is told what was dropped."""
import collections
import json

import pytest
from forge import FORK_BEGIN, PHASE_BEGIN
from keyframes import shortened
from support import heapsake, only, program, record, report, unwrapped

pytestmark = pytest.mark.sanitized

Traces = collections.namedtuple("Traces", "whole capped")
OCCURRENCES = 100


@pytest.fixture(scope="module")
def traces(tmp_path_factory):
    """The peak, and all but a few occurrences of the phase, are before the keyframe."""
    whole = tmp_path_factory.mktemp("capped") / "run.trace"
    record(whole, program("../../bench/workloads/long_run.c", "-O1"), 200 * OCCURRENCES, 100, 1,
           200, options=["--scan"])
    return Traces(whole, only(shortened(
        whole, lambda moments: [moments["note", PHASE_BEGIN][OCCURRENCES - 5] + 1], history=4)))


def verdict(trace, folder, rules, *options):
    policy = folder / "policy.json"
    policy.write_text(json.dumps({"schema": 1, **rules}))
    return heapsake("check", trace, "--policy", policy, *options, status=None)


def on_request(**rule):
    return {"phases": {"request": rule}}


@pytest.mark.parametrize("rules, status", [
    ({"no_leaks": True, "max": {"peak_bytes": "101MiB", "allocations": 20000}}, 0),
    ({"max": {"peak_bytes": "99MiB"}}, 1),
    (on_request(max={"retained_bytes": "1MiB", "added_peak_bytes": "101MiB"}), 0),
    (on_request(max={"added_peak_bytes": "99MiB"}), 1),
    (on_request(owners={"(none)": {"max": {"peak_bytes": "101MiB"}}}), 0),
    (on_request(min_count=OCCURRENCES), 0),
    (on_request(min_count=OCCURRENCES + 1), 1),
])
def test_a_rule_that_the_sums_decide_has_the_same_verdict(traces, tmp_path, rules, status):
    assert [verdict(trace, tmp_path, rules).returncode for trace in traces] == [status] * 2


@pytest.mark.parametrize("rule", [
    {"max": {"allocations": 10 ** 6}}, {"max": {"end_bytes": "1GiB"}}, {"min": {"peak_bytes": 1}},
    {"max": {"leaked_bytes": 0}}, {"max_growth": {"end_bytes": "1GiB"}}], ids=str)
def test_a_rule_on_each_merged_occurrence_has_no_verdict(traces, tmp_path, rule):
    whole, capped = (verdict(trace, tmp_path, on_request(**rule)) for trace in traces)
    assert (whole.returncode, capped.returncode) == (0, 3) and "--max-size merged" in capped.stdout


def test_an_earlier_peak_is_blamed_on_the_same_sites(traces):
    whole, capped = (only(json.loads(heapsake("check", trace, "--json", "--max-peak", "1MiB",
                                              status=1).stdout)["rules"]) for trace in traces)
    assert capped["sites"] == whole["sites"] != []


@pytest.mark.parametrize("options", [
    ["--at", "peak"], ["--at", "end"], ["--metric", "alloc_space"], ["--hide", "serve"]],
    ids=" ".join)
def test_a_profile_is_of_the_whole_run(traces, options):
    whole, capped = (heapsake("export", trace, "--format", "folded", *options) for trace in traces)
    assert sorted(capped.stdout.splitlines()) == sorted(whole.stdout.splitlines()) != []
    assert "--max-size" in capped.stderr


@pytest.mark.parametrize("arguments, status", [
    (["report"], 0), (["report", "--size", "64"], 0), (["report", "--live", "peak"], 3),
    (["report", "--lifetime", "1ms.."], 3), (["report", "--allocated", "0..1us"], 3),
    (["report", "--freed", "0.."], 3), (["report", "--html", "-"], 0), (["explain"], 0),
    (["why", "--site", "open_session"], 0), (["export", "--format", "csv"], 0),
    (["export", "--format", "massif"], 0), (["export", "--format", "trace-event"], 0),
    (["watch"], 0), (["pack", "-o", "/dev/null"], 2)], ids=str)
def test_a_command_says_what_was_dropped(traces, arguments, status):
    finished = heapsake(arguments[0], traces.capped, *arguments[1:], status=status)
    assert "--max-size" in unwrapped(finished.stdout + finished.stderr)


def test_a_filter_takes_the_older_live_blocks_too(traces):
    whole, capped = (only(report(trace, "--under", "open_session")["processes"])["totals"]
                     for trace in traces)
    assert capped["unfreed_bytes"] == whole["unfreed_bytes"] > 0


def test_a_filter_on_the_latest_events_is_exact(traces):
    since = f"{report(traces.capped)['dropped']['until_us'] + 1}us.."
    whole, capped = (only(report(trace, "--allocated", since, "--size", "100..")["processes"])
                     for trace in traces)
    assert capped["totals"]["allocated_bytes"] == whole["totals"]["allocated_bytes"] > 0


def test_watch_ends_with_the_whole_totals_and_invents_no_interval(traces):
    whole, capped = ([json.loads(line) for line in heapsake(
        "watch", trace, "--json", "--interval", "1ms").stdout.splitlines()] for trace in traces)
    assert capped[-1] == whole[-1]
    assert capped[0]["time_us"] >= report(traces.capped)["dropped"]["until_us"] * 0.9


def test_symbolize_keeps_the_keyframe(traces, tmp_path):
    heapsake("symbolize", traces.capped, "-o", tmp_path / "named")
    assert report(tmp_path / "named") == report(traces.capped)
    assert (tmp_path / "named").read_bytes()[:20] == traces.capped.read_bytes()[:20]


def test_a_damaged_keyframe_gives_no_verdict(traces, tmp_path):
    data = bytearray(traces.capped.read_bytes())
    data[100] ^= 1
    (tmp_path / "damaged").write_bytes(data)
    assert not report(tmp_path / "damaged")["complete"]
    heapsake("check", tmp_path / "damaged", "--max-peak", "1GiB", status=3)


def late_keyframe(trace, *command, options=()):
    record(trace, *command, options=options)
    return only(shortened(trace, lambda moments: [max(moments["note", FORK_BEGIN])], history=1))


@pytest.mark.parametrize("child, allowed", [("sh -c 'kill -9 $$'", 0), ("env -i /bin/true", 3)])
def test_a_dropped_child_still_takes_the_verdict(trace, child, allowed):
    capped = late_keyframe(trace, "bash", "-c", f"{child}; {'/bin/true; ' * 6} exit 0")
    found = report(capped)
    assert all(each["complete"] for each in found["processes"]) and not found["complete"]
    rule = "check", capped, "--max-peak", "1GiB", "--process", found["processes"][0]["pid"]
    heapsake(*rule, status=3)
    heapsake(*rule, "--allow-killed-children", status=allowed)


def test_a_dropped_scan_gives_no_verdict(trace):
    capped = late_keyframe(trace, "bash", "-c", "cat /dev/null; /bin/true; exit 0",
                           options=["--scan"])
    assert "dropped its scan" in heapsake("check", capped, "--no-leaks", "--process", "cat",
                                          status=3).stdout
