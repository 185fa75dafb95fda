"""--owner-of gives owners to the blocks of a program that names none."""
import json
import os

import pytest
from gate import FAIL, NO_VERDICT, PASS, UNUSABLE, check, policy
from support import SHIM, heapsake, only, program, record, report, run, traced, unwrapped
from viewer import embedded

pytestmark = pytest.mark.sanitized


def subject():
    library = program("owners/codec.c", "-shared", "-fPIC", output="libcodec.so")
    return program("owners/main.c", "-fno-builtin", library, output="subject")


def options(*rules):
    return [word for rule in rules for word in ("--owner-of", rule)]


def held(process):
    return {name: owner["unfreed_bytes"] for name, owner in process["owners"].items()
            if owner["unfreed_bytes"]}


@pytest.mark.parametrize("rules, expected", [
    (["store=table_open"], {"store": 2100, "(none)": 30107}),
    (["store=table_open", "net=socket_open"], {"store": 2000, "net": 200, "(none)": 30007}),
    (["all=^main$", "net=/net/", "zip=libcodec.so"], {"all": 2007, "net": 200, "zip": 30000}),
    (["first=_open", "second=socket_open"], {"first": 32200, "(none)": 7}),
    (["io=socket_open", "io=codec_open"], {"io": 30200, "(none)": 2007}),
    (["module"], {"subject": 2207, "libcodec.so": 30000}),
    (["Folder"], {"net": 200, "store/src": 2000, "owners": 30007}),
    (["module", "store=table_open"], {"subject": 107, "store": 2100, "libcodec.so": 30000}),
], ids=str)
def test_the_innermost_frame_that_matches_counts(rules, expected):
    assert held(only(traced(subject(), options=options(*rules))["processes"])) == expected


def test_the_programs_own_owners_win_and_a_child_keeps_the_rules():
    parent, child = traced(subject(), "own", options=options("net=socket_open", "all=^main$",
                                                             "arena=map_arena"))["processes"]
    assert held(parent) == {"own": 100, "net": 250, "all": 32007}
    assert held(child) == {"own": 100, "net": 350, "all": 34007}
    assert parent["owners"]["arena"]["mapped_bytes"] == 1 << 20


def test_they_are_owners_in_budgets_filters_and_the_viewer(trace, tmp_path):
    record(trace, subject(), options=options("net=socket_open"))
    for limit, status in (200, PASS), (199, FAIL):
        check(status, *policy({"owners": {"net": {"max": {"peak_bytes": limit}}}}), trace)
    assert only(report(trace, "--owner", "net")["processes"])["totals"]["allocated_bytes"] == 200
    heapsake("pack", trace, "-o", tmp_path / "packed")
    assert held(only(report(tmp_path / "packed")["processes"]))["net"] == 200
    heapsake("report", trace, "--html", tmp_path / "page")
    timeline = embedded((tmp_path / "page").read_text(), "views")["views"][0]["timeline"]
    assert {layer["name"]: max(layer["bytes"]) for layer in timeline["owners"]}["net"] == 200


def test_a_policy_brings_its_rules_along():
    text = heapsake("policy", *options("net=socket_open"), "--", subject()).stdout
    result = check(PASS, *policy(text), "--", subject())
    assert "peak_bytes of owner net" in [rule["rule"] for rule in result["rules"]]
    check(NO_VERDICT, *policy(text.replace("=socket_open", "=renamed")), "--", subject())


def test_such_an_owner_does_not_make_a_shell_the_measured_process(tmp_path):
    heapsake("bench", "--runs", "1", *options("shell=/dash$"), "-o", tmp_path / "results", "--",
             "sh", "-c", f"{subject()}; true")
    assert json.loads((tmp_path / "results").read_text().splitlines()[1])[
        "process_ranking"][0] == "subject"


def test_with_no_launcher(tmp_path):
    run(subject(), env={"LD_PRELOAD": SHIM, "HEAPSAKE_OUTPUT": tmp_path,
                        "HEAPSAKE_OWNER_OF": "net=socket_open\r\n\nnonsense\nmodule"})
    process = only(report(tmp_path)["processes"])
    assert held(process) == {"net": 200, "subject": 2007, "libcodec.so": 30000}
    assert "a line of HEAPSAKE_OWNER_OF was ignored" in only(process["warnings"])


@pytest.mark.parametrize("arguments, message", [
    *((options(rule), "takes NAME=PATTERN, module or folder")
      for rule in ["net", "=net", "net=", "a=b\nc=d", "a=" + "b" * 1024]),
    (["--no-stacks", *options("module")], "cannot go with --no-stacks"),
    (options(*(f"a={number}" for number in range(257))), "can be given 256 times"),
], ids=range(7))
def test_a_bad_rule_is_refused(arguments, message, trace):
    assert message in unwrapped(record(trace, "true", options=arguments, status=UNUSABLE).stderr)
    assert not os.path.exists(trace)
