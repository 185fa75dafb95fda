"""The suite file of `heapsake bench`: parameters, placeholders, formulas and mistakes."""
import json

import pytest

from results_files import bench, steps
from support import heapsake, only, program

pytestmark = pytest.mark.sanitized

SETS = [{"size": 10, "kind": "a b", "on": True, "ratio": 0.5},
        {"kind": "{size}", "size": 20, "ratio": 2, "on": False}]
RECORD_ARGUMENTS = ["sh", "-c", 'printf "%s|" "$@" "$SETTING" >>seen; echo >>seen', "sh"]


def seen(folder):
    return (folder / "seen").read_text().splitlines()


def test_parameters_fill_the_command_and_the_environment(tmp_path):
    result = bench(tmp_path, suite={
        "parameters": SETS, "command": [*RECORD_ARGUMENTS, "{kind}"],
        "arguments": ["-{size}{size}", "{on}"], "environment": {"SETTING": "r={ratio}"}},
        env={"SETTING": "inherited"})
    assert seen(tmp_path) == ["a b|-1010|true|r=0.5|", "{size}|-2020|false|r=2|"]
    assert result.metadata["parameters"] == list(SETS[0])
    assert [{key: line[key] for key in SETS[0]} for line in result.runs] == SETS


def test_a_given_command_replaces_the_suites_and_keeps_its_arguments(tmp_path):
    bench(tmp_path, *RECORD_ARGUMENTS, "{size}", "{print}", env={"SETTING": "inherited"},
          suite={"parameters": [{"size": 3}], "command": ["false"], "arguments": ["last"]})
    assert seen(tmp_path) == ["3|{print}|last|inherited|"]


def test_a_whole_number_reaches_the_program_as_digits(tmp_path):
    bench(tmp_path, *RECORD_ARGUMENTS, "{size}",
          suite='{"parameters": [{"size": 1e3}, {"size": 12.0}, {"size": "1.0"}]} // a comment')
    assert seen(tmp_path) == ["1000||", "12||", "1.0||"]


def test_braces_that_are_no_placeholder(tmp_path):
    words = ["${size}", "{}", "{ size }", '{"a":{"b":{size}}}', "{{size}}", "{{print}}", "{size"]
    bench(tmp_path, *RECORD_ARGUMENTS, suite={"parameters": [{"size": 3}], "arguments": words})
    assert seen(tmp_path) == ['${size}|{}|{ size }|{"a":{"b":3}}|{size}|{print}|{size||']


def test_a_misspelt_placeholder_does_not_measure_one_thing_twice(tmp_path):
    result = bench(tmp_path, "echo", "{szie}", suite={"parameters": [{"size": 1}, {"size": 2}]},
                   status=2)
    assert "size=2 would run the same command as size=1" in result.stderr


def test_a_figure_may_have_the_name_of_a_usual_parameter(tmp_path):
    for name, blocks in ("a", ["new:1"]), ("b", ["new:1", "new:1"]):
        bench(tmp_path, *steps(*blocks), suite={"figures": {"count": "totals.allocations"}})
        (tmp_path / "results.jsonl").rename(tmp_path / name)
    fixture = only(json.loads(heapsake("compare", "a", "b", "--json", cwd=tmp_path).stdout)
                   ["fixtures"])
    assert [fixture[side]["count"]["median"] for side in ("baseline", "candidate")] == [1, 2]


SCENE = ["owner:cache", "begin:load.all", "new:100", "fill:SECRET_PAYLOAD_TEXT", "root:top", "end",
         "root:early", "checkpoint:mark", "unroot:early",
         "owner:spare", "begin:more", "new:7", "counter:depth:-3", "end", "checkpoint:mark"]


def test_formulas(tmp_path):
    top = "checkpoints.mark.roots.top"
    formulas = {
        "plain": ("totals.peak_bytes", 107),
        "sum": (["totals.peak_bytes", "totals.allocations", "counters.depth.last"], 106),
        "dotted_name": ("phases.load.all.retained_bytes", 100),
        "last_occurrence": ("checkpoints.mark.live_bytes", 107),
        "withdrawn_root": ("checkpoints.mark.roots.early.reachable_bytes", 0),
        "sentinel": ("checkpoints.mark.sentinels.secret.live_bytes", 100),
        "owner": (f"{top}.owners.cache.reachable_bytes", 100),
        "owner_not_reached": (f"{top}.owners.spare.reachable_bytes", 0),
        "phase_not_reached": (f"{top}.phases.more.reachable_bytes", 0),
        "owner_not_in_phase": ("phases.load.all.owners.spare.peak_bytes", 0),
        "some": ({"any": ["totals.frees", "totals.allocations"]}, True),
        "none": ({"any": ["totals.frees", "totals.unknown_frees"]}, False),
    }
    line = only(bench(tmp_path, *steps(*SCENE), suite={
        "sentinels": {"secret": "SECRET_PAYLOAD_TEXT"},
        "figures": {name: formula for name, (formula, _) in formulas.items()},
        "phase_figures": {"work": ["allocations", "allocated_bytes"]}}).runs)
    assert {name: repr(line[name]) for name in formulas} == {
        name: repr(value) for name, (_, value) in formulas.items()}
    assert [phase["work"] for phase in line["phases"]] == [101, 8]


