"""Each rule of `check` at its exact boundary. The figures are worked out in gate/service.c."""
import pytest
from gate import (FAIL, PASS, build, check, mishap, policy, refusal, service, trace_of, warnings)
from support import only, report

pytestmark = [pytest.mark.quick, pytest.mark.sanitized]

PLACES = ["live", "stack", "static", "mapping", "residue"]


@pytest.mark.parametrize("option, scope, figure", [
    ("--max-peak", "", 6120),
    ("--max-peak", "round=", 6120),
    ("--max-peak", "round/parse=", 6120),
    ("--max-retained", "round=", 900),
    ("--max-retained", "*=", 900),
])
def test_an_option_at_its_boundary(option, scope, figure):
    check(PASS, option, f"{scope}{figure}", service())
    rule = only(check(FAIL, option, f"{scope}{figure - 1}", service())["rules"])
    assert (rule["value"], rule["limit"]) == (figure, figure - 1)


@pytest.mark.parametrize("size, limit", [("64KiB", 65536), ("1.5MB", 1500000), ("6.12kB", 6120),
                                         ("1 GiB", 1 << 30)])
def test_sizes(size, limit):
    assert only(check(PASS, "--max-peak", size, service())["rules"])["limit"] == limit


def nest(keys, innermost):
    for key in reversed(keys.split()):
        innermost = {key: innermost}
    return innermost


# A scope, a figure, and its lowest and highest value over the scope's occurrences.
FIGURES = [
    ("", "peak_bytes", 6120, 6120),
    ("", "allocations", 11, 11),
    ("", "unfreed_bytes", 16, 16),
    ("owners log", "peak_bytes", 1500, 1500),
    ("owners scratch", "allocated_bytes", 11000, 11000),
    ("phases round", "peak_bytes", 2120, 6120),
    ("phases round", "start_bytes", 120, 1420),
    ("phases round", "retained_bytes", 100, 900),
    ("phases round/parse", "allocated_bytes", 2000, 5000),
    ("phases */parse", "allocated_bytes", 2000, 5000),
    ("phases round*", "allocated_bytes", 2000, 5300),
    ("phases round owners log", "end_bytes", 900, 1500),
    ("phases round/parse owners log", "peak_bytes", 0, 1300),
    ("checkpoints full", "live_bytes", 1620, 1620),
    ("checkpoints exit", "live_blocks", 1, 1),
    ("checkpoints full roots cache", "reachable_bytes", 1604, 1604),
    ("checkpoints full roots cache", "exclusive_bytes", 704, 704),
    ("checkpoints full roots cache owners log", "reachable_blocks", 4, 4),
    ("checkpoints full roots cache owners log", "exclusive_bytes", 600, 600),
    ("checkpoints full roots index owners log", "reachable_bytes", 900, 900),
    ("processes service phases round", "end_bytes", 1020, 1620),
]


@pytest.mark.parametrize("scope, figure, least, most", FIGURES)
def test_a_figure_of_each_scope_at_its_boundaries(scope, figure, least, most):
    exact = nest(scope, {"max": {figure: most}, "min": {figure: least}})
    check(PASS, *policy(exact), service())
    past = nest(scope, {"max": {figure: most - 1}, "min": {figure: least + 1}})
    rules = check(FAIL, *policy(past), service())["rules"]
    assert [(rule["kind"], rule["verdict"], rule["value"]) for rule in rules] == [
        ("max", "fail", most), ("min", "fail", least)]


def test_every_figure_that_the_report_has_can_be_bounded():
    def numbers(entry, *but):
        return {key: value for key, value in entry.items()
                if type(value) is int and key not in but}

    def exactly(figures):
        return {"max": figures, "min": figures}

    trace = trace_of(build("mishaps"), "work")
    process = only(report(trace)["processes"])
    rules = {**exactly(numbers(process["totals"], "peak_time_us", "short_lived")),
             "owners": {"(none)": exactly(process["owners"]["(none)"])},
             "phases": {"work": exactly(numbers(only(process["phases"]), "start_us"))}}
    judged = check(PASS, *policy(rules), trace)["rules"]
    assert len(judged) > 60 and all(rule["value"] == rule["limit"] for rule in judged)


@pytest.mark.parametrize("warmup, keys, figure, occurrence", [
    (0, "max retained_bytes", 900, 1),
    (1, "max retained_bytes", 300, 3),
    (3, "max retained_bytes", 200, 4),
    (0, "max_growth end_bytes", 300, 3),
    (1, "max_growth end_bytes", 300, 3),
    (2, "max_growth end_bytes", 200, 4),
    (0, "max_growth peak_bytes", 3100, 3),
    (2, "owners log max_growth end_bytes", 200, 4),
])
def test_growth_and_warmup(warmup, keys, figure, occurrence):
    def limited_to(limit):
        return policy({"phases": {"round": {"warmup": warmup, **nest(keys, limit)}}})

    check(PASS, *limited_to(figure), service())
    rule = only(check(FAIL, *limited_to(figure - 1), service())["rules"])
    assert (rule["value"], rule["occurrence"]) == (figure, occurrence)


