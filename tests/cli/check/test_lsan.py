"""Programs that talk to LeakSanitizer get the verdicts that it would give them."""
import re

import pytest
from gate import FAIL, PASS, build, check, new_path, policy, trace_of, warnings, why_no_verdict
from support import BUILD, SHIM, exported_symbols, heapsake, only, record, report, run

pytestmark = pytest.mark.sanitized

LIBRARY = BUILD / "libheapsake-lsan.so"
# The bytes that each case leaks, and those that it exempts.
CASES = {
    "ignored": (0, {"ignored": 1064}),
    "ignored_and_held": (0, {"ignored": 64}),
    "ignored_then_resized": (500000, {}),
    "address_reused": (10, {}),
    "disabled": (5, {"disabled": 1064}),
    "disabled_in_another_thread": (7, {}),
    "region_in_a_mapping": (0, {"root_region": 1064}),
    "region_in_a_block": (25, {"root_region": 1064}),
    "region_withdrawn": (1089, {}),
    "lost_after_the_check": (0, {}),
    "lost_before_the_check": (11, {}),
    "recoverable": (33, {}),
    "in_a_child": (55, {"disabled": 44}),
    "turned_off": (0, {}),
    "vendor_init": (0, {}),
}


def annotated(*flags):
    return build("annotated", *flags, LIBRARY, f"-Wl,-rpath,{BUILD}")


def verdict(name, *flags, options=()):
    return check(FAIL if CASES[name][0] else PASS, "--no-leaks", *options, "--", annotated(*flags),
                 name)


@pytest.mark.parametrize("flags", [(), ("-DOWN_API",)], ids=["lsan", "own"])
@pytest.mark.parametrize("name", CASES)
def test_what_is_leaked_and_what_is_exempted(name, flags):
    result = verdict(name, *flags)
    exempted = {entry["kind"]: entry["bytes"] for entry in result["exempted"]}
    assert (only(result["rules"])["value"], exempted) == CASES[name]


@pytest.mark.parametrize("name", CASES)
def test_the_real_leaksanitizer_agrees(name):
    stderr = run(build("annotated", "-fsanitize=leak"), name, status=None).stderr
    found = re.search(r"SUMMARY: LeakSanitizer: (\d+) byte", stderr)
    assert int(found[1] if found else 0) == CASES[name][0] and "fatal" not in stderr


def test_exemptions_hold_on_every_allocator(allocator):
    for name in "ignored", "disabled", "region_in_a_block":
        verdict(name, options=["--allocator", allocator])


def test_exemptions_are_listed_with_their_lines():
    path = trace_of(annotated(), "ignored")
    assert re.search(r"Exempted 1.04 KiB in 2 blocks, ignored by the program: pair at annotated.c:",
                     heapsake("check", "--no-leaks", path).stdout)
    assert re.search("exempted +1.04 KiB in 2 blocks", heapsake("report", path).stdout)
    assert only(only(report(path)["processes"])["leaks"]["exempted"])["bytes"] == 1064


def test_exemptions_survive_packing():
    packed = new_path("packed")
    heapsake("pack", trace_of(annotated(), "disabled"), "-o", packed)
    assert only(check(FAIL, "--no-leaks", packed)["rules"])["value"] == 5


def test_the_programs_own_suppressions_are_listed():
    used = only(verdict("vendor_init")["suppressions"])
    assert (used["source"], used["reason"], used["bytes"]) == (
        "__lsan_default_suppressions:2", "The vendor's own.", 300)
    result = check(FAIL, "--no-leaks", "--", annotated(), "bad_suppressions")
    assert "__lsan_default_suppressions:1: a line must be leak:PATTERN" in warnings(result)


def test_a_policy_does_not_repeat_them():
    assert "suppressions" not in heapsake("policy", "--", annotated(), "vendor_init").stdout


def test_a_program_that_is_turned_off_passes_with_a_warning():
    assert "by __lsan_is_turned_off, so its leaks are not counted: 66 B" in warnings(
        verdict("turned_off"))


def test_without_the_library_the_programs_own_functions_need_rdynamic():
    alone = "-DOWN_API", "-Wl,--unresolved-symbols=ignore-all", "-Wl,-z,lazy", "-no-pie"
    check(FAIL, "--no-leaks", "--", build("annotated", *alone), "vendor_init")
    check(PASS, "--no-leaks", "--", build("annotated", *alone, "-rdynamic"), "vendor_init")


def test_the_leak_check_stands_for_exit_only_in_rules_about_leaks():
    path = trace_of(annotated(), "lost_before_the_check")
    process = only(report(path)["processes"])
    assert [entry["name"] for entry in process["checkpoints"]] == ["leak_check", "exit"]
    assert process["leaks"]["bytes"] == 11
    assert "11 B in 1 block leaked" in heapsake("why", "--leaks", path).stdout
    rules = {"checkpoints": {"exit": {"max": {"unreachable_bytes": 0}}}}
    assert only(check(FAIL, *policy(rules), path)["rules"])["value"] == 33
    assert "began after the program's check" in why_no_verdict(
        *policy({"phases": {"later": {"max": {"leaked_bytes": 0}}}}), path)


def test_the_recoverable_check_takes_a_checkpoint_and_returns_0(trace):
    assert record(trace, annotated(), "recoverable", options=["--scan"]).stdout == "0\n"
    assert [entry["name"] for entry in only(report(trace)["processes"])["checkpoints"]] == [
        "recoverable_leak_check", "exit"]


@pytest.mark.parametrize("name", CASES)
def test_no_call_turns_scanning_on_or_harms_an_untraced_run(name):
    run(annotated(), name)
    processes = report(trace_of(annotated(), name, scan=False))["processes"]
    assert not any(process["checkpoints"] or process["warnings"] for process in processes)


def test_a_misuse_is_a_warning():
    text = warnings(check(PASS, "--no-leaks", "--", annotated(), "unbalanced"))
    assert "with nothing to end" in text and "had not been added" in text


def test_what_the_program_defines_is_never_exported():
    called = {name for name in exported_symbols(SHIM) if name.startswith("__lsan")}
    assert exported_symbols(LIBRARY) == called and len(called) == 7
    assert not called & {"__lsan_default_suppressions", "__lsan_is_turned_off"}
