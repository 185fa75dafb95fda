"""The forms of a verdict: text, JSON, JUnit XML and Markdown, each read back by a real parser."""
import json
import os
import re
from xml.etree import ElementTree

import pytest
from gate import FAIL, NO_VERDICT, PASS, UNUSABLE, build, check, mishap, policy, service, trace_of
from support import heapsake, only, program, run, unwrapped

pytestmark = [pytest.mark.quick, pytest.mark.sanitized]

MIXED = ["--max-peak", "1MiB", "--max-retained", "round=899", "--absent", "nothing"]


def test_the_text_has_a_line_for_each_rule_and_then_the_cause():
    lines = heapsake("check", *MIXED, service(), status=FAIL).stdout.splitlines()
    assert lines[0] == "Failed: 1 of 3 rules broken, and no verdict on 1."
    assert [re.split("  +", line.strip()) for line in lines[1:4]] == [
        ["pass", "5.98 KiB", "at most 1.00 MiB", "peak_bytes"],
        ["FAIL", "900 B", "at most 899 B", "retained_bytes of phase round"],
        ["NO VERDICT", "?", "none allowed", "nothing absent at exit"]]
    assert "in occurrence 1 of round" in lines[6] and "remember at service.c:" in lines[7]


def test_a_figure_just_past_its_limit_does_not_read_the_same():
    text = heapsake("check", "--max-peak", "6119", service(), status=FAIL).stdout
    assert "6,120 bytes  at most 6,119 bytes" in text


def test_json():
    result = check(FAIL, *MIXED, service())
    assert (result["schema"], result["complete"], result["missing_evidence"]) == (1, True, [])
    _, failed, unknown = result["rules"]
    assert failed.items() >= {
        "rule": "retained_bytes of phase round", "kind": "max", "figure": "retained_bytes",
        "phase": "round", "limit": 899, "verdict": "fail", "reason": None, "value": 900,
        "path": "round", "occurrence": 1, "command": [str(build("service")), "good"]}.items()
    assert unknown == {
        "rule": "nothing absent at exit", "kind": "absent", "checkpoint": "exit",
        "sentinel": "nothing", "places": ["live", "stack", "static", "mapping"], "limit": 0,
        "verdict": "no verdict", "reason": 'the trace has no sentinel "nothing"', "value": None}


def test_a_commands_output_stays_out_of_the_json():
    finished = heapsake("check", "--json", "--max-peak", "1GB", "--", "cat", input="hello")
    assert json.loads(finished.stdout)["verdict"] == "pass" and finished.stderr == "hello"


def test_the_trace_of_a_command_is_kept_only_if_asked(tmp_path, trace):
    command = ["--", build("mishaps"), "leaking"]
    check(FAIL, "--no-leaks", *command, env={"TMPDIR": tmp_path}, cwd=tmp_path)
    assert not list(tmp_path.iterdir())
    check(FAIL, "--no-leaks", "-o", trace, *command)
    check(FAIL, "--no-leaks", trace)


def junit(folder, status, *arguments):
    heapsake("check", "--junit", folder / "junit.xml", *arguments, status=status)
    return only(ElementTree.parse(folder / "junit.xml").getroot())


def test_junit(tmp_path):
    suite = junit(tmp_path, FAIL, *MIXED, service())
    assert suite.attrib == {"name": "heapsake", "tests": "3", "failures": "1", "errors": "1"}
    passed, failed, unknown = suite.findall("testcase")
    assert (passed.get("name"), list(passed)) == ("peak_bytes", [])
    assert failed.find("failure").get("message") == "900 B, with at most 899 B"
    assert "remember at service.c:" in failed.find("failure").text
    assert unknown.find("error").get("message") == 'the trace has no sentinel "nothing"'


def test_junit_has_no_passing_case_when_evidence_is_missing(tmp_path):
    suite = junit(tmp_path, NO_VERDICT, "--max-peak", "1GB", "--no-leaks", mishap("failing"))
    assert [only(case).tag for case in suite.findall("testcase")] == ["error", "error"]
    assert "exit status 5" in suite.find("system-out").text


def markdown(folder, status, *arguments):
    """The page as GitHub's own parser renders it."""
    path = folder / "summary.md"
    heapsake("check", "--markdown", path, *arguments, status=status)
    html = run("cmark-gfm", "--unsafe", "-e", "table", "-e", "autolink", "-e", "strikethrough",
               path)
    return ElementTree.fromstring(f"<page>{html.stdout}</page>")


def rows(page):
    return [["".join(cell.itertext()) for cell in row] for row in page.findall(".//table/tbody/tr")]


def test_markdown_is_appended(tmp_path):
    markdown(tmp_path, PASS, "--no-leaks", service())
    page = markdown(tmp_path, FAIL, *MIXED, service())
    assert rows(page) == [["pass", "leaks at exit", "0 B", "none allowed"],
                          ["FAIL", "retained_bytes of phase round", "900 B", "at most 899 B"],
                          ["no verdict", "nothing absent at exit", "?", "none allowed"],
                          ["pass", "peak_bytes", "5.98 KiB", "at most 1.00 MiB"]]
    assert [rows(folded) for folded in page.findall("details")] == [rows(page)[:1], rows(page)[3:]]
    assert "remember at service.c:" in page.find("pre/code").text


def test_junit_names_have_no_limits_and_are_distinct(tmp_path):
    def names(limit):
        rules = policy({"min": {"peak_bytes": 1}, "max": {"peak_bytes": limit}})
        suite = junit(tmp_path, PASS, *rules, "--max-peak", limit, service())
        return [case.get("name") for case in suite.findall("testcase")]

    assert names("1MiB") == names("2MiB") == ["peak_bytes", "minimum of peak_bytes",
                                              "peak_bytes (2)"]


