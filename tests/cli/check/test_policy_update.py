"""`policy --update` refreshes budgets and keeps what was edited. Also, a suite's policy."""
import json
import re

import pytest
from gate import (FAIL, NO_VERDICT, PASS, UNUSABLE, broken, build, check, policy, refusal, service,
                  trace_of)
from support import SOURCE, heapsake, unwrapped

pytestmark = pytest.mark.sanitized


def suite(*cases):
    return "--", build("suite"), *cases


def update(path, *cases, options=(), **run_options):
    return unwrapped(heapsake("policy", "--update", path, *options, *suite(*cases),
                              **run_options).stderr)


def limits(path):
    text = re.sub(r",(\s*})", r"\1", re.sub(r"//.*|/\*.*?\*/", "", path.read_text("utf-8-sig")))
    return {name: entry.get("max", {}).get("added_peak_bytes")
            for name, entry in json.loads(text)["phases"].items()}


def edit(path, old, new):
    assert path.read_text().count(old) == 1
    path.write_text(path.read_text().replace(old, new))


@pytest.fixture
def path(tmp_path):
    path = tmp_path / "memory.json"
    update(path, "a=5000", "b=6000", "c=7000")
    return path


@pytest.mark.quick
def test_limits_follow_the_run_up_and_down(path):
    assert limits(path) == {"a": 6000, "b": 7200, "c": 8400}
    before = path.read_text()
    assert "changed 0 limits, added 0 cases" in update(path, "a=5000", "b=6000", "c=7000")
    assert path.read_text() == before
    edit(path, "7200", "7200.0")
    told = update(path, "a=50000", "b=10", "d=8000")
    assert limits(path) == {"a": "59KiB", "b": 530, "c": 8400, "d": 9600}
    assert "changed 2 limits, added 1 case" in told
    assert "lacks 1 case of the policy, such as c" in told
    check(PASS, "--policy", path, *suite("a=50000", "b=10", "c=7000", "d=8000"))


def test_a_new_file_is_announced_with_the_rules_that_check_counts(tmp_path):
    path, cases = tmp_path / "memory.json", ("a=5000", "b=6000")
    told = update(path, *cases, options=["--headroom", "30"])
    rules = re.search(r"Passed: (\d+ rules) held",
                      heapsake("check", "--policy", path, *suite(*cases)).stdout)[1]
    assert f"Created {path}: {rules}, with 30% of headroom." in told
    assert "Created" not in update(path, *cases)


def test_edits_are_kept(path):
    edit(path, '"added_peak_bytes": 7200', '"added_peak_bytes": /* ours */ "1MiB"')
    edit(path, '"added_peak_bytes": 8400, ', "")
    edit(path, '"no_leaks": true,', '"max": {"allocations": 99}, // "b": { a comment }')
    edit(path, "7000 } }\n", "7000 } } // the last\n")
    expected = (path.read_text().replace(": 6000,", ": 1600,").replace(": 5000 ", ": 1000 ")
                .replace("7000 } } // the last\n", "7000 } }, // the last\n" + (
                    '    "new \\"é\\"": { "case": true, "max": { "added_peak_bytes": 520, '
                    '"leaked_bytes": 0 }, "measured": { "added_peak_bytes": 1 } }\n')))
    assert "kept 1 limit set by hand" in update(path, "a=1000", "b=1", "c=1", 'new "é"=1')
    assert path.read_text() == expected


def test_a_limit_by_hand_and_a_new_leak_are_left_to_fail(path):
    edit(path, "7200", "6500")
    told = update(path, "a!8", "b=6600", "c=7000")
    for rule in "leaks at exit", "leaked_bytes of case a", "added_peak_bytes of case b":
        assert f"the run still breaks the rule on {rule}" in told
    check(FAIL, "--policy", path, *suite("b=6600"))
    check(FAIL, "--policy", path, *suite("a!8"))


def test_the_headroom_is_kept_unless_another_is_given(path):
    update(path, "a=5000", options=["--headroom", "50"])
    assert limits(path) == {"a": 7500, "b": 9000, "c": "11KiB"}
    update(path, "b=2000")
    assert limits(path) == {"a": 7500, "b": 3000, "c": "11KiB"}


def test_a_stored_policy_keeps_its_least_headroom(path):
    path.write_text((SOURCE / "tests" / "policies" / "schema-1-min-headroom.json").read_text())
    update(path, "a=6000")
    assert limits(path) == {"a": 9000}


def test_the_least_headroom_is_kept_unless_another_is_given(path):
    assert "kept 0 limits" in update(path, "a=5000", options=["--min-headroom", "3000"])
    assert limits(path) == {"a": 8000, "b": 9000, "c": 10000}
    assert "kept 0 limits" in update(path, "b=2000", "c=50000")
    assert limits(path) == {"a": 8000, "b": 5000, "c": "59KiB"}
    update(path, "a=5000", options=["--min-headroom", "1"])
    assert limits(path) == {"a": 6000, "b": 2400, "c": "59KiB"}
    for size in "0", "some":
        assert "takes a size" in update(path, "a=1", options=["--min-headroom", size],
                                        status=UNUSABLE)


