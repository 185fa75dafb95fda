"""Trace events follow the format's rules, and every track has its exact peak."""
import pytest

from export_readers import trace_events, tracks
from exports import RUNS, export, process_selections, recorded
from support import only, program, record, report

pytestmark = [pytest.mark.quick, pytest.mark.sanitized]


def events_of(trace, folder, *options):
    return trace_events(export(trace, "trace-event", folder, *options))


@pytest.mark.parametrize("name", RUNS + ["slow-tour"])
def test_the_whole_run(name, tmp_path):
    trace, result = recorded(name)
    events = events_of(trace, tmp_path)
    for process in result["processes"]:
        own = [event for event in events if event["pid"] == process["pid"]]
        for kind, key in ("X", "phases"), ("i", "checkpoints"):
            for event, wanted in zip([each for each in own if each["ph"] == kind], process[key],
                                     strict=True):
                assert event["name"] == wanted.get("name", wanted.get("path", "").split("/")[-1])
                shared = event["args"].keys() & wanted.keys()
                assert shared & {"peak_bytes", "live_bytes"}
                assert all(event["args"][figure] == wanted[figure] for figure in shared)
        values = tracks(events, process["pid"])
        assert 0 < max(values["RSS"]) <= process["totals"]["peak_rss_bytes"]
        gauges = {f"owner {owner}": figures for owner, figures in process["owners"].items()}
        for track, figures in {"heap": process["totals"], **gauges}.items():
            points = values[track] or [0]
            assert (max(points), points[-1]) == (figures["peak_bytes"], figures["unfreed_bytes"])
        for counter, figures in process["counters"].items():
            points = values[f"counter {counter}"]
            assert (max(points), points[-1]) == (figures["max"], figures["last"])


@pytest.mark.parametrize("name", RUNS)
def test_selections(name, tmp_path):
    trace, result = recorded(name)
    for wanted in process_selections(result):
        events = events_of(trace, tmp_path, *wanted.options)
        heap = tracks(events, only({event["pid"] for event in events}))["heap"]
        assert (max(heap), heap[-1]) == (wanted.peak_bytes, wanted.end_bytes), wanted.options
        assert [event["args"]["path"] for event in events if event["ph"] == "X"] == [
            phase["path"] for phase in wanted.process["phases"]
            if not wanted.phase or f"{phase['path']}/".startswith(f"{wanted.phase}/")]


def test_a_retag_leaves_no_dip_in_the_heap(trace, tmp_path):
    record(trace, program("export/handover.c"))
    values = tracks(events_of(trace, tmp_path), only(report(trace)["processes"])["pid"])
    assert set(values["heap"]) == {5000}
    assert max(values["owner left"]) == max(values["owner right"]) == 5000


def test_a_counter_keeps_all_its_bits(trace, tmp_path):
    record(trace, program("gauges.c"))
    values = tracks(events_of(trace, tmp_path), only(report(trace)["processes"])["pid"])
    assert set(values["counter extreme"]) == {-2**63, 2**63 - 1}