def test_junit_is_not_empty_if_no_case_ran(tmp_path):
    suite = junit(tmp_path, NO_VERDICT, *policy({"phases": {"a": {"case": True}}}), service())
    assert suite.get("errors") == "1"
    assert "no case ran" in suite.find("testcase/error").get("message")


def test_two_regressions_in_a_large_suite_fit_on_a_screen(tmp_path):
    cases = [f"case{number}=100" for number in range(500)]
    rules = policy(heapsake("policy", "--", build("suite"), *cases).stdout)
    arguments = *rules, trace_of(build("suite"), "case0=15000", "case1!40", *cases[2:])
    page = markdown(tmp_path, FAIL, *arguments)
    unfolded = (tmp_path / "summary.md").read_text().partition("<details>")[0]
    assert len(unfolded.splitlines()) <= 32 and unfolded.count("main at suite.c") == 1
    assert len(rows(page.find("details"))) == 998
    text = heapsake("check", *arguments, status=FAIL).stdout
    assert len(text.splitlines()) <= 30 and "and 998 rules that held" in text


def test_sites_are_looked_for_only_behind_the_first_500_broken_rules():
    rules = policy({"phases": {f"case{number}": {"max": {"added_peak_bytes": 0}}
                               for number in range(501)}})
    trace = trace_of(build("suite"), *(f"case{number}=100" for number in range(501)))
    assert [len(rule["sites"]) for rule in check(FAIL, *rules, trace)["rules"]] == [1] * 500 + [0]
    assert heapsake("check", *rules, trace, status=FAIL).stdout.count("not looked for") == 1


def test_markdown_stays_under_githubs_limit_however_often_it_is_appended_to(tmp_path):
    names = [f"{number}{'x' * 900}" for number in range(1200)]
    rules = policy({"no_leaks": True, "phases": {
        name: {"max": {"added_peak_bytes": number % 2 * 100}}
        for number, name in enumerate(names)}})
    trace = trace_of(build("suite"), *(f"{name}!50" for name in names))
    page = markdown(tmp_path, FAIL, *rules, trace)
    assert rows(page)[0][:2] == ["FAIL", "leaks at exit"] and page.find("pre") is not None
    assert "more rules, which" in (tmp_path / "summary.md").read_text()
    for _ in range(14):
        heapsake("check", "--markdown", tmp_path / "summary.md", *rules, trace, status=FAIL)
    assert (tmp_path / "summary.md").stat().st_size < 1 << 20
    assert (tmp_path / "summary.md").read_text().count("Failed: 601 of 1,201 rules") == 15


@pytest.mark.parametrize("option", ["--junit", "--markdown"])
def test_a_file_that_cannot_be_written_is_no_pass(option, tmp_path):
    for path in tmp_path / "no" / "folder", "/dev/full":
        finished = heapsake("check", "--no-leaks", option, path, service(), status=UNUSABLE)
        assert f"cannot write {path}" in finished.stderr


@pytest.mark.parametrize("name, shown", [
    ("\x1b[2J\x07\x9b", r"\x1b[2J\x07\xc2\x9b"),
    ("a\n```\n# b\r", r"a\x0a```\x0a# b\x0d"),
    ("\ufffe\uffff\u202e", r"\xef\xbf\xbe\xef\xbf\xbf\xe2\x80\xae"),
    (os.fsdecode(b"\xff"), r"\xff"),
    *((name, name) for name in [
        "\"'<b>&amp;]]>", "`a``b```", "a|b\\|c\\\\|", "[a](b) www.example.com ~~c~~",
        "%s%n", "é語"]),
], ids=ascii)
def test_a_hostile_name_stays_text(name, shown, tmp_path):
    in_json = shown if name == os.fsdecode(b"\xff") else name
    nothing = {"max": {"peak_bytes": 0}}
    arguments = [*policy({"phases": {in_json: {"owners": {in_json: nothing}}},
                          "checkpoints": {in_json: {"roots": {in_json: {"absent": [in_json]}}}},
                          "require_phases": [in_json + "?"],
                          "suppressions": [{"function": in_json, "reason": in_json}]}),
                 trace_of(program("named.c"), name)]
    described = ["occurrences of phase {0}?", "peak_bytes of owner {0} in phase {0}",
                 "{0} absent under root {0} at {0}"]
    expected = [rule.format(shown) for rule in described]

    assert [rule["rule"] for rule in check(FAIL, *arguments)["rules"]] == [
        rule.format(in_json) for rule in described]

    text = heapsake("check", *arguments, status=FAIL).stdout
    assert text.replace("\n", "").isprintable()
    assert all(unwrapped(rule) in unwrapped(text) for rule in expected)

    suite = junit(tmp_path, FAIL, *arguments)
    assert [case.get("name") for case in suite.findall("testcase")] == expected
    assert shown in suite.find("system-out").text

    page = markdown(tmp_path, FAIL, *arguments)
    assert sorted(row[1] for row in rows(page)) == sorted(expected)
    assert [part.tag for part in page] == ["h3", "p", "table", *3 * ["p", "pre"], "pre", "details"]
    assert {part.tag for part in page.iter()} == {
        "page", "h3", "p", "table", "thead", "tbody", "tr", "th", "td", "strong", "pre", "code",
        "details", "summary"}

    check(PASS, *policy(heapsake("policy", arguments[-1]).stdout), arguments[-1])
