"""ms_print reads the export, and its peak snapshot is the exact peak."""
import re

import pytest

from export_readers import ms_print
from exports import RUNS, export, recorded, selections
from support import record

pytestmark = [pytest.mark.quick, pytest.mark.sanitized]


def assert_tree_adds_up(text, peak_bytes):
    nodes = [(len(indent), int(children), int(size))
             for indent, children, size in re.findall(r"^( *)n(\d+): (\d+) ", text, re.M)]

    def take(depth):
        indent, children, size = nodes.pop(0)
        assert indent == depth
        sizes = [take(depth + 1) for _ in range(children)]
        if sizes or not depth:  # a leaf has no parts to add up
            assert sum(sizes) == size
        return size

    assert take(0) == peak_bytes and not nodes


@pytest.mark.parametrize("name", RUNS + ["slow-tour"])
def test_the_peak_snapshot_is_the_peak(name, tmp_path):
    trace, result = recorded(name)
    for wanted in selections(result):
        output = export(trace, "massif", tmp_path, *wanted.options)
        _, snapshots, peak = ms_print(output)
        assert peak.bytes == wanted.peak_bytes == max(each.bytes for each in snapshots)
        assert len(snapshots) <= 100
        assert [each.time for each in snapshots] == sorted(each.time for each in snapshots)
        if wanted.process:
            assert snapshots[-1].bytes == wanted.end_bytes
        assert_tree_adds_up(output.read_text(), wanted.peak_bytes)


def test_a_long_run_is_in_milliseconds_and_names_its_sites(tmp_path):
    trace, result = recorded("slow-tour")
    text, _, _ = ms_print(export(trace, "massif", tmp_path,
                                 "--process", result["processes"][0]["pid"]))
    assert "time(ms)" in text
    assert re.search(r"\(90,000B\) 0x\w+: spike \(tour.c:\d+\)\n.*\(90,000B\) 0x\w+: serve ", text)


def test_a_program_that_allocates_nothing(trace, tmp_path):
    record(trace, "true")
    _, _, peak = ms_print(export(trace, "massif", tmp_path))
    assert peak.bytes == 0
