"""Under the installed plugin, each test of a real pytest is a case."""
import re
import shutil

import pytest
from frameworks import parsed
from gate import FAIL, NO_VERDICT, PASS, check
from python_module import SCRIPTS, environment
from pythons import SYSTEM_PYTHON
from support import heapsake, only, program, record, report, run

MB = 1_000_000
FILE = "tests/test_suite.py"
PYTEST = SYSTEM_PYTHON, "-m", "pytest", "-p", "no:cacheprovider", "-Werror"


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    """Options that run a command in a project whose only file is the suite."""
    folder = tmp_path_factory.mktemp("project")
    (folder / "tests").mkdir()
    shutil.copyfile(SCRIPTS / "suite.py", folder / FILE)
    return lambda **more: {"cwd": folder, "env": {**environment(), "PYTEST_ADDOPTS": "", **more}}


@pytest.fixture(scope="module")
def good_run(project, tmp_path_factory):
    """The trace, and what pytest printed."""
    trace = tmp_path_factory.mktemp("good") / "trace"
    finished = record(trace, *PYTEST, "-v", options=["--scan", "--no-stacks"], **project())
    return trace, finished.stdout


@pytest.fixture(scope="module")
def cases(good_run):
    return {each["path"].removeprefix(f"{FILE}::"): each
            for each in only(report(good_run[0])["processes"])["phases"] if each.get("case")}


@pytest.fixture(scope="module")
def policy(good_run):
    path = good_run[0].with_name("memory.json")
    heapsake("policy", "-o", path, good_run[0])
    return path


def test_each_test_that_starts_has_the_name_that_is_printed(good_run, cases):
    printed = re.findall(rf"(?m)^{FILE}::(\S+) [A-Z]+", good_run[1])
    printed.remove("test_never_starts")
    assert list(cases) == printed and len(printed) == 9
    assert "heapsake: each test is a phase\n" in good_run[1]


def test_a_case_has_its_body_and_no_garbage(cases):
    def megabytes(name):
        return [round(cases[name][key] / MB) for key in ("added_peak_bytes", "retained_bytes")]

    assert cases["test_empty"]["added_peak_bytes"] < 4096
    assert megabytes("test_fixture") == [1, 0]
    assert megabytes("test_garbage") == [3, 1]


def test_a_pattern_picks_cases(good_run):
    check(PASS, "--max-added", f"{FILE}::test_text[*]=1.1MB", good_run[0])
    rule, = check(FAIL, "--max-added", "*::test_*=1.1MB", good_run[0])["rules"]
    assert rule["path"] == f"{FILE}::test_garbage"


def test_a_policy_has_the_tests_that_ran(policy):
    phases = {name.removeprefix(f"{FILE}::"): entry
              for name, entry in parsed(policy)["phases"].items()}
    assert list(phases) == [
        "test_empty", "test_fixture", "test_garbage", "test_text[a/b]", "test_text[a/b]/load",
        "test_text[x*=1]", "test_text[x*=1]/load", "test_known_fault", "Old::test_runs"]
    assert re.fullmatch("6[5-8]KiB", phases["test_empty"]["max"]["added_peak_bytes"])


def test_a_regression_in_a_worker_names_its_case(project, policy):
    result = check(FAIL, "--policy", policy, "--no-stacks", "--", *PYTEST, "-n1",
                   "-k", "not empty", **project(FAULT="growth"))
    assert {(rule["case"], rule["verdict"]) for rule in result["rules"]
            if rule["verdict"] != "pass"} == {(f"{FILE}::test_text[x*=1]", "fail")}
    assert result["cases_not_run"] == [f"{FILE}::test_empty"]


def test_a_failed_test_leaves_no_verdict(project):
    result = check(NO_VERDICT, "--max-added", "*=1GB", "--no-stacks", "--", *PYTEST, "--tb=no",
                   "-k", "text", **project(FAULT="failure", PYTHONMALLOC=""))
    assert "exit status 1" in only(result["missing_evidence"])


def test_untraced_it_adds_no_hook(project):
    said = run(*PYTEST, "--trace-config", "-k", "empty", **project()).stdout
    assert "heapsake.pytest_plugin" in said and "_Cases" not in said and "each test" not in said


def test_with_a_shim_that_has_no_cases_a_test_is_a_plain_phase(project):
    shim = program("module/first_shim.c", "-shared", "-fPIC")
    said = run(*PYTEST, "-s", "-k", "Old", **project(LD_PRELOAD=shim)).stderr
    assert said == f"begin {FILE}::Old::test_runs\nend\nbegin {FILE}::Old::test_skips\nend\n"
