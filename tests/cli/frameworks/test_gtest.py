"""heapsake-gtest.h, and the policy of a suite, with the real GoogleTest."""
import functools

import pytest
from frameworks import STRICT, build, gtest_suite, line_of, parsed, policy_of
from gate import FAIL, NO_VERDICT, PASS, broken, check, why_no_verdict
from support import heapsake, only, phase, program, run, traced, unwrapped

VERSIONS = ["installed", "newest"]


@functools.cache
def suite_policy(version="installed"):
    return policy_of(gtest_suite(version))


def gate(status, *arguments, version="installed", options=(), **env):
    return check(status, "--policy", suite_policy(version), *options, "--", gtest_suite(version),
                 *arguments, env=env)


def cases_that_ran(output):
    return [line.split()[-1] for line in output.splitlines() if line.startswith("[ RUN ")]


@pytest.mark.parametrize("version", VERSIONS)
def test_each_case_is_a_phase_with_the_name_that_is_printed(version):
    report = traced(gtest_suite(version))
    process = report["processes"][0]
    printed = cases_that_ran(run(gtest_suite(version)).stdout)
    assert [entry["path"] for entry in process["phases"] if entry.get("case")] == printed
    assert "Some/Sized.Uses/1" in printed and report["complete"]
    assert phase(process, "Parser.Small")["leaked_bytes"] is None


@pytest.mark.parametrize("version", VERSIONS)
@pytest.mark.parametrize("length", [0, 5000])
def test_a_case_adds_just_what_it_allocates_whatever_the_filter(version, length):
    process = only(traced(gtest_suite(version), f"--gtest_filter=Parser.*:{'x' * length}",
                          options=["--scan"], env={"FAULT": "leak"})["processes"])
    figures = {entry["path"]: (entry["added_peak_bytes"], entry["leaked_bytes"])
               for entry in process["phases"] if entry["path"] != "Parser.Skipped"}
    assert figures == {"Parser.Small": (100, 0), "Parser.Tidy": (40, 40), "Parser.Empty": (0, 0),
                       "Parser.Staged": (3000, 0), "Parser.Staged/lex": (3000, 0)}


@pytest.mark.parametrize("version", VERSIONS)
def test_a_growth_and_a_leak_each_name_their_case_and_line(version):
    gate(PASS, version=version)
    result = gate(FAIL, version=version, FAULT="growth leak")
    assert broken(result) == ["leaks at exit", "added_peak_bytes of case Parser.Small",
                              "leaked_bytes of case Parser.Tidy"]
    sites = [rule["sites"][0] for rule in result["rules"] if rule["verdict"] == "fail"]
    frames = [site["frames"][site["user_frame"]] for site in sites]
    assert [f"{frame['file'].rpartition('/')[2]}:{frame['line']}" for frame in frames] == [
        line_of("lose"), line_of("use"), line_of("lose")]
    assert [site["bytes"] for site in sites] == [40, 15000, 40]
    assert sites[0]["case"] == "Parser.Tidy"


def test_the_text_stops_at_the_case_and_prints_a_stack_once():
    text = heapsake("check", "--policy", suite_policy(), "--", gtest_suite(),
                    env={"FAULT": "growth leak"}, status=FAIL).stdout.partition("Failed:")[2]
    assert text.count("Parser_Tidy_Test::TestBody") == 1 and "case: Parser.Tidy" in text
    assert "testing::" not in text and "main" not in text


def test_a_leak_names_its_case_with_no_policy():
    rule = only(check(FAIL, "--no-leaks", "--", gtest_suite(), env={"FAULT": "leak"})["rules"])
    assert rule["leaking_cases"] == ["Parser.Tidy"]


def test_max_added():
    check(PASS, "--max-added", "Parser.Small=100", "--", gtest_suite())
    check(FAIL, "--max-added", "Parser.Small=99", "--", gtest_suite())
    assert 'no phase "Parser.Small"' in why_no_verdict(
        "--max-added", "Parser.Small=100", "--", gtest_suite(), "--gtest_filter=Parser.Tidy")


