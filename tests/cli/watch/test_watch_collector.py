"""`watch --otlp` posts what the export has, and no collector can hold it up."""
import select
import socket

import pytest

import otlp
from exports import export, recorded
from support import only, program, record, report
from watching import (assert_lines_match, await_line, finish, lines_of, of_type, step, stepper,
                      watching)


def received(collector):
    for path, kind, body in collector.posts:
        assert kind == "application/json"
        assert path == ("/v1/traces" if b'"resourceSpans"' in body else "/v1/metrics")
    return otlp.Telemetry(body for _, _, body in collector.posts)


@pytest.mark.parametrize("suffix", ["", "/", "/v1/traces"])
def test_it_posts_the_spans_of_the_export(suffix, tmp_path):
    trace, result = recorded("slow-tour")
    with otlp.receiver() as collector:
        lines_of(trace, "--otlp", collector.url + suffix, "--interval", "10ms")
    posted, exported = received(collector), otlp.exported(export(trace, "otlp", tmp_path))

    def outline(spans):
        return sorted((span.message.trace_id, span.message.span_id, span.message.parent_span_id,
                       span.message.name, span.attributes.get("heapsake.peak_bytes"))
                      for span in spans)

    assert outline(posted.spans) == outline(exported.spans)
    assert posted.resources == exported.resources
    for process in result["processes"]:
        pid, totals = process["pid"], process["totals"]
        assert not any("heapsake.unfreed_bytes" in span.attributes for span in posted.phases(pid))
        assert posted.values(pid, "heap.allocated")[-1] == totals["allocated_bytes"]
        assert posted.values(pid, "heap.live")[-1] == totals["unfreed_bytes"]
        assert posted.values(pid, "owner.live", "cache")[-1] == (
            process["owners"]["cache"]["unfreed_bytes"])
    assert posted.values(result["processes"][0]["pid"], "counter", "queue")[-1] == -1


def test_a_backlog_is_delivered_whole(trace):
    record(trace, program("export/stepper.c"), 3500, input="\n")
    with otlp.receiver() as collector:
        lines = lines_of(trace, "--otlp", collector.url)
    assert sum(body.count(b'"heapsake.path"') for _, _, body in collector.posts) == len(
        of_type(lines, "phase")) == 3503


def watch_two_steps(trace, url):
    """Each step makes more spans than one request holds. Returns the warnings."""
    with stepper(trace, 1200) as recorder, watching(trace, "--json", "--otlp", url) as watch:
        for _ in range(2):
            step(recorder)
            await_line(watch, "phase", path="step")
        recorder.communicate()
        assert recorder.returncode == 0
        warnings = finish(watch)
    assert_lines_match(watch.lines, report(trace))
    return warnings


def test_a_failing_collector(trace):
    with otlp.receiver(status=503) as collector:
        assert "HTTP status 503" in only(watch_two_steps(trace, collector.url))


def test_a_dead_collector(trace):
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        assert "connect" in only(
            watch_two_steps(trace, f"http://127.0.0.1:{closed.getsockname()[1]}"))


def test_a_silent_collector(trace):
    with otlp.receiver(answering=False) as collector:
        assert "Timeout" in only(watch_two_steps(trace, collector.url))


def test_a_slow_collector_gets_everything_after_the_last_line(trace):
    record(trace, program("export/stepper.c"), 2500, input="\n")
    with otlp.receiver(answering=False) as collector, watching(
            trace, "--json", "--otlp", collector.url) as watch:
        await_line(watch, "end")
        assert not select.select([watch.stderr], [], [], 0)[0], "it waited for a timeout"
        collector.may_answer.set()
        assert watch.wait() == 0 and watch.stderr.read() == ""
    assert sum(body.count(b'"heapsake.path"') for _, _, body in collector.posts) == 2503
