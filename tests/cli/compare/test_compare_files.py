"""What `heapsake compare` reads as results, and what it refuses."""
import json

import pytest

from results_files import compare, compared, results, rows
from support import SOURCE, heapsake, only

pytestmark = pytest.mark.sanitized

PLAIN = results({"bytes": 1}, {"bytes": 5})
STORED = SOURCE / "tests" / "results" / "schema-1.jsonl"


@pytest.mark.parametrize("text", [
    pytest.param("Compiling 3 files\n\n" + PLAIN.replace("\n", "\n[info] {ok}\n"), id="junk"),
    pytest.param(b"caf\xe9\n" + PLAIN.encode(), id="junk in Latin-1"),
    pytest.param(PLAIN.replace("\n", "\n50%\r"), id="progress line"),
    pytest.param(PLAIN.replace("\n", "\r\n"), id="CRLF"),
    pytest.param("\ufeff" + PLAIN, id="BOM"),
    pytest.param(PLAIN.replace("\n", " \t\n"), id="trailing blanks"),
    pytest.param(PLAIN.rstrip(), id="no last newline"),
    pytest.param(PLAIN.replace('"count": 10', '"count": 1e1').replace(
        '"iteration": 2', '"iteration": 2.0'), id="whole floats"),
])
def test_another_spelling_gives_the_same(tmp_path, text):
    expected = compared(tmp_path, PLAIN, PLAIN)
    assert only(expected["fixtures"])["baseline"] == {
        "bytes": {"median": 3, "min": 1, "max": 5}, "phases": {}}
    assert compared(tmp_path, PLAIN, text) == compared(tmp_path, text, PLAIN) == expected


def test_hex_digits_have_no_case(tmp_path):
    assert only(compared(tmp_path, PLAIN.replace("ab", "AB"), PLAIN)["fixtures"])["outputs_equal"]
    compare(tmp_path, results({"output_sha256": "az"}), results({"output_sha256": "Az"}), status=1)


def test_nan_and_infinity_are_null(tmp_path):
    text = results({"a": float("nan"), "b": [{"c": float("-inf")}]})
    document = compared(tmp_path, text, text)
    assert [only(document["baseline_raw"])[key] for key in "ab"] == [None, [{"c": None}]]
    assert only(document["fixtures"])["baseline"] == {"phases": {}}


def test_another_harness(tmp_path):
    def run(seconds, memory, **more):
        return {"discarded_payload_reachable": memory > 15, "owners": {"vm": memory}, "phases": [
            {"phase": "capture", "seconds": seconds, "sampled_peak": {"memory": memory}, **more}]}
    metadata = {"elixir": "1.18", "schedulers": 8, "parameters": {"gc": "full"}}
    before = results(run(0.25, 10, collections=1), run(1.0, 21), **metadata)
    after = results(run(2.0, 4), run(3.0, 6), **dict(reversed(metadata.items())))
    memory = {"median": 15.5, "min": 10, "max": 21}
    assert only(compared(tmp_path, before, after)["fixtures"])["baseline"] == {
        "discarded_payload_reachable": [False, True], "owners": {"vm": memory},
        "phases": {"capture": {"seconds": {"median": 0.625, "min": 0.25, "max": 1},
                               "sampled_peak": {"memory": memory}}}}
    assert rows(compare(tmp_path, before, after).stdout) == [
        "fixture=text count=10 payload_bytes=256: medians of 2 runs; outputs equal",
        "metric baseline candidate change",
        "run discarded_payload_reachable either false",
        "run owners.vm 15.5 5 -67.7%",
        "phase capture seconds 0.625 2.5 +300.0%",
        "phase capture sampled_peak.memory 15.5 5 -67.7%"]


def test_overlapping_ranges_hide_only_noise(tmp_path):
    def runs(*values):
        return results(*({"blocks": value, "wall_us": value, "same": 1} for value in values))
    assert rows(compare(tmp_path, runs(1, 1, 5), runs(5, 5, 5)).stdout)[2:] == [
        "run blocks 1 5 +400.0%"]
    assert rows(compare(tmp_path, runs(1, 1, 5), runs(1, 1, 5)).stdout)[1:] == ["no change"]


def test_top_keeps_the_largest_changes(tmp_path):
    before, after = results({"a": 10, "b": 10, "c": 10}), results({"a": 11, "b": 1, "c": 12})
    assert rows(compare(tmp_path, before, after, "--top", 1).stdout)[2:] == [
        "run b 10 1 -90.0%", "and 2 other changes; --top 0 shows all"]


def test_a_pipe(tmp_path):
    (tmp_path / "file").write_text(PLAIN)
    assert "outputs equal" in heapsake("compare", "/dev/stdin", tmp_path / "file",
                                       input=PLAIN).stdout


def test_schema_1_keeps_opening():
    fixtures = json.loads(heapsake("compare", STORED, STORED, "--json").stdout)["fixtures"]
    assert [(fixture["size"], fixture["outputs_equal"], fixture["baseline"]["cache_bytes"]["max"],
             fixture["candidate"]["phases"]["load"]["peak_bytes"]["median"])
            for fixture in fixtures] == [(100, True, 100, 100), (4096, True, 4096, 4096)]


