"""`diff` between the marks of a sampled run, held against an exact run of the same program."""
import collections
import json
import statistics

import pytest
from gate import NO_VERDICT, UNUSABLE, why_no_verdict
from hazards import preloaded
from outside import ctl
from support import (command_line, heapsake, only, pick, program, record, report, run, started,
                     unwrapped, wait_until)

SEED = 17
SAMPLE = ["--sample", "4KiB"]


def diff(trace, *options):
    answer = heapsake("diff", trace, "--json", "--top", "0", *options)
    return only(json.loads(answer.stdout)["processes"])


def site_number(site):
    return sum(frame["function"] == "make" for frame in site["frames"]) - 1


def marks(trace):
    return [pick(mark, "name", "occurrence") for mark in only(report(trace)["processes"])["marks"]]


@pytest.fixture(scope="module")
def true_growth(tmp_path_factory):
    trace = tmp_path_factory.mktemp("exact") / "trace"
    record(trace, program("drifting.c"), SEED, 1)
    growth = collections.Counter()
    for sign, checkpoint in (-1, "warm"), (1, "later"):
        for site in diff(trace, "--from", "empty", "--to", checkpoint)["added"]["sites"]:
            growth[site_number(site)] += sign * site["bytes"]
    return growth


@pytest.fixture(scope="module")
def sampled(tmp_path_factory):
    trace = tmp_path_factory.mktemp("sampled") / "trace"
    record(trace, program("drifting.c"), SEED, 1, options=SAMPLE)
    return trace


@pytest.fixture(scope="module")
def long_run(tmp_path_factory):
    trace = tmp_path_factory.mktemp("long") / "trace"
    record(trace, program("drifting.c"), SEED, 100, options=["--sample", "64KiB"])
    return trace


def test_the_margins_are_two_standard_errors(true_growth, trace):
    errors = collections.defaultdict(list)
    for _ in range(4):
        record(trace, program("drifting.c"), SEED, 1, options=SAMPLE)
        answer = diff(trace, "--from", "warm", "--to", "later")
        assert abs(answer["growth_bytes"] - sum(true_growth.values())) < 3 * answer["margin_bytes"]
        for site in answer["sites"]:
            number = site_number(site)
            error = 2 * (site["growth_bytes"] - true_growth[number]) / site["margin_bytes"]
            errors[number % 4].append(error)
            errors["large blocks"] += [error] * (number % 5 == 0)
    # Each kind has about 100 errors, which are to have a mean of 0 and a deviation of 1.
    for kind in errors.values():
        assert len(kind) > 90 and abs(statistics.mean(kind)) < 0.75
        assert 0.55 < statistics.stdev(kind) < 1.65
    everything = [error for kind in range(4) for error in errors[kind]]
    assert sum(abs(error) <= 2 for error in everything) > 0.87 * len(everything)


def test_sites_that_clearly_grew_come_first(sampled):
    answer = diff(sampled)
    assert pick(answer, "from", "to", "estimated") == ("warm", "later", True)
    assert answer["growth_bytes"] == sum(site["growth_bytes"] for site in answer["sites"])
    assert answer["growth_bytes"] == answer["to_bytes"] - answer["from_bytes"]
    assert [site_number(site) % 20 for site in answer["sites"][:6]] == [0] * 6
    text = unwrapped(heapsake("diff", sampled).stdout)
    assert "the heap went from about" in text and "figures are estimates" in text
    assert text.count(" grew ~+") == 5 and text.count("±") == 6


def test_the_start_the_end_and_the_edges_of_phases_are_marks(sampled):
    assert marks(sampled) == [("start", 1), ("empty", 1), ("warm", 1), ("later", 1), ("exit", 1)]
    sites = diff(sampled)["sites"]
    for options in (["--phase", "round"], ["--phase", "round#2"], ["--from", "warm", "--to", "end"],
                    ["--from", "end:round#1", "--to", "exit"]):
        assert diff(sampled, *options)["sites"] == sites
    whole = diff(sampled, "--from", "start", "--to", "exit")
    assert whole["growth_bytes"] == only(report(sampled)["processes"])["totals"]["unfreed_bytes"]


