"""A phase keeps only the owners and counters that changed in it, and yet has figures for all."""
import collections
import json
import random
import resource

import pytest
from gate import check, policy
from keyframe_tables import keyframe_of
from keyframes import at_random, shortened
from support import HEAPSAKE, heapsake, only, peak_rss, program, record, report

MIB = 1 << 20
TENANTS = 12
Step = collections.namedtuple("Step", "action number value", defaults=(0, 0))


def random_steps(seed, count):
    choices, depth = random.Random(seed), 0
    for _ in range(count):
        action, tenant = choices.choice("bbeeeaac"), choices.randrange(TENANTS)
        if action == "b" and depth < 3:
            depth += 1
            yield Step("b", tenant % 2)
        elif action == "e" and depth:
            depth -= 1
            yield Step("e")
        elif action == "a":
            yield Step("a", tenant, choices.choice([0, choices.randrange(1, 10000)]))
        elif action == "c":
            yield Step("c", tenant, choices.randrange(-3, 3))
    yield from [Step("e")] * depth


def modelled(steps):
    """Each phase's path, owners and counters. Every step updates every row of every open phase."""
    phases, opened, live, counters = [], [], {}, {}
    for action, number, value in steps:
        name = f"n{number}"
        if action == "b":
            phases.append({"path": f"{opened[-1]['path']}/{name}" if opened else name,
                           "owners": {}, "counters": {}})
            opened.append(phases[-1])
        elif action == "e":
            opened.pop()
        else:
            (live if action == "a" else counters)[name] = value
        for phase in opened:
            for owner, size in live.items():
                if size or owner in phase["owners"]:
                    row = phase["owners"].setdefault(owner, collections.Counter())
                    allocates = action == "a" and owner == name and size > 0
                    row.update(allocations=allocates, allocated_bytes=size * allocates)
                    row["peak_bytes"], row["end_bytes"] = max(row["peak_bytes"], size), size
            for counter, level in counters.items():
                peak = phase["counters"].get(counter, {"peak": level})["peak"]
                phase["counters"][counter] = {"peak": max(peak, level), "end": level}
    return phases


def recorded(trace, steps):
    record(trace, program("owners/tenants.c"),
           input="".join(f"{action} {number} {value}\n" for action, number, value in steps))
    return trace


def shares_of(phase):
    owners = {name: row for name, row in phase["owners"].items() if name != "(none)"}
    return {"path": phase["path"], "owners": owners, "counters": phase["counters"]}


def assert_peaks_are_judged(trace, phases):
    peaks = collections.Counter()
    for phase in phases:
        for owner, row in phase["owners"].items():
            peaks[phase["path"], owner] = max(peaks[phase["path"], owner], row["peak_bytes"])
    for margin, verdict in (0, "pass"), (1, "fail"):
        rules = {path: {"owners": {}} for path, _ in peaks}
        for (path, owner), peak in peaks.items():
            rules[path]["owners"][owner] = {"max": {"peak_bytes": peak - margin}}
        result = check(margin, *policy({"phases": rules}), trace)
        assert [rule["verdict"] for rule in result["rules"]] == [verdict] * len(peaks)


@pytest.mark.sanitized
@pytest.mark.parametrize("seed", range(3))
def test_the_report_and_the_gate_match_a_model(trace, seed):
    steps = list(random_steps(seed, 600))
    phases = only(report(recorded(trace, steps))["processes"])["phases"]
    assert list(map(shares_of, phases)) == modelled(steps)
    assert_peaks_are_judged(trace, modelled(steps))


@pytest.mark.sanitized
def test_watch_matches_it_after_it_has_forgotten_phases(trace):
    steps = list(random_steps(3, 16000))
    lines = heapsake("watch", recorded(trace, steps), "--json").stdout.splitlines()
    ended = [shares_of(line) for line in map(json.loads, lines) if line["type"] == "phase"]
    wanted = modelled(steps)
    assert sorted(ended, key=lambda phase: phase["path"]) == sorted(
        wanted, key=lambda phase: phase["path"])


@pytest.mark.sanitized
@pytest.mark.parametrize("seed", range(4))
def test_merged_phases_keep_the_peaks_of_idle_owners(trace, seed):
    steps = list(random_steps(seed, 1500))
    *_, capped = shortened(recorded(trace, steps), at_random(seed, 8), history=40)
    whole, found = (only(report(each)["processes"]) for each in (trace, capped))
    assert found["dropped"]["phases"]
    assert [phase for phase in found["phases"] if phase not in whole["phases"]] == []
    assert_peaks_are_judged(capped, modelled(steps))


def one_change_a_phase(owners, phases):
    yield from (Step(action, number, 16) for number in range(owners) for action in "ac")
    for number in range(phases):
        yield from (Step("b"), Step("a", number % owners, 17 + number % 7), Step("e"))


def test_a_keyframe_has_only_what_changed(trace):
    recorded(trace, one_change_a_phase(100, 300))
    capped = only(shortened(trace, lambda moments: [max(map(max, moments.values())) - 1]))
    process = only(keyframe_of(capped)[1]["processes"])
    assert len(process["phases"]) == 300
    assert sum(len(phase["owners"] + phase["counters"]) for phase in process["phases"]) <= 310
    assert len(process["owner_steps"] + process["counter_steps"]) <= 510


@pytest.mark.parametrize("command, owners", [
    ("report", 2000), ("report --json", 300), ("report --html -", 2000),
    ("export --format trace-event --phase n0", 2000)])
def test_memory_does_not_follow_phases_times_owners(trace, command, owners):
    """With a row for every pair, each of these takes over 40 MiB more than the least."""
    peaks = [peak_rss(HEAPSAKE, *command.split(), recorded(trace, one_change_a_phase(n, 3 * n)))
             for n in (1, owners)]
    assert peaks[1] - peaks[0] < 16 * MIB


def test_past_the_limit_it_is_refused_in_little_memory(trace):
    recorded(trace, one_change_a_phase(10000, 30000))
    finished = heapsake("report", trace, status=2, preexec_fn=lambda: resource.setrlimit(
        resource.RLIMIT_DATA, (256 * MIB, 256 * MIB)))
    assert "268,435,456 phases times owners" in finished.stderr