def test_only_about_may_differ_between_our_files(tmp_path):
    text = STORED.read_text()
    compare(tmp_path, text, text.replace('"glibc":"', '"glibc":"9'))
    other = text.replace('"system"', '"mimalloc"')
    assert "give --ignore allocator" in compare(tmp_path, text, other, status=2).stderr
    compare(tmp_path, text, other, "--ignore", "allocator")
    newer = text.replace('"schema":1', '"schema":2')
    assert "a newer heapsake wrote this" in compare(tmp_path, newer, newer, status=2).stderr


@pytest.mark.parametrize("before, after, key, values", [
    ({"otp": 26}, {"otp": 27}, "otp", "26 in before.jsonl, and 27 in after.jsonl"),
    ({"a": 1}, {"a": 1, "b": None}, "b", "missing in before.jsonl, and null in after.jsonl"),
    ({"a": 1, "b": [2]}, {"a": 1}, "b", "[2] in before.jsonl, and missing in after.jsonl"),
    ({"about": "x"}, {"about": "y"}, "about", '"x" in before.jsonl, and "y" in after.jsonl'),
    ({"host": {"os": "x" * 500, "cpus": 2}}, {"host": {"os": "x" * 500, "cpus": 4}}, "host.cpus",
     "2 in before.jsonl, and 4 in after.jsonl"),
])
def test_metadata_that_differs(tmp_path, before, after, key, values):
    files = results({}, **before), results({}, **after)
    assert f'"{key}" is {values}' in compare(tmp_path, *files, status=2).stderr
    assert "outputs equal" in compare(tmp_path, *files, "--ignore", key).stdout


@pytest.mark.parametrize("extra, complaint", [
    ({"count": 11}, "the fixtures do not match: {more} has runs with fixture=text count=11 "
                    "payload_bytes=256, and {fewer} has none"),
    ({"count": "10"}, '{more} has runs with fixture=text count="10" payload_bytes=256'),
    ({}, "the iterations do not match: with fixture=text count=10 payload_bytes=256, {more} has "
         "iteration 2, and {fewer} does not"),
])
def test_runs_that_differ(tmp_path, extra, complaint):
    fewer, more = results({}), results({}, extra)
    assert complaint.format(more="after.jsonl", fewer="before.jsonl") in compare(
        tmp_path, fewer, more, status=2).stderr
    assert complaint.format(more="before.jsonl", fewer="after.jsonl") in compare(
        tmp_path, more, fewer, status=2).stderr


@pytest.mark.parametrize("text, complaint", [
    ("", " is not a results file"),
    ("a,b\n1,2\n", " is not a results file"),
    (results(), " has metadata, but no run"),
    (PLAIN.split("\n", 1)[1], ":1: the first line must be the metadata"),
    (PLAIN + PLAIN, ':4: a run needs an "iteration"; is this a second file'),
    (PLAIN[:-9], ":3: this is not valid JSON: it ends too soon"),
    (PLAIN + "{ok,done}\n", ":4: this is not valid JSON"),
    (PLAIN.replace("}\n{", "}{"), ":1: this is not valid JSON"),
    (PLAIN.replace('"bytes": 5', '"bytes": 5, "bytes": 6'), ':3: the key "bytes" is given twice'),
    (PLAIN.encode("utf-16"), " has NUL bytes"),
    (PLAIN.replace("text", "café").encode("latin-1"), ":2: this line is not UTF-8"),
    (results({}, {"iteration": 1}), ":3: an earlier run has the same parameters and iteration"),
    (results({"iteration": 1.5}), ':2: a run needs a whole number as its "iteration"'),
    (results({"output_sha256": None}), ':2: a run needs a text as its "output_sha256"'),
    (results({"output_sha256": ""}), ':2: a run needs a text as its "output_sha256"'),
    (results({"output_sha256": "a\0b"}), ':2: a run needs a text as its "output_sha256"'),
    (results({"phases": {}}), ':2: "phases" must be a list'),
    (results({"phases": [{"name": "a"}]}), ':2: each of the "phases" must be an object'),
], ids=lambda value: value if value[:1] in (":", " ") else "")
def test_a_bad_file(tmp_path, text, complaint):
    result = compare(tmp_path, PLAIN, text, status=2)
    assert "after.jsonl" + complaint in result.stderr and result.stdout == ""


def test_hostile_names_stay_text(tmp_path):
    name = '\033[2J\n%s%n"\\\u009b<é>'

    def side(value):
        return results({"fixture": name, name: value, "phases": [{"phase": name, name: value}]})
    limit = "--max-increase", f"{name}=0"
    text = compare(tmp_path, side(1), side(2), *limit, status=1).stdout
    refusal = compare(tmp_path, side(1), results({}), status=2).stderr
    for output, lines in (text, 9), (refusal, 1):
        assert output.count("\n") == lines and output.replace("\n", "").isprintable()
        assert "%s%n" in output and "<é>" in output
    fixture = only(compared(tmp_path, side(1), side(2), *limit, status=1)["fixtures"])
    assert (fixture["fixture"], fixture["candidate"]["phases"][name][name]["max"]) == (name, 2)