def test_new_cases_pass_and_are_reported():
    result = gate(PASS, EXTRA_CASES=100)
    assert result["cases_without_budget"] == [f"Extra.Case{i}" for i in range(100)]
    text = heapsake("check", "--policy", suite_policy(), "--", gtest_suite(),
                    env={"EXTRA_CASES": 1}).stdout
    assert "1 case has no budget: Extra.Case0." in text


def test_each_case_passes_alone_and_the_others_are_listed():
    phases = parsed(suite_policy())["phases"]
    cases = [name for name, entry in phases.items() if entry["case"] is True]
    assert len(cases) == 10
    for name in cases:
        result = gate(PASS, f"--gtest_filter={name}")
        assert result["cases_not_run"] == [other for other in cases if other != name]


def test_a_skipped_case_did_not_run():
    result = gate(PASS, FAULT="skip")
    assert result["cases_not_run"] == ["Parser.Staged"] and not result["cases_without_budget"]
    gate(NO_VERDICT, "--gtest_filter=Parser.Staged", FAULT="skip")


@pytest.mark.parametrize("mistake, warning", [
    ("unended", "Parser.Staged/lex was still open"), ("twice", "with no phase to end")])
def test_a_case_that_misuses_a_phase_leaves_later_cases_their_budgets(mistake, warning):
    result = gate(FAIL, FAULT=f"{mistake} late")
    assert broken(result) == [f"added_peak_bytes of case Some/Sized.Uses/{i}" for i in range(2)]
    assert warning in only(result["warnings"])


def test_the_order_of_the_cases_and_repeats_do_not_matter():
    for seed in range(1, 4):
        gate(PASS, "--gtest_shuffle", f"--gtest_random_seed={seed}", "--gtest_repeat=2")


def test_there_is_no_verdict_if_no_case_of_the_policy_ran():
    assert "no case ran" in only(gate(NO_VERDICT, "--gtest_filter=None")["missing_evidence"])
    alone = "--gtest_filter=Extra.*"
    assert gate(NO_VERDICT, alone, EXTRA_CASES=1)["missing_evidence"] == [
        "none of the policy's cases ran"]
    gate(PASS, alone, options=["--single-case"], EXTRA_CASES=1)
    gate(NO_VERDICT, "--gtest_filter=None", options=["--single-case"])


def test_a_phase_is_still_needed_if_its_case_ran():
    result = gate(NO_VERDICT, FAULT="unstaged")
    assert [rule["phase"] for rule in result["rules"] if rule["reason"]] == ["Parser.Staged/lex"]
    gate(PASS, "--gtest_filter=Parser.Small", FAULT="unstaged")
    gate(NO_VERDICT, options=["--require-phase", "setup"])


@pytest.mark.parametrize("version", VERSIONS)
def test_only_the_child_of_a_death_test_may_die(version):
    suite = gtest_suite(version)
    assert not check(PASS, "--no-leaks", "--process", suite.name, "--", suite,
                     "--gtest_filter=Dying.*")["warnings"]
    result = gate(NO_VERDICT, version=version, FAULT="crash")
    assert "did not exit" in only(result["missing_evidence"])
    gate(PASS, version=version, options=["--allow-killed-children"], FAULT="crash")


def test_the_report_has_a_table_of_cases(trace):
    heapsake("record", "--scan", "-o", trace, "--", gtest_suite(), "--gtest_filter=Parser.*",
             env={"FAULT": "leak"})
    assert ("Cases added peak leaked retained allocations allocated Parser.Tidy 40 B 40 B 40 B"
            in unwrapped(heapsake("report", trace).stdout))


def test_bench_and_compare_need_no_option(tmp_path):
    for side in "ab":
        heapsake("bench", "--runs", "2", "-o", tmp_path / side, "--", gtest_suite())
    heapsake("compare", tmp_path / "a", tmp_path / "b", "--max-increase", "added_peak_bytes=5")


def test_the_header_may_be_in_two_files_and_in_a_program_that_is_not_pie():
    suite = program("frameworks/gtest_suite.cpp", "-include", "heapsake-gtest.h", "-no-pie",
                    build("gtest_header", "-c", "-std=c++14", "-O2",
                          *STRICT, compiler="clang++"), "-lgtest_main", "-lgtest")
    process = only(traced(suite, "--gtest_filter=Parser.Small")["processes"])
    assert [entry["path"] for entry in process["phases"]] == ["Parser.Small"]