def test_growth_is_signed():
    rules = {"phases": {"round": {"warmup": 2, "max_growth": {"peak_bytes": 0}}}}
    assert only(check(PASS, *policy(rules), service())["rules"])["value"] == 3420 - 6120


def test_growth_under_a_pattern_is_within_each_path():
    rules = {"phases": {"*": {"max_growth": {"allocations": 0}}}}
    assert only(check(PASS, *policy(rules), service())["rules"])["value"] == 0


@pytest.mark.parametrize("phase, count", [("round", 4), ("round*", 8)])
def test_min_count(phase, count):
    check(PASS, *policy({"phases": {phase: {"min_count": count}}}), service())
    check(FAIL, *policy({"phases": {phase: {"min_count": count + 1}}}), service())


def test_a_childs_copy_of_a_phase_is_not_an_occurrence():
    twice = policy({"phases": {"waiting*": {"min_count": 2}}})
    assert only(check(FAIL, *twice, mishap("child_failing"))["rules"])["value"] == 1


def test_leaks_at_their_boundary():
    check(PASS, *policy({"max_leaked_bytes": 77}), mishap("leaking"))
    check(FAIL, *policy({"max_leaked_bytes": 76}), mishap("leaking"))
    check(FAIL, "--no-leaks", mishap("leaking_nothing"))


def test_unfreed_is_not_leaked():
    check(PASS, "--no-leaks", service("keeping"))


@pytest.mark.parametrize("place", PLACES)
def test_the_places_that_count(place):
    trace = trace_of(build("places"), f"in_{place}")
    options = ["--absent", "marker@now", "--present", "marker@now", "--wiped", "marker@now"]
    verdicts = [rule["verdict"] for rule in check(FAIL, *options, trace)["rules"]]
    assert verdicts == (["pass", "fail"] if place == "residue" else ["fail", "pass"]) + ["fail"]

    each = [{"sentinel": "marker", "places": [one]} for one in PLACES]
    rules = check(FAIL, *policy({"checkpoints": {"now": {"absent": each, "present": each}}}),
                  trace)["rules"]
    assert [(rule["kind"], *rule["places"]) for rule in rules if rule["verdict"] == "fail"] == [
        ("absent", place), *(("present", other) for other in PLACES if other != place)]
    assert rules[0]["hits"] == {one: int(one == place) for one in PLACES}


@pytest.mark.parametrize("where, held", [("@full", True), ("@full:cache", True),
                                         ("@full:index", False), ("@cleared", False), ("", False)])
def test_absent_and_present_are_opposites(where, held):
    check(FAIL if held else PASS, "--absent", f"marker{where}", service())
    check(PASS if held else FAIL, "--present", f"marker{where}", service())


def test_wiped():
    assert warnings(check(PASS, "--wiped", "marker@cleared", "--wiped", "marker", service())) == ""


def test_a_rule_covers_every_occurrence_of_a_checkpoint():
    trace = mishap("held_once")
    assert only(check(FAIL, "--absent", "marker@now", trace)["rules"])["occurrence"] == 2
    check(FAIL, "--present", "marker@now", trace)
    check(PASS, "--absent", "marker@now#1", "--present", "marker@now#2", trace)


def test_a_sentinel_from_the_command_line():
    options = ["--sentinel", "text=marker-of-24", "--absent", "text@cleared", "--"]
    check(PASS, "--present", "text@full", *options, build("service"), "good")
    check(FAIL, *options, build("service"), "keeping")


def test_options_and_policies_add_up():
    rules = check(FAIL, "--no-leaks", *policy({"max": {"peak_bytes": 1}}),
                  *policy({"max": {"peak_bytes": "1GB"}}), service())["rules"]
    assert [rule["verdict"] for rule in rules] == ["pass", "fail", "pass"]


@pytest.mark.parametrize("option, value", [
    *(("--max-peak", size)
      for size in ["", "-1", "1.5", "1,000", "1x", "=1", "a=", "1e3", "9" * 20]),
    ("--max-retained", "100"),
    *(("--absent", text) for text in ["", "@full", "marker@", "marker@full:", "marker@:cache"]),
    ("--wiped", "marker@full:cache"),
])
def test_a_malformed_rule(option, value):
    assert f"{option} takes" in refusal(option, value, service())


@pytest.mark.parametrize("arguments, message", [
    ([], "needs a trace"),
    (["--"], "needs a command"),
    (["trace", "--", "true"], "not both"),
    (["--scan", "trace"], "need a command"),
    (["--process", "a", "--process", "b", "trace"], "takes one program"),
])
def test_wrong_usage(arguments, message):
    assert message in refusal("--no-leaks", *arguments)
