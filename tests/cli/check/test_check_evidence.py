"""`check` never passes for lack of evidence, and fails only on proof."""
import pytest
from gate import (FAIL, NO_VERDICT, PASS, UNUSABLE, build, check, mishap, policy, refusal, service,
                  trace_of, warnings, why_no_verdict)
from hazards import preloaded
from support import heapsake, only, program, run

pytestmark = pytest.mark.sanitized

ROOMY = ("--max-peak", "1GB")


@pytest.fixture(params=["trace", "command"])
def subject(request):
    """Turns a command into the arguments that check it, in each of the two ways."""
    if request.param == "trace":
        return lambda *command: [trace_of(*command)]
    return lambda *command: ["--", *command]


def test_a_good_run_passes(subject):
    result = check(PASS, *ROOMY, "--no-leaks", *subject(build("mishaps"), "work"))
    assert result["missing_evidence"] == result["warnings"] == []


@pytest.mark.parametrize("case, reason", [
    ("failing", "failed, with exit status 5"),
    ("failing_in_a_handler", "failed, with exit status 5"),
    ("killed", "was killed by signal 9"),
    ("child_killed", "crashed or was killed"),
])
def test_a_run_that_ends_badly(case, reason, subject):
    assert reason in why_no_verdict(*ROOMY, *subject(build("mishaps"), case))


def test_a_failure_after_an_exec(subject):
    assert "exit status 5" in why_no_verdict(*ROOMY, *subject("env", build("mishaps"), "failing"))


def test_any_command_of_a_folder_can_fail_it(trace):
    run(build("mishaps"), "work", env=preloaded(trace))
    check(PASS, *ROOMY, trace)
    run("env", build("mishaps"), "failing", env=preloaded(trace), status=5)
    assert "exit status 5" in why_no_verdict(*ROOMY, trace)


def test_a_childs_status_is_for_its_parent_to_judge(subject):
    result = check(PASS, *ROOMY, *subject(build("mishaps"), "child_failing"))
    assert "failed, with exit status 5" in warnings(result)


def test_the_status_of_a_program_that_the_rules_name_counts(subject):
    run_ = subject("sh", "-c", '"$0" failing; true', build("mishaps"))
    check(PASS, *ROOMY, *run_)
    assert "exit status 5" in why_no_verdict(*ROOMY, "--process", "mishaps", *run_)
    rules = policy({"processes": {"mishaps": {"max": {"peak_bytes": "1GB"}}}})
    assert "exit status 5" in why_no_verdict(*rules, *run_)


def test_a_static_program(subject):
    assert "was not traced" in why_no_verdict(*ROOMY, *subject(build("mishaps", "-static"), "work"))


@pytest.mark.parametrize("rule", [ROOMY, ["--no-leaks"], ["--present", "marker@now:block"],
                                  ["--absent", "marker@now:block"]], ids=" ".join)
def test_a_malloc_that_bypasses_the_shim(rule, subject):
    assert "malloc of its own" in why_no_verdict(*rule, *subject(build("own_malloc")))


@pytest.mark.parametrize("script", ['"$0" work; true', 'env -i "$1" work; true'])
def test_a_child_that_is_not_traced(script, subject):
    run_ = subject("sh", "-c", script, build("mishaps", "-static"), build("mishaps"))
    assert "which was not traced" in why_no_verdict(*ROOMY, *run_)
    assert "which was not traced" in why_no_verdict(*ROOMY, "--process", "sh", *run_)


