"""heapsake-catch2.h with the real Catch2, wherever the header is included."""
import re

import pytest
from frameworks import catch2_suite, parsed, policy_of
from gate import FAIL, PASS, broken, check, policy
from support import heapsake, only, run, traced

ODD = "a*b; [x], \"y\" ~\\ 'z'"
AFTER_CATCH = "2, after catch.hpp"
VARIANTS = ["2, with main", "2, in a file of its own", AFTER_CATCH, "3"]


@pytest.mark.parametrize("variant", VARIANTS)
def test_each_case_is_a_phase(variant):
    assert "All tests passed" in run(catch2_suite(variant)).stdout
    process = only(traced(catch2_suite(variant))["processes"])
    # With no listener, each run of a case's body is a phase, and each section has a run.
    assert sorted(entry["path"] for entry in process["phases"] if entry["case"]) == [
        "Parser.Small", "Parser.Tidy", *[ODD] * (2 if variant == AFTER_CATCH else 1)]
    assert 9000 <= max(entry["added_peak_bytes"] for entry in process["phases"]) < 12000


@pytest.mark.parametrize("variant", VARIANTS)
def test_the_gate(variant):
    suite = catch2_suite(variant)
    path = policy_of(suite)
    assert set(parsed(path)["phases"]) == {"Parser.Small", "Parser.Tidy", ODD}
    for arguments in [], ["Parser.Small"], ["[tag]"], ["a*"], ["--order", "rand"]:
        check(PASS, "--policy", path, "--", suite, *arguments)
    result = check(FAIL, "--policy", path, "--", suite, env={"FAULT": "growth leak"})
    assert sorted(broken(result)) == ["added_peak_bytes of case Parser.Small",
                                      "leaked_bytes of case Parser.Tidy", "leaks at exit"]


@pytest.mark.parametrize("variant", VARIANTS)
def test_a_case_does_not_pay_for_the_buffer_of_stdout(variant):
    finished = heapsake("check", "--max-added", "Parser.Tidy=1KiB", "--", catch2_suite(variant),
                        "[tag]", env={"FAULT": "print"})
    assert re.search("(?m)^printed$", finished.stdout) and not finished.stdout.startswith(" ")


def test_a_skipped_case_did_not_run():
    suite = catch2_suite("3")
    assert check(PASS, "--policy", policy_of(suite), "--", suite, env={"FAULT": "skip"})[
        "cases_not_run"] == ["Parser.Tidy"]


def test_a_star_in_the_name_of_a_case_is_no_pattern():
    rules = {"phases": {"Parser.*": {"case": True, "max": {"added_peak_bytes": 0}},
                        "Parser.Tidy": {"case": True}}}
    result = check(PASS, *policy(rules), "--", catch2_suite("3"))
    assert result["cases_not_run"] == ["Parser.*"]
    assert sorted(result["cases_without_budget"]) == ["Parser.Small", ODD]
