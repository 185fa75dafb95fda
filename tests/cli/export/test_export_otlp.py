"""The OTLP export follows the published schema, and has the report's figures."""
import pytest

import otlp
from exports import RUNS, export, process_selections, recorded
from support import only, program, record

pytestmark = pytest.mark.sanitized


def telemetry(trace, folder, *options):
    return otlp.exported(export(trace, "otlp", folder, *options))


def assert_one_tree_a_process(found):
    by_id = {span.message.span_id: span for span in found.spans}
    assert len(by_id) == len(found.spans)
    assert len({span.message.trace_id for span in found.spans}) == 1
    for pid in {span.pid for span in found.spans}:
        only(span for span in found.spans if span.pid == pid and not span.message.parent_span_id)
        for span in found.phases(pid):
            parent = by_id[span.message.parent_span_id]
            assert parent.pid == pid
            assert parent.attributes.get("heapsake.path", "") == (
                span.attributes["heapsake.path"].rpartition("/")[0])
            assert parent.message.start_time_unix_nano <= span.message.start_time_unix_nano


@pytest.mark.quick
@pytest.mark.parametrize("name", RUNS[:2])
def test_the_whole_run(name, tmp_path):
    trace, result = recorded(name)
    found = telemetry(trace, tmp_path)
    assert_one_tree_a_process(found)
    assert len(found.resources) == len(result["processes"])
    for points in found.series.values():
        times = [point.time_unix_nano for point in points]
        assert times == sorted(set(times))
    for process in result["processes"]:
        pid, totals = process["pid"], process["totals"]
        for span, phase in zip(found.phases(pid), process["phases"], strict=True):
            for key in "path", "peak_bytes", "allocations", "retained_bytes", "unfreed_bytes":
                assert span.attributes[f"heapsake.{key}"] == phase[key]
        assert found.values(pid, "heap.allocations") == [totals["allocations"]]
        assert found.values(pid, "heap.allocated") == [totals["allocated_bytes"]]
        assert max(found.values(pid, "heap.live")) == totals["peak_bytes"]
        for owner, figures in process["owners"].items():
            assert max(found.values(pid, "owner.live", owner), default=0) == figures["peak_bytes"]
        for counter, figures in process["counters"].items():
            assert max(found.values(pid, "counter", counter)) == figures["max"]


def test_selections(tmp_path):
    trace, result = recorded("tour")
    for wanted in process_selections(result):
        found = telemetry(trace, tmp_path, *wanted.options)
        assert_one_tree_a_process(found)
        assert max(found.values(wanted.process["pid"], "heap.live")) == wanted.peak_bytes


def test_one_signal(tmp_path):
    trace, _ = recorded("tour")
    traces = telemetry(trace, tmp_path, "--signal", "traces", "--phase", "serve/decode")
    assert_one_tree_a_process(traces)
    assert not traces.series
    metrics = telemetry(trace, tmp_path, "--signal", "metrics")
    assert metrics.series and not metrics.spans


def test_many_spans_are_cut_into_requests(trace, tmp_path):
    record(trace, program("export/stepper.c"), 1100, input="\n")
    output = export(trace, "otlp", tmp_path, "--signal", "traces")
    found = otlp.exported(output)
    assert len(output.read_bytes().splitlines()) == 2
    assert sum(span.message.name == "empty" for span in found.spans) == 1100
    assert_one_tree_a_process(found)


@pytest.mark.parametrize("command, status, code", [("true", 0, 0), ("false", 1, 2)])
def test_a_failed_program_is_an_error(command, status, code, trace, tmp_path):
    record(trace, command, status=status)
    assert only(telemetry(trace, tmp_path).spans).message.status.code == code
