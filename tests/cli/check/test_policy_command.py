"""`heapsake policy` writes a policy that its own run passes and a regression fails."""
import json

import pytest
from gate import (FAIL, NO_VERDICT, PASS, UNUSABLE, broken, build, check, leaks_program, mishap,
                  policy, service, trace_of)
from support import BUILD, heapsake, only, program, report

pytestmark = pytest.mark.sanitized


def written(trace, *options):
    """Writes a trace's policy, asserts that the trace passes it, and returns `check`'s options."""
    rules = policy(heapsake("policy", trace, *options).stdout)
    assert all(use["used"] for use in check(PASS, *rules, trace)["suppressions"])
    return rules


def contents(rules):
    text = rules[1].read_text()
    return json.loads(text[text.index("{"):])


def broken_by(*arguments):
    return set(broken(check(FAIL, *arguments)))


@pytest.mark.quick
def test_with_no_headroom_the_limits_are_the_figures():
    rules = contents(written(service(), "--headroom", "0"))
    assert (rules["no_leaks"], rules["max"]) == (True, {"peak_bytes": 6120})
    assert rules["owners"]["log"] == {"max": {"peak_bytes": 1500}}
    assert rules["phases"]["round"] == {"max": {"peak_bytes": 6120, "retained_bytes": 900}}
    assert rules["checkpoints"]["full"] == {
        "max": {"live_bytes": 1620}, "present": ["marker"],
        "roots": {"cache": {"max": {"reachable_bytes": 1604}},
                  "index": {"max": {"reachable_bytes": 916}, "absent": ["marker"]}}}
    assert rules["checkpoints"]["cleared"]["absent"] == ["marker"]


@pytest.mark.parametrize("options, limit", [([], 7400), (["--headroom", "100"], "12KiB")])
def test_headroom_is_rounded_up(options, limit):
    assert contents(written(service(), *options))["max"] == {"peak_bytes": limit}


def test_another_good_run_passes_and_regressions_fail():
    rules = written(service())
    assert check(PASS, *rules, "--", build("service"), "good")["warnings"] == []
    assert broken_by(*rules, service("bloated")) == {
        "peak_bytes", "peak_bytes of owner scratch", "peak_bytes of phase round",
        "peak_bytes of phase round/parse"}
    assert "marker absent at cleared" in broken_by(*rules, service("keeping"))


@pytest.mark.parametrize("flags", [(), ("-O2",), ("-s",)], ids=["plain", "optimised", "stripped"])
@pytest.mark.parametrize("known", [("main", "name", "list", "library"), ("main", "list")], ids=len)
def test_known_leaks_pass_and_more_of_them_fail(known, flags):
    leaks = leaks_program(*flags)
    rules = written(trace_of(leaks, *known))
    check(PASS, *rules, "--", leaks, *reversed(known))
    assert "leaks at exit" in broken_by(*rules, "--", leaks, *known, "name")


def test_a_leak_is_named_by_the_programs_own_function():
    trace = trace_of(program("scan/leaky_objects.cc"), "lost_shared_cycle")
    patterns = [item["function"] for item in contents(written(trace))["suppressions"]]
    assert patterns == ["^lost_shared_cycle()$"]


def test_many_processes():
    def shell(case, *leaks):
        return trace_of("sh", "-c", f'"$0" {case} && "$@" && "$@"', build("service"),
                        leaks_program(), *leaks)

    rules = written(shell("good", "name"))
    assert "peak_bytes of phase round" in broken_by(*rules, shell("bloated", "name"))
    assert "leaks at exit" in broken_by(*rules, shell("good", "name", "name"))

    rules = written(shell("good", "name"), "--process", "service")
    assert "peak_bytes, in service" in broken_by(*rules, shell("bloated", "name"))
    check(PASS, *rules, shell("good", "name", "name"))


def test_a_pid_is_written_as_its_programs_name():
    pid = only(report(service())["processes"])["pid"]
    assert list(contents(written(service(), "--process", pid))["processes"]) == ["service"]


@pytest.mark.parametrize("case", ["ambiguous_names", "held_once", "late_sentinel", "resized_root",
                                  "leaking_nothing", "child_leaking", "child_failing", "quitting",
                                  "deaf_and_leaking"])
def test_an_odd_run_passes_its_own_policy(case):
    assert "peak_bytes" in contents(written(mishap(case)))["max"]


@pytest.mark.parametrize("case", ["no_descriptor_left", "forbidden_page_in_block"])
def test_a_run_with_a_blind_spot_passes_its_own_policy(case):
    rules = contents(written(trace_of(program("scan/blind_spots.c"), case)))
    assert "absent" not in rules["checkpoints"].get("now", {})


def test_with_no_scan_there_is_no_rule_that_needs_one():
    assert set(contents(written(mishap("work", scan=False)))) == {"schema", "max", "phases"}


def test_the_snapshot_example():
    def variant(name):
        return trace_of(BUILD / "examples" / "snapshot" / "snapshot", "--variant", name,
                        "--count", "20")

    assert "replay absent at evicted" in broken_by(*written(variant("fixed")), variant("retaining"))


@pytest.mark.parametrize("case", ["failing", "killed"])
def test_a_bad_run_gets_no_policy(case, tmp_path):
    finished = heapsake("policy", mishap(case), "-o", tmp_path / "policy.json", status=NO_VERDICT)
    assert "is not of a good run" in finished.stderr and not list(tmp_path.iterdir())


def test_nor_does_a_program_that_failed_under_a_shell():
    trace = trace_of("sh", "-c", '"$0" failing; true', build("mishaps"))
    assert "exit status 5" in heapsake("policy", trace, "--process", "mishaps",
                                       status=NO_VERDICT).stderr


def test_a_file_that_exists_is_kept(tmp_path):
    path = tmp_path / "policy.json"
    heapsake("policy", service(), "-o", path)
    first = path.read_text()
    again = heapsake("policy", service("bloated"), "-o", path, status=UNUSABLE)
    assert "File exists" in again.stderr
    assert path.read_text() == first == heapsake("policy", service()).stdout
