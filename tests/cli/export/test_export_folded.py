"""flamegraph.pl draws the folded stacks, with the report's figures."""
import pytest

from export_readers import flamegraph
from exports import RUNS, export, recorded, selections

pytestmark = pytest.mark.sanitized


def drawn(trace, folder, *options):
    return flamegraph(export(trace, "folded", folder, *options))


@pytest.mark.parametrize("name", RUNS[:2])
def test_totals(name, tmp_path):
    trace, result = recorded(name)
    for wanted in selections(result)[:6]:
        for options, total in (([], wanted.peak_bytes), (["--at", "end"], wanted.end_bytes),
                               (["--metric", "alloc_objects"], wanted.allocations),
                               (["--metric", "alloc_space"], wanted.allocated_bytes)):
            output = export(trace, "folded", tmp_path, *wanted.options, *options)
            if total:
                assert dict(flamegraph(output))["all"] == total, wanted.options + options
            else:
                assert output.read_text() == ""


@pytest.mark.quick
def test_stacks_run_from_the_outermost_frame(tmp_path):
    trace, result = recorded("tour")
    output = export(trace, "folded", tmp_path, "--process", result["processes"][0]["pid"])
    assert ";main;serve;spike 90000\n" in output.read_text()
    assert ("spike", 90000) in flamegraph(output)


def test_several_processes_are_under_their_names(tmp_path):
    trace, result = recorded("tour")
    assert ("tour", result["combined_peak_bytes"]) in drawn(trace, tmp_path)