def test_hidden_frames_merge_sites(sampled):
    answer = diff(sampled, "--hide", "make")
    assert only(answer["sites"])["growth_bytes"] == answer["growth_bytes"]


def test_any_two_marks_of_a_long_run_can_be_compared(long_run):
    process = only(report(long_run)["processes"])
    assert process["mark_count"] == 104 and len(process["marks"]) == 64
    listed = {mark["occurrence"] for mark in process["marks"] if mark["name"] == "later"}
    first, second = sorted(set(range(1, 100)) - listed)[3:10:6]
    answer = diff(long_run, "--from", f"later#{first}", "--to", f"later#{second}")
    assert answer["sites"] == diff(long_run, "--from", f"end:round#{first + 1}",
                                   "--to", f"end:round#{second + 1}")["sites"] != []
    assert diff(long_run, "--to", f"later#{first}")["sites"] == diff(
        long_run, "--phase", f"round#{first + 1}")["sites"]


def test_marks_outlast_the_events_that_a_cap_drops(true_growth, trace):
    record(trace, program("drifting.c"), SEED, 1, 1000000, options=[*SAMPLE, "--max-size", "2MiB"])
    assert trace.stat().st_size < 2 << 20 and report(trace)["dropped"]
    answer = diff(trace, "--from", "warm", "--to", "later")
    assert len(answer["sites"]) > 100
    for site in answer["sites"]:
        assert abs(site["growth_bytes"] - true_growth[site_number(site)]) < 4 * site["margin_bytes"]
    # The end is marked after the last keyframe, and must tell the same survivors from new blocks.
    assert diff(trace, "--from", "warm", "--to", "exit")["sites"] == answer["sites"]


def test_a_packed_trace_has_the_same_marks(sampled, trace):
    heapsake("pack", sampled, "-o", trace)
    assert diff(trace) == diff(sampled)


def test_a_mark_is_no_evidence_for_a_rule(sampled):
    assert only(report(sampled)["processes"])["checkpoints"] == []
    for rule in ["--no-leaks"], ["--absent", "secret@warm"]:
        assert "without --sample" in why_no_verdict(*rule, sampled)
    heapsake("why", sampled, "--leaks", "--checkpoint", "warm", status=NO_VERDICT)


def test_marks_from_outside(trace):
    with started(*command_line("record", "-o", trace, *SAMPLE, "--checkpoint-every", "20ms", "--",
                               "sleep", "100")):
        ctl(trace, "checkpoint", "before")
        ctl(trace, "checkpoint", "after")
        wait_until(lambda: ("periodic", 2) in marks(trace))
        assert diff(trace, "--from", "before", "--to", "after")["estimated"]
        assert diff(trace, "--to", "end")["to"] == "end"
        assert only(report(trace)["processes"])["checkpoints"] == []


def test_a_run_with_no_marks_is_compared_from_its_start(trace):
    record(trace, "true", options=SAMPLE)
    assert pick(diff(trace), "from", "to") == ("start", "exit")
    assert "No call site changed" in heapsake("diff", trace).stdout


def test_refusals(sampled, trace):
    assert 'did you mean "later"' in heapsake("diff", sampled, "--to", "latter",
                                              status=NO_VERDICT).stderr
    assert "no mark warm" in heapsake("diff", sampled, "--from", "later", "--to", "warm",
                                      status=NO_VERDICT).stderr
    heapsake("diff", sampled, "--phase", "round", "--to", "warm", status=UNUSABLE)
    record(trace, "true")
    assert "--in-phase" in heapsake("diff", trace, "--phase", "round", status=UNUSABLE).stderr


def test_a_large_heap_costs_nothing_once_it_is_freed(tmp_path):
    def spool_bytes(churn):
        folder = tmp_path / str(churn)
        run(program("subsiding.c"), 300000, churn,
            env={**preloaded(folder), "HEAPSAKE_SAMPLE": 1024})
        assert only(report(folder)["processes"])["totals"]["unfreed_bytes"] < 30000
        return sum(file.stat().st_size for file in folder.iterdir())

    # One block in 500 is then a sample, and each record takes two bytes or more.
    churn = 4000000
    assert spool_bytes(churn) - spool_bytes(0) < churn / 8