def test_a_figure_of_leaks_turns_scanning_on(tmp_path):
    result = bench(tmp_path, *steps("new:40", "lose", "new:8"),
                   suite={"figures": {"lost": "leaks.bytes"}})
    assert result.metadata["scan"] is True and only(result.runs)["lost"] == 40


@pytest.mark.parametrize("path", [
    "totals.peak", "totals", "allocator", "", "phases.absent.peak_bytes",
    "owners.absent.peak_bytes",
    "checkpoints.mark.roots.top.owners.absent.reachable_bytes",
    "checkpoints.mark.roots.top.owners.cache.peak_bytes",
    "phases.more.owners.cache.reachable_bytes",
])
def test_a_figure_that_the_run_lacks_is_never_0(tmp_path, path):
    result = bench(tmp_path, *steps(*SCENE), suite={"figures": {"mine": {"any": [path]}}}, status=3)
    assert f'the suite\'s figure "mine" needs {path}, which is no number' in result.stderr
    assert result.runs == []


def test_a_figure_of_a_doubtful_checkpoint_fails_the_run(tmp_path):
    command = program("scan/blind_spots.c"), "forbidden_page_in_block"
    result = bench(tmp_path, *command, status=3,
                   suite={"figures": {"lost": "checkpoints.now.unreachable_bytes"}})
    assert "needs checkpoints.now.unreachable_bytes, which is in doubt" in result.stderr
    result = bench(tmp_path, *command, suite={"figures": {"blind": "checkpoints.now.doubtful"}})
    assert only(result.runs)["blind"] == 1


@pytest.mark.parametrize("suite, complaint", [
    ("", "is empty"),
    ("[]", "this must be an object"),
    ('{\n"runs": 1\n"warmup": 1}', "suite.json:3: this is not valid JSON"),
    ('{"runs": 1, "runs": 2}', 'the key "runs" is given twice'),
    ({"warmups": 1}, 'the nearest is "warmup"'),
    ({"schema": 2}, "reads only schema 1"),
    ({"runs": 0}, "runs: this must be at least 1"),
    ({"runs": 1.5}, "runs: this must be a whole number"),
    ({"warmup": -1}, "warmup: this must be a whole number"),
    ({"scan": "yes"}, "scan: this must be true or false"),
    ({"command": "true"}, "command: this must be a list"),
    ({"arguments": [5]}, "arguments[0]: this must be a text"),
    ({"arguments": ["{size}"]}, 'arguments[0]: there is no parameter "size"'),
    ({"environment": {"A": "{size}"}}, 'environment.A: there is no parameter "size"'),
    ({"environment": {"A=B": ""}}, "environment.A=B: a name cannot be empty or have ="),
    ({"sentinels": {"a=b": "text"}}, "sentinels.a=b: a name cannot be empty or have ="),
    ({"parameters": []}, "at least one set"),
    ({"parameters": {"a": [1]}}, "parameters: this must be a list"),
    ({"parameters": [3]}, "parameters[0]: this must be an object"),
    ({"parameters": [None]}, "parameters[0]: this must be an object"),
    ({"parameters": [{"a": [1]}]}, "parameters[0].a: this must be a text, a number"),
    ('{"parameters": [{"a": NaN}]}', "parameters[0].a: this must be a text, a number"),
    ({"parameters": [{"a": 1}, {"b": 1}]}, "parameters[1].b: the first set has no such"),
    ({"parameters": [{"a": 1}, {}]}, "parameters[1]: this lacks a parameter"),
    ({"parameters": [{"a": 1}, {"a": 1}]}, "the same as parameters[0]"),
    ({"parameters": [{"a": 1}, {"a": 1.0}]}, "the same as parameters[0]"),
    ({"parameters": [{"iteration": 1}]}, "already have this key"),
    ({"parameters": [{"baseline": 1}]}, "already have this key"),
    ({"figures": {"peak_bytes": "totals.frees"}}, "already have this key"),
    ({"phase_figures": {"phase": "frees"}}, "already have this key"),
    ({"parameters": [{"a": 1}], "figures": {"a": "totals.frees"}}, "a parameter has this name"),
    ({"figures": {"a": 1}}, "figures.a: this must be a text"),
    ({"figures": {"a": []}}, "at least one figure"),
    ({"figures": {"a": {}}}, 'this needs "any"'),
    ({"figures": {"a": {"all": ["totals.frees"]}}}, 'the nearest is "any"'),
    ({"figures": {"a": [["totals.frees"]]}}, "figures.a[0]: this must be a text"),
])
def test_a_bad_suite_is_refused_before_anything_runs(tmp_path, suite, complaint):
    result = bench(tmp_path, "touch", "ran", suite=suite, status=2)
    assert "suite.json" in result.stderr and complaint in result.stderr
    assert [path.name for path in tmp_path.iterdir()] == ["suite.json"]