@pytest.mark.parametrize("text", [
    '{"no_leaks": true}', '{"no_leaks": true,}', '{"no_leaks": true, "phases": {}}',
    '\ufeff{\r\n"phases": {\r\n"a": {"case": true}, // x\r\n},\r\n}\r\n',
    '// {\n{"phases": /* } */ {"\\u0061": {"case": true} /* , */}}// }',
], ids=range(5))
def test_new_cases_are_added_to_any_layout(text, path):
    path.write_bytes(text.encode())
    update(path, "a=5000", "b=5000")
    assert limits(path) == {"a": None if '"case"' in text else 6000, "b": 6000}
    assert path.read_bytes().count(b"\n") == path.read_bytes().count(b"\r\n") or "\r" not in text
    assert not re.search(r'"case".*"case"', path.read_text())
    update(path, "b=1000")
    assert limits(path)["b"] == 1600


def test_a_failed_run_or_a_bad_file_changes_nothing(path):
    before = path.read_text()
    heapsake("policy", "--update", path, "--", "false", status=NO_VERDICT)
    heapsake("policy", "-o", path, "--", "true", status=UNUSABLE)
    assert path.read_text() == before
    path.write_text(before[:-5])
    assert "not valid JSON" in update(path, "a=1", status=UNUSABLE)
    assert path.read_text() == before[:-5]


def test_the_policy_of_a_program_with_no_cases(tmp_path):
    path = tmp_path / "memory.json"
    for case in "good", "keeping":
        heapsake("policy", "--update", path, "--process", "service", service(case))
        limited = check(PASS if case == "good" else FAIL, "--policy", path, service(case))["rules"]
        assert all(rule["verdict"] == "pass" for rule in limited if rule["kind"] == "max")


def test_what_only_one_case_has_is_needed_only_if_it_runs(tmp_path):
    path = tmp_path / "memory.json"
    update(path, "a=100", "b/5000")
    assert set(broken(check(FAIL, "--policy", path, *suite("b/9000")))) == {
        "added_peak_bytes of case b", "added_peak_bytes of phase b/inner",
        "peak_bytes of owner parser", "reachable_bytes of root block at inside"}
    assert check(PASS, "--policy", path, *suite("a=100"))["cases_not_run"] == ["b"]
    result = check(NO_VERDICT, "--policy", path, *suite("b=5000"))
    assert sum(rule["verdict"] == "no verdict" for rule in result["rules"]) == 3


def test_a_known_leak_of_a_case_is_suppressed(tmp_path):
    path = tmp_path / "memory.json"
    update(path, "a!1000", "b=10")
    check(PASS, "--policy", path, *suite("a!1000", "b=10"))
    assert check(FAIL, "--policy", path, *suite("b!10"))["rules"][0]["leaking_cases"] == ["b"]
    assert "Unused" not in heapsake("check", "--policy", path, *suite("b=10")).stdout


def test_a_run_of_some_cases_does_not_lower_a_limit_that_spans_them(tmp_path):
    path = tmp_path / "memory.json"
    update(path, "a/100", "b/5000")
    update(path, "a/100")
    check(PASS, "--policy", path, *suite("a/100", "b/5000"))
    update(path, "a/100", "b/200")
    assert "peak_bytes of owner parser" in broken(check(FAIL, "--policy", path, *suite("b/5000")))


def test_an_update_says_what_it_cannot_do(tmp_path):
    path = tmp_path / "memory.json"
    heapsake("policy", "-o", path, service())
    assert "all count as set by hand" in unwrapped(
        heapsake("policy", "--update", path, service("keeping")).stderr)
    assert "an update adds no owner" in update(path, "a=1", options=["--owner-of", "module"],
                                               status=UNUSABLE)


def test_a_limit_on_leaks_needs_a_scan():
    rules = policy({"phases": {"a": {"max": {"leaked_bytes": 10}}}})
    check(PASS, *rules, *suite("a!10", "b!99"))
    check(FAIL, *rules, *suite("a!11"))
    unscanned = trace_of(build("suite"), "a=1", scan=False)
    assert "--scan" in check(NO_VERDICT, *rules, unscanned)["rules"][0]["reason"]
    assert "no rule about leaks" in unwrapped(heapsake("policy", unscanned).stderr)


@pytest.mark.parametrize("rules, message", [
    ({"phases": {"a": {"case": 1}}}, "phases.a.case: this must be true or false"),
    ({"phases": {"a": {"max": {"allocations_per_iteration": -0.5}}}}, "must be a whole number"),
    ({"phases": {"a": {"max": {"allocations_per_iteration": float("inf")}}}}, "not Infinity"),
    ({"phases": {"a": {"max": {"added_peak_bytes": 0.5}}}}, "must be a size"),
    ({"no_leaks": True, "measured": {"peak_bytes": "x"}}, "measured.peak_bytes: this must be"),
    ({"no_leaks": True, "owner_of": ["parser"]}, "owner_of[0]: this must be NAME=PATTERN"),
])
def test_a_bad_key_is_refused(rules, message):
    assert message in unwrapped(refusal(*policy(rules), service()))
