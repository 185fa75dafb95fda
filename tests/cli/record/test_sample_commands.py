"""What the commands make of a sampled trace: they say that it is one, and no gate relies on it."""
import json

import pytest
from gate import FAIL, NO_VERDICT, PASS, UNUSABLE, build, check, policy, why_no_verdict
from hazards import build as hazard, library_of, preloaded
from support import heapsake, only, record, report, run

pytestmark = [pytest.mark.quick, pytest.mark.sanitized]

SAMPLE = ["--sample", "64"]


@pytest.fixture(scope="module")
def sampled(tmp_path_factory):
    path = tmp_path_factory.mktemp("sampled") / "trace"
    record(path, build("service"), "good", options=SAMPLE)
    return path


def mode(trace):
    process = only(report(trace)["processes"])
    return process["estimated"], process["sample_bytes"]


def test_the_report_says_so(sampled, trace):
    assert mode(sampled) == (True, 64)
    assert "figures are estimates" in heapsake("report", sampled).stdout
    record(trace, build("service"), "good")
    assert mode(trace) == (False, 0)
    assert "estimate" not in heapsake("report", trace).stdout


def test_a_sample_does_not_know_what_is_short_lived(sampled):
    process = only(report(sampled)["processes"])
    assert {part["short_lived"] for part in [process["totals"], *process["sites"]]} == {None}
    assert "short-lived  unknown: the blocks were sampled" in heapsake("report", sampled).stdout


def test_compare_says_so(sampled):
    assert "estimates" in heapsake("compare", sampled, sampled).stderr
    assert "estimates" in heapsake("compare", sampled, sampled, "--max-increase", "peak_bytes=5",
                                   status=NO_VERDICT).stdout


def test_export_and_watch_say_so(sampled):
    assert "estimates" in heapsake("export", sampled, "--format", "folded").stderr
    assert "estimate" in heapsake("watch", sampled).stdout
    assert '"estimated":true' in heapsake("watch", sampled, "--json").stdout.replace(" ", "")


@pytest.mark.parametrize("rule", [
    "--no-leaks", "--max-peak 1", "--max-peak 1GiB", "--max-peak round=1", "--max-peak round=1GiB",
    "--max-retained round=1GiB", "--max-retained round=0", "--absent marker@cleared",
    "--absent marker@full:cache", "--present marker@full", "--wiped marker",
    {"owners": {"scratch": {"max": {"peak_bytes": 1}}}},
    {"max": {"allocations": 1000000}}, {"max_leaked_bytes": 1000000},
    {"checkpoints": {"full": {"max": {"live_bytes": 1000000}}}},
], ids=str)
def test_rules_about_the_heap_have_no_verdict(rule, sampled):
    rule = rule.split() if isinstance(rule, str) else policy(rule)
    assert "without --sample" in why_no_verdict(*rule, sampled)
    assert "without --sample" in why_no_verdict(*rule, *SAMPLE, "--", build("service"), "good")


def test_rules_about_the_rss_keep_their_verdict(sampled):
    check(PASS, *policy({"max": {"peak_rss_bytes": "100GiB"}}), sampled)
    check(FAIL, *policy({"max": {"peak_rss_bytes": 1}}), sampled)


def test_no_policy_is_written(sampled, tmp_path):
    refused = heapsake("policy", sampled, "-o", tmp_path / "policy.json", status=NO_VERDICT)
    assert "without --sample" in refused.stderr and not list(tmp_path.iterdir())


def test_why_has_no_verdict(sampled):
    assert heapsake("why", sampled, "--leaks", status=NO_VERDICT).stderr


@pytest.mark.parametrize("source", ["edge_arguments.c", "new_forms.cpp"])
def test_the_program_behaves_as_untraced(source, allocator, trace):
    path = hazard(source, "-w")
    # The shim's new fails as the standard says, which the other allocators' own do not.
    untraced = run(path, env={"LD_PRELOAD": library_of(allocator) * source.endswith(".c")})
    for size in "1", "512KiB":
        traced = record(trace, path, options=["--sample", size], allocator=allocator)
        assert (traced.stdout, traced.stderr) == (untraced.stdout, untraced.stderr)
        assert report(trace)["complete"]


@pytest.mark.parametrize("value, sample_bytes, warns", [
    ("4096", 4096, False), (1 << 30, 1 << 30, False), ("0", 0, False), ("", 0, False),
    ("4KiB", 0, True), ("-1", 0, True), ((1 << 30) + 1, 0, True), ((1 << 64) + 5, 0, True)])
def test_the_variable(value, sample_bytes, warns, trace):
    run("true", env={**preloaded(trace), "HEAPSAKE_SAMPLE": value})
    assert mode(trace) == (bool(sample_bytes), sample_bytes)
    assert ("HEAPSAKE_SAMPLE" in json.dumps(report(trace))) == warns


def test_the_variables_together_give_no_scan(trace):
    run(build("service"), "good", env={**preloaded(trace), "HEAPSAKE_SAMPLE": 64,
                                       "HEAPSAKE_SCAN": 1})
    assert "without --sample" in why_no_verdict("--no-leaks", trace)


@pytest.mark.parametrize("options", ["0", "2GiB", "many", "-5", "64 --scan",
                                     "64 --sentinel a=secret12",
                                     "64 --checkpoint-above 1MiB"])
def test_refusals(options, trace):
    refused = record(trace, "echo", "ran", options=["--sample", *options.split()], status=UNUSABLE)
    assert "--sample" in refused.stderr and refused.stdout == ""