def spoiled_copies(sound):
    for at in [*range(0, len(sound), len(sound) // 25), len(sound) - 1]:
        yield sound[:at]
        yield sound[:at] + bytes(byte ^ 0xff for byte in sound[at:at + 8]) + sound[at + 8:]


def test_a_cut_or_damaged_trace_neither_passes_nor_fails(trace):
    rules = [*ROOMY, "--no-leaks", "--max-retained", "round=900", "--present", "marker@full",
             *policy({"max": {"unfreed_bytes": 16}, "phases": {"round": {"min_count": 4}}})]
    check(PASS, *rules, service())
    statuses = set()
    for contents in spoiled_copies(service().read_bytes()):
        trace.write_bytes(contents)
        statuses.add(heapsake("check", *rules, trace, status=None).returncode)
    assert statuses == {UNUSABLE, NO_VERDICT}


def test_a_trace_that_is_not_there(trace):
    assert "No such file" in refusal(*ROOMY, trace)


def test_a_command_that_is_not_there(tmp_path):
    assert "No such file" in refusal(*ROOMY, "--", tmp_path / "nothing")


@pytest.mark.parametrize("rule, reason", [
    (["--max-peak", "rounds=1GB"], 'no phase "rounds"; did you mean "round"?'),
    (["--max-retained", "parse=1GB"], 'no phase "parse"; did you mean "round/parse"?'),
    (["--require-phase", "x*"], 'no phase "x*"'),
    (["--absent", "markers"], 'no sentinel "markers"; did you mean "marker"?'),
    (["--wiped", "marker@clear"], 'no checkpoint "clear"; did you mean "cleared"?'),
    (["--absent", "marker@full#2"], 'no checkpoint "full#2"'),
    (["--absent", "marker@full:indexes"], 'no root "indexes"; did you mean "index"?'),
    ([*ROOMY, "--process", "services"], 'no process "services"; did you mean "service"?'),
    (["--require-phase", "nothing", "--process", "service"], 'service has no phase "nothing"'),
    ({"owners": {"logs": {"max": {"peak_bytes": 1}}}}, 'no owner "logs"; did you mean "log"?'),
    ({"phases": {"round": {"owners": {"logs": {"max": {"peak_bytes": 1}}}}}}, 'no owner "logs"'),
    ({"checkpoints": {"full": {"roots": {"cache": {"owners": {
        "logs": {"max": {"reachable_bytes": 1}}}}}}}}, 'no owner "logs"'),
    ({"phases": {"round": {"warmup": 4, "max": {"peak_bytes": "1GB"}}}}, "often enough"),
    ({"phases": {"round": {"warmup": 3, "max_growth": {"end_bytes": "1GB"}}}}, "often enough"),
    ({"processes": {"other": {"no_leaks": True}}}, 'no process "other"'),
], ids=str)
def test_a_name_that_the_run_does_not_have(rule, reason, subject):
    rule = policy(rule) if isinstance(rule, dict) else rule
    assert reason in why_no_verdict(*rule, *subject(build("service"), "good"))


def test_one_rule_with_no_verdict_is_enough():
    result = check(NO_VERDICT, *ROOMY, "--require-phase", "nothing", service())
    assert [rule["verdict"] for rule in result["rules"]] == ["pass", "no verdict"]


@pytest.mark.parametrize("rule", [["--no-leaks"], ["--absent", "marker"], ["--wiped", "marker"]])
def test_a_trace_with_no_scan(rule):
    assert "record it with --scan" in why_no_verdict(*rule, mishap("leaking", scan=False))


def test_a_command_is_scanned_if_a_rule_needs_it(allocator):
    check(FAIL, "--no-leaks", "--allocator", allocator, "--", build("mishaps"), "leaking")


def test_no_rule_is_wrong_usage(subject):
    for rules in [(), policy({}), policy({"no_leaks": False, "suppressions": [{"file": "x"}]})]:
        assert "at least one rule" in refusal(*rules, *subject(build("mishaps"), "work"))


@pytest.mark.parametrize("case, rule", [
    ("killed", ["--max-peak", "999"]),
    ("killed", ["--max-peak", "cut=499"]),
    ("killed", ["--max-retained", "work=999"]),
    ("failing", ["--max-peak", "999"]),
    ("leaking_and_failing", ["--no-leaks"]),
    ("work", ["--max-peak", "999", "--absent", "nothing"]),
], ids=str)
def test_a_rule_that_is_provably_broken_fails_whatever_is_missing(case, rule, subject):
    assert check(FAIL, *rule, *subject(build("mishaps"), case))["rules"][0]["verdict"] == "fail"


@pytest.mark.parametrize("rules", [
    {"phases": {"cut": {"max": {"retained_bytes": 0}}}},
    {"phases": {"cut": {"max": {"end_bytes": 0}}}},
    {"phases": {"work": {"min_count": 2}}},
    {"max": {"unfreed_bytes": 0}},
    {"min": {"allocations": 100}},
], ids=str)
def test_a_figure_that_was_not_final_proves_nothing(rules):
    assert "before this figure is final" in why_no_verdict(*policy(rules), mishap("killed"))


def test_a_sentinel_that_was_never_seen_gets_a_warning(subject):
    assert "no checkpoint ever saw the sentinel marker" in warnings(
        check(PASS, "--absent", "marker", *subject(build("mishaps"), "late_sentinel")))
    assert check(PASS, "--absent", "marker", *subject(build("service"), "good"))["warnings"] == []


def test_a_programs_own_warnings_do_not_crowd_that_out():
    result = check(PASS, "--absent", "marker", mishap("many_warnings"))
    assert "ever saw" in result["warnings"][0] and "more warnings" in result["warnings"][-1]


def test_occurrences_from_before_the_sentinel_get_a_warning():
    result = check(PASS, "--absent", "marker@now", mishap("late_sentinel"))
    assert "skips 1 occurrence of the checkpoint" in warnings(result)


def test_a_root_that_has_lapsed_gets_a_warning():
    result = check(PASS, "--absent", "marker@now:buffer", mishap("resized_root"))
    assert "the root buffer names no live block" in warnings(result)


def test_a_root_that_never_named_a_block():
    assert 'no root "A"' in why_no_verdict("--absent", "marker@exit:A", mishap("many_warnings"))


def test_a_thread_that_could_not_be_stopped(subject):
    result = check(PASS, "--no-leaks", "--absent", "marker", *subject(build("mishaps"), "deaf"))
    assert 'could not stop thread "deaf"' in warnings(result)
    leaking = subject(build("mishaps"), "deaf_and_leaking")
    assert "doubtful: a thread could not be stopped" in why_no_verdict("--no-leaks", *leaking)


def blind_spot(case):
    return trace_of(program("scan/blind_spots.c"), case)


def test_what_looks_lost_at_a_checkpoint_is_doubtful_too():
    rules = policy({"checkpoints": {"now": {"max": {"unreachable_bytes": 0}}}})
    check(FAIL, *rules, blind_spot("asleep"))
    assert "doubtful" in why_no_verdict(*rules, blind_spot("deaf_and_asleep"))


def test_a_checkpoint_that_failed():
    assert "the checkpoint failed: Too many open files" in why_no_verdict(
        "--absent", "marker@now", blind_spot("no_descriptor_left"))


def test_a_live_block_that_could_not_be_read():
    unread = blind_spot("forbidden_page_in_block")
    rules = {"checkpoints": {"now": {"absent": [{"sentinel": "marker", "places": ["static"]}]}}}
    assert "could not read 4.00 KiB of live blocks" in why_no_verdict(*policy(rules), unread)
    check(PASS, *policy(rules), "--allow-unread", unread)
    check(PASS, *policy({**rules, "allow_unread": True}), unread)
    check(FAIL, "--absent", "marker@now", unread)


@pytest.mark.parametrize("case", ["sealed_mapping", "write_only_mapping"])
def test_a_private_mapping_that_could_not_be_read(case):
    for rule in "--absent", "--wiped":
        assert "could not read 4.00 KiB of the program's own mappings" in why_no_verdict(
            rule, "marker@now", blind_spot(case))
        check(PASS, rule, "marker@now", "--allow-unread", blind_spot(case))
    assert "doubtful" in why_no_verdict("--no-leaks", blind_spot(case))


def test_a_sentinel_in_a_mapping_gets_a_warning_under_a_root():
    assert "is in a mapping, and a root leads only to blocks" in warnings(
        check(PASS, "--absent", "marker@now:index", mishap("mapped_under_root")))


def test_a_mapping_that_could_not_be_read_gets_a_warning():
    rules = {"checkpoints": {"now": {"absent": [{"sentinel": "marker", "places": ["live"]}]}}}
    result = check(PASS, *policy(rules), blind_spot("forbidden_page_in_mapping"))
    assert "checkpoint now could not read 4.00 KiB" in warnings(result)


def test_images_with_no_exit_checkpoint_are_skipped_aloud(subject):
    limit = policy({"checkpoints": {"exit": {"max": {"unreachable_bytes": 0}}}})
    result = check(PASS, *limit, *subject(build("mishaps"), "child_quitting"))
    assert "skip an image of mishaps, which has no such checkpoint: it ended in _exit" in (
        warnings(result))
    result = check(FAIL, "--no-leaks", *subject("env", build("mishaps"), "leaking"))
    assert "skip an image of env, which has no such checkpoint: it became another" in (
        warnings(result))


def test_no_image_with_an_exit_checkpoint(subject):
    assert "it ended in _exit" in why_no_verdict(
        *policy({"checkpoints": {"exit": {"max": {"unreachable_bytes": 0}}}}),
        *subject(build("mishaps"), "quitting"))


def test_a_rule_applies_to_every_process_unless_it_is_narrowed(subject):
    both = subject("sh", "-c", '"$0" good && "$1" child_leaking', build("service"),
                   build("mishaps"))
    rule = only(check(FAIL, "--no-leaks", *both)["rules"])
    assert (rule["value"], rule["command"][1]) == (77, "child_leaking")
    check(FAIL, "--no-leaks", "--process", "mishaps", *both)
    check(PASS, "--no-leaks", "--process", "service", *both)
    check(PASS, "--max-peak", "round=6120", *both)
    check(NO_VERDICT, "--max-peak", "round=6120", "--process", "mishaps", *both)
    assert "leaves out the rule's own process" in why_no_verdict(
        *policy({"processes": {"mishaps": {"no_leaks": True}}}), "--process", "service", *both)
