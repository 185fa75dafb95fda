"""The scripts that turn results into a verdict never pass for lack of evidence."""
import json
import sys

import pytest

from support import SOURCE, run

TAP = "ok 1 - first\nok 2 - second\n1..2\n"


def junit(*marks):
    cases = "".join(f"<testcase>{mark}</testcase>" for mark in marks)
    return f"<testsuites><testsuite>{cases}</testsuite></testsuites>"


@pytest.mark.parametrize("tap, xml, make_status, tally", [
    pytest.param(TAP, junit(""), 0, (3, 0), id="all pass"),
    pytest.param("ok 1 - a\nnot ok 2 - b\n1..2\n", junit(""), 2, (2, 1), id="Check fails"),
    pytest.param(TAP, junit("", "<failure/>", "<error/>"), 2, (3, 2), id="pytest fails"),
    pytest.param("ok 1 - a\n", junit(""), 0, (1, 1), id="Check dies midway"),
    pytest.param("1..0\n", junit(""), 0, (1, 1), id="Check runs nothing"),
    pytest.param(TAP, None, 0, (2, 1), id="pytest dies"),
    pytest.param(TAP, junit("")[:-5], 0, (2, 1), id="pytest's file is cut"),
    pytest.param(TAP, junit(), 0, (2, 1), id="pytest runs nothing"),
    pytest.param(TAP, junit("", "<skipped/>"), 0, (3, 1), id="skip in CI"),
    pytest.param(TAP, junit(""), 2, (3, 1), id="only make fails"),
    pytest.param(None, None, 2, (0, 2), id="the build fails"),
])
def test_tally(tmp_path, tap, xml, make_status, tally):
    for name, text in ("unit.tap", tap), ("cli.xml", xml):
        if text is not None:
            (tmp_path / name).write_text(text)
    passed, failed = tally
    result = run(sys.executable, SOURCE / "scripts" / "tally", tmp_path, make_status,
                 env={"CI": "true"}, status=1 if failed else 0)
    assert result.stdout == f"{passed} passed, {failed} failed\n"


def overhead_table(wall_ratios, status):
    lines = [json.dumps({"workload": "perl", "tool": tool, "native_s": 1.5, "wall": wall,
                         "cpu": wall + 1, "trace_bytes": 2500000}) + "\n"
             for tool, wall in zip(["heapsake", "heaptrack"], wall_ratios)]
    return run(sys.executable, SOURCE / "bench" / "overhead-table", input="".join(lines),
               status=status)


def test_overhead_is_a_fraction_of_added_time():
    assert overhead_table([1.5, 3], status=0).stdout.splitlines()[2] == (
        "| perl | 1.50 | 1.50 | 3.00 | 0.25 | 2.50 | 4.00 | 0.50 | 2.50 | 2.50 |")


@pytest.mark.parametrize("wall_ratios, status, complaint", [
    ([1.1, 1.3], 0, ""),
    ([1.34, 2], 1, "over a third of heaptrack's added wall time: perl"),
    ([1, 1], 1, "over a third of heaptrack's added wall time: perl"),
    ([1.1], 2, "overhead-table: perl needs a line for heapsake, then one for heaptrack"),
    ([], 2, "overhead-table: no workload was timed"),
])
def test_overhead_verdict(wall_ratios, status, complaint):
    assert overhead_table(wall_ratios, status).stderr.strip() == complaint
